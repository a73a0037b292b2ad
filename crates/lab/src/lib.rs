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
//!  a file -- Reading --+                 +-- Encoding --+             +--> table, CSV, JSON
//!                      +--> Data --> Comparison         +--> Report --+
//!  a seed --- Shape ---+                 +-- Encoding --+             +--> SVG
//!
//!  an RDB file --> Analyzer --> Analysis
//! ```
//!
//! | [`Data`] | holds | is compared as |
//! |---|---|---|
//! | [`Ids`] | IDs or strings | sets, bitmaps and HyperLogLog sketches |
//! | [`Items`] | list items | quicklists of several chunk sizes and compression depths, and `VecDeque` |
//! | [`Scores`] | members with scores | packed, classic and blocked sorted sets |
//! | [`Events`] | entries with fields | streams of several block sizes, and their pending lists |
//!
//! # Costs
//!
//! A comparison holds the data, and one encoding of it at a time. Each encoding is built at least
//! once, and each of its operations then runs for about 40 ms. An analysis holds one value at a time.

mod analysis;
mod comparison;
mod data;
mod encoding;
mod error;
mod events;
mod figures;
mod ids;
mod input;
mod items;
mod report;
mod scores;
mod texts;
mod timer;

pub use analysis::{Analysis, Analyzer, BigKey, Share};
pub use comparison::Comparison;
pub use data::{Data, MAX_GENERATED, Shape};
pub use encoding::{Contents, Encoding, Unsuitable};
pub use error::{Error, Place};
pub use events::Events;
pub use ids::Ids;
pub use input::{Header, Reading, Separator, Totals};
pub use items::Items;
pub use report::{Machine, Measured, Report, Row};
pub use scores::Scores;
pub use timer::{Timer, Timing};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
