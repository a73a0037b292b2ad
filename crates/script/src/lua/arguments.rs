//! A native function's arguments, converted and refused as Lua's own functions do it.

use std::borrow::Cow;

use super::{Raise, Result, Slot, Stack, Value, number};

impl Value<'_> {
    pub(crate) fn type_name(self) -> &'static str {
        match self {
            Self::Missing => "no value",
            Self::Nil => "nil",
            Self::Boolean(_) => "boolean",
            Self::Number(_) => "number",
            Self::String(_) => "string",
            Self::Null => "userdata",
            Self::Table => "table",
            Self::Function => "function",
            Self::Thread => "thread",
        }
    }

    pub(crate) fn is_nil(self) -> bool {
        matches!(self, Self::Missing | Self::Nil)
    }

    pub(crate) fn is_true(self) -> bool {
        !self.is_nil() && self != Self::Boolean(false)
    }
}

impl Stack<'_> {
    /// A string, or a number as `tostring` formats it.
    #[inline]
    pub(crate) fn to_bytes(&self, slot: Slot) -> Option<Cow<'_, [u8]>> {
        match self.get(slot) {
            Value::String(bytes) => Some(bytes.into()),
            Value::Number(value) => {
                let mut text = Vec::new();
                number::format(value, number::PRECISION, &mut text);
                Some(text.into())
            }
            _ => None,
        }
    }

    /// Argument `at`, which counts from 1.
    #[inline]
    pub(crate) fn argument(&self, at: usize) -> Value<'_> {
        if at > self.len() { Value::Missing } else { self.get(Slot::at(at)) }
    }

    #[cold]
    pub(crate) fn wrong_type(&self, at: usize, expected: &str) -> Raise {
        Raise::argument(at, format!("{expected} expected, got {}", self.argument(at).type_name()))
    }

    #[inline]
    pub(crate) fn bytes_argument(&self, at: usize) -> Result<Cow<'_, [u8]>> {
        self.to_bytes(Slot::at(at)).ok_or_else(|| self.wrong_type(at, "string"))
    }

    #[inline]
    pub(crate) fn number_argument(&self, at: usize) -> Result<f64> {
        self.to_number(Slot::at(at)).ok_or_else(|| self.wrong_type(at, "number"))
    }

    #[inline]
    pub(crate) fn integer_argument(&self, at: usize) -> Result<i64> {
        self.number_argument(at).map(number::truncate)
    }

    /// An integer, or `default` if the argument is nil or left out.
    #[inline]
    pub(crate) fn integer_argument_or(&self, at: usize, default: i64) -> Result<i64> {
        if self.argument(at).is_nil() { Ok(default) } else { self.integer_argument(at) }
    }

    #[inline]
    pub(crate) fn table_argument(&self, at: usize) -> Result<Slot> {
        match self.argument(at) {
            Value::Table => Ok(Slot::at(at)),
            _ => Err(self.wrong_type(at, "table")),
        }
    }
}
