//! What can go wrong.

use std::io;

use kv::stream_log::Id;

use crate::{KeyName, Loss, Unknown, Unsupported, Version};

/// The result of reading or writing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file or a payload could not be read or written.
///
/// ```
/// let file: &[u8] = b"REDIS0004\xfe\x00\x00\x08greeting\x05he";
/// let error = rdb::Import::new().run(file, &mut kv::Keyspace::new()).unwrap_err();
/// assert!(matches!(error, rdb::Error::Truncated { offset: 24, .. }));
/// assert_eq!(error.to_string(), r#"the data is cut short at byte 24, in key "greeting""#);
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The source or the destination failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The input does not start as an RDB file does.
    #[error("this is not an RDB file: {0}")]
    NotRdb(&'static str),
    /// The input has a type or an opcode that this crate does not know.
    #[error("{0}")]
    Unknown(Unknown),
    /// The version is not one of those that can be written.
    #[error("{0} cannot be written")]
    Unwritable(Version),
    /// The input ends early.
    #[error("the data is cut short at byte {offset}{}", within(key))]
    Truncated {
        /// How long the input is.
        offset: u64,
        /// The key that was being read.
        key: Option<KeyName>,
    },
    /// The input breaks a rule of the format.
    #[error("the data is damaged before byte {offset}{}: {reason}", within(key))]
    Damaged {
        /// How much had been read.
        offset: u64,
        /// The key that was being read.
        key: Option<KeyName>,
        /// The rule.
        reason: &'static str,
    },
    /// The input does not match its checksum.
    #[error("the data is damaged: its checksum does not match")]
    Checksum,
    /// The input holds something that a keyspace cannot.
    #[error("unsupported content: {0}")]
    Unsupported(Unsupported),
    /// The keyspace already has a key that the file has.
    #[error("{0} already exists")]
    Taken(KeyName),
    /// A value needs another version than the one being written.
    #[error("{0}")]
    Loss(Loss),
    /// A stream has a string that would crash some of the servers that it is written for.
    /// [`Dialect`](crate::Dialect) explains.
    #[error(
        "entry {id}{} has a field name or value of exactly {len} bytes, which Redis before 8.8 and \
         Valkey before 9.1 store in one form and later releases in another, each crashing on the other's",
        key.as_ref().map(|key| format!(" of {key}")).unwrap_or_default()
    )]
    DisputedLength {
        /// The stream's key, unless the value was given alone.
        key: Option<KeyName>,
        /// The first such entry.
        id: Id,
        /// The string's length.
        len: usize,
    },
    /// The keyspace refused a write.
    #[error(transparent)]
    Keyspace(#[from] kv::Error),
}

fn within(key: &Option<KeyName>) -> String {
    key.as_ref().map(|key| format!(", in {key}")).unwrap_or_default()
}

/// An error in reading, before its offset and key are added.
#[derive(Debug)]
pub(crate) enum ParseError {
    Io(io::Error),
    Truncated,
    Damaged(&'static str),
    /// A type or an opcode, with its offset and the input's version.
    Unknown(u8, u64, Version),
}

pub(crate) type Parsed<T> = Result<T, ParseError>;

impl ParseError {
    pub(crate) fn at(self, offset: u64, key: Option<KeyName>) -> Error {
        match self {
            Self::Io(error) => Error::Io(error),
            Self::Truncated => Error::Truncated { offset, key },
            Self::Damaged(reason) => Error::Damaged { offset, key, reason },
            Self::Unknown(byte, offset, version) => {
                Error::Unknown(Unknown { byte, offset, version, key })
            }
        }
    }
}

impl From<io::Error> for ParseError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

#[inline]
pub(crate) fn ensure(holds: bool, broken: &'static str) -> Parsed<()> {
    if holds { Ok(()) } else { Err(ParseError::Damaged(broken)) }
}
