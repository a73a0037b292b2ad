//! When a hash changes its encoding.
//!
//! Binary serde formats store the fields of a config by position, so their order must not change.

use pack::Value;

use super::Field;
use crate::limits::{DEFAULT_ITEM_BYTES, may_pack, saturate};

/// How a [`Hash`](super::Hash) is laid out.
///
/// ```
/// use dict::hash::{Encoding, Hash};
///
/// let mut hash = Hash::from([("name", "ann")]);
/// assert_eq!(hash.encoding(), Encoding::Packed);
/// hash.insert("photo", [0; 10_000]);
/// assert_eq!(hash.encoding().name(), "table");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// One allocation, searched from the front, in order of insertion.
    Packed,
    /// A hash table over pages of fields.
    Table,
}

impl Encoding {
    /// The name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Packed => "packed",
            Self::Table => "table",
        }
    }
}

/// The limits up to which a [`Hash`](super::Hash) stays packed. The defaults are Redis's, and none goes above 65,535.
///
/// ```
/// use dict::hash::{Config, Encoding, Hash};
///
/// let mut hash = Hash::with_config(Config::new().with_max_packed_len(1));
/// hash.extend([("name", "ann"), ("city", "Oslo")]);
/// assert_eq!(hash.encoding(), Encoding::Table);
/// hash.set_config(Config::pinned(Encoding::Packed));
/// assert_eq!(hash.encoding(), Encoding::Packed);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Config {
    max_packed_len: u16,
    max_packed_item_bytes: u16,
}

impl Config {
    /// The default settings.
    pub const fn new() -> Self {
        Self { max_packed_len: 512, max_packed_item_bytes: DEFAULT_ITEM_BYTES }
    }

    /// Settings under which a hash has `encoding`. No hash stays packed past 65,535 fields, or with a longer item than
    /// that many bytes.
    pub const fn pinned(encoding: Encoding) -> Self {
        match encoding {
            Encoding::Packed => Self { max_packed_len: u16::MAX, max_packed_item_bytes: u16::MAX },
            Encoding::Table => Self::new().with_max_packed_len(0),
        }
    }

    /// Sets the maximum number of fields, as `hash-max-listpack-entries`; by default 512.
    #[must_use]
    pub const fn with_max_packed_len(self, fields: usize) -> Self {
        Self { max_packed_len: saturate(fields), ..self }
    }

    /// Sets the maximum number of bytes in a name or a value, as `hash-max-listpack-value`; by default 64.
    ///
    /// With a limit of 64 or more, a hash of up to 8 KiB in all stays packed however long its items, since a table would
    /// be much larger.
    #[must_use]
    pub const fn with_max_packed_item_bytes(self, bytes: usize) -> Self {
        Self { max_packed_item_bytes: saturate(bytes), ..self }
    }

    /// The maximum number of fields of a packed hash.
    pub const fn max_packed_len(self) -> usize {
        self.max_packed_len as usize
    }

    /// The maximum number of bytes in a name or a value of a packed hash.
    pub const fn max_packed_item_bytes(self) -> usize {
        self.max_packed_item_bytes as usize
    }

    #[inline]
    pub(super) fn fits_packed(self, fields: usize, longest: usize, total_bytes: usize) -> bool {
        fields <= self.max_packed_len.into()
            && may_pack(self.max_packed_item_bytes, longest, total_bytes)
    }

    /// Whether a hash stays packed while these distinct fields are added to it in turn.
    pub(super) fn fits_all_packed<'a>(
        self,
        mut fields: impl ExactSizeIterator<Item = Field<'a>>,
    ) -> bool {
        let (len, mut packed_bytes) = (fields.len(), 0);
        fields.all(|Field { name, value, .. }| {
            let total_bytes = packed_bytes + name.len() + value.len();
            packed_bytes += Value::new(&name).encoded_len() + Value::new(&value).encoded_len();
            self.fits_packed(len, name.len().max(value.len()), total_bytes)
        })
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}
