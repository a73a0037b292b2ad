//! Sixteen offsets in a 256-bit vector.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::avx2::Avx2;
use crate::kernel::lists::vector::{Block, COMPRESS, Lanes, RUN_LANES};
use crate::page::span::Run;

impl Avx2 {
    /// One bit for each lane, which is all ones or all zeros.
    #[inline(always)]
    fn mask(self, lanes: __m256i) -> u16 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let high = _mm256_extracti128_si256::<1>(lanes);
            _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(lanes), high)) as u16
        }
    }

    /// Each even lane changes places with the next.
    #[inline(always)]
    fn swap_neighbours(self, lanes: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_or_si256(_mm256_slli_epi32::<16>(lanes), _mm256_srli_epi32::<16>(lanes)) }
    }

    /// Each run as two signed halves: the zeros before it and the zeros after it, each less 2^15.
    /// The larger halves of two runs are then those of their overlap. Missing runs have no ones.
    #[inline(always)]
    fn load_margins(self, runs: &[Run]) -> __m256i {
        // SAFETY: `self` proves AVX2. The mask has no more lanes than the slice has runs, and the
        // lanes that it leaves out are not read. The load needs no alignment.
        unsafe {
            let len = _mm256_set1_epi32(runs.len().min(RUN_LANES) as i32);
            let present = _mm256_cmpgt_epi32(len, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
            let runs = _mm256_maskload_epi32(runs.as_ptr().cast(), present);
            let first_and_last = _mm256_add_epi16(runs, _mm256_slli_epi32::<16>(runs));
            let margins = _mm256_xor_si256(first_and_last, _mm256_set1_epi32(0x7fff_8000));
            _mm256_blendv_epi8(_mm256_set1_epi16(i16::MAX), margins, present)
        }
    }
}

impl Lanes for Avx2 {
    type Vector = __m256i;

    #[inline(always)]
    fn load_block(self, block: &Block) -> __m256i {
        // SAFETY: `self` proves AVX2, and a block is 32 bytes.
        unsafe { _mm256_loadu_si256(block.as_ptr().cast()) }
    }

    #[inline(always)]
    fn store_block(self, vector: __m256i, out: &mut Block) {
        // SAFETY: `self` proves AVX2, and a block is 32 bytes.
        unsafe { _mm256_storeu_si256(out.as_mut_ptr().cast(), vector) }
    }

    #[inline(always)]
    fn matches(self, a: __m256i, b: &Block) -> u16 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            // Two offsets can be broadcast by a load alone, and meet every lane either way round.
            let swapped = self.swap_neighbours(a);
            let (mut straight, mut crossed) = (_mm256_setzero_si256(), _mm256_setzero_si256());
            for &pair in b.as_flattened().as_chunks().0 {
                let pair = _mm256_set1_epi32(i32::from_le_bytes(pair));
                straight = _mm256_or_si256(straight, _mm256_cmpeq_epi16(a, pair));
                crossed = _mm256_or_si256(crossed, _mm256_cmpeq_epi16(swapped, pair));
            }
            self.mask(_mm256_or_si256(straight, self.swap_neighbours(crossed)))
        }
    }

    #[inline(always)]
    fn equal(self, a: __m256i, b: __m256i) -> u16 {
        // SAFETY: `self` proves AVX2.
        self.mask(unsafe { _mm256_cmpeq_epi16(a, b) })
    }

    /// Batcher's bitonic network. Its first round splits the lower half from the higher, and each
    /// of those is then sorted in its own 128 bits, by four rounds of comparing and interleaving.
    #[inline(always)]
    fn merge(self, a: __m256i, b: __m256i) -> (__m256i, __m256i) {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let reverse = _mm_setr_epi8(14, 15, 12, 13, 10, 11, 8, 9, 6, 7, 4, 5, 2, 3, 0, 1);
            let b = _mm256_shuffle_epi8(b, _mm256_broadcastsi128_si256(reverse));
            let b = _mm256_permute2x128_si256::<0x01>(b, b);
            let (low, high) = (_mm256_min_epu16(a, b), _mm256_max_epu16(a, b));
            let mut a = _mm256_permute2x128_si256::<0x20>(low, high);
            let mut b = _mm256_permute2x128_si256::<0x31>(low, high);
            for _ in 0..4 {
                let (low, high) = (_mm256_min_epu16(a, b), _mm256_max_epu16(a, b));
                (a, b) = (_mm256_unpacklo_epi16(low, high), _mm256_unpackhi_epi16(low, high));
            }
            (_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b))
        }
    }

    #[inline(always)]
    fn compress(self, vector: __m256i, mask: u16, out: &mut Block) {
        let [low, high] = mask.to_le_bytes().map(usize::from);
        // SAFETY: `self` proves AVX2. A shuffle is 16 bytes, and each store writes eight lanes from
        // lane 8 at the latest.
        unsafe {
            let shuffles =
                _mm256_loadu2_m128i(COMPRESS[high].as_ptr().cast(), COMPRESS[low].as_ptr().cast());
            let packed = _mm256_shuffle_epi8(vector, shuffles);
            let out = out.as_mut_ptr();
            _mm_storeu_si128(out.cast(), _mm256_castsi256_si128(packed));
            let after = out.add(low.count_ones() as usize);
            _mm_storeu_si128(after.cast(), _mm256_extracti128_si256::<1>(packed));
        }
    }

    #[inline(always)]
    fn overlaps(self, a: &[Run], b: &[Run]) -> [u32; RUN_LANES] {
        let (a, b) = (self.load_margins(a), self.load_margins(b));
        // SAFETY: `self` proves AVX2, and both types are 32 plain bytes.
        unsafe {
            let (zero, minus_one) = (_mm256_setzero_si256(), _mm256_set1_epi16(-1));
            let mut sums = zero;
            for mut b in [b, _mm256_permute2x128_si256::<0x01>(b, b)] {
                for _ in 0..4 {
                    // What the two margins leave of the page, which is negative if they cross.
                    let ones = _mm256_madd_epi16(_mm256_max_epi16(a, b), minus_one);
                    sums = _mm256_add_epi32(sums, _mm256_max_epi32(ones, zero));
                    b = _mm256_shuffle_epi32::<0b00_11_10_01>(b);
                }
            }
            transmute::<__m256i, [u32; RUN_LANES]>(sums)
        }
    }
}
