//! The write guard: the only code that changes an entry, but for a bulk [load](Keyspace::load).
//!
//! A write either edits a value in place ([`Keyspace::write`]) or puts or takes a whole entry.
//! Either way it takes these steps:
//!
//! 1. [`admit`](Keyspace::admit) removes the key if it has expired, and checks the memory limit and the log.
//! 2. In a [transaction](Keyspace::transaction), it saves what will undo the write.
//! 3. It changes the entry, updates the database's byte count and deadlines, and records an effect.
//! 4. It notifies the key's watchers and waiters.
//! 5. [`finish_write`](Keyspace::finish_write) serves waiters, evicts and commits, unless a transaction is open.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use rand::Rng;

use crate::base::{Config, Result, Timestamp};
use crate::storage::{Content, DatabaseId, Entry, Footprint, Key, Stored, reclaim};
use crate::write::{
    Change, Effect, Growth, Inverses, Journal, Keyspace, RemovalBatch, RemovalCause, RequiredSync,
    Waiters,
};

/// What an edit may use besides its value.
pub(crate) struct Edit<'a> {
    pub(crate) config: &'a Config,
    pub(crate) rng: &'a mut dyn Rng,
    /// Has to be told of each change to a value, unless that is a sketch or a stream.
    pub(crate) undo: Inverses<'a>,
    journal: &'a mut Journal,
    waiters: &'a mut Waiters,
    database: DatabaseId,
    key: &'a [u8],
    changed: bool,
    /// Whether the key's watchers are to be notified.
    watched: bool,
    /// The waiters that it concerns have been notified.
    notified: bool,
}

impl Edit<'_> {
    /// Says that the value has changed, and how. `change` runs only if a log is attached.
    ///
    /// An edit that records nothing must change nothing, and creates no key.
    #[inline]
    pub(crate) fn record<'c, C: Into<Change<'c>>>(&mut self, change: impl FnOnce() -> C) {
        self.watched = true;
        self.record_unwatched(change);
    }

    /// [`record`](Self::record) for bookkeeping, such as a consumer group's, which as in Redis does
    /// not count as a change to those who watch an existing key.
    #[inline]
    pub(crate) fn record_unwatched<'c, C: Into<Change<'c>>>(&mut self, change: impl FnOnce() -> C) {
        self.changed = true;
        self.journal.record_change(self.database, self.key, || change().into());
    }

    /// Ends an edit of a consumer group. Waiters of groups other than `group` are not notified.
    #[inline]
    pub(crate) fn notify_only(&mut self, group: Option<&[u8]>) {
        if self.changed {
            self.waiters.notify_topic(self.database, self.key, group);
            self.notified = true;
        }
    }

    /// Says that the edit removes data and returns it, as a pop does. If the log then has to retry,
    /// the write still succeeds, because an error would lose that data.
    #[inline]
    pub(crate) fn mark_returns_data(&mut self) {
        self.journal.returns_data = true;
    }

    /// Says that a consumer has been seen, which only a [checkpoint](Keyspace::checkpoint) logs.
    #[inline]
    pub(crate) fn note_poll(&mut self) {
        self.journal.has_unlogged_polls = true;
    }
}

