//! Measures encodings on your own data, and reports what takes the room in a dump.
//!
//! ```
//! use lab::{Comparison, Data, Ids, Shape};
//!
//! let ids = Ids::generate(Shape::Rising, 50_000, 1)?;
//! let report = Comparison::new().run(&ids)?;
//! assert!(report.advice().starts_with("Pick dense bitmap"));
//! # Ok::<(), lab::Error>(())
//! ```
//!
//! # Layout
//!
//! ```text
//!  a file -- Reading --+
//!                      +--> data --> a study, with its encodings --> a report --+--> table, CSV, JSON
//!  a seed --- Shape ---+                                                        +--> SVG
//! ```
//!
//! | study | data | compares |
//! |---|---|---|
//! | [`Comparison`] | [`Ids`] | sets, bitmaps and sketches |
//! | | [`Items`] | quicklists of several chunk sizes and compression depths, and `VecDeque` |
//! | | [`Scores`] | packed, classic and blocked sorted sets |
//! | | [`Events`] | streams of several block sizes, and their pending lists |
//! | [`SetsStudy`] | [`IntegerSets`] | bitmaps, `roaring` and a sorted array, with operations between sets |
//! | [`AccuracyStudy`] | random hashes | the bias and error of each sketch and estimator |
//! | [`Replay`] | [`Workload`] | each encoding of the types that the commands touch |
//! | [`TypesStudy`] | [`Records`] | Redis's types |
//! | [`Analyzer`] | an RDB file or a data folder | its keys, and what each could be instead |
//!
//! The built-in encodings are in [`encodings`]. Another is one implementation of [`Encoding`] or
//! [`SetEncoding`].
//!
//! # Bytes
//!
//! They include the allocator's overhead if the program's allocator is a [`Meter`]. They are the same
//! for the same seed within a process, and across processes after [`dict::seed::fix_hash_key`]. The
//! `redwork` program does both.
//!
//! # Costs
//!
//! A study holds its data, and one encoding of it at a time. Each encoding is built once for its size,
//! and again for its times. The analysis of a dump holds one value at a time.

mod accuracy;
mod analysis;
mod comparison;
mod data;
mod encoding;
pub mod encodings;
mod error;
mod heap;
mod input;
mod output;
mod ranking;
mod replay;
mod report;
mod sets;
mod settings;
mod timer;
mod types;

pub use accuracy::{AccuracyReport, AccuracyRow, AccuracyStudy};
pub use analysis::{Analysis, Analyzer, BigKey, Replacement, Saving, Share};
pub use comparison::Comparison;
pub use data::{Data, Events, Ids, Items, MAX_GENERATED, Scores, Shape};
pub use encoding::{Contents, Encoding, Unsuitable};
pub use error::{Error, Place};
pub use heap::Meter;
pub use input::{Header, Reading, Separator, Totals};
pub use output::{Machine, Provenance};
pub use replay::{Latency, Replay, ReplayReport, ReplayRow, Workload};
pub use report::{Measured, Report, Row};
pub use sets::{IntegerSets, SetEncoding, SetOp, SetsMeasured, SetsReport, SetsRow, SetsStudy};
pub use timer::{Timer, Timing};
pub use types::{Keeps, Records, TypesReport, TypesRow, TypesStudy};
pub use {bitmap, dict, hll, kv, quicklist, skiplist_zset, stream_log};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
