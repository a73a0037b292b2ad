//! A [`Db`](crate::Db)'s background thread. It sleeps until the next deadline, and a write that sets
//! an earlier one wakes it through the keyspace's [`Alarm`].

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::DbGuard;
use super::db::SharedKeyspace;
use crate::write::{Alarm, Keyspace};

/// The longest sleep, which bounds how late it notices that the clock has jumped.
const MAX_SLEEP: Duration = Duration::from_millis(100);
/// How many steps it takes in one hold of the lock, and how long it then leaves the lock to others.
const MAINTENANCE_STEPS: usize = 500;
const MAINTENANCE_PAUSE: Duration = Duration::from_micros(500);

pub(super) fn spawn(shared: &Arc<SharedKeyspace>) {
    let (mut keyspace, weak) = (shared.lock.write(), Arc::downgrade(shared));
    let sleep = time_to_sleep(&mut keyspace);
    let builder = thread::Builder::new().name("kv-maintain".into());
    // Without the thread, writes still remove expired keys as they go.
    if let Ok(handle) = builder.spawn(move || maintain(&weak, sleep)) {
        keyspace.alarm = Alarm::new(handle.thread().clone(), keyspace.time.saturating_add(sleep));
    }
}

fn maintain(shared: &Weak<SharedKeyspace>, first_sleep: Duration) {
    let mut wake_at = Instant::now() + first_sleep;
    loop {
        thread::park_timeout(wake_at.saturating_duration_since(Instant::now()));
        let Some(shared) = shared.upgrade() else { return };
        // A user's clock or log may panic. The panic hook reports that, and timers go on.
        wake_at = panic::catch_unwind(AssertUnwindSafe(|| maintain_once(&shared)))
            .unwrap_or_else(|_| Instant::now() + MAX_SLEEP);
        drop(shared);
        thread::sleep(MAINTENANCE_PAUSE);
    }
}

/// Returns the time to wake at.
fn maintain_once(shared: &SharedKeyspace) -> Instant {
    let mut keyspace = DbGuard::new(shared.lock.write());
    let has_more = keyspace.maintain(MAINTENANCE_STEPS);
    // A removal listener that parks this thread may consume the alarm's unpark, so do not sleep
    // after calling one.
    let has_more = has_more || !keyspace.removals.is_idle();
    let sleep = if has_more { Duration::ZERO } else { time_to_sleep(&mut keyspace) };
    let wake_at = Instant::now() + sleep;
    keyspace.alarm = Alarm::new(thread::current(), keyspace.time.saturating_add(sleep));
    // Each waiter that it has served waits for its own sync.
    drop(keyspace.unlock());
    wake_at
}

fn time_to_sleep(keyspace: &mut Keyspace) -> Duration {
    let now = keyspace.now();
    let next = keyspace.next_maintenance();
    next.map_or(MAX_SLEEP, |next| next.saturating_duration_since(now).min(MAX_SLEEP))
}
