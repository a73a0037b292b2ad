//! The host of a running script: it runs the script's commands, takes its result, and watches its time.

use std::io;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use script::{Argument, ErrorKind, Flags, Item, LogLevel, Lookup};

use super::Progress;
use crate::engine::resolve;
use crate::families::prelude::*;
use crate::resp::{DoubleText, Protocol};
use crate::table::{Entry, Flag};

/// How often a long script yields to the event loop.
const YIELD_INTERVAL: Duration = Duration::from_millis(1);
/// A script yields after this long whatever `busy-reply-threshold` is, so that the server can stop.
const MAX_TIME_BEFORE_YIELD: Duration = Duration::from_secs(5);

/// A script can make up error codes, so `INFO` counts only so many, of up to so many bytes.
const MAX_ERROR_CODES: usize = 128;
const MAX_ERROR_CODE_LEN: usize = 64;

pub(super) struct ScriptHost<'l, 'a> {
    cx: &'l mut Context<'a>,
    replies: &'l mut Reply,
    flags: Flags,
    started_at: Instant,
    /// How long after its start the script next yields to the event loop.
    yield_after: Duration,
    /// It has run past `busy-reply-threshold`.
    is_busy: bool,
    /// The last error of a call, kept so that it is not counted twice if the script returns it.
    counted_error: Vec<u8>,
}

impl<'l, 'a> ScriptHost<'l, 'a> {
    pub(super) fn new(cx: &'l mut Context<'a>, replies: &'l mut Reply, flags: Flags) -> Self {
        let threshold = cx.engine.settings.busy_threshold.unwrap_or(Duration::MAX);
        let yield_after = if cx.session.is_only_client {
            Duration::MAX
        } else {
            threshold.min(MAX_TIME_BEFORE_YIELD)
        };
        let started_at = Instant::now();
        Self {
            cx,
            replies,
            flags,
            started_at,
            yield_after,
            is_busy: false,
            counted_error: Vec::new(),
        }
    }

    /// Replaces the script's reply, which begins at `start`, with its error.
    #[cold]
    pub(super) fn fail(&mut self, start: usize, error: &script::Error) {
        if error.kind() == ErrorKind::Stopped && self.has_written() {
            // Only a shutdown stops a script that has written, and half of it must not be stored.
            tracing::warn!("a script was stopped half way, and none of its writes will be stored");
            self.cx.ks.abandon_log(io::Error::other("a script was stopped half way"));
        }
        // A result that is too large gets the same error as any other command's.
        if self.cx.out.check().is_ok() {
            self.cx.engine.stats.commands[self.cx.entry.id].failed += 1;
            self.count_error(error.text());
            self.cx.out.truncate(start);
            self.cx.out.error(error.text());
        }
    }

    fn has_written(&self) -> bool {
        self.cx.engine.scripts.running == Some(Progress::Wrote)
    }

    fn count_error(&mut self, text: &[u8]) {
        if !self.counted_error.is_empty() && text.starts_with(&self.counted_error) {
            return;
        }
        let error = Error::join(&[&text[..text.len().min(MAX_ERROR_CODE_LEN)]]);
        let stats = &mut self.cx.engine.stats;
        let is_word =
            !error.code().is_empty() && error.code().iter().all(u8::is_ascii_alphanumeric);
        if is_word
            && (stats.errors.len() < MAX_ERROR_CODES || stats.errors.contains_key(error.code()))
        {
            stats.count_error(&error);
        }
    }

    fn run(&mut self, argv: &[&[u8]]) -> Result {
        let entry = resolve(argv).or(Err("ERR Unknown Redis command called from script"))?;
        self.admit(entry, argv).inspect_err(|_| {
            self.cx.engine.stats.commands[entry.id].rejected += 1;
        })?;
        if entry.has(Flag::Write) {
            self.cx.engine.scripts.running = Some(Progress::Wrote);
        }
        self.cx.for_script(self.replies, |cx| cx.call(entry, argv));
        Ok(())
    }

