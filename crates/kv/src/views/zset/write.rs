//! The writes of a sorted set.

use std::ops::{Range, RangeBounds};

use super::{Error, Inserted, Iter, Outcome, SortedSet, SortedSetChange, SortedSetView, When};
use crate::base::Result;
use crate::write::Edit;

impl SortedSetView<'_> {
    /// Adds a member or sets its score.
    #[inline]
    pub fn insert(&mut self, member: impl AsRef<[u8]>, score: f64) -> Result<Outcome> {
        self.insert_if(member, score, When::Always)
    }

    /// Adds a member or sets its score, if `when` allows.
    ///
    /// ```
    /// use kv::zset::When;
    /// # let mut db = kv::Keyspace::new();
    /// db.zset("best").insert("ann", 310.0)?;
    /// db.zset("best").insert_if("ann", 250.0, When::Greater)?;
    /// assert_eq!(db.zset("best").score("ann")?, Some(310.0));
    /// # Ok::<(), kv::Error>(())
    /// ```
    #[inline]
    pub fn insert_if(
        &mut self,
        member: impl AsRef<[u8]>,
        score: f64,
        when: When,
    ) -> Result<Outcome> {
        self.at.keyspace.write(self.at.key.get(), |set: &mut SortedSet, edit| {
            Ok(record(edit, member.as_ref(), set.insert_if(&member, score, when)?))
        })
    }

    /// [`insert_if`](Self::insert_if) for several members in one step. If a score is NaN, none is
    /// written.
    pub fn insert_many<M: AsRef<[u8]>>(
        &mut self,
        entries: impl IntoIterator<Item = (M, f64), IntoIter: Clone>,
        when: When,
    ) -> Result<Inserted> {
        let entries = entries.into_iter();
        if entries.clone().any(|(_, score)| score.is_nan()) {
            return Err(Error::NotANumber.into());
        }
        self.at.keyspace.write(self.at.key.get(), |set: &mut SortedSet, edit| {
            let mut inserted = Inserted::default();
            for (member, score) in entries {
                edit.undo.count_step(set);
                match record(edit, member.as_ref(), set.insert_if(&member, score, when)?) {
                    Outcome::Added(_) => inserted.added += 1,
                    Outcome::Changed { .. } => inserted.changed += 1,
                    Outcome::Unchanged(_) | Outcome::Refused => {}
                }
            }
            Ok(inserted)
        })
    }

    /// Adds `by` to a member's score, and returns the sum. A new member starts from zero.
    pub fn increment(&mut self, member: impl AsRef<[u8]>, by: f64) -> Result<f64> {
        Ok(self.increment_if(member, by, When::Always)?.score().unwrap_or(by))
    }

    /// Adds `by` to a member's score, if `when` allows the sum.
    pub fn increment_if(
        &mut self,
        member: impl AsRef<[u8]>,
        by: f64,
        when: When,
    ) -> Result<Outcome> {
        self.at.keyspace.write(self.at.key.get(), |set: &mut SortedSet, edit| {
            Ok(record(edit, member.as_ref(), set.increment_if(&member, by, when)?))
        })
    }

    /// Removes `member`, and returns its score.
    pub fn remove(&mut self, member: impl AsRef<[u8]>) -> Result<Option<f64>> {
        let removed =
            self.at.keyspace.write_existing(self.at.key.get(), |set: &mut SortedSet, edit| {
                Ok(remove(set, edit, member.as_ref()))
            });
        Ok(removed?.flatten())
    }

    /// Removes several members, and returns how many were there.
    pub fn remove_many(&mut self, members: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<usize> {
        let removed =
            self.at.keyspace.write_existing(self.at.key.get(), |set: &mut SortedSet, edit| {
                Ok(members.into_iter().filter_map(|it| remove(set, edit, it.as_ref())).count())
            });
        Ok(removed?.unwrap_or(0))
    }

    /// Removes the members in a range of ranks, and returns how many.
    pub fn remove_range(&mut self, ranks: impl RangeBounds<usize>) -> Result<usize> {
        self.remove_selected(|set| Ok(set.range(ranks)))
    }

    /// Removes the members in a range of scores, and returns how many.
    pub fn remove_range_by_score(&mut self, scores: impl RangeBounds<f64>) -> Result<usize> {
        self.remove_selected(|set| set.range_by_score(scores))
    }

    /// Removes the range that `select` picks from the set, and returns how many members that was.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.zset("words").insert_many([("ant", 0.0), ("bee", 0.0)], Default::default())?;
    /// assert_eq!(db.zset("words").remove_selected(|set| Ok(set.range_by_member(.."b")))?, 1);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn remove_selected(
        &mut self,
        select: impl FnOnce(&SortedSet) -> Result<Iter<'_>, Error>,
    ) -> Result<usize> {
        self.remove_ranks(|set, _| Ok(select(set)?.ranks()))
    }

    #[inline]
    pub(super) fn remove_ranks(
        &mut self,
        select: impl FnOnce(&SortedSet, &mut Edit<'_>) -> Result<Range<usize>>,
    ) -> Result<usize> {
        let removed =
            self.at.keyspace.write_existing(self.at.key.get(), |set: &mut SortedSet, edit| {
                let Range { start, end } = select(set, edit)?;
                edit.undo.save_ranks(set, start..end);
                let removed = set.remove_range(start..end);
                if removed > 0 {
                    edit.record(|| SortedSetChange::RemoveRanks { start, end });
                }
                Ok(removed)
            });
        Ok(removed?.unwrap_or(0))
    }
}

#[inline]
fn record(edit: &mut Edit<'_>, member: &[u8], outcome: Outcome) -> Outcome {
    let (old, score) = match outcome {
        Outcome::Added(score) => (None, score),
        Outcome::Changed { old, new } => (Some(old), new),
        Outcome::Unchanged(_) | Outcome::Refused => return outcome,
    };
    edit.undo.save_score(member, old);
    edit.record(|| SortedSetChange::Insert { member, score });
    outcome
}

#[inline]
fn remove(set: &mut SortedSet, edit: &mut Edit<'_>, member: &[u8]) -> Option<f64> {
    edit.undo.save_if_many(set, 1, set.len());
    let score = set.remove(member)?;
    edit.undo.save_score(member, Some(score));
    edit.record(|| SortedSetChange::Remove(member));
    Some(score)
}
