//! The lowest rank among the registers. Most hashes have no higher rank, and so are dropped without
//! a register being read.

use crate::Precision;

/// Below this rank the test fails so often that its branch is mispredicted, and costs more than it
/// saves.
const PREDICTABLE: u8 = 5;

/// No hash of up to this rank can change a register. Registers only rise, so that stays true.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MinRank {
    /// A hash with any of these bits set has at most the minimum rank.
    bits: u32,
    /// The same bits if the minimum rank is at least `PREDICTABLE`, or else none.
    predictable_bits: u32,
}

impl MinRank {
    pub(super) fn new(rank: u8, precision: Precision) -> Self {
        let bits = (((1u64 << rank) - 1) << precision.bits()) as u32;
        Self { bits, predictable_bits: if rank >= PREDICTABLE { bits } else { 0 } }
    }

    /// Whether to recompute the minimum rank after a change to this register.
    ///
    /// The first eight registers are a sample of all: one of them rises a few times for each
    /// doubling of the count, and none can rise often.
    #[inline(always)]
    pub(super) fn triggers_update(index: usize) -> bool {
        index < 8
    }

    #[inline(always)]
    pub(super) fn rules_out(self, hash: u64) -> bool {
        hash as u32 & self.bits != 0
    }

    /// Like `rules_out`, but nearly always the same answer, for a caller that branches on it.
    #[inline(always)]
    pub(super) fn predictably_rules_out(self, hash: u64) -> bool {
        hash as u32 & self.predictable_bits != 0
    }

    pub(super) fn is_above(self, other: Self) -> bool {
        self.bits > other.bits
    }
}
