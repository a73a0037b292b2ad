//! Optimistic locking: learning whether keys changed between two holds of a keyspace.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use crate::storage::DatabaseId;
use crate::write::Keyspace;

/// A set of watched keys. See [`Keyspace::watch`]. It may simply be dropped.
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
    /// written, removed or has expired since.
    pub fn watch(&mut self, watch: &mut Watch, key: impl AsRef<[u8]>) {
        let key = key.as_ref();
        self.purge(self.hashed(key));
        if watch.keys.insert((self.selected, key.into())) {
            self.watchers.add(self.selected, key, &watch.changed);
        }
    }

    /// Empties `watch`, and says whether any of its keys changed while it was watched.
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
        watch.changed.swap(false, Relaxed)
    }
}

type Flags = Vec<Weak<AtomicBool>>;

/// For each watched key, the flags to raise when it changes. One change is all that a watch needs
/// to know of, so the key is then forgotten.
#[derive(Default)]
pub(crate) struct Watchers {
    keys: Box<[HashMap<Box<[u8]>, Flags>; DatabaseId::COUNT]>,
    /// How many more flags may be added before the next sweep.
    until_sweep: usize,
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
        if !watched.is_empty() {
            watched.remove(key).into_iter().for_each(raise);
        }
    }

    pub(crate) fn notify_where(&mut self, database: DatabaseId, changed: impl Fn(&[u8]) -> bool) {
        self.keys[database.index()]
            .extract_if(|key, _| changed(key))
            .for_each(|(_, flags)| raise(flags));
    }
}

fn raise(flags: Flags) {
    flags.iter().filter_map(Weak::upgrade).for_each(|flag| flag.store(true, Relaxed));
}
