//! What every key has, whatever it holds: existence, a name and a deadline.

use std::time::Duration;

use crate::base::{Error, Kind, Result, Timestamp};
use crate::storage::{Content, DatabaseId, Entry, Key, Value, ValueRef};
use crate::views::string::check_len;
use crate::write::{ExpireIf, Expiry, Fate, Keyspace};

/// Whether an operation may overwrite a key that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfTaken {
    /// Overwrite it.
    Replace,
    /// Leave it, and do nothing.
    Keep,
}

/// A key of any type. See [`Keyspace::key`].
#[derive(Debug)]
pub struct KeyView<'a> {
    keyspace: &'a mut Keyspace,
    key: Key<'a>,
}

impl Keyspace {
    /// The key `key`, whatever it holds.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let mut db = kv::Keyspace::new();
    /// db.string("session").set("ann")?;
    /// db.key("session").expire(Duration::from_secs(60))?;
    /// assert!(db.key("session").time_to_live().is_some());
    /// # Ok::<(), kv::Error>(())
    /// ```
    #[inline]
    pub fn key<'a>(&'a mut self, key: &'a (impl AsRef<[u8]> + ?Sized)) -> KeyView<'a> {
        KeyView { key: self.hashed(key), keyspace: self }
    }
}

impl<'a> KeyView<'a> {
    /// Whether the key exists.
    pub fn exists(&mut self) -> bool {
        self.entry().is_some()
    }

    /// The type of its value.
    pub fn kind(&mut self) -> Option<Kind> {
        self.entry().map(|entry| entry.get().kind())
    }

