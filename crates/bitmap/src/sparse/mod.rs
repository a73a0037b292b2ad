//! The sparse form: the pages that hold ones, in a single buffer.
//!
//! ```text
//!  header  filter   directory, by page number              data
//! ┌───────┬───────┬──────┬──────┬───────┬─────────┬─────┬──────┬─────┬───────┬──────┬───────┐
//! │counts │pages  │ 0    │ 9    │ 10    │11..40000│free │ Runs │spare│garbage│ Ones │ Bytes │
//! │       │mod 128│ Ones │ Runs │ Bytes │ Full    │slots│ of 9 │     │       │ of 0 │ of 10 │
//! └───────┴───────┴──────┴──────┴───────┴─────────┴─────┴──────┴─────┴───────┴──────┴───────┘
//!  16 bytes each, as is each entry
//! ```
//!
//! An operation grows one buffer and does not allocate for each page, and a clone is one copy. A
//! list that outgrows its room moves to the end, and leaves garbage, which is compacted when it
//! passes a quarter of the buffer. A collected or shrunk bitmap has no free slots, spare or garbage.
//!
//! No entry is empty, full pages are always `Full`, and neighbouring `Full` entries are joined. A
//! bitmap with no ones has no buffer. The length in bytes is kept by the owner.

mod builder;
mod edit;
mod entry;
mod filter;
#[cfg(feature = "serde")]
pub(crate) mod listed;
#[cfg(feature = "serde")]
mod packed;
mod shift;
mod storage;

use alloc::vec::Vec;
use core::ops::Range;

pub(crate) use self::builder::Builder;
use self::entry::{Entry, Header, LEADING, SLOT, Slot};
use crate::BitmapRef;
use crate::dense::{self, BitOrder};
use crate::directory::{Directory, Pages};
use crate::page::span::{self, One, Run};
use crate::page::{Layout, PAGE_BITS, Page, offset_of, page_of};
use crate::view::Form;

#[derive(Clone, Default)]
pub(crate) struct Sparse {
    buffer: Vec<u8>,
}

/// The directory and the data of a [`Sparse`].
#[derive(Clone, Copy, Default)]
pub(crate) struct SparseRef<'a> {
    entries: &'a [Slot],
    data: &'a [u8],
}

/// The memory that a page takes beyond its contents.
pub(crate) const ENTRY_BYTES: usize = SLOT;

impl Sparse {
    /// The pages of a bitmap of any form, each in its smallest layout and with no spare room.
    pub(crate) fn pack(pages: Pages<'_>) -> Self {
        let mut builder = match pages {
            Pages::Dense(_) => Builder::new(1, 0),
            _ => Builder::new(pages.len(), pages.size()),
        };
        pages.entries().for_each(|(pages, page)| builder.push(pages, page));
        builder.finish_exact()
    }

    /// A bitmap whose first `len` bits are ones.
    pub(crate) fn filled(len: u64) -> Self {
        let mut sparse = Self::default();
        sparse.fill(0..len, true);
        sparse
    }

    /// The ones whose offsets `keep` accepts, of a bitmap of `byte_len` bytes.
    pub(crate) fn filtered(&self, byte_len: usize, mut keep: impl FnMut(u64) -> bool) -> Self {
        let (bitmap, mut builder) = (self.with_len(byte_len), Builder::new(self.view().len(), 0));
        for page in self.pages().entries().flat_map(|(pages, _)| pages) {
            let ones = bitmap.offsets(true, offset_of(page)..offset_of(page + 1));
            builder.push_with(page..page + 1, |out| {
                ones.filter(|&one| keep(one)).for_each(|one| out.extend(span::one(one as u32)));
                Layout::Ones
            });
        }
        builder.finish()
    }

    /// How much memory [`pack`](Self::pack) would need for `bytes`.
    pub(crate) fn estimate(bytes: &[u8]) -> usize {
        let plans = Pages::Dense(bytes).entries().map(|(_, page)| page.plan());
        LEADING * SLOT
            + plans.filter(|plan| plan.ones > 0).map(|plan| SLOT + plan.size).sum::<usize>()
    }

    /// At most how much memory a page with a few ones would need.
    pub(crate) const fn estimate_page(ones: u32) -> usize {
        SLOT + ones as usize * size_of::<u16>()
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.buffer.capacity()
    }

    #[inline]
    fn header(&self) -> Header {
        self.buffer.first_chunk().map_or(Header::default(), Header::decode)
    }

    #[inline]
    pub(crate) fn count_all(&self) -> u64 {
        self.header().ones
    }

