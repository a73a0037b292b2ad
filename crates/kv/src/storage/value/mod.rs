//! The types of value that a key can hold.

mod chunks;
mod create;
mod shared;

use std::borrow::Cow;
use std::fmt;

use bitmap::Bitmap;
use dict::hash::Live;
use dict::{Hash, Set};
use hll::RedisSketch;
use quicklist::QuickList;
use serde::{Deserialize, Serialize};
use skiplist_zset::SortedSet;
use stream_log::Stream;

pub(super) use self::shared::{Shared, Variant};
use crate::base::{Config, Error, Kind, Result, Timestamp};
use crate::storage::entry::{Content, Entry, Tagged};

/// A borrowed value, in the form in which it is stored. A string has three forms.
///
/// ```
/// use kv::{Keyspace, Kind, ValueRef};
///
/// let mut db = Keyspace::new();
/// db.list("jobs").push(kv::quicklist::End::Back, "resize")?;
/// let value = db.key("jobs").get().unwrap();
/// assert_eq!(value.kind(), Kind::List);
/// assert!(matches!(value, ValueRef::List(list) if list.len() == 1));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub enum ValueRef<'a> {
    /// A short string.
    Bytes(&'a [u8]),
    /// A string with a buffer of its own, as every long one has.
    Bitmap(&'a Bitmap),
    /// A string that has been used as a HyperLogLog sketch.
    Sketch(&'a RedisSketch),
    /// A list.
    List(&'a QuickList),
    /// A sorted set.
    SortedSet(&'a SortedSet),
    /// A hash. One that is read from a keyspace skips the fields that had expired by then.
    Hash(Live<'a>),
    /// A set.
    Set(&'a Set),
    /// A stream.
    Stream(&'a Stream),
}

impl<'a> ValueRef<'a> {
    /// The value's type. O(1).
    pub fn kind(self) -> Kind {
        match self {
            Self::Bytes(_) | Self::Bitmap(_) | Self::Sketch(_) => Kind::String,
            Self::List(_) => Kind::List,
            Self::SortedSet(_) => Kind::SortedSet,
            Self::Hash(_) => Kind::Hash,
            Self::Set(_) => Kind::Set,
            Self::Stream(_) => Kind::Stream,
        }
    }

    /// The value's bytes, if it is a string. O(1), but O(length) for a sparse bitmap or a sketch.
    #[inline]
    pub fn to_bytes(self) -> Result<Cow<'a, [u8]>> {
        match self {
            Self::Bytes(bytes) => Ok(Cow::Borrowed(bytes)),
            Self::Bitmap(bitmap) => Ok(bitmap.bytes(..)),
            Self::Sketch(sketch) => Ok(Cow::Owned(sketch.to_redis_bytes())),
            other => Err(other.wrong_type(Kind::String)),
        }
    }

    /// The value's length in bytes, if it is a string. O(1).
    pub fn byte_len(self) -> Result<usize> {
        match self {
            Self::Bytes(bytes) => Ok(bytes.len()),
            Self::Bitmap(bitmap) => Ok(bitmap.byte_len()),
            Self::Sketch(sketch) => Ok(sketch.byte_len()),
            other => Err(other.wrong_type(Kind::String)),
        }
    }

    /// A short lower-case name for the encoding, such as `packed` or `hashtable`. O(1).
    pub fn encoding_name(self) -> &'static str {
        match self {
            Self::Bytes(_) => "inline",
            Self::Bitmap(bitmap) if bitmap.encoding() == bitmap::Encoding::Dense => "raw",
            Self::Bitmap(_) => "sparse-bitmap",
            Self::Sketch(sketch) if sketch.encoding() == hll::Encoding::Sparse => "sparse-hll",
            Self::Sketch(_) => "dense-hll",
            Self::List(list) if list.encoding() == quicklist::Encoding::Packed => "packed",
            Self::List(_) => "quicklist",
            Self::SortedSet(set) => match set.encoding() {
                skiplist_zset::Encoding::Packed => "packed",
                skiplist_zset::Encoding::Classic => "skiplist",
                _ => "blocked-skiplist",
            },
            Self::Hash(hash) if hash.as_hash().encoding() == dict::hash::Encoding::Packed => {
                "packed"
            }
            Self::Set(set) if set.encoding() == dict::set::Encoding::Packed => "packed",
            Self::Set(set) if set.encoding() == dict::set::Encoding::Integers => "intset",
            Self::Hash(_) | Self::Set(_) => "hashtable",
            Self::Stream(_) => "stream",
        }
    }

    /// Whether this is an empty collection, which no key may hold. Strings and streams may be empty.
    #[inline]
    pub(crate) fn is_empty_collection(self) -> bool {
        match self {
            Self::Bytes(_) | Self::Bitmap(_) | Self::Sketch(_) | Self::Stream(_) => false,
            Self::List(list) => list.is_empty(),
            Self::SortedSet(set) => set.is_empty(),
            Self::Hash(hash) => hash.as_hash().is_empty(),
            Self::Set(set) => set.is_empty(),
        }
    }

    /// The earliest deadline of a field, if the value is a hash.
    #[inline]
    pub(crate) fn next_deadline(self) -> Option<Timestamp> {
        let Self::Hash(hash) = self else { return None };
        hash.as_hash().next_deadline().map(Timestamp::from_millis)
    }

    /// The value without the parts that have expired at `now`.
    #[inline]
    pub(crate) fn as_of(self, now: Timestamp) -> Self {
        let Self::Hash(hash) = self else { return self };
        Self::Hash(live_fields(hash.as_hash(), now))
    }

    /// The bytes that the structure has allocated, not counting the struct itself.
    #[inline]
    pub(super) fn heap_bytes(self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Bitmap(bitmap) => bitmap.heap_bytes(),
            Self::Sketch(sketch) => sketch.heap_bytes(),
            Self::List(list) => list.heap_bytes(),
            Self::SortedSet(set) => set.heap_bytes(),
            Self::Hash(hash) => hash.as_hash().heap_bytes(),
            Self::Set(set) => set.heap_bytes(),
            Self::Stream(stream) => stream.heap_bytes(),
        }
    }

    pub(crate) fn wrong_type(self, expected: Kind) -> Error {
        Error::WrongType { expected, found: self.kind() }
    }
}

/// The fields of `hash` that are alive while the clock shows `now`.
#[inline]
pub(crate) fn live_fields(hash: &Hash, now: Timestamp) -> Live<'_> {
    now.last_expired().map_or(hash.into(), |last_expired| hash.as_of(last_expired))
}

/// Equal by content, whatever the form.
impl PartialEq for ValueRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bitmap(ours), Self::Bitmap(theirs)) => ours == theirs,
            (Self::List(ours), Self::List(theirs)) => ours == theirs,
            (Self::SortedSet(ours), Self::SortedSet(theirs)) => ours == theirs,
            (Self::Hash(ours), Self::Hash(theirs)) => ours == theirs,
            (Self::Set(ours), Self::Set(theirs)) => ours == theirs,
            (Self::Stream(ours), Self::Stream(theirs)) => ours == theirs,
            _ => {
                self.byte_len().is_ok()
                    && self.byte_len() == other.byte_len()
                    && self.to_bytes() == other.to_bytes()
            }
        }
    }
}

