//! Adding members and changing their scores.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use super::SortedSet;
use crate::encoding::{Boundary, FoundLeaf, Key, MemberHash, Repr, encode_growing};
use crate::{Encoding, Error, Outcome, Score, When};

/// Whether a write replaces a member's score or adds to it.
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
    /// ```
    /// use skiplist_zset::{Outcome, SortedSet, When};
    ///
    /// let mut best = SortedSet::from([("ann", 310.0)]);
    /// assert_eq!(best.insert_if("ann", 250.0, When::Greater)?, Outcome::Refused);
    /// assert_eq!(best.insert_if("bob", 125.0, When::Greater)?, Outcome::Added(125.0));
    /// # Ok::<(), skiplist_zset::Error>(())
    /// ```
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
        self.rebuild(0, |builder| {
            entries.into_iter().try_for_each(|(member, score)| {
                let word = score.to_word()?;
                builder.merge(Key { word, member: member.as_ref() }, |_| Ok(word))
            })
        })
    }

    /// Moves every member of `other` here, where its score replaces any that the member has.
    /// O(log n) each. If this set is empty and has the same settings, the two are swapped instead,
    /// hashers included, in O(1).
    ///
    /// ```
    /// use skiplist_zset::SortedSet;
    ///
    /// let mut all = SortedSet::from([("ann", 1.0), ("bob", 2.0)]);
    /// let mut recent = SortedSet::from([("ann", 3.0)]);
    /// all.append(&mut recent)?;
    /// assert_eq!((all.score("ann"), all.len(), recent.len()), (Some(3.0), 2, 0));
    /// # Ok::<(), skiplist_zset::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Full`], and then `other` keeps all its members.
    pub fn append(&mut self, other: &mut Self) -> Result<(), Error> {
        if self.is_empty() && self.config() == other.config() {
            core::mem::swap(self, other);
        } else {
            self.try_extend(other.iter())?;
            other.clear();
        }
        Ok(())
    }

    /// Calls `write` for each entry, and leaves the set as it was if one is invalid.
    pub(crate) fn write_all<M: AsRef<[u8]>>(
        &mut self,
        entries: impl IntoIterator<Item = (M, S)>,
        mut write: impl FnMut(&mut Self, &[u8], S) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // A short input is validated before any write. A long one may not fit in memory, so it is
        // rolled back from a clone instead, which costs less than reading that many entries.
        let (mut rest, head_len) = (entries.into_iter().fuse(), self.len() / 16 + 16);
        let head: Vec<_> = rest.by_ref().take(head_len).collect();
        for (member, score) in &head {
            score.to_word()?;
            u32::try_from(member.as_ref().len()).map_err(|_| Error::MemberTooLong)?;
        }
        let before = (head.len() == head_len).then(|| Repr::clone(&self.repr));
        let mut entries = head.into_iter().chain(rest);
        let written = entries.try_for_each(|(member, score)| write(self, member.as_ref(), score));
        if let (Err(_), Some(before)) = (written, before) {
            *self.repr = before;
        }
        written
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
        match &mut *self.repr {
            Repr::Packed(packed) => match packed.find(member) {
                Some(at) => change(packed.word::<S>(at.rank), when, next, |word| {
                    packed.rescore::<S>(at, Key { word, member });
                }),
                None => add(key, when, || self.add_to_packed(key)),
            },
            Repr::Large(large) => {
                let hash = MemberHash::of(&self.hasher, member);
                let found = if effect == Effect::Replace {
                    large.prefetch_write(hash, key)
                } else {
                    FoundLeaf::NONE
                };
                match large.find(hash, member) {
                    Some((handle, old)) => {
                        change(old, when, next, |word| large.rescore(handle, word, &found))
                    }
                    None => add(key, when, || large.insert(hash, key, &found)),
                }
            }
        }
    }

    fn add_to_packed(&mut self, key: Key<'_>) -> Result<(), Error> {
        let len = u32::try_from(self.len() + 1).map_err(|_| Error::Full)?;
        u32::try_from(key.member.len()).map_err(|_| Error::MemberTooLong)?;
        let config = self.config();
        match (&mut *self.repr, config.encoding_for(len as usize, config.is_oversized(key.member)))
        {
            (Repr::Packed(packed), Encoding::Packed) => packed.insert::<S>(key),
            _ => self.unpack_with(key)?,
        }
        Ok(())
    }

    #[cold]
    fn unpack_with(&mut self, key: Key<'_>) -> Result<(), Error> {
        let rank = self.repr.count_before::<S>(Boundary::Before(key));
        let mut keys = Vec::with_capacity(self.len() + 1);
        keys.extend(self.iter().keys());
        keys.insert(rank, key);
        *self.repr = encode_growing::<S>(&keys, &self.hasher, self.config())?;
        Ok(())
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
    Ok(if !when.changes(&old, &new) {
        Outcome::Refused
    } else if word == old_word {
        Outcome::Unchanged(old)
    } else {
        store(word);
        Outcome::Changed { old, new }
    })
}
