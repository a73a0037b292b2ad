//! LEB128 integers: seven bits a byte, low bits first.
//!
//! ```
//! use pack::varint;
//!
//! let mut bytes = Vec::new();
//! varint::push(&mut bytes, 300);
//! varint::push(&mut bytes, varint::zigzag(-1));
//! assert_eq!(bytes, [0xAC, 0x02, 0x01]);
//!
//! let mut input = &bytes[..];
//! assert_eq!(varint::read(&mut input), Some(300));
//! assert_eq!(varint::read(&mut input).map(varint::unzigzag), Some(-1));
//! ```

use alloc::vec::Vec;

/// The most bytes that a `u64` takes.
pub const MAX_LEN: usize = 10;

/// The number of bytes that `number` takes. O(1).
#[inline]
pub const fn len(number: u64) -> usize {
    ((number | 1).ilog2() / 7 + 1) as usize
}

/// Appends `number` to `out`. O(1).
#[inline]
pub fn push(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Writes `number` at the start of `out` and returns its length. O(1).
///
/// Returns `None` if `out` is shorter than [`len`] of `number`, and may have overwritten it.
#[inline]
pub fn write(out: &mut [u8], mut number: u64) -> Option<usize> {
    let mut at = 0;
    while number >= 0x80 {
        *out.get_mut(at)? = number as u8 | 0x80;
        number >>= 7;
        at += 1;
    }
    *out.get_mut(at)? = number as u8;
    Some(at + 1)
}

/// Reads a number off the front of `input`. O(1).
///
/// Returns `None`, and leaves `input` alone, if the number is truncated or does not fit a `u64`.
#[inline]
pub fn read(input: &mut &[u8]) -> Option<u64> {
    let (number, rest) = match **input {
        [low @ ..0x80, ref rest @ ..] => (u64::from(low), rest),
        [low, high @ ..0x80, ref rest @ ..] => (u64::from(low & 0x7F) | u64::from(high) << 7, rest),
        _ => read_long(input)?,
    };
    *input = rest;
    Some(number)
}

fn read_long(input: &[u8]) -> Option<(u64, &[u8])> {
    let mut number = 0;
    for (at, &byte) in input.iter().take(MAX_LEN).enumerate() {
        number |= u64::from(byte & 0x7F) << (7 * at);
        if byte < 0x80 {
            return (at < MAX_LEN - 1 || byte <= 1).then(|| (number, &input[at + 1..]));
        }
    }
    None
}

/// Maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ..., so that small magnitudes make short varints. O(1).
#[inline]
pub const fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

/// The inverse of [`zigzag`]. O(1).
#[inline]
pub const fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}
