//! `cmsgpack`: MessagePack, without its binary and extension types.

use rmp::{Marker, encode};

use super::{Functions, Output, return_value};
use crate::lua::{Raise, Result, Scalar, Slot, Stack, Value, number};

pub(super) const FUNCTIONS: &Functions = &[
    ("pack", pack),
    ("unpack", |stack| unpack(stack, 0, 0)),
    ("unpack_one", |stack| unpack(stack, 1, stack.integer_argument_or(2, 0)? as i32)),
    ("unpack_limit", |stack| {
        unpack(stack, stack.integer_argument(2)? as i32, stack.integer_argument_or(3, 0)? as i32)
    }),
];

/// A table this deep is packed as nil, which also ends a cycle.
const MAX_DEPTH: usize = 16;

fn pack(stack: &mut Stack<'_>) -> Result<usize> {
    if stack.len() == 0 {
        return Err(Raise::argument(0, "MessagePack pack needs input."));
    }
    let mut out = Output::default();
    for at in 1..=stack.len() {
        pack_value(stack, Slot::at(at), 0, &mut out)?;
    }
    return_value(stack, out.bytes.as_slice())
}

// Writing to a vector cannot fail, so the results of `encode` are dropped.
fn pack_value(stack: &mut Stack<'_>, slot: Slot, depth: usize, out: &mut Output) -> Result {
    let value = stack.get(slot);
    out.admit(stack, if let Value::String(bytes) = value { bytes.len() } else { 0 })?;
    let bytes = &mut out.bytes;
    match value {
        Value::Table if depth < MAX_DEPTH => return pack_table(stack, slot, depth + 1, out),
        Value::Boolean(value) => _ = encode::write_bool(bytes, value),
        Value::Number(value) if number::truncate(value) as f64 == value => {
            _ = encode::write_sint(bytes, value as i64);
        }
        Value::Number(value) if f64::from(value as f32) == value => {
            _ = encode::write_f32(bytes, value as f32);
        }
        Value::Number(value) => _ = encode::write_f64(bytes, value),
        Value::String(text) => {
            _ = encode::write_str_len(bytes, text.len() as u32);
            bytes.extend_from_slice(text);
        }
        _ => _ = encode::write_nil(bytes),
    }
    Ok(())
}

/// A table whose keys are just 1 to n is an array, and any other a map.
fn pack_table(stack: &mut Stack<'_>, table: Slot, depth: usize, out: &mut Output) -> Result {
    let (mut len, mut last_index, mut cursor) = (0_u32, 0.0_f64, None);
    while let Some((key, _)) = stack.next_pair(table, &mut cursor)? {
        len += 1;
        last_index = match stack.get(key) {
            Value::Number(index) if index >= 1.0 && index.fract() == 0.0 => last_index.max(index),
            _ => f64::INFINITY,
        };
    }
    if last_index == f64::from(len) {
        _ = encode::write_array_len(&mut out.bytes, len);
        for index in 1..=len as i32 {
            pack_value(stack, stack.push_element(table, index)?, depth, out)?;
            stack.pop();
        }
        return Ok(());
    }
    _ = encode::write_map_len(&mut out.bytes, len);
    let mut cursor = None;
    while let Some((key, value)) = stack.next_pair(table, &mut cursor)? {
        pack_value(stack, key, depth, out)?;
        pack_value(stack, value, depth, out)?;
    }
    Ok(())
}

