//! Redis's protocol and commands, as calls on a Redwork keyspace. This crate does no I/O.
//!
//! ```
//! let mut console = commands::Console::new();
//! for line in commands::Script::new(b"SET visits 41\nincr visits  # any case".as_slice()) {
//!     println!("{}", console.run(&line?.words));
//! }
//! assert_eq!(console.run(&["GET", "visits"]), commands::Value::Bulk(b"42".into()));
//! # Ok::<(), commands::ScriptError>(())
//! ```
//!
//! ```text
//! socket ── Parser ──┐                            ┌── kv::Keyspace
//!                    ├─ words ── Engine ── handler┤
//! script ── Script ──┘             │              └── Reply ── Value ── redis-cli's text
//!                                table
//! ```
//!
//! One [table] gives each command its arity, keys, flags, help and handler. A handler parses
//! its arguments, calls the keyspace and writes straight into the [`Reply`]. The [`Engine`] holds
//! what belongs to clients and not to data: sessions, subscriptions, settings and statistics. A
//! [`Console`] is an engine with one client.

mod args;
mod console;
mod context;
mod engine;
mod error;
mod families;
mod resp;
mod scan;
mod script;
mod setting;
pub mod table;

pub use self::script::{Line, Script, ScriptError};
pub use console::Console;
pub use engine::{
    Batch, ClientId, Engine, Host, LastSave, OutputLimit, Peer, Settings, Status, Storage, Traffic,
};
pub use resp::{Chunk, Limits, Parser, ProtocolError, Reply, Value};
pub use setting::{SettingError, configure, setting_names};

/// The version of Redis whose replies these are.
pub const REDIS_VERSION: &str = "8.8.0";

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
