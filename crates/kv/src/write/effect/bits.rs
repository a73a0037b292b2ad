//! The effects of writes to the bits of a string.

use serde::{Deserialize, Serialize};

use super::Change;

/// What happened to some bits of a string. The string grows to hold them.
///
/// ```
/// use kv::bits::BitsChange;
///
/// # let mut db = kv::Keyspace::new();
/// let change = BitsChange::Bit { offset: 7, bit: true }.into();
/// db.apply(kv::Effect::Key { database: db.selected(), key: b"seen", change })?;
/// assert!(db.bitmap("seen").get(7)?);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BitsChange {
    /// One bit was written.
    Bit {
        /// Where it is.
        offset: u64,
        /// What it is now.
        bit: bool,
    },
    /// A field was written.
    Field {
        /// Where it starts.
        offset: u64,
        /// How many bits it has.
        width: u32,
        /// A number whose lowest bits it now holds.
        value: i64,
    },
}

impl From<BitsChange> for Change<'_> {
    fn from(change: BitsChange) -> Self {
        Self::Bits(change)
    }
}
