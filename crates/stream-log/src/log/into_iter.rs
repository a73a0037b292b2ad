//! The iterator that consumes a stream.

use core::fmt;
use core::iter::FusedIterator;

use super::{EntryBuf, Log, Range};

/// The entries of a consumed [`Stream`](crate::Stream), oldest first. Each step allocates the entry
/// and takes O(log n); [`Range`] is faster where a borrow will do.
#[derive(Clone)]
pub struct IntoIter(pub(crate) Log);

impl Iterator for IntoIter {
    type Item = EntryBuf;

    fn next(&mut self) -> Option<EntryBuf> {
        let entry = Range::new(&self.0, ..).next()?.into();
        self.0.remove_front(1);
        Some(entry)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl DoubleEndedIterator for IntoIter {
    fn next_back(&mut self) -> Option<EntryBuf> {
        let entry = EntryBuf::from(Range::new(&self.0, ..).next_back()?);
        self.0.remove(entry.id());
        Some(entry)
    }
}

impl ExactSizeIterator for IntoIter {}
impl FusedIterator for IntoIter {}

impl fmt::Debug for IntoIter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Range::new(&self.0, ..).fmt(f)
    }
}
