//! Wakes the thread that calls [`maintain`](crate::Keyspace::maintain) when a write gives it
//! work that is due before its sleep ends.

use std::thread::Thread;
use std::time::Duration;

use crate::base::Timestamp;

#[derive(Default)]
pub(crate) struct Alarm {
    /// When the thread will wake by itself. The default is the earliest time, so it never rings.
    wakes_at: Timestamp,
    thread: Option<Thread>,
}

impl Alarm {
    pub(crate) fn new(thread: Thread, wakes_at: Timestamp) -> Self {
        Self { wakes_at, thread: Some(thread) }
    }

    /// Wakes the thread now if it would otherwise sleep past `due`.
    #[inline]
    pub(crate) fn wake_by(&mut self, due: Option<Timestamp>) {
        if due.is_some_and(|due| due < self.wakes_at) {
            self.ring();
        }
    }

    /// A key is alive through the millisecond of its deadline, so its removal falls due after that.
    #[inline]
    pub(crate) fn note_deadline(&mut self, deadline: Option<Timestamp>) {
        self.wake_by(deadline.map(|it| it.saturating_add(Duration::from_millis(1))));
    }

    /// Wakes the thread. It then checks every deadline, so one ring is enough until it sets a new alarm.
    #[cold]
    fn ring(&mut self) {
        self.wakes_at = Timestamp::default();
        self.thread.iter().for_each(Thread::unpark);
    }
}

#[cfg(test)]
mod tests {
    use std::task::Waker;

    use super::*;
    use crate::base::{Kind, ManualClock, Result};
    use crate::write::{Keyspace, Request};

    /// Whether `write` rings an alarm that is set for 100 ms from now.
    fn rings<T>(write: impl FnOnce(&mut Keyspace) -> Result<T>) -> bool {
        let mut db = Keyspace::new().with_clock(ManualClock::default());
        db.hash("hash").insert("field", "value").unwrap();
        db.alarm = Alarm { wakes_at: Timestamp::from_millis(100), thread: None };
        write(&mut db).unwrap();
        db.alarm.wakes_at == Timestamp::default()
    }

    #[test]
    fn only_a_deadline_before_the_next_waking_rings() {
        for (millis, expected) in [(98, true), (99, false)] {
            let at = Timestamp::from_millis(millis);
            assert_eq!(rings(|db| db.string("new").set_expiring("value", at)), expected);
            assert_eq!(rings(|db| db.key("hash").expire(at)), expected);
            assert_eq!(rings(|db| db.hash("hash").expire("field", at)), expected);
        }
    }

    struct RetryAt(u64);

    impl Request for RetryAt {
        type Output = ();
        const KIND: Kind = Kind::Hash;

        fn keys(&self) -> impl Iterator<Item = &[u8]> {
            [&b"hash"[..]].into_iter()
        }

        /// Each attempt asks for a time that is a millisecond sooner.
        fn attempt(&mut self, _: &mut Keyspace) -> Result<Option<()>> {
            self.0 -= 1;
            Ok(None)
        }

        fn retry_at(&self) -> Option<Timestamp> {
            Some(Timestamp::from_millis(self.0))
        }
    }

    #[test]
    fn a_waiters_time_rings_whether_set_at_first_or_by_a_later_attempt() {
        assert!(rings(|db| db.wait(RetryAt(100), Waker::noop())));
        assert!(!rings(|db| db.wait(RetryAt(101), Waker::noop())));
        assert!(rings(|db| {
            let _queued = db.wait(RetryAt(101), Waker::noop())?;
            db.hash("hash").insert("field", "other")
        }));
    }
}
