//! A decoded reply, and how `redis-cli` prints it.

use std::fmt;
use std::io::{self, BufRead, Read};

use kv::number::parse_int;

use super::words::Quoted;

/// Deeper than any reply, even a script's, and shallow enough for the stack.
const MAX_DEPTH: usize = 256;

/// A reply, decoded. It displays as `redis-cli --no-raw` prints it, without the last line end.
///
/// ```
/// use commands::Value;
///
/// let reply = Value::read(&mut &b"*2\r\n:7\r\n$2\r\nhi\r\n"[..])?;
/// assert_eq!(reply, Value::Array(vec![Value::Integer(7), Value::Bulk(b"hi".into())]));
/// assert_eq!(reply.to_string(), "1) (integer) 7\n2) \"hi\"");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Value {
    /// A status such as `OK`.
    Simple(String),
    /// An error, starting with its code.
    Error(String),
    /// An integer.
    Integer(i64),
    /// A byte string.
    Bulk(Vec<u8>),
    /// RESP3's null, and RESP2's for a missing string.
    Null,
    /// RESP2's null for a missing array.
    NullArray,
    /// An array.
    Array(Vec<Value>),
    /// A RESP3 message that is not a reply, as to a subscriber.
    Push(Vec<Value>),
    /// A RESP3 set.
    Set(Vec<Value>),
    /// A RESP3 map.
    Map(Vec<(Value, Value)>),
    /// A RESP3 double, as text.
    Double(String),
    /// A RESP3 boolean.
    Boolean(bool),
    /// A RESP3 integer of any size, as text.
    BigNumber(String),
    /// RESP3 text for people to read.
    Verbatim(String),
}

impl Value {
    /// Reads one reply.
    pub fn read(input: &mut impl BufRead) -> io::Result<Self> {
        Self::read_nested(input, 0)
    }

    /// Whether this is an error, or holds one as the reply of EXEC can.
    pub fn has_error(&self) -> bool {
        match self {
            Self::Error(_) => true,
            Self::Array(items) => items.iter().any(Self::has_error),
            _ => false,
        }
    }

    fn read_nested(input: &mut impl BufRead, depth: usize) -> io::Result<Self> {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let invalid = || {
            let message = format!("not a RESP reply: {}", Quoted(&line));
            io::Error::new(io::ErrorKind::InvalidData, message)
        };
        let ([marker, body @ .., b'\r', b'\n'], ..MAX_DEPTH) = (&line[..], depth) else {
            return Err(invalid());
        };
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let len = || parse_int(body).and_then(|len| u64::try_from(len).ok()).ok_or_else(invalid);
        let mut item = || Self::read_nested(input, depth + 1);
        Ok(match (marker, body) {
            (b'+', _) => Self::Simple(text(body)),
            (b'-', _) => Self::Error(text(body)),
            (b',', _) => Self::Double(text(body)),
            (b'(', _) => Self::BigNumber(text(body)),
            (b'#', b"t" | b"f") => Self::Boolean(body == b"t"),
            (b':', _) => Self::Integer(parse_int(body).ok_or_else(invalid)?),
            (b'_', b"") | (b'$', b"-1") => Self::Null,
            (b'*', b"-1") => Self::NullArray,
            (b'*', _) => Self::Array((0..len()?).map(|_| item()).collect::<io::Result<_>>()?),
            (b'>', _) => Self::Push((0..len()?).map(|_| item()).collect::<io::Result<_>>()?),
            (b'~', _) => Self::Set((0..len()?).map(|_| item()).collect::<io::Result<_>>()?),
            (b'%', _) => {
                Self::Map((0..len()?).map(|_| Ok((item()?, item()?))).collect::<io::Result<_>>()?)
            }
            (b'$' | b'=', _) => {
                let mut bytes = Vec::new();
                let read = input.take(len()? + 2).read_to_end(&mut bytes)?;
                if read as u64 != len()? + 2 || !bytes.ends_with(b"\r\n") {
                    return Err(invalid());
                }
                bytes.truncate(read - 2);
                match marker {
                    b'$' => Self::Bulk(bytes),
                    _ => Self::Verbatim(text(bytes.get("txt:".len()..).ok_or_else(invalid)?)),
                }
            }
            _ => return Err(invalid()),
        })
    }

