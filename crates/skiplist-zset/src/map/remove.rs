//! Removing members.

use alloc::vec::Vec;
use core::borrow::Borrow;
use core::hash::{BuildHasher, Hash};
use core::mem;
use core::ops::RangeBounds;

use super::index::Index;
use super::order::Order;
use super::{IntoIter, RankedMap, is_entry_of, rehash};
use crate::walk::clamp_ranks;

/// How many removals ahead a member's slot in the table is prefetched.
const LOOKAHEAD: usize = 6;

impl<K: Hash + Ord + Clone, S: Ord + Clone, H: BuildHasher> RankedMap<K, S, H> {
    /// Removes a member, and returns its score. O(log n).
    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, member: &Q) -> Option<S>
    where
        K: Borrow<Q>,
    {
        self.remove_hashed(self.hasher.hash_one(member), member).map(|(_, score)| score)
    }

    /// Removes the lowest member, and returns it with its score. O(1) amortized.
    pub fn pop_first(&mut self) -> Option<(K, S)> {
        (!self.is_empty()).then(|| self.remove_at(0, LOOKAHEAD))
    }

    /// Removes the highest member, and returns it with its score. O(1) amortized.
    pub fn pop_last(&mut self) -> Option<(K, S)> {
        let rank = self.len().checked_sub(1)?;
        Some(self.remove_at(rank, rank.wrapping_sub(LOOKAHEAD)))
    }

    /// Removes the members in a range of ranks, and returns how many there were. O(log n) each.
    pub fn remove_range(&mut self, ranks: impl RangeBounds<usize>) -> usize {
        let ranks = clamp_ranks(&ranks, self.len());
        if ranks.len() == self.len() {
            self.clear();
        } else {
            ranks
                .clone()
                .rev()
                .for_each(|rank| _ = self.remove_at(rank, rank.wrapping_sub(LOOKAHEAD)));
        }
        ranks.len()
    }

    /// Removes the members in a range of scores, and returns how many there were. O(log n) each.
    pub fn remove_range_by_score(&mut self, scores: impl RangeBounds<S>) -> usize {
        self.remove_range(self.range_by_score(scores).ranks())
    }

    /// Removes the members in a range of ranks at once, and returns them. O(log n) each.
    ///
    /// ```
    /// let mut due = skiplist_zset::RankedMap::from([('a', 10), ('b', 20), ('c', 30)]);
    /// let ranks = due.range_by_score(..=25).ranks();
    /// assert!(due.drain(ranks).eq([('a', 10), ('b', 20)]));
    /// assert_eq!(due.len(), 1);
    /// ```
    pub fn drain(&mut self, ranks: impl RangeBounds<usize>) -> IntoIter<K, S> {
        let ranks = clamp_ranks(&ranks, self.len());
        if ranks.len() == self.len() {
            self.table = Index::new();
            return IntoIter::new(self.take_sorted());
        }
        let start = ranks.start;
        IntoIter::new(ranks.map(|_| self.remove_at(start, start + LOOKAHEAD)).collect())
    }

    /// Moves the members from `rank` on to a new map, which is empty if `rank` is past the end.
    /// O(log n) for each member of the smaller part.
    ///
    /// ```
    /// let mut board = skiplist_zset::RankedMap::from([("ann", 310), ("bob", 125), ("cid", 310)]);
    /// let leaders = board.split_off(1);
    /// assert_eq!((board.len(), leaders.len(), leaders.rank("ann")), (1, 2, Some(0)));
    /// ```
    #[must_use = "use `remove_range` to drop the members"]
    pub fn split_off(&mut self, rank: usize) -> Self
    where
        H: Clone,
    {
        let keeps_fewer = rank < self.len() / 2;
        let mut other = Self::with_hasher(self.hasher.clone());
        other.set_block_len(self.block_len());
        other.fill(if keeps_fewer { self.drain(..rank) } else { self.drain(rank..) });
        if keeps_fewer {
            mem::swap(self, &mut other);
        }
        other
    }

    /// Keeps the members for which `keep` returns true, visiting them in order. O(n).
    pub fn retain(&mut self, mut keep: impl FnMut(&K, &S) -> bool) {
        let kept: Vec<bool> = self.iter().map(|(member, score)| keep(member, score)).collect();
        if !kept.contains(&false) {
            return;
        }
        let (mut sorted, mut kept) = (self.take_sorted(), kept.into_iter());
        for (member, _) in sorted.extract_if(.., |_| kept.next() == Some(false)) {
            self.table.remove(
                self.hasher.hash_one(&member),
                is_entry_of(&member),
                rehash(&self.hasher),
            );
        }
        self.order = Order::from_sorted(sorted.into_iter(), self.block_len(), &());
    }

    pub(super) fn remove_hashed<Q: Eq + ?Sized>(&mut self, hash: u64, member: &Q) -> Option<(K, S)>
    where
        K: Borrow<Q>,
    {
        let entry = self.table.remove(hash, is_entry_of(member), rehash(&self.hasher))?;
        if let Some((_, place)) = self.order.locate(&entry.0, &entry.1) {
            self.order.remove(&place, &());
        }
        Some(entry)
    }

    /// Removes the member of `rank`. Prefetches that of rank `upcoming`, which is likely to follow.
    #[inline]
    fn remove_at(&mut self, rank: usize, upcoming: usize) -> (K, S) {
        if self.order.outgrows_cache()
            && let Some((member, _)) = self.get(upcoming)
        {
            self.table.prefetch(self.hasher.hash_one(member));
        }
        let ((member, _), place) = self.order.get(rank);
        self.table.remove(self.hasher.hash_one(member), is_entry_of(member), rehash(&self.hasher));
        self.order.remove(&place, &())
    }
}
