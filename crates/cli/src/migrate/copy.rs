//! Restoring keys on the target, and telling its own keys from those of an earlier run.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result};
use kv::{Clock, Config, DatabaseId, Record, SystemClock, ValueRef};
use rdb::KeyName;
use redis::{Cmd, Value};

use super::node::{parse, plain};
use super::target::{Request, Target};

/// A pipeline ends at whichever of these it reaches first, so the target's own clients get turns.
const BATCH_KEYS: usize = 500;
const BATCH_BYTES: usize = 4 << 20;

/// A server hangs up on an argument over its `proto-max-bulk-len`, which is at least this.
const SURELY_ACCEPTED_BYTES: usize = 1 << 20;

/// The outcomes of the keys so far.
#[derive(Default)]
pub(super) struct Counts {
    pub(super) copied: u64,
    /// Keys that the target already had, with the same value and deadline.
    pub(super) present: u64,
    /// Keys that the target already had, with something else or something unknown.
    pub(super) conflicts: Vec<(KeyName, Conflict)>,
}

/// Why a key that the target has does not count as ours.
pub(super) enum Conflict {
    Differs,
    /// Its payload is in a form that only a later server knows, so it may well be ours.
    Unreadable(Box<rdb::Error>),
    /// It was removed between the attempt to restore it and the comparison.
    Vanished,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Differs => f.write_str("exists with other content"),
            Self::Unreadable(error) => write!(f, "exists and cannot be compared: {error}"),
            Self::Vanished => f.write_str("existed, and was gone before it could be compared"),
        }
    }
}

impl Counts {
    pub(super) fn total(&self) -> u64 {
        self.copied + self.present + self.conflicts.len() as u64
    }
}

/// Copies the keys of one database.
pub(super) struct Copier<'a> {
    pub(super) target: &'a mut Target,
    pub(super) database: DatabaseId,
    pub(super) replace: bool,
    pub(super) counts: &'a mut Counts,
}

/// A key to send. One RESTORE carries all of it, so no interruption leaves half a key.
struct KeyPayload<'a> {
    key: &'a [u8],
    deadline: Option<i64>,
    payload: Vec<u8>,
}

impl Copier<'_> {
    pub(super) fn copy<'r>(&mut self, records: impl Iterator<Item = Record<'r>>) -> Result<()> {
        self.target.select(self.database)?;
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for Record { key, value, deadline, .. } in records {
            let deadline = deadline.map(|time| time.as_millis().try_into().unwrap_or(i64::MAX));
            let payload = rdb::dump_lossy(value, self.target.dialect())?;
            bytes += key.len() + payload.len();
            batch.push(KeyPayload { key, deadline, payload });
            if batch.len() == BATCH_KEYS || bytes >= BATCH_BYTES {
                self.send(&batch)?;
                batch.clear();
                bytes = 0;
            }
        }
        self.send(&batch)
    }

    fn send(&mut self, batch: &[KeyPayload<'_>]) -> Result<()> {
        let requests = Vec::from_iter(batch.iter().map(|item| item.restore(self.replace)));
        let replies =
            self.target.run(&requests, extra_timeout(batch)).map_err(|error| {
                match batch.iter().max_by_key(|item| item.payload.len()) {
                    Some(it) if it.payload.len() > SURELY_ACCEPTED_BYTES => error.context(format!(
                        "cannot send {}, of {} bytes",
                        self.name(it),
                        it.payload.len()
                    )),
                    _ => error,
                }
            })?;
        let (mut taken, mut refusal) = (Vec::new(), None);
        for (item, reply) in batch.iter().zip(replies) {
            match reply {
                Value::ServerError(error) if error.code() == "BUSYKEY" => taken.push(item),
                Value::ServerError(error) => refusal = refusal.or(Some((item, error))),
                _ => self.counts.copied += 1,
            }
        }
        // A server that evicts may refuse a write as well, but lost keys matter more, so report those first.
        self.target.check_evictions()?;
        if let Some((item, error)) = refusal {
            return Err(
                plain(error.into()).context(format!("the server refused {}", self.name(item)))
            );
        }
        self.compare(&taken).context("cannot read the keys that the server has")?;
        self.target.check_evictions()
    }

    fn compare(&mut self, taken: &[&KeyPayload<'_>]) -> Result<()> {
        let questions = taken
            .iter()
            .flat_map(|it| ["DUMP", "PEXPIRETIME"].map(|name| request(name, it.key, 0)));
        let mut replies = self
            .target
            .run(&Vec::from_iter(questions), extra_timeout(taken.iter().copied()))?
            .into_iter();
        for item in taken {
            let mut next = || replies.next().context("a reply is missing");
            match item.conflict(parse(next()?)?, parse(next()?)?) {
                None => self.counts.present += 1,
                Some(conflict) => self.counts.conflicts.push((self.name(item), conflict)),
            }
        }
        Ok(())
    }

    fn name(&self, item: &KeyPayload<'_>) -> KeyName {
        KeyName::new(self.database, item.key)
    }
}

/// How much longer a reply may take, since a server is silent while it restores or dumps a large value.
fn extra_timeout<'a>(items: impl IntoIterator<Item = &'a KeyPayload<'a>>) -> Duration {
    let bytes: usize = items.into_iter().map(|item| item.payload.len()).sum();
    Duration::from_secs(bytes as u64 >> 20)
}

