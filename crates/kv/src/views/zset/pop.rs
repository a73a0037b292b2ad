//! Popping members from an end, with or without waiting.

use std::num::NonZeroUsize;

use super::{SortedSetView, When};
use crate::base::{Kind, Result, Timestamp};
use crate::write::{Keyspace, Request};

/// An end of a sorted set.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.zset("bids").insert_many([("ann", 5.0), ("bob", 7.0)], Default::default())?;
/// assert_eq!(db.zset("bids").pop(kv::zset::End::Highest)?, Some((b"bob".to_vec(), 7.0)));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum End {
    /// Where the lowest scores are.
    Lowest,
    /// Where the highest scores are.
    Highest,
}

impl SortedSetView<'_> {
    /// Removes the member at an end, and returns it with its score.
    pub fn pop(&mut self, end: End) -> Result<Option<(Vec<u8>, f64)>> {
        Ok(self.pop_many(end, 1)?.pop())
    }

    /// Removes up to `count` members from an end, and returns them from that end inwards.
    pub fn pop_many(&mut self, end: End, count: usize) -> Result<Vec<(Vec<u8>, f64)>> {
        let mut popped = Vec::new();
        self.pop_many_with(end, count, |member, score| popped.push((member.to_vec(), score)))?;
        Ok(popped)
    }

    /// Like [`pop_many`](Self::pop_many), but passes each member to `visit` instead of copying it.
    /// Returns how many there were.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.zset("bids").insert_many([("ann", 5.0), ("bob", 7.0)], Default::default())?;
    /// let mut total = 0.0;
    /// db.zset("bids").pop_many_with(kv::zset::End::Lowest, 10, |_, bid| total += bid)?;
    /// assert_eq!(total, 12.0);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn pop_many_with(
        &mut self,
        end: End,
        count: usize,
        mut visit: impl FnMut(&[u8], f64),
    ) -> Result<usize> {
        self.remove_ranks(|set, edit| {
            edit.mark_returns_data();
            let taken = match end {
                End::Lowest => set.range(..count),
                End::Highest => set.range(set.len().saturating_sub(count)..),
            };
            let visit = |(member, score)| visit(member, score);
            match end {
                End::Lowest => taken.clone().for_each(visit),
                End::Highest => taken.clone().rev().for_each(visit),
            }
            Ok(taken.ranks())
        })
    }
}

/// A [`Request`] for members from the first of several sorted sets that has any.
///
/// ```
/// use kv::zset::{End, Pop};
///
/// let db = kv::Db::new();
/// let worker = std::thread::spawn({
///     let db = db.clone();
///     move || db.wait(Pop::new(["jobs"], End::Lowest))
/// });
/// db.lock().zset("jobs").insert("send-invoice", 1.0)?;
/// assert_eq!(worker.join().unwrap()?.entries, [(b"send-invoice".to_vec(), 1.0)]);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pop {
    pub(super) keys: Vec<Vec<u8>>,
    end: End,
    pub(super) count: NonZeroUsize,
    /// The deadline of the popped key, to restore if the pop removes the key and is then undone.
    pub(super) deadline: Option<Timestamp>,
}

/// What a [`Pop`] or a [`PopDue`](super::PopDue) took.
///
/// ```
/// use kv::zset::{End, Pop};
/// let db = kv::Db::new();
/// db.lock().zset("routine").insert("backup", 1.0)?;
/// assert_eq!(db.wait(Pop::new(["urgent", "routine"], End::Lowest))?.key, b"routine");
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Popped {
    /// The key that had members.
    pub key: Vec<u8>,
    /// At least one member with its score, from the end inwards.
    pub entries: Vec<(Vec<u8>, f64)>,
}

impl Pop {
    /// A request for one member from `end`.
    pub fn new(keys: impl IntoIterator<Item: AsRef<[u8]>>, end: End) -> Self {
        Self {
            keys: keys.into_iter().map(|key| key.as_ref().to_vec()).collect(),
            end,
            count: NonZeroUsize::MIN,
            deadline: None,
        }
    }

    /// Takes up to `count` members.
    #[must_use]
    pub fn count(self, count: NonZeroUsize) -> Self {
        Self { count, ..self }
    }
}

impl Request for Pop {
    type Output = Popped;

    const KIND: Kind = Kind::SortedSet;

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.keys.iter().map(Vec::as_slice)
    }

    fn attempt(&mut self, keyspace: &mut Keyspace) -> Result<Option<Popped>> {
        for key in &self.keys {
            self.deadline = keyspace.key(key).deadline();
            let entries = keyspace.zset(key).pop_many(self.end, self.count.get())?;
            if !entries.is_empty() {
                return Ok(Some(Popped { key: key.clone(), entries }));
            }
        }
        Ok(None)
    }

    /// A member that has been added again meanwhile keeps its newer score.
    fn give_back(
        &mut self,
        Popped { key, entries }: Popped,
        keyspace: &mut Keyspace,
    ) -> Result<()> {
        let recreates = !keyspace.key(&key).exists();
        keyspace
            .zset(&key)
            .insert_many(entries.iter().map(|(member, score)| (member, *score)), When::Absent)?;
        if let Some(deadline) = self.deadline.filter(|_| recreates) {
            keyspace.key(&key).expire(deadline)?;
        }
        Ok(())
    }
}
