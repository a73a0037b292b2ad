//! What the tests share.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use kv::{DatabaseId, Effect, Error, Keyspace, Log, ManualClock, Result, Timestamp};

pub(crate) const START: Timestamp = Timestamp::from_millis(1_700_000_000_000);
pub(crate) const SECOND: Duration = Duration::from_secs(1);
pub(crate) const OTHER: DatabaseId = DatabaseId::new(1).unwrap();

/// A seeded keyspace, and the clock that it reads.
pub(crate) fn keyspace() -> (Keyspace, ManualClock) {
    let clock = ManualClock::new(START);
    (Keyspace::new().with_clock(clock.clone()).with_seed(1), clock)
}

pub(crate) fn text(keyspace: &mut Keyspace, key: &str) -> Option<String> {
    keyspace.string(key).get().unwrap().map(|bytes| String::from_utf8_lossy(&bytes).into())
}

/// Runs `work`, which has to succeed, in a transaction that then fails.
#[track_caller]
pub(crate) fn undone<T>(db: &mut Keyspace, work: impl FnOnce(&mut Keyspace) -> Result<T>) {
    let failed = db.transaction(|db| work(db).and(Err::<(), _>(Error::NotFinite)));
    assert_eq!(failed, Err(Error::NotFinite));
}

/// A second keyspace that is fed nothing but the effects of the first. Its clock is far ahead, so
/// an effect that depends on the time makes it differ.
#[derive(Clone)]
pub(crate) struct Replica(Arc<Mutex<Keyspace>>);

impl Replica {
    pub(crate) fn follow(leader: &mut Keyspace) -> Self {
        let clock = ManualClock::new(Timestamp::from_millis(1 << 60));
        let keyspace = Keyspace::new().with_clock(clock).with_config(leader.config().clone());
        let replica = Self(Arc::new(Mutex::new(keyspace)));
        leader.attach_log(replica.clone()).unwrap();
        replica
    }

    #[track_caller]
    pub(crate) fn assert_matches(&self, leader: &Keyspace) {
        assert_eq!(self.0.lock().unwrap().snapshot(), leader.snapshot());
    }
}

impl Log for Replica {
    fn record(&mut self, effect: &Effect<'_>) {
        self.0.lock().unwrap().apply(effect.clone()).unwrap();
    }

    fn commit(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A log whose every commit fails.
pub(crate) struct FullDisk;

impl Log for FullDisk {
    fn record(&mut self, _: &Effect<'_>) {}

    fn commit(&mut self) -> io::Result<()> {
        Err(io::ErrorKind::StorageFull.into())
    }
}
