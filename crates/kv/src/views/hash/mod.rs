//! Hashes: fields with values, each of which may have a deadline.

mod edit;
mod expiry;

pub use crate::write::effect::HashChange;
use dict::hash::Expiry as FieldExpiry;
pub use dict::hash::{Config, Encoding, Field, Iter};
pub use dict::{Hash, Item};
use edit::{record_set, remove_field, set_field};
pub use expiry::Outcome;

use crate::base::number::{add_floats, stored_float};
use crate::base::{Error, Result};
use crate::storage::Key;
use crate::views::Cursor;
use crate::write::{Expiry, Keyspace};

/// Which of the fields have to exist for a write of several to go ahead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Condition {
    /// It does not matter.
    #[default]
    Always,
    /// None of them.
    AllMissing,
    /// All of them.
    AllPresent,
}

/// A key that holds a hash, or nothing yet. See [`Keyspace::hash`].
///
/// No read shows an expired field. Costs are those of [`Hash`](struct@Hash), whose deadlines are
/// the milliseconds of a [`Timestamp`](crate::Timestamp).
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.hash("user:7").set_many([("name", "ann"), ("code", "4821")])?;
/// db.hash("user:7").expire("code", std::time::Duration::from_secs(60))?;
/// assert_eq!(db.hash("user:7").increment("logins", 1)?, 1);
/// assert_eq!(db.hash("user:7").get("name")?.unwrap(), "ann");
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Debug)]
pub struct HashView<'a> {
    keyspace: &'a mut Keyspace,
    key: Key<'a>,
}

impl Keyspace {
    /// The hash at `key`.
    #[inline]
    pub fn hash<'a>(&'a mut self, key: &'a (impl AsRef<[u8]> + ?Sized)) -> HashView<'a> {
        HashView { key: self.hashed(key), keyspace: self }
    }
}

