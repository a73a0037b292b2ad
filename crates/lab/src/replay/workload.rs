//! A script or a `MONITOR` capture, as commands that can be run again.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;

use commands::table::{self, Entry, Flag};
use commands::{Console, Line, Script, Value};
use kv::{DatabaseId, Timestamp};

use crate::Error;
use crate::input::{excerpt, text_of};

/// When a script runs. Its clock stands still, so that every run gives the same IDs and TTLs.
const SCRIPT_TIME: Timestamp = Timestamp::from_millis(1_700_000_000_000);

const NO_DATABASE: &str = "is not a database that Redwork has";

/// Commands to replay: a script as for `redwork run`, or what `redis-cli monitor` printed.
///
/// A capture's commands run in their own databases and at their own times. The commands of a
/// transaction run one by one, and those that are about the server and not the data are left out.
///
/// ```
/// let capture = r#"1700000000.000000 [0 127.0.0.1:5000] "SET" "a" "1"
/// 1700000000.500000 [0 127.0.0.1:5000] "PING""#;
/// assert_eq!(lab::Workload::read(capture.as_bytes())?.len(), 1);
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Workload {
    /// Never empty.
    pub(super) steps: Vec<Step>,
    pub(super) is_capture: bool,
    /// How often each command was left out.
    pub(super) skipped: BTreeMap<String, usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub(super) line: u64,
    pub(super) command: &'static Entry,
    pub(super) words: Vec<Vec<u8>>,
    pub(super) time: Timestamp,
    pub(super) database: DatabaseId,
    pub(super) keys: Vec<Vec<u8>>,
    /// Whether chance or the encoding may change its reply.
    pub(super) may_vary: bool,
}

impl Step {
    /// The key that it writes as a bitmap, if any.
    pub(super) fn written_bitmap(&self) -> Option<&[u8]> {
        let writes_bits = self.command.group() == "bitmap" && self.command.has(Flag::Write);
        self.keys.first().filter(|_| writes_bits).map(Vec::as_slice)
    }
}

impl Workload {
    /// Reads a script or a capture. The first command shows which it is.
    ///
    /// # Errors
    ///
    /// Names the line of a command that is unknown, has the wrong number of arguments or cannot be
    /// cut into words. [`Error::Empty`] if no command is about data.
    pub fn read(source: impl Read) -> Result<Self, Error> {
        let mut workload = Self { steps: Vec::new(), is_capture: false, skipped: BTreeMap::new() };
        let (text, mut is_capture, mut transaction) = (text_of(source)?, None, None);
        let (mut console, mut database) = (Console::new(), DatabaseId::default());
        for line in Script::new(&text[..]) {
            let Line { number, mut words, .. } = line?;
            // MONITOR's own reply.
            if is_capture != Some(false)
                && matches!(&words[..], [ok] if ok == b"OK" || ok == b"+OK")
            {
                continue;
            }
            let line = number as u64;
            let bad =
                |word: &[u8], problem| Error::BadCommand { line, command: excerpt(word), problem };
            let prefix = MonitorPrefix::of(&words);
            workload.is_capture = *is_capture.get_or_insert(prefix.is_some());
            let time = match prefix.filter(|_| workload.is_capture) {
                Some(prefix) => {
                    database = DatabaseId::new(prefix.database)
                        .ok_or_else(|| bad(&words[1][1..], NO_DATABASE))?;
                    words.drain(..prefix.words);
                    prefix.time
                }
                None if workload.is_capture => {
                    return Err(bad(
                        &words[0],
                        "does not start a line of MONITOR: TIME [DATABASE CLIENT] COMMAND",
                    ));
                }
                None => SCRIPT_TIME,
            };
            let name = String::from_utf8_lossy(&words[0]).to_ascii_uppercase();
            // A capture has only the commands that ran, but a script has those of a discarded transaction too.
            match &*name {
                "MULTI" if !workload.is_capture => {
                    transaction = Some((line, workload.steps.len(), database));
                }
                "DISCARD" => {
                    if let Some((_, len, before)) = transaction.take() {
                        workload.steps.truncate(len);
                        database = before;
                    }
                }
                "EXEC" => transaction = None,
                "SELECT" if !workload.is_capture => {
                    let word = words.get(1).map_or(&[][..], Vec::as_slice);
                    let index = str::from_utf8(word).ok().and_then(|it| it.parse().ok());
                    database = DatabaseId::new(index.unwrap_or(usize::MAX))
                        .ok_or_else(|| bad(word, NO_DATABASE))?;
                    continue;
                }
                _ => {}
            }
            let command = table::find(&words[0]);
            if is_skipped(&name, command, workload.is_capture) {
                *workload.skipped.entry(name).or_default() += 1;
                continue;
            }
            let command =
                command.ok_or_else(|| bad(&words[0], "is not a command that Redwork has"))?;
            let (arity, len) = (command.arity(), words.len());
            if len < arity.unsigned_abs() as usize || arity > 0 && len > arity as usize {
                return Err(bad(&words[0], "has the wrong number of arguments"));
            }
            let keys = keys_of(&mut console, &words);
            workload.steps.push(Step {
                line,
                command,
                words,
                time,
                database,
                keys,
                may_vary: false,
            });
        }
        if let Some((line, ..)) = transaction {
            return Err(Error::BadCommand {
                line,
                command: "MULTI".to_owned(),
                problem: "has no EXEC",
            });
        }
        mark_varying(&mut workload.steps);
        if workload.steps.is_empty() { Err(Error::Empty) } else { Ok(workload) }
    }

