//! The keyspace, through its public API.

mod bits;
mod effects;
mod expiry;
mod hashes;
mod keys;
mod layers;
mod lists;
mod lists_blocking;
mod reading;
mod sets;
mod sketches;
mod sorting;
mod streams;
mod strings;
mod support;
mod waiting;
mod zset;
