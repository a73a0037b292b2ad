//! Arm's 128-bit vectors.

#[cfg(target_endian = "little")]
mod lanes;

use core::arch::aarch64::*;

use super::blocks::{self, BlockKernels, Line};
use super::simd::Simd;
use super::{Isa, Kernels, generic};

pub(super) static KERNELS: Kernels = Kernels {
    isa: Isa::Neon,
    is_supported: || true,
    count: |bytes| generic::count(Neon, bytes),
    skip: |bytes, filler| generic::skip(Neon, bytes, filler),
    combine: |op, target, others| generic::combine(Neon, op, target, others),
    #[cfg(target_endian = "little")]
    lists: &lanes::KERNELS,
    #[cfg(target_endian = "big")]
    lists: &super::lists::scalar::KERNELS,
    blocks: &BlockKernels {
        decode: |input, out| blocks::decode(Neon, input, out),
        reverse_bits: blocks::reverse_bits,
        count_prefix: |line, len| blocks::count_prefix(Neon, line, len),
        select_byte: blocks::select_byte,
    },
};

#[derive(Clone, Copy)]
struct Neon;

// SAFETY: the vector is 16 plain bytes.
unsafe impl Simd for Neon {
    type Vector = uint64x2_t;

    const COUNTS_NATIVELY: bool = true;

    #[inline(always)]
    fn splat(self, byte: u8) -> uint64x2_t {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe { vreinterpretq_u64_u8(vdupq_n_u8(byte)) }
    }

    #[inline(always)]
    fn and(self, a: uint64x2_t, b: uint64x2_t) -> uint64x2_t {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe { vandq_u64(a, b) }
    }

    #[inline(always)]
    fn or(self, a: uint64x2_t, b: uint64x2_t) -> uint64x2_t {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe { vorrq_u64(a, b) }
    }

    #[inline(always)]
    fn xor(self, a: uint64x2_t, b: uint64x2_t) -> uint64x2_t {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe { veorq_u64(a, b) }
    }

    #[inline(always)]
    fn and_not(self, a: uint64x2_t, b: uint64x2_t) -> uint64x2_t {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe { vbicq_u64(a, b) }
    }

    #[inline(always)]
    fn is_zero(self, a: uint64x2_t) -> bool {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe { vmaxvq_u32(vreinterpretq_u32_u64(a)) == 0 }
    }

    #[inline(always)]
    fn count<const N: usize>(self, vectors: [uint64x2_t; N]) -> uint64x2_t {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe {
            let mut bytes = vdupq_n_u8(0);
            for vector in vectors {
                bytes = vaddq_u8(bytes, vcntq_u8(vreinterpretq_u8_u64(vector)));
            }
            vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(bytes)))
        }
    }

    #[inline(always)]
    fn add(self, a: uint64x2_t, b: uint64x2_t) -> uint64x2_t {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe { vaddq_u64(a, b) }
    }

    #[inline(always)]
    fn sum(self, lanes: uint64x2_t) -> u64 {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe { vaddvq_u64(lanes) }
    }

    #[inline(always)]
    fn differing_bytes(self, line: &Line, filler: u8) -> u64 {
        const WEIGHTS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
        let mut mask = [0; 8];
        // SAFETY: this module is compiled only for targets with NEON. The loads read 16 and 64
        // bytes, and the store writes 8.
        unsafe {
            let (weights, fillers) = (vld1q_u8(WEIGHTS.as_ptr()), vdupq_n_u8(filler));
            let uint8x16x4_t(a, b, c, d) = vld1q_u8_x4(line.as_ptr());
            let [a, b, c, d] = [a, b, c, d].map(|part| vbicq_u8(weights, vceqq_u8(part, fillers)));
            let quarters = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
            vst1_u8(mask.as_mut_ptr(), vget_low_u8(vpaddq_u8(quarters, quarters)));
        }
        u64::from_le_bytes(mask)
    }
}
