//! The waiting mechanism, tried with a request of the test's own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Wake, Waker};
use std::thread;

use kv::stream::{GroupStart, Position, ReadGroup};
use kv::{
    Clock, DatabaseId, Db, Error, EvictionPolicy, Keyspace, Kind, Request, Result, SystemClock,
    Ticket, Timestamp, Wait,
};

use crate::support::{FullDisk, OTHER, Replica, SECOND, START, keyspace, text};

/// Takes one from the counter `permits` once it is positive, or gives up at a time.
#[derive(Debug, Default)]
struct Acquire {
    until: Option<Timestamp>,
}

impl Request for Acquire {
    type Output = bool;
    const KIND: Kind = Kind::String;

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        [&b"permits"[..]].into_iter()
    }

    fn attempt(&mut self, db: &mut Keyspace) -> Result<Option<bool>> {
        if text(db, "permits").is_some_and(|count| count != "0") {
            return db.string("permits").increment(-1).map(|_| Some(true));
        }
        Ok(self.until.filter(|&until| until <= db.now()).map(|_| false))
    }

    fn retry_at(&self) -> Option<Timestamp> {
        self.until
    }

    fn give_back(&mut self, _: bool, db: &mut Keyspace) -> Result<()> {
        db.string("permits").increment(1).map(drop)
    }
}

fn queue(db: &mut Keyspace, request: Acquire) -> Ticket<Acquire> {
    match db.wait(request, Waker::noop()).unwrap() {
        Wait::Queued(ticket) => ticket,
        Wait::Ready(_) => panic!("nothing should be ready"),
    }
}

#[test]
fn waiters_are_served_in_order_after_the_transaction() {
    let (mut db, _) = keyspace();
    let mut tickets = [(); 3].map(|()| queue(&mut db, Acquire::default()));
    db.transaction(|db| {
        db.string("permits").set("2")?;
        assert_eq!(db.waiting(), 3);
        Ok::<_, kv::Error>(())
    })
    .unwrap();
    assert_eq!(tickets.each_mut().map(Ticket::take), [Some(Ok(true)), Some(Ok(true)), None]);
    assert_eq!((db.waiting(), text(&mut db, "permits").unwrap().as_str()), (1, "0"));
}

#[test]
fn nothing_is_taken_for_a_waiter_that_left() {
    let (mut db, _) = keyspace();
    let [cancelled, dropped, abandoned, mut last] =
        [(); 4].map(|()| queue(&mut db, Acquire::default()));
    assert_eq!(db.cancel(cancelled), None);
    drop(dropped);
    db.string("permits").set("1").unwrap();
    assert_eq!(last.take(), None);
    db.abandon(abandoned).unwrap();
    assert_eq!((last.take(), db.waiting()), (Some(Ok(true)), 0));
}

#[test]
fn a_waiter_stays_with_its_database_number() {
    let (mut db, _) = keyspace();
    let mut ticket = queue(&mut db, Acquire::default());
    db.select(OTHER);
    db.string("permits").set("1").unwrap();
    assert_eq!(ticket.take(), None);
    db.swap(OTHER, DatabaseId::default()).unwrap();
    assert_eq!((ticket.take(), db.selected()), (Some(Ok(true)), OTHER));
}

#[test]
fn a_request_is_retried_at_the_time_it_names() {
    let (mut db, clock) = keyspace();
    let mut ticket = queue(&mut db, Acquire { until: Some(START.saturating_add(SECOND)) });
    db.maintain(10);
    assert_eq!(ticket.take(), None);
    clock.advance(SECOND);
    assert!(!db.maintain(10));
    assert_eq!(ticket.take(), Some(Ok(false)));
}

#[test]
fn a_waiter_is_not_handed_what_the_log_lost() {
    let (mut db, _) = keyspace();
    let mut ticket = queue(&mut db, Acquire::default());
    db.attach_log(FullDisk).unwrap();
    assert!(db.string("permits").set("1").is_err());
    assert!(matches!(ticket.take(), Some(Err(Error::Unstored(_)))));
}

#[test]
fn in_a_batch_waiters_are_served_at_once_and_told_at_the_end() {
    let (mut db, _) = keyspace();
    let [mut patient, impatient] = [(); 2].map(|()| queue(&mut db, Acquire::default()));
    db.batch(|db| {
        db.string("permits").set("2").unwrap();
        assert_eq!((db.waiting(), patient.take()), (0, None));
        assert_eq!(db.cancel(impatient), Some(Ok(true)));
    })
    .unwrap();
    assert_eq!(patient.take(), Some(Ok(true)));
}

