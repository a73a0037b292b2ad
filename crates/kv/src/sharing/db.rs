//! A keyspace shared between threads and tasks.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use super::lock::{Lock, ReadGuard, WriteGuard};
use super::maintenance;
use crate::base::{Error, Result};
use crate::storage::DatabaseId;
use crate::write::{Commit, Keyspace, LockedAddress, Reader, Removal, RemovalBatch, RequiredSync};

/// A handle to a shared [`Keyspace`]. Clones are cheap and reach the same data.
///
/// Any number of threads [`read`](Self::read) at once, and one at a time [`lock`](Self::lock)s to write.
/// A panic under the lock leaves the keyspace usable.
///
/// A background thread removes expired keys and serves waiters as they fall due. It ends after the
/// last handle is dropped.
///
/// # With a log that syncs
///
/// Under a store's `SyncPolicy::Always`, a writer waits for its sync after it has unlocked, so that
/// writers share syncs and nobody else waits for the disk. Meanwhile [`read`](Self::read) and
/// [`lock`](Self::lock) show the write, which the operating system has but a power cut would lose.
/// A [`transaction`](Self::transaction) or a [`wait`](Self::wait) returns only when all that it saw is
/// synced, unless the log has failed or the wait is refused at once.
///
/// ```
/// let db = kv::Db::new();
/// std::thread::scope(|threads| {
///     for _ in 0..4 {
///         threads.spawn(|| db.lock().string("hits").increment(1));
///     }
/// });
/// assert_eq!(db.read().string("hits").get()?.as_deref(), Some(&b"4"[..]));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone)]
pub struct Db {
    shared: Arc<SharedKeyspace>,
    database: DatabaseId,
}

/// What the handles of one keyspace share.
pub(super) struct SharedKeyspace {
    /// Set once the keyspace has its place in the `Arc`.
    address: OnceLock<LockedAddress>,
    pub(super) lock: Lock<Keyspace>,
}

impl Db {
    /// An empty keyspace with default settings. For others, use `Db::from(keyspace)`.
    pub fn new() -> Self {
        Keyspace::new().into()
    }

    /// A handle to another database of the same keyspace.
    ///
    /// ```
    /// let db = kv::Db::new();
    /// let sessions = db.database(kv::DatabaseId::new(1).unwrap());
    /// sessions.lock().string("ann").set("token")?;
    /// assert!(sessions.read().key("ann").exists());
    /// assert!(db.read().is_empty());
    /// # Ok::<(), kv::Error>(())
    /// ```
    #[must_use]
    pub fn database(&self, database: DatabaseId) -> Self {
        Self { shared: self.shared.clone(), database }
    }

    /// Gives this thread the keyspace until the guard is dropped, with the handle's database
    /// selected.
    ///
    /// # Panics
    ///
    /// If this thread already holds a guard of the same keyspace, for which it would wait for ever.
    #[inline(always)]
    #[track_caller]
    pub fn lock(&self) -> DbGuard<'_> {
        let mut keyspace = self.shared.lock.write();
        // Readers keep this cache line in their caches as long as nobody writes to it.
        if keyspace.selected() != self.database {
            keyspace.select(self.database);
        }
        DbGuard::new(keyspace)
    }

    /// Lets this thread read the handle's database, beside other readers, until the guard is dropped.
    /// Writers wait meanwhile, so for a long read take a [snapshot](Keyspace::snapshot).
    ///
    /// ```
    /// # let db = kv::Db::new();
    /// # db.lock().string_set_many([("user:7", "ann"), ("motd", "hello")], kv::Expiry::Never)?;
    /// let reader = db.read();
    /// let (name, motd) = (reader.string(format!("user:{}", 7)).get()?, reader.string("motd").get()?);
    /// assert_eq!([motd.unwrap(), name.unwrap()].join(&b' '), b"hello ann");
    /// # Ok::<(), kv::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If this thread already holds a guard of the same keyspace. Even a second reader would
    /// deadlock with a writer that came between the two.
    #[inline]
    #[track_caller]
    pub fn read(&self) -> DbReadGuard<'_> {
        DbReadGuard { keyspace: self.shared.lock.read(), database: self.database }
    }

    /// Locks the keyspace, runs a [transaction](Keyspace::transaction), unlocks, and then waits for
    /// the log's sync, if it needs one.
    ///
    /// ```
    /// let db = kv::Db::new();
    /// db.lock().string("bob").set("closed")?;
    /// let paid = db.transaction(|db| {
    ///     db.string("ann").increment(-30)?;
    ///     db.string("bob").increment(30)
    /// });
    /// assert!(paid.is_err() && !db.read().key("ann").exists());
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn transaction<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&mut Keyspace) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut keyspace = self.lock();
        let result = keyspace.transaction(work);
        let (commit, on_failure) = keyspace.transaction_commit();
        drop(keyspace);
        // An error waits too: "already done" must not rest on a write that a power cut could undo.
        let synced = commit.wait().or_else(on_failure);
        result.and_then(|output| Ok(synced.map(|()| output)?))
    }

    /// A [`transaction`](Self::transaction) that awaits the sync instead of blocking, on any runtime.
    ///
    /// `work` runs at the first poll, which blocks only for the lock and for a write to the operating
    /// system. Dropping the future after that loses the result, but not the writes.
    pub async fn transaction_async<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&mut Keyspace) -> Result<T, E>,
    ) -> Result<T, E> {
        let (result, (commit, on_failure)) = {
            let mut keyspace = self.lock();
            (keyspace.transaction(work), keyspace.transaction_commit())
        };
        let synced = commit.await.or_else(on_failure);
        result.and_then(|output| Ok(synced.map(|()| output)?))
    }

    /// Calls `listener` for each key of any database that expires, is evicted or is deleted, as
    /// [`Keyspace::on_removal`] describes.
    ///
    /// The thread that removed a key calls it just after unlocking, so it may lock the `Db` itself.
    /// That may be the background thread, which a slow listener holds up. Calls on different threads
    /// may overlap, and come in any order. A listener that owns a clone of the `Db` keeps it alive.
    pub fn on_removal(&self, listener: impl Fn(Removal) + Send + Sync + 'static) {
        self.lock().on_removal(listener);
    }
}

