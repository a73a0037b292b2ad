//! What a sketch takes from a hash.

use crate::Precision;

/// An index from the low bits of a hash, and a rank from the others: 1 for half of all hashes, 2
/// for a quarter, and so on. Slots are ordered by index, and then by rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot {
    pub(crate) index: u32,
    pub(crate) rank: u8,
}

impl Slot {
    #[inline]
    pub(crate) fn new(index: usize, rank: u8) -> Self {
        Self { index: index as u32, rank }
    }

    /// As Redis splits a hash: the rank is the position of the lowest one above the index.
    #[inline]
    pub(crate) fn of_hash(hash: u64, precision: Precision) -> Self {
        let index = hash & (precision.registers() as u64 - 1);
        let rank = (hash ^ index).trailing_zeros() as u8 + 1 - precision.bits();
        Self { index: index as u32, rank }
    }

    /// A hash that has this slot at `precision`, and the slot of the original at any lower one.
    #[inline]
    pub(crate) fn representative_hash(self, precision: Precision) -> u64 {
        u64::from(self.index) | (1 << (self.rank - 1)) << precision.bits()
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.index as usize
    }
}
