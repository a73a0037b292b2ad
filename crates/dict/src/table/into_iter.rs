//! Taking every value out of a table.

use alloc::vec;
use core::iter::FusedIterator;
use core::{fmt, mem};

use super::Table;
use super::groups::{Groups, SlotCursor};
use super::segment::Segment;

/// The values that were taken out of a [`Table`], in the order of [`Table::iter`]. O(1) a step.
///
/// Each segment is freed once it is passed. Values that are shared with a clone of the table are cloned.
///
/// ```
/// let mut table = dict::Table::new();
/// (1..=3).for_each(|n| _ = table.insert_unique(n, n, |&n| n));
/// assert_eq!(table.drain().sum::<u64>(), 6);
/// assert!(table.is_empty());
/// ```
#[derive(Clone)]
pub struct IntoIter<T> {
    segments: vec::IntoIter<Segment<T>>,
    groups: Groups<T>,
    slots: SlotCursor,
    remaining: usize,
}

impl<T: Clone> Table<T> {
    /// Removes every value at once, and returns them. O(1) for each.
    pub fn drain(&mut self) -> IntoIter<T> {
        mem::replace(self, Self::with_split_groups(self.split_groups)).into_iter()
    }
}

impl<T: Clone> IntoIterator for Table<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        let segments = self.directory.into_iter();
        IntoIter {
            segments,
            groups: Groups::none(),
            slots: SlotCursor::default(),
            remaining: self.len,
        }
    }
}

impl<T: Clone> Iterator for IntoIter<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        loop {
            if let Some(slot) = self.slots.next(&self.groups) {
                self.remaining -= 1;
                return Some(self.groups.take(slot));
            }
            (self.groups, self.slots) = (self.segments.next()?.groups, SlotCursor::default());
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl<T: Clone> ExactSizeIterator for IntoIter<T> {}

impl<T: Clone> FusedIterator for IntoIter<T> {}

impl<T: Clone + fmt::Debug> fmt::Debug for IntoIter<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
