//! Reading the state of a group, its consumers and its pending entries.

use core::fmt;
use core::ops::RangeBounds;

use super::Position;
use super::position::LagInputs;
use super::state::{ConsumerState, State};
use crate::log::Log;
use crate::pel::{Filter, Record};
use crate::{Counters, Id, Item, Range, id};

/// A consumer group, borrowed from its [`Stream`](crate::Stream) for reading.
///
/// In the costs, n is the number of entries and p the number of pending ones.
///
/// ```
/// use stream_log::{Id, Position, Stream};
///
/// let mut jobs: Stream = (1..=5).map(|now| (now, [("job", "resize")])).collect();
/// jobs.create_group("workers", Position::START)?.read("ada", 2, 1000);
/// jobs.delete(Id::new(4, 0));
///
/// let group = jobs.group("workers")?;
/// assert_eq!((group.pending_len(), group.backlog(), group.lag()), (2, 2, None));
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Group<'a> {
    pub(super) log: &'a Log,
    pub(super) counters: &'a Counters,
    pub(super) state: &'a State,
}

/// An entry that has been delivered and not acknowledged. Its data may since have been deleted.
///
/// ```
/// use stream_log::{Position, Stream};
///
/// let mut jobs: Stream = (1..=1).map(|now| (now, [("job", "resize")])).collect();
/// jobs.create_group("workers", Position::START)?.read("ada", 1, 1000);
///
/// let pending = jobs.group("workers")?.pending(..).next().unwrap();
/// assert_eq!((pending.consumer, pending.idle(1250)), (Some(&b"ada"[..]), Some(250)));
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pending<'a> {
    /// The entry's ID.
    pub id: Id,
    /// Who holds it; `None` once it has been [released](crate::GroupMut::release).
    pub consumer: Option<&'a [u8]>,
    /// When it was last delivered, in milliseconds; 0 once it has been released.
    pub delivered_at: u64,
    /// How often it has been delivered.
    pub deliveries: u64,
}

impl Pending<'_> {
    /// The milliseconds from its last delivery to `now`, or `None` if it is released. O(1).
    pub fn idle(&self, now: u64) -> Option<u64> {
        self.consumer.map(|_| now.saturating_sub(self.delivered_at))
    }
}

impl fmt::Debug for Pending<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending")
            .field("id", &self.id)
            .field("consumer", &self.consumer.map(Item::new))
            .field("delivered_at", &self.delivered_at)
            .field("deliveries", &self.deliveries)
            .finish()
    }
}

/// Narrows [`Group::pending_where`]. The default lets everything through.
///
/// ```
/// use stream_log::{PendingFilter, Position, Stream};
///
/// let mut jobs: Stream = (1..=3).map(|now| (now, [("job", "resize")])).collect();
/// let mut group = jobs.create_group("workers", Position::START)?;
/// for (consumer, now) in [("ada", 1000), ("bo", 1000), ("ada", 1900)] {
///     group.read(consumer, 1, now);
/// }
/// let stuck = PendingFilter::default().consumer("ada").idle(500, 2000);
/// assert!(group.as_group().pending_where(.., stuck).map(|pending| pending.id.ms).eq([1]));
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct PendingFilter<'a> {
    consumer: Option<&'a [u8]>,
    min_idle: u64,
    now: u64,
}

impl<'a> PendingFilter<'a> {
    /// Only what this consumer holds.
    #[must_use]
    pub fn consumer(self, name: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { consumer: Some(name.as_ref()), ..self }
    }

    /// Only what is released, or has been idle for `min_idle` milliseconds at `now`.
    #[must_use]
    pub fn idle(self, min_idle: u64, now: u64) -> Self {
        Self { min_idle, now, ..self }
    }
}

impl Record {
    #[inline]
    pub(super) fn is_idle(&self, min_idle: u64, now: u64) -> bool {
        self.owner.is_none() || now.saturating_sub(self.delivered_at) >= min_idle
    }
}

