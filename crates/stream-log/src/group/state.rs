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
use crate::pel::{Filter, IdSet, Order, Pel, Record, StaleFloors};
use crate::roster::{Handle, Roster};

/// The most pending entries that are left out of their consumers' sets. It bounds the scan.
const MAX_RECENT: usize = if cfg!(test) { 12 } else { 4096 };

/// Freeing the slots of removed members may rewrite every pending entry, so it waits until each
/// removal pays for at most this many.
const ENTRIES_PER_VACANCY: usize = 64;

const ALL_IDS: (Id, Id) = (Id::MIN, Id::MAX);

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub(super) seen_at: u64,
    pub(super) active_at: Option<u64>,
    /// How many entries it holds.
    pub(super) pending_len: usize,
    /// Those that are not recent, if there are any.
    older: Option<Box<IdSet>>,
}

impl Member {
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
    pub(super) members: Roster<Member>,
    pel: Pel,
    /// The pending entries at or above this ID are the recent ones.
    recent_from: Id,
    /// The number of pending entries below it.
    older_len: usize,
    /// What the members' sets have allocated.
    older_bytes: usize,
    /// The number of pending entries that no member holds.
    released: usize,
}

impl State {
    pub(super) const fn new(position: Position) -> Self {
        Self {
            position,
            cursor: Cursor::START,
            members: Roster::new(),
            pel: Pel::new(),
            recent_from: Id::MIN,
            older_len: 0,
            older_bytes: 0,
            released: 0,
        }
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        self.pel.heap_bytes() + self.members.heap_bytes() + self.older_bytes
    }

    #[inline(always)]
    pub(super) fn pel(&self) -> &Pel {
        &self.pel
    }

    pub(super) fn raise(&mut self, floors: StaleFloors) {
        self.pel.raise(floors);
    }

    pub(super) fn set_order(&mut self, order: Order) {
        self.pel.set_order(order);
    }

    pub(super) fn released(&self) -> usize {
        self.released
    }

    #[cold]
    pub(super) fn add_member(&mut self, name: &[u8], now: u64) -> Handle {
        self.members
            .insert(name, Member { seen_at: now, active_at: None, pending_len: 0, older: None })
    }

    /// Removes a member with its pending entries, and returns how many those were.
    pub(super) fn remove_member(&mut self, name: &[u8]) -> Option<usize> {
        let handle = self.members.find(name)?;
        let recent_len = self.members[handle].recent_len();
        let recent = self.recent_of(handle, ALL_IDS).take(recent_len);
        let recent: Vec<_> = recent.map(|record| record.id).collect();
        let member = self.members.remove(handle)?;
        self.older_len -= member.older_len();
        self.older_bytes -= member.heap_bytes();
        for id in member.older_ids(ALL_IDS).chain(recent) {
            self.pel.remove(id);
        }
        if let Some(moves) = self.members.compact(self.pel.len() / ENTRIES_PER_VACANCY) {
            self.renumber(&moves);
        }
        Some(member.pending_len)
    }

    /// Tells the PEL of members that have moved from one slot to another.
    fn renumber(&mut self, moves: &[(Handle, Handle)]) {
        let moved = |Record { id, owner, .. }| {
            let at = moves.binary_search_by_key(&owner?.0, |(old, _)| old.0).ok()?;
            Some((id, moves[at].1))
        };
        let recent: Vec<_> = self.pel.records_from(self.recent_from).filter_map(moved).collect();
        let older = moves
            .iter()
            .flat_map(|&(_, new)| self.members[new].older_ids(ALL_IDS).map(move |id| (id, new)));
        older.chain(recent).for_each(|(id, new)| self.pel.renumber(id, new));
    }

    /// What a member holds in a range of IDs, by ID.
    pub(super) fn held_by(
        &self,
        handle: Handle,
        ids: (Id, Id),
    ) -> impl DoubleEndedIterator<Item = Record> + Clone {
        let older = self.members[handle].older_ids(ids).filter_map(|id| self.pel.get(id));
        older.chain(self.recent_of(handle, ids))
    }

    fn recent_of(
        &self,
        owner: Handle,
        (first, last): (Id, Id),
    ) -> impl DoubleEndedIterator<Item = Record> + Clone {
        let first = first.max(self.recent_from);
        let has_any = self.members[owner].recent_len() > 0 && first <= last;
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
        let member = &mut self.members[owner];
        member.active_at = Some(now);
        let first = Id::from(u128::from(previous) + 1);
        if first < self.recent_from || !self.pel.ends_before(first) {
            self.deliver_among_others(owner, now, run);
            return run.last_id();
        }
        member.pending_len += run.len();
        let last = self.pel.extend(first, run.ids(), owner, now);
        self.limit_recent();
        last
    }

