//! Strings as HyperLogLog sketches.
//!
//! A sketch is a string in Redis's `HYLL` format, and any string in that format is a sketch. The
//! first use as a sketch validates the string and keeps it in a form that is fast to update; its
//! bytes stay the same.

mod write;
pub use crate::write::effect::SketchChange;
pub use hll::{HyperLogLog, RedisSketch};

pub(super) use write::{apply, merge};

use std::borrow::Cow;
use std::collections::HashSet;

use crate::base::Result;
use crate::storage::{Create, ValueRef};
use crate::views::{Shared, view};
use crate::write::Reader;

view! {
    /// A key that holds a sketch, or nothing yet. See [`Keyspace::hll`](crate::Keyspace::hll).
    ///
    /// Every method fails with [`Error::Sketch`](crate::Error::Sketch) if it meets a string that is
    /// not a valid sketch.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.hll("monday").insert_many(["ann", "bob"])?;
    /// db.hll("tuesday").insert_many(["bob", "cid"])?;
    /// db.hll("week").merge(&["monday", "tuesday"])?;
    /// assert_eq!(db.hll("week").count()?, 3);
    /// # Ok::<(), kv::Error>(())
    /// ```
    struct SketchView;

    /// The HyperLogLog sketch at `key`.
    fn hll;
}

impl<'a> SketchView<'a, Shared<'a>> {
    /// The sketch itself, for the reads that this view does not have. It is borrowed, unless it is
    /// still stored as a plain string.
    pub fn read(self) -> Result<Option<Cow<'a, HyperLogLog>>> {
        Ok(self.sketch()?.map(|sketch| match sketch {
            Cow::Borrowed(sketch) => Cow::Borrowed(sketch.as_hyperloglog()),
            Cow::Owned(sketch) => Cow::Owned(sketch.as_hyperloglog().clone()),
        }))
    }

    /// The estimated number of distinct items, which is 0 if the key does not exist. O(1), unless
    /// the sketch is still stored as a plain string.
    pub fn count(self) -> Result<u64> {
        Ok(self.sketch()?.map_or(0, |sketch| sketch.count()))
    }

    fn sketch(self) -> Result<Option<Cow<'a, RedisSketch>>> {
        self.at.value().map(|value| self.at.reader.as_sketch(value)).transpose()
    }
}

impl Reader {
    /// The estimated number of distinct items in the union of the sketches at `keys`, which is not
    /// stored. Each takes a pass over at most 12 KiB.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.hll("monday").insert_many(["ann", "bob"])?;
    /// db.hll("tuesday").insert_many(["bob", "cid"])?;
    /// assert_eq!(db.hll_union_len(&["monday", "tuesday"])?, 3);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn hll_union_len(&self, keys: &[impl AsRef<[u8]>]) -> Result<u64> {
        Ok(RedisSketch::union_len(self.sketches(keys)?.iter().map(|sketch| &**sketch)))
    }

    /// The sketches that exist at `keys`.
    fn sketches(&self, keys: &[impl AsRef<[u8]>]) -> Result<Vec<Cow<'_, RedisSketch>>> {
        // A plain string is parsed only once, however often its key is named.
        let mut parsed = HashSet::new();
        let values = self.lookup_many(keys).into_iter().zip(keys).filter_map(|(value, key)| {
            value
                .filter(|value| matches!(value, ValueRef::Sketch(_)) || parsed.insert(key.as_ref()))
        });
        values.map(|value| self.as_sketch(value)).collect()
    }

    fn as_sketch<'a>(&self, value: ValueRef<'a>) -> Result<Cow<'a, RedisSketch>> {
        match value {
            ValueRef::Sketch(sketch) => Ok(Cow::Borrowed(sketch)),
            other => RedisSketch::convert(other, &self.keyspace.config).map(Cow::Owned),
        }
    }
}
