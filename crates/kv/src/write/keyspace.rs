//! The keyspace: what it is made of, its clock, and its transactions.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::ops::{Deref, DerefMut};

use parking_lot::Mutex;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::locked::AddressLookup;
use crate::base::{Clock, Config, Counters, Error, Result, SharedClock, SystemClock, Timestamp};
use crate::storage::{Database, DatabaseId, Hasher, Key, KeyHasher, UsageClock};
use crate::write::{Alarm, Evictor, Journal, RemovalQueue, UndoLog, Waiters, Watchers};

/// Keys and their values. Writes take `&mut self`, and [`read`](Self::read) gives the reads behind
/// `&self`. [`Db`](crate::Db) shares one between threads.
///
/// A value is reached through the view for its type, such as [`string`](Self::string); what all
/// keys have in common is on [`key`](Self::key). There are 16 numbered databases, and everything
/// acts on the [selected](Self::select) one unless it says otherwise.
///
/// ```
/// let mut db = kv::Keyspace::new();
/// db.string("greeting").set("hello")?;
/// db.set("tags").insert_many(["new", "sale"])?;
/// assert_eq!(db.key("tags").kind(), Some(kv::Kind::Set));
/// assert_eq!(db.len(), 2);
/// # Ok::<(), kv::Error>(())
/// ```
pub struct Keyspace {
    pub(crate) databases: Box<[Database; DatabaseId::COUNT]>,
    pub(crate) selected: DatabaseId,
    pub(crate) hasher: KeyHasher,
    pub(crate) config: Config,
    pub(crate) rng: Mutex<Box<dyn Rng + Send>>,
    pub(crate) journal: Journal,
    pub(super) undo: UndoLog,
    pub(crate) watchers: Watchers,
    pub(crate) waiters: Waiters,
    pub(crate) alarm: Alarm,
    pub(crate) removals: RemovalQueue,
    pub(crate) evictor: Evictor,
    pub(crate) usage: UsageClock,
    pub(crate) stats: Stats,
    /// The hits and misses, which readers count without exclusive access. They are zero in `stats`.
    pub(super) reads: Counters<2>,
    pub(super) clock: SharedClock,
    /// The latest reading of the clock.
    pub(crate) time: Timestamp,
    pub(crate) mode: Mode,
    pub(super) address_lookup: AddressLookup,
}

pub(super) const HITS: usize = 0;
pub(super) const MISSES: usize = 1;

/// The modes that enclosing calls, such as a transaction or a batch, have turned on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mode {
    pub(crate) time_held: bool,
    pub(crate) in_transaction: bool,
    /// The outermost transaction is a [long one](Keyspace::long_transaction).
    pub(crate) in_long_transaction: bool,
    pub(crate) in_batch: bool,
    /// Effects say when keys expired, so during their replay nothing expires by the clock.
    pub(crate) replaying: bool,
    /// No write is refused for want of memory.
    pub(crate) overcommitting: bool,
}

/// Counts of what has happened to a keyspace.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.string("here").set("1")?;
/// db.string("here").get()?;
/// db.string("missing").get()?;
/// assert_eq!((db.stats().hits, db.stats().misses), (1, 1));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Reads that found their key.
    pub hits: u64,
    /// Reads that did not.
    pub misses: u64,
    /// Keys removed at their deadline.
    pub expired_keys: u64,
    /// Hash fields removed at their deadline.
    pub expired_fields: u64,
    /// Keys removed to stay within [`Config::max_memory`].
    pub evicted_keys: u64,
}

impl Keyspace {
    /// An empty keyspace on the system clock, with a randomly seeded generator.
    pub fn new() -> Self {
        Self::with_hasher(Hasher::default())
    }

