//! Lua 5.1 as Redis hosts it: the `redis` table, its conversions and error texts, the `#!lua` line,
//! and `cjson`, `cmsgpack`, `struct` and `bit`. This crate knows no keyspace. A script reaches the
//! outside only through a [`Host`].
//!
//! ```
//! use std::ops::ControlFlow;
//! use script::{Argument, Host, Interpreter, Item, Protocol, Retention};
//!
//! /// Answers every command with 41, and keeps the script's result.
//! struct Fixed(Option<i64>);
//!
//! impl Host for Fixed {
//!     fn call(&mut self, _: &[Argument<'_>], _: Protocol) -> &[u8] {
//!         b":41\r\n"
//!     }
//!
//!     fn reply(&mut self, item: Item<'_>) -> ControlFlow<()> {
//!         if let Item::Integer(value) = item {
//!             self.0 = Some(value);
//!         }
//!         ControlFlow::Continue(())
//!     }
//! }
//!
//! let (mut lua, mut host) = (Interpreter::new(), Fixed(None));
//! let sha = lua.load(b"return redis.call('STRLEN', KEYS[1]) + ARGV[1]", Retention::UntilFlushed)?;
//! lua.run(sha, &[b"name"], &[b"1"], &mut host)?;
//! assert_eq!(host.0, Some(42));
//! # Ok::<(), script::Error>(())
//! ```
//!
//! ```text
//! Interpreter    sources by SHA-1; compiles each once, and starts afresh after a stopped run
//!   sandbox      the globals: read-only proxies, and guards before the stock functions
//!   libraries    redis, cjson, cmsgpack, struct, bit, and replacements for stock functions
//!   convert      RESP into Lua values, and Lua values into reply items
//!     lua        the only `unsafe`: the allocator, the hook, and a stack that never raises
//!       Lua 5.1.5, from `lua-src`, in C
//! ```
//!
//! | call | cost |
//! |---|---|
//! | [`Interpreter::new`] | Allocates nothing. Lua starts with the first script |
//! | [`Interpreter::load`] | A SHA-1 of the source, and a compilation if it is new |
//! | [`Interpreter::run`] | The script, and a copy of each key, argument and reply |

mod convert;
mod error;
mod host;
mod interpreter;
mod libraries;
mod lua;
mod run;
mod sandbox;
mod sha;
mod shebang;

pub use error::{Error, ErrorKind};
pub use host::{Argument, Host, Item, LogLevel, Lookup, Protocol};
pub use interpreter::{Interpreter, Retention};
pub use sha::Sha;
pub use shebang::Flags;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
