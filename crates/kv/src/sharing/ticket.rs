//! The ticket by which a waiter collects its result.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Poll, Waker};
use std::{fmt, thread};

use crate::base::{Error, LogError, Result};
use crate::storage::DatabaseId;
use crate::write::waiters::{Attempt, QueuedRequest, WaiterId};
use crate::write::{Keyspace, PendingSync, Request, SyncState};

/// A handle to the result of a queued request. Reading it does not need the keyspace.
///
/// End a wait that has no result yet with [`Keyspace::cancel`] or [`Keyspace::abandon`]. A ticket
/// that is merely dropped is served no more, but a result that it holds is lost.
///
/// ```
/// use std::task::Waker;
///
/// use kv::Wait;
/// use kv::list::{End, Pop};
///
/// # let mut db = kv::Keyspace::new();
/// let Wait::Queued(mut ticket) = db.wait(Pop::new(["jobs"], End::Front), Waker::noop())? else {
///     panic!("the list is empty");
/// };
/// assert!(ticket.take().is_none());
/// db.list("jobs").push(End::Back, "backup")?;
/// assert_eq!(ticket.take().unwrap()?.item, b"backup");
/// # Ok::<(), kv::Error>(())
/// ```
pub struct Ticket<R: Request> {
    pub(super) id: WaiterId,
    pub(super) database: DatabaseId,
    slot: Arc<Mutex<Slot<R>>>,
}

struct Slot<R: Request> {
    request: R,
    waker: Waker,
    /// The result of the last attempt, or its panic.
    result: Option<thread::Result<Result<R::Output>>>,
    /// Set once the log has the request's effects.
    delivered: bool,
    /// The sync that those effects are still waiting for.
    sync: Option<Arc<dyn PendingSync>>,
}

impl<R: Request> Ticket<R> {
    pub(super) fn new(id: WaiterId, database: DatabaseId, request: R, waker: Waker) -> Self {
        let slot = Slot { request, waker, result: None, delivered: false, sync: None };
        Self { id, database, slot: Arc::new(Mutex::new(slot)) }
    }

    /// The ticket of a request that was performed at once, and has only `sync` to wait for.
    pub(super) fn performed(self, output: R::Output, sync: Arc<dyn PendingSync>) -> Self {
        let mut slot = lock(&self.slot);
        (slot.result, slot.delivered, slot.sync) = (Some(Ok(Ok(output))), true, Some(sync));
        drop(slot);
        self
    }

    /// Takes the result, if it has arrived.
    ///
    /// # Panics
    ///
    /// If the request's [`attempt`](Request::attempt) did. So do [`poll`](Self::poll) and
    /// [`Keyspace::cancel`].
    pub fn take(&mut self) -> Option<Result<R::Output>> {
        lock(&self.slot).take()
    }

    /// Takes the result, or arranges for `waker` to be the one woken when it arrives.
    pub fn poll(&mut self, waker: &Waker) -> Poll<Result<R::Output>> {
        let mut slot = lock(&self.slot);
        slot.waker.clone_from(waker);
        slot.take().map_or(Poll::Pending, Poll::Ready)
    }

    pub(super) fn downgrade(&self) -> Weak<dyn QueuedRequest> {
        Arc::<Mutex<Slot<R>>>::downgrade(&self.slot)
    }

    /// The result, delivered or not: the holder of the keyspace has to wait for the commit.
    pub(super) fn into_result(self) -> Option<Result<R::Output>> {
        lock(&self.slot).result.take().map(resume_panic)
    }

    pub(super) fn give_back(self, keyspace: &mut Keyspace) -> Result<()> {
        let mut slot = lock(&self.slot);
        match slot.result.take() {
            Some(Ok(Ok(output))) => {
                // Skip the checks of the log and of memory: failing here would lose the popped item.
                keyspace.journal.admit_regardless();
                keyspace.overcommit(|keyspace| slot.request.give_back(output, keyspace))
            }
            _ => Ok(()),
        }
    }
}

impl<R: Request> fmt::Debug for Ticket<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("database", &self.database).finish_non_exhaustive()
    }
}

impl<R: Request> Slot<R> {
    fn take(&mut self) -> Option<Result<R::Output>> {
        if self.has_arrived() { self.result.take().map(resume_panic) } else { None }
    }

    /// If only the sync is missing, this asks the log to wake the waiter after it.
    fn has_arrived(&mut self) -> bool {
        match self.sync.as_ref().map(|sync| sync.poll(&self.waker)) {
            Some(SyncState::Pending | SyncState::Delayed(_)) => return false,
            Some(SyncState::Lost(failure)) => self.fail(failure),
            Some(SyncState::Synced) | None => {}
        }
        self.sync = None;
        self.delivered
    }

    fn fail(&mut self, failure: LogError) {
        if let Some(Ok(result @ Ok(_))) = &mut self.result {
            *result = Err(Error::Unstored(failure));
        }
    }
}

impl<R: Request> QueuedRequest for Mutex<Slot<R>> {
    fn attempt(&self, keyspace: &mut Keyspace) -> Attempt {
        let mut slot = lock(self);
        let attempted = panic::catch_unwind(AssertUnwindSafe(|| {
            let result = slot.request.attempt(keyspace).transpose();
            result.ok_or_else(|| slot.request.retry_at())
        }));
        slot.result = match attempted {
            Ok(Err(retry_at)) => return Attempt::NotYet { retry_at },
            Ok(Ok(result)) => Some(Ok(result)),
            // It belongs to the waiter, not to the thread that happens to serve it.
            Err(panic) => Some(Err(panic)),
        };
        Attempt::Done
    }

    fn deliver(&self, failure: Option<&LogError>, sync: Option<&Arc<dyn PendingSync>>) {
        let mut slot = lock(self);
        failure.into_iter().for_each(|failure| slot.fail(failure.clone()));
        (slot.delivered, slot.sync) = (true, sync.cloned());
        if slot.has_arrived() {
            let waker = slot.waker.clone();
            drop(slot);
            // The panic hook reports a waker's panic, which must not keep other waiters asleep.
            drop(panic::catch_unwind(AssertUnwindSafe(|| waker.wake())));
        }
    }
}

fn resume_panic<T>(result: thread::Result<T>) -> T {
    result.unwrap_or_else(|panic| panic::resume_unwind(panic))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
