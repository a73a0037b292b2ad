//! Storage: tables of entries, and the values in them.
//!
//! A *deadline* is the time at which a key or a hash field expires: its TTL as a timestamp.

mod database;
mod entry;
mod hasher;
pub(crate) mod reclaim;
mod sample;
mod schedule;
mod usage;
mod value;

pub use database::DatabaseId;
pub(crate) use database::{Database, Footprint, Key};
pub use entry::MAX_KEY_LEN;
pub(crate) use entry::{Content, Entry};
pub use hasher::Hasher;
pub(crate) use hasher::KeyHasher;
pub(crate) use sample::SampleCursors;
pub(crate) use usage::{UsageClock, random};
pub(crate) use value::{Create, Stored, live_fields};
pub use value::{Value, ValueRef};
