//! Sixteen offsets in two 128-bit vectors. The loads take the lanes to be little-endian.

use core::arch::aarch64::*;
use core::mem::transmute;

use super::Neon;
use crate::kernel::lists::ListKernels;
use crate::kernel::lists::vector::{self, Block, COMPRESS, Lanes, RUN_LANES};
use crate::page::span::{Run, Span};

pub(super) static KERNELS: ListKernels = ListKernels {
    filter: |a, b, common, out| vector::filter(Neon, a, b, common, out),
    count_common: |a, b| vector::count_common(Neon, a, b),
    merge: |a, b, common, out| vector::merge(Neon, a, b, common, out),
    intersect_runs: |a, b, out| vector::intersect_runs(Neon, a, b, out),
    count_overlap: |a, b| vector::count_overlap(Neon, a, b),
};

type Pair = [uint16x8_t; 2];

/// One bit for each lane, which is all ones or all zeros.
#[inline(always)]
fn mask([low, high]: Pair) -> u16 {
    // SAFETY: this module is compiled only for targets with NEON, and the array has eight lanes.
    unsafe {
        let weights = vld1q_u16([1, 2, 4, 8, 16, 32, 64, 128].as_ptr());
        vaddvq_u16(vorrq_u16(vandq_u16(low, weights), vshlq_n_u16::<8>(vandq_u16(high, weights))))
    }
}

/// Sorts lanes that rise and then fall, by four rounds of comparing the halves and interleaving.
#[inline(always)]
fn sort_bitonic([mut a, mut b]: Pair) -> Pair {
    for _ in 0..4 {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe {
            let (low, high) = (vminq_u16(a, b), vmaxq_u16(a, b));
            (a, b) = (vzip1q_u16(low, high), vzip2q_u16(low, high));
        }
    }
    [a, b]
}

impl Lanes for Neon {
    type Vector = Pair;

    #[inline(always)]
    fn load_block(self, block: &Block) -> Pair {
        // SAFETY: both types are 32 plain bytes.
        unsafe { transmute::<Block, Pair>(*block) }
    }

    #[inline(always)]
    fn store_block(self, vector: Pair, out: &mut Block) {
        // SAFETY: both types are 32 plain bytes.
        *out = unsafe { transmute::<Pair, Block>(vector) };
    }

    #[inline(always)]
    fn matches(self, a: Pair, b: &Block) -> u16 {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe {
            let mut hits = [vdupq_n_u16(0); 2];
            for &one in b {
                let one = vdupq_n_u16(u16::from_le_bytes(one));
                hits = [0, 1].map(|half| vorrq_u16(hits[half], vceqq_u16(a[half], one)));
            }
            mask(hits)
        }
    }

    #[inline(always)]
    fn equal(self, a: Pair, b: Pair) -> u16 {
        // SAFETY: this module is compiled only for targets with NEON.
        mask(unsafe { [vceqq_u16(a[0], b[0]), vceqq_u16(a[1], b[1])] })
    }

    /// Batcher's bitonic network.
    #[inline(always)]
    fn merge(self, a: Pair, b: Pair) -> (Pair, Pair) {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe {
            let b = [vrev64q_u16(b[1]), vrev64q_u16(b[0])].map(|half| vextq_u16::<4>(half, half));
            (
                sort_bitonic([vminq_u16(a[0], b[0]), vminq_u16(a[1], b[1])]),
                sort_bitonic([vmaxq_u16(a[0], b[0]), vmaxq_u16(a[1], b[1])]),
            )
        }
    }

    #[inline(always)]
    fn compress(self, vector: Pair, mask: u16, out: &mut Block) {
        let mut at = 0;
        for (half, mask) in vector.into_iter().zip(mask.to_le_bytes()) {
            let (shuffle, slots) = (&COMPRESS[usize::from(mask)], &mut out[at..at + 8]);
            // SAFETY: this module is compiled only for targets with NEON, and `shuffle` and `slots`
            // are 16 bytes each.
            unsafe {
                let packed = vqtbl1q_u8(vreinterpretq_u8_u16(half), vld1q_u8(shuffle.as_ptr()));
                vst1q_u8(slots.as_mut_ptr().cast(), packed);
            }
            at += mask.count_ones() as usize;
        }
    }

    #[inline(always)]
    fn overlaps(self, a: &[Run], b: &[Run]) -> [u32; RUN_LANES] {
        let (mut starts, mut ends) = ([0; RUN_LANES], [0; RUN_LANES]);
        for (lane, run) in a.iter().take(RUN_LANES).enumerate() {
            (starts[lane], ends[lane]) = (run.start(), run.end());
        }
        // SAFETY: this module is compiled only for targets with NEON, and both types are 32 plain
        // bytes.
        unsafe {
            let [starts, ends] = [starts, ends].map(|x| transmute::<[u32; 8], [uint32x4_t; 2]>(x));
            let mut sums = [vdupq_n_u32(0); 2];
            for run in b {
                let (start, end) = (vdupq_n_u32(run.start()), vdupq_n_u32(run.end()));
                sums = [0, 1].map(|half| {
                    let (start, end) = (vmaxq_u32(starts[half], start), vminq_u32(ends[half], end));
                    vaddq_u32(sums[half], vqsubq_u32(end, start))
                });
            }
            transmute::<[uint32x4_t; 2], [u32; RUN_LANES]>(sums)
        }
    }
}
