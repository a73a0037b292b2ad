//! The bytes of an entry.
//!
//! ```text
//!  names          [length][name]  [length][name]  ... [name]       varints and raw bytes
//!  plain values   [length][value] [length][value] ... [value]
//!  packed values  [tag][value]    [tag][value]    ... [tag][value] `pack` values
//! ```
//!
//! An entry is its values. If its names are not its block's, they come first, after their count and
//! their length. The index knows where the entry ends, so an entry of one field is read without
//! any parsing.
//!
//! Packed values keep integers in binary, and formatting those as text again doubles the time of a
//! read. So values are packed only where that saves an eighth of the entry.

use pack::{Value, short, varint};

use crate::Error;

/// A number this short stays text even among packed values: it would save two bytes at most.
const MAX_TEXT_DIGITS: usize = 4;

/// The most that comes before a value of under 4 GiB.
const MAX_TAG_BYTES: usize = 6;

/// What an entry's row in the index counts against a byte budget.
pub(super) const ROW_BYTES: usize = 4;

/// How an entry's values are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Plain,
    Packed,
}

/// An encoded list of field names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Names<'a> {
    pub(super) count: usize,
    pub(super) bytes: &'a [u8],
}

impl<'a> Names<'a> {
    /// Reads a list, after its count and length, off the front of `input`.
    #[inline(always)]
    pub(super) fn read(input: &mut &'a [u8]) -> Self {
        let mut read =
            || Some(Self { count: varint::read(input)? as usize, bytes: split_item(input)? });
        read().unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<&'a [u8]> {
        self.count = self.count.checked_sub(1)?;
        if self.count == 0 { Some(self.bytes) } else { split_item(&mut self.bytes) }
    }
}

/// Takes a string, after its length, off the front of `input`.
#[inline(always)]
pub(super) fn split_item<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    /// Returns the length's own bytes and its value, in two registers.
    #[cold]
    fn long_length(input: &[u8]) -> (usize, usize) {
        let mut rest = input;
        let len = varint::read(&mut rest).map_or(usize::MAX, |len| len as usize);
        (input.len() - rest.len(), len)
    }
    let (&first, mut rest) = input.split_first()?;
    let mut len = first.into();
    if first >= 0x80 {
        let head;
        (head, len) = long_length(input);
        rest = input.get(head..)?;
    }
    let item;
    (item, *input) = rest.split_at_checked(len)?;
    Some(item)
}

/// The names and values of an entry to be stored. They may be walked several times.
pub(crate) trait NewFields: Iterator<Item = (Self::Name, Self::Value)> + Clone {
    type Name: AsRef<[u8]>;
    type Value: AsRef<[u8]>;
}

impl<N: AsRef<[u8]>, V: AsRef<[u8]>, I: Iterator<Item = (N, V)> + Clone> NewFields for I {
    type Name = N;
    type Value = V;
}

/// What has to be known of an entry before it is given a block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Measurements {
    pub(super) fields: usize,
    pub(super) name_bytes: usize,
    /// Whether its names are the ones it was measured against.
    pub(super) shares_names: bool,
    /// The bytes of its values as text, each with its length: more than they take in either form.
    pub(super) value_bytes: usize,
    /// The form that suits its values.
    pub(super) form: Form,
}

impl Measurements {
    #[inline(always)]
    pub(super) fn of(fields: impl NewFields, mut shared: Names<'_>) -> Result<Self, Error> {
        let (mut count, mut name_bytes, mut value_bytes, mut packed_bytes) = (0, 0, 0, 0);
        let (mut same, mut last_heads) = (true, (0, 0));
        for (name, value) in fields {
            let (name, value) = (name.as_ref(), value.as_ref());
            last_heads = (varint::len(name.len() as u64), varint::len(value.len() as u64));
            count += 1;
            name_bytes += last_heads.0 + name.len();
            value_bytes += last_heads.1 + value.len();
            packed_bytes += packed(value).encoded_len();
            same = same && shared.next().is_some_and(|own| short::same(own, name));
        }
        if count == 0 {
            return Err(Error::NoFields);
        }
        let plain_bytes = value_bytes - last_heads.1;
        let is_worth_packing =
            plain_bytes.saturating_sub(packed_bytes) > (plain_bytes + ROW_BYTES) / 8;
        Ok(Self {
            fields: count,
            name_bytes: name_bytes - last_heads.0,
            shares_names: same && shared.count == 0,
            value_bytes,
            form: if is_worth_packing { Form::Packed } else { Form::Plain },
        })
    }

    /// The bytes that the names take if they are stored with the entry.
    #[inline]
    pub(super) fn own_names_len(&self) -> usize {
        varint::len(self.fields as u64) + varint::len(self.name_bytes as u64) + self.name_bytes
    }

    /// Writes the names of the measured entry at the start of `out`.
    pub(super) fn write_names(&self, out: &mut [u8], fields: impl NewFields) {
        let mut len = 0;
        for (at, (name, _)) in fields.enumerate() {
            len += write_item(&mut out[len..], name.as_ref(), at + 1 == self.fields);
        }
    }

    /// Writes the measured entry at the start of `out`, and returns its length.
    #[inline(always)]
    pub(super) fn write(&self, out: &mut [u8], fields: impl NewFields, with_names: bool) -> usize {
        let mut len = 0;
        if with_names {
            len += write_length(out, self.fields);
            len += write_length(&mut out[len..], self.name_bytes);
            self.write_names(&mut out[len..], fields.clone());
            len += self.name_bytes;
        }
        for (at, (_, value)) in fields.enumerate() {
            len += write_value(&mut out[len..], value.as_ref(), self.form, at + 1 == self.fields);
        }
        len
    }
}

#[inline(always)]
fn packed(value: &[u8]) -> Value<'_> {
    if value.len() <= MAX_TEXT_DIGITS { Value::Bytes(value) } else { Value::new(value) }
}

#[inline(always)]
fn write_length(out: &mut [u8], len: usize) -> usize {
    varint::write(out, len as u64).expect("the entry was measured")
}

#[inline(always)]
fn write_item(out: &mut [u8], item: &[u8], is_last: bool) -> usize {
    let head = if is_last { 0 } else { write_length(out, item.len()) };
    short::copy(&mut out[head..head + item.len()], item);
    head + item.len()
}

#[inline(always)]
fn write_value(out: &mut [u8], value: &[u8], form: Form, is_last: bool) -> usize {
    match form {
        Form::Plain => write_item(out, value, is_last),
        Form::Packed => packed(value).write(out).expect("the entry was measured"),
    }
}

/// Writes the values into `room`, which is under 4 GiB, in one pass, if they fit it even as text
/// and have just these `names`. Returns their length.
#[inline(always)]
pub(super) fn write_values(
    room: &mut [u8],
    fields: impl NewFields,
    mut names: Names<'_>,
    form: Form,
) -> Option<usize> {
    let (mut len, mut spare) = (0, room.len());
    for (name, value) in fields {
        let value = value.as_ref();
        spare = spare.checked_sub(value.len() + MAX_TAG_BYTES)?;
        if !short::same(names.next()?, name.as_ref()) {
            return None;
        }
        len += write_value(&mut room[len..], value, form, names.count == 0);
    }
    (names.count == 0).then_some(len)
}
