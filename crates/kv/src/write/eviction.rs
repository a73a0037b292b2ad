//! The memory bound: refusing writes, or evicting keys to make room for them.
//!
//! Keys are evicted when the outermost write or transaction ends, so none vanishes between two of
//! its steps, and the log commits the evictions with the write that caused them.

use smallvec::SmallVec;

use super::{Keyspace, RemovalCause};
use crate::base::{Criterion, Error, EvictionPolicy, Result};
use crate::storage::{Database, DatabaseId, Entry, Key, SampleCursors, random};

/// How many keys a write evicts beyond those that offset its growth, while the keyspace is over a
/// limit that was lowered.
const EXTRA_EVICTIONS: usize = 8;

#[derive(Default)]
pub(crate) struct Evictor {
    /// The outermost write or transaction in progress, once it has written under a limit.
    pub(super) write: Option<LimitedWrite>,
    /// The bytes added since [`age_keys`](Keyspace::age_keys) last ticked the usage clock.
    added: usize,
    cursors: Box<[SampleCursors; DatabaseId::COUNT]>,
}

/// A write or transaction under a memory limit, whose growth is offset by evictions when it ends.
#[derive(Clone, Copy)]
pub(super) struct LimitedWrite {
    bytes_before: usize,
    was_full: bool,
    /// The database and hash of the last key written, which is evicted only as a last resort.
    written: (DatabaseId, u64),
}

/// Whether a write is of a kind that adds data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Growth {
    Possible,
    Negligible,
}

impl Keyspace {
    /// Limits [`heap_bytes`](Self::heap_bytes) to `bytes`, by evicting the keys that `policy` picks.
    /// To change either later, use [`config_mut`](Self::config_mut).
    ///
    /// ```
    /// use kv::{EvictionPolicy, Keyspace};
    ///
    /// let mut cache = Keyspace::new().with_max_memory(64 << 10, EvictionPolicy::AllKeysLru);
    /// cache.string("motd").set("hello")?;
    /// for page in 0..1000 {
    ///     cache.string(format!("page:{page}")).set([0; 500])?;
    ///     assert!(cache.string("motd").get()?.is_some());
    /// }
    /// assert!(cache.heap_bytes() <= 64 << 10);
    /// # Ok::<(), kv::Error>(())
    /// ```
    ///
    /// A write or a transaction evicts as it ends, so its cost follows the bytes that it added. After
    /// the limit is lowered, each write evicts a few keys more, and [`maintain`](Self::maintain) does
    /// the rest. Watchers and the log see an eviction as the removal of the key.
    ///
    /// With nothing to evict, the write that passes the limit is kept, and later ones that may add
    /// data fail with [`Error::OutOfMemory`]. Replaying a log is never refused, and evicts nothing.
    #[must_use]
    pub fn with_max_memory(mut self, bytes: usize, policy: EvictionPolicy) -> Self {
        (self.config.max_memory, self.config.eviction) = (Some(bytes), policy);
        self
    }

    /// Fails with [`Error::OutOfMemory`] if the keyspace is over its limit and can evict nothing.
    #[inline]
    pub fn check_memory(&self) -> Result<()> {
        match self.config.max_memory {
            Some(limit) if self.heap_bytes() > limit && !self.can_evict() => {
                Err(Error::OutOfMemory { limit })
            }
            _ => Ok(()),
        }
    }

