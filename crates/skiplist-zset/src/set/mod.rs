//! [`SortedSet`]: building one, looking members up, and the choice of encoding.

mod capped;
mod combine;
mod iter;
mod random;
mod range;
mod remove;
mod traits;
mod write;

use alloc::vec::Vec;
use core::hash::BuildHasher;
use core::marker::PhantomData;

pub use capped::CappedSet;
pub use combine::{Aggregate, Combination, OnNan, Source};
use dict::SipState;
pub use iter::{IntoIter, Iter};
use pack::Configured;

use crate::encoding::{BulkBuilder, Key, MAX_DIRECT_PACK_LEN, MemberHash, Repr, encode, try_pack};
use crate::error::ensure;
use crate::{Config, Encoding, Error, Score};

/// Distinct byte strings, each with a score, in order of score and then of bytes.
///
/// `S` is the [type of score](Score) and `H` hashes the members. A member's *rank* is its position
/// in the order, from 0. The costs given for methods are those of a large set; a
/// [packed](Encoding::Packed) one takes O(n) to find a member or a rank and to write.
///
/// A clone of a large set shares its blocks, and a write to either copies only those that it touches.
///
/// ```
/// let mut board = skiplist_zset::SortedSet::from([("ann", 310.0), ("bob", 125.5)]);
/// assert_eq!(board.increment("bob", 200.0)?, 325.5);
/// assert_eq!(board.rev_rank("bob"), Some(0));
/// assert_eq!(board.pop_first(), Some((b"ann".to_vec(), 310.0)));
/// # Ok::<(), skiplist_zset::Error>(())
/// ```
#[derive(Clone)]
pub struct SortedSet<S = f64, H = SipState> {
    repr: Configured<Repr, Config>,
    hasher: H,
    score: PhantomData<S>,
}

impl<S: Score> SortedSet<S> {
    /// An empty set. Does not allocate.
    pub fn new() -> Self {
        Self::with_config(Config::new())
    }

    /// An empty set with these settings. Settings other than the default take 40 bytes on the heap.
    pub fn with_config(config: Config) -> Self {
        Self::with_config_and_hasher(config, SipState::new())
    }

    /// A set of entries in any order, in which a repeated member gets its last score. O(n log n).
    ///
    /// # Errors
    ///
    /// As [`try_extend`](Self::try_extend).
    pub fn try_from_iter<M: AsRef<[u8]>>(
        entries: impl IntoIterator<Item = (M, S)>,
    ) -> Result<Self, Error> {
        let mut set = Self::new();
        set.try_extend(entries)?;
        Ok(set)
    }

    /// A set of entries that are in ascending order already. O(n).
    ///
    /// ```
    /// use skiplist_zset::{Error, SortedSet};
    ///
    /// assert_eq!(SortedSet::from_sorted([("b", 1.0), ("a", 2.0)])?.rank("a"), Some(1));
    /// assert_eq!(SortedSet::from_sorted([("a", 2.0), ("b", 1.0)]), Err(Error::NotSorted { index: 1 }));
    /// # Ok::<(), skiplist_zset::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`load_sorted`](Self::load_sorted).
    pub fn from_sorted<M: AsRef<[u8]>>(
        entries: impl IntoIterator<Item = (M, S)>,
    ) -> Result<Self, Error> {
        let mut set = Self::new();
        set.load_sorted(entries)?;
        Ok(set)
    }
}

impl<S: Score, H> SortedSet<S, H> {
    /// An empty set that hashes members with `hasher`. Does not allocate.
    pub fn with_hasher(hasher: H) -> Self {
        Self::with_config_and_hasher(Config::new(), hasher)
    }

    /// As [`with_config`](SortedSet::with_config), for a set that hashes members with `hasher`.
    pub fn with_config_and_hasher(config: Config, hasher: H) -> Self {
        Self { repr: Configured::new(Repr::default(), config), hasher, score: PhantomData }
    }

    /// The number of members. O(1).
    #[inline]
    pub fn len(&self) -> usize {
        self.repr.len()
    }

    /// Whether there are no members. O(1).
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes every member and frees their memory. O(n).
    pub fn clear(&mut self) {
        *self.repr = Repr::default();
    }

    /// The settings. O(1).
    #[inline]
    pub fn config(&self) -> Config {
        self.repr.config()
    }

    /// What hashes the members. O(1).
    pub fn hasher(&self) -> &H {
        &self.hasher
    }

    /// The current encoding. O(1).
    pub fn encoding(&self) -> Encoding {
        match &*self.repr {
            Repr::Packed(packed) if packed.len() == 0 => self.config().encoding_for(1, false),
            Repr::Packed(_) => Encoding::Packed,
            Repr::Large(large) => large.order().encoding(),
        }
    }

    /// The bytes that the set has asked the allocator for, those shared with a clone included. O(1).
    pub fn heap_bytes(&self) -> usize {
        self.repr.heap_bytes() + self.repr.boxed_bytes()
    }

