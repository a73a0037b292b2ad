//! The requests that wait for a list to have an item.

use std::num::NonZeroUsize;

use super::End;
use crate::base::{Kind, Result, Timestamp};
use crate::write::{Keyspace, Request};

/// Pops an item from the first of several lists that has one: `BLPOP` and `BRPOP`.
///
/// If the wait is cancelled after the pop, the item goes back to the end that it came from.
///
/// ```
/// use kv::list::{End, Pop};
///
/// let db = kv::Db::new();
/// let job = std::thread::scope(|threads| {
///     threads.spawn(|| db.lock().list("routine").push(End::Back, "backup"));
///     db.wait(Pop::new(["urgent", "routine"], End::Front))
/// })?;
/// assert_eq!((&job.key[..], &job.item[..]), (&b"routine"[..], &b"backup"[..]));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pop(PopMany);

/// What a [`Pop`] took.
///
/// ```
/// use kv::list::{End, Pop};
/// let db = kv::Db::new();
/// db.lock().list("jobs").push(End::Back, "backup")?;
/// assert_eq!(db.wait(Pop::new(["jobs"], End::Front))?.item, b"backup");
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Popped {
    /// The list that had an item.
    pub key: Vec<u8>,
    /// The item.
    pub item: Vec<u8>,
}

impl Pop {
    /// A request for the item at `end` of the first of `keys` that has one.
    pub fn new(keys: impl IntoIterator<Item: AsRef<[u8]>>, end: End) -> Self {
        Self(PopMany::new(keys, end, NonZeroUsize::MIN))
    }
}

impl Request for Pop {
    type Output = Popped;

    const KIND: Kind = Kind::List;

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.0.keys()
    }

    fn attempt(&mut self, keyspace: &mut Keyspace) -> Result<Option<Popped>> {
        let Some(Batch { key, mut items }) = self.0.attempt(keyspace)? else { return Ok(None) };
        Ok(items.pop().map(|item| Popped { key, item }))
    }

    fn give_back(&mut self, Popped { key, item }: Popped, keyspace: &mut Keyspace) -> Result<()> {
        self.0.give_back(Batch { key, items: vec![item] }, keyspace)
    }
}

/// Pops several items from the first of several lists that has any: `BLMPOP`.
///
/// If the wait is cancelled after the pop, the items go back to the end that they came from, in
/// order.
///
/// ```
/// use kv::list::{End, PopMany};
/// let db = kv::Db::new();
/// db.lock().list("jobs").push_many(End::Back, ["a", "b", "c"])?;
/// let batch = db.wait(PopMany::new(["jobs"], End::Front, 2.try_into().unwrap()))?;
/// assert_eq!(batch.items, [b"a", b"b"]);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PopMany {
    keys: Vec<Vec<u8>>,
    end: End,
    count: NonZeroUsize,
    /// The deadline of the list that was popped, which the pop may have removed with its key.
    deadline: Option<Timestamp>,
}

/// What a [`PopMany`] took.
///
/// ```
/// use kv::list::{End, PopMany};
/// let db = kv::Db::new();
/// db.lock().list("slow").push(End::Back, "a")?;
/// let batch = db.wait(PopMany::new(["fast", "slow"], End::Front, 10.try_into().unwrap()))?;
/// assert_eq!((&batch.key[..], batch.items.len()), (&b"slow"[..], 1));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Batch {
    /// The list that had items.
    pub key: Vec<u8>,
    /// At least one item, in the order in which they were popped.
    pub items: Vec<Vec<u8>>,
}

impl PopMany {
    /// A request for up to `count` items from `end` of the first of `keys` that has any.
    pub fn new(keys: impl IntoIterator<Item: AsRef<[u8]>>, end: End, count: NonZeroUsize) -> Self {
        let keys = keys.into_iter().map(|key| key.as_ref().to_vec()).collect();
        Self { keys, end, count, deadline: None }
    }
}

impl Request for PopMany {
    type Output = Batch;

    const KIND: Kind = Kind::List;

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.keys.iter().map(Vec::as_slice)
    }

    fn attempt(&mut self, keyspace: &mut Keyspace) -> Result<Option<Batch>> {
        for key in &self.keys {
            self.deadline = keyspace.key(key).deadline();
            let items = keyspace.list(key).pop_many(self.end, self.count.get())?;
            if !items.is_empty() {
                return Ok(Some(Batch { key: key.clone(), items }));
            }
        }
        Ok(None)
    }

    fn give_back(&mut self, batch: Batch, keyspace: &mut Keyspace) -> Result<()> {
        restore(keyspace, &batch.key, self.end, &batch.items, self.deadline)
    }
}

/// Moves an item from one list to another: `BLMOVE`. Its output is the item.
///
/// If the wait is cancelled after the move, the item is moved back, unless someone has taken it from
/// the destination by then.
///
/// ```
/// use kv::list::{End, Move};
/// let db = kv::Db::new();
/// db.lock().list("queue").push(End::Back, "resize")?;
/// assert_eq!(db.wait(Move::new("queue", End::Front, "running", End::Back))?, b"resize");
/// assert_eq!(db.read().list("running").len()?, 1);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Move {
    source: Vec<u8>,
    from: End,
    destination: Vec<u8>,
    to: End,
    /// The deadline of the source, which the move may have removed with its key.
    deadline: Option<Timestamp>,
}

impl Move {
    /// A request to move the item at `from` of `source` to the `to` end of `destination`.
    pub fn new(
        source: impl AsRef<[u8]>,
        from: End,
        destination: impl AsRef<[u8]>,
        to: End,
    ) -> Self {
        let (source, destination) = (source.as_ref().to_vec(), destination.as_ref().to_vec());
        Self { source, from, destination, to, deadline: None }
    }
}

impl Request for Move {
    type Output = Vec<u8>;

    const KIND: Kind = Kind::List;

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        [self.source.as_slice()].into_iter()
    }

    fn attempt(&mut self, keyspace: &mut Keyspace) -> Result<Option<Vec<u8>>> {
        self.deadline = keyspace.key(&self.source).deadline();
        keyspace.list(&self.source).move_to(self.from, &self.destination, self.to)
    }

    fn give_back(&mut self, item: Vec<u8>, keyspace: &mut Keyspace) -> Result<()> {
        // If the source now holds another type, fail before the item is removed from the destination.
        keyspace.list(&self.source).len()?;
        if keyspace.list(&self.destination).remove_matches(&item, self.to, 1)? == 0 {
            return Ok(());
        }
        restore(keyspace, &self.source, self.from, &[item], self.deadline)
    }
}

/// Undoes a pop of `items` from a list that had `deadline`.
fn restore(
    keyspace: &mut Keyspace,
    key: &[u8],
    end: End,
    items: &[Vec<u8>],
    deadline: Option<Timestamp>,
) -> Result<()> {
    let recreated = keyspace.list(key).push_many(end, items.iter().rev())? == items.len();
    if let Some(deadline) = deadline.filter(|_| recreated) {
        keyspace.key(key).expire(deadline)?;
    }
    Ok(())
}
