//! When a hash changes its encoding.

use crate::long_items::{DEFAULT_ITEM_BYTES, may_pack};

/// How a [`Hash`](super::Hash) is laid out.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    max_packed_len: u16,
    max_packed_item_bytes: u16,
}

impl Config {
    /// The default settings.
    pub const fn new() -> Self {
        Self { max_packed_len: 512, max_packed_item_bytes: DEFAULT_ITEM_BYTES }
    }

    /// The most fields, as `hash-max-listpack-entries`; by default 512. Zero pins [`Encoding::Table`].
    #[must_use]
    pub fn with_max_packed_len(self, fields: usize) -> Self {
        Self { max_packed_len: fields.try_into().unwrap_or(u16::MAX), ..self }
    }

    /// The most bytes in a name or a value, as `hash-max-listpack-value`; by default 64.
    ///
    /// With a limit of 64 or more, a hash of up to 8 KiB in all stays packed whatever its items, since a table would
    /// be much larger.
    #[must_use]
    pub fn with_max_packed_item_bytes(self, bytes: usize) -> Self {
        Self { max_packed_item_bytes: bytes.try_into().unwrap_or(u16::MAX), ..self }
    }

    /// The most fields of a packed hash.
    pub fn max_packed_len(self) -> usize {
        self.max_packed_len.into()
    }

    /// The most bytes in a name or a value of a packed hash.
    pub fn max_packed_item_bytes(self) -> usize {
        self.max_packed_item_bytes.into()
    }

    #[inline]
    pub(super) fn packs(self, fields: usize, longest: usize, total_bytes: usize) -> bool {
        fields <= self.max_packed_len.into()
            && may_pack(self.max_packed_item_bytes, longest, total_bytes)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}
