//! A small set of integers: sorted, and all as wide as the widest has been.
//!
//! ```text
//! width  number number ...        1, 2, 4 or 8 bytes each, little-endian; nothing at all when empty
//! ```

use alloc::{boxed::Box, vec::Vec};
use core::{mem, slice};

use crate::Violation;

#[derive(Clone, Default)]
pub(super) struct Integers(Box<[u8]>);

fn width_of(number: i64) -> usize {
    (pack::varint::zigzag(number).max(1).ilog2() as usize / 8 + 1).next_power_of_two()
}

#[inline]
fn decode(bytes: &[u8]) -> i64 {
    match *bytes {
        [a] => i8::from_le_bytes([a]).into(),
        [a, b] => i16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.first_chunk().copied().map_or(0, i64::from_le_bytes),
    }
}

#[inline]
fn search<const WIDTH: usize>(numbers: &[u8], number: i64) -> Result<usize, usize> {
    numbers.as_chunks::<WIDTH>().0.binary_search_by_key(&number, |bytes| decode(bytes))
}

impl Integers {
    /// A set of distinct numbers, in the least width that holds them all.
    pub(super) fn from_distinct(mut numbers: Vec<i64>) -> Self {
        numbers.sort_unstable();
        let width = numbers.iter().copied().map(width_of).max().unwrap_or(1);
        Self::encode(width, numbers.len(), numbers.into_iter())
    }

    fn encode(width: usize, len: usize, sorted: impl Iterator<Item = i64>) -> Self {
        let mut bytes = Vec::with_capacity(1 + len * width);
        bytes.push(width as u8);
        sorted.for_each(|number| bytes.extend_from_slice(&number.to_le_bytes()[..width]));
        if bytes.len() == 1 { Self::default() } else { Self(bytes.into()) }
    }

    #[inline]
    fn parts(&self) -> (usize, &[u8]) {
        self.0.split_first().map_or((1, &[]), |(&width, numbers)| (width.into(), numbers))
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        let (width, numbers) = self.parts();
        numbers.len() >> width.trailing_zeros()
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub(super) fn iter(&self) -> Iter<'_> {
        let (width, numbers) = self.parts();
        Iter(numbers.chunks_exact(width))
    }

    /// The index of `number`, or else where it belongs.
    #[inline]
    pub(super) fn search(&self, number: i64) -> Result<usize, usize> {
        match self.parts() {
            (1, numbers) => search::<1>(numbers, number),
            (2, numbers) => search::<2>(numbers, number),
            (4, numbers) => search::<4>(numbers, number),
            (_, numbers) => search::<8>(numbers, number),
        }
    }

    /// Adds `number` at the index that `search` gave.
    pub(super) fn insert(&mut self, index: usize, number: i64) {
        let (width, _) = self.parts();
        if self.0.is_empty() || width_of(number) > width {
            let sorted = self.iter().take(index).chain([number]).chain(self.iter().skip(index));
            *self = Self::encode(width_of(number), self.len() + 1, sorted);
            return;
        }
        let (at, mut bytes) = (1 + index * width, mem::take(&mut self.0).into_vec());
        bytes.reserve_exact(width);
        bytes.splice(at..at, number.to_le_bytes().into_iter().take(width));
        self.0 = bytes.into();
    }

    pub(super) fn remove(&mut self, index: usize) {
        let (width, _) = self.parts();
        let mut bytes = mem::take(&mut self.0).into_vec();
        bytes.drain(1 + index * width..1 + (index + 1) * width);
        if bytes.len() > 1 {
            self.0 = bytes.into();
        }
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(i64) -> bool) {
        *self =
            Self::encode(self.parts().0, self.len(), self.iter().filter(|&number| keep(number)));
    }

    pub(super) fn check_invariants(&self) -> Result<(), Violation> {
        let (width, numbers) = self.parts();
        if ![1, 2, 4, 8].contains(&width) || numbers.len() % width != 0 {
            return Err("an integer set's width is wrong");
        }
        if self.iter().is_sorted_by(|a, b| a < b) {
            Ok(())
        } else {
            Err("an integer set is out of order")
        }
    }
}

#[derive(Clone)]
pub(super) struct Iter<'a>(slice::ChunksExact<'a, u8>);

impl Iterator for Iter<'_> {
    type Item = i64;

    #[inline]
    fn next(&mut self) -> Option<i64> {
        self.0.next().map(decode)
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<i64> {
        self.0.nth(n).map(decode)
    }
}
