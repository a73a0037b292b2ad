//! Deleting and trimming, and what those do to the groups.

use alloc::vec::Vec;
use core::ops::RangeBounds;

use crate::log::Run;
use crate::{Entry, Error, Id, IntoIter, Range, Stream, id};

/// What removing an entry does about the groups that have not finished with it.
///
/// ```
/// use stream_log::{Id, Position, RefPolicy, Stream};
///
/// let mut jobs: Stream = (1..=2).map(|now| (now, [("job", "resize")])).collect();
/// jobs.create_group("workers", Position::START)?.read("ada", 2, 10);
///
/// jobs.delete_with_policy(Id::new(1, 0), RefPolicy::KeepRefs);
/// jobs.delete_with_policy(Id::new(2, 0), RefPolicy::DeleteRefs);
/// assert!(jobs.is_pending(Id::new(1, 0)) && !jobs.is_pending(Id::new(2, 0)));
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum RefPolicy {
    /// The entry goes, and its ID stays pending wherever it was (Redis's `KEEPREF`).
    #[default]
    KeepRefs,
    /// The entry goes, and stops being pending in every group (`DELREF`).
    DeleteRefs,
    /// The entry goes only if every group has read and acknowledged it (`ACKED`).
    OnlyAcked,
}

/// The outcome of a request to delete an entry.
///
/// ```
/// use stream_log::{Deletion, Id, Position, RefPolicy, Stream};
///
/// let mut jobs: Stream = (1..=1).map(|now| (now, [("job", "resize")])).collect();
/// jobs.create_group("workers", Position::START)?.read("ada", 1, 10);
///
/// let (id, policy) = (Id::new(1, 0), RefPolicy::OnlyAcked);
/// assert_eq!(jobs.delete_with_policy(id, policy), Deletion::StillReferenced);
/// assert_eq!(jobs.ack_and_delete("workers", id, policy)?, Deletion::Deleted);
/// # Ok::<(), stream_log::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deletion {
    /// The entry is gone.
    Deleted,
    /// There was no such entry.
    NotFound,
    /// Some group has yet to read or acknowledge the ID, and the policy is
    /// [`OnlyAcked`](RefPolicy::OnlyAcked).
    StillReferenced,
}

/// Which of the oldest entries [`Stream::trim`] removes.
///
/// ```
/// use stream_log::{Stream, Trim};
///
/// let mut jobs: Stream = (1..=1000).map(|now| (now, [("job", "resize")])).collect();
/// assert_eq!(jobs.trim(Trim::max_len(750).approximate()), 200);
/// assert_eq!(jobs.trim(Trim::max_len(750)), 50);
/// assert_eq!(jobs.trim(Trim::max_age(9, 1000).limit(100)), 100);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trim {
    goal: Goal,
    approximate: bool,
    limit: usize,
    refs: RefPolicy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Goal {
    MaxLen(usize),
    MinId(Id),
    MaxBytes(usize),
}

impl Trim {
    const fn new(goal: Goal) -> Self {
        Self { goal, approximate: false, limit: usize::MAX, refs: RefPolicy::KeepRefs }
    }

    /// Keeps the newest `len` entries.
    pub const fn max_len(len: usize) -> Self {
        Self::new(Goal::MaxLen(len))
    }

    /// Keeps the entries at or above `id`.
    pub const fn min_id(id: Id) -> Self {
        Self::new(Goal::MinId(id))
    }

    /// Keeps the entries whose IDs are at most `age` milliseconds before `now`.
    pub const fn max_age(age: u64, now: u64) -> Self {
        Self::min_id(Id::new(now.saturating_sub(age), 0))
    }

    /// Keeps as many of the newest entries as leave [`Stream::entry_bytes`] at or below `bytes`.
    pub const fn max_bytes(bytes: usize) -> Self {
        Self::new(Goal::MaxBytes(bytes))
    }

