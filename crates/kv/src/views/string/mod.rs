//! Strings: bytes, and counters kept as decimal text.

mod counter;
mod lcs;

use std::borrow::Cow;
use std::ops::RangeBounds;

use bitmap::Bitmap;
pub use counter::{Bounded, OutOfBounds};
pub use lcs::{Match, Subsequence};

use crate::base::{Config, Error, Result};
use crate::storage::{Content, Key, ValueRef};
use crate::write::{Change, Expiry, Fate, Keyspace};

/// A fingerprint of a string: its 64-bit XXH3 hash, as from Redis's `DIGEST`.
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

/// A key that holds a string, or nothing yet. See [`Keyspace::string`].
#[derive(Debug)]
pub struct StringView<'a> {
    keyspace: &'a mut Keyspace,
    key: Key<'a>,
}

impl Keyspace {
    /// The string at `key`.
    #[inline]
    pub fn string<'a>(&'a mut self, key: &'a (impl AsRef<[u8]> + ?Sized)) -> StringView<'a> {
        StringView { key: self.hashed(key), keyspace: self }
    }

    /// Sets several strings in one transaction. If one is too long, none is set.
    pub fn set_strings<K: AsRef<[u8]>, V: AsRef<[u8]>>(
        &mut self,
        pairs: impl IntoIterator<Item = (K, V), IntoIter: Clone>,
        expiry: impl Into<Expiry>,
    ) -> Result<()> {
        let (mut pairs, expiry) = (pairs.into_iter(), expiry.into());
        for (key, value) in pairs.clone() {
            Key::check_len(key.as_ref())?;
            check_len(&self.config, value.as_ref().len())?;
        }
        self.transaction(|keyspace| {
            pairs.try_for_each(|(key, value)| keyspace.string(&key).set_expiring(value, expiry))
        })
    }
}

impl<'a> StringView<'a> {
    /// The string. It is borrowed, unless it is stored as a sparse bitmap or a sketch.
    #[inline]
    pub fn get(self) -> Result<Option<Cow<'a, [u8]>>> {
        self.keyspace.lookup(self.key).map(ValueRef::to_bytes).transpose()
    }

    /// The bytes that the string has in `range`.
    pub fn range(self, range: impl RangeBounds<usize>) -> Result<Cow<'a, [u8]>> {
        self.keyspace.lookup(self.key).map_or(Ok(Cow::default()), |value| value.slice(range))
    }

    /// The string's length in bytes, which is 0 if the key does not exist.
    pub fn len(&mut self) -> Result<usize> {
        self.keyspace.lookup(self.key).map_or(Ok(0), ValueRef::byte_len)
    }

    /// Whether the string is empty or the key does not exist.
    pub fn is_empty(&mut self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// The string's digest.
    pub fn digest(&mut self) -> Result<Option<Digest>> {
        self.keyspace.lookup(self.key).map(Digest::of_value).transpose()
    }

    /// Replaces what the key holds, of any type, and takes away its deadline.
    #[inline]
    pub fn set(&mut self, value: impl AsRef<[u8]>) -> Result<()> {
        self.set_expiring(value, Expiry::Never)
    }

    /// Replaces what the key holds, and gives it a deadline.
    #[inline]
    pub fn set_expiring(
        &mut self,
        value: impl AsRef<[u8]>,
        expiry: impl Into<Expiry>,
    ) -> Result<()> {
        let value = value.as_ref();
        check_len(&self.keyspace.config, value.len())?;
        match self.keyspace.fate(self.key, expiry.into()) {
            Fate::Lives(deadline) => self.keyspace.put(self.key, Content::Text(value), deadline),
            Fate::Ends => self.keyspace.remove(self.key).map(drop),
        }
    }

    /// Replaces what the key holds if `condition` holds, and says whether it did.
    ///
    /// ```
    /// # use {kv::string::Condition, std::time::Duration};
    /// # let mut db = kv::Keyspace::new();
    /// let lease = Duration::from_secs(30);
    /// assert!(db.string("lock").set_if("ann", Condition::Missing, lease)?);
    /// assert!(!db.string("lock").set_if("bob", Condition::Missing, lease)?);
    /// assert!(db.string("lock").remove_if(Condition::Equals(b"ann"))?);
    /// # Ok::<(), kv::Error>(())
    /// ```
    #[inline]
    pub fn set_if(
        &mut self,
        value: impl AsRef<[u8]>,
        condition: Condition<'_>,
        expiry: impl Into<Expiry>,
    ) -> Result<bool> {
        let key = self.key;
        // A key that expired between the check and the write would come back without its deadline.
        self.keyspace.hold_time(|keyspace| {
            let mut view = StringView { keyspace, key };
            let holds = view.check(condition)?;
            if holds {
                view.set_expiring(value, expiry)?;
            }
            Ok(holds)
        })
    }

    /// Removes the key if it exists and `condition` holds, and says whether it did.
    pub fn remove_if(&mut self, condition: Condition<'_>) -> Result<bool> {
        Ok(self.check(condition)? && self.keyspace.remove(self.key)?)
    }

    /// Adds `bytes` to the end of the string, and returns its new length. Amortized O(bytes).
    pub fn append(&mut self, bytes: impl AsRef<[u8]>) -> Result<usize> {
        let (key, bytes) = (self.key, bytes.as_ref());
        self.keyspace.hold_time(|keyspace| {
            match keyspace.peek(key).map(|entry| entry.get().byte_len()) {
                Some(len) => splice(keyspace, key, len?, bytes),
                None => StringView { keyspace, key }.set(bytes).map(|()| bytes.len()),
            }
        })
    }

    /// Overwrites the string from `offset` on, and returns its new length. A gap before `offset` is
    /// filled with zeros. Writing no bytes changes nothing.
    pub fn write_at(&mut self, offset: usize, bytes: impl AsRef<[u8]>) -> Result<usize> {
        let len = self.keyspace.peek(self.key).map_or(Ok(0), |entry| entry.get().byte_len())?;
        match bytes.as_ref() {
            [] => Ok(len),
            bytes => splice(self.keyspace, self.key, offset, bytes),
        }
    }

    #[inline]
    fn check(&mut self, condition: Condition<'_>) -> Result<bool> {
        match condition {
            Condition::Always => Ok(true),
            _ => condition.holds(self.keyspace.peek(self.key).map(|entry| entry.get())),
        }
    }
}

pub(crate) fn splice(
    keyspace: &mut Keyspace,
    key: Key<'_>,
    offset: usize,
    bytes: &[u8],
) -> Result<usize> {
    if !keyspace.mode.replaying {
        check_len(&keyspace.config, offset.saturating_add(bytes.len()))?;
    }
    keyspace.write(key, |string: &mut Bitmap, edit| {
        string.write_bytes(offset, bytes)?;
        edit.record(|| Change::Splice { offset, bytes });
        Ok(string.byte_len())
    })
}

#[inline]
pub(crate) fn check_len(config: &Config, len: usize) -> Result<()> {
    let limit = config.string_limit();
    if len > limit { Err(Error::StringTooLong { limit }) } else { Ok(()) }
}
