//! Sorted lists of the ones in a page. A single one and a run are both a *span*, so each algorithm
//! is written once.
//!
//! Entries are little-endian bytes with no alignment, exactly as in Roaring's portable format. So
//! the same code reads a sparse bitmap and a mapped file.

use alloc::vec::Vec;
use core::ops::Range;

/// The offset of one set bit within its page.
pub(crate) type One = [u8; 2];

/// The offset at which a run of ones starts, and its length less one. Runs in a list never overlap.
/// They may touch, except in a page that a bitmap stores.
pub(crate) type Run = [u8; 4];

pub(crate) const WHOLE_PAGE: Run = [0, 0, 0xff, 0xff];

/// Consecutive ones within a page.
pub(crate) trait Span: Copy {
    /// The offset of the first one.
    fn start(self) -> u32;
    /// The offset after the last one.
    fn end(self) -> u32;

    #[inline]
    fn range(self) -> Range<u32> {
        self.start()..self.end()
    }
}

impl Span for One {
    #[inline]
    fn start(self) -> u32 {
        u16::from_le_bytes(self).into()
    }

    #[inline]
    fn end(self) -> u32 {
        self.start() + 1
    }
}

impl Span for Run {
    #[inline]
    fn start(self) -> u32 {
        u32::from_le_bytes(self) & 0xffff
    }

    #[inline]
    fn end(self) -> u32 {
        self.start() + (u32::from_le_bytes(self) >> 16) + 1
    }
}

/// The entry for `offset` within its page.
#[inline]
pub(crate) fn one(offset: u32) -> One {
    (offset as u16).to_le_bytes()
}

/// The run that covers a non-empty `range`.
#[inline]
pub(crate) fn run(range: Range<u32>) -> Run {
    (range.start | (range.end - range.start - 1) << 16).to_le_bytes()
}

/// Adds `len` blank entries to `out`. Returns where they start, and the entries.
#[inline]
pub(crate) fn make_room<const N: usize>(out: &mut Vec<u8>, len: usize) -> (usize, &mut [[u8; N]]) {
    let start = out.len();
    out.resize(start + len * N, 0);
    (start, out[start..].as_chunks_mut().0)
}

/// Lets `fill` add up to `at_most` entries to `out`. It returns how many it has written.
#[inline]
pub(crate) fn append<const N: usize>(
    out: &mut Vec<u8>,
    at_most: usize,
    fill: impl FnOnce(&mut [[u8; N]]) -> usize,
) {
    let (start, slots) = make_room(out, at_most);
    let len = fill(slots);
    out.truncate(start + len * N);
}

/// Appends the ones that pass `test`, without a branch on its outcome.
#[inline]
pub(crate) fn filter(ones: &[One], out: &mut Vec<u8>, test: impl Fn(One) -> bool) {
    append(out, ones.len(), |slots| {
        ones.iter().fold(0, |kept, &one| {
            slots[kept] = one;
            kept + usize::from(test(one))
        })
    });
}

/// The index of the first span that ends after `offset`.
#[inline]
pub(crate) fn seek<S: Span>(spans: &[S], offset: u32) -> usize {
    spans.partition_point(|span| span.end() <= offset)
}

/// As [`seek`], in O(log answer): for an answer that is likely to be near the start.
#[inline]
pub(crate) fn gallop<S: Span>(spans: &[S], offset: u32) -> usize {
    let (mut start, mut step) = (0, 1);
    while spans.get(start + step - 1).is_some_and(|span| span.end() <= offset) {
        (start, step) = (start + step, step * 4);
    }
    start + seek(&spans[start..spans.len().min(start + step - 1)], offset)
}

#[inline]
pub(crate) fn contains<S: Span>(mut spans: &[S], offset: u32) -> bool {
    // Narrows to the last span that starts at or before `offset`.
    while spans.len() > 1 {
        let (half, len) = (spans.len() / 2, spans.len() - spans.len() / 2);
        let is_later = spans[half].start() <= offset;
        spans = core::hint::select_unpredictable(is_later, &spans[half..], &spans[..len]);
    }
    spans.first().is_some_and(|span| offset.wrapping_sub(span.start()) < span.end() - span.start())
}

