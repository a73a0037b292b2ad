//! A bitmap of any form as a sorted list of pages, and the reads that work on such a list.

use core::iter;
use core::ops::Range;

use crate::dense::{self, BitOrder};
use crate::page::{PAGE_BITS, PAGE_BYTES, Page, offset_of, page_of};
use crate::portable::Containers;
use crate::range::{bits_of, bytes_of};
use crate::sparse::SparseRef;

/// The pages of a bitmap that may hold ones. Each *entry* is one page, or a stretch of full pages.
pub(crate) trait Directory<'a>: Copy {
    /// The number of entries.
    fn len(self) -> usize;
    /// The page numbers of an entry.
    fn pages(self, index: usize) -> Range<u32>;
    /// The number of ones in each page of an entry.
    fn ones(self, index: usize) -> u32;
    /// What each page of an entry holds.
    fn page(self, index: usize) -> Page<'a>;
    /// The same directory, if it is that of a sparse bitmap.
    fn as_sparse(self) -> Option<SparseRef<'a>>;

    /// The number of ones in an entry.
    #[inline]
    fn count_entry(self, index: usize) -> u64 {
        u64::from(self.ones(index)) * self.pages(index).len() as u64
    }

    /// The first of `entries` that ends after the start of `page`, or their end.
    #[inline(always)]
    fn search(self, entries: Range<usize>, page: u32) -> usize {
        let (mut start, mut len) = (entries.start, entries.len());
        while len > 1 {
            let half = len / 2;
            let is_later = self.pages(start + half).start <= page;
            start = core::hint::select_unpredictable(is_later, start + half, start);
            len -= half;
        }
        start + usize::from(len > 0 && self.pages(start).end <= page)
    }

    /// The first entry that ends after the start of `page`.
    #[inline]
    fn seek(self, page: u32) -> usize {
        // Two guesses save most searches: no page between the first and this one is missing, or it
        // is the last.
        let Some(last) = self.len().checked_sub(1) else { return 0 };
        let guess = last.min(page.saturating_sub(self.pages(0).start) as usize);
        let found = self.pages(guess);
        if found.start <= page || guess == 0 {
            return guess + usize::from(found.end <= page);
        }
        self.search(0..guess, page)
    }

    /// As [`seek`](Self::seek), for an answer at `start` or soon after. O(log distance).
    #[inline(always)]
    fn gallop(self, mut start: usize, page: u32) -> usize {
        if start >= self.len() || self.pages(start).end > page {
            return start;
        }
        if self.pages(self.len() - 1).end <= page {
            return self.len();
        }
        let mut step = 4;
        while start + step < self.len() && self.pages(start + step).end <= page {
            (start, step) = (start + step, step * 4);
        }
        self.search(start + 1..self.len().min(start + step), page)
    }

    /// The entry or gap that holds `page`, given what [`seek`](Self::seek) returns for it. A gap
    /// is reported from `page` on.
    #[inline]
    fn extent(self, index: usize, page: u32) -> (Range<u32>, Page<'a>) {
        match (index < self.len()).then(|| self.pages(index)) {
            Some(pages) if pages.start <= page => (pages, self.page(index)),
            next => (page..next.map_or(u32::MAX, |next| next.start), Page::Uniform(false)),
        }
    }

    /// What `page` holds.
    #[inline]
    fn contents(self, page: u32) -> Page<'a> {
        self.extent(self.seek(page), page).1
    }
}

/// The directory of any form. That of dense bytes has an entry for every page, zeros or not.
#[derive(Clone, Copy)]
pub(crate) enum Pages<'a> {
    Dense(&'a [u8]),
    Sparse(SparseRef<'a>),
    Portable(Containers<'a>),
}

#[inline]
fn dense_page(bytes: &[u8], index: usize) -> &[u8] {
    let tail = &bytes[index * PAGE_BYTES..];
    &tail[..tail.len().min(PAGE_BYTES)]
}

impl<'a> Directory<'a> for Pages<'a> {
    #[inline]
    fn len(self) -> usize {
        match self {
            Self::Dense(bytes) => bytes.len().div_ceil(PAGE_BYTES),
            Self::Sparse(sparse) => sparse.len(),
            Self::Portable(containers) => containers.len(),
        }
    }

    #[inline]
    fn pages(self, index: usize) -> Range<u32> {
        match self {
            Self::Dense(_) => index as u32..index as u32 + 1,
            Self::Sparse(sparse) => sparse.pages(index),
            Self::Portable(containers) => containers.pages(index),
        }
    }

    #[inline]
    fn ones(self, index: usize) -> u32 {
        match self {
            Self::Dense(bytes) => dense::count_all(dense_page(bytes, index)) as u32,
            Self::Sparse(sparse) => sparse.ones(index),
            Self::Portable(containers) => containers.ones(index),
        }
    }

    #[inline]
    fn page(self, index: usize) -> Page<'a> {
        match self {
            Self::Dense(bytes) => Page::Bytes(dense_page(bytes, index), BitOrder::Redis),
            Self::Sparse(sparse) => sparse.page(index),
            Self::Portable(containers) => containers.page(index),
        }
    }

    #[inline]
    fn as_sparse(self) -> Option<SparseRef<'a>> {
        if let Self::Sparse(sparse) = self { Some(sparse) } else { None }
    }
}

