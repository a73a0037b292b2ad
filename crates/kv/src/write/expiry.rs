//! Deadlines, and the removal of keys and fields that have expired.
//!
//! As in Redis, a key or a field is alive up to and including the millisecond of its deadline.

use std::time::Duration;

use dict::Hash;
use smallvec::SmallVec;

use super::effect::HashChange;
use crate::base::Timestamp;
use crate::storage::{DatabaseId, Key, ValueRef};
use crate::write::{Keyspace, RemovalCause};

/// The most expired fields that one write removes from a hash, beside those that it names.
const FIELDS_PER_PURGE: usize = 64;

/// The deadline that a write gives its key.
///
/// ```
/// use std::time::Duration;
///
/// let clock = kv::ManualClock::default();
/// let mut db = kv::Keyspace::new().with_clock(clock.clone());
/// db.string("session").set_expiring("ann", Duration::from_secs(60))?;
/// db.string("session").set_expiring("bob", kv::Expiry::Keep)?;
/// assert_eq!(db.key("session").time_to_live(), Some(Duration::from_secs(60)));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expiry {
    /// No deadline.
    #[default]
    Never,
    /// The deadline that the key has, if any.
    Keep,
    /// This time. One that is not in the future removes the key.
    At(Timestamp),
    /// This long from now.
    After(Duration),
}

impl Expiry {
    /// The deadline that this gives at `now` to something whose deadline is `old`.
    pub(crate) fn deadline(self, old: Option<Timestamp>, now: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Never => None,
            Self::Keep => old,
            Self::At(time) => Some(time),
            Self::After(duration) => Some(now.saturating_add(duration)),
        }
    }
}

impl From<Duration> for Expiry {
    fn from(duration: Duration) -> Self {
        Self::After(duration)
    }
}

impl From<Timestamp> for Expiry {
    fn from(time: Timestamp) -> Self {
        Self::At(time)
    }
}

/// When to change a deadline. Having none counts as later than any.
///
/// ```
/// use std::time::Duration;
///
/// # let mut db = kv::Keyspace::new();
/// db.string("session").set_expiring("ann", Duration::from_secs(60))?;
/// assert!(!db.key("session").expire_if(Duration::from_secs(10), kv::ExpireIf::Later)?);
/// assert!(db.key("session").expire_if(Duration::from_secs(90), kv::ExpireIf::Later)?);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExpireIf {
    /// In every case.
    #[default]
    Always,
    /// If there is no deadline yet.
    Unset,
    /// If there is one.
    Set,
    /// If the new one is later.
    Later,
    /// If the new one is sooner.
    Sooner,
    /// If there is one, and the new one is sooner.
    SetAndSooner,
}

impl ExpireIf {
    pub(crate) fn allows(self, old: Option<Timestamp>, new: Timestamp) -> bool {
        match self {
            Self::Always => true,
            Self::Unset => old.is_none(),
            Self::Set => old.is_some(),
            Self::Later => old.is_some_and(|old| new > old),
            Self::Sooner => old.is_none_or(|old| new < old),
            Self::SetAndSooner => old.is_some_and(|old| new < old),
        }
    }
}

/// What an [`Expiry`] means for one key at one time.
pub(crate) enum NewDeadline {
    /// The key gets this deadline, or none.
    Set(Option<Timestamp>),
    /// The time is not in the future, so the key is removed.
    Passed,
}

impl Keyspace {
    /// Does up to `limit` steps of the work that falls due with time, and says whether more is due.
    /// A step removes an expired key or hash field, retries a waiter that asked for this time, or
    /// evicts a key from a keyspace whose memory limit was lowered.
    ///
    /// No view shows expired data, and writes remove a little of it as they go, so
    /// this only frees memory sooner. A [`Db`](crate::Db) calls it in the background.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let clock = kv::ManualClock::default();
    /// let mut db = kv::Keyspace::new().with_clock(clock.clone());
    /// db.string("session").set_expiring("ann", Duration::from_secs(1))?;
    /// clock.advance(Duration::from_secs(2));
    /// assert_eq!(db.len(), 1);
    /// while db.maintain(100) {}
    /// assert_eq!((db.len(), db.next_maintenance()), (0, None));
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn maintain(&mut self, limit: usize) -> bool {
        let mut steps = limit;
        // A log that fails here refuses the next write.
        let _ = self.transaction_without_rollback(|keyspace| {
            steps -= keyspace.waiters.notify_due(keyspace.time, steps);
            for database in DatabaseId::all() {
                keyspace.in_database(database, |keyspace| {
                    while steps > 0 && keyspace.has_expired() {
                        steps -= keyspace.expire_first(steps).clamp(1, steps);
                    }
                });
            }
            while steps > 0 && keyspace.must_evict() && keyspace.evict_one(None) {
                steps -= 1;
            }
            Ok(())
        });
        self.next_maintenance().is_some_and(|due| due <= self.time)
    }

