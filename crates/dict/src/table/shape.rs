//! Undoing a resize, so that undoing a write can also undo its change to `heap_bytes`.

use alloc::vec::Vec;

use super::Table;
use super::resize::{drain, rehasher};
use super::segment::{Builder, Key, Segment};

/// The sizes of some neighbouring segments of a [`Table`], for [`Table::restore_shape`].
///
/// ```
/// let hash = |&n: &u64| n;
/// let mut table = dict::Table::new();
/// (0..14).for_each(|n| _ = table.insert_unique(n, n, hash));
/// let (shape, bytes) = (table.shape_at(14).unwrap(), table.heap_bytes());
///
/// table.insert_unique(14, 14, hash);
/// table.remove(14, |&n| n == 14, hash);
/// assert!(table.heap_bytes() > bytes);
/// table.restore_shape(&shape, hash);
/// assert_eq!(table.heap_bytes(), bytes);
/// ```
#[derive(Clone, Debug)]
pub struct Shape {
    seed: u64,
    /// Together they cover the positions that share their first `depth` bits.
    sizes: Vec<SegmentSize>,
    depth: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct SegmentSize {
    first_position: u32,
    depth: u8,
    groups: usize,
}

impl<T> Table<T> {
    /// The part of the table that inserting or removing a value with this `hash`, and then
    /// reversing that, may resize. Usually there is none. O(1), or O(log n) if there is one.
    #[inline]
    pub fn shape_at(&self, hash: u64) -> Option<Shape> {
        let (index, segment) = self.segment(self.key(hash).position)?;
        let may_resize = segment.is_full() || segment.is_sparse_at(segment.len().saturating_sub(1));
        may_resize.then(|| self.shape_around(index))
    }

    /// The segment at `index`, and the siblings that it could merge with one after another.
    #[cold]
    fn shape_around(&self, mut index: usize) -> Shape {
        let mut sizes = alloc::vec![self.size_at(index)];
        let mut depth = self.directory[index].depth;
        while depth > 0 && self.directory[index ^ self.span(depth)].depth == depth {
            sizes.push(self.size_at(index ^ self.span(depth)));
            index &= !self.span(depth);
            depth -= 1;
        }
        sizes.sort_unstable();
        Shape { seed: self.seed, sizes, depth }
    }

    fn size_at(&self, index: usize) -> SegmentSize {
        let Segment { groups, depth } = &self.directory[index];
        let first_position = (((index as u64) << 32) >> self.depth) as u32;
        SegmentSize { first_position, depth: *depth, groups: groups.count() }
    }

    /// The indexes of the segments that lie where those of `shape` did, unless one reaches further.
    fn indexes_within(&self, shape: &Shape) -> Option<Vec<usize>> {
        let (first, segment) = self.segment(shape.sizes[0].first_position)?;
        let end = (segment.depth >= shape.depth).then(|| first + self.span(shape.depth))?;
        let next = |&index: &usize| Some(index + self.span(self.directory[index].depth));
        Some(core::iter::successors(Some(first), |it| next(it).filter(|&it| it < end)).collect())
    }
}

impl<T: Clone> Table<T> {
    /// Gives part of the table the segments that it had at [`shape_at`](Self::shape_at). It does
    /// nothing if the values there no longer fit, or if the table has been empty since. A scan that
    /// is under way is not disturbed. O(values in that part), if it has been resized.
    pub fn restore_shape(&mut self, shape: &Shape, hasher: impl Fn(&T) -> u64) {
        let Some(indexes) = self.indexes_within(shape).filter(|_| shape.seed == self.seed) else {
            return;
        };
        if indexes.iter().map(|&index| self.size_at(index)).eq(shape.sizes.iter().copied()) {
            return;
        }
        let hasher = rehasher(hasher, |_| ());
        let keys: Vec<_> = indexes.iter().map(|&it| self.prepare_to_move(it, &hasher)).collect();
        let target =
            |key: Key| shape.sizes.partition_point(|size| size.first_position <= key.position) - 1;
        let mut lens = alloc::vec![0; shape.sizes.len()];
        keys.iter().flatten().for_each(|&key| lens[target(key)] += 1);
        if lens.iter().zip(&shape.sizes).any(|(&len, size)| len > Segment::<T>::limit(size.groups))
        {
            return;
        }

        let old_depth = self.depth;
        while shape.sizes.iter().any(|size| size.depth > self.depth) {
            self.double_directory();
        }
        let mut builders: Vec<_> =
            shape.sizes.iter().map(|size| Builder::new(size.groups, size.depth)).collect();
        for (index, keys) in indexes.into_iter().zip(&keys) {
            let groups = self.uninstall(index << (self.depth - old_depth));
            drain(groups, keys, |key, value| builders[target(key)].insert(key, value));
        }
        for (size, builder) in shape.sizes.iter().zip(builders) {
            let index = (u64::from(size.first_position) << self.depth) >> 32;
            self.install(index as usize, builder.segment);
        }
        while self.full_depth_segments == 0 {
            self.halve_directory();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Inserts `n` if it is absent, and removes it otherwise.
    fn toggle(table: &mut Table<u64>, n: u64) {
        if table.remove(n, |&other| other == n, |&n| n).is_none() {
            table.insert_unique(n, n, |&n| n);
        }
    }

    #[test]
    fn undoing_writes_in_reverse_passes_through_the_same_sizes() {
        for mut table in [Table::with_segment_len(30), Table::new(), Table::with_capacity(4000)] {
            table.insert_unique(u64::MAX, u64::MAX, |&n| n);
            let mut history = Vec::new();
            for n in (0..3000).chain(0..3000) {
                history.push((n, table.shape_at(n), table.heap_bytes()));
                toggle(&mut table, n);
            }
            for (n, shape, bytes) in history.into_iter().rev() {
                toggle(&mut table, n);
                if let Some(shape) = shape {
                    table.restore_shape(&shape, |&n| n);
                    assert!(n % 16 > 0 || table.check_invariants(|&n| n).is_ok());
                }
                assert_eq!(table.heap_bytes(), bytes);
            }
        }
    }

    #[test]
    fn a_shape_that_the_values_have_outgrown_changes_nothing() {
        let mut table = Table::new();
        (0..14).for_each(|n| toggle(&mut table, n));
        let shape = table.shape_at(0).unwrap();
        (14..2000).for_each(|n| toggle(&mut table, n));
        let bytes = table.heap_bytes();
        table.restore_shape(&shape, |&n| n);
        assert_eq!((table.heap_bytes(), table.check_invariants(|&n| n)), (bytes, Ok(())));
    }
}
