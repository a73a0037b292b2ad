//! A command that is waiting for data.

use std::fmt;
use std::time::Instant;

use kv::{Keyspace, Request, Ticket};

use crate::error::{Error, Result};
use crate::resp::Reply;
use crate::table::Entry;

/// How a blocking command ended.
#[derive(Debug)]
pub(crate) enum Outcome<T> {
    /// The request was performed, or failed.
    Done(kv::Result<T>),
    TimedOut,
    /// It would have had to wait inside a transaction.
    CannotWait,
}

/// How a wait is ended before its result has come.
#[derive(Clone, Debug)]
pub(crate) enum Interruption {
    Timeout,
    Error(Error),
}

pub(crate) struct Blocked {
    pub(crate) entry: &'static Entry,
    pub(crate) deadline: Option<Instant>,
    waiter: Box<dyn Waiter>,
}

impl Blocked {
    pub(crate) fn new<R: Request>(
        entry: &'static Entry,
        ticket: Ticket<R>,
        deadline: Option<Instant>,
        write: impl FnOnce(&mut Reply, Outcome<R::Output>) -> Result + Send + 'static,
    ) -> Self {
        let waiter = Box::new(TypedWaiter { ticket: Some(ticket), outcome: None, write });
        Self { entry, deadline, waiter }
    }

    /// Whether the wait is over, so that [`reply`](Self::reply) is due.
    pub(crate) fn is_over(&mut self) -> bool {
        self.waiter.is_over()
    }

    /// Takes the request out of its queues, unless it has been performed, and says whether it did.
    pub(crate) fn interrupt(&mut self, ks: &mut Keyspace, how: Interruption) -> bool {
        self.waiter.interrupt(ks, how)
    }

    /// Whether the wait is over because its request was performed.
    pub(crate) fn was_served(&self) -> bool {
        self.waiter.was_served()
    }

    pub(crate) fn reply(self, out: &mut Reply) -> Result {
        self.waiter.reply(out)
    }

    /// Ends the wait of a client that has gone, putting back whatever was taken for it.
    pub(crate) fn abandon(self, ks: &mut Keyspace) {
        self.waiter.abandon(ks);
    }
}

impl fmt::Debug for Blocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blocked").field("deadline", &self.deadline).finish_non_exhaustive()
    }
}

/// A ticket and the function that writes its reply, with their types erased.
trait Waiter: Send {
    fn is_over(&mut self) -> bool;
    fn was_served(&self) -> bool;
    fn interrupt(&mut self, ks: &mut Keyspace, how: Interruption) -> bool;
    fn reply(self: Box<Self>, out: &mut Reply) -> Result;
    fn abandon(self: Box<Self>, ks: &mut Keyspace);
}

struct TypedWaiter<R: Request, W> {
    ticket: Option<Ticket<R>>,
    outcome: Option<Result<Outcome<R::Output>>>,
    write: W,
}

impl<R, W> Waiter for TypedWaiter<R, W>
where
    R: Request,
    W: FnOnce(&mut Reply, Outcome<R::Output>) -> Result + Send,
{
    fn is_over(&mut self) -> bool {
        if let Some(result) = self.ticket.as_mut().and_then(Ticket::take) {
            (self.ticket, self.outcome) = (None, Some(Ok(Outcome::Done(result))));
        }
        self.outcome.is_some()
    }

    fn was_served(&self) -> bool {
        matches!(self.outcome, Some(Ok(Outcome::Done(Ok(_) | Err(kv::Error::Unstored(_))))))
    }

    fn interrupt(&mut self, ks: &mut Keyspace, how: Interruption) -> bool {
        let Some(ticket) = self.ticket.take() else { return false };
        let result = ks.cancel(ticket);
        let interrupted = result.is_none();
        self.outcome = Some(match (result, how) {
            (Some(result), _) => Ok(Outcome::Done(result)),
            (None, Interruption::Timeout) => Ok(Outcome::TimedOut),
            (None, Interruption::Error(error)) => Err(error),
        });
        interrupted
    }

    fn reply(self: Box<Self>, out: &mut Reply) -> Result {
        (self.write)(out, self.outcome.unwrap_or(Ok(Outcome::TimedOut))?)
    }

    fn abandon(self: Box<Self>, ks: &mut Keyspace) {
        if let Some(ticket) = self.ticket {
            // This fails only if the key has changed type or the log has failed, and there is
            // nobody left to tell.
            let _ = ks.abandon(ticket);
        }
    }
}
