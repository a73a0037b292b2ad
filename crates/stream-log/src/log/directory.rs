//! The sealed blocks of a log, in order, on shelves that clones share.
//!
//! ```text
//!  shelves   [ last ID 7-0, 0 before ]   [ last ID 19-2, 200 before ]
//!                       |                             |
//!  contents   last IDs 3-1  7-0           last IDs 11-0  15-4  19-2      copy-on-write
//!             blocks   [ ]  [ ]           blocks   [ ]   [ ]   [ ]
//! ```
//!
//! Two binary searches find an ID. Blocks come at the back and mostly go at the front, both in
//! O(1). Dropping one from the middle moves only those on its shelf.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use pack::prefetch;

use super::sealed::SealedBlock;
use crate::Id;
use crate::error::ensure;
use crate::heap::arc_bytes;

const SHELF_BITS: u32 = if cfg!(test) { 2 } else { 6 };
const SHELF_BLOCKS: usize = 1 << SHELF_BITS;

/// How many shelves to either side a removal may change: it may empty a block and then join two
/// neighbours, and each of those may merge two shelves.
const REMOVAL_REACH: usize = 3;

/// Where a block is: its shelf, then its position on that. Places order as their blocks do, and
/// hold until a block is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place(usize);

impl Place {
    /// The first sealed block.
    pub(super) const FIRST: Self = Self(0);
    /// The open block, which is after all the sealed ones.
    pub(super) const OPEN: Self = Self(usize::MAX - 1);
    /// After every block.
    pub(super) const END: Self = Self(usize::MAX);

    #[inline(always)]
    fn new(shelf: usize, at: usize) -> Self {
        Self(shelf << SHELF_BITS | at)
    }

    #[inline(always)]
    fn split(self) -> (usize, usize) {
        (self.0 >> SHELF_BITS, self.0 % SHELF_BLOCKS)
    }

