//! 256-bit vectors.

use core::arch::x86_64::*;
use core::mem::MaybeUninit;

use super::NIBBLE_ONES;
use crate::kernel::Line;
use crate::kernel::simd::Simd;
use crate::page::span::One;

#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    #[target_feature(enable = "avx2")]
    pub(super) fn new() -> Self {
        Self(())
    }
}

// SAFETY: the vector is 32 plain bytes.
unsafe impl Simd for Avx2 {
    type Vector = __m256i;

    const COUNTS_NATIVELY: bool = false;

    #[inline(always)]
    fn splat(self, byte: u8) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_set1_epi8(byte as i8) }
    }

    #[inline(always)]
    fn and(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_and_si256(a, b) }
    }

    #[inline(always)]
    fn or(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_or_si256(a, b) }
    }

    #[inline(always)]
    fn xor(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_xor_si256(a, b) }
    }

    #[inline(always)]
    fn and_not(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_andnot_si256(b, a) }
    }

    #[inline(always)]
    fn is_zero(self, a: __m256i) -> bool {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_testz_si256(a, a) == 1 }
    }

    #[inline(always)]
    fn count<const N: usize>(self, vectors: [__m256i; N]) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let (table, nibble) = (_mm256_broadcastsi128_si256(NIBBLE_ONES), self.splat(0x0f));
            let mut bytes = self.splat(0);
            for vector in vectors {
                let low = _mm256_shuffle_epi8(table, self.and(vector, nibble));
                let high =
                    _mm256_shuffle_epi8(table, self.and(_mm256_srli_epi16::<4>(vector), nibble));
                bytes = _mm256_add_epi8(bytes, _mm256_add_epi8(low, high));
            }
            _mm256_sad_epu8(bytes, self.splat(0))
        }
    }

    #[inline(always)]
    fn add(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_add_epi64(a, b) }
    }

    #[inline(always)]
    fn sum(self, lanes: __m256i) -> u64 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let pair =
                _mm_add_epi64(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256::<1>(lanes));
            (_mm_cvtsi128_si64(pair) + _mm_extract_epi64::<1>(pair)) as u64
        }
    }

    #[inline(always)]
    fn differing_bytes(self, line: &Line, filler: u8) -> u64 {
        let ([low, high], fillers) = (self.load(line), self.splat(filler));
        // SAFETY: `self` proves AVX2.
        unsafe {
            let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, fillers)) as u32;
            let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, fillers)) as u32;
            !(u64::from(high) << 32 | u64::from(low))
        }
    }

    #[inline(always)]
    fn store_offsets(self, bit_offsets: &[u16; 8], base: u16, out: &mut [One; 8]) {
        // SAFETY: `self` proves AVX2, and both arrays are 16 bytes.
        unsafe {
            let bit_offsets = _mm_loadu_si128(bit_offsets.as_ptr().cast());
            let offsets = _mm_add_epi16(bit_offsets, _mm_set1_epi16(base as i16));
            _mm_storeu_si128(out.as_mut_ptr().cast(), offsets);
        }
    }

    #[inline(always)]
    unsafe fn stream<const N: usize>(self, vectors: [__m256i; N], out: &mut [MaybeUninit<u8>]) {
        let start = out.as_mut_ptr().cast::<__m256i>();
        if out.len() != N * Self::BYTES || !start.is_aligned() {
            return self.store(vectors, out);
        }
        for (index, &vector) in vectors.iter().enumerate() {
            // SAFETY: `self` proves AVX2, `out` is `N` aligned vectors, and the caller fences.
            unsafe { _mm256_stream_si256(start.add(index), vector) };
        }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        // SAFETY: `self` proves AVX2, and a prefetch of any address is harmless.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
    }

    #[inline(always)]
    fn fence(self) {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm_sfence() };
    }
}
