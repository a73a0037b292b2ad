//! The step that the guard saves before each kind of write, and how it is undone.

use super::budget::Budget;
use super::log::{Step, dispose};
use crate::storage::{Database, DatabaseId, Entry, Footprint, Key, KeyHasher, reclaim};
use crate::write::Keyspace;

/// The guard calls one of these before each write, if the keyspace [is undoable](Self::is_undoable).
impl Keyspace {
    /// Before `key` is given an entry.
    #[inline(never)]
    pub(crate) fn save_for_put(&mut self, key: Key<'_>) {
        let step = match self.database().find(key) {
            Some(_) if self.undo.is_saved_whole(self.selected, key) => return,
            Some(entry) => Step::Replaced(entry.clone()),
            None => {
                self.save_table(key, None);
                Step::Absent(key.bytes.into())
            }
        };
        self.undo.save_whole(self.selected, key, step);
    }

    /// Before `key` is removed.
    #[inline(never)]
    pub(crate) fn save_for_removal(&mut self, key: Key<'_>) {
        if let Some(entry) = self.database().find(key).cloned() {
            self.save_table(key, Some(Footprint::of(&entry)));
            self.undo.save_whole(self.selected, key, Step::Replaced(entry));
        }
    }

    /// Before `key` gets another deadline.
    #[inline(never)]
    pub(crate) fn save_deadline(&mut self, key: Key<'_>) {
        let Some(entry) = self.database().find(key) else { return };
        if self.undo.is_saved_whole(self.selected, key) {
            return;
        }
        if Budget::of(entry).is_empty() {
            self.undo.save_whole(self.selected, key, Step::Copied(entry.clone()));
        } else {
            let step = Step::Deadline(key.bytes.into(), entry.deadline());
            self.undo.steps.push((self.selected, step));
        }
    }

    /// Before `from` moves to another key. If the move has to be saved too, this returns the index
    /// for [`save_move`](Self::save_move).
    #[inline(never)]
    pub(crate) fn save_for_move(&mut self, from: Key<'_>) -> Option<usize> {
        let entry = self.database().find(from)?;
        if Budget::of(entry).is_empty() {
            self.save_for_removal(from);
            return None;
        }
        self.save_table(from, Some(Footprint::of(entry)));
        self.undo.steps.push((self.selected, Step::Absent(from.bytes.into())));
        self.undo.forget_keys();
        Some(self.undo.len() - 1)
    }

    /// After that move. Later writes to `to` are saved, since undoing needs its value back.
    #[inline(never)]
    pub(crate) fn save_move(&mut self, source_step: usize, database: DatabaseId, to: Key<'_>) {
        self.undo.steps.push((database, Step::MovedHere(to.bytes.into(), source_step)));
        self.undo.forget_keys();
    }

    /// After the selected database, `old`, was replaced by an empty one.
    pub(crate) fn save_cleared(&mut self, old: Database) {
        self.undo.steps.push((self.selected, Step::Whole(Box::new(old))));
    }

    /// Before two databases are exchanged.
    pub(crate) fn save_swap(&mut self, first: DatabaseId, second: DatabaseId) {
        self.undo.steps.push((first, Step::SwappedWith(second)));
        self.undo.forget_keys();
    }

    /// Saves what the table may lose when `key` joins it, or leaves it with this footprint.
    fn save_table(&mut self, key: Key<'_>, leaving: Option<Footprint>) {
        let entries = &self.database().entries;
        // A table that is emptied, by the write or by undoing it, gives up any reserved capacity.
        // It also starts again in another order, in which a scan would miss keys.
        let step = if entries.len() == usize::from(leaving.is_some()) && entries.heap_bytes() > 0 {
            let mut old = Database { entries: entries.clone(), ..Database::default() };
            old.ledger.update(key.hash, Footprint::default(), leaving.unwrap_or_default());
            Some(Step::Whole(Box::new(old)))
        } else {
            entries.shape_at(key.hash).map(Step::TableShape)
        };
        self.undo.steps.extend(step.map(|step| (self.selected, step)));
    }

    /// Undoes all but the first `len` steps, the last one first. Nobody is notified.
    pub(super) fn undo_steps(&mut self, len: usize) {
        self.undo.forget_keys();
        while self.undo.len() > len
            && let Some((id, step)) = self.undo.steps.pop()
        {
            self.undo_step(id, step);
        }
    }

    fn undo_step(&mut self, id: DatabaseId, step: Step) {
        let Self { databases, hasher, config, undo, .. } = self;
        let database = &mut databases[id.index()];
        match step {
            Step::Replaced(entry) | Step::Copied(entry) => put(database, entry, hasher),
            Step::Absent(key) => {
                database.remove(Key::new(&key, hasher), hasher).into_iter().for_each(dispose);
            }
            Step::Deadline(key, deadline) => update(database, Key::new(&key, hasher), |entry| {
                *entry = entry.with(entry.content(), deadline);
            }),
            Step::Edited(key, first) => update(database, Key::new(&key, hasher), |entry| {
                undo.inverses.apply(first, entry, config);
            }),
            Step::MovedHere(key, source_step) => {
                let source = &mut undo.steps[source_step].1;
                if let (Some(moved), Step::Absent(from)) =
                    (database.find(Key::new(&key, hasher)), &*source)
                {
                    let entry = Entry::new(from, moved.content(), moved.deadline());
                    *source = Step::Replaced(entry.inheriting(moved));
                }
            }
            Step::TableShape(shape) => {
                database.entries.restore_shape(&shape, |entry| hasher.hash_bytes(entry.key()));
            }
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
    database.ledger.update(hash, Footprint::default(), Footprint::of(&entry));
    database.put_counted(hash, entry, hasher);
}

/// Changes the entry of `key`, and updates the database's totals.
fn update(database: &mut Database, key: Key<'_>, change: impl FnOnce(&mut Entry)) {
    if let Some(entry) = database.entries.find_mut(key.hash, |entry| key.matches(entry)) {
        let before = Footprint::of(entry);
        change(entry);
        database.ledger.update(key.hash, before, Footprint::of(entry));
    }
}
