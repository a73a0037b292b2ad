//! Reads of several streams that can wait for entries.

use std::ops::Bound::{Excluded, Unbounded};
use std::ops::ControlFlow;
use std::time::Duration;

use super::group::millis;
use super::{Batch, Delivery, Entry, EntryBuf, Id, Origin, Stream};
use crate::base::{Error, Kind, Result, Timestamp};
use crate::write::{Cohort, Keyspace, Request};

/// Where a [`Read`] begins in one stream.
///
/// ```
/// use kv::stream::{Read, Start};
/// let db = kv::Db::new();
/// db.lock().stream("log").append([("line", "old")])?;
/// let newest = db.lock().stream("log").append([("line", "new")])?;
/// assert_eq!(db.wait(Read::new().stream("log", Start::Last))?[0].1[0].id(), newest);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// After this ID.
    After(Id),
    /// After the entries that exist when the wait begins (Redis's `$`).
    New,
    /// At the newest entry (Redis's `+`).
    Last,
}

/// A [`Request`] for the entries of one or more streams, which leaves them there for others.
///
/// It yields each stream that has entries, with its key, in the order the streams were named.
///
/// ```
/// # use kv::stream::{Id, Read, Start};
/// # let db = kv::Db::new();
/// let writer = db.clone();
/// std::thread::spawn(move || writer.lock().stream("log").append([("line", "hello")]));
/// let found = db.wait(Read::new().stream("log", Start::After(Id::MIN)).limit(10))?;
/// assert_eq!(found[0].1[0].get("line").unwrap(), "hello");
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a request does nothing until it is waited for"]
pub struct Read {
    streams: Vec<(Vec<u8>, Start)>,
    limit: Option<usize>,
}

impl Read {
    /// A read of no streams yet, without a limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a stream, which need not exist yet.
    pub fn stream(mut self, key: impl AsRef<[u8]>, start: Start) -> Self {
        self.streams.push((key.as_ref().into(), start));
        self
    }

    /// Takes at most this many entries from each stream.
    pub fn limit(self, entries: usize) -> Self {
        Self { limit: Some(entries), ..self }
    }

    /// Reads without waiting or copying: calls `visit` with the key and the entries of each stream
    /// that has some, until it returns `Break`.
    ///
    /// ```
    /// # use std::ops::ControlFlow;
    /// # use kv::stream::{Read, Start};
    /// # let mut db = kv::Keyspace::new();
    /// db.stream("log").append([("line", "hello")])?;
    /// let mut count = 0;
    /// Read::new().stream("log", Start::Last).attempt_with(&mut db, |_key, entries| {
    ///     count += entries.len();
    ///     ControlFlow::Continue(())
    /// })?;
    /// assert_eq!(count, 1);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn attempt_with(
        &mut self,
        keyspace: &mut Keyspace,
        mut visit: impl FnMut(&[u8], Batch<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        for (key, start) in &mut self.streams {
            let stream = keyspace.stream(&*key).read()?;
            if *start == Start::New {
                *start = Start::After(stream.map_or(Id::MIN, Stream::last_id));
            }
            let Some(stream) = stream else { continue };
            let limit = self.limit.unwrap_or(usize::MAX);
            let batch = match *start {
                Start::After(id) => stream.range((Excluded(id), Unbounded)).oldest(limit),
                Start::New | Start::Last => stream.iter().newest(limit.min(1)),
            };
            if !batch.is_empty() && visit(key, batch).is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Request for Read {
    type Output = Vec<(Vec<u8>, Vec<EntryBuf>)>;

    const KIND: Kind = Kind::Stream;

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.streams.iter().map(|(key, _)| &key[..])
    }

    fn cohort(&self, index: usize) -> Option<Cohort<'_>> {
        let after = match self.streams.get(index)?.1 {
            Start::After(id) => id,
            Start::Last => Id::MIN,
            Start::New => return None,
        };
        let terms = u128::from(after.ms) << 64 | u128::from(after.seq);
        (self.limit != Some(0)).then_some(Cohort::new(terms))
    }

    fn attempt(&mut self, keyspace: &mut Keyspace) -> Result<Option<Self::Output>> {
        let mut found = Vec::new();
        self.attempt_with(keyspace, |key, batch| {
            found.push((key.to_vec(), batch.map(EntryBuf::from).collect()));
            ControlFlow::Continue(())
        })?;
        Ok((!found.is_empty()).then_some(found))
    }
}

/// What a [`ReadGroup`] asks of one stream.
///
/// ```
/// use kv::stream::{GroupStart, Id, Position, ReadGroup};
/// let db = kv::Db::new();
/// db.lock().stream("jobs").append([("resize", "a.png")])?;
/// db.lock().stream("jobs").group_or_create("workers", Position::START)?.read("ada", 1)?;
/// // After a restart, a worker first finishes what it had not acknowledged.
/// let unfinished = ReadGroup::new("workers", "ada").stream("jobs", GroupStart::HistoryAfter(Id::MIN));
/// assert_eq!(db.wait(unfinished)?[0].1.len(), 1);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GroupStart {
    /// Entries that the group has not delivered (Redis's `>`).
    New,
    /// Entries that are released or have been idle this long, and then new ones. A wait also ends
    /// when an entry has been idle that long.
    IdleOrNew(Duration),
    /// The consumer's own pending entries after this ID. That never waits, even if there are none.
    HistoryAfter(Id),
}

