//! Iterators over a range of ranks.

use alloc::vec::{self, Vec};
use core::fmt;
use core::iter::FusedIterator;
use core::ops::Range;

use super::borrowed;
use super::order::Order;
use crate::walk::Walk;

/// The members and scores in a range of a [`RankedMap`](super::RankedMap), in order.
///
/// A step takes O(1) within a block, and O(log n) into another unless that is the first or the
/// last. Skipping, as `skip` and `nth` do from either end, takes O(log n) however far it goes. `len`
/// and `count` take O(1).
///
/// ```
/// let board = skiplist_zset::RankedMap::from([("ann", 310), ("bob", 125), ("cid", 310)]);
/// let mut entries = board.iter();
/// assert_eq!(entries.next_back(), Some((&"cid", &310)));
/// assert_eq!(entries.ranks(), 0..2);
/// ```
pub struct Iter<'a, K, S> {
    order: &'a Order<K, S>,
    walk: Walk<'a, (K, S), ()>,
}

impl<'a, K: Clone, S: Clone> Iter<'a, K, S> {
    #[inline]
    pub(super) fn new(order: &'a Order<K, S>, ranks: Range<usize>) -> Self {
        Self { order, walk: Walk::new(ranks) }
    }

    #[inline]
    pub(super) fn whole(order: &'a Order<K, S>) -> Self {
        Self { order, walk: Walk::whole(order.ends(), order.len()) }
    }

    /// The ranks of the entries that are still to come. O(1).
    #[inline]
    pub fn ranks(&self) -> Range<usize> {
        self.walk.ranks()
    }
}

impl<'a, K: Clone, S: Clone> Iterator for Iter<'a, K, S> {
    type Item = (&'a K, &'a S);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let order = self.order;
        self.walk.next(|ranks, ()| (order.run_from(ranks.start, ranks.len()), ())).map(borrowed)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ranks().size_hint()
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.walk.skip_front(n);
        self.next()
    }

    fn count(self) -> usize {
        self.len()
    }

    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }
}

impl<K: Clone, S: Clone> DoubleEndedIterator for Iter<'_, K, S> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Self::Item> {
        let order = self.order;
        self.walk
            .next_back(|ranks, ()| (order.run_to(ranks.end - 1, ranks.len()), ()))
            .map(borrowed)
    }

    #[inline]
    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        self.walk.skip_back(n);
        self.next_back()
    }
}

impl<K: Clone, S: Clone> ExactSizeIterator for Iter<'_, K, S> {}

impl<K: Clone, S: Clone> FusedIterator for Iter<'_, K, S> {}

impl<K, S> Clone for Iter<'_, K, S> {
    fn clone(&self) -> Self {
        Self { order: self.order, walk: self.walk.clone() }
    }
}

impl<K: Clone + fmt::Debug, S: Clone + fmt::Debug> fmt::Debug for Iter<'_, K, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}

/// Members and scores that were taken out of a [`RankedMap`](super::RankedMap), in order. O(1) a step.
///
/// ```
/// let board = skiplist_zset::RankedMap::from([("ann", 310), ("bob", 125), ("cid", 310)]);
/// assert_eq!(board.into_iter().next(), Some(("bob", 125)));
/// ```
#[derive(Clone, Debug)]
pub struct IntoIter<K, S>(vec::IntoIter<(K, S)>);

impl<K, S> IntoIter<K, S> {
    pub(super) fn new(sorted: Vec<(K, S)>) -> Self {
        Self(sorted.into_iter())
    }
}

impl<K, S> Iterator for IntoIter<K, S> {
    type Item = (K, S);

    #[inline]
    fn next(&mut self) -> Option<(K, S)> {
        self.0.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<K, S> DoubleEndedIterator for IntoIter<K, S> {
    #[inline]
    fn next_back(&mut self) -> Option<(K, S)> {
        self.0.next_back()
    }
}

impl<K, S> ExactSizeIterator for IntoIter<K, S> {}

impl<K, S> FusedIterator for IntoIter<K, S> {}
