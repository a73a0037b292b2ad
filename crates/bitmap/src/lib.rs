//! Bit strings in Redis bit order, dense or sparse, with SIMD counting and bit operations.
//!
//! A [`Bitmap`] is a string of bytes that is read as bits and grows when it is written past its
//! end. It keeps those bytes flat while that is compact, and stores only the pages that hold ones
//! when it is not. A [`BitmapRef`] gives the same reads on bytes that belong to someone else, and a
//! [`PortableRef`] on bytes in Roaring's portable format. A [`RankIndex`] answers rank and select
//! on any of them without a scan.
//!
//! ```
//! use bitmap::{Bitmap, BitmapRef, Op, PortableRef};
//!
//! let monday: Bitmap = [3, 7, 12].into_iter().collect();
//! let mut tuesday: Bitmap = [7, 12].into_iter().collect();
//! tuesday.set(4_000_000_000, true)?;
//! assert!(tuesday.heap_bytes() < 256);
//!
//! // Who came on both days? The count stores no intermediate bitmap.
//! assert_eq!(Bitmap::combine_count(Op::And, [&monday, &tuesday]), 2);
//! assert!((&monday ^ &tuesday).ones().eq([3, 4_000_000_000]));
//!
//! // The reply to a GET, read in place.
//! assert!(BitmapRef::new(b"\x11\x08").ones().eq(monday.ones()));
//!
//! // A file that any Roaring library can read, and that needs no loading here.
//! let file = tuesday.to_portable_bytes()?;
//! assert!((PortableRef::new(&file)? - &monday).ones().eq([4_000_000_000]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Layout
//!
//! Bit 0 is the most significant bit of byte 0. The sparse form cuts the string into pages of
//! 65,536 bits, leaves out the pages that are all zeros, and stores each other page in the smallest
//! of four ways. Writes and operations on many inputs may leave a page in a larger one, until
//! [`Bitmap::shrink_to_fit`].
//!
//! ```text
//! dense   | 0 1 2 3 4 5 6 7 | 8 9 ...                                          |
//!
//! sparse  | directory, 16 bytes an entry                  | contents                        |
//!           page 0              ones ---------------------> 3, 7, 12        2 bytes each
//!           page 9              runs ---------------------> 0-99, 500-900   4 bytes each
//!           page 10             bytes --------------------> 8 KiB, as in dense
//!           pages 11 to 40,000  full
//! ```
//!
//! The pages are the containers of [Roaring](https://roaringbitmap.org), and lists are stored as in
//! its portable format, so one set of [kernels](kernel) serves any mix of forms. Unlike in the
//! Roaring libraries:
//!
//! - All pages share one buffer. An operation does not allocate for each page, a clone is one copy,
//!   and memory is known exactly, in constant time. The price is paid by scattered writes: a list
//!   that outgrows its room moves to the end, and the write that takes the gaps past a quarter of
//!   the buffer compacts it.
//! - One entry covers any number of full pages, so NOT stays small.
//! - A page of bytes is in Redis bit order, so reading bytes is a copy.
//!
//! A dense bitmap considers the sparse form only when its length passes a power of two, from 1 KiB
//! up, and takes it if that needs at most a quarter of the memory. A sparse bitmap turns dense when
//! that would be no larger. So no sequence of writes can make it convert back and forth. [`Config`]
//! pins it, and [`Bitmap::shrink_to_fit`] chooses it afresh.
//!
//! # Costs
//!
//! *n* is the number of bytes that the call covers and *p* the number of stored pages. Work inside
//! one page is bounded by its 8 KiB. Growth is amortized. Portable bytes cost what the sparse form does.
//!
//! | operation | dense | sparse |
//! |---|---|---|
//! | get a bit or a field | O(1) | O(log *p*) |
//! | set a bit or a field | O(1) | O(log *p*); O(*p*) to add or drop a page |
//! | count everything | O(*n*), SIMD | O(1) |
//! | count, find, rank, select | O(*n*), SIMD | O(*p*) |
//! | rank, select through a [`RankIndex`] | O(1) | O(log *p*) |
//! | set or clear a range, shift | O(*n*) | O(*p*) |
//! | combine or compare two inputs | O(*n*), SIMD | O(*p*), SIMD |
//! | combine *k* inputs | O(*kn*), SIMD, one pass | O(*kp*); for OR, O(all their pages) |
//! | collect *m* offsets | O(*m* + *n*) | O(*m*) if they ascend, else O(*m* log *m*) |
//! | iterate, retain | O(*n* + ones) | O(ones) |
//! | read bytes | O(1), borrowed | O(log *p* + *n*) |
//!
//! # Features
//!
//! - `std` (default): picks the kernels for the processor at run time. Without it the crate needs
//!   only `alloc`, and uses the instructions enabled at compile time.
//! - `serde`: saves a bitmap, with its settings, at the size of its current form, and validates it
//!   on load.
//! - `roaring`: conversions to and from `roaring::RoaringBitmap`. The portable format needs no
//!   feature.
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod bitmap;
mod combine;
mod config;
mod dense;
mod directory;
mod error;
mod field;
mod iter;
pub mod kernel;
mod op;
mod page;
mod portable;
mod range;
mod rank;
mod sparse;
mod view;

pub use crate::bitmap::{Bitmap, CollectBitmap};
pub use config::{Config, Encoding};
pub use error::Error;
pub use field::{Field, FieldOp, Overflow};
pub use iter::{IntoIter, Offsets};
pub use op::Op;
pub use portable::{PortableError, PortableRef};
pub use rank::RankIndex;
pub use view::BitmapRef;

/// The highest bit offset at which a write may start: 2^32 - 1, as in Redis.
pub const MAX_OFFSET: u64 = u32::MAX as u64;

/// The length in bytes to which a write may grow a bitmap: 512 MiB. As in Redis, a field that
/// starts at or below [`MAX_OFFSET`] may end up to 8 bytes further.
pub const MAX_BYTES: usize = 1 << 29;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