impl<'a> Group<'a> {
    /// How far the group has read. O(1).
    pub fn position(&self) -> Position {
        self.state.position
    }

    /// The entries that the group has yet to deliver. O(1).
    pub fn undelivered(&self) -> Range<'a> {
        Range::new(self.log, id::above(self.state.position.last_delivered_id))
    }

    /// The exact number of entries that the group has yet to deliver, whatever has been deleted.
    /// O(log n).
    pub fn backlog(&self) -> usize {
        self.undelivered().count()
    }

    /// The `lag` that Redis reports: the backlog as far as counters can tell it, and `None` once an
    /// undelivered entry may have been deleted. Prefer [`backlog`](Self::backlog). O(log n).
    pub fn lag(&self) -> Option<u64> {
        LagInputs::new(self.log, *self.counters).lag(self.state.position)
    }

    /// The number of pending entries. O(1).
    pub fn pending_len(&self) -> usize {
        self.state.pel().len()
    }

    /// The number of pending entries that are released, and so have no consumer. O(1).
    pub fn released_len(&self) -> usize {
        self.state.released()
    }

    /// The smallest and the greatest pending ID. O(log p).
    pub fn pending_bounds(&self) -> Option<(Id, Id)> {
        self.state.pel().bounds()
    }

    /// The pending entry with this ID. O(log p).
    pub fn get_pending(&self, id: Id) -> Option<Pending<'a>> {
        self.state.pel().get(id).map(|record| self.describe(record))
    }

    /// The pending entries in a range of IDs, by ID. O(log p), then O(1) a step.
    pub fn pending<R: RangeBounds<Id>>(
        &self,
        ids: R,
    ) -> impl DoubleEndedIterator<Item = Pending<'a>> + Clone + use<'a, R> {
        self.pending_where(ids, PendingFilter::default())
    }

    /// The pending entries in a range of IDs that pass `filter`, by ID.
    ///
    /// With a consumer in the filter, each entry costs O(log p), however many the others hold, plus
    /// a scan of at most the 4,096 newest. Otherwise the range is scanned, skipping blocks in which
    /// nothing is idle enough.
    pub fn pending_where<R: RangeBounds<Id>>(
        &self,
        ids: R,
        filter: PendingFilter<'_>,
    ) -> impl DoubleEndedIterator<Item = Pending<'a>> + Clone + use<'a, R> {
        let (group, state) = (*self, self.state);
        let PendingFilter { consumer, min_idle, now } = filter;
        let ids = id::closed(ids);
        let idle = Filter::DeliveredBy(if min_idle == 0 {
            u64::MAX
        } else {
            now.saturating_sub(min_idle)
        });

        // At most one of the two sources is there.
        let holder = consumer.and_then(|name| state.consumers.find(name)).zip(ids);
        let held = holder.into_iter().flat_map(|(holder, ids)| state.held_by(holder, ids));
        let of_any_consumer = ids.filter(|_| consumer.is_none()).into_iter();
        held.chain(of_any_consumer.flat_map(move |ids| state.pel().candidates(ids, idle)))
            .filter(move |record| record.is_idle(min_idle, now))
            .map(move |record| group.describe(record))
    }

    /// All pending entries in the order they were delivered or released, the longest idle first.
    /// [Restoring](crate::GroupMut::restore_pending) them in this order keeps it. O(log p) a step;
    /// the first step from the back gathers all that are left.
    pub fn pending_by_age(&self) -> impl DoubleEndedIterator<Item = Pending<'a>> + use<'a> {
        let group = *self;
        self.state
            .pel()
            .longest_idle(u64::MAX, |_, _| true)
            .map(move |record| group.describe(record))
    }

    /// The earliest time at which [`reclaim`](crate::GroupMut::reclaim) will find an entry, unless
    /// something changes: when a worker that waits for work should look again. Costs as that does.
    ///
    /// ```
    /// use stream_log::{Position, Stream};
    ///
    /// let mut jobs: Stream = (1..=1).map(|now| (now, [("job", "resize")])).collect();
    /// jobs.create_group("workers", Position::START)?.read("ada", 1, 1000);
    /// assert_eq!(jobs.group("workers")?.next_reclaim_at(500), Some(1500));
    /// # Ok::<(), stream_log::Error>(())
    /// ```
    pub fn next_reclaim_at(&self, min_idle: u64) -> Option<u64> {
        let mut records =
            self.state.pel().longest_idle(u64::MAX, |first, last| self.log.has_any(first, last));
        let mut find = self.log.finder();
        records.find(|record| find(record.id).is_some())?.delivered_at.checked_add(min_idle)
    }

    /// The consumer of this name. O(log consumers).
    pub fn consumer(&self, name: impl AsRef<[u8]>) -> Option<Consumer<'a>> {
        let (name, state) = self.state.consumers.get(self.state.consumers.find(name.as_ref())?)?;
        Some(Consumer { name, state })
    }

    /// The consumers, in the order of their names. O(1) a step.
    pub fn consumers(
        &self,
    ) -> impl DoubleEndedIterator<Item = Consumer<'a>> + ExactSizeIterator + Clone + use<'a> {
        self.state.consumers.iter().map(|(name, state)| Consumer { name, state })
    }

    #[inline]
    fn describe(&self, record: Record) -> Pending<'a> {
        let Record { id, owner, delivered_at, deliveries } = record;
        let consumer =
            owner.and_then(|handle| self.state.consumers.get(handle)).map(|(name, _)| name);
        Pending { id, consumer, delivered_at, deliveries }
    }
}

