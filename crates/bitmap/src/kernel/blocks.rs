//! Kernels on the bytes of one page or one cache line: listing the ones, changing the bit order,
//! and the last step of rank and select.

use core::hint::select_unpredictable;

use super::Backend;
use super::simd::Simd;
use crate::dense::BitOrder;
use crate::page::span::One;

/// The bytes of a cache line.
pub(crate) const LINE: usize = 64;
pub(crate) type Line = [u8; LINE];

pub(super) struct BlockKernels {
    pub(super) decode: unsafe fn(Decode<'_>, &mut [One]) -> Decoded,
    pub(super) reverse_bits: unsafe fn(&[u8], &mut [u8]),
    pub(super) count_prefix: unsafe fn(&Line, usize) -> u32,
    pub(super) select_byte: unsafe fn(&Line, u32) -> (usize, u32),
}

/// Bytes within one page whose ones, or zeros, are to be listed.
#[derive(Clone, Copy)]
pub(crate) struct Decode<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) order: BitOrder,
    pub(crate) bit: bool,
    /// The offset of the first bit.
    pub(crate) base: u16,
}

/// How far [`Backend::decode`] came.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Decoded {
    pub(crate) bytes: usize,
    pub(crate) offsets: usize,
}

impl Backend {
    /// Lists the offsets of whole bytes, until those end or `out` has room for fewer than 64 more.
    #[inline]
    pub(crate) fn decode(self, input: Decode<'_>, out: &mut [One]) -> Decoded {
        // SAFETY: a `Backend` is only made from supported kernels.
        unsafe { (self.0.blocks.decode)(input, out) }
    }

    /// Copies `bytes` to `out`, each with its bits in the other order.
    #[inline]
    pub(crate) fn reverse_bits(self, bytes: &[u8], out: &mut [u8]) {
        // SAFETY: a `Backend` is only made from supported kernels.
        unsafe { (self.0.blocks.reverse_bits)(bytes, out) }
    }

    /// The number of ones in the first `len` bytes of `line`, which are fewer than all.
    #[inline]
    pub(crate) fn count_prefix(self, line: &Line, len: usize) -> u32 {
        // SAFETY: a `Backend` is only made from supported kernels.
        unsafe { (self.0.blocks.count_prefix)(line, len) }
    }

    /// The offset in `line` of the one that has `rank` ones before it. There has to be one.
    #[inline]
    pub(crate) fn select_in_line(self, line: &Line, order: BitOrder, rank: u32) -> u32 {
        // SAFETY: a `Backend` is only made from supported kernels.
        let (index, rank) = unsafe { (self.0.blocks.select_byte)(line, rank) };
        let bit_offsets = &BIT_OFFSETS[order as usize][usize::from(line[index % LINE])];
        index as u32 * 8 + u32::from(bit_offsets[rank as usize % 8])
    }
}

/// For each bit order and each byte, the offsets of its ones.
static BIT_OFFSETS: [[[u16; 8]; 256]; 2] =
    [bit_offsets(BitOrder::Redis), bit_offsets(BitOrder::Roaring)];

const fn bit_offsets(order: BitOrder) -> [[u16; 8]; 256] {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut offset, mut found) = (0, 0);
        while offset < 8 {
            if byte as u8 & order.mask(offset) != 0 {
                table[byte][found] = offset as u16;
                found += 1;
            }
            offset += 1;
        }
        byte += 1;
    }
    table
}

