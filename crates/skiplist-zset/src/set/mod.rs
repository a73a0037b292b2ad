//! [`SortedSet`]: building one, looking members up, and the choice of encoding.

mod random;
mod range;
mod traits;
mod write;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hash::BuildHasher;
use core::marker::PhantomData;

use dict::SipState;

use crate::draft::{Draft, FEW, encode, try_pack};
use crate::error::ensure;
use crate::key::Key;
use crate::large::Large;
use crate::members::Hash;
use crate::order::Cut;
use crate::packed::Packed;
use crate::{Config, Encoding, Error, Iter, Score};

#[derive(Clone)]
pub(crate) enum Repr {
    /// Also an empty set of any encoding, so that one owns no memory.
    Packed(Packed),
    Large(Box<Large>),
}

impl Repr {
    fn empty() -> Self {
        Self::Packed(Packed::default())
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Packed(packed) => packed.len(),
            Self::Large(large) => large.len(),
        }
    }

    pub(crate) fn key<S: Score>(&self, rank: usize) -> Key<'_> {
        match self {
            Self::Packed(packed) => packed.key::<S>(rank),
            Self::Large(large) => large.key(rank),
        }
    }

    fn count_before<S: Score>(&self, cut: Cut<'_>) -> usize {
        match self {
            Self::Packed(packed) => packed.count_before::<S>(cut),
            Self::Large(large) => large.count_before(cut),
        }
    }
}

/// Distinct byte strings, each with a score, in order of score and then of bytes.
///
/// `S` is the [type of score](Score) and `H` hashes the members. A member's *rank* is its position
/// in the order, from 0. The costs given for methods are those of a large set; a
/// [packed](Encoding::Packed) one takes O(n) to find a member by name and to write.
///
/// See the [crate's page](crate) for an example.
#[derive(Clone)]
pub struct SortedSet<S = f64, H = SipState> {
    repr: Repr,
    config: Config,
    hasher: H,
    score: PhantomData<S>,
}

impl<S: Score> SortedSet<S> {
    /// An empty set. Does not allocate.
    pub fn new() -> Self {
        Self::with_config(Config::new())
    }

    /// An empty set with these settings. Does not allocate.
    pub fn with_config(config: Config) -> Self {
        Self::with_config_and_hasher(config, SipState::new())
    }

    /// A set of entries in any order, where a member's last score counts. O(n log n).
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

    /// An empty set with these settings that hashes members with `hasher`. Does not allocate.
    pub fn with_config_and_hasher(config: Config, hasher: H) -> Self {
        Self { repr: Repr::empty(), config, hasher, score: PhantomData }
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

    /// Removes every member and frees all memory. O(n).
    pub fn clear(&mut self) {
        self.repr = Repr::empty();
    }

    /// The settings. O(1).
    pub fn config(&self) -> Config {
        self.config
    }

    /// The present encoding. O(1).
    pub fn encoding(&self) -> Encoding {
        match &self.repr {
            Repr::Packed(packed) if packed.len() == 0 => self.config.encoding_for(1, 0),
            Repr::Packed(_) => Encoding::Packed,
            Repr::Large(large) => large.order().encoding(),
        }
    }

    /// The bytes that the set has asked the allocator for. O(1).
    pub fn heap_bytes(&self) -> usize {
        match &self.repr {
            Repr::Packed(packed) => packed.heap_bytes(),
            Repr::Large(large) => large.heap_bytes(),
        }
    }

    /// The member of this rank, and its score. O(log n).
    pub fn get(&self, rank: usize) -> Option<(&[u8], S)> {
        (rank < self.len()).then(|| self.repr.key::<S>(rank).entry())
    }

    /// The lowest member, and its score. O(log n).
    pub fn first(&self) -> Option<(&[u8], S)> {
        self.get(0)
    }

    /// The highest member, and its score. O(log n).
    pub fn last(&self) -> Option<(&[u8], S)> {
        self.get(self.len().checked_sub(1)?)
    }

    /// Every member and its score, lowest first. O(1) a step.
    pub fn iter(&self) -> Iter<'_, S> {
        Iter::new(&self.repr, 0..self.len())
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
        let (rank, word) = match &self.repr {
            Repr::Packed(packed) => packed.rank(member).map(|at| (at, packed.word::<S>(at)))?,
            Repr::Large(large) => {
                let (handle, word) = large.find(Hash::of(&self.hasher, member), member)?;
                (large.rank(handle), word)
            }
        };
        Some((rank, S::from_word(word)))
    }

