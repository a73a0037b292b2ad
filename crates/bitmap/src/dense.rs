//! Reading and writing bits in flat bytes: a dense bitmap, or one page of a sparse one.
//!
//! Ranges are in bits, and lie within the bytes.

use core::ops::Range;

use crate::kernel::Backend;
use crate::range::bytes_of;

/// Which end of a byte holds its first bit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BitOrder {
    /// The most significant. Everything that a bitmap owns is in this order.
    Redis,
    /// The least significant, as in a bitset container of the portable format.
    Roaring,
}

impl BitOrder {
    /// The bit at `offset` within its byte.
    #[inline]
    pub(crate) const fn mask(self, offset: u64) -> u8 {
        match self {
            Self::Redis => 0x80 >> (offset % 8),
            Self::Roaring => 1 << (offset % 8),
        }
    }

    /// The bits that come before `offset` within its byte.
    #[inline]
    pub(crate) fn before(self, offset: u64) -> u8 {
        match self {
            Self::Redis => !(0xff >> (offset % 8)),
            Self::Roaring => !(0xff << (offset % 8)),
        }
    }

    /// The bits of the first and of the last byte of a non-empty `range` that are part of it.
    #[inline]
    fn edge_masks(self, range: &Range<u64>) -> (u8, u8) {
        (!self.before(range.start), self.before(range.end - 1) | self.mask(range.end - 1))
    }

    /// The 64 bits from byte `index`, the first of them in the highest place.
    #[inline]
    fn word_at(self, bytes: &[u8], index: usize) -> u64 {
        match self {
            Self::Redis => u64::from_be_bytes(window(bytes, index)),
            Self::Roaring => u64::from_le_bytes(window(bytes, index)).reverse_bits(),
        }
    }
}

/// The index of the byte that holds `offset`, or one that is past the end of any slice.
#[inline]
pub(crate) fn byte_index(offset: u64) -> usize {
    usize::try_from(offset / 8).unwrap_or(usize::MAX)
}

/// The `N` bytes from `index`, with zeros past the end.
#[inline]
pub(crate) fn window<const N: usize>(bytes: &[u8], index: usize) -> [u8; N] {
    let tail = bytes.get(index..).unwrap_or_default();
    tail.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; N];
        padded[..tail.len()].copy_from_slice(tail);
        padded
    })
}

#[inline]
pub(crate) fn get(bytes: &[u8], order: BitOrder, offset: u64) -> bool {
    let place = if order == BitOrder::Redis { !offset } else { offset } % 8;
    bytes.get(byte_index(offset)).is_some_and(|byte| byte >> place & 1 == 1)
}

/// Writes the bit of `byte` that `offset` falls on, and returns what it was.
#[inline]
pub(crate) fn replace(byte: &mut u8, offset: u64, bit: bool) -> bool {
    let mask = BitOrder::Redis.mask(offset);
    let was = *byte & mask != 0;
    write_masked(byte, mask, bit);
    was
}

#[inline]
fn write_masked(byte: &mut u8, mask: u8, bit: bool) {
    *byte = if bit { *byte | mask } else { *byte & !mask };
}

#[inline]
pub(crate) fn count_all(bytes: &[u8]) -> u64 {
    // A few words are counted in less time than a call to the kernel takes: one on any processor,
    // and a cache line of them where the build may use an instruction for it.
    const INLINE_WORDS: usize = if cfg!(target_feature = "popcnt") { 8 } else { 1 };
    let count = |&word: &[u8; 8]| u64::from(u64::from_ne_bytes(word).count_ones());
    match bytes.as_chunks() {
        (words, []) if words.len() <= INLINE_WORDS => {
            words.iter().take(INLINE_WORDS).map(count).sum()
        }
        _ => Backend::best().count_ones(bytes),
    }
}

