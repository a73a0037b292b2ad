//! Kernels for x86-64 with AVX2: 32 registers, or 24 packed bytes, at a time.

use core::arch::x86_64::*;

use super::first_chunks;
use crate::kernel::generic::{self, ValueCounts};
use crate::kernel::simd::{LANES, Packed, Simd};
use crate::kernel::{GROUP, portable};

#[inline]
#[target_feature(enable = "avx2")]
fn load(bytes: &[u8; 32]) -> __m256i {
    // SAFETY: reads the 32 bytes of the array, at any alignment.
    unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn store(bytes: &mut [u8; 32], vector: __m256i) {
    // SAFETY: writes the 32 bytes of the array, at any alignment.
    unsafe { _mm256_storeu_si256(bytes.as_mut_ptr().cast(), vector) }
}

/// Gives each 16-bit lane two of 32 six-bit registers: at bits 0..12 in even lanes, and 4..16 in odd ones.
#[inline]
#[target_feature(enable = "avx2")]
fn load_pairs(packed: &[u8; 24]) -> __m256i {
    const PAIRS: [u8; 32] = [
        0, 1, 1, 2, 3, 4, 4, 5, 6, 7, 7, 8, 9, 10, 10, 11, //
        4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11, 12, 13, 14, 14, 15,
    ];
    // SAFETY: reads bytes 8..24 and 0..16 of the array, at any alignment.
    let halves =
        unsafe { _mm256_loadu2_m128i(packed[8..].as_ptr().cast(), packed.as_ptr().cast()) };
    _mm256_shuffle_epi8(halves, load(&PAIRS))
}

/// Spreads such pairs over 32 bytes.
#[inline]
#[target_feature(enable = "avx2")]
fn spread(pairs: __m256i) -> __m256i {
    // Multiplying the even lanes by 16 lines them up.
    let pairs = _mm256_mullo_epi16(pairs, _mm256_set1_epi32(0x0001_0010));
    let first = _mm256_and_si256(_mm256_srli_epi16::<4>(pairs), _mm256_set1_epi16(0x003f));
    let second = _mm256_and_si256(_mm256_srli_epi16::<2>(pairs), _mm256_set1_epi16(0x3f00));
    _mm256_or_si256(first, second)
}

#[target_feature(enable = "avx2")]
pub(super) fn unpack(cells: &mut [u8], packed: &[u8]) {
    let ((cells, cell_tail), (packed, packed_tail)) = (cells.as_chunks_mut(), packed.as_chunks());
    for (cells, packed) in cells.iter_mut().zip(packed) {
        store(cells, spread(load_pairs(packed)));
    }
    portable::unpack(cell_tail, packed_tail);
}

#[target_feature(enable = "avx2")]
pub(super) fn raise_packed(cells: &mut [u8], packed: &[u8]) {
    let ((cells, cell_tail), (packed, packed_tail)) = (cells.as_chunks_mut(), packed.as_chunks());
    for (cells, packed) in cells.iter_mut().zip(packed) {
        store(cells, _mm256_max_epu8(load(cells), spread(load_pairs(packed))));
    }
    portable::raise_packed(cell_tail, packed_tail);
}

/// Registers are compared where they lie in their pairs, and only the highest are spread.
#[target_feature(enable = "avx2")]
pub(super) fn raise_packed_group(cells: &mut [u8], packed: [&[u8]; GROUP]) {
    let masks = [0x03f0_003f_u32, 0xfc00_0fc0].map(|mask| _mm256_set1_epi32(mask.cast_signed()));
    let (cells, cell_tail) = cells.as_chunks_mut();
    let len = cells.len();
    let sources = first_chunks(packed, len);
    for at in 0..len {
        let mut highest = [_mm256_setzero_si256(); 2];
        for source in sources {
            let pairs = load_pairs(&source[at]);
            highest[0] = _mm256_max_epu16(highest[0], _mm256_and_si256(pairs, masks[0]));
            highest[1] = _mm256_max_epu16(highest[1], _mm256_and_si256(pairs, masks[1]));
        }
        let raised =
            _mm256_max_epu8(load(&cells[at]), spread(_mm256_or_si256(highest[0], highest[1])));
        store(&mut cells[at], raised);
    }
    packed.iter().for_each(|packed| portable::raise_packed(cell_tail, &packed[len * 24..]));
}

#[target_feature(enable = "avx2")]
pub(super) fn pack(packed: &mut [u8], cells: &[u8]) {
    const TRIPLES: [u8; 32] = [
        0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0, //
        0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0,
    ];
    let (packed, packed_tail) = packed.as_chunks_mut::<24>();
    let (cells, cell_tail) = cells.as_chunks();
    for (packed, cells) in packed.iter_mut().zip(cells) {
        // Two multiply-adds gather four registers into the low 24 bits of a 32-bit lane.
        let pairs = _mm256_maddubs_epi16(load(cells), _mm256_set1_epi16(0x4001));
        let quads = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x1000_0001));
        let halves = _mm256_shuffle_epi8(quads, load(&TRIPLES));
        let bytes = _mm256_permutevar8x32_epi32(halves, _mm256_setr_epi32(0, 1, 2, 4, 2, 4, 5, 6));
        // SAFETY: writes bytes 8..24 and 0..16 of the array, at any alignment.
        unsafe {
            let start = packed.as_mut_ptr();
            _mm256_storeu2_m128i(start.add(8).cast(), start.cast(), bytes);
        }
    }
    portable::pack(packed_tail, cell_tail);
}