/// The spans from the first that ends after `offset`.
#[inline]
pub(crate) fn from<S: Span>(spans: &[S], offset: u32) -> &[S] {
    // Most reads start with the page.
    if offset == 0 { spans } else { &spans[seek(spans, offset)..] }
}

/// The ones that lie in `range`.
#[inline]
pub(crate) fn ones_within(ones: &[One], range: Range<u32>) -> &[One] {
    let ones = from(ones, range.start);
    if range.end > u16::MAX.into() { ones } else { &ones[..seek(ones, range.end)] }
}

/// The parts of the spans that lie in a non-empty `range`.
#[inline]
pub(crate) fn within<S: Span>(spans: &[S], range: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    clip(from(spans, range.start), range)
}

/// As [`within`], for spans of which none ends before `range`.
#[inline]
pub(crate) fn clip<S: Span>(spans: &[S], range: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    let before_end = spans.iter().take_while(move |span| span.start() < range.end);
    before_end.map(move |span| span.start().max(range.start)..span.end().min(range.end))
}

/// The non-empty parts of a non-empty `range` that no span covers.
#[inline]
pub(crate) fn gaps<S: Span>(spans: &[S], range: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    let Range { mut start, end } = range;
    let stops = within(spans, range).chain(core::iter::once(end..end));
    let gaps = stops.map(move |ones| core::mem::replace(&mut start, ones.end)..ones.start);
    gaps.filter(|gap| !gap.is_empty())
}

#[inline]
pub(crate) fn count_ones<S: Span>(spans: &[S]) -> u32 {
    spans.iter().map(|span| span.end() - span.start()).sum()
}

/// The number of runs, once spans that touch are joined.
#[inline]
pub(crate) fn count_runs<S: Span>(spans: &[S]) -> usize {
    // Narrow sums let the compiler use many lanes. A page has fewer than 2^16 neighbours.
    let neighbours = spans.iter().zip(spans.get(1..).unwrap_or_default());
    let touching = neighbours.map(|(a, b)| u16::from(a.end() as u16 == b.start() as u16));
    spans.len() - usize::from(touching.sum::<u16>())
}

/// The runs, once spans that touch are joined.
#[inline]
pub(crate) fn joined<S: Span>(spans: &[S]) -> impl Iterator<Item = Range<u32>> {
    let runs = spans.chunk_by(|a, b| a.end() == b.start());
    runs.map(|run| run[0].start()..run[run.len() - 1].end())
}

/// Whether the spans ascend without overlapping, and end within the page.
pub(crate) fn is_ordered<S: Span>(spans: &[S]) -> bool {
    // Without an early exit the loop compiles to vector instructions.
    let neighbours = spans.iter().zip(spans.get(1..).unwrap_or_default());
    neighbours.fold(true, |all, (a, b)| all & (a.end() <= b.start()))
        && spans.last().is_none_or(|last| last.end() <= 1 << 16)
}

/// The offset of the one that has `rank` ones before it.
#[inline]
pub(crate) fn select<S: Span>(spans: &[S], mut rank: u32) -> Option<u32> {
    spans.iter().find_map(|span| {
        let offset = span.start() + rank;
        rank = rank.saturating_sub(span.end() - span.start());
        (offset < span.end()).then_some(offset)
    })
}

/// The first offset in a non-empty `range` whose bit equals `bit`.
pub(crate) fn find<S: Span>(spans: &[S], bit: bool, range: Range<u32>) -> Option<u32> {
    let found = if bit { within(spans, range).next() } else { gaps(spans, range).next() };
    found.map(|found| found.start)
}

/// The last offset in a non-empty `range` whose bit equals `bit`.
pub(crate) fn rfind<S: Span>(spans: &[S], bit: bool, range: Range<u32>) -> Option<u32> {
    let before = &spans[..spans.partition_point(|span| span.start() < range.end)];
    let mut end = range.end;
    if bit {
        end = end.min(before.last()?.end());
    } else {
        for span in before.iter().rev() {
            if span.end() < end {
                break;
            }
            end = span.start();
        }
    }
    (end > range.start).then(|| end - 1)
}
