//! Waiting for a log's sync, which does not need the keyspace.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::{fmt, mem, thread};

use super::Keyspace;
use super::waiters::thread_waker;
use crate::base::{Error, LogError, Result};

/// The sync that a commit is waiting for. See [`Log::pending_sync`](crate::Log::pending_sync).
pub trait PendingSync: Send + Sync {
    /// Says how the sync stands, without blocking. Unless that is final, the log sees to it that the
    /// sync is made, and wakes `waker` when there is news.
    fn poll(&self, waker: &Waker) -> SyncState;

    /// Offers the log a thread that is about to block, to make the sync on.
    fn lend_thread(&self) {}
}

/// How a [`PendingSync`] stands.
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
    /// After a transaction: the sync of all that it wrote or saw, and what to make of its failure.
    pub(crate) fn transaction_commit(
        &mut self,
    ) -> (Commit, impl FnOnce(Error) -> Result<()> + use<>) {
        let returns_data = self.journal.owed.take().map(|owed| owed.returns_data);
        // One that has written nothing does not fail for the writes of others.
        let on_failure = move |error| returns_data.map_or(Ok(()), |it| failed_write(error, it));
        (Commit::new(self.journal.pending_sync().cloned()), on_failure)
    }
}

/// A sync that the keyspace's holder has to wait for, since a write has returned `Ok` before it.
pub(crate) struct OwedSync {
    pub(super) sync: Arc<dyn PendingSync>,
    /// The write removed data that its caller gets, which an error in its place would lose.
    pub(super) returns_data: bool,
}

impl OwedSync {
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

fn block_on<T>(sync: &dyn PendingSync, judge: fn(SyncState) -> Poll<T>) -> T {
    sync.lend_thread();
    let waker = thread_waker();
    loop {
        match judge(sync.poll(&waker)) {
            Poll::Ready(outcome) => return outcome,
            Poll::Pending => thread::park(),
        }
    }
}
