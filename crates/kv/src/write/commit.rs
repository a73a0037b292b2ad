//! Waiting for a log's sync, which does not need the keyspace.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::{fmt, mem, thread};

use super::Keyspace;
use super::waiters::thread_waker;
use crate::base::{Error, LogError, Result};

/// The sync that a commit is waiting for. See [`Log::pending_sync`](crate::Log::pending_sync).
///
/// ```
/// use std::io;
/// use std::sync::Arc;
/// use std::task::Waker;
///
/// struct FailedSync;
///
/// impl kv::PendingSync for FailedSync {
///     fn poll(&self, _: &Waker) -> kv::SyncState {
///         kv::SyncState::Lost(io::Error::other("the disk is gone").into())
///     }
/// }
///
/// struct BrokenDisk;
///
/// impl kv::Log for BrokenDisk {
///     fn record(&mut self, _: &kv::Effect<'_>) {}
///
///     fn commit(&mut self) -> io::Result<()> {
///         Ok(())
///     }
///
///     fn pending_sync(&mut self) -> Option<Arc<dyn kv::PendingSync>> {
///         Some(Arc::new(FailedSync))
///     }
/// }
///
/// let mut db = kv::Keyspace::new();
/// db.attach_log(BrokenDisk)?;
/// assert!(matches!(db.string("a").set("1"), Err(kv::Error::Unstored(_))));
/// # Ok::<(), kv::Error>(())
/// ```
pub trait PendingSync: Send + Sync {
    /// Returns the state of the sync, without blocking. Unless that is final, the log must go on to
    /// make the sync, and wake `waker` when the state changes.
    fn poll(&self, waker: &Waker) -> SyncState;

    /// Called by a thread that is about to block on the sync. The log may make it here, which saves
    /// waking another thread.
    fn sync_on_this_thread(&self) {}
}

/// The state of a [`PendingSync`].
///
/// ```
/// use kv::SyncState;
///
/// /// What a log that numbers its commits returns from `PendingSync::poll`.
/// fn state(commit: u64, last_synced: u64) -> SyncState {
///     if commit <= last_synced { SyncState::Synced } else { SyncState::Pending }
/// }
///
/// assert_eq!([state(7, 7), state(8, 7)], [SyncState::Synced, SyncState::Pending]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum SyncState {
    /// It has not finished.
    Pending,
    /// The commit and all before it are stored. This is final.
    Synced,
    /// It failed, and the log will store the commit later.
    Delayed(LogError),
    /// It failed, and the log has given up. This is final.
    Lost(LogError),
}

/// Writes that have been made, and may not be on disk yet. See
/// [`DbGuard::unlock`](crate::DbGuard::unlock).
///
/// [`wait`](Self::wait) for it, or await it on any runtime. It fails as
/// [`Keyspace::commit`](crate::Keyspace::commit) does. If it is dropped, the sync is still made.
///
/// ```
/// # let db = kv::Db::new();
/// let mut keyspace = db.lock();
/// keyspace.string("visits").increment(1)?;
/// let commit = keyspace.unlock();
/// // Other threads may use the keyspace while this one waits for the disk.
/// assert_eq!(commit.wait(), Ok(()));
/// # Ok::<(), kv::Error>(())
/// ```
#[must_use = "the writes are not known to be stored until this has succeeded"]
pub struct Commit(Result<Option<Arc<dyn PendingSync>>>);

impl Commit {
    #[inline]
    pub(crate) fn new(sync: Option<Arc<dyn PendingSync>>) -> Self {
        Self(Ok(sync))
    }

    pub(crate) fn failed(error: Error) -> Self {
        Self(Err(error))
    }

    /// Blocks this thread until the writes are stored, or the attempt has failed.
    #[inline]
    pub fn wait(mut self) -> Result<()> {
        let Some(sync) = mem::replace(&mut self.0, Ok(None))? else { return Ok(()) };
        block_on(&*sync, outcome)
    }
}

impl Future for Commit {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        if let Ok(Some(sync)) = &self.0 {
            self.0 = ready!(outcome(sync.poll(context.waker()))).map(|()| None);
        }
        Poll::Ready(self.0.clone().map(drop))
    }
}

impl Drop for Commit {
    #[inline]
    fn drop(&mut self) {
        if let Ok(Some(sync)) = &self.0 {
            sync.poll(Waker::noop());
        }
    }
}

impl fmt::Debug for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commit").finish_non_exhaustive()
    }
}

impl Keyspace {
    /// After a transaction: the commit of all that it wrote or read, and a function that turns a
    /// failure of that into the transaction's result.
    pub(crate) fn transaction_commit(
        &mut self,
    ) -> (Commit, impl FnOnce(Error) -> Result<()> + use<>) {
        let returns_data = self.journal.required_sync.take().map(|it| it.returns_data);
        // A transaction that wrote nothing does not fail for the writes of others.
        let on_failure = move |error| returns_data.map_or(Ok(()), |it| failed_write(error, it));
        (Commit::new(self.journal.pending_sync().cloned()), on_failure)
    }
}

/// A sync that the keyspace's holder has to wait for before its writes count as stored.
pub(crate) struct RequiredSync {
    pub(super) sync: Arc<dyn PendingSync>,
    /// The write removed data that its caller gets, which an error in its place would lose.
    pub(super) returns_data: bool,
}

impl RequiredSync {
    /// Blocks until the writes are stored, or the attempt has failed.
    pub(super) fn wait(self) -> Result<()> {
        Commit::new(Some(self.sync)).wait().or_else(|error| failed_write(error, self.returns_data))
    }

    /// For a caller who cannot be told of a failure: blocks for as long as the log tries.
    #[cold]
    pub(crate) fn wait_through_retries(self) {
        block_on(&*self.sync, |state| match state {
            SyncState::Pending | SyncState::Delayed(_) => Poll::Pending,
            SyncState::Synced | SyncState::Lost(_) => Poll::Ready(()),
        });
    }
}

/// What the caller of a write that was made is told when its commit fails with `error`.
fn failed_write(error: Error, returns_data: bool) -> Result<()> {
    match error {
        Error::Unstored(_) if returns_data => Ok(()),
        Error::Log(failure) => Err(Error::Unstored(failure)),
        other => Err(other),
    }
}

fn outcome(state: SyncState) -> Poll<Result<()>> {
    match state {
        SyncState::Pending => Poll::Pending,
        SyncState::Synced => Poll::Ready(Ok(())),
        SyncState::Delayed(failure) => Poll::Ready(Err(Error::Unstored(failure))),
        SyncState::Lost(failure) => Poll::Ready(Err(Error::Log(failure))),
    }
}

fn block_on<T>(sync: &dyn PendingSync, result_of: fn(SyncState) -> Poll<T>) -> T {
    sync.sync_on_this_thread();
    let waker = thread_waker();
    loop {
        match result_of(sync.poll(&waker)) {
            Poll::Ready(outcome) => return outcome,
            Poll::Pending => thread::park(),
        }
    }
}
