//! `struct`: values laid out as in a C struct, on a 64-bit little-endian machine.

use super::{Functions, return_value};
use crate::convert::until_nul;
use crate::lua::{Raise, Result, Scalar, Stack, number};

pub(super) const FUNCTIONS: &Functions = &[("pack", pack), ("unpack", unpack), ("size", size)];

const MAX_INTEGER_SIZE: usize = 32;
/// What `!` means without a number.
const NATIVE_ALIGNMENT: usize = 8;

/// A reader of a format string.
struct Format<'a> {
    unread: &'a [u8],
    is_big_endian: bool,
    alignment: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Signed,
    Unsigned,
    Float,
    Double,
    Padding,
    /// `c`. Of size 0, it is as long as its value, or as the field before it says.
    Chars,
    /// `s`, which ends with a NUL.
    Terminated,
}

impl<'a> Format<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self { unread: until_nul(text), is_big_endian: false, alignment: 1 }
    }

    /// The next field, where it starts if the one before ends at `offset`, and its size.
    fn next(&mut self, offset: usize) -> Result<Option<(Field, usize, usize)>> {
        while let Some(&option) = self.unread.split_off_first() {
            let integer = if option.is_ascii_lowercase() { Field::Signed } else { Field::Unsigned };
            let (field, size) = match option {
                b'b' | b'B' => (integer, 1),
                b'h' | b'H' => (integer, 2),
                b'l' | b'L' | b'T' => (integer, 8),
                b'i' | b'I' => (integer, self.integer_size()?),
                b'f' => (Field::Float, 4),
                b'd' => (Field::Double, 8),
                b'x' => (Field::Padding, 1),
                b'c' => (Field::Chars, self.number_or(1)?),
                b's' => (Field::Terminated, 0),
                _ => {
                    self.control(option)?;
                    continue;
                }
            };
            let mask = if field == Field::Chars { 0 } else { size.clamp(1, self.alignment) - 1 };
            return Ok(Some((field, offset + ((mask + 1 - (offset & mask)) & mask), size)));
        }
        Ok(None)
    }

    fn control(&mut self, option: u8) -> Result {
        match option {
            b' ' => {}
            b'<' | b'>' => self.is_big_endian = option == b'>',
            b'!' => match self.number_or(NATIVE_ALIGNMENT)? {
                alignment if alignment.is_power_of_two() => self.alignment = alignment,
                other => {
                    return Err(Raise::message(format!("alignment {other} is not a power of 2")));
                }
            },
            _ => {
                let why = format!("invalid format option '{}'", char::from(option));
                return Err(Raise::argument(1, why));
            }
        }
        Ok(())
    }

    fn integer_size(&mut self) -> Result<usize> {
        match self.number_or(4)? {
            size @ ..=MAX_INTEGER_SIZE => Ok(size),
            size => Err(Raise::message(format!(
                "integral size {size} is larger than limit of {MAX_INTEGER_SIZE}"
            ))),
        }
    }

    fn number_or(&mut self, default: usize) -> Result<usize> {
        let len = self.unread.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let Some(digits @ [_, ..]) = self.unread.split_off(..len) else { return Ok(default) };
        let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<i32>().ok());
        number.map(|number| number as usize).ok_or_else(|| Raise::message("integral size overflow"))
    }
}

fn pack(stack: &mut Stack<'_>) -> Result<usize> {
    // Redis reports an argument that is left out as nil.
    stack.push(Scalar::Nil)?;
    let text = stack.bytes_argument(1)?;
    let (mut format, mut out, mut at) = (Format::new(&text), Vec::new(), 1);
    while let Some((field, start, size)) = format.next(out.len())? {
        stack.check_memory(start)?;
        out.resize(start, 0);
        at += usize::from(field != Field::Padding);
        let bits = match field {
            Field::Padding => 0,
            Field::Signed | Field::Unsigned => match stack.number_argument(at)? {
                negative @ ..0.0 => number::truncate(negative) as u64,
                other => other as u64,
            },
            Field::Float => (stack.number_argument(at)? as f32).to_bits().into(),
            Field::Double => stack.number_argument(at)?.to_bits(),
            Field::Chars | Field::Terminated => {
                let bytes = stack.bytes_argument(at)?;
                let bytes = if size == 0 { Some(&*bytes) } else { bytes.get(..size) };
                // As in Redis, the error names the argument after it.
                out.extend(bytes.ok_or_else(|| Raise::argument(at + 1, "string too short"))?);
                out.extend((field == Field::Terminated).then_some(0));
                continue;
            }
        };
        out.extend(bits.to_le_bytes().into_iter().chain(std::iter::repeat(0)).take(size));
        if format.is_big_endian {
            out[start..].reverse();
        }
    }
    return_value(stack, out.as_slice())
}

/// Returns the values, and then the position after them.
fn unpack(stack: &mut Stack<'_>) -> Result<usize> {
    let (text, data) = (stack.bytes_argument(1)?, stack.bytes_argument(2)?);
    let position = stack.integer_argument_or(3, 1)?;
    if position == 0 {
        return Err(Raise::argument(3, "offset must be 1 or greater"));
    }
    let too_short = || Raise::argument(2, "data string too short");
    let mut offset = usize::try_from(position).map_err(|_| too_short())? - 1;
    let (mut format, mut values) = (Format::new(&text), Vec::new());
    while let Some((field, start, mut size)) = format.next(offset)? {
        let rest = data.get(start..).ok_or_else(too_short)?;
        if field == Field::Terminated {
            let len = rest.iter().position(|&byte| byte == 0);
            size = len.ok_or_else(|| Raise::message("unfinished string in data"))? + 1;
        } else if field == Field::Chars && size == 0 {
            let Some(Scalar::Number(len)) = values.pop() else {
                return Err(Raise::message("format 'c0' needs a previous size"));
            };
            size = number::truncate(len) as usize;
        }
        let bytes = rest.get(..size).ok_or_else(too_short)?;
        offset = start + size;
        let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = || match format.is_big_endian {
            true => bytes.iter().fold(0, append),
            false => bytes.iter().rfold(0, append),
        };
        let unused_bits = 64 - 8 * size.clamp(1, 8);
        values.push(match field {
            Field::Padding => continue,
            Field::Signed => Scalar::Number(((bits() << unused_bits) as i64 >> unused_bits) as f64),
            Field::Unsigned => Scalar::Number(bits() as f64),
            Field::Float => Scalar::Number(f32::from_bits(bits() as u32).into()),
            Field::Double => Scalar::Number(f64::from_bits(bits())),
            Field::Chars => Scalar::String(bytes),
            Field::Terminated => Scalar::String(&bytes[..size - 1]),
        });
        if !stack.has_room(values.len() + 1) {
            return Err(Raise::message("stack overflow (too many results)"));
        }
    }
    values.push(Scalar::Number((offset + 1) as f64));
    values.iter().try_for_each(|&value| stack.push(value)).map(|()| values.len())
}

fn size(stack: &mut Stack<'_>) -> Result<usize> {
    let text = stack.bytes_argument(1)?;
    let (mut format, mut len) = (Format::new(&text), 0);
    while let Some(field) = format.next(len)? {
        len = match field {
            (Field::Terminated, ..) => {
                return Err(Raise::argument(1, "option 's' has no fixed size"));
            }
            (Field::Chars, _, 0) => {
                return Err(Raise::argument(1, "option 'c0' has no fixed size"));
            }
            (_, start, size) => start + size,
        };
    }
    return_value(stack, len as f64)
}
