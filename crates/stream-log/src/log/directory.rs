//! The sealed blocks of a log, in order, in pages that clones share.
//!
//! ```text
//!  pages     [ last ID 7-0, 0 before ]   [ last ID 19-2, 200 before ]
//!                       |                             |
//!  contents   last IDs 3-1  7-0           last IDs 11-0  15-4  19-2      copy-on-write
//!             blocks   [ ]  [ ]           blocks   [ ]   [ ]   [ ]
//! ```
//!
//! Two binary searches find an ID. Blocks come at the back and mostly go at the front, both in
//! O(1). Dropping one from the middle moves only those in its page.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use pack::prefetch;

use super::sealed::SealedBlock;
use crate::Id;
use crate::error::ensure;
use crate::heap::arc_bytes;

const PAGE_BITS: u32 = if cfg!(test) { 2 } else { 6 };
const PAGE_BLOCKS: usize = 1 << PAGE_BITS;

/// How many pages to either side a removal may change: it may empty a block and then join two
/// neighbours, and each of those may merge two pages.
const REMOVAL_REACH: usize = 3;

/// Where a block is: its page, then its position in that. Places order as their blocks do, and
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
    fn new(page: usize, at: usize) -> Self {
        Self(page << PAGE_BITS | at)
    }

    #[inline(always)]
    fn split(self) -> (usize, usize) {
        (self.0 >> PAGE_BITS, self.0 % PAGE_BLOCKS)
    }

    /// The next place, where there may be no block.
    #[inline(always)]
    pub(super) fn successor(self) -> Self {
        Self(self.0 + 1)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Directory {
    pages: VecDeque<Page>,
    totals: Totals,
    /// The entries and packed bytes of the first block, which a capped stream asks for at every
    /// append.
    first_size: Option<(usize, usize)>,
}

#[derive(Clone, Debug)]
struct Page {
    last_id: Id,
    /// The entries in the pages before it, plus a number that is the same for all pages. So a
    /// change can be applied to whichever side has fewer pages.
    rank: usize,
    contents: Arc<Contents>,
}

#[derive(Clone, Debug)]
struct Contents {
    /// Apart from the blocks, so that a search reads few cache lines.
    last_ids: VecDeque<Id>,
    blocks: VecDeque<SealedBlock>,
}

/// Neighbouring pages as they were before some removals. They share their contents.
pub(super) struct SavedPages {
    /// How many pages come before them and after them, which the removals leave alone.
    before: usize,
    after: usize,
    pages: Vec<Page>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Totals {
    pub(super) blocks: usize,
    pub(super) entries: usize,
    pub(super) packed_bytes: usize,
    /// What the blocks and the pages' contents have allocated.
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
        Self { pages: VecDeque::new(), totals: Totals::ZERO, first_size: None }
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

    pub(super) fn pages(&self) -> usize {
        self.pages.len()
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        self.totals.heap_bytes + self.pages.capacity() * size_of::<Page>()
    }

    #[inline(always)]
    pub(super) fn get(&self, place: Place) -> Option<&SealedBlock> {
        let (page, at) = place.split();
        self.pages.get(page)?.contents.blocks.get(at)
    }

    /// The place of the first block, sealed or open.
    #[inline(always)]
    pub(super) fn first_place(&self) -> Place {
        if self.pages.is_empty() { Place::OPEN } else { Place::FIRST }
    }

    /// The first sealed block at or after `place`.
    #[inline(always)]
    pub(super) fn at_or_after(&self, place: Place) -> Option<(Place, &SealedBlock)> {
        let (page, at) = place.split();
        match self.pages.get(page)?.contents.blocks.get(at) {
            Some(block) => Some((place, block)),
            None => {
                Some((Place::new(page + 1, 0), self.pages.get(page + 1)?.contents.blocks.front()?))
            }
        }
    }

    /// The last sealed block before `place`, which is that of a block.
    #[inline(always)]
    pub(super) fn before(&self, place: Place) -> Option<(Place, &SealedBlock)> {
        let (page, at) = Place(place.0.checked_sub(1)?).split();
        let page = page.min(self.pages.len().checked_sub(1)?);
        let blocks = &self.pages[page].contents.blocks;
        let at = if place == Place::OPEN { blocks.len() - 1 } else { at.min(blocks.len() - 1) };
        Some((Place::new(page, at), &blocks[at]))
    }

    /// The ID of the last entry of a sealed block.
    #[inline]
    pub(super) fn last_id(&self, place: Place) -> Option<Id> {
        let (page, at) = place.split();
        self.pages.get(page)?.contents.last_ids.get(at).copied()
    }

    /// The first sealed block that ends at or above `id`.
    #[inline]
    pub(super) fn seek(&self, id: Id) -> Option<(Place, &SealedBlock)> {
        let key = u128::from(id);
        if u128::from(self.pages.back()?.last_id) < key {
            return None;
        }
        let page = self.pages.partition_point(|page| u128::from(page.last_id) < key);
        let contents = &self.pages[page].contents;
        // The search would otherwise wait for the cache lines one by one.
        prefetch::whole(contents.last_ids.as_slices().0);
        let at = contents.last_ids.partition_point(|&last| u128::from(last) < key);
        Some((Place::new(page, at), &contents.blocks[at]))
    }

    /// The number of entries in the blocks before `place`.
    pub(super) fn entries_before(&self, place: Place) -> usize {
        let (page, at) = place.split();
        let Some(page) = self.pages.get(page) else { return self.totals.entries };
        let in_page: usize = page.contents.blocks.iter().take(at).map(SealedBlock::len).sum();
        page.rank.wrapping_sub(self.pages[0].rank) + in_page
    }

    pub(super) fn push(&mut self, block: SealedBlock, last_id: Id) {
        if self.pages.back().is_none_or(|page| page.contents.blocks.len() == PAGE_BLOCKS) {
            self.add_page();
        }
        self.totals.add(&block);
        self.first_size.get_or_insert((block.len(), block.packed_bytes()));
        self.edit(self.pages.len() - 1, |contents| {
            contents.last_ids.push_back(last_id);
            contents.blocks.push_back(block);
        });
    }

    /// The exact reverse of [`push`](Self::push): it merges no pages.
    pub(super) fn pop(&mut self) -> Option<SealedBlock> {
        let last = self.pages.len().checked_sub(1)?;
        let block = self.edit(last, |contents| {
            contents.last_ids.pop_back();
            contents.blocks.pop_back()
        })?;
        self.totals.subtract(&block);
        if self.pages[last].contents.blocks.is_empty() {
            self.remove_page(last);
        }
        self.first_size = self.measure_first();
        Some(block)
    }

    #[cold]
    fn add_page(&mut self) {
        // A stream that has filled one page will probably fill the next.
        let (room, rank) = match self.pages.front() {
            Some(first) => (PAGE_BLOCKS, first.rank.wrapping_add(self.totals.entries)),
            None => {
                self.pages.reserve_exact(1);
                (1, 0)
            }
        };
        let (last_ids, blocks) = (VecDeque::with_capacity(room), VecDeque::with_capacity(room));
        let contents = Contents { last_ids, blocks };
        self.totals.heap_bytes += contents.own_bytes();
        self.pages.push_back(Page { last_id: Id::MIN, rank, contents: Arc::new(contents) });
    }

    /// Puts `new` in the place of a block. It may take over entries of a neighbour that goes next.
    pub(super) fn replace(&mut self, place: Place, new: SealedBlock) {
        let (page, at) = place.split();
        let (len, last_id) = (new.len(), new.run().last_id());
        self.totals.add(&new);
        let old = self.edit(page, |contents| {
            contents.last_ids[at] = last_id;
            core::mem::replace(&mut contents.blocks[at], new)
        });
        self.totals.subtract(&old);
        self.rerank(page, old.len().wrapping_sub(len));
        self.first_size = self.measure_first();
    }

    pub(super) fn remove(&mut self, place: Place) {
        let (page, at) = place.split();
        // The first of several pages is being trimmed, and will go soon.
        let may_shrink = page > 0 || self.pages.len() == 1;
        let removed = self.edit(page, |contents| {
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
        self.rerank(page, block.len());
        if self.pages[page].contents.blocks.is_empty() {
            self.remove_page(page);
        } else if self.are_underfull(page) {
            self.merge(page);
        } else if page > 0 && self.are_underfull(page - 1) {
            self.merge(page - 1);
        }
        self.first_size = self.measure_first();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.pages.shrink_to_fit();
        for page in 0..self.pages.len() {
            // Shrinking a shared page would copy it, and so take more memory.
            if Arc::strong_count(&self.pages[page].contents) == 1 {
                self.edit(page, |contents| {
                    contents.last_ids.shrink_to_fit();
                    contents.blocks.shrink_to_fit();
                });
            }
        }
    }

    /// Whether this page and the next would fill at most half of one.
    fn are_underfull(&self, left: usize) -> bool {
        let len = |at: usize| self.pages[at].contents.blocks.len();
        left + 1 < self.pages.len() && len(left) + len(left + 1) <= PAGE_BLOCKS / 2
    }

    #[cold]
    fn merge(&mut self, left: usize) {
        let Some(right) = self.remove_page(left + 1) else { return };
        let mut right = Arc::unwrap_or_clone(right.contents);
        self.edit(left, |contents| {
            contents.last_ids.append(&mut right.last_ids);
            contents.blocks.append(&mut right.blocks);
        });
    }

    fn remove_page(&mut self, at: usize) -> Option<Page> {
        let page = self.pages.remove(at)?;
        self.totals.heap_bytes -= page.contents.own_bytes();
        shrink_if_sparse(&mut self.pages);
        Some(page)
    }

    /// Changes the contents of a page, which are copied first if a clone shares them.
    #[inline(always)]
    fn edit<T>(&mut self, page: usize, change: impl FnOnce(&mut Contents) -> T) -> T {
        let page = &mut self.pages[page];
        self.totals.heap_bytes -= page.contents.own_bytes();
        let contents = Arc::make_mut(&mut page.contents);
        let result = change(contents);
        self.totals.heap_bytes += contents.own_bytes();
        page.last_id = contents.last_ids.back().copied().unwrap_or_default();
        result
    }

    /// Updates the ranks after a page has come to hold `fewer` entries, which wraps if it has more.
    #[inline]
    fn rerank(&mut self, page: usize, fewer: usize) {
        if 2 * page < self.pages.len() {
            self.pages.range_mut(..=page).for_each(|it| it.rank = it.rank.wrapping_add(fewer));
        } else {
            self.pages.range_mut(page + 1..).for_each(|it| it.rank = it.rank.wrapping_sub(fewer));
        }
    }

    pub(super) fn check_invariants(&self) -> Result<(), &'static str> {
        let (mut totals, mut previous) = (Totals::ZERO, Id::MIN);
        for Page { last_id, rank, contents } in &self.pages {
            let Contents { last_ids, blocks } = &**contents;
            ensure((1..=PAGE_BLOCKS).contains(&blocks.len()), "a page is empty or overfull")?;
            ensure(last_ids.len() == blocks.len(), "a block has no last ID")?;
            ensure(last_ids.back() == Some(last_id), "a page is not under its last ID")?;
            let before = rank.wrapping_sub(self.pages[0].rank);
            ensure(before == totals.entries, "a page has the wrong rank")?;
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

/// Saving pages before removals, and putting them back.
impl Directory {
    /// The pages that may change when entries from `first` through `last` are removed.
    pub(super) fn reach(&self, first: Id, last: Id) -> Range<usize> {
        let [first, last] =
            [first, last].map(|id| self.pages.partition_point(|it| it.last_id < id));
        first.saturating_sub(REMOVAL_REACH)..self.pages.len().min(last + 1 + REMOVAL_REACH)
    }

    /// No pages yet, which are to start at `start`.
    pub(super) fn save_from(&self, start: usize) -> SavedPages {
        SavedPages { before: start, after: self.pages.len() - start, pages: Vec::new() }
    }

    /// Whether `page` is among those that `saved` stands for, or is the next.
    pub(super) fn adjoins(&self, saved: &SavedPages, page: usize) -> bool {
        (saved.before..=self.pages.len() - saved.after).contains(&page)
    }

    pub(super) fn save_up_to(&self, saved: &mut SavedPages, end: usize) {
        while self.pages.len() - saved.after < end {
            saved.pages.push(self.pages[self.pages.len() - saved.after].clone());
            saved.after -= 1;
        }
    }

    pub(super) fn restore(&mut self, SavedPages { before, after, pages }: SavedPages) {
        let (entries, count) = (self.totals.entries, pages.len());
        let end_rank = self.pages.front().map_or(0, |first| first.rank.wrapping_add(entries));
        let mut rank = self.pages.get(before).map_or(end_rank, |page| page.rank);
        for Page { contents, .. } in self.pages.drain(before..self.pages.len() - after) {
            contents.blocks.iter().for_each(|block| self.totals.subtract(block));
            self.totals.heap_bytes -= contents.own_bytes();
        }
        for (at, mut page) in (before..).zip(pages) {
            page.rank = rank;
            for block in &page.contents.blocks {
                self.totals.add(block);
                rank = rank.wrapping_add(block.len());
            }
            self.totals.heap_bytes += page.contents.own_bytes();
            self.pages.insert(at, page);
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
