//! When a set changes its encoding.

use crate::long_items::{DEFAULT_ITEM_BYTES, may_pack};

/// How a [`Set`](super::Set) is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// A sorted array of integers, all as wide as the widest.
    Integers,
    /// One allocation, searched from the front, in order of insertion.
    Packed,
    /// A hash table over pages of members.
    Table,
}

impl Encoding {
    /// The name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Integers => "integers",
            Self::Packed => "packed",
            Self::Table => "table",
        }
    }
}

/// The limits of a [`Set`](super::Set)'s compact encodings. The defaults are Redis's, and none goes above 65,535.
///
/// Setting both counts to zero pins [`Encoding::Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    max_integers_len: u16,
    max_packed_len: u16,
    max_packed_item_bytes: u16,
}

impl Config {
    /// The default settings.
    pub const fn new() -> Self {
        Self {
            max_integers_len: 512,
            max_packed_len: 128,
            max_packed_item_bytes: DEFAULT_ITEM_BYTES,
        }
    }

    /// The most members of an integer set, as `set-max-intset-entries`; by default 512.
    #[must_use]
    pub fn with_max_integers_len(self, members: usize) -> Self {
        Self { max_integers_len: members.try_into().unwrap_or(u16::MAX), ..self }
    }

    /// The most members of a packed set, as `set-max-listpack-entries`; by default 128.
    #[must_use]
    pub fn with_max_packed_len(self, members: usize) -> Self {
        Self { max_packed_len: members.try_into().unwrap_or(u16::MAX), ..self }
    }

    /// The most bytes in a member of a packed set, as `set-max-listpack-value`; by default 64.
    ///
    /// With a limit of 64 or more, a set of up to 8 KiB in all stays packed whatever its items, since a table would
    /// be much larger.
    #[must_use]
    pub fn with_max_packed_item_bytes(self, bytes: usize) -> Self {
        Self { max_packed_item_bytes: bytes.try_into().unwrap_or(u16::MAX), ..self }
    }

    /// The most members of an integer set.
    pub fn max_integers_len(self) -> usize {
        self.max_integers_len.into()
    }

    /// The most members of a packed set.
    pub fn max_packed_len(self) -> usize {
        self.max_packed_len.into()
    }

    /// The most bytes in a member of a packed set.
    pub fn max_packed_item_bytes(self) -> usize {
        self.max_packed_item_bytes.into()
    }

    #[inline]
    pub(super) fn holds_integers(self, members: usize) -> bool {
        members <= self.max_integers_len.into()
    }

    #[inline]
    pub(super) fn packs(self, members: usize, longest: usize, total_bytes: usize) -> bool {
        members <= self.max_packed_len.into()
            && may_pack(self.max_packed_item_bytes, longest, total_bytes)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}
