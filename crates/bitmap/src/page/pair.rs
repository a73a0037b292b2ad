//! Combining two pages, by the method that suits how they are stored.

use alloc::vec::Vec;

use super::Page::{Bytes, Ones, Runs, Uniform};
use super::decode::SLACK;
use super::span::{self, One, Run, Span, WHOLE_PAGE};
use super::{Layout, MAX_ONES, MAX_RUNS, PAGE_BITS, PAGE_BYTES, Page, runs, widen};
use crate::Op;
use crate::dense::{self, BitOrder};
use crate::kernel::{Backend, Common};

/// The operations to which every [`Op`] on two inputs comes down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PairOp {
    And,
    Or,
    Xor,
    Diff,
}

impl From<PairOp> for Op {
    #[inline]
    fn from(op: PairOp) -> Self {
        match op {
            PairOp::And => Self::And,
            PairOp::Or => Self::Or,
            PairOp::Xor => Self::Xor,
            PairOp::Diff => Self::Diff,
        }
    }
}

impl PairOp {
    /// The operation and the order of operands that give `op` on `a` and `b`. NOT is left out,
    /// since it depends on the length.
    #[inline]
    pub(crate) fn as_pair_op<T>(op: Op, a: T, b: T) -> Option<(Self, T, T)> {
        match op {
            Op::And | Op::AndOr => Some((Self::And, a, b)),
            Op::Or => Some((Self::Or, a, b)),
            Op::Xor | Op::One => Some((Self::Xor, a, b)),
            Op::Diff => Some((Self::Diff, a, b)),
            Op::Diff1 => Some((Self::Diff, b, a)),
            Op::Not => None,
        }
    }
}

/// Puts lists of ones before runs, and runs before bytes, which halves the cases of an operation
/// in which the order does not matter.
#[inline]
fn lighter_first<'a>(a: Page<'a>, b: Page<'a>) -> (Page<'a>, Page<'a>) {
    match (a, b) {
        (Bytes(..), _) | (Runs(_), Ones(_)) | (_, Uniform(_)) => (b, a),
        _ => (a, b),
    }
}

/// The number of ones that are in both pages.
#[inline]
pub(crate) fn count_common(a: Page<'_>, b: Page<'_>) -> u32 {
    match (a, b) {
        (Ones(a), Ones(b)) => Backend::best().count_common(a, b) as u32,
        (Runs(a), Runs(b)) => Backend::best().count_overlap(a, b),
        (Ones(ones), Runs(runs)) | (Runs(runs), Ones(ones)) => {
            let mut count = 0;
            runs::for_each_covered(ones, runs, |covered| count += covered.len());
            count as u32
        }
        (Uniform(false), _) | (_, Uniform(false)) => 0,
        (Uniform(true), page) | (page, Uniform(true)) => page.count_all(),
        (page, Bytes(bytes, order)) | (Bytes(bytes, order), page) => count_in(page, bytes, order),
    }
}

/// The number of ones of `page` that are also in `bytes`.
fn count_in(page: Page<'_>, bytes: &[u8], order: BitOrder) -> u32 {
    /// From this many runs on, one pass of the kernel beats a count for each.
    const MANY_RUNS: usize = 64;
    let count = |other: &[u8]| Backend::best().combine_count(Op::And, &[bytes, other]) as u32;
    match page {
        Ones(ones) => ones.iter().map(|&one| u32::from(probe(bytes, order, one))).sum(),
        Runs(runs) if runs.len() < MANY_RUNS || order == BitOrder::Roaring => {
            let present = span::clip(runs, 0..bytes.len() as u32 * 8);
            present.map(|run| dense::count(bytes, order, widen(run)) as u32).sum()
        }
        Bytes(other, other_order) if other_order == order => count(other),
        _ => {
            let mut copy = [0; PAGE_BYTES];
            match page {
                Bytes(other, _) => Backend::best().reverse_bits(other, &mut copy),
                _ => page.read_into(0, &mut copy),
            }
            count(&copy)
        }
    }
}

#[inline]
fn probe(bytes: &[u8], order: BitOrder, one: One) -> bool {
    dense::get(bytes, order, one.start().into())
}

