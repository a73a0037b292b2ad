//! Recovering pending entries: claims, releases and dead letters.

use alloc::vec::Vec;

use super::{GroupMut, MAX_DELIVERIES};
use crate::pel::{Filter, Record};
use crate::slab::Handle;
use crate::{Entry, Id};

/// How many pending entries [`GroupMut::auto_claim`] looks at for each that it may return.
const SCAN_FACTOR: usize = 10;

/// The options of [`GroupMut::claim`] and [`GroupMut::auto_claim`].
///
/// ```
/// use stream_log::{Claim, Id, Position, Stream};
///
/// let mut jobs: Stream = (1..=1).map(|now| (now, [("job", "resize")])).collect();
/// let mut group = jobs.create_group("workers", Position::START)?;
/// group.read("ada", 1, 1000);
///
/// let (ids, options) = ([Id::new(1, 0)], Claim::idle_for(500));
/// assert!(group.claim("bo", ids, options, 1400).claimed.is_empty());
/// assert_eq!(group.claim("bo", ids, options, 1500).claimed.len(), 1);
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Claim {
    min_idle: u64,
    delivered_at: Option<u64>,
    deliveries: Option<u64>,
    uncounted: bool,
    force: bool,
}

impl Claim {
    /// Claims entries that are released, or have been idle for at least `min_idle` milliseconds.
    pub fn idle_for(min_idle: u64) -> Self {
        Self { min_idle, ..Self::default() }
    }

    /// Records the delivery at an earlier time than now (Redis's `TIME` and `IDLE`).
    #[must_use]
    pub fn delivered_at(self, time: u64) -> Self {
        Self { delivered_at: Some(time), ..self }
    }

    /// Sets the count of deliveries instead of adding one to it (`RETRYCOUNT`).
    #[must_use]
    pub fn deliveries(self, count: u64) -> Self {
        Self { deliveries: Some(count.min(MAX_DELIVERIES)), ..self }
    }

    /// Does not count the claim as a delivery (`JUSTID`).
    #[must_use]
    pub fn uncounted(self) -> Self {
        Self { uncounted: true, ..self }
    }

    /// Lets [`GroupMut::claim`] take entries that are not pending (`FORCE`).
    #[must_use]
    pub fn force(self) -> Self {
        Self { force: true, ..self }
    }
}

/// An entry that a consumer has claimed.
///
/// ```
/// use stream_log::{Position, Stream};
///
/// let mut jobs: Stream = (1..=1).map(|now| (now, [("job", "resize")])).collect();
/// let mut group = jobs.create_group("workers", Position::START)?;
/// group.read("ada", 1, 1000);
///
/// let claimed = group.reclaim("bo", 500, 10, 1700)[0];
/// assert_eq!((claimed.entry.id().ms, claimed.idle, claimed.earlier_deliveries), (1, 700, 1));
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claimed<'a> {
    /// The entry.
    pub entry: Entry<'a>,
    /// The milliseconds since the delivery before this one.
    pub idle: u64,
    /// How often it had been delivered before. As in Redis, a forced claim starts the count at 1.
    pub earlier_deliveries: u64,
}

/// What a call of [`GroupMut::claim`] or [`GroupMut::auto_claim`] did.
///
/// ```
/// use stream_log::{Claim, Id, Position, Stream};
///
/// let mut jobs: Stream = (1..=2).map(|now| (now, [("job", "resize")])).collect();
/// jobs.create_group("workers", Position::START)?.read("ada", 2, 1000);
/// let ids = [Id::new(1, 0), Id::new(2, 0)];
/// jobs.delete(ids[0]);
///
/// let claims = jobs.group_mut("workers")?.claim("bo", ids, Claim::idle_for(0), 2000);
/// assert_eq!((claims.deleted[0], claims.claimed[0].entry.id()), (ids[0], ids[1]));
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claims<'a> {
    /// The entries claimed.
    pub claimed: Vec<Claimed<'a>>,
    /// IDs that stopped being pending because their entries had been deleted.
    pub deleted: Vec<Id>,
}

/// Why a consumer releases an entry, which decides what becomes of its count of deliveries.
///
/// ```
/// use stream_log::{Id, Position, Release, Stream};
///
/// let mut jobs: Stream = (1..=1).map(|now| (now, [("job", "resize")])).collect();
/// let mut group = jobs.create_group("workers", Position::START)?;
/// group.read("ada", 1, 1000);
///
/// assert!(group.release(Id::new(1, 0), Release::Silent));
/// assert_eq!(group.reclaim("bo", 500, 10, 1001)[0].earlier_deliveries, 0);
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Release {
    /// The consumer never tried it, so the delivery is taken off the count.
    Silent,
    /// The consumer tried and failed. The count stays.
    Fail,
    /// No consumer can process it. The count becomes [`MAX_DELIVERIES`].
    Fatal,
    /// The count becomes this.
    Deliveries(u64),
}

