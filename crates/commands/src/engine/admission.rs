//! Whether a command may run: its lookup, the checks on it, and the errors that refuse it.

use std::time::{Duration, Instant};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::table::{self, Entry, Flag};

/// The most bytes of a client's words that an error quotes.
const MAX_QUOTED: usize = 128;

/// The least time between two warnings that memory is full.
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

const BUSY: Error = Error::new(
    "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.",
);

impl Context<'_> {
    #[inline]
    pub(crate) fn needs_password(&self) -> bool {
        !self.session.authenticated && self.engine.settings.password.is_some()
    }

    /// The checks that come before a command runs or is queued.
    #[inline]
    pub(super) fn admit(&mut self, entry: &Entry, argv: &[&[u8]]) -> Result {
        if !entry.accepts(argv.len()) {
            return Err(Error::arity(entry.name()));
        }
        if self.needs_password() && !entry.has(Flag::NoAuth) {
            return Err("NOAUTH Authentication required.".into());
        }
        let settings = &self.engine.settings;
        let (mut grows, mut writes) = (entry.has(Flag::Grows), entry.has(Flag::Write));
        if let Some(queue) = &self.session.queue {
            if entry.has(Flag::NoMulti) {
                return Err("ERR Command not allowed inside a transaction".into());
            }
            if queue.bytes > settings.max_pending_input && !entry.has(Flag::Unqueued) {
                return Err("ERR the transaction is larger than client-query-buffer-limit".into());
            }
            if entry.name() == "exec" {
                let any = |flag| queue.commands.iter().any(|(entry, _)| entry.has(flag));
                (grows, writes) = (any(Flag::Grows), any(Flag::Write));
            }
        }
        if grows {
            self.ks.check_memory()?;
        }
        // PING fails too, as in Redis, so that a health check notices.
        if writes || entry.name() == "ping" {
            self.ks.check_writable()?;
        }
        if self.session.is_resp2_subscriber() | self.session.is_monitor | self.engine.busy {
            return self.admit_in_mode(entry, argv);
        }
        Ok(())
    }

    /// The checks for a subscriber, for a monitor, and while a script keeps the server busy.
    #[cold]
    fn admit_in_mode(&self, entry: &Entry, argv: &[&[u8]]) -> Result {
        if self.session.is_resp2_subscriber() && !entry.has(Flag::AllowSubscribed) {
            return Err(Error::from(format!(
                "ERR Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / \
                 RESET are allowed in this context",
                entry.name()
            )));
        }
        let may_save = || {
            entry.name() == "shutdown" && !argv.iter().any(|w| w.eq_ignore_ascii_case(b"NOSAVE"))
        };
        if self.engine.busy && (!entry.has(Flag::AllowBusy) || may_save()) {
            return Err(BUSY);
        }
        let with_data = [Flag::Write, Flag::ReadOnly, Flag::Publishes, Flag::RunsScript];
        if self.session.is_monitor && with_data.into_iter().any(|flag| entry.has(flag)) {
            return Err("ERR Replica can't interact with the keyspace".into());
        }
        Ok(())
    }

    fn warn_of_memory(&mut self) {
        if self.engine.warned_of_memory_at.is_none_or(|at| at.elapsed() > WARNING_INTERVAL) {
            self.engine.warned_of_memory_at = Some(Instant::now());
            let used = self.ks.heap_bytes();
            tracing::warn!(
                "writes are being refused: the data has reached maxmemory, at {used} bytes"
            );
        }
    }

    /// Replies that a command was refused. Inside `MULTI`, this makes `EXEC` fail.
    #[cold]
    pub(super) fn refuse(&mut self, entry: Option<&Entry>, mut error: Error) {
        if error.code() == b"OOM" && !self.session.is_only_client {
            self.warn_of_memory();
        }
        if let Some(queue) = &mut self.session.queue {
            queue.abort();
        }
        if let Some(entry) = entry {
            self.engine.stats.commands[entry.id].rejected += 1;
            if entry.name() == "exec" {
                self.session.discard(self.ks);
                let cause = error.text().strip_prefix(b"ERR ").unwrap_or(error.text());
                error = Error::join(&[b"EXECABORT Transaction discarded because of: ", cause]);
            }
        }
        self.reply_error(&error);
    }
}

/// The entry that the first word or two of `argv` name.
#[inline]
pub(crate) fn resolve(argv: &[&[u8]]) -> Result<&'static Entry> {
    let entry = table::find(argv[0]).ok_or_else(|| unknown_command(argv))?;
    match argv.get(1) {
        Some(name) if !entry.subcommands().is_empty() => entry.subcommand(name).ok_or_else(|| {
            let help = format!("'. Try {} HELP.", entry.name().to_uppercase());
            Error::join(&[b"ERR unknown subcommand '", clip(name, MAX_QUOTED), help.as_bytes()])
        }),
        _ => Ok(entry),
    }
}

#[cold]
fn unknown_command(argv: &[&[u8]]) -> Error {
    let mut quoted = Vec::new();
    for word in &argv[1..] {
        let Some(room @ 1..) = MAX_QUOTED.checked_sub(quoted.len()) else { break };
        quoted.extend([b"'", clip(word, room), b"' "].concat());
    }
    let with = if quoted.is_empty() { "'" } else { "', with args beginning with: " };
    Error::join(&[b"ERR unknown command '", clip(argv[0], MAX_QUOTED), with.as_bytes(), &quoted])
}

fn clip(word: &[u8], max: usize) -> &[u8] {
    &word[..word.iter().take(max).take_while(|&&byte| byte != 0).count()]
}