impl Keyspace {
    /// Edits the value of `key`, starting from an empty one if there is none.
    #[inline]
    pub(crate) fn write<T: Stored, R>(
        &mut self,
        key: Key<'_>,
        edit: impl FnOnce(&mut T, &mut Edit<'_>) -> Result<R>,
    ) -> Result<R> {
        self.write_with_growth(key, Growth::Possible, edit)
    }

    /// [`write`](Self::write) for an edit that says whether it needs memory.
    #[inline(always)]
    pub(crate) fn write_with_growth<T: Stored, R>(
        &mut self,
        key: Key<'_>,
        growth: Growth,
        edit: impl FnOnce(&mut T, &mut Edit<'_>) -> Result<R>,
    ) -> Result<R> {
        self.admit(key, growth)?;
        match self.edit_in_place(key, edit) {
            Ok(result) => self.finish_write().and(result),
            Err(edit) => self.create(key, edit),
        }
    }

    /// Edits the value of `key`, or returns `None` if there is none.
    #[inline]
    pub(crate) fn write_existing<T: Stored, R>(
        &mut self,
        key: Key<'_>,
        edit: impl FnOnce(&mut T, &mut Edit<'_>) -> Result<R>,
    ) -> Result<Option<R>> {
        self.write_existing_with_growth(key, Growth::Negligible, edit)
    }

    /// [`write_existing`](Self::write_existing) for an edit that says whether it needs memory.
    #[inline(always)]
    pub(crate) fn write_existing_with_growth<T: Stored, R>(
        &mut self,
        key: Key<'_>,
        growth: Growth,
        edit: impl FnOnce(&mut T, &mut Edit<'_>) -> Result<R>,
    ) -> Result<Option<R>> {
        self.admit(key, growth)?;
        let result = self.edit_in_place(key, edit).ok().transpose();
        self.finish_write().and(result)
    }

    /// Replaces whatever `key` holds. An empty collection removes the key instead.
    #[inline]
    pub(crate) fn put(
        &mut self,
        key: Key<'_>,
        content: Content<'_>,
        deadline: Option<Timestamp>,
    ) -> Result<()> {
        if matches!(&content, Content::Value(value) if value.get().is_empty_collection()) {
            return self.remove(key).map(drop);
        }
        self.admit(key, Growth::Possible)?;
        self.put_admitted(key, content, deadline, None)
    }

    /// Ends a [`put`](Self::put) that has been admitted. The log gets `change` if there is one, and
    /// otherwise the content.
    #[inline(always)]
    pub(super) fn put_admitted(
        &mut self,
        key: Key<'_>,
        content: Content<'_>,
        deadline: Option<Timestamp>,
        change: Option<&Change<'_>>,
    ) -> Result<()> {
        self.journal.record_change(self.selected, key.bytes, || {
            change.map_or_else(|| content.clone().into_change(deadline), Change::clone)
        });
        self.install(key, content, deadline);
        self.finish_write()
    }

    /// [`put`](Self::put) for a string, the most common write. It keeps its arguments in registers: a
    /// `Content` is copied through memory, which stalls until the last write's cache misses are over.
    #[inline(always)]
    pub(crate) fn put_string(
        &mut self,
        key: Key<'_>,
        text: &[u8],
        deadline: Option<Timestamp>,
    ) -> Result<()> {
        self.admit(key, Growth::Possible)?;
        self.journal
            .record_change(self.selected, key.bytes, || Content::Text(text).into_change(deadline));
        self.install_string(key, text, deadline);
        self.finish_write()
    }

    /// Removes `key`, and says whether it was there.
    pub(crate) fn remove(&mut self, key: Key<'_>) -> Result<bool> {
        self.admit(key, Growth::Negligible)?;
        let removed = self.discard(key, RemovalCause::Deleted);
        self.finish_write().map(|()| removed)
    }

    /// Gives `key` another deadline, if it exists.
    pub(crate) fn set_deadline(&mut self, key: Key<'_>, deadline: Option<Timestamp>) -> Result<()> {
        self.admit(key, Growth::Negligible)?;
        if self.is_undoable() {
            self.save_deadline(key);
        }
        let database = &mut self.databases[self.selected.index()];
        if let Some(entry) = database.entries.find_mut(key.hash, |entry| key.matches(entry)) {
            let before = Footprint::of(entry);
            *entry = entry.with(entry.content(), deadline);
            self.usage.record(entry, self.config.eviction, true);
            database.ledger.update(key.hash, before, Footprint::of(entry));
            self.journal.record_change(self.selected, key.bytes, || Change::Deadline(deadline));
            self.notify_change(key);
        }
        self.finish_write()
    }

    /// Moves `from`, if it exists, over the key `to` in `database`.
    pub(crate) fn relocate(
        &mut self,
        from: Key<'_>,
        database: DatabaseId,
        to: Key<'_>,
    ) -> Result<()> {
        Key::check_len(to.bytes)?;
        self.admit(from, Growth::Negligible)?;
        let source_step = if self.is_undoable() { self.save_for_move(from) } else { None };
        if let Some(entry) = self.databases[self.selected.index()].remove(from, &self.hasher) {
            self.in_database(database, |keyspace| {
                keyspace.install(to, entry.content(), entry.deadline())
            });
            if let Some(source_step) = source_step {
                self.save_move(source_step, database, to);
            }
            self.journal.record_change(self.selected, from.bytes, || Change::Move {
                database,
                key: to.bytes,
            });
            self.notify_change(from);
        }
        self.finish_write()
    }

    /// Removes every key of the selected database, whose memory is freed in the background. O(1) in the
    /// keys, and O(n) in those that are watched or waited for.
    pub fn clear(&mut self) -> Result<()> {
        self.admit_write()?;
        let database = self.selected;
        if !self.is_empty() {
            self.notify_database_change(database, database);
            self.queue_clear();
            let old = std::mem::take(&mut self.databases[database.index()]);
            if self.is_undoable() {
                self.save_cleared(old);
            } else {
                reclaim::dispose(old.heap_bytes(), old);
            }
            self.journal.record(|| Effect::Clear { database });
        }
        self.finish_write()
    }

    /// Removes every key of every database. O(1), as [`clear`](Self::clear) is.
    pub fn clear_all(&mut self) -> Result<()> {
        self.transaction_without_rollback(|keyspace| {
            DatabaseId::all().try_for_each(|id| keyspace.in_database(id, Self::clear))
        })
    }

    /// Exchanges the contents of two databases. Watchers and waiters stay with their number.
    pub fn swap(&mut self, first: DatabaseId, second: DatabaseId) -> Result<()> {
        self.admit_write()?;
        if first != second {
            self.notify_database_change(first, second);
            self.notify_database_change(second, first);
            if self.is_undoable() {
                self.save_swap(first, second);
            }
            self.databases.swap(first.index(), second.index());
            self.journal.record(|| Effect::Swap { first, second });
        }
        self.finish_write()
    }

    /// Ends a write: outside a transaction, serves waiters, evicts and commits the log.
    #[inline(always)]
    pub(crate) fn finish_write(&mut self) -> Result<()> {
        if self.mode.in_transaction {
            return Ok(());
        }
        let is_idle =
            self.waiters.is_idle() & !self.has_write_to_offset() & self.removals.is_idle();
        if is_idle && self.mode.in_batch {
            return Ok(());
        }
        if is_idle && !self.journal.has_log() {
            return self.journal.commit();
        }
        self.finish_write_slowly()
    }

    fn finish_write_slowly(&mut self) -> Result<()> {
        if self.waiters.any_ready() {
            // Data that waiters pop is not returned to this caller.
            let returns_data = self.journal.returns_data;
            self.serve_waiters();
            self.journal.returns_data = returns_data;
        }
        self.evict_after_write();
        if self.mode.in_batch {
            return Ok(());
        }
        let mut committed = self.journal.commit();
        if self.journal.required_sync.is_some() && !self.is_behind_lock() {
            committed =
                committed.and(self.journal.required_sync.take().map_or(Ok(()), RequiredSync::wait));
        }
        if !self.journal.is_behind() {
            self.waiters.deliver(self.journal.unstored(), self.journal.pending_sync());
        }
        if !self.removals.is_idle() && !self.is_behind_lock() {
            self.removals.take().into_iter().for_each(RemovalBatch::run);
        }
        committed
    }

    /// Starts a write.
    #[inline(always)]
    pub(super) fn admit(&mut self, key: Key<'_>, growth: Growth) -> Result<()> {
        Key::check_len(key.bytes)?;
        self.purge(key);
        self.admit_memory(key, growth)?;
        self.admit_write()
    }

    /// Edits an admitted key, and leaves finishing to the caller. Returns `Err(edit)` if it is absent.
    #[inline]
    pub(crate) fn edit_in_place<T: Stored, R, F>(
        &mut self,
        key: Key<'_>,
        edit: F,
    ) -> Result<Result<R>, F>
    where
        F: FnOnce(&mut T, &mut Edit<'_>) -> Result<R>,
    {
        let database = &mut self.databases[self.selected.index()];
        let Some(entry) = database.entries.find_mut(key.hash, |entry| key.matches(entry)) else {
            return Err(edit);
        };
        let before = Footprint::of(entry);
        let has_inverses = self.undo.begin_edit::<T>(self.selected, key, entry, &self.config);
        let mut context = Edit {
            undo: self.undo.inverses(has_inverses),
            config: &self.config,
            rng: &mut **self.rng.get_mut(),
            journal: &mut self.journal,
            waiters: &mut self.waiters,
            database: self.selected,
            key: key.bytes,
            changed: false,
            watched: false,
            notified: false,
        };
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            T::unshare(entry, &self.config).and_then(|value| edit(value, &mut context))
        }));
        let Edit { changed, watched, notified, .. } = context;
        if has_inverses {
            let changed = changed || result.is_err();
            self.undo.end_edit(self.selected, key, entry, &self.config, changed);
        }
        entry.refit();
        database.ledger.update(key.hash, before, Footprint::of(entry));
        self.usage.record(entry, self.config.eviction, changed);
        if changed || result.is_err() {
            self.alarm.note_deadline(database.ledger.next_due);
            if entry.get().is_empty_collection() {
                self.remove_emptied(key);
            }
            if watched {
                self.watchers.notify(self.selected, key.bytes);
            }
            if !notified {
                self.waiters.notify(self.selected, key.bytes);
            }
        }
        Ok(result.unwrap_or_else(|panic| self.resume_panic(key, panic)))
    }

    /// Removes a collection that an edit has emptied. The edit's effect implies that.
    fn remove_emptied(&mut self, key: Key<'_>) {
        if self.is_undoable() {
            self.save_for_removal(key);
        }
        if let Some(old) = self.databases[self.selected.index()].remove(key, &self.hasher) {
            self.queue_removal(&old, RemovalCause::Deleted);
        }
    }

    /// Resumes a panic from a caller's closure or iterator. The interrupted edit's effects may not
    /// match what it did, so the key's whole value is logged.
    #[cold]
    fn resume_panic(&mut self, key: Key<'_>, panic: Box<dyn Any + Send>) -> ! {
        let entry = self.databases[self.selected.index()].find(key);
        self.journal.record_change(self.selected, key.bytes, || {
            entry.map_or(Change::Remove, |entry| entry.content().into_change(entry.deadline()))
        });
        self.notify_change(key);
        panic::resume_unwind(panic)
    }

    fn create<T: Stored, R>(
        &mut self,
        key: Key<'_>,
        edit: impl FnOnce(&mut T, &mut Edit<'_>) -> Result<R>,
    ) -> Result<R> {
        let mut entry = Entry::new(key.bytes, Content::Value(T::empty(&self.config).into()), None);
        let mut context = Edit {
            undo: Inverses::OFF,
            config: &self.config,
            rng: &mut **self.rng.get_mut(),
            journal: &mut self.journal,
            waiters: &mut self.waiters,
            database: self.selected,
            key: key.bytes,
            changed: false,
            watched: false,
            notified: false,
        };
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            T::unshare(&mut entry, &self.config).and_then(|value| edit(value, &mut context))
        }));
        let changed = context.changed;
        let result = result.unwrap_or_else(|panic| self.resume_panic(key, panic));
        if changed && !entry.get().is_empty_collection() {
            if self.is_undoable() {
                self.save_for_put(key);
            }
            entry.refit();
            self.usage.start(&entry);
            self.databases[self.selected.index()].insert(key, entry, &self.hasher);
            self.notify_change(key);
        }
        self.finish_write().and(result)
    }

