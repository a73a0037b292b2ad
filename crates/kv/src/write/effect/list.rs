//! The effects of writes to a list.

use quicklist::End;
use serde::{Deserialize, Serialize};

use super::Change;

/// What happened to a list.
///
/// ```
/// use kv::list::{End, ListChange};
///
/// # let mut db = kv::Keyspace::new();
/// db.list("jobs").push_many(End::Back, ["a", "b", "c"])?;
/// let change = ListChange::Pop { end: End::Front, count: 2 }.into();
/// db.apply(kv::Effect::Key { database: db.selected(), key: b"jobs", change })?;
/// assert_eq!(db.list("jobs").len()?, 1);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ListChange<'a> {
    /// An item was added at an end.
    Push {
        /// The end.
        end: End,
        /// The item.
        #[serde(with = "serde_bytes")]
        item: &'a [u8],
    },
    /// Items were removed from an end.
    Pop {
        /// The end.
        end: End,
        /// How many.
        count: usize,
    },
    /// An item was replaced.
    Set {
        /// Its index.
        index: usize,
        /// The new item.
        #[serde(with = "serde_bytes")]
        item: &'a [u8],
    },
    /// An item was added at an index.
    Insert {
        /// The index that it has now.
        index: usize,
        /// The item.
        #[serde(with = "serde_bytes")]
        item: &'a [u8],
    },
    /// The copies of an item that were nearest to one end were removed.
    RemoveMatches {
        /// The item.
        #[serde(with = "serde_bytes")]
        item: &'a [u8],
        /// The end.
        from: End,
        /// How many.
        count: usize,
    },
    /// All but a range of items were removed.
    Trim {
        /// The index that the first remaining item had.
        start: usize,
        /// How many remain.
        len: usize,
    },
}

impl<'a> From<ListChange<'a>> for Change<'a> {
    fn from(change: ListChange<'a>) -> Self {
        Self::List(change)
    }
}
