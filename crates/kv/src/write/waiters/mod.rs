//! Waiting for data.
//!
//! A waiter leaves its [`Request`] with the keyspace. When a transaction that wrote one of its keys
//! ends, the keyspace performs the waiting requests itself, oldest first, and hands each its
//! result. Nobody is woken just to look, so a newcomer cannot take what a waiter was owed. Threads,
//! futures and sockets differ only in the [`Waker`] that they leave.

mod queues;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};

use queues::{Changed, Ready};
pub(crate) use queues::{Seat, WaiterId, Waiters};

use crate::base::{Kind, LogError, Result, Timestamp};
use crate::write::{Keyspace, PendingSync};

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

    /// The waiters that it is served alike with, at the `index`th of its [`keys`](Self::keys). Asked
    /// once, after the first attempt. Without a cohort, every change to the key attempts it.
    fn cohort(&self, index: usize) -> Option<Cohort<'_>> {
        let _ = index;
        None
    }

    /// Performs the operation, or returns `None` to wait on. An error ends the wait. This runs in
    /// a [transaction without rollback](Keyspace::transaction_without_rollback), with the waiter's
    /// database selected. It may run on any thread; a panic in it is resumed on the waiter's.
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

/// Waiters on one key that stand or fall together, so that a change costs one attempt for all of
/// those that it cannot serve. See [`Request::cohort`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cohort<'a> {
    topic: &'a [u8],
    terms: u128,
}

impl<'a> Cohort<'a> {
    /// The requests of one type that give the same `terms`. If the key has nothing for one of them
    /// it must have nothing for any, until it changes or that one's [`Request::retry_at`] comes.
    pub fn new(terms: u128) -> Self {
        Self { topic: &[], terms }
    }

    /// Keeps the work of a stream's other consumer groups from attempting it.
    pub(crate) fn in_group(self, name: &'a [u8]) -> Self {
        Self { topic: name, ..self }
    }
}

/// How many keys have waiters, in all databases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitedKeys {
    /// Those with any waiter.
    pub total: usize,
    /// Those with a waiter that [wakes on removal](Request::wakes_on_removal).
    pub waking_on_removal: usize,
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

    /// How many keys they wait for. O(1).
    pub fn waited_keys(&self) -> WaitedKeys {
        self.waiters.keys()
    }

    /// Performs every request that has become possible.
    #[cold]
    pub(crate) fn serve_waiters(&mut self) {
        self.hold_time(|keyspace| {
            let mut keyspace = keyspace.scope(|mode| mode.in_transaction = true);
            while let Some(ready) = keyspace.waiters.pop_ready() {
                match ready {
                    Ready::Key(changed) => keyspace.serve_key(&changed),
                    Ready::Timer(id) => {
                        if keyspace.waiters.fire_timer(id) {
                            keyspace.serve(id);
                        }
                    }
                }
            }
        });
        self.alarm.bring_forward(self.waiters.next_retry());
    }

    /// Goes through the classes that a change concerns together, in the order of arrival.
    fn serve_key(&mut self, changed: &Changed) {
        let (database, key) = (changed.database, self.hashed(&changed.key));
        let mut leaders = BinaryHeap::from_iter(self.waiters.leaders(changed).map(Reverse));
        while let Some(Reverse((id, seat))) = leaders.pop() {
            let kind = self.in_database(database, |it| Some(it.peek(key)?.get().kind()));
            if seat.class.wants(kind) && (self.serve(id) || !seat.class.is_cohort()) {
                let next = self.waiters.next(database, &seat, id);
                leaders.extend(next.map(|next| Reverse((next, seat))));
            }
        }
    }

    /// Attempts a request, and says whether its wait is over.
    fn serve(&mut self, id: WaiterId) -> bool {
        let Some(waiter) = self.waiters.get(id) else { return true };
        let Some(pending) = waiter.pending.upgrade() else {
            self.waiters.remove(id);
            return true;
        };
        match self.in_database(waiter.database, |keyspace| pending.attempt(keyspace)) {
            Attempt::NotYet { retry_at } => {
                self.waiters.set_retry(id, retry_at);
                false
            }
            Attempt::Done => {
                self.waiters.finish(id, pending);
                true
            }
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

    /// Lets the waiter have its result once `sync` has been made, or the log's failure in its place.
    fn deliver(&self, failure: Option<&LogError>, sync: Option<&Arc<dyn PendingSync>>);
}

/// A waker that unparks this thread.
pub(crate) fn thread_waker() -> Waker {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    Arc::new(Unpark(thread::current())).into()
}
