//! When and how segments grow, split, shrink and merge.

use alloc::vec::Vec;
use core::mem;
use core::sync::atomic::{AtomicUsize, Ordering};

use super::Table;
use super::groups::Groups;
use super::segment::{Builder, Key, Segment, mix};

/// Leaves 8 bits of a position to pick the group.
const MAX_DEPTH: u8 = 24;

/// Gives the keys of a segment's values under a seed, in the order of their slots.
pub(super) type Rehasher<'a, T> = dyn Fn(&Groups<T>, u64) -> Vec<Key> + 'a;

/// Wraps the caller's code for values that move. Only this loop is compiled anew for each caller.
#[inline]
pub(super) fn rehasher<T>(
    hash: impl Fn(&T) -> u64,
    prefetch: impl Fn(&T),
) -> impl Fn(&Groups<T>, u64) -> Vec<Key> {
    move |groups, seed| {
        groups.for_each(&prefetch);
        let mut keys = Vec::with_capacity(groups.len());
        groups.for_each(|value| keys.push(Key::new(hash(value), seed)));
        keys
    }
}

fn next_table_number() -> u64 {
    static TABLES: AtomicUsize = AtomicUsize::new(1);
    #[cfg(feature = "std")]
    if let Some(number) = crate::seed::next_table() {
        return number;
    }
    TABLES.fetch_add(1, Ordering::Relaxed) as u64
}

impl<T> Table<T> {
    /// Gives an empty table a directory of `2^depth` segments with room for `each` values.
    pub(super) fn allocate_directory(&mut self, depth: u8, each: usize) {
        self.seed = mix(mix(next_table_number()));
        self.depth = depth;
        self.directory = (0..1 << depth).map(|_| Segment::new(0, depth)).collect();
        for index in 0..self.directory.len() {
            self.install(index, Segment::new(self.groups_for(each, index, depth), depth));
        }
        self.recount();
    }

    pub(super) fn reserve_empty(&mut self, capacity: usize) {
        let segments =
            capacity.div_ceil(self.merge_limit()).min(1 << MAX_DEPTH).next_power_of_two();
        self.allocate_directory(segments.ilog2() as u8, capacity.div_ceil(segments));
    }

    /// The most values that a merge puts in one segment, far enough from a split that merges and splits do not alternate.
    fn merge_limit(&self) -> usize {
        Segment::<T>::limit(usize::from(self.split_groups)) * 3 / 4
    }

    /// The size for a segment of `len` values at `index`, with room to grow.
    ///
    /// Sizes grow by about √2, on allocators' size classes. Uniform hashes fill all segments at the same pace, so the two
    /// halves of hash space use different sequences of sizes: while one is at its emptiest the other is half way to full.
    fn groups_for(&self, len: usize, index: usize, depth: u8) -> usize {
        let wanted = len + len / 8;
        let upper_half = depth > 0 && index >= self.directory.len() / 2;
        let steps = if upper_half { [5, 7] } else { [4, 6] };
        let sizes = (0..).flat_map(|doublings| steps.map(|step| step << doublings));
        (0..4)
            .chain(sizes)
            .find(|&groups| Segment::<T>::limit(groups) >= wanted)
            .unwrap_or(usize::MAX)
    }

    /// The number of directory entries that a segment of this depth covers.
    #[inline]
    pub(super) fn span(&self, depth: u8) -> usize {
        1 << (self.depth - depth)
    }

    pub(super) fn install(&mut self, index: usize, segment: Segment<T>) {
        let (span, depth) = (self.span(segment.depth), segment.depth);
        self.segment_bytes += segment.groups.heap_bytes();
        self.max_groups = self.max_groups.max(segment.groups.count() as u32);
        self.full_depth_segments += u32::from(span == 1);
        self.directory[index] = segment;
        self.directory[index + 1..index + span].iter_mut().for_each(|hole| hole.depth = depth);
    }

    pub(super) fn uninstall(&mut self, index: usize) -> Groups<T> {
        let segment = &mut self.directory[index];
        self.segment_bytes -= segment.groups.heap_bytes();
        self.full_depth_segments -= u32::from(segment.depth == self.depth);
        if self.depth == 0 {
            self.max_groups = 0;
        }
        mem::replace(&mut segment.groups, Groups::none())
    }

    /// Recounts what depends on the directory's size.
    fn recount(&mut self) {
        self.full_depth_segments =
            self.directory.iter().filter(|segment| segment.depth == self.depth).count() as u32;
        self.max_groups =
            self.directory.iter().map(|segment| segment.groups.count() as u32).max().unwrap_or(0);
    }

    /// Works in place, since most of this pause is the first touch of new memory.
    pub(super) fn double_directory(&mut self) {
        let mut doubled = mem::take(&mut self.directory).into_vec();
        let len = doubled.len();
        doubled.reserve_exact(len);
        doubled.resize_with(2 * len, || Segment::new(0, 0));
        for index in (0..len).rev() {
            doubled[2 * index + 1].depth = doubled[index].depth;
            doubled.swap(index, 2 * index);
        }
        self.directory = doubled.into();
        self.depth += 1;
        self.recount();
    }