pub(crate) fn count(bytes: &[u8], order: BitOrder, range: Range<u64>) -> u64 {
    if range.is_empty() {
        return 0;
    }
    let bytes = &bytes[bytes_of(&range)];
    let (head, tail) = order.edge_masks(&range);
    let outside = u16::from_ne_bytes([bytes[0] & !head, bytes[bytes.len() - 1] & !tail]);
    count_all(bytes) - u64::from(outside.count_ones())
}

pub(crate) fn fill(bytes: &mut [u8], range: Range<u64>, bit: bool) {
    if range.is_empty() {
        return;
    }
    let (head, tail) = BitOrder::Redis.edge_masks(&range);
    match &mut bytes[bytes_of(&range)] {
        [] => {}
        [only] => write_masked(only, head & tail, bit),
        [first, middle @ .., last] => {
            write_masked(first, head, bit);
            middle.fill(if bit { 0xff } else { 0 });
            write_masked(last, tail, bit);
        }
    }
}

/// Clears the ones whose offsets `keep` refuses.
pub(crate) fn retain(bytes: &mut [u8], mut keep: impl FnMut(u64) -> bool) {
    for (index, byte) in (0..).zip(bytes) {
        let mut unvisited = *byte;
        while unvisited != 0 {
            let offset = 8 * index + u64::from(unvisited.leading_zeros());
            let mask = BitOrder::Redis.mask(offset);
            unvisited ^= mask;
            write_masked(byte, mask, keep(offset));
        }
    }
}

/// The first offset in `range` whose bit equals `bit`.
pub(crate) fn find(bytes: &[u8], order: BitOrder, bit: bool, range: Range<u64>) -> Option<u64> {
    let filler = if bit { 0 } else { u64::MAX };
    let Range { start: mut index, end } = bytes_of(&range);
    let mut word = (order.word_at(bytes, index) ^ filler) & u64::MAX >> (range.start % 8);
    if word == 0 {
        index += 8 + Backend::best().skip(bytes.get(index + 8..end)?, filler as u8);
        word = order.word_at(bytes, index) ^ filler;
    }
    Some(index as u64 * 8 + u64::from(word.leading_zeros())).filter(|&found| found < range.end)
}

/// The last offset in `range` whose bit equals `bit`.
pub(crate) fn rfind(bytes: &[u8], order: BitOrder, bit: bool, range: Range<u64>) -> Option<u64> {
    let filler = if bit { 0 } else { u64::MAX };
    let mut end = range.end;
    while end > range.start {
        let base = (end - 1) / 64 * 64;
        let word = order.word_at(bytes, byte_index(base)) ^ filler;
        let word = word >> (base + 64 - end);
        if word != 0 {
            let found = end - 1 - u64::from(word.trailing_zeros());
            return (found >= range.start).then_some(found);
        }
        end = base;
    }
    None
}

/// The offset of the one that has `rank` ones before it.
pub(crate) fn select(bytes: &[u8], order: BitOrder, mut rank: u64) -> Option<u64> {
    let mut index = 0;
    // Long strides let the kernel run at full speed, and short ones then close in.
    for stride in [16_384, 512, 32, 1] {
        for block in bytes[index..].chunks(stride) {
            let Some(left) = rank.checked_sub(count_all(block)) else { break };
            (rank, index) = (left, index + block.len());
        }
    }
    let base = (index < bytes.len()).then_some(index as u64 * 8)?;
    (base..base + 8).filter(|&offset| get(bytes, order, offset)).nth(rank as usize)
}

/// Writes `mark(bits, before)` for each byte of `block`, where `before` has in each place the bit
/// that comes before that of `bits`. `previous` is the byte before the block. The loops compile to
/// vector instructions.
#[inline]
fn mark_neighbours(
    (previous, block): (u8, &[u8]),
    order: BitOrder,
    out: &mut [u8],
    mark: impl Fn(u8, u8) -> u8,
) {
    #[inline]
    fn run(previous: u8, block: &[u8], out: &mut [u8], mark: impl Fn(u8, u8) -> u8) {
        let Some((&first, later)) = block.split_first() else { return };
        out[0] = mark(previous, first);
        for ((out, &previous), &byte) in out[1..].iter_mut().zip(block).zip(later) {
            *out = mark(previous, byte);
        }
    }
    match order {
        BitOrder::Redis => run(previous, block, out, |x, bits| mark(bits, bits >> 1 | x << 7)),
        BitOrder::Roaring => run(previous, block, out, |x, bits| mark(bits, bits << 1 | x >> 7)),
    }
}