    /// Runs `work` without refusing any write for want of memory. Keys are still evicted. This is
    /// for a caller that [checks](Self::check_memory) beforehand, and must not fail half way.
    ///
    /// ```
    /// let mut db = kv::Keyspace::new().with_max_memory(100, kv::EvictionPolicy::NoEviction);
    /// db.string("large").set([1; 200])?;
    /// assert!(db.string("more").set("1").is_err());
    /// assert!(db.overcommit(|db| db.string("more").set("1")).is_ok());
    /// # Ok::<(), kv::Error>(())
    /// ```
    #[inline]
    pub fn overcommit<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        work(&mut self.scope(|mode| mode.overcommitting = true))
    }

    /// Says whether reads and writes count as uses of their keys, as they do at first, and returns
    /// the old setting. Turn it off to look at many keys without saving them from eviction.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.string("cold").set("1")?;
    /// db.key("cold").set_idle_time(std::time::Duration::from_secs(600));
    /// let was_touching = db.set_touching(false);
    /// db.string("cold").get()?;
    /// db.set_touching(was_touching);
    /// assert!(db.key("cold").idle_time().unwrap().as_secs() > 500);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn set_touching(&mut self, touching: bool) -> bool {
        std::mem::replace(&mut self.usage.enabled, touching)
    }

    /// Records a use of `entry` that does not change it.
    #[inline(always)]
    pub(crate) fn touch(&self, entry: &Entry) {
        self.usage.record(entry, self.config.eviction, false);
    }

    /// Records a use of `key` by a write that leaves it as it is, and says whether it exists.
    pub(crate) fn touch_key(&mut self, key: Key<'_>) -> bool {
        self.purge(key);
        self.database().find(key).inspect(|entry| self.touch(entry)).is_some()
    }

    /// Admits a write to `key`, unless there is no memory for it.
    #[inline]
    pub(crate) fn admit_memory(&mut self, key: Key<'_>, growth: Growth) -> Result<()> {
        match self.config.max_memory {
            Some(limit) if !self.mode.replaying => self.admit_under(limit, key, growth),
            _ => Ok(()),
        }
    }

    fn admit_under(&mut self, limit: usize, key: Key<'_>, growth: Growth) -> Result<()> {
        // A write that the log refuses must not be left pending in the evictor.
        self.check_writable()?;
        let written = (self.selected, key.hash);
        let write = self.evictor.write.unwrap_or_else(|| {
            let bytes_before = self.heap_bytes();
            LimitedWrite {
                bytes_before,
                was_full: bytes_before > limit && !self.can_evict(),
                written,
            }
        });
        if write.was_full && growth == Growth::Possible && !self.mode.overcommitting {
            // After its first write, a transaction is refused only if it can be undone.
            if self.evictor.write.is_none() || self.is_undoable() {
                self.check_memory()?;
            }
        }
        self.evictor.write = Some(LimitedWrite { written, ..write });
        Ok(())
    }

    #[inline]
    pub(super) fn has_write_to_offset(&self) -> bool {
        self.evictor.write.is_some()
    }

    /// Evicts keys to offset the outermost write or transaction, which is ending.
    #[inline]
    pub(crate) fn evict_after_write(&mut self) {
        if self.has_write_to_offset() {
            self.offset_write();
        }
    }

    fn offset_write(&mut self) {
        let (Some(write), Some(limit), Some(criterion)) =
            (self.evictor.write.take(), self.config.max_memory, self.config.eviction.criterion())
        else {
            return;
        };
        let mut bytes = self.heap_bytes();
        self.age_keys(criterion, bytes.saturating_sub(write.bytes_before), bytes);
        let (mut extra_evictions, peak) = (EXTRA_EVICTIONS, bytes);
        while bytes > limit && extra_evictions > 0 && self.evict_one(Some(write.written)) {
            extra_evictions -= usize::from(bytes <= write.bytes_before);
            bytes = self.heap_bytes();
        }
        // Consumers that wait on an evicted stream are told now. Batch mode keeps this from committing.
        if bytes < peak && self.waiters.any_ready() {
            let _ = self.scope(|mode| mode.in_batch = true).finish_write();
        }
    }

    /// Ticks the usage clock as new data displaces old: often where keys are ranked by age, and
    /// seldom where ticks decay their LFU counters. A *refill* is the writing of as many bytes as
    /// the keyspace holds.
    fn age_keys(&mut self, criterion: Criterion, added: usize, bytes: usize) {
        let ticks_per_refill = match criterion {
            Criterion::Use | Criterion::Modification => 64,
            // Counts fall by one in eight refills. Any faster, and a steady workload misses more; any
            // slower, and keys that were once popular stay too long.
            Criterion::Frequency => 8,
            Criterion::Deadline | Criterion::Chance => return,
        };
        self.evictor.added += added;
        if self.evictor.added > bytes / ticks_per_refill {
            self.evictor.added = 0;
            self.usage.tick();
        }
    }

    /// Whether the keyspace is over its limit, and has a key that it may evict.
    pub(crate) fn must_evict(&self) -> bool {
        self.config.max_memory.is_some_and(|limit| self.heap_bytes() > limit) && self.can_evict()
    }

    fn can_evict(&self) -> bool {
        self.databases.iter().any(|database| evictable(database, self.config.eviction) > 0)
    }

    /// Removes something that has expired, or else evicts a key. Says whether it found either.
    pub(crate) fn evict_one(&mut self, written: Option<(DatabaseId, u64)>) -> bool {
        let has_expired = |id: &DatabaseId| {
            self.databases[id.index()].ledger.next_due.is_some_and(|due| due < self.time)
        };
        if let Some(database) = DatabaseId::all().find(has_expired)
            && self.in_database(database, |keyspace| keyspace.expire_first(1)) > 0
        {
            return true;
        }
        let Some((database, key)) = self.pick_victim(written) else { return false };
        self.stats.evicted_keys += 1;
        self.in_database(database, |keyspace| {
            keyspace.discard(keyspace.hashed(&key), RemovalCause::Evicted)
        })
    }

    /// The best key to evict, out of a sample of each database.
    fn pick_victim(
        &mut self,
        written: Option<(DatabaseId, u64)>,
    ) -> Option<(DatabaseId, SmallVec<[u8; 64]>)> {
        let policy = self.config.eviction;
        let criterion = policy.criterion()?;
        let (databases, hasher) = (&self.databases, &self.hasher);
        let written = written.and_then(|(id, hash)| {
            let is_it = |entry: &Entry| hasher.hash_bytes(entry.key()) == hash;
            Some((id, databases[id.index()].entries.find(hash, is_it)?))
        });
        // Evicting every other key would not make room for this one.
        if let Some((id, entry)) = written
            && Some(entry.heap_bytes()) > self.config.max_memory
            && (!policy.is_volatile() || entry.deadline().is_some())
        {
            return Some((id, entry.key().into()));
        }

        let drawn = (criterion == Criterion::Chance).then(|| self.draw_database()).flatten();
        let mut best: Option<((bool, u64), DatabaseId, &Entry)> = None;
        for (id, cursors) in DatabaseId::all().zip(&mut *self.evictor.cursors) {
            let database = &self.databases[id.index()];
            if evictable(database, policy) == 0 || drawn.is_some_and(|drawn| drawn != id) {
                continue;
            }
            // Under LFU, about one key in this many is a new one that will not be used again.
            let len = if criterion == Criterion::Frequency { 24 } else { 12 };
            let sample = match criterion {
                Criterion::Deadline => database.soonest(2),
                _ if policy.is_volatile() => database.sample_volatile(cursors, len),
                _ => database.sample(cursors, len),
            };
            for entry in sample {
                let age = u64::from(self.usage.age(entry));
                let priority = match criterion {
                    Criterion::Use | Criterion::Modification => age,
                    Criterion::Frequency => u64::from(!self.usage.frequency(entry)) << 32 | age,
                    Criterion::Deadline => entry.deadline().map_or(0, |it| !it.as_millis()),
                    Criterion::Chance => random().into(),
                };
                let is_spared = written.is_some_and(|(_, written)| std::ptr::eq(written, entry));
                let rank = (!is_spared, priority);
                if best.is_none_or(|(highest, ..)| rank > highest) {
                    best = Some((rank, id, entry));
                }
            }
        }
        best.map(|(_, id, entry)| (id, entry.key().into()))
    }

    /// A database at random, each as likely as it has keys to evict.
    fn draw_database(&self) -> Option<DatabaseId> {
        let weight = |id: DatabaseId| evictable(&self.databases[id.index()], self.config.eviction);
        let draw = (random() as usize).checked_rem(DatabaseId::all().map(weight).sum())?;
        let mut passed = 0;
        DatabaseId::all().find(|&id| {
            passed += weight(id);
            draw < passed
        })
    }
}

/// How many keys of `database` the policy may evict.
#[inline]
fn evictable(database: &Database, policy: EvictionPolicy) -> usize {
    match policy {
        EvictionPolicy::NoEviction => 0,
        _ if policy.is_volatile() => database.ledger.deadlines().len(),
        _ => database.entries.len(),
    }
}
