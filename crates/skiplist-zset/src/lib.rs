//! Redis's sorted set as a Rust collection: distinct byte strings ordered by score, with ranks.
//!
//! It suits leaderboards, priority queues, time windows and prefix indexes of up to billions of
//! members. Scores are `f64`, `i64` or `u64`.
//!
//! ```
//! use skiplist_zset::{SortedSet, When};
//!
//! let mut board = SortedSet::new();
//! board.insert("ann", 310.0)?;
//! board.insert("bob", 125.5)?;
//! board.insert("cid", 310.0)?;
//! board.increment("bob", 200.0)?;
//! board.insert_if("ann", 250.0, When::Greater)?; // Not her best, so it does not count.
//!
//! assert_eq!(board.score("ann"), Some(310.0));
//! assert_eq!(board.rev_rank("bob"), Some(0));
//! assert_eq!(board.shared_rev_rank("ann"), board.shared_rev_rank("cid"));
//! assert_eq!(board.count_by_score(300.0..320.0)?, 2);
//!
//! let top: Vec<_> = board.iter().rev().take(2).collect();
//! assert_eq!(top, [(&b"bob"[..], 325.5), (&b"cid"[..], 310.0)]);
//! # Ok::<(), skiplist_zset::Error>(())
//! ```
//!
//! [`Combination`] makes unions, intersections and differences, and [`CappedSet`] keeps the best N.
//!
//! # Layout
//!
//! A small set is [packed](Encoding::Packed) into one allocation. A large one stores each member
//! once, and refers to it by a four-byte handle from a hash table and from a blocked skiplist:
//!
//! ```text
//!  by name                  by score or rank
//!
//!  hash table      lanes    [ first entry : span | first entry : span | ... ]    64 to a block
//!      │                          │                    │
//!      │           leaves   [ hints | handles ] ⇄ [ hints | handles ] ⇄ ...      80 to a block
//!      │                                │
//!      ▼                                ▼
//!  arena   [ score | member ][ score | member ][ score | member ] ...
//! ```
//!
//! A [classic](Encoding::Classic) skiplist takes a cache miss at each of some thirty nodes on the
//! way to one of a million members. The blocked one reads four blocks, of which the upper three
//! stay in cache. Its leaves hold 16-bit hints in place of scores, which halves their size, and
//! records are read only where hints tie. Arena, table and skiplist all grow a piece at a
//! time, so no insert copies the set, and removals give memory back as they go. Only `retain`, and
//! removing more than half of the set at once, rebuild it.
//!
//! # Costs
//!
//! | operation | packed | blocked | classic (expected) |
//! |---|---|---|---|
//! | score of a member | O(n) | O(1) | O(1) |
//! | insert, update, remove, pop | O(n) | O(log n) | O(log n) |
//! | rank of a member | O(n) | O(log n) | O(log n) |
//! | member of a rank, random member | O(1) | O(log n) | O(log n) |
//! | count a range | O(log n) | O(log n) | O(log n) |
//! | k members of a range, from any offset | O(log n + k) | O(log n + k) | O(log n + k) |
//! | build from sorted entries | O(n) | O(n) | O(n) |
//! | bytes a member, besides its own | 1 to 10 | about 30 | about 70 |
//!
//! # Limits
//!
//! A member is shorter than 4 GiB. A large set has 2²² − 1 pages, each for members of one length:
//! 1,024 of up to 56 bytes, or as many as fit in 64 KiB, or one. That makes room for 4.29 billion
//! short members, or at least 128 GiB of long ones.
//!
//! # Features
//!
//! - `std` (default): a random key for the default hasher, [`SipState`]. Without it the crate needs
//!   only `alloc`.
//! - `serde`: `Serialize` and `Deserialize` for [`SortedSet`].
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod arena;
mod capped;
mod combine;
mod config;
mod draft;
mod error;
mod iter;
mod key;
mod large;
mod members;
mod order;
mod packed;
mod pool;
mod score;
#[cfg(feature = "serde")]
mod serde;
mod set;
mod update;

pub use capped::{Admission, CappedSet, Keep};
pub use combine::{Aggregate, Combination, OnNan, Source};
pub use config::{Config, Encoding, LevelProbability};
pub use dict::SipState;
pub use error::Error;
pub use iter::{IntoIter, Iter};
/// The version of `rand` whose generators the random picks take.
pub use rand;
pub use score::Score;
pub use set::SortedSet;
pub use update::{Outcome, When};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