    /// Its value.
    pub fn get(self) -> Option<ValueRef<'a>> {
        self.keyspace.lookup(self.key)
    }

    /// Its value, without counting that as a use of the key.
    pub fn peek(self) -> Option<ValueRef<'a>> {
        self.keyspace.peek(self.key).map(Entry::get)
    }

    /// Replaces what it holds. An empty list, set, sorted set or hash removes it.
    pub fn put(&mut self, value: impl Into<Value>, expiry: impl Into<Expiry>) -> Result<()> {
        let value = value.into();
        if let Ok(len) = value.get().byte_len() {
            // A bit field that starts within the limit may end past it, and such a string can be put back.
            check_len(&self.keyspace.config, len.saturating_sub(size_of::<u64>()))?;
        }
        match self.keyspace.fate(self.key, expiry.into()) {
            Fate::Lives(deadline) => self.keyspace.put(self.key, Content::of(&value), deadline),
            Fate::Ends => self.remove().map(drop),
        }
    }

    /// Removes it, and says whether it existed. A big value is freed in the background.
    pub fn remove(&mut self) -> Result<bool> {
        self.keyspace.remove(self.key)
    }

    /// Its deadline, if it exists and has one.
    pub fn deadline(&mut self) -> Option<Timestamp> {
        self.entry()?.deadline()
    }

    /// The time left until its deadline, if it exists and has one.
    pub fn time_to_live(&mut self) -> Option<Duration> {
        Some(self.deadline()?.saturating_duration_since(self.keyspace.time))
    }

    /// Gives it a deadline, from a [`Duration`] or a [`Timestamp`], and says whether it exists.
    pub fn expire(&mut self, expiry: impl Into<Expiry>) -> Result<bool> {
        self.expire_if(expiry, ExpireIf::Always)
    }

    /// Gives it a deadline if `condition` holds, and says whether it exists and that held.
    pub fn expire_if(&mut self, expiry: impl Into<Expiry>, condition: ExpireIf) -> Result<bool> {
        let (key, expiry) = (self.key, expiry.into());
        self.keyspace.hold_time(|keyspace| {
            let Some(old) = keyspace.peek(key).map(Entry::deadline) else { return Ok(false) };
            let new = expiry.deadline(old, keyspace.time);
            if !condition.allows(old, new.unwrap_or(Timestamp::from_millis(u64::MAX))) {
                return Ok(false);
            }
            match keyspace.fate(key, expiry) {
                Fate::Ends => keyspace.remove(key),
                Fate::Lives(None) if old.is_none() => Ok(true),
                Fate::Lives(deadline) => keyspace.set_deadline(key, deadline).map(|()| true),
            }
        })
    }

    /// Takes away its deadline, and says whether it had one.
    pub fn persist(&mut self) -> Result<bool> {
        self.expire_if(Expiry::Never, ExpireIf::Set)
    }

    /// Gives its value and deadline to the key `to`, in O(1), and says whether it did.
    ///
    /// Fails with [`Error::NoSuchKey`] if this key does not exist.
    pub fn rename(&mut self, to: impl AsRef<[u8]>, if_taken: IfTaken) -> Result<bool> {
        match self.move_to(self.keyspace.selected, to, if_taken) {
            Err(Error::SameKey) if self.exists() => Ok(if_taken == IfTaken::Replace),
            Err(Error::SameKey) => Err(Error::NoSuchKey),
            other => other,
        }
    }

    /// Gives its value and deadline to the key `to` of `database`, and says whether it did.
    ///
    /// Fails with [`Error::SameKey`] or [`Error::NoSuchKey`].
    pub fn move_to(
        &mut self,
        database: DatabaseId,
        to: impl AsRef<[u8]>,
        if_taken: IfTaken,
    ) -> Result<bool> {
        self.transfer(database, to.as_ref(), if_taken, |keyspace, from, to| {
            keyspace.relocate(from, database, to)
        })
    }

    /// Copies its value and deadline to the key `to` of `database`, and says whether it did. The
    /// two share the value until one of them is written to.
    ///
    /// Fails with [`Error::SameKey`] or [`Error::NoSuchKey`].
    pub fn copy_to(
        &mut self,
        database: DatabaseId,
        to: impl AsRef<[u8]>,
        if_taken: IfTaken,
    ) -> Result<bool> {
        self.transfer(database, to.as_ref(), if_taken, |keyspace, from, to| {
            let entry = keyspace.peek(from).cloned().ok_or(Error::NoSuchKey)?;
            keyspace.in_database(database, |keyspace| {
                keyspace.put(to, entry.content(), entry.deadline())
            })
        })
    }

    /// The bytes allocated for the key and its value. O(1).
    pub fn heap_bytes(&mut self) -> Option<usize> {
        self.entry().map(Entry::heap_bytes)
    }

    /// How long ago its value was last read or written, in whole seconds.
    ///
    /// To spare them a reading of the clock, uses are dated by the latest one that was taken: by a
    /// transaction, [`Keyspace::now`] or [`Keyspace::maintain`].
    pub fn idle_time(&mut self) -> Option<Duration> {
        let now = self.keyspace.now();
        self.entry().map(|entry| entry.idle_time(now))
    }

    /// Dates its last use `idle` before now, and says whether it exists.
    pub fn set_idle_time(&mut self, idle: Duration) -> bool {
        let used_at = self.keyspace.now().saturating_sub(idle);
        self.entry().inspect(|entry| entry.touch(used_at)).is_some()
    }

    fn entry(&mut self) -> Option<&Entry> {
        self.keyspace.peek(self.key)
    }

    /// The checks that a move and a copy share.
    fn transfer(
        &mut self,
        database: DatabaseId,
        to: &[u8],
        if_taken: IfTaken,
        transfer: impl FnOnce(&mut Keyspace, Key<'_>, Key<'_>) -> Result<()>,
    ) -> Result<bool> {
        let (from, to) = (self.key, self.keyspace.hashed(to));
        if database == self.keyspace.selected && from.bytes == to.bytes {
            return Err(Error::SameKey);
        }
        self.keyspace.transaction(|keyspace| {
            keyspace.peek(from).ok_or(Error::NoSuchKey)?;
            let taken = keyspace.in_database(database, |keyspace| keyspace.peek(to).is_some());
            if taken && if_taken == IfTaken::Keep {
                return Ok(false);
            }
            transfer(keyspace, from, to).map(|()| true)
        })
    }
}
