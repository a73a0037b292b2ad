//! The header and the directory entries of the sparse form, and their bytes.

use core::ops::Range;

use crate::page::{Layout, MAX_ONES, MAX_RUNS, PAGE_BITS};

/// The size of the header, of the page filter, and of an entry.
pub(super) const SLOT: usize = 16;
pub(super) type Slot = [u8; SLOT];

/// The slots before the first entry: the header and the page filter.
pub(super) const LEADING: usize = 2;

#[inline]
fn field<const N: usize>(slot: &Slot, at: usize) -> [u8; N] {
    *slot[at..].first_chunk().expect("the field lies within the slot")
}

#[derive(Clone, Copy, Default)]
pub(super) struct Header {
    /// The ones in all pages.
    pub(super) ones: u64,
    /// The entries in use.
    pub(super) len: usize,
    /// The entries that there is room for.
    pub(super) slots: usize,
    /// The bytes of data that belong to no entry.
    pub(super) garbage: usize,
}

/// There are at most 2^16 + 1 pages, so `len` and `ones` fit one word.
const LEN_BITS: u32 = 24;

impl Header {
    #[inline]
    pub(super) fn decode(slot: &Slot) -> Self {
        let counts = u64::from_le_bytes(field(slot, 0));
        Self {
            ones: counts >> LEN_BITS,
            len: (counts % (1 << LEN_BITS)) as usize,
            slots: u32::from_le_bytes(field(slot, 8)) as usize,
            garbage: u32::from_le_bytes(field(slot, 12)) as usize,
        }
    }

    #[inline]
    pub(super) fn encode(self) -> Slot {
        let counts = self.ones << LEN_BITS | self.len as u64;
        let sizes = self.slots as u64 | (self.garbage as u64) << 32;
        (u128::from(counts) | u128::from(sizes) << 64).to_le_bytes()
    }

    /// Where the data starts in the buffer.
    #[inline]
    pub(super) fn data_start(self) -> usize {
        (LEADING + self.slots) * SLOT
    }
}

/// One stored page, or one stretch of full pages.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// The number of the first page.
    pub(super) first: u32,
    /// The number of pages: 1 to 2^16.
    pub(super) count: u32,
    /// The ones in each page: 1 to 2^16.
    pub(super) ones: u32,
    pub(super) layout: Layout,
    /// Where the contents start in the data.
    pub(super) position: usize,
    /// The bytes of the contents, and the bytes set aside for them. At most a page.
    pub(super) size: usize,
    pub(super) capacity: usize,
}

impl Entry {
    /// A page with no spare room.
    #[inline]
    pub(super) fn page(page: u32, ones: u32, layout: Layout, contents: Range<usize>) -> Self {
        let (position, size) = (contents.start, contents.len());
        Self { first: page, count: 1, ones, layout, position, size, capacity: size }
    }

    #[inline]
    pub(super) fn full(pages: Range<u32>) -> Self {
        let one = Self::page(pages.start, PAGE_BITS as u32, Layout::Full, 0..0);
        Self { count: pages.end - pages.start, ..one }
    }

    #[inline]
    pub(super) fn decode(slot: &Slot) -> Self {
        let half = |at| u16::from_le_bytes(field(slot, at));
        Self {
            first: u32::from_le_bytes(field(slot, 0)),
            count: u32::from(half(4)) + 1,
            ones: u32::from(half(6)) + 1,
            position: u32::from_le_bytes(field(slot, 8)) as usize,
            size: half(12).into(),
            capacity: (half(14) >> 2).into(),
            layout: match half(14) % 4 {
                0 => Layout::Ones,
                1 => Layout::Runs,
                2 => Layout::Bytes,
                _ => Layout::Full,
            },
        }
    }

    #[inline]
    pub(super) fn encode(self) -> Slot {
        let pages = u64::from(self.first) | u64::from(self.count - 1) << 32;
        let low = pages | u64::from(self.ones - 1) << 48;
        let room = (self.capacity as u64) << 2 | self.layout as u64;
        let high = self.position as u64 | (self.size as u64) << 32 | room << 48;
        (u128::from(low) | u128::from(high) << 64).to_le_bytes()
    }

    #[inline]
    pub(super) fn pages(self) -> Range<u32> {
        self.first..self.first + self.count
    }

    #[inline]
    pub(super) fn count_ones(self) -> u64 {
        u64::from(self.ones) * u64::from(self.count)
    }

    /// The part of the data that is in use.
    #[inline]
    pub(super) fn contents(self) -> Range<usize> {
        self.position..self.position + self.size
    }

    /// The part of the data that is set aside.
    #[inline]
    pub(super) fn room(self) -> Range<usize> {
        self.position..self.position + self.capacity
    }

    /// Whether writes have made this far from the best way to store the page. The margins are wide,
    /// so that many more writes come before it is true again.
    #[inline]
    pub(super) fn is_wasteful(self) -> bool {
        let (ones, zeros) = (self.ones as usize, PAGE_BITS as usize - self.ones as usize);
        match self.layout {
            Layout::Ones | Layout::Runs => zeros == 0 || self.capacity > 4 * self.size + SLOT,
            Layout::Bytes => ones < MAX_ONES / 2 || zeros < MAX_RUNS / 2,
            Layout::Full => self.capacity > 0,
        }
    }
}
