//! Iterating over the offsets of ones or of zeros.

use core::iter::FusedIterator;
use core::ops::Range;
use core::{fmt, mem};

use crate::directory::{Directory, Pages, Piece};
use crate::page::span::{self, One, Span};
use crate::page::{PAGE_BITS, Page, narrow, offset_of, page_of};
use crate::{Bitmap, BitmapRef};

const BATCH: usize = 256;

/// The offsets of the ones, or of the zeros, in ascending order.
///
/// Made by [`Bitmap::ones`], [`Bitmap::zeros`] and
/// [`Bitmap::offsets`]. The offsets are found in batches, so
/// [`next_many`](Self::next_many), `fold` and what builds on it (`for_each`, `sum`) are faster than
/// a `for` loop.
///
/// ```
/// let bits = bitmap::Bitmap::from_iter([1, 2, 6]);
/// assert!(bits.ones().rev().eq([6, 2, 1]));
/// assert!(bits.offsets(false, 2..6).eq([3, 4, 5]));
/// ```
#[derive(Clone)]
#[must_use = "iterators are lazy"]
pub struct Offsets<'a> {
    bitmap: BitmapRef<'a>,
    bit: bool,
    /// What has not been searched yet.
    range: Range<u64>,
    /// No entry of the bitmap's directory before this one reaches into `range`.
    entry: usize,
    /// Offsets from `base` that come before `range`.
    found: [One; BATCH],
    base: u64,
    /// The part of `found` that has not been returned.
    pending: Range<usize>,
    /// Whether nothing has been asked for yet.
    is_fresh: bool,
}

impl<'a> Offsets<'a> {
    #[inline]
    pub(crate) fn new(bitmap: BitmapRef<'a>, bit: bool, range: Range<u64>) -> Self {
        Self {
            bitmap,
            bit,
            range,
            entry: 0,
            found: [[0; 2]; BATCH],
            base: 0,
            pending: 0..0,
            is_fresh: true,
        }
    }

    /// Writes the next offsets to the start of `out`, and returns how many there are. They are
    /// fewer than `out` has room for only at the end. O(their number).
    ///
    /// ```
    /// # use bitmap::Bitmap;
    /// let bitmap = Bitmap::from_iter([3, 7, 12]);
    /// let (mut ones, mut batch) = (bitmap.ones(), [0; 2]);
    /// assert_eq!((ones.next_many(&mut batch), batch), (2, [3, 7]));
    /// assert_eq!((ones.next_many(&mut batch), batch[0]), (1, 12));
    /// assert_eq!(ones.next_many(&mut batch), 0);
    /// ```
    pub fn next_many(&mut self, out: &mut [u64]) -> usize {
        let mut len = 0;
        while len < out.len() && (!self.pending.is_empty() || self.refill()) {
            let count = self.pending.len().min(out.len() - len);
            let (found, base) = (&self.found[self.pending.start..][..count], self.base);
            for (out, one) in out[len..].iter_mut().zip(found) {
                *out = base + u64::from(one.start());
            }
            (len, self.pending.start) = (len + count, self.pending.start + count);
        }
        len
    }

    /// Finds the next batch, and says whether there is one.
    fn refill(&mut self) -> bool {
        // The first batch is a single offset, since often no more are wanted.
        if mem::take(&mut self.is_fresh) {
            let first = self.bitmap.find(self.bit, self.range.clone());
            self.range.start = first.map_or(self.range.end, |first| first + 1);
            (self.base, self.found[0]) = (first.unwrap_or(0), span::one(0));
            self.pending = 0..first.is_some().into();
            return first.is_some();
        }
        match self.bitmap.pages() {
            Pages::Sparse(sparse) => self.refill_from(sparse),
            directory => self.refill_from(directory),
        }
    }

    #[inline]
    fn refill_from(&mut self, directory: impl Directory<'a>) -> bool {
        while !self.range.is_empty() {
            let page = page_of(self.range.start);
            self.entry = directory.gallop(self.entry, page);
            let (pages, contents) = directory.extent(self.entry, page);
            if matches!(contents, Page::Uniform(all) if all != self.bit) {
                self.range.start = self.range.end.min(offset_of(pages.end));
                continue;
            }
            self.base = offset_of(page);
            let end = PAGE_BITS.min(self.range.end - self.base);
            let mut part = narrow(self.range.start - self.base..end);
            self.pending = contents.decode(self.bit, &mut part, &mut self.found);
            self.range.start = self.base + u64::from(part.start);
            if !self.pending.is_empty() {
                return true;
            }
        }
        false
    }

    #[inline]
    fn offset(&self, index: usize) -> u64 {
        self.base + u64::from(self.found[index % BATCH].start())
    }
}

#[inline]
fn fold_list<B>(base: u64, list: &[One], init: B, f: &mut impl FnMut(B, u64) -> B) -> B {
    list.iter().fold(init, |sum, one| f(sum, base + u64::from(one.start())))
}

