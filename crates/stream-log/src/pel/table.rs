//! A sorted table of any size, in blocks of rows.
//!
//! ```text
//!  pages    [ max ID 7-0            ] [ max ID 19-2             ]     tail
//!  blocks     [..3-1] [..7-0]           [..11-0] [..15-4] [..19-2]    [20-0 ..]  (not packed)
//! ```
//!
//! Each block has a maximum ID, and takes the IDs above the previous block's maximum, up to its
//! own. Rows above every maximum go to the tail, which is all there is while consumers keep up.
//! Blocks are grouped in pages so that adding or dropping one moves a bounded number of others.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::ops::Range;

use super::block::{BLOCK_ROWS, Packed, Rows, Slots};
use crate::Id;
use crate::error::ensure;
use crate::heap::{reserve_one, shrink_if_sparse};
use crate::rows::id_of;

const PAGE_BLOCKS: usize = if cfg!(test) { 4 } else { 128 };

/// A block that is down to this many rows is packed again, with a neighbour if that is at most half
/// full.
const UNDERFULL_ROWS: usize = BLOCK_ROWS / 8;

/// A key of rows for which every block and page keeps a lower bound, so that a search by that key
/// can skip them. Removing a row leaves the bound as it is.
pub(super) trait LowerBound<const N: usize>: Copy + Ord {
    /// The bound of no rows.
    const NONE: Self;

    /// The key of `row`, which must not fall when one of the columns rises.
    fn of(row: &[u64; N]) -> Self;
}

impl<const N: usize> LowerBound<N> for () {
    const NONE: Self = ();

    fn of(_: &[u64; N]) {}
}

#[derive(Debug)]
pub(super) struct Table<const N: usize, F> {
    pub(super) pages: Vec<Page<N, F>>,
    pub(super) tail: VecDeque<[u64; N]>,
    /// The rows in the pages.
    paged_len: usize,
    /// What the pages have allocated.
    paged_bytes: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Page<const N: usize, F> {
    pub(super) max_id: Id,
    pub(super) lower_bound: F,
    /// Apart from the blocks, so that a search reads few cache lines.
    pub(super) max_ids: Vec<Id>,
    pub(super) blocks: Vec<Block<N, F>>,
}

#[derive(Clone, Debug)]
pub(super) struct Block<const N: usize, F> {
    pub(super) lower_bound: F,
    packed: Packed<N>,
}

impl<const N: usize, F: LowerBound<N>> Table<N, F> {
    pub(super) const fn new() -> Self {
        Self { pages: Vec::new(), tail: VecDeque::new(), paged_len: 0, paged_bytes: 0 }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.paged_len + self.tail.len()
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        self.pages.capacity() * size_of::<Page<N, F>>()
            + self.paged_bytes
            + self.tail.capacity() * size_of::<[u64; N]>()
    }

    /// The page and block that take `id`, or `None` for the tail.
    #[inline(always)]
    fn locate(&self, id: Id) -> Option<(usize, usize)> {
        let key = u128::from(id);
        let page = self.pages.partition_point(|page| u128::from(page.max_id) < key);
        let max_ids = &self.pages.get(page)?.max_ids;
        Some((page, max_ids.partition_point(|&max_id| u128::from(max_id) < key)))
    }

    #[inline]
    pub(super) fn get(&self, id: Id) -> Option<[u64; N]> {
        let block = self.locate(id).map(|(s, b)| self.pages[s].blocks[b].rows());
        block.unwrap_or(Rows::Plain(&self.tail)).find(id)
    }

    /// The smallest and the greatest ID.
    pub(super) fn bounds(&self) -> Option<(Id, Id)> {
        let first = self.pages.first().and_then(|page| page.blocks[0].rows().iter().next());
        let last = || self.pages.last()?.blocks.last()?.rows().iter().next_back();
        let (first, last) =
            (first.or(self.tail.front().copied())?, self.tail.back().copied().or_else(last)?);
        Some((id_of(&first), id_of(&last)))
    }

