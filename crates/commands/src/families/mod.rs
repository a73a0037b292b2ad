//! The commands, a module for each data type or topic.

mod bitmap;
mod connection;
mod dump;
mod generic;
mod hash;
mod hll;
mod list;
mod pubsub;
mod random_count;
#[cfg(feature = "script")]
mod scripting;
mod server;
mod set;
mod stream;
mod string;
mod transaction;
mod zset;

#[cfg(feature = "script")]
pub(crate) use scripting::Scripts;

use crate::table::Family;

/// In the order of the manual.
pub(crate) static FAMILIES: &[&Family] = &[
    &bitmap::FAMILY,
    &hll::FAMILY,
    &list::FAMILY,
    &zset::FAMILY,
    &stream::FAMILY,
    &string::FAMILY,
    &hash::FAMILY,
    &set::FAMILY,
    &generic::FAMILY,
    &dump::FAMILY,
    &transaction::FAMILY,
    #[cfg(feature = "script")]
    &scripting::FAMILY,
    &pubsub::FAMILY,
    &connection::FAMILY,
    &server::FAMILY,
];

/// What nearly every family needs.
mod prelude {
    pub(super) use crate::args::Args;
    pub(super) use crate::context::Context;
    pub(super) use crate::error::{Error, Result};
    pub(super) use crate::resp::Reply;
    pub(super) use crate::setting::Setting;
    pub(super) use crate::table::{Command, Family, Keys};
}
