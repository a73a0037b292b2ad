//! Operations on two lists of which at least one holds runs. Each appends its result to `out`.

use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::ops::Range;

use super::span::{self, One, Run, Span};

/// Calls `emit` with the index ranges of the `ones` that lie in `runs`, in order. It gallops in
/// both lists, so that the shorter one decides the cost.
#[inline]
pub(super) fn for_each_covered(ones: &[One], mut runs: &[Run], mut emit: impl FnMut(Range<usize>)) {
    let mut index = 0;
    while let Some(one) = ones.get(index) {
        runs = &runs[span::gallop(runs, one.start())..];
        let Some((run, later)) = runs.split_first() else { break };
        let start = index + span::gallop(&ones[index..], run.start());
        index = start + span::gallop(&ones[start..], run.end());
        if start < index {
            emit(start..index);
        }
        runs = later;
    }
}

/// Calls `add` with the spans of both lists, by ascending start.
#[inline]
fn interleave<A: Span, B: Span>(a: &[A], b: &[B], mut add: impl FnMut(Range<u32>)) {
    let (mut i, mut j) = (0, 0);
    while let (Some(x), Some(y)) = (a.get(i), b.get(j)) {
        let from_a = x.start() <= y.start();
        add(x.start().min(y.start())..select_unpredictable(from_a, x.end(), y.end()));
        (i, j) = (i + usize::from(from_a), j + usize::from(!from_a));
    }
    a[i..].iter().for_each(|x| add(x.range()));
    b[j..].iter().for_each(|y| add(y.range()));
}

/// Fills a slice with runs.
struct Writer<'a> {
    slots: &'a mut [Run],
    len: usize,
}

impl Writer<'_> {
    #[inline]
    fn push(&mut self, ones: Range<u32>) {
        if ones.start < ones.end {
            self.slots[self.len] = span::run(ones);
            self.len += 1;
        }
    }
}

#[inline]
fn write(out: &mut Vec<u8>, at_most: usize, fill: impl FnOnce(&mut Writer<'_>)) {
    span::append(out, at_most, |slots| {
        let mut writer = Writer { slots, len: 0 };
        fill(&mut writer);
        writer.len
    });
}

pub(super) fn or<A: Span, B: Span>(a: &[A], b: &[B], out: &mut Vec<u8>) {
    write(out, a.len() + b.len(), |writer| {
        // The last run stays in registers until a span is found that it does not reach.
        let mut open = 0..0;
        interleave(a, b, |next| {
            if next.start > open.end {
                writer.push(open.start..open.end);
                open.start = next.start;
            }
            open.end = open.end.max(next.end);
        });
        writer.push(open);
    });
}

pub(super) fn xor<A: Span, B: Span>(a: &[A], b: &[B], out: &mut Vec<u8>) {
    write(out, a.len() + b.len(), |writer| {
        let mut open = 0..0;
        interleave(a, b, |next| {
            if next.start > open.end {
                writer.push(open.start..open.end);
                open = next;
            } else if next.start == open.end {
                open.end = next.end;
            } else {
                writer.push(open.start..next.start);
                open = open.end.min(next.end)..open.end.max(next.end);
            }
        });
        writer.push(open);
    });
}

pub(super) fn diff<B: Span>(a: &[Run], mut b: &[B], out: &mut Vec<u8>) {
    write(out, a.len() + b.len(), |writer| {
        for run in a {
            b = &b[span::gallop(b, run.start())..];
            let mut start = run.start();
            for hole in span::clip(b, run.range()) {
                writer.push(start..hole.start);
                start = hole.end;
            }
            writer.push(start..run.end());
        }
    });
}
