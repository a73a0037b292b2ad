//! Transactions that are all or nothing.
//!
//! A transaction writes in place, and the guard saves a step that reverses each write. Meanwhile its
//! effects are buffered, and its notifications to waiters and the removal listener are only
//! queued. A savepoint is the length of each of these lists, so transactions nest.

mod budget;
mod inverse;
mod log;
mod steps;

use std::panic::{self, AssertUnwindSafe};

pub(crate) use inverse::Inverses;
pub(crate) use log::UndoLog;

use super::eviction;
use super::journal::JournalMark;
use crate::base::Error;
use crate::storage::DatabaseId;
use crate::write::{Keyspace, Stats};

/// The state that a failed transaction returns to.
struct Savepoint {
    is_outermost: bool,
    steps: usize,
    journal: JournalMark,
    watch_events: usize,
    ready_waiters: usize,
    waiting: usize,
    removals: usize,
    eviction: Option<eviction::LimitedWrite>,
    selected: DatabaseId,
    stats: Stats,
}

impl Keyspace {
    /// Runs `work` as one step, all or nothing. If it returns an error or panics, its writes are
    /// undone, and no log, watcher, waiter or removal listener hears of them. Time stands still in
    /// it, waiters are served after it, and a log stores all of its writes or none.
    ///
    /// The error type is yours, if it can be made from an [`Error`]:
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.string("ann").set("20")?;
    /// let paid = db.transaction(|db| -> Result<_, Box<dyn std::error::Error>> {
    ///     db.string("bob").increment(30)?;
    ///     match db.string("ann").increment(-30)? {
    ///         ..0 => Err("Ann has too little".into()),
    ///         left => Ok(left),
    ///     }
    /// });
    /// assert!(paid.is_err() && !db.key("bob").exists());
    /// assert_eq!(db.string("ann").get()?.as_deref(), Some(&b"20"[..]));
    /// # Ok::<(), kv::Error>(())
    /// ```
    ///
    /// Transactions nest. An inner one that fails undoes only its own writes, and one that succeeds
    /// is still undone if the outer one fails.
    ///
    /// Its time and memory follow what it changes, whether that is kept or undone. The selected
    /// database is restored; the [settings](Self::config_mut), and when keys were last used, are not.
    ///
    /// Undoing also restores [`heap_bytes`](Self::heap_bytes), to the byte, for:
    ///
    /// - any number of keys that were added, replaced, moved, removed or given a deadline;
    /// - any write to a value of up to 64 KiB, or to a list, hash or set of up to 512 KiB;
    /// - any write to a longer string, unless it is a sparse bitmap;
    /// - pushes, pops and trims of a longer list, unless its items are over 16 KiB each.
    ///
    /// Other writes to larger values are undone one by one, so the few blocks that they touched may
    /// be left with more or less spare capacity. That does not add up over repeated failures beyond
    /// what a value can have in ordinary use, and `heap_bytes` counts it.
    ///
    /// [`Error::Unstored`] is the one error after which the writes stay: `work` succeeded, and the
    /// log has yet to store them.
    pub fn transaction<T, E: From<Error>>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut outcome = None;
        let finished = self.transaction_without_rollback(|keyspace| {
            let savepoint = keyspace.savepoint();
            let result = panic::catch_unwind(AssertUnwindSafe(|| work(keyspace)));
            if !matches!(result, Ok(Ok(_))) {
                keyspace.roll_back(&savepoint);
            }
            if savepoint.is_outermost {
                keyspace.release();
            }
            outcome = Some(result);
            Ok(())
        });
        let result = outcome.expect("the closure has run");
        let value = result.unwrap_or_else(|panic| panic::resume_unwind(panic))?;
        finished?;
        Ok(value)
    }

    /// Whether a [transaction](Self::transaction) is in progress, which may undo the next write.
    #[inline]
    pub(crate) fn is_undoable(&self) -> bool {
        self.undo.is_on()
    }

    fn savepoint(&mut self) -> Savepoint {
        Savepoint {
            is_outermost: !self.is_undoable(),
            steps: self.undo.mark(),
            journal: self.journal.mark(),
            watch_events: self.watchers.mark(),
            ready_waiters: self.waiters.ready_len(),
            waiting: self.waiting(),
            removals: self.removals.len(),
            eviction: self.evictor.write,
            selected: self.selected,
            stats: self.stats,
        }
    }

    #[cold]
    fn roll_back(&mut self, savepoint: &Savepoint) {
        // Effects go first: they may share values, which a step would then have to copy.
        self.journal.roll_back(&savepoint.journal);
        self.undo_steps(savepoint.steps);
        self.watchers.roll_back(savepoint.watch_events, savepoint.steps);
        self.waiters.truncate_ready(savepoint.ready_waiters);
        if self.waiting() > savepoint.waiting {
            // A wait that began in the transaction may be for data that has just come back.
            DatabaseId::all().for_each(|id| self.waiters.notify_where(id, |_| true));
        }
        self.removals.truncate(savepoint.removals);
        self.evictor.write = savepoint.eviction;
        (self.selected, self.stats) = (savepoint.selected, savepoint.stats);
    }

    /// Ends the outermost transaction, and keeps whatever has not been rolled back.
    fn release(&mut self) {
        self.undo.release();
        self.watchers.release();
        self.journal.release();
        std::mem::take(&mut self.undo.deferred).into_iter().for_each(|work| work(self));
    }

    /// Puts off a write that must not be undone until the outermost transaction has been kept or
    /// undone. It still shares that transaction's commit.
    pub(crate) fn after_transaction(
        &mut self,
        work: impl FnOnce(&mut Self) + Send + Sync + 'static,
    ) {
        self.undo.deferred.push(Box::new(work));
    }
}
