//! The writes of any key: replacing, removing, expiring and moving it.

use std::time::Duration;

use super::{IfExists, KeyView};
use crate::base::{Error, Result, Timestamp};
use crate::storage::{Content, DatabaseId, Entry, Key, UsageClock, Value};
use crate::views::string::check_len;
use crate::write::{ExpireIf, Expiry, Keyspace, NewDeadline};

impl KeyView<'_> {
    /// Replaces its value with one of any type. An empty list, set, sorted set or hash removes the
    /// key.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// let tags = kv::set::Set::from_iter(["red", "green"]);
    /// db.key("tags").set(tags, kv::Expiry::Never)?;
    /// assert!(db.set("tags").contains("red")?);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn set(&mut self, value: impl Into<Value>, expiry: impl Into<Expiry>) -> Result<()> {
        let value = value.into();
        if let Ok(len) = value.get().byte_len() {
            // A bit field that starts within the limit may end 8 bytes past it. Such a string has
            // to be restorable.
            check_len(&self.at.keyspace.config, len.saturating_sub(size_of::<u64>()))?;
        }
        match self.at.keyspace.resolve_expiry(self.at.key.get(), expiry.into()) {
            NewDeadline::Set(deadline) => {
                self.at.keyspace.put(self.at.key.get(), Content::of(&value), deadline)
            }
            NewDeadline::Passed => self.remove().map(drop),
        }
    }

    /// Removes it, and returns whether it existed. A big value is freed in the background.
    pub fn remove(&mut self) -> Result<bool> {
        self.at.keyspace.remove(self.at.key.get())
    }

    /// Gives it a deadline, from a [`Duration`] or a [`Timestamp`], and returns whether it exists.
    pub fn expire(&mut self, expiry: impl Into<Expiry>) -> Result<bool> {
        self.expire_if(expiry, ExpireIf::Always)
    }

    /// Sets its deadline if `condition` holds. Returns `false` if it does not, or the key is missing.
    ///
    /// ```
    /// # use std::time::Duration;
    /// use kv::ExpireIf;
    /// # let mut db = kv::Keyspace::new();
    /// db.string("lock").set_expiring("ann", Duration::from_secs(60))?;
    /// assert!(!db.key("lock").expire_if(Duration::from_secs(5), ExpireIf::Later)?);
    /// assert!(db.key("lock").expire_if(Duration::from_secs(90), ExpireIf::Later)?);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn expire_if(&mut self, expiry: impl Into<Expiry>, condition: ExpireIf) -> Result<bool> {
        let (key, expiry) = (self.at.key.get(), expiry.into());
        self.at.keyspace.hold_time(|keyspace| {
            let Some(old) = keyspace.peek(key).map(Entry::deadline) else { return Ok(false) };
            let new = expiry.deadline(old, keyspace.time);
            if !condition.allows(old, new.unwrap_or(Timestamp::from_millis(u64::MAX))) {
                keyspace.touch_key(key);
                return Ok(false);
            }
            match keyspace.resolve_expiry(key, expiry) {
                NewDeadline::Passed => keyspace.remove(key),
                NewDeadline::Set(None) if old.is_none() => Ok(keyspace.touch_key(key)),
                NewDeadline::Set(deadline) => keyspace.set_deadline(key, deadline).map(|()| true),
            }
        })
    }

    /// Removes its deadline, and returns whether it had one.
    pub fn persist(&mut self) -> Result<bool> {
        self.expire_if(Expiry::Never, ExpireIf::Set)
    }

    /// Renames it to `to`, with its deadline, and returns whether it did.
    ///
    /// Fails with [`Error::NoSuchKey`] if this key does not exist.
    pub fn rename(&mut self, to: impl AsRef<[u8]>, if_exists: IfExists) -> Result<bool> {
        match self.move_to(self.at.keyspace.selected, to, if_exists) {
            Err(Error::SameKey) if self.touch() => Ok(if_exists == IfExists::Replace),
            Err(Error::SameKey) => Err(Error::NoSuchKey),
            other => other,
        }
    }

    /// Moves its value and deadline to the key `to` of `database`, and returns whether it did.
    ///
    /// Fails with [`Error::SameKey`] or [`Error::NoSuchKey`].
    pub fn move_to(
        &mut self,
        database: DatabaseId,
        to: impl AsRef<[u8]>,
        if_exists: IfExists,
    ) -> Result<bool> {
        self.transfer(database, to.as_ref(), if_exists, |keyspace, from, to| {
            keyspace.relocate(from, database, to)
        })
    }

    /// Copies its value and deadline to the key `to` of `database`, and returns whether it did. The
    /// two share the value until one of them is written to.
    ///
    /// Fails with [`Error::SameKey`] or [`Error::NoSuchKey`].
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// let archive = kv::DatabaseId::new(1).unwrap();
    /// db.string("report").set("done")?;
    /// db.key("report").copy_to(archive, "report", kv::IfExists::Replace)?;
    /// assert!(db.database(archive).key("report").exists());
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn copy_to(
        &mut self,
        database: DatabaseId,
        to: impl AsRef<[u8]>,
        if_exists: IfExists,
    ) -> Result<bool> {
        self.transfer(database, to.as_ref(), if_exists, |keyspace, from, to| {
            keyspace.put_copy(from, database, to)
        })
    }

    /// Sets its [idle time](Self::idle_time), and returns whether it exists.
    pub fn set_idle_time(&mut self, idle: Duration) -> bool {
        self.set_usage(|usage, entry| usage.set_idle_time(entry, idle))
    }

    /// Sets its [frequency](Self::frequency), and returns whether it exists.
    pub fn set_frequency(&mut self, frequency: u8) -> bool {
        self.set_usage(|usage, entry| usage.set_frequency(entry, frequency))
    }

    /// Marks it as used, for eviction, without counting a hit or a miss, and returns whether it
    /// exists.
    pub fn touch(&mut self) -> bool {
        self.at.keyspace.touch_key(self.at.key.get())
    }

    fn set_usage(&mut self, set: impl FnOnce(&UsageClock, &Entry)) -> bool {
        let now = self.at.keyspace.now();
        let usage = self.at.keyspace.usage.as_of(now);
        self.at.keyspace.peek(self.at.key.get()).inspect(|entry| set(&usage, entry)).is_some()
    }

    /// The checks that a move and a copy share.
    fn transfer(
        &mut self,
        database: DatabaseId,
        to: &[u8],
        if_exists: IfExists,
        transfer: impl FnOnce(&mut Keyspace, Key<'_>, Key<'_>) -> Result<()>,
    ) -> Result<bool> {
        let (from, to) = (self.at.key.get(), self.at.keyspace.hashed(to));
        if database == self.at.keyspace.selected && from.bytes == to.bytes {
            return Err(Error::SameKey);
        }
        self.at.keyspace.transaction_without_rollback(|keyspace| {
            if !keyspace.touch_key(from) {
                return Err(Error::NoSuchKey);
            }
            let taken = keyspace.in_database(database, |keyspace| keyspace.touch_key(to));
            if taken && if_exists == IfExists::Keep {
                return Ok(false);
            }
            transfer(keyspace, from, to)?;
            // As in Redis, the destination does not inherit the idle time or frequency of the key
            // that it replaces.
            if taken && let Some(entry) = keyspace.databases[database.index()].find(to) {
                keyspace.usage.start(entry);
            }
            Ok(true)
        })
    }
}
