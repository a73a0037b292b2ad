//! The tagged encoding of one string or integer. The crate's front page draws it.

use alloc::vec::Vec;

use crate::{Item, parse_int, short, varint};

const LONG_STRING: u8 = 0x57;
const WIDE_INT: u8 = 0x58;
const SHORT_INT: u8 = 0x60;
const TINY_INT: u8 = 0x80;
const SHORT_INT_BIAS: i64 = 4096;

/// A byte string as it is stored.
///
/// Two values made by [`Value::new`] are equal exactly when their bytes are, so a search need not format the integers
/// that it passes. Build `Bytes` directly only for data that is never compared with such values.
///
/// ```
/// use pack::Value;
///
/// assert_eq!(Value::new(b"70000"), Value::Int(70_000));
/// assert_eq!(Value::new(b"007"), Value::Bytes(b"007"));
/// assert_eq!(Value::new(b"70000").encoded_len(), 4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    /// Bytes, stored as they are.
    Bytes(&'a [u8]),
    /// An integer, which stands for its decimal digits.
    Int(i64),
}

impl<'a> Value<'a> {
    /// Picks the form for `bytes`: an integer if [`parse_int`] finds one. O(1).
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        parse_int(bytes).map_or(Self::Bytes(bytes), Self::Int)
    }

    /// The value as bytes. O(1).
    #[inline(always)]
    pub fn to_item(self) -> Item<'a> {
        match self {
            Self::Bytes(bytes) => Item::new(bytes),
            Self::Int(number) => Item::from_int(number),
        }
    }

    /// The number of bytes that the encoded value takes. O(1).
    #[inline]
    pub fn encoded_len(self) -> usize {
        match self {
            Self::Bytes(bytes) if bytes.len() < usize::from(LONG_STRING) => 1 + bytes.len(),
            Self::Bytes(bytes) => 1 + varint::len(bytes.len() as u64) + bytes.len(),
            Self::Int(number) => encode_int(number).1,
        }
    }

    /// Appends the encoded value to `out`. O(its length).
    #[inline]
    pub fn push_to(self, out: &mut Vec<u8>) {
        match self {
            Self::Bytes(bytes) => {
                if bytes.len() < usize::from(LONG_STRING) {
                    out.push(bytes.len() as u8);
                } else {
                    out.push(LONG_STRING);
                    varint::push(out, bytes.len() as u64);
                }
                out.extend_from_slice(bytes);
            }
            Self::Int(number) => {
                let (encoded, len) = encode_int(number);
                if out.capacity() - out.len() >= encoded.len() {
                    // A copy of fixed size is two moves; one of varying size is a call.
                    let end = out.len() + len;
                    out.extend_from_slice(&encoded);
                    out.truncate(end);
                } else {
                    out.extend_from_slice(&encoded[..len]);
                }
            }
        }
    }

    /// Encodes the value at the start of `out` and returns its length. O(that length).
    ///
    /// Returns `None` if `out` is shorter than [`encoded_len`](Self::encoded_len), and may have overwritten it.
    ///
    /// ```
    /// use pack::Value;
    ///
    /// let mut buffer = [0; 4];
    /// assert_eq!(Value::new(b"four").write(&mut buffer), None);
    /// assert_eq!(Value::new(b"one").write(&mut buffer), Some(4));
    /// assert_eq!(Value::read(&mut &buffer[..]), Some(Value::Bytes(b"one")));
    /// ```
    #[inline(always)]
    pub fn write(self, out: &mut [u8]) -> Option<usize> {
        match self {
            Self::Bytes(bytes) => {
                let head = if bytes.len() < usize::from(LONG_STRING) {
                    *out.first_mut()? = bytes.len() as u8;
                    1
                } else {
                    *out.first_mut()? = LONG_STRING;
                    1 + varint::write(&mut out[1..], bytes.len() as u64)?
                };
                short::copy(out.get_mut(head..head + bytes.len())?, bytes);
                Some(head + bytes.len())
            }
            Self::Int(number) => {
                let (encoded, len) = encode_int(number);
                short::copy(out.get_mut(..len)?, &encoded[..len]);
                Some(len)
            }
        }
    }

    /// Decodes a value off the front of `input`. O(1).
    ///
    /// Returns `None`, and leaves `input` alone, if it is empty or the value is truncated.
    #[inline(always)]
    pub fn read(input: &mut &'a [u8]) -> Option<Self> {
        let (&tag, mut rest) = input.split_first()?;
        let value = if tag < LONG_STRING {
            Self::Bytes(rest.split_off(..usize::from(tag))?)
        } else if tag >= TINY_INT {
            Self::Int(i64::from(tag - TINY_INT))
        } else if tag >= SHORT_INT {
            Self::Int(
                i64::from(u16::from_be_bytes([tag - SHORT_INT, *rest.split_off_first()?]))
                    - SHORT_INT_BIAS,
            )
        } else if tag >= WIDE_INT {
            Self::Int(read_wide_int(&mut rest, usize::from(tag - WIDE_INT) + 1)?)
        } else {
            let len = usize::try_from(varint::read(&mut rest)?).ok()?;
            Self::Bytes(rest.split_off(..len)?)
        };
        *input = rest;
        Some(value)
    }

    /// Steps over the value at the front of `input`, with the outcomes of [`read`](Self::read). O(1).
    #[inline]
    pub(crate) fn skip(input: &mut &[u8]) -> Option<()> {
        let tag = *input.first()?;
        let len = match tag {
            ..LONG_STRING => 1 + tag,
            LONG_STRING => return Value::read(input).map(drop),
            WIDE_INT..SHORT_INT => 2 + (tag - WIDE_INT),
            SHORT_INT..TINY_INT => 2,
            TINY_INT.. => 1,
        };
        input.split_off(..usize::from(len)).map(drop)
    }
}

impl<'a> From<Value<'a>> for Item<'a> {
    #[inline(always)]
    fn from(value: Value<'a>) -> Self {
        value.to_item()
    }
}

/// Returns the encoding of `number`, padded, and its true length.
#[inline]
fn encode_int(number: i64) -> ([u8; 9], usize) {
    let (tag, payload, len) = if (0..128).contains(&number) {
        (TINY_INT + number as u8, 0, 1)
    } else if (-SHORT_INT_BIAS..SHORT_INT_BIAS).contains(&number) {
        let biased = number + SHORT_INT_BIAS;
        (SHORT_INT + (biased >> 8) as u8, biased, 2)
    } else {
        let width = (varint::zigzag(number).ilog2() / 8 + 1) as u8;
        (WIDE_INT + width - 1, number, 1 + usize::from(width))
    };
    let mut encoded = [tag; 9];
    encoded[1..].copy_from_slice(&payload.to_le_bytes());
    (encoded, len)
}

#[inline]
fn read_wide_int(input: &mut &[u8], width: usize) -> Option<i64> {
    let word = input.first_chunk::<8>().copied();
    let bytes = input.split_off(..width)?;
    let low = word.map_or_else(
        || bytes.iter().rfold(0, |high, &byte| high << 8 | i64::from(byte)),
        i64::from_le_bytes,
    );
    let spare = 64 - 8 * width;
    Some(low << spare >> spare)
}