impl fmt::Debug for Db {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Db").field("database", &self.database).finish_non_exhaustive()
    }
}

impl Default for Db {
    fn default() -> Self {
        Self::new()
    }
}

impl From<Keyspace> for Db {
    fn from(keyspace: Keyspace) -> Self {
        let database = keyspace.selected();
        let shared =
            Arc::new(SharedKeyspace { address: OnceLock::new(), lock: Lock::new(keyspace) });
        shared.address.get_or_init(|| LockedAddress::register(shared.lock.as_ptr()));
        maintenance::spawn(&shared);
        Self { shared, database }
    }
}

/// Exclusive use of a [`Db`]'s keyspace.
///
/// If its writes need a sync, as under a store's `SyncPolicy::Always`, dropping it unlocks and then
/// blocks until they have had one. It cannot report a failure, so it waits for as long as the log
/// retries. To be told instead, or to await the sync, end it with [`unlock`](Self::unlock).
///
/// ```
/// let db = kv::Db::new();
/// let mut keyspace = db.lock();
/// // No other thread comes between these two.
/// if !keyspace.key("leader").exists() {
///     keyspace.string("leader").set("ann")?;
/// }
/// drop(keyspace);
/// assert!(db.read().key("leader").exists());
/// # Ok::<(), kv::Error>(())
/// ```
pub struct DbGuard<'a>(WriteGuard<'a, Keyspace>, AfterUnlock);

/// What is done once the lock is free. Fields are dropped in order, so this follows the lock's guard.
#[derive(Default)]
struct AfterUnlock(Option<Box<UnlockWork>>);

/// Most guards have none, so they are boxed to keep the guard in registers.
struct UnlockWork {
    sync: Option<RequiredSync>,
    removals: Option<RemovalBatch>,
}

impl<'a> DbGuard<'a> {
    #[inline]
    pub(super) fn new(keyspace: WriteGuard<'a, Keyspace>) -> Self {
        Self(keyspace, AfterUnlock::default())
    }

    /// Unlocks without waiting for a sync, and returns a [`Commit`] to wait for it with. That
    /// covers every write that the guard made or saw.
    ///
    /// ```
    /// # async fn example(db: kv::Db) -> kv::Result<()> {
    /// let commit = {
    ///     let mut keyspace = db.lock();
    ///     keyspace.string("visits").increment(1)?;
    ///     keyspace.unlock()
    /// };
    /// commit.await?; // On a thread: `commit.wait()?`.
    /// # Ok(())
    /// # }
    /// ```
    pub fn unlock(mut self) -> Commit {
        self.begin_commit()
    }
}

impl Drop for DbGuard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0.journal.required_sync.is_some() || !self.0.removals.is_idle() {
            self.1.0 = Some(UnlockWork::take(&mut self.0));
        }
    }
}

impl Drop for AfterUnlock {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(work) = self.0.take() {
            work.run();
        }
    }
}

impl UnlockWork {
    #[inline(never)]
    fn take(keyspace: &mut Keyspace) -> Box<Self> {
        Box::new(Self {
            sync: keyspace.journal.required_sync.take(),
            removals: keyspace.removals.take(),
        })
    }

    #[inline(never)]
    fn run(self) {
        if let Some(sync) = self.sync {
            sync.wait_through_retries();
        }
        if let Some(removals) = self.removals {
            removals.run();
        }
    }
}

impl Deref for DbGuard<'_> {
    type Target = Keyspace;

    #[inline]
    fn deref(&self) -> &Keyspace {
        &self.0
    }
}

impl DerefMut for DbGuard<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Keyspace {
        &mut self.0
    }
}

impl fmt::Debug for DbGuard<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Keyspace::fmt(self, f)
    }
}

/// Shared use of a [`Db`]'s keyspace, as a [`Reader`].
///
/// ```
/// let db = kv::Db::new();
/// db.lock().set("tags").insert("new")?;
/// let reader = db.read();
/// let other_thread = std::thread::scope(|threads| threads.spawn(|| db.read().len()).join());
/// assert_eq!((reader.len(), other_thread.unwrap()), (1, 1));
/// # Ok::<(), kv::Error>(())
/// ```
pub struct DbReadGuard<'a> {
    keyspace: ReadGuard<'a, Keyspace>,
    database: DatabaseId,
}

impl Deref for DbReadGuard<'_> {
    type Target = Reader;

    #[inline]
    fn deref(&self) -> &Reader {
        Reader::new(&self.keyspace, self.database)
    }
}

impl fmt::Debug for DbReadGuard<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Reader::fmt(self, f)
    }
}
