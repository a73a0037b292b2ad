//! One suite for the kernels that are private to the crate, run on every back end that the
//! processor has. The public ones are tested through the API.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::{Backend, Common, Decode, LINE};
use crate::dense::{self, BitOrder};
use crate::page::span::{self, One, Run, Span};

/// A seeded xorshift generator.
struct Rng(u64);

impl Rng {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 32) as u32 % bound
    }

    /// Bytes in which one bit in `rarity` is set.
    fn bytes(&mut self, len: usize, rarity: u32) -> Vec<u8> {
        let mut byte = || (0..8).fold(0, |byte, _| byte << 1 | u8::from(self.below(rarity) == 0));
        (0..len).map(|_| byte()).collect()
    }

    /// `len` spans of up to `width` within `stride` each. They start at offset 0, or end with the
    /// page, where padding and 16-bit sums go wrong.
    fn spans(&mut self, len: u32, stride: u32, width: u32, at_end: bool) -> Vec<Range<u32>> {
        let mut end = 0;
        let mut next = |index| {
            let start = if index == 0 { 0 } else { end + self.below(stride - width + 1) };
            end = start + 1 + self.below(width);
            if at_end { 65_536 - end..65_536 - start } else { start..end }
        };
        let mut spans: Vec<_> = (0..len).map(&mut next).collect();
        spans.sort_by_key(|span| span.start);
        spans
    }
}

/// Lengths round each block size, and far enough apart to be searched.
fn length_pairs() -> impl Iterator<Item = (u32, u32)> {
    const LENGTHS: [u32; 15] = [0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 100, 700];
    LENGTHS.into_iter().flat_map(|a| LENGTHS.map(|b| (a, b)))
}

/// What `append` adds to a vector, whose old contents must stay.
fn appended<const N: usize>(append: impl FnOnce(&mut Vec<u8>)) -> Vec<[u8; N]> {
    let mut out = vec![0xa5];
    append(&mut out);
    let (entries, rest) = out[1..].as_chunks();
    assert!(out[0] == 0xa5 && rest.is_empty());
    entries.to_vec()
}

#[test]
fn lists_of_ones_combine_alike() {
    let mut rng = Rng(1);
    for (lengths, stride) in length_pairs().flat_map(|pair| [1, 2, 3, 90].map(|by| (pair, by))) {
        let at_end = rng.below(2) == 0;
        let [a, b] = <[u32; 2]>::from(lengths).map(|len| {
            // A short list is either spread over the long one, or crowded at one end of it.
            let spread = if rng.below(2) == 0 { lengths.0.max(lengths.1) / len.max(1) } else { 1 };
            let spans = rng.spans(len, stride * spread.max(1), 1, at_end);
            spans.iter().map(|one| span::one(one.start)).collect::<Vec<_>>()
        });
        let mut all = [&a[..], &b[..]].concat();
        all.sort_by_key(|one| one.start());
        all.dedup();
        let has = |list: &[One], one: &One| {
            list.binary_search_by_key(&one.start(), |x| x.start()).is_ok()
        };
        let those = |test: fn(bool, bool) -> bool| -> Vec<One> {
            all.iter().copied().filter(|one| test(has(&a, one), has(&b, one))).collect()
        };
        let [and, xor, diff] = [|a, b| a & b, |a, b| a ^ b, |a, b: bool| a & !b].map(those);
        for backend in Backend::available() {
            let case = (backend, lengths, stride, at_end);
            assert_eq!(backend.count_common(&a, &b), and.len(), "{case:?}");
            assert_eq!(appended(|out| backend.intersect(&a, &b, out)), and, "{case:?}");
            assert_eq!(appended(|out| backend.subtract(&a, &b, out)), diff, "{case:?}");
            assert_eq!(appended(|out| backend.merge(&a, &b, Common::Keep, out)), all, "{case:?}");
            assert_eq!(appended(|out| backend.merge(&a, &b, Common::Drop, out)), xor, "{case:?}");
        }
    }
}

