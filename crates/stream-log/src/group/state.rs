//! What a group stores, and the few changes that keep its parts in step.
//!
//! Most entries are acknowledged soon, so the newest pending ones are only in the PEL, and a
//! consumer's share of them is found by a scan. Older ones are also in their consumer's [`IdSet`].

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::Position;
use crate::Id;
use crate::error::ensure;
use crate::log::{Cursor, Run};
use crate::pel::{DeliveryOrder, Filter, IdSet, Pel, Record, StaleBounds};
use crate::slab::{Handle, NamedSlab};

/// The most pending entries that are left out of their consumers' sets. It bounds the scan.
const MAX_RECENT: usize = if cfg!(test) { 12 } else { 4096 };

/// Freeing the slots of removed consumers may rewrite every pending entry, so it waits until that
/// costs at most this many entries for each vacant slot.
const ENTRIES_PER_VACANCY: usize = 64;

const ALL_IDS: (Id, Id) = (Id::MIN, Id::MAX);

#[derive(Clone, Debug)]
pub(crate) struct ConsumerState {
    pub(super) seen_at: u64,
    pub(super) active_at: Option<u64>,
    /// How many entries it holds.
    pub(super) pending_len: usize,
    /// Those that are not recent, if there are any.
    older: Option<Box<IdSet>>,
}

impl ConsumerState {
    #[inline]
    fn heap_bytes(&self) -> usize {
        self.older.as_ref().map_or(0, |older| size_of::<IdSet>() + older.heap_bytes())
    }

    fn older_len(&self) -> usize {
        self.older.as_ref().map_or(0, |older| older.len())
    }

    fn recent_len(&self) -> usize {
        self.pending_len - self.older_len()
    }

    fn older_ids(&self, ids: (Id, Id)) -> impl DoubleEndedIterator<Item = Id> + Clone {
        self.older.iter().flat_map(move |older| older.range(ids))
    }
}

#[derive(Debug)]
pub(crate) struct State {
    pub(super) position: Position,
    /// Where the last delivered entry was in the log.
    pub(super) cursor: Cursor,
    pub(super) consumers: NamedSlab<ConsumerState>,
    pel: Pel,
    /// The pending entries at or above this ID are the recent ones.
    recent_from: Id,
    /// The number of pending entries below it.
    older_len: usize,
    /// What the consumers' sets have allocated.
    older_bytes: usize,
    /// The number of pending entries that no consumer holds.
    released: usize,
}

impl State {
    pub(super) const fn new(position: Position) -> Self {
        Self {
            position,
            cursor: Cursor::START,
            consumers: NamedSlab::new(),
            pel: Pel::new(),
            recent_from: Id::MIN,
            older_len: 0,
            older_bytes: 0,
            released: 0,
        }
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        self.pel.heap_bytes() + self.consumers.heap_bytes() + self.older_bytes
    }

    #[inline(always)]
    pub(super) fn pel(&self) -> &Pel {
        &self.pel
    }

    pub(super) fn tighten_bounds(&mut self, lower_bounds: StaleBounds) {
        self.pel.tighten_bounds(lower_bounds);
    }

    pub(super) fn set_order(&mut self, order: DeliveryOrder) {
        self.pel.set_order(order);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.pel.shrink_to_fit();
    }

    pub(super) fn released(&self) -> usize {
        self.released
    }

    #[cold]
    pub(super) fn add_consumer(&mut self, name: &[u8], now: u64) -> Handle {
        self.consumers.insert(
            name,
            ConsumerState { seen_at: now, active_at: None, pending_len: 0, older: None },
        )
    }

    /// Removes a consumer with its pending entries, and returns how many those were.
    pub(super) fn remove_consumer(&mut self, name: &[u8]) -> Option<usize> {
        let handle = self.consumers.find(name)?;
        let recent_len = self.consumers[handle].recent_len();
        let recent = self.recent_of(handle, ALL_IDS).take(recent_len);
        let recent: Vec<_> = recent.map(|record| record.id).collect();
        let consumer = self.consumers.remove(handle)?;
        self.older_len -= consumer.older_len();
        self.older_bytes -= consumer.heap_bytes();
        for id in consumer.older_ids(ALL_IDS).chain(recent) {
            self.pel.remove(id);
        }
        if let Some(moves) = self.consumers.compact(self.pel.len() / ENTRIES_PER_VACANCY) {
            self.renumber(&moves);
        }
        Some(consumer.pending_len)
    }

