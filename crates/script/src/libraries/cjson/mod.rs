//! `cjson`, and its settings.
//!
//! No JSON crate fits: strings here are any bytes, numbers may be hexadecimal or infinite, and
//! scripts see the text of errors.

mod decode;
mod encode;

use super::{Functions, define, register};
use crate::lua::{Raise, Result, Scalar, Stack, Value, number};

/// The field of a metatable that marks a table as an array, even when it is empty.
const ARRAY_MARK: &str = "__is_cjson_array";

const FUNCTIONS: &Functions = &[
    ("encode", encode::encode),
    ("decode", decode::decode),
    ("new", new),
    ("encode_sparse_array", |stack| {
        configure(stack, 3, |stack, it| {
            switch(stack, 1, &mut it.sparse_as_object)?;
            integer(stack, 2, 0, i32::MAX, &mut it.sparse_ratio)?;
            integer(stack, 3, 0, i32::MAX, &mut it.sparse_safe_len)
        })
    }),
    ("encode_max_depth", |stack| {
        configure(stack, 1, |stack, it| integer(stack, 1, 1, i32::MAX, &mut it.encode_depth))
    }),
    ("decode_max_depth", |stack| {
        configure(stack, 1, |stack, it| integer(stack, 1, 1, i32::MAX, &mut it.decode_depth))
    }),
    ("encode_number_precision", |stack| {
        let max = number::PRECISION as i32;
        configure(stack, 1, |stack, it| integer(stack, 1, 1, max, &mut it.precision))
    }),
    ("encode_keep_buffer", |stack| {
        configure(stack, 1, |stack, it| switch(stack, 1, &mut it.keeps_buffer))
    }),
    ("encode_invalid_numbers", |stack| configure(stack, 1, encode_invalid_numbers)),
    ("decode_invalid_numbers", |stack| {
        configure(stack, 1, |stack, it| switch(stack, 1, &mut it.decodes_invalid_numbers))
    }),
    ("decode_array_with_array_mt", |stack| {
        configure(stack, 1, |stack, it| switch(stack, 1, &mut it.marks_arrays))
    }),
];

#[derive(Clone, Copy)]
pub(crate) struct JsonSettings {
    /// Whether an array that is too sparse becomes an object, instead of an error.
    sparse_as_object: bool,
    /// An array is too sparse if it is longer than this many times its values, unless this is 0.
    sparse_ratio: usize,
    /// An array no longer than this is never too sparse.
    sparse_safe_len: usize,
    encode_depth: usize,
    decode_depth: usize,
    precision: usize,
    /// A hint about allocation, which changes no result.
    keeps_buffer: bool,
    non_finite: NonFinite,
    decodes_invalid_numbers: bool,
    marks_arrays: bool,
}

/// What becomes of NaN and the infinities, which JSON lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NonFinite {
    Refused,
    Written,
    Null,
}

impl Default for JsonSettings {
    fn default() -> Self {
        Self {
            sparse_as_object: false,
            sparse_ratio: 2,
            sparse_safe_len: 10,
            encode_depth: 1000,
            decode_depth: 1000,
            precision: number::PRECISION,
            keeps_buffer: true,
            non_finite: NonFinite::Refused,
            decodes_invalid_numbers: true,
            marks_arrays: false,
        }
    }
}

/// Pushes a copy of the library, whose settings are those at `index` in the run.
pub(super) fn push(stack: &mut Stack<'_>, index: usize) -> Result {
    let table = stack.push_table(0)?;
    register(stack, table, FUNCTIONS, index)?;
    define(stack, table, "null", Scalar::Null)?;
    define(stack, table, "_NAME", "cjson")?;
    define(stack, table, "_VERSION", "2.1.0")
}

fn new(stack: &mut Stack<'_>) -> Result<usize> {
    let mut all = stack.run()?.json.borrow_mut();
    let index = all.len().max(1);
    stack.check_memory(index * size_of::<JsonSettings>())?;
    all.resize(index + 1, JsonSettings::default());
    push(stack, index).map(|()| 1)
}

/// The settings of the copy whose function is running.
fn settings(stack: &Stack<'_>) -> Result<JsonSettings> {
    Ok(stack.run()?.json.borrow().get(stack.tag()).copied().unwrap_or_default())
}

/// The settings, for a function that takes just one argument.
fn settings_for_one_argument(stack: &Stack<'_>) -> Result<JsonSettings> {
    if stack.len() == 1 { settings(stack) } else { Err(Raise::argument(1, "expected 1 argument")) }
}

/// Runs a function that takes up to `count` new values, and pushes as many current ones.
fn configure(
    stack: &mut Stack<'_>,
    count: usize,
    change: impl FnOnce(&Stack<'_>, &mut JsonSettings) -> Result,
) -> Result<usize> {
    if stack.len() > count {
        return Err(Raise::argument(count + 1, "found too many arguments"));
    }
    (stack.len()..count).try_for_each(|_| stack.push(Scalar::Nil))?;
    let (mut all, index) = (stack.run()?.json.borrow_mut(), stack.tag());
    if all.len() <= index {
        all.resize(index + 1, JsonSettings::default());
    }
    change(stack, &mut all[index]).map(|()| count)
}

fn integer(stack: &Stack<'_>, at: usize, min: i32, max: i32, setting: &mut usize) -> Result {
    let value = stack.integer_argument_or(at, *setting as i64)?;
    if !(min.into()..=max.into()).contains(&value) {
        return Err(Raise::argument(1, format!("expected integer between {min} and {max}")));
    }
    *setting = value as usize;
    stack.push(value as f64)
}

fn switch(stack: &Stack<'_>, at: usize, setting: &mut bool) -> Result {
    match stack.argument(at) {
        Value::Nil => {}
        Value::Boolean(value) => *setting = value,
        _ => match &*stack.bytes_argument(at)? {
            word @ (b"on" | b"off") => *setting = word == b"on",
            other => {
                let why = format!("invalid option '{}'", String::from_utf8_lossy(other));
                return Err(Raise::argument(at, why));
            }
        },
    }
    stack.push(*setting)
}

fn encode_invalid_numbers(stack: &Stack<'_>, settings: &mut JsonSettings) -> Result {
    if let (Value::String(b"null"), _) | (Value::Nil, NonFinite::Null) =
        (stack.argument(1), settings.non_finite)
    {
        settings.non_finite = NonFinite::Null;
        return stack.push("null");
    }
    let mut is_on = settings.non_finite == NonFinite::Written;
    switch(stack, 1, &mut is_on)?;
    settings.non_finite = if is_on { NonFinite::Written } else { NonFinite::Refused };
    Ok(())
}
