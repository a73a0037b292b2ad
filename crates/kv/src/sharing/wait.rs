//! Beginning and ending a wait, for event loops and for [`Db`](crate::Db).

use std::task::Waker;

use super::Ticket;
use crate::base::Result;
use crate::write::waiters::{QueueKey, WaiterId};
use crate::write::{Keyspace, Request};

/// How a wait began.
///
/// ```
/// use std::task::Waker;
///
/// use kv::Wait;
/// use kv::list::{End, Pop};
///
/// # let mut db = kv::Keyspace::new();
/// db.list("jobs").push(End::Back, "backup")?;
/// let pop = Pop::new(["jobs"], End::Front);
/// assert!(matches!(db.wait(pop.clone(), Waker::noop())?, Wait::Ready(_)));
/// assert!(matches!(db.wait(pop, Waker::noop())?, Wait::Queued(_)));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "dropping this loses the result"]
pub enum Wait<R: Request> {
    /// The request succeeded at once.
    Ready(R::Output),
    /// The request is in the queues of its keys.
    Queued(Ticket<R>),
}

impl Keyspace {
    /// Performs `request` now, or queues it; `waker` is then woken when the ticket has a result.
    ///
    /// This is for event loops. Threads and tasks use [`Db::wait`](crate::Db::wait) and
    /// [`Db::wait_async`](crate::Db::wait_async).
    pub fn wait<R: Request>(&mut self, request: R, waker: &Waker) -> Result<Wait<R>> {
        self.perform_or_enqueue(request, waker, |_, _, output| Wait::Ready(output))
    }

    /// As [`wait`](Self::wait), but a result that the log has yet to sync is held in a ticket.
    pub(super) fn wait_synced<R: Request>(&mut self, request: R, waker: &Waker) -> Result<Wait<R>> {
        self.perform_or_enqueue(request, waker, |keyspace, request, output| {
            // A log that is behind would hold up even a read.
            let sync = keyspace.journal.pending_sync().filter(|_| !keyspace.journal.is_behind());
            let Some(sync) = sync else { return Wait::Ready(output) };
            let ticket = Ticket::new(WaiterId::next(), keyspace.selected, request, waker.clone());
            Wait::Queued(ticket.performed(output, sync.clone()))
        })
    }

    fn perform_or_enqueue<R: Request>(
        &mut self,
        mut request: R,
        waker: &Waker,
        on_performed: impl FnOnce(&Self, R, R::Output) -> Wait<R>,
    ) -> Result<Wait<R>> {
        // It joins the queue within the transaction, whose end may evict one of its keys.
        let mut ticket = None;
        let attempted = self.transaction_without_rollback(|keyspace| {
            let Some(output) = request.attempt(keyspace)? else {
                ticket = Some(keyspace.enqueue(request, waker));
                return Ok(None);
            };
            Ok(Some((request, output)))
        });
        match attempted {
            Ok(Some((request, output))) => Ok(on_performed(self, request, output)),
            Ok(None) => Ok(Wait::Queued(ticket.expect("a request that has no output is queued"))),
            Err(error) => {
                // The first error is the one to report.
                let _ = ticket.map(|ticket| self.abandon(ticket));
                Err(error)
            }
        }
    }

    fn enqueue<R: Request>(&mut self, request: R, waker: &Waker) -> Ticket<R> {
        let (id, queue_keys, retry_at) =
            (WaiterId::next(), QueueKey::all_of(&request), request.retry_at());
        let ticket = Ticket::new(id, self.selected, request, waker.clone());
        self.waiters.add(id, self.selected, queue_keys, ticket.downgrade());
        self.waiters.set_retry(id, retry_at);
        self.alarm.wake_by(retry_at);
        ticket
    }

    /// Ends a wait, as on a timeout. If the request was performed first, this returns its result,
    /// even if the log has yet to store it.
    ///
    /// ```
    /// use std::task::Waker;
    ///
    /// use kv::Wait;
    /// use kv::list::{End, Pop};
    ///
    /// # let mut db = kv::Keyspace::new();
    /// let Wait::Queued(ticket) = db.wait(Pop::new(["jobs"], End::Front), Waker::noop())? else {
    ///     panic!("the list is empty");
    /// };
    /// assert!(db.cancel(ticket).is_none());
    /// assert_eq!(db.waiting(), 0);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn cancel<R: Request>(&mut self, ticket: Ticket<R>) -> Option<Result<R::Output>> {
        self.waiters.remove(ticket.id);
        ticket.into_result().inspect(|_| self.journal.require_sync(true))
    }

    /// Ends a wait whose result nobody wants. If the request was performed first, what it took is
    /// [given back](Request::give_back).
    ///
    /// In a [transaction](Self::transaction), it is given back when that has ended, whether it was
    /// kept or undone. A failure to give it back is then not reported.
    ///
    /// ```
    /// use std::task::Waker;
    ///
    /// use kv::Wait;
    /// use kv::list::{End, Pop};
    ///
    /// # let mut db = kv::Keyspace::new();
    /// let Wait::Queued(ticket) = db.wait(Pop::new(["jobs"], End::Front), Waker::noop())? else {
    ///     panic!("the list is empty");
    /// };
    /// db.list("jobs").push(End::Back, "backup")?;
    /// assert_eq!(db.list("jobs").len()?, 0); // The ticket has it.
    /// db.abandon(ticket)?;
    /// assert_eq!(db.list("jobs").len()?, 1);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn abandon<R: Request>(&mut self, ticket: Ticket<R>) -> Result<()> {
        self.waiters.remove(ticket.id);
        if self.is_undoable() {
            self.after_transaction(|keyspace| _ = keyspace.abandon(ticket));
            return Ok(());
        }
        self.in_database(ticket.database, |keyspace| {
            keyspace.transaction_without_rollback(|keyspace| ticket.give_back(keyspace))
        })
    }
}