#[target_feature(enable = "avx2")]
pub(super) fn raise(cells: &mut [u8], other: &[u8]) {
    portable::raise(cells, other);
}

#[target_feature(enable = "avx2")]
pub(super) fn join_ultra(cells: &mut [u8], other: &[u8]) {
    portable::join_ultra(cells, other);
}

#[target_feature(enable = "avx2")]
pub(super) fn min_max(cells: &[u8]) -> (u8, u8) {
    portable::min_max(cells)
}

/// Adds up the four 64-bit lanes, whose total must fit in 32 bits.
#[inline]
#[target_feature(enable = "avx2")]
fn total(sums: __m256i) -> u32 {
    let sums = _mm_add_epi64(_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums));
    _mm_cvtsi128_si32(_mm_add_epi64(sums, _mm_srli_si128::<8>(sums))) as u32
}

#[target_feature(enable = "avx2")]
pub(super) fn count(cells: &[u8], rank: u8) -> u32 {
    let (cells, tail) = cells.as_chunks();
    let (zero, wanted) = (_mm256_setzero_si256(), _mm256_set1_epi8(rank as i8));
    let mut equal = zero;
    for cells in cells {
        equal = _mm256_sub_epi8(equal, _mm256_cmpeq_epi8(load(cells), wanted));
    }
    total(_mm256_sad_epu8(equal, zero)) + portable::count(tail, rank)
}

#[target_feature(enable = "avx2")]
pub(super) fn sum_weights(cells: &[u8], base: u8) -> u32 {
    const HALVING: i64 = 0x0102_0408_1020_4080;
    let high_bytes = _mm256_setr_epi64x(HALVING, 0, HALVING, 0);
    let low_bytes = _mm256_setr_epi64x(0, HALVING, 0, HALVING);
    let zero = _mm256_setzero_si256();

    let (cells, tail) = cells.as_chunks();
    let (mut high, mut low) = (zero, zero);
    for cells in cells {
        // Outside the window the addition sets the top bit, for which a lookup gives zero.
        let steps = _mm256_sub_epi8(load(cells), _mm256_set1_epi8(base as i8));
        let steps = _mm256_adds_epu8(steps, _mm256_set1_epi8(0x70));
        let sum_of = |table| _mm256_sad_epu8(_mm256_shuffle_epi8(table, steps), zero);
        high = _mm256_add_epi64(high, sum_of(high_bytes));
        low = _mm256_add_epi64(low, sum_of(low_bytes));
    }
    (total(high) << 8) + total(low) + portable::sum_weights(tail, base)
}

