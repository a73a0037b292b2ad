//! What the server that will load a file or a payload can read.

use kv::ValueRef;
use kv::stream_log::Id;

use crate::format::listpack::{Trailers, is_disputed};
use crate::{Error, Feature, KeyName, Result, Version};

/// What a server can read: a newest [`Version`], and one of two forms for three lengths of string.
///
/// A stream's field name or value of exactly 16,378, 2,097,146 or 268,435,450 bytes is stored in one
/// form by Redis up to 8.6 and Valkey up to 9.0, and in another by later releases. Each loads the
/// other's form and crashes when it reads the entry, and no form suits both.
///
/// A [`Version`] converts into the dialect of every server that reads it. Only [`Version::REDIS`]
/// settles the form, so with any other, such a stream fails with [`Error::DisputedLength`]. To write
/// it, name the server's release.
///
/// ```
/// use kv::stream_log::{Id, Stream};
/// use rdb::{Dialect, Error, Version};
///
/// let mut stream = Stream::new();
/// stream.append(Id::new(1, 0), [("body", [b'x'; 16_378])]).unwrap();
/// let value = kv::Value::from(stream);
///
/// let for_any = rdb::dump(value.get(), Version::COMMON);
/// assert!(matches!(for_any, Err(Error::DisputedLength { len: 16_378, .. })));
/// let for_redis_7 = rdb::dump(value.get(), Dialect::redis(7, 2).unwrap())?;
/// assert_eq!(rdb::restore(&for_redis_7, &kv::Config::default())?, value);
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dialect {
    newest: Version,
    /// `None` if the server may be of either kind.
    trailers: Option<Trailers>,
}

impl Dialect {
    /// That of a release of Redis, or `None` for one before 7.2.
    pub fn redis(major: u32, minor: u32) -> Option<Self> {
        let (newest, trailers) = match (major, minor) {
            release if release >= (8, 8) => (Version::REDIS, Some(Trailers::Short)),
            // The previews of 8.8, among which the form changed.
            (8, 7) => (Version::Redis(13), None),
            (8, 6) => (Version::Redis(13), Some(Trailers::Padded)),
            release if release >= (7, 4) => (Version::Redis(12), Some(Trailers::Padded)),
            release if release >= (7, 2) => (Version::COMMON, Some(Trailers::Padded)),
            _ => return None,
        };
        Some(Self { newest, trailers })
    }

    /// That of a release of Valkey, or `None` for one before 7.2.
    pub fn valkey(major: u32, minor: u32) -> Option<Self> {
        let (newest, trailers) = match (major, minor) {
            release if release >= (9, 1) => (Version::VALKEY, Trailers::Short),
            (9, 0) => (Version::VALKEY, Trailers::Padded),
            release if release >= (7, 2) => (Version::COMMON, Trailers::Padded),
            _ => return None,
        };
        Some(Self { newest, trailers: Some(trailers) })
    }

    /// What both dialects' servers can read, as the nodes of a cluster must.
    #[must_use]
    pub fn intersection(self, other: Self) -> Self {
        let newest = match (self.newest, other.newest) {
            (Version::Redis(a), Version::Redis(b)) => Version::Redis(a.min(b)),
            (Version::Valkey(a), Version::Valkey(b)) => Version::Valkey(a.min(b)),
            _ => Version::COMMON,
        };
        Self { newest, trailers: self.trailers.filter(|_| self.trailers == other.trailers) }
    }

    /// The newest version that the server reads.
    pub fn newest(self) -> Version {
        self.newest
    }

    /// The form to write, for values that have passed [`check`](Self::check).
    pub(crate) fn trailers(self) -> Trailers {
        self.trailers.unwrap_or(Trailers::Short)
    }

    /// Fails if writing `value` would mean guessing the form.
    pub(crate) fn check(
        self,
        value: ValueRef<'_>,
        key: impl FnOnce() -> Option<KeyName>,
    ) -> Result<()> {
        match self.trailers.is_none().then(|| find_disputed(value)).flatten() {
            Some((id, len)) => Err(Error::DisputedLength { key: key(), id, len }),
            None => Ok(()),
        }
    }

    /// The oldest version that holds as much of `value` as the newest does.
    pub(crate) fn version_for(self, value: ValueRef<'_>) -> Version {
        // Every server that would crash on the short form refuses this version.
        if self.newest == Version::REDIS && find_disputed(value).is_some() {
            return Version::REDIS;
        }
        self.newest.narrowed_to(Feature::used_by(value))
    }
}

impl From<Version> for Dialect {
    fn from(newest: Version) -> Self {
        Self { newest, trailers: (newest == Version::REDIS).then_some(Trailers::Short) }
    }
}

/// The first entry that has a string of a disputed length, and that length.
///
/// Only a stream has to put long strings in a listpack. A list's get a node to themselves, and the
/// other types are written element by element.
fn find_disputed(value: ValueRef<'_>) -> Option<(Id, usize)> {
    let ValueRef::Stream(stream) = value else { return None };
    stream.iter().find_map(|entry| {
        let mut lens = entry.fields().flat_map(|(name, value)| [name.len(), value.len()]);
        lens.find(|&len| is_disputed(len)).map(|len| (entry.id(), len))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_gets_the_newest_version_that_it_reads() {
        let releases = [(7, 0), (7, 2), (7, 4), (8, 4), (8, 6), (8, 8), (8, 10), (9, 0)];
        let numbers =
            releases.map(|(a, b)| Dialect::redis(a, b).map_or(0, |it| it.newest.number()));
        assert_eq!(numbers, [0, 11, 12, 12, 13, 14, 14, 14]);
        let releases = [(7, 0), (7, 2), (8, 1), (9, 0), (9, 2)];
        let numbers =
            releases.map(|(a, b)| Dialect::valkey(a, b).map_or(0, |it| it.newest.number()));
        assert_eq!(numbers, [0, 11, 11, 80, 80]);
    }

    #[test]
    fn servers_together_read_what_each_reads() {
        let (redis, valkey) =
            (|a, b| Dialect::redis(a, b).unwrap(), |a, b| Dialect::valkey(a, b).unwrap());
        assert_eq!(redis(8, 6).intersection(redis(7, 4)), redis(7, 4));
        assert_eq!(redis(8, 6).intersection(redis(8, 8)), Version::Redis(13).into());
        assert_eq!(valkey(9, 0).intersection(valkey(9, 1)), Version::VALKEY.into());
        assert_eq!(valkey(9, 0).intersection(redis(7, 4)), redis(7, 2));
    }
}