impl Release {
    fn apply(self, deliveries: u64) -> u64 {
        match self {
            Self::Silent => deliveries.saturating_sub(1),
            Self::Fail => deliveries,
            Self::Fatal => MAX_DELIVERIES,
            Self::Deliveries(count) => count.min(MAX_DELIVERIES),
        }
    }
}

/// An entry that was delivered too often, and is no longer pending.
///
/// ```
/// use stream_log::{Position, Stream};
///
/// let mut jobs: Stream = (1..=1).map(|now| (now, [("job", "resize")])).collect();
/// let mut group = jobs.create_group("workers", Position::START)?;
/// group.read("ada", 1, 1000);
/// group.reclaim("bo", 500, 10, 2000);
///
/// let letters = group.take_dead_letters(1, 10);
/// assert_eq!((letters[0].id.ms, letters[0].deliveries), (1, 2));
/// assert_eq!(group.as_group().pending_len(), 0);
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeadLetter<'a> {
    /// Its ID.
    pub id: Id,
    /// The entry, unless it has been deleted.
    pub entry: Option<Entry<'a>>,
    /// How often it was delivered.
    pub deliveries: u64,
}

impl<'a> GroupMut<'a> {
    /// Gives `consumer` those of `ids` that `options` allow. A pending ID whose entry has been
    /// deleted stops being pending instead. O(log n + log p) each.
    pub fn claim(
        &mut self,
        consumer: impl AsRef<[u8]>,
        ids: impl IntoIterator<Item = Id>,
        options: Claim,
        now: u64,
    ) -> Claims<'a> {
        let owner = self.touch_consumer(consumer.as_ref(), now);
        let mut outcome = Claims::default();
        for id in ids {
            let Some(entry) = self.log.get(id) else {
                outcome.deleted.extend(self.ack(id).then_some(id));
                continue;
            };
            let forced = Record { id, owner: None, delivered_at: now, deliveries: 1 };
            let record = self.state.pel().get(id).or(options.force.then_some(forced));
            if let Some(record) = record.filter(|record| record.is_idle(options.min_idle, now)) {
                outcome.claimed.push(self.transfer(record, entry, owner, options, now));
            }
        }
        outcome
    }

    /// Scans the pending entries from `start`, and gives `consumer` those that `options` allow. It
    /// stops after `limit` were claimed or found deleted, or ten times as many were looked at, so
    /// a call's cost is bounded: O(limit × log n).
    ///
    /// Also returns where the next call should start, unless the scan is complete.
    ///
    /// ```
    /// use stream_log::{Claim, Id, Position, Stream};
    ///
    /// let mut jobs: Stream = (1..=25).map(|now| (now, [("job", "resize")])).collect();
    /// let mut group = jobs.create_group("workers", Position::START)?;
    /// group.read("ada", 25, 1000);
    ///
    /// let mut cursor = Some(Id::MIN);
    /// while let Some(start) = cursor {
    ///     (_, cursor) = group.auto_claim("bo", start, 10, Claim::idle_for(500), 2000);
    /// }
    /// assert_eq!(group.as_group().consumer("bo").unwrap().pending_len(), 25);
    /// # Ok::<(), stream_log::Error>(())
    /// ```
    pub fn auto_claim(
        &mut self,
        consumer: impl AsRef<[u8]>,
        start: Id,
        limit: usize,
        options: Claim,
        now: u64,
    ) -> (Claims<'a>, Option<Id>) {
        let owner = self.touch_consumer(consumer.as_ref(), now);
        let (mut outcome, mut next) = (Claims::default(), None);
        let (mut due, mut find) = (Vec::new(), self.log.finder());
        for (looked_at, record) in self.state.pel().records_from(start).enumerate() {
            if due.len() + outcome.deleted.len() == limit || looked_at / SCAN_FACTOR == limit {
                next = Some(record.id);
                break;
            }
            match find(record.id) {
                Some(entry) if record.is_idle(options.min_idle, now) => due.push((record, entry)),
                Some(_) => {}
                None => outcome.deleted.push(record.id),
            }
        }
        for &id in &outcome.deleted {
            self.ack(id);
        }
        let transfer = |(record, entry)| self.transfer(record, entry, owner, options, now);
        outcome.claimed = due.into_iter().map(transfer).collect();
        (outcome, next)
    }

    /// Gives `consumer` up to `limit` entries that have been idle for `min_idle` milliseconds:
    /// released ones first, then the longest idle. This is the `CLAIM` option of `XREADGROUP`, and
    /// needs no cursor. Pending IDs whose entries have been deleted are skipped, thousands at a
    /// time where the entries around them are gone too.
    ///
    /// As in Redis, a released entry counts here as delivered at time 0, so nothing is found while
    /// `now` is less than `min_idle`.
    ///
    /// O(log n + log p) for each entry, plus O(1) for every 16,000 pending.
    ///
    /// ```
    /// use stream_log::{NewId, Position, Stream};
    ///
    /// let mut jobs = Stream::new();
    /// jobs.append(NewId::Auto(0), [("resize", "a.png")])?;
    /// let mut workers = jobs.group_or_create("workers", Position::START);
    /// workers.read("ada", 1, 1_000);
    /// assert!(workers.reclaim("bob", 500, 10, 1_400).is_empty());
    /// assert_eq!(workers.reclaim("bob", 500, 10, 1_500).len(), 1);
    /// # Ok::<(), stream_log::Error>(())
    /// ```
    pub fn reclaim(
        &mut self,
        consumer: impl AsRef<[u8]>,
        min_idle: u64,
        limit: usize,
        now: u64,
    ) -> Vec<Claimed<'a>> {
        let owner = self.touch_consumer(consumer.as_ref(), now);
        let Some(delivered_by) = now.checked_sub(min_idle) else { return Vec::new() };
        let mut search = self
            .state
            .pel()
            .longest_idle(delivered_by, |first, last| self.log.has_any(first, last));
        let mut find = self.log.finder();
        let live = search.by_ref().filter_map(|record| Some((record, find(record.id)?)));
        let due: Vec<_> = live.take(limit).collect();
        let stale = search.finish();
        self.state.tighten_bounds(stale);
        let transfer = |(record, entry)| self.transfer(record, entry, owner, Claim::default(), now);
        due.into_iter().map(transfer).collect()
    }

    fn transfer(
        &mut self,
        old: Record,
        entry: Entry<'a>,
        owner: Handle,
        options: Claim,
        now: u64,
    ) -> Claimed<'a> {
        let mut new =
            old.redelivered(owner, options.delivered_at.map_or(now, |time| time.min(now)));
        let unchanged = options.uncounted.then_some(old.deliveries);
        new.deliveries = options.deliveries.or(unchanged).unwrap_or(new.deliveries);
        self.state.consumers[owner].active_at = Some(now);
        self.put(new);
        let idle = now.saturating_sub(old.delivered_at);
        Claimed { entry, idle, earlier_deliveries: old.deliveries }
    }

    /// Takes a pending entry from its consumer without acknowledging it, so that any claim gets it
    /// at once (Redis's `XNACK`). Returns whether it was pending. O(log p).
    pub fn release(&mut self, id: Id, why: Release) -> bool {
        let deliveries = self.state.pel().get(id).map(|record| record.deliveries);
        self.release_counted(id, deliveries, why)
    }

    /// Like [`release`](Self::release), but an entry of the stream that is not pending becomes so,
    /// as never delivered. O(log n + log p).
    pub fn force_release(&mut self, id: Id, why: Release) -> bool {
        let deliveries = self.state.pel().get(id).map(|record| record.deliveries);
        self.release_counted(id, deliveries.or_else(|| self.log.get(id).map(|_| 0)), why)
    }

    fn release_counted(&mut self, id: Id, deliveries: Option<u64>, why: Release) -> bool {
        let Some(deliveries) = deliveries.map(|count| why.apply(count)) else { return false };
        self.put(Record { id, owner: None, delivered_at: 0, deliveries });
        true
    }

    /// Acknowledges and returns up to `limit` pending entries that have been delivered more than
    /// `max_deliveries` times, by ID, for the caller to append to a dead-letter stream.
    ///
    /// Scans the pending entries, skipping full blocks in which no count is that high.
    pub fn take_dead_letters(&mut self, max_deliveries: u64, limit: usize) -> Vec<DeadLetter<'a>> {
        let candidates = self
            .state
            .pel()
            .candidates((Id::MIN, Id::MAX), Filter::Deliveries(max_deliveries.saturating_add(1)));
        let letters: Vec<_> = candidates
            .filter(|record| record.deliveries > max_deliveries)
            .take(limit)
            .map(|Record { id, deliveries, .. }| DeadLetter {
                id,
                entry: self.log.get(id),
                deliveries,
            })
            .collect();
        for letter in &letters {
            self.ack(letter.id);
        }
        letters
    }
}