    /// The member of this rank, and its score. O(log n).
    #[inline]
    pub fn get(&self, rank: usize) -> Option<(&[u8], S)> {
        (rank < self.len()).then(|| self.repr.key::<S>(rank).entry())
    }

    /// The lowest member, and its score. O(1).
    #[inline]
    pub fn first(&self) -> Option<(&[u8], S)> {
        self.get(0)
    }

    /// The highest member, and its score. O(1).
    #[inline]
    pub fn last(&self) -> Option<(&[u8], S)> {
        self.get(self.len().checked_sub(1)?)
    }

    /// Every member and its score, lowest first. O(1) a step.
    #[inline]
    pub fn iter(&self) -> Iter<'_, S> {
        Iter::whole(&self.repr)
    }
}

impl<S: Score, H: BuildHasher> SortedSet<S, H> {
    /// A member's score. O(1).
    #[inline]
    pub fn score(&self, member: impl AsRef<[u8]>) -> Option<S> {
        self.word(member.as_ref()).map(S::from_word)
    }

    /// Whether the set has this member. O(1).
    #[inline]
    pub fn contains(&self, member: impl AsRef<[u8]>) -> bool {
        self.word(member.as_ref()).is_some()
    }

    /// How many members come before this one. O(log n).
    pub fn rank(&self, member: impl AsRef<[u8]>) -> Option<usize> {
        self.rank_and_score(member).map(|(rank, _)| rank)
    }

    /// How many members come after this one: its place on a leaderboard, from 0. O(log n).
    pub fn rev_rank(&self, member: impl AsRef<[u8]>) -> Option<usize> {
        self.rank(member).map(|rank| self.len() - 1 - rank)
    }

    /// A member's [rank](Self::rank) and score, from one lookup. O(log n).
    pub fn rank_and_score(&self, member: impl AsRef<[u8]>) -> Option<(usize, S)> {
        let member = member.as_ref();
        let (rank, word) = match &*self.repr {
            Repr::Packed(packed) => {
                packed.find(member).map(|at| (at.rank, packed.word::<S>(at.rank)))?
            }
            Repr::Large(large) => {
                let (handle, word) = large.find(MemberHash::of(&self.hasher, member), member)?;
                (large.rank(handle), word)
            }
        };
        Some((rank, S::from_word(word)))
    }

    /// How many members have a lower score than this one, so that ties share a rank, as in
    /// 0, 1, 1, 3. O(log n).
    ///
    /// ```
    /// let board = skiplist_zset::SortedSet::from([("ann", 310.0), ("bob", 125.0), ("cid", 310.0)]);
    /// assert_eq!((board.rank("ann"), board.rank("cid")), (Some(1), Some(2)));
    /// assert_eq!((board.shared_rank("ann"), board.shared_rank("cid")), (Some(1), Some(1)));
    /// ```
    pub fn shared_rank(&self, member: impl AsRef<[u8]>) -> Option<usize> {
        self.word(member.as_ref()).map(|word| self.count_below(word))
    }

    /// How many members have a higher score than this one, so that ties share a place on a
    /// leaderboard. O(log n).
    pub fn shared_rev_rank(&self, member: impl AsRef<[u8]>) -> Option<usize> {
        self.word(member.as_ref()).map(|word| self.len() - self.count_up_to(word))
    }

    /// Visits about `count` members in no particular order, and returns the cursor to go on from.
    /// O(`count`); a packed set is visited whole.
    ///
    /// A scan starts at cursor 0 and is over when 0 comes back. However the set changes between
    /// calls, a member that is there throughout is visited. It is visited again only if the set was
    /// rebuilt meanwhile, as it is when it changes encoding.
    ///
    /// ```
    /// let set: skiplist_zset::SortedSet<u64> = (1..=1000).map(|n| (n.to_string(), n)).collect();
    /// let mut sum = 0;
    /// let mut cursor = set.scan(0, 100, |_, score| sum += score);
    /// while cursor != 0 {
    ///     cursor = set.scan(cursor, 100, |_, score| sum += score);
    /// }
    /// assert_eq!(sum, 500_500);
    /// ```
    pub fn scan<'a>(
        &'a self,
        cursor: u64,
        count: usize,
        mut visit: impl FnMut(&'a [u8], S),
    ) -> u64 {
        let visit = |key: Key<'a>| visit(key.member, S::from_word(key.word));
        match &*self.repr {
            Repr::Packed(_) => {
                self.iter().keys().for_each(visit);
                0
            }
            Repr::Large(large) => large.scan(cursor, count, visit),
        }
    }

    /// Changes the settings, and rebuilds the set in the encoding that they call for. O(n).
    ///
    /// ```
    /// use skiplist_zset::{Config, Encoding, SortedSet};
    ///
    /// let mut set = SortedSet::from([("ann", 1.0)]);
    /// set.set_config(Config::pinned(Encoding::Blocked))?;
    /// assert_eq!(set.encoding(), Encoding::Blocked);
    /// # Ok::<(), skiplist_zset::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Full`] if the members do not fit the new encoding.
    pub fn set_config(&mut self, config: Config) -> Result<(), Error> {
        let repr = encode::<S>(self.iter().keys(), &self.hasher, config)?;
        self.repr = Configured::new(repr, config);
        Ok(())
    }

