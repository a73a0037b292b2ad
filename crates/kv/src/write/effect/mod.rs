//! Effects: the outcomes of writes, for a log to store and a keyspace to replay.

mod bits;
mod buffer;
mod formula;
mod hash;
mod list;
mod set;
mod sketch;
mod stream;
mod zset;

pub use bits::BitsChange;
pub(crate) use buffer::EffectBuffer;
pub use formula::{Formula, SortKey};
pub use hash::HashChange;
pub use list::ListChange;
use serde::{Deserialize, Serialize};
pub use set::SetChange;
pub use sketch::SketchChange;
pub use stream::{GroupChange, StreamChange};
pub use zset::SortedSetChange;

use crate::base::Timestamp;
use crate::storage::{Content, DatabaseId, Value};

/// The outcome of a write.
///
/// An effect holds what happened (the absolute deadline, the member that was picked), never what
/// was asked, so [applying](crate::Keyspace::apply) the same effects at any later time, in order,
/// rebuilds the same keyspace. A long value that is computed from other keys is logged as that
/// operation, so the effects of one key alone may not be enough to rebuild it.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.string("a").set("1")?;
/// db.apply(kv::Effect::Clear { database: db.selected() })?;
/// assert!(db.is_empty());
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect<'a> {
    /// One key changed.
    Key {
        /// Where the key is.
        database: DatabaseId,
        /// The key.
        key: &'a [u8],
        /// What happened to it.
        change: Change<'a>,
    },
    /// A database lost all of its keys.
    Clear {
        /// The database.
        database: DatabaseId,
    },
    /// Two databases exchanged their contents.
    Swap {
        /// One of them.
        first: DatabaseId,
        /// The other.
        second: DatabaseId,
    },
}

/// What happened to one key. A collection that a change empties is removed with it.
///
/// Binary serde formats know a variant by its position, so in this enum and those inside it, new
/// variants go last. The store has a format of its own, and needs a tag for each new variant.
///
/// ```
/// use kv::Change;
///
/// # let mut db = kv::Keyspace::new();
/// db.string("greeting").set("hello")?;
/// let change = Change::Splice { offset: 1, bytes: b"ipp" };
/// db.apply(kv::Effect::Key { database: db.selected(), key: b"greeting", change })?;
/// assert_eq!(db.string("greeting").get()?.as_deref(), Some(&b"hippo"[..]));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Change<'a> {
    /// The key now holds this string.
    Set {
        /// The string.
        #[serde(with = "serde_bytes")]
        text: &'a [u8],
        /// The key's deadline.
        deadline: Option<Timestamp>,
    },
    /// The key now holds this value.
    Put {
        /// The value.
        value: Value,
        /// The key's deadline.
        deadline: Option<Timestamp>,
    },
    /// The key was removed, or expired.
    Remove,
    /// The key has this deadline now.
    Deadline(Option<Timestamp>),
    /// The key's value and deadline went to another key, replacing what that held.
    Move {
        /// The other key's database.
        database: DatabaseId,
        /// The other key.
        #[serde(with = "serde_bytes")]
        key: &'a [u8],
    },
    /// A HyperLogLog sketch changed.
    Sketch(SketchChange),
    /// Part of a string was written.
    Splice {
        /// Where the bytes start. A gap before them holds zeros.
        offset: usize,
        /// The bytes.
        #[serde(with = "serde_bytes")]
        bytes: &'a [u8],
    },
    /// A field of a hash changed.
    Hash(#[serde(borrow)] HashChange<'a>),
    /// A set gained or lost a member.
    Members(#[serde(borrow)] SetChange<'a>),
    /// A sorted set changed.
    SortedSet(#[serde(borrow)] SortedSetChange<'a>),
    /// A list changed.
    List(#[serde(borrow)] ListChange<'a>),
    /// Bits of a string were written.
    Bits(BitsChange),
    /// A stream changed.
    Stream(#[serde(borrow)] StreamChange<'a>),
    /// The key now holds a copy of another key's value, and has its deadline.
    Copy {
        /// The other key's database.
        database: DatabaseId,
        /// The other key.
        #[serde(with = "serde_bytes")]
        key: &'a [u8],
    },
    /// The key now holds what a formula makes of some keys of its database, and has no deadline.
    Computed {
        /// The formula.
        formula: Formula,
        /// The keys, which may include this one. One that does not exist counts as empty.
        sources: Vec<Vec<u8>>,
    },
}

impl<'a> Content<'a> {
    /// The change that gives a key this content.
    pub(crate) fn into_change(self, deadline: Option<Timestamp>) -> Change<'a> {
        match self {
            Self::Text(text) => Change::Set { text, deadline },
            Self::Value(value) => Change::Put { value, deadline },
        }
    }
}
