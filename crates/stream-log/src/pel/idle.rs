//! Iterating over pending entries in the order of their delivery, by a best-first search.

use alloc::collections::binary_heap::PeekMut;
use alloc::collections::{BinaryHeap, VecDeque};
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::block::{BLOCK_ROWS, Rows};
use super::table::LowerBound;
use super::{DeliveryKey, Pel, Record};
use crate::Id;
use crate::rows::id_of;

/// A page, a block in it, or rows in that. The tail is the one block of a page past the last.
/// Parts sort as their IDs do, and each before the parts inside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    page: u32,
    block: Option<u8>,
    slot: Option<u8>,
    /// Whether the rows after `slot` belong to it too. They do if the block is sorted by delivery
    /// key.
    includes_rest: bool,
}

/// Yields records by delivery key and then ID, opening a page or block only when its lower bound is
/// the smallest in the heap.
pub(crate) struct LongestIdle<'a, W> {
    pel: &'a Pel,
    delivered_by: u64,
    is_wanted: W,
    unopened: BinaryHeap<Reverse<(DeliveryKey, Part)>>,
    stale: StaleBounds,
    /// All that was left at the first step from the back.
    rest: VecDeque<Record>,
}

/// The parts that a search opened only to find that their lower bound was too low, with the true
/// lower bounds.
#[derive(Default)]
pub(crate) struct StaleBounds(Vec<(DeliveryKey, Part)>);

impl Pel {
    /// The records delivered at or before `delivered_by`, oldest first. `is_wanted` is given the
    /// bounds of the IDs in a page or block, and returns false to skip it.
    pub(crate) fn longest_idle<W: FnMut(Id, Id) -> bool>(
        &self,
        delivered_by: u64,
        is_wanted: W,
    ) -> LongestIdle<'_, W> {
        let tail = self.table.tail.iter().map(DeliveryKey::of).min();
        let lower_bounds = self.table.pages.iter().map(|page| page.lower_bound).chain(tail);
        let due = lower_bounds.zip(0..).filter(|(lower_bound, _)| lower_bound.time <= delivered_by);
        let part = |page| Part { page, block: None, slot: None, includes_rest: false };
        let unopened = due.map(|(lower_bound, page)| Reverse((lower_bound, part(page)))).collect();
        let (stale, rest) = Default::default();
        LongestIdle { pel: self, delivered_by, is_wanted, unopened, stale, rest }
    }

    /// Stores the true lower bounds that a search found, so that later ones skip those parts.
    pub(crate) fn tighten_bounds(&mut self, lower_bounds: StaleBounds) {
        for (lower_bound, part) in lower_bounds.0 {
            match (self.table.pages.get_mut(part.page as usize), part.block) {
                (Some(page), Some(block)) => {
                    page.blocks[usize::from(block)].lower_bound = lower_bound
                }
                (Some(page), None) => page.lower_bound = lower_bound,
                (None, _) => {}
            }
        }
    }

    fn rows_of(&self, part: Part) -> Rows<'_, 6> {
        match self.table.pages.get(part.page as usize) {
            Some(page) => page.blocks[usize::from(part.block.unwrap_or(0))].rows(),
            None => Rows::Plain(&self.table.tail),
        }
    }
}

impl<W: FnMut(Id, Id) -> bool> LongestIdle<'_, W> {
    pub(crate) fn finish(self) -> StaleBounds {
        self.stale
    }

    fn open(&mut self, lower_bound: DeliveryKey, part: Part) {
        let rows = self.pel.rows_of(part);
        let (Some(first), Some(last)) = (rows.iter().next(), rows.iter().next_back()) else {
            return;
        };
        let page = self.pel.table.pages.get(part.page as usize).filter(|_| part.block.is_none());
        if !(self.is_wanted)(id_of(&first), page.map_or(id_of(&last), |page| page.max_id)) {
            return;
        }
        let lowest = if let Some(page) = page {
            let blocks = page.blocks.iter().zip(0..);
            self.add(
                blocks.map(|(block, at)| (block.lower_bound, Part { block: Some(at), ..part })),
            )
        } else {
            let includes_rest = rows.iter().is_sorted_by_key(|row| DeliveryKey::of(&row));
            let slots = rows.live().take(if includes_rest { 1 } else { BLOCK_ROWS });
            let inner = |slot| Part { slot: Some(slot as u8), includes_rest, ..part };
            self.add(slots.map(|slot| (DeliveryKey::of(&rows.get(slot)), inner(slot))))
        };
        if lowest > lower_bound {
            self.stale.0.push((lowest, part));
        }
    }

    /// Queues those of `parts` that are due, and returns the lowest lower bound of all.
    fn add(&mut self, parts: impl Iterator<Item = (DeliveryKey, Part)>) -> DeliveryKey {
        let mut lowest = DeliveryKey::NONE;
        let parts = parts.inspect(|(lower_bound, _)| lowest = lowest.min(*lower_bound));
        self.unopened.extend(
            parts.filter(|(lower_bound, _)| lower_bound.time <= self.delivered_by).map(Reverse),
        );
        lowest
    }

    fn search(&mut self) -> Option<Record> {
        loop {
            let mut top = self.unopened.peek_mut()?;
            let Reverse((lower_bound, part)) = *top;
            let Some(slot) = part.slot.map(usize::from) else {
                PeekMut::pop(top);
                self.open(lower_bound, part);
                continue;
            };
            let rows = self.pel.rows_of(part);
            let next =
                rows.live().within(slot + 1, BLOCK_ROWS).next().filter(|_| part.includes_rest);
            let next = next.map(|slot| (DeliveryKey::of(&rows.get(slot)), slot as u8));
            match next.filter(|(key, _)| key.time <= self.delivered_by) {
                Some((key, slot)) => *top = Reverse((key, Part { slot: Some(slot), ..part })),
                None => _ = PeekMut::pop(top),
            }
            return Some(rows.get(slot).into());
        }
    }
}

impl<W: FnMut(Id, Id) -> bool> Iterator for LongestIdle<'_, W> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        self.search().or_else(|| self.rest.pop_front())
    }
}

impl<W: FnMut(Id, Id) -> bool> DoubleEndedIterator for LongestIdle<'_, W> {
    fn next_back(&mut self) -> Option<Record> {
        while let Some(record) = self.search() {
            self.rest.push_back(record);
        }
        self.rest.pop_back()
    }
}
