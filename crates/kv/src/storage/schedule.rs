//! Keys in the order of their deadlines.
//!
//! A sorted array cut into blocks. A `BTreeSet` would take twice the memory, since deadlines mostly
//! arrive in order and so leave its nodes half full.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use pack::size_class;

use crate::base::Timestamp;

/// A deadline, and the 64-bit keyed hash that names its key, which saves a copy of the key.
pub(crate) type Place = (Timestamp, u64);

const LAST: Place = (Timestamp::from_millis(u64::MAX), u64::MAX);
const MAX_BLOCK_LEN: usize = 128;

#[derive(Default)]
pub(crate) struct Schedule {
    /// A place is in the first block whose bound is not below it. No block is empty.
    blocks: BTreeMap<Place, Vec<Place>>,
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
        self.len * (size_of::<Place>() * 5 / 4)
    }

    pub(super) fn first(&self) -> Option<Place> {
        self.blocks.first_key_value()?.1.first().copied()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Place> {
        self.blocks.values().flatten().copied()
    }

    pub(super) fn after(&self, place: Place) -> impl Iterator<Item = Place> {
        let blocks = self.blocks.range((Excluded(place), Unbounded));
        blocks
            .flat_map(move |(_, block)| &block[block.partition_point(|&it| it <= place)..])
            .copied()
    }

    pub(super) fn insert(&mut self, place: Place) {
        let block = match self.blocks.range_mut(place..).next() {
            Some((_, block)) => block,
            None => self.blocks.entry(LAST).or_default(),
        };
        let Err(index) = block.binary_search(&place) else { return };
        if block.len() == block.capacity() {
            let bytes = size_class((block.len() + 4) * size_of::<Place>());
            block.reserve_exact(bytes / size_of::<Place>() - block.len());
        }
        block.insert(index, place);
        self.len += 1;
        if block.len() == MAX_BLOCK_LEN {
            // Deadlines that arrive in order will need the room again; others may not.
            let earlier: Vec<_> = block.drain(..MAX_BLOCK_LEN / 2).collect();
            if index < MAX_BLOCK_LEN - 1 {
                block.shrink_to_fit();
            }
            self.blocks.insert(earlier[earlier.len() - 1], earlier);
        }
    }

    pub(super) fn remove(&mut self, place: Place) {
        let Some((&bound, block)) = self.blocks.range_mut(place..).next() else { return };
        let Ok(index) = block.binary_search(&place) else { return };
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
            let place = (Timestamp::from_millis(rng.random_range(0..500)), rng.random_range(0..4));
            if rng.random_bool([0.9, 0.0, 0.5][step / 10_000]) {
                schedule.insert(place);
                model.insert(place);
            } else {
                schedule.remove(place);
                model.remove(&place);
            }
            assert_eq!((schedule.len(), schedule.first()), (model.len(), model.first().copied()));
            if step % 100 == 0 {
                assert!(schedule.iter().eq(model.iter().copied()));
                assert!(
                    schedule.after(place).eq(model.range((Excluded(place), Unbounded)).copied())
                );
            }
        }
    }
}
