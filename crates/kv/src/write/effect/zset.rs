//! The effects of writes to a sorted set.

use serde::{Deserialize, Serialize};

use super::Change;

/// What happened to a sorted set.
///
/// ```
/// use kv::zset::SortedSetChange;
///
/// # let mut db = kv::Keyspace::new();
/// let change = SortedSetChange::Insert { member: b"ann", score: 310.0 }.into();
/// db.apply(kv::Effect::Key { database: db.selected(), key: b"board", change })?;
/// assert_eq!(db.zset("board").score("ann")?, Some(310.0));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SortedSetChange<'a> {
    /// A member was added, or got another score.
    Insert {
        /// The member.
        #[serde(with = "serde_bytes")]
        member: &'a [u8],
        /// Its score now.
        score: f64,
    },
    /// This member was removed.
    Remove(#[serde(with = "serde_bytes")] &'a [u8]),
    /// The members of the ranks `start..end` were removed, or popped.
    RemoveRanks {
        /// The lowest rank that went.
        start: usize,
        /// The rank after the highest that went.
        end: usize,
    },
}

impl<'a> From<SortedSetChange<'a>> for Change<'a> {
    fn from(change: SortedSetChange<'a>) -> Self {
        Self::SortedSet(change)
    }
}
