//! How far a group has read, and the counters from which Redis derives its lag.

use crate::log::Log;
use crate::{Counters, Id};

/// How far a group has read its stream.
///
/// ```
/// use stream_log::{Position, Stream};
///
/// let mut jobs: Stream = (1..=3).map(|now| (now, [("job", "resize")])).collect();
/// assert_eq!(jobs.create_group("all", Position::START)?.as_group().backlog(), 3);
///
/// let end = Position::after(jobs.last_id());
/// assert_eq!(jobs.create_group("only-new", end)?.as_group().backlog(), 0);
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Position {
    /// The group's next new entry is the first one above this ID.
    pub last_delivered_id: Id,
    /// How many of all the entries ever added have an ID up to that one, if known. Only
    /// [`Group::lag`](crate::Group::lag) uses it.
    pub entries_read: Option<u64>,
}

impl Position {
    /// Before every entry.
    pub const START: Self = Self::after(Id::MIN);

    /// Just after `id`. With [`Stream::last_id`](crate::Stream::last_id), this is Redis's `$`.
    pub const fn after(id: Id) -> Self {
        Self { last_delivered_id: id, entries_read: None }
    }

    /// The position after delivering `len` more entries, if each adds one to `entries_read`.
    #[inline(always)]
    pub(super) fn advanced_by(self, len: usize, last_delivered_id: Id) -> Self {
        let entries_read = self.entries_read.map(|read| read.saturating_add(len as u64));
        Self { last_delivered_id, entries_read }
    }

    /// Whether every further delivery adds one to `entries_read`, given that the stream still has
    /// an entry at or before this position.
    #[inline(always)]
    pub(super) fn is_counting(self, counters: &Counters) -> bool {
        self.entries_read.is_some() && !counters.may_have_gaps_from(self.last_delivered_id)
    }
}

impl Counters {
    #[inline(always)]
    fn may_have_gaps_from(&self, id: Id) -> bool {
        self.max_deleted_id != Id::MIN && id <= self.max_deleted_id
    }
}

/// What Redis knows of a stream when it works out `entries-read` and `lag`. It cannot count a
/// range, so it gives up whenever an entry may have been deleted from the part in question.
pub(super) struct LagInputs {
    counters: Counters,
    len: u64,
    first_id: Id,
}

impl LagInputs {
    #[inline]
    pub(super) fn new(log: &Log, counters: Counters) -> Self {
        Self { counters, len: log.len() as u64, first_id: log.first_id().unwrap_or_default() }
    }

    /// How many entries were added up to `id`, in a stream that is not empty.
    fn added_through(&self, id: Id) -> Option<u64> {
        let Counters { last_id, entries_added, max_deleted_id } = self.counters;
        if id != Id::MIN && id < max_deleted_id {
            None
        } else if id == last_id {
            Some(entries_added)
        } else if id <= self.first_id && max_deleted_id < self.first_id {
            Some(entries_added - self.len + u64::from(id == self.first_id))
        } else {
            None
        }
    }

    /// The position after delivering the next `len` entries, which run from `first` to `last`.
    pub(super) fn advance(&self, start: Position, len: usize, first: Id, last: Id) -> Position {
        let is_counting =
            |it: Position| it.last_delivered_id >= self.first_id && it.is_counting(&self.counters);
        let at = |id| Position { last_delivered_id: id, entries_read: self.added_through(id) };
        // Counting can only start at the stream's first entry or at its last.
        if is_counting(start) {
            start.advanced_by(len, last)
        } else if is_counting(at(first)) {
            at(first).advanced_by(len - 1, last)
        } else {
            at(last)
        }
    }

    pub(super) fn lag(&self, position: Position) -> Option<u64> {
        let id = position.last_delivered_id;
        if self.len == 0 || (id < self.first_id && self.counters.max_deleted_id < self.first_id) {
            return Some(self.len);
        }
        let counted = position.entries_read.filter(|_| !self.counters.may_have_gaps_from(id));
        let read = counted.or_else(|| self.added_through(id))?;
        Some(self.counters.entries_added.saturating_sub(read))
    }
}
