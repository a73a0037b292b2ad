//! Eviction policies.

use std::fmt;

/// Which keys are evicted when a keyspace is over [`Config::max_memory`](crate::Config::max_memory).
///
/// These are Redis's policies. A volatile one evicts only keys that have a deadline, and when none
/// is left it refuses writes as [`NoEviction`](Self::NoEviction) does.
///
/// ```
/// let policy = kv::EvictionPolicy::from_name("allkeys-lru").unwrap();
/// let mut db = kv::Keyspace::new().with_max_memory(64 << 10, policy);
/// for page in 0..200 {
///     db.string(format!("page:{page}")).set([0; 1000])?;
/// }
/// assert!(db.stats().evicted_keys > 0 && db.key("page:199").exists());
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EvictionPolicy {
    /// None. Writes that add data fail with [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    #[default]
    NoEviction,
    /// The least frequently used.
    AllKeysLfu,
    /// The least frequently used of those with a deadline.
    VolatileLfu,
    /// The least recently used.
    AllKeysLru,
    /// The least recently used of those with a deadline.
    VolatileLru,
    /// The least recently modified: a read is not a use.
    AllKeysLrm,
    /// The least recently modified of those with a deadline.
    VolatileLrm,
    /// Keys picked at random.
    AllKeysRandom,
    /// Keys picked at random from those with a deadline.
    VolatileRandom,
    /// Those with the nearest deadline.
    VolatileTtl,
}

/// What a policy ranks keys by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Criterion {
    Use,
    Modification,
    Frequency,
    Deadline,
    Chance,
}

impl EvictionPolicy {
    /// Every policy, in the order in which Redis lists them.
    pub const ALL: &[Self] = &[
        Self::VolatileLru,
        Self::VolatileLfu,
        Self::VolatileRandom,
        Self::VolatileTtl,
        Self::VolatileLrm,
        Self::AllKeysLru,
        Self::AllKeysLfu,
        Self::AllKeysRandom,
        Self::AllKeysLrm,
        Self::NoEviction,
    ];

    /// Its name in Redis, such as `allkeys-lru`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::NoEviction => "noeviction",
            Self::AllKeysLfu => "allkeys-lfu",
            Self::VolatileLfu => "volatile-lfu",
            Self::AllKeysLru => "allkeys-lru",
            Self::VolatileLru => "volatile-lru",
            Self::AllKeysLrm => "allkeys-lrm",
            Self::VolatileLrm => "volatile-lrm",
            Self::AllKeysRandom => "allkeys-random",
            Self::VolatileRandom => "volatile-random",
            Self::VolatileTtl => "volatile-ttl",
        }
    }

    /// The policy with this [name](Self::name), in any letter case.
    pub fn from_name(name: impl AsRef<[u8]>) -> Option<Self> {
        let is_it = |policy: &Self| policy.name().as_bytes().eq_ignore_ascii_case(name.as_ref());
        Self::ALL.iter().copied().find(is_it)
    }

    /// Whether it evicts by frequency of use. Only then are the uses of a key counted.
    #[inline]
    pub const fn is_lfu(self) -> bool {
        matches!(self, Self::AllKeysLfu | Self::VolatileLfu)
    }

    /// Whether it evicts only keys that have a deadline.
    pub const fn is_volatile(self) -> bool {
        matches!(
            self,
            Self::VolatileLfu
                | Self::VolatileLru
                | Self::VolatileLrm
                | Self::VolatileRandom
                | Self::VolatileTtl
        )
    }

    #[inline]
    pub(crate) const fn criterion(self) -> Option<Criterion> {
        Some(match self {
            Self::NoEviction => return None,
            Self::AllKeysLfu | Self::VolatileLfu => Criterion::Frequency,
            Self::AllKeysLru | Self::VolatileLru => Criterion::Use,
            Self::AllKeysLrm | Self::VolatileLrm => Criterion::Modification,
            Self::AllKeysRandom | Self::VolatileRandom => Criterion::Chance,
            Self::VolatileTtl => Criterion::Deadline,
        })
    }
}

impl fmt::Display for EvictionPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
