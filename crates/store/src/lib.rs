//! Makes a [`kv`] keyspace durable, in a folder.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let db = store::open(&folder)?;
//! db.lock().string("visits").increment(1)?;
//! drop(db);
//!
//! let db = store::open(&folder)?;
//! assert_eq!(db.lock().string("visits").increment(1)?, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each transaction's effects go to a log, inside one checksummed frame. When the log has grown, a
//! snapshot replaces it. Nothing forks: the snapshot shares the keyspace's memory, copy-on-write,
//! and another thread writes it.
//!
//! ```text
//! snapshot-000007   everything, as it was when log-000007 began
//! log-000007        what has happened since
//! log-000008        what has happened since snapshot-000008 was begun, until that is finished
//! ```
//!
//! | event | outcome |
//! |---|---|
//! | a crash | a torn tail after the last sync is cut off, and reported in [`Store::recovery`] |
//! | damage before the last sync | [`Error::Damaged`] names the file and offset; nothing is altered |
//! | a full disk, a failed sync | writes are refused with [`kv::Error::Log`], and resume by themselves |
//! | a second process | [`Error::InUse`], unless it only [`load`]s the folder |
//!
//! A write that was already made when the log failed returns [`kv::Error::Unstored`]: it is kept, and
//! stored as soon as the disk allows. Faults and recoveries are also reported as `tracing` events.
//!
//! | operation | cost |
//! |---|---|
//! | A write or a transaction | Encoding its effects and one `write` call; under [`SyncPolicy::Always`], a shared fsync too |
//! | A snapshot | The keyspace is locked for O(keys / 1000); the rest is O(data), on another thread |
//! | [`open`], [`load`] | O(snapshot + log) |
//!
//! The crate is tested on Linux. For Windows, `cargo check` is all that has been run.

mod compactor;
#[cfg(test)]
mod crash_tests;
mod disk;
mod error;
mod folder;
mod frame;
mod handle;
mod layout;
mod log;
mod offline;
mod options;
mod record;
mod recover;
mod replay;
mod snapshot;
mod wire;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use compactor::Status;
pub use error::{Error, Result};
pub use handle::Store;
pub use kv;
pub use offline::{load, rewrite};
pub use options::{Options, SyncPolicy};
pub use recover::{Recovery, TornTail};

/// The version of the format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 2;

/// Opens a durable keyspace on `folder`, which is made if need be. [`Options`] has the settings.
pub fn open(folder: impl AsRef<Path>) -> Result<Store> {
    Options::new().open(folder)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
