//! The effects of writes to a hash.

use serde::{Deserialize, Serialize};

use super::Change;
use crate::base::Timestamp;

/// What happened to one field of a hash.
///
/// ```
/// use kv::hash::HashChange;
///
/// # let mut db = kv::Keyspace::new();
/// let change = HashChange::Set { name: b"name", value: b"ann", deadline: None }.into();
/// db.apply(kv::Effect::Key { database: db.selected(), key: b"user", change })?;
/// assert!(db.hash("user").contains("name")?);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum HashChange<'a> {
    /// The field has this value and deadline now.
    Set {
        /// The field.
        #[serde(with = "serde_bytes")]
        name: &'a [u8],
        /// Its value.
        #[serde(with = "serde_bytes")]
        value: &'a [u8],
        /// Its deadline.
        deadline: Option<Timestamp>,
    },
    /// The field has this deadline now.
    Deadline {
        /// The field.
        #[serde(with = "serde_bytes")]
        name: &'a [u8],
        /// Its deadline.
        deadline: Option<Timestamp>,
    },
    /// The field was removed, or expired.
    Remove {
        /// The field.
        #[serde(with = "serde_bytes")]
        name: &'a [u8],
    },
}

impl<'a> From<HashChange<'a>> for Change<'a> {
    fn from(change: HashChange<'a>) -> Self {
        Self::Hash(change)
    }
}
