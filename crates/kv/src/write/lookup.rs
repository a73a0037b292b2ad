//! Finding the entries of keys. A read changes only the statistics and the key's time of last use.

use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::keyspace::{HITS, MISSES};
use super::{Keyspace, Reader};
use crate::base::{Result, Timestamp};
use crate::storage::{Database, Entry, Key, Stored, UsageClock, ValueRef};

impl Keyspace {
    /// The live entry of `key`, for a write that is about to follow: what has expired is removed
    /// first. This does not count as a use of the key.
    #[inline]
    pub(crate) fn peek(&mut self, key: Key<'_>) -> Option<&Entry> {
        self.purge(key);
        self.database().find(key)
    }
}

impl Reader {
    /// How many keys the database has, counting those that have expired but are not yet removed. O(1).
    pub fn len(&self) -> usize {
        self.stored().entries.len()
    }

    /// Whether [`len`](Self::len) is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The time by the keyspace's clock. For a snapshot, the time at which it was taken.
    #[inline]
    pub fn now(&self) -> Timestamp {
        if self.keyspace.mode.time_held { self.keyspace.time } else { self.keyspace.clock.now() }
    }

    #[inline]
    pub(crate) fn stored(&self) -> &Database {
        &self.keyspace.databases[self.selected().index()]
    }

    /// The live entry of `key`. Only an entry with a deadline costs a reading of the clock.
    #[inline(always)]
    pub(crate) fn find(&self, key: Key<'_>) -> Option<&Entry> {
        let entry = self.stored().find(key)?;
        (!entry.may_expire() || self.is_alive(entry)).then_some(entry)
    }

    fn is_alive(&self, entry: &Entry) -> bool {
        entry.due().is_none() || entry.is_alive(self.expiry_time())
    }

    /// The time that deadlines are compared with.
    pub(crate) fn expiry_time(&self) -> Timestamp {
        if self.keyspace.mode.replaying { Timestamp::default() } else { self.now() }
    }

    /// Counts a read that found `entry`, and gives its value.
    #[inline(always)]
    pub(crate) fn visit<'a>(&self, entry: Option<&'a Entry>) -> Option<ValueRef<'a>> {
        let Some(entry) = entry else {
            self.keyspace.reads.increment(MISSES);
            return None;
        };
        self.keyspace.reads.increment(HITS);
        self.keyspace.touch(entry);
        Some(entry.get())
    }

    /// The values of several keys at one instant.
    pub(crate) fn lookup_many<K: AsRef<[u8]>>(&self, keys: &[K]) -> Vec<Option<ValueRef<'_>>> {
        let mut now = None;
        let mut is_alive = |entry: &&Entry| {
            entry.due().is_none() || entry.is_alive(*now.get_or_insert_with(|| self.expiry_time()))
        };
        let find = |key: &K| self.stored().find(self.keyspace.hashed(key));
        keys.iter().map(|key| self.visit(find(key).filter(&mut is_alive))).collect()
    }

    /// The values of several keys, which all have to be `T`s.
    pub(crate) fn read_many<T: Stored, K: AsRef<[u8]>>(
        &self,
        keys: &[K],
    ) -> Result<Vec<Option<&T>>> {
        self.lookup_many(keys).into_iter().map(|value| value.map(T::expect).transpose()).collect()
    }

    /// A generator for one read, seeded by the keyspace's, so that readers hold its lock only briefly.
    pub(crate) fn rng(&self) -> SmallRng {
        SmallRng::from_rng(&mut **self.keyspace.rng.lock())
    }

    /// The clock by which the uses of keys are timed, advanced to now.
    pub(crate) fn usage(&self) -> UsageClock {
        self.keyspace.usage.as_of(self.now())
    }
}
