//! The ExaLogLog kernels, written once for every instruction set.
//!
//! Everything here is `#[inline(always)]` and avoids closures: an intrinsic becomes one instruction
//! only inside a function that is compiled with its target feature.

use super::simd::{LANES, Packed, Simd};
use crate::exa::register::{DEPTH, HISTORY};

#[inline(always)]
pub(super) fn join_exa<S: Simd>(simd: S, packed: &mut [u8], others: &[&[u8]]) {
    // Four at a time share the work of packing, and are few enough streams to be prefetched.
    let (groups, rest) = others.as_chunks::<4>();
    for group in groups {
        join_group(simd, packed, group);
    }
    for other in rest {
        join_group(simd, packed, &[other]);
    }
}

#[inline(always)]
fn join_group<S: Simd, const N: usize>(simd: S, packed: &mut [u8], group: &[&[u8]; N]) {
    let packed = packed.as_chunks_mut().0;
    let mut others: [&[Packed]; N] = [&[]; N];
    for (chunks, other) in others.iter_mut().zip(group) {
        *chunks = &other.as_chunks().0[..packed.len()];
    }
    for at in 0..packed.len() {
        let mut joined = simd.unpack(&packed[at]);
        for other in others {
            joined = join(simd, joined, simd.unpack(&other[at]));
        }
        simd.pack(&mut packed[at], joined);
    }
}

/// [`register::join`](crate::exa::register::join) in each lane.
#[inline(always)]
fn join<S: Simd>(simd: S, a: S::Vector, b: S::Vector) -> S::Vector {
    let (high, low, depth) = (simd.max(a, b), simd.min(a, b), simd.splat(DEPTH));
    let gap = simd.sub(simd.shr(high, depth), simd.shr(low, depth));
    simd.or(high, simd.and(simd.shr(seen(simd, low), gap), simd.splat(HISTORY)))
}

/// The history bits, and above them a one for the top value unless the register is unused.
#[inline(always)]
fn seen<S: Simd>(simd: S, registers: S::Vector) -> S::Vector {
    simd.or(simd.and(registers, simd.splat(HISTORY)), simd.min(registers, simd.splat(1 << DEPTH)))
}

/// Counts of the values that ExaLogLog registers have seen, with a row for each rank of a top
/// value.
pub(crate) struct ValueCounts {
    pub(crate) rows: [[u16; 8]; 64],
}

impl ValueCounts {
    /// The most registers whose sums are sure to fit.
    pub(crate) const CAPACITY: usize = 8192;
    /// The columns that count the values seen at the row's rank, and at each of the five below.
    pub(crate) const SEEN: [usize; 6] = [6, 2, 5, 1, 4, 0];
    /// The column that counts the values of the fifth rank below that are older than the history.
    pub(crate) const FORGOTTEN: usize = 3;
    /// The column that counts the registers.
    pub(crate) const REGISTERS: usize = 7;

    pub(crate) const fn new() -> Self {
        Self { rows: [[0; 8]; 64] }
    }
}

#[inline(always)]
pub(super) fn count_exa_values<S: Simd>(simd: S, packed: &[u8], value_counts: &mut ValueCounts) {
    /// Vectors prepared at a time, so that their lanes are read back from memory and not extracted.
    const BATCH: usize = 16;
    let mut prepared = [[[0; LANES]; 3]; BATCH];
    for batch in packed.as_chunks().0.chunks(BATCH) {
        for (prepared, packed) in prepared.iter_mut().zip(batch) {
            let registers = simd.unpack(packed);
            let top = simd.add(simd.shr(registers, simd.splat(DEPTH)), simd.splat(3));
            // Give each rank a nibble, and count its ones.
            let offset = simd.and(top, simd.splat(3));
            let bits = simd.shl(seen(simd, registers), offset);
            let pairs = simd.sub(bits, simd.field(bits, 1, 0x55_5555));
            let ones = simd.add(simd.field(pairs, 0, 0x33_3333), simd.field(pairs, 2, 0x33_3333));
            // Even nibbles make the first four columns, and odd ones the rest.
            let even = simd.or(simd.field(ones, 0, 0x0f_0f0f), simd.shl(offset, simd.splat(24)));
            let odd = simd.or(simd.field(ones, 4, 0x0f_0f0f), simd.splat(1 << 24));
            *prepared = [simd.lanes(simd.field(top, 2, 63)), simd.lanes(even), simd.lanes(odd)];
        }
        for [ranks, even, odd] in &prepared[..batch.len()] {
            for lane in 0..LANES {
                let row = &mut value_counts.rows[ranks[lane] as usize % 64];
                simd.add_bytes(row, even[lane], odd[lane]);
            }
        }
    }
}
