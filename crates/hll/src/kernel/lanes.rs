//! Vector comparison and prefetch for the 16-bit words of a sparse list.
//!
//! They are too short to be worth a choice at run time, so they use only what every x86-64 or
//! AArch64 has.

/// The words that are compared at once.
pub(crate) const LANES: usize = 32;

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
pub(crate) use self::neon::at_least;
#[cfg(not(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(target_arch = "aarch64", target_feature = "neon")
)))]
pub(crate) use self::portable::at_least;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(crate) use self::sse2::at_least;

/// Hints that a word, which need not exist, will be read soon.
#[inline(always)]
pub(crate) fn prefetch(words: &[u16], at: usize) {
    let _address = words.as_ptr().wrapping_add(at);
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: the target has SSE, and a prefetch of any address is harmless.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

#[cfg(any(
    test,
    not(any(
        all(target_arch = "x86_64", target_feature = "sse2"),
        all(target_arch = "aarch64", target_feature = "neon")
    ))
))]
mod portable {
    /// A mask whose bit `i` says whether `words[i]` is at least `key`.
    #[inline]
    pub(crate) fn at_least(words: &[u16; super::LANES], key: u16) -> u32 {
        words.iter().rev().fold(0, |mask, &word| mask << 1 | u32::from(word >= key))
    }
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sse2 {
    use core::arch::x86_64::*;

    #[inline(always)]
    pub(crate) fn at_least(words: &[u16; super::LANES], key: u16) -> u32 {
        // SAFETY: the target has SSE2, and both types are 64 plain bytes.
        unsafe {
            let (key, zero) = (_mm_set1_epi16(key.cast_signed()), _mm_setzero_si128());
            let [a, b, c, d] = core::mem::transmute::<[u16; super::LANES], [__m128i; 4]>(*words);
            // SSE2 compares only signed lanes, but it subtracts unsigned ones.
            let test = |words| _mm_cmpeq_epi16(_mm_subs_epu16(key, words), zero);
            let mask = |low, high| _mm_movemask_epi8(_mm_packs_epi16(test(low), test(high))) as u32;
            mask(a, b) | mask(c, d) << 16
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon {
    use core::arch::aarch64::*;

    #[inline(always)]
    pub(crate) fn at_least(words: &[u16; super::LANES], key: u16) -> u32 {
        // SAFETY: the target has NEON, and the load reads the 32 words of the array.
        unsafe {
            let (uint16x8x4_t(a, b, c, d), key) = (vld1q_u16_x4(words.as_ptr()), vdupq_n_u16(key));
            let weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
            let test = |words| vreinterpretq_u8_u16(vcgeq_u16(words, key));
            let bits = |low, high| vandq_u8(vuzp1q_u8(test(low), test(high)), weights);
            // Three rounds of adding neighbours gather each eight bits in a byte.
            let pairs = vpaddq_u8(bits(a, b), bits(c, d));
            let quads = vpaddq_u8(pairs, pairs);
            vgetq_lane_u32::<0>(vreinterpretq_u32_u8(vpaddq_u8(quads, quads)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_versions_compare_each_lane_without_sign() {
        for lane in 0..LANES {
            for key in [1, 0x7fff, 0x8000, u16::MAX] {
                for (above, below) in [(key, key - 1), (u16::MAX, 0)] {
                    let words = core::array::from_fn(|at| if at == lane { above } else { below });
                    let masks = [at_least(&words, key), portable::at_least(&words, key)];
                    assert_eq!(masks, [1 << lane; 2]);
                }
            }
        }
    }
}
