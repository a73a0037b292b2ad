//! The locks that this thread holds, so that locking one twice panics where it would deadlock.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How many locks a thread may hold at once and still have them all checked.
const TRACKED: usize = 8;

thread_local! {
    static HELD: HeldLocks = const { HeldLocks { len: Cell::new(0), ids: [const { Cell::new(LockId(0)) }; TRACKED] } };
}

struct HeldLocks {
    len: Cell<usize>,
    ids: [Cell<LockId>; TRACKED],
}

/// An address would not do: if a guard is leaked and its lock dropped, a new lock may reuse it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct LockId(usize);

impl LockId {
    pub(super) fn next() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

/// A lock's entry in this thread's list. It has to be dropped on the same thread.
pub(super) struct HeldLock(LockId);

impl HeldLock {
    #[inline]
    #[track_caller]
    pub(super) fn new(id: LockId) -> Self {
        let is_new = HELD.with(|held| {
            let is_first = held.len.get() == 0;
            if is_first {
                held.ids[0].set(id);
                held.len.set(1);
            }
            is_first || held.add(id)
        });
        assert!(
            is_new,
            "this thread has already locked this `Db`: drop the guard from `lock` or `read` first, \
             and inside a transaction use the keyspace that it passes in"
        );
        Self(id)
    }
}

impl Drop for HeldLock {
    #[inline]
    fn drop(&mut self) {
        HELD.with(|held| {
            if held.len.get() == 1 && held.ids[0].get() == self.0 {
                held.len.set(0);
            } else {
                held.remove(self.0);
            }
        });
    }
}

impl HeldLocks {
    fn find(&self, id: LockId) -> Option<&Cell<LockId>> {
        self.ids[..self.len.get()].iter().find(|held| held.get() == id)
    }

    /// Says whether `id` is new to the list.
    #[cold]
    fn add(&self, id: LockId) -> bool {
        let is_new = self.find(id).is_none();
        if is_new && let Some(free) = self.ids.get(self.len.get()) {
            free.set(id);
            self.len.update(|len| len + 1);
        }
        is_new
    }

    #[cold]
    fn remove(&self, id: LockId) {
        if let Some(place) = self.find(id) {
            self.len.update(|len| len - 1);
            place.set(self.ids[self.len.get()].get());
        }
    }
}
