//! Pending entries in the order of their delivery, found best first.

use alloc::collections::binary_heap::PeekMut;
use alloc::collections::{BinaryHeap, VecDeque};
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::block::{BLOCK_ROWS, Rows};
use super::table::Floor;
use super::{Pel, Record, Stamp};
use crate::Id;
use crate::rows::id_of;

/// A page, a block on it, or rows in that. The tail is the one block of a page past the last.
/// Parts sort as their IDs do, and each before the parts inside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    page: u32,
    block: Option<u8>,
    slot: Option<u8>,
    /// Whether the rows after `slot` belong to it too. They do if the block is sorted by stamp.
    goes_on: bool,
}

/// Yields records by stamp and then ID, opening a page or block only when its floor comes up.
pub(crate) struct LongestIdle<'a, W> {
    pel: &'a Pel,
    delivered_by: u64,
    is_wanted: W,
    unopened: BinaryHeap<Reverse<(Stamp, Part)>>,
    stale: StaleFloors,
    /// All that was left at the first step from the back.
    rest: VecDeque<Record>,
}

/// The parts that a search opened only to find that their floor was too low, with the true floors.
#[derive(Default)]
pub(crate) struct StaleFloors(Vec<(Stamp, Part)>);

impl Pel {
    /// The records delivered at or before `delivered_by`, oldest first. `is_wanted` is given the
    /// bounds of the IDs in a page or block, and may have that passed over.
    pub(crate) fn longest_idle<W: FnMut(Id, Id) -> bool>(
        &self,
        delivered_by: u64,
        is_wanted: W,
    ) -> LongestIdle<'_, W> {
        let tail = self.table.tail.iter().map(Stamp::of).min();
        let floors = self.table.pages.iter().map(|page| page.floor).chain(tail);
        let due = floors.zip(0..).filter(|(floor, _)| floor.time <= delivered_by);
        let part = |page| Part { page, block: None, slot: None, goes_on: false };
        let unopened = due.map(|(floor, page)| Reverse((floor, part(page)))).collect();
        let (stale, rest) = Default::default();
        LongestIdle { pel: self, delivered_by, is_wanted, unopened, stale, rest }
    }

    /// Spares later searches the detours of one that has just ended.
    pub(crate) fn raise(&mut self, floors: StaleFloors) {
        for (floor, part) in floors.0 {
            match (self.table.pages.get_mut(part.page as usize), part.block) {
                (Some(page), Some(block)) => page.blocks[usize::from(block)].floor = floor,
                (Some(page), None) => page.floor = floor,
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
    pub(crate) fn finish(self) -> StaleFloors {
        self.stale
    }

    fn open(&mut self, floor: Stamp, part: Part) {
        let rows = self.pel.rows_of(part);
        let (Some(first), Some(last)) = (rows.iter().next(), rows.iter().next_back()) else {
            return;
        };
        let page = self.pel.table.pages.get(part.page as usize).filter(|_| part.block.is_none());
        if !(self.is_wanted)(id_of(&first), page.map_or(id_of(&last), |page| page.ceiling)) {
            return;
        }
        let lowest = if let Some(page) = page {
            let blocks = page.blocks.iter().zip(0..);
            self.add(blocks.map(|(block, at)| (block.floor, Part { block: Some(at), ..part })))
        } else {
            let goes_on = rows.iter().is_sorted_by_key(|row| Stamp::of(&row));
            let slots = rows.live().take(if goes_on { 1 } else { BLOCK_ROWS });
            let inner = |slot| Part { slot: Some(slot as u8), goes_on, ..part };
            self.add(slots.map(|slot| (Stamp::of(&rows.get(slot)), inner(slot))))
        };
        if lowest > floor {
            self.stale.0.push((lowest, part));
        }
    }

    /// Queues those of `parts` that are due, and returns the lowest floor of all.
    fn add(&mut self, parts: impl Iterator<Item = (Stamp, Part)>) -> Stamp {
        let mut lowest = Stamp::NONE;
        let parts = parts.inspect(|(floor, _)| lowest = lowest.min(*floor));
        self.unopened
            .extend(parts.filter(|(floor, _)| floor.time <= self.delivered_by).map(Reverse));
        lowest
    }

    fn search(&mut self) -> Option<Record> {
        loop {
            let mut top = self.unopened.peek_mut()?;
            let Reverse((floor, part)) = *top;
            let Some(slot) = part.slot.map(usize::from) else {
                PeekMut::pop(top);
                self.open(floor, part);
                continue;
            };
            let rows = self.pel.rows_of(part);
            let next = rows.live().within(slot + 1, BLOCK_ROWS).next().filter(|_| part.goes_on);
            let next = next.map(|slot| (Stamp::of(&rows.get(slot)), slot as u8));
            match next.filter(|(stamp, _)| stamp.time <= self.delivered_by) {
                Some((stamp, slot)) => *top = Reverse((stamp, Part { slot: Some(slot), ..part })),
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
