//! The entry API: one hash of a member, to read, change, remove or insert it.

use core::fmt;
use core::hash::{BuildHasher, Hash};

use dict::SipState;

use super::write::rescore;
use super::{RankedMap, is_entry_of};

/// The outcome of [`RankedMap::entry`].
///
/// A score decides its member's position, so an entry gives no mutable reference to it.
///
/// ```
/// use skiplist_zset::{RankedMap, map::Entry};
///
/// let mut board = RankedMap::from([("ann", 310), ("bob", 125)]);
/// assert!(matches!(board.entry("cid"), Entry::Vacant(_)));
/// assert_eq!(board.entry("ann").or_insert(0), 310);
/// ```
pub enum Entry<'a, K, S, H = SipState> {
    /// The member is in the map.
    Occupied(OccupiedEntry<'a, K, S, H>),
    /// The member is not in the map.
    Vacant(VacantEntry<'a, K, S, H>),
}

/// A member that is in a [`RankedMap`].
///
/// ```
/// use skiplist_zset::{RankedMap, map::Entry};
///
/// let mut board = RankedMap::from([("ann", 310), ("bob", 125)]);
/// let Entry::Occupied(mut bob) = board.entry("bob") else { unreachable!() };
/// assert_eq!(bob.insert(400), 125);
/// assert_eq!(bob.rank(), 1);
/// ```
pub struct OccupiedEntry<'a, K, S, H = SipState> {
    map: &'a mut RankedMap<K, S, H>,
    hash: u64,
    member: K,
    score: S,
}

/// A member that is not in a [`RankedMap`].
///
/// ```
/// use skiplist_zset::{RankedMap, map::Entry};
///
/// let mut board = RankedMap::from([("ann", 310), ("bob", 125)]);
/// if let Entry::Vacant(cid) = board.entry("cid") {
///     cid.insert(200);
/// }
/// assert_eq!(board.rank("cid"), Some(1));
/// ```
pub struct VacantEntry<'a, K, S, H = SipState> {
    map: &'a mut RankedMap<K, S, H>,
    hash: u64,
    member: K,
}

impl<K: Hash + Ord + Clone, S: Ord + Clone, H: BuildHasher> RankedMap<K, S, H> {
    /// Looks for a member, to change, remove or insert it. O(1).
    ///
    /// ```
    /// let mut hits = skiplist_zset::RankedMap::new();
    /// for page in ["/", "/docs", "/"] {
    ///     hits.entry(page).and_modify(|count| *count += 1).or_insert(1);
    /// }
    /// assert_eq!(hits.last(), Some((&"/", &2)));
    /// ```
    pub fn entry(&mut self, member: K) -> Entry<'_, K, S, H> {
        let hash = self.hasher.hash_one(&member);
        match self.table.find(hash, is_entry_of(&member)).map(|(_, score)| score.clone()) {
            Some(score) => Entry::Occupied(OccupiedEntry { map: self, hash, member, score }),
            None => Entry::Vacant(VacantEntry { map: self, hash, member }),
        }
    }
}

impl<K, S, H> Entry<'_, K, S, H> {
    /// The member. O(1).
    pub fn key(&self) -> &K {
        match self {
            Self::Occupied(entry) => entry.key(),
            Self::Vacant(entry) => entry.key(),
        }
    }
}

impl<K: Hash + Ord + Clone, S: Ord + Clone, H: BuildHasher> Entry<'_, K, S, H> {
    /// Lets `change` edit the score, if the member is there. O(log n).
    pub fn and_modify(mut self, change: impl FnOnce(&mut S)) -> Self {
        if let Self::Occupied(entry) = &mut self {
            let mut score = entry.score.clone();
            change(&mut score);
            entry.insert(score);
        }
        self
    }

    /// Adds the member with `score` unless it is there, and returns the score that it has. O(log n).
    pub fn or_insert(self, score: S) -> S {
        self.or_insert_with(|| score)
    }

    /// As [`or_insert`](Self::or_insert), with a score that is made only if needed.
    pub fn or_insert_with(self, make: impl FnOnce() -> S) -> S {
        match self {
            Self::Occupied(entry) => entry.score,
            Self::Vacant(entry) => entry.insert(make()),
        }
    }

    /// As [`or_insert`](Self::or_insert), with the default score.
    pub fn or_default(self) -> S
    where
        S: Default,
    {
        self.or_insert_with(S::default)
    }
}

impl<K, S, H> OccupiedEntry<'_, K, S, H> {
    /// The member. O(1).
    pub fn key(&self) -> &K {
        &self.member
    }

    /// The score. O(1).
    pub fn get(&self) -> &S {
        &self.score
    }
}

impl<K: Hash + Ord + Clone, S: Ord + Clone, H: BuildHasher> OccupiedEntry<'_, K, S, H> {
    /// How many members come before this one. O(log n).
    pub fn rank(&self) -> usize {
        self.map.order.place_for(&self.member, &self.score).rank()
    }

    /// Sets the score, and returns the old one. O(log n).
    pub fn insert(&mut self, score: S) -> S {
        if let Some(entry) = self.map.table.find_mut(self.hash, is_entry_of(&self.member)) {
            rescore(&mut self.map.order, entry, score.clone());
        }
        core::mem::replace(&mut self.score, score)
    }

    /// Removes the member, and returns its score. O(log n).
    pub fn remove(self) -> S {
        self.remove_entry().1
    }

    /// Removes the member, and returns it with its score. O(log n).
    pub fn remove_entry(self) -> (K, S) {
        self.map.remove_hashed(self.hash, &self.member).unwrap_or((self.member, self.score))
    }
}

impl<K, S, H> VacantEntry<'_, K, S, H> {
    /// The member. O(1).
    pub fn key(&self) -> &K {
        &self.member
    }

    /// Gives the member back. O(1).
    pub fn into_key(self) -> K {
        self.member
    }
}

impl<K: Hash + Ord + Clone, S: Ord + Clone, H: BuildHasher> VacantEntry<'_, K, S, H> {
    /// Adds the member with `score`, and returns that. O(log n).
    pub fn insert(self, score: S) -> S {
        self.map.add(self.hash, self.member, score.clone());
        score
    }
}

impl<K: fmt::Debug, S: fmt::Debug, H> fmt::Debug for Entry<'_, K, S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Occupied(entry) => entry.fmt(f),
            Self::Vacant(entry) => entry.fmt(f),
        }
    }
}

impl<K: fmt::Debug, S: fmt::Debug, H> fmt::Debug for OccupiedEntry<'_, K, S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("OccupiedEntry").field(&self.member).field(&self.score).finish()
    }
}

impl<K: fmt::Debug, S, H> fmt::Debug for VacantEntry<'_, K, S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("VacantEntry").field(&self.member).finish()
    }
}
