//! Tests of the public interface.

mod accuracy;
mod compact;
mod datasketches;
mod exa;
mod memory;
mod merge;
mod model;
mod redis_bytes;
#[cfg(feature = "serde")]
mod serde;
mod support;
mod vocabulary;
