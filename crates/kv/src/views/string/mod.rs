//! Strings: bytes, and counters kept as decimal text.

mod counter;
mod lcs;
mod write;

pub use counter::{Bounded, OutOfBounds};
pub use lcs::{Match, Subsequence};

pub(super) use write::{check_len, splice};

use std::borrow::Cow;
use std::ops::RangeBounds;

use crate::base::{Error, Result};
use crate::storage::ValueRef;
use crate::views::{Access, view};

/// A fingerprint of a string: its 64-bit XXH3 hash, as from Redis's `DIGEST`.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.string("page").set("hello")?;
/// assert_eq!(db.string("page").digest()?, Some(kv::string::Digest::of("hello")));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest(pub u64);

impl Digest {
    /// The digest of `bytes`.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(bytes.as_ref()))
    }

    fn of_value(value: ValueRef<'_>) -> Result<Self> {
        if let ValueRef::Bytes(bytes) = value {
            return Ok(Self::of(bytes));
        }
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        value.chunks(0..usize::MAX)?.for_each(|chunk| hasher.update(&chunk));
        Ok(Self(hasher.digest()))
    }
}

/// What a key has to hold for a write to go ahead. The comparisons fail with
/// [`Error::WrongType`] if it holds anything but a string.
///
/// ```
/// use kv::{Expiry, string::Condition};
/// # let mut db = kv::Keyspace::new();
/// db.string("version").set("1")?;
/// assert!(db.string("version").set_if("2", Condition::Equals(b"1"), Expiry::Keep)?);
/// assert!(!db.string("version").set_if("2", Condition::Equals(b"1"), Expiry::Keep)?);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Condition<'a> {
    /// Anything, or nothing.
    #[default]
    Always,
    /// Nothing.
    Missing,
    /// A value of any type.
    Present,
    /// This string.
    Equals(&'a [u8]),
    /// Another string than this, or nothing.
    Differs(&'a [u8]),
    /// A string with this digest.
    DigestEquals(Digest),
    /// A string with another digest, or nothing.
    DigestDiffers(Digest),
}

impl Condition<'_> {
    fn holds(self, value: Option<ValueRef<'_>>) -> Result<bool> {
        let Some(value) = value else {
            return Ok(!matches!(self, Self::Present | Self::Equals(_) | Self::DigestEquals(_)));
        };
        let equals = |bytes: &[u8]| {
            Ok::<_, Error>(value.byte_len()? == bytes.len() && value.to_bytes()? == bytes)
        };
        Ok(match self {
            Self::Always | Self::Present => true,
            Self::Missing => false,
            Self::Equals(bytes) => equals(bytes)?,
            Self::Differs(bytes) => !equals(bytes)?,
            Self::DigestEquals(digest) => Digest::of_value(value)? == digest,
            Self::DigestDiffers(digest) => Digest::of_value(value)? != digest,
        })
    }
}

view! {
    /// A key that holds a string, or nothing yet. See [`Keyspace::string`](crate::Keyspace::string).
    /// A method costs O(1) for each byte that it writes, compares or builds.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// let mut visits = db.string("visits");
    /// visits.set("41")?;
    /// assert_eq!(visits.increment(1)?, 42);
    /// assert_eq!(visits.get()?.unwrap(), &b"42"[..]);
    /// # Ok::<(), kv::Error>(())
    /// ```
    struct StringView;

    /// The string at `key`.
    fn string;
}

impl<'a, A: Access<'a>> StringView<'a, A> {
    /// The string. It is borrowed, unless it is stored as a sparse bitmap or a sketch.
    #[inline(always)]
    pub fn get(self) -> Result<Option<Cow<'a, [u8]>>> {
        match self.at.into_shared().value() {
            Some(ValueRef::Bytes(bytes)) => Ok(Some(Cow::Borrowed(bytes))),
            other => other.map(ValueRef::to_bytes).transpose(),
        }
    }

    /// The bytes in `range`, which is cut to the string's length.
    pub fn range(self, range: impl RangeBounds<usize>) -> Result<Cow<'a, [u8]>> {
        self.at.into_shared().value().map_or(Ok(Cow::default()), |value| value.slice(range))
    }

    /// The string's length in bytes, which is 0 if the key does not exist.
    pub fn len(&self) -> Result<usize> {
        self.at.shared().value().map_or(Ok(0), ValueRef::byte_len)
    }

    /// Whether the string is empty or the key does not exist.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// The string's digest.
    pub fn digest(&self) -> Result<Option<Digest>> {
        self.at.shared().value().map(Digest::of_value).transpose()
    }
}
