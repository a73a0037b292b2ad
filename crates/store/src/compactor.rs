//! Replacing the log with a snapshot, when asked and as it grows.

use std::ops::DerefMut;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use kv::{Db, Keyspace};

use crate::error::WithPath;
use crate::folder::Folder;
use crate::layout::{self, Name};
use crate::log::{Segment, Tail};
use crate::{Error, Recovery, Result, lock, snapshot};

/// The least time between attempts at a snapshot that the log is waiting for.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// The state of a store's files.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let db = store::open(&folder)?;
/// db.lock().string("greeting").set("hello")?;
/// db.save()?;
/// let status = db.status();
/// assert_eq!((status.saves, status.log_bytes, status.log_failure), (1, 0, None));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// Whether a snapshot has been asked for or is being written.
    pub saving: bool,
    /// How many snapshots have been written since the folder was opened.
    pub saves: u64,
    /// When the last one was finished, or else when the folder was opened.
    pub last_save: SystemTime,
    /// The keyspace's [`changes`](kv::Keyspace::changes) at that point.
    pub changes_at_last_save: u64,
    /// Why the latest snapshot failed, if it did. The log still has everything.
    pub save_failure: Option<String>,
    /// Why writes are refused, if they are.
    pub log_failure: Option<String>,
    /// The size of the snapshot.
    pub snapshot_bytes: u64,
    /// The size of the log after it.
    pub log_bytes: u64,
}

pub(crate) struct Compactor {
    folder: Box<dyn Folder>,
    db: Db,
    tail: Arc<Tail>,
    compact_after: u64,
    /// Held for the whole of a snapshot.
    running: Mutex<()>,
    progress: Mutex<Progress>,
}

struct Progress {
    /// Its `log_bytes` is as of `appended`.
    status: Status,
    /// What the tail had appended when the latest snapshot was taken.
    appended: u64,
    /// The log's size when the latest snapshot failed, from which to count before trying again.
    failed_at: u64,
    /// The keyspace's [`recomputation_bytes`](Keyspace::recomputation_bytes) when the latest
    /// snapshot was taken, whether or not it was then written.
    recomputation_bytes: u64,
    /// When to try again if the log is waiting for a snapshot.
    retry_at: Instant,
    requested: bool,
}

impl Compactor {
    pub(crate) fn new(
        folder: Box<dyn Folder>,
        db: Db,
        tail: Arc<Tail>,
        compact_after: u64,
        recovery: &Recovery,
    ) -> Self {
        let status = Status {
            saving: false,
            saves: 0,
            last_save: SystemTime::now(),
            changes_at_last_save: db.lock().changes(),
            save_failure: None,
            log_failure: None,
            snapshot_bytes: recovery.snapshot_bytes,
            log_bytes: recovery.log_bytes,
        };
        let retry_at = Instant::now();
        let progress = Mutex::new(Progress {
            status,
            appended: 0,
            failed_at: 0,
            recomputation_bytes: 0,
            retry_at,
            requested: false,
        });
        Self { folder, db, tail, compact_after, running: Mutex::new(()), progress }
    }

    pub(crate) fn path(&self) -> &std::path::Path {
        self.folder.path()
    }

    pub(crate) fn status(&self) -> Status {
        let progress = lock(&self.progress);
        Status {
            saving: progress.status.saving || progress.requested,
            log_failure: self.tail.check().err().map(|error| error.to_string()),
            log_bytes: progress.status.log_bytes + self.tail.appended() - progress.appended,
            ..progress.status.clone()
        }
    }

    pub(crate) fn request(&self) {
        lock(&self.progress).requested = true;
    }

    /// Takes a snapshot if one has been asked for, or the log is long or waiting for one.
    pub(crate) fn save_if_due(&self) {
        self.tail.prefer_snapshot(|| self.db.lock().heap_bytes() as u64);
        if self.is_due() {
            // The failure is in the status.
            let _ = self.save();
        }
    }

