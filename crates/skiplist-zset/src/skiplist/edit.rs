//! Edits within a leaf. Whatever they mean for the blocks around it is left to `reshape`.

use alloc::vec::Vec;

use super::lane::{STEP, capacity_for};
use super::reshape::min_len;
use super::{Leaf, Place, Region, SkipList};

impl<L: Leaf<Score = S, TieBreaker = T>, S: Clone, T: Clone> SkipList<L, S, T> {
    #[inline]
    pub(crate) fn insert(&mut self, place: &Place, item: L::Item, context: &L::Context) {
        let (leaf, heap_bytes) = self.leaf_mut(place, 1);
        let items = leaf.items_mut().to_mut();
        if items.len() == items.capacity() {
            resize(items, heap_bytes);
        }
        items.insert(place.at, item);
        let len = items.len();
        leaf.placed(place.at, context);
        if len >= self.block_len || (place.at == 0 && place.region != Region::Head) {
            self.repair(place, context);
        }
    }

    #[inline]
    pub(crate) fn remove(&mut self, place: &Place, context: &L::Context) -> L::Item {
        self.take(place, context).0
    }

    /// Applies `change` to the item at `from` and moves it to `to`, where it would be inserted if it
    /// also stayed at `from`.
    #[inline]
    pub(crate) fn relocate(
        &mut self,
        from: &Place,
        to: &Place,
        context: &L::Context,
        change: impl FnOnce(&mut L::Item),
    ) {
        if from.start != to.start {
            let (mut item, repaired) = self.take(from, context);
            change(&mut item);
            let to = if repaired {
                &self.gap(to.rank() - usize::from(to.rank() > from.rank()))
            } else {
                to
            };
            return self.insert(to, item, context);
        }
        let (leaf, _) = self.leaf_mut(from, 0);
        let items = leaf.items_mut().to_mut();
        let at = to.at - usize::from(to.at > from.at);
        // A score usually changes by little, and then a few swaps beat a general rotation.
        match at.abs_diff(from.at) {
            ..=8 if at > from.at => (from.at..at).for_each(|at| items.swap(at, at + 1)),
            ..=8 => (at..from.at).rev().for_each(|at| items.swap(at, at + 1)),
            _ if at > from.at => items[from.at..=at].rotate_left(1),
            _ => items[at..=from.at].rotate_right(1),
        }
        change(&mut items[at]);
        leaf.placed(at, context);
        if at.min(from.at) == 0 && from.region != Region::Head {
            self.repair(from, context);
        }
    }

    /// All items, in order.
    pub(crate) fn into_items(mut self) -> Vec<L::Item> {
        let mut items = Vec::with_capacity(self.len);
        items.append(self.head.items_mut().to_mut());
        self.middle.move_items(&mut items);
        items.append(self.tail.items_mut().to_mut());
        items
    }

    /// The place at which a new item gets `rank`.
    fn gap(&self, rank: usize) -> Place {
        let Some(before) = rank.checked_sub(1) else { return Place::new(Region::Head, 0) };
        let (_, place) = self.get(before);
        place.moved_to(place.at + 1)
    }

    /// Removes an item, and tells whether the way to other leaves may have changed.
    #[inline]
    fn take(&mut self, place: &Place, context: &L::Context) -> (L::Item, bool) {
        let (leaf, heap_bytes) = self.leaf_mut(place, -1);
        let items = leaf.items_mut().to_mut();
        let item = items.remove(place.at);
        let len = items.len();
        if items.capacity() - len > 2 * STEP {
            resize(items, heap_bytes);
        }
        let needs_repair = match place.region {
            Region::Head => len == 0,
            Region::Tail => place.at == 0,
            Region::Middle => place.at == 0 || len < min_len(self.block_len),
        };
        if needs_repair {
            self.repair(place, context);
        }
        (item, needs_repair)
    }

    /// The leaf of `place`, which is about to gain `change` items, and the list's byte count.
    #[inline]
    fn leaf_mut(&mut self, place: &Place, change: isize) -> (&mut L, &mut usize) {
        self.len = self.len.wrapping_add_signed(change);
        let leaf = match place.region {
            Region::Head => &mut self.head,
            Region::Tail => &mut self.tail,
            Region::Middle => self.middle.leaf_mut(place.path, change),
        };
        (leaf, &mut self.heap_bytes)
    }
}

#[inline(never)]
fn resize<I>(items: &mut Vec<I>, heap_bytes: &mut usize) {
    *heap_bytes -= items.capacity() * size_of::<I>();
    let capacity = capacity_for(items.len());
    items.reserve_exact(capacity - items.len());
    items.shrink_to(capacity);
    *heap_bytes += items.capacity() * size_of::<I>();
}
