//! The page filter: a bit for each page number modulo 128, set if such a page is stored.
//!
//! Small sets mostly lie in different pages, and the filter shows that without a search. A bit may
//! stay set once its page has gone, until the buffer is compacted.

use super::Sparse;
use super::entry::{Entry, SLOT, Slot};

/// The byte and the bit of `page`.
#[inline]
fn place(page: u32) -> (usize, u8) {
    (page as usize / 8 % SLOT, 1 << (page % 8))
}

/// Sets the bits of `entry` in the filter of `buffer`.
#[inline]
pub(super) fn add(buffer: &mut [u8], entry: Entry) {
    let (filter, (index, bit)) = (&mut buffer[SLOT..2 * SLOT], place(entry.first));
    filter[index] |= bit;
    if entry.count > 1 {
        filter.fill(0xff);
    }
}

impl Sparse {
    #[inline]
    fn filter(&self) -> &Slot {
        self.buffer.as_chunks().0.get(1).unwrap_or(&[0; SLOT])
    }

    #[inline]
    pub(super) fn may_have(&self, page: u32) -> bool {
        let (index, bit) = place(page);
        self.filter()[index] & bit != 0
    }

    #[inline]
    pub(crate) fn may_share_a_page(&self, other: &Self) -> bool {
        u128::from_ne_bytes(*self.filter()) & u128::from_ne_bytes(*other.filter()) != 0
    }
}