/// A [`Request`] for one consumer's share of one or more streams that have its group.
///
/// It yields each stream that had something to deliver, with its key, in the order the streams were
/// named. It fails with [`Error::NoGroupToRead`] as soon as a key or group is gone. If the wait is
/// cancelled after a delivery, the entries stay pending, like those of any consumer that dies.
///
/// ```
/// use kv::stream::{GroupStart, Position, ReadGroup};
/// let db = kv::Db::new();
/// db.lock().stream("jobs").create_group("workers", Position::START)?;
/// let id = db.lock().stream("jobs").append([("resize", "a.png")])?;
/// let found = db.wait(ReadGroup::new("workers", "ada").stream("jobs", GroupStart::New))?;
/// assert_eq!(found[0].1[0].id, id);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a request does nothing until it is waited for"]
pub struct ReadGroup {
    group: Vec<u8>,
    consumer: Vec<u8>,
    streams: Vec<(Vec<u8>, GroupStart)>,
    limit: usize,
    no_ack: bool,
    retry_at: Option<Timestamp>,
}

impl ReadGroup {
    /// A read of no streams yet, without a limit.
    pub fn new(group: impl AsRef<[u8]>, consumer: impl AsRef<[u8]>) -> Self {
        Self {
            group: group.as_ref().into(),
            consumer: consumer.as_ref().into(),
            streams: Vec::new(),
            limit: usize::MAX,
            no_ack: false,
            retry_at: None,
        }
    }

    /// Adds a stream.
    pub fn stream(mut self, key: impl AsRef<[u8]>, start: GroupStart) -> Self {
        self.streams.push((key.as_ref().into(), start));
        self
    }

    /// Takes at most this many entries from each stream.
    pub fn limit(self, entries: usize) -> Self {
        Self { limit: entries, ..self }
    }

    /// Does not make new entries pending.
    pub fn no_ack(self) -> Self {
        Self { no_ack: true, ..self }
    }