#[target_feature(enable = "avx2")]
pub(super) fn join_exa(packed: &mut [u8], others: &[&[u8]]) {
    generic::join_exa(Avx2(()), packed, others);
}

#[target_feature(enable = "avx2")]
pub(super) fn count_exa_values(packed: &[u8], value_counts: &mut ValueCounts) {
    generic::count_exa_values(Avx2(()), packed, value_counts);
}

/// Made only inside functions that enable AVX2.
#[derive(Clone, Copy)]
struct Avx2(());

macro_rules! lanewise {
    ($($name:ident => $intrinsic:ident,)+) => {$(
        #[inline(always)]
        fn $name(self, a: __m256i, b: __m256i) -> __m256i {
            // SAFETY: `self` proves AVX2.
            unsafe { $intrinsic(a, b) }
        }
    )+};
}

impl Simd for Avx2 {
    type Vector = __m256i;

    lanewise! {
        and => _mm256_and_si256,
        or => _mm256_or_si256,
        add => _mm256_add_epi32,
        sub => _mm256_sub_epi32,
        min => _mm256_min_epu32,
        max => _mm256_max_epu32,
        shl => _mm256_sllv_epi32,
        shr => _mm256_srlv_epi32,
    }

    #[inline(always)]
    fn splat(self, value: u32) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_set1_epi32(value.cast_signed()) }
    }

    #[inline(always)]
    fn lanes(self, vector: __m256i) -> [u32; LANES] {
        // SAFETY: both types are 32 plain bytes.
        unsafe { core::mem::transmute(vector) }
    }

    #[inline(always)]
    fn unpack(self, packed: &Packed) -> __m256i {
        const WORDS: [u8; 32] = [
            0, 1, 2, 3, 3, 4, 5, 6, 7, 8, 9, 10, 10, 11, 12, 13, //
            2, 3, 4, 5, 5, 6, 7, 8, 9, 10, 11, 12, 12, 13, 14, 15,
        ];
        // SAFETY: `self` proves AVX2, and the load reads bytes 12..28 and 0..16 of the array.
        unsafe {
            let halves = _mm256_loadu2_m128i(packed[12..].as_ptr().cast(), packed.as_ptr().cast());
            let words = _mm256_shuffle_epi8(halves, load(&WORDS));
            self.and(self.shr(words, _mm256_set1_epi64x(4 << 32)), self.splat((1 << 28) - 1))
        }
    }

    #[inline(always)]
    fn pack(self, packed: &mut Packed, registers: __m256i) {
        const SEVENS: [u8; 32] = [
            0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 0x80, 0x80, //
            0x80, 0x80, 0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14,
        ];
        // SAFETY: `self` proves AVX2, and the stores write bytes 0..16 and 12..28 of the array.
        unsafe {
            let even = self.and(registers, _mm256_set1_epi64x(u32::MAX.into()));
            let pairs = self.or(even, _mm256_srli_epi64::<4>(_mm256_xor_si256(registers, even)));
            let halves = _mm256_shuffle_epi8(pairs, load(&SEVENS));
            let (low, high) =
                (_mm256_castsi256_si128(halves), _mm256_extracti128_si256::<1>(halves));
            let start = packed.as_mut_ptr();
            _mm_storeu_si128(start.cast(), low);
            _mm_storeu_si128(start.add(12).cast(), _mm_or_si128(_mm_srli_si128::<12>(low), high));
        }
    }

    #[inline(always)]
    fn add_bytes(self, sums: &mut [u16; 8], low: u32, high: u32) {
        let sums = sums.as_mut_ptr().cast();
        // SAFETY: `self` proves AVX2, and the array has 16 bytes.
        unsafe {
            let words = _mm_cvtepu8_epi16(_mm_setr_epi32(low as i32, high as i32, 0, 0));
            _mm_storeu_si128(sums, _mm_add_epi16(_mm_loadu_si128(sums), words));
        }
    }
}
