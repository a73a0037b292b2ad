//! Counts of what clients have asked for, and the log of slow commands.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use kv::Timestamp;

use crate::error::Error;
use crate::table;

/// Everything that `CONFIG RESETSTAT` sets to zero.
#[derive(Debug)]
pub(crate) struct Stats {
    /// By [`Entry::id`](table::Entry).
    pub(crate) commands: Vec<CommandStats>,
    /// By code.
    pub(crate) errors: BTreeMap<Vec<u8>, u64>,
    pub(crate) connections: u64,
    pub(crate) rejected_connections: u64,
    pub(crate) received: u64,
    pub(crate) sent: u64,
    pub(crate) output_limit_disconnections: u64,
    pub(crate) throughput: Throughput,
}

/// How many commands ran in each of the latest tenths of a second.
#[derive(Debug, Default)]
pub(crate) struct Throughput {
    /// Tenths since the epoch, and their counts. Each is at its number modulo the length.
    tenths: [(u64, u64); 16],
}

impl Throughput {
    pub(crate) fn record(&mut self, now: Timestamp, commands: u64) {
        let now = tenth(now);
        let (tenth, count) = &mut self.tenths[(now % 16) as usize];
        (*tenth, *count) = (now, commands + if *tenth == now { *count } else { 0 });
    }

    /// The commands of the ten whole tenths before `now`.
    pub(crate) fn per_second(&self, now: Timestamp) -> u64 {
        let second = tenth(now).saturating_sub(10)..tenth(now);
        self.tenths.iter().filter(|(tenth, _)| second.contains(tenth)).map(|(_, count)| count).sum()
    }
}

fn tenth(time: Timestamp) -> u64 {
    time.as_millis() / 100
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CommandStats {
    pub(crate) calls: u64,
    pub(crate) time: Duration,
    /// Refused before they ran.
    pub(crate) rejected: u64,
    /// Ran, and replied with an error.
    pub(crate) failed: u64,
}

impl Default for Stats {
    fn default() -> Self {
        Self {
            commands: vec![CommandStats::default(); table::entries().count()],
            errors: BTreeMap::new(),
            connections: 0,
            rejected_connections: 0,
            received: 0,
            sent: 0,
            output_limit_disconnections: 0,
            throughput: Throughput::default(),
        }
    }
}

impl Stats {
    pub(crate) fn count_error(&mut self, error: &Error) {
        *self.errors.entry(error.code().into()).or_default() += 1;
    }
}

/// The latest slow commands, newest first.
#[derive(Debug, Default)]
pub(crate) struct SlowLog {
    pub(crate) entries: VecDeque<SlowCommand>,
    pub(crate) next_id: u64,
}

#[derive(Debug)]
pub(crate) struct SlowCommand {
    pub(crate) id: u64,
    pub(crate) at: Timestamp,
    pub(crate) took: Duration,
    pub(crate) words: Vec<Vec<u8>>,
    pub(crate) address: String,
    pub(crate) client_name: Arc<str>,
}

/// A command's words cut down to a bounded size, and with no password among them.
pub(super) fn truncate_words(name: &str, argv: &[&[u8]]) -> Vec<Vec<u8>> {
    const MAX_WORDS: usize = 32;
    const MAX_BYTES: usize = 128;
    let truncated = |(at, word): (usize, &&[u8])| match word.split_at_checked(MAX_BYTES) {
        _ if at == MAX_WORDS - 1 && argv.len() > MAX_WORDS => {
            format!("... ({} more arguments)", argv.len() - at).into()
        }
        _ if is_secret(name, argv, at) => b"(redacted)".into(),
        Some((kept, cut)) if !cut.is_empty() => {
            [kept, format!("... ({} more bytes)", cut.len()).as_bytes()].concat()
        }
        _ => word.to_vec(),
    };
    argv.iter().enumerate().take(MAX_WORDS).map(truncated).collect()
}

/// Whether the word at `at` is a password or a user's name, in a call of the command `name`.
pub(super) fn is_secret(name: &str, argv: &[&[u8]], at: usize) -> bool {
    let follows =
        |at: usize, word: &str| at > 0 && argv[at - 1].eq_ignore_ascii_case(word.as_bytes());
    match name {
        "auth" => at > 0,
        "hello" => at > 0 && (follows(at, "AUTH") || follows(at - 1, "AUTH")),
        "config|set" => follows(at, "requirepass"),
        _ => false,
    }
}
