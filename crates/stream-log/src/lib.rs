//! Redis Streams as a library: an append-only log under rising IDs, and consumer groups that share
//! its entries among workers and recover what a failed worker left unfinished.
//!
//! The crate has no clock, threads or files. Wherever time matters it is an argument, in
//! milliseconds.
//!
//! ```
//! use stream_log::{NewId, Position, Stream};
//!
//! let mut orders = Stream::new();
//! orders.append(NewId::Auto(1000), [("kind", "payment"), ("amount", "120")])?;
//! let refund = orders.append(NewId::Auto(1000), [("kind", "refund"), ("amount", "30")])?;
//! assert_eq!(refund.to_string(), "1000-1");
//!
//! // Ada takes both entries, finishes one, and crashes.
//! let mut billing = orders.create_group("billing", Position::START)?;
//! for entry in billing.read("ada", 10, 1005).take(1) {
//!     billing.ack(entry.id());
//! }
//!
//! // A minute later, Bo takes over whatever has been idle for 30 seconds.
//! let recovered = billing.reclaim("bo", 30_000, 10, 61_000);
//! assert_eq!(recovered[0].entry.get("amount").unwrap(), "30");
//! # Ok::<(), stream_log::Error>(())
//! ```
//!
//! # Layout
//!
//! ```text
//!  pages, each with its last ID and the number of entries before it
//!     |                              |
//!  [ block block ... block ]      [ block block ]      [ open block ]  <- appends
//!     |^ trim offset: the entries before it are trimmed
//!     +- data   | values | values | values | ...
//!     +- index  field names, once; then (end of values, ID) for each entry: about 4 bytes
//!
//!  each group   last delivered ID, and a cursor to it in the log
//!               pending entries by ID, 128 a block: (consumer, count, time, ID), bit-packed
//!               for each consumer, the IDs that it holds, except the group's 4,096 newest
//! ```
//!
//! A block holds up to 100 entries or 4 KiB; see [`Config`]. Its index rows are of fixed size, not
//! a chain of deltas, so an entry is found by binary search and ranges run as fast backward as
//! forward. Integers are stored in binary where that saves an eighth of an entry. A deleted entry
//! leaves no tombstone, and underfull blocks are merged.
//!
//! Redis finds its blocks through a radix tree. IDs only rise, so here the blocks are simply listed
//! in order, in pages of 64. Appending, trimming and stepping to the next block need no search, and
//! a lookup is two binary searches.
//!
//! A clone shares the full blocks, and a write to either copy replaces only the block and the page
//! that it touches. Most pending entries are acknowledged soon after their delivery, which clears
//! one bit in one table.
//!
//! # Costs
//!
//! With n entries, k entries handled, and p pending entries (delivered and not yet acknowledged):
//!
//! | operation | cost | Redis |
//! |---|---|---|
//! | [`append`](Stream::append), [`append_once`](Stream::append_once) | O(1) | `XADD` |
//! | [`range`](Stream::range) | O(log n + k) | `XRANGE`, `XREVRANGE`, `XREAD` |
//! | [`count`](Stream::count), [`backlog`](Group::backlog) | O(log n) | none |
//! | [`delete`](Stream::delete) | O(log n + a block + pages to the nearer end) | `XDEL`, `XDELEX`, `XACKDEL` |
//! | [`trim`](Stream::trim) | O(blocks removed) | `XTRIM` |
//! | [`retain`](Stream::retain), [`drain`](Stream::drain) | a visit to each entry, and a `delete` for each removed | none |
//! | `clone` | O(pages + p / 128 + consumers + tokens) | `COPY` |
//! | [`read`](GroupMut::read) | O(k), from the group's cursor | `XREADGROUP` |
//! | [`ack`](GroupMut::ack), [`release`](GroupMut::release) | O(log p); an ack in order, O(1) | `XACK`, `XNACK` |
//! | [`claim`](GroupMut::claim), [`auto_claim`](GroupMut::auto_claim) | O(k log n) | `XCLAIM`, `XAUTOCLAIM` |
//! | [`reclaim`](GroupMut::reclaim) | O(k log n + p / 16,000) | `XREADGROUP CLAIM` |
//! | [`read_history`](GroupMut::read_history) | O(k log n) | `XREADGROUP` from an ID |
//! | [`pending`](Group::pending) | O(log p + k) | `XPENDING` |
//! | [`take_dead_letters`](GroupMut::take_dead_letters) | O(p), skipping blocks | none |
//!
//! # Features
//!
//! - `std` (default): without it the crate needs only `alloc`.
//! - `serde`: a whole [`Stream`] with its groups and settings, checked when it is loaded.

#![no_std]

extern crate alloc;
#[cfg(test)]
extern crate std;

mod config;
mod error;
mod extend;
mod group;
mod heap;
mod id;
mod idempotency;
mod log;
mod names;
mod pel;
mod remove;
mod rows;
#[cfg(feature = "serde")]
mod serde;
mod slab;
mod stream;
#[cfg(test)]
mod testing;
mod undo;

pub use config::{Config, Encoding};
pub use error::Error;
pub use extend::NewEntry;
pub use group::{
    Claim, Claimed, Claims, Consumer, DeadLetter, Group, GroupMut, MAX_DELIVERIES, Pending,
    PendingFilter, Position, Release,
};
pub use id::{Id, NewId};
pub use idempotency::{Appended, Token, TokenCounters, TokenWindow, content_token};
pub use log::{Batch, Entry, EntryBuf, Fields, IntoIter, Range};
pub use pack::Item;
pub use remove::{Deletion, RefPolicy, Trim};
pub use stream::{Counters, Stream};
pub use undo::Undo;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