    /// Rebuilds the set if that takes less memory. Removals give most of it back anyway. O(n).
    pub fn shrink_to_fit(&mut self) {
        if let Ok(mut fresh) = encode::<S>(self.iter().keys(), &self.hasher, self.config()) {
            if let Repr::Large(large) = &mut fresh {
                large.shrink_arena();
            }
            if fresh.heap_bytes() < self.repr.heap_bytes() {
                *self.repr = fresh;
            }
        }
    }

    /// Bulk-loads the set: replaces its members by `entries`, and keeps its settings and hasher. The
    /// entries may come in any order, but unlike with `extend` a repeated member is an error.
    /// O(n log n), or O(n) if they ascend; either way faster than inserting them one by one.
    ///
    /// ```
    /// use skiplist_zset::{Error, SortedSet};
    ///
    /// let mut set = SortedSet::from([("old", 0.0)]);
    /// set.load([("bob", 2.0), ("ann", 1.0)])?;
    /// assert_eq!(set.load([("cid", 1.0), ("cid", 2.0)]), Err(Error::DuplicateMember { index: 1 }));
    /// assert_eq!(set, SortedSet::from([("ann", 1.0), ("bob", 2.0)]));
    /// # Ok::<(), skiplist_zset::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::DuplicateMember`], or what [`insert`](Self::insert) would report.
    pub fn load<M: AsRef<[u8]>>(
        &mut self,
        entries: impl IntoIterator<Item = (M, S)>,
    ) -> Result<(), Error> {
        self.load_checked(entries, |_, _| true)
    }

    /// As [`load`](Self::load), for entries that must ascend by score and then by member. O(n).
    ///
    /// # Errors
    ///
    /// [`Error::NotSorted`], or what [`load`](Self::load) would report.
    pub fn load_sorted<M: AsRef<[u8]>>(
        &mut self,
        entries: impl IntoIterator<Item = (M, S)>,
    ) -> Result<(), Error> {
        self.load_checked(entries, |last, key| last <= key)
    }

    /// Checks the whole structure, and names the first fault. For tests. O(n).
    pub fn check_invariants(&self) -> Result<(), &'static str> {
        match &*self.repr {
            Repr::Packed(packed) => {
                packed.check::<S>()?;
                let oversized = self.iter().any(|(member, _)| self.config().is_oversized(member));
                let allowed = self.config().encoding_for(self.len(), oversized) == Encoding::Packed;
                ensure(allowed, "a packed set is past a limit")?;
            }
            Repr::Large(large) => {
                large.check(&self.hasher)?;
                ensure(!large.has_become_small(), "a small set is not packed")?;
            }
        }
        ensure(self.iter().keys().is_sorted_by(|a, b| a < b), "the entries are out of order")
    }

    #[inline]
    fn word(&self, member: &[u8]) -> Option<u64> {
        match &*self.repr {
            Repr::Packed(packed) => packed.find(member).map(|at| packed.word::<S>(at.rank)),
            Repr::Large(large) => {
                large.find(MemberHash::of(&self.hasher, member), member).map(|(_, word)| word)
            }
        }
    }

    fn load_checked<M: AsRef<[u8]>>(
        &mut self,
        entries: impl IntoIterator<Item = (M, S)>,
        in_order: impl Fn(Key<'_>, Key<'_>) -> bool,
    ) -> Result<(), Error> {
        let mut rest = entries.into_iter().fuse();
        let mut head = Vec::with_capacity(16);
        head.extend(rest.by_ref().take(MAX_DIRECT_PACK_LEN + 1));
        if head.len() <= MAX_DIRECT_PACK_LEN
            && let Some(packed) = try_pack(&head, self.config())
        {
            *self.repr = Repr::Packed(packed);
            return Ok(());
        }
        // The size hint may come from untrusted input, so do not preallocate it.
        self.rebuild(0, |builder| {
            head.into_iter().chain(rest).enumerate().try_for_each(|(index, (member, score))| {
                let key = Key { word: score.to_word()?, member: member.as_ref() };
                if builder.last().is_some_and(|last| !in_order(last, key)) {
                    return Err(Error::NotSorted { index });
                }
                builder.merge(key, |_| Err(Error::DuplicateMember { index }))
            })
        })
    }

    /// Replaces the members by those that `fill` adds, unless it fails. Preallocates for `len`.
    pub(crate) fn rebuild<E>(
        &mut self,
        len: usize,
        fill: impl FnOnce(&mut BulkBuilder<'_, H>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut builder = BulkBuilder::new(&self.hasher, self.config(), len, 0);
        fill(&mut builder)?;
        *self.repr = builder.finish::<S>();
        Ok(())
    }
}
