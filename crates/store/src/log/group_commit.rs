//! Group commit: under `Always`, those who wait for a sync share the next one.
//!
//! ```text
//! lock ─ write a frame ─ unlock ─┬─ no sync is under way: make one on this thread ─────┬─ return
//!                                └─ one is: sleep until `store-sync` has made the next ┘
//! ```
//!
//! Commits are numbered from 1, and a sync covers all up to some number.

use std::sync::Arc;
use std::task::Waker;

use kv::{PendingSync, SyncState};

use super::Tail;

/// The wait for one commit to be on disk.
pub(super) struct PendingCommit {
    pub(super) tail: Arc<Tail>,
    pub(super) commit: u64,
}

impl PendingSync for PendingCommit {
    fn poll(&self, waker: &Waker) -> SyncState {
        self.tail.poll_synced(self.commit, waker)
    }

    /// This saves a lone writer two context switches.
    fn sync_on_this_thread(&self) {
        self.tail.sync_unless_busy(self.commit);
    }
}

/// The wakers of those who wait for a sync, each with the number of its commit.
#[derive(Default)]
pub(super) struct SyncWaiters(Vec<(u64, Waker)>);

impl SyncWaiters {
    pub(super) fn add(&mut self, commit: u64, waker: &Waker) {
        if !self.0.last().is_some_and(|last| last.0 == commit && last.1.will_wake(waker)) {
            self.0.push((commit, waker.clone()));
        }
    }

    pub(super) fn take_up_to(&mut self, last: u64) -> Vec<Waker> {
        self.0.extract_if(.., |(commit, _)| *commit <= last).map(|(_, waker)| waker).collect()
    }
}
