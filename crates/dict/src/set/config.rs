//! When a set changes its encoding.
//!
//! Binary serde formats store the fields of a config by position, so their order must not change.

use pack::{Value, parse_int};

use crate::limits::{DEFAULT_ITEM_BYTES, may_pack, saturate};

/// How a [`Set`](super::Set) is laid out.
///
/// ```
/// use dict::set::{Encoding, Set};
///
/// let mut set = Set::from(["7", "12"]);
/// assert_eq!(set.encoding(), Encoding::Integers);
/// set.insert("seven");
/// assert_eq!(set.encoding().name(), "packed");
/// ```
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
/// ```
/// use dict::set::{Config, Encoding, Set};
///
/// let mut set = Set::with_config(Config::new().with_max_packed_len(1));
/// set.extend(["rust", "redis"]);
/// assert_eq!(set.encoding(), Encoding::Table);
/// set.set_config(Config::pinned(Encoding::Packed));
/// assert_eq!(set.encoding(), Encoding::Packed);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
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

    /// Settings under which a set has `encoding` wherever it can. A set is a table past 65,535 members, or with a longer
    /// member than that many bytes, and [`Encoding::Integers`] holds only integers.
    pub const fn pinned(encoding: Encoding) -> Self {
        let no_integers = Self::new().with_max_integers_len(0);
        match encoding {
            Encoding::Integers => Self { max_integers_len: u16::MAX, ..Self::new() },
            Encoding::Packed => {
                Self { max_packed_len: u16::MAX, max_packed_item_bytes: u16::MAX, ..no_integers }
            }
            Encoding::Table => no_integers.with_max_packed_len(0),
        }
    }

    /// Sets the maximum number of members of an integer set, as `set-max-intset-entries`; by default 512.
    #[must_use]
    pub const fn with_max_integers_len(self, members: usize) -> Self {
        Self { max_integers_len: saturate(members), ..self }
    }

    /// Sets the maximum number of members of a packed set, as `set-max-listpack-entries`; by default 128.
    #[must_use]
    pub const fn with_max_packed_len(self, members: usize) -> Self {
        Self { max_packed_len: saturate(members), ..self }
    }

    /// Sets the maximum number of bytes in a member of a packed set, as `set-max-listpack-value`; by default 64.
    ///
    /// With a limit of 64 or more, a set of up to 8 KiB in all stays packed however long its items, since a table would
    /// be much larger.
    #[must_use]
    pub const fn with_max_packed_item_bytes(self, bytes: usize) -> Self {
        Self { max_packed_item_bytes: saturate(bytes), ..self }
    }

    /// The maximum number of members of an integer set.
    pub const fn max_integers_len(self) -> usize {
        self.max_integers_len as usize
    }

    /// The maximum number of members of a packed set.
    pub const fn max_packed_len(self) -> usize {
        self.max_packed_len as usize
    }

    /// The maximum number of bytes in a member of a packed set.
    pub const fn max_packed_item_bytes(self) -> usize {
        self.max_packed_item_bytes as usize
    }

    #[inline]
    pub(super) fn fits_integers(self, members: usize) -> bool {
        members <= self.max_integers_len.into()
    }

    #[inline]
    pub(super) fn fits_packed(self, members: usize, longest: usize, total_bytes: usize) -> bool {
        members <= self.max_packed_len.into()
            && may_pack(self.max_packed_item_bytes, longest, total_bytes)
    }

    /// The encoding of a new set to which these distinct members are added in turn.
    pub(super) fn encoding_for(
        self,
        mut members: impl ExactSizeIterator<Item: AsRef<[u8]>> + Clone,
    ) -> Encoding {
        let (len, mut packed_bytes) = (members.len(), 0);
        if self.fits_integers(len)
            && members.clone().all(|member| parse_int(member.as_ref()).is_some())
        {
            return Encoding::Integers;
        }
        let fits = members.all(|member| {
            let (member, before) = (member.as_ref(), packed_bytes);
            packed_bytes += Value::new(member).encoded_len();
            self.fits_packed(len, member.len(), before + member.len())
        });
        if fits { Encoding::Packed } else { Encoding::Table }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}
