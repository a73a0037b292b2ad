//! Writes whose value is computed from other keys. The log stores the operation, not its result.
//!
//! Replay expires nothing, so it finds the same sources only if those that have expired are removed
//! first. Callers are in a transaction: time stands still, and nothing is evicted or served to a
//! waiter between the reading of a source and the effect.

use super::effect::Formula;
use super::{Change, Growth, Keyspace};
use crate::base::{Error, Kind, Result, Timestamp};
use crate::storage::{Content, DatabaseId, Entry, Key, Value, ValueRef};

/// Replaying one byte of a log takes about as long as recomputing from this many bytes of sources.
const STRING_BYTES_PER_LOG_BYTE: usize = 128;
const COLLECTION_BYTES_PER_LOG_BYTE: usize = 8;

impl Keyspace {
    /// The work of replaying all [`Change::Computed`] and [`Change::Copy`] effects so far, as the
    /// length of an ordinary log that would take about as long. These effects are short but slow to
    /// replay, so a store adds this to its log's length to decide when to take a snapshot. O(1).
    pub fn recomputation_bytes(&self) -> u64 {
        self.journal.recomputation_bytes
    }

    /// Gives the key `to` of `database` the value and deadline of `from`.
    pub(crate) fn put_copy(
        &mut self,
        from: Key<'_>,
        database: DatabaseId,
        to: Key<'_>,
    ) -> Result<()> {
        // This may remove expired fields of the source, so that is read after it.
        self.in_database(database, |keyspace| keyspace.admit(to, Growth::Possible))?;
        let entry = self.database().find(from).cloned().ok_or(Error::NoSuchKey)?;
        let copy = is_longer_than(entry.get(), from.bytes.len())
            .then_some(Change::Copy { database: self.selected, key: from.bytes });
        if copy.is_some() && (self.journal.has_log() || self.mode.replaying) {
            // The next write to either key copies a string whole, or a pointer for each block.
            let work = entry.heap_bytes() / STRING_BYTES_PER_LOG_BYTE;
            self.journal.recomputation_bytes += work as u64;
        }
        self.in_database(database, |keyspace| {
            keyspace.put_admitted(to, entry.content(), entry.deadline(), copy.as_ref())
        })
    }

    /// [Puts](Self::put) `value`, which `formula` has just made of the keys `sources`.
    pub(crate) fn put_computed(
        &mut self,
        key: Key<'_>,
        value: Value,
        deadline: Option<Timestamp>,
        formula: impl FnOnce() -> Formula,
        sources: &[impl AsRef<[u8]>],
    ) -> Result<()> {
        debug_assert!(self.mode.in_transaction);
        if value.get().is_empty_collection() || !(self.journal.has_log() || self.mode.replaying) {
            return self.put(key, Content::Value(value), deadline);
        }
        self.admit(key, Growth::Possible)?;
        let change = self.computed(value.get(), formula(), sources);
        self.put_admitted(key, Content::Value(value), deadline, change.as_ref())
    }

    /// The change that names `formula`, if that is exact and shorter than `result`.
    fn computed(
        &mut self,
        result: ValueRef<'_>,
        formula: Formula,
        sources: &[impl AsRef<[u8]>],
    ) -> Option<Change<'static>> {
        let weights = match &formula {
            Formula::SortedUnion { weights, .. } | Formula::SortedIntersection { weights, .. } => {
                size_of_val(&weights[..])
            }
            _ => 0,
        };
        let names: usize = sources.iter().map(|source| 1 + source.as_ref().len()).sum();
        if !is_longer_than(result, weights + names) {
            return None;
        }
        let mut work = 0;
        for source in sources {
            let source = self.hashed(source);
            self.purge(source);
            let entry = self.database().find(source);
            work += entry.map_or(0, |entry| reading_work(entry, &formula, result));
        }
        self.journal.recomputation_bytes += work as u64;
        let sources = sources.iter().map(|source| source.as_ref().into()).collect();
        Some(Change::Computed { formula, sources })
    }
}

fn reading_work(source: &Entry, formula: &Formula, result: ValueRef<'_>) -> usize {
    let bytes = match (formula, result) {
        (Formula::SortedRanks { .. }, ValueRef::SortedSet(range)) => range.heap_bytes(),
        _ => source.heap_bytes(),
    };
    match result.kind() {
        Kind::String => bytes / STRING_BYTES_PER_LOG_BYTE,
        _ => bytes / COLLECTION_BYTES_PER_LOG_BYTE,
    }
}

/// Whether `value` takes more than about `limit` bytes to encode. O(`limit`).
fn is_longer_than(value: ValueRef<'_>, limit: usize) -> bool {
    fn exceeds(mut lens: impl Iterator<Item = usize>, limit: usize) -> bool {
        lens.try_fold(limit, |left, len| left.checked_sub(1 + len)).is_none()
    }

    match value {
        ValueRef::Bytes(bytes) => bytes.len() > limit,
        ValueRef::Bitmap(bitmap) => bitmap.byte_len().min(bitmap.heap_bytes()) > limit,
        ValueRef::Sketch(sketch) => sketch.byte_len() > limit,
        ValueRef::List(list) => exceeds(list.iter().map(|item| item.len()), limit),
        ValueRef::Set(set) => exceeds(set.iter().map(|member| member.len()), limit),
        ValueRef::SortedSet(set) => exceeds(set.iter().map(|(member, _)| member.len() + 1), limit),
        ValueRef::Hash(hash) => {
            exceeds(hash.into_iter().map(|it| it.name.len() + 1 + it.value.len()), limit)
        }
        ValueRef::Stream(stream) => stream.heap_bytes() > limit,
    }
}
