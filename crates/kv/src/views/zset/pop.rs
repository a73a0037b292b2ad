//! Taking members from an end, now or when there are some.

use std::num::NonZeroUsize;

use super::{SortedSetView, When};
use crate::base::{Kind, Result, Timestamp};
use crate::write::{Keyspace, Request};

/// An end of a sorted set.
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

    /// As [`pop_many`](Self::pop_many), but lends each member to `visit`, and counts them.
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
    /// That of the key that was popped, in case the pop removed it and is undone.
    pub(super) deadline: Option<Timestamp>,
}

/// What a [`Pop`] took.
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
