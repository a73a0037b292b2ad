//! Distinct members ordered by score, with ranks: Redis's sorted set as Rust collections.
//!
//! They suit leaderboards, priority queues, time windows and prefix indexes.
//!
//! - [`RankedMap`] takes your own member and score types.
//! - [`SortedSet`] is Redis's own: members are byte strings, each stored once, and scores are `f64`,
//!   `i64` or `u64`. [`Combination`] makes unions, intersections and differences.
//! - [`CappedMap`] and [`CappedSet`] keep the best N.
//!
//! ```
//! use skiplist_zset::{RankedMap, SortedSet, When};
//!
//! let mut points = RankedMap::<u64, u32>::from([(7, 310), (8, 125)]);
//! points.update(&8, |score| *score += 200);
//! assert_eq!(points.rev_rank(&8), Some(0));
//!
//! let mut board = SortedSet::new();
//! board.insert("ann", 310.0)?;
//! board.insert("bob", 125.5)?;
//! board.insert("cid", 310.0)?;
//! board.increment("bob", 200.0)?;
//! board.insert_if("ann", 250.0, When::Greater)?; // Not her best, so it does not count.
//!
//! assert_eq!(board.score("ann"), Some(310.0));
//! assert_eq!(board.shared_rev_rank("ann"), board.shared_rev_rank("cid"));
//! assert_eq!(board.count_by_score(300.0..320.0)?, 2);
//!
//! let top: Vec<_> = board.iter().rev().take(2).collect();
//! assert_eq!(top, [(&b"bob"[..], 325.5), (&b"cid"[..], 310.0)]);
//! # Ok::<(), skiplist_zset::Error>(())
//! ```
//!
//! # Layout
//!
//! Both are a hash table, to find a member, and a blocked skiplist, to find a score or a rank. The
//! skiplist's entries are in *leaves*, and its upper levels are the express *lanes*.
//!
//! ```text
//!  lanes                [ first entry : rank | first entry : rank | ... ]      up to 64 a block
//!                              │                    │
//!  leaves   [ head ]    [ item item ... ]    [ item item ... ]    [ tail ]     up to 128 a block
//!
//!               in the table        in a leaf           in the arena
//!  RankedMap    (member, score)     (member, score)
//!  SortedSet    (hash, handle)      (hint, handle)      [ score | member ]
//! ```
//!
//! A [classic](Encoding::Classic) skiplist takes a cache miss at each of some thirty nodes on the
//! way to one of a million members. The blocked one reads four blocks, of which the upper three
//! stay in cache. The first and the last leaf lie outside the lanes, so neither end needs a descent.
//!
//! A `RankedMap` has whole entries in both places, so a score is one cache miss and a range reads
//! only leaves. A `SortedSet` stores each member once, in an arena, and refers to it by a four-byte
//! handle. That takes far less memory than pointers to shared strings would, at the price of a
//! second miss for a score. Its leaves hold a *hint*, a 32-bit approximation of the score, and the
//! arena is read only where hints tie. A small set is [packed](Encoding::Packed) into one
//! allocation instead.
//!
//! An arena or a map's table of up to 512 KiB is one allocation. Past that, everything grows a piece
//! at a time, so no insert copies the collection, and removals give memory back as they go. Only
//! `retain`, `shrink_to_fit`, and removing more than half of a set at once, rebuild it. The pieces
//! are copy-on-write: a clone shares them, and a write copies those that it touches. A map's table
//! that is still one allocation is copied by `clone`, and such an arena by the first write.
//!
//! # Costs
//!
//! | operation | `RankedMap` | blocked set | packed set | classic set (expected) |
//! |---|---|---|---|---|
//! | score of a member | O(1) | O(1) | O(n) | O(1) |
//! | insert, update, remove | O(log n) | O(log n) | O(n) | O(log n) |
//! | first, last | O(1) | O(1) | O(1) | O(log n) |
//! | pop | O(1) amortized | O(1) amortized | O(n) | O(log n) |
//! | rank of a member, member of a rank, count a range | O(log n) | O(log n) | O(n) | O(log n) |
//! | k members of a range, from any offset | O(log n + k) | O(log n + k) | O(n) | O(log n + k) |
//! | build from sorted entries | O(n) | O(n) | O(n) | O(n) |
//! | `clone` | O(n / 500) | O(n / 500) | O(n) | O(n / 500) |
//! | bytes a member | 2.3 to 3.6 × an entry's size | its length + 30 | its length + 2 to 10 | its length + 70 |
//!
//! A range, and a run of pops, also descends once for each leaf of about a hundred members. After
//! removals, a small map may take up to about six entries a member.
//!
//! # Limits
//!
//! A `RankedMap` is limited only by memory. A member of a `SortedSet` is shorter than 4 GiB. A large
//! set has 2²² − 1 pages, each for members of one length: 1,024 of up to 56 bytes, or as many as fit
//! in 64 KiB, or one. That makes room for 4.29 billion short members, or at least 128 GiB of long ones.
//!
//! # Features
//!
//! - `std` (default): a random key for the default hasher, [`SipState`]. Without it the crate needs
//!   only `alloc`.
//! - `serde`: `Serialize` and `Deserialize` for [`RankedMap`], [`SortedSet`], [`Config`] and [`Float`].
//!   A set is saved with its settings. A map is saved as its entries alone, and loads with the default
//!   [block length](RankedMap::set_block_len).
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod cap;
mod config;
mod encoding;
mod error;
mod float;
pub mod map;
mod score;
#[cfg(feature = "serde")]
mod serde;
mod set;
mod skiplist;
mod update;
mod walk;

pub use cap::{Admission, Keep};
pub use config::{Config, Encoding, LevelProbability};
pub use dict::SipState;
pub use error::Error;
pub use float::Float;
pub use map::{CappedMap, RankedMap};
/// The version of `rand` whose generators the random picks take.
pub use rand;
pub use score::Score;
pub use set::{Aggregate, CappedSet, Combination, IntoIter, Iter, OnNan, SortedSet, Source};
pub use update::{Outcome, When};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
