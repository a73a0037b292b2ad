//! The writes of a sketch, and the reads that cache their result in it.

use super::{HyperLogLog, RedisSketch, SketchChange, SketchView};
use crate::base::Result;
use crate::storage::{Entry, Key, Stored, ValueRef};
use crate::views::Sealed;
use crate::write::{Formula, Keyspace};

impl<'a> SketchView<'a> {
    /// The sketch itself, for the reads that this view does not have.
    pub fn read(self) -> Result<Option<&'a HyperLogLog>> {
        parsed(self.at.keyspace, self.at.key.get())?;
        Ok(self.at.into_shared().read()?.map(RedisSketch::as_hyperloglog))
    }

    /// Adds an item, and returns whether the sketch changed. O(1).
    #[inline]
    pub fn insert(&mut self, item: impl AsRef<[u8]>) -> Result<bool> {
        self.insert_many([item])
    }

    /// Adds items, and returns whether the sketch changed or was created. O(1) for each.
    #[inline]
    pub fn insert_many(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<bool> {
        let mut hashes = items.into_iter().map(RedisSketch::hash_item).peekable();
        if hashes.peek().is_none() {
            let key = self.at.key.get();
            return self.at.keyspace.hold_time(|keyspace| {
                let is_new = parsed(keyspace, key)?.is_none();
                if is_new {
                    apply(keyspace, key, SketchChange::Create)?;
                }
                Ok(is_new)
            });
        }
        self.at.keyspace.write(self.at.key.get(), |sketch: &mut RedisSketch, edit| {
            sketch.set_sparse_max_bytes(edit.config.hll_sparse_max_bytes);
            let (encoding, mut changed) = (sketch.encoding(), false);
            for hash in hashes.filter(|&hash| sketch.insert_hash(hash)) {
                edit.record(|| SketchChange::Insert { hash });
                changed = true;
            }
            if sketch.encoding() != encoding {
                edit.record(|| SketchChange::MakeDense);
            }
            Ok(changed)
        })
    }

    /// The estimated number of distinct items, which is 0 if the key does not exist. O(1).
    ///
    /// As in Redis, the first count after a change is stored in the string's header, and so is a
    /// write. If the log has failed, the count is returned without being stored.
    pub fn count(&mut self) -> Result<u64> {
        let key = self.at.key.get();
        if let Some(ValueRef::Sketch(sketch)) = self.at.shared().value()
            && let Some(count) = sketch.cached_count()
        {
            return Ok(count);
        }
        self.at.keyspace.hold_time(|keyspace| {
            let Some(sketch) = parsed(keyspace, key)? else { return Ok(0) };
            let count = sketch.count();
            if sketch.cached_count().is_none() {
                // This fails only if the log has failed, and the count is still right.
                let _ = apply(keyspace, key, SketchChange::CacheCount);
            }
            Ok(count)
        })
    }

    /// Merges in the sketches at `sources`, creating this one if need be. Each takes a pass over
    /// at most 12 KiB.
    pub fn merge(&mut self, sources: &[impl AsRef<[u8]>]) -> Result<()> {
        let sparse_max_bytes = self.at.keyspace.config.hll_sparse_max_bytes;
        merge(self.at.keyspace, self.at.key.get(), sources, sparse_max_bytes)
    }
}

pub(crate) fn merge(
    keyspace: &mut Keyspace,
    key: Key<'_>,
    sources: &[impl AsRef<[u8]>],
    sparse_max_bytes: usize,
) -> Result<()> {
    keyspace.transaction_without_rollback(|keyspace| {
        let mut union = parsed(keyspace, key)?.cloned().unwrap_or_default();
        union.set_sparse_max_bytes(sparse_max_bytes);
        union.merge_many(keyspace.sketches(sources)?.iter().map(|sketch| &**sketch));
        let deadline = keyspace.peek(key).and_then(Entry::deadline);
        let formula = || Formula::MergeSketches { sparse_max_bytes };
        keyspace.put_computed(key, union.into(), deadline, formula, sources)
    })
}

/// The sketch at `key`. A plain string is first parsed in place, which does not count as a change.
fn parsed<'k>(keyspace: &'k mut Keyspace, key: Key<'_>) -> Result<Option<&'k RedisSketch>> {
    if keyspace.peek(key).is_some_and(|entry| !matches!(entry.get(), ValueRef::Sketch(_))) {
        keyspace.edit_in_place(key, |_: &mut RedisSketch, _| Ok(())).unwrap_or(Ok(()))?;
    }
    keyspace.database().find(key).map(|entry| RedisSketch::expect(entry.get())).transpose()
}

pub(crate) fn apply(keyspace: &mut Keyspace, key: Key<'_>, change: SketchChange) -> Result<()> {
    keyspace.write(key, |sketch: &mut RedisSketch, edit| {
        // The limit may have differed when the change was logged, so only `MakeDense` makes the
        // sketch dense.
        sketch.set_sparse_max_bytes(usize::MAX);
        match change {
            SketchChange::Create => {}
            SketchChange::Insert { hash } => _ = sketch.insert_hash(hash),
            SketchChange::CacheCount => _ = sketch.refresh_count(),
            SketchChange::MakeDense => sketch.make_dense(),
        }
        edit.record(|| change);
        Ok(())
    })
}
