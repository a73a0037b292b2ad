//! Kernels for x86-64 with AVX-512 VBMI: 64 registers, or 48 packed bytes, at a time.
//!
//! VBMI picks bit fields out of a lane in one instruction, which halves the cost of a merge.

use core::arch::x86_64::*;

use super::first_chunks;
use crate::kernel::{GROUP, portable};

/// The bytes of a vector that packed registers fill.
const PACKED: __mmask64 = (1 << 48) - 1;

const RANKS: [u8; 64] = groups(1, 1);
const SPREAD: [u8; 64] = groups(8, 6);
const GATHER: [u8; 64] = groups(3, 4);

/// A permutation that takes `len` consecutive bytes from every `stride`th one on.
const fn groups(len: u8, stride: u8) -> [u8; 64] {
    let (mut sources, mut at) = ([0; 64], 0);
    while at < 64 {
        sources[at as usize] = at / len * stride + at % len;
        at += 1;
    }
    sources
}

#[inline]
#[target_feature(enable = "avx512vbmi")]
fn load(bytes: &[u8; 64]) -> __m512i {
    // SAFETY: reads the 64 bytes of the array, at any alignment.
    unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx512vbmi")]
fn store(bytes: &mut [u8; 64], vector: __m512i) {
    // SAFETY: writes the 64 bytes of the array, at any alignment.
    unsafe { _mm512_storeu_si512(bytes.as_mut_ptr().cast(), vector) }
}

/// Spreads 64 six-bit registers over 64 bytes.
#[inline]
#[target_feature(enable = "avx512vbmi")]
fn load_packed(packed: &[u8; 48]) -> __m512i {
    _mm512_and_si512(load_fields(packed, [0, 6, 12, 18, 24, 30, 36, 42]), _mm512_set1_epi8(0x3f))
}

/// Gives each 64-bit lane six packed bytes, and then each of its bytes the eight bits from a start on.
#[inline]
#[target_feature(enable = "avx512vbmi")]
fn load_fields(packed: &[u8; 48], starts: [u8; 8]) -> __m512i {
    // SAFETY: the mask limits the read to the 48 bytes of the array.
    let bytes = unsafe { _mm512_maskz_loadu_epi8(PACKED, packed.as_ptr().cast()) };
    let lanes = _mm512_permutexvar_epi8(load(&SPREAD), bytes);
    _mm512_multishift_epi64_epi8(_mm512_set1_epi64(i64::from_le_bytes(starts)), lanes)
}

#[target_feature(enable = "avx512vbmi")]
pub(super) fn unpack(cells: &mut [u8], packed: &[u8]) {
    let ((cells, cell_tail), (packed, packed_tail)) = (cells.as_chunks_mut(), packed.as_chunks());
    for (cells, packed) in cells.iter_mut().zip(packed) {
        store(cells, load_packed(packed));
    }
    portable::unpack(cell_tail, packed_tail);
}

#[target_feature(enable = "avx512vbmi")]
pub(super) fn raise_packed(cells: &mut [u8], packed: &[u8]) {
    let ((cells, cell_tail), (packed, packed_tail)) = (cells.as_chunks_mut(), packed.as_chunks());
    for (cells, packed) in cells.iter_mut().zip(packed) {
        store(cells, _mm512_max_epu8(load(cells), load_packed(packed)));
    }
    portable::raise_packed(cell_tail, packed_tail);
}

/// Registers are compared at the top of their bytes, where the two bits below cannot decide.
#[target_feature(enable = "avx512vbmi")]
pub(super) fn raise_packed_group(cells: &mut [u8], packed: [&[u8]; GROUP]) {
    let (cells, cell_tail) = cells.as_chunks_mut();
    let len = cells.len();
    let sources = first_chunks(packed, len);
    for at in 0..len {
        let mut highest = _mm512_setzero_si512();
        for source in sources {
            let fields = load_fields(&source[at], [62, 4, 10, 16, 22, 28, 34, 40]);
            highest = _mm512_max_epu8(highest, fields);
        }
        let ranks = _mm512_and_si512(_mm512_srli_epi16::<2>(highest), _mm512_set1_epi8(0x3f));
        let raised = _mm512_max_epu8(load(&cells[at]), ranks);
        store(&mut cells[at], raised);
    }
    packed.iter().for_each(|packed| portable::raise_packed(cell_tail, &packed[len * 48..]));
}

#[target_feature(enable = "avx512vbmi")]
pub(super) fn pack(packed: &mut [u8], cells: &[u8]) {
    let (packed, packed_tail) = packed.as_chunks_mut::<48>();
    let (cells, cell_tail) = cells.as_chunks();
    for (packed, cells) in packed.iter_mut().zip(cells) {
        // Two multiply-adds gather four registers into the low 24 bits of a 32-bit lane.
        let pairs = _mm512_maddubs_epi16(load(cells), _mm512_set1_epi16(0x4001));
        let quads = _mm512_madd_epi16(pairs, _mm512_set1_epi32(0x1000_0001));
        let bytes = _mm512_permutexvar_epi8(load(&GATHER), quads);
        // SAFETY: the mask limits the write to the 48 bytes of the array.
        unsafe { _mm512_mask_storeu_epi8(packed.as_mut_ptr().cast(), PACKED, bytes) };
    }
    portable::pack(packed_tail, cell_tail);
}

#[target_feature(enable = "avx512vbmi")]
pub(super) fn raise(cells: &mut [u8], other: &[u8]) {
    portable::raise(cells, other);
}

#[target_feature(enable = "avx512vbmi")]
pub(super) fn join_ultra(cells: &mut [u8], other: &[u8]) {
    portable::join_ultra(cells, other);
}

#[target_feature(enable = "avx512vbmi")]
pub(super) fn min_max(cells: &[u8]) -> (u8, u8) {
    portable::min_max(cells)
}

#[target_feature(enable = "avx512vbmi")]
pub(super) fn count(cells: &[u8], rank: u8) -> u32 {
    let (cells, tail) = cells.as_chunks();
    let (zero, one) = (_mm512_setzero_si512(), _mm512_set1_epi8(1));
    let mut equal = zero;
    for cells in cells {
        let matches = _mm512_cmpeq_epi8_mask(load(cells), _mm512_set1_epi8(rank as i8));
        equal = _mm512_mask_add_epi8(equal, matches, equal, one);
    }
    _mm512_reduce_add_epi64(_mm512_sad_epu8(equal, zero)) as u32 + portable::count(tail, rank)
}

#[target_feature(enable = "avx512vbmi")]
pub(super) fn sum_weights(cells: &[u8], base: u8) -> u32 {
    const HALVING: i64 = 0x0102_0408_1020_4080;
    let high_bytes = _mm512_setr_epi64(HALVING, 0, 0, 0, 0, 0, 0, 0);
    let low_bytes = _mm512_setr_epi64(0, HALVING, 0, 0, 0, 0, 0, 0);
    let zero = _mm512_setzero_si512();
    // A table has room for every rank, so it can be moved to the window once and for all.
    let steps = _mm512_subs_epu8(load(&RANKS), _mm512_set1_epi8(base as i8));
    let from_base = !0 << base;
    let high_bytes = _mm512_maskz_permutexvar_epi8(from_base, steps, high_bytes);
    let low_bytes = _mm512_maskz_permutexvar_epi8(from_base, steps, low_bytes);

    let (cells, tail) = cells.as_chunks();
    let (mut high, mut low) = (zero, zero);
    for cells in cells {
        let sum_of = |table| _mm512_sad_epu8(_mm512_permutexvar_epi8(load(cells), table), zero);
        high = _mm512_add_epi64(high, sum_of(high_bytes));
        low = _mm512_add_epi64(low, sum_of(low_bytes));
    }
    let sums = _mm512_add_epi64(_mm512_slli_epi64::<8>(high), low);
    _mm512_reduce_add_epi64(sums) as u32 + portable::sum_weights(tail, base)
}
