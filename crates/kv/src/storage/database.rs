//! One numbered table of entries, with its totals and its expiry schedule.

use std::fmt;

use dict::Table;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::schedule::{Schedule, Slot};
use crate::base::{Error, Result, Timestamp};
use crate::storage::{Entry, KeyHasher, MAX_KEY_LEN};

/// The number of one of a keyspace's 16 databases. The default is 0.
///
/// ```
/// use kv::DatabaseId;
///
/// assert_eq!(DatabaseId::new(3).map(DatabaseId::index), Some(3));
/// assert_eq!(DatabaseId::new(DatabaseId::COUNT), None);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct DatabaseId(u8);

impl DatabaseId {
    /// How many databases a keyspace has.
    pub const COUNT: usize = 16;

    /// Database number `index`, if there is one.
    pub const fn new(index: usize) -> Option<Self> {
        if index < Self::COUNT { Some(Self(index as u8)) } else { None }
    }

    /// The database's number.
    #[inline]
    pub const fn index(self) -> usize {
        // The remainder changes nothing, but spares every use a bounds check.
        self.0 as usize % Self::COUNT
    }

    /// Every database, in order.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        (0..Self::COUNT as u8).map(Self)
    }
}

impl<'de> Deserialize<'de> for DatabaseId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(u8::deserialize(deserializer)?.into())
            .ok_or_else(|| de::Error::custom("no such database"))
    }
}

impl fmt::Display for DatabaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A key with its hash, so that an operation hashes it once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Key<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) hash: u64,
}

impl<'a> Key<'a> {
    #[inline(always)]
    pub(crate) fn new(bytes: &'a [u8], hasher: &KeyHasher) -> Self {
        // A key over the limit cannot be in the table, so do not spend time hashing it.
        let hash = if bytes.len() > MAX_KEY_LEN { 0 } else { hasher.hash_bytes(bytes) };
        Self { bytes, hash }
    }

    #[inline]
    pub(crate) fn check_len(key: &[u8]) -> Result<()> {
        if key.len() > MAX_KEY_LEN { Err(Error::KeyTooLong) } else { Ok(()) }
    }

    #[inline(always)]
    pub(crate) fn matches(self, entry: &Entry) -> bool {
        entry.prefetch_rest();
        pack::short::same(self.bytes, entry.key())
    }
}

#[derive(Default)]
pub(crate) struct Database {
    pub(crate) entries: Table<Entry>,
    pub(crate) ledger: Ledger,
}

impl Database {
    #[inline(always)]
    pub(crate) fn find(&self, key: Key<'_>) -> Option<&Entry> {
        self.entries.find(key.hash, |entry| key.matches(entry))
    }

    /// Adds the entry of a key that is absent.
    #[inline]
    pub(crate) fn insert(&mut self, key: Key<'_>, entry: Entry, hasher: &KeyHasher) {
        self.ledger.update(key.hash, Footprint::default(), Footprint::of(&entry));
        self.insert_counted(key.hash, entry, hasher);
    }

    /// Stores an entry that the ledger counts already, replacing any with the same key.
    #[inline]
    pub(crate) fn put_counted(&mut self, hash: u64, entry: Entry, hasher: &KeyHasher) {
        let Some(old) = self.entries.find_mut(hash, |old| old.key() == entry.key()) else {
            return self.insert_counted(hash, entry, hasher);
        };
        // With equal deadlines, the two entries share one slot in the schedule, and removing the
        // old one would remove it. So take both out of the ledger, and add the new one again.
        let (nothing, new) = (Footprint::default(), Footprint::of(&entry));
        self.ledger.update(hash, new, nothing);
        self.ledger.update(hash, Footprint::of(old), nothing);
        self.ledger.update(hash, nothing, new);
        *old = entry;
    }

    #[inline]
    fn insert_counted(&mut self, hash: u64, entry: Entry, hasher: &KeyHasher) {
        let rehash = |entry: &Entry| hasher.hash_bytes(entry.key());
        self.entries.insert_unique_prefetching(hash, entry, rehash, Entry::prefetch);
    }

