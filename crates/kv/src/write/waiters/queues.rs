//! Who waits for which key, and in what order.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use super::Pending;
use crate::base::{Kind, LogError, Timestamp};
use crate::storage::DatabaseId;

/// Rises with the order of arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WaiterId(u64);

pub(crate) struct Waiter {
    pub(crate) database: DatabaseId,
    pub(crate) keys: Vec<Arc<[u8]>>,
    pub(crate) kind: Kind,
    pub(crate) wakes_on_removal: bool,
    pub(crate) retry_at: Option<Timestamp>,
    /// Weak, so that nothing is taken for a ticket that has been dropped.
    pub(crate) pending: Weak<dyn Pending>,
}

/// A reason to attempt requests.
pub(crate) enum Ready {
    Key(DatabaseId, Arc<[u8]>),
    Waiter(WaiterId),
}

struct Queue {
    key: Arc<[u8]>,
    all: BTreeSet<WaiterId>,
    /// Kept apart so that a push that one waiter consumes does not visit all the others.
    waking_on_removal: BTreeSet<WaiterId>,
    is_ready: bool,
}

#[derive(Default)]
pub(crate) struct Waiters {
    waiters: HashMap<WaiterId, Waiter>,
    queues: Box<[HashMap<Arc<[u8]>, Queue>; DatabaseId::COUNT]>,
    retries: BTreeSet<(Timestamp, WaiterId)>,
    ready: VecDeque<Ready>,
    /// Results wait here until the log has stored them, so that no waiter sees a write that the log lost.
    finished: Vec<Arc<dyn Pending>>,
}

impl Waiters {
    pub(crate) fn len(&self) -> usize {
        self.waiters.len()
    }

    /// IDs are unique in the process, so a ticket shown to the wrong keyspace cancels nobody.
    pub(crate) fn next_id(&self) -> WaiterId {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        WaiterId(NEXT.fetch_add(1, Relaxed))
    }

    pub(crate) fn get(&self, id: WaiterId) -> Option<&Waiter> {
        self.waiters.get(&id)
    }

    pub(crate) fn add(&mut self, id: WaiterId, waiter: Waiter) {
        for key in &waiter.keys {
            let queue =
                self.queues[waiter.database.index()].entry(key.clone()).or_insert_with(|| Queue {
                    key: key.clone(),
                    all: BTreeSet::new(),
                    waking_on_removal: BTreeSet::new(),
                    is_ready: false,
                });
            queue.all.insert(id);
            queue.waking_on_removal.extend(waiter.wakes_on_removal.then_some(id));
        }
        self.waiters.insert(id, waiter);
    }

    pub(crate) fn remove(&mut self, id: WaiterId) {
        self.set_retry(id, None);
        let Some(waiter) = self.waiters.remove(&id) else { return };
        let queues = &mut self.queues[waiter.database.index()];
        for key in &waiter.keys {
            let Some(queue) = queues.get_mut(key) else { continue };
            queue.all.remove(&id);
            queue.waking_on_removal.remove(&id);
            if queue.all.is_empty() {
                queues.remove(key);
            }
        }
    }

    pub(crate) fn finish(&mut self, id: WaiterId, pending: Arc<dyn Pending>) {
        self.remove(id);
        self.finished.push(pending);
    }

    #[inline]
    pub(crate) fn deliver(&mut self, failure: Option<&LogError>) {
        if !self.finished.is_empty() {
            self.finished.drain(..).for_each(|pending| pending.deliver(failure));
        }
    }

    pub(crate) fn set_retry(&mut self, id: WaiterId, time: Option<Timestamp>) {
        let Some(waiter) = self.waiters.get_mut(&id) else { return };
        if let Some(old) = std::mem::replace(&mut waiter.retry_at, time) {
            self.retries.remove(&(old, id));
        }
        self.retries.extend(time.map(|time| (time, id)));
    }

    /// The first waiter after `previous` that has a use for `key`, which holds a `kind`.
    pub(crate) fn next_in_queue(
        &self,
        database: DatabaseId,
        key: &[u8],
        kind: Option<Kind>,
        previous: Option<WaiterId>,
    ) -> Option<WaiterId> {
        let queue = self.queues[database.index()].get(key)?;
        let candidates = if kind.is_some() { &queue.all } else { &queue.waking_on_removal };
        let wants = |waiter: &Waiter| waiter.wakes_on_removal || Some(waiter.kind) == kind;
        let mut later =
            candidates.range((previous.map_or(Unbounded, Excluded), Unbounded)).copied();
        later.find(|&id| self.get(id).is_some_and(wants))
    }

    #[inline]
    pub(crate) fn notify(&mut self, database: DatabaseId, key: &[u8]) {
        if !self.waiters.is_empty()
            && let Some(queue) = self.queues[database.index()].get_mut(key)
        {
            self.ready.extend(queue.make_ready(database));
        }
    }

    pub(crate) fn notify_where(&mut self, database: DatabaseId, changed: impl Fn(&[u8]) -> bool) {
        let queues = self.queues[database.index()].values_mut().filter(|queue| changed(&queue.key));
        self.ready.extend(queues.filter_map(|queue| queue.make_ready(database)));
    }

    /// Makes up to `limit` waiters ready whose time to retry has come, and returns how many.
    pub(crate) fn notify_due(&mut self, now: Timestamp, limit: usize) -> usize {
        let due = self.retries.iter().take_while(|&&(time, _)| time <= now).take(limit);
        let before = self.ready.len();
        self.ready.extend(due.map(|&(_, id)| Ready::Waiter(id)));
        self.ready.len() - before
    }

    pub(crate) fn next_retry(&self) -> Option<Timestamp> {
        self.retries.first().map(|&(time, _)| time)
    }

    #[inline]
    pub(crate) fn any_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub(crate) fn pop_ready(&mut self) -> Option<Ready> {
        let ready = self.ready.pop_front()?;
        if let Ready::Key(database, key) = &ready
            && let Some(queue) = self.queues[database.index()].get_mut(key)
        {
            queue.is_ready = false;
        }
        Some(ready)
    }
}

impl Queue {
    /// Returns `None` if the queue is already due to be served.
    fn make_ready(&mut self, database: DatabaseId) -> Option<Ready> {
        let was_ready = std::mem::replace(&mut self.is_ready, true);
        (!was_ready).then(|| Ready::Key(database, self.key.clone()))
    }
}
