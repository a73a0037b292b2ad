//! Adding members and changing their scores.

use alloc::vec::Vec;
use core::borrow::Borrow;
use core::hash::{BuildHasher, Hash};
use core::mem;

use super::index::Index;
use super::order::{Order, count_before};
use super::{RankedMap, is_entry_of, rehash};
use crate::skiplist::Place;
use crate::{Error, Float, Outcome, When};

impl<K: Hash + Ord + Clone, S: Ord + Clone, H: BuildHasher> RankedMap<K, S, H> {
    /// Adds a member or sets its score, and returns the score that it had. O(log n).
    pub fn insert(&mut self, member: K, score: S) -> Option<S> {
        let hash = self.hasher.hash_one(&member);
        // Finding the leaf first lets its cache miss overlap with that in the table.
        self.table.prefetch(hash);
        let (entries, place) = self.order.leaf_for(&member, &score);
        if let Some(entry) = self.table.find_mut(hash, is_entry_of(&member)) {
            return Some(rescore(&mut self.order, entry, score));
        }
        let place = place.moved_to(count_before(entries, &member, &score));
        self.add_at(&place, hash, member, score);
        None
    }

    /// Adds a member or sets its score, if `when` allows. O(log n).
    ///
    /// ```
    /// use skiplist_zset::{Outcome, RankedMap, When};
    ///
    /// let mut best = RankedMap::from([("ann", 310)]);
    /// assert_eq!(best.insert_if("ann", 250, When::Greater), Outcome::Refused);
    /// assert_eq!(best.insert_if("ann", 400, When::Greater), Outcome::Changed { old: 310, new: 400 });
    /// ```
    pub fn insert_if(&mut self, member: K, score: S, when: When) -> Outcome<S> {
        let hash = self.hasher.hash_one(&member);
        match self.table.find_mut(hash, is_entry_of(&member)) {
            Some((_, old)) if !when.changes(old, &score) => Outcome::Refused,
            Some((_, old)) if *old == score => Outcome::Unchanged(score),
            Some(entry) => {
                Outcome::Changed { old: rescore(&mut self.order, entry, score.clone()), new: score }
            }
            None if when.adds() => {
                self.add(hash, member, score.clone());
                Outcome::Added(score)
            }
            None => Outcome::Refused,
        }
    }

    /// Lets `change` edit the score of a member that is there, and returns the new score. O(log n).
    ///
    /// ```
    /// let mut points = skiplist_zset::RankedMap::from([("ann", 310), ("bob", 125)]);
    /// assert_eq!(points.update("bob", |score| *score += 200), Some(&325));
    /// assert_eq!(points.rev_rank("bob"), Some(0));
    /// assert_eq!(points.update("cid", |score| *score += 1), None);
    /// ```
    pub fn update<Q: Hash + Eq + ?Sized>(
        &mut self,
        member: &Q,
        change: impl FnOnce(&mut S),
    ) -> Option<&S>
    where
        K: Borrow<Q>,
    {
        let entry = self.table.find_mut(self.hasher.hash_one(member), is_entry_of(member))?;
        let mut score = entry.1.clone();
        change(&mut score);
        rescore(&mut self.order, entry, score);
        Some(&entry.1)
    }

    /// Moves every member of `other` here, where its score replaces any that the member has.
    /// O(log n) each. If this map is empty and has the same block length, the two are swapped
    /// instead, hashers included, in O(1).
    pub fn append(&mut self, other: &mut Self) {
        if self.is_empty() && self.block_len() == other.block_len() {
            mem::swap(self, other);
        } else {
            self.extend(other.drain(..));
        }
    }

    /// Adds a member that is not there.
    pub(super) fn add(&mut self, hash: u64, member: K, score: S) {
        self.add_at(&self.order.place_for(&member, &score), hash, member, score);
    }

    #[inline]
    fn add_at(&mut self, place: &Place, hash: u64, member: K, score: S) {
        self.table.insert(hash, (member.clone(), score.clone()), rehash(&self.hasher));
        self.order.insert(place, (member, score), &());
    }

    /// Fills an empty map by sorting once. A repeated member gets its last score. Returns the index
    /// of the first entry that repeats a member, if any does.
    pub(crate) fn fill(&mut self, entries: impl IntoIterator<Item = (K, S)>) -> Option<usize> {
        let mut table = Index::new();
        // Keeping the input's order makes the sort O(n) for entries that ascend, as saved ones do.
        let (mut sorted, mut first_repeat) = (Vec::new(), None);
        for (member, score) in entries {
            let hash = self.hasher.hash_one(&member);
            if let Some((_, old)) = table.find_mut(hash, is_entry_of(&member)) {
                *old = score;
                first_repeat.get_or_insert(sorted.len());
            } else {
                sorted.push((member.clone(), score.clone()));
                table.insert(hash, (member, score), rehash(&self.hasher));
            }
        }
        if first_repeat.is_some() {
            sorted.clear();
            table.for_each(|entry| sorted.push(entry.clone()));
        }
        sorted.sort_unstable_by(|a, b| (&a.1, &a.0).cmp(&(&b.1, &b.0)));
        self.order = Order::from_sorted(sorted.into_iter(), self.block_len(), &());
        self.table = table;
        first_repeat
    }
}

impl<K: Hash + Ord + Clone, H: BuildHasher> RankedMap<K, Float, H> {
    /// Adds `amount` to a member's score, and returns the sum. A new member starts from zero.
    /// O(log n).
    ///
    /// ```
    /// use skiplist_zset::{Error, RankedMap};
    ///
    /// let mut spent = RankedMap::new();
    /// spent.increment("ann", 2.5)?;
    /// assert_eq!(spent.increment("ann", 4.0)?.get(), 6.5);
    /// assert_eq!(spent.increment("ann", f64::NAN), Err(Error::NotANumber));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NotANumber`] if the sum is NaN.
    pub fn increment(&mut self, member: K, amount: f64) -> Result<Float, Error> {
        let hash = self.hasher.hash_one(&member);
        let entry = self.table.find_mut(hash, is_entry_of(&member));
        let sum = Float::new(entry.as_ref().map_or(0.0, |(_, score)| score.get()) + amount)?;
        match entry {
            Some(entry) => _ = rescore(&mut self.order, entry, sum),
            None => self.add(hash, member, sum),
        }
        Ok(sum)
    }
}

/// Gives an entry of the table another score, there and in the order, and returns the old one.
#[inline]
pub(super) fn rescore<K: Ord + Clone, S: Ord + Clone>(
    order: &mut Order<K, S>,
    (member, score): &mut (K, S),
    new: S,
) -> S {
    if let Some([from, to]) = order.plan_move(member, score, &new) {
        let new = new.clone();
        order.relocate(&from, &to, &(), |(_, score)| *score = new);
    }
    mem::replace(score, new)
}
