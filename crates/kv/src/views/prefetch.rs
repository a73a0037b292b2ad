//! Overlapping the cache misses of keys that are about to be used.

use crate::storage::DatabaseId;
use crate::write::Keyspace;

/// About as many misses as a processor keeps in flight.
const GROUP: usize = 16;

impl Keyspace {
    /// Starts to fetch the table's line for `key` into the processor's cache. A caller that knows
    /// its next few keys can overlap their cache misses this way.
    #[inline]
    pub fn prefetch(&self, database: DatabaseId, key: &[u8]) {
        self.databases[database.index()].entries.prefetch(self.hashed(key).hash);
    }

    /// Starts to fetch these keys of the selected database, with their short values, into the
    /// processor's cache. This waits for the table's lines, but for many of them at once.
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
