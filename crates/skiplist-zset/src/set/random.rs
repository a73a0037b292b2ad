//! Random members. Each is picked by rank, so every member is exactly as likely as any other.

use rand::seq::index;
use rand::{Rng, RngExt};

use super::SortedSet;
use crate::Score;

impl<S: Score, H> SortedSet<S, H> {
    /// A member picked uniformly at random, and its score. O(log n).
    ///
    /// ```
    /// use skiplist_zset::rand::{SeedableRng, rngs::SmallRng};
    ///
    /// let mut rng = SmallRng::seed_from_u64(1);
    /// let board = skiplist_zset::SortedSet::from([("ann", 310.0), ("bob", 125.0), ("cid", 310.0)]);
    /// assert!(board.random(&mut rng).is_some_and(|(member, _)| board.contains(member)));
    /// assert_eq!(board.sample(&mut rng, 10).len(), 3);
    /// assert_eq!(board.choices(&mut rng).take(10).count(), 10);
    /// ```
    pub fn random<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<(&[u8], S)> {
        if self.is_empty() { None } else { self.get(rng.random_range(0..self.len())) }
    }

    /// Uniform picks that may repeat, without end unless the set is empty. O(log n) each.
    pub fn choices<R: Rng>(&self, mut rng: R) -> impl Iterator<Item = (&[u8], S)> {
        core::iter::from_fn(move || self.random(&mut rng))
    }

    /// `count` distinct members, or all if there are fewer, picked uniformly and in random order.
    /// O(log n) each.
    pub fn sample<'a, R: Rng + ?Sized>(
        &'a self,
        rng: &mut R,
        count: usize,
    ) -> impl ExactSizeIterator<Item = (&'a [u8], S)> + use<'a, S, H, R> {
        let ranks = index::sample(rng, self.len(), count.min(self.len()));
        ranks.into_iter().map(|rank| self.repr.key::<S>(rank).entry())
    }
}
