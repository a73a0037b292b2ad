//! Waiting for data.
//!
//! A waiter leaves its [`Request`] with the keyspace. When a transaction that wrote one of its keys
//! ends, the keyspace performs the waiting requests itself, oldest first, and hands each its
//! result. Nobody is woken just to look, so a later caller cannot take an item ahead of a waiter.
//! Threads, futures and sockets differ only in the [`Waker`] that they leave.

mod queues;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};

use queues::{ChangedKey, Ready};
pub(crate) use queues::{QueueKey, WaiterId, Waiters};

use crate::base::{Kind, LogError, Result, Timestamp};
use crate::write::{Keyspace, PendingSync};

/// An operation that may have to wait for data.
///
/// ```
/// use kv::{Keyspace, Kind, Request};
///
/// /// Takes any member of a set, once it has one.
/// struct TakeMember(&'static str);
///
/// impl Request for TakeMember {
///     type Output = Vec<u8>;
///     const KIND: Kind = Kind::Set;
///
///     fn keys(&self) -> impl Iterator<Item = &[u8]> {
///         std::iter::once(self.0.as_bytes())
///     }
///
///     fn attempt(&mut self, db: &mut Keyspace) -> kv::Result<Option<Vec<u8>>> {
///         db.set(self.0).pop()
///     }
///
///     fn give_back(&mut self, member: Vec<u8>, db: &mut Keyspace) -> kv::Result<()> {
///         db.set(self.0).insert(member).map(drop)
///     }
/// }
///
/// let db = kv::Db::new();
/// let port = std::thread::scope(|threads| {
///     threads.spawn(|| db.lock().set("free ports").insert("8080"));
///     db.wait(TakeMember("free ports"))
/// })?;
/// assert_eq!(port, b"8080");
/// # Ok::<(), kv::Error>(())
/// ```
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

    /// Its cohort among the waiters on the `index`th of its [`keys`](Self::keys). This is called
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

/// Waiters on one key that wait for the same condition. If the oldest cannot be served, the others
/// are not attempted. See [`Request::cohort`].
///
/// ```
/// use kv::Request;
/// use kv::zset::PopDue;
///
/// // If no job is due for one worker, none is due for the other.
/// let workers = [PopDue::new(["jobs"]), PopDue::new(["jobs"])];
/// assert!(workers[0].cohort(0).is_some());
/// assert_eq!(workers[0].cohort(0), workers[1].cohort(0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cohort<'a> {
    topic: &'a [u8],
    condition: u128,
}

impl<'a> Cohort<'a> {
    /// The requests of one type that give the same number for their `condition`. If the key has
    /// nothing for one of them it must have nothing for any, until it changes or that one's
    /// [`Request::retry_at`] comes.
    pub fn new(condition: u128) -> Self {
        Self { topic: &[], condition }
    }

    /// Ties it to one consumer group, so that the writes of a stream's other groups do not attempt it.
    pub(crate) fn in_group(self, name: &'a [u8]) -> Self {
        Self { topic: name, ..self }
    }
}

/// How many keys have waiters, in all databases.
///
/// ```
/// use std::task::Waker;
///
/// use kv::list::{End, Pop};
///
/// # let mut db = kv::Keyspace::new();
/// let _wait = db.wait(Pop::new(["urgent", "routine"], End::Front), Waker::noop())?;
/// assert_eq!((db.waiting(), db.waited_keys().total), (1, 2));
/// # Ok::<(), kv::Error>(())
/// ```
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
    ///
    /// ```
    /// use kv::list::{End, Pop};
    ///
    /// # let mut db = kv::Keyspace::new();
    /// let mut pop = Pop::new(["jobs"], End::Front);
    /// assert_eq!(db.try_request(&mut pop)?, None);
    /// db.list("jobs").push(End::Back, "backup")?;
    /// assert_eq!(db.try_request(&mut pop)?.unwrap().item, b"backup");
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn try_request<R: Request>(&mut self, request: &mut R) -> Result<Option<R::Output>> {
        self.transaction_without_rollback(|keyspace| request.attempt(keyspace))
    }

    /// How many requests are waiting, in all databases. O(1).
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
        self.alarm.wake_by(self.waiters.next_retry());
    }

    /// Attempts the waiters that a change concerns, oldest first across their classes.
    fn serve_key(&mut self, changed: &ChangedKey) {
        let (database, key) = (changed.database, self.hashed(&changed.key));
        let mut oldest = BinaryHeap::from_iter(self.waiters.oldest(changed).map(Reverse));
        while let Some(Reverse((id, queue_key))) = oldest.pop() {
            let kind = self.in_database(database, |it| Some(it.peek(key)?.get().kind()));
            if queue_key.class.wants(kind) && (self.serve(id) || !queue_key.class.is_cohort()) {
                let next = self.waiters.next(database, &queue_key, id);
                oldest.extend(next.map(|next| Reverse((next, queue_key))));
            }
        }
    }

    /// Attempts a request, and says whether its wait is over.
    fn serve(&mut self, id: WaiterId) -> bool {
        let Some(waiter) = self.waiters.get(id) else { return true };
        let Some(request) = waiter.request.upgrade() else {
            self.waiters.remove(id);
            return true;
        };
        match self.in_database(waiter.database, |keyspace| request.attempt(keyspace)) {
            Attempt::NotYet { retry_at } => {
                self.waiters.set_retry(id, retry_at);
                false
            }
            Attempt::Done => {
                self.waiters.finish(id, request);
                true
            }
        }
    }
}

pub(crate) enum Attempt {
    Done,
    NotYet { retry_at: Option<Timestamp> },
}

/// The keyspace's side of a [`Ticket`](crate::Ticket), with the type of its request erased.
pub(crate) trait QueuedRequest: Send + Sync {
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
