//! From a command's words to its reply: queueing, the call, and its accounting.

use std::fmt;
use std::time::{Duration, Instant};

use kv::Keyspace;

use super::stats::{SlowCommand, truncate_words};
use super::{Engine, Interruption, OnLongScript, Replies, Session, Status, resolve};
use crate::args::Args;
use crate::context::{Caller, Context};
use crate::error::Error;
use crate::resp::{Limits, ProtocolError, Reply, second_words};
use crate::table::{self, Entry, Flag};

/// What a client may send before it has authenticated.
const UNAUTHENTICATED_LIMITS: Limits = Limits { words: 10, word_len: 16 << 10 };

/// A database with fewer keys stays in the processor's cache.
const PREFETCH_MIN_KEYS: usize = 1 << 14;
/// How many requests [`Batch::prefetch`] looks at.
const PREFETCH_REQUESTS: usize = 16;
/// A longer key would take more time to hash twice than its cache miss costs.
const PREFETCH_MAX_KEY_LEN: usize = 256;

/// A run of one client's commands. See [`Engine::batch`].
///
/// ```
/// # use commands::{Engine, Reply};
/// # let (mut engine, mut keyspace, mut out) = (Engine::default(), kv::Keyspace::new(), Reply::new());
/// # let client = engine.open(None, std::task::Waker::noop().clone()).unwrap();
/// engine.batch(&mut keyspace, &client, &mut out, |batch| {
///     batch.execute(&[b"INCR", b"visits"]);
///     batch.execute(&[b"INCR", b"visits"]);
/// });
/// assert_eq!(out.as_bytes(), b":1\r\n:2\r\n");
/// ```
pub struct Batch<'a> {
    cx: Context<'a>,
    /// The time of the commands so far, as added to their statistics.
    timed: Duration,
    /// When the clock was last read. Time up to here has been added to the statistics.
    timed_until: Instant,
    /// The time since then belongs to repeats of the previous command. Reading the clock is a large
    /// part of a fast command's cost, so its repeats in a pipeline are timed together.
    has_untimed_repeats: bool,
    /// The id of the last command that ran.
    previous: Option<usize>,
    /// How many commands the client had run before.
    commands_before: u64,
}

impl<'a> Batch<'a> {
    pub(super) fn start(
        engine: &'a mut Engine,
        ks: &'a mut Keyspace,
        session: &'a mut Session,
        out: &'a mut Reply,
        on_long_script: &'a mut OnLongScript<'a>,
    ) -> Self {
        let (now, entry) = (Instant::now(), &table::commands()[0]);
        let cx =
            Context { ks, out, session, engine, entry, caller: Caller::Client, on_long_script };
        let mut batch = Self {
            commands_before: cx.session.commands,
            cx,
            timed: Duration::ZERO,
            timed_until: now,
            has_untimed_repeats: false,
            previous: None,
        };
        // The data may have been loaded, or written by the program that the engine runs in.
        batch.cx.note_peak_memory();
        batch.deliver();
        if let Some(blocked) = &mut batch.cx.session.blocked {
            if blocked.deadline.is_some_and(|deadline| deadline <= now) {
                blocked.interrupt(batch.cx.ks, Interruption::Timeout);
            }
            batch.resume();
        }
        batch
    }

    pub(super) fn finish(mut self) {
        if self.has_untimed_repeats {
            self.record_time();
        }
        let commands = self.cx.session.commands - self.commands_before;
        self.cx.engine.stats.throughput.record(self.cx.ks.now(), commands);
    }

    /// Whether the next command can run.
    #[inline]
    pub fn status(&self) -> Status {
        self.cx.session.status()
    }

    /// How large the client's next request may be.
    #[inline]
    pub fn limits(&self) -> Limits {
        let allowed = Limits { word_len: self.cx.ks.config().max_string_len, ..Limits::default() };
        if self.cx.needs_password() { UNAUTHENTICATED_LIMITS } else { allowed }
    }

    /// Whether the client has sent the password, or needs none.
    pub fn is_authenticated(&self) -> bool {
        !self.cx.needs_password()
    }

    /// The bytes of replies in the buffer.
    #[inline]
    pub fn output_len(&self) -> usize {
        self.cx.out.total_len()
    }

