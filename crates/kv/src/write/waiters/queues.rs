//! Who waits for which key, and in what order.
//!
//! ```text
//! key ──► topic "" ─────────► class ──► waiters, oldest first      a change to the key: all classes
//!     ──► topic "billing" ──► class ──► waiters                    a consumer group's write: its own
//!                         ──► class ──► waiters
//! ```
//!
//! The waiters of a [`Cohort`] share a class. Only the oldest needs a timer, which passes to the
//! next when it leaves.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::mem;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use super::{Cohort, QueuedRequest, Request, WaitedKeys};
use crate::base::{Kind, LogError, Timestamp};
use crate::storage::DatabaseId;
use crate::write::PendingSync;

/// Rises with the order of arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WaiterId(u64);

impl WaiterId {
    /// IDs are unique in the process, so a ticket passed to the wrong keyspace cancels nobody.
    pub(crate) fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

pub(crate) struct Waiter {
    pub(super) database: DatabaseId,
    queue_keys: Vec<QueueKey>,
    retry_at: Option<Timestamp>,
    /// Weak, so that nothing is taken for a ticket that has been dropped.
    pub(super) request: Weak<dyn QueuedRequest>,
}

/// Names the queue that a waiter is in for one of its keys.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct QueueKey {
    key: Arc<[u8]>,
    topic: Arc<[u8]>,
    pub(super) class: WaiterClass,
}

impl QueueKey {
    pub(crate) fn all_of<R: Request>(request: &R) -> Vec<Self> {
        let queue_key = |(index, key): (usize, &[u8])| {
            let cohort = request.cohort(index);
            let class = WaiterClass {
                kind: R::KIND,
                wakes_on_removal: request.wakes_on_removal(),
                cohort: cohort.map(|cohort| (TypeId::of::<R>(), cohort.condition)),
            };
            let topic = cohort.map_or_else(Arc::default, |Cohort { topic, .. }| topic.into());
            Self { key: key.into(), topic, class }
        };
        request.keys().enumerate().map(queue_key).collect()
    }
}

/// What the waiters in one queue have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct WaiterClass {
    kind: Kind,
    wakes_on_removal: bool,
    cohort: Option<(TypeId, u128)>,
}

impl WaiterClass {
    /// Whether to attempt its waiters on a key that holds a `kind`.
    pub(super) fn wants(self, kind: Option<Kind>) -> bool {
        self.wakes_on_removal || Some(self.kind) == kind
    }

    pub(super) fn is_cohort(self) -> bool {
        self.cohort.is_some()
    }
}

/// A reason to attempt requests.
pub(super) enum Ready {
    Key(ChangedKey),
    /// The waiter's time to retry has come.
    Timer(WaiterId),
}

/// A key that has changed, for all of its waiters or those of one topic.
pub(super) struct ChangedKey {
    pub(super) database: DatabaseId,
    pub(super) key: Arc<[u8]>,
    topic: Option<Arc<[u8]>>,
}

struct Queue {
    key: Arc<[u8]>,
    topics: BTreeMap<Arc<[u8]>, Topic>,
    waking_on_removal: usize,
    is_ready: bool,
}

struct Topic {
    name: Arc<[u8]>,
    classes: BTreeMap<WaiterClass, BTreeSet<WaiterId>>,
    is_ready: bool,
}

#[derive(Default)]
pub(crate) struct Waiters {
    waiters: HashMap<WaiterId, Waiter>,
    queues: Box<[HashMap<Arc<[u8]>, Queue>; DatabaseId::COUNT]>,
    keys_waking_on_removal: usize,
    retries: BTreeSet<(Timestamp, WaiterId)>,
    ready: VecDeque<Ready>,
    /// Results wait here until the log has taken them, so that no waiter sees a write that the log lost.
    finished: Vec<Arc<dyn QueuedRequest>>,
}

impl Waiters {
    pub(super) fn len(&self) -> usize {
        self.waiters.len()
    }

    pub(super) fn keys(&self) -> WaitedKeys {
        let total = self.queues.iter().map(HashMap::len).sum();
        WaitedKeys { total, waking_on_removal: self.keys_waking_on_removal }
    }

    pub(super) fn get(&self, id: WaiterId) -> Option<&Waiter> {
        self.waiters.get(&id)
    }