    /// The rows from `first` through `last` that `select` picks. It is given each block's rows, and
    /// its lower bound unless it is the tail.
    pub(super) fn range(
        &self,
        first: Id,
        last: Id,
        select: impl Fn(Rows<'_, N>, Option<F>) -> Slots + Clone,
    ) -> impl DoubleEndedIterator<Item = [u64; N]> + Clone {
        let tail = (self.pages.len(), 0);
        let (start, end) = (self.locate(first).unwrap_or(tail), self.locate(last).unwrap_or(tail));
        let places = (start.0..end.0 + 1).flat_map(move |s| {
            let from = if s == start.0 { start.1 } else { 0 };
            let to = if s == end.0 { end.1 + 1 } else { self.pages[s].blocks.len() };
            (from..to).map(move |b| (s, b))
        });
        places.flat_map(move |place| {
            let block = self.pages.get(place.0).map(|page| &page.blocks[place.1]);
            let rows = block.map_or(Rows::Plain(&self.tail), Block::rows);
            let from = if place == start { rows.slots_below(first) } else { 0 };
            let stop = last.successor().filter(|_| place == end);
            let to = stop.map_or(BLOCK_ROWS, |stop| rows.slots_below(stop));
            let slots = select(rows, block.map(|block| block.lower_bound)).within(from, to);
            slots.map(move |slot| rows.get(slot))
        })
    }

    /// Whether `id` and everything above it may be passed to [`push`](Self::push).
    #[inline(always)]
    pub(super) fn ends_before(&self, id: Id) -> bool {
        let end = self.tail.back().map(id_of).or_else(|| Some(self.pages.last()?.max_id));
        end.is_none_or(|end| u128::from(end) < u128::from(id))
    }

    #[inline(always)]
    pub(super) fn push(&mut self, row: [u64; N]) {
        self.tail.push_back(row);
        if self.tail.len() == BLOCK_ROWS {
            self.pack_tail();
        }
    }

    /// Stores `row`, and returns the row that had its ID.
    pub(super) fn insert(&mut self, row: [u64; N]) -> Option<[u64; N]> {
        let Some((s, b)) = self.locate(id_of(&row)) else { return self.insert_in_tail(row) };
        let page = &mut self.pages[s];
        let block = &mut page.blocks[b];
        (page.lower_bound, block.lower_bound) =
            (page.lower_bound.min(F::of(&row)), block.lower_bound.min(F::of(&row)));
        self.paged_bytes -= block.packed.heap_bytes();
        let outcome = block.packed.insert(row);
        self.paged_bytes += block.packed.heap_bytes();
        let old = outcome.unwrap_or_else(|rows| {
            self.replace(s, b..b + 1, &rows);
            None
        });
        self.paged_len += usize::from(old.is_none());
        old
    }

    fn insert_in_tail(&mut self, row: [u64; N]) -> Option<[u64; N]> {
        let at = Rows::Plain(&self.tail).slots_below(id_of(&row));
        if let Some(old) = self.tail.get_mut(at).filter(|old| id_of(old) == id_of(&row)) {
            return Some(core::mem::replace(old, row));
        }
        self.tail.insert(at, row);
        if self.tail.len() == BLOCK_ROWS {
            self.pack_tail();
        }
        None
    }

    /// Removes the row of `id` if it is the very first, as it mostly is.
    #[inline(always)]
    pub(super) fn remove_first(&mut self, id: Id) -> Option<[u64; N]> {
        let Some(page) = self.pages.first_mut() else {
            return self.tail.pop_front_if(|row| id_of(row) == id);
        };
        let packed = &mut page.blocks.first_mut()?.packed;
        let row = packed.remove_first(id)?;
        self.paged_len -= 1;
        if packed.len() == 0 {
            self.replace(0, 0..1, &[]);
        }
        Some(row)
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, id: Id) -> Option<[u64; N]> {
        let Some((s, b)) = self.locate(id) else {
            let at = Rows::Plain(&self.tail).slots_below(id);
            self.tail.get(at).filter(|row| id_of(row) == id)?;
            return self.tail.remove(at);
        };
        let packed = &mut self.pages[s].blocks[b].packed;
        let row = packed.remove(id)?;
        self.paged_len -= 1;
        if packed.len() == 0 || packed.len() == UNDERFULL_ROWS {
            self.repack(s, b);
        }
        Some(row)
    }

    /// Frees the tail's room beyond `kept` rows, if the whole table would fill only a quarter of
    /// it.
    #[inline(always)]
    pub(super) fn shrink_tail(&mut self, kept: usize) {
        if self.len() <= self.tail.capacity() / 4 && self.tail.capacity() > kept {
            self.tail.shrink_to(kept.max(self.len()));
        }
    }

    #[inline(never)]
    fn pack_tail(&mut self) {
        let rows = self.tail.make_contiguous();
        let (max_id, block) = (id_of(&rows[rows.len() - 1]), Block::new(rows));
        self.paged_len += rows.len();
        self.tail.clear();
        if self.pages.last().is_none_or(|page| page.blocks.len() >= PAGE_BLOCKS) {
            reserve_one(&mut self.pages);
            self.pages.push(Page::new(Vec::new(), Vec::new()));
        }
        let last = self.pages.len() - 1;
        let page = &mut self.pages[last];
        self.paged_bytes -= page.own_bytes();
        self.paged_bytes += block.packed.heap_bytes();
        (page.max_id, page.lower_bound) = (max_id, page.lower_bound.min(block.lower_bound));
        page.insert(page.blocks.len(), max_id, block);
        self.paged_bytes += page.own_bytes();
    }

    /// Drops a block that is empty. An underfull one is merged with an underfull neighbour, or
    /// shrinks.
    #[inline(never)]
    fn repack(&mut self, s: usize, b: usize) {
        let blocks = &self.pages[s].blocks;
        let is_underfull =
            |at: usize| blocks.get(at).is_some_and(|it| it.packed.len() <= BLOCK_ROWS / 2);
        let joined = if blocks[b].packed.len() == 0 {
            b..b + 1
        } else if b > 0 && is_underfull(b - 1) {
            b - 1..b + 1
        } else {
            b..b + 1 + usize::from(is_underfull(b + 1))
        };
        let blocks = &blocks[joined.clone()];
        let mut rows = Vec::with_capacity(blocks.iter().map(|block| block.packed.len()).sum());
        blocks.iter().for_each(|block| rows.extend(block.rows().iter()));
        self.replace(s, joined, &rows);
    }

    /// Replaces some neighbouring blocks with as few as hold `rows`, evenly filled.
    #[inline(never)]
    fn replace(&mut self, s: usize, blocks: Range<usize>, rows: &[[u64; N]]) {
        let page = &mut self.pages[s];
        self.paged_bytes -= page.own_bytes();
        page.max_ids.drain(blocks.clone());
        for block in page.blocks.drain(blocks.clone()) {
            self.paged_bytes -= block.packed.heap_bytes();
        }
        let each = rows.len().div_ceil(rows.len().div_ceil(BLOCK_ROWS).max(1)).max(1);
        for (at, rows) in (blocks.start..).zip(rows.chunks(each)) {
            let block = Block::new(rows);
            self.paged_bytes += block.packed.heap_bytes();
            page.insert(at, id_of(&rows[rows.len() - 1]), block);
        }
        let Some(&max_id) = page.max_ids.last() else {
            self.pages.remove(s);
            return shrink_if_sparse(&mut self.pages);
        };
        page.max_id = max_id;
        let upper = (page.blocks.len() > PAGE_BLOCKS).then(|| page.split());
        shrink_if_sparse(&mut page.max_ids);
        shrink_if_sparse(&mut page.blocks);
        self.paged_bytes += page.own_bytes();
        if let Some(upper) = upper {
            self.paged_bytes += upper.own_bytes();
            self.pages.insert(s + 1, upper);
        }
    }

    pub(super) fn check_invariants(&self) -> Result<(), &'static str> {
        ensure(self.paged_bytes == paged_bytes(&self.pages), "a table miscounts its bytes")?;
        let mut previous = None;
        let mut len = 0;
        let mut check = |rows: Rows<'_, N>, max_id| -> Result<(), &'static str> {
            ensure(rows.is_sound(), "a table's block is overfull, or its slots are out of order")?;
            for row in rows.iter() {
                ensure(previous < Some(id_of(&row)), "a table is out of order")?;
                previous = Some(id_of(&row));
                len += 1;
            }
            ensure(previous <= Some(max_id), "a row is above its block's maximum ID")?;
            previous = Some(max_id);
            Ok(())
        };
        for page in &self.pages {
            ensure(page.max_ids.last() == Some(&page.max_id), "a page has a wrong maximum ID")?;
            ensure(page.max_ids.len() == page.blocks.len(), "a block has no maximum ID")?;
            for (block, &max_id) in page.blocks.iter().zip(&page.max_ids) {
                let lowest = block.rows().iter().map(|row| F::of(&row)).min();
                let lowest = lowest.ok_or("a table keeps an empty block")?;
                ensure(
                    page.lower_bound.max(block.lower_bound) <= lowest,
                    "a row is below a lower bound",
                )?;
                check(block.rows(), max_id)?;
            }
        }
        check(Rows::Plain(&self.tail), Id::MAX)?;
        ensure(len == self.len(), "a table miscounts its rows")
    }
}

impl<const N: usize, F: LowerBound<N>> Clone for Table<N, F> {
    fn clone(&self) -> Self {
        let pages = self.pages.clone();
        Self { paged_bytes: paged_bytes(&pages), pages, tail: self.tail.clone(), ..*self }
    }
}

impl<const N: usize, F: LowerBound<N>> Page<N, F> {
    fn new(max_ids: Vec<Id>, blocks: Vec<Block<N, F>>) -> Self {
        let lower_bound = blocks.iter().map(|block| block.lower_bound).fold(F::NONE, F::min);
        Self { max_id: max_ids.last().copied().unwrap_or_default(), lower_bound, max_ids, blocks }
    }

