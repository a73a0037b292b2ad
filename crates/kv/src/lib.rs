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
//! [wait](Db::wait) for data. Keys and values are bytes. A key or hash field that expires has a
//! *deadline*, set as a TTL or as a [`Timestamp`].
//!
//! # Views
//!
//! A value is reached through a view of its key. A missing key reads as empty, the first write
//! creates it, and a collection that is emptied is removed. A key of another type gives
//! [`Error::WrongType`]. A view's `read` borrows the structure itself, with all of its own methods.
//!
//! A [`Reader`] has the same views without their writes. [`Db::read`] gives one to many threads at
//! once, and [`Keyspace::read`] and a [`Snapshot`] give one behind `&self`. Its views are `Copy`. A
//! method that returns borrowed data consumes the view, so that the data can outlive it. To keep a
//! view that writes, read through its `as_shared`.
//!
//! Method names follow one pattern. `x_many` is `x` for several elements, `x_if` takes a condition,
//! and `x_with` passes its result to a closure instead of copying it. `random` picks one element,
//! `sample` distinct ones, and `choices` may repeat. An operation on several keys is on the
//! keyspace, as [`set_combine`](Reader::set_combine) is, unless it stores its result: then it is on
//! the view of the destination, as [`combine`](set::SetView::combine) is.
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
//!                          ──► | key | structure | deadline |        and its buffer, up to 1 KiB
//!                          ──► | key | ──► structure | deadline |    shared with snapshots
//!
//! every write ──► guard ──► counts memory, schedules expiry, removes an emptied key,
//!                           tells watchers, serves waiters, hands an `Effect` to the `Log`
//! ```
//!
//! | operation | cost, in addition to the structure's own |
//! |---|---|
//! | Reading or writing a key | O(1), with no pause as the table grows; a read allocates nothing |
//! | Setting a deadline, expiring a key | O(log n) in the keys with deadlines |
//! | Meeting expired keys or fields | A read skips them. A write removes a few, and leaves the rest to [`maintain`](Keyspace::maintain) |
//! | Removing a key, or all keys | O(1); much memory is freed on another thread |
//! | A [`transaction`](Keyspace::transaction), committed or rolled back | O(what it changes) |
//! | [`snapshot`](Keyspace::snapshot) | O(n / 1000); later writes copy what they touch |

// The layers, lowest first. Each imports only from those before it.
mod base;

mod storage;

mod write;

mod views;

mod sharing;

pub use base::{
    Clock, Config, Error, EvictionPolicy, Kind, LogError, ManualClock, Pattern, Result,
    SystemClock, Timestamp, number,
};
/// The version of `rand` whose generators [`Keyspace::with_rng`] takes.
pub use rand;
pub use sharing::{Db, DbGuard, DbReadGuard, Ticket, Wait, Waiting};
pub use storage::{DatabaseId, Hasher, MAX_KEY_LEN, Value, ValueRef};
pub use views::{
    Access, Cursor, Exclusive, IfExists, IntoKey, KeyView, Loader, Record, Shared, Snapshot, bits,
    hash, list, set, sketch, sort, stream, string, zset,
};
pub use write::{
    Change, Cohort, Commit, Effect, ExpireIf, Expiry, Formula, Keyspace, Log, PendingSync, Reader,
    Removal, RemovalCause, Request, SortKey, Stats, SyncState, WaitedKeys, Watch,
};
// The crates of the structures that values are made of.
pub use {bitmap, dict, hll, quicklist, skiplist_zset, stream_log};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
