//! Redis's hashes and sets, and the hash table under them, which grows without pauses and has a scan cursor.
//!
//! - [`Hash`](struct@Hash) maps byte strings to byte strings, and each field may have a deadline.
//! - [`Set`] holds byte strings, with set algebra and uniform random picks.
//! - [`Table`] holds any type and leaves hashing to its caller, for building other collections. The
//!   copy-on-write vector in [`cow`] is another such building block.
//!
//! ```
//! use dict::Set;
//!
//! let mut online: Set = (0..10_000).map(|id| format!("user:{id}")).collect();
//! let at_noon = online.clone(); // shares the memory
//!
//! // A cursor is a plain number, so the set may change between the steps of a scan.
//! let (mut cursor, mut visited) = (0, 0);
//! loop {
//!     cursor = online.scan(cursor, 100, |member| visited += usize::from(member.starts_with(b"user:")));
//!     online.insert(format!("guest:{cursor}"));
//!     if cursor == 0 {
//!         break;
//!     }
//! }
//! assert_eq!((visited, at_noon.len()), (10_000, 10_000));
//! ```
//!
//! # Layout
//!
//! A small hash or set is three words and one allocation of exactly its size. A large one keeps its records in pages,
//! and finds them through a [`table`] of 8-byte handles.
//!
//! ```text
//! integers   │ width │ -7 │ 12 │ 900 │                       sorted
//! packed     │ name │ value │ name │ value │                 in order of insertion
//!
//! table      directory ──▶ segment ──▶ handle
//!                                        │
//!            pages      │ record │ (removed) │ record │ ... │    up to 8 KiB, at least half in use
//!                           ▲
//!            deadlines  │ (time, handle) │ (time, handle) │      sorted, in blocks
//! ```
//!
//! # Costs
//!
//! | operation | small | table |
//! |---|---|---|
//! | look up, insert, remove | O(n), to the config's limit | O(1) |
//! | set, clear or reach a deadline | O(n) | O(log n) |
//! | `len`, `heap_bytes`, `next_deadline` | O(1) | O(1) |
//! | a step of a scan | O(n) | O(count) |
//! | a random pick | O(n) | O(1) expected |
//! | `clone` | O(n) | O(n / 500) |
//!
//! A write moves at most a few segments or pages. Beyond that, it may double or halve the directory, which has about one
//! entry for every 500 elements.
//!
//! # Features
//!
//! `std` (default) gives [`SipState`] a random key. `serde` adds `Serialize` and `Deserialize` to `Hash`, `Set` and their
//! configs. A collection is saved with its config.

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod bulk;
pub mod cow;
mod error;
pub mod hash;
mod item_set;
mod limits;
mod sample;
#[cfg(feature = "std")]
pub mod seed;
#[cfg(feature = "serde")]
mod serde;
pub mod set;
mod sip;
mod store;
pub mod table;

pub use error::Error;
pub use hash::Hash;
pub use pack::Item;
/// The version of `rand` whose generators the random picks take.
pub use rand;
pub use set::Set;
pub use sip::SipState;
pub use table::Table;

/// A description of a broken invariant.
type Violation = &'static str;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
