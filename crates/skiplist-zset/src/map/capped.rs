//! A ranked map that keeps only its best members.

use core::borrow::Borrow;
use core::fmt;
use core::hash::{BuildHasher, Hash, Hasher};
use core::ops::{Deref, RangeBounds};

use dict::SipState;

use super::{IntoIter, Iter, RankedMap};
use crate::{Admission, Keep, When};

/// A [`RankedMap`] that keeps only its best members, up to a fixed number. It dereferences to the
/// map for reading.
///
/// It acts like a map that is trimmed after every write, so among equal scores the members' order
/// decides. An evicted member is forgotten, and its score with it.
///
/// ```
/// use skiplist_zset::{Admission, CappedMap, Keep};
///
/// let mut podium = CappedMap::new(2, Keep::Highest);
/// podium.extend([("ann", 310), ("bob", 125)]);
/// assert_eq!(podium.insert("cid", 90), Admission::Rejected);
/// assert_eq!(podium.insert("dee", 200), Admission::Evicted("bob", 125));
/// assert_eq!(podium.rev_rank("dee"), Some(1));
/// ```
#[derive(Clone)]
pub struct CappedMap<K, S, H = SipState> {
    map: RankedMap<K, S, H>,
    cap: usize,
    keep: Keep,
}

impl<K, S> CappedMap<K, S> {
    /// An empty map that keeps at most `cap` members. Does not allocate.
    pub fn new(cap: usize, keep: Keep) -> Self {
        Self { map: RankedMap::new(), cap, keep }
    }
}

impl<K, S, H> CappedMap<K, S, H> {
    /// The map without its cap. O(1).
    pub fn into_map(self) -> RankedMap<K, S, H> {
        self.map
    }

    /// The maximum number of members that the map keeps. O(1).
    pub fn cap(&self) -> usize {
        self.cap
    }

    /// Which end the map keeps. O(1).
    pub fn keep(&self) -> Keep {
        self.keep
    }

    /// Removes every member and frees all memory. O(n).
    pub fn clear(&mut self) {
        self.map.clear();
    }
}

impl<K: Hash + Ord + Clone, S: Ord + Clone, H: BuildHasher> CappedMap<K, S, H> {
    /// Caps a map, which keeps its hasher. O(log n) for each member evicted.
    ///
    /// ```
    /// use skiplist_zset::{CappedMap, Keep, RankedMap};
    ///
    /// let all = RankedMap::from([("ann", 310), ("bob", 125), ("cid", 200)]);
    /// let best = CappedMap::from_map(all, 2, Keep::Highest).into_map();
    /// assert_eq!(best, RankedMap::from([("ann", 310), ("cid", 200)]));
    /// ```
    pub fn from_map(mut map: RankedMap<K, S, H>, cap: usize, keep: Keep) -> Self {
        map.remove_range(keep.surplus(map.len(), cap));
        Self { map, cap, keep }
    }

    /// Adds a member if it ranks within the cap, or sets the score of one that is there. O(log n).
    pub fn insert(&mut self, member: K, score: S) -> Admission<S, K> {
        self.insert_if(member, score, When::Always)
    }

    /// As [`insert`](Self::insert), if `when` allows. [`When::Greater`] keeps personal bests.
    pub fn insert_if(&mut self, member: K, score: S, when: When) -> Admission<S, K> {
        let Self { map, cap, keep } = self;
        let qualifies = map.len() < *cap
            || match keep {
                Keep::Highest => map.first().is_some_and(|(m, s)| (&score, &member) > (s, m)),
                Keep::Lowest => map.last().is_some_and(|(m, s)| (&score, &member) < (s, m)),
            };
        if (!qualifies && !map.contains(&member))
            || map.insert_if(member, score, when).score().is_none()
        {
            return Admission::Rejected;
        }
        let evicted = match keep {
            _ if map.len() <= *cap => None,
            Keep::Highest => map.pop_first(),
            Keep::Lowest => map.pop_last(),
        };
        evicted.map_or(Admission::Kept, |(member, score)| Admission::Evicted(member, score))
    }

    /// Lets `change` edit the score of a member that is there, and returns the new score. O(log n).
    pub fn update<Q: Hash + Eq + ?Sized>(
        &mut self,
        member: &Q,
        change: impl FnOnce(&mut S),
    ) -> Option<&S>
    where
        K: Borrow<Q>,
    {
        self.map.update(member, change)
    }

    /// Removes a member, and returns its score. O(log n).
    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, member: &Q) -> Option<S>
    where
        K: Borrow<Q>,
    {
        self.map.remove(member)
    }

    /// As [`RankedMap::retain`]. O(n).
    pub fn retain(&mut self, keep: impl FnMut(&K, &S) -> bool) {
        self.map.retain(keep);
    }

    /// As [`RankedMap::drain`]. O(log n) for each member removed.
    pub fn drain(&mut self, ranks: impl RangeBounds<usize>) -> IntoIter<K, S> {
        self.map.drain(ranks)
    }

    /// As [`RankedMap::shrink_to_fit`]. O(n).
    pub fn shrink_to_fit(&mut self) {
        self.map.shrink_to_fit();
    }
}

impl<K, S, H> Deref for CappedMap<K, S, H> {
    type Target = RankedMap<K, S, H>;

    fn deref(&self) -> &Self::Target {
        &self.map
    }
}

/// Inserts each entry in turn.
impl<K: Hash + Ord + Clone, S: Ord + Clone, H: BuildHasher> Extend<(K, S)> for CappedMap<K, S, H> {
    fn extend<I: IntoIterator<Item = (K, S)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(member, score)| _ = self.insert(member, score));
    }
}

impl<'a, K: Clone, S: Clone, H> IntoIterator for &'a CappedMap<K, S, H> {
    type Item = (&'a K, &'a S);
    type IntoIter = Iter<'a, K, S>;

    fn into_iter(self) -> Self::IntoIter {
        self.map.iter()
    }
}

impl<K: Clone, S: Clone, H> IntoIterator for CappedMap<K, S, H> {
    type Item = (K, S);
    type IntoIter = IntoIter<K, S>;

    fn into_iter(self) -> Self::IntoIter {
        self.map.into_iter()
    }
}

impl<K: Clone + PartialEq, S: Clone + PartialEq, H> PartialEq for CappedMap<K, S, H> {
    fn eq(&self, other: &Self) -> bool {
        (self.cap, self.keep, &self.map) == (other.cap, other.keep, &other.map)
    }
}

impl<K: Clone + Eq, S: Clone + Eq, H> Eq for CappedMap<K, S, H> {}

impl<K: Clone + Hash, S: Clone + Hash, H> Hash for CappedMap<K, S, H> {
    fn hash<T: Hasher>(&self, state: &mut T) {
        (self.cap, self.keep, &self.map).hash(state);
    }
}

impl<K: Clone + fmt::Debug, S: Clone + fmt::Debug, H> fmt::Debug for CappedMap<K, S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { map, cap, keep } = self;
        f.debug_struct("CappedMap").field("cap", cap).field("keep", keep).field("map", map).finish()
    }
}
