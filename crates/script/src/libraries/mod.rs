//! The functions for scripts that are written in Rust.

pub(crate) mod base;
mod bit;
mod cjson;
mod cmsgpack;
mod random;
mod redis;
mod structs;

pub(crate) use cjson::JsonSettings;
pub(crate) use random::Lrand48;

use crate::lua::{Native, Result, Scalar, Slot, Stack};

/// The globals that [`open`] adds as tables.
pub(crate) const NAMES: &[&str] = &["redis", "cjson", "cmsgpack", "struct", "bit", "os"];

/// How many values an encoder writes between two polls of the host.
const POLL_VALUES: usize = 4096;

type Functions = [(&'static str, Native)];

/// Adds the libraries to `globals`, and replaces some stock functions there.
pub(crate) fn open(stack: &mut Stack<'_>, globals: Slot) -> Result {
    register(stack, globals, base::FUNCTIONS, 0)?;
    let math = stack.push_field(globals, "math")?;
    register(stack, math, random::FUNCTIONS, 0)?;
    stack.pop();

    redis::push(stack)?;
    stack.set_field(globals, "redis")?;
    cjson::push(stack, 0)?;
    stack.set_field(globals, "cjson")?;
    for (name, functions) in [
        ("cmsgpack", cmsgpack::FUNCTIONS),
        ("struct", structs::FUNCTIONS),
        ("bit", bit::FUNCTIONS),
        ("os", base::OS_FUNCTIONS),
    ] {
        let library = stack.push_table(0)?;
        register(stack, library, functions, 0)?;
        stack.set_field(globals, name)?;
    }
    Ok(())
}

/// Puts `functions` into `table`, each with `tag`.
pub(crate) fn register(
    stack: &mut Stack<'_>,
    table: Slot,
    functions: &Functions,
    tag: usize,
) -> Result {
    functions.iter().try_for_each(|&(name, function)| {
        stack.push_native(function, tag)?;
        stack.set_field(table, name)
    })
}

/// Sets `table[name]`.
pub(crate) fn define<'s>(
    stack: &mut Stack<'_>,
    table: Slot,
    name: &str,
    value: impl Into<Scalar<'s>>,
) -> Result {
    stack.push(value)?;
    stack.set_field(table, name)
}

/// Pushes a function's only result.
#[inline]
fn return_value<'s>(stack: &Stack<'_>, value: impl Into<Scalar<'s>>) -> Result<usize> {
    stack.push(value).map(|()| 1)
}

/// What an encoder has written. A table can refer to another many times, so a small value can have a
/// huge encoding, and the limits on memory and time have to be checked while it is written.
#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    values: usize,
}

impl Output {
    /// Call this before each value, with a bound on the length of a string's encoding.
    #[inline]
    fn admit(&mut self, stack: &Stack<'_>, len: usize) -> Result {
        self.values += 1;
        if self.values.is_multiple_of(POLL_VALUES) {
            stack.poll()?;
        }
        stack.check_memory(self.bytes.len().saturating_add(len))
    }
}
