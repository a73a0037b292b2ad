//! Packed runs of small strings and integers.
//!
//! A [`Value`] is a byte string as it is stored: the decimal text of an integer becomes that integer. An [`Item`] is the
//! same string as it is read, which is always bytes. A [`Run`] is a sequence of values in one allocation of exactly
//! their size, and a [`Reader`] iterates over the values in any buffer.
//!
//! ```
//! use pack::{Run, Value};
//!
//! let mut run = Run::new();
//! run.extend([Value::new(b"age"), Value::new(b"41")]);
//! assert_eq!(run.as_bytes().len(), 5);
//!
//! let mut reader = run.iter();
//! assert!(reader.seek(Value::new(b"age"), 2).is_some());
//! assert_eq!(reader.next(), Some(Value::Int(41)));
//! assert_eq!(Value::Int(41).to_item(), b"41");
//! ```
//!
//! # Layout
//!
//! The first byte of a value says what follows.
//!
//! ```text
//! 0x00..=0x56  bytes...           a string of 0 to 86 bytes
//! 0x57         varint  bytes...   a longer string
//! 0x58..=0x5F  1 to 8 bytes       an integer, little-endian two's complement
//! 0x60..=0x7F  1 byte             an integer in -4096..4096, high bits in the tag
//! 0x80..=0xFF                     an integer in 0..128
//! ```
//!
//! # Costs
//!
//! | operation | time |
//! |---|---|
//! | decode or skip a value | O(1) |
//! | encode a value | O(its length) |
//! | search or change a run | O(bytes in the run) |
//!
//! # Building blocks
//!
//! The crate also has what packed collections tend to need: [`varint`]s, [`short`] copies and comparisons,
//! [`prefetch`] hints, an allocator's [`size_class`]es, and [`Configured`], which stores settings only if they are not
//! the default.
//!
//! # Features
//!
//! The crate is `no_std` and needs `alloc`. `serde` adds `Bytes`, the serde form of a byte string; `config_header`,
//! which keeps a collection's settings in its serde form; and `Serialize` for [`Item`].

#![no_std]

extern crate alloc;

#[cfg(feature = "serde")]
mod bytes;
#[cfg(feature = "serde")]
pub mod config_header;
mod configured;
mod digits;
mod int;
mod item;
mod reader;
mod run;
mod size_class;
mod value;

pub mod prefetch;
pub mod short;
pub mod varint;

#[cfg(feature = "serde")]
pub use bytes::Bytes;
pub use configured::Configured;
pub use int::parse_int;
pub use item::Item;
pub use reader::Reader;
pub use run::Run;
pub use size_class::size_class;
pub use value::Value;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