    /// The first time at which [`maintain`](Self::maintain) has something to do. O(1).
    pub fn next_maintenance(&self) -> Option<Timestamp> {
        let deadline = self.databases.iter().filter_map(|database| database.ledger.next_due).min();
        let expiry = deadline.map(|deadline| deadline.saturating_add(Duration::from_millis(1)));
        let eviction = self.must_evict().then_some(self.time);
        expiry.into_iter().chain(eviction).chain(self.waiters.next_retry()).min()
    }

    #[inline]
    pub(crate) fn resolve_expiry(&mut self, key: Key<'_>, expiry: Expiry) -> NewDeadline {
        match expiry {
            Expiry::Never => NewDeadline::Set(None),
            Expiry::Keep => NewDeadline::Set(self.peek(key).and_then(|entry| entry.deadline())),
            Expiry::At(time) if time > self.now() => NewDeadline::Set(Some(time)),
            Expiry::After(duration) if !duration.is_zero() => {
                NewDeadline::Set(Some(self.now().saturating_add(duration)))
            }
            Expiry::At(_) | Expiry::After(_) => NewDeadline::Passed,
        }
    }

    /// Removes `key` if it has expired, or else some of its expired fields. Every write starts here,
    /// so only those to a hash's fields have to look at deadlines.
    ///
    /// A database without deadlines does not read the clock.
    #[inline]
    pub(crate) fn purge(&mut self, key: Key<'_>) {
        let next_due = self.database().ledger.next_due;
        if next_due.is_some_and(|due| due < self.now()) && !self.mode.replaying {
            self.purge_now(key);
        }
    }

    #[cold]
    fn purge_now(&mut self, key: Key<'_>) {
        self.expire(key, FIELDS_PER_PURGE);
        // Removing one more for each write keeps up with any rate at which deadlines are set.
        if self.has_expired() {
            self.expire_first(1);
        }
        // A log that fails here refuses the next write.
        let _ = self.finish_write();
    }

    fn has_expired(&self) -> bool {
        self.database().ledger.next_due.is_some_and(|due| due < self.time)
    }

    pub(super) fn expire_first(&mut self, limit: usize) -> usize {
        let Some(entry) = self.database().first_due(&self.hasher) else { return 0 };
        let key = SmallVec::<[u8; 64]>::from_slice(entry.key());
        self.expire(self.hashed(&key), limit)
    }

    /// Removes `key` if it or all of its fields have expired, or else up to `limit` expired fields.
    /// Returns the steps that this took.
    fn expire(&mut self, key: Key<'_>, limit: usize) -> usize {
        let Some(entry) = self.database().find(key) else { return 0 };
        if entry.deadline().is_some_and(|deadline| deadline < self.time) {
            self.discard(key, RemovalCause::Expired);
            self.stats.expired_keys += 1;
            1
        } else if entry.due().is_none_or(|due| due >= self.time) {
            0
        } else if let ValueRef::Hash(hash) = entry.get()
            && !entry.is_alive(self.time)
        {
            self.stats.expired_fields += hash.len() as u64;
            self.discard(key, RemovalCause::Expired);
            1
        } else {
            let touching = self.set_touching(false);
            let fields = expire_fields(self, key, limit);
            self.set_touching(touching);
            self.stats.expired_fields += fields as u64;
            fields
        }
    }
}

/// Removes up to `limit` fields whose deadline is before `keyspace.time`, and returns how many.
fn expire_fields(keyspace: &mut Keyspace, key: Key<'_>, limit: usize) -> usize {
    let Some(last_expired) = keyspace.time.last_expired() else { return 0 };
    let expired = keyspace.edit_in_place(key, |hash: &mut Hash, edit| {
        Ok(hash.expire_with(last_expired, limit, |field| {
            edit.undo.save_found_field(&field);
            edit.record(|| HashChange::Remove { name: &field.name });
        }))
    });
    expired.ok().and_then(Result::ok).unwrap_or(0)
}
