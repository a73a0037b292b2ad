//! A sorted set that keeps only its best members.

use alloc::vec::Vec;
use core::fmt;
use core::hash::{BuildHasher, Hash, Hasher};
use core::ops::{Deref, RangeBounds};

use dict::SipState;

use crate::{Admission, Config, Error, IntoIter, Iter, Keep, Score, SortedSet, When};

/// A [`SortedSet`] that keeps only its best members, up to a fixed number. It dereferences to the
/// set for reading.
///
/// It acts like a set that is trimmed after every write, so among equal scores the members' bytes
/// decide. An evicted member is forgotten, and its score with it.
///
/// ```
/// use skiplist_zset::{Admission, CappedSet, Keep};
///
/// let mut podium = CappedSet::<u64>::new(2, Keep::Highest);
/// podium.insert("ann", 310)?;
/// podium.insert("bob", 125)?;
/// assert_eq!(podium.insert("cid", 90)?, Admission::Rejected);
/// assert_eq!(podium.insert("dee", 200)?, Admission::Evicted(b"bob".to_vec(), 125));
/// assert_eq!(podium.rev_rank("dee"), Some(1));
/// # Ok::<(), skiplist_zset::Error>(())
/// ```
#[derive(Clone)]
pub struct CappedSet<S = f64, H = SipState> {
    set: SortedSet<S, H>,
    cap: usize,
    keep: Keep,
}

impl<S: Score> CappedSet<S> {
    /// An empty set that keeps at most `cap` members. Does not allocate.
    pub fn new(cap: usize, keep: Keep) -> Self {
        Self::from_set(SortedSet::new(), cap, keep)
    }
}

impl<S: Score, H: BuildHasher> CappedSet<S, H> {
    /// Caps a set, which keeps its settings and hasher. O(log n) for each member evicted.
    ///
    /// ```
    /// use skiplist_zset::{CappedSet, Keep, SortedSet};
    ///
    /// let laps = SortedSet::from([("ann", 61.5), ("bob", 59.0)]);
    /// let fastest = CappedSet::from_set(laps, 1, Keep::Lowest).into_set();
    /// assert_eq!(fastest, SortedSet::from([("bob", 59.0)]));
    /// ```
    pub fn from_set(mut set: SortedSet<S, H>, cap: usize, keep: Keep) -> Self {
        set.remove_range(keep.surplus(set.len(), cap));
        Self { set, cap, keep }
    }

    /// The set without its cap. O(1).
    pub fn into_set(self) -> SortedSet<S, H> {
        self.set
    }

    /// The maximum number of members that the set keeps. O(1).
    pub fn cap(&self) -> usize {
        self.cap
    }

    /// Which end the set keeps. O(1).
    pub fn keep(&self) -> Keep {
        self.keep
    }

    /// Adds a member if it ranks within the cap, or sets the score of one that is there. O(log n).
    ///
    /// # Errors
    ///
    /// As [`SortedSet::insert`].
    pub fn insert(&mut self, member: impl AsRef<[u8]>, score: S) -> Result<Admission<S>, Error> {
        self.insert_if(member, score, When::Always)
    }

    /// As [`insert`](Self::insert), if `when` allows. [`When::Greater`] keeps personal bests.
    ///
    /// # Errors
    ///
    /// As [`SortedSet::insert`].
    pub fn insert_if(
        &mut self,
        member: impl AsRef<[u8]>,
        score: S,
        when: When,
    ) -> Result<Admission<S>, Error> {
        insert_capped(&mut self.set, self.cap, self.keep, member.as_ref(), score, when)
    }

    /// Inserts each entry in turn, or none if one is invalid. O(log n) each.
    ///
    /// # Errors
    ///
    /// As [`SortedSet::try_extend`].
    pub fn try_extend<M: AsRef<[u8]>>(
        &mut self,
        entries: impl IntoIterator<Item = (M, S)>,
    ) -> Result<(), Error> {
        self.set.write_all(entries, |set, member, score| {
            insert_capped(set, self.cap, self.keep, member, score, When::Always).map(drop)
        })
    }

    /// Adds `amount` to the score of a member that is there, or inserts it with `amount`. O(log n).
    ///
    /// # Errors
    ///
    /// As [`SortedSet::increment`].
    pub fn increment(
        &mut self,
        member: impl AsRef<[u8]>,
        amount: S,
    ) -> Result<Admission<S>, Error> {
        match self.set.increment_if(&member, amount, When::Present)?.score() {
            Some(_) => Ok(Admission::Kept),
            None => self.insert(member, amount),
        }
    }