#[test]
fn a_thread_sleeps_until_it_is_served() {
    let db = Db::new();
    assert_eq!(db.wait_timeout(Acquire::default(), SECOND / 100), Ok(None));
    thread::scope(|threads| {
        let waiter = threads.spawn(|| db.wait(Acquire::default()));
        while db.lock().waiting() == 0 {
            thread::yield_now();
        }
        db.lock().string("permits").set("1").unwrap();
        assert_eq!(waiter.join().unwrap(), Ok(true));
    });
}

#[test]
fn what_is_given_back_in_a_transaction_stays_whether_that_fails_or_not() -> Result<()> {
    for outcome in [Ok(()), Err(Error::NotFinite)] {
        let (mut db, _) = keyspace();
        let replica = Replica::follow(&mut db);
        let served = queue(&mut db, Acquire::default());
        db.string("permits").set("1")?;
        let mut next = queue(&mut db, Acquire::default());
        let ended =
            db.transaction(|db| db.transaction(|db| db.abandon(served)).and(outcome.clone()));
        assert_eq!((ended, next.take()), (outcome, Some(Ok(true))));
        replica.assert_matches(&db);
    }
    Ok(())
}

/// Waits on `permits` and for a millisecond, and panics when it is attempted again.
#[derive(Default)]
struct Faulty {
    retry_at: Option<Timestamp>,
}

impl Request for Faulty {
    type Output = ();
    const KIND: Kind = Kind::String;

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        [&b"permits"[..]].into_iter()
    }

    fn attempt(&mut self, db: &mut Keyspace) -> Result<Option<()>> {
        match self.retry_at.replace(db.now().saturating_add(SECOND / 1000)) {
            Some(_) => panic!("on purpose"),
            None => Ok(None),
        }
    }

    fn retry_at(&self) -> Option<Timestamp> {
        self.retry_at
    }
}

#[test]
fn a_panic_in_a_request_reaches_its_waiter_and_not_the_writer() -> Result<()> {
    let (mut db, _) = keyspace();
    let Wait::Queued(mut faulty) = db.wait(Faulty::default(), Waker::noop())? else { panic!() };
    let mut next = queue(&mut db, Acquire::default());
    db.string("permits").set("1")?;
    assert_eq!((next.take(), db.waiting()), (Some(Ok(true)), 0));
    let panic = catch_unwind(AssertUnwindSafe(|| faulty.take())).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"on purpose"));
    Ok(())
}

#[test]
fn a_waker_that_panics_keeps_no_other_waiter_asleep() -> Result<()> {
    struct Broken;

    impl Wake for Broken {
        fn wake(self: Arc<Self>) {
            panic!("on purpose");
        }
    }

    let (mut db, _) = keyspace();
    let _first = db.wait(Acquire::default(), &Arc::new(Broken).into())?;
    let mut second = queue(&mut db, Acquire::default());
    db.string("permits").set("2")?;
    assert_eq!(second.take(), Some(Ok(true)));
    Ok(())
}

#[test]
fn timers_go_on_after_a_panic_on_the_background_thread() {
    /// Panics the first time that the background thread reads it.
    struct Broken(Arc<AtomicBool>);

    impl Clock for Broken {
        fn now(&self) -> Timestamp {
            assert!(thread::current().name() != Some("kv-maintain") || self.0.swap(true, Relaxed));
            SystemClock.now()
        }
    }

    let has_panicked = Arc::new(AtomicBool::new(false));
    let db = Db::from(Keyspace::new().with_clock(Broken(has_panicked.clone())));
    assert!(catch_unwind(|| db.wait_timeout(Faulty::default(), 60 * SECOND)).is_err());
    let until = Some(db.lock().now().saturating_add(SECOND / 100));
    assert_eq!(db.wait_timeout(Acquire { until }, 60 * SECOND), Ok(Some(false)));
    assert!(has_panicked.load(Relaxed));
}

#[test]
fn a_consumer_whose_arrival_evicts_its_stream_is_told() -> Result<()> {
    let (mut db, _) = keyspace();
    db.stream("jobs").group_or_create("workers", Position::START)?;
    let bytes = db.heap_bytes();
    let mut db = db.with_max_memory(bytes, EvictionPolicy::AllKeysLru);
    let read = ReadGroup::new("workers", "ann").stream("jobs", GroupStart::New);
    let Wait::Queued(mut ticket) = db.wait(read, Waker::noop())? else { panic!() };
    assert_eq!((db.stats().evicted_keys, db.waiting()), (1, 0));
    assert!(matches!(ticket.take(), Some(Err(_))));
    Ok(())
}
