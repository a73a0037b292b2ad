//! [`RankedMap`], with its entries and iterators.

mod capped;
mod entry;
mod index;
mod iter;
mod order;
mod remove;
mod traits;
mod write;

use alloc::vec::Vec;
use core::borrow::Borrow;
use core::hash::{BuildHasher, Hash};
use core::ops::RangeBounds;

pub use capped::CappedMap;
use dict::SipState;
pub use entry::{Entry, OccupiedEntry, VacantEntry};
use index::Index;
pub use iter::{IntoIter, Iter};
use order::Order;
use rand::{Rng, RngExt};

use crate::error::ensure;
use crate::walk::{clamp_ranks, ranks_between};

/// A leaf splits at about this size. A larger one is quicker to walk, and slower to insert into.
const LEAF_BYTES: usize = 2048;

/// Distinct members of your own type, each with a score, in order of score and then of member.
///
/// `K` is the member, `S` the score, and `H` hashes the members. A member's *rank* is its position in
/// the order, from 0. For `f64` scores there is [`Float`](crate::Float).
///
/// ```
/// use std::cmp::Reverse;
/// use skiplist_zset::RankedMap;
///
/// // Points, and then who got there first.
/// let mut board = RankedMap::<u64, (u32, Reverse<u64>)>::new();
/// board.insert(7, (310, Reverse(1_000)));
/// board.insert(8, (310, Reverse(1_005)));
/// board.insert(9, (125, Reverse(1_002)));
///
/// assert_eq!(board.rev_rank(&7), Some(0));
/// let top: Vec<u64> = board.iter().rev().take(2).map(|(&player, _)| player).collect();
/// assert_eq!(top, [7, 8]);
/// ```
///
/// Each entry is stored twice, in a hash table and in a leaf of the skiplist, so that neither a
/// lookup nor a range follows a pointer. Members should therefore be cheap to clone: prefer
/// `Arc<str>` to `String`, or use [`SortedSet`](crate::SortedSet), which stores a string once.
///
/// A clone shares its blocks, and a write to either copies only those that it touches; a table of up
/// to 512 KiB is copied at once. Because of that sharing, the map is `Send` only if its members
/// and scores are also `Sync`.
///
/// A `Hash`, `Ord` or `Clone` that is inconsistent or panics may lead to wrong answers or further
/// panics, but never to undefined behaviour.
#[derive(Clone)]
pub struct RankedMap<K, S, H = SipState> {
    table: Index<(K, S)>,
    order: Order<K, S>,
    hasher: H,
}

impl<K, S> RankedMap<K, S> {
    /// An empty map. Does not allocate.
    pub fn new() -> Self {
        Self::with_hasher(SipState::new())
    }
}

impl<K, S, H> RankedMap<K, S, H> {
    /// An empty map that hashes members with `hasher`. Does not allocate.
    pub fn with_hasher(hasher: H) -> Self {
        let block_len = (LEAF_BYTES / size_of::<(K, S)>().max(1)).next_power_of_two().max(32);
        Self { table: Index::new(), order: Order::new(block_len), hasher }
    }

    /// The number of members. O(1).
    #[inline]
    pub fn len(&self) -> usize {
        self.order.len()
    }

    /// Whether there are no members. O(1).
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes every member and frees all memory. O(n).
    pub fn clear(&mut self) {
        self.table = Index::new();
        self.order = Order::new(self.block_len());
    }

    /// What hashes the members. O(1).
    pub fn hasher(&self) -> &H {
        &self.hasher
    }

    /// How many entries a block takes before it splits. O(1).
    pub fn block_len(&self) -> usize {
        self.order.block_len()
    }

    /// The bytes that the map has asked the allocator for, those shared with a clone included, but
    /// not what members and scores own. O(1).
    pub fn heap_bytes(&self) -> usize {
        self.table.heap_bytes() + self.order.heap_bytes()
    }
}

impl<K: Clone, S: Clone, H> RankedMap<K, S, H> {
    /// The member of this rank, and its score. O(log n).
    #[inline]
    pub fn get(&self, rank: usize) -> Option<(&K, &S)> {
        (rank < self.len()).then(|| borrowed(self.order.get(rank).0))
    }

    /// The lowest member, and its score. O(1).
    #[inline]
    pub fn first(&self) -> Option<(&K, &S)> {
        self.order.ends()[0].first().map(borrowed)
    }

