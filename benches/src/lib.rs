//! The scoreboard: Redwork's crates measured beside their strongest peers, in one process and on
//! the same data.
//!
//! A [`Race`] takes turns between its contenders, keeps the best lap of each, and fails unless
//! all of them compute the same answer. The figures become a [`Row`] on the [`Board`], which
//! [`report`] turns into the tables and pictures of `docs/performance`.

mod board;
pub mod data;
mod heap;
mod race;
pub mod report;
mod rows;
mod thread;

pub use board::{Board, Filter, OURS, Row, Score, Section, Target, Unit};
pub use heap::heap_growth;
pub use race::{Race, Stopwatch};
pub use rows::{NAMED_SUITES, SUITES, Suite};
pub use thread::pin_to_core;