    #[inline]
    pub(crate) fn view(&self) -> SparseRef<'_> {
        let Some((leading, rest)) = self.buffer.split_first_chunk::<{ LEADING * SLOT }>() else {
            return SparseRef::default();
        };
        let header = Header::decode(&leading.as_chunks().0[0]);
        let (slots, data) = rest.split_at(header.slots * SLOT);
        SparseRef { entries: &slots.as_chunks().0[..header.len], data }
    }

    #[inline]
    pub(crate) fn pages(&self) -> Pages<'_> {
        Pages::Sparse(self.view())
    }

    /// The pages as a bitmap of `byte_len` bytes, which hold all the ones.
    #[inline]
    pub(crate) fn with_len(&self, byte_len: usize) -> BitmapRef<'_> {
        BitmapRef(Form::Sparse { sparse: self, byte_len })
    }

    /// Kept out of line, so that a loop over a dense bitmap stays short.
    #[inline(never)]
    pub(crate) fn get(&self, offset: u64) -> bool {
        let (page, within) = (page_of(offset), u32::from(offset as u16));
        if !self.may_have(page) {
            return false;
        }
        let view = self.view();
        let Some(entry) = view.entries.get(view.seek(page)).map(Entry::decode) else {
            return false;
        };
        if entry.first > page {
            return false;
        }
        // Two tests are predicted better than one jump among four places.
        let contents = &view.data[entry.contents()];
        if entry.layout == Layout::Ones {
            span::contains::<One>(contents.as_chunks().0, within)
        } else if entry.layout == Layout::Runs {
            span::contains::<Run>(contents.as_chunks().0, within)
        } else {
            contents.is_empty() || dense::get(contents, BitOrder::Redis, within.into())
        }
    }

    pub(crate) fn check_invariants(&self, byte_len: usize) -> Result<(), &'static str> {
        let (header, view) = (self.header(), self.view());
        let entries = || (0..view.len()).map(|index| view.entry(index));
        for (index, entry) in entries().enumerate() {
            let page = view.page(index);
            page.check()?;
            if page.count_all() != entry.ones || entry.size > entry.capacity {
                return Err("a page's count or size is wrong");
            }
            if !entry.pages().take(128).all(|page| self.may_have(page)) {
                return Err("a page is missing from the filter");
            }
            if entry.is_wasteful() || entry.count > 1 && entry.layout != Layout::Full {
                return Err("a page should be stored another way");
            }
        }
        for (before, after) in entries().zip(entries().skip(1)) {
            let joinable = before.layout == Layout::Full && after.layout == Layout::Full;
            if before.pages().end + u32::from(joinable) > after.first {
                return Err("pages overlap, are out of order or should be joined");
            }
        }
        if self.pages().count(0..offset_of(u32::MAX)) != header.ones {
            return Err("the count of ones is wrong");
        }
        let mut rooms: Vec<_> =
            entries().map(Entry::room).filter(|room| !room.is_empty()).collect();
        rooms.sort_unstable_by_key(|room| room.start);
        if !rooms.is_sorted_by(|a, b| a.end <= b.start)
            || rooms.iter().map(Range::len).sum::<usize>() + header.garbage != view.data.len()
        {
            return Err("the pages and the garbage do not add up to the buffer");
        }
        if self.needs_compaction() {
            return Err("the buffer should be compacted");
        }
        if self.pages().rfind(true, byte_len as u64 * 8..PAGE_BITS << 31).is_some() {
            return Err("there are ones past the end");
        }
        Ok(())
    }
}

impl SparseRef<'_> {
    #[inline]
    fn entry(self, index: usize) -> Entry {
        Entry::decode(&self.entries[index])
    }

    /// See [`Pages::size`].
    #[inline]
    pub(crate) fn size(self) -> usize {
        size_of_val(self.entries) + self.data.len()
    }

    /// See [`Pages::position`].
    #[inline]
    pub(crate) fn position(self, index: usize) -> usize {
        self.entry(index).position
    }
}

impl<'a> Directory<'a> for SparseRef<'a> {
    #[inline]
    fn len(self) -> usize {
        self.entries.len()
    }

    #[inline]
    fn pages(self, index: usize) -> Range<u32> {
        self.entry(index).pages()
    }

    #[inline]
    fn ones(self, index: usize) -> u32 {
        self.entry(index).ones
    }

    #[inline]
    fn page(self, index: usize) -> Page<'a> {
        let entry = self.entry(index);
        entry.layout.read(&self.data[entry.contents()])
    }

    #[inline]
    fn as_sparse(self) -> Option<Self> {
        Some(self)
    }
}