    pub(super) fn halve_directory(&mut self) {
        self.directory = mem::take(&mut self.directory).into_iter().step_by(2).collect();
        self.depth -= 1;
        self.recount();
    }

    /// Whether a segment of this depth may split. Hashes that collide would double the directory without end; past a
    /// size that uniform hashes never reach, their segment just grows.
    fn may_split(&self, depth: u8) -> bool {
        depth < self.depth
            || (depth < MAX_DEPTH && self.directory.len() <= 4 * self.len / self.merge_limit())
    }
}

impl<T: Clone> Table<T> {
    /// Makes room in the segment for `hash`.
    #[cold]
    pub(super) fn grow(&mut self, hash: u64, hasher: &Rehasher<'_, T>) {
        if self.directory.is_empty() {
            return self.allocate_directory(0, 1);
        }
        let position = self.key(hash).position;
        let index = self.index_of(position);
        let depth = self.directory[index].depth;
        let keys = self.prepare_to_move(index, hasher);
        let groups = self.groups_for(keys.len() + 1, index, depth);
        if groups <= usize::from(self.split_groups) || !self.may_split(depth) {
            return self.rebuild(index, groups, &keys);
        }

        if depth == self.depth {
            self.double_directory();
        }
        let index = self.index_of(position);
        let side = |position: u32| (position << depth >> 31) as usize;
        let upper = keys.iter().map(|key| side(key.position)).sum::<usize>();
        let mut lens = [keys.len() - upper, upper];
        lens[side(position)] += 1;
        let indexes = [index, index + self.span(depth + 1)];
        let mut halves = [0, 1].map(|side| {
            Builder::new(self.groups_for(lens[side], indexes[side], depth + 1), depth + 1)
        });
        drain(self.uninstall(index), &keys, |key, value| {
            halves[side(key.position)].insert(key, value)
        });
        indexes.into_iter().zip(halves).for_each(|(index, half)| self.install(index, half.segment));
    }

    /// Fits every segment to its values. A scan that is under way is not disturbed. O(n).
    pub fn shrink_to_fit(&mut self, hasher: impl Fn(&T) -> u64) {
        let (hasher, mut position) = (rehasher(hasher, |_| ()), 0);
        while let Some((index, segment)) =
            u32::try_from(position).ok().and_then(|it| self.segment(it))
        {
            let depth = segment.depth;
            let groups = self.groups_for(segment.len(), index, depth);
            if groups < segment.groups.count() {
                let keys = self.prepare_to_move(index, &hasher);
                self.rebuild(index, groups, &keys);
            }
            position += 1_u64 << (32 - depth);
        }
    }

    /// Fits the segment at `position` to its values, and merges it with its sibling while both are small.
    #[cold]
    pub(super) fn shrink(&mut self, position: u32, hasher: &Rehasher<'_, T>) {
        if self.len == 0 {
            return self.clear();
        }
        let mut merged = false;
        while self.merge(self.index_of(position), hasher) {
            merged = true;
        }
        if !merged {
            let index = self.index_of(position);
            let keys = self.prepare_to_move(index, hasher);
            self.rebuild(
                index,
                self.groups_for(keys.len(), index, self.directory[index].depth),
                &keys,
            );
        }
    }

    fn merge(&mut self, index: usize, hasher: &Rehasher<'_, T>) -> bool {
        let depth = self.directory[index].depth;
        if depth == 0 {
            return false;
        }
        let span = self.span(depth);
        let pair = [index & !span, index | span];
        let [a, b] = pair.map(|index| self.directory[index].len());
        // Merging lopsided siblings would crowd one half of the result.
        let balanced = a.max(b) <= 2 * (a.min(b) + Groups::<T>::LANES);
        if self.directory[index ^ span].depth != depth || a + b > self.merge_limit() || !balanced {
            return false;
        }

        let keys = pair.map(|index| self.prepare_to_move(index, hasher));
        let mut merged = Builder::new(self.groups_for(a + b, pair[0], depth - 1), depth - 1);
        for (index, keys) in pair.into_iter().zip(&keys) {
            drain(self.uninstall(index), keys, |key, value| merged.insert(key, value));
        }
        self.install(pair[0], merged.segment);
        if self.full_depth_segments == 0 {
            self.halve_directory();
        }
        true
    }

    fn rebuild(&mut self, index: usize, groups: usize, keys: &[Key]) {
        let mut rebuilt = Builder::new(groups, self.directory[index].depth);
        drain(self.uninstall(index), keys, |key, value| rebuilt.insert(key, value));
        self.install(index, rebuilt.segment);
    }

    /// Runs all the caller's code (`clone` and `hasher`) before anything moves, so that a panic loses nothing.
    pub(super) fn prepare_to_move(&mut self, index: usize, hasher: &Rehasher<'_, T>) -> Vec<Key> {
        self.directory[index].groups.unshare();
        hasher(&self.directory[index].groups, self.seed)
    }
}

#[inline]
pub(super) fn drain<T: Clone>(groups: Groups<T>, keys: &[Key], mut receive: impl FnMut(Key, T)) {
    let mut keys = keys.iter();
    groups.drain(|value| receive(*keys.next().expect("each value has a key"), value));
}
