//! Kernels for AArch64 with NEON: 64 registers, or 48 packed bytes, at a time.

use core::arch::aarch64::*;

use super::simd::{LANES, Packed, Simd};
use super::{GROUP, Isa, Kernels, generic, portable};

pub(super) static KERNELS: Kernels = Kernels {
    isa: Isa::Neon,
    unpack,
    pack,
    raise_packed,
    raise_packed_group,
    sum_weights,
    join_exa: |packed, others| generic::join_exa(Neon, packed, others),
    count_exa_values: |packed, value_counts| generic::count_exa_values(Neon, packed, value_counts),
    // The compiler vectorises the rest.
    ..portable::KERNELS
};

#[inline]
#[target_feature(enable = "neon")]
fn load(bytes: &[u8; 16]) -> uint8x16_t {
    // SAFETY: reads the 16 bytes of the array.
    unsafe { vld1q_u8(bytes.as_ptr()) }
}

/// Vector `k` gets the `k`th cell of every four.
#[inline]
#[target_feature(enable = "neon")]
fn load_quads(cells: &[u8; 64]) -> uint8x16x4_t {
    // SAFETY: reads the 64 bytes of the array.
    unsafe { vld4q_u8(cells.as_ptr()) }
}

#[inline]
#[target_feature(enable = "neon")]
fn store_quads(cells: &mut [u8; 64], quads: uint8x16x4_t) {
    // SAFETY: writes the 64 bytes of the array.
    unsafe { vst4q_u8(cells.as_mut_ptr(), quads) }
}

/// Vector `k` gets the `k`th register of every three bytes.
#[inline]
#[target_feature(enable = "neon")]
fn load_packed(packed: &[u8; 48]) -> uint8x16x4_t {
    // SAFETY: reads the 48 bytes of the array.
    let uint8x16x3_t(a, b, c) = unsafe { vld3q_u8(packed.as_ptr()) };
    let six_bits = vdupq_n_u8(0x3f);
    uint8x16x4_t(
        vandq_u8(a, six_bits),
        vandq_u8(vsliq_n_u8::<2>(vshrq_n_u8::<6>(a), b), six_bits),
        vandq_u8(vsliq_n_u8::<4>(vshrq_n_u8::<4>(b), c), six_bits),
        vshrq_n_u8::<2>(c),
    )
}

#[target_feature(enable = "neon")]
fn unpack(cells: &mut [u8], packed: &[u8]) {
    let ((cells, cell_tail), (packed, packed_tail)) = (cells.as_chunks_mut(), packed.as_chunks());
    for (cells, packed) in cells.iter_mut().zip(packed) {
        store_quads(cells, load_packed(packed));
    }
    portable::unpack(cell_tail, packed_tail);
}

#[target_feature(enable = "neon")]
fn raise_packed(cells: &mut [u8], packed: &[u8]) {
    let ((cells, cell_tail), (packed, packed_tail)) = (cells.as_chunks_mut(), packed.as_chunks());
    for (cells, packed) in cells.iter_mut().zip(packed) {
        let (old, new) = (load_quads(cells), load_packed(packed));
        let raised = uint8x16x4_t(
            vmaxq_u8(old.0, new.0),
            vmaxq_u8(old.1, new.1),
            vmaxq_u8(old.2, new.2),
            vmaxq_u8(old.3, new.3),
        );
        store_quads(cells, raised);
    }
    portable::raise_packed(cell_tail, packed_tail);
}

#[target_feature(enable = "neon")]
fn raise_packed_group(cells: &mut [u8], packed: [&[u8]; GROUP]) {
    for packed in packed {
        raise_packed(cells, packed);
    }
}

#[target_feature(enable = "neon")]
fn pack(packed: &mut [u8], cells: &[u8]) {
    let (packed, packed_tail) = packed.as_chunks_mut::<48>();
    let (cells, cell_tail) = cells.as_chunks();
    for (packed, cells) in packed.iter_mut().zip(cells) {
        let uint8x16x4_t(a, b, c, d) = load_quads(cells);
        let bytes = uint8x16x3_t(
            vsliq_n_u8::<6>(a, b),
            vsliq_n_u8::<4>(vshrq_n_u8::<2>(b), c),
            vsliq_n_u8::<2>(vshrq_n_u8::<4>(c), d),
        );
        // SAFETY: writes the 48 bytes of the array.
        unsafe { vst3q_u8(packed.as_mut_ptr(), bytes) };
    }
    portable::pack(packed_tail, cell_tail);
}