    /// Allows up to a block of entries too many to stay (Redis's `~`). It takes effect with
    /// [`RefPolicy::KeepRefs`], under which only whole blocks are removed.
    #[must_use]
    pub const fn approximate(self) -> Self {
        Self { approximate: true, ..self }
    }

    /// Removes at most this many entries in one call.
    #[must_use]
    pub const fn limit(self, entries: usize) -> Self {
        Self { limit: entries, ..self }
    }

    /// Sets what happens to entries that groups have not finished with.
    #[must_use]
    pub const fn refs(self, policy: RefPolicy) -> Self {
        Self { refs: policy, ..self }
    }

    /// The policy set by [`refs`](Self::refs).
    pub const fn ref_policy(self) -> RefPolicy {
        self.refs
    }
}

/// # Deleting and trimming
impl Stream {
    /// Deletes an entry, and returns whether there was one. Its ID stays pending in the groups.
    /// O(log n + a block), plus O(1) for each page of 64 blocks up to the nearer end.
    pub fn delete(&mut self, id: Id) -> bool {
        let found = self.recorder.removing(&mut self.log, (id, id), |log| log.remove(id));
        if found {
            self.counters.max_deleted_id = self.counters.max_deleted_id.max(id);
        }
        found
    }

    /// Deletes an entry under `policy`. O(log n + a block). Unless the policy is
    /// [`KeepRefs`](RefPolicy::KeepRefs), add O(log groups), and a lookup in each group that has
    /// pending IDs on both sides of `id`.
    pub fn delete_with_policy(&mut self, id: Id, policy: RefPolicy) -> Deletion {
        match policy {
            RefPolicy::KeepRefs => {}
            RefPolicy::DeleteRefs => {
                self.groups.remove_pending([id].into_iter(), &mut self.recorder)
            }
            RefPolicy::OnlyAcked => {
                if id > self.groups.delivered_to_all() || self.groups.is_pending(id) {
                    return Deletion::StillReferenced;
                }
            }
        }
        if self.delete(id) { Deletion::Deleted } else { Deletion::NotFound }
    }

    /// Acknowledges an entry in `group`, then deletes it under `policy`. The outcome is
    /// [`NotFound`](Deletion::NotFound) exactly when the ID was not pending there, and nothing is
    /// deleted then. Costs as [`delete_with_policy`](Self::delete_with_policy) does.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchGroup`].
    pub fn ack_and_delete(
        &mut self,
        group: impl AsRef<[u8]>,
        id: Id,
        policy: RefPolicy,
    ) -> Result<Deletion, Error> {
        if !self.group_mut(group)?.ack(id) {
            return Ok(Deletion::NotFound);
        }
        Ok(match self.delete_with_policy(id, policy) {
            Deletion::Deleted | Deletion::NotFound => Deletion::Deleted,
            Deletion::StillReferenced => Deletion::StillReferenced,
        })
    }

