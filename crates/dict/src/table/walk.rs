//! Reaching values without their hashes: iteration, scanning and random picks.

use core::iter::FusedIterator;
use core::{fmt, slice};

use rand::{Rng, RngExt};

use super::Table;
use super::groups::{Groups, Slot, Values};
use super::segment::Segment;

impl<T> Table<T> {
    /// Every value, in no fixed order. O(1) a step.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter { segments: self.directory.iter(), values: None, remaining: self.len }
    }

    /// Visits about `count` more values and returns the cursor to go on from. O(`count`).
    ///
    /// A scan starts at cursor 0 and is over when 0 comes back. However the table changes between calls, a value that is
    /// there throughout is visited exactly once. A cursor is a position in hash space, below 2³².
    ///
    /// ```
    /// let mut table = dict::Table::new();
    /// (1..=100).for_each(|n| _ = table.insert_unique(n, n, |&n| n));
    /// let mut sum = 0;
    /// let mut cursor = table.scan(0, 10, |&n| n, |n| sum += n);
    /// while cursor != 0 {
    ///     cursor = table.scan(cursor, 10, |&n| n, |n| sum += n);
    /// }
    /// assert_eq!(sum, 5050);
    /// ```
    pub fn scan<'a>(
        &'a self,
        mut cursor: u64,
        count: usize,
        hasher: impl Fn(&T) -> u64,
        mut visit: impl FnMut(&'a T),
    ) -> u64 {
        let mut visited = 0;
        // Steps are bounded too, since a stretch of hash space may be empty.
        for _ in 0..count.max(1).saturating_mul(10) {
            cursor = self.scan_group(cursor, &hasher, |value| {
                visited += 1;
                visit(value);
            });
            if cursor == 0 || visited >= count {
                break;
            }
        }
        cursor
    }

    /// One step of a scan: the values whose home is the group at `cursor`.
    fn scan_group<'a>(
        &'a self,
        cursor: u64,
        hasher: impl Fn(&T) -> u64,
        visit: impl FnMut(&'a T),
    ) -> u64 {
        let Ok(from) = u32::try_from(cursor) else { return 0 };
        let Some((_, segment)) = self.segment(from) else { return 0 };
        segment.scan(from, |value| self.key(hasher(value)), visit) % (1 << 32)
    }

    /// Visits the values stored at `cursor` (ten or so, perhaps none) and returns the next cursor, which wraps to 0. O(1).
    ///
    /// Unlike [`scan`](Self::scan) it hashes nothing, and a value that moves between calls may be missed or seen twice in
    /// a round. That suits sampling, as for eviction.
    ///
    /// ```
    /// let mut table = dict::Table::new();
    /// (0..100).for_each(|n| _ = table.insert_unique(n, n, |&n| n));
    /// let (mut cursor, mut candidates) = (0, Vec::new());
    /// while candidates.len() < 16 {
    ///     cursor = table.sweep(cursor, |&n| candidates.push(n));
    /// }
    /// assert!(candidates.iter().all(|&n| n < 100));
    /// ```
    #[inline]
    pub fn sweep<'a>(&'a self, cursor: u32, visit: impl FnMut(&'a T)) -> u32 {
        self.segment(cursor).map_or(0, |(_, segment)| segment.sweep(cursor, visit) as u32)
    }

    /// A value picked uniformly at random. O(1) expected.
    pub fn random<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<&T> {
        if self.is_empty() {
            return None;
        }
        // Rejection sampling, as if every segment were as large as the largest: each slot is equally likely.
        let slots = u64::from(self.max_groups) * Groups::<T>::LANES as u64;
        for _ in 0..64 {
            let pick = rng.random_range(0..slots << self.depth);
            let groups = &self.directory[pick as usize & (self.directory.len() - 1)].groups;
            let slot = (pick >> self.depth) as usize;
            let slot = Slot { group: slot / Groups::<T>::LANES, lane: slot % Groups::<T>::LANES };
            if slot.group < groups.count()
                && let Some(value) = groups.get(slot)
            {
                return Some(value);
            }
        }
        // Only a lopsided or reserved table misses that often.
        self.iter().nth(rng.random_range(0..self.len))
    }
}

impl<T: Clone> Table<T> {
    /// Every value, to change in ways that keep its hash. O(1) a step.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.directory.iter_mut().flat_map(|segment| segment.groups.values_mut())
    }
}

/// The iterator of [`Table::iter`].
///
/// ```
/// let mut table = dict::Table::new();
/// (1..=3).for_each(|n| _ = table.insert_unique(n, n, |&n| n));
/// assert_eq!(table.iter().sum::<u64>(), 6);
/// ```
pub struct Iter<'a, T> {
    segments: slice::Iter<'a, Segment<T>>,
    values: Option<Values<'a, T>>,
    remaining: usize,
}

impl<'a, T> Iterator for Iter<'a, T> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        loop {
            if let Some((_, value)) = self.values.as_mut().and_then(Iterator::next) {
                self.remaining -= 1;
                return Some(value);
            }
            self.values = Some(self.segments.next()?.groups.values());
        }
    }

    fn nth(&mut self, mut n: usize) -> Option<&'a T> {
        loop {
            for (_, value) in self.values.iter_mut().flatten() {
                self.remaining -= 1;
                let Some(fewer) = n.checked_sub(1) else { return Some(value) };
                n = fewer;
            }
            let segment = self.segments.next()?;
            if n < segment.len() {
                self.values = Some(segment.groups.values());
            } else {
                n -= segment.len();
                self.remaining -= segment.len();
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl<T> ExactSizeIterator for Iter<'_, T> {}

impl<T> FusedIterator for Iter<'_, T> {}

impl<T> Clone for Iter<'_, T> {
    fn clone(&self) -> Self {
        Self {
            segments: self.segments.clone(),
            values: self.values.clone(),
            remaining: self.remaining,
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Iter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

impl<'a, T> IntoIterator for &'a Table<T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}