    /// As [`new`](Self::new), with another hash function for the keys.
    ///
    /// ```
    /// let db = kv::Db::from(kv::Keyspace::with_hasher(kv::Hasher::Foldhash));
    /// db.lock().string("a").set("1")?;
    /// assert!(db.read().key("a").exists());
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn with_hasher(hasher: Hasher) -> Self {
        let rng = SmallRng::seed_from_u64(RandomState::new().hash_one(()));
        let time = SystemClock.now();
        Self {
            databases: Box::default(),
            selected: DatabaseId::default(),
            hasher: KeyHasher::new(hasher),
            config: Config::default(),
            rng: Mutex::new(Box::new(rng)),
            journal: Journal::default(),
            undo: UndoLog::default(),
            watchers: Watchers::default(),
            waiters: Waiters::default(),
            alarm: Alarm::default(),
            removals: RemovalQueue::default(),
            evictor: Evictor::default(),
            usage: UsageClock::new(time),
            stats: Stats::default(),
            reads: Counters::new(),
            clock: SharedClock::System,
            time,
            mode: Mode::default(),
            address_lookup: AddressLookup::default(),
        }
    }

    /// Reads the time from `clock`.
    #[must_use]
    pub fn with_clock(mut self, clock: impl Clock) -> Self {
        self.time = clock.now();
        self.usage.rebase(self.time);
        Self { clock: SharedClock::Custom(Mutex::new(Box::new(clock))), ..self }
    }

    /// Makes random picks with `rng`.
    #[must_use]
    pub fn with_rng(self, rng: impl Rng + Send + 'static) -> Self {
        Self { rng: Mutex::new(Box::new(rng)), ..self }
    }