    /// Removes a member, and returns its score. O(log n).
    pub fn remove(&mut self, member: impl AsRef<[u8]>) -> Option<S> {
        self.set.remove(member)
    }

    /// Removes every member and frees all memory. O(n).
    pub fn clear(&mut self) {
        self.set.clear();
    }

    /// As [`SortedSet::retain`]. O(n).
    pub fn retain(&mut self, keep: impl FnMut(&[u8], S) -> bool) {
        self.set.retain(keep);
    }

    /// As [`SortedSet::drain`]. O(log n) for each member removed.
    pub fn drain(&mut self, ranks: impl RangeBounds<usize>) -> IntoIter<S> {
        self.set.drain(ranks)
    }

    /// As [`SortedSet::shrink_to_fit`]. O(n).
    pub fn shrink_to_fit(&mut self) {
        self.set.shrink_to_fit();
    }

    /// As [`SortedSet::set_config`]. O(n).
    ///
    /// # Errors
    ///
    /// [`Error::Full`] if the members do not fit the new encoding.
    pub fn set_config(&mut self, config: Config) -> Result<(), Error> {
        self.set.set_config(config)
    }
}

fn insert_capped<S: Score, H: BuildHasher>(
    set: &mut SortedSet<S, H>,
    cap: usize,
    keep: Keep,
    member: &[u8],
    score: S,
    when: When,
) -> Result<Admission<S>, Error> {
    score.to_word()?;
    let qualifies = set.len() < cap
        || match keep {
            Keep::Highest => set.first().is_some_and(|(m, s)| (score, member) > (s, m)),
            Keep::Lowest => set.last().is_some_and(|(m, s)| (score, member) < (s, m)),
        };
    if (!qualifies && !set.contains(member))
        || set.insert_if(member, score, when)?.score().is_none()
    {
        return Ok(Admission::Rejected);
    }
    let evicted = match keep {
        _ if set.len() <= cap => None,
        Keep::Highest => set.pop_first(),
        Keep::Lowest => set.pop_last(),
    };
    Ok(evicted.map_or(Admission::Kept, |(member, score)| Admission::Evicted(member, score)))
}

impl<S, H> Deref for CappedSet<S, H> {
    type Target = SortedSet<S, H>;

    fn deref(&self) -> &Self::Target {
        &self.set
    }
}

/// Inserts each entry in turn.
///
/// # Panics
///
/// Where [`CappedSet::try_extend`] returns an error, as it does for a NaN score.
impl<M: AsRef<[u8]>, S: Score, H: BuildHasher> Extend<(M, S)> for CappedSet<S, H> {
    #[track_caller]
    fn extend<I: IntoIterator<Item = (M, S)>>(&mut self, entries: I) {
        if let Err(error) = self.try_extend(entries) {
            panic!("cannot extend a capped set: {error}");
        }
    }
}

impl<'a, S: Score, H> IntoIterator for &'a CappedSet<S, H> {
    type Item = (&'a [u8], S);
    type IntoIter = Iter<'a, S>;

    fn into_iter(self) -> Iter<'a, S> {
        self.set.iter()
    }
}

impl<S: Score, H> IntoIterator for CappedSet<S, H> {
    type Item = (Vec<u8>, S);
    type IntoIter = IntoIter<S>;

    fn into_iter(self) -> IntoIter<S> {
        self.set.into_iter()
    }
}

impl<S: Score, H> PartialEq for CappedSet<S, H> {
    fn eq(&self, other: &Self) -> bool {
        (self.cap, self.keep, &self.set) == (other.cap, other.keep, &other.set)
    }
}

impl<S: Score, H> Eq for CappedSet<S, H> {}

impl<S: Score, H> Hash for CappedSet<S, H> {
    fn hash<T: Hasher>(&self, state: &mut T) {
        (self.cap, self.keep, &self.set).hash(state);
    }
}

impl<S: Score, H> fmt::Debug for CappedSet<S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { set, cap, keep } = self;
        f.debug_struct("CappedSet").field("cap", cap).field("keep", keep).field("set", set).finish()
    }
}
