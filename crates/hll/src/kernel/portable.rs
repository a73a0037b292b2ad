//! Kernels for any processor.
//!
//! The vector back ends finish their tails with these, and inline the ones that the compiler
//! vectorises well.

use core::array::from_fn;

use super::simd::{LANES, Packed, Simd};
use super::{Isa, Kernels, WINDOW, generic};
use crate::exa::register;
use crate::registers::ultra;

pub(super) static KERNELS: Kernels = Kernels {
    isa: Isa::Portable,
    is_supported: || true,
    unpack,
    pack,
    raise_packed,
    raise_packed_group: |cells, group| group.iter().for_each(|packed| raise_packed(cells, packed)),
    raise,
    join_ultra,
    min_max,
    count,
    sum_weights,
    join_exa: |packed, others| generic::join_exa(Arrays, packed, others),
    count_exa_values: |packed, value_counts| {
        generic::count_exa_values(Arrays, packed, value_counts)
    },
};

/// Calls `apply` on each cell with its register in `packed`.
#[inline(always)]
fn zip_packed(cells: &mut [u8], packed: &[u8], apply: impl Fn(&mut u8, u8)) {
    for (cells, &[a, b, c]) in cells.as_chunks_mut::<4>().0.iter_mut().zip(packed.as_chunks().0) {
        let ranks = [a, a >> 6 | b << 2, b >> 4 | c << 4, c >> 2];
        for (cell, rank) in cells.iter_mut().zip(ranks) {
            apply(cell, rank & 0x3f);
        }
    }
}

pub(super) fn unpack(cells: &mut [u8], packed: &[u8]) {
    zip_packed(cells, packed, |cell, rank| *cell = rank);
}

pub(super) fn raise_packed(cells: &mut [u8], packed: &[u8]) {
    zip_packed(cells, packed, |cell, rank| *cell = rank.max(*cell));
}

pub(super) fn pack(packed: &mut [u8], cells: &[u8]) {
    for (bytes, &[a, b, c, d]) in packed.as_chunks_mut().0.iter_mut().zip(cells.as_chunks().0) {
        *bytes = [a | b << 6, b >> 2 | c << 4, c >> 4 | d << 2];
    }
}

#[inline(always)]
pub(super) fn raise(cells: &mut [u8], other: &[u8]) {
    for (cell, &rank) in cells.iter_mut().zip(other) {
        *cell = rank.max(*cell);
    }
}

#[inline(always)]
pub(super) fn join_ultra(cells: &mut [u8], other: &[u8]) {
    for (cell, &other) in cells.iter_mut().zip(other) {
        *cell = ultra::join(*cell, other);
    }
}

#[inline(always)]
pub(super) fn min_max(cells: &[u8]) -> (u8, u8) {
    cells.iter().fold((u8::MAX, 0), |(low, high), &cell| (low.min(cell), high.max(cell)))
}

#[inline(always)]
pub(super) fn count(cells: &[u8], rank: u8) -> u32 {
    // A block fits a 16-bit counter, and narrow counters fill more lanes.
    cells.iter().fold(0u16, |equal, &cell| equal + u16::from(cell == rank)).into()
}

pub(super) fn sum_weights(cells: &[u8], base: u8) -> u32 {
    const WEIGHTS: [u16; 256] = {
        let mut weights = [0; 256];
        let mut step = 0;
        while step < WINDOW as usize {
            weights[step] = 0x8000 >> step;
            step += 1;
        }
        weights
    };
    cells.iter().map(|cell| u32::from(WEIGHTS[usize::from(cell.wrapping_sub(base))])).sum()
}

/// A plain array as the vector.
#[derive(Clone, Copy)]
struct Arrays;

macro_rules! lanewise {
    ($($name:ident => $operation:expr,)+) => {$(
        #[inline(always)]
        fn $name(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
            from_fn(|lane| $operation(a[lane], b[lane]))
        }
    )+};
}

impl Simd for Arrays {
    type Vector = [u32; LANES];

    lanewise! {
        and => core::ops::BitAnd::bitand,
        or => core::ops::BitOr::bitor,
        add => u32::wrapping_add,
        sub => u32::wrapping_sub,
        min => u32::min,
        max => u32::max,
        shl => u32::wrapping_shl,
        shr => u32::unbounded_shr,
    }

    #[inline(always)]
    fn splat(self, value: u32) -> Self::Vector {
        [value; LANES]
    }

    #[inline(always)]
    fn lanes(self, vector: Self::Vector) -> [u32; LANES] {
        vector
    }

    #[inline(always)]
    fn unpack(self, packed: &Packed) -> Self::Vector {
        from_fn(|lane| register::read(packed, lane))
    }

    #[inline(always)]
    fn pack(self, packed: &mut Packed, registers: Self::Vector) {
        register::pack(packed, &registers);
    }

    #[inline(always)]
    fn add_bytes(self, sums: &mut [u16; 8], low: u32, high: u32) {
        let bytes = (u64::from(low) | u64::from(high) << 32).to_le_bytes();
        *sums = from_fn(|at| sums[at] + u16::from(bytes[at]));
    }
}
