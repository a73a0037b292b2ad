//! Overlapping the cache misses of keys that are about to be used.

use crate::storage::DatabaseId;
use crate::write::Keyspace;

/// About as many misses as a processor keeps in flight.
const GROUP: usize = 16;

impl Keyspace {
    /// Prefetches the table's cache line for `key`. A caller that knows its next few keys can
    /// overlap their cache misses this way. It has no other effect.
    #[inline]
    pub fn prefetch(&self, database: DatabaseId, key: &[u8]) {
        self.databases[database.index()].entries.prefetch(self.hashed(key).hash);
    }

    /// Prefetches these keys of the selected database, with their short values. It waits for the
    /// table's cache lines, but for many of them at once.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// let keys = ["ann", "bob", "cid"];
    /// db.prefetch_many(&keys);
    /// assert!(keys.iter().all(|key| !db.read().key(key).exists()));
    /// ```
    pub fn prefetch_many(&self, keys: &[impl AsRef<[u8]>]) {
        let (entries, mut hashes) = (&self.database().entries, [0; GROUP]);
        for group in keys.chunks(GROUP) {
            for (hash, key) in hashes.iter_mut().zip(group) {
                *hash = self.hashed(key).hash;
                entries.prefetch(*hash);
            }
            // The first candidate is nearly always the key, and comparing would wait for it.
            let candidates =
                hashes[..group.len()].iter().filter_map(|&hash| entries.find(hash, |_| true));
            candidates.for_each(|entry| entry.prefetch());
        }
    }
}
