//! The iterator that consumes a stream.

use core::fmt;
use core::iter::FusedIterator;

use super::{EntryBuf, Log, Range};
use crate::Id;

/// The entries of a consumed [`Stream`](crate::Stream), oldest first. Each step allocates the
/// entry, and one from the back takes O(log n); [`Range`] is faster where a borrow will do.
///
/// ```
/// use stream_log::{EntryBuf, Stream};
///
/// let stream = Stream::from([(1, [("n", "one")]), (2, [("n", "two")])]);
/// let newest_first: Vec<EntryBuf> = stream.into_iter().rev().collect();
/// assert_eq!(newest_first[0].get("n").unwrap(), "two");
/// ```
#[derive(Clone)]
pub struct IntoIter {
    log: Log,
    /// The entries above this were taken from the back. Removing them would rewrite their blocks.
    last: Id,
    len: usize,
}

impl IntoIter {
    pub(crate) fn new(log: Log) -> Self {
        Self { len: log.len(), last: Id::MAX, log }
    }
}

impl Iterator for IntoIter {
    type Item = EntryBuf;

    fn next(&mut self) -> Option<EntryBuf> {
        self.len = self.len.checked_sub(1)?;
        let entry = self.log.first_run().pop_front().into();
        self.log.remove_front(1);
        Some(entry)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl DoubleEndedIterator for IntoIter {
    fn next_back(&mut self) -> Option<EntryBuf> {
        self.len = self.len.checked_sub(1)?;
        let entry = Range::new(&self.log, ..=self.last).next_back()?;
        self.last = entry.id().predecessor()?;
        Some(entry.into())
    }
}

impl ExactSizeIterator for IntoIter {}
impl FusedIterator for IntoIter {}

impl fmt::Debug for IntoIter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Range::new(&self.log, ..=self.last).fmt(f)
    }
}
