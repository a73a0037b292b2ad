//! One segment: linear probing over groups that lie in hash order.

use alloc::{vec, vec::Vec};
use core::num::NonZeroU8;

use super::control::Overflow;
use super::groups::{Groups, Slot};

/// What the table uses of a hash.
#[derive(Clone, Copy, Debug)]
pub(super) struct Key {
    /// A place in hash space. Its leading bits pick the segment, and the rest the home group.
    pub(super) position: u32,
    pub(super) tag: NonZeroU8,
}

impl Key {
    /// Mixes `hash` with the table's seed. If two tables had the same order, copying one into the other would fill
    /// hash space from one end, at quadratic cost.
    #[inline]
    pub(super) fn new(hash: u64, seed: u64) -> Self {
        let mixed = mix(hash ^ seed);
        Self {
            position: (mixed >> 32) as u32,
            tag: NonZeroU8::new(mixed as u8).unwrap_or(NonZeroU8::MIN),
        }
    }
}

#[inline]
pub(super) fn mix(word: u64) -> u64 {
    let product = u128::from(word) * 0x9E37_79B9_7F4A_7C15;
    (product >> 64) as u64 ^ product as u64
}

/// The values whose positions share their first `depth` bits.
pub(super) struct Segment<T> {
    pub(super) groups: Groups<T>,
    pub(super) depth: u8,
}

impl<T> Segment<T> {
    pub(super) fn new(groups: usize, depth: u8) -> Self {
        Self { groups: Groups::new(groups), depth }
    }

    /// How many values `groups` groups may hold. A lone group has nowhere to overflow to, so it may fill up.
    #[inline]
    pub(super) const fn limit(groups: usize) -> usize {
        if groups == 1 { Groups::<T>::LANES } else { groups * Groups::<T>::LANES * 7 / 8 }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.groups.len()
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.len() >= Self::limit(self.groups.count())
    }

    #[inline]
    pub(super) fn is_sparse(&self) -> bool {
        self.is_sparse_at(self.len())
    }

    /// Whether it would be worth shrinking with `len` values.
    #[inline]
    pub(super) fn is_sparse_at(&self, len: usize) -> bool {
        let groups = self.groups.count();
        len == 0 || (groups > 1 && len * 5 < Self::limit(groups) * 2)
    }

    #[inline]
    pub(super) fn home(&self, position: u32) -> usize {
        ((u64::from(position << self.depth) * self.groups.count() as u64) >> 32) as usize
    }

    #[inline]
    fn after(&self, group: usize) -> usize {
        if group + 1 == self.groups.count() { 0 } else { group + 1 }
    }

    #[inline(always)]
    pub(super) fn find(&self, key: Key, mut eq: impl FnMut(&T) -> bool) -> Option<(Slot, &T)> {
        let home = self.home(key.position);
        let mut group = home;
        while group < self.groups.count() {
            if let Some(found) = self.groups.find(group, key.tag, &mut eq) {
                return Some(found);
            }
            if !self.groups.control(group).overflow.may_hold(key.tag) {
                break;
            }
            group = self.after(group);
            if group == home {
                break;
            }
        }
        None
    }

    /// Visits the values from position `from` to the end of its home group, and returns the position after that.
    pub(super) fn scan<'a>(
        &'a self,
        from: u32,
        key_of: impl Fn(&T) -> Key,
        mut visit: impl FnMut(&'a T),
    ) -> u64 {
        let count = self.groups.count();
        let span = 1u64 << (32 - self.depth);
        let first = u64::from(from) & !(span - 1);
        if count == 0 {
            return first + span;
        }
        let home = self.home(from);
        let start_of = |group: usize| first + (group as u64 * span).div_ceil(count as u64);
        let wanted = u64::from(from)..start_of(home + 1);
        let spills = |group: usize| self.groups.control(group).overflow.count() > 0;
        // If nothing overflowed into the group, all its values are in their home group, and need no hashing.
        let mut all_wanted = wanted.start == start_of(home) && !spills((home + count - 1) % count);
        let mut group = home;
        for _ in 0..count {
            let lanes = self.groups.control(group).occupied();
            lanes
                .filter_map(|lane| self.groups.get(Slot { group, lane }))
                .filter(|value| all_wanted || wanted.contains(&u64::from(key_of(value).position)))
                .for_each(&mut visit);
            if !spills(group) {
                break;
            }
            (group, all_wanted) = (self.after(group), false);
        }
        wanted.end
    }

