//! How views find their values.

use rand::Rng;

use crate::base::Result;
use crate::storage::{Entry, Key, Stored, ValueRef};
use crate::write::Keyspace;

impl Keyspace {
    /// The live entry of `key`. This does not count as a use of it.
    #[inline]
    pub(crate) fn peek(&mut self, key: Key<'_>) -> Option<&Entry> {
        self.purge(key);
        self.database().find(key)
    }

    /// The value of `key`, of whatever type.
    #[inline]
    pub(crate) fn lookup(&mut self, key: Key<'_>) -> Option<ValueRef<'_>> {
        self.lookup_with_rng(key).0
    }

    /// The value of `key`, which has to be a `T`.
    #[inline]
    pub(crate) fn read<T: Stored>(&mut self, key: Key<'_>) -> Result<Option<&T>> {
        self.lookup(key).map(T::expect).transpose()
    }

    /// The value of `key`, with the generator to pick from it.
    pub(crate) fn read_with_rng<T: Stored>(
        &mut self,
        key: Key<'_>,
    ) -> Result<Option<(&T, &mut dyn Rng)>> {
        let (value, rng) = self.lookup_with_rng(key);
        Ok(value.map(T::expect).transpose()?.map(|value| (value, rng)))
    }

    /// The values of several keys at one instant.
    pub(crate) fn lookup_many<K: AsRef<[u8]>>(&mut self, keys: &[K]) -> Vec<Option<ValueRef<'_>>> {
        if self.database().ledger.next_due.is_some() {
            self.hold_time(|keyspace| {
                keys.iter().for_each(|key| keyspace.purge(keyspace.hashed(key)))
            });
        }
        let database = &self.databases[self.selected.index()];
        let find = |key: &K| database.find(Key::new(key.as_ref(), &self.hasher));
        keys.iter().map(|key| self.stats.count_read(find(key), self.time)).collect()
    }

    /// The values of several keys, which all have to be `T`s.
    pub(crate) fn read_many<T: Stored, K: AsRef<[u8]>>(
        &mut self,
        keys: &[K],
    ) -> Result<Vec<Option<&T>>> {
        self.lookup_many(keys).into_iter().map(|value| value.map(T::expect).transpose()).collect()
    }

    #[inline]
    fn lookup_with_rng(&mut self, key: Key<'_>) -> (Option<ValueRef<'_>>, &mut dyn Rng) {
        self.purge(key);
        let entry = self.databases[self.selected.index()].find(key);
        (self.stats.count_read(entry, self.time), &mut *self.rng)
    }
}

impl crate::write::Stats {
    #[inline]
    fn count_read<'a>(
        &mut self,
        entry: Option<&'a Entry>,
        now: crate::base::Timestamp,
    ) -> Option<ValueRef<'a>> {
        let Some(entry) = entry else {
            self.misses += 1;
            return None;
        };
        self.hits += 1;
        entry.touch(now);
        Some(entry.get())
    }
}
