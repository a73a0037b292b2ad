//! The standard traits of a collection.

use alloc::vec::Vec;
use core::fmt;
use core::hash::BuildHasher;

use pack::Item;

use super::{IntoIter, Iter, Repr, Set};
use crate::bulk::take_head;
use crate::store::BATCH;

impl<S: Default> Default for Set<S> {
    fn default() -> Self {
        Self::with_hasher(S::default())
    }
}

impl<S> fmt::Debug for Set<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self).finish()
    }
}

/// Sets are equal if they have the same members, whatever their order and encoding.
impl<S: BuildHasher> PartialEq for Set<S> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().all(|member| other.contains(member))
    }
}

impl<S: BuildHasher> Eq for Set<S> {}

impl<M: AsRef<[u8]>, S: BuildHasher> Extend<M> for Set<S> {
    fn extend<I: IntoIterator<Item = M>>(&mut self, members: I) {
        let (mut members, mut batch) = (members.into_iter().fuse(), Vec::new());
        let head = take_head(&mut members);
        if self.try_pack(&head) {
            return;
        }
        let mut members = head.into_iter().chain(members);
        while let Some(member) = members.next() {
            let Repr::Table(_, store) = &mut self.repr else {
                self.insert(member);
                continue;
            };
            batch.push(member);
            batch.extend(members.by_ref().take(BATCH - 1));
            for (hash, member) in
                store.hash_and_prefetch(&self.hasher, &batch).into_iter().zip(&batch)
            {
                store.put_key(&self.hasher, hash, member.as_ref());
            }
            batch.clear();
        }
    }
}

/// Collects with the default hasher, so that `Set::from_iter` needs no annotation. With another, use `extend`.
impl<M: AsRef<[u8]>> FromIterator<M> for Set {
    fn from_iter<I: IntoIterator<Item = M>>(members: I) -> Self {
        let mut set = Self::new();
        set.extend(members);
        set
    }
}

impl<M: AsRef<[u8]>, const N: usize> From<[M; N]> for Set {
    fn from(members: [M; N]) -> Self {
        Self::from_iter(members)
    }
}

impl<S> IntoIterator for Set<S> {
    type Item = Vec<u8>;
    type IntoIter = IntoIter;

    fn into_iter(self) -> IntoIter {
        IntoIter::new(self.repr)
    }
}

impl<'a, S> IntoIterator for &'a Set<S> {
    type Item = Item<'a>;
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}
