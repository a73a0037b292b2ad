//! The effects of writes to a set.

use serde::{Deserialize, Serialize};

use super::Change;

/// What happened to a set.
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
