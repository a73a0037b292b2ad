//! The removal listener, and the queue of removals that it has yet to be called for.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use dict::Table;

use super::Keyspace;
use crate::base::Timestamp;
use crate::storage::{DatabaseId, Entry, Value, ValueRef};

/// Why a key was removed.
///
/// ```
/// use std::time::Duration;
///
/// let clock = kv::ManualClock::default();
/// let mut db = kv::Keyspace::new().with_clock(clock.clone());
/// let (sender, causes) = std::sync::mpsc::channel();
/// db.on_removal(move |removal| _ = sender.send(removal.cause()));
///
/// db.string("session").set_expiring("ann", Duration::from_secs(1))?;
/// clock.advance(Duration::from_secs(2));
/// db.maintain(10);
/// assert_eq!(causes.try_recv(), Ok(kv::RemovalCause::Expired));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RemovalCause {
    /// Its deadline passed, or that of its hash's last field.
    Expired,
    /// It was evicted to stay within [`Config::max_memory`](crate::Config::max_memory).
    Evicted,
    /// A write removed it, emptied its collection, or cleared its database.
    Deleted,
}

/// A key that has left the keyspace, with what it held. See [`Keyspace::on_removal`].
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// let (sender, removals) = std::sync::mpsc::channel();
/// db.on_removal(move |removal| _ = sender.send(removal));
/// db.set("cart").insert("book")?;
/// db.key("cart").remove()?;
///
/// let removal = removals.try_recv().unwrap();
/// db.key("archived").set(removal.into_value(), kv::Expiry::Never)?;
/// assert!(db.set("archived").contains("book")?);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone)]
pub struct Removal {
    database: DatabaseId,
    entry: Entry,
    cause: RemovalCause,
}

impl Removal {
    /// The database that the key was in.
    pub fn database(&self) -> DatabaseId {
        self.database
    }

    /// The key.
    pub fn key(&self) -> &[u8] {
        self.entry.key()
    }

    /// Its last value. A collection that was removed for being empty is empty here.
    pub fn value(&self) -> ValueRef<'_> {
        self.entry.get()
    }

    /// Its last value, to keep or to [put](crate::KeyView::set) elsewhere.
    pub fn into_value(self) -> Value {
        self.entry.content().into_value()
    }

    /// The deadline that it had.
    pub fn deadline(&self) -> Option<Timestamp> {
        self.entry.deadline()
    }

    /// Why it was removed.
    pub fn cause(&self) -> RemovalCause {
        self.cause
    }
}

impl fmt::Debug for Removal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Removal")
            .field("database", &self.database)
            .field("key", &format_args!("\"{}\"", self.key().escape_ascii()))
            .field("cause", &self.cause)
            .finish_non_exhaustive()
    }
}

impl Keyspace {
    /// Calls `listener` once for each key that expires, is evicted or is deleted from now on. It
    /// replaces any earlier listener.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// let (sender, removals) = std::sync::mpsc::channel();
    /// db.on_removal(move |removal| _ = sender.send(removal));
    ///
    /// db.string("session").set("ann")?;
    /// db.key("session").remove()?;
    /// let removal = removals.try_recv().unwrap();
    /// assert_eq!((removal.key(), removal.cause()), (&b"session"[..], kv::RemovalCause::Deleted));
    /// assert_eq!(*removal.value().to_bytes()?, *b"ann");
    /// # Ok::<(), kv::Error>(())
    /// ```
    ///
    /// It is called when the outermost write, transaction or batch has ended, and in a
    /// [`Db`](crate::Db) after the lock is released: see [`Db::on_removal`](crate::Db::on_removal).
    /// It is not called for a transaction that is undone, a log that is replayed, or a key that
    /// is overwritten or renamed. If it panics, it is still called for the other keys.
    pub fn on_removal(&mut self, listener: impl Fn(Removal) + Send + Sync + 'static) {
        self.removals.listener = Some(Arc::new(listener));
    }

    /// Queues the removal of `entry` from the selected database.
    #[inline]
    pub(crate) fn queue_removal(&mut self, entry: &Entry, cause: RemovalCause) {
        if self.removals.listener.is_some() && !self.mode.replaying {
            let removal = Removal { database: self.selected, entry: entry.clone(), cause };
            self.removals.pending.push(QueuedRemoval::Key(removal));
        }
    }

    /// Queues all keys of the selected database, which is about to be cleared, in O(1) for each
    /// segment of its table.
    pub(crate) fn queue_clear(&mut self) {
        if self.removals.listener.is_some() && !self.mode.replaying {
            let (database, entries) = (self.selected, self.database().entries.clone());
            let time = self.now();
            self.removals.pending.push(QueuedRemoval::Clear { database, entries, time });
        }
    }
}

type Listener = Arc<dyn Fn(Removal) + Send + Sync>;

enum QueuedRemoval {
    Key(Removal),
    Clear { database: DatabaseId, entries: Table<Entry>, time: Timestamp },
}

/// The listener, and the removals that it has yet to be called for.
#[derive(Default)]
pub(crate) struct RemovalQueue {
    listener: Option<Listener>,
    pending: Vec<QueuedRemoval>,
}

impl RemovalQueue {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.pending.len()
    }

    /// Forgets all but the first `len`.
    pub(super) fn truncate(&mut self, len: usize) {
        self.pending.truncate(len);
    }

    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }

    #[inline]
    pub(crate) fn take(&mut self) -> Option<RemovalBatch> {
        if self.pending.is_empty() {
            return None;
        }
        Some(RemovalBatch {
            listener: self.listener.clone()?,
            removals: std::mem::take(&mut self.pending),
        })
    }
}

/// Removals that have been taken from the queue, so that the listener can run without the lock.
pub(crate) struct RemovalBatch {
    listener: Listener,
    removals: Vec<QueuedRemoval>,
}

thread_local! {
    /// While this thread is in a listener, the batches that the listener's own writes cause. They
    /// run afterwards, because a chain of evictions would otherwise overflow the stack.
    static BACKLOG: RefCell<Option<VecDeque<RemovalBatch>>> = const { RefCell::new(None) };
}

impl RemovalBatch {
    #[cold]
    pub(crate) fn run(self) {
        let mut next = Some(self);
        // This fails only as the thread exits, and then the batch runs at once.
        let _ = BACKLOG.try_with(|backlog| match &mut *backlog.borrow_mut() {
            Some(backlog) => backlog.extend(next.take()),
            none => *none = Some(VecDeque::new()),
        });
        while let Some(batch) = next {
            batch.call_listener();
            let pop = |backlog: &RefCell<Option<VecDeque<_>>>| {
                let mut waiting = backlog.take()?;
                let first = waiting.pop_front()?;
                backlog.replace(Some(waiting));
                Some(first)
            };
            next = BACKLOG.try_with(pop).ok().flatten();
        }
    }

    fn call_listener(self) {
        // The panic hook has reported a panic, which must not fail the write that is ending.
        let call =
            |removal| drop(panic::catch_unwind(AssertUnwindSafe(|| (self.listener)(removal))));
        for removal in self.removals {
            match removal {
                QueuedRemoval::Key(removal) => call(removal),
                QueuedRemoval::Clear { database, entries, time } => {
                    for entry in entries.iter().cloned() {
                        let cause = match entry.deadline() {
                            Some(deadline) if deadline < time => RemovalCause::Expired,
                            _ => RemovalCause::Deleted,
                        };
                        call(Removal { database, entry, cause });
                    }
                }
            }
        }
    }
}
