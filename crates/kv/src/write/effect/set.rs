//! The effects of writes to a set.

use serde::{Deserialize, Serialize};

use super::Change;

/// What happened to a set.
///
/// ```
/// use kv::set::SetChange;
///
/// # let mut db = kv::Keyspace::new();
/// let change = SetChange::Insert(b"new").into();
/// db.apply(kv::Effect::Key { database: db.selected(), key: b"tags", change })?;
/// assert!(db.set("tags").contains("new")?);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SetChange<'a> {
    /// This member was added.
    Insert(#[serde(with = "serde_bytes")] &'a [u8]),
    /// This member was removed, or popped.
    Remove(#[serde(with = "serde_bytes")] &'a [u8]),
}

impl<'a> From<SetChange<'a>> for Change<'a> {
    fn from(change: SetChange<'a>) -> Self {
        Self::Members(change)
    }
}
