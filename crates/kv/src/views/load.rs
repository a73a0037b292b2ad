//! Filling a keyspace in bulk.
//!
//! Keys arrive in no useful order, so in a large table each insert would be a TLB miss, which no
//! prefetch hides. New entries are therefore buffered in bins, one for each region of the table,
//! and inserted bin by bin.

use std::fmt;

use crate::base::{Result, Timestamp};
use crate::storage::{Content, DatabaseId, Entry, Footprint, Key};
use crate::write::{Change, Effect, Keyspace};

const BIN_BITS: u32 = 6;
/// The most entries that are buffered: a megabyte of bins.
const MAX_BUFFERED: usize = 1 << 16;
/// How many entries ahead the table's cache lines are prefetched.
const LOOKAHEAD: usize = 8;

/// Applies effects in bulk, during a [`Keyspace::load`].
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.string("motd").set("hello")?;
/// let (snapshot, mut copy) = (db.snapshot(), kv::Keyspace::new());
/// let mut effects = snapshot.effects(db.selected());
/// copy.load(|loader| effects.try_for_each(|effect| loader.apply(effect)))??;
/// assert_eq!(copy.snapshot(), snapshot);
/// # Ok::<(), kv::Error>(())
/// ```
pub struct Loader<'a> {
    keyspace: &'a mut Keyspace,
    /// The database of the buffered entries. Its totals include them already.
    database: DatabaseId,
    /// Entries and their keys' hashes, in order of arrival.
    bins: [Vec<(u64, Entry)>; 1 << BIN_BITS],
    buffered: usize,
}

impl Keyspace {
    /// [Applies](Self::apply) the effects that `fill` gives, as one transaction. That is faster
    /// where most of them set a whole key, as those of a [`Snapshot`](crate::Snapshot) do.
    ///
    /// Fails only if a log cannot store the transaction.
    pub fn load<T>(&mut self, fill: impl FnOnce(&mut Loader<'_>) -> T) -> Result<T> {
        self.transaction_without_rollback(|keyspace| {
            let (database, bins) = (keyspace.selected, [const { Vec::new() }; _]);
            Ok(fill(&mut Loader { keyspace, database, bins, buffered: 0 }))
        })
    }
}

impl Loader<'_> {
    /// Like [`Keyspace::apply`].
    #[inline]
    pub fn apply(&mut self, effect: Effect<'_>) -> Result<()> {
        match effect {
            // Only the ordinary write path can be rolled back.
            effect if self.keyspace.is_undoable() => self.keyspace.apply(effect),
            Effect::Key { database, key, change: Change::Set { text, deadline } } => {
                self.put(database, key, Content::Text(text), deadline)
            }
            Effect::Key { database, key, change: Change::Put { value, deadline } }
                if !value.get().is_empty_collection() =>
            {
                let value = value.configured(&self.keyspace.config)?;
                self.put(database, key, Content::Value(value), deadline)
            }
            other => {
                self.flush();
                self.keyspace.apply(other)
            }
        }
    }

    /// Like [`Keyspace::reserve`], for `database`.
    pub fn reserve(&mut self, database: DatabaseId, len: usize) {
        self.flush();
        self.keyspace.in_database(database, |keyspace| keyspace.reserve(len));
    }

    fn put(
        &mut self,
        database: DatabaseId,
        key: &[u8],
        content: Content<'_>,
        deadline: Option<Timestamp>,
    ) -> Result<()> {
        Key::check_len(key)?;
        self.keyspace.admit_write()?;
        if database != self.database || self.buffered == MAX_BUFFERED {
            self.flush();
            self.database = database;
        }
        let keyspace = &mut *self.keyspace;
        keyspace.journal.record_change(database, key, || content.clone().into_change(deadline));
        keyspace.watchers.notify(database, key);
        keyspace.waiters.notify(database, key);

        let (key, entry) = (keyspace.hashed(key), Entry::new(key, content, deadline));
        keyspace.usage.start(&entry);
        let database = &mut keyspace.databases[database.index()];
        database.ledger.update(key.hash, Footprint::default(), Footprint::of(&entry));
        let bin = database.entries.position(key.hash) >> (u32::BITS - BIN_BITS);
        self.bins[bin as usize].push((key.hash, entry));
        self.buffered += 1;
        Ok(())
    }

    fn flush(&mut self) {
        if std::mem::take(&mut self.buffered) == 0 {
            return;
        }
        let database = &mut self.keyspace.databases[self.database.index()];
        for bin in &mut self.bins {
            let mut entries = bin.drain(..);
            while let Some((hash, entry)) = entries.next() {
                if let Some((ahead, _)) = entries.as_slice().get(LOOKAHEAD) {
                    database.entries.prefetch(*ahead);
                }
                database.put_counted(hash, entry, &self.keyspace.hasher);
            }
        }
    }
}

impl Drop for Loader<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}

impl fmt::Debug for Loader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").finish_non_exhaustive()
    }
}