    /// Tells the PEL of consumers that have moved from one slot to another.
    fn renumber(&mut self, moves: &[(Handle, Handle)]) {
        let moved = |Record { id, owner, .. }| {
            let at = moves.binary_search_by_key(&owner?.0, |(old, _)| old.0).ok()?;
            Some((id, moves[at].1))
        };
        let recent: Vec<_> = self.pel.records_from(self.recent_from).filter_map(moved).collect();
        let older = moves
            .iter()
            .flat_map(|&(_, new)| self.consumers[new].older_ids(ALL_IDS).map(move |id| (id, new)));
        older.chain(recent).for_each(|(id, new)| self.pel.renumber(id, new));
    }

    /// What a consumer holds in a range of IDs, by ID.
    pub(super) fn held_by(
        &self,
        handle: Handle,
        ids: (Id, Id),
    ) -> impl DoubleEndedIterator<Item = Record> + Clone {
        let older = self.consumers[handle].older_ids(ids).filter_map(|id| self.pel.get(id));
        older.chain(self.recent_of(handle, ids))
    }

    fn recent_of(
        &self,
        owner: Handle,
        (first, last): (Id, Id),
    ) -> impl DoubleEndedIterator<Item = Record> + Clone {
        let first = first.max(self.recent_from);
        let has_any = self.consumers[owner].recent_len() > 0 && first <= last;
        let ids = has_any.then_some((first, last)).into_iter();
        ids.flat_map(move |ids| self.pel.candidates(ids, Filter::HeldBy(owner)))
    }

    /// Delivers for the first time the entries of `run`, which are above `previous` and at least
    /// one, and returns the last ID. Without an `owner`, they do not become pending.
    #[inline(never)]
    pub(super) fn deliver(
        &mut self,
        owner: Option<Handle>,
        now: u64,
        run: &Run<'_>,
        previous: Id,
    ) -> Id {
        let Some(owner) = owner else { return run.last_id() };
        let consumer = &mut self.consumers[owner];
        consumer.active_at = Some(now);
        let first = Id::from(u128::from(previous) + 1);
        if first < self.recent_from || !self.pel.ends_before(first) {
            self.deliver_out_of_order(owner, now, run);
            return run.last_id();
        }
        consumer.pending_len += run.len();
        let last = self.pel.extend(first, run.ids(), owner, now);
        self.limit_recent();
        last
    }

    /// For a group that has been moved back, or has had later entries forced on it.
    #[cold]
    fn deliver_out_of_order(&mut self, owner: Handle, now: u64, run: &Run<'_>) {
        if self.older_len == 0 {
            self.recent_from = Id::MIN;
        }
        for id in run.ids() {
            self.put(Record { id, owner: Some(owner), delivered_at: now, deliveries: 1 });
        }
    }

    /// Makes an entry pending as `record` says, whatever it was before.
    pub(super) fn put(&mut self, record: Record) {
        let old = self.pel.insert(record);
        if old.is_some_and(|old| old.owner == record.owner) {
            return;
        }
        if let Some(old) = old {
            self.unassign(old.id, old.owner);
        }
        match record.owner {
            Some(owner) => self.consumers[owner].pending_len += 1,
            None => self.released += 1,
        }
        if self.is_recent(record.id) {
            self.limit_recent();
        } else {
            self.add_older(record.id, record.owner);
        }
    }

    /// Removes a pending entry, and returns whether there was one.
    #[inline(always)]
    pub(super) fn remove_pending(&mut self, id: Id) -> bool {
        let Some(record) = self.pel.remove_first(id) else { return self.remove_pending_slow(id) };
        self.unassign(id, record.owner);
        true
    }

    #[inline(never)]
    fn remove_pending_slow(&mut self, id: Id) -> bool {
        self.pel.remove(id).map(|record| self.unassign(id, record.owner)).is_some()
    }

    #[inline(always)]
    fn unassign(&mut self, id: Id, owner: Option<Handle>) {
        match owner {
            Some(owner) => self.consumers[owner].pending_len -= 1,
            None => self.released -= 1,
        }
        if !self.is_recent(id) {
            self.remove_older(id, owner);
        }
    }