/// An owned value of any type, made with `From`. Clones share it until one of them is written to.
///
/// ```
/// use kv::{Kind, Value};
///
/// let value = Value::from(b"hello".to_vec());
/// assert_eq!(value.get().kind(), Kind::String);
/// assert_eq!(*value.clone().get().to_bytes()?, *b"hello");
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Value(pub(super) Shared);

impl Value {
    /// Borrows the value. O(1).
    #[inline]
    pub fn get(&self) -> ValueRef<'_> {
        self.0.get()
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }

    /// Applies the settings in `config`, unless the type is one whose settings are stored with it.
    #[inline]
    pub(crate) fn configured(mut self, config: &Config) -> Result<Self> {
        match self.get() {
            ValueRef::SortedSet(set) if set.config() != config.sorted_set => {
                self.edit(|set: &mut SortedSet| set.set_config(config.sorted_set))?
            }
            ValueRef::Hash(hash) if hash.as_hash().config() != config.hash => {
                self.edit(|hash: &mut Hash| hash.set_config(config.hash))
            }
            ValueRef::Set(set) if set.config() != config.set => {
                self.edit(|set: &mut Set| set.set_config(config.set))
            }
            ValueRef::Stream(stream) if stream.config() != config.stream => {
                self.edit(|stream: &mut Stream| stream.set_config(config.stream))
            }
            _ => {}
        }
        Ok(self)
    }

    #[cold]
    fn edit<T: Variant, R>(&mut self, edit: impl FnOnce(&mut T) -> R) -> R {
        edit(self.make_mut().expect("the caller matched the type"))
    }

    /// Whether it has another owner, so that a write has to copy it first.
    pub(crate) fn is_shared(&self) -> bool {
        !self.0.is_unique()
    }

    #[inline]
    pub(super) fn make_mut<T: Variant>(&mut self) -> Option<&mut T> {
        T::within_mut(self)
    }
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Bitmap::from(bytes).into()
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// How the keyspace creates a structure.
pub(crate) trait Create: Sized {
    const KIND: Kind;

    /// The value that a first write starts from.
    fn empty(config: &Config) -> Self;

    /// Converts a value of the same type from another form. Only strings have several forms.
    fn convert(value: ValueRef<'_>, _config: &Config) -> Result<Self> {
        Err(value.wrong_type(Self::KIND))
    }
}

/// A structure that a [`Value`] can hold.
pub(crate) trait Stored: Create + Tagged + Into<Value> {
    /// The structure in `value`, or the error that names what is there instead.
    #[inline]
    fn expect(value: ValueRef<'_>) -> Result<&Self> {
        Self::within(value).ok_or_else(|| value.wrong_type(Self::KIND))
    }

    /// The structure in `entry`, for writing. It is first converted from another form, or copied if
    /// it has other owners.
    #[inline]
    fn unshare<'e>(entry: &'e mut Entry, config: &Config) -> Result<&'e mut Self> {
        if Self::within(entry.get()).is_none() {
            let converted = Self::convert(entry.get(), config)?;
            *entry = entry.with(Content::Value(converted.into()), entry.deadline());
        }
        Ok(entry.structure_mut().expect("just converted"))
    }
}

impl<T: Create + Tagged + Into<Value>> Stored for T {}