    /// The highest member, and its score. O(1).
    #[inline]
    pub fn last(&self) -> Option<(&K, &S)> {
        let [head, tail] = self.order.ends();
        tail.last().or(head.last()).map(borrowed)
    }

    /// Every member and its score, lowest first. O(1) a step.
    #[inline]
    pub fn iter(&self) -> Iter<'_, K, S> {
        Iter::whole(&self.order)
    }

    /// The members in a range of ranks. O(log n), and then O(1) a step.
    ///
    /// Here and in the other ranges, what lies outside the map is ignored and a range that ends
    /// before it starts is empty. For descending order, use `rev` on the result.
    ///
    /// ```
    /// let board = skiplist_zset::RankedMap::from([("ann", 310), ("bob", 125), ("cid", 310)]);
    /// assert!(board.range(1..).rev().map(|(&member, _)| member).eq(["cid", "ann"]));
    /// ```
    #[inline]
    pub fn range(&self, ranks: impl RangeBounds<usize>) -> Iter<'_, K, S> {
        Iter::new(&self.order, clamp_ranks(&ranks, self.len()))
    }

    /// A member picked uniformly at random, and its score. O(log n).
    ///
    /// ```
    /// use skiplist_zset::rand::{SeedableRng, rngs::SmallRng};
    ///
    /// let mut rng = SmallRng::seed_from_u64(1);
    /// let board = skiplist_zset::RankedMap::from([("ann", 310), ("bob", 125), ("cid", 310)]);
    /// assert!(board.random(&mut rng).is_some_and(|(member, _)| board.contains(member)));
    /// assert_eq!(board.sample(&mut rng, 10).len(), 3);
    /// assert_eq!(board.choices(&mut rng).take(10).count(), 10);
    /// ```
    pub fn random<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<(&K, &S)> {
        if self.is_empty() { None } else { self.get(rng.random_range(0..self.len())) }
    }

    /// Uniform picks that may repeat, without end unless the map is empty. O(log n) each.
    pub fn choices<R: Rng>(&self, mut rng: R) -> impl Iterator<Item = (&K, &S)> {
        core::iter::from_fn(move || self.random(&mut rng))
    }

    /// `count` distinct members, or all if there are fewer, picked uniformly and in random order.
    /// O(log n) each.
    pub fn sample<'a, R: Rng + ?Sized>(
        &'a self,
        rng: &mut R,
        count: usize,
    ) -> impl ExactSizeIterator<Item = (&'a K, &'a S)> + use<'a, K, S, H, R> {
        let ranks = rand::seq::index::sample(rng, self.len(), count.min(self.len()));
        ranks.into_iter().map(|rank| borrowed(self.order.get(rank).0))
    }

    /// Sets how many entries a block takes before it splits, clamped to `8..=128`. By default a
    /// block takes about 2 KiB. O(n).
    pub fn set_block_len(&mut self, entries: usize) {
        let sorted = self.take_sorted();
        self.order = Order::from_sorted(sorted.into_iter(), entries, &());
    }

    /// Empties the order, but not the table.
    fn take_sorted(&mut self) -> Vec<(K, S)> {
        let empty = Order::new(self.block_len());
        core::mem::replace(&mut self.order, empty).into_items()
    }
}

impl<K: Ord + Clone, S: Ord + Clone, H> RankedMap<K, S, H> {
    /// The members in a range of scores. O(log n), and then O(1) a step.
    ///
    /// ```
    /// let board = skiplist_zset::RankedMap::from([("ann", 310), ("bob", 125), ("cid", 310)]);
    /// assert!(board.range_by_score(100..310).eq([(&"bob", &125)]));
    /// ```
    #[inline]
    pub fn range_by_score(&self, scores: impl RangeBounds<S>) -> Iter<'_, K, S> {
        let ranks = ranks_between(&scores, self.len(), |score, after| {
            if after { self.count_up_to(score) } else { self.count_below(score) }
        });
        Iter::new(&self.order, ranks)
    }

    /// How many members are in a range of scores. O(log n).
    pub fn count_by_score(&self, scores: impl RangeBounds<S>) -> usize {
        self.range_by_score(scores).len()
    }

    fn count_below(&self, score: &S) -> usize {
        self.order.count_scores(|own| own < score)
    }

    fn count_up_to(&self, score: &S) -> usize {
        self.order.count_scores(|own| own <= score)
    }
}

