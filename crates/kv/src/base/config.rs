//! Settings.

use super::EvictionPolicy;

/// A keyspace's limits, and the settings that new values start with.
///
/// A value keeps the settings that it was created with. The exception is a sorted set, hash, set or
/// stream that is [loaded](crate::Keyspace::load) or [replayed](crate::Keyspace::apply), which takes
/// these.
///
/// ```
/// let mut config = kv::Config::default();
/// config.max_string_len = 4;
/// let mut db = kv::Keyspace::new().with_config(config);
/// assert_eq!(db.string("name").set("annabel"), Err(kv::Error::StringTooLong { limit: 4 }));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// The most [bytes](crate::Keyspace::heap_bytes) that keys and values may take. By default there
    /// is no limit. See [`Keyspace::with_max_memory`](crate::Keyspace::with_max_memory).
    pub max_memory: Option<usize>,
    /// Which keys are evicted above `max_memory`. By default none are.
    pub eviction: EvictionPolicy,
    /// The most bytes that a string may hold. The default, 512 MiB, is also the highest limit.
    pub max_string_len: usize,
    /// The length past which a HyperLogLog's string turns dense. It applies to existing ones too.
    pub hll_sparse_max_bytes: usize,
    /// The settings of new lists.
    pub list: quicklist::Config,
    /// The settings of new sorted sets.
    pub sorted_set: skiplist_zset::Config,
    /// The settings of new hashes.
    pub hash: dict::hash::Config,
    /// The settings of new sets.
    pub set: dict::set::Config,
    /// The settings of new streams.
    pub stream: stream_log::Config,
    /// The idempotency window of new streams.
    pub token_window: stream_log::TokenWindow,
}

impl Config {
    pub(crate) const MAX_STRING_LEN: usize = 512 << 20;

    /// `max_string_len`, capped at the highest limit.
    #[inline]
    pub(crate) fn string_limit(&self) -> usize {
        self.max_string_len.min(Self::MAX_STRING_LEN)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_memory: None,
            eviction: EvictionPolicy::default(),
            max_string_len: Self::MAX_STRING_LEN,
            hll_sparse_max_bytes: hll::RedisSketch::DEFAULT_SPARSE_MAX_BYTES,
            list: Default::default(),
            sorted_set: Default::default(),
            hash: Default::default(),
            set: Default::default(),
            stream: Default::default(),
            token_window: Default::default(),
        }
    }
}