/// A command on `key`, with room for a payload of `len` bytes and the words around it.
fn request<'a>(name: &str, key: &'a [u8], len: usize) -> Request<'a> {
    let mut command = Cmd::with_capacity(6, key.len() + len + 40);
    command.arg(name).arg(key);
    Request { key, command }
}

impl KeyPayload<'_> {
    fn restore(&self, replace: bool) -> Request<'_> {
        let mut restore = request("RESTORE", self.key, self.payload.len());
        restore.command.arg(self.deadline.unwrap_or(0)).arg(&self.payload[..]).arg("ABSTTL");
        restore.command.arg(replace.then_some("REPLACE"));
        restore
    }

    /// How the target's replies to DUMP and PEXPIRETIME differ from this key, if they do.
    fn conflict(&self, payload: Option<Vec<u8>>, deadline: i64) -> Option<Conflict> {
        const NO_KEY: i64 = -2;

        let now = SystemClock.now().as_millis();
        let Some(payload) = payload.filter(|_| deadline != NO_KEY) else {
            let has_expired = self.deadline.is_some_and(|ours| ours.unsigned_abs() <= now);
            return (!has_expired).then_some(Conflict::Vanished);
        };
        if deadline != self.deadline.unwrap_or(-1) {
            return Some(Conflict::Differs);
        }
        // One value has many payloads, so it is the values that are compared.
        let read = |payload| {
            rdb::restore(payload, &Config::default()).map(|value| without_expired(value, now))
        };
        match (read(&self.payload), read(&payload)) {
            (Ok(ours), Ok(theirs)) if is_copy_of(&ours, &theirs) => None,
            (_, Ok(_) | Err(rdb::Error::Unsupported(_))) => Some(Conflict::Differs),
            (_, Err(error)) => Some(Conflict::Unreadable(error.into())),
        }
    }
}

/// A stream with the default `IDMP` settings travels without them, and gets the server's defaults.
fn is_copy_of(ours: &kv::Value, theirs: &kv::Value) -> bool {
    match (ours.get(), theirs.get()) {
        (ValueRef::Stream(ours), ValueRef::Stream(theirs))
            if ours.token_window() == Default::default()
                && ours.token_window() != theirs.token_window() =>
        {
            let mut ours = ours.clone();
            ours.set_token_window(theirs.token_window());
            ours == *theirs
        }
        (ours, theirs) => ours == theirs,
    }
}

/// `value` without the parts that a server removes by itself as time passes.
fn without_expired(value: kv::Value, now: u64) -> kv::Value {
    match value.get() {
        ValueRef::Hash(hash) if hash.next_deadline().is_some_and(|deadline| deadline <= now) => {
            hash.as_hash().as_of(now).to_hash().into()
        }
        ValueRef::Stream(stream) if stream.tokens(0).next().is_some() => {
            let mut stream = stream.clone();
            stream.expire_tokens(now);
            stream.into()
        }
        ValueRef::Bytes(_)
        | ValueRef::Bitmap(_)
        | ValueRef::Sketch(_)
        | ValueRef::List(_)
        | ValueRef::Set(_)
        | ValueRef::SortedSet(_)
        | ValueRef::Hash(_)
        | ValueRef::Stream(_) => value,
    }
}
