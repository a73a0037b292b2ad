//! The RDB files and `DUMP` payloads of Redis and Valkey, to and from a [`kv::Keyspace`].
//!
//! ```
//! use rdb::{Export, Import, Version};
//!
//! let mut ours = kv::Keyspace::new();
//! ours.string("greeting").set("hello")?;
//!
//! // A file that Redis and Valkey both load.
//! let mut file = Vec::new();
//! Export::new(&mut ours, Version::COMMON)?.write(&mut file)?;
//!
//! let mut copy = kv::Keyspace::new();
//! Import::new().run(&file[..], &mut copy)?;
//! assert_eq!(copy.snapshot(), ours.snapshot());
//! # Ok::<(), rdb::Error>(())
//! ```
//!
//! # Layout
//!
//! ```text
//! file      REDIS0014 or VALKEY080 | properties | database | database ... | 0xff | CRC-64
//! database  0xfe number | key | key ...
//! key       [0xfc deadline] type name value
//! payload   type value | version | CRC-64
//! ```
//!
//! A value is a string, a run of strings, or a string that holds one of the server's packed
//! containers: a listpack, an intset, or in older files a ziplist or a zipmap. [`Encoding`] lists
//! them, and [`Version`] and [`Dialect`] say which servers read what. A later version is read up to
//! the first type or opcode that is [`Unknown`].
//!
//! # Costs
//!
//! | to | use | memory beyond the keyspace |
//! |---|---|---|
//! | load a file | [`Import`] | one string of the file, or one group's pending entries |
//! | look through a file | [`Reader`] | one value |
//! | write a file | [`Export`] | a snapshot, and one string |
//! | move one value | [`dump`], [`restore`] | its payload |
//!
//! Time is linear, but for sorting a sorted set. Everything that is read is checked, no input causes
//! a panic, and memory is taken for bytes that have arrived, never for a length that is declared.

mod decode;
mod dialect;
mod encode;
mod encoding;
mod error;
mod export;
mod format;
mod import;
mod key_name;
mod payload;
mod reader;
mod repair;
mod unknown;
mod unsupported;
mod version;

pub use dialect::Dialect;
pub use encoding::Encoding;
pub use error::{Error, Result};
pub use export::Export;
pub use import::{Import, Imported};
pub use key_name::KeyName;
pub use payload::{dump, dump_lossy, restore};
pub use reader::{Entry, Part, Reader};
pub use repair::Repair;
pub use unknown::Unknown;
pub use unsupported::{Content, Unsupported};
pub use version::{Feature, Loss, Version};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