    /// Visits what the home group of position `at` holds, and returns the first position of the next group.
    #[inline]
    pub(super) fn sweep<'a>(&'a self, at: u32, visit: impl FnMut(&'a T)) -> u64 {
        let count = self.groups.count() as u64;
        let span = 1u64 << (32 - self.depth);
        let first = u64::from(at) & !(span - 1);
        if count == 0 {
            return first + span;
        }
        let group = self.home(at);
        let lanes = self.groups.control(group).occupied();
        lanes.filter_map(|lane| self.groups.get(Slot { group, lane })).for_each(visit);
        first + ((group as u64 + 1) * span).div_ceil(count)
    }

    pub(super) fn check_invariants(&self, key_of: impl Fn(&T) -> Key) -> Result<(), &'static str> {
        if self.groups.values().count() != self.len()
            || self.len() > Self::limit(self.groups.count())
        {
            return Err("a segment's length is wrong or over its limit");
        }
        let mut expected = vec![Overflow::default(); self.groups.count()];
        for (slot, value) in self.groups.values() {
            let key = key_of(value);
            if self.groups.control(slot.group).tags[slot.lane] != key.tag.get() {
                return Err("a tag does not match its value's hash");
            }
            let mut group = self.home(key.position);
            while group != slot.group {
                if !self.groups.control(group).overflow.may_hold(key.tag) {
                    return Err("a search would stop short of a value");
                }
                expected[group].add(key.tag);
                group = self.after(group);
            }
        }
        let counts = expected
            .iter()
            .enumerate()
            .map(|(group, want)| (self.groups.control(group).overflow.count(), want.count()));
        if counts.into_iter().any(|(have, want)| have != want && have != u8::MAX) {
            return Err("an overflow count is wrong");
        }
        Ok(())
    }
}

impl<T: Clone> Segment<T> {
    /// Adds `value` to a segment that is not full.
    #[inline]
    pub(super) fn insert(&mut self, key: Key, value: T) -> &mut T {
        let mut group = self.home(key.position);
        loop {
            if let Some(lane) = self.groups.control(group).matching(0, Groups::<T>::LANES).next() {
                return self.groups.put(Slot { group, lane }, key.tag, value);
            }
            self.groups.overflow_mut(group).add(key.tag);
            group = self.after(group);
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, key: Key, slot: Slot) -> T {
        let mut group = self.home(key.position);
        while group != slot.group {
            self.groups.overflow_mut(group).remove();
            group = self.after(group);
        }
        self.groups.take(slot)
    }
}

/// Fills a new segment. Values move in hash order, so most go to the group that was just written, and reading its tags
/// back would stall on that write; this counts each group's values instead.
pub(super) struct Builder<T> {
    pub(super) segment: Segment<T>,
    filled: Vec<u8>,
}

impl<T: Clone> Builder<T> {
    pub(super) fn new(groups: usize, depth: u8) -> Self {
        Self { segment: Segment::new(groups, depth), filled: vec![0; groups] }
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, key: Key, value: T) {
        let mut group = self.segment.home(key.position);
        while usize::from(self.filled[group]) == Groups::<T>::LANES {
            self.segment.groups.overflow_mut(group).add(key.tag);
            group = self.segment.after(group);
        }
        let lane = self.filled[group].into();
        self.filled[group] += 1;
        self.segment.groups.put(Slot { group, lane }, key.tag, value);
    }
}

impl<T> Clone for Segment<T> {
    fn clone(&self) -> Self {
        Self { groups: self.groups.clone(), depth: self.depth }
    }
}
