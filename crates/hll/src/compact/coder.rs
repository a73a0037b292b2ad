//! A range coder with 16-bit probabilities.
//!
//! It is written here, and in integers, because its rounding is part of the saved format.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

/// The bits of a probability.
pub(super) const PRECISION: u32 = 16;
/// A probability of 1.
pub(super) const TOTAL: u32 = 1 << PRECISION;

/// The message is a fraction. Its first digits are `bytes`, and the rest lie in `low..low + range`.
pub(super) struct Encoder {
    bytes: Vec<u8>,
    low: u64,
    /// At least `2^32` between symbols.
    range: u64,
}

impl Encoder {
    pub(super) fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), low: 0, range: u64::MAX }
    }

    /// Codes the symbol that has the share `start..start + width` of [`TOTAL`].
    #[inline(always)]
    pub(super) fn symbol(&mut self, start: u32, width: u32) {
        let unit = self.range >> PRECISION;
        self.narrow(unit * u64::from(start), unit * u64::from(width));
    }

    /// Codes a bit that is set with a `chance` in `1..TOTAL`.
    #[inline(always)]
    pub(super) fn bit(&mut self, bit: bool, chance: u32) {
        let split = (self.range >> PRECISION) * u64::from(chance);
        let (skip, range) = select_unpredictable(bit, (0, split), (split, self.range - split));
        self.narrow(skip, range);
    }

    /// Codes the low `bits` of a number, all values being as likely.
    #[inline]
    pub(super) fn uniform(&mut self, value: u32, mut bits: u32) {
        while bits > 0 {
            let now = bits.min(PRECISION);
            bits -= now;
            self.symbol((value >> bits) % (1 << now) * (TOTAL >> now), TOTAL >> now);
        }
    }

    /// Codes a number whose every value is half as likely as the one before.
    #[inline]
    pub(super) fn unary(&mut self, value: u32) {
        (0..value + 1).for_each(|at| self.bit(at == value, TOTAL / 2));
    }

    #[inline(always)]
    fn narrow(&mut self, skip: u64, range: u64) {
        let carries;
        ((self.low, carries), self.range) = (self.low.overflowing_add(skip), range);
        if carries {
            carry(&mut self.bytes);
        }
        if range >> 32 == 0 {
            self.bytes.extend_from_slice(&((self.low >> 32) as u32).to_be_bytes());
            (self.low, self.range) = (self.low << 32, range << 32);
        }
    }

    /// The shortest bytes that decode to the message when zeros follow them.
    pub(super) fn finish(mut self) -> Vec<u8> {
        let slack = (1 << self.range.ilog2()) - 1;
        let (last, carries) = self.low.overflowing_add(slack);
        if carries {
            carry(&mut self.bytes);
        }
        self.bytes.extend((last & !slack).to_be_bytes());
        while self.bytes.pop_if(|byte| *byte == 0).is_some() {}
        self.bytes
    }
}

#[cold]
fn carry(bytes: &mut [u8]) {
    for byte in bytes.iter_mut().rev() {
        *byte = byte.wrapping_add(1);
        if *byte != 0 {
            return;
        }
    }
}

/// Any bytes decode to some message, so damage has to be found by a checksum.
pub(super) struct Decoder<'a> {
    bytes: &'a [u8],
    /// Where the message lies within the range.
    offset: u64,
    range: u64,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let mut decoder = Self { bytes, offset: 0, range: u64::MAX };
        decoder.offset = decoder.next_word() << 32 | decoder.next_word();
        decoder
    }

    /// A point within the share of the next symbol, which [`Self::consume`] must then be given.
    #[inline(always)]
    pub(super) fn peek(&self) -> u32 {
        (self.offset / (self.range >> PRECISION)).min(u64::from(TOTAL - 1)) as u32
    }

    #[inline(always)]
    pub(super) fn consume(&mut self, start: u32, width: u32) {
        let unit = self.range >> PRECISION;
        self.narrow(unit * u64::from(start), unit * u64::from(width));
    }

    #[inline(always)]
    pub(super) fn bit(&mut self, chance: u32) -> bool {
        let split = (self.range >> PRECISION) * u64::from(chance);
        let bit = self.offset < split;
        let (skip, range) = select_unpredictable(bit, (0, split), (split, self.range - split));
        self.narrow(skip, range);
        bit
    }

    #[inline]
    pub(super) fn uniform(&mut self, mut bits: u32) -> u32 {
        let mut value = 0;
        while bits > 0 {
            let now = bits.min(PRECISION);
            let part = self.peek() >> (PRECISION - now);
            self.consume(part * (TOTAL >> now), TOTAL >> now);
            (value, bits) = (value << now | part, bits - now);
        }
        value
    }

    /// `None` if the number is above `most`.
    #[inline]
    pub(super) fn unary(&mut self, most: u32) -> Option<u32> {
        (0..most + 1).find(|_| self.bit(TOTAL / 2))
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline(always)]
    fn narrow(&mut self, skip: u64, range: u64) {
        (self.offset, self.range) = (self.offset - skip, range);
        if range >> 32 == 0 {
            (self.offset, self.range) = (self.offset << 32 | self.next_word(), range << 32);
        }
    }

    #[inline(always)]
    fn next_word(&mut self) -> u64 {
        let (word, rest) = match self.bytes.split_first_chunk() {
            Some((&word, rest)) => (word, rest),
            None => (core::array::from_fn(|at| self.bytes.get(at).copied().unwrap_or(0)), &[][..]),
        };
        self.bytes = rest;
        u32::from_be_bytes(word).into()
    }
}