    pub(crate) fn add(
        &mut self,
        id: WaiterId,
        database: DatabaseId,
        queue_keys: Vec<QueueKey>,
        request: Weak<dyn QueuedRequest>,
    ) {
        for QueueKey { key, topic, class } in &queue_keys {
            let queue = self.queues[database.index()].entry(key.clone()).or_insert_with(|| Queue {
                key: key.clone(),
                topics: BTreeMap::new(),
                waking_on_removal: 0,
                is_ready: false,
            });
            let topic = queue.topics.entry(topic.clone()).or_insert_with(|| Topic {
                name: topic.clone(),
                classes: BTreeMap::new(),
                is_ready: false,
            });
            if topic.classes.entry(*class).or_default().insert(id) && class.wakes_on_removal {
                self.keys_waking_on_removal += usize::from(queue.waking_on_removal == 0);
                queue.waking_on_removal += 1;
            }
        }
        self.waiters.insert(id, Waiter { database, queue_keys, retry_at: None, request });
    }

    pub(crate) fn remove(&mut self, id: WaiterId) {
        let retry_at = self.set_retry(id, None);
        let Some(waiter) = self.waiters.remove(&id) else { return };
        for queue_key in &waiter.queue_keys {
            let successor = self.leave_queue(waiter.database, queue_key, id);
            if let (Some(successor), Some(time)) = (successor, retry_at) {
                let own = self.get(successor).and_then(|successor| successor.retry_at);
                self.set_retry(successor, Some(own.map_or(time, |own| own.min(time))));
            }
        }
    }

    /// Takes `id` out of one queue. If it was the oldest of a cohort, returns the next oldest.
    fn leave_queue(
        &mut self,
        database: DatabaseId,
        queue_key: &QueueKey,
        id: WaiterId,
    ) -> Option<WaiterId> {
        let queues = &mut self.queues[database.index()];
        let queue = queues.get_mut(&queue_key.key)?;
        let classes = &mut queue.topics.get_mut(&queue_key.topic)?.classes;
        let members = classes.get_mut(&queue_key.class)?;
        if members.remove(&id) && queue_key.class.wakes_on_removal {
            queue.waking_on_removal -= 1;
            self.keys_waking_on_removal -= usize::from(queue.waking_on_removal == 0);
        }
        if let Some(&first) = members.first() {
            return (queue_key.class.is_cohort() && first > id).then_some(first);
        }
        classes.remove(&queue_key.class);
        if classes.is_empty() {
            queue.topics.remove(&queue_key.topic);
        }
        if queue.topics.is_empty() {
            queues.remove(&queue_key.key);
        }
        None
    }

    pub(super) fn finish(&mut self, id: WaiterId, request: Arc<dyn QueuedRequest>) {
        self.remove(id);
        self.finished.push(request);
    }

    #[inline]
    pub(crate) fn deliver(
        &mut self,
        failure: Option<&LogError>,
        sync: Option<&Arc<dyn PendingSync>>,
    ) {
        if !self.finished.is_empty() {
            self.finished.drain(..).for_each(|request| request.deliver(failure, sync));
        }
    }

    /// Sets the time at which a waiter is retried, and returns the old one.
    pub(crate) fn set_retry(&mut self, id: WaiterId, time: Option<Timestamp>) -> Option<Timestamp> {
        let old = mem::replace(&mut self.waiters.get_mut(&id)?.retry_at, time);
        if old != time {
            old.inspect(|&old| _ = self.retries.remove(&(old, id)));
            self.retries.extend(time.map(|time| (time, id)));
        }
        old
    }

    /// The oldest waiter of each class that a change concerns.
    pub(super) fn oldest(
        &self,
        changed: &ChangedKey,
    ) -> impl Iterator<Item = (WaiterId, QueueKey)> {
        let topics = match changed.topic.as_deref() {
            Some(topic) => (Included(topic), Included(topic)),
            None => (Unbounded, Unbounded),
        };
        let queue = self.queues[changed.database.index()].get(&changed.key).into_iter();
        queue.flat_map(move |queue| queue.topics.range::<[u8], _>(topics)).flat_map(
            |(topic, Topic { classes, .. })| {
                classes.iter().filter_map(|(&class, members)| {
                    let queue_key =
                        QueueKey { key: changed.key.clone(), topic: topic.clone(), class };
                    Some((*members.first()?, queue_key))
                })
            },
        )
    }