    /// Reads without waiting or copying, in one transaction: for each stream that had something to
    /// deliver, calls `visit` with its key, its [`GroupStart`] and the deliveries. If `visit`
    /// returns `Break`, the later streams deliver nothing.
    ///
    /// ```
    /// # use std::ops::ControlFlow;
    /// # use kv::stream::{GroupStart, Position, ReadGroup};
    /// # let mut db = kv::Keyspace::new();
    /// db.stream("jobs").append([("resize", "a.png")])?;
    /// db.stream("jobs").create_group("workers", Position::START)?;
    /// let mut request = ReadGroup::new("workers", "ada").stream("jobs", GroupStart::New);
    /// let mut count = 0;
    /// request.attempt_with(&mut db, |_key, _start, deliveries| {
    ///     count += deliveries.count();
    ///     ControlFlow::Continue(())
    /// })?;
    /// assert_eq!(count, 1);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn attempt_with(
        &mut self,
        keyspace: &mut Keyspace,
        mut visit: impl FnMut(&[u8], GroupStart, Deliveries<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        keyspace.transaction_without_rollback(|keyspace| {
            self.check(keyspace)?;
            self.retry_at = None;
            let Self { ref group, ref consumer, limit, no_ack, .. } = *self;
            for &(ref key, start) in &self.streams {
                let flow = keyspace.stream(key).group(group).edit(|editor| {
                    let redelivered = match start {
                        GroupStart::New => Vec::new(),
                        GroupStart::IdleOrNew(min_idle) => {
                            editor.reclaim(consumer, min_idle, limit)
                        }
                        GroupStart::HistoryAfter(id) => {
                            let redelivered =
                                editor.read_history(consumer, (Excluded(id), Unbounded), limit);
                            let history =
                                Deliveries { redelivered: redelivered.into_iter(), new: None };
                            return Ok(visit(key, start, history));
                        }
                    };
                    let new = Some(editor.read(consumer, limit - redelivered.len(), no_ack));
                    let deliveries = Deliveries { redelivered: redelivered.into_iter(), new };
                    if deliveries.len() > 0 {
                        return Ok(visit(key, start, deliveries));
                    }
                    if let (GroupStart::IdleOrNew(min_idle), 1..) = (start, limit) {
                        let next = editor.group.as_group().next_reclaim_at(millis(min_idle));
                        let next = next.map(Timestamp::from_millis);
                        self.retry_at = self.retry_at.into_iter().chain(next).min();
                    }
                    Ok(ControlFlow::Continue(()))
                })?;
                if flow.is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Checks every stream before any is read, so that a failure delivers nothing.
    fn check(&self, keyspace: &mut Keyspace) -> Result<()> {
        for (stream, (key, _)) in self.streams.iter().enumerate() {
            let found = keyspace.stream(key).read()?;
            found
                .and_then(|it| it.group(&self.group).ok())
                .ok_or(Error::NoGroupToRead { stream })?;
        }
        Ok(())
    }
}

impl Request for ReadGroup {
    type Output = Vec<(Vec<u8>, Vec<Delivery>)>;

    const KIND: Kind = Kind::Stream;

    fn wakes_on_removal(&self) -> bool {
        true
    }

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.streams.iter().map(|(key, _)| &key[..])
    }

    fn cohort(&self, index: usize) -> Option<Cohort<'_>> {
        let terms = match self.streams.get(index)?.1 {
            GroupStart::New => u128::MAX,
            GroupStart::IdleOrNew(min_idle) => millis(min_idle).into(),
            GroupStart::HistoryAfter(_) => return None,
        };
        (self.limit > 0).then_some(Cohort::new(terms).in_group(&self.group))
    }

    fn retry_at(&self) -> Option<Timestamp> {
        self.retry_at
    }

    fn attempt(&mut self, keyspace: &mut Keyspace) -> Result<Option<Self::Output>> {
        let mut found = Vec::new();
        self.attempt_with(keyspace, |key, _, deliveries| {
            found.push((key.to_vec(), deliveries.map(Into::into).collect()));
            ControlFlow::Continue(())
        })?;
        Ok((!found.is_empty()).then_some(found))
    }
}

/// The entries that one stream delivered in [`ReadGroup::attempt_with`], which borrow the stream.
///
/// ```
/// # use std::ops::ControlFlow;
/// use kv::stream::{GroupStart, Position, ReadGroup};
/// # let mut db = kv::Keyspace::new();
/// db.stream("jobs").create_group("workers", Position::START)?;
/// let id = db.stream("jobs").append([("resize", "a.png")])?;
/// let mut read = ReadGroup::new("workers", "ada").stream("jobs", GroupStart::New);
/// let mut ids = Vec::new();
/// read.attempt_with(&mut db, |_key, _start, deliveries| {
///     ids.extend(deliveries.map(|delivery| delivery.id));
///     ControlFlow::Continue(())
/// })?;
/// assert_eq!(ids, [id]);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Debug)]
pub struct Deliveries<'a> {
    redelivered: std::vec::IntoIter<Delivery<Entry<'a>>>,
    new: Option<Batch<'a>>,
}

impl<'a> Iterator for Deliveries<'a> {
    type Item = Delivery<Entry<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.redelivered.next().or_else(|| {
            let entry = self.new.as_mut()?.next()?;
            Some(Delivery { id: entry.id(), entry: Some(entry), origin: Origin::New })
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.redelivered.len() + self.new.as_ref().map_or(0, Batch::len);
        (len, Some(len))
    }
}

impl ExactSizeIterator for Deliveries<'_> {}