#[test]
fn lists_of_runs_overlap_alike() {
    let mut rng = Rng(2);
    for ((a_len, b_len), is_thin) in length_pairs().flat_map(|pair| [(pair, false), (pair, true)]) {
        let at_end = rng.below(2) == 0;
        let [a, b] = [a_len, b_len].map(|len| {
            let stride = 65_536 / len.max(1);
            rng.spans(len, stride, if is_thin { 9 } else { stride }, at_end)
        });
        let meet = |x: &Range<u32>, y: &Range<u32>| x.start.max(y.start)..x.end.min(y.end);
        let overlaps = a.iter().flat_map(|x| b.iter().map(move |y| meet(x, y)));
        let expected: Vec<Run> = overlaps.filter(|both| !both.is_empty()).map(span::run).collect();
        let [a, b] = [a, b].map(|spans| spans.into_iter().map(span::run).collect::<Vec<_>>());
        for backend in Backend::available() {
            let case = (backend, a_len, b_len, is_thin, at_end);
            assert_eq!(backend.count_overlap(&a, &b), span::count_ones(&expected), "{case:?}");
            assert_eq!(appended(|out| backend.intersect_runs(&a, &b, out)), expected, "{case:?}");
        }
    }
    for backend in Backend::available() {
        assert_eq!(backend.count_overlap(&[span::WHOLE_PAGE], &[span::WHOLE_PAGE]), 1 << 16);
    }
}

#[test]
fn bytes_are_decoded_alike_in_batches_of_any_size() {
    let mut rng = Rng(3);
    for (len, rarity) in
        [0, 1, 63, 64, 65, 300].into_iter().flat_map(|n| [1, 2, 9, 200].map(|r| (n, r)))
    {
        let (bytes, base) = (rng.bytes(len, rarity), 65_536 - 8 * len.max(1));
        for (order, bit) in
            [BitOrder::Redis, BitOrder::Roaring].into_iter().flat_map(|o| [(o, true), (o, false)])
        {
            let offsets = (0..len * 8).filter(|&at| dense::get(&bytes, order, at as u64) == bit);
            let expected: Vec<_> = offsets.map(|at| span::one((base + at) as u32)).collect();
            for (backend, room) in Backend::available().flat_map(|b| [(b, 64), (b, 101), (b, 2500)])
            {
                let (mut found, mut out, mut at) = (Vec::new(), vec![[0; 2]; room], 0);
                while at < len {
                    let input =
                        Decode { bytes: &bytes[at..], order, bit, base: (base + at * 8) as u16 };
                    let done = backend.decode(input, &mut out);
                    found.extend_from_slice(&out[..done.offsets]);
                    assert!(done.bytes > 0);
                    at += done.bytes;
                }
                assert_eq!(found, expected, "{:?}", (backend, len, rarity, order, bit, room));
            }
        }
    }
}

#[test]
fn bits_are_reversed_alike() {
    let bytes: Vec<u8> = (0..=255).chain(0..50).collect();
    for (backend, len) in Backend::available().flat_map(|b| [0, 1, 31, 33, 306].map(|len| (b, len)))
    {
        let mut out = [0; 306];
        backend.reverse_bits(&bytes[..len], &mut out);
        let is_same = |at| {
            dense::get(&out, BitOrder::Redis, at)
                == dense::get(&bytes[..len], BitOrder::Roaring, at)
        };
        assert!((0..306 * 8).all(is_same), "{backend:?}, {len}");
    }
}

#[test]
fn rank_and_select_within_a_line_are_alike() {
    let mut rng = Rng(4);
    for (backend, rarity) in Backend::available().flat_map(|b| [1, 2, 5, 60].map(|r| (b, r))) {
        let line: [u8; LINE] = rng.bytes(LINE, rarity).try_into().unwrap();
        for len in 0..LINE {
            let expected: u32 = line[..len].iter().map(|byte| byte.count_ones()).sum();
            assert_eq!(backend.count_prefix(&line, len), expected, "{backend:?}");
        }
        for order in [BitOrder::Redis, BitOrder::Roaring] {
            let ones = (0..512).filter(|&at| dense::get(&line, order, at.into()));
            for (rank, one) in (0..).zip(ones) {
                assert_eq!(backend.select_in_line(&line, order, rank), one, "{backend:?}");
            }
        }
    }
}