    fn spans_lines(&self) -> bool {
        match self {
            Self::Array(items) | Self::Push(items) | Self::Set(items) => {
                items.len() > 1 || items.iter().any(Self::spans_lines)
            }
            Self::Map(pairs) => pairs.len() > 1 || pairs.iter().any(|pair| pair.1.spans_lines()),
            _ => false,
        }
    }

    /// Prints from the current column, and indents the lines after the first by `indent`.
    fn print(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        match self {
            Self::Simple(text) | Self::Verbatim(text) => f.write_str(text),
            Self::Error(text) => write!(f, "(error) {text}"),
            Self::Integer(value) => write!(f, "(integer) {value}"),
            Self::Double(text) => write!(f, "(double) {text}"),
            Self::Boolean(value) => write!(f, "({value})"),
            Self::BigNumber(text) => write!(f, "(big number) {text}"),
            Self::Bulk(bytes) => write!(f, "{}", Quoted(bytes)),
            Self::Null | Self::NullArray => f.write_str("(nil)"),
            Self::Array(items) | Self::Push(items) if items.is_empty() => {
                f.write_str("(empty array)")
            }
            Self::Set(items) if items.is_empty() => f.write_str("(empty set)"),
            Self::Map(pairs) if pairs.is_empty() => f.write_str("(empty hash)"),
            Self::Array(items) | Self::Push(items) => {
                print_numbered(f, indent, ')', items, Self::print)
            }
            Self::Set(items) => print_numbered(f, indent, '~', items, Self::print),
            Self::Map(pairs) => print_numbered(f, indent, '#', pairs, |(key, value), f, indent| {
                key.print(f, indent)?;
                f.write_str(" => ")?;
                if value.spans_lines() {
                    write!(f, "\n{:indent$}", "")?;
                }
                value.print(f, indent)
            }),
        }
    }
}

fn print_numbered<T>(
    f: &mut fmt::Formatter<'_>,
    indent: usize,
    mark: char,
    items: &[T],
    print: impl Fn(&T, &mut fmt::Formatter<'_>, usize) -> fmt::Result,
) -> fmt::Result {
    let width = items.len().ilog10() as usize + 1;
    for (number, item) in (1usize..).zip(items) {
        if number > 1 {
            write!(f, "\n{:indent$}", "")?;
        }
        write!(f, "{number:width$}{mark} ")?;
        print(item, f, indent + width + 2)?;
    }
    Ok(())
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.print(f, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> io::Result<Value> {
        Value::read(&mut text.replace(' ', "\r\n").as_bytes())
    }

    #[test]
    fn numbers_of_long_arrays_are_right_aligned() {
        let text = read(&format!("*10 {}*2 $1 a *0 ", ":1 ".repeat(9))).unwrap().to_string();
        assert!(text.starts_with(" 1) (integer) 1\n"));
        assert!(text.ends_with("\n10) 1) \"a\"\n    2) (empty array)"));
    }

    #[test]
    fn a_map_value_of_several_lines_starts_on_its_own() {
        let text = read("%2 +a ,1.5 +b ~2 _ :2 ").unwrap().to_string();
        assert_eq!(text, "1# a => (double) 1.5\n2# b => \n   1~ (nil)\n   2~ (integer) 2");
    }

    #[test]
    fn damaged_replies_are_refused() {
        for text in ["", "?", "$5 ab ", "*9223372036854775807 ", "=1 a ", &"*1 ".repeat(100_000)] {
            assert!(read(text).is_err(), "{text:.20}");
        }
    }
}