    /// The number of commands that will run.
    #[allow(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        self.steps.len()
    }
}

/// The start of a line of `MONITOR`: `1700000000.123456 [0 127.0.0.1:50000]`.
struct MonitorPrefix {
    time: Timestamp,
    database: usize,
    words: usize,
}

impl MonitorPrefix {
    fn of(words: &[Vec<u8>]) -> Option<Self> {
        let [time, database, rest @ ..] = words else { return None };
        let database = str::from_utf8(database.strip_prefix(b"[")?).ok()?.parse().ok()?;
        let seconds = crate::input::number(time).filter(|seconds| (0.0..1e12).contains(seconds))?;
        // A socket's path may have spaces. A command must follow it.
        let client = rest.split_last()?.1.iter().position(|word| word.ends_with(b"]"))?;
        Some(Self {
            time: Timestamp::from_millis((seconds * 1e3) as u64),
            database,
            words: client + 3,
        })
    }
}

fn is_skipped(name: &str, command: Option<&Entry>, is_capture: bool) -> bool {
    match name {
        "FLUSHALL" | "FLUSHDB" | "DBSIZE" | "SWAPDB" => false,
        // A capture shows the commands that a script called.
        "EVAL" | "EVALSHA" | "EVAL_RO" | "EVALSHA_RO" | "SCRIPT" | "FCALL" | "FCALL_RO" => {
            is_capture
        }
        "WAIT" | "WAITAOF" | "ACL" | "CLUSTER" | "READONLY" | "READWRITE" | "REPLCONF"
        | "FUNCTION" | "LATENCY" | "MODULE" => true,
        _ => command.is_some_and(|it| {
            matches!(it.group(), "connection" | "server" | "transactions" | "pubsub")
        }),
    }
}

fn keys_of(console: &mut Console, words: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let query = [&b"COMMAND"[..], b"GETKEYS"].into_iter().chain(words.iter().map(Vec::as_slice));
    let Value::Array(keys) = console.run(&Vec::from_iter(query)) else { return Vec::new() };
    keys.into_iter()
        .filter_map(|it| if let Value::Bulk(key) = it { Some(key) } else { None })
        .collect()
}

/// Marks the replies that need not agree. After a write whose outcome depends on chance or on the
/// encoding, its keys may differ between the runs, and so may any key that is written from them.
fn mark_varying(steps: &mut [Step]) {
    let (mut diverged, mut sketches) = (HashSet::<Vec<u8>>::new(), HashSet::<Vec<u8>>::new());
    // A script may write keys that it does not declare, so after one any key may differ.
    let mut has_script_run = false;
    for Step { command, words, keys, may_vary, .. } in steps {
        let has = |word: &str| words[1..].iter().any(|it| it.eq_ignore_ascii_case(word.as_bytes()));
        let touches = |marked: &HashSet<_>| keys.iter().any(|key| marked.contains(key));
        has_script_run |= matches!(command.name(), "eval" | "evalsha");
        *may_vary = has_script_run
            || touches(&diverged)
            || match (command.name(), command.group()) {
                ("spop" | "srandmember" | "hrandfield" | "zrandmember" | "randomkey", _) => true,
                ("scan" | "sscan" | "hscan" | "zscan", _) => true,
                ("object" | "dump" | "xinfo" | "pfdebug", _) | (_, "scripting") => true,
                ("xadd" | "xtrim", _) => has("~"),
                ("sort" | "sort_ro", _) => has("by") || has("get"),
                ("keys" | "dbsize", _) => !diverged.is_empty(),
                // A sketch's string shows its encoding.
                (_, "string" | "bitmap") => touches(&sketches),
                _ => false,
            };
        if *may_vary && command.has(Flag::Write) {
            diverged.extend(keys.iter().cloned());
        }
        if command.group() == "hyperloglog" || touches(&sketches) {
            sketches.extend(keys.iter().cloned());
        }
    }
}
