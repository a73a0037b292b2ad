//! Counts distinct items in a few kilobytes, with sketches that merge quickly, count in constant
//! time and can be exchanged with Redis.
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
//! [`HyperLogLog`] is the sketch. [`RedisSketch`] adds what a store needs in order to show the
//! very string that Redis would show.
//!
//! # Layout
//!
//! The low `p` bits of an item's hash pick one of `m = 2^p` registers. The position of the lowest
//! one among the other bits is the item's *rank*, and a register keeps the highest rank it meets.
//!
//! ```text
//! hash     63                                p               0
//!          | . . . . . . . . . . . . 1 0 0 0 |   register    |     rank 4
//!
//! Sparse   | sum | bucket ends | entry | entry | entry | spare |   2 bytes a used register
//! Bits6    |aaaaaabb|bbbbcccc|ccdddddd| ...                        Redis's dense form
//! Bits8    | rank | rank | rank | ...                              fastest
//! Ultra    | rank, and whether each of the two below was met |     UltraLogLog
//! ```
//!
//! Each form keeps the inputs of its estimator current, so counting reads no register. Nor do
//! most inserts into a full sketch: it remembers a rank that all its registers have reached.
//!
//! A merge takes 2,048 registers at a time through all of its sources with AVX-512, AVX2, NEON or
//! portable code, and sums them while they are still in the first-level cache.
//!
//! | [`DenseForm`] | bytes | standard error | at precision 14 |
//! |---|---|---|---|
//! | `Bits6` (default) | 0.75 `m` | 1.04 / √`m` | 12 KiB, 0.81% |
//! | `Bits8` | `m` | 1.04 / √`m` | 16 KiB, 0.81% |
//! | `Ultra` | `m` | 0.76 / √`m` | 16 KiB, 0.59% |
//!
//! # Costs
//!
//! `s` is the number of used registers in a sparse sketch: by default at most `m / 8` and 4,096.
//!
//! | operation | sparse | dense |
//! |---|---|---|
//! | insert | O(log `s`), and a move of up to 2`s` bytes for a new register | O(1), amortized |
//! | probe | O(log `s`) | O(1) |
//! | count, bounds | O(1) | O(1) |
//! | merge, for each source | O(`s`) | O(`m`), vectorised |
//! | fold, to and from Redis's bytes | O(`s`) | O(`m`) |
//!
//! # Features
//!
//! - `std` (default) finds AVX2 and AVX-512 at run time. Without it the crate needs only `alloc`.
//! - `serde` saves sketches, and validates them on load.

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
pub use config::{Config, DenseForm, Encoding, Estimator, Precision};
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