    /// The waiter after `id` in its class.
    pub(super) fn next(
        &self,
        database: DatabaseId,
        queue_key: &QueueKey,
        id: WaiterId,
    ) -> Option<WaiterId> {
        let topic =
            self.queues[database.index()].get(&queue_key.key)?.topics.get(&queue_key.topic)?;
        topic.classes.get(&queue_key.class)?.range((Excluded(id), Unbounded)).next().copied()
    }

    #[inline]
    pub(crate) fn notify(&mut self, database: DatabaseId, key: &[u8]) {
        if !self.waiters.is_empty()
            && let Some(queue) = self.queues[database.index()].get_mut(key)
        {
            self.ready.extend(queue.make_ready(database));
        }
    }

    /// Notifies only the waiters of `key` whose cohort has `topic`, and those that name none.
    #[inline]
    pub(crate) fn notify_topic(&mut self, database: DatabaseId, key: &[u8], topic: Option<&[u8]>) {
        if !self.waiters.is_empty()
            && let Some(queue) = self.queues[database.index()].get_mut(key)
        {
            self.ready.extend(topic.and_then(|topic| queue.make_topic_ready(database, topic)));
            self.ready.extend(queue.make_topic_ready(database, &[]));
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
        self.ready.extend(due.map(|&(_, id)| Ready::Timer(id)));
        self.ready.len() - before
    }

    /// Stops a waiter's timer and notifies its cohorts, in which an older waiter comes first. Says
    /// whether the waiter needs an attempt of its own.
    pub(super) fn fire_timer(&mut self, id: WaiterId) -> bool {
        self.set_retry(id, None);
        let Some(Waiter { database, queue_keys, .. }) = self.waiters.get(&id) else { return false };
        for queue_key in queue_keys.iter().filter(|queue_key| queue_key.class.is_cohort()) {
            let queue = self.queues[database.index()].get_mut(&queue_key.key);
            self.ready
                .extend(queue.and_then(|it| it.make_topic_ready(*database, &queue_key.topic)));
        }
        queue_keys.is_empty() || queue_keys.iter().any(|queue_key| !queue_key.class.is_cohort())
    }

    pub(crate) fn next_retry(&self) -> Option<Timestamp> {
        self.retries.first().map(|&(time, _)| time)
    }

    #[inline]
    pub(crate) fn any_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// Whether there is nobody to serve, and no result to deliver.
    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.ready.is_empty() & self.finished.is_empty()
    }

    pub(crate) fn ready_len(&self) -> usize {
        self.ready.len()
    }

    /// Forgets all but the first `len` reasons to attempt requests.
    pub(crate) fn truncate_ready(&mut self, len: usize) {
        while self.ready.len() > len
            && let Some(ready) = self.ready.pop_back()
        {
            self.unmark(&ready);
        }
    }

    pub(super) fn pop_ready(&mut self) -> Option<Ready> {
        self.ready.pop_front().inspect(|ready| self.unmark(ready))
    }

    /// Lets the key or topic that has left `ready` join it again.
    fn unmark(&mut self, ready: &Ready) {
        let Ready::Key(ChangedKey { database, key, topic }) = ready else { return };
        let Some(queue) = self.queues[database.index()].get_mut(key) else { return };
        match topic {
            None => queue.is_ready = false,
            Some(topic) => {
                queue.topics.get_mut(topic).into_iter().for_each(|topic| topic.is_ready = false);
            }
        }
    }
}

impl Queue {
    /// Returns `None` if the queue is already due to be served.
    fn make_ready(&mut self, database: DatabaseId) -> Option<Ready> {
        let was_ready = mem::replace(&mut self.is_ready, true);
        (!was_ready)
            .then(|| Ready::Key(ChangedKey { database, key: self.key.clone(), topic: None }))
    }

    fn make_topic_ready(&mut self, database: DatabaseId, topic: &[u8]) -> Option<Ready> {
        let topic = self.topics.get_mut(topic)?;
        if self.is_ready || mem::replace(&mut topic.is_ready, true) {
            return None;
        }
        let (key, topic) = (self.key.clone(), Some(topic.name.clone()));
        Some(Ready::Key(ChangedKey { database, key, topic }))
    }
}
