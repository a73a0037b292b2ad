//! Keys in the order of their deadlines.
//!
//! A sorted array cut into blocks. A `BTreeSet` would take twice the memory, since deadlines mostly
//! arrive in order and so leave its nodes half full.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use pack::size_class;

use crate::base::Timestamp;

/// A deadline, and the 64-bit hash of its key. Storing the hash saves a copy of the key.
pub(crate) type Slot = (Timestamp, u64);

const LAST: Slot = (Timestamp::from_millis(u64::MAX), u64::MAX);
const MAX_BLOCK_LEN: usize = 128;

#[derive(Default)]
pub(crate) struct Schedule {
    /// Each block is stored under its upper bound, which is inclusive. No block is empty.
    blocks: BTreeMap<Slot, Vec<Slot>>,
    len: usize,
}

impl Schedule {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// An estimate, which allows a quarter for spare room and for the tree.
    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        self.len * (size_of::<Slot>() * 5 / 4)
    }

    pub(super) fn first(&self) -> Option<Slot> {
        self.blocks.first_key_value()?.1.first().copied()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Slot> {
        self.blocks.values().flatten().copied()
    }

    pub(super) fn after(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let blocks = self.blocks.range((Excluded(slot), Unbounded));
        blocks
            .flat_map(move |(_, block)| &block[block.partition_point(|&it| it <= slot)..])
            .copied()
    }

    pub(super) fn insert(&mut self, slot: Slot) {
        let block = match self.blocks.range_mut(slot..).next() {
            Some((_, block)) => block,
            None => self.blocks.entry(LAST).or_default(),
        };
        let Err(index) = block.binary_search(&slot) else { return };
        if block.len() == block.capacity() {
            let bytes = size_class((block.len() + 4) * size_of::<Slot>());
            block.reserve_exact(bytes / size_of::<Slot>() - block.len());
        }
        block.insert(index, slot);
        self.len += 1;
        if block.len() == MAX_BLOCK_LEN {
            // If deadlines arrive in order, this block will fill again, so it keeps its capacity.
            let earlier: Vec<_> = block.drain(..MAX_BLOCK_LEN / 2).collect();
            if index < MAX_BLOCK_LEN - 1 {
                block.shrink_to_fit();
            }
            self.blocks.insert(earlier[earlier.len() - 1], earlier);
        }
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        let Some((&bound, block)) = self.blocks.range_mut(slot..).next() else { return };
        let Ok(index) = block.binary_search(&slot) else { return };
        block.remove(index);
        self.len -= 1;
        if block.is_empty() {
            self.blocks.remove(&bound);
        } else if block.len() + 4 < block.capacity() / 2 {
            block.shrink_to_fit();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::rngs::SmallRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_orders_places_as_a_set_does() {
        let (mut schedule, mut model) = (Schedule::default(), BTreeSet::new());
        let mut rng = SmallRng::seed_from_u64(1);
        for step in 0..30_000 {
            let slot = (Timestamp::from_millis(rng.random_range(0..500)), rng.random_range(0..4));
            if rng.random_bool([0.9, 0.0, 0.5][step / 10_000]) {
                schedule.insert(slot);
                model.insert(slot);
            } else {
                schedule.remove(slot);
                model.remove(&slot);
            }
            assert_eq!((schedule.len(), schedule.first()), (model.len(), model.first().copied()));
            if step % 100 == 0 {
                assert!(schedule.iter().eq(model.iter().copied()));
                assert!(schedule.after(slot).eq(model.range((Excluded(slot), Unbounded)).copied()));
            }
        }
    }
}
