//! `cjson.encode`.

use super::{ARRAY_MARK, JsonSettings, NonFinite, settings_for_one_argument};
use crate::libraries::{Output, return_value};
use crate::lua::{Raise, Result, Slot, Stack, Value, number};

/// A long string is written in pieces, as its escapes may take six times the room.
const PIECE_LEN: usize = 4096;

struct Encoder {
    settings: JsonSettings,
    out: Output,
    depth: usize,
}

pub(super) fn encode(stack: &mut Stack<'_>) -> Result<usize> {
    let settings = settings_for_one_argument(stack)?;
    let mut encoder = Encoder { settings, out: Output::default(), depth: 0 };
    encoder.out.bytes.reserve(256);
    encoder.value(stack, Slot::at(1))?;
    return_value(stack, encoder.out.bytes.as_slice())
}

impl Encoder {
    fn write(&mut self, text: &str) {
        self.out.bytes.extend_from_slice(text.as_bytes());
    }

    fn value(&mut self, stack: &mut Stack<'_>, slot: Slot) -> Result {
        self.out.admit(stack, 0)?;
        if stack.get(slot) != Value::Table {
            return self.scalar(stack, slot);
        }
        self.depth += 1;
        match self.array_len(stack, slot)? {
            Some(len) => self.array(stack, slot, len),
            None => self.object(stack, slot),
        }?;
        self.depth -= 1;
        Ok(())
    }

    fn scalar(&mut self, stack: &Stack<'_>, slot: Slot) -> Result {
        match stack.get(slot) {
            Value::String(bytes) => return self.string(stack, bytes),
            Value::Number(value) => return self.number(value),
            Value::Boolean(value) => self.write(if value { "true" } else { "false" }),
            Value::Nil | Value::Null => self.write("null"),
            other => return Err(error(other, "type not supported")),
        }
        Ok(())
    }

    /// Checks the depth of `table`, and returns its length if it is to be written as an array.
    fn array_len(&self, stack: &mut Stack<'_>, table: Slot) -> Result<Option<usize>> {
        if self.depth > self.settings.encode_depth {
            let text = format!("Cannot serialise, excessive nesting ({})", self.depth);
            return Err(Raise::message(text));
        }
        stack.check_depth()?;
        let top = stack.len();
        if let Some(metatable) = stack.push_metatable(table)? {
            let mark = stack.push_field(metatable, ARRAY_MARK)?;
            let is_marked = stack.get(mark).is_true();
            stack.truncate(top);
            if is_marked {
                return stack.length_of(table).map(Some);
            }
        }
        let (mut values, mut len, mut cursor) = (0_usize, 0, None);
        while let Some((key, _)) = stack.next_pair(table, &mut cursor)? {
            match stack.get(key) {
                Value::Number(index) if index >= 1.0 && f64::from(index as i32) == index => {
                    (values, len) = (values + 1, len.max(index as usize));
                }
                _ => {
                    stack.truncate(top);
                    return Ok(None);
                }
            }
        }
        let JsonSettings { sparse_ratio: ratio, sparse_safe_len: safe_len, .. } = self.settings;
        let is_sparse = ratio > 0 && len > values.saturating_mul(ratio) && len > safe_len;
        if is_sparse && !self.settings.sparse_as_object {
            return Err(error(Value::Table, "excessively sparse array"));
        }
        Ok((len > 0 && !is_sparse).then_some(len))
    }

    fn array(&mut self, stack: &mut Stack<'_>, table: Slot, len: usize) -> Result {
        self.write("[");
        for index in 1..=len as i32 {
            self.write(if index > 1 { "," } else { "" });
            self.value(stack, stack.push_element(table, index)?)?;
            stack.pop();
        }
        self.write("]");
        Ok(())
    }

    fn object(&mut self, stack: &mut Stack<'_>, table: Slot) -> Result {
        self.write("{");
        let (mut separator, mut cursor) = ("", None);
        while let Some((key, value)) = stack.next_pair(table, &mut cursor)? {
            self.write(std::mem::replace(&mut separator, ","));
            self.key(stack, key)?;
            self.value(stack, value)?;
        }
        self.write("}");
        Ok(())
    }

    fn key(&mut self, stack: &Stack<'_>, slot: Slot) -> Result {
        match stack.get(slot) {
            Value::String(bytes) => self.string(stack, bytes)?,
            Value::Number(value) => {
                self.write("\"");
                self.number(value)?;
                self.write("\"");
            }
            other => return Err(error(other, "table key must be a number or string")),
        }
        self.write(":");
        Ok(())
    }

    fn number(&mut self, value: f64) -> Result {
        match self.settings.non_finite {
            NonFinite::Refused if !value.is_finite() => {
                return Err(error(Value::Number(value), "must not be NaN or Inf"));
            }
            NonFinite::Null if !value.is_finite() => self.write("null"),
            _ if value.is_nan() => self.write("nan"),
            _ => number::format(value, self.settings.precision, &mut self.out.bytes),
        }
        Ok(())
    }

    fn string(&mut self, stack: &Stack<'_>, bytes: &[u8]) -> Result {
        self.write("\"");
        for piece in bytes.chunks(PIECE_LEN) {
            self.out.admit(stack, piece.len())?;
            for &byte in piece {
                match byte {
                    b'"' | b'\\' | b'/' => self.out.bytes.extend([b'\\', byte]),
                    0x08 => self.write("\\b"),
                    b'\t' => self.write("\\t"),
                    b'\n' => self.write("\\n"),
                    0x0c => self.write("\\f"),
                    b'\r' => self.write("\\r"),
                    ..0x20 | 0x7f => self.write(&format!("\\u{byte:04x}")),
                    _ => self.out.bytes.push(byte),
                }
            }
        }
        self.write("\"");
        Ok(())
    }
}

fn error(value: Value<'_>, why: &str) -> Raise {
    Raise::message(format!("Cannot serialise {}: {why}", value.type_name()))
}
