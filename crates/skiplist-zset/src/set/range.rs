//! Ranges by rank, score and member. Each is resolved to ranks, so the rest is shared.

use core::ops::{Bound, RangeBounds};

use super::SortedSet;
use crate::encoding::Boundary;
use crate::walk::{clamp_ranks, ranks_between};
use crate::{Error, Iter, Score};

impl<S: Score, H> SortedSet<S, H> {
    /// The members in a range of ranks. O(log n), and then O(1) a step.
    ///
    /// Here and in the other ranges, what lies outside the set is ignored and a range that ends
    /// before it starts is empty. For descending order, use `rev` on the result.
    ///
    /// ```
    /// let board = skiplist_zset::SortedSet::from([("ann", 310.0), ("bob", 125.0), ("cid", 310.0)]);
    /// assert!(board.range(1..).rev().map(|(member, _)| member).eq([b"cid", b"ann"]));
    /// ```
    #[inline]
    pub fn range(&self, ranks: impl RangeBounds<usize>) -> Iter<'_, S> {
        Iter::new(&self.repr, clamp_ranks(&ranks, self.len()))
    }

    /// The members in a range of scores. O(log n), and then O(1) a step.
    ///
    /// ```
    /// let board = skiplist_zset::SortedSet::from([("ann", 310.0), ("bob", 125.0), ("cid", 310.0)]);
    /// assert!(board.range_by_score(100.0..310.0)?.eq([(&b"bob"[..], 125.0)]));
    /// # Ok::<(), skiplist_zset::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NotANumber`] if a bound is NaN.
    #[inline]
    pub fn range_by_score(&self, scores: impl RangeBounds<S>) -> Result<Iter<'_, S>, Error> {
        let word = |bound: Bound<&S>| {
            Ok(match bound {
                Bound::Included(score) => Bound::Included(score.to_word()?),
                Bound::Excluded(score) => Bound::Excluded(score.to_word()?),
                Bound::Unbounded => Bound::Unbounded,
            })
        };
        let words = (word(scores.start_bound())?, word(scores.end_bound())?);
        Ok(self.between::<u64>(&words, |&word, after| {
            if after { self.count_up_to(word) } else { self.count_below(word) }
        }))
    }

    /// The members in a range of byte strings. O(log n), and then O(1) a step.
    ///
    /// This is for sets in which the members ascend, as they do when all scores are equal. In any
    /// other set it gives some range of ranks, and which one is not specified.
    ///
    /// ```
    /// let words = skiplist_zset::SortedSet::from(["red", "redis", "rust"].map(|word| (word, 0.0)));
    /// let completions = words.range_by_member("red".."ree").map(|(word, _)| word);
    /// assert!(completions.eq([&b"red"[..], b"redis"]));
    /// ```
    pub fn range_by_member<'m, M: AsRef<[u8]> + ?Sized + 'm>(
        &self,
        members: impl RangeBounds<&'m M>,
    ) -> Iter<'_, S> {
        self.between(&members, |member, after| {
            self.repr.count_before::<S>(Boundary::Member { member: member.as_ref(), after })
        })
    }

    /// How many members are in a range of scores. O(log n).
    ///
    /// # Errors
    ///
    /// [`Error::NotANumber`] if a bound is NaN.
    pub fn count_by_score(&self, scores: impl RangeBounds<S>) -> Result<usize, Error> {
        Ok(self.range_by_score(scores)?.len())
    }

    /// How many members [`range_by_member`](Self::range_by_member) gives. O(log n).
    pub fn count_by_member<'m, M: AsRef<[u8]> + ?Sized + 'm>(
        &self,
        members: impl RangeBounds<&'m M>,
    ) -> usize {
        self.range_by_member(members).len()
    }

    pub(super) fn count_below(&self, word: u64) -> usize {
        self.repr.count_before::<S>(Boundary::before_word(word))
    }

    pub(super) fn count_up_to(&self, word: u64) -> usize {
        word.checked_add(1).map_or(self.len(), |above| self.count_below(above))
    }

    #[inline]
    fn between<T>(
        &self,
        bounds: &impl RangeBounds<T>,
        rank: impl Fn(&T, bool) -> usize,
    ) -> Iter<'_, S> {
        Iter::new(&self.repr, ranks_between(bounds, self.len(), rank))
    }
}
