//! The types of value.

use std::fmt;

/// The type of a value. Bitmaps and HyperLogLog sketches are strings.
///
/// It is exhaustive on purpose: code that stores or names values must not compile until it handles
/// a new type.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.bitmap("seen").set(7, true)?;
/// assert_eq!(db.key("seen").kind(), Some(kv::Kind::String));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// Bytes.
    String,
    /// A sequence of items.
    List,
    /// Distinct members.
    Set,
    /// Distinct members in the order of their scores.
    SortedSet,
    /// Fields with values.
    Hash,
    /// A log of entries.
    Stream,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::String => "string",
            Self::List => "list",
            Self::Set => "set",
            Self::SortedSet => "sorted set",
            Self::Hash => "hash",
            Self::Stream => "stream",
        })
    }
}
