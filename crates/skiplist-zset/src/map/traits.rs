//! The standard traits of a collection.

use core::fmt;
use core::hash::{BuildHasher, Hash, Hasher};

use super::{IntoIter, Iter, RankedMap};

impl<K, S, H: Default> Default for RankedMap<K, S, H> {
    fn default() -> Self {
        Self::with_hasher(H::default())
    }
}

impl<K: Clone + fmt::Debug, S: Clone + fmt::Debug, H> fmt::Debug for RankedMap<K, S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

impl<K: Clone + PartialEq, S: Clone + PartialEq, H> PartialEq for RankedMap<K, S, H> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().eq(other)
    }
}

impl<K: Clone + Eq, S: Clone + Eq, H> Eq for RankedMap<K, S, H> {}

impl<K: Clone + Hash, S: Clone + Hash, H> Hash for RankedMap<K, S, H> {
    fn hash<T: Hasher>(&self, state: &mut T) {
        self.len().hash(state);
        self.iter().for_each(|entry| entry.hash(state));
    }
}

/// A repeated member gets its last score. An empty map sorts the entries once, which takes O(n) if
/// they ascend and have distinct members.
impl<K: Hash + Ord + Clone, S: Ord + Clone, H: BuildHasher> Extend<(K, S)> for RankedMap<K, S, H> {
    fn extend<I: IntoIterator<Item = (K, S)>>(&mut self, entries: I) {
        if self.is_empty() {
            self.fill(entries);
        } else {
            entries.into_iter().for_each(|(member, score)| _ = self.insert(member, score));
        }
    }
}

/// As [`Extend`] on an empty map.
impl<K, S, H> FromIterator<(K, S)> for RankedMap<K, S, H>
where
    K: Hash + Ord + Clone,
    S: Ord + Clone,
    H: BuildHasher + Default,
{
    fn from_iter<I: IntoIterator<Item = (K, S)>>(entries: I) -> Self {
        let mut map = Self::default();
        map.fill(entries);
        map
    }
}

/// As [`Extend`] on an empty map.
impl<K: Hash + Ord + Clone, S: Ord + Clone, const N: usize> From<[(K, S); N]> for RankedMap<K, S> {
    fn from(entries: [(K, S); N]) -> Self {
        entries.into_iter().collect()
    }
}

impl<'a, K: Clone, S: Clone, H> IntoIterator for &'a RankedMap<K, S, H> {
    type Item = (&'a K, &'a S);
    type IntoIter = Iter<'a, K, S>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<K: Clone, S: Clone, H> IntoIterator for RankedMap<K, S, H> {
    type Item = (K, S);
    type IntoIter = IntoIter<K, S>;

    fn into_iter(self) -> Self::IntoIter {
        drop(self.table);
        IntoIter::new(self.order.into_items())
    }
}
