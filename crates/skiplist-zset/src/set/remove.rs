//! Removing members.

use alloc::vec::Vec;
use core::hash::BuildHasher;
use core::mem;
use core::ops::{Range, RangeBounds};

use super::SortedSet;
use crate::encoding::{Key, MemberHash, Packed, Repr, encode};
use crate::walk::clamp_ranks;
use crate::{Error, IntoIter, Score};

impl<S: Score, H: BuildHasher> SortedSet<S, H> {
    /// Removes a member, and returns its score. O(log n).
    pub fn remove(&mut self, member: impl AsRef<[u8]>) -> Option<S> {
        let member = member.as_ref();
        let word;
        match &mut *self.repr {
            Repr::Packed(packed) => {
                let rank = packed.find(member)?.rank;
                word = packed.word::<S>(rank);
                packed.remove(rank..rank + 1);
            }
            Repr::Large(large) => {
                let hash = MemberHash::of(&self.hasher, member);
                let handle;
                (handle, word) = large.find(hash, member)?;
                large.remove(&self.hasher, hash, handle);
                self.repack_if_small();
            }
        }
        Some(S::from_word(word))
    }

    /// Removes the lowest member, and returns it with its score. O(1) amortized.
    pub fn pop_first(&mut self) -> Option<(Vec<u8>, S)> {
        self.pop_first_with(|member, score| (member.to_vec(), score))
    }

    /// Removes the highest member, and returns it with its score. O(1) amortized.
    pub fn pop_last(&mut self) -> Option<(Vec<u8>, S)> {
        self.pop_last_with(|member, score| (member.to_vec(), score))
    }

    /// As [`pop_first`](Self::pop_first), but lends the member to `read` instead of allocating it.
    ///
    /// ```
    /// let mut jobs = skiplist_zset::SortedSet::from([("mail:7", 2.0), ("build:41", 1.0)]);
    /// assert_eq!(jobs.pop_first_with(|job, _| job.starts_with(b"build")), Some(true));
    /// assert_eq!(jobs.len(), 1);
    /// ```
    #[inline]
    pub fn pop_first_with<R>(&mut self, read: impl FnOnce(&[u8], S) -> R) -> Option<R> {
        self.pop_with(0, read)
    }

    /// As [`pop_last`](Self::pop_last), but lends the member to `read` instead of allocating it.
    #[inline]
    pub fn pop_last_with<R>(&mut self, read: impl FnOnce(&[u8], S) -> R) -> Option<R> {
        self.pop_with(self.len().checked_sub(1)?, read)
    }

    /// Removes the members in a range of ranks, and returns how many there were. O(log n) each.
    pub fn remove_range(&mut self, ranks: impl RangeBounds<usize>) -> usize {
        let ranks = clamp_ranks(&ranks, self.len());
        // Past a half, it is quicker to copy the members that stay.
        if matches!(*self.repr, Repr::Large(_)) && ranks.len() > self.len() / 2 {
            *self.repr =
                self.subset(self.range(..ranks.start).keys().chain(self.range(ranks.end..).keys()));
        } else {
            self.remove_in_place(ranks.clone());
        }
        ranks.len()
    }

    /// Removes the members in a range of ranks at once, and returns them. O(log n) each.
    ///
    /// ```
    /// let mut due = skiplist_zset::SortedSet::from([("a", 10.0), ("b", 20.0), ("c", 30.0)]);
    /// let ranks = due.range_by_score(..=25.0)?.ranks();
    /// assert!(due.drain(ranks).eq([(b"a".to_vec(), 10.0), (b"b".to_vec(), 20.0)]));
    /// assert_eq!(due.len(), 1);
    /// # Ok::<(), skiplist_zset::Error>(())
    /// ```
    pub fn drain(&mut self, ranks: impl RangeBounds<usize>) -> IntoIter<S> {
        let ranks = clamp_ranks(&ranks, self.len());
        if ranks.len() == self.len() {
            return IntoIter::new(mem::take(&mut *self.repr));
        }
        let drained = Packed::build::<S>(self.range(ranks.clone()).keys());
        self.remove_range(ranks);
        IntoIter::new(Repr::Packed(drained))
    }

    /// Moves the members from `rank` on to a new set with the same settings, which is empty if
    /// `rank` is past the end. O(log n) for each member of the smaller part.
    ///
    /// ```
    /// let mut board = skiplist_zset::SortedSet::from([("ann", 310.0), ("bob", 125.0), ("cid", 310.0)]);
    /// let leaders = board.split_off(1);
    /// assert_eq!((board.len(), leaders.len(), leaders.rank("ann")), (1, 2, Some(0)));
    /// ```
    #[must_use = "use `remove_range` to drop the members"]
    pub fn split_off(&mut self, rank: usize) -> Self
    where
        H: Clone,
    {
        let keeps_fewer = rank < self.len() / 2;
        let smaller = if keeps_fewer { 0..rank } else { rank.min(self.len())..self.len() };
        let mut other = Self::with_config_and_hasher(self.config(), self.hasher.clone());
        *other.repr = self.subset(self.range(smaller.clone()).keys());
        self.remove_range(smaller);
        if keeps_fewer {
            mem::swap(&mut *self.repr, &mut *other.repr);
        }
        other
    }

    /// Removes the members in a range of scores, and returns how many there were. O(log n) each.
    ///
    /// # Errors
    ///
    /// [`Error::NotANumber`] if a bound is NaN.
    pub fn remove_range_by_score(&mut self, scores: impl RangeBounds<S>) -> Result<usize, Error> {
        Ok(self.remove_range(self.range_by_score(scores)?.ranks()))
    }

    /// Removes what [`range_by_member`](Self::range_by_member) gives, and returns how many members
    /// that was. O(log n) each.
    pub fn remove_range_by_member<'m, M: AsRef<[u8]> + ?Sized + 'm>(
        &mut self,
        members: impl RangeBounds<&'m M>,
    ) -> usize {
        self.remove_range(self.range_by_member(members).ranks())
    }

    /// Keeps the members for which `keep` returns true, visiting them in order. O(n).
    pub fn retain(&mut self, mut keep: impl FnMut(&[u8], S) -> bool) {
        let keys = self.iter().keys();
        let kept: Vec<_> = keys.filter(|key| keep(key.member, S::from_word(key.word))).collect();
        if kept.len() < self.len() {
            *self.repr = self.subset(kept.iter().copied());
        }
    }

    #[inline]
    fn pop_with<R>(&mut self, rank: usize, read: impl FnOnce(&[u8], S) -> R) -> Option<R> {
        let result = self.get(rank).map(|(member, score)| read(member, score))?;
        self.remove_in_place(rank..rank + 1);
        Some(result)
    }

    fn remove_in_place(&mut self, ranks: Range<usize>) {
        match &mut *self.repr {
            Repr::Packed(packed) => packed.remove(ranks),
            Repr::Large(large) => large.remove_range(&self.hasher, ranks),
        }
        self.repack_if_small();
    }

    fn subset<'a>(&self, keys: impl Iterator<Item = Key<'a>> + Clone) -> Repr {
        encode::<S>(keys, &self.hasher, self.config()).expect("a subset fits")
    }

    #[cold]
    fn repack(&mut self) {
        let keys: Vec<_> = self.iter().keys().collect();
        *self.repr = Repr::Packed(Packed::build::<S>(keys.iter().copied()));
    }

    #[inline]
    fn repack_if_small(&mut self) {
        if let Repr::Large(large) = &*self.repr
            && large.has_become_small()
        {
            self.repack();
        }
    }
}
