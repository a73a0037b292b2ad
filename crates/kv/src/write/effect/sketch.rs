//! The effects of writes to a sketch.

use serde::{Deserialize, Serialize};

use super::Change;

/// What happened to a sketch. A merge is a [`Formula`](super::Formula), or the whole new value.
///
/// ```
/// use kv::sketch::SketchChange;
///
/// # let mut db = kv::Keyspace::new();
/// let change = SketchChange::Insert { hash: 0x5EED }.into();
/// db.apply(kv::Effect::Key { database: db.selected(), key: b"visitors", change })?;
/// assert_eq!(db.hll("visitors").count()?, 1);
/// # Ok::<(), kv::Error>(())
/// ```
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