impl Iterator for Offsets<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        if self.pending.is_empty() && !self.refill() {
            return None;
        }
        self.pending.start += 1;
        Some(self.offset(self.pending.start - 1))
    }

    #[inline]
    fn fold<B, F: FnMut(B, u64) -> B>(mut self, init: B, mut f: F) -> B {
        let mut sum = fold_list(self.base, &self.found[self.pending.clone()], init, &mut f);
        if !self.bit {
            while self.refill() {
                sum = fold_list(self.base, &self.found[self.pending.clone()], sum, &mut f);
            }
            return sum;
        }
        // Ones lie only in the entries, and a list of them is read in place.
        let directory = self.bitmap.pages();
        for entry in directory.gallop(self.entry, page_of(self.range.start))..directory.len() {
            let pages = directory.pages(entry);
            if self.range.end <= offset_of(pages.start).max(self.range.start) {
                break;
            }
            let Piece { base, range, page } = Piece::new(pages, directory.page(entry), &self.range);
            match page {
                Page::Ones(ones) => {
                    sum = fold_list(base, span::ones_within(ones, narrow(range)), sum, &mut f);
                }
                Page::Uniform(_) => sum = (base + range.start..base + range.end).fold(sum, &mut f),
                _ => {
                    let mut part = narrow(range);
                    while !part.is_empty() {
                        let found = page.decode(true, &mut part, &mut self.found);
                        sum = fold_list(base, &self.found[found], sum, &mut f);
                    }
                }
            }
        }
        sum
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let at_most = self.pending.len() as u64 + (self.range.end - self.range.start);
        (self.pending.len(), usize::try_from(at_most).ok())
    }

    fn count(self) -> usize {
        let unsearched = self.range.end - self.range.start;
        let ones = self.bitmap.count_ones_in(self.range);
        self.pending.len() + if self.bit { ones } else { unsearched - ones } as usize
    }

    fn last(mut self) -> Option<u64> {
        self.next_back()
    }
}

impl DoubleEndedIterator for Offsets<'_> {
    fn next_back(&mut self) -> Option<u64> {
        let unsearched = self.bitmap.rfind(self.bit, self.range.clone());
        self.range.end = unsearched.unwrap_or(self.range.start);
        unsearched.or_else(|| self.pending.next_back().map(|index| self.offset(index)))
    }
}

impl FusedIterator for Offsets<'_> {}

impl fmt::Debug for Offsets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_offsets(self.clone(), f)
    }
}

/// The offsets of the ones of a bitmap that it owns, in ascending order.
///
/// Made by `into_iter` and by [`Bitmap::drain`].
///
/// ```
/// let mut bits = bitmap::Bitmap::from_iter([3, 700]);
/// assert!(bits.clone().into_iter().eq([3, 700]));
/// assert!(bits.drain().eq([3, 700]) && bits.is_empty());
/// ```
#[derive(Clone)]
pub struct IntoIter {
    bitmap: Bitmap,
    /// What has not been searched yet.
    range: Range<u64>,
    /// Offsets that come before `range`.
    found: [u64; BATCH / 2],
    /// The part of `found` that has not been returned.
    pending: Range<usize>,
}

impl IntoIter {
    pub(crate) fn new(bitmap: Bitmap) -> Self {
        Self { range: 0..bitmap.len(), bitmap, found: [0; BATCH / 2], pending: 0..0 }
    }

    fn unsearched(&self) -> Offsets<'_> {
        self.bitmap.offsets(true, self.range.clone())
    }

    fn refill(&mut self) {
        let len = self.bitmap.offsets(true, self.range.clone()).next_many(&mut self.found);
        self.range.start =
            if len == self.found.len() { self.found[len - 1] + 1 } else { self.range.end };
        self.pending = 0..len;
    }
}

impl Iterator for IntoIter {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        if self.pending.is_empty() {
            self.refill();
        }
        self.pending.next().map(|index| self.found[index])
    }

    #[inline]
    fn fold<B, F: FnMut(B, u64) -> B>(self, init: B, f: F) -> B {
        self.found[self.pending.clone()].iter().copied().chain(self.unsearched()).fold(init, f)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let at_most = self.pending.len() as u64 + (self.range.end - self.range.start);
        (self.pending.len(), usize::try_from(at_most).ok())
    }
}

impl DoubleEndedIterator for IntoIter {
    fn next_back(&mut self) -> Option<u64> {
        let unsearched = self.bitmap.rfind(true, self.range.clone());
        self.range.end = unsearched.unwrap_or(self.range.start);
        unsearched.or_else(|| self.pending.next_back().map(|index| self.found[index]))
    }
}

impl FusedIterator for IntoIter {}

impl fmt::Debug for IntoIter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_offsets(self.found[self.pending.clone()].iter().copied().chain(self.unsearched()), f)
    }
}

/// Shows the first offsets only: there may be billions.
fn debug_offsets(
    mut offsets: impl Iterator<Item = u64>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let mut list = f.debug_list();
    list.entries(offsets.by_ref().take(32));
    if offsets.next().is_some() { list.finish_non_exhaustive() } else { list.finish() }
}
