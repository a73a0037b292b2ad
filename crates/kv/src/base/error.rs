//! Why an operation was refused.

use std::io;
use std::sync::Arc;

use crate::base::Kind;

/// The result of an operation on a keyspace.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was refused. Except for [`Error::Unstored`], a refused operation changes nothing.
///
/// ```
/// use kv::{Error, Kind};
/// # let mut db = kv::Keyspace::new();
/// db.set("tags").insert("red")?;
/// let error = db.string("tags").get().unwrap_err();
/// assert_eq!(error, Error::WrongType { expected: Kind::String, found: Kind::Set });
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The key holds another kind of value than the operation works on.
    #[error("the key holds a {found}, not a {expected}")]
    WrongType {
        /// What the operation works on.
        expected: Kind,
        /// What the key holds.
        found: Kind,
    },
    /// The operation needs the key to exist.
    #[error("the key does not exist")]
    NoSuchKey,
    /// A key cannot be copied or moved onto itself.
    #[error("the source and the destination are the same key")]
    SameKey,
    /// The key is longer than [`MAX_KEY_LEN`](crate::MAX_KEY_LEN).
    #[error("the key is longer than 512 MiB")]
    KeyTooLong,
    /// The string would grow past [`Config::max_string_len`](crate::Config::max_string_len).
    #[error("the string would be longer than the limit of {limit} bytes")]
    StringTooLong {
        /// The limit in force.
        limit: usize,
    },
    /// The keyspace is over [`Config::max_memory`](crate::Config::max_memory), and its policy has
    /// nothing to evict.
    #[error("the keyspace is over its memory limit of {limit} bytes")]
    OutOfMemory {
        /// The limit in force.
        limit: usize,
    },
    /// A sort's weights or columns are too large to copy.
    #[error("what the sort looks up reaches the limit of {limit} bytes")]
    SortTooLarge {
        /// The limit in force.
        limit: usize,
    },
    /// Two strings are too long to search for a common subsequence.
    #[error("the product of the strings' lengths is over the limit of {limit}")]
    ComparisonTooLarge {
        /// The limit in force.
        limit: usize,
    },
    /// The stored value is not a decimal `i64`.
    #[error("the stored value is not a 64-bit integer")]
    NotAnInteger,
    /// The stored value is not a floating-point number.
    #[error("the stored value is not a number")]
    NotAFloat,
    /// The result does not fit an `i64`.
    #[error("the result does not fit a 64-bit integer")]
    Overflow,
    /// The result would be infinite or NaN.
    #[error("the result is not a finite number")]
    NotFinite,
    /// The operation is not allowed inside a transaction.
    #[error("this cannot be done inside a transaction")]
    InTransaction,
    /// The keyspace already has a [`Log`](crate::Log).
    #[error("the keyspace already has a log")]
    LogAttached,
    /// The attached [`Log`](crate::Log) has failed, so this one was not made.
    #[error("the write was refused, because the log has failed: {0}")]
    Log(LogError),
    /// The write was made, but the attached [`Log`](crate::Log) failed to store it. Do not repeat
    /// it: a store keeps it, and stores it as soon as the disk allows.
    ///
    /// A pop, or a transaction with one, returns its result instead, so that the item is not lost.
    /// A crash before it is stored puts the item back. [`Keyspace::commit`](crate::Keyspace::commit)
    /// tells whether it is.
    #[error("the write was made, but is not stored yet: {0}")]
    Unstored(LogError),
    /// The string is not a valid HyperLogLog sketch.
    #[error(transparent)]
    Sketch(#[from] hll::Error),
    /// The list refused the operation.
    #[error(transparent)]
    List(#[from] quicklist::Error),
    /// The sorted set refused the operation.
    #[error(transparent)]
    SortedSet(#[from] skiplist_zset::Error),
    /// The bitmap refused the operation.
    #[error(transparent)]
    Bitmap(#[from] bitmap::Error),
    /// The stream refused the operation.
    #[error(transparent)]
    Stream(#[from] stream_log::Error),
    /// A [`ReadGroup`](crate::stream::ReadGroup) names a key that is missing or lacks its group.
    #[error("stream {stream} of the read does not exist or has no such consumer group")]
    NoGroupToRead {
        /// Which of the request's streams, counting from 0.
        stream: usize,
    },
}

/// The I/O error of a [`Log`](crate::Log). Clones share it, and only they are equal to it.
///
/// ```
/// use std::io;
/// let error = kv::LogError::from(io::Error::from(io::ErrorKind::StorageFull));
/// assert_eq!(error.cause().kind(), io::ErrorKind::StorageFull);
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct LogError(Arc<io::Error>);

impl LogError {
    /// What the log reported.
    pub fn cause(&self) -> &io::Error {
        &self.0
    }
}

impl From<io::Error> for LogError {
    fn from(cause: io::Error) -> Self {
        Self(Arc::new(cause))
    }
}

impl PartialEq for LogError {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
