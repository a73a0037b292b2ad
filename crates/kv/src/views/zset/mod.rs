//! Sorted sets: distinct members, in the order of their scores.

mod combine;
mod pop;
mod replay;

use std::ops::{Range, RangeBounds};
use std::sync::LazyLock;

pub use crate::write::effect::SortedSetChange;
pub use combine::Operation;
pub use pop::{End, Pop, Popped};
pub use skiplist_zset::{Aggregate, Config, Encoding, Error, Iter, Outcome, SortedSet, When};

use crate::base::Result;
use crate::storage::{Content, Create, Key};
use crate::write::{Edit, Keyspace};

/// What a key that does not exist reads as.
static EMPTY: LazyLock<SortedSet> = LazyLock::new(SortedSet::new);

/// A key that holds a sorted set, or nothing yet. See [`Keyspace::zset`]. Costs are those of
/// [`SortedSet`].
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.zset("board").insert_many([("ann", 310.0), ("bob", 125.5)], Default::default())?;
/// assert_eq!(db.zset("board").increment("bob", 200.0)?, 325.5);
/// assert_eq!(db.zset("board").rev_rank("bob")?, Some(0));
/// let leader = db.zset("board").range(..)?.next_back();
/// assert_eq!(leader, Some((&b"bob"[..], 325.5)));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Debug)]
pub struct SortedSetView<'a> {
    keyspace: &'a mut Keyspace,
    key: Key<'a>,
}

/// What [`SortedSetView::insert_many`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inserted {
    /// How many members are new.
    pub added: usize,
    /// How many times a member that was there got another score.
    pub changed: usize,
}

impl Keyspace {
    /// The sorted set at `key`.
    #[inline]
    pub fn zset<'a>(&'a mut self, key: &'a (impl AsRef<[u8]> + ?Sized)) -> SortedSetView<'a> {
        SortedSetView { key: self.hashed(key), keyspace: self }
    }
}

