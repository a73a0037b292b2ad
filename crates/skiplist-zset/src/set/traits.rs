//! The standard traits of a collection.

use alloc::vec::Vec;
use core::fmt;
use core::hash::{BuildHasher, Hash, Hasher};

use super::SortedSet;
use crate::{IntoIter, Iter, Score};

impl<S: Score, H: Default> Default for SortedSet<S, H> {
    fn default() -> Self {
        Self::with_hasher(H::default())
    }
}

impl<S: Score, H> fmt::Debug for SortedSet<S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

/// Sets are equal if their members and scores are, whatever their encodings and settings.
impl<S: Score, H> PartialEq for SortedSet<S, H> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().keys().eq(other.iter().keys())
    }
}

/// Also with `f64` scores, since none is NaN.
impl<S: Score, H> Eq for SortedSet<S, H> {}

/// Hashes the members and scores, whatever the encoding and settings.
impl<S: Score, H> Hash for SortedSet<S, H> {
    fn hash<T: Hasher>(&self, state: &mut T) {
        self.len().hash(state);
        self.iter().keys().for_each(|key| (key.word, key.member).hash(state));
    }
}

/// A repeated member gets its last score.
///
/// # Panics
///
/// Where [`SortedSet::try_extend`] returns an error, as it does for a NaN score.
impl<M: AsRef<[u8]>, S: Score, H: BuildHasher> Extend<(M, S)> for SortedSet<S, H> {
    #[track_caller]
    fn extend<I: IntoIterator<Item = (M, S)>>(&mut self, entries: I) {
        if let Err(error) = self.try_extend(entries) {
            panic!("cannot extend a sorted set: {error}");
        }
    }
}

/// A repeated member gets its last score.
///
/// # Panics
///
/// Where [`SortedSet::try_from_iter`] returns an error, as it does for a NaN score.
impl<M: AsRef<[u8]>, S: Score, H: BuildHasher + Default> FromIterator<(M, S)> for SortedSet<S, H> {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = (M, S)>>(entries: I) -> Self {
        let mut set = Self::default();
        set.extend(entries);
        set
    }
}

/// A repeated member gets its last score.
///
/// # Panics
///
/// Where [`SortedSet::try_from_iter`] returns an error, as it does for a NaN score.
impl<M: AsRef<[u8]>, S: Score, const N: usize> From<[(M, S); N]> for SortedSet<S> {
    fn from(entries: [(M, S); N]) -> Self {
        entries.into_iter().collect()
    }
}

impl<'a, S: Score, H> IntoIterator for &'a SortedSet<S, H> {
    type Item = (&'a [u8], S);
    type IntoIter = Iter<'a, S>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<S: Score, H> IntoIterator for SortedSet<S, H> {
    type Item = (Vec<u8>, S);
    type IntoIter = IntoIter<S>;

    fn into_iter(self) -> Self::IntoIter {
        IntoIter::new(self.repr.into_inner())
    }
}
