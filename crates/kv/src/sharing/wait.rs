//! Beginning and ending a wait, for event loops and for [`Db`](crate::Db).

use std::sync::Arc;
use std::task::Waker;

use super::Ticket;
use crate::base::Result;
use crate::write::waiters::Waiter;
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
        if let Some(output) = self.try_request(&mut request)? {
            return Ok(Wait::Ready(output));
        }
        let (database, id) = (self.selected, self.waiters.next_id());
        let keys = request.keys().map(Arc::from).collect();
        let (wakes_on_removal, retry_at) = (request.wakes_on_removal(), request.retry_at());
        let ticket = Ticket::new(id, database, request, waker.clone());
        let pending = ticket.pending();
        let waiter =
            Waiter { database, keys, kind: R::KIND, wakes_on_removal, retry_at: None, pending };
        self.waiters.add(id, waiter);
        self.waiters.set_retry(id, retry_at);
        Ok(Wait::Queued(ticket))
    }

    /// Ends a wait, as on a timeout. If the request was performed first, this returns its result,
    /// even if the log has yet to store it.
    pub fn cancel<R: Request>(&mut self, ticket: Ticket<R>) -> Option<Result<R::Output>> {
        self.waiters.remove(ticket.id);
        ticket.into_result()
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
