//! Strings as bitmaps.
//!
//! ```
//! use kv::bitmap::Op;
//!
//! let mut db = kv::Keyspace::new();
//! for (day, user) in [("monday", 7), ("monday", 12), ("tuesday", 12)] {
//!     db.bitmap(day).set(user, true)?;
//! }
//! assert_eq!(db.bitmap_combine_count(Op::And, &["monday", "tuesday"])?, 1);
//! db.bitmap("lost").combine(Op::Diff, &["monday", "tuesday"])?;
//! assert_eq!(db.bitmap("lost").find(true, ..)?, Some(7));
//! # Ok::<(), kv::Error>(())
//! ```

mod edit;
mod write;

pub use crate::write::effect::BitsChange;
use bitmap::{Bitmap, BitmapRef, Field, Op};

use std::collections::HashMap;
use std::ops::RangeBounds;
use std::sync::Arc;

use crate::base::Result;
use crate::storage::ValueRef;
use crate::views::{Access, view};
use crate::write::Reader;

/// A stored string, to be read as bits. The default is the empty string.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.bitmap("seen").set(7, true)?;
/// let bits = db.bitmap("seen").read()?.unwrap_or_default();
/// assert!(bits.view().ones().eq([7]));
/// # Ok::<(), kv::Error>(())
/// ```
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

view! {
    /// A key that holds a string, or nothing yet, seen as bits. A key that does not exist reads as
    /// an empty string. See [`Keyspace::bitmap`](crate::Keyspace::bitmap); the costs are those of
    /// [`Bitmap`].
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// let mut online = db.bitmap("online");
    /// online.set(1_000_000, true)?;
    /// assert_eq!((online.count_ones()?, online.find(true, ..)?), (1, Some(1_000_000)));
    /// # Ok::<(), kv::Error>(())
    /// ```
    struct BitmapView;

    /// The string at `key`, as a bitmap.
    fn bitmap;
}

impl<'a, A: Access<'a>> BitmapView<'a, A> {
    /// The bitmap, for the reads that this view does not have.
    #[inline]
    pub fn read(self) -> Result<Option<Bits<'a>>> {
        self.at.into_shared().value().map(Bits::new).transpose()
    }

    /// The bit at `offset`; `false` past the end.
    #[inline]
    pub fn get(&self, offset: u64) -> Result<bool> {
        self.with(|bits| bits.get(offset))
    }

    /// The integer whose first bit is at `offset`.
    pub fn get_field(&self, field: Field, offset: u64) -> Result<i64> {
        self.with(|bits| bits.get_field(field, offset))
    }

    /// The number of ones.
    pub fn count_ones(&self) -> Result<u64> {
        self.with(|bits| bits.count_ones())
    }

    /// The number of ones in a range of bits.
    pub fn count_ones_in(&self, range: impl RangeBounds<u64>) -> Result<u64> {
        self.with(|bits| bits.count_ones_in(range))
    }

    /// The first offset in `range` whose bit equals `bit`. Offsets past the string's end are not
    /// searched.
    pub fn find(&self, bit: bool, range: impl RangeBounds<u64>) -> Result<Option<u64>> {
        self.with(|bits| bits.find(bit, range))
    }

    #[inline]
    fn with<T>(&self, read: impl FnOnce(BitmapRef<'_>) -> T) -> Result<T> {
        let bits = self.at.shared().value().map_or(Ok(Bits::default()), Bits::new)?;
        Ok(read(bits.view()))
    }
}

impl Reader {
    /// The number of ones in the result of `op` on the strings at `keys`, which is not stored.
    pub fn bitmap_combine_count(&self, op: Op, keys: &[impl AsRef<[u8]>]) -> Result<u64> {
        Ok(Bitmap::combine_count(op, self.bitmaps(keys)?.iter().map(Bits::view)))
    }

    fn bitmaps(&self, keys: &[impl AsRef<[u8]>]) -> Result<Vec<Bits<'_>>> {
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