impl<K: Hash + Ord + Clone, S: Ord + Clone, H: BuildHasher> RankedMap<K, S, H> {
    /// A member's score. O(1).
    #[inline]
    pub fn score<Q: Hash + Eq + ?Sized>(&self, member: &Q) -> Option<&S>
    where
        K: Borrow<Q>,
    {
        self.find(member).map(|(_, score)| score)
    }

    /// Whether the map has this member. O(1).
    #[inline]
    pub fn contains<Q: Hash + Eq + ?Sized>(&self, member: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.find(member).is_some()
    }

    /// How many members come before this one. O(log n).
    #[inline]
    pub fn rank<Q: Hash + Eq + ?Sized>(&self, member: &Q) -> Option<usize>
    where
        K: Borrow<Q>,
    {
        self.rank_and_score(member).map(|(rank, _)| rank)
    }

    /// How many members come after this one: its place on a leaderboard, from 0. O(log n).
    #[inline]
    pub fn rev_rank<Q: Hash + Eq + ?Sized>(&self, member: &Q) -> Option<usize>
    where
        K: Borrow<Q>,
    {
        self.rank(member).map(|rank| self.len() - 1 - rank)
    }

    /// A member's [rank](Self::rank) and score, from one lookup. O(log n).
    pub fn rank_and_score<Q: Hash + Eq + ?Sized>(&self, member: &Q) -> Option<(usize, &S)>
    where
        K: Borrow<Q>,
    {
        let (member, score) = self.find(member)?;
        Some((self.order.locate(member, score)?.1.rank(), score))
    }

    /// How many members have a lower score than this one, so that ties share a rank, as in
    /// 0, 1, 1, 3. O(log n).
    ///
    /// ```
    /// let board = skiplist_zset::RankedMap::from([("ann", 310), ("bob", 125), ("cid", 310)]);
    /// assert_eq!((board.rank("ann"), board.rank("cid")), (Some(1), Some(2)));
    /// assert_eq!((board.shared_rank("ann"), board.shared_rank("cid")), (Some(1), Some(1)));
    /// ```
    pub fn shared_rank<Q: Hash + Eq + ?Sized>(&self, member: &Q) -> Option<usize>
    where
        K: Borrow<Q>,
    {
        self.score(member).map(|score| self.count_below(score))
    }

    /// How many members have a higher score than this one, so that ties share a place on a
    /// leaderboard. O(log n).
    pub fn shared_rev_rank<Q: Hash + Eq + ?Sized>(&self, member: &Q) -> Option<usize>
    where
        K: Borrow<Q>,
    {
        self.score(member).map(|score| self.len() - self.count_up_to(score))
    }

    /// Frees the room that blocks keep for growth. Removals give most memory back anyway. O(n).
    pub fn shrink_to_fit(&mut self) {
        self.table.shrink_to_fit(&rehash(&self.hasher));
        self.set_block_len(self.block_len());
    }

    /// Checks the whole structure, and names the first fault. For tests. O(n).
    pub fn check_invariants(&self) -> Result<(), &'static str> {
        self.table.check(rehash(&self.hasher))?;
        self.order.check(&(), |_| Ok(()))?;
        let agree = self.table.len() == self.len()
            && self.iter().all(|(member, score)| self.score(member) == Some(score));
        ensure(agree, "the order and the table disagree")?;
        let ascend = self.iter().is_sorted_by(|a, b| (a.1, a.0) < (b.1, b.0));
        ensure(ascend, "the entries are out of order")
    }

    #[inline(always)]
    fn find<Q: Hash + Eq + ?Sized>(&self, member: &Q) -> Option<&(K, S)>
    where
        K: Borrow<Q>,
    {
        self.table.find(self.hasher.hash_one(member), is_entry_of(member))
    }
}

#[inline]
fn borrowed<K, S>((member, score): &(K, S)) -> (&K, &S) {
    (member, score)
}

/// Recognises the entry of `member` in the table.
#[inline]
fn is_entry_of<K: Borrow<Q>, S, Q: Eq + ?Sized>(member: &Q) -> impl Fn(&(K, S)) -> bool {
    move |(own, _)| own.borrow() == member
}

/// Hashes an entry that the table moves.
#[inline]
fn rehash<K: Hash, S>(hasher: &impl BuildHasher) -> impl Fn(&(K, S)) -> u64 {
    move |(member, _)| hasher.hash_one(member)
}
