//! An open store, and its background threads.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};
use std::{fmt, io};

use kv::{Db, Keyspace};

use crate::compactor::Compactor;
use crate::error::WithPath;
use crate::folder::{Access, Folder};
use crate::layout::Layout;
use crate::log::{Tail, Writer};
use crate::{Error, Options, Recovery, Result, Status, SyncPolicy, recover};

const SYNC_PERIOD: Duration = Duration::from_secs(1);
/// How often the background threads look at the log's size, and retry it after a fault.
const TICK: Duration = Duration::from_millis(100);

/// A [`Db`] whose writes are stored in a folder. It dereferences to the `Db`, and clones are cheap.
///
/// Dropping the last clone finishes any snapshot, syncs the log and unlocks the folder; a plain
/// `Db` that is kept longer can still be read, and refuses writes. Do not drop it while this thread
/// has the keyspace locked.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let db = store::open(&folder)?;
/// db.lock().set("tags").insert("new")?;
/// db.sync()?; // From here on, not even a power cut loses it.
/// drop(db);
/// assert!(store::open(&folder)?.read().set("tags").contains("new")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Store(Arc<OpenStore>);

struct OpenStore {
    db: Db,
    keyspace_address: usize,
    recovery: Recovery,
    policy: SyncPolicy,
    tail: Arc<Tail>,
    compactor: Arc<Compactor>,
    compacting: Option<Worker>,
    syncing: Option<Worker>,
}

impl Store {
    pub(crate) fn open(folder: Box<dyn Folder>, options: Options) -> Result<Self> {
        let Options { sync: policy, compact_after, mut keyspace } = options;
        let path = folder.path().to_owned();
        let layout = Layout::read(&*folder)?;
        if layout.logs.is_empty() && layout.has_redis_data {
            return Err(Error::NotImported { path });
        }
        let recovered = recover::read(&*folder, &layout, &mut keyspace)?;
        let snapshot = layout.snapshot.map(|name| name.open(&*folder, Access::Read)).transpose()?;
        let tail = Arc::new(Tail::new(snapshot, recovered.repair(&*folder)?, policy));
        keyspace
            .attach_log(Writer::new(tail.clone()))
            .expect("options hold a keyspace without a log");
        let (db, recovery) = (Db::from(keyspace), recovered.report);
        if let Some(torn_tail) = &recovery.torn_tail {
            tracing::warn!("{torn_tail}");
        }
        let compactor =
            Arc::new(Compactor::new(folder, db.clone(), tail.clone(), compact_after, &recovery));

        // Both jobs leave their failures in the status.
        let compact = {
            let compactor = compactor.clone();
            move || compactor.save_if_due()
        };
        let sync = {
            let tail = tail.clone();
            let [mut checked_at, mut synced_at] = [Instant::now(); 2];
            move || {
                if checked_at.elapsed() >= TICK {
                    checked_at = Instant::now();
                    tail.check_files();
                }
                if tail.commit_to_sync().is_some()
                    || (policy == SyncPolicy::EverySecond && synced_at.elapsed() >= SYNC_PERIOD)
                {
                    synced_at = Instant::now();
                    let _ = tail.sync();
                }
            }
        };
        let compacting = Some(Worker::start("store-compact", compact).at(&path)?);
        let syncing = Some(Worker::start("store-sync", sync).at(&path)?);
        syncing.iter().flat_map(Worker::thread).for_each(|thread| tail.set_syncer(thread));
        let keyspace_address = address(&db.lock());
        Ok(Self(Arc::new(OpenStore {
            db,
            keyspace_address,
            recovery,
            policy,
            tail,
            compactor,
            compacting,
            syncing,
        })))
    }

    /// The path that the folder was opened by. The store stays with the folder if it is moved.
    pub fn path(&self) -> &Path {
        self.0.compactor.path()
    }

    /// When the log is synced.
    pub fn sync_policy(&self) -> SyncPolicy {
        self.0.policy
    }

    /// What opening the folder found, such as a torn tail that it cut off.
    pub fn recovery(&self) -> &Recovery {
        &self.0.recovery
    }

    /// The state of the files. This does not lock the keyspace.
    pub fn status(&self) -> Status {
        self.0.compactor.status()
    }

    /// Syncs every committed write to disk, whatever the policy. After a write that failed
    /// with [`kv::Error::Unstored`], this tells whether it has been stored since. Call it
    /// without the keyspace locked.
    pub fn sync(&self) -> Result<()> {
        self.0.compactor.recover_log();
        self.0.tail.sync().at(self.path())
    }

    /// Writes a snapshot and removes the log that it replaces, while other threads go on writing.
    /// Call it without the keyspace locked.
    pub fn save(&self) -> Result<()> {
        self.0.compactor.save()
    }

    /// [`save`](Self::save) for a caller that has this store's keyspace locked, outside any
    /// transaction. Returns `false`, having done nothing, if a snapshot is already under way.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let db = store::open(&folder)?;
    /// let mut keyspace = db.lock();
    /// keyspace.string("version").set("2")?;
    /// assert!(db.save_locked(&mut keyspace)?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save_locked(&self, keyspace: &mut Keyspace) -> Result<bool> {
        if address(keyspace) != self.0.keyspace_address {
            return Err(Error::OtherKeyspace);
        }
        self.0.compactor.save_locked(keyspace)
    }

    /// Makes another thread [`save`](Self::save), after any snapshot that is under way. The outcome
    /// appears in the [`status`](Self::status).
    pub fn save_in_background(&self) {
        self.0.compactor.request();
        self.0.compacting.iter().for_each(Worker::wake);
    }
}

/// A shared keyspace never moves, so this identifies it.
fn address(keyspace: &Keyspace) -> usize {
    std::ptr::from_ref(keyspace).addr()
}

impl Deref for Store {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.0.db
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("path", &self.path()).finish_non_exhaustive()
    }
}

impl Drop for OpenStore {
    fn drop(&mut self) {
        drop(self.compacting.take());
        self.compactor.recover_log();
        // Held until the log is closed, so that no write is admitted and then finds the log closed.
        let mut keyspace = self.db.lock();
        // Closing the log finds any failure of this.
        let _ = keyspace.checkpoint();
        // A caller who has to know that this worked calls `sync` first.
        if let Err(error) = self.tail.close() {
            let folder = self.compactor.path().display();
            tracing::error!("{folder} was closed with writes that are not on disk: {error}");
        }
        drop(keyspace);
        // Only now, since a writer that held the keyspace may have been waiting for it.
        drop(self.syncing.take());
    }
}

/// A thread that does a job at each [`TICK`], and when unparked. Dropping this waits for it to end.
struct Worker {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    fn start(name: &str, mut job: impl FnMut() + Send + 'static) -> io::Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            let mut is_last = false;
            // The last round does what was asked for just before the stop.
            while !is_last {
                thread::park_timeout(TICK);
                is_last = stopped.load(Acquire);
                job();
            }
        })?;
        Ok(Self { stop, thread: Some(thread) })
    }

    fn thread(&self) -> Option<&Thread> {
        self.thread.as_ref().map(JoinHandle::thread)
    }

    fn wake(&self) {
        self.thread().into_iter().for_each(Thread::unpark);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop.store(true, Release);
        self.wake();
        // A panic in the job has already been printed.
        drop(self.thread.take().map(JoinHandle::join));
    }
}