#[target_feature(enable = "neon")]
fn sum_weights(cells: &[u8], base: u8) -> u32 {
    let high_bytes = load(&[128, 64, 32, 16, 8, 4, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0]);
    let low_bytes = vextq_u8::<8>(high_bytes, high_bytes);

    let (cells, tail) = cells.as_chunks();
    let (mut high, mut low) = (vdupq_n_u16(0), vdupq_n_u16(0));
    for cells in cells {
        // A lookup outside the table gives zero.
        let steps = vsubq_u8(load(cells), vdupq_n_u8(base));
        high = vpadalq_u8(high, vqtbl1q_u8(high_bytes, steps));
        low = vpadalq_u8(low, vqtbl1q_u8(low_bytes, steps));
    }
    (vaddlvq_u16(high) << 8) + vaddlvq_u16(low) + portable::sum_weights(tail, base)
}

#[derive(Clone, Copy)]
struct Neon;

macro_rules! lanewise {
    ($($name:ident => $operation:expr,)+) => {$(
        #[inline(always)]
        fn $name(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
            // SAFETY: this module is compiled only for targets with NEON.
            unsafe { [$operation(a[0], b[0]), $operation(a[1], b[1])] }
        }
    )+};
}

impl Simd for Neon {
    type Vector = [uint32x4_t; 2];

    lanewise! {
        and => vandq_u32,
        or => vorrq_u32,
        add => vaddq_u32,
        sub => vsubq_u32,
        min => vminq_u32,
        max => vmaxq_u32,
        shl => |a, b| vshlq_u32(a, vreinterpretq_s32_u32(b)),
        // A count is a signed byte, so a long shift must not wrap around.
        shr => |a, b| vshlq_u32(a, vnegq_s32(vreinterpretq_s32_u32(vminq_u32(b, vdupq_n_u32(32))))),
    }

    #[inline(always)]
    fn splat(self, value: u32) -> Self::Vector {
        // SAFETY: this module is compiled only for targets with NEON.
        unsafe { [vdupq_n_u32(value); 2] }
    }

    #[inline(always)]
    fn lanes(self, vector: Self::Vector) -> [u32; LANES] {
        // SAFETY: both types are 32 plain bytes.
        unsafe { core::mem::transmute(vector) }
    }

    #[inline(always)]
    fn unpack(self, packed: &Packed) -> Self::Vector {
        const LOW: [u8; 16] = [0, 1, 2, 3, 3, 4, 5, 6, 7, 8, 9, 10, 10, 11, 12, 13];
        const HIGH: [u8; 16] = [2, 3, 4, 5, 5, 6, 7, 8, 9, 10, 11, 12, 12, 13, 14, 15];
        // SAFETY: the target has NEON, and the loads read bytes 0..16 and 12..28 of the array.
        unsafe {
            let low = vqtbl1q_u8(vld1q_u8(packed.as_ptr()), load(&LOW));
            let high = vqtbl1q_u8(vld1q_u8(packed[12..].as_ptr()), load(&HIGH));
            let words = [vreinterpretq_u32_u8(low), vreinterpretq_u32_u8(high)];
            let shifts = vreinterpretq_u32_u64(vdupq_n_u64(4 << 32));
            self.and(self.shr(words, [shifts; 2]), self.splat((1 << 28) - 1))
        }
    }

    #[inline(always)]
    fn pack(self, packed: &mut Packed, registers: Self::Vector) {
        const LOW: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 16, 17];
        const HIGH: [u8; 16] = [13, 14, 16, 17, 18, 19, 20, 21, 22, 24, 25, 26, 27, 28, 29, 30];
        // SAFETY: the target has NEON, and the stores write bytes 0..16 and 12..28 of the array.
        unsafe {
            let [low, high] = registers.map(|half| {
                let pairs = vreinterpretq_u64_u32(half);
                vreinterpretq_u8_u64(vsliq_n_u64::<28>(pairs, vshrq_n_u64::<32>(pairs)))
            });
            let (pairs, start) = (uint8x16x2_t(low, high), packed.as_mut_ptr());
            vst1q_u8(start, vqtbl2q_u8(pairs, load(&LOW)));
            vst1q_u8(start.add(12), vqtbl2q_u8(pairs, load(&HIGH)));
        }
    }

    #[inline(always)]
    fn add_bytes(self, sums: &mut [u16; 8], low: u32, high: u32) {
        // SAFETY: the target has NEON, and the array has eight words.
        unsafe {
            let bytes = vcreate_u8(u64::from(low) | u64::from(high) << 32);
            vst1q_u16(sums.as_mut_ptr(), vaddw_u8(vld1q_u16(sums.as_ptr()), bytes));
        }
    }
}
