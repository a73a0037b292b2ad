//! A 64-bit word as the vector.

use super::blocks::{self, BlockKernels};
use super::lists::scalar;
use super::simd::Simd;
use super::{Isa, Kernels, generic};

pub(super) static KERNELS: Kernels = Kernels {
    isa: Isa::Portable,
    is_supported: || true,
    count: |bytes| generic::count(Words::<false>, bytes),
    skip: |bytes, filler| generic::skip(Words::<false>, bytes, filler),
    combine: |op, target, others| generic::combine(Words::<false>, op, target, others),
    lists: &scalar::KERNELS,
    blocks: &BlockKernels {
        decode: |input, out| blocks::decode(Words::<false>, input, out),
        reverse_bits: blocks::reverse_bits,
        count_prefix: |line, len| blocks::count_prefix(Words::<false>, line, len),
        select_byte: blocks::select_byte,
    },
};

/// `POPCNT` says whether `u64::count_ones` is compiled to one instruction.
#[derive(Clone, Copy)]
pub(super) struct Words<const POPCNT: bool>;

// SAFETY: the vector is a plain integer.
unsafe impl<const POPCNT: bool> Simd for Words<POPCNT> {
    type Vector = u64;

    const COUNTS_NATIVELY: bool = POPCNT;

    #[inline(always)]
    fn splat(self, byte: u8) -> u64 {
        u64::from_ne_bytes([byte; 8])
    }

    #[inline(always)]
    fn and(self, a: u64, b: u64) -> u64 {
        a & b
    }

    #[inline(always)]
    fn or(self, a: u64, b: u64) -> u64 {
        a | b
    }

    #[inline(always)]
    fn xor(self, a: u64, b: u64) -> u64 {
        a ^ b
    }

    #[inline(always)]
    fn and_not(self, a: u64, b: u64) -> u64 {
        a & !b
    }

    #[inline(always)]
    fn is_zero(self, a: u64) -> bool {
        a == 0
    }

    #[inline(always)]
    fn count<const N: usize>(self, words: [u64; N]) -> u64 {
        let mut ones = 0;
        for word in words {
            ones += u64::from(word.count_ones());
        }
        ones
    }

    #[inline(always)]
    fn add(self, a: u64, b: u64) -> u64 {
        a + b
    }

    #[inline(always)]
    fn sum(self, lanes: u64) -> u64 {
        lanes
    }
}
