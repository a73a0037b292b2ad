//! Counts distinct items in a few kilobytes, with sketches that merge quickly and can be exchanged
//! with Redis or Apache DataSketches.
//!
//! ```
//! use hll::{Confidence, HyperLogLog};
//!
//! let monday: HyperLogLog = (0..60_000).map(|n| format!("user:{n}")).collect();
//! let tuesday: HyperLogLog = (40_000..100_000).map(|n| format!("user:{n}")).collect();
//!
//! let mut week = HyperLogLog::new();
//! week.merge_many([&monday, &tuesday])?;
//! assert!(week.count_bounds(Confidence::P99).contains(&100_000));
//! assert!(!week.insert("user:7"));
//!
//! // `SET week` to these bytes, and `PFCOUNT week` gives the same number.
//! let bytes = week.to_redis_bytes()?;
//! assert_eq!(HyperLogLog::from_redis_bytes(&bytes)?.count(), week.count());
//! # Ok::<(), hll::Error>(())
//! ```
//!
//! - [`HyperLogLog`] counts as Redis does, and is the fastest. Its [`Config`] can also make it an
//!   UltraLogLog, or give it the [martingale estimator](Estimator::Martingale).
//! - [`ExaLogLog`] has nearly the same methods, and takes the least space for a given error.
//! - [`DataSketchesHll`] counts as Apache DataSketches does, and reads and writes its bytes.
//! - [`RedisSketch`] adds what a store needs in order to show the very string that Redis would.
//!
//! All four have `insert`, `insert_many`, `count`, `merge`, `merge_many`, `union_len`, `clear` and
//! `make_dense`. The first three have `to_compact_bytes`, which is the smallest way to save or send
//! them. A sketch keeps no items, so none can be iterated over.
//!
//! # Layout
//!
//! The low `p` bits of an item's hash pick one of `m = 2^p` registers. The position of the lowest
//! one among the other bits is the item's *rank*, and a register keeps the highest rank it sees.
//! ExaLogLog has four *values* for each rank.
//!
//! ```text
//! hash     63                                p               0
//!          | . . . . . . . . . . . . 1 0 0 0 |   register    |     rank 4
//!
//! Inline   | settings | entry | entry | entry | entry |            24 bytes, with no allocation
//! Boxed    | 8 entries |                                           32 bytes more
//! Sparse   | sum | bucket ends | entry | entry | entry | spare |   2 bytes an entry
//! Bits6    |aaaaaabb|bbbbcccc|ccdddddd| ...                        Redis's dense form
//! Bits8    | rank | rank | rank | ...                              fastest
//! Ultra    | rank, and whether each of the two below was seen |    UltraLogLog
//! Exa      | value, and whether each of the 20 below was seen |    ExaLogLog, in 28 bits
//! ```
//!
//! A [`HyperLogLog`] keeps the inputs of its estimator current, so counting reads no register. Nor
//! do most inserts into a full one: it keeps the lowest rank among its registers, and drops any
//! hash that has no higher one. An [`ExaLogLog`] has a running count until it is merged, and then
//! caches its count between changes.
//!
//! Merges use AVX-512, AVX2, NEON or portable code. A merge of [`HyperLogLog`] sketches takes 2,048
//! registers at a time through all of its sources, and sums them while they are in the first-level
//! cache.
//!
//! | registers | bytes | compact bytes | standard error | with the martingale |
//! |---|---|---|---|---|
//! | [`DenseForm::Bits6`] (default) | 0.75 `m` | 0.36 `m` | 1.04 / √`m` | 0.83 / √`m` |
//! | [`DenseForm::Bits8`], [`DataSketchesHll`] | `m` | 0.36 `m` | 1.04 / √`m` | 0.83 / √`m` |
//! | [`DenseForm::Ultra`] | `m` | 0.50 `m` | 0.76 / √`m` | 0.66 / √`m` |
//! | [`ExaLogLog`] | 3.5 `m` | 2.1 `m` | 0.36 / √`m` | 0.32 / √`m` |
//!
//! # Costs
//!
//! `s` is the number of entries in a sparse sketch: by default at most `m / 8`, or `m` for
//! ExaLogLog, and at most 4,096.
//!
//! | operation | sparse | dense |
//! |---|---|---|
//! | insert | a probe, and a move of up to 2`s` bytes for a new entry | O(1), amortized |
//! | probe | O(1) as a rule, at most O(log `s`) | O(1) |
//! | count, bounds | O(1); UltraLogLog O(`s`) | O(1); a merged ExaLogLog O(`m`) once after a change |
//! | merge, for each source | O(`s`) | O(`m`), vectorised |
//! | fold, to and from bytes | O(`s`) | O(`m`) |
//!
//! # Features
//!
//! - `std` (default) finds AVX2 and AVX-512 at run time. Without it the crate needs only `alloc`.
//! - `serde` saves sketches and settings, and validates them on load.

#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod common;
mod compact;
mod confidence;
mod config;
mod datasketches;
mod error;
mod estimators;
mod exa;
mod hash;
mod kernel;
mod merge;
mod overlap;
mod redis;
mod registers;
#[cfg(feature = "serde")]
mod serialization;
mod sketch;
mod slot;
mod sparse;

pub use confidence::Confidence;
pub use config::{Config, DenseForm, Encoding, Estimator, ExaEncoding, Precision};
pub use datasketches::{DataSketchesForm, DataSketchesHll};
pub use error::{Error, Field};
pub use exa::ExaLogLog;
pub use hash::{KeyedHash, MurmurHasher, RedisHash};
pub use overlap::Estimate;
pub use redis::RedisSketch;
pub use sketch::HyperLogLog;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
