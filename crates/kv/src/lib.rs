//! Redis's data types in one keyspace, inside your program.
//!
//! ```
//! use std::time::Duration;
//!
//! let mut db = kv::Keyspace::new();
//! db.string("greeting").set_expiring("hello", Duration::from_secs(60))?;
//! db.hll("visitors").insert_many(["ann", "bob", "ann"])?;
//! assert_eq!(db.hll("visitors").count()?, 2);
//!
//! let mut board = db.zset("board");
//! board.insert("ann", 310.0)?;
//! board.insert("bob", 280.0)?;
//! assert_eq!(board.rank("ann")?, Some(1));
//! # Ok::<(), kv::Error>(())
//! ```
//!
//! A [`Keyspace`] has one owner; a [`Db`] shares one between threads and tasks, and lets them
//! [wait](Db::wait) for data. Keys and values are bytes.
//!
//! # Views
//!
//! A value is reached through a view of its key. A missing key reads as empty, the first write
//! creates it, and a collection that is emptied is removed. A key of another type gives
//! [`Error::WrongType`]. A method that lends stored data takes the view by value, and `read` lends
//! the structure itself, with all of its own methods.
//!
//! | view | holds | structure |
//! |---|---|---|
//! | [`key`](Keyspace::key) | anything: existence, deadline, renaming | |
//! | [`string`](Keyspace::string) | bytes, counters | |
//! | [`bitmap`](Keyspace::bitmap) | a string, as bits | [`bitmap::Bitmap`] |
//! | [`hll`](Keyspace::hll) | a string, as a sketch | [`hll::HyperLogLog`] |
//! | [`list`](Keyspace::list) | a list | [`quicklist::QuickList`] |
//! | [`zset`](Keyspace::zset) | a sorted set | [`skiplist_zset::SortedSet`] |
//! | [`stream`](Keyspace::stream) | a stream | [`stream_log::Stream`] |
//! | [`hash`](Keyspace::hash) | a hash | [`dict::Hash`] |
//! | [`set`](Keyspace::set) | a set | [`dict::Set`] |
//!
//! # Layout
//!
//! ```text
//! table of 8-byte pointers ──► | key | short string | deadline |     one allocation
//!                          ──► | key | ──► structure | deadline |    shared with snapshots
//!
//! every write ──► guard ──► counts memory, schedules expiry, removes an emptied key,
//!                           tells watchers, serves waiters, hands an `Effect` to the `Log`
//! ```
//!
//! | operation | cost, beside the structure's own |
//! |---|---|
//! | Reading or writing a key | O(1), with no pause as the table grows; a read allocates nothing |
//! | Setting a deadline, expiring a key | O(log n) in the keys with deadlines |
//! | Removing a key, or all keys | O(1); much memory is freed on another thread |
//! | [`snapshot`](Keyspace::snapshot) | O(n / 1000); later writes copy what they touch |

mod config;
mod database;
mod db;
mod effect;
mod entry;
mod error;
mod expiry;
mod journal;
mod key;
mod keyspace;
mod load;
mod pattern;
mod prefetch;
mod read;
mod reclaim;
mod scan;
mod snapshot;
mod time;
mod value;
mod wait;
mod watch;
mod write;

pub mod bits;
pub mod hash;
pub mod list;
pub mod number;
pub mod set;
pub mod sketch;
pub mod sort;
pub mod stream;
pub mod string;
pub mod zset;

pub use config::Config;
pub use database::DatabaseId;
pub use db::{Db, DbGuard, Waiting};
pub use effect::{Change, Effect};
pub use entry::MAX_KEY_LEN;
pub use error::{Error, LogError, Result};
pub use expiry::{ExpireIf, Expiry};
pub use journal::Log;
pub use key::{IfTaken, KeyView};
pub use keyspace::{Keyspace, Stats};
pub use load::Loader;
pub use pattern::Pattern;
/// The version of `rand` whose generators [`Keyspace::with_rng`] takes.
pub use rand;
pub use scan::{Cursor, Record};
pub use snapshot::Snapshot;
pub use time::{Clock, ManualClock, SystemClock, Timestamp};
pub use value::{Kind, Value, ValueRef};
pub use wait::{Request, Ticket, Wait};
pub use watch::Watch;
// The crates of the structures that values are made of.
pub use {bitmap, dict, hll, quicklist, skiplist_zset, stream_log};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