    #[inline(always)]
    fn is_recent(&self, id: Id) -> bool {
        u128::from(id) >= u128::from(self.recent_from)
    }

    #[inline(always)]
    fn limit_recent(&mut self) {
        if self.pel.len() - self.older_len > MAX_RECENT {
            self.index_oldest();
        }
    }

    /// Moves the oldest recent entries into their consumers' sets, and a few more, so that the next
    /// deliveries need not.
    #[inline(never)]
    fn index_oldest(&mut self) {
        let count = self.pel.len() - self.older_len - MAX_RECENT + MAX_RECENT.div_ceil(16);
        let Self { pel, consumers, older_bytes, recent_from, .. } = self;
        let mut records = pel.records_from(*recent_from);
        records.by_ref().take(count).for_each(|Record { id, owner, .. }| {
            if let Some(owner) = owner {
                edit_older(&mut consumers[owner], older_bytes, |older| older.insert(id));
            }
        });
        *recent_from = records.next().expect("more are recent than were moved").id;
        self.older_len += count;
    }

    fn add_older(&mut self, id: Id, owner: Option<Handle>) {
        self.older_len += 1;
        if let Some(owner) = owner {
            edit_older(&mut self.consumers[owner], &mut self.older_bytes, |older| older.insert(id));
        }
    }

    #[inline(never)]
    fn remove_older(&mut self, id: Id, owner: Option<Handle>) {
        self.older_len -= 1;
        if let Some(owner) = owner {
            edit_older(&mut self.consumers[owner], &mut self.older_bytes, |older| older.remove(id));
        }
    }

    fn measure_older(&self) -> usize {
        self.consumers.values().map(|(_, consumer)| consumer.heap_bytes()).sum()
    }

    pub(super) fn check_invariants(&self) -> Result<(), &'static str> {
        self.pel.check_invariants()?;
        self.consumers.check_invariants()?;
        ensure(self.older_bytes == self.measure_older(), "consumers miscount their bytes")?;
        // For each slot, its older and its recent entries.
        let mut held = alloc::vec![[0, 0]; self.consumers.slots()];
        let mut released = [0, 0];
        for Record { id, owner, .. } in self.pel.records_from(Id::MIN) {
            let is_known = owner.is_none_or(|owner| self.consumers.get(owner).is_some());
            ensure(is_known, "a pending entry's owner is gone")?;
            owner.map_or(&mut released, |it| &mut held[it.0])[usize::from(self.is_recent(id))] += 1;
        }
        ensure(released[0] + released[1] == self.released, "released entries are miscounted")?;
        let older_len = held.iter().fold(released[0], |sum, [older, _]| sum + older);
        ensure(older_len == self.older_len, "older entries are miscounted")?;
        ensure(self.pel.len() - older_len <= MAX_RECENT, "too many entries are recent")?;
        for (handle, consumer) in self.consumers.values() {
            let [older, recent] = held[handle.0];
            let counts = (consumer.older_len(), consumer.pending_len);
            ensure(counts == (older, older + recent), "a consumer miscounts its entries")?;
            let Some(older) = &consumer.older else { continue };
            older.check_invariants()?;
            let is_its = |id| {
                !self.is_recent(id) && self.pel.get(id).is_some_and(|it| it.owner == Some(handle))
            };
            ensure(older.range(ALL_IDS).all(is_its), "a consumer's set has a stray entry")?;
        }
        Ok(())
    }
}

/// Changes a consumer's set, which exists only while it has IDs, and updates the total in `bytes`.
#[inline(always)]
fn edit_older(consumer: &mut ConsumerState, bytes: &mut usize, change: impl FnOnce(&mut IdSet)) {
    *bytes -= consumer.heap_bytes();
    change(consumer.older.get_or_insert_with(|| Box::new(IdSet::new())));
    consumer.older.take_if(|older| older.len() == 0);
    *bytes += consumer.heap_bytes();
}

impl Clone for State {
    fn clone(&self) -> Self {
        let mut copy = Self { pel: self.pel.clone(), consumers: self.consumers.clone(), ..*self };
        copy.older_bytes = copy.measure_older();
        copy
    }
}
