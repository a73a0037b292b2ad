//! A large set: its members, and an order over them.

use alloc::vec::Vec;
use core::hash::BuildHasher;
use core::ops::Range;
use core::sync::atomic::{AtomicU32, Ordering};

use super::arena::{Arena, Handle};
use super::members::{MemberHash, Members};
use super::order::{FoundLeaf, Item, Order, Resume};
use super::{Boundary, Key};
use crate::error::ensure;
use crate::walk::{Run, Walk};
use crate::{Config, Encoding, Error};

#[derive(Clone)]
pub(crate) struct Large {
    members: Members,
    order: Order,
    config: Config,
    /// How many members are too long for the packed form.
    oversized: usize,
    /// The highest length so far.
    peak: usize,
    /// Tells this table's scan cursors from those of a table that the set had before. It is small
    /// enough that a cursor stays exact in a client that reads it as a double.
    generation: u16,
}

impl Large {
    /// `sorted` has every handle of `members`, in order.
    pub(crate) fn new(
        members: Members,
        sorted: &[Handle],
        oversized: usize,
        config: Config,
    ) -> Self {
        static BUILT: AtomicU32 = AtomicU32::new(0);
        let order = Order::build(&members.arena, sorted, config);
        Self {
            peak: members.len(),
            members,
            order,
            config,
            oversized,
            generation: BUILT.fetch_add(1, Ordering::Relaxed) as u16,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    #[inline]
    pub(crate) fn arena(&self) -> &Arena {
        &self.members.arena
    }

    #[inline]
    pub(crate) fn order(&self) -> &Order {
        &self.order
    }

    /// Whether it is time to be packed again. The margin below the peak keeps a set that hovers at
    /// a limit from being rebuilt at every write.
    #[inline]
    pub(crate) fn has_become_small(&self) -> bool {
        self.config.encoding_for(self.len(), self.oversized > 0) == Encoding::Packed
            && self.len() <= self.peak - self.peak.div_ceil(8)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        size_of::<Self>() + self.members.heap_bytes() + self.order.heap_bytes()
    }

    #[inline(always)]
    pub(crate) fn find(&self, hash: MemberHash, member: &[u8]) -> Option<(Handle, u64)> {
        self.members.find(hash, member)
    }

    #[inline]
    pub(crate) fn rank(&self, handle: Handle) -> usize {
        self.order.rank(self.arena(), handle)
    }

    #[inline]
    pub(crate) fn count_before(&self, boundary: Boundary<'_>) -> usize {
        self.order.count_before(self.arena(), boundary)
    }

    #[inline]
    pub(crate) fn key(&self, rank: usize) -> Key<'_> {
        self.arena().key(self.order.get(rank))
    }

    #[inline]
    pub(crate) fn run_from(&self, ranks: Range<usize>, resume: Resume) -> Run<'_, Item, Resume> {
        self.order.run_from(self.arena(), ranks, resume)
    }