impl<'a> HashView<'a> {
    /// The hash itself, for any read.
    #[inline]
    pub fn read(self) -> Result<Option<&'a Hash>> {
        self.keyspace.read(self.key)
    }

    /// The value of a field.
    #[inline]
    pub fn get(self, name: impl AsRef<[u8]>) -> Result<Option<Item<'a>>> {
        Ok(self.read()?.and_then(|hash| hash.get(name)))
    }

    /// Every field.
    pub fn iter(self) -> Result<Iter<'a>> {
        Ok(self.read()?.map(Hash::iter).unwrap_or_default())
    }

    /// The number of fields.
    pub fn len(&mut self) -> Result<usize> {
        Ok(self.keyspace.read(self.key)?.map_or(0, Hash::len))
    }

    /// Whether there are no fields, which is to say no key.
    pub fn is_empty(&mut self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Whether there is such a field.
    pub fn contains(&mut self, name: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.keyspace.read::<Hash>(self.key)?.is_some_and(|hash| hash.contains(name)))
    }

    /// Visits about `count` fields from `cursor` on, and returns where to go on.
    pub fn scan(
        self,
        cursor: Cursor,
        count: usize,
        visit: impl FnMut(Field<'a>),
    ) -> Result<Cursor> {
        Ok(self.read()?.map_or(Cursor::START, |hash| Cursor(hash.scan(cursor.0, count, visit))))
    }

    /// A field picked uniformly at random.
    pub fn random(self) -> Result<Option<Field<'a>>> {
        Ok(self.keyspace.read_with_rng::<Hash>(self.key)?.and_then(|(hash, rng)| hash.random(rng)))
    }

    /// `count` different fields picked uniformly at random, or all if there are fewer.
    pub fn sample(self, count: usize) -> Result<Vec<Field<'a>>> {
        let found = self.keyspace.read_with_rng::<Hash>(self.key)?;
        Ok(found.map(|(hash, rng)| hash.sample(rng, count)).unwrap_or_default())
    }

    /// Uniform picks that may repeat, without end unless the key does not exist.
    pub fn choices(self) -> Result<impl Iterator<Item = Field<'a>>> {
        let found = self.keyspace.read_with_rng::<Hash>(self.key)?;
        Ok(found.into_iter().flat_map(|(hash, rng)| hash.choices(rng)))
    }

    /// Sets a field, which loses any deadline, and says whether it is new.
    #[inline]
    pub fn set(&mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.set_many([(name, value)])? == 1)
    }

    /// Sets several fields, which lose any deadlines, and counts the new ones.
    #[inline]
    pub fn set_many<N: AsRef<[u8]>, V: AsRef<[u8]>>(
        &mut self,
        fields: impl IntoIterator<Item = (N, V)>,
    ) -> Result<usize> {
        self.keyspace.write(self.key, |hash, edit| {
            let set = |(name, value): &(N, V)| {
                set_field(hash, edit, name.as_ref(), value.as_ref(), FieldExpiry::Never)
            };
            Ok(fields.into_iter().filter(set).count())
        })
    }

    /// Sets several fields and their deadlines if `condition` holds, and says whether it did.
    pub fn set_many_if<N: AsRef<[u8]>, V: AsRef<[u8]>>(
        &mut self,
        fields: impl IntoIterator<Item = (N, V), IntoIter: Clone>,
        condition: Condition,
        expiry: impl Into<Expiry>,
    ) -> Result<bool> {
        let fields = fields.into_iter();
        self.write_expiring(expiry.into(), |hash, edit, fate| {
            let mut present = fields.clone().map(|(name, _)| hash.contains(name));
            let holds = match condition {
                Condition::Always => true,
                Condition::AllMissing => present.all(|present| !present),
                Condition::AllPresent => present.all(|present| present),
            };
            for (name, value) in fields.take_while(|_| holds) {
                if fate.is_past {
                    remove_field(hash, edit, name.as_ref());
                } else {
                    set_field(hash, edit, name.as_ref(), value.as_ref(), fate.expiry);
                }
            }
            holds
        })
    }

    /// Adds `by` to the integer in a field, which starts at zero and keeps its deadline.
    #[inline]
    pub fn increment(&mut self, name: impl AsRef<[u8]>, by: i64) -> Result<i64> {
        let name = name.as_ref();
        self.keyspace.write(self.key, |hash: &mut Hash, edit| {
            let sum = hash.increment(name, by).map_err(|error| match error {
                dict::Error::Overflow => Error::Overflow,
                _ => Error::NotAnInteger,
            })?;
            record_set(hash, edit, name, &Item::from_int(sum), FieldExpiry::Keep);
            Ok(sum)
        })
    }

    /// Adds `by` to the number in a field, which starts at zero and keeps its deadline.
    pub fn increment_float(&mut self, name: impl AsRef<[u8]>, by: f64) -> Result<f64> {
        let name = name.as_ref();
        self.keyspace.write(self.key, |hash: &mut Hash, edit| {
            let sum =
                add_floats(hash.get(name).map_or(Ok(0.0), |value| stored_float(&value))?, by)?;
            set_field(hash, edit, name, sum.to_string().as_bytes(), FieldExpiry::Keep);
            Ok(sum)
        })
    }

    /// Removes a field, and says whether it was there.
    pub fn remove(&mut self, name: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.remove_many([name])? == 1)
    }

    /// Removes several fields, and counts those that were there.
    pub fn remove_many(&mut self, names: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<usize> {
        let removed = self.keyspace.write_existing(self.key, |hash, edit| {
            Ok(names.into_iter().filter(|name| remove_field(hash, edit, name.as_ref())).count())
        });
        Ok(removed?.unwrap_or(0))
    }

    /// Removes a field, and returns its value.
    pub fn take(&mut self, name: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        let mut taken = None;
        self.take_many([name], |value| taken = value.map(Vec::from)).map(|()| taken)
    }

    /// Removes several fields, and shows `visit` the value that each had.
    pub fn take_many(
        &mut self,
        names: impl IntoIterator<Item: AsRef<[u8]>>,
        mut visit: impl FnMut(Option<Item<'_>>),
    ) -> Result<()> {
        self.keyspace.write(self.key, |hash: &mut Hash, edit| {
            edit.hand_over();
            for name in names {
                visit(hash.get(&name));
                remove_field(hash, edit, name.as_ref());
            }
            Ok(())
        })
    }
}
