//! A safe wrapper around Lua's C API.
//!
//! Lua raises an error with `longjmp`, which must not skip a Rust frame that has anything to drop.
//! So no method of [`Stack`] lets Lua raise one:
//!
//! - Types, keys and room on the stack are checked before each call, and metamethods are never run.
//! - The allocator refuses a block only while Lua's own code is running. For a method of `Stack` it
//!   notes that the limit has been passed, and the next method fails.
//! - A script cannot make a finalizer, so a step of the collector runs no code.
//!
//! A native function returns a [`Raise`], and the error is raised once its frames are gone.

mod arguments;
mod fields;
#[allow(unsafe_code)]
mod native;
pub(crate) mod number;
mod raise;
#[allow(unsafe_code)]
mod stack;
#[allow(unsafe_code)]
mod state;

pub(crate) use native::{Guard, Native};
pub(crate) use raise::{Raise, Result};
pub(crate) use stack::{Scalar, Slot, Stack, Value};
pub(crate) use state::{State, StopReason};
