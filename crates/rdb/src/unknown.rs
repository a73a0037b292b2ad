//! Types and opcodes that cannot be read, or even read past.

use std::fmt;

use crate::{KeyName, Version};

/// Servers number their types up from 0 and their opcodes down from 255. Vendors' opcodes lie between.
const FIRST_OPCODE: u8 = 64;

/// A type of value or an opcode that this crate does not know.
///
/// The format does not say how long either is, so nothing after it can be read.
///
/// ```
/// let file: &[u8] = b"REDIS0099\xfe\x00\x3c\x03key...";
/// let Some(Err(rdb::Error::Unknown(unknown))) = rdb::Reader::new(file)?.next() else { panic!() };
/// assert_eq!((unknown.byte, unknown.offset), (60, 11));
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unknown {
    /// The number of the type or the opcode.
    pub byte: u8,
    /// Where it stands in the input.
    pub offset: u64,
    /// The input's version, which decides what the number means.
    pub version: Version,
    /// The key of a value in a file.
    pub key: Option<KeyName>,
}

/// Whether `byte` is taken for a type, which in a file is followed by a key.
pub(crate) fn is_type(byte: u8) -> bool {
    byte < FIRST_OPCODE
}

impl Unknown {
    /// What the number means, if that has been published.
    fn meaning(&self) -> Option<&'static str> {
        Some(match (self.version, self.byte) {
            (Version::Redis(10), 246) => "a function of a release candidate of Redis 7.0",
            (Version::Redis(15..), 29..=32 | 242) => "a hash template",
            (Version::Redis(17), 33) => "a Roaring bitmap",
            (Version::Redis(17), 34 | 35) => "a set whose members have deadlines",
            (Version::Redis(17..), 241) => "a key's NO-EVICT flag",
            (Version::Valkey(81..), 23) => "a path hash",
            _ => return None,
        })
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { byte, offset, version, key } = self;
        let kind = if is_type(*byte) { "type" } else { "opcode" };
        write!(f, "{kind} {byte} ({byte:#04x}) of {version}, at byte {offset}")?;
        if let Some(key) = key {
            write!(f, " in {key}")?;
        }
        match self.meaning() {
            Some(meaning) => write!(f, ", is {meaning}, which cannot be read"),
            None if version.is_later() => f.write_str(", is unknown"),
            None => f.write_str(", is unknown: it is a vendor's extension, or the data is damaged"),
        }
    }
}