    /// [Deletes](Self::delete) the entries that `keep` rejects. It sees them oldest first. O(n),
    /// plus the cost of each deletion.
    ///
    /// ```
    /// use stream_log::Stream;
    ///
    /// let mut log = Stream::from([(1, [("level", "debug")]), (2, [("level", "error")])]);
    /// log.retain(|entry| entry.get("level").unwrap() != "debug");
    /// assert!(log.iter().map(|entry| entry.id().ms).eq([2]));
    /// ```
    pub fn retain(&mut self, mut keep: impl FnMut(Entry<'_>) -> bool) {
        let rejected = self.iter().filter(|&entry| !keep(entry));
        let ids: Vec<_> = rejected.map(|entry| entry.id()).collect();
        ids.into_iter().for_each(|id| _ = self.delete(id));
    }

    /// [Deletes](Self::delete) the entries in a range of IDs at once, and iterates over them. It
    /// costs a copy and a deletion for each; [`trim`](Self::trim) drops old entries far faster.
    ///
    /// ```
    /// use stream_log::{Id, Stream};
    ///
    /// let mut stream: Stream = (1..=5).map(|now| (now, [("f", "v")])).collect();
    /// assert!(stream.drain(Id::new(2, 0)..Id::new(4, 0)).map(|entry| entry.id().ms).eq([2, 3]));
    /// assert_eq!(stream.len(), 3);
    /// ```
    pub fn drain(&mut self, ids: impl RangeBounds<Id>) -> IntoIter {
        let drained: Self = self.range(ids).collect();
        drained.iter().for_each(|entry| _ = self.delete(entry.id()));
        drained.into_iter()
    }

    /// Removes old entries, and returns how many.
    ///
    /// O(blocks removed) under [`KeepRefs`](RefPolicy::KeepRefs). The other policies look each
    /// entry up in the groups that may hold it, and [`OnlyAcked`](RefPolicy::OnlyAcked) goes on
    /// past the entries that it must keep.
    #[inline]
    pub fn trim(&mut self, trim: Trim) -> usize {
        // A trim after every append usually only has to move the trim offset.
        if let (Goal::MaxLen(len), RefPolicy::KeepRefs) = (trim.goal, trim.refs) {
            let count = self.len().saturating_sub(len).min(trim.limit);
            if trim.approximate && count < self.log.first_block_size().0 {
                return 0;
            } else if !trim.approximate && self.log.try_skip(count) {
                return count;
            }
        }
        if trim.refs == RefPolicy::OnlyAcked {
            self.trim_acked(trim)
        } else {
            self.trim_blocks(trim)
        }
    }

    fn trim_blocks(&mut self, trim: Trim) -> usize {
        let whole_blocks = trim.approximate && trim.refs == RefPolicy::KeepRefs;
        let mut removed = 0;
        loop {
            let run = self.log.first_run();
            let count = self.excess_in(run, trim.goal).min(trim.limit - removed);
            let is_partial = count < run.len();
            if count == 0 || (is_partial && whole_blocks) {
                return removed;
            }
            if trim.refs == RefPolicy::DeleteRefs {
                self.groups.remove_pending(run.take(count).ids(), &mut self.recorder);
            }
            self.recorder
                .removing(&mut self.log, (Id::MIN, Id::MIN), |log| log.remove_front(count));
            removed += count;
            if is_partial {
                return removed;
            }
        }
    }

    /// How many entries of the first block must be removed to reach `goal`.
    #[inline]
    fn excess_in(&self, run: Run<'_>, goal: Goal) -> usize {
        match goal {
            Goal::MaxLen(len) => self.len().saturating_sub(len).min(run.len()),
            Goal::MinId(id) => run.below(id).len(),
            Goal::MaxBytes(bytes) => {
                let others = self.entry_bytes() - run.packed_bytes();
                match bytes.checked_sub(others) {
                    Some(room) => {
                        (0..).take_while(|&at| run.skip(at).packed_bytes() > room).count()
                    }
                    None => run.len(),
                }
            }
        }
    }

    fn trim_acked(&mut self, trim: Trim) -> usize {
        let Self { log, groups, recorder, .. } = self;
        let delivered = groups.delivered_to_all();
        let mut removed = 0;
        let mut passed = Id::MIN;
        while removed < trim.limit {
            let is_excess = |id: &Id| match trim.goal {
                Goal::MaxLen(len) => log.len() > len,
                Goal::MinId(min) => *id < min,
                Goal::MaxBytes(bytes) => log.packed_bytes() > bytes,
            };
            let ids = Range::new(log, id::above(passed)).map(|entry| entry.id());
            let mut excess = ids.take_while(|id| *id <= delivered && is_excess(id));
            let Some(id) = excess.find(|&id| !groups.is_pending(id)) else { break };
            recorder.removing(log, (id, id), |log| log.remove(id));
            removed += 1;
            passed = id;
        }
        removed
    }
}
