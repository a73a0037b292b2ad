//! Iterators over a list.

use alloc::vec::Vec;
use core::{fmt, iter::FusedIterator, mem, ops::Range};

use crate::chain::Chain;
use crate::chunk::{Decompressed, fold_from};
use crate::{End, Item, QuickList};

/// The unread items of one chunk, which is decompressed once for all of them if it is compressed.
#[derive(Clone, Default)]
pub(crate) struct Cursor<'a> {
    pub(crate) chunk: Decompressed<'a>,
    pub(crate) unread: Range<usize>,
    /// The index in the list of the chunk's first item.
    pub(crate) base: usize,
}

impl<'a> Cursor<'a> {
    /// Takes one chunk's worth of indexes from an end of `unread`.
    pub(crate) fn take(chain: &'a Chain, unread: &mut Range<usize>, from: End) -> Option<Self> {
        let index = match from {
            End::Front => unread.clone().next()?,
            End::Back => unread.clone().next_back()?,
        };
        let (at, chunk, offset) = chain.locate(index)?;
        let base = index - offset;
        let taken = unread.start.max(base)..unread.end.min(base + chunk.len());
        match from {
            End::Front => unread.start = taken.end,
            End::Back => unread.end = taken.start,
        }
        chain.prefetch_beyond(at, from, unread.len());
        Some(Self {
            chunk: chunk.decompressed(),
            unread: taken.start - base..taken.end - base,
            base,
        })
    }

    #[inline(always)]
    fn item(&self, index: usize) -> Item<'a> {
        match self.chunk.borrowed() {
            Some(chunk) => Item::from(chunk.lend(index)),
            None => Item::from(self.chunk.copy(index)),
        }
    }
}

/// The items of a list, or of a range in it. Skipping with `nth` takes O(log n).
///
/// ```
/// use quicklist::QuickList;
///
/// let list = QuickList::from(["a", "b", "c", "d"]);
/// assert!(list.range(1..3).rev().eq(["c", "b"]));
/// ```
#[derive(Clone, Default)]
#[must_use = "an iterator does nothing until it is used"]
pub struct Iter<'a> {
    chain: Option<&'a Chain>,
    front: Cursor<'a>,
    /// The indexes that neither cursor has reached.
    between: Range<usize>,
    back: Cursor<'a>,
}

impl<'a> Iter<'a> {
    #[inline]
    pub(crate) fn new(chain: &'a Chain, range: Range<usize>) -> Self {
        Self {
            chain: Some(chain),
            front: Cursor::default(),
            between: range,
            back: Cursor::default(),
        }
    }

    #[inline(never)]
    fn refill(&mut self, end: End) {
        let (near, far) = match end {
            End::Front => (&mut self.front, &mut self.back),
            End::Back => (&mut self.back, &mut self.front),
        };
        let next = self.chain.and_then(|chain| Cursor::take(chain, &mut self.between, end));
        *near = next.unwrap_or_else(|| mem::take(far));
    }

    /// Visits the rest a chunk at a time.
    #[inline(always)]
    fn fold_from<T>(mut self, end: End, mut all: T, mut visit: impl FnMut(T, Item<'a>) -> T) -> T {
        loop {
            let cursor = if end == End::Front { &mut self.front } else { &mut self.back };
            let unread = mem::take(&mut cursor.unread);
            all = match cursor.chunk.borrowed() {
                Some(chunk) => {
                    chunk.fold(unread, end, all, |all, value| visit(all, Item::from(value)))
                }
                None => fold_from(end, unread, all, |all, index| {
                    visit(all, Item::from(cursor.chunk.copy(index)))
                }),
            };
            if self.len() == 0 {
                return all;
            }
            self.refill(end);
        }
    }

    fn skip_from(&mut self, end: End, mut count: usize) {
        let mut parts = [&mut self.front.unread, &mut self.between, &mut self.back.unread];
        if end == End::Back {
            parts.reverse();
        }
        for part in parts {
            let skipped = count.min(part.len());
            match end {
                End::Front => part.start += skipped,
                End::Back => part.end -= skipped,
            }
            count -= skipped;
        }
    }
}

impl<'a> Iterator for Iter<'a> {
    type Item = Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Item<'a>> {
        if self.front.unread.is_empty() {
            self.refill(End::Front);
        }
        let index = self.front.unread.next()?;
        Some(self.front.item(index))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.front.unread.len() + self.between.len() + self.back.unread.len();
        (len, Some(len))
    }

    fn nth(&mut self, n: usize) -> Option<Item<'a>> {
        self.skip_from(End::Front, n);
        self.next()
    }

    #[inline]
    fn fold<T, F: FnMut(T, Item<'a>) -> T>(self, init: T, visit: F) -> T {
        self.fold_from(End::Front, init, visit)
    }

    fn count(self) -> usize {
        self.len()
    }

    fn last(mut self) -> Option<Item<'a>> {
        self.next_back()
    }
}

impl<'a> DoubleEndedIterator for Iter<'a> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Item<'a>> {
        if self.back.unread.is_empty() {
            self.refill(End::Back);
        }
        let index = self.back.unread.next_back()?;
        Some(self.back.item(index))
    }

    #[inline]
    fn rfold<T, F: FnMut(T, Item<'a>) -> T>(self, init: T, visit: F) -> T {
        self.fold_from(End::Back, init, visit)
    }

    fn nth_back(&mut self, n: usize) -> Option<Item<'a>> {
        self.skip_from(End::Back, n);
        self.next_back()
    }
}

impl ExactSizeIterator for Iter<'_> {}

impl FusedIterator for Iter<'_> {}

impl fmt::Debug for Iter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// The items of a list, by value. Chunks are freed as they empty.
///
/// ```
/// use quicklist::QuickList;
///
/// let mut list = QuickList::from(["a", "b", "c", "d"]);
/// let taken: Vec<Vec<u8>> = list.drain(1..3).collect();
/// assert_eq!(taken, [b"b", b"c"]);
/// assert!(list.into_iter().eq([b"a", b"d"]));
/// ```
#[derive(Clone, Debug)]
pub struct IntoIter(pub(crate) QuickList);

impl Iterator for IntoIter {
    type Item = Vec<u8>;

    #[inline]
    fn next(&mut self) -> Option<Vec<u8>> {
        self.0.pop_owned(End::Front)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl DoubleEndedIterator for IntoIter {
    #[inline]
    fn next_back(&mut self) -> Option<Vec<u8>> {
        self.0.pop_owned(End::Back)
    }
}

impl ExactSizeIterator for IntoIter {}

impl FusedIterator for IntoIter {}
