//! A [`Db`](crate::Db)'s background thread.

use std::sync::Weak;
use std::thread;
use std::time::Duration;

use super::DbGuard;
use super::lock::Lock;
use crate::write::Keyspace;

/// How often the background thread looks for expired keys.
const MAINTENANCE_PERIOD: Duration = Duration::from_millis(100);
/// How many it removes in one hold of the lock, and how long it then leaves the lock to others.
const MAINTENANCE_STEPS: usize = 500;
const MAINTENANCE_PAUSE: Duration = Duration::from_micros(500);

pub(super) fn spawn(keyspace: Weak<Lock<Keyspace>>) {
    // Without the thread, writes still remove expired keys as they go.
    drop(thread::Builder::new().name("kv-maintain".into()).spawn(move || maintain(&keyspace)));
}

fn maintain(keyspace: &Weak<Lock<Keyspace>>) {
    let mut pause = MAINTENANCE_PERIOD;
    loop {
        thread::sleep(pause);
        let Some(keyspace) = keyspace.upgrade() else { return };
        let more = DbGuard::new(keyspace.write()).maintain(MAINTENANCE_STEPS);
        pause = if more { MAINTENANCE_PAUSE } else { MAINTENANCE_PERIOD };
    }
}