    fn insert(&mut self, at: usize, max_id: Id, block: Block<N, F>) {
        reserve_one(&mut self.max_ids);
        reserve_one(&mut self.blocks);
        self.max_ids.insert(at, max_id);
        self.blocks.insert(at, block);
    }

    /// Moves the upper half of the blocks to a new page.
    fn split(&mut self) -> Self {
        let half = self.blocks.len() / 2;
        self.max_id = self.max_ids[half - 1];
        Self::new(self.max_ids.split_off(half), self.blocks.split_off(half))
    }

    /// What the page has allocated, without the rows of its blocks.
    fn own_bytes(&self) -> usize {
        self.max_ids.capacity() * size_of::<Id>()
            + self.blocks.capacity() * size_of::<Block<N, F>>()
    }
}

impl<const N: usize, F: LowerBound<N>> Block<N, F> {
    fn new(rows: &[[u64; N]]) -> Self {
        let packed = Packed::new(rows);
        Self { lower_bound: F::of(packed.format().bases()), packed }
    }

    #[inline(always)]
    pub(super) fn rows(&self) -> Rows<'_, N> {
        Rows::Packed(&self.packed)
    }
}

fn paged_bytes<const N: usize, F: LowerBound<N>>(pages: &[Page<N, F>]) -> usize {
    let blocks = pages.iter().flat_map(|page| &page.blocks);
    pages.iter().map(Page::own_bytes).chain(blocks.map(|block| block.packed.heap_bytes())).sum()
}
