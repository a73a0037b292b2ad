//! The workloads, a module per suite.

#[cfg(feature = "bitmap")]
mod bitmap;
#[cfg(feature = "dict")]
mod dict;
#[cfg(feature = "dispatch")]
mod dispatch;
#[cfg(feature = "hll")]
mod hll;
#[cfg(feature = "kv")]
mod kv;
#[cfg(feature = "quicklist")]
mod quicklist;
#[cfg(feature = "scale")]
mod scale;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "skiplist-zset")]
mod skiplist_zset;
#[cfg(feature = "stream-log")]
mod stream_log;
#[cfg(feature = "waiting")]
mod waiting;

use crate::Board;

/// Runs one crate's rows and records them on the board.
pub type Suite = fn(&mut Board) -> anyhow::Result<()>;

/// Every library suite in this build, under the name that selects it on the command line.
pub const SUITES: &[(&str, Suite)] = &[
    #[cfg(feature = "bitmap")]
    ("bitmap", bitmap::run),
    #[cfg(feature = "hll")]
    ("hll", hll::run),
    #[cfg(feature = "quicklist")]
    ("quicklist", quicklist::run),
    #[cfg(feature = "skiplist-zset")]
    ("skiplist-zset", skiplist_zset::run),
    #[cfg(feature = "skiplist-zset")]
    ("skiplist-zset-growth", skiplist_zset::run_growth),
    #[cfg(feature = "stream-log")]
    ("stream-log", stream_log::run),
    #[cfg(feature = "dict")]
    ("dict", dict::run),
    #[cfg(feature = "kv")]
    ("kv", kv::run),
    #[cfg(feature = "waiting")]
    ("waiting", waiting::run),
    #[cfg(feature = "scale")]
    ("scale", scale::run),
];

/// The suites that run only when they are named. They measure a build without `target-cpu=native`,
/// and all but `dispatch` and `soak` need Redis and Valkey.
pub const NAMED_SUITES: &[(&str, Suite)] = &[
    #[cfg(feature = "dispatch")]
    ("dispatch", dispatch::run),
    #[cfg(feature = "server")]
    ("server", server::run),
    #[cfg(feature = "server")]
    ("server-growth", server::run_growth),
    #[cfg(feature = "server")]
    ("server-memory", server::run_memory),
    #[cfg(feature = "server")]
    ("store", server::run_durability),
    #[cfg(feature = "eviction")]
    ("eviction", server::eviction::run),
    #[cfg(feature = "server")]
    ("store-large", server::run_large),
    #[cfg(feature = "server")]
    ("soak", server::run_soak),
];
