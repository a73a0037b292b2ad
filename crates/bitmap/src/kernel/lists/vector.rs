//! The list kernels, a block of entries at a time, written once for every instruction set.
//!
//! Each step compares a block of one list with a block of the other, every entry with every entry,
//! and moves past the block that ends first, without a branch. Which entries to keep is noted in
//! masks, and they are moved together afterwards: a store whose address waits for a comparison
//! would hold up later loads, wherever speculative store bypass is disabled.
//!
//! As in `generic`, everything is `#[inline(always)]` and keeps intrinsics out of closures.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

use super::{Common, LANES};
use crate::page::MAX_ONES;
use crate::page::span::{self, One, Run, Span};

pub(in crate::kernel) type Block = [One; LANES];

/// The runs that are compared at once.
pub(in crate::kernel) const RUN_LANES: usize = 8;

/// Operations on sixteen offsets. In a mask, bit `i` stands for lane `i`. A value of the type is
/// proof that the processor has the instructions.
pub(in crate::kernel) trait Lanes: Copy {
    type Vector: Copy;

    fn load_block(self, block: &Block) -> Self::Vector;
    fn store_block(self, vector: Self::Vector, out: &mut Block);
    /// The lanes of `a` that equal any entry of `b`.
    fn matches(self, a: Self::Vector, b: &Block) -> u16;
    /// The lanes of `a` that equal the same lane of `b`.
    fn equal(self, a: Self::Vector, b: Self::Vector) -> u16;
    /// The lower and the higher half of two sorted vectors, each sorted.
    fn merge(self, a: Self::Vector, b: Self::Vector) -> (Self::Vector, Self::Vector);
    /// Stores the lanes in `mask` at the start of `out`, and anything after them.
    fn compress(self, vector: Self::Vector, mask: u16, out: &mut Block);
    /// For each run of `a`, how many of its ones are in `b`. Each has up to [`RUN_LANES`] runs.
    fn overlaps(self, a: &[Run], b: &[Run]) -> [u32; RUN_LANES];
}

/// For each mask of eight lanes, the byte shuffle that moves those lanes to the front.
pub(in crate::kernel) static COMPRESS: [[u8; 16]; 256] = {
    let mut table = [[0; 16]; 256];
    let mut mask = 0;
    while mask < 256 {
        let (mut lanes, mut at) = (mask, 0);
        while lanes != 0 {
            let byte = 2 * usize::trailing_zeros(lanes) as u8;
            (table[mask][at], table[mask][at + 1]) = (byte, byte + 1);
            (lanes, at) = (lanes & (lanes - 1), at + 2);
        }
        mask += 1;
    }
    table
};

#[inline(always)]
fn block_at(list: &[One], index: usize) -> &Block {
    list[index..].first_chunk().expect("a whole block follows")
}

#[inline(always)]
fn block_at_mut(list: &mut [One], index: usize) -> &mut Block {
    list[index..].first_chunk_mut().expect("a whole block follows")
}

/// The entries that one 64-bit mask stands for.
const GROUP: usize = 4 * LANES;

/// The mask of the first `len` entries of a group.
#[inline(always)]
fn first(len: usize) -> u64 {
    if len >= GROUP { u64::MAX } else { (1 << len) - 1 }
}

/// Moves the entries in `mask`, of the group from `at`, down to `kept`. Returns where they end.
#[inline(always)]
fn keep<L: Lanes>(lanes: L, slots: &mut [One], at: usize, mask: u64, mut kept: usize) -> usize {
    if mask != 0 {
        for block in 0..GROUP / LANES {
            let mask = (mask >> (block * LANES)) as u16;
            let vector = lanes.load_block(block_at(slots, at + block * LANES));
            lanes.compress(vector, mask, block_at_mut(slots, kept));
            kept += mask.count_ones() as usize;
        }
    }
    kept
}

/// A bit for each one of `a`, set if it is in `b`. Each list has at least one block.
#[inline(always)]
fn find_common<L: Lanes>(lanes: L, a: &[One], b: &[One], masks: &mut [[u8; 2]; MAX_ONES / LANES]) {
    assert!((LANES..=MAX_ONES).contains(&a.len()) && b.len() >= LANES);
    let (mut i, mut j, mut found) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        // The last block of a list overlaps the one before it, so that it needs no padding.
        let (x_end, y_end) = (a.len().min(i + LANES), b.len().min(j + LANES));
        let (x_last, y_last) = (a[x_end - 1].start(), b[y_end - 1].start());
        let (x, y) = (block_at(a, i.min(a.len() - LANES)), block_at(b, j.min(b.len() - LANES)));
        found |= lanes.matches(lanes.load_block(x), y);
        masks[i / LANES] = found.to_le_bytes();
        (i, found) = select_unpredictable(x_last <= y_last, (i + LANES, 0), (i, found));
        j = select_unpredictable(y_last <= x_last, j + LANES, j);
    }
    let last = &mut masks[(a.len() - 1) / LANES];
    *last = (u16::from_le_bytes(*last) >> (a.len().wrapping_neg() % LANES)).to_le_bytes();
}

