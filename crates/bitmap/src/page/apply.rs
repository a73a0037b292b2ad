//! Applying a page to flat bytes, in place.

use core::hint::select_unpredictable;
use core::ops::Range;

use super::pair::PairOp;
use super::span::{self, One, Run, Span, WHOLE_PAGE};
use super::{PAGE_BITS, PAGE_BYTES, Page};
use crate::dense::BitOrder;
use crate::kernel::Backend;

/// Knowing the size of the page spares every write a bounds check.
type PageBytes = [u8; PAGE_BYTES];

impl Page<'_> {
    /// Replaces `bytes`, which are at most a page, by the result of `op` on them and this page.
    pub(crate) fn apply_to(self, op: PairOp, bytes: &mut [u8]) {
        match (self, <&mut PageBytes>::try_from(&mut *bytes)) {
            (Self::Bytes(other, BitOrder::Redis), _) => {
                Backend::best().combine_in_place(op.into(), bytes, &[other]);
            }
            (Self::Ones(ones), Ok(target)) => match op {
                PairOp::And => clear_gaps(ones, target),
                PairOp::Or => apply_ones(ones, target, |byte, bit| byte | bit),
                PairOp::Xor => apply_ones(ones, target, |byte, bit| byte ^ bit),
                PairOp::Diff => apply_ones(ones, target, |byte, bit| byte & !bit),
            },
            (Self::Runs(runs), Ok(target)) => match op {
                PairOp::And => clear_gaps(runs, target),
                PairOp::Or => apply_runs(runs, target, |word, bits| word | bits),
                PairOp::Xor => apply_runs(runs, target, |word, bits| word ^ bits),
                PairOp::Diff => apply_runs(runs, target, |word, bits| word & !bits),
            },
            (Self::Uniform(bit), _) => {
                Page::Runs(if bit { &[WHOLE_PAGE] } else { &[] }).apply_to(op, bytes);
            }
            _ => self.apply_through_copy(op, bytes),
        }
    }

    /// For bytes in Roaring's order, and for a list that meets less than a page.
    #[inline(never)]
    fn apply_through_copy(self, op: PairOp, bytes: &mut [u8]) {
        let mut copy = [0; PAGE_BYTES];
        self.read_into(0, &mut copy);
        Page::Bytes(&copy, BitOrder::Redis).apply_to(op, bytes);
    }
}

#[inline]
fn apply_ones(ones: &[One], target: &mut PageBytes, change: impl Fn(u8, u8) -> u8) {
    // A load from this table is cheaper than a shift by a variable, on x86 without BMI2.
    const BITS: [u8; 8] = [0x80, 0x40, 0x20, 0x10, 8, 4, 2, 1];
    for_each_ahead(ones, |one| {
        let byte = &mut target[one.start() as usize / 8];
        *byte = change(*byte, BITS[one.start() as usize % 8]);
    });
}

/// Loads several spans before it applies any. Where speculative store bypass is disabled, each load
/// would otherwise wait for the address of the store before it.
#[inline]
fn for_each_ahead<S: Span>(spans: &[S], mut apply: impl FnMut(S)) {
    let (groups, rest) = spans.as_chunks();
    for &[a, b, c, d] in groups {
        apply(a);
        apply(b);
        apply(c);
        apply(d);
    }
    rest.iter().copied().for_each(apply);
}

fn clear_gaps<S: Span>(spans: &[S], target: &mut PageBytes) {
    for gap in span::gaps(spans, 0..PAGE_BITS as u32) {
        apply_range(gap, target, |word, bits| word & !bits);
    }
}

#[inline]
fn apply_runs(runs: &[Run], target: &mut PageBytes, change: impl Fn(u64, u64) -> u64 + Copy) {
    for_each_ahead(runs, |run| apply_range(run.range(), target, change));
}

#[inline(always)]
fn apply_range(range: Range<u32>, target: &mut PageBytes, change: impl Fn(u64, u64) -> u64) {
    let apply = |word: &mut [u8; 8], bits: u64| {
        *word = change(u64::from_ne_bytes(*word), bits.to_be()).to_ne_bytes();
    };
    let (Range { start, end }, words) = (range, target.as_chunks_mut::<8>().0);
    let (first, last) = (usize::from(start as u16 / 64), usize::from((end - 1) as u16 / 64));
    let (head, tail) = (u64::MAX >> (start % 64), u64::MAX << (end.wrapping_neg() % 64));
    if last - first > 1 {
        words[first + 1..last].iter_mut().for_each(|word| apply(word, u64::MAX));
    }
    // Whether a short run crosses into the next word cannot be predicted, so both are written.
    let (head, tail) = select_unpredictable(first == last, (head & tail, 0), (head, tail));
    apply(&mut words[first], head);
    apply(&mut words[last], tail);
}
