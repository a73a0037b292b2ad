//! Encodings, and the settings that choose between them.
//!
//! Binary serde formats store fields and variants by position, so their order here must not change.

use crate::skiplist::{MAX_BLOCK_LEN, MIN_BLOCK_LEN};

/// How a set is laid out in memory. Every encoding gives the same answers.
///
/// ```
/// use skiplist_zset::{Encoding, SortedSet};
///
/// let mut set = SortedSet::from([("ann", 1.0)]);
/// assert_eq!(set.encoding(), Encoding::Packed);
/// set.extend((0..200).map(|id| (format!("guest:{id}"), 0.0)));
/// assert_eq!(set.encoding().name(), "blocked");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
#[non_exhaustive]
pub enum Encoding {
    /// One allocation, sorted. The smallest; finding a member or a rank, and every write, take O(n).
    Packed,
    /// A hash table and a blocked skiplist. The default for large sets.
    Blocked,
    /// A hash table and a skiplist with a node for each member, as in Redis. For comparison.
    Classic,
}

impl Encoding {
    /// The name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Packed => "packed",
            Self::Blocked => "blocked",
            Self::Classic => "classic",
        }
    }
}

/// The chance that a node of [`Encoding::Classic`] on one level is also on the next. A lower one
/// saves links and lengthens searches.
///
/// ```
/// use skiplist_zset::{Config, Encoding, LevelProbability};
///
/// let pugh = Config::pinned(Encoding::Classic).with_level_probability(LevelProbability::Half);
/// assert_eq!(pugh.level_probability().one_in(), 2);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
#[non_exhaustive]
pub enum LevelProbability {
    /// 1/2, as in Pugh's paper.
    Half = 1,
    /// 1/4, as in Redis.
    #[default]
    Quarter = 2,
    /// 1/8.
    Eighth = 3,
}

impl LevelProbability {
    /// One node in this many rises a level.
    pub const fn one_in(self) -> u32 {
        1 << self as u32
    }
}

/// When a set changes encoding, and the parameters of the large encodings.
///
/// A set is packed until it passes either packed limit. It is packed again when it is back within
/// both and has lost an eighth of the members it had at its peak.
///
/// ```
/// use skiplist_zset::{Config, Encoding, SortedSet};
///
/// let mut set = SortedSet::with_config(Config::new().with_max_packed_len(2));
/// set.extend([("ann", 1.0), ("bob", 2.0)]);
/// assert_eq!(set.encoding(), Encoding::Packed);
/// set.insert("cid", 3.0)?;
/// assert_eq!(set.encoding(), Encoding::Blocked);
/// # Ok::<(), skiplist_zset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Config {
    pub(crate) max_packed_len: u32,
    pub(crate) max_packed_member_bytes: u32,
    pub(crate) seed: u32,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde::block_len"))]
    pub(crate) block_len: u8,
    pub(crate) large_encoding: Encoding,
    pub(crate) level_probability: LevelProbability,
}

impl Config {
    /// Redis's limits: packed up to 128 members of up to 64 bytes, and blocked beyond.
    pub const fn new() -> Self {
        Self {
            max_packed_len: 128,
            max_packed_member_bytes: 64,
            seed: 0,
            block_len: MAX_BLOCK_LEN as u8,
            large_encoding: Encoding::Blocked,
            level_probability: LevelProbability::Quarter,
        }
    }

    /// Settings under which a set of any size has `encoding`.
    pub const fn pinned(encoding: Encoding) -> Self {
        Self::new().with_max_packed_len(0).with_large_encoding(encoding)
    }

    /// Sets the maximum number of members of a packed set: Redis's `zset-max-listpack-entries`.
    #[must_use]
    pub const fn with_max_packed_len(self, members: usize) -> Self {
        Self { max_packed_len: clamp(members, 0, u32::MAX as usize) as u32, ..self }
    }

    /// Sets the maximum length of a member of a packed set: Redis's `zset-max-listpack-value`.
    #[must_use]
    pub const fn with_max_packed_member_bytes(self, bytes: usize) -> Self {
        Self { max_packed_member_bytes: clamp(bytes, 0, u32::MAX as usize) as u32, ..self }
    }

    /// Sets the encoding of a set that is past a packed limit.
    #[must_use]
    pub const fn with_large_encoding(self, large_encoding: Encoding) -> Self {
        Self { large_encoding, ..self }
    }

    /// Sets how many entries a block of [`Encoding::Blocked`] takes before it splits, clamped to
    /// `8..=128`. The default, 128, takes the least memory.
    #[must_use]
    pub const fn with_block_len(self, entries: usize) -> Self {
        Self { block_len: clamp(entries, MIN_BLOCK_LEN, MAX_BLOCK_LEN) as u8, ..self }
    }

    /// Sets how tall the nodes of [`Encoding::Classic`] grow.
    #[must_use]
    pub const fn with_level_probability(self, level_probability: LevelProbability) -> Self {
        Self { level_probability, ..self }
    }

    /// Seeds the generator from which [`Encoding::Classic`] draws the heights of its nodes. Someone
    /// who knows the seed and chooses the scores can make that encoding take O(n) a search.
    #[must_use]
    pub const fn with_seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    /// The maximum number of members of a packed set.
    pub const fn max_packed_len(self) -> usize {
        self.max_packed_len as usize
    }

    /// The maximum length of a member of a packed set.
    pub const fn max_packed_member_bytes(self) -> usize {
        self.max_packed_member_bytes as usize
    }

    /// The encoding of a set that is past a packed limit.
    pub const fn large_encoding(self) -> Encoding {
        self.large_encoding
    }

    /// How many entries a block of [`Encoding::Blocked`] takes before it splits.
    pub const fn block_len(self) -> usize {
        self.block_len as usize
    }

    /// How tall the nodes of [`Encoding::Classic`] grow.
    pub const fn level_probability(self) -> LevelProbability {
        self.level_probability
    }

    /// The seed of the heights of [`Encoding::Classic`]'s nodes.
    pub const fn seed(self) -> u32 {
        self.seed
    }

    /// Whether `member` is too long for a packed set.
    #[inline]
    pub(crate) fn is_oversized(self, member: &[u8]) -> bool {
        member.len() > self.max_packed_member_bytes()
    }

    /// The encoding of a new set of `len` members.
    #[inline]
    pub(crate) fn encoding_for(self, len: usize, any_oversized: bool) -> Encoding {
        let small = len <= self.max_packed_len() && !any_oversized;
        if small { Encoding::Packed } else { self.large_encoding }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}

/// `Ord::clamp` cannot be called in a `const fn`.
const fn clamp(value: usize, min: usize, max: usize) -> usize {
    if value < min {
        min
    } else if value > max {
        max
    } else {
        value
    }
}