/// Appends the result of `op` to `out`, in a layout that need not be the smallest, and returns that.
#[inline]
pub(crate) fn combine(op: PairOp, a: Page<'_>, b: Page<'_>, out: &mut Vec<u8>) -> Layout {
    let (a, b) = if op == PairOp::Diff { (a, b) } else { lighter_first(a, b) };
    match (op, a, b) {
        (_, Uniform(_), _) | (_, _, Uniform(_)) => with_uniform(op, a, b, out),
        (PairOp::And, Ones(ones), _) => filter(ones, b, Common::Keep, out),
        (PairOp::Diff, Ones(ones), _) => filter(ones, b, Common::Drop, out),
        (_, Ones(a), Ones(b)) if a.len() + b.len() <= MAX_ONES => merge(op, a, b, out),
        (_, Ones(ones), Runs(runs)) if is_worth_listing(runs, ones) => {
            let mut listed = [[0; 2]; LISTED + SLACK];
            let listed_at = b.decode(true, &mut (0..PAGE_BITS as u32), &mut listed);
            merge(op, ones, &listed[listed_at], out)
        }
        (PairOp::And, Runs(a), Runs(b)) => {
            Backend::best().intersect_runs(a, b, out);
            Layout::Runs
        }
        (_, Runs(a), Runs(b)) if a.len() + b.len() <= MAX_RUNS => with_runs(op, a, b, out),
        (_, Ones(ones), Runs(runs)) | (_, Runs(runs), Ones(ones))
            if ones.len() + runs.len() <= MAX_RUNS =>
        {
            with_runs(op, runs, ones, out)
        }
        (_, Bytes(a, BitOrder::Redis), Bytes(b, BitOrder::Redis)) => {
            let end = out.len() + PAGE_BYTES;
            out.reserve(PAGE_BYTES);
            Backend::best().combine(op.into(), &[a, b], out);
            out.resize(end, 0);
            Layout::Bytes
        }
        _ => {
            let (base, other) = if op == PairOp::Diff { (a, b) } else { (b, a) };
            other.apply_to(op, base.write_bytes(out));
            Layout::Bytes
        }
    }
}

/// Except for DIFF, `a` is the uniform page.
fn with_uniform(op: PairOp, a: Page<'_>, b: Page<'_>, out: &mut Vec<u8>) -> Layout {
    let result = match (op, a, b) {
        (_, Uniform(a), Uniform(b)) => Uniform(Op::from(op).eval_bit(a, b.into(), 1)),
        (PairOp::Diff, _, Uniform(true)) => Uniform(false),
        (PairOp::Xor | PairOp::Diff, Uniform(true), _) => {
            return combine(PairOp::Diff, Runs(&[WHOLE_PAGE]), b, out);
        }
        (PairOp::Diff, _, _)
        | (PairOp::And, Uniform(false), _)
        | (PairOp::Or, Uniform(true), _) => a,
        _ => b,
    };
    result.copy_to(out)
}

/// Appends the `ones` that are in `page`, or those that are not.
#[inline]
fn filter(ones: &[One], page: Page<'_>, common: Common, out: &mut Vec<u8>) -> Layout {
    let wanted = common == Common::Keep;
    match page {
        Ones(other) if wanted => Backend::best().intersect(ones, other, out),
        Ones(other) => Backend::best().subtract(ones, other, out),
        Runs(runs) if wanted => runs::for_each_covered(ones, runs, |covered| {
            out.extend_from_slice(ones[covered].as_flattened());
        }),
        Runs(runs) => {
            let mut start = 0;
            runs::for_each_covered(ones, runs, |covered| {
                out.extend_from_slice(ones[start..covered.start].as_flattened());
                start = covered.end;
            });
            out.extend_from_slice(ones[start..].as_flattened());
        }
        Bytes(bytes, order) => span::filter(ones, out, |one| probe(bytes, order, one) == wanted),
        Uniform(bit) => span::filter(ones, out, |_| bit == wanted),
    }
    Layout::Ones
}

/// OR or XOR.
#[inline]
fn merge(op: PairOp, a: &[One], b: &[One], out: &mut Vec<u8>) -> Layout {
    let common = if op == PairOp::Or { Common::Keep } else { Common::Drop };
    Backend::best().merge(a, b, common, out);
    Layout::Ones
}

/// Runs with up to this many ones are expanded to a list before a merge.
const LISTED: usize = 512;

/// Whether the result of a merge is likely to be stored as a list of ones.
#[inline]
fn is_worth_listing(runs: &[Run], ones: &[One]) -> bool {
    let limit = LISTED.min(ones.len()).min(MAX_ONES.saturating_sub(ones.len()));
    runs.len() <= limit && span::count_ones(runs) as usize <= limit
}

/// OR, XOR or DIFF.
#[inline]
fn with_runs<S: Span>(op: PairOp, runs: &[Run], other: &[S], out: &mut Vec<u8>) -> Layout {
    match op {
        PairOp::Or => runs::or(runs, other, out),
        PairOp::Xor => runs::xor(runs, other, out),
        _ => runs::diff(runs, other, out),
    }
    Layout::Runs
}
