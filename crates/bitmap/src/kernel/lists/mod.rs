//! Intersecting and merging the sorted lists of a page.
//!
//! Lists of similar length are walked side by side, by the back end's kernel. When one is much the
//! shorter, its entries are searched for in the other, which is the same on every back end.

pub(super) mod scalar;
#[cfg(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")
))]
pub(super) mod vector;

use alloc::vec::Vec;

use super::Backend;
use crate::page::span::{self, One, Run, Span};

/// The ones that a vector kernel compares at once.
const LANES: usize = 16;

/// A search costs about as much as walking past this many ones.
const SEARCH_COST: usize = 32;

/// The same, for runs.
const RUN_SEARCH_COST: usize = 24;

/// The kernels for lists. Each appends its result to the vector. `filter` and `count_common` need
/// at least [`LANES`] ones on each side, and no more than a stored page has.
pub(super) struct ListKernels {
    pub(super) filter: unsafe fn(&[One], &[One], Common, &mut Vec<u8>),
    pub(super) count_common: unsafe fn(&[One], &[One]) -> usize,
    pub(super) merge: unsafe fn(&[One], &[One], Common, &mut Vec<u8>),
    pub(super) intersect_runs: unsafe fn(&[Run], &[Run], &mut Vec<u8>),
    pub(super) count_overlap: unsafe fn(&[Run], &[Run]) -> u32,
}

/// What becomes of the ones that are in both lists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Common {
    Keep,
    Drop,
}

#[inline]
fn shorter_first<'a, T>(a: &'a [T], b: &'a [T]) -> (&'a [T], &'a [T]) {
    if a.len() <= b.len() { (a, b) } else { (b, a) }
}

#[inline]
fn is_worth_searching(few: &[One], many: &[One]) -> bool {
    few.len() < LANES || few.len() * SEARCH_COST < many.len()
}

impl Backend {
    /// Appends the ones that are in both lists.
    #[inline]
    pub(crate) fn intersect(self, a: &[One], b: &[One], out: &mut Vec<u8>) {
        let (few, many) = shorter_first(a, b);
        if is_worth_searching(few, many) {
            return span::filter(few, out, |one| span::contains(many, one.start()));
        }
        // SAFETY: a `Backend` is only made from supported kernels.
        unsafe { (self.0.lists.filter)(few, many, Common::Keep, out) }
    }

    /// The number of ones that are in both lists.
    #[inline]
    pub(crate) fn count_common(self, a: &[One], b: &[One]) -> usize {
        let (few, many) = shorter_first(a, b);
        if is_worth_searching(few, many) {
            return few.iter().filter(|one| span::contains(many, one.start())).count();
        }
        // SAFETY: a `Backend` is only made from supported kernels.
        unsafe { (self.0.lists.count_common)(few, many) }
    }

    /// Appends the ones of `a` that are not in `b`.
    pub(crate) fn subtract(self, a: &[One], b: &[One], out: &mut Vec<u8>) {
        if is_worth_searching(a, b) {
            span::filter(a, out, |one| !span::contains(b, one.start()));
        } else if is_worth_searching(b, a) {
            splice(a, b, out, |_| false);
        } else {
            // SAFETY: a `Backend` is only made from supported kernels.
            unsafe { (self.0.lists.filter)(a, b, Common::Drop, out) }
        }
    }

    /// Appends the ones that are in either list: OR, or XOR if the common ones are dropped.
    #[inline]
    pub(crate) fn merge(self, a: &[One], b: &[One], common: Common, out: &mut Vec<u8>) {
        let (few, many) = shorter_first(a, b);
        if few.len() + many.len() <= LANES {
            scalar::merge(few, many, common, out);
        } else if few.len() * SEARCH_COST < many.len() {
            splice(many, few, out, |is_common| !is_common || common == Common::Keep);
        } else {
            // SAFETY: a `Backend` is only made from supported kernels.
            unsafe { (self.0.lists.merge)(few, many, common, out) }
        }
    }

    /// Appends the runs in which the two lists overlap.
    #[inline]
    pub(crate) fn intersect_runs(self, a: &[Run], b: &[Run], out: &mut Vec<u8>) {
        let (few, many) = shorter_first(a, b);
        if few.is_empty() || few.len() * RUN_SEARCH_COST < many.len() {
            return scalar::intersect_runs(few, many, out);
        }
        // SAFETY: a `Backend` is only made from supported kernels.
        unsafe { (self.0.lists.intersect_runs)(few, many, out) }
    }

    /// The number of ones in which the two lists overlap.
    #[inline]
    pub(crate) fn count_overlap(self, a: &[Run], b: &[Run]) -> u32 {
        let (few, many) = shorter_first(a, b);
        if few.is_empty() || few.len() * RUN_SEARCH_COST < many.len() {
            return scalar::count_overlap(few, many);
        }
        // SAFETY: a `Backend` is only made from supported kernels.
        unsafe { (self.0.lists.count_overlap)(few, many) }
    }
}

/// Appends `many`, a stretch at a time. For each of `few`, `keep` learns whether it is in `many`
/// and says whether it belongs in the result.
#[inline]
fn splice(many: &[One], few: &[One], out: &mut Vec<u8>, keep: impl Fn(bool) -> bool) {
    let mut copied = 0;
    for one in few {
        // Searches of the whole list do not wait for each other, as galloping ones would.
        let index = span::seek(many, one.start());
        let is_common = many.get(index) == Some(one);
        out.extend_from_slice(many[copied..index].as_flattened());
        if keep(is_common) {
            out.extend_from_slice(one);
        }
        copied = index + usize::from(is_common);
    }
    out.extend_from_slice(many[copied..].as_flattened());
}
