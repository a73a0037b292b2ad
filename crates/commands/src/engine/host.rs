//! The way out of this crate, for what takes I/O.

use std::fmt;

use kv::{Keyspace, Timestamp};

/// What only the program round an [`Engine`](super::Engine) can know or do. `()` knows nothing.
pub trait Host: fmt::Debug + Send {
    /// More names and values for the section of `INFO` with this title, such as `CPU`.
    fn figures(&self, section: &str) -> Vec<(&'static str, String)> {
        let _ = section;
        Vec::new()
    }

    /// The physical memory that the process takes, in bytes.
    fn resident_bytes(&self) -> Option<usize> {
        None
    }

    /// The bytes of all the blocks that the process has allocated, if its allocator counts them.
    fn allocated_bytes(&self) -> Option<usize> {
        None
    }

    /// Where the keyspace is stored, if anywhere.
    fn storage(&self) -> Option<&dyn Storage> {
        None
    }
}

impl Host for () {}

/// What `SAVE` and its relatives need of a store.
pub trait Storage {
    /// The value of the setting `appendfsync`.
    fn sync_policy(&self) -> &'static str;

    /// Writes a snapshot of `keyspace`, or returns `false` if one is under way.
    fn save(&self, keyspace: &mut Keyspace) -> Result<bool, String>;

    /// Has a snapshot written on another thread, after any that is under way.
    fn save_in_background(&self);

    /// Whether a snapshot is under way.
    fn is_saving(&self) -> bool;

    /// The latest snapshot, or else the opening of the store.
    fn last_save(&self) -> LastSave;
}

/// When a snapshot was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LastSave {
    /// The time.
    pub time: Timestamp,
    /// The keyspace's [`changes`](Keyspace::changes) then.
    pub changes: u64,
}

impl LastSave {
    /// A snapshot taken at `time`, after so many `changes`.
    pub const fn new(time: Timestamp, changes: u64) -> Self {
        Self { time, changes }
    }
}
