//! Uniform picks and pops.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use pack::Item;
use rand::{Rng, RngExt};

use super::{Repr, Set};
use crate::sample::{self, Population};

impl<S> Set<S> {
    /// A member picked uniformly at random. O(1) expected.
    ///
    /// ```
    /// use dict::rand::{SeedableRng, rngs::SmallRng};
    ///
    /// let mut rng = SmallRng::seed_from_u64(1);
    /// let coin = dict::Set::from(["heads", "tails"]);
    /// assert!(coin.random(&mut rng).is_some_and(|side| coin.contains(side)));
    /// assert_eq!(coin.sample(&mut rng, 10).len(), 2);
    /// assert_eq!(coin.choices(&mut rng).take(10).count(), 10);
    /// ```
    pub fn random<R: Rng + ?Sized>(&self, rng: &mut R) -> Option<Item<'_>> {
        match &self.repr {
            Repr::Table(_, store) => store.random(rng).map(|record| record.key.into()),
            _ => self.iter().nth(rng.random_range(0..=self.len().checked_sub(1)?)),
        }
    }

    /// Uniform picks that may repeat, without end unless the set is empty. O(1) expected a pick.
    pub fn choices<R: Rng>(&self, rng: R) -> impl Iterator<Item = Item<'_>> {
        sample::repeating(self, rng)
    }
}

impl<S: BuildHasher> Set<S> {
    /// `count` different members picked uniformly at random, or all if there are fewer. O(`count`) expected.
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R, count: usize) -> Vec<Item<'_>> {
        sample::distinct(self, &self.hasher, rng, count)
    }

    /// Removes a member picked uniformly at random. O(1) expected.
    pub fn pop<R: Rng + ?Sized>(&mut self, rng: &mut R) -> Option<Vec<u8>> {
        if let Repr::Table(_, store) = &mut self.repr {
            return store.pop_random(&self.hasher, rng, <[u8]>::to_vec);
        }
        let member = Vec::from(self.random(rng)?);
        self.remove(&member);
        Some(member)
    }

    /// Removes `count` members picked uniformly at random, or all if there are fewer. O(`count`) expected.
    ///
    /// ```
    /// use dict::rand::{SeedableRng, rngs::SmallRng};
    ///
    /// let mut rng = SmallRng::seed_from_u64(1);
    /// let mut entrants = dict::Set::from(["ann", "bob", "cid"]);
    /// let winners = entrants.pop_many(&mut rng, 2);
    /// assert_eq!((winners.len(), entrants.len()), (2, 1));
    /// ```
    pub fn pop_many<R: Rng + ?Sized>(&mut self, rng: &mut R, count: usize) -> Vec<Vec<u8>> {
        let mut popped = Vec::with_capacity(count.min(self.len()));
        self.pop_many_with(rng, count, |member| popped.push(member.to_vec()));
        popped
    }

    /// As [`pop_many`](Self::pop_many), but lends each member to `visit` instead of allocating it, and returns their
    /// number.
    pub fn pop_many_with<R: Rng + ?Sized>(
        &mut self,
        rng: &mut R,
        count: usize,
        mut visit: impl FnMut(&[u8]),
    ) -> usize {
        let mut left = self.len();
        if count >= left {
            self.iter().for_each(|member| visit(&member));
            self.clear();
            return left;
        }
        if let Repr::Table(_, store) = &mut self.repr {
            for _ in 0..count {
                store.pop_random(&self.hasher, rng, &mut visit);
            }
            return count;
        }
        if count == 1 {
            self.pop(rng).into_iter().for_each(|member| visit(&member));
            return count;
        }
        // Selection sampling: in one pass, each member is picked with probability `wanted / left`.
        let mut wanted = count;
        self.retain(|member| {
            let is_picked = wanted > 0 && rng.random_range(0..left) < wanted;
            left -= 1;
            if is_picked {
                wanted -= 1;
                visit(&member);
            }
            !is_picked
        });
        count
    }
}

impl<'a, S> Population<'a> for &'a Set<S> {
    type Element = Item<'a>;

    fn size(self) -> usize {
        self.len()
    }

    fn elements(self) -> impl Iterator<Item = Item<'a>> {
        self.iter()
    }

    fn has_random_access(self) -> bool {
        !matches!(self.repr, Repr::Packed(..))
    }

    fn pick<R: Rng + ?Sized>(self, rng: &mut R) -> Option<Item<'a>> {
        self.random(rng)
    }

    fn name(member: Item<'a>) -> Item<'a> {
        member
    }
}