/// Returns up to `limit` values from `offset` on, after the offset of the next, which is -1 at the
/// end. If both are 0, it returns all values and no offset.
fn unpack(stack: &mut Stack<'_>, limit: i32, offset: i32) -> Result<usize> {
    // A copy, as the stack cannot lend a string while it changes.
    let data = stack.bytes_argument(1)?.into_owned();
    let len = data.len();
    if offset < 0 || limit < 0 {
        return Err(Raise::message(format!(
            "Invalid request to unpack with offset of {offset} and limit of {len}."
        )));
    }
    let mut input = data.get(offset as usize..).ok_or_else(|| {
        Raise::message(format!("Start offset {offset} greater than input length {len}."))
    })?;
    let is_whole = limit == 0 && offset == 0;
    stack.truncate(0);
    while !input.is_empty() && (is_whole || stack.len() < limit as usize) {
        push_value(stack, &mut input)?;
    }
    if !is_whole {
        stack.push(if input.is_empty() { -1.0 } else { (len - input.len()) as f64 })?;
        stack.move_top_to(Slot::at(1));
    }
    Ok(stack.len())
}

/// The start of a value: all of it, or how many parts follow.
enum Head<'a> {
    Scalar(Scalar<'a>),
    Array(usize),
    Map(usize),
}

fn push_value(stack: &mut Stack<'_>, input: &mut &[u8]) -> Result {
    let (len, is_map) = match read_head(input)? {
        Head::Scalar(value) => return stack.push(value),
        Head::Array(len) => (len, false),
        Head::Map(len) => (len, true),
    };
    stack.check_depth()?;
    // The table grows as Redis's does, since that decides what `#` makes of a nil in it.
    let table = stack.push_table(0)?;
    for index in 1..=len {
        if is_map { push_value(stack, input) } else { stack.push(index as f64) }?;
        push_value(stack, input)?;
        stack.set(table)?;
    }
    Ok(())
}

fn read_head<'a>(input: &mut &'a [u8]) -> Result<Head<'a>> {
    let number = |value| Head::Scalar(Scalar::Number(value));
    let string = |input: &mut &'a [u8], len| take(input, len).map(|it| Head::Scalar(it.into()));
    Ok(match Marker::from_u8(read(input, 1)? as u8) {
        Marker::Null => Head::Scalar(Scalar::Nil),
        Marker::True => Head::Scalar(true.into()),
        Marker::False => Head::Scalar(false.into()),
        Marker::FixPos(value) => number(value.into()),
        Marker::FixNeg(value) => number(value.into()),
        Marker::U8 => number(read(input, 1)? as f64),
        Marker::U16 => number(read(input, 2)? as f64),
        Marker::U32 => number(read(input, 4)? as f64),
        Marker::I8 => number((read(input, 1)? as i8).into()),
        Marker::I16 => number((read(input, 2)? as i16).into()),
        Marker::I32 => number((read(input, 4)? as i32).into()),
        // Redis reads both as signed.
        Marker::U64 | Marker::I64 => number(read(input, 8)? as i64 as f64),
        Marker::F32 => number(f32::from_bits(read(input, 4)? as u32).into()),
        Marker::F64 => number(f64::from_bits(read(input, 8)?)),
        Marker::FixStr(len) => string(input, len.into())?,
        Marker::Str8 => read(input, 1).and_then(|len| string(input, len as usize))?,
        Marker::Str16 => read(input, 2).and_then(|len| string(input, len as usize))?,
        Marker::Str32 => read(input, 4).and_then(|len| string(input, len as usize))?,
        Marker::FixArray(len) => Head::Array(len.into()),
        Marker::Array16 => Head::Array(read(input, 2)? as usize),
        Marker::Array32 => Head::Array(read(input, 4)? as usize),
        Marker::FixMap(len) => Head::Map(len.into()),
        Marker::Map16 => Head::Map(read(input, 2)? as usize),
        Marker::Map32 => Head::Map(read(input, 4)? as usize),
        _ => return Err(Raise::message("Bad data format in input.")),
    })
}

fn take<'a>(input: &mut &'a [u8], len: usize) -> Result<&'a [u8]> {
    input.split_off(..len).ok_or_else(|| Raise::message("Missing bytes in input."))
}

/// A big-endian integer of `len` bytes.
fn read(input: &mut &[u8], len: usize) -> Result<u64> {
    Ok(take(input, len)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}