    /// Ends a fault of the log, if the disk now allows it.
    pub(crate) fn recover_log(&self) {
        self.tail.check_files();
        if self.tail.needs_snapshot() {
            // The log's fault stays if this fails.
            let _ = self.save();
        }
    }

    fn is_due(&self) -> bool {
        let recomputation_bytes = self.db.lock().recomputation_bytes();
        let status = self.status();
        let progress = lock(&self.progress);
        let grown = status.log_bytes.saturating_sub(progress.failed_at)
            + recomputation_bytes.saturating_sub(progress.recomputation_bytes);
        progress.requested
            || (self.tail.needs_snapshot() && progress.retry_at <= Instant::now())
            || (status.log_failure.is_none()
                && grown > self.compact_after.max(status.snapshot_bytes))
    }

    pub(crate) fn save(&self) -> Result<()> {
        let _running = lock(&self.running);
        self.save_holding(|| self.db.lock())
    }

    /// Returns `false` if a snapshot is under way: it may be waiting for the keyspace.
    pub(crate) fn save_locked(&self, keyspace: &mut Keyspace) -> Result<bool> {
        let Ok(_running) = self.running.try_lock() else { return Ok(false) };
        self.save_holding(|| keyspace).map(|()| true)
    }

    fn save_holding<K: DerefMut<Target = Keyspace>>(&self, hold: impl FnOnce() -> K) -> Result<()> {
        {
            let mut progress = lock(&self.progress);
            (progress.status.saving, progress.requested) = (true, false);
        }
        let start = Instant::now();
        tracing::info!("a snapshot has started");
        let saved = self.write_snapshot(hold);
        if let Err(error) = &saved {
            tracing::error!("a snapshot failed, so the log is kept: {error}");
            // This closes the logs that the snapshot was to replace. The tail reports its own faults.
            let _ = self.tail.sync();
        } else {
            let bytes = self.status().snapshot_bytes;
            tracing::info!("a snapshot of {bytes} bytes was written in {:.2?}", start.elapsed());
        }
        let log_bytes = self.status().log_bytes;
        let mut progress = lock(&self.progress);
        progress.failed_at = if saved.is_ok() { 0 } else { log_bytes };
        progress.retry_at = Instant::now() + RETRY_PAUSE.max(start.elapsed());
        progress.status.save_failure = saved.as_ref().err().map(ToString::to_string);
        progress.status.saving = false;
        saved
    }

    fn write_snapshot<K: DerefMut<Target = Keyspace>>(
        &self,
        hold: impl FnOnce() -> K,
    ) -> Result<()> {
        let folder = &*self.folder;
        let create = |generation| {
            layout::check_unused(folder, generation)?;
            Segment::create(folder, generation)
        };
        let next = self.tail.next_generation().map(create).transpose()?;

        let mut keyspace = hold();
        // `Unstored` is no obstacle, since the snapshot replaces the log that is behind. After
        // `Log`, the keyspace may hold writes that must not be stored.
        if let Err(error @ (kv::Error::InTransaction | kv::Error::Log(_))) = keyspace.flush() {
            return Err(Error::Keyspace(error));
        }
        let (snapshot, changes) = (keyspace.snapshot(), keyspace.changes());
        let (generation, appended) = (self.tail.rotate(next), self.tail.appended());
        lock(&self.progress).recomputation_bytes = keyspace.recomputation_bytes();
        drop(keyspace);

        let file = snapshot::write(folder, generation, snapshot)?;
        let snapshot_bytes = file.len().at(Name::Snapshot(generation).path(folder))?;
        self.tail.adopt_snapshot(file, generation);
        layout::remove_obsolete(folder, generation)?;
        // That may have made the room that the log was waiting for.
        self.tail.check_files();

        let mut progress = lock(&self.progress);
        progress.appended = appended;
        progress.status = Status {
            saves: progress.status.saves + 1,
            last_save: SystemTime::now(),
            changes_at_last_save: changes,
            snapshot_bytes,
            log_bytes: 0,
            ..progress.status.clone()
        };
        Ok(())
    }
}