    /// The next place, where there may be no block.
    #[inline(always)]
    pub(super) fn successor(self) -> Self {
        Self(self.0 + 1)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Directory {
    shelves: VecDeque<Shelf>,
    totals: Totals,
    /// The entries and packed bytes of the first block, which a capped stream asks for at every
    /// append.
    first_size: Option<(usize, usize)>,
}

#[derive(Clone, Debug)]
struct Shelf {
    last_id: Id,
    /// The entries on the shelves before it, plus a number that is the same for all shelves. So a
    /// change can be booked on whichever side of it has fewer.
    rank: usize,
    contents: Arc<Contents>,
}

#[derive(Clone, Debug)]
struct Contents {
    /// Apart from the blocks, so that a search reads few cache lines.
    last_ids: VecDeque<Id>,
    blocks: VecDeque<SealedBlock>,
}

/// Neighbouring shelves as they were before some removals. They share their contents.
pub(super) struct SavedShelves {
    /// How many shelves come before them and after them, which the removals leave alone.
    before: usize,
    after: usize,
    shelves: Vec<Shelf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Totals {
    pub(super) blocks: usize,
    pub(super) entries: usize,
    pub(super) packed_bytes: usize,
    /// What the blocks and the shelves' contents have allocated.
    heap_bytes: usize,
}

impl Totals {
    const ZERO: Self = Self { blocks: 0, entries: 0, packed_bytes: 0, heap_bytes: 0 };

    #[inline]
    fn add(&mut self, block: &SealedBlock) {
        self.blocks += 1;
        self.entries += block.len();
        self.packed_bytes += block.packed_bytes();
        self.heap_bytes += block.heap_bytes();
    }

    #[inline]
    fn subtract(&mut self, block: &SealedBlock) {
        self.blocks -= 1;
        self.entries -= block.len();
        self.packed_bytes -= block.packed_bytes();
        self.heap_bytes -= block.heap_bytes();
    }
}

impl Directory {
    pub(super) const fn new() -> Self {
        Self { shelves: VecDeque::new(), totals: Totals::ZERO, first_size: None }
    }

    #[inline(always)]
    pub(super) fn totals(&self) -> &Totals {
        &self.totals
    }

    #[inline(always)]
    pub(super) fn first_size(&self) -> Option<(usize, usize)> {
        self.first_size
    }

    #[inline]
    fn measure_first(&self) -> Option<(usize, usize)> {
        self.get(Place::FIRST).map(|block| (block.len(), block.packed_bytes()))
    }

    pub(super) fn shelves(&self) -> usize {
        self.shelves.len()
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        self.totals.heap_bytes + self.shelves.capacity() * size_of::<Shelf>()
    }

    #[inline(always)]
    pub(super) fn get(&self, place: Place) -> Option<&SealedBlock> {
        let (shelf, at) = place.split();
        self.shelves.get(shelf)?.contents.blocks.get(at)
    }

    /// The place of the first block, sealed or open.
    #[inline(always)]
    pub(super) fn first_place(&self) -> Place {
        if self.shelves.is_empty() { Place::OPEN } else { Place::FIRST }
    }

    /// The first sealed block at or after `place`.
    #[inline(always)]
    pub(super) fn at_or_after(&self, place: Place) -> Option<(Place, &SealedBlock)> {
        let (shelf, at) = place.split();
        match self.shelves.get(shelf)?.contents.blocks.get(at) {
            Some(block) => Some((place, block)),
            None => Some((
                Place::new(shelf + 1, 0),
                self.shelves.get(shelf + 1)?.contents.blocks.front()?,
            )),
        }
    }

    /// The last sealed block before `place`, which is that of a block.
    #[inline(always)]
    pub(super) fn before(&self, place: Place) -> Option<(Place, &SealedBlock)> {
        let (shelf, at) = Place(place.0.checked_sub(1)?).split();
        let shelf = shelf.min(self.shelves.len().checked_sub(1)?);
        let blocks = &self.shelves[shelf].contents.blocks;
        let at = if place == Place::OPEN { blocks.len() - 1 } else { at.min(blocks.len() - 1) };
        Some((Place::new(shelf, at), &blocks[at]))
    }

    /// The ID of the last entry of a sealed block.
    #[inline]
    pub(super) fn last_id(&self, place: Place) -> Option<Id> {
        let (shelf, at) = place.split();
        self.shelves.get(shelf)?.contents.last_ids.get(at).copied()
    }

    /// The first sealed block that ends at or above `id`.
    #[inline]
    pub(super) fn seek(&self, id: Id) -> Option<(Place, &SealedBlock)> {
        let key = u128::from(id);
        if u128::from(self.shelves.back()?.last_id) < key {
            return None;
        }
        let shelf = self.shelves.partition_point(|shelf| u128::from(shelf.last_id) < key);
        let contents = &self.shelves[shelf].contents;
        // The search would otherwise wait for the cache lines one by one.
        prefetch::whole(contents.last_ids.as_slices().0);
        let at = contents.last_ids.partition_point(|&last| u128::from(last) < key);
        Some((Place::new(shelf, at), &contents.blocks[at]))
    }

    /// The number of entries in the blocks before `place`.
    pub(super) fn entries_before(&self, place: Place) -> usize {
        let (shelf, at) = place.split();
        let Some(shelf) = self.shelves.get(shelf) else { return self.totals.entries };
        let on_shelf: usize = shelf.contents.blocks.iter().take(at).map(SealedBlock::len).sum();
        shelf.rank.wrapping_sub(self.shelves[0].rank) + on_shelf
    }

    pub(super) fn push(&mut self, block: SealedBlock, last_id: Id) {
        if self.shelves.back().is_none_or(|shelf| shelf.contents.blocks.len() == SHELF_BLOCKS) {
            self.add_shelf();
        }
        self.totals.add(&block);
        self.first_size.get_or_insert((block.len(), block.packed_bytes()));
        self.edit(self.shelves.len() - 1, |contents| {
            contents.last_ids.push_back(last_id);
            contents.blocks.push_back(block);
        });
    }

    /// The exact reverse of [`push`](Self::push): it merges no shelves.
    pub(super) fn pop(&mut self) -> Option<SealedBlock> {
        let last = self.shelves.len().checked_sub(1)?;
        let block = self.edit(last, |contents| {
            contents.last_ids.pop_back();
            contents.blocks.pop_back()
        })?;
        self.totals.subtract(&block);
        if self.shelves[last].contents.blocks.is_empty() {
            self.remove_shelf(last);
        }
        self.first_size = self.measure_first();
        Some(block)
    }

    #[cold]
    fn add_shelf(&mut self) {
        // A stream that has filled one shelf will probably fill the next.
        let (room, rank) = match self.shelves.front() {
            Some(first) => (SHELF_BLOCKS, first.rank.wrapping_add(self.totals.entries)),
            None => {
                self.shelves.reserve_exact(1);
                (1, 0)
            }
        };
        let (last_ids, blocks) = (VecDeque::with_capacity(room), VecDeque::with_capacity(room));
        let contents = Contents { last_ids, blocks };
        self.totals.heap_bytes += contents.own_bytes();
        self.shelves.push_back(Shelf { last_id: Id::MIN, rank, contents: Arc::new(contents) });
    }

    /// Puts `new` in the place of a block. It may take over entries of a neighbour that goes next.
    pub(super) fn replace(&mut self, place: Place, new: SealedBlock) {
        let (shelf, at) = place.split();
        let (len, last_id) = (new.len(), new.run().last_id());
        self.totals.add(&new);
        let old = self.edit(shelf, |contents| {
            contents.last_ids[at] = last_id;
            core::mem::replace(&mut contents.blocks[at], new)
        });
        self.totals.subtract(&old);
        self.rerank(shelf, old.len().wrapping_sub(len));
        self.first_size = self.measure_first();
    }

    pub(super) fn remove(&mut self, place: Place) {
        let (shelf, at) = place.split();
        // The first of several shelves is being trimmed, and will go soon.
        let may_shrink = shelf > 0 || self.shelves.len() == 1;
        let removed = self.edit(shelf, |contents| {
            let block = if at == 0 {
                contents.last_ids.pop_front();
                contents.blocks.pop_front()
            } else {
                contents.last_ids.remove(at);
                contents.blocks.remove(at)
            };
            if may_shrink {
                shrink_if_sparse(&mut contents.last_ids);
                shrink_if_sparse(&mut contents.blocks);
            }
            block
        });
        let Some(block) = removed else { return };
        self.totals.subtract(&block);
        self.rerank(shelf, block.len());
        if self.shelves[shelf].contents.blocks.is_empty() {
            self.remove_shelf(shelf);
        } else if self.are_thin(shelf) {
            self.merge(shelf);
        } else if shelf > 0 && self.are_thin(shelf - 1) {
            self.merge(shelf - 1);
        }
        self.first_size = self.measure_first();
    }

    /// Whether this shelf and the next would fill at most half of one.
    fn are_thin(&self, left: usize) -> bool {
        let len = |at: usize| self.shelves[at].contents.blocks.len();
        left + 1 < self.shelves.len() && len(left) + len(left + 1) <= SHELF_BLOCKS / 2
    }

    #[cold]
    fn merge(&mut self, left: usize) {
        let Some(right) = self.remove_shelf(left + 1) else { return };
        let mut right = Arc::unwrap_or_clone(right.contents);
        self.edit(left, |contents| {
            contents.last_ids.append(&mut right.last_ids);
            contents.blocks.append(&mut right.blocks);
        });
    }

    fn remove_shelf(&mut self, at: usize) -> Option<Shelf> {
        let shelf = self.shelves.remove(at)?;
        self.totals.heap_bytes -= shelf.contents.own_bytes();
        shrink_if_sparse(&mut self.shelves);
        Some(shelf)
    }

    /// Changes the contents of a shelf, which are copied first if a clone shares them.
    #[inline(always)]
    fn edit<T>(&mut self, shelf: usize, change: impl FnOnce(&mut Contents) -> T) -> T {
        let shelf = &mut self.shelves[shelf];
        self.totals.heap_bytes -= shelf.contents.own_bytes();
        let contents = Arc::make_mut(&mut shelf.contents);
        let result = change(contents);
        self.totals.heap_bytes += contents.own_bytes();
        shelf.last_id = contents.last_ids.back().copied().unwrap_or_default();
        result
    }

    /// Books that a shelf has `fewer` entries, which wraps if it has more.
    #[inline]
    fn rerank(&mut self, shelf: usize, fewer: usize) {
        if 2 * shelf < self.shelves.len() {
            self.shelves.range_mut(..=shelf).for_each(|it| it.rank = it.rank.wrapping_add(fewer));
        } else {
            self.shelves
                .range_mut(shelf + 1..)
                .for_each(|it| it.rank = it.rank.wrapping_sub(fewer));
        }
    }

    pub(super) fn check_invariants(&self) -> Result<(), &'static str> {
        let (mut totals, mut previous) = (Totals::ZERO, Id::MIN);
        for Shelf { last_id, rank, contents } in &self.shelves {
            let Contents { last_ids, blocks } = &**contents;
            ensure((1..=SHELF_BLOCKS).contains(&blocks.len()), "a shelf is empty or overfull")?;
            ensure(last_ids.len() == blocks.len(), "a block has no last ID")?;
            ensure(last_ids.back() == Some(last_id), "a shelf is not under its last ID")?;
            let before = rank.wrapping_sub(self.shelves[0].rank);
            ensure(before == totals.entries, "a shelf has the wrong rank")?;
            totals.heap_bytes += contents.own_bytes();
            for (block, &last_id) in blocks.iter().zip(last_ids) {
                let run = block.run();
                ensure(run.ids().next_back() == Some(last_id), "a block is not under its last ID")?;
                ensure(run.id(0) > previous, "blocks overlap")?;
                run.check_invariants(block.data_len())?;
                totals.add(block);
                previous = last_id;
            }
        }
        ensure(self.first_size == self.measure_first(), "the first block's size is stale")?;
        ensure(totals == self.totals, "the blocks' totals are miscounted")
    }
}

/// Saving shelves before removals, and putting them back.
impl Directory {
    /// The shelves that may change when entries from `first` through `last` are removed.
    pub(super) fn reach(&self, first: Id, last: Id) -> Range<usize> {
        let [first, last] =
            [first, last].map(|id| self.shelves.partition_point(|it| it.last_id < id));
        first.saturating_sub(REMOVAL_REACH)..self.shelves.len().min(last + 1 + REMOVAL_REACH)
    }

    /// No shelves yet, which are to start at `start`.
    pub(super) fn save_from(&self, start: usize) -> SavedShelves {
        SavedShelves { before: start, after: self.shelves.len() - start, shelves: Vec::new() }
    }

    /// Whether `shelf` is among those that `saved` stands for, or is the next.
    pub(super) fn adjoins(&self, saved: &SavedShelves, shelf: usize) -> bool {
        (saved.before..=self.shelves.len() - saved.after).contains(&shelf)
    }

    pub(super) fn save_up_to(&self, saved: &mut SavedShelves, end: usize) {
        while self.shelves.len() - saved.after < end {
            saved.shelves.push(self.shelves[self.shelves.len() - saved.after].clone());
            saved.after -= 1;
        }
    }

    pub(super) fn restore(&mut self, SavedShelves { before, after, shelves }: SavedShelves) {
        let (entries, count) = (self.totals.entries, shelves.len());
        let end_rank = self.shelves.front().map_or(0, |first| first.rank.wrapping_add(entries));
        let mut rank = self.shelves.get(before).map_or(end_rank, |shelf| shelf.rank);
        for Shelf { contents, .. } in self.shelves.drain(before..self.shelves.len() - after) {
            contents.blocks.iter().for_each(|block| self.totals.subtract(block));
            self.totals.heap_bytes -= contents.own_bytes();
        }
        for (at, mut shelf) in (before..).zip(shelves) {
            shelf.rank = rank;
            for block in &shelf.contents.blocks {
                self.totals.add(block);
                rank = rank.wrapping_add(block.len());
            }
            self.totals.heap_bytes += shelf.contents.own_bytes();
            self.shelves.insert(at, shelf);
        }
        if count > 0 {
            self.rerank(before + count - 1, entries.wrapping_sub(self.totals.entries));
        }
        self.first_size = self.measure_first();
    }
}

impl Contents {
    /// What this has allocated, without the bytes of its blocks.
    #[inline]
    fn own_bytes(&self) -> usize {
        arc_bytes(size_of::<Self>())
            + self.last_ids.capacity() * size_of::<Id>()
            + self.blocks.capacity() * size_of::<SealedBlock>()
    }
}

#[inline]
fn shrink_if_sparse<T>(items: &mut VecDeque<T>) {
    if items.len() <= items.capacity() / 4 {
        items.shrink_to(2 * items.len());
    }
}
