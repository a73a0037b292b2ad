//! The undo log: the steps that reverse a transaction's writes.
//!
//! An entry that is replaced or removed is saved whole, which shares its value. So is one that is
//! edited, if its [`Budget`] is empty. Any other edit leaves [`Inverses`].

use std::collections::HashMap;

use dict::table::Shape;
use smallvec::SmallVec;
use stream_log::Stream;

use super::budget::Budget;
use super::inverse::{InverseLog, Inverses};
use crate::base::{Config, Timestamp};
use crate::storage::{Database, DatabaseId, Entry, Key, Stored, ValueRef, reclaim};
use crate::write::Keyspace;

/// The capacity, in steps, that is kept for the next transaction.
pub(super) const SPARE_STEPS: usize = 64;

type KeyBuf = SmallVec<[u8; 24]>;

/// See [`Keyspace::after_transaction`].
type DeferredWrite = Box<dyn FnOnce(&mut Keyspace) + Send + Sync>;

/// What one database was like before a write.
pub(super) enum Step {
    /// It had this entry, which was replaced or removed.
    Replaced(Entry),
    /// It had this entry, and the write changed a copy.
    Copied(Entry),
    Absent(KeyBuf),
    Deadline(KeyBuf, Option<Timestamp>),
    /// The key's value was edited, and the inverses from this index on reverse that.
    Edited(KeyBuf, usize),
    /// The value of this key came from another key, whose step is at this index. Undoing hands the
    /// value to that step. Had it been saved there, it would be shared, and the next edit would
    /// have to copy it.
    MovedHere(KeyBuf, usize),
    /// Part of the table had this shape.
    TableShape(Shape),
    Whole(Box<Database>),
    SwappedWith(DatabaseId),
}

/// How the writes to one key have been saved since the last savepoint.
#[derive(Clone, Copy)]
enum Saved {
    /// The step at this index restores the whole entry, so later writes to it need none.
    Whole(usize),
    Inverses(Budget),
}

#[derive(Default)]
pub(crate) struct UndoLog {
    is_on: bool,
    pub(super) steps: Vec<(DatabaseId, Step)>,
    pub(super) inverses: InverseLog,
    pub(super) deferred: Vec<DeferredWrite>,
    /// By the key's hash.
    saved: HashMap<(DatabaseId, u64), Saved, foldhash::fast::FixedState>,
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

    /// Starts to save steps, and returns the length that a rollback returns to.
    pub(super) fn mark(&mut self) -> usize {
        self.is_on = true;
        self.forget_keys();
        self.len()
    }

    /// Drops all steps, and saves no more.
    pub(super) fn release(&mut self) {
        self.is_on = false;
        for (_, step) in self.steps.drain(..) {
            match step {
                Step::Replaced(entry) => dispose(entry),
                Step::Whole(database) => reclaim::dispose(database.heap_bytes(), database),
                // Dropping an original costs about what copying it did, so it needs no other thread.
                _ => {}
            }
        }
        self.steps.shrink_to(SPARE_STEPS);
        self.inverses.clear();
        self.forget_keys();
    }

    /// Makes the next write to any key save a step again.
    pub(super) fn forget_keys(&mut self) {
        self.saved.clear();
        if self.saved.capacity() > SPARE_STEPS {
            self.saved.shrink_to_fit();
        }
    }

    pub(super) fn is_saved_whole(&self, database: DatabaseId, key: Key<'_>) -> bool {
        let Some(&Saved::Whole(index)) = self.saved.get(&(database, key.hash)) else {
            return false;
        };
        match &self.steps[index].1 {
            Step::Replaced(entry) | Step::Copied(entry) => key.matches(entry),
            Step::Absent(bytes) => **bytes == *key.bytes,
            _ => false,
        }
    }

    /// Adds a step that restores the whole entry of `key`, or its absence.
    pub(super) fn save_whole(&mut self, database: DatabaseId, key: Key<'_>, step: Step) {
        self.saved.insert((database, key.hash), Saved::Whole(self.len()));
        self.steps.push((database, step));
    }

    /// Comes before `entry` is edited as a `T`. Says whether the edit has to leave
    /// [inverses](Self::inverses), and then to call [`end_edit`](Self::end_edit).
    #[inline]
    pub(crate) fn begin_edit<T: Stored>(
        &mut self,
        database: DatabaseId,
        key: Key<'_>,
        entry: &mut Entry,
        config: &Config,
    ) -> bool {
        if !self.is_on || entry.get().kind() != T::KIND {
            return false;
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
    ) -> bool {
        if self.is_saved_whole(database, key) {
            return false;
        }
        let mut budget = match self.saved.get(&(database, key.hash)) {
            Some(&Saved::Inverses(budget)) => budget,
            _ => Budget::of(entry),
        };
        if is_converted || !budget.spend(1) {
            self.save_whole(database, key, Step::Copied(entry.clone()));
            return false;
        }
        if let Ok(stream) = Stream::unshare(entry, config) {
            stream.start_recording();
        }
        self.inverses.begin_edit(budget);
        true
    }

    #[inline]
    pub(crate) fn inverses(&mut self, is_on: bool) -> Inverses<'_> {
        Inverses::new(is_on.then_some(&mut self.inverses))
    }

    /// Comes after an edit that had to leave inverses.
    #[inline(never)]
    pub(crate) fn end_edit(
        &mut self,
        database: DatabaseId,
        key: Key<'_>,
        entry: &mut Entry,
        config: &Config,
        changed: bool,
    ) {
        if !changed {
            self.inverses.forget_writes();
        }
        if matches!(entry.get(), ValueRef::Stream(_))
            && let Ok(stream) = Stream::unshare(entry, config)
        {
            self.inverses(true).save_recording(stream);
        }
        let (first, budget) = self.inverses.end_edit();
        self.saved.insert((database, key.hash), Saved::Inverses(budget));
        self.steps.extend(first.map(|first| (database, Step::Edited(key.bytes.into(), first))));
    }
}

/// Drops an entry, on another thread if that frees much. A value with another owner is released at
/// once, or the next edit might still find it shared, and copy it.
pub(super) fn dispose(entry: Entry) {
    if entry.value().is_some_and(|value| !value.is_shared()) {
        reclaim::dispose(entry.heap_bytes(), entry);
    }
}
