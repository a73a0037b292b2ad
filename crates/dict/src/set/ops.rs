//! Union, intersection and difference of any number of sets.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use pack::Item;

use super::{Repr, Set};
use crate::item_set::ItemSet;
use crate::store::BATCH;

impl<S: BuildHasher> Set<S> {
    /// The members that are in any of `sets`, each once. O(their total size).
    pub fn union<'a>(sets: impl IntoIterator<Item = &'a Self>) -> impl Iterator<Item = Item<'a>>
    where
        S: 'a,
    {
        let mut sets = by_size(sets);
        // The largest set can be searched for its own members, so only the others' need recording.
        let largest = sets.pop();
        let (mut seen, remember) = (ItemSet::default(), sets.len() > 1);
        let rest = filter_in_batches(sets.into_iter().flatten(), move |batch| {
            if let Some(set) = largest {
                set.keep_where_membership_is(false, batch);
                batch.retain(|member| !remember || seen.insert(&set.hasher, member.clone()));
            }
        });
        largest.into_iter().flatten().chain(rest)
    }

    /// The members that are in all of `sets`, if there are any sets. O(the smallest's size × their number).
    pub fn intersection<'a>(
        sets: impl IntoIterator<Item = &'a Self>,
    ) -> impl Iterator<Item = Item<'a>>
    where
        S: 'a,
    {
        let sets = by_size(sets);
        let smallest = sets.first().copied();
        filter_in_batches(smallest.into_iter().flatten(), move |batch| {
            sets[1..].iter().for_each(|set| set.keep_where_membership_is(true, batch));
        })
    }

    /// The size of the [`intersection`](Self::intersection), counted no further than `limit`. At most the same cost.
    ///
    /// ```
    /// use dict::Set;
    ///
    /// let (ann, bob) = (Set::from(["rust", "redis", "go"]), Set::from(["rust", "go"]));
    /// assert_eq!(Set::intersection_len([&ann, &bob], usize::MAX), 2);
    /// assert_eq!(Set::intersection_len([&ann, &bob], 1), 1);
    /// ```
    pub fn intersection_len<'a>(sets: impl IntoIterator<Item = &'a Self>, limit: usize) -> usize
    where
        S: 'a,
    {
        Self::intersection(sets).take(limit).count()
    }

    /// The members that are in none of `others`. O(this set's size × their number), or O(total size) if that is less.
    /// If this set is one of `others`, no member is read.
    pub fn difference<'a>(
        &'a self,
        others: impl IntoIterator<Item = &'a Self>,
    ) -> impl Iterator<Item = Item<'a>> {
        let mut others = by_size(others);
        let subtracts_itself = others.iter().any(|&other| core::ptr::eq(other, self));
        if subtracts_itself {
            others.clear();
        }
        // Looking every member up in many small sets costs more than merging those and looking once.
        let small = others.partition_point(|set| set.len() < self.len() / 4);
        let mut merged = ItemSet::default();
        for member in others.drain(..if small > 1 { small } else { 0 }).flatten() {
            merged.insert(&self.hasher, member);
        }
        filter_in_batches(
            self.iter().take(if subtracts_itself { 0 } else { usize::MAX }),
            move |batch| {
                others.iter().rev().for_each(|set| set.keep_where_membership_is(false, batch));
                batch.retain(|member| small <= 1 || !merged.contains(&self.hasher, member));
            },
        )
    }

    fn keep_where_membership_is(&self, wanted: bool, batch: &mut Vec<Item<'_>>) {
        match &self.repr {
            Repr::Table(_, store) if !batch.is_empty() => {
                let mut hashes = store.hash_and_prefetch(&self.hasher, batch).into_iter();
                batch.retain(|member| {
                    hashes.next().is_some_and(|hash| store.contains(hash, member)) == wanted
                });
            }
            _ => batch.retain(|member| self.contains(member) == wanted),
        }
    }
}

/// Filters `members` a batch at a time, which lets the cache misses of a batch's lookups overlap.
fn filter_in_batches<'a>(
    mut members: impl Iterator<Item = Item<'a>>,
    mut filter: impl FnMut(&mut Vec<Item<'a>>),
) -> impl Iterator<Item = Item<'a>> {
    let (mut batch, mut next) = (Vec::with_capacity(BATCH), 0);
    core::iter::from_fn(move || {
        while next >= batch.len() {
            batch.clear();
            batch.push(members.next()?);
            batch.extend(members.by_ref().take(BATCH - 1));
            filter(&mut batch);
            next = 0;
        }
        next += 1;
        Some(core::mem::take(&mut batch[next - 1]))
    })
}

/// Smallest first, and each set once however often it is named.
fn by_size<'a, S>(sets: impl IntoIterator<Item = &'a Set<S>>) -> Vec<&'a Set<S>> {
    let mut sets: Vec<_> = sets.into_iter().collect();
    let mut addresses = alloc::collections::BTreeSet::new();
    sets.retain(|&set| addresses.insert(core::ptr::from_ref(set)));
    sets.sort_by_key(|set| set.len());
    sets
}