#[inline(always)]
pub(in crate::kernel) fn filter<L: Lanes>(
    lanes: L,
    a: &[One],
    b: &[One],
    common: Common,
    out: &mut Vec<u8>,
) {
    let mut masks = [[0; 2]; MAX_ONES / LANES];
    find_common(lanes, a, b, &mut masks);
    let (start, flip) = (out.len(), if common == Common::Keep { 0 } else { u64::MAX });
    out.extend_from_slice(a.as_flattened());
    out.resize(start + a.len().next_multiple_of(GROUP) * size_of::<One>(), 0);
    let (slots, mut kept) = (out[start..].as_chunks_mut().0, 0);
    for (at, &mask) in (0..a.len()).step_by(GROUP).zip(masks.as_flattened().as_chunks().0) {
        kept =
            keep(lanes, slots, at, (u64::from_le_bytes(mask) ^ flip) & first(a.len() - at), kept);
    }
    out.truncate(start + kept * size_of::<One>());
}

#[inline(always)]
pub(in crate::kernel) fn count_common<L: Lanes>(lanes: L, a: &[One], b: &[One]) -> usize {
    let mut masks = [[0; 2]; MAX_ONES / LANES];
    find_common(lanes, a, b, &mut masks);
    let mut count = 0;
    for &mask in &masks.as_flattened().as_chunks().0[..a.len().div_ceil(GROUP)] {
        count += u64::from_le_bytes(mask).count_ones() as usize;
    }
    count
}

/// A list, padded without end by the highest offset, which sorts to the end of a merge and is cut
/// off there.
struct Padded<'a> {
    whole: &'a [Block],
    rest: [Block; 2],
}

impl<'a> Padded<'a> {
    #[inline(always)]
    fn new(list: &'a [One]) -> Self {
        let (whole, tail) = list.as_chunks();
        let mut rest = [[[0xff; 2]; LANES]; 2];
        rest[0][..tail.len()].copy_from_slice(tail);
        Self { whole, rest }
    }

    #[inline(always)]
    fn block(&self, index: usize) -> &Block {
        self.whole.get(index).unwrap_or(&self.rest[usize::from(index > self.whole.len())])
    }
}

#[inline(always)]
pub(in crate::kernel) fn merge<L: Lanes>(
    lanes: L,
    a: &[One],
    b: &[One],
    common: Common,
    out: &mut Vec<u8>,
) {
    let len = a.len() + b.len();
    let (a, b) = (Padded::new(a), Padded::new(b));
    let (start, slots) = span::make_room(out, len.next_multiple_of(GROUP) + 1);

    // Each step takes the block with the lower head, and keeps back the higher half of the merge.
    let (mut high, mut i, mut j) = (lanes.load_block(a.block(0)), 1, 0);
    for slot in &mut slots.as_chunks_mut().0[..len.div_ceil(LANES)] {
        let (x, y) = (a.block(i), b.block(j));
        let from_a = x[0].start() <= y[0].start();
        let low;
        (low, high) = lanes.merge(high, lanes.load_block(select_unpredictable(from_a, x, y)));
        lanes.store_block(low, slot);
        (i, j) = (i + usize::from(from_a), j + usize::from(!from_a));
    }

    // An offset that is in both lists is now two equal neighbours.
    let second_too = if common == Common::Drop { u64::MAX } else { 0 };
    let (mut kept, mut carry) = (0, 0);
    for at in (0..len).step_by(GROUP) {
        let (group, mut firsts) = (&slots[at..][..GROUP + 1], 0);
        for block in 0..GROUP / LANES {
            let here = lanes.load_block(block_at(group, block * LANES));
            let next = lanes.load_block(block_at(group, block * LANES + 1));
            firsts |= u64::from(lanes.equal(here, next)) << (block * LANES);
        }
        firsts &= first(len - at - 1);
        let dropped = firsts | (firsts << 1 | carry) & second_too;
        kept = keep(lanes, slots, at, !dropped & first(len - at), kept);
        carry = firsts >> (GROUP - 1);
    }
    out.truncate(start + kept * size_of::<One>());
}

/// The first block of each list. The one that ends first is taken off its list.
#[inline(always)]
fn next_blocks<'a>(a: &mut &'a [Run], b: &mut &'a [Run]) -> Option<(&'a [Run], &'a [Run])> {
    let (x, y) = (&a[..a.len().min(RUN_LANES)], &b[..b.len().min(RUN_LANES)]);
    let (x_end, y_end) = (x.last()?.end(), y.last()?.end());
    *a = &a[select_unpredictable(x_end <= y_end, x.len(), 0)..];
    *b = &b[select_unpredictable(y_end <= x_end, y.len(), 0)..];
    Some((x, y))
}

#[inline(always)]
pub(in crate::kernel) fn intersect_runs<'a, L: Lanes>(
    lanes: L,
    mut a: &'a [Run],
    mut b: &'a [Run],
    out: &mut Vec<u8>,
) {
    while let Some((x, y)) = next_blocks(&mut a, &mut b) {
        let overlaps = lanes.overlaps(x, y);
        if overlaps == [0; RUN_LANES] {
            continue;
        }
        let mut hits = (0..RUN_LANES).fold(0, |hits, i| hits | u32::from(overlaps[i] != 0) << i);
        while hits != 0 {
            for overlap in span::within(y, x[hits.trailing_zeros() as usize].range()) {
                out.extend_from_slice(&span::run(overlap));
            }
            hits &= hits - 1;
        }
    }
}

#[inline(always)]
pub(in crate::kernel) fn count_overlap<'a, L: Lanes>(
    lanes: L,
    mut a: &'a [Run],
    mut b: &'a [Run],
) -> u32 {
    let mut ones = 0;
    while let Some((x, y)) = next_blocks(&mut a, &mut b) {
        ones += lanes.overlaps(x, y).iter().sum::<u32>();
    }
    ones
}