/// Every byte stores eight offsets from a table, and the next byte overwrites those that were not
/// needed. So the number of ones in a word costs no mispredicted branch.
#[inline(always)]
pub(super) fn decode<S: Simd>(simd: S, input: Decode<'_>, out: &mut [One]) -> Decoded {
    /// With fewer bytes in a line that hold a wanted bit, it is faster to visit only those.
    const CROWDED: u32 = 18;
    let Decode { bytes, order, bit, base } = input;
    let (table, filler) = (&BIT_OFFSETS[order as usize], if bit { 0 } else { 0xff });
    let (mut at, mut len) = (0, 0);
    while at < bytes.len() {
        let mut padded;
        let line = match bytes[at..].first_chunk() {
            Some(line) => line,
            None => {
                padded = [filler; LINE];
                padded[..bytes.len() - at].copy_from_slice(&bytes[at..]);
                &padded
            }
        };
        let base = base.wrapping_add((at * 8) as u16);
        let mut wanted = simd.differing_bytes(line, filler);
        if wanted.count_ones() >= CROWDED {
            let mut base = base;
            for (index, word) in line.as_chunks::<8>().0.iter().enumerate() {
                let Some(room) = out[len..].first_chunk_mut::<64>() else {
                    return Decoded { bytes: bytes.len().min(at + index * 8), offsets: len };
                };
                let (word, mut used) =
                    (u64::from_le_bytes(*word) ^ u64::from_ne_bytes([filler; 8]), 0);
                for place in 0..8 {
                    let byte = usize::from((word >> (8 * place)) as u8);
                    let slots = room[used..].first_chunk_mut().expect("a byte has 8 bits");
                    simd.store_offsets(&table[byte], base, slots);
                    base = base.wrapping_add(8);
                    used += byte.count_ones() as usize;
                }
                len += used;
            }
        } else {
            while wanted != 0 {
                let index = wanted.trailing_zeros() as usize;
                let Some(slots) = out[len..].first_chunk_mut() else {
                    return Decoded { bytes: at + index, offsets: len };
                };
                let byte = usize::from(line[index] ^ filler);
                simd.store_offsets(&table[byte], base.wrapping_add(index as u16 * 8), slots);
                len += byte.count_ones() as usize;
                wanted &= wanted - 1;
            }
        }
        at += LINE;
    }
    Decoded { bytes: bytes.len(), offsets: len }
}

/// The compiler turns this into the byte shuffles or the `RBIT` that the target features allow.
#[inline(always)]
pub(super) fn reverse_bits(bytes: &[u8], out: &mut [u8]) {
    for (out, byte) in out.iter_mut().zip(bytes) {
        *out = byte.reverse_bits();
    }
}

/// Counts the whole line under a mask: a loop of varying length would be mispredicted, and keep the
/// next query's cache miss from starting.
#[inline(always)]
pub(super) fn count_prefix<S: Simd>(simd: S, line: &Line, len: usize) -> u32 {
    static MASKS: [Line; 2] = [[0xff; LINE], [0; LINE]];
    let mask = &MASKS.as_flattened()[LINE - len % LINE..][..LINE];
    let mut lanes = simd.splat(0);
    for step in 0..LINE / (2 * S::BYTES) {
        let at = step * 2 * S::BYTES;
        let ([a, b], [a_mask, b_mask]) = (simd.load(&line[at..]), simd.load(&mask[at..]));
        lanes = simd.add(lanes, simd.count([simd.and(a, a_mask), simd.and(b, b_mask)]));
    }
    simd.sum(lanes) as u32
}

/// The byte that holds the one with `rank` ones before it, and the rank of that one in the byte.
/// Halves the line six times, without a branch.
#[inline(always)]
pub(super) fn select_byte(line: &Line, mut rank: u32) -> (usize, u32) {
    let words = line.as_chunks::<8>().0;
    let mut index = 0;
    for half in [4, 2, 1] {
        let mut ones = 0;
        for step in 0..half {
            ones += u64::from_le_bytes(words[(index + step) % 8]).count_ones();
        }
        (index, rank) = select_unpredictable(
            rank >= ones,
            (index + half, rank.wrapping_sub(ones)),
            (index, rank),
        );
    }
    let (word, mut shift) = (u64::from_le_bytes(words[index % 8]), 0);
    for half in [32, 16, 8] {
        let ones = (word >> shift & ((1 << half) - 1)).count_ones();
        (shift, rank) = select_unpredictable(
            rank >= ones,
            (shift + half, rank.wrapping_sub(ones)),
            (shift, rank),
        );
    }
    (index * 8 + shift / 8, rank)
}