    /// Makes random picks with a generator seeded by `seed`. Picks from a hash table also depend
    /// on its order, which differs from one process to the next.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        self.with_rng(SmallRng::seed_from_u64(seed))
    }

    /// Uses `config` instead of the default settings.
    #[must_use]
    pub fn with_config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The settings, to change.
    pub fn config_mut(&mut self) -> &mut Config {
        &mut self.config
    }

    /// The counts since the keyspace was made, or since [`reset_stats`](Self::reset_stats).
    pub fn stats(&self) -> Stats {
        Stats { hits: self.reads.total(HITS), misses: self.reads.total(MISSES), ..self.stats }
    }

    /// Sets the counts to zero.
    pub fn reset_stats(&mut self) {
        (self.stats, self.reads) = (Stats::default(), Counters::new());
    }

    /// The bytes allocated for the keys and values of all databases. O(1).
    pub fn heap_bytes(&self) -> usize {
        self.databases.iter().map(Database::heap_bytes).sum()
    }

    /// Makes `database` the one that operations act on.
    #[inline]
    pub fn select(&mut self, database: DatabaseId) {
        self.selected = database;
    }

    /// The database that operations act on.
    #[inline]
    pub fn selected(&self) -> DatabaseId {
        self.selected
    }

    /// The time by the keyspace's clock, which stands still in a transaction.
    #[inline]
    pub fn now(&mut self) -> Timestamp {
        if !self.mode.time_held {
            self.time = self.clock.now();
            self.usage.advance(self.time);
        }
        self.time
    }

    /// Runs `work` on one reading of the clock, so that its operations need not each read it.
    ///
    /// ```
    /// let clock = kv::ManualClock::default();
    /// let mut db = kv::Keyspace::new().with_clock(clock.clone());
    /// db.hold_time(|db| {
    ///     let start = db.now();
    ///     clock.advance(std::time::Duration::from_secs(1));
    ///     assert_eq!(db.now(), start);
    /// });
    /// ```
    #[inline]
    pub fn hold_time<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.now();
        work(&mut self.scope(|mode| mode.time_held = true))
    }

    /// A [transaction](Self::transaction) as Redis's `MULTI` means it: if `work` fails, the writes
    /// that it has made stay, and are logged together. It keeps nothing for undoing, and so is
    /// faster. Inside a `transaction`, its writes are undone with that one's.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// let result = db.transaction_without_rollback(|db| {
    ///     db.string("name").set("ann")?;
    ///     db.string("name").increment(1)
    /// });
    /// assert!(result.is_err() && db.key("name").exists());
    /// ```
    #[inline]
    pub fn transaction_without_rollback<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.hold_time(|keyspace| {
            let result = work(&mut keyspace.scope(|mode| mode.in_transaction = true));
            keyspace.finish_write().and(result)
        })
    }

    /// Runs `work` with one reading of the clock and one commit of the log, at its end, so that
    /// many writes share a frame and a sync. Unlike a transaction it serves waiters after each
    /// write, but they get their results only with the commit.
    ///
    /// Do not count on a write in it being stored until it returns. It fails only with
    /// [`Error::Unstored`].
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.batch(|db| (0..100).try_for_each(|n| db.string(format!("key:{n}")).set("value")))??;
    /// assert_eq!(db.len(), 100);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn batch<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let earlier = self.journal.unstored().cloned();
        self.hold_time(|keyspace| {
            let result = work(&mut keyspace.scope(|mode| mode.in_batch = true));
            // `work` may have committed early.
            let failure = keyspace.journal.unstored().filter(|&it| Some(it) != earlier.as_ref());
            let failure = failure.cloned();
            keyspace.finish_write()?;
            match failure.filter(|_| keyspace.journal.unstored().is_some()) {
                Some(failure) => Err(Error::Unstored(failure)),
                None => Ok(result),
            }
        })
    }

    /// Reserves capacity for `len` keys in the selected database, if it is empty. In a
    /// [transaction](Self::transaction) this does nothing.
    pub fn reserve(&mut self, len: usize) {
        if self.is_empty() && !self.is_undoable() {
            self.databases[self.selected.index()].entries = dict::Table::with_capacity(len);
        }
    }

    /// Runs `work` with `database` selected.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// let other = kv::DatabaseId::new(1).unwrap();
    /// db.in_database(other, |db| db.string("a").set("1"))?;
    /// assert_eq!((db.len(), db.read().database(other).len()), (0, 1));
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn in_database<T>(&mut self, database: DatabaseId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.selected, database);
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(self)));
        self.selected = outer;
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// A keyspace that shares this one's entries, and whose clock stands still. It is only
    /// read, so it gets no totals or deadline schedules.
    pub(crate) fn freeze(&self) -> Self {
        let share = |index: usize| Database {
            entries: self.databases[index].entries.clone(),
            ..Database::default()
        };
        let time = self.read().now();
        Self {
            databases: Box::new(std::array::from_fn(share)),
            selected: self.selected,
            hasher: self.hasher.clone(),
            config: self.config.clone(),
            time,
            usage: self.usage.as_of(time),
            mode: Mode { time_held: true, ..Mode::default() },
            ..Self::new()
        }
    }

    /// The keyspace in another mode, until the scope is dropped.
    #[inline]
    pub(crate) fn scope(&mut self, switch: impl FnOnce(&mut Mode)) -> Scope<'_> {
        let outer = self.mode;
        switch(&mut self.mode);
        Scope { keyspace: self, outer }
    }

    #[inline(always)]
    pub(crate) fn hashed<'k>(&self, key: &'k (impl AsRef<[u8]> + ?Sized)) -> Key<'k> {
        Key::new(key.as_ref(), &self.hasher)
    }

    #[inline]
    pub(crate) fn database(&self) -> &Database {
        &self.databases[self.selected.index()]
    }
}

impl Default for Keyspace {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Keyspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keyspace")
            .field("selected", &self.selected)
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}

/// Restores the mode even if a caller's closure panics, so that a shared keyspace stays usable.
pub(crate) struct Scope<'a> {
    keyspace: &'a mut Keyspace,
    outer: Mode,
}

impl Deref for Scope<'_> {
    type Target = Keyspace;

    #[inline]
    fn deref(&self) -> &Keyspace {
        self.keyspace
    }
}

impl DerefMut for Scope<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Keyspace {
        self.keyspace
    }
}

impl Drop for Scope<'_> {
    #[inline]
    fn drop(&mut self) {
        self.keyspace.mode = self.outer;
    }
}
