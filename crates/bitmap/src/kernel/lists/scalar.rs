//! The list kernels, an entry at a time, for any processor.

use alloc::vec::Vec;
use core::ops::Range;

use super::{Common, ListKernels};
use crate::page::span::{self, One, Run, Span};

pub(in crate::kernel) static KERNELS: ListKernels =
    ListKernels { filter, count_common, merge, intersect_runs, count_overlap };

fn filter(a: &[One], b: &[One], common: Common, out: &mut Vec<u8>) {
    span::append(out, a.len(), |slots| {
        let (mut i, mut j, mut kept) = (0, 0, 0);
        while let (Some(&x), Some(&y)) = (a.get(i), b.get(j)) {
            slots[kept] = x;
            kept +=
                usize::from(if common == Common::Keep { x == y } else { x.start() < y.start() });
            i += usize::from(x.start() <= y.start());
            j += usize::from(y.start() <= x.start());
        }
        let rest = if common == Common::Keep { &[] } else { &a[i..] };
        slots[kept..][..rest.len()].copy_from_slice(rest);
        kept + rest.len()
    });
}

fn count_common(a: &[One], b: &[One]) -> usize {
    let (mut i, mut j, mut count) = (0, 0, 0);
    while let (Some(&x), Some(&y)) = (a.get(i), b.get(j)) {
        count += usize::from(x == y);
        i += usize::from(x.start() <= y.start());
        j += usize::from(y.start() <= x.start());
    }
    count
}

pub(super) fn merge(a: &[One], b: &[One], common: Common, out: &mut Vec<u8>) {
    span::append(out, a.len() + b.len(), |slots| {
        let (mut i, mut j, mut kept) = (0, 0, 0);
        while let (Some(&x), Some(&y)) = (a.get(i), b.get(j)) {
            slots[kept] = span::one(x.start().min(y.start()));
            kept += usize::from((x != y) | (common == Common::Keep));
            i += usize::from(x.start() <= y.start());
            j += usize::from(y.start() <= x.start());
        }
        let rest = if i < a.len() { &a[i..] } else { &b[j..] };
        slots[kept..][..rest.len()].copy_from_slice(rest);
        kept + rest.len()
    });
}

pub(super) fn intersect_runs(few: &[Run], many: &[Run], out: &mut Vec<u8>) {
    for_each_overlap(few, many, |overlap| out.extend_from_slice(&span::run(overlap)));
}

pub(super) fn count_overlap(few: &[Run], many: &[Run]) -> u32 {
    let mut ones = 0;
    for_each_overlap(few, many, |overlap| ones += overlap.end - overlap.start);
    ones
}

#[inline]
fn for_each_overlap(few: &[Run], mut many: &[Run], mut emit: impl FnMut(Range<u32>)) {
    for run in few {
        many = &many[span::gallop(many, run.start())..];
        span::clip(many, run.range()).for_each(&mut emit);
    }
}