    #[inline]
    pub(crate) fn run_to(&self, ranks: Range<usize>, resume: Resume) -> Run<'_, Item, Resume> {
        self.order.run_to(self.arena(), ranks, resume)
    }

    /// Starts loading what a write of `key` needs, so that the cache misses in the table and in the
    /// order overlap.
    #[inline]
    pub(crate) fn prefetch_write(&self, hash: MemberHash, key: Key<'_>) -> FoundLeaf {
        if !self.arena().outgrows_cache() {
            return FoundLeaf::NONE;
        }
        self.members.prefetch(hash);
        self.order.prefetch_leaf(self.arena(), key)
    }

    /// Adds a member that is not there.
    #[inline]
    pub(crate) fn insert(
        &mut self,
        hash: MemberHash,
        key: Key<'_>,
        found: &FoundLeaf,
    ) -> Result<(), Error> {
        // This rebuilds the order, which would invalidate `found`, but a flat arena never has one.
        if !self.arena().accepts(key.member) {
            self.move_to(self.arena().successor(Some(key.member)));
        }
        let handle = self.members.insert(hash, key)?;
        self.oversized += usize::from(self.config.is_oversized(key.member));
        self.order.insert(&self.members.arena, handle, key, found);
        self.peak = self.peak.max(self.len());
        Ok(())
    }

    #[inline]
    pub(crate) fn rescore(&mut self, handle: Handle, word: u64, found: &FoundLeaf) {
        self.order.rescore(&mut self.members.arena, handle, word, found);
    }

    pub(crate) fn remove(&mut self, hasher: &impl BuildHasher, hash: MemberHash, handle: Handle) {
        self.order.remove(&self.members.arena, handle);
        self.release(hasher, hash, handle);
    }

    pub(crate) fn remove_range(&mut self, hasher: &impl BuildHasher, ranks: Range<usize>) {
        let from_top = ranks.end == self.len();
        for top in ranks.clone().rev() {
            let rank = if from_top { top } else { ranks.start };
            if self.arena().outgrows_cache() {
                self.prefetch_removals(hasher, rank, from_top);
            }
            let handle = self.order.remove_at(&self.members.arena, rank);
            self.release(hasher, MemberHash::of(hasher, self.arena().member(handle)), handle);
        }
    }

    /// Prefetches in two stages: a record eight ranks ahead, and three ranks ahead its table slot,
    /// whose hash needs the record. It looks past the range that is removed, since a caller that
    /// pops from an end is likely to do so again.
    fn prefetch_removals(&self, hasher: &impl BuildHasher, rank: usize, downwards: bool) {
        let ahead = |steps| {
            let rank = if downwards { rank.wrapping_sub(steps) } else { rank + steps };
            (rank < self.len()).then(|| self.order.peek(rank)).flatten()
        };
        if let Some(handle) = ahead(8) {
            self.arena().prefetch(handle);
        }
        if let Some(handle) = ahead(3) {
            self.members.prefetch(MemberHash::of(hasher, self.arena().member(handle)));
        }
    }

    /// Frees a member that is out of the order, and compacts the arena if that is due.
    #[inline]
    fn release(&mut self, hasher: &impl BuildHasher, hash: MemberHash, handle: Handle) {
        let member = self.members.arena.member(handle);
        let member_len = member.len();
        self.oversized -= usize::from(self.config.is_oversized(member));
        if self.members.remove(hash, handle) {
            match self.arena() {
                Arena::Flat(_) => self.move_to(self.arena().successor(None)),
                Arena::Paged(_) => self.compact_class(hasher, member_len),
            }
        }
    }

    /// Copies the records of a flat arena to another, in order.
    #[cold]
    fn move_to(&mut self, arena: Arena) {
        let mut sorted = Vec::with_capacity(self.len());
        sorted.extend(self.handles());
        self.members.move_to(arena, &mut sorted);
        self.order = Order::build(self.arena(), &sorted, self.config);
    }

    fn handles(&self) -> impl Iterator<Item = Handle> {
        let mut walk = Walk::new(0..self.len());
        core::iter::from_fn(move || {
            Some(walk.next(|ranks, resume| self.run_from(ranks, resume))?.handle)
        })
    }

    fn compact_class(&mut self, hasher: &impl BuildHasher, member_len: usize) {
        while let Arena::Paged(paged) = self.arena()
            && let Some(surplus) = paged.surplus(member_len)
        {
            for key in surplus.clone().map(|last| self.arena().key(last)) {
                self.prefetch_write(MemberHash::of(hasher, key.member), key);
            }
            for last in surplus {
                let hash = MemberHash::of(hasher, self.arena().member(last));
                self.members
                    .pop_slot(hash, last, |arena, new| self.order.replace(arena, last, new));
            }
        }
    }

    /// Frees the room that the arena set aside for growth.
    pub(crate) fn shrink_arena(&mut self) {
        self.members.arena.shrink_to_fit();
    }

    pub(crate) fn scan<'a>(&'a self, cursor: u64, count: usize, visit: impl FnMut(Key<'a>)) -> u64 {
        let stamp = u64::from(self.generation) << u32::BITS;
        let position = u32::try_from(cursor ^ stamp).unwrap_or(0);
        match self.members.scan(position.into(), count, visit) {
            0 => 0,
            position => stamp | position,
        }
    }

    pub(crate) fn check(&self, hasher: &impl BuildHasher) -> Result<(), &'static str> {
        self.members.check(hasher)?;
        self.order.check(self.arena(), self.len())?;
        let mut oversized = 0;
        for handle in self.handles() {
            let member = self.arena().member(handle);
            let found = self.find(MemberHash::of(hasher, member), member).map(|(handle, _)| handle);
            ensure(found == Some(handle), "the order and the table disagree")?;
            oversized += usize::from(self.config.is_oversized(member));
        }
        ensure(oversized == self.oversized, "the oversized members are miscounted")
    }
}
