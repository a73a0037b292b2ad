//! Sets: distinct members, in no fixed order.

mod combine;

pub use crate::write::effect::SetChange;
pub use combine::Combination;
pub use dict::set::{Config, Encoding, Iter};
pub use dict::{Item, Set};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::base::Result;
use crate::storage::{Key, Stored};
use crate::views::Cursor;
use crate::write::Keyspace;

impl SetChange<'_> {
    pub(crate) fn apply(self, keyspace: &mut Keyspace, key: Key<'_>) -> Result<()> {
        let mut set = SetView { keyspace, key };
        match self {
            Self::Insert(member) => set.insert(member).map(drop),
            Self::Remove(member) => set.remove(member).map(drop),
        }
    }
}

/// A key that holds a set, or nothing yet. See [`Keyspace::set`]. Costs are those of [`Set`].
///
/// ```
/// # use kv::set::Combination;
/// # let mut db = kv::Keyspace::new();
/// db.set("ann").insert_many(["rust", "redis"])?;
/// db.set("bob").insert_many(["rust", "simd"])?;
/// assert_eq!(db.set("both").store(Combination::Intersection, &["ann", "bob"])?, 1);
/// assert!(db.set("both").contains("rust")?);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Debug)]
pub struct SetView<'a> {
    keyspace: &'a mut Keyspace,
    key: Key<'a>,
}

impl Keyspace {
    /// The set at `key`.
    #[inline]
    pub fn set<'a>(&'a mut self, key: &'a (impl AsRef<[u8]> + ?Sized)) -> SetView<'a> {
        SetView { key: self.hashed(key), keyspace: self }
    }
}

impl<'a> SetView<'a> {
    /// The set itself, for any read.
    #[inline]
    pub fn read(self) -> Result<Option<&'a Set>> {
        self.keyspace.read(self.key)
    }

    /// Every member.
    pub fn iter(self) -> Result<Iter<'a>> {
        Ok(self.read()?.map(Set::iter).unwrap_or_default())
    }

    /// The number of members.
    pub fn len(&mut self) -> Result<usize> {
        Ok(self.keyspace.read(self.key)?.map_or(0, Set::len))
    }

    /// Whether there are no members, which is to say no key.
    pub fn is_empty(&mut self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Whether `member` is in the set.
    #[inline]
    pub fn contains(&mut self, member: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.keyspace.read::<Set>(self.key)?.is_some_and(|set| set.contains(member)))
    }

    /// Visits about `count` members from `cursor` on, and returns where to go on.
    pub fn scan(self, cursor: Cursor, count: usize, visit: impl FnMut(Item<'a>)) -> Result<Cursor> {
        Ok(self.read()?.map_or(Cursor::START, |set| Cursor(set.scan(cursor.0, count, visit))))
    }

    /// A member picked uniformly at random.
    pub fn random(self) -> Result<Option<Item<'a>>> {
        Ok(self.keyspace.read_with_rng::<Set>(self.key)?.and_then(|(set, rng)| set.random(rng)))
    }

    /// `count` different members picked uniformly at random, or all if there are fewer.
    pub fn sample(self, count: usize) -> Result<Vec<Item<'a>>> {
        let found = self.keyspace.read_with_rng::<Set>(self.key)?;
        Ok(found.map(|(set, rng)| set.sample(rng, count)).unwrap_or_default())
    }

    /// Uniform picks that may repeat, without end unless the key does not exist.
    pub fn choices(self) -> Result<impl Iterator<Item = Item<'a>>> {
        let found = self.keyspace.read_with_rng::<Set>(self.key)?;
        Ok(found.into_iter().flat_map(|(set, rng)| set.choices(rng)))
    }

    /// Adds `member`, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, member: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.insert_many([member])? == 1)
    }

    /// Adds several members, and counts the new ones.
    #[inline]
    pub fn insert_many(&mut self, members: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<usize> {
        self.keyspace.write(self.key, |set: &mut Set, edit| {
            let added = members.into_iter().filter(|member| set.insert(member));
            Ok(added.inspect(|member| edit.record(|| SetChange::Insert(member.as_ref()))).count())
        })
    }

    /// Removes `member`, and says whether it was there.
    pub fn remove(&mut self, member: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.remove_many([member])? == 1)
    }

    /// Removes several members, and counts those that were there.
    pub fn remove_many(&mut self, members: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<usize> {
        let removed = self.keyspace.write_existing(self.key, |set: &mut Set, edit| {
            let removed = members.into_iter().filter(|member| set.remove(member));
            Ok(removed.inspect(|member| edit.record(|| SetChange::Remove(member.as_ref()))).count())
        });
        Ok(removed?.unwrap_or(0))
    }

    /// Removes a member picked uniformly at random.
    pub fn pop(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(self.pop_many(1)?.pop())
    }

    /// Removes and returns `count` members picked uniformly at random, or all if there are fewer.
    pub fn pop_many(&mut self, count: usize) -> Result<Vec<Vec<u8>>> {
        let mut popped = Vec::new();
        self.pop_each(count, |member| popped.push(member.to_vec())).map(|_| popped)
    }

    /// As [`pop_many`](Self::pop_many), but lends each member to `visit`, and counts them.
    pub fn pop_each(&mut self, count: usize, mut visit: impl FnMut(&[u8])) -> Result<usize> {
        let popped = self.keyspace.write_existing(self.key, |set: &mut Set, edit| {
            edit.hand_over();
            // The edit cannot lend its generator while it records, so it seeds another.
            Ok(set.pop_each(&mut SmallRng::from_rng(edit.rng), count, |member| {
                edit.record(|| SetChange::Remove(member));
                visit(member);
            }))
        });
        Ok(popped?.unwrap_or(0))
    }

    /// Moves `member` to the set at `destination` in one step, and says whether it was here.
    pub fn move_member(
        &mut self,
        member: impl AsRef<[u8]>,
        destination: impl AsRef<[u8]>,
    ) -> Result<bool> {
        let (from, to) = (self.key, self.keyspace.hashed(&destination));
        Key::check_len(to.bytes)?;
        self.keyspace.transaction(|keyspace| {
            let Some(source) = keyspace.peek(from) else { return Ok(false) };
            let found = Set::expect(source.get())?.contains(&member);
            keyspace.peek(to).map(|entry| Set::expect(entry.get())).transpose()?;
            if found && from.bytes != to.bytes {
                SetView { keyspace, key: from }.remove(&member)?;
                SetView { keyspace, key: to }.insert(&member)?;
            }
            Ok(found)
        })
    }
}
