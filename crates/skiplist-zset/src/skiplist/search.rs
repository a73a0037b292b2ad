//! Searching within a block.

use core::hint::select_unpredictable;
use core::mem::needs_drop;

use super::{MAX_BLOCK_LEN, MAX_LANE_LEN};

/// How many of a leaf's `items`, whose scores are `S`, are `before` some point.
#[inline(always)]
pub(crate) fn search_leaf<S, I>(items: &[I], before: impl Fn(&I) -> bool) -> usize {
    search_slice::<MAX_BLOCK_LEN, S, I>(items, before)
}

/// How many of the entries in a column of a lane are `before` some point.
#[inline(always)]
pub(crate) fn search_lane<S>(column: &[S], before: impl Fn(&S) -> bool) -> usize {
    search_slice::<MAX_LANE_LEN, S, S>(column, before)
}

/// A score that owns memory is likely slow to compare, so it gets the fewest comparisons.
#[inline(always)]
fn search_slice<const LIMIT: usize, S, E>(entries: &[E], before: impl Fn(&E) -> bool) -> usize {
    if needs_drop::<S>() {
        return entries.partition_point(before);
    }
    search_wide::<LIMIT>(
        entries.len(),
        #[inline(always)]
        |at| before(&entries[at]),
    )
}

/// How many of the indexes below `len` are `before` some point.
///
/// A binary search waits for seven loads in turn, most of them cache misses. Below `LIMIT`, this
/// takes three rounds of independent loads, for twice the comparisons.
#[inline(always)]
pub(crate) fn search_wide<const LIMIT: usize>(len: usize, before: impl Fn(usize) -> bool) -> usize {
    if len >= LIMIT {
        return search_binary(len, before);
    }
    let Some(last) = len.checked_sub(1) else { return 0 };
    // The last entry stands in for those past it.
    let passes = |count: usize| usize::from(before(last.min(count - 1)));
    let quarters = |start: usize, step: usize| {
        start + step * (passes(start + step) + passes(start + 2 * step) + passes(start + 3 * step))
    };
    let mut count = 0;
    if last >= 3 {
        if last >= 15 {
            count = 16 * (1..LIMIT / 16).map(|part| passes(16 * part)).sum::<usize>();
        }
        count = quarters(count, 4);
    }
    quarters(count, 1).min(len)
}

/// As [`search_wide`], with the fewest comparisons and the least code.
#[inline(always)]
pub(crate) fn search_binary(len: usize, before: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut left) = (0, len);
    while left > 0 {
        let half = left / 2;
        low = select_unpredictable(before(low + half), low + left - half, low);
        left = half;
    }
    low
}

/// The entry at `at`, or the last if that is past them. After a search this is the only entry that
/// can tie, and getting it so takes no branch on whether the search ran off the end.
#[inline(always)]
pub(crate) fn nearest<E>(entries: &[E], at: usize) -> Option<&E> {
    Some(&entries[at.min(entries.len().checked_sub(1)?)])
}

/// The first index from `start` on, below `len`, that is not `before`, or else `len`.
///
/// Searches go by score alone, and then come here to skip the ties. Those are usually few, so this
/// is a galloping (exponential) search.
#[inline(always)]
pub(crate) fn skip_ties(start: usize, len: usize, before: impl Fn(usize) -> bool) -> usize {
    if start >= len || !before(start) {
        return start;
    }
    let (mut low, mut step) = (start + 1, 1);
    while low + step <= len && before(low + step - 1) {
        low += step;
        step = (low - start) / 2;
    }
    low + search_binary(len.min(low + step - 1) - low, |at| before(low + at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_point_of_every_length_is_found() {
        let all: [usize; 130] = core::array::from_fn(|at| at);
        for len in 0..=all.len() {
            for point in 0..=len {
                assert_eq!(search_leaf::<usize, _>(&all[..len], |&at| at < point), point);
                assert_eq!(skip_ties(point / 3, len, |at| all[..len][at] < point), point);
            }
        }
    }
}
