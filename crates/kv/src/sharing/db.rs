//! A keyspace shared between threads and tasks.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::upkeep;
use crate::base::Result;
use crate::storage::DatabaseId;
use crate::write::Keyspace;

/// A handle to a shared [`Keyspace`]. Clones are cheap and reach the same data.
///
/// A background thread removes expired keys, and ends after the last handle is dropped.
///
/// ```
/// let db = kv::Db::new();
/// std::thread::scope(|threads| {
///     for _ in 0..4 {
///         threads.spawn(|| db.lock().string("hits").increment(1));
///     }
/// });
/// assert_eq!(db.lock().string("hits").get()?.as_deref(), Some(&b"4"[..]));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Db {
    keyspace: Arc<Mutex<Keyspace>>,
    database: DatabaseId,
}

impl Db {
    /// An empty keyspace with default settings. For others, use `Db::from(keyspace)`.
    pub fn new() -> Self {
        Keyspace::new().into()
    }

    /// A handle to another database of the same keyspace.
    #[must_use]
    pub fn database(&self, database: DatabaseId) -> Self {
        Self { keyspace: self.keyspace.clone(), database }
    }

    /// Gives this thread the keyspace until the guard is dropped, with the handle's database
    /// selected. Locking again on the same thread before then deadlocks.
    pub fn lock(&self) -> DbGuard<'_> {
        let mut keyspace = lock(&self.keyspace);
        keyspace.select(self.database);
        DbGuard(keyspace)
    }

    /// Locks the keyspace and runs a [transaction](Keyspace::transaction).
    pub fn transaction<T>(&self, work: impl FnOnce(&mut Keyspace) -> Result<T>) -> Result<T> {
        self.lock().transaction(work)
    }
}

impl Default for Db {
    fn default() -> Self {
        Self::new()
    }
}

impl From<Keyspace> for Db {
    fn from(keyspace: Keyspace) -> Self {
        let db = Self { database: keyspace.selected(), keyspace: Arc::new(Mutex::new(keyspace)) };
        upkeep::spawn(Arc::downgrade(&db.keyspace));
        db
    }
}

/// A panic in a caller's closure leaves the keyspace as a failed transaction does, so it is usable.
pub(super) fn lock(keyspace: &Mutex<Keyspace>) -> MutexGuard<'_, Keyspace> {
    keyspace.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Exclusive use of a [`Db`]'s keyspace.
#[derive(Debug)]
pub struct DbGuard<'a>(MutexGuard<'a, Keyspace>);

impl Deref for DbGuard<'_> {
    type Target = Keyspace;

    fn deref(&self) -> &Keyspace {
        &self.0
    }
}

impl DerefMut for DbGuard<'_> {
    fn deref_mut(&mut self) -> &mut Keyspace {
        &mut self.0
    }
}
