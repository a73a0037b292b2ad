//! Optimistic locking: learning whether keys changed between two holds of a keyspace.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use crate::storage::DatabaseId;
use crate::write::Keyspace;

/// A set of watched keys. See [`Keyspace::watch`]. It may simply be dropped.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// let mut watch = kv::Watch::new();
/// db.watch(&mut watch, "balance");
/// db.string("balance").set("50")?; // By another client, say.
/// assert!(db.unwatch(&mut watch), "so read the balance again");
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Watch {
    keys: BTreeSet<(DatabaseId, Box<[u8]>)>,
    changed: Arc<AtomicBool>,
}

impl Watch {
    /// A watch on no keys.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many keys are watched.
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Whether no key is watched.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }
}

impl Keyspace {
    /// Adds `key` to `watch`, so that [`unwatch`](Self::unwatch) can say whether it has been
    /// written, removed or has expired since. O(log n) in the watch's keys.
    pub fn watch(&mut self, watch: &mut Watch, key: impl AsRef<[u8]>) {
        let key = key.as_ref();
        self.purge(self.hashed(key));
        if watch.keys.insert((self.selected, key.into())) {
            self.watchers.add(self.selected, key, &watch.changed);
            if let Some(events) = &mut self.watchers.events {
                events.push(Event::Added { flag: watch.changed.clone(), steps: self.undo.len() });
            }
        }
    }

    /// Empties `watch`, and says whether any of its keys changed while it was watched. O(keys).
    pub fn unwatch(&mut self, watch: &mut Watch) -> bool {
        for (database, key) in std::mem::take(&mut watch.keys) {
            self.in_database(database, |keyspace| keyspace.purge(keyspace.hashed(&key)));
            let watched = &mut self.watchers.keys[database.index()];
            if let Some(flags) = watched.get_mut(&key) {
                flags.retain(|flag| {
                    flag.upgrade().is_some_and(|flag| !Arc::ptr_eq(&flag, &watch.changed))
                });
                if flags.is_empty() {
                    watched.remove(&key);
                }
            }
        }
        if self.is_undoable() {
            // A rollback may still use the old flag, so the watch gets a new one.
            return std::mem::take(&mut watch.changed).load(Relaxed);
        }
        watch.changed.swap(false, Relaxed)
    }
}

type Flags = Vec<Weak<AtomicBool>>;

/// What happened to a watch in a transaction.
enum Event {
    /// It was given a key, when the undo log had this many steps.
    Added {
        flag: Arc<AtomicBool>,
        steps: usize,
    },
    Raised {
        flag: Arc<AtomicBool>,
        was_raised: bool,
        database: DatabaseId,
        key: Box<[u8]>,
    },
}

/// For each watched key, the flags to raise when it changes. One change is all that a watch needs
/// to know of, so the key is then forgotten.
#[derive(Default)]
pub(crate) struct Watchers {
    keys: Box<[HashMap<Box<[u8]>, Flags>; DatabaseId::COUNT]>,
    /// How many more flags may be added before the next sweep.
    until_sweep: usize,
    /// Kept while a transaction may be undone. No flag is read without the keyspace, so nobody
    /// outside the transaction sees one that is raised and lowered again.
    events: Option<Vec<Event>>,
}

impl Watchers {
    fn add(&mut self, database: DatabaseId, key: &[u8], flag: &Arc<AtomicBool>) {
        self.until_sweep = self.until_sweep.checked_sub(1).unwrap_or_else(|| self.sweep() + 64);
        self.keys[database.index()].entry(key.into()).or_default().push(Arc::downgrade(flag));
    }

    /// Forgets the watches that were dropped, and counts the flags that are left.
    fn sweep(&mut self) -> usize {
        for watched in self.keys.iter_mut() {
            watched.retain(|_, flags| {
                flags.retain(|flag| flag.strong_count() > 0);
                !flags.is_empty()
            });
            watched.shrink_to_fit();
        }
        self.keys.iter().flat_map(HashMap::values).map(Vec::len).sum()
    }

    #[inline]
    pub(crate) fn notify(&mut self, database: DatabaseId, key: &[u8]) {
        let watched = &mut self.keys[database.index()];
        if !watched.is_empty()
            && let Some(flags) = watched.remove(key)
        {
            raise(flags, database, key, &mut self.events);
        }
    }

    pub(crate) fn notify_where(&mut self, database: DatabaseId, changed: impl Fn(&[u8]) -> bool) {
        self.keys[database.index()]
            .extract_if(|key, _| changed(key))
            .for_each(|(key, flags)| raise(flags, database, &key, &mut self.events));
    }

    /// Keeps events until [`release`](Self::release), and counts those so far.
    pub(super) fn mark(&mut self) -> usize {
        self.events.get_or_insert_default().len()
    }

    /// Undoes all but the first `len` events, as the undo log returns to `kept_steps`.
    pub(super) fn roll_back(&mut self, len: usize, kept_steps: usize) {
        let mut stale = Vec::new();
        while let Some(event) = self.events.as_mut().filter(|it| it.len() > len).and_then(Vec::pop)
        {
            match event {
                Event::Added { flag, steps } => stale.extend((steps > kept_steps).then_some(flag)),
                Event::Raised { flag, was_raised, database, key } => {
                    flag.store(was_raised, Relaxed);
                    self.add(database, &key, &flag);
                }
            }
        }
        // The owners of these watches may have read a write that is now undone.
        stale.iter().for_each(|flag| flag.store(true, Relaxed));
    }

    pub(super) fn release(&mut self) {
        self.events = None;
    }
}

fn raise(flags: Flags, database: DatabaseId, key: &[u8], events: &mut Option<Vec<Event>>) {
    for flag in flags.iter().filter_map(Weak::upgrade) {
        let was_raised = flag.swap(true, Relaxed);
        if let Some(events) = events {
            events.push(Event::Raised { flag, was_raised, database, key: key.into() });
        }
    }
}
