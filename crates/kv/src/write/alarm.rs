//! Wakes the thread that calls [`maintain`](crate::Keyspace::maintain) when a write gives it
//! something to do sooner than it meant to wake.

use std::thread::Thread;
use std::time::Duration;

use crate::base::Timestamp;

#[derive(Default)]
pub(crate) struct Alarm {
    /// When the thread will wake by itself. Nothing is sooner than the default.
    wakes_at: Timestamp,
    thread: Option<Thread>,
}

impl Alarm {
    pub(crate) fn new(thread: Thread, wakes_at: Timestamp) -> Self {
        Self { wakes_at, thread: Some(thread) }
    }

    #[inline]
    pub(crate) fn bring_forward(&mut self, due: Option<Timestamp>) {
        if due.is_some_and(|due| due < self.wakes_at) {
            self.ring();
        }
    }

    /// A key is alive through the millisecond of its deadline, so its removal falls due after that.
    #[inline]
    pub(crate) fn note_deadline(&mut self, deadline: Option<Timestamp>) {
        self.bring_forward(deadline.map(|it| it.saturating_add(Duration::from_millis(1))));
    }

    /// The thread looks at every deadline when it wakes, so once is enough until it sets another time.
    #[cold]
    fn ring(&mut self) {
        self.wakes_at = Timestamp::default();
        self.thread.iter().for_each(Thread::unpark);
    }
}