    /// How many members have a lower score than this one, so that ties share a rank, as in
    /// 0, 1, 1, 3. O(log n).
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
    pub fn scan<'a>(
        &'a self,
        cursor: u64,
        count: usize,
        mut visit: impl FnMut(&'a [u8], S),
    ) -> u64 {
        let visit = |key: Key<'a>| visit(key.member, S::from_word(key.word));
        match &self.repr {
            Repr::Packed(_) => {
                self.iter().keys().for_each(visit);
                0
            }
            Repr::Large(large) => large.scan(cursor, count, visit),
        }
    }

    /// Changes the settings, and lays the set out as a new one with them would be. O(n).
    ///
    /// # Errors
    ///
    /// [`Error::Full`] if the members do not fit the new encoding.
    pub fn set_config(&mut self, config: Config) -> Result<(), Error> {
        self.repr = encode::<S>(self.iter().keys(), &self.hasher, config)?;
        self.config = config;
        Ok(())
    }

    /// Replaces the content by `entries`, which may come in any order. O(n log n), or O(n) if they
    /// ascend; either way faster than inserting them one by one.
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

    /// Replaces the content by `entries`, which ascend by score and then by member. O(n).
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
        match &self.repr {
            Repr::Packed(packed) => {
                packed.check()?;
                let longest = self.iter().map(|(member, _)| member.len()).max().unwrap_or(0);
                let allowed = self.config.encoding_for(self.len(), longest) == Encoding::Packed;
                ensure(allowed, "a packed set is past a limit")?;
            }
            Repr::Large(large) => {
                large.check(&self.hasher)?;
                ensure(!large.has_become_small(self.config), "a small set is not packed")?;
            }
        }
        ensure(self.iter().keys().is_sorted_by(|a, b| a < b), "the entries are out of order")
    }

    #[inline]
    fn word(&self, member: &[u8]) -> Option<u64> {
        match &self.repr {
            Repr::Packed(packed) => packed.rank(member).map(|rank| packed.word::<S>(rank)),
            Repr::Large(large) => {
                large.find(Hash::of(&self.hasher, member), member).map(|(_, word)| word)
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
        head.extend(rest.by_ref().take(FEW + 1));
        if head.len() <= FEW
            && let Some(packed) = try_pack(&head, self.config)
        {
            self.repr = Repr::Packed(packed);
            return Ok(());
        }
        // A size hint may be a length that a file declares, so nothing is reserved from it.
        self.rebuild(0, |draft| {
            head.into_iter().chain(rest).enumerate().try_for_each(|(index, (member, score))| {
                let key = Key { word: score.to_word()?, member: member.as_ref() };
                if draft.last().is_some_and(|last| !in_order(last, key)) {
                    return Err(Error::NotSorted { index });
                }
                draft.merge(key, |_| Err(Error::DuplicateMember { index }))
            })
        })
    }

    /// Replaces the content by what `fill` drafts, at least `len` members, unless it fails.
    pub(crate) fn rebuild<E>(
        &mut self,
        len: usize,
        fill: impl FnOnce(&mut Draft<'_, H>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut draft = Draft::new(&self.hasher, len);
        fill(&mut draft)?;
        self.repr = draft.finish::<S>(self.config);
        Ok(())
    }
}
