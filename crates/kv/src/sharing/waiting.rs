//! Waiting on a [`Db`], by a thread or a future.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use std::{fmt, mem, thread};

use super::{Db, Ticket, Wait};
use crate::base::Result;
use crate::write::Request;
use crate::write::waiters::thread_waker;

impl Db {
    /// Blocks this thread until `request` has been performed.
    pub fn wait<R: Request>(&self, request: R) -> Result<R::Output> {
        let (waker, mut waiting) = (thread_waker(), self.wait_async(request));
        loop {
            match Pin::new(&mut waiting).poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(result) => return result,
                Poll::Pending => thread::park(),
            }
        }
    }

    /// Blocks this thread until `request` has been performed, or returns `None` after `timeout`
    /// without having performed it.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use kv::list::{End, Pop};
    ///
    /// let db = kv::Db::new();
    /// assert_eq!(db.wait_timeout(Pop::new(["jobs"], End::Front), Duration::from_millis(1))?, None);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn wait_timeout<R: Request>(
        &self,
        request: R,
        timeout: Duration,
    ) -> Result<Option<R::Output>> {
        let start = Instant::now();
        let mut ticket = match self.begin_wait(request, &thread_waker())? {
            Wait::Ready(output) => return Ok(Some(output)),
            Wait::Queued(ticket) => ticket,
        };
        while let Some(left) = timeout.checked_sub(start.elapsed()) {
            if let Some(result) = ticket.take() {
                return result.map(Some);
            }
            thread::park_timeout(left);
        }
        let mut keyspace = self.lock();
        let result = keyspace.cancel(ticket);
        let commit = keyspace.unlock();
        if result.is_some() {
            // An error in the result's place would lose what was taken.
            let _ = commit.wait();
        }
        result.transpose()
    }

    /// A future that completes when `request` has been performed. It works on any runtime, and
    /// joins the queue when it is first polled.
    ///
    /// For a timeout, use the runtime's: a future that is dropped [gives back](Request::give_back)
    /// whatever was taken for it. Polling and dropping lock the keyspace briefly.
    pub fn wait_async<R: Request>(&self, request: R) -> Waiting<R> {
        Waiting { db: self.clone(), state: State::New(request) }
    }

    fn begin_wait<R: Request>(&self, request: R, waker: &Waker) -> Result<Wait<R>> {
        let mut keyspace = self.lock();
        let wait = keyspace.wait_synced(request, waker);
        // The ticket waits for the sync, without blocking.
        drop(keyspace.unlock());
        wait
    }
}

/// The future of [`Db::wait_async`].
///
/// ```
/// use std::pin::pin;
/// use std::task::{Context, Poll, Waker};
///
/// use kv::list::{End, Pop};
///
/// let db = kv::Db::new();
/// // In a task, this would be `db.wait_async(..).await`.
/// let mut waiting = pin!(db.wait_async(Pop::new(["jobs"], End::Front)));
/// let mut context = Context::from_waker(Waker::noop());
/// assert!(waiting.as_mut().poll(&mut context).is_pending());
///
/// db.lock().list("jobs").push(End::Back, "backup")?;
/// assert!(matches!(waiting.poll(&mut context), Poll::Ready(Ok(job)) if job.item == b"backup"));
/// # Ok::<(), kv::Error>(())
/// ```
#[must_use = "a future does nothing until it is polled"]
pub struct Waiting<R: Request> {
    db: Db,
    state: State<R>,
}

enum State<R: Request> {
    New(R),
    Queued(Ticket<R>),
    Done,
}

impl<R: Request> Future for Waiting<R> {
    type Output = Result<R::Output>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut ticket = match mem::replace(&mut self.state, State::Done) {
            State::New(request) => match self.db.begin_wait(request, context.waker())? {
                Wait::Ready(output) => return Poll::Ready(Ok(output)),
                Wait::Queued(ticket) => ticket,
            },
            State::Queued(ticket) => ticket,
            State::Done => return Poll::Pending,
        };
        let poll = ticket.poll(context.waker());
        if poll.is_pending() {
            self.state = State::Queued(ticket);
        }
        poll
    }
}

impl<R: Request> Drop for Waiting<R> {
    fn drop(&mut self) {
        if let State::Queued(ticket) = mem::replace(&mut self.state, State::Done) {
            let mut keyspace = self.db.lock();
            // This fails only if the key has changed type or the log has failed, and there is
            // nobody left to tell.
            let _ = keyspace.abandon(ticket);
            drop(keyspace.unlock());
        }
    }
}

impl<R: Request> fmt::Debug for Waiting<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Waiting").finish_non_exhaustive()
    }
}

impl<R: Request> Unpin for Waiting<R> {}
