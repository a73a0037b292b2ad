//! Adding, changing and removing members.

use alloc::vec::Vec;
use core::hash::BuildHasher;
use core::ops::RangeBounds;

use super::{Repr, SortedSet};
use crate::draft::encode;
use crate::key::Key;
use crate::members::Hash;
use crate::order::Aim;
use crate::packed::Packed;
use crate::{Encoding, Error, Outcome, Score, When};

/// What the score given to a write does to the one that a member has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Replace,
    Add,
}

impl<S: Score, H: BuildHasher> SortedSet<S, H> {
    /// Adds a member or sets its score, and returns the score that it had. O(log n).
    ///
    /// # Errors
    ///
    /// [`Error::NotANumber`] for a NaN score; [`Error::MemberTooLong`] and [`Error::Full`] at the
    /// [limits](crate#limits).
    #[inline]
    pub fn insert(&mut self, member: impl AsRef<[u8]>, score: S) -> Result<Option<S>, Error> {
        Ok(match self.insert_if(member, score, When::Always)? {
            Outcome::Changed { old, .. } | Outcome::Unchanged(old) => Some(old),
            Outcome::Added(_) | Outcome::Refused => None,
        })
    }

    /// Adds a member or sets its score, if `when` allows. O(log n).
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert).
    #[inline]
    pub fn insert_if(
        &mut self,
        member: impl AsRef<[u8]>,
        score: S,
        when: When,
    ) -> Result<Outcome<S>, Error> {
        self.write(member.as_ref(), score, Effect::Replace, when)
    }

    /// Adds `amount` to a member's score, and returns the sum. A new member starts from zero.
    /// O(log n).
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert), and also if the sum is NaN or [overflows](Error::Overflow).
    pub fn increment(&mut self, member: impl AsRef<[u8]>, amount: S) -> Result<S, Error> {
        Ok(self.increment_if(member, amount, When::Always)?.score().unwrap_or(amount))
    }

    /// Adds `amount` to a member's score, if `when` allows the sum. O(log n).
    ///
    /// # Errors
    ///
    /// As [`increment`](Self::increment).
    pub fn increment_if(
        &mut self,
        member: impl AsRef<[u8]>,
        amount: S,
        when: When,
    ) -> Result<Outcome<S>, Error> {
        self.write(member.as_ref(), amount, Effect::Add, when)
    }

    /// Inserts every entry, or none if one is refused. O(log n) each.
    ///
    /// ```
    /// use skiplist_zset::{Error, SortedSet};
    ///
    /// let mut set = SortedSet::from([("ann", 1.0)]);
    /// assert_eq!(set.try_extend([("bob", 2.0), ("cid", f64::NAN)]), Err(Error::NotANumber));
    /// assert_eq!(set.len(), 1);
    /// ```
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert). [`Error::Full`] alone may leave the entries before it inserted.
    pub fn try_extend<M: AsRef<[u8]>>(
        &mut self,
        entries: impl IntoIterator<Item = (M, S)>,
    ) -> Result<(), Error> {
        if !self.is_empty() {
            return self
                .write_all(entries, |set, member, score| set.insert(member, score).map(drop));
        }
        self.rebuild(0, |draft| {
            entries.into_iter().try_for_each(|(member, score)| {
                let word = score.to_word()?;
                draft.merge(Key { word, member: member.as_ref() }, |_| Ok(word))
            })
        })
    }

    /// Calls `write` for each entry, and leaves the set as it was if one is invalid.
    pub(crate) fn write_all<M: AsRef<[u8]>>(
        &mut self,
        entries: impl IntoIterator<Item = (M, S)>,
        mut write: impl FnMut(&mut Self, &[u8], S) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // A few entries are checked in advance. Past that, a clone to go back to costs less than
        // the entries read so far, and the input need not fit in memory.
        let (mut rest, few) = (entries.into_iter().fuse(), self.len() / 16 + 16);
        let head: Vec<_> = rest.by_ref().take(few).collect();
        for (member, score) in &head {
            score.to_word()?;
            u32::try_from(member.as_ref().len()).map_err(|_| Error::MemberTooLong)?;
        }
        let before = (head.len() == few).then(|| self.repr.clone());
        let mut entries = head.into_iter().chain(rest);
        let written = entries.try_for_each(|(member, score)| write(self, member.as_ref(), score));
        if let (Err(_), Some(before)) = (written, before) {
            self.repr = before;
        }
        written
    }

    /// Removes a member, and returns its score. O(log n).
    pub fn remove(&mut self, member: impl AsRef<[u8]>) -> Option<S> {
        let member = member.as_ref();
        let word;
        match &mut self.repr {
            Repr::Packed(packed) => {
                let rank = packed.rank(member)?;
                word = packed.word::<S>(rank);
                packed.remove(rank..rank + 1);
            }
            Repr::Large(large) => {
                let hash = Hash::of(&self.hasher, member);
                let handle;
                (handle, word) = large.find(hash, member)?;
                large.remove(&self.hasher, hash, handle);
                self.repack_if_small();
            }
        }
        Some(S::from_word(word))
    }

    /// Removes the lowest member, and returns it with its score. O(log n).
    ///
    /// [`first`](Self::first) and then `remove_range(..1)` do the same without allocating.
    pub fn pop_first(&mut self) -> Option<(Vec<u8>, S)> {
        self.pop(0)
    }

    /// Removes the highest member, and returns it with its score. O(log n).
    pub fn pop_last(&mut self) -> Option<(Vec<u8>, S)> {
        self.pop(self.len().checked_sub(1)?)
    }

    /// Removes the members in a range of ranks, and returns how many there were. O(log n) each.
    pub fn remove_range(&mut self, ranks: impl RangeBounds<usize>) -> usize {
        let ranks = self.range(ranks).ranks();
        // Past a half, it is quicker to copy the members that stay.
        if matches!(self.repr, Repr::Large(_)) && ranks.len() > self.len() / 2 {
            let kept = self.range(..ranks.start).keys().chain(self.range(ranks.end..).keys());
            self.repr = encode::<S>(kept, &self.hasher, self.config).expect("a subset fits");
        } else {
            match &mut self.repr {
                Repr::Packed(packed) => packed.remove(ranks.clone()),
                Repr::Large(large) => large.remove_range(&self.hasher, ranks.clone()),
            }
            self.repack_if_small();
        }
        ranks.len()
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

    /// Keeps the members for which `keep` returns true, asking in order. O(n).
    pub fn retain(&mut self, mut keep: impl FnMut(&[u8], S) -> bool) {
        let keys = self.iter().keys();
        let kept: Vec<_> = keys.filter(|key| keep(key.member, S::from_word(key.word))).collect();
        if kept.len() < self.len() {
            let kept = kept.iter().copied();
            self.repr = encode::<S>(kept, &self.hasher, self.config).expect("a subset fits");
        }
    }

    fn pop(&mut self, rank: usize) -> Option<(Vec<u8>, S)> {
        let entry = self.get(rank).map(|(member, score)| (member.to_vec(), score))?;
        self.remove_range(rank..=rank);
        Some(entry)
    }

    fn write(
        &mut self,
        member: &[u8],
        given: S,
        effect: Effect,
        when: When,
    ) -> Result<Outcome<S>, Error> {
        let key = Key { word: given.to_word()?, member };
        let next = |old: S| if effect == Effect::Add { old.plus(given) } else { Ok(given) };
        match &mut self.repr {
            Repr::Packed(packed) => match packed.rank(member) {
                Some(rank) => change(packed.word::<S>(rank), when, next, |word| {
                    packed.rescore::<S>(rank, Key { word, member });
                }),
                None => add(key, when, || self.add_to_packed(key)),
            },
            Repr::Large(large) => {
                let hash = Hash::of(&self.hasher, member);
                let aim = if effect == Effect::Replace { large.aim(hash, key) } else { Aim::NONE };
                match large.find(hash, member) {
                    Some((handle, old)) => change(old, when, next, |word| {
                        large.rescore(handle, word, &aim);
                    }),
                    None => add(key, when, || large.insert(hash, key, &aim)),
                }
            }
        }
    }

    fn add_to_packed(&mut self, key: Key<'_>) -> Result<(), Error> {
        let len = u32::try_from(self.len() + 1).map_err(|_| Error::Full)?;
        u32::try_from(key.member.len()).map_err(|_| Error::MemberTooLong)?;
        match (&mut self.repr, self.config.encoding_for(len as usize, key.member.len())) {
            (Repr::Packed(packed), Encoding::Packed) => packed.insert::<S>(key),
            _ => {
                self.repr = encode::<S>(self.iter().keys().chain([key]), &self.hasher, self.config)?
            }
        }
        Ok(())
    }

    fn repack_if_small(&mut self) {
        if let Repr::Large(large) = &self.repr
            && large.has_become_small(self.config)
        {
            self.repr = Repr::Packed(Packed::build::<S>(self.iter().keys()));
        }
    }
}

#[inline]
fn add<S: Score>(
    key: Key<'_>,
    when: When,
    store: impl FnOnce() -> Result<(), Error>,
) -> Result<Outcome<S>, Error> {
    if !when.adds() {
        return Ok(Outcome::Refused);
    }
    store()?;
    Ok(Outcome::Added(S::from_word(key.word)))
}

#[inline]
fn change<S: Score>(
    old_word: u64,
    when: When,
    next: impl FnOnce(S) -> Result<S, Error>,
    store: impl FnOnce(u64),
) -> Result<Outcome<S>, Error> {
    // Before the arithmetic, which may fail: a write that does not apply is no error.
    if when == When::Absent {
        return Ok(Outcome::Refused);
    }
    let old = S::from_word(old_word);
    let word = next(old)?.to_word()?;
    let new = S::from_word(word);
    Ok(if !when.changes(old, new) {
        Outcome::Refused
    } else if word == old_word {
        Outcome::Unchanged(old)
    } else {
        store(word);
        Outcome::Changed { old, new }
    })
}