    /// About how long the batch has run, without a reading of the clock.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        self.timed
    }

    /// Starts to fetch the keys of the first few requests in `input` into the processor's cache, so
    /// that a pipeline's cache misses overlap. Returns how many requests to run before the next call,
    /// which is at least one. It changes no result.
    pub fn prefetch(&self, input: &[u8]) -> usize {
        if self.cx.ks.len() < PREFETCH_MIN_KEYS {
            return PREFETCH_REQUESTS;
        }
        let (mut keys, mut len, mut requests) = ([&[][..]; PREFETCH_REQUESTS], 0, 0);
        // The second word is nearly always the key, and a wrong guess costs only time.
        for key in second_words(input).take(PREFETCH_REQUESTS) {
            requests += 1;
            if key.len() <= PREFETCH_MAX_KEY_LEN && keys[..len].last() != Some(&key) {
                (keys[len], len) = (key, len + 1);
            }
        }
        if len > 1 {
            self.cx.ks.prefetch_many(&keys[..len]);
        }
        requests.max(1)
    }

    /// Runs one command. It is ignored if it has no words, or unless the status is
    /// [ready](Status::Ready).
    #[inline]
    pub fn execute(&mut self, argv: &[&[u8]]) {
        if argv.is_empty() || self.status() != Status::Ready {
            return;
        }
        let start = self.cx.out.len();
        self.cx.out.open(self.cx.session.protocol);
        match resolve(argv) {
            Ok(entry) => self.dispatch(entry, argv),
            Err(_) if self.cx.session.peer.is_some() && is_http(argv[0]) => {
                tracing::warn!("closing client {}, which sent HTTP", self.cx.session.label());
                self.cx.session.killed = true;
            }
            Err(error) => self.cx.refuse(None, error),
        }
        self.cx.session.active_at = self.cx.ks.now();
        if self.cx.session.replies != Replies::On {
            self.silence(start);
        }
        self.deliver();
    }

    /// Writes the messages that have been sent to the client.
    #[inline]
    fn deliver(&mut self) {
        let session = &mut *self.cx.session;
        if !session.mailbox.is_empty() {
            session.mailbox.deliver(self.cx.out, session.protocol);
        }
    }

    /// Ends a wait as if its time were up.
    pub fn time_out(&mut self) {
        self.interrupt(Interruption::Timeout);
    }

    /// Replies that the input is malformed, and closes the client.
    pub fn reject(&mut self, error: ProtocolError) {
        tracing::debug!("closing client {}: {error}", self.cx.session.label());
        self.cx.out.open(self.cx.session.protocol);
        self.cx.reply_error(&format!("ERR {error}").into());
        self.cx.session.closing = true;
    }

    pub(crate) fn interrupt(&mut self, how: Interruption) {
        if let Some(blocked) = &mut self.cx.session.blocked {
            blocked.interrupt(self.cx.ks, how);
            self.resume();
        }
    }

    /// Writes the reply of a wait that is over.
    fn resume(&mut self) {
        let Some(blocked) = self.cx.session.blocked.take_if(|blocked| blocked.is_over()) else {
            return;
        };
        let (entry, start) = (blocked.entry, self.cx.out.len());
        self.cx.engine.writes += u64::from(entry.has(Flag::Write) && blocked.was_served());
        self.cx.out.open(self.cx.session.protocol);
        if let Err(error) = blocked.reply(self.cx.out) {
            self.cx.fail(entry, start, &error);
        }
        if self.cx.session.replies != Replies::On {
            self.silence(start);
        }
    }

    #[inline]
    fn dispatch(&mut self, entry: &'static Entry, argv: &[&[u8]]) {
        self.cx.session.last_command = Some(entry);
        if let Err(error) = self.cx.admit(entry, argv) {
            // A refused EXEC still ends its transaction, so monitors are told of it.
            if entry.name() == "exec" && !self.cx.engine.monitors.is_empty() {
                self.cx.feed_monitors(entry, argv);
            }
            return self.cx.refuse(Some(entry), error);
        }
        if let Some(queue) = self.cx.session.queue.as_mut().filter(|_| !entry.has(Flag::Unqueued)) {
            queue.push(entry, argv);
            return self.cx.out.simple("QUEUED");
        }

        let repeats = self.previous.replace(entry.id) == Some(entry.id);
        if self.has_untimed_repeats && !repeats {
            self.record_time();
        }
        self.cx.call(entry, argv);
        let threshold = self.cx.engine.settings.slow_threshold;
        self.has_untimed_repeats = repeats
            && entry.is_cheap()
            && argv.len() <= 32
            && threshold.is_none_or(|threshold| threshold >= Duration::from_millis(5));
        if !self.has_untimed_repeats {
            let took = self.record_time();
            self.cx.log_if_slow(argv, took);
        }
    }

    fn record_time(&mut self) -> Duration {
        let now = Instant::now();
        let took = now - std::mem::replace(&mut self.timed_until, now);
        self.cx.engine.stats.commands[self.cx.entry.id].time += took;
        self.timed += took;
        self.has_untimed_repeats = false;
        took
    }

    /// Discards the reply at `start`, as `CLIENT REPLY` asked.
    #[cold]
    fn silence(&mut self, start: usize) {
        self.cx.out.truncate(start);
        let session = &mut *self.cx.session;
        session.replies = match session.replies {
            Replies::SkipNext => Replies::SkipThis,
            Replies::SkipThis if session.blocked.is_none() => Replies::On,
            other => other,
        };
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("status", &self.status()).finish_non_exhaustive()
    }
}

