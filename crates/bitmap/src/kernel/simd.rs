//! What the algorithms need from an instruction set.
//!
//! Everything here and in `generic` is `#[inline(always)]` and avoids closures: an intrinsic
//! becomes one instruction only inside a function that is compiled with its target feature.

use core::mem::MaybeUninit;
use core::ptr;

use super::blocks::Line;
use crate::page::span::One;

/// Vector operations. A value of the type is proof that the processor has them.
///
/// # Safety
///
/// `Vector` must have no padding, and every bit pattern must be a valid one.
pub(super) unsafe trait Simd: Copy {
    type Vector: Copy;

    const BYTES: usize = size_of::<Self::Vector>();
    /// Whether [`count`](Self::count) is too cheap for carry-save adders to pay off.
    const COUNTS_NATIVELY: bool;

    fn splat(self, byte: u8) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a & !b`.
    fn and_not(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn is_zero(self, a: Self::Vector) -> bool;
    /// The ones in at most 31 vectors, spread over 64-bit lanes.
    fn count<const N: usize>(self, vectors: [Self::Vector; N]) -> Self::Vector;
    /// Adds 64-bit lanes.
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The sum of the 64-bit lanes.
    fn sum(self, lanes: Self::Vector) -> u64;

    /// Adds three vectors bit by bit, into a carry and a sum.
    #[inline(always)]
    fn carry_save(self, [a, b, c]: [Self::Vector; 3]) -> (Self::Vector, Self::Vector) {
        let odd = self.xor(b, c);
        (self.or(self.and(b, c), self.and(odd, a)), self.xor(odd, a))
    }

    /// The first `N` vectors of `bytes`.
    #[inline(always)]
    fn load<const N: usize>(self, bytes: &[u8]) -> [Self::Vector; N] {
        let bytes = &bytes[..N * Self::BYTES];
        // SAFETY: the slice is as long as the vectors, and any bits are a vector.
        unsafe { ptr::read_unaligned(bytes.as_ptr().cast()) }
    }

    /// At most one vector's worth of bytes, padded with zeros.
    #[inline(always)]
    fn load_part(self, bytes: &[u8]) -> Self::Vector {
        let mut vector = self.splat(0);
        let len = bytes.len().min(Self::BYTES);
        // SAFETY: both sides have `len` bytes, and any bits are a vector.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), (&raw mut vector).cast(), len) };
        vector
    }

    /// Fills `out`, which is no longer than the vectors, with their leading bytes.
    #[inline(always)]
    fn store<const N: usize>(self, vectors: [Self::Vector; N], out: &mut [MaybeUninit<u8>]) {
        assert!(out.len() <= N * Self::BYTES);
        let from = (&raw const vectors).cast::<MaybeUninit<u8>>();
        // SAFETY: both sides have `out.len()` bytes.
        unsafe { ptr::copy_nonoverlapping(from, out.as_mut_ptr(), out.len()) };
    }

    /// As [`store`](Self::store), with non-temporal stores if the processor has them and `out` is
    /// whole aligned vectors.
    ///
    /// # Safety
    ///
    /// [`fence`](Self::fence) must be called before `out` is used again.
    #[inline(always)]
    unsafe fn stream<const N: usize>(
        self,
        vectors: [Self::Vector; N],
        out: &mut [MaybeUninit<u8>],
    ) {
        self.store(vectors, out);
    }

    /// Hints that `address`, which need not be valid, will be read soon.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}

    /// Orders earlier non-temporal stores before all later accesses.
    #[inline(always)]
    fn fence(self) {}

    /// A mask whose bit `i` says whether byte `i` of `line` differs from `filler`.
    #[inline(always)]
    fn differing_bytes(self, line: &Line, filler: u8) -> u64 {
        const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
        // Multiplying by this gathers the top bit of every byte in the top byte.
        const GATHER: u64 = 0x0002_0408_1020_4081;
        let mut mask = 0;
        for (index, &word) in line.as_chunks().0.iter().enumerate() {
            let word = u64::from_le_bytes(word) ^ u64::from_ne_bytes([filler; 8]);
            let tops = (((word & LOW_BITS) + LOW_BITS) | word) & !LOW_BITS;
            mask |= tops.wrapping_mul(GATHER) >> 56 << (8 * index);
        }
        mask
    }

    /// Stores `base` plus each of `bit_offsets`.
    #[inline(always)]
    fn store_offsets(self, bit_offsets: &[u16; 8], base: u16, out: &mut [One; 8]) {
        for (out, place) in out.iter_mut().zip(*bit_offsets) {
            *out = base.wrapping_add(place).to_le_bytes();
        }
    }

    /// The ones in at most one vector's worth of bytes.
    #[inline(always)]
    fn count_part(self, bytes: &[u8]) -> u64 {
        let (words, tail) = bytes.as_chunks();
        let mut ones = 0;
        // With a constant bound the loop is unrolled, and not set up for a long run.
        for &word in words.iter().take(Self::BYTES / 8) {
            ones += u64::from_ne_bytes(word).count_ones();
        }
        if tail.is_empty() {
            return ones.into();
        }
        let mut last = 0;
        for &byte in tail {
            last = last << 8 | u64::from(byte);
        }
        u64::from(ones + last.count_ones())
    }
}
