//! The value that a first write starts from, for each structure.

use bitmap::Bitmap;
use dict::{Hash, Set};
use hll::RedisSketch;
use quicklist::QuickList;
use skiplist_zset::SortedSet;
use stream_log::Stream;

use super::{Create, ValueRef};
use crate::base::{Config, Kind, Result};

impl Create for Bitmap {
    const KIND: Kind = Kind::String;

    fn empty(_: &Config) -> Self {
        Self::new()
    }

    fn convert(value: ValueRef<'_>, _: &Config) -> Result<Self> {
        Ok(value.to_bytes()?.into_owned().into())
    }
}

impl Create for RedisSketch {
    const KIND: Kind = Kind::String;

    fn empty(_: &Config) -> Self {
        Self::new()
    }

    fn convert(value: ValueRef<'_>, _: &Config) -> Result<Self> {
        let bytes = match value {
            // A sparse bitmap may expand to 512 MiB, so take only enough bytes to get the error.
            ValueRef::Bitmap(long) if long.byte_len() > Self::MAX_BYTE_LEN => {
                long.bytes(..=Self::MAX_BYTE_LEN)
            }
            other => other.to_bytes()?,
        };
        Ok(Self::from_redis_bytes(&bytes)?)
    }
}

impl Create for QuickList {
    const KIND: Kind = Kind::List;

    fn empty(config: &Config) -> Self {
        Self::with_config(config.list)
    }
}

impl Create for SortedSet {
    const KIND: Kind = Kind::SortedSet;

    fn empty(config: &Config) -> Self {
        Self::with_config(config.sorted_set)
    }
}

impl Create for Hash {
    const KIND: Kind = Kind::Hash;

    fn empty(config: &Config) -> Self {
        Self::with_config(config.hash)
    }
}

impl Create for Set {
    const KIND: Kind = Kind::Set;

    fn empty(config: &Config) -> Self {
        Self::with_config(config.set)
    }
}

impl Create for Stream {
    const KIND: Kind = Kind::Stream;

    fn empty(config: &Config) -> Self {
        let mut stream = Self::with_config(config.stream);
        stream.set_token_window(config.token_window);
        stream
    }
}