impl PartialEq for Group<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.position() == other.position()
            && self.consumers().eq(other.consumers())
            && self.pending(..).eq(other.pending(..))
    }
}

impl Eq for Group<'_> {}

impl fmt::Debug for Group<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Group")
            .field("position", &self.position())
            .field(
                "consumers",
                &fmt::from_fn(|f| f.debug_list().entries(self.consumers()).finish()),
            )
            .field("pending", &fmt::from_fn(|f| f.debug_list().entries(self.pending(..)).finish()))
            .finish()
    }
}

/// A consumer in a [`Group`].
///
/// ```
/// use stream_log::{Position, Stream};
///
/// let mut jobs: Stream = (1..=1).map(|now| (now, [("job", "resize")])).collect();
/// let mut group = jobs.create_group("workers", Position::START)?;
/// group.read("ada", 10, 1000);
/// group.read("ada", 10, 2000); // This finds nothing.
///
/// let ada = group.as_group().consumer("ada").unwrap();
/// assert_eq!((ada.pending_len(), ada.active_at(), ada.seen_at()), (1, Some(1000), 2000));
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Consumer<'a> {
    name: &'a [u8],
    state: &'a ConsumerState,
}

impl<'a> Consumer<'a> {
    /// Its name. O(1).
    pub fn name(&self) -> &'a [u8] {
        self.name
    }

    /// When it last tried to read or claim, in milliseconds. O(1).
    pub fn seen_at(&self) -> u64 {
        self.state.seen_at
    }

    /// When it last received or claimed an entry, if it ever has. O(1).
    pub fn active_at(&self) -> Option<u64> {
        self.state.active_at
    }

    /// The number of pending entries that it holds. O(1).
    pub fn pending_len(&self) -> usize {
        self.state.pending_len
    }
}

/// Leaves out [`seen_at`](Consumer::seen_at), which even a read that finds nothing changes.
impl PartialEq for Consumer<'_> {
    fn eq(&self, other: &Self) -> bool {
        let facts = |it: &Self| (it.name(), it.active_at(), it.pending_len());
        facts(self) == facts(other)
    }
}

impl Eq for Consumer<'_> {}

impl fmt::Debug for Consumer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Consumer")
            .field("name", &Item::new(self.name()))
            .field("seen_at", &self.seen_at())
            .field("active_at", &self.active_at())
            .field("pending_len", &self.pending_len())
            .finish()
    }
}
