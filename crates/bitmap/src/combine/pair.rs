//! Operations on two inputs.

use core::convert::Infallible;
use core::ops::{ControlFlow, Range};

use crate::BitmapRef;
use crate::directory::Directory;
use crate::page::pair::{self, PairOp};
use crate::page::{PAGE_BYTES, Page};
use crate::sparse::{Builder, ENTRY_BYTES, Sparse};
use crate::view::Form;

/// Calls a function that is generic over two directories. Two sparse bitmaps get a copy of it that
/// never branches on the form.
macro_rules! on_directories {
    ($function:ident($a:ident, $b:ident $(, $argument:expr)*)) => {
        match ($a.0, $b.0) {
            (Form::Sparse { sparse: a, .. }, Form::Sparse { sparse: b, .. }) => {
                $function(a.view(), b.view() $(, $argument)*)
            }
            _ => $function($a.pages(), $b.pages() $(, $argument)*),
        }
    };
}

#[inline(always)]
fn may_share_a_page(a: BitmapRef<'_>, b: BitmapRef<'_>) -> bool {
    match (a.0, b.0) {
        (Form::Sparse { sparse: a, .. }, Form::Sparse { sparse: b, .. }) => a.may_share_a_page(b),
        _ => true,
    }
}

/// Calls `visit` with the pages that both directories have, and the entry of each. It gallops past
/// the rest, so that the shorter directory decides the cost.
#[inline(always)]
fn for_each_shared<'a, D: Directory<'a>, B>(
    a: D,
    b: D,
    mut visit: impl FnMut(Range<u32>, usize, usize) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let (mut i, mut j) = (0, 0);
    while i < a.len() && j < b.len() {
        let (x, y) = (a.pages(i), b.pages(j));
        if x.end <= y.start {
            i = a.gallop(i + 1, y.start);
        } else if y.end <= x.start {
            j = b.gallop(j + 1, x.start);
        } else {
            visit(x.start.max(y.start)..x.end.min(y.end), i, j)?;
            i += usize::from(x.end <= y.end);
            j += usize::from(y.end <= x.end);
        }
    }
    ControlFlow::Continue(())
}

/// The number of ones in the result of `op`. All four follow from the count of AND.
#[inline(always)]
pub(crate) fn count(op: PairOp, a: BitmapRef<'_>, b: BitmapRef<'_>) -> u64 {
    let common = if may_share_a_page(a, b) { on_directories!(count_common(a, b)) } else { 0 };
    match op {
        PairOp::And => common,
        PairOp::Or => a.count_ones() + b.count_ones() - common,
        PairOp::Xor => a.count_ones() + b.count_ones() - 2 * common,
        PairOp::Diff => a.count_ones() - common,
    }
}

/// Kept out of line: one copy of the walk is less code for callers, and shares one branch history.
#[inline(never)]
fn count_common<'a, D: Directory<'a>>(a: D, b: D) -> u64 {
    let mut ones = 0;
    let ControlFlow::Continue(()) = for_each_shared::<_, Infallible>(a, b, |pages, i, j| {
        ones += u64::from(pair::count_common(a.page(i), b.page(j))) * pages.len() as u64;
        ControlFlow::Continue(())
    });
    ones
}

