//! The undo log: what the guard saves before each write of a transaction, and how that is put back.
//!
//! An entry that is replaced or removed is saved whole, which shares its value. So is a small value
//! that is edited, once: that restores its encoding and order too. A large value is never copied for
//! an edit, which leaves [`Inverses`] instead.

use std::collections::HashMap;

use smallvec::SmallVec;
use stream_log::Stream;

use super::inverse::{Inverse, Inverses};
use crate::base::{Config, Timestamp};
use crate::storage::{
    Database, DatabaseId, Entry, Footprint, Key, KeyHasher, Stored, ValueRef, reclaim,
};
use crate::write::Keyspace;

/// Up to this size, copying a value takes about as long as the rest of a transaction.
const MAX_COPIED_BYTES: usize = 4 << 10;

/// How many steps' room is kept for the next transaction.
const SPARE_STEPS: usize = 64;

type KeyBuf = SmallVec<[u8; 24]>;

/// What one database was like before a write.
enum Step {
    /// The key of this entry held it.
    Held(Entry),
    Absent(KeyBuf),
    Deadline(KeyBuf, Option<Timestamp>),
    /// The key's value was edited, and the inverses from this index on reverse that.
    Edited(KeyBuf, usize),
    /// The entry that is now `to` in `target` was `from`.
    Moved {
        from: KeyBuf,
        target: DatabaseId,
        to: Box<[u8]>,
    },
    /// The table had this [size](dict::Table::small_size).
    TableSize(usize),
    Whole(Box<Database>),
    SwappedWith(DatabaseId),
}

#[derive(Default)]
pub(crate) struct UndoLog {
    is_on: bool,
    steps: Vec<(DatabaseId, Step)>,
    inverses: Vec<Inverse>,
    /// By a key's hash, a step since the last savepoint that restores the key whole. Later writes
    /// to its entry need no step.
    restored: HashMap<(DatabaseId, u64), usize, foldhash::fast::FixedState>,
}

impl UndoLog {
    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.is_on
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.steps.len()
    }

    /// Starts to save steps, and gives the place to undo them to.
    pub(super) fn mark(&mut self) -> usize {
        self.is_on = true;
        self.forget_restored();
        self.len()
    }

    /// Drops all steps, and saves no more.
    pub(super) fn release(&mut self) {
        self.is_on = false;
        for (_, step) in self.steps.drain(..) {
            match step {
                Step::Held(entry) => reclaim::dispose(entry.heap_bytes(), entry),
                Step::Whole(database) => reclaim::dispose(database.heap_bytes(), database),
                _ => {}
            }
        }
        self.inverses.clear();
        self.steps.shrink_to(SPARE_STEPS);
        self.inverses.shrink_to(SPARE_STEPS);
        self.forget_restored();
    }

    fn forget_restored(&mut self) {
        self.restored.clear();
        if self.restored.capacity() > SPARE_STEPS {
            self.restored.shrink_to_fit();
        }
    }

    fn is_restored(&self, database: DatabaseId, key: Key<'_>) -> bool {
        self.restored.get(&(database, key.hash)).is_some_and(|&index| match &self.steps[index].1 {
            Step::Held(entry) => key.matches(entry),
            Step::Absent(bytes) => **bytes == *key.bytes,
            _ => false,
        })
    }

    fn save_whole(&mut self, database: DatabaseId, key: Key<'_>, entry: Option<&Entry>) {
        self.restored.insert((database, key.hash), self.len());
        let step = entry.cloned().map_or_else(|| Step::Absent(key.bytes.into()), Step::Held);
        self.steps.push((database, step));
    }

    /// Comes before `entry` is edited as a `T`. If the edit has to leave inverses, this gives the
    /// index of its first, for [`inverses`](Self::inverses) and [`end_edit`](Self::end_edit).
    #[inline]
    pub(crate) fn begin_edit<T: Stored>(
        &mut self,
        database: DatabaseId,
        key: Key<'_>,
        entry: &mut Entry,
        config: &Config,
    ) -> Option<usize> {
        if !self.is_on || entry.get().kind() != T::KIND {
            return None;
        }
        let is_converted = T::within(entry.get()).is_none();
        self.prepare_edit(database, key, entry, config, is_converted)
    }

    #[inline(never)]
    fn prepare_edit(
        &mut self,
        database: DatabaseId,
        key: Key<'_>,
        entry: &mut Entry,
        config: &Config,
        is_converted: bool,
    ) -> Option<usize> {
        if self.is_restored(database, key) {
            return None;
        }
        if is_converted || is_worth_copying(entry) {
            self.save_whole(database, key, Some(entry));
            return None;
        }
        if let Ok(stream) = Stream::unshare(entry, config) {
            stream.start_recording();
        }
        Some(self.inverses.len())
    }

    #[inline]
    pub(crate) fn inverses(&mut self, first: Option<usize>) -> Inverses<'_> {
        Inverses::new(first.map(|_| &mut self.inverses))
    }

    /// Comes after an edit that had to leave inverses.
    #[inline(never)]
    pub(crate) fn end_edit(
        &mut self,
        database: DatabaseId,
        entry: &mut Entry,
        config: &Config,
        first: usize,
        changed: bool,
    ) {
        // An inverse is saved ahead of its write, which may then be refused.
        if !changed {
            self.inverses.truncate(first);
        }
        if matches!(entry.get(), ValueRef::Stream(_))
            && let Ok(stream) = Stream::unshare(entry, config)
        {
            self.inverses(Some(first)).save_recording(stream);
        }
        if self.inverses.len() > first {
            self.steps.push((database, Step::Edited(entry.key().into(), first)));
        }
    }
}

