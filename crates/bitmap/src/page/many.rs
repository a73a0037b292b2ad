//! Combining one page from each of many inputs.

use alloc::vec::Vec;
use core::mem;

use super::pair::{self, PairOp};
use super::{Layout, PAGE_BYTES, Page};
use crate::dense::BitOrder;
use crate::kernel::Backend;
use crate::op::{Inputs, Op};

/// Merging lists in turn copies each span once for each later list. Past this many copies, it is
/// faster to apply them all to a page of bytes.
const MERGE_LIMIT: usize = 512;

/// Working space, allocated when it is first needed and kept from page to page.
#[derive(Default)]
pub(crate) struct PageCombiner {
    result: Accumulator,
    /// For [`Op::One`]: the bits seen twice, and those of them that the latest page adds.
    twice: Accumulator,
    again: Accumulator,
}

impl PageCombiner {
    /// The result of `op`, which is not NOT, on at least one page. Its layout need not be the
    /// smallest.
    pub(crate) fn combine<'a>(&'a mut self, op: Op, pages: &'a mut [Page<'_>]) -> Page<'a> {
        let result = &mut self.result;
        let pair = if let [a, b] = *pages { PairOp::as_pair_op(op, a, b) } else { None };
        if pages.len() == 1 && op.eval_bit(true, 0, 0) {
            return pages[0];
        } else if let Some((op, a, b)) = pair {
            result.set(op, a, b);
        } else if let Some(inputs) = all_bytes(pages) {
            result.data.clear();
            Backend::best().combine(op, &inputs, &mut result.data);
            return Page::Bytes(&result.data, BitOrder::Redis);
        } else {
            match op {
                Op::And => {
                    // The result is no larger than the smallest page, so that one goes first.
                    let smallest = (0..pages.len()).min_by_key(|&index| merge_cost(pages[index]));
                    pages.swap(0, smallest.unwrap_or(0));
                    result.fold(PairOp::And, pages);
                }
                Op::Diff => result.fold(PairOp::Diff, pages),
                Op::Xor => result.fold_lazily(PairOp::Xor, pages),
                Op::Or | Op::Not => result.fold_lazily(PairOp::Or, pages),
                Op::Diff1 | Op::AndOr => {
                    result.fold_lazily(PairOp::Or, &pages[1..]);
                    result
                        .apply(if op == Op::Diff1 { PairOp::Diff } else { PairOp::And }, pages[0]);
                }
                Op::One => {
                    result.reset(pages[0]);
                    self.twice.reset(Page::Uniform(false));
                    for &page in &pages[1..] {
                        self.again.set(PairOp::And, result.page(), page);
                        self.twice.apply(PairOp::Or, self.again.page());
                        result.apply(PairOp::Or, page);
                    }
                    result.apply(PairOp::Diff, self.twice.page());
                }
            }
        }
        result.page()
    }
}

/// The pages, if one pass of the kernel can combine them.
fn all_bytes<'a>(pages: &[Page<'a>]) -> Option<Inputs<&'a [u8]>> {
    let bytes = |page: &Page<'a>| match *page {
        Page::Bytes(bytes, BitOrder::Redis) => Some(bytes),
        _ => None,
    };
    pages.iter().map(bytes).collect()
}

/// About how many steps it takes to merge the page with another.
fn merge_cost(page: Page<'_>) -> usize {
    match page {
        Page::Uniform(_) => 1,
        Page::Ones(ones) => ones.len(),
        Page::Runs(runs) => runs.len(),
        Page::Bytes(..) => PAGE_BYTES,
    }
}

/// A page that operations are applied to in turn.
struct Accumulator {
    layout: Layout,
    data: Vec<u8>,
    spare: Vec<u8>,
}

impl Default for Accumulator {
    fn default() -> Self {
        Self { layout: Layout::Ones, data: Vec::new(), spare: Vec::new() }
    }
}

impl Accumulator {
    fn page(&self) -> Page<'_> {
        if self.data.is_empty() {
            return Page::Uniform(self.layout == Layout::Full);
        }
        self.layout.read(&self.data)
    }

    fn reset(&mut self, page: Page<'_>) {
        self.data.clear();
        self.layout = page.copy_to(&mut self.data);
    }

    fn set(&mut self, op: PairOp, a: Page<'_>, b: Page<'_>) {
        self.data.clear();
        self.layout = pair::combine(op, a, b, &mut self.data);
    }

    fn apply(&mut self, op: PairOp, other: Page<'_>) {
        if self.layout == Layout::Bytes && (op != PairOp::And || matches!(other, Page::Bytes(..))) {
            return other.apply_to(op, &mut self.data);
        }
        let mut next = mem::take(&mut self.spare);
        next.clear();
        self.layout = pair::combine(op, self.page(), other, &mut next);
        self.spare = mem::replace(&mut self.data, next);
    }

    /// Becomes the result of `op` on `pages`, from left to right.
    fn fold(&mut self, op: PairOp, pages: &[Page<'_>]) {
        let page = |index| pages.get(index).copied().unwrap_or(Page::Uniform(false));
        self.set(op, page(0), page(1));
        pages.iter().skip(2).for_each(|&page| self.apply(op, page));
    }

    /// As [`fold`](Self::fold) for OR or XOR, but lazily if the pages are many or large: nothing is
    /// counted or converted until all are in.
    fn fold_lazily(&mut self, op: PairOp, pages: &[Page<'_>]) {
        let is_full = |page: &Page<'_>| matches!(page, Page::Uniform(true));
        if op == PairOp::Or && pages.iter().any(is_full) {
            return self.reset(Page::Uniform(true));
        }
        let spans: usize = pages.iter().map(|&page| merge_cost(page)).sum();
        if spans.saturating_mul(pages.len().saturating_sub(2)) <= MERGE_LIMIT
            || pages.iter().all(is_full)
        {
            return self.fold(op, pages);
        }
        self.data.clear();
        self.layout = Layout::Bytes;
        let target = pages[0].write_bytes(&mut self.data);
        pages[1..].iter().for_each(|page| page.apply_to(op, target));
    }
}
