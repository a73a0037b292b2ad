//! Snapshot files: a record for each key, and a seal.

mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;