    /// For a group that has been moved back, or has had later entries forced on it.
    #[cold]
    fn deliver_among_others(&mut self, owner: Handle, now: u64, run: &Run<'_>) {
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
            self.disown(old.id, old.owner);
        }
        match record.owner {
            Some(owner) => self.members[owner].pending_len += 1,
            None => self.released += 1,
        }
        if self.is_recent(record.id) {
            self.limit_recent();
        } else {
            self.add_older(record.id, record.owner);
        }
    }

    /// Ends an entry's being pending, and returns whether it was.
    #[inline(always)]
    pub(super) fn forget(&mut self, id: Id) -> bool {
        let Some(record) = self.pel.remove_first(id) else { return self.forget_anywhere(id) };
        self.disown(id, record.owner);
        true
    }

    #[inline(never)]
    fn forget_anywhere(&mut self, id: Id) -> bool {
        self.pel.remove(id).map(|record| self.disown(id, record.owner)).is_some()
    }

    #[inline(always)]
    fn disown(&mut self, id: Id, owner: Option<Handle>) {
        match owner {
            Some(owner) => self.members[owner].pending_len -= 1,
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
            self.age();
        }
    }

    /// Moves the oldest recent entries into their members' sets, with a few to spare.
    #[inline(never)]
    fn age(&mut self) {
        let count = self.pel.len() - self.older_len - MAX_RECENT + MAX_RECENT.div_ceil(16);
        let Self { pel, members, older_bytes, recent_from, .. } = self;
        let mut records = pel.records_from(*recent_from);
        records.by_ref().take(count).for_each(|Record { id, owner, .. }| {
            if let Some(owner) = owner {
                edit_older(&mut members[owner], older_bytes, |older| older.insert(id));
            }
        });
        *recent_from = records.next().expect("more are recent than were aged").id;
        self.older_len += count;
    }

    fn add_older(&mut self, id: Id, owner: Option<Handle>) {
        self.older_len += 1;
        if let Some(owner) = owner {
            edit_older(&mut self.members[owner], &mut self.older_bytes, |older| older.insert(id));
        }
    }

    #[inline(never)]
    fn remove_older(&mut self, id: Id, owner: Option<Handle>) {
        self.older_len -= 1;
        if let Some(owner) = owner {
            edit_older(&mut self.members[owner], &mut self.older_bytes, |older| older.remove(id));
        }
    }

    fn measure_older(&self) -> usize {
        self.members.values().map(|(_, member)| member.heap_bytes()).sum()
    }

    pub(super) fn check_invariants(&self) -> Result<(), &'static str> {
        self.pel.check_invariants()?;
        self.members.check_invariants()?;
        ensure(self.older_bytes == self.measure_older(), "consumers miscount their bytes")?;
        // For each slot, its older and its recent entries.
        let mut held = alloc::vec![[0, 0]; self.members.slots()];
        let mut released = [0, 0];
        for Record { id, owner, .. } in self.pel.records_from(Id::MIN) {
            let is_known = owner.is_none_or(|owner| self.members.get(owner).is_some());
            ensure(is_known, "a pending entry's owner is gone")?;
            owner.map_or(&mut released, |it| &mut held[it.0])[usize::from(self.is_recent(id))] += 1;
        }
        ensure(released[0] + released[1] == self.released, "released entries are miscounted")?;
        let older_len = held.iter().fold(released[0], |sum, [older, _]| sum + older);
        ensure(older_len == self.older_len, "older entries are miscounted")?;
        ensure(self.pel.len() - older_len <= MAX_RECENT, "too many entries are recent")?;
        for (handle, member) in self.members.values() {
            let [older, recent] = held[handle.0];
            let counts = (member.older_len(), member.pending_len);
            ensure(counts == (older, older + recent), "a consumer miscounts its entries")?;
            let Some(older) = &member.older else { continue };
            older.check_invariants()?;
            let is_its = |id| {
                !self.is_recent(id) && self.pel.get(id).is_some_and(|it| it.owner == Some(handle))
            };
            ensure(older.range(ALL_IDS).all(is_its), "a consumer's set has a stray entry")?;
        }
        Ok(())
    }
}

/// Changes a member's set, which exists only while it has IDs, and books its size in `bytes`.
#[inline(always)]
fn edit_older(member: &mut Member, bytes: &mut usize, change: impl FnOnce(&mut IdSet)) {
    *bytes -= member.heap_bytes();
    change(member.older.get_or_insert_with(|| Box::new(IdSet::new())));
    member.older.take_if(|older| older.len() == 0);
    *bytes += member.heap_bytes();
}

impl Clone for State {
    fn clone(&self) -> Self {
        let mut copy = Self { pel: self.pel.clone(), members: self.members.clone(), ..*self };
        copy.older_bytes = copy.measure_older();
        copy
    }
}