    /// Stores an entry, and leaves recording the effect to the caller.
    fn install(&mut self, key: Key<'_>, content: Content<'_>, deadline: Option<Timestamp>) {
        match content {
            Content::Text(text) => self.install_string(key, text, deadline),
            value => self.install_with(key, |_| false, || Entry::new(key.bytes, value, deadline)),
        }
    }

    #[inline(always)]
    fn install_string(&mut self, key: Key<'_>, text: &[u8], deadline: Option<Timestamp>) {
        let overwrite = |entry: &mut Entry| entry.overwrite(text, deadline);
        self.install_with(key, overwrite, || Entry::new_string(key.bytes, text, deadline));
    }

    /// Makes a new entry, unless there is an old one and `overwrite` could use it.
    #[inline(always)]
    fn install_with(
        &mut self,
        key: Key<'_>,
        overwrite: impl FnOnce(&mut Entry) -> bool,
        make: impl FnOnce() -> Entry,
    ) {
        if self.is_undoable() {
            self.save_for_put(key);
        }
        let database = &mut self.databases[self.selected.index()];
        if let Some(entry) = database.entries.find_mut(key.hash, |entry| key.matches(entry)) {
            let before = Footprint::of(entry);
            if !overwrite(entry) {
                let old = std::mem::replace(entry, make().inheriting(entry));
                reclaim::dispose(old.heap_bytes(), old);
            }
            self.usage.record(entry, self.config.eviction, true);
            database.ledger.update(key.hash, before, Footprint::of(entry));
        } else {
            let entry = make();
            self.usage.start(&entry);
            database.insert(key, entry, &self.hasher);
        }
        self.notify_change(key);
    }

