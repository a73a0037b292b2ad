//! A rank that every register has reached, which rules out most hashes without reading one.

use crate::Precision;

/// Below this, so many hashes pass that a branch on the answer costs more than it saves.
const PREDICTABLE: u8 = 5;

/// No hash of up to this rank can change a register. Registers only rise, so that stays true.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Floor {
    /// A hash with any of these bits set is under the floor.
    bits: u32,
    /// The same bits if the floor is at least `PREDICTABLE`, or else none.
    predictable_bits: u32,
}

impl Floor {
    pub(super) fn new(rank: u8, precision: Precision) -> Self {
        let bits = (((1u64 << rank) - 1) << precision.bits()) as u32;
        Self { bits, predictable_bits: if rank >= PREDICTABLE { bits } else { 0 } }
    }

    /// Whether to look for a higher floor after a change to this register.
    ///
    /// Eight registers stand for the rest: one of them rises a few times for each doubling of the
    /// count, and none can rise often.
    #[inline(always)]
    pub(super) fn is_due(index: usize) -> bool {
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