/// A packed value of any size is, because an edit goes through all of it anyway.
fn is_worth_copying(entry: &Entry) -> bool {
    let is_packed = match entry.get() {
        ValueRef::Bytes(_) | ValueRef::Sketch(_) => true,
        ValueRef::Hash(hash) => hash.as_hash().encoding() == dict::hash::Encoding::Packed,
        ValueRef::Set(set) => set.encoding() != dict::set::Encoding::Table,
        ValueRef::SortedSet(set) => set.encoding() == skiplist_zset::Encoding::Packed,
        ValueRef::Bitmap(_) | ValueRef::List(_) | ValueRef::Stream(_) => false,
    };
    is_packed || entry.value().is_none_or(|value| value.heap_bytes() <= MAX_COPIED_BYTES)
}

/// The guard calls one of these before each write, if the keyspace [is undoable](Self::is_undoable).
impl Keyspace {
    /// Before `key` is given an entry.
    #[inline(never)]
    pub(crate) fn save_for_put(&mut self, key: Key<'_>) {
        let (id, database) = (self.selected, &self.databases[self.selected.index()]);
        let entry = database.find(key);
        if entry.is_none() {
            self.undo
                .steps
                .extend(database.entries.small_size().map(|it| (id, Step::TableSize(it))));
        } else if self.undo.is_restored(id, key) {
            return;
        }
        self.undo.save_whole(id, key, entry);
    }

    /// Before `key` is removed.
    #[inline(never)]
    pub(crate) fn save_for_removal(&mut self, key: Key<'_>) {
        self.save_table(key);
        if let Some(entry) = self.databases[self.selected.index()].find(key) {
            self.undo.save_whole(self.selected, key, Some(entry));
        }
    }

    /// Before `key` gets another deadline.
    #[inline(never)]
    pub(crate) fn save_deadline(&mut self, key: Key<'_>) {
        if let Some(deadline) = self.database().find(key).map(Entry::deadline) {
            self.undo.steps.push((self.selected, Step::Deadline(key.bytes.into(), deadline)));
        }
    }

    /// Before `from` moves over `to` in `target`. Saving the entry would share its value, and the
    /// next write would copy that.
    #[inline(never)]
    pub(crate) fn save_for_move(&mut self, from: Key<'_>) {
        self.save_table(from);
        self.undo.forget_restored();
    }

