//! Notices of removal, and their way to the listener.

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RemovalCause {
    /// Its deadline passed, or that of its hash's last field.
    Expired,
    /// It made way for others under [`Config::max_memory`](crate::Config::max_memory).
    Evicted,
    /// A write removed it, emptied its collection, or cleared its database.
    Deleted,
}

/// A key that has left the keyspace, with what it held. See [`Keyspace::on_removal`].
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
    /// It hears nothing of a transaction that is undone, of a log that is replayed, or of a key that
    /// is overwritten or renamed. If it panics, the other notices are still delivered.
    pub fn on_removal(&mut self, listener: impl Fn(Removal) + Send + Sync + 'static) {
        self.notices.listener = Some(Arc::new(listener));
    }

    /// Notes that `entry` has left the selected database.
    #[inline]
    pub(crate) fn note_removal(&mut self, entry: &Entry, cause: RemovalCause) {
        if self.notices.listener.is_some() && !self.mode.replaying {
            let removal = Removal { database: self.selected, entry: entry.clone(), cause };
            self.notices.pending.push(Notice::Key(removal));
        }
    }

    /// Notes that the selected database is about to be cleared, without a step for each key.
    pub(crate) fn note_clear(&mut self) {
        if self.notices.listener.is_some() && !self.mode.replaying {
            let (database, entries) = (self.selected, self.database().entries.clone());
            let time = self.now();
            self.notices.pending.push(Notice::Clear { database, entries, time });
        }
    }
}

type Listener = Arc<dyn Fn(Removal) + Send + Sync>;

enum Notice {
    Key(Removal),
    Clear { database: DatabaseId, entries: Table<Entry>, time: Timestamp },
}

/// The listener, and what it has yet to hear.
#[derive(Default)]
pub(crate) struct Notices {
    listener: Option<Listener>,
    pending: Vec<Notice>,
}

impl Notices {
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
    pub(crate) fn take(&mut self) -> Option<Delivery> {
        if self.pending.is_empty() {
            return None;
        }
        Some(Delivery {
            listener: self.listener.clone()?,
            notices: std::mem::take(&mut self.pending),
        })
    }
}

/// Notices that have left the keyspace, and so need no lock.
pub(crate) struct Delivery {
    listener: Listener,
    notices: Vec<Notice>,
}

thread_local! {
    /// While this thread is in a listener, the deliveries that the listener's own writes cause. They
    /// wait their turn, because a chain of evictions would otherwise overflow the stack.
    static BACKLOG: RefCell<Option<VecDeque<Delivery>>> = const { RefCell::new(None) };
}

impl Delivery {
    #[cold]
    pub(crate) fn run(self) {
        let mut next = Some(self);
        // This fails only as the thread exits, and then the delivery is made at once.
        let _ = BACKLOG.try_with(|backlog| match &mut *backlog.borrow_mut() {
            Some(backlog) => backlog.extend(next.take()),
            none => *none = Some(VecDeque::new()),
        });
        while let Some(delivery) = next {
            delivery.call_listener();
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
        // The panic hook has reported a panic, and the write that is ending is not to blame for it.
        let call =
            |removal| drop(panic::catch_unwind(AssertUnwindSafe(|| (self.listener)(removal))));
        for notice in self.notices {
            match notice {
                Notice::Key(removal) => call(removal),
                Notice::Clear { database, entries, time } => {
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