impl Context<'_> {
    /// Runs a command that has been admitted.
    #[inline]
    pub(crate) fn call(&mut self, entry: &'static Entry, argv: &[&[u8]]) {
        let start = self.out.len();
        self.entry = entry;
        let mut args = Args::after_names(argv, entry.depth());
        // A script is shown before the commands that it calls.
        if !self.engine.monitors.is_empty() && entry.has(Flag::RunsScript) {
            self.feed_monitors(entry, argv);
        }
        let result = if entry.has(Flag::Write) {
            self.engine.writes += 1;
            let result = self.atomically(|cx| entry.handler()(cx, &mut args));
            self.note_peak_memory();
            result
        } else {
            entry.handler()(self, &mut args)
        };
        if !self.engine.monitors.is_empty() && !entry.has(Flag::RunsScript) {
            self.feed_monitors(entry, argv);
        }
        self.session.commands += 1;
        self.engine.stats.commands[entry.id].calls += 1;
        if let Err(error) = result.and_then(|()| self.out.check()) {
            self.fail(entry, start, &error);
        }
    }

    #[inline]
    fn note_peak_memory(&mut self) {
        self.engine.peak_memory = self.ks.heap_bytes().max(self.engine.peak_memory);
    }

    /// Logs the last call if it took long enough. EXEC's commands are logged one by one instead.
    #[inline]
    pub(crate) fn log_if_slow(&mut self, argv: &[&[u8]], took: Duration) {
        let settings = &self.engine.settings;
        if settings.slow_threshold.is_none_or(|threshold| took < threshold) || self.name() == "exec"
        {
            return;
        }
        let log = &mut self.engine.slow_log;
        log.entries.push_front(SlowCommand {
            id: log.next_id,
            at: self.ks.now(),
            took,
            words: truncate_words(self.entry.name(), argv),
            address: self.session.remote_address(),
            client_name: self.session.name.clone(),
        });
        log.entries.truncate(settings.slow_log_len);
        log.next_id += 1;
    }

    /// Replaces the reply at `start` with an error.
    #[cold]
    fn fail(&mut self, entry: &Entry, start: usize, error: &Error) {
        self.engine.stats.commands[entry.id].failed += 1;
        self.session.blocked = None;
        self.out.truncate(start);
        self.reply_error(error);
    }

    pub(super) fn reply_error(&mut self, error: &Error) {
        self.engine.stats.count_error(error);
        self.out.error(error.text());
    }
}

/// A web page can make a browser send a request to loopback, whose body would read as commands.
fn is_http(name: &[u8]) -> bool {
    name.eq_ignore_ascii_case(b"POST") || name.eq_ignore_ascii_case(b"Host:")
}
