//! Applying a page to flat bytes, where they lie.

use core::hint::select_unpredictable;
use core::ops::Range;

use super::pair::PairOp;
use super::span::{self, One, Run, Span, WHOLE_PAGE};
use super::{PAGE_BITS, PAGE_BYTES, Page};
use crate::dense::BitOrder;
use crate::kernel::Backend;

/// Knowing the size of the page spares every write a bounds check.
type Canvas = [u8; PAGE_BYTES];

impl Page<'_> {
    /// Replaces `bytes`, which are at most a page, by the result of `op` on them and this page.
    pub(crate) fn apply_to(self, op: PairOp, bytes: &mut [u8]) {
        match (self, <&mut Canvas>::try_from(&mut *bytes)) {
            (Self::Bytes(other, BitOrder::Redis), _) => {
                Backend::best().combine_in_place(op.into(), bytes, &[other]);
            }
            (Self::Ones(ones), Ok(canvas)) => match op {
                PairOp::And => clear_gaps(ones, canvas),
                PairOp::Or => paint_ones(ones, canvas, |byte, bit| byte | bit),
                PairOp::Xor => paint_ones(ones, canvas, |byte, bit| byte ^ bit),
                PairOp::Diff => paint_ones(ones, canvas, |byte, bit| byte & !bit),
            },
            (Self::Runs(runs), Ok(canvas)) => match op {
                PairOp::And => clear_gaps(runs, canvas),
                PairOp::Or => paint_runs(runs, canvas, |word, bits| word | bits),
                PairOp::Xor => paint_runs(runs, canvas, |word, bits| word ^ bits),
                PairOp::Diff => paint_runs(runs, canvas, |word, bits| word & !bits),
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
fn paint_ones(ones: &[One], canvas: &mut Canvas, change: impl Fn(u8, u8) -> u8) {
    // A load from this table is cheaper than a shift by a variable, on x86 without BMI2.
    const BITS: [u8; 8] = [0x80, 0x40, 0x20, 0x10, 8, 4, 2, 1];
    for_each_ahead(ones, |one| {
        let byte = &mut canvas[one.start() as usize / 8];
        *byte = change(*byte, BITS[one.start() as usize % 8]);
    });
}

/// Loads several spans before it paints any. Where speculative store bypass is disabled, each load
/// would otherwise wait for the address of the store before it.
#[inline]
fn for_each_ahead<S: Span>(spans: &[S], mut paint: impl FnMut(S)) {
    let (groups, rest) = spans.as_chunks();
    for &[a, b, c, d] in groups {
        paint(a);
        paint(b);
        paint(c);
        paint(d);
    }
    rest.iter().copied().for_each(paint);
}

fn clear_gaps<S: Span>(spans: &[S], canvas: &mut Canvas) {
    for gap in span::gaps(spans, 0..PAGE_BITS as u32) {
        paint_range(gap, canvas, |word, bits| word & !bits);
    }
}

#[inline]
fn paint_runs(runs: &[Run], canvas: &mut Canvas, change: impl Fn(u64, u64) -> u64 + Copy) {
    for_each_ahead(runs, |run| paint_range(run.range(), canvas, change));
}

#[inline(always)]
fn paint_range(range: Range<u32>, canvas: &mut Canvas, change: impl Fn(u64, u64) -> u64) {
    let paint = |word: &mut [u8; 8], bits: u64| {
        *word = change(u64::from_ne_bytes(*word), bits.to_be()).to_ne_bytes();
    };
    let (Range { start, end }, words) = (range, canvas.as_chunks_mut::<8>().0);
    let (first, last) = (usize::from(start as u16 / 64), usize::from((end - 1) as u16 / 64));
    let (head, tail) = (u64::MAX >> (start % 64), u64::MAX << (end.wrapping_neg() % 64));
    if last - first > 1 {
        words[first + 1..last].iter_mut().for_each(|word| paint(word, u64::MAX));
    }
    // Whether a short run crosses into the next word cannot be predicted, so both are painted.
    let (head, tail) = select_unpredictable(first == last, (head & tail, 0), (head, tail));
    paint(&mut words[first], head);
    paint(&mut words[last], tail);
}
