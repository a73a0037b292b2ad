//! The keyspace, through its public API.

mod bits;
mod computed;
mod effects;
mod eviction;
mod expiry;
mod hashes;
mod keys;
mod layers;
mod lists;
mod lists_blocking;
mod mass_expiry;
mod reading;
mod removal;
mod sets;
mod sketches;
mod sorting;
mod streams;
mod strings;
mod support;
mod timers;
mod transactions;
mod undone_memory;
mod waiting;
mod zset;
