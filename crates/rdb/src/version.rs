//! Versions of the format, and what each can hold.

use std::fmt;

use kv::ValueRef;

use crate::{Error, KeyName, Result};

/// A version of the format. Redis and Valkey share the versions up to 11, and neither reads the
/// other's later ones.
///
/// | version | since | adds |
/// |---|---|---|
/// | `Redis(11)` | Redis 7.2, Valkey 7.2 | |
/// | `Redis(12)` | Redis 7.4 | [`Feature::FieldDeadlines`] |
/// | `Redis(13)` | Redis 8.6 | [`Feature::IdempotentProducers`] |
/// | `Redis(14)` | Redis 8.8 | [`Feature::ReleasedEntries`] |
/// | `Valkey(80)` | Valkey 9.0 | [`Feature::FieldDeadlines`] |
///
/// Those five can be written. Every older one can be read as well, and so can a later one, up to the
/// first type or opcode that is [`Unknown`](crate::Unknown).
///
/// ```
/// let version = rdb::Reader::new(&b"VALKEY080"[..])?.version();
/// assert_eq!(version, rdb::Version::VALKEY);
/// assert_eq!(version.to_string(), "Valkey's RDB version 80");
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Version {
    /// A file that starts with `REDIS` and four digits.
    Redis(u16),
    /// A file that starts with `VALKEY` and three digits.
    Valkey(u16),
}

/// State that only some versions can hold.
///
/// ```
/// use rdb::{Feature, Version};
///
/// assert!(!Version::COMMON.holds(Feature::FieldDeadlines));
/// assert!(Version::VALKEY.holds(Feature::FieldDeadlines));
/// assert!(!Version::VALKEY.holds(Feature::ReleasedEntries));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Feature {
    /// Deadlines on a hash's fields. Without it, the fields never expire.
    FieldDeadlines,
    /// A stream's `IDMP` settings, tokens and counters. Without it, they start afresh.
    IdempotentProducers,
    /// Pending entries that `XNACK` has left with no owner. Without it, they stay pending and can
    /// be claimed at once, under a consumer whose name is empty.
    ReleasedEntries,
}

/// A feature that a value uses and a version cannot hold.
///
/// ```
/// let mut keyspace = kv::Keyspace::new();
/// let mut events = keyspace.stream("events");
/// events.append_once("producer-1", "token-1", [("kind", "click")])?;
///
/// let export = rdb::Export::lossy(&mut keyspace, rdb::Version::COMMON)?;
/// assert_eq!(export.losses()[0].feature, rdb::Feature::IdempotentProducers);
/// # Ok::<(), rdb::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// The value's key, unless the value was given alone.
    pub key: Option<KeyName>,
    /// What the value uses.
    pub feature: Feature,
    /// The version that cannot hold it.
    pub version: Version,
}

impl Version {
    /// Version 11, the newest that both Redis and Valkey read.
    pub const COMMON: Self = Self::Redis(11);
    /// The version of Redis 8.8, which holds everything that a keyspace can.
    pub const REDIS: Self = Self::Redis(14);
    /// The version of Valkey 9.
    pub const VALKEY: Self = Self::Valkey(80);

    /// The version's number.
    pub const fn number(self) -> u16 {
        let (Self::Redis(number) | Self::Valkey(number)) = self;
        number
    }

    /// Whether this version can hold `feature`.
    pub fn holds(self, feature: Feature) -> bool {
        match self {
            Self::Redis(number) => number >= feature.first_in_redis(),
            Self::Valkey(_) => feature == Feature::FieldDeadlines,
        }
    }

    /// The features that `value` uses and this version cannot hold.
    pub fn loses(self, value: ValueRef<'_>) -> impl Iterator<Item = Feature> {
        Feature::used_by(value).filter(move |&feature| !self.holds(feature))
    }

    /// The oldest version that holds as many of `features` as this one, and so reaches more servers.
    pub(crate) fn narrowed_to(self, features: impl Iterator<Item = Feature>) -> Self {
        match (self, features.filter(|&feature| self.holds(feature)).max()) {
            (_, None) => Self::COMMON,
            (Self::Redis(_), Some(newest)) => Self::Redis(newest.first_in_redis()),
            (Self::Valkey(_), Some(_)) => Self::VALKEY,
        }
    }

    /// The version of a payload, whose footer has the number but not the server's name.
    pub(crate) fn numbered(number: u16) -> Self {
        if number < Self::VALKEY.number() { Self::Redis(number) } else { Self::Valkey(number) }
    }

    /// Whether it is later than the newest whose every type and opcode is known.
    pub fn is_later(self) -> bool {
        let newest = if let Self::Redis(_) = self { Self::REDIS } else { Self::VALKEY };
        self.number() > newest.number()
    }

    pub(crate) fn check_writable(self) -> Result<Self> {
        match self {
            Self::Redis(11..=14) | Self::VALKEY => Ok(self),
            _ => Err(Error::Unwritable(self)),
        }
    }

    /// The first bytes of a file.
    pub(crate) fn header(self) -> String {
        match self {
            Self::Redis(number) => format!("REDIS{number:04}"),
            Self::Valkey(number) => format!("VALKEY{number:03}"),
        }
    }

    pub(crate) fn from_header(header: &[u8; 9]) -> Option<Self> {
        let number = |name: &str| str::from_utf8(header).ok()?.strip_prefix(name)?.parse().ok();
        number("REDIS").map(Self::Redis).or_else(|| number("VALKEY").map(Self::Valkey))
    }
}

impl Feature {
    /// The features that `value` uses. O(1), or for a stream O(groups).
    pub fn used_by(value: ValueRef<'_>) -> impl Iterator<Item = Self> {
        let used = match value {
            ValueRef::Hash(hash) => [hash.next_deadline().map(|_| Self::FieldDeadlines), None],
            ValueRef::Stream(stream) => {
                let has_producers = stream.token_window() != Default::default()
                    || stream.token_counters() != Default::default()
                    || stream.tokens(0).next().is_some();
                let has_released = stream.groups().any(|(_, group)| group.released_len() > 0);
                [
                    has_producers.then_some(Self::IdempotentProducers),
                    has_released.then_some(Self::ReleasedEntries),
                ]
            }
            ValueRef::Bytes(_)
            | ValueRef::Bitmap(_)
            | ValueRef::Sketch(_)
            | ValueRef::List(_)
            | ValueRef::Set(_)
            | ValueRef::SortedSet(_) => [None; 2],
        };
        used.into_iter().flatten()
    }

    fn first_in_redis(self) -> u16 {
        match self {
            Self::FieldDeadlines => 12,
            Self::IdempotentProducers => 13,
            Self::ReleasedEntries => 14,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Redis(number @ ..=11) => write!(f, "RDB version {number}"),
            Self::Redis(number) => write!(f, "Redis's RDB version {number}"),
            Self::Valkey(number) => write!(f, "Valkey's RDB version {number}"),
        }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::FieldDeadlines => "field deadlines",
            Self::IdempotentProducers => "idempotent producers (IDMP)",
            Self::ReleasedEntries => "released entries (XNACK)",
        })
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.key {
            Some(key) => key.fmt(f)?,
            None => f.write_str("the value")?,
        }
        write!(f, " has {}, which {} cannot hold", self.feature, self.version)
    }
}
