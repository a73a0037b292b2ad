//! Generators, a file for each family of commands.

pub(crate) mod bitmap;
pub(crate) mod dump;
pub(crate) mod generic;
pub(crate) mod hash;
pub(crate) mod hll;
pub(crate) mod list;
pub(crate) mod pubsub;
pub(crate) mod scripting;
pub(crate) mod server;
pub(crate) mod set;
pub(crate) mod stream;
pub(crate) mod string;
pub(crate) mod zset;

use super::generator::Generator;
use super::random::Placeholder;
use super::rule::Rule;

pub(crate) static FAMILIES: &[&Family] = &[
    &bitmap::FAMILY,
    &dump::FAMILY,
    &generic::FAMILY,
    &hash::FAMILY,
    &hll::FAMILY,
    &list::FAMILY,
    &scripting::FAMILY,
    &server::FAMILY,
    &set::FAMILY,
    &stream::FAMILY,
    &string::FAMILY,
    &zset::FAMILY,
];

pub(crate) struct Family {
    /// What `$key` starts with in its templates.
    pub(crate) key_prefix: &'static str,
    pub(crate) generators: &'static [Generator],
    /// Placeholders of its own, which hide common ones of the same name.
    pub(crate) words: &'static [Placeholder],
    /// Settings that make its values change encoding after a few commands.
    pub(crate) small_encodings: &'static [(&'static str, &'static str)],
    /// What `TYPE` calls the values that [`state`](Self::state) reads.
    pub(crate) type_name: &'static str,
    /// Commands that together show the whole of the value at `$key`.
    pub(crate) state: &'static [(&'static str, Rule)],
    /// Commands that cannot be compared this way, and have tests of their own.
    pub(crate) exempt: &'static [&'static str],
}

impl Family {
    const fn new(key_prefix: &'static str) -> Self {
        Self {
            key_prefix,
            generators: &[],
            words: &[],
            small_encodings: &[],
            type_name: "",
            state: &[],
            exempt: &[],
        }
    }
}

/// What nearly every file of generators needs.
mod prelude {
    pub(super) use commands::Value;

    pub(super) use super::super::generator::draw;
    pub(super) use super::super::random::{Random, Word};
    pub(super) use super::super::rule::{Rule, items, leaves_agree};
    pub(super) use super::Family;
}