    fn admit(&mut self, entry: &Entry, argv: &[&[u8]]) -> Result {
        if !entry.accepts(argv.len()) {
            return Err("ERR Wrong number of args calling Redis command from script".into());
        }
        if entry.has(Flag::NoScript) {
            return Err("ERR This Redis command is not allowed from script".into());
        }
        // PFCOUNT may store its result in the sketch.
        if self.flags.no_writes
            && (entry.has(Flag::Write) || entry.has(Flag::Publishes) || entry.name() == "pfcount")
        {
            return Err("ERR Write commands are not allowed from read-only scripts.".into());
        }
        // Once a script has written, it is not refused, so that it does not stop half way.
        if entry.has(Flag::Write) && !self.has_written() {
            self.cx.ks.check_writable()?;
            if entry.has(Flag::Grows) && !self.flags.declared {
                self.cx.ks.check_memory()?;
            }
        }
        Ok(())
    }
}

impl script::Host for ScriptHost<'_, '_> {
    fn call(&mut self, words: &[Argument<'_>], protocol: script::Protocol) -> &[u8] {
        self.replies.clear();
        self.replies.open(match protocol {
            script::Protocol::Resp2 => Protocol::Resp2,
            script::Protocol::Resp3 => Protocol::Resp3,
        });
        if let Err(error) = with_argv(words, |argv| self.run(argv)) {
            self.cx.engine.stats.count_error(&error);
            self.replies.error(error.text());
        }
        let reply = self.replies.as_bytes();
        if let [b'-', text @ .., b'\r', b'\n'] = reply {
            self.counted_error = text.into();
        }
        reply
    }

    fn reply(&mut self, item: Item<'_>) -> ControlFlow<()> {
        if let Item::Error(text) = item {
            self.count_error(text);
        }
        self.cx.out.item(item);
        if self.cx.out.overflowed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn poll(&mut self) -> ControlFlow<()> {
        let elapsed = self.started_at.elapsed();
        if elapsed < self.yield_after {
            return ControlFlow::Continue(());
        }
        let threshold = self.cx.engine.settings.busy_threshold;
        if !self.is_busy && threshold.is_some_and(|threshold| elapsed >= threshold) {
            self.is_busy = true;
            let client = self.cx.session.label();
            tracing::warn!("a script of client {client} has run past busy-reply-threshold");
        }
        self.cx.yield_to_event_loop(self.is_busy);
        self.yield_after = self.started_at.elapsed() + YIELD_INTERVAL;
        let engine = &self.cx.engine;
        if engine.scripts.running == Some(Progress::Killed) || engine.shutdown_requested {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }

    fn look_up(&mut self, words: &[Argument<'_>]) -> Lookup {
        match with_argv(words, resolve) {
            Ok(entry) if entry.accepts(words.len()) => Lookup::Found,
            Ok(_) => Lookup::WrongArity,
            Err(_) => Lookup::Unknown,
        }
    }

    fn log(&mut self, level: LogLevel, message: &[u8]) {
        // Quoted, so that a script cannot forge a line of the log.
        let message = String::from_utf8_lossy(message);
        match level {
            LogLevel::Debug => tracing::trace!("a script logs {message:?}"),
            LogLevel::Verbose => tracing::debug!("a script logs {message:?}"),
            LogLevel::Notice => tracing::info!("a script logs {message:?}"),
            LogLevel::Warning => tracing::warn!("a script logs {message:?}"),
        }
    }
}

/// Gives `work` the words of a call as bytes.
fn with_argv<T>(words: &[Argument<'_>], work: impl FnOnce(&[&[u8]]) -> T) -> T {
    // Adding 0 turns -0 into 0.
    let spelled = Vec::from_iter(words.iter().filter_map(|word| match word {
        Argument::Number(value) => Some(DoubleText::new(value + 0.0)),
        Argument::Bytes(_) => None,
    }));
    let mut spelled = spelled.iter().map(DoubleText::as_bytes);
    work(&Vec::from_iter(words.iter().map(|word| match word {
        Argument::Bytes(bytes) => *bytes,
        Argument::Number(_) => spelled.next().unwrap_or_default(),
    })))
}