    pub(crate) fn remove(&mut self, key: Key<'_>, hasher: &KeyHasher) -> Option<Entry> {
        let rehash = |entry: &Entry| hasher.hash_bytes(entry.key());
        let entry = self.entries.remove_prefetching(
            key.hash,
            |entry| key.matches(entry),
            rehash,
            Entry::prefetch,
        )?;
        self.ledger.update(key.hash, Footprint::of(&entry), Footprint::default());
        Some(entry)
    }

    /// The entry with the earliest deadline, of its key or of a field.
    pub(crate) fn first_due(&self, hasher: &KeyHasher) -> Option<&Entry> {
        let (due, hash) = self.ledger.first()?;
        let is_it =
            |entry: &Entry| entry.due() == Some(due) && hasher.hash_bytes(entry.key()) == hash;
        self.entries.find(hash, is_it)
    }

    /// The bytes of the table, the entries and the schedules. The last are an estimate.
    pub(crate) fn heap_bytes(&self) -> usize {
        let schedules =
            self.ledger.deadlines.heap_bytes() + self.ledger.field_deadlines.heap_bytes();
        self.entries.heap_bytes() + self.ledger.entry_bytes + schedules
    }
}

/// What an entry adds to the ledger.
#[derive(Clone, Copy, Default)]
pub(crate) struct Footprint {
    bytes: usize,
    deadline: Option<Timestamp>,
    field_deadline: Option<Timestamp>,
}

impl Footprint {
    #[inline(always)]
    pub(crate) fn of(entry: &Entry) -> Self {
        let is_text = entry.as_text().is_some();
        let field_deadline = if is_text { None } else { entry.get().next_deadline() };
        Self { bytes: entry.heap_bytes(), deadline: entry.deadline(), field_deadline }
    }
}

/// Totals over a database's entries, and the order in which they expire.
///
/// It has its own cache lines, so that updating it does not cause false sharing with the table.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Ledger {
    entry_bytes: usize,
    deadline_sum: u128,
    /// The deadlines of keys. A `volatile-*` policy evicts only these keys.
    deadlines: Schedule,
    /// The earliest field deadline of each hash that has any.
    field_deadlines: Schedule,
    /// The earliest deadline in either schedule, which every operation compares with the clock.
    pub(crate) next_due: Option<Timestamp>,
}

impl Ledger {
    /// Records a change to the entry whose key has `hash`.
    #[inline(always)]
    pub(crate) fn update(&mut self, hash: u64, before: Footprint, after: Footprint) {
        self.entry_bytes = self.entry_bytes + after.bytes - before.bytes;
        if before.deadline != after.deadline || before.field_deadline != after.field_deadline {
            self.record_deadlines(hash, before, after);
        }
    }

    fn record_deadlines(&mut self, hash: u64, before: Footprint, after: Footprint) {
        if before.deadline != after.deadline {
            let millis = |time: Option<Timestamp>| u128::from(time.map_or(0, Timestamp::as_millis));
            self.deadline_sum =
                self.deadline_sum + millis(after.deadline) - millis(before.deadline);
            reschedule(&mut self.deadlines, hash, before.deadline, after.deadline);
            self.next_due = self.first().map(|(due, _)| due);
        }
        if before.field_deadline != after.field_deadline {
            reschedule(
                &mut self.field_deadlines,
                hash,
                before.field_deadline,
                after.field_deadline,
            );
            self.next_due = self.first().map(|(due, _)| due);
        }
    }

    #[inline]
    pub(crate) fn deadlines(&self) -> &Schedule {
        &self.deadlines
    }

    pub(crate) fn mean_deadline(&self) -> Option<Timestamp> {
        let mean = self.deadline_sum.checked_div(self.deadlines.len() as u128)?;
        Some(Timestamp::from_millis(mean as u64))
    }

    fn first(&self) -> Option<Slot> {
        self.deadlines.first().into_iter().chain(self.field_deadlines.first()).min()
    }
}

fn reschedule(schedule: &mut Schedule, hash: u64, from: Option<Timestamp>, to: Option<Timestamp>) {
    if let Some(due) = from {
        schedule.remove((due, hash));
    }
    if let Some(due) = to {
        schedule.insert((due, hash));
    }
}
