//! Beginning and ending a wait, for event loops and for [`Db`](crate::Db).

use std::task::Waker;

use super::Ticket;
use crate::base::Result;
use crate::write::waiters::{Seat, WaiterId};
use crate::write::{Keyspace, Request};

/// How a wait began.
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
    pub fn wait<R: Request>(&mut self, mut request: R, waker: &Waker) -> Result<Wait<R>> {
        Ok(match self.try_request(&mut request)? {
            Some(output) => Wait::Ready(output),
            None => Wait::Queued(self.enqueue(request, waker)),
        })
    }

    /// As [`wait`](Self::wait), but a result that the log has yet to sync is held in a ticket.
    pub(super) fn wait_synced<R: Request>(
        &mut self,
        mut request: R,
        waker: &Waker,
    ) -> Result<Wait<R>> {
        let Some(output) = self.try_request(&mut request)? else {
            return Ok(Wait::Queued(self.enqueue(request, waker)));
        };
        // A log that is behind would hold up even a read.
        let sync = self.journal.pending_sync().filter(|_| !self.journal.is_behind());
        let Some(sync) = sync else { return Ok(Wait::Ready(output)) };
        let ticket = Ticket::new(WaiterId::next(), self.selected, request, waker.clone());
        Ok(Wait::Queued(ticket.performed(output, sync.clone())))
    }

    fn enqueue<R: Request>(&mut self, request: R, waker: &Waker) -> Ticket<R> {
        let (id, seats, retry_at) = (WaiterId::next(), Seat::all_of(&request), request.retry_at());
        let ticket = Ticket::new(id, self.selected, request, waker.clone());
        self.waiters.add(id, self.selected, seats, ticket.pending());
        self.waiters.set_retry(id, retry_at);
        self.alarm.bring_forward(retry_at);
        ticket
    }

    /// Ends a wait, as on a timeout. If the request was performed first, this returns its result,
    /// even if the log has yet to store it.
    pub fn cancel<R: Request>(&mut self, ticket: Ticket<R>) -> Option<Result<R::Output>> {
        self.waiters.remove(ticket.id);
        ticket.into_result().inspect(|_| self.journal.owe_sync(true))
    }

    /// Ends a wait whose result nobody wants. If the request was performed first, what it took is
    /// [given back](Request::give_back).
    pub fn abandon<R: Request>(&mut self, ticket: Ticket<R>) -> Result<()> {
        self.waiters.remove(ticket.id);
        self.in_database(ticket.database, |keyspace| {
            keyspace.transaction_without_rollback(|keyspace| ticket.give_back(keyspace))
        })
    }
}