/// Sets in `out` each bit that differs in `bytes` from the one before it: the first of each run of
/// ones, and the first after it.
pub(crate) fn mark_edges(bytes: &[u8], order: BitOrder, out: &mut [u8]) {
    let last = bytes.last().copied().unwrap_or(0);
    let (inside, after) = out.split_at_mut(bytes.len());
    mark_neighbours((0, bytes), order, inside, |bits, before| bits ^ before);
    if !after.is_empty() {
        mark_neighbours((last, &[0]), order, after, |_, before| before);
    }
}

/// The number of runs of ones, or `limit` if there are more.
pub(crate) fn count_runs(bytes: &[u8], order: BitOrder, limit: usize) -> usize {
    // One byte more than whole vectors, since the first of each block is marked apart.
    const BLOCK: usize = 1025;
    let (mut runs, mut previous, mut starts) = (0, 0, [0; BLOCK]);
    for block in bytes.chunks(BLOCK) {
        if runs >= limit {
            break;
        }
        mark_neighbours((previous, block), order, &mut starts, |bits, before| bits & !before);
        runs += count_all(&starts[..block.len()]) as usize;
        previous = block[block.len() - 1];
    }
    runs.min(limit)
}

/// Moves every bit `by` offsets towards the start. Zeros come in at the end.
pub(crate) fn shift_left(bytes: &mut [u8], by: u64) {
    let (whole, bits) = (byte_index(by).min(bytes.len()), by % 8);
    let kept = bytes.len() - whole;
    bytes.copy_within(whole.., 0);
    bytes[kept..].fill(0);
    if bits != 0 {
        let (words, tail) = bytes[..kept].as_chunks_mut();
        let mut carry = 0;
        for byte in tail.iter_mut().rev() {
            (*byte, carry) = (*byte << bits | carry, *byte >> (8 - bits));
        }
        for word in words.iter_mut().rev() {
            let old = u64::from_be_bytes(*word);
            *word = (old << bits | u64::from(carry)).to_be_bytes();
            carry = (old >> (64 - bits)) as u8;
        }
    }
}

/// Moves every bit `by` offsets towards the end. Zeros come in at the start.
pub(crate) fn shift_right(bytes: &mut [u8], by: u64) {
    let (whole, bits) = (byte_index(by).min(bytes.len()), by % 8);
    bytes.copy_within(..bytes.len() - whole, whole);
    bytes[..whole].fill(0);
    if bits != 0 {
        let (words, tail) = bytes[whole..].as_chunks_mut();
        let mut carry = 0;
        for word in words {
            let old = u64::from_be_bytes(*word);
            *word = (old >> bits | u64::from(carry) << 56).to_be_bytes();
            carry = (old as u8) << (8 - bits);
        }
        for byte in tail {
            (*byte, carry) = (*byte >> bits | carry, *byte << (8 - bits));
        }
    }
}

/// Toggles the bits from `offset` that are set in `word`, which is read from its highest place.
#[inline]
pub(crate) fn toggle_word(bytes: &mut [u8], offset: u64, word: u64) {
    let toggles = u128::from(word) << (64 - offset % 8);
    let tail = &mut bytes[byte_index(offset)..];
    match tail.first_chunk_mut() {
        Some(chunk) => *chunk = (u128::from_be_bytes(*chunk) ^ toggles).to_be_bytes(),
        None => tail.iter_mut().zip(toggles.to_be_bytes()).for_each(|(byte, bits)| *byte ^= bits),
    }
}
