//! The waiting mechanism, tried with a request of the test's own.

use std::task::Waker;
use std::thread;

use kv::{DatabaseId, Db, Error, Keyspace, Kind, Request, Result, Ticket, Timestamp, Wait};

use crate::support::{FullDisk, OTHER, SECOND, START, keyspace, text};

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
