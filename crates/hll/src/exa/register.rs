//! One ExaLogLog register, with the paper's parameters `t = 2` and `d = 20`.
//!
//! ```text
//! hash      63                           p + 2          2          0
//!           | 0 0 1 . . . . . . . . . . . . |  register  | quarter |    rank 3
//!
//! value     4 (rank - 1) + quarter + 1
//!
//! register  27          20       19                          0
//!           | top value, v | v - 1 seen | ... | v - 20 seen |
//! ```
//!
//! Two registers share seven bytes, least significant bit first. In a [`Slot`], the index is the
//! register and the quarter together.

use crate::Precision;
use crate::slot::Slot;

/// How many values below the top one a register remembers.
pub(crate) const DEPTH: u32 = 20;
pub(crate) const HISTORY: u32 = (1 << DEPTH) - 1;
const WIDTH: u32 = 28;

#[inline(always)]
pub(crate) fn index_bits(precision: Precision) -> u8 {
    precision.bits() + 2
}

#[inline(always)]
fn index_mask(precision: Precision) -> u64 {
    (1 << index_bits(precision)) - 1
}

/// The rank comes from the far end of the hash, so that a fold does not change it.
#[inline(always)]
pub(super) fn slot_of(hash: u64, precision: Precision) -> Slot {
    let mask = index_mask(precision);
    Slot { index: (hash & mask) as u32, rank: (hash | mask).leading_zeros() as u8 + 1 }
}

/// A hash that has this slot at `precision`, and the slot of the original at any lower one.
#[inline]
pub(super) fn representative_hash(slot: Slot, precision: Precision) -> u64 {
    u64::from(slot.index) | (1 << 63 >> (slot.rank - 1)) & !index_mask(precision)
}

/// The index of a slot's register, and its value.
#[inline(always)]
pub(super) fn split(slot: Slot) -> (usize, u32) {
    (slot.index() / 4, 4 * u32::from(slot.rank - 1) + slot.index % 4 + 1)
}

/// The inverse of [`split`].
#[inline]
pub(super) fn unsplit(index: usize, value: u32) -> Slot {
    Slot::new(4 * index + (value as usize - 1) % 4, value.div_ceil(4) as u8)
}

#[inline(always)]
pub(crate) fn top(register: u32) -> u32 {
    register >> DEPTH
}

/// The history bits, and above them a one for the top value unless the register is unused.
#[inline(always)]
fn seen(register: u32) -> u32 {
    register & HISTORY | register.min(1 << DEPTH)
}

/// The register that has seen the values of both.
#[inline(always)]
pub(crate) fn join(a: u32, b: u32) -> u32 {
    let (high, low) = (a.max(b), a.min(b));
    high | seen(low) >> (top(high) - top(low)).min(31) & HISTORY
}

/// The register after an item of this value.
#[inline(always)]
pub(crate) fn observe(register: u32, value: u32) -> u32 {
    join(register, value << DEPTH)
}

/// Whether an item of this value would change the register.
#[inline(always)]
pub(super) fn would_change(register: u32, value: u32) -> bool {
    // From the high bit down: any higher value, the top one, the history, and the forgotten ones.
    let missed = 1 << 31 | (!register & HISTORY) << (30 - DEPTH);
    missed << (top(register) + 1).saturating_sub(value).min(31) >> 31 != 0
}

/// The values that the register remembers, lowest first.
pub(crate) fn values(register: u32) -> impl Iterator<Item = u32> {
    let seen = seen(register);
    (0..=DEPTH).filter(move |bit| seen >> bit & 1 != 0).map(move |bit| top(register) + bit - DEPTH)
}

/// Whether some items could lead to this register.
pub(super) fn is_possible(register: u32, precision: Precision) -> bool {
    let below_one = HISTORY.unbounded_shr(top(register).saturating_sub(1));
    top(register) <= 4 * u32::from(65 - index_bits(precision)) && register & below_one == 0
}

/// The probability that a new item changes this register, times `2^64`.
#[inline(always)]
pub(super) fn change_chance(register: u32, precision: Precision) -> u64 {
    // Give each of six ranks a nibble, the top one's last, and count the values that it has missed.
    let (rank, offset) = (top(register).div_ceil(4), (top(register) + 3) % 4);
    let oldest = offset.max(24u32.saturating_sub(4 * rank));
    let missed = !(seen(register) << offset) & 0xff_ffff & u32::MAX << oldest;
    let pairs = missed - (missed >> 1 & 0x55_5555);
    let counts = (pairs & 0x33_3333) + (pairs >> 2 & 0x33_3333);
    // Each rank has twice the hashes of the next.
    let halves = 2 * (counts & 0x0f_0f0f) + (counts >> 4 & 0x0f_0f0f);
    let weight = u64::from(halves.wrapping_mul(0x10_0401) >> 16 & 0xff);
    match u32::from(64 - index_bits(precision)).checked_sub(rank) {
        // All the higher ranks together weigh as much as the top one's four values.
        Some(spare_bits) => (weight + 4) << spare_bits,
        // The highest possible rank has as many hashes as the one below.
        None => (weight + u64::from(counts >> 20)) / 2,
    }
}

/// The register after a value that changes it, and by how much its [`change_chance`] falls. `None`
/// in the rare case that a value which was never seen drops out of the history.
#[inline(always)]
pub(super) fn advance(register: u32, value: u32, precision: Precision) -> Option<(u32, u64)> {
    let (old_top, new_top, seen) = (top(register), top(register).max(value), seen(register));
    let below_first = (2 * HISTORY + 1) >> old_top.min(31);
    if (seen | below_first).trailing_ones() < new_top - old_top {
        return None;
    }
    let history = (seen >> (new_top - old_top) | 1 << DEPTH >> (new_top - value)) & HISTORY;
    let spare_bits = u32::from(63 - index_bits(precision)).saturating_sub((value - 1) / 4);
    Some((new_top << DEPTH | history, 1 << spare_bits))
}

pub(super) const fn byte_len(registers: usize) -> usize {
    registers / 2 * 7
}

/// The first of four bytes that hold a register, and the register's shift within them.
#[inline(always)]
fn locate(index: usize) -> (usize, usize) {
    (index * 7 / 2, index % 2 * 4)
}

#[inline(always)]
pub(crate) fn read(packed: &[u8], index: usize) -> u32 {
    let (at, shift) = locate(index);
    let word = &packed[at..at + 4];
    u32::from_le_bytes([word[0], word[1], word[2], word[3]]) >> shift & ((1 << WIDTH) - 1)
}

/// Replaces a register by what `change` makes of it.
#[inline(always)]
pub(super) fn update(packed: &mut [u8], index: usize, change: impl FnOnce(u32) -> u32) {
    let (at, shift) = locate(index);
    let bytes = &mut packed[at..at + 4];
    let word = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
    let old = word >> shift & ((1 << WIDTH) - 1);
    bytes.copy_from_slice(&(word ^ (old ^ change(old)) << shift).to_le_bytes());
}

#[inline]
pub(crate) fn pack(packed: &mut [u8], registers: &[u32]) {
    let pairs = registers.as_chunks().0;
    for (bytes, &[even, odd]) in packed.as_chunks_mut::<7>().0.iter_mut().zip(pairs) {
        bytes.copy_from_slice(&(u64::from(even) | u64::from(odd) << WIDTH).to_le_bytes()[..7]);
    }
}
