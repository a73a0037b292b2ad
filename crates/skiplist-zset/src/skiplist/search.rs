//! Searching within a block.

use core::mem::needs_drop;

use super::{MAX_BLOCK_LEN, MAX_LANE_LEN};

/// How many of a leaf's `items`, whose scores are `S`, are `before` some point.
#[inline(always)]
pub(crate) fn search_leaf<S, I>(items: &[I], before: impl Fn(&I) -> bool) -> usize {
    count_before::<MAX_BLOCK_LEN, S, I>(items, before)
}

/// How many of the entries in a column of a lane are `before` some point.
#[inline(always)]
pub(crate) fn search_lane<S>(column: &[S], before: impl Fn(&S) -> bool) -> usize {
    count_before::<MAX_LANE_LEN, S, S>(column, before)
}

/// How many of `entries`, of which there are fewer than `LIMIT`, are `before` some point.
///
/// A binary search waits for seven loads in turn, most of them cache misses. This takes three rounds
/// of independent loads, and no branch. That is twice the comparisons, so a score `S` that owns
/// memory, and is likely slow to compare, gets the binary search.
#[inline(always)]
fn count_before<const LIMIT: usize, S, E>(entries: &[E], before: impl Fn(&E) -> bool) -> usize {
    // Only a panic in the middle of an edit can leave a block too long.
    if needs_drop::<S>() || entries.len() >= LIMIT {
        return entries.partition_point(before);
    }
    let Some(last) = entries.len().checked_sub(1) else { return 0 };
    // The last entry stands in for those past it.
    let passes = |count: usize| usize::from(before(&entries[last.min(count - 1)]));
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
    quarters(count, 1).min(entries.len())
}

/// The first index from `start` on, below `len`, that is not `before`, or else `len`.
///
/// Searches go by score alone, and then come here to pass the ties. Those are usually few, so this
/// gallops.
#[inline(always)]
pub(crate) fn pass_ties(start: usize, len: usize, before: impl Fn(usize) -> bool) -> usize {
    if start >= len || !before(start) {
        return start;
    }
    let (mut low, mut step) = (start + 1, 1);
    while low + step <= len && before(low + step - 1) {
        low += step;
        step = (low - start) / 2;
    }
    let mut high = len.min(low + step - 1);
    while low < high {
        let middle = low.midpoint(high);
        if before(middle) { low = middle + 1 } else { high = middle }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_point_of_every_length_is_found() {
        let all: [usize; 127] = core::array::from_fn(|at| at);
        for len in 0..=all.len() {
            for point in 0..=len {
                assert_eq!(count_before::<128, usize, _>(&all[..len], |&at| at < point), point);
                assert_eq!(pass_ties(point / 3, len, |at| all[..len][at] < point), point);
            }
        }
    }
}
