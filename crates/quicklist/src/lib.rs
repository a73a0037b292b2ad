//! A deque of byte strings for millions of jobs, events or numbers: no allocation per item, fast
//! access by index, and for short items a third of the memory of a `VecDeque<Vec<u8>>`.
//!
//! ```
//! use quicklist::{End, QuickList};
//!
//! let mut jobs = QuickList::new();
//! jobs.push_back("resize:1")?;
//! jobs.push_back("resize:2")?;
//! jobs.push_front("urgent")?;
//! assert_eq!(jobs.get(1).unwrap(), "resize:1");
//!
//! // A pop lends the item from the list's own buffer.
//! assert_eq!(jobs.pop_front().unwrap(), "urgent");
//!
//! // Keep only the latest three readings.
//! let mut latest = QuickList::new();
//! for reading in ["17", "18", "21", "19"] {
//!     latest.push_bounded(End::Front, reading, 3)?;
//! }
//! assert!(latest.iter().eq(["19", "21", "18"]));
//! # Ok::<(), quicklist::Error>(())
//! ```
//!
//! # Layout
//!
//! Items are packed into chunks of 8 KiB, or of up to 64 KiB if they are long
//! ([`ChunkSize::Auto`]). A short list is one chunk and nothing else. A long one owns a chunk at
//! each end, which is all that a push or pop touches. The chunks between are copy-on-write, so a
//! clone shares them. Each knows the position of its first item; positions are relative and wrap
//! around, so a change at an end moves none of them.
//!
//! ```text
//!             owned      shared with clones               owned
//! position              -40        472        984
//!           [ head  ]  [ chunk ]  [ chunk ]  [ chunk ]  [ tail  ]
//!               '------- emptied ----> spares ---- reused ---^
//!
//! Uniform   | free | item0 | item1 | item2 | free                          |
//! Integers  | free | 0 | 1 | 2 | 3 | 4 | 5 | free                          |
//! Slotted   | free | item0 | longer item2 | free | slot2 slot1 slot0 | free |
//! Whole     | one item that is larger than a chunk                          |
//! ```
//!
//! A list's [`Encoding`] tells whether it is one chunk or several, and [`Config::pinned`] fixes
//! that. Each chunk takes the smallest [`Layout`] that holds its items. Items of one length, such
//! as UUIDs or hashes, need no bookkeeping at all, nor do integers of one width. Anything else
//! takes two more bytes for a slot, which holds either the offset at which the item ends or a small
//! integer itself. No integer takes more room than it does in Redis, and every item reads back as
//! the bytes that went in: `007` and `-0` are text.
//!
//! To find an index, the list estimates its chunk from the average number of items in a chunk. The
//! estimate is usually right or one off, and otherwise a binary search follows.
//!
//! With [`Config::with_compress_depth`], chunks away from the ends are compressed with LZ4.
//!
//! # Memory
//!
//! A queue at a steady depth allocates nothing once its buffers have reached their sizes, which
//! takes until all its items have been replaced once or twice. A short one moves its items back to
//! the start of its chunk from time to time, and a long one reuses the chunks that it empties. That
//! takes free space: half as much again as a short queue's items, or a few chunks and up to a 32nd
//! of a long one. A reused buffer also keeps its size if its new items fill a quarter of it. When
//! items vary in length, a rare run of long or short ones can still add a buffer, and so does a
//! depth that swings by more than half. Compression allocates, and so does a [whole](Layout::Whole)
//! item: by default, one of over 16 KiB.
//!
//! A list that has shrunk to half its length frees its spare chunks, and an empty one holds no
//! memory, so a queue that keeps running empty allocates for each first item.
//! [`shrink_to_fit`](QuickList::shrink_to_fit) frees the rest of the free space at once.
//!
//! # Costs
//!
//! `c` is the number of chunks. The size of a chunk is bounded, and counts as a constant.
//!
//! | operation | time |
//! |---|---|
//! | push, pop or peek at either end | O(1), amortised |
//! | `get`, `set` | O(log c), and O(1) while chunks hold similar numbers of items |
//! | `range` of `k` items | O(log c + k) |
//! | `insert`, `remove` | O(chunks to the nearer end) |
//! | `trim` | O(chunks removed) |
//! | `remove_range`, `drain`, `split_off`, `append` | O(c); only chunks at the cuts are copied |
//! | `clone` | O(c); only the two end chunks are copied |
//! | `search`, `remove_matches`, `retain` | O(items examined) |
//!
//! # Features
//!
//! Without `std`, which is on by default, the crate needs only `alloc`. `serde` writes a list as
//! its settings and a sequence of byte strings.

#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

extern crate alloc;

mod chain;
mod chunk;
mod config;
mod error;
mod inspect;
mod iter;
mod list;
mod search;
#[cfg(feature = "serde")]
mod serde;

pub use config::{ChunkSize, Config, Packing};
pub use error::Error;
pub use inspect::{ChunkInfo, Encoding, Layout};
pub use iter::{IntoIter, Iter};
pub use list::{Checkpoint, End, QuickList};
pub use pack::Item;
pub use search::{Matches, Search};

/// The length of the longest item: 512 MiB, as in Redis.
pub const MAX_ITEM_LEN: usize = 512 << 20;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