    /// Removes `key`, alive or not, and leaves finishing the write to the caller.
    pub(crate) fn discard(&mut self, key: Key<'_>, cause: RemovalCause) -> bool {
        if self.is_undoable() {
            self.save_for_removal(key);
        }
        let Some(old) = self.databases[self.selected.index()].remove(key, &self.hasher) else {
            return false;
        };
        self.queue_removal(&old, cause);
        reclaim::dispose(old.heap_bytes(), old);
        self.journal.record_change(self.selected, key.bytes, || Change::Remove);
        self.notify_change(key);
        true
    }

    #[inline(always)]
    fn notify_change(&mut self, key: Key<'_>) {
        self.alarm.note_deadline(self.database().ledger.next_due);
        self.watchers.notify(self.selected, key.bytes);
        self.waiters.notify(self.selected, key.bytes);
    }

    /// Notifies watchers and waiters that `database` is about to lose its keys, and to gain those
    /// of `incoming`.
    fn notify_database_change(&mut self, database: DatabaseId, incoming: DatabaseId) {
        let involved = |key: &[u8]| {
            let key = Key::new(key, &self.hasher);
            [database, incoming].iter().any(|id| self.databases[id.index()].find(key).is_some())
        };
        self.watchers.notify_where(database, involved);
        self.waiters.notify_where(database, involved);
    }
}
