//! Reads of several streams that can wait for entries.

use std::ops::Bound::{Excluded, Unbounded};
use std::ops::ControlFlow;
use std::time::Duration;

use super::group::millis;
use super::{Batch, Delivery, Entry, EntryBuf, Id, Origin, Stream};
use crate::base::{Error, Kind, Result, Timestamp};
use crate::write::{Cohort, Keyspace, Request};

/// Where a [`Read`] begins in one stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// After this ID.
    After(Id),
    /// After whatever is there at the first attempt (Redis's `$`).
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

    /// Reads without waiting or copying: lends `visit` the key and the entries of each stream that
    /// has some, until it breaks.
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
/// named. It fails with [`Error::NoGroupToRead`] as soon as a key or group is gone. Entries whose
/// waiter has left stay pending, like those of any consumer that dies.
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

    /// Reads without waiting or copying, in one transaction: lends `visit` the key of each stream
    /// that had something to deliver, what was asked of it, and the deliveries. If `visit` breaks,
    /// the later streams deliver nothing.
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
                let flow = keyspace.stream(key).group(group).work(|work| {
                    let again = match start {
                        GroupStart::New => Vec::new(),
                        GroupStart::IdleOrNew(min_idle) => work.reclaim(consumer, min_idle, limit),
                        GroupStart::HistoryAfter(id) => {
                            let again =
                                work.read_history(consumer, (Excluded(id), Unbounded), limit);
                            let history = Deliveries { again: again.into_iter(), new: None };
                            return Ok(visit(key, start, history));
                        }
                    };
                    let new = Some(work.read(consumer, limit - again.len(), no_ack));
                    let deliveries = Deliveries { again: again.into_iter(), new };
                    if deliveries.len() > 0 {
                        return Ok(visit(key, start, deliveries));
                    }
                    if let (GroupStart::IdleOrNew(min_idle), 1..) = (start, limit) {
                        let next = work.group.as_group().next_reclaim_at(millis(min_idle));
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

/// What one stream has delivered. See [`ReadGroup::attempt_with`].
#[derive(Debug)]
pub struct Deliveries<'a> {
    /// Those that had been delivered before.
    again: std::vec::IntoIter<Delivery<Entry<'a>>>,
    new: Option<Batch<'a>>,
}

impl<'a> Iterator for Deliveries<'a> {
    type Item = Delivery<Entry<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.again.next().or_else(|| {
            let entry = self.new.as_mut()?.next()?;
            Some(Delivery { id: entry.id(), entry: Some(entry), origin: Origin::New })
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.again.len() + self.new.as_ref().map_or(0, Batch::len);
        (len, Some(len))
    }
}

impl ExactSizeIterator for Deliveries<'_> {}
