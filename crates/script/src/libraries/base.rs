//! Stock functions that are replaced, as they are unsafe or Redis changes them.

use std::sync::LazyLock;
use std::time::Instant;

use super::{Functions, return_value};
use crate::lua::{Raise, Result, Scalar, Slot, Stack, Value};

/// Where the registry keeps the stock `next`, and the slower one that reads through proxies.
pub(crate) const STOCK_NEXT: &str = "stock next";
pub(crate) const GUARDED_NEXT: &str = "guarded next";

pub(super) const FUNCTIONS: &Functions = &[
    ("pcall", pcall),
    ("pairs", pairs),
    ("unpack", unpack),
    ("load", load),
    ("loadstring", loadstring),
];

pub(super) const OS_FUNCTIONS: &Functions = &[("clock", clock)];

/// As in Redis, an error of the form `{err = text}` is returned as its text.
fn pcall(stack: &mut Stack<'_>) -> Result<usize> {
    if stack.len() == 0 {
        return Err(Raise::argument(1, "value expected"));
    }
    stack.push(true)?;
    stack.move_top_to(Slot::at(1));
    if stack.call(Slot::at(2), None)? {
        return Ok(stack.len());
    }
    let mut error = stack.top();
    if stack.get(error) == Value::Table {
        let text = stack.push_field(error, "err")?;
        if stack.to_bytes(text).is_some() {
            error = text;
        }
    }
    stack.push(false)?;
    stack.push_copy(error).map(|()| 2)
}

fn pairs(stack: &mut Stack<'_>) -> Result<usize> {
    let table = stack.table_argument(1)?;
    let may_be_proxy = stack.push_metatable(table)?.is_some();
    stack.push_field(Slot::REGISTRY, if may_be_proxy { GUARDED_NEXT } else { STOCK_NEXT })?;
    stack.push_copy(table)?;
    stack.push(Scalar::Nil).map(|()| 3)
}

/// The stock function counts its results in an `int`, which can overflow (CVE-2025-46817).
fn unpack(stack: &mut Stack<'_>) -> Result<usize> {
    let table = stack.table_argument(1)?;
    let first = stack.integer_argument_or(2, 1)? as i32;
    let last = stack.integer_argument_or(3, stack.length_of(table)? as i64)? as i32;
    let count = (i64::from(last) - i64::from(first) + 1).max(0);
    let count = usize::try_from(count).ok().filter(|&count| stack.has_room(count));
    let count = count.ok_or_else(|| Raise::message("too many results to unpack"))?;
    (first..=last).try_for_each(|index| stack.push_element(table, index).map(drop))?;
    Ok(count)
}

fn loadstring(stack: &mut Stack<'_>) -> Result<usize> {
    let source = stack.bytes_argument(1)?;
    let name = stack.bytes_argument(if stack.argument(2).is_nil() { 1 } else { 2 })?;
    if stack.compile(&source, &name)? { Ok(1) } else { failure(stack) }
}

/// The stock function calls the reader in the middle of the parse. This one reads all first.
fn load(stack: &mut Stack<'_>) -> Result<usize> {
    let name = match stack.argument(2).is_nil() {
        true => b"=(load)".to_vec(),
        false => stack.bytes_argument(2)?.into_owned(),
    };
    if stack.argument(1) != Value::Function {
        return Err(stack.wrong_type(1, "function"));
    }
    let mut source = Vec::new();
    loop {
        stack.poll()?;
        stack.truncate(1);
        stack.push_copy(Slot::at(1))?;
        if !stack.call(Slot::at(2), None)? {
            return failure(stack);
        }
        match stack.to_bytes(Slot::at(2)) {
            Some(piece) if !piece.is_empty() => {
                stack.check_memory(source.len() + piece.len())?;
                source.extend_from_slice(&piece);
            }
            None if !stack.argument(2).is_nil() => {
                Raise::message("reader function must return a string").push(stack)?;
                return failure(stack);
            }
            _ => break,
        }
    }
    if stack.compile(&source, &name)? { Ok(1) } else { failure(stack) }
}

/// Returns nil, and the message that is on top.
fn failure(stack: &Stack<'_>) -> Result<usize> {
    let message = stack.top();
    stack.push(Scalar::Nil)?;
    stack.push_copy(message).map(|()| 2)
}

/// Seconds since the first call, for measuring the time between two.
fn clock(stack: &mut Stack<'_>) -> Result<usize> {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    return_value(stack, START.elapsed().as_secs_f64())
}
