//! Strings as bitmaps.
//!
//! ```
//! use kv::bitmap::Op;
//!
//! let mut db = kv::Keyspace::new();
//! for (day, user) in [("monday", 7), ("monday", 12), ("tuesday", 12)] {
//!     db.bitmap(day).set(user, true)?;
//! }
//! assert_eq!(db.count_combined(Op::And, &["monday", "tuesday"])?, 1);
//! db.bitmap("lost").combine(Op::Diff, &["monday", "tuesday"])?;
//! assert_eq!(db.bitmap("lost").find(true, ..)?, Some(7));
//! # Ok::<(), kv::Error>(())
//! ```

mod edit;

use std::collections::HashMap;
use std::ops::RangeBounds;
use std::sync::Arc;

pub use crate::write::effect::BitsChange;
use bitmap::{Bitmap, BitmapRef, Field, FieldOp, MAX_OFFSET, Op};

use crate::base::Result;
use crate::storage::{Content, Key, ValueRef};
use crate::views::string::check_len;
use crate::write::Keyspace;

/// A stored string, to be read as bits. The default is the empty string.
#[derive(Clone, Debug)]
pub struct Bits<'a>(Source<'a>);

#[derive(Clone, Debug)]
enum Source<'a> {
    Stored(BitmapRef<'a>),
    /// The bytes of a string that is stored as something else, such as a sketch.
    Built(Arc<[u8]>),
}

impl<'a> Bits<'a> {
    #[inline]
    fn new(value: ValueRef<'a>) -> Result<Self> {
        Ok(Self(match value {
            ValueRef::Bytes(bytes) => Source::Stored(bytes.into()),
            ValueRef::Bitmap(bitmap) => Source::Stored(bitmap.view()),
            other => Source::Built(other.to_bytes()?.into()),
        }))
    }

    /// The bitmap, with all of its reads.
    #[inline]
    pub fn view(&self) -> BitmapRef<'_> {
        match &self.0 {
            Source::Stored(bitmap) => *bitmap,
            Source::Built(bytes) => bytes[..].into(),
        }
    }
}

impl Default for Bits<'_> {
    fn default() -> Self {
        Self(Source::Stored(BitmapRef::default()))
    }
}

/// A key that holds a string, or nothing yet, seen as bits. A key that does not exist reads as an
/// empty string. See [`Keyspace::bitmap`]; the costs are those of [`Bitmap`].
#[derive(Debug)]
pub struct BitmapView<'a> {
    keyspace: &'a mut Keyspace,
    key: Key<'a>,
}

impl Keyspace {
    /// The string at `key`, as a bitmap.
    #[inline]
    pub fn bitmap<'a>(&'a mut self, key: &'a (impl AsRef<[u8]> + ?Sized)) -> BitmapView<'a> {
        BitmapView { key: self.hashed(key), keyspace: self }
    }

    /// The number of ones in the result of `op` on the strings at `keys`, which is not stored.
    pub fn count_combined(&mut self, op: Op, keys: &[impl AsRef<[u8]>]) -> Result<u64> {
        Ok(Bitmap::combine_count(op, self.bitmaps(keys)?.iter().map(Bits::view)))
    }

    fn bitmaps(&mut self, keys: &[impl AsRef<[u8]>]) -> Result<Vec<Bits<'_>>> {
        // A sketch's bytes have to be built, but only once however often its key is named.
        let mut built = HashMap::new();
        let bits = |value| match value {
            Some(value @ ValueRef::Sketch(sketch)) => {
                built.entry(std::ptr::from_ref(sketch)).or_insert_with(|| Bits::new(value)).clone()
            }
            other => other.map_or(Ok(Bits::default()), Bits::new),
        };
        self.lookup_many(keys).into_iter().map(bits).collect()
    }
}

impl<'a> BitmapView<'a> {
    /// The bitmap, for the reads that this view does not repeat.
    #[inline]
    pub fn read(self) -> Result<Option<Bits<'a>>> {
        self.keyspace.lookup(self.key).map(Bits::new).transpose()
    }

    /// The bit at `offset`; `false` past the end.
    #[inline]
    pub fn get(&mut self, offset: u64) -> Result<bool> {
        self.with(|bits| bits.get(offset))
    }

    /// The integer whose first bit is at `offset`.
    pub fn get_field(&mut self, field: Field, offset: u64) -> Result<i64> {
        self.with(|bits| bits.get_field(field, offset))
    }

    /// The number of ones.
    pub fn count_ones(&mut self) -> Result<u64> {
        self.with(|bits| bits.count_ones())
    }

    /// The number of ones in a range of bits.
    pub fn count_ones_in(&mut self, range: impl RangeBounds<u64>) -> Result<u64> {
        self.with(|bits| bits.count_ones_in(range))
    }

    /// The first offset in a range of bits, and before the end, whose bit equals `bit`.
    pub fn find(&mut self, bit: bool, range: impl RangeBounds<u64>) -> Result<Option<u64>> {
        self.with(|bits| bits.find(bit, range))
    }

    /// Writes the bit at `offset`, growing the string if need be, and returns what it was.
    #[inline]
    pub fn set(&mut self, offset: u64, bit: bool) -> Result<bool> {
        self.check(offset)?;
        edit::set_bit(self.keyspace, self.key, offset, bit)
    }

    /// Reads and writes integer fields in one step, as [`Bitmap::apply_fields`] does. If `ops` only
    /// read, no key is created.
    pub fn apply_fields(&mut self, ops: &[FieldOp]) -> Result<Vec<Option<i64>>> {
        let Some(last) = ops.iter().filter(|op| op.is_write()).map(|op| op.offset()).max() else {
            let get = |bits: BitmapRef<'_>, op: &FieldOp| bits.get_field(op.field(), op.offset());
            return self.with(|bits| ops.iter().map(|op| Some(get(bits, op))).collect());
        };
        self.check(last)?;
        edit::apply_fields(self.keyspace, self.key, ops)
    }

    /// Replaces what the key holds, of any type, by the result of `op` on the strings at `sources`,
    /// and returns its length in bytes. The key loses its deadline; an empty result removes it.
    pub fn combine(&mut self, op: Op, sources: &[impl AsRef<[u8]>]) -> Result<usize> {
        let key = self.key;
        self.keyspace.transaction(|keyspace| {
            let result = Bitmap::combine(op, keyspace.bitmaps(sources)?.iter().map(Bits::view));
            let byte_len = result.byte_len();
            if result.is_empty() {
                keyspace.remove(key)?;
            } else {
                keyspace.put(key, Content::Value(result.into()), None)?;
            }
            Ok(byte_len)
        })
    }

    #[inline]
    fn with<T>(&mut self, read: impl FnOnce(BitmapRef<'_>) -> T) -> Result<T> {
        let bits = self.keyspace.lookup(self.key).map_or(Ok(Bits::default()), Bits::new)?;
        Ok(read(bits.view()))
    }

    /// Checks that a write may start at `offset`.
    #[inline]
    fn check(&self, offset: u64) -> Result<()> {
        if offset > MAX_OFFSET {
            return Err(bitmap::Error::OffsetTooLarge(offset).into());
        }
        check_len(&self.keyspace.config, (offset / 8) as usize + 1)
    }
}