/// Stops at the first page in which the two share a one.
pub(crate) fn is_disjoint(a: BitmapRef<'_>, b: BitmapRef<'_>) -> bool {
    let (a, b) = (a.pages(), b.pages());
    let test = |_, i, j| match pair::count_common(a.page(i), b.page(j)) {
        0 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    for_each_shared(a, b, test).is_continue()
}

/// Stops at the first page in which `a` has a one that `b` lacks.
pub(crate) fn is_subset(a: BitmapRef<'_>, b: BitmapRef<'_>) -> bool {
    let (a, b) = (a.pages(), b.pages());
    let mut j = 0;
    (0..a.len()).all(|i| {
        // A stretch of full pages may need several entries of `b` to cover it.
        let (mut pages, ones) = (a.pages(i), a.ones(i));
        while ones > 0 && !pages.is_empty() {
            j = b.gallop(j, pages.start);
            let (covered, contents) = b.extent(j, pages.start);
            if pair::count_common(a.page(i), contents) < ones {
                return false;
            }
            pages.start = covered.end;
        }
        true
    })
}

/// The result of `op`.
#[inline]
pub(crate) fn combine(op: PairOp, a: BitmapRef<'_>, b: BitmapRef<'_>) -> Sparse {
    if op == PairOp::And {
        return if may_share_a_page(a, b) {
            on_directories!(intersect(a, b))
        } else {
            Sparse::default()
        };
    }
    // The result is rarely larger than the inputs. Dense ones say little about it.
    let size = |input: BitmapRef<'_>| input.as_bytes().map_or_else(|| input.pages().size(), |_| 0);
    let expected = size(a) + if op == PairOp::Diff { 0 } else { size(b) };
    on_directories!(merge(a, b, op, expected))
}

fn intersect<'a, D: Directory<'a>>(a: D, b: D) -> Sparse {
    // Most intersections are small, and the builder grows for those that are not.
    let mut builder = Builder::new(a.len().min(b.len()).min(8), 512);
    let ControlFlow::Continue(()) = for_each_shared::<_, Infallible>(a, b, |pages, i, j| {
        builder.push_with(pages, |out| pair::combine(PairOp::And, a.page(i), b.page(j), out));
        ControlFlow::Continue(())
    });
    builder.finish()
}

/// OR, XOR or DIFF. Pages that only one side has are copied or passed over, many at a time.
fn merge<'a, D: Directory<'a>>(a: D, b: D, op: PairOp, expected: usize) -> Sparse {
    let keeps_b = op != PairOp::Diff;
    let end = |input: D| input.len().checked_sub(1).map_or(0, |last| input.pages(last).end);
    let entries = a.len() + if keeps_b { b.len() } else { 0 };
    let entries = entries.min(end(a).max(end(b)) as usize);
    let mut builder = Builder::new(entries, expected.saturating_sub(entries * ENTRY_BYTES));

    // An entry of full pages may be handled in parts: every page before `done` has been written.
    let (mut i, mut j, mut done) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        let (x, y) = (a.pages(i), b.pages(j));
        if x.end <= y.start {
            let next = a.gallop(i + 1, y.start);
            builder.copy(a, i..next, done);
            i = next;
        } else if y.end <= x.start {
            let next = b.gallop(j + 1, x.start);
            if keeps_b {
                builder.copy(b, j..next, done);
            }
            j = next;
        } else {
            let shared = x.start.max(y.start)..x.end.min(y.end);
            let alone = x.start.min(y.start).max(done)..shared.start;
            if !alone.is_empty() && (keeps_b || x.start < y.start) {
                builder.push(alone, Page::Uniform(true));
            }
            done = shared.end;
            builder.push_with(shared, |out| pair::combine(op, a.page(i), b.page(j), out));
            i += usize::from(x.end <= y.end);
            j += usize::from(y.end <= x.end);
        }
    }
    if i < a.len() {
        builder.copy(a, i..a.len(), done);
    } else if j < b.len() && keeps_b {
        builder.copy(b, j..b.len(), done);
    }
    builder.finish()
}

/// Applies OR, XOR or DIFF to dense bytes, touching only the pages in which `other` has ones.
pub(crate) fn patch(bytes: &mut [u8], op: PairOp, other: BitmapRef<'_>) {
    for (pages, contents) in other.pages().entries() {
        let Some(tail) = bytes.get_mut(pages.start as usize * PAGE_BYTES..) else { break };
        tail.chunks_mut(PAGE_BYTES).take(pages.len()).for_each(|page| contents.apply_to(op, page));
    }
}
