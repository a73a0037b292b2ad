//! Settings.

use std::path::Path;

use kv::{Clock, Config, Keyspace};

use crate::disk::Disk;
use crate::{Result, Store};

/// When the log is synced to disk: Redis's `appendfsync`.
///
/// ```
/// use store::{Options, SyncPolicy};
///
/// # let folder = tempfile::tempdir()?;
/// let db = Options::new().sync(SyncPolicy::Always).open(&folder)?;
/// // This returns once the write is on disk.
/// db.transaction(|db| db.string("balance").increment(30))?;
/// assert_eq!(db.sync_policy(), SyncPolicy::Always);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SyncPolicy {
    /// Before a [transaction](kv::Db::transaction) returns, or the drop of a [guard](kv::DbGuard) that
    /// has written. No crash loses those writes. The wait is outside the lock, so writers share syncs,
    /// and a reader can see a write before it is synced.
    Always,
    /// Once a second, in the background. A power cut loses about the last second.
    #[default]
    EverySecond,
    /// When the operating system chooses, and on closing.
    Never,
}

/// How to open a folder.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let mut config = store::kv::Config::default();
/// config.max_memory = Some(1 << 30);
/// let db = store::Options::new().config(config).compact_after(16 << 20).open(&folder)?;
/// assert_eq!(db.lock().config().max_memory, Some(1 << 30));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Options {
    pub(crate) sync: SyncPolicy,
    pub(crate) compact_after: u64,
    pub(crate) keyspace: Keyspace,
}

impl Options {
    /// The defaults: a sync every second, and compaction after 64 MiB.
    pub fn new() -> Self {
        Self { sync: SyncPolicy::default(), compact_after: 64 << 20, keyspace: Keyspace::new() }
    }

    /// Sets when the log is synced.
    pub fn sync(self, sync: SyncPolicy) -> Self {
        Self { sync, ..self }
    }

    /// Takes a snapshot whenever the log has grown by `bytes`, and by the last snapshot's size.
    /// An operation that is logged in place of its result counts for the work of replaying it.
    pub fn compact_after(self, bytes: u64) -> Self {
        Self { compact_after: bytes, ..self }
    }

    /// Sets the keyspace's settings, which a folder does not store.
    pub fn config(self, config: Config) -> Self {
        Self { keyspace: self.keyspace.with_config(config), ..self }
    }

    /// Sets the keyspace's clock.
    pub fn clock(self, clock: impl Clock) -> Self {
        Self { keyspace: self.keyspace.with_clock(clock), ..self }
    }

    /// Opens `folder`, as [`open`](crate::open) does.
    pub fn open(self, folder: impl AsRef<Path>) -> Result<Store> {
        Store::open(Box::new(Disk::create(folder.as_ref())?), self)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