    /// After that move.
    #[inline(never)]
    pub(crate) fn save_move(&mut self, from: Key<'_>, target: DatabaseId, to: Key<'_>) {
        let step = Step::Moved { from: from.bytes.into(), target, to: to.bytes.into() };
        self.undo.steps.push((self.selected, step));
        self.undo.forget_restored();
    }

    /// After the selected database, `old`, was replaced by an empty one.
    pub(crate) fn save_cleared(&mut self, old: Database) {
        self.undo.steps.push((self.selected, Step::Whole(Box::new(old))));
    }

    /// Before two databases are exchanged.
    pub(crate) fn save_swap(&mut self, first: DatabaseId, second: DatabaseId) {
        self.undo.steps.push((first, Step::SwappedWith(second)));
        self.undo.forget_restored();
    }

    /// Saves what the table loses when `key` leaves it.
    fn save_table(&mut self, key: Key<'_>) {
        let database = self.database();
        let Some(entry) = database.find(key) else { return };
        let step = if database.entries.len() == 1 {
            // An emptied table starts again in another order, in which a scan would miss keys.
            let mut old = Database { entries: database.entries.clone(), ..Database::default() };
            old.ledger.post(key.hash, Footprint::default(), Footprint::of(entry));
            Some(Step::Whole(Box::new(old)))
        } else {
            database.entries.small_size().map(Step::TableSize)
        };
        self.undo.steps.extend(step.map(|step| (self.selected, step)));
    }

    /// Undoes all but the first `len` steps, the last one first. Nobody is told.
    pub(super) fn undo_steps(&mut self, len: usize) {
        self.undo.forget_restored();
        while self.undo.len() > len
            && let Some((id, step)) = self.undo.steps.pop()
        {
            self.undo_step(id, step);
        }
    }

    fn undo_step(&mut self, id: DatabaseId, step: Step) {
        let Self { databases, hasher, config, undo, usage, .. } = self;
        let database = &mut databases[id.index()];
        let hash = |entry: &Entry| hasher.hash_bytes(entry.key());
        match step {
            Step::Held(entry) => put(database, entry, hasher),
            Step::Absent(key) => {
                if let Some(entry) = database.remove(Key::new(&key, hasher), hasher) {
                    reclaim::dispose(entry.heap_bytes(), entry);
                }
            }
            Step::Deadline(key, deadline) => update(database, Key::new(&key, hasher), |entry| {
                *entry = entry.with(entry.content(), deadline);
            }),
            Step::Edited(key, first) => update(database, Key::new(&key, hasher), |entry| {
                undo.inverses.drain(first..).rev().for_each(|inverse| inverse(entry, config));
                entry.refit();
            }),
            Step::Moved { from, target, to } => {
                if let Some(moved) = databases[target.index()].remove(Key::new(&to, hasher), hasher)
                {
                    let entry = Entry::new(&from, moved.content(), moved.deadline());
                    usage.start(&entry);
                    put(&mut databases[id.index()], entry, hasher);
                }
            }
            Step::TableSize(size) => database.entries.set_small_size(size, hash),
            Step::Whole(old) => {
                let new = std::mem::replace(database, *old);
                reclaim::dispose(new.heap_bytes(), new);
            }
            Step::SwappedWith(other) => databases.swap(id.index(), other.index()),
        }
    }
}

/// Stores `entry`, over any other of its key.
fn put(database: &mut Database, entry: Entry, hasher: &KeyHasher) {
    let hash = hasher.hash_bytes(entry.key());
    database.ledger.post(hash, Footprint::default(), Footprint::of(&entry));
    database.put_booked(hash, entry, hasher);
}

/// Changes the entry of `key`, and books that.
fn update(database: &mut Database, key: Key<'_>, change: impl FnOnce(&mut Entry)) {
    if let Some(entry) = database.entries.find_mut(key.hash, |entry| key.matches(entry)) {
        let before = Footprint::of(entry);
        change(entry);
        database.ledger.post(key.hash, before, Footprint::of(entry));
    }
}
