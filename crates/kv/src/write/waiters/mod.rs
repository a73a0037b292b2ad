//! Waiting for data.
//!
//! A waiter leaves its [`Request`] with the keyspace. When a transaction that wrote one of its keys
//! ends, the keyspace performs the waiting requests itself, oldest first, and hands each its
//! result. Nobody is woken just to look, so a newcomer cannot take what a waiter was owed. Threads,
//! futures and sockets differ only in the [`Waker`](std::task::Waker) that they leave.

mod queues;

use queues::Ready;
pub(crate) use queues::{Waiter, WaiterId, Waiters};

use crate::base::{Kind, LogError, Result, Timestamp};
use crate::storage::DatabaseId;
use crate::write::Keyspace;

/// An operation that may have to wait for data.
pub trait Request: Send + 'static {
    /// What the operation yields.
    type Output: Send + 'static;

    /// The type of value that it waits for. Writes that leave a key with another are ignored.
    const KIND: Kind;

    /// Whether to attempt it also when one of its keys is removed or changes type, so that it can
    /// fail.
    fn wakes_on_removal(&self) -> bool {
        false
    }

    /// The keys whose changes may let it succeed.
    fn keys(&self) -> impl Iterator<Item = &[u8]>;

    /// Performs the operation, or returns `None` to wait on. An error ends the wait. This runs in
    /// a transaction, with the waiter's database selected.
    fn attempt(&mut self, keyspace: &mut Keyspace) -> Result<Option<Self::Output>>;

    /// After an attempt that returned `None`: a time at which to try again, even if no key changes.
    fn retry_at(&self) -> Option<Timestamp> {
        None
    }

    /// Puts back what an attempt took, because its waiter left without it.
    fn give_back(&mut self, output: Self::Output, keyspace: &mut Keyspace) -> Result<()> {
        let _ = (output, keyspace);
        Ok(())
    }
}

impl Keyspace {
    /// Performs `request` if it can succeed now.
    pub fn try_request<R: Request>(&mut self, request: &mut R) -> Result<Option<R::Output>> {
        self.transaction_without_rollback(|keyspace| request.attempt(keyspace))
    }

    /// How many requests are waiting, in all databases.
    pub fn waiting(&self) -> usize {
        self.waiters.len()
    }

    /// Performs every request that has become possible.
    #[cold]
    pub(crate) fn serve_waiters(&mut self) {
        self.hold_time(|keyspace| {
            let mut keyspace = keyspace.scope(|mode| mode.in_transaction = true);
            while let Some(ready) = keyspace.waiters.pop_ready() {
                match ready {
                    Ready::Key(database, key) => keyspace.serve_key(database, &key),
                    Ready::Waiter(id) => keyspace.serve(id),
                }
            }
        });
    }

    fn serve_key(&mut self, database: DatabaseId, key: &[u8]) {
        let hashed = self.hashed(key);
        let mut previous = None;
        loop {
            let kind =
                self.in_database(database, |keyspace| Some(keyspace.peek(hashed)?.get().kind()));
            let Some(id) = self.waiters.next_in_queue(database, key, kind, previous) else {
                return;
            };
            self.serve(id);
            previous = Some(id);
        }
    }

    fn serve(&mut self, id: WaiterId) {
        let Some(waiter) = self.waiters.get(id) else { return };
        let Some(pending) = waiter.pending.upgrade() else { return self.waiters.remove(id) };
        match self.in_database(waiter.database, |keyspace| pending.attempt(keyspace)) {
            Attempt::NotYet { retry_at } => self.waiters.set_retry(id, retry_at),
            Attempt::Done => self.waiters.finish(id, pending),
        }
    }
}

pub(crate) enum Attempt {
    Done,
    NotYet { retry_at: Option<Timestamp> },
}

/// The keyspace's side of a ticket, whatever its request.
pub(crate) trait Pending: Send + Sync {
    fn attempt(&self, keyspace: &mut Keyspace) -> Attempt;

    /// Lets the waiter have its result, or the log's failure in its place.
    fn deliver(&self, failure: Option<&LogError>);
}
