//! The effects of writes to a sketch.

use serde::{Deserialize, Serialize};

use super::Change;

/// What happened to a sketch. A merge is a [`Formula`](super::Formula), or the whole new value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SketchChange {
    /// An empty sketch was created.
    Create,
    /// An item raised a register.
    Insert {
        /// The item's hash.
        hash: u64,
    },
    /// The count was stored in the string's header.
    CacheCount,
    /// The string turned dense.
    MakeDense,
}

impl From<SketchChange> for Change<'_> {
    fn from(change: SketchChange) -> Self {
        Self::Sketch(change)
    }
}
