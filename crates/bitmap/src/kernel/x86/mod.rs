//! The back ends for x86-64.

mod avx2;
mod avx512;
mod lanes;

use alloc::vec::Vec;
use core::arch::x86_64::__m128i;

use self::avx2::Avx2;
use self::avx512::Avx512;
use super::blocks::{self, BlockKernels, Decode, Decoded, Line};
use super::generic::{self, Target};
use super::lists::{Common, ListKernels, scalar, vector};
use super::portable::Words;
use super::{Isa, Kernels};
use crate::Op;
use crate::page::span::{One, Run};

/// Compiles the algorithms with the given target features. A `$simd` is made only in this file,
/// inside functions that run only where those features exist. The features have to include those of
/// `$lists` and `$blocks`.
macro_rules! kernels {
    ($isa:ident, $simd:expr, $lists:expr, $blocks:expr, $($feature:tt),+) => {{
        $(#[target_feature(enable = $feature)])+
        fn count(bytes: &[u8]) -> u64 {
            generic::count($simd, bytes)
        }

        $(#[target_feature(enable = $feature)])+
        fn skip(bytes: &[u8], filler: u8) -> usize {
            generic::skip($simd, bytes, filler)
        }

        $(#[target_feature(enable = $feature)])+
        fn combine(op: Op, target: Target<'_>, others: &[&[u8]]) -> u64 {
            generic::combine($simd, op, target, others)
        }

        #[cfg(feature = "std")]
        let is_supported = || $(std::is_x86_feature_detected!($feature))&&+;
        #[cfg(not(feature = "std"))]
        let is_supported = || cfg!(all($(target_feature = $feature),+));
        Kernels { isa: Isa::$isa, is_supported, count, skip, combine, lists: &$lists, blocks: &$blocks }
    }};
}

/// As [`kernels`], for the kernels on pages and cache lines.
macro_rules! block_kernels {
    ($simd:expr, $features:literal) => {{
        #[target_feature(enable = $features)]
        fn decode(input: Decode<'_>, out: &mut [One]) -> Decoded {
            blocks::decode($simd, input, out)
        }

        #[target_feature(enable = $features)]
        fn reverse_bits(bytes: &[u8], out: &mut [u8]) {
            blocks::reverse_bits(bytes, out);
        }

        #[target_feature(enable = $features)]
        fn count_prefix(line: &Line, len: usize) -> u32 {
            blocks::count_prefix($simd, line, len)
        }

        #[target_feature(enable = $features)]
        fn select_byte(line: &Line, rank: u32) -> (usize, u32) {
            blocks::select_byte(line, rank)
        }

        BlockKernels { decode, reverse_bits, count_prefix, select_byte }
    }};
}

static POPCNT_BLOCKS: BlockKernels = block_kernels!(Words::<true>, "popcnt");
static AVX2_BLOCKS: BlockKernels = block_kernels!(Avx2::new(), "avx2,popcnt");

static AVX2_LISTS: ListKernels = {
    #[target_feature(enable = "avx2,popcnt")]
    fn filter(a: &[One], b: &[One], common: Common, out: &mut Vec<u8>) {
        vector::filter(Avx2::new(), a, b, common, out);
    }

    #[target_feature(enable = "avx2,popcnt")]
    fn count_common(a: &[One], b: &[One]) -> usize {
        vector::count_common(Avx2::new(), a, b)
    }

    #[target_feature(enable = "avx2,popcnt")]
    fn merge(a: &[One], b: &[One], common: Common, out: &mut Vec<u8>) {
        vector::merge(Avx2::new(), a, b, common, out);
    }

    #[target_feature(enable = "avx2,popcnt")]
    fn intersect_runs(a: &[Run], b: &[Run], out: &mut Vec<u8>) {
        vector::intersect_runs(Avx2::new(), a, b, out);
    }

    #[target_feature(enable = "avx2,popcnt")]
    fn count_overlap(a: &[Run], b: &[Run]) -> u32 {
        vector::count_overlap(Avx2::new(), a, b)
    }

    ListKernels { filter, count_common, merge, intersect_runs, count_overlap }
};

pub(super) static POPCNT: Kernels =
    kernels!(Popcnt, Words::<true>, scalar::KERNELS, POPCNT_BLOCKS, "popcnt");
pub(super) static AVX2: Kernels =
    kernels!(Avx2, Avx2::new(), AVX2_LISTS, AVX2_BLOCKS, "avx2", "popcnt");
pub(super) static AVX512BW: Kernels = kernels!(
    Avx512Bw,
    Avx512::with_tables(),
    AVX2_LISTS,
    AVX2_BLOCKS,
    "avx2",
    "avx512bw",
    "bmi2",
    "popcnt"
);
pub(super) static AVX512VPOPCNTDQ: Kernels = kernels!(
    Avx512Vpopcntdq,
    Avx512::with_vpopcntdq(),
    AVX2_LISTS,
    AVX2_BLOCKS,
    "avx2",
    "avx512bw",
    "avx512vpopcntdq",
    "bmi2",
    "popcnt"
);

/// The number of ones in each value of four bits, as a table for byte shuffles.
// SAFETY: any 16 bytes are a vector.
const NIBBLE_ONES: __m128i =
    unsafe { core::mem::transmute([0u8, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]) };
