//! Bitwise operations on any mix of forms, a page at a time.
//!
//! Two inputs, and a union of many, have algorithms of their own. Every other case takes the
//! general one.

pub(crate) mod many;
pub(crate) mod pair;
mod union;
