//! The 16 bytes at the head of a group, and the processor instructions that search them.
#![allow(unsafe_code)]

use core::num::NonZeroU8;

/// The most values that a group holds.
pub(super) const MAX_LANES: usize = 14;

/// The head of a group. All zeros is an empty group.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Control {
    /// A byte of each value's hash, or zero for a free lane.
    pub(super) tags: [u8; MAX_LANES],
    pub(super) overflow: Overflow,
}

impl Control {
    /// The lanes, among the first `lanes`, whose tag is `tag`.
    #[inline]
    pub(super) fn matching(&self, tag: u8, lanes: usize) -> Lanes {
        Lanes(self.equal_bytes(tag) & ((1 << lanes) - 1))
    }

    /// The lanes that hold a value.
    #[inline]
    pub(super) fn occupied(&self) -> Lanes {
        Lanes(!self.equal_bytes(0) & ((1 << MAX_LANES) - 1))
    }

    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    #[inline]
    fn equal_bytes(&self, byte: u8) -> u32 {
        use core::arch::x86_64::{
            _mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_set1_epi8,
        };
        // SAFETY: SSE2 is enabled at compile time, and `self` is 16 initialised bytes.
        unsafe {
            let bytes = _mm_loadu_si128(core::ptr::from_ref(self).cast());
            _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8))) as u32
        }
    }

    #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
    #[inline]
    fn equal_bytes(&self, byte: u8) -> u32 {
        self.equal_bytes_portable(byte)
    }

    #[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2"))))]
    #[inline]
    fn equal_bytes_portable(&self, byte: u8) -> u32 {
        const EACH: u64 = 0x0101_0101_0101_0101;
        let eight_from = |start: usize| {
            let word = u64::from_le_bytes(core::array::from_fn(|lane| self.tags[start + lane]));
            let diff = word ^ (EACH * u64::from(byte));
            let zeros = !(((diff & (EACH * 0x7F)) + EACH * 0x7F) | diff) & (EACH * 0x80);
            // The product gathers the top bit of every byte in the top byte.
            ((zeros.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u32) << start
        };
        eight_from(0) | eight_from(MAX_LANES - 8)
    }
}

/// A summary of the values that found this group full and went on to a later one. It replaces tombstones: a search stops
/// at the first group from which no value with a similar tag has overflowed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub(super) struct Overflow {
    /// How many there are. It saturates at 255.
    count: u8,
    /// One bit for each, picked by its tag.
    filter: u8,
}

impl Overflow {
    #[inline]
    pub(super) fn count(self) -> u8 {
        self.count
    }

    #[inline]
    pub(super) fn may_hold(self, tag: NonZeroU8) -> bool {
        self.filter & (1 << (tag.get() % 8)) != 0
    }

    #[inline]
    pub(super) fn add(&mut self, tag: NonZeroU8) {
        self.count = self.count.saturating_add(1);
        self.filter |= 1 << (tag.get() % 8);
    }

    #[inline]
    pub(super) fn remove(&mut self) {
        match self.count {
            0 | 1 => *self = Self::default(),
            u8::MAX => {}
            _ => self.count -= 1,
        }
    }
}

/// A set of lanes, lowest first.
#[derive(Clone, Copy, Default)]
pub(super) struct Lanes(u32);

impl Iterator for Lanes {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let lane = core::num::NonZeroU32::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lane as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_search_agrees_with_the_native_one() {
        let tags = [0, 1, 0x80, 0, 0x7F, 0xFF, 1, 0, 0x81, 0x80, 2, 1, 0xFF, 0];
        let control = Control { tags, overflow: Overflow { count: 1, filter: 0x80 } };
        for byte in 0..=u8::MAX {
            let expected = (0..MAX_LANES).filter(|&lane| tags[lane] == byte);
            assert!(Lanes(control.equal_bytes_portable(byte)).eq(expected.clone()));
            assert!(control.matching(byte, MAX_LANES).eq(expected));
        }
    }
}