/// The part of a range that one entry, or one gap between entries, covers.
pub(crate) struct Piece<'a> {
    /// The offset of the first page.
    pub(crate) base: u64,
    /// Counted from `base`.
    pub(crate) range: Range<u64>,
    pub(crate) page: Page<'a>,
}

impl<'a> Piece<'a> {
    #[inline]
    pub(crate) fn new(pages: Range<u32>, page: Page<'a>, range: &Range<u64>) -> Self {
        let base = offset_of(pages.start);
        let range = range.start.max(base) - base..range.end.min(offset_of(pages.end)) - base;
        Self { base, range, page }
    }
}

/// Ranges are in bits, and lie within the bitmap's length.
impl<'a> Pages<'a> {
    pub(crate) fn entries(self) -> impl Iterator<Item = (Range<u32>, Page<'a>)> {
        (0..self.len()).map(move |index| (self.pages(index), self.page(index)))
    }

    /// The bytes that the entries and their contents take.
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Dense(bytes) => bytes.len(),
            Self::Sparse(sparse) => sparse.size(),
            Self::Portable(containers) => containers.size(),
        }
    }

    /// Where the contents of an entry lie, below [`size`](Self::size). Those of two entries never
    /// overlap.
    #[inline]
    pub(crate) fn position(self, index: usize) -> usize {
        match self {
            Self::Dense(_) => index * PAGE_BYTES,
            Self::Sparse(sparse) => sparse.position(index),
            Self::Portable(containers) => containers.position(index),
        }
    }

    #[inline]
    pub(crate) fn pieces(self, mut range: Range<u64>) -> impl Iterator<Item = Piece<'a>> {
        let mut index = self.seek(page_of(range.start));
        iter::from_fn(move || {
            if range.is_empty() {
                return None;
            }
            let (pages, page) = self.extent(index, page_of(range.start));
            let piece = Piece::new(pages, page, &range);
            index += usize::from(!matches!(page, Page::Uniform(false)));
            range.start = piece.base + piece.range.end;
            Some(piece)
        })
    }

    pub(crate) fn count(self, range: Range<u64>) -> u64 {
        if range.is_empty() {
            return 0;
        }
        let count = |index| {
            let pages = self.pages(index);
            if range.start <= offset_of(pages.start) && offset_of(pages.end) <= range.end {
                return self.count_entry(index);
            }
            let piece = Piece::new(pages, self.page(index), &range);
            piece.page.count(piece.range)
        };
        let from_start = self.seek(page_of(range.start))..self.len();
        from_start.take_while(|&i| offset_of(self.pages(i).start) < range.end).map(count).sum()
    }

    /// The first offset in `range` whose bit equals `bit`.
    pub(crate) fn find(self, bit: bool, range: Range<u64>) -> Option<u64> {
        self.pieces(range).find_map(|piece| Some(piece.base + piece.page.find(bit, piece.range)?))
    }

    /// The last offset in `range` whose bit equals `bit`.
    pub(crate) fn rfind(self, bit: bool, mut range: Range<u64>) -> Option<u64> {
        while !range.is_empty() {
            let last = page_of(range.end - 1);
            let index = self.seek(last);
            let (mut pages, page) = self.extent(index, last);
            if let Page::Uniform(false) = page {
                pages.start = index.checked_sub(1).map_or(0, |before| self.pages(before).end);
            }
            let piece = Piece::new(pages, page, &range);
            if let Some(offset) = page.rfind(bit, piece.range) {
                return Some(piece.base + offset);
            }
            range.end = piece.base;
        }
        None
    }

    /// The entry, from `start` on, that holds the one with `rank` ones before it from there; and
    /// the rank of that one within the entry.
    #[inline]
    pub(crate) fn select_entry(self, start: usize, mut rank: u64) -> Option<(usize, u64)> {
        for index in start..self.len() {
            match rank.checked_sub(self.count_entry(index)) {
                Some(left) => rank = left,
                None => return Some((index, rank)),
            }
        }
        None
    }

    /// The offset of the one that has `rank` ones before it.
    pub(crate) fn select(self, rank: u64) -> Option<u64> {
        let (index, rank) = self.select_entry(0, rank)?;
        Some(offset_of(self.pages(index).start) + self.page(index).select(rank)?)
    }

    /// Copies the bytes from `index` into `out`, which holds zeros. They may reach past the length,
    /// unless the form is dense.
    pub(crate) fn read_into(self, index: usize, mut out: &mut [u8]) {
        let limit = usize::try_from(u64::from(u32::MAX) * PAGE_BITS / 8).unwrap_or(usize::MAX);
        let end = index.saturating_add(out.len()).min(limit);
        for piece in self.pieces(bits_of(index.min(end)..end)) {
            let bytes = bytes_of(&piece.range);
            let (part, tail) = out.split_at_mut(bytes.len());
            piece.page.read_into(bytes.start, part);
            out = tail;
        }
    }
}