impl<'a> SortedSetView<'a> {
    /// The set itself, for any read.
    #[inline]
    pub fn read(self) -> Result<Option<&'a SortedSet>> {
        self.keyspace.read(self.key)
    }

    /// The set itself, or an empty one if the key does not exist.
    #[inline]
    pub fn read_or_empty(self) -> Result<&'a SortedSet> {
        Ok(self.read()?.unwrap_or_else(|| &EMPTY))
    }

    /// The number of members.
    pub fn len(&mut self) -> Result<usize> {
        Ok(self.borrow()?.len())
    }

    /// Whether there are no members, which is to say no key.
    pub fn is_empty(&mut self) -> Result<bool> {
        Ok(self.borrow()?.is_empty())
    }

    /// A member's score.
    #[inline]
    pub fn score(&mut self, member: impl AsRef<[u8]>) -> Result<Option<f64>> {
        Ok(self.borrow()?.score(member))
    }

    /// How many members come before this one.
    pub fn rank(&mut self, member: impl AsRef<[u8]>) -> Result<Option<usize>> {
        Ok(self.borrow()?.rank(member))
    }

    /// How many members come after this one.
    pub fn rev_rank(&mut self, member: impl AsRef<[u8]>) -> Result<Option<usize>> {
        Ok(self.borrow()?.rev_rank(member))
    }

    /// The members in a range of ranks, lowest first.
    pub fn range(self, ranks: impl RangeBounds<usize>) -> Result<Iter<'a>> {
        Ok(self.read_or_empty()?.range(ranks))
    }

    /// The members in a range of scores, lowest first.
    pub fn range_by_score(self, scores: impl RangeBounds<f64>) -> Result<Iter<'a>> {
        Ok(self.read_or_empty()?.range_by_score(scores)?)
    }

    /// `count` different members picked uniformly at random, or all if there are fewer.
    pub fn sample(self, count: usize) -> Result<Vec<(&'a [u8], f64)>> {
        let found = self.keyspace.read_with_rng::<SortedSet>(self.key)?;
        Ok(found.map(|(set, rng)| set.sample(rng, count).collect()).unwrap_or_default())
    }

    /// Uniform picks that may repeat, without end unless the key does not exist.
    pub fn choices(self) -> Result<impl Iterator<Item = (&'a [u8], f64)>> {
        let mut found = self.keyspace.read_with_rng::<SortedSet>(self.key)?;
        Ok(std::iter::from_fn(move || found.as_mut().and_then(|(set, rng)| set.random(rng))))
    }

    /// Adds a member or sets its score.
    #[inline]
    pub fn insert(&mut self, member: impl AsRef<[u8]>, score: f64) -> Result<Outcome> {
        self.insert_if(member, score, When::Always)
    }

    /// Adds a member or sets its score, if `when` allows.
    #[inline]
    pub fn insert_if(
        &mut self,
        member: impl AsRef<[u8]>,
        score: f64,
        when: When,
    ) -> Result<Outcome> {
        self.keyspace.write(self.key, |set: &mut SortedSet, edit| {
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
        self.keyspace.write(self.key, |set: &mut SortedSet, edit| {
            let mut inserted = Inserted::default();
            for (member, score) in entries {
                match record(edit, member.as_ref(), set.insert_if(&member, score, when)?) {
                    Outcome::Added(_) => inserted.added += 1,
                    Outcome::Changed { .. } => inserted.changed += 1,
                    Outcome::Unchanged(_) | Outcome::Refused => {}
                }
            }
            Ok(inserted)
        })
    }

    /// Adds `amount` to a member's score, and returns the sum. A new member starts from zero.
    pub fn increment(&mut self, member: impl AsRef<[u8]>, amount: f64) -> Result<f64> {
        Ok(self.increment_if(member, amount, When::Always)?.score().unwrap_or(amount))
    }

    /// Adds `amount` to a member's score, if `when` allows the sum.
    pub fn increment_if(
        &mut self,
        member: impl AsRef<[u8]>,
        amount: f64,
        when: When,
    ) -> Result<Outcome> {
        self.keyspace.write(self.key, |set: &mut SortedSet, edit| {
            Ok(record(edit, member.as_ref(), set.increment_if(&member, amount, when)?))
        })
    }

    /// Removes `member`, and returns its score.
    pub fn remove(&mut self, member: impl AsRef<[u8]>) -> Result<Option<f64>> {
        let removed = self.keyspace.write_existing(self.key, |set: &mut SortedSet, edit| {
            let member = member.as_ref();
            Ok(set.remove(member).inspect(|_| edit.record(|| SortedSetChange::Remove(member))))
        });
        Ok(removed?.flatten())
    }

    /// Removes several members, and counts those that were there.
    pub fn remove_many(&mut self, members: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<usize> {
        let removed = self.keyspace.write_existing(self.key, |set: &mut SortedSet, edit| {
            let removed = members.into_iter().filter(|member| set.remove(member).is_some());
            Ok(removed.inspect(|it| edit.record(|| SortedSetChange::Remove(it.as_ref()))).count())
        });
        Ok(removed?.unwrap_or(0))
    }

    /// Removes the members in a range of ranks, and counts them.
    pub fn remove_range(&mut self, ranks: impl RangeBounds<usize>) -> Result<usize> {
        self.remove_selected(|set| Ok(set.range(ranks)))
    }

    /// Removes the members in a range of scores, and counts them.
    pub fn remove_range_by_score(&mut self, scores: impl RangeBounds<f64>) -> Result<usize> {
        self.remove_selected(|set| set.range_by_score(scores))
    }

    /// Removes whatever range `select` takes of the set, and counts its members.
    pub fn remove_selected(
        &mut self,
        select: impl FnOnce(&SortedSet) -> Result<Iter<'_>, Error>,
    ) -> Result<usize> {
        self.remove_ranks(|set, _| Ok(select(set)?.ranks()))
    }

    #[inline]
    fn remove_ranks(
        &mut self,
        select: impl FnOnce(&SortedSet, &mut Edit<'_>) -> Result<Range<usize>>,
    ) -> Result<usize> {
        let removed = self.keyspace.write_existing(self.key, |set: &mut SortedSet, edit| {
            let Range { start, end } = select(set, edit)?;
            let removed = set.remove_range(start..end);
            if removed > 0 {
                edit.record(|| SortedSetChange::RemoveRanks { start, end });
            }
            Ok(removed)
        });
        Ok(removed?.unwrap_or(0))
    }

    /// Replaces what the key holds, of any type, with whatever range `select` takes of the sorted
    /// set at `source`, and returns its size. The key may be the source, and loses its deadline.
    pub fn store_selected(
        &mut self,
        source: impl AsRef<[u8]>,
        select: impl FnOnce(&SortedSet) -> Result<Iter<'_>, Error>,
    ) -> Result<usize> {
        self.replace(|keyspace| {
            let mut copy = SortedSet::empty(&keyspace.config);
            copy.load_sorted(select(keyspace.zset(&source).read_or_empty()?)?)?;
            Ok(copy)
        })
    }

    #[inline]
    fn borrow(&mut self) -> Result<&SortedSet> {
        SortedSetView { keyspace: self.keyspace, key: self.key }.read_or_empty()
    }

    fn replace(&mut self, build: impl FnOnce(&mut Keyspace) -> Result<SortedSet>) -> Result<usize> {
        self.keyspace.transaction(|keyspace| {
            let set = build(keyspace)?;
            let len = set.len();
            keyspace.put(self.key, Content::Value(set.into()), None).map(|()| len)
        })
    }
}

#[inline]
fn record(edit: &mut Edit<'_>, member: &[u8], outcome: Outcome) -> Outcome {
    if let Outcome::Added(score) | Outcome::Changed { new: score, .. } = outcome {
        edit.record(|| SortedSetChange::Insert { member, score });
    }
    outcome
}
