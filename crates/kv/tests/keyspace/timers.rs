//! Members that fall due, and which waiters a change retries.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Waker;

use kv::stream::{GroupStart, Position, Read, ReadGroup, Release, Start};
use kv::zset::{PopDue, Popped};
use kv::{Cohort, Error, Keyspace, Kind, Request, Result, Ticket, Timestamp, Wait};

use crate::support::{SECOND, START, keyspace};

fn queue<R: Request>(db: &mut Keyspace, request: R) -> Ticket<R> {
    match db.wait(request, Waker::noop()).unwrap() {
        Wait::Queued(ticket) => ticket,
        Wait::Ready(_) => panic!("nothing should be ready"),
    }
}

fn after(seconds: u32) -> Timestamp {
    START.saturating_add(seconds * SECOND)
}

fn schedule(db: &mut Keyspace, key: &str, job: &str, seconds: u32) {
    db.zset(key).insert(job, after(seconds).as_millis() as f64).unwrap();
}

fn jobs(popped: Option<Result<Popped>>) -> String {
    let entries = popped.map_or(Vec::new(), |popped| popped.unwrap().entries);
    entries.into_iter().map(|(job, _)| String::from_utf8(job).unwrap()).collect()
}

#[test]
fn members_go_to_the_oldest_waiter_as_they_fall_due() {
    let (mut db, clock) = keyspace();
    let mut tickets = [(); 3].map(|()| queue(&mut db, PopDue::new(["jobs"])));
    schedule(&mut db, "jobs", "c", 9);
    schedule(&mut db, "jobs", "a", 2);
    schedule(&mut db, "jobs", "b", 5);
    db.zset("jobs").insert("never", f64::INFINITY).unwrap();
    for (seconds, expected) in [(2, ["a", "", ""]), (5, ["", "b", ""]), (9, ["", "", "c"])] {
        assert_eq!(db.next_maintenance(), Some(after(seconds)));
        clock.set(after(seconds).saturating_sub(SECOND / 1000));
        db.maintain(10);
        assert!(tickets.iter_mut().all(|ticket| ticket.take().is_none()));
        clock.set(after(seconds));
        db.maintain(10);
        assert_eq!(tickets.each_mut().map(|ticket| jobs(ticket.take())), expected);
    }
    assert_eq!(db.try_request(&mut PopDue::new(["jobs"])), Ok(None));
}

#[test]
fn a_timer_passes_on_when_its_waiter_leaves() {
    let (mut db, clock) = keyspace();
    let mut elsewhere = queue(&mut db, PopDue::new(["jobs", "other"]));
    let [cancelled, dropped, mut last] = [(); 3].map(|()| queue(&mut db, PopDue::new(["jobs"])));
    schedule(&mut db, "jobs", "a", 1);
    schedule(&mut db, "other", "b", 0);
    assert_eq!((jobs(elsewhere.take()), db.cancel(cancelled)), ("b".into(), None));
    drop(dropped);
    clock.advance(SECOND);
    assert!(!db.maintain(10));
    assert_eq!((jobs(last.take()), db.next_maintenance()), ("a".into(), None));
}

#[test]
fn a_count_takes_only_what_is_due_and_a_wrong_type_fails() {
    let (mut db, _) = keyspace();
    for (job, at) in [("a", 0), ("b", 0), ("c", 0), ("d", 1)] {
        schedule(&mut db, "jobs", job, at);
    }
    let mut pop = PopDue::new(["none", "jobs"]).count(NonZeroUsize::new(2).unwrap());
    assert_eq!([(); 3].map(|()| jobs(db.try_request(&mut pop).transpose())), ["ab", "c", ""]);
    db.string("none").set("text").unwrap();
    assert!(matches!(db.try_request(&mut pop), Err(Error::WrongType { .. })));
}

#[test]
fn a_leased_member_falls_due_again_and_an_abandoned_one_at_once() {
    let (mut db, clock) = keyspace();
    let [abandoned, mut first, mut second] =
        [(); 3].map(|()| queue(&mut db, PopDue::new(["jobs"]).lease(5 * SECOND)));
    schedule(&mut db, "jobs", "a", 0);
    db.abandon(abandoned).unwrap();
    assert_eq!([jobs(first.take()), jobs(second.take())], ["a", ""]);
    assert_eq!(db.next_maintenance(), Some(after(5)));
    clock.set(after(5));
    db.maintain(10);
    assert_eq!(jobs(second.take()), "a");
    assert_eq!(db.zset("jobs").score("a"), Ok(Some(after(10).as_millis() as f64)));
}

/// Counts the attempts of a request.
struct Counted<R>(R, Arc<AtomicUsize>);

impl<R: Request> Request for Counted<R> {
    type Output = R::Output;
    const KIND: Kind = R::KIND;

    fn wakes_on_removal(&self) -> bool {
        self.0.wakes_on_removal()
    }

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.0.keys()
    }

    fn cohort(&self, index: usize) -> Option<Cohort<'_>> {
        self.0.cohort(index)
    }

    fn attempt(&mut self, db: &mut Keyspace) -> Result<Option<R::Output>> {
        self.1.fetch_add(1, Relaxed);
        self.0.attempt(db)
    }
}

fn worker(group: &str, n: usize, start: GroupStart) -> ReadGroup {
    ReadGroup::new(group, n.to_string()).stream("s", start).limit(1)
}

#[test]
fn a_change_to_a_group_retries_only_the_waiters_that_it_could_serve() {
    let (mut db, _) = keyspace();
    let attempts = Arc::new(AtomicUsize::new(0));
    let mut tickets = Vec::new();
    for n in 0..200 {
        let group = if n < 100 { "busy".into() } else { format!("group-{n}") };
        db.stream("s").group_or_create(&group, Position::START).unwrap();
        attempts.store(0, Relaxed);
        tickets.push(queue(&mut db, Counted(worker(&group, n, GroupStart::New), attempts.clone())));
        assert!(attempts.load(Relaxed) == 1);
    }
    let id = db.stream("s").append([("job", "1")]).unwrap();
    let served = Vec::from_iter((0..200).filter(|&n| tickets[n].take().is_some()));
    assert_eq!(served, Vec::from_iter([0].into_iter().chain(100..200)));

    tickets
        .push(queue(&mut db, Counted(worker("group-100", 0, GroupStart::New), attempts.clone())));
    attempts.store(0, Relaxed);
    assert_eq!(db.stream("s").group("busy").ack([id]), Ok(1));
    assert_eq!(attempts.load(Relaxed), 0);
    db.stream("s").group("busy").set_position(Position::START).unwrap();
    assert!(tickets[1].take().is_some() && attempts.load(Relaxed) <= 3);

    db.stream("s").remove_group("busy").unwrap();
    assert!(tickets[2..100].iter_mut().all(|ticket| matches!(ticket.take(), Some(Err(_)))));
}

#[test]
fn a_waiter_that_cannot_be_served_does_not_block_different_requests() {
    let (mut db, clock) = keyspace();
    db.stream("s").create_group("g", Position::START).unwrap();
    let ids = [(); 2].map(|()| db.stream("s").append([("job", "1")]).unwrap());
    db.stream("s").group("g").read("dead", 2).unwrap();
    let idle = |seconds| GroupStart::IdleOrNew(seconds * SECOND);
    let mut tickets = [GroupStart::New, idle(9), idle(2), idle(9)]
        .map(|start| queue(&mut db, worker("g", 0, start)));
    let mut served = || tickets.each_mut().map(|ticket| ticket.take().is_some());
    db.stream("s").group("g").release([ids[0]], Release::Fail).unwrap();
    assert_eq!(served(), [false, true, false, false]);
    clock.set(after(2));
    db.maintain(10);
    assert_eq!(served(), [false, false, true, false]);

    let [mut far, mut near] = [Start::After(kv::stream::Id::MAX), Start::New]
        .map(|start| queue(&mut db, Read::new().stream("s", start)));
    db.stream("s").append([("job", "2")]).unwrap();
    assert_eq!(served(), [true, false, false, false]);
    assert!(far.take().is_none() && near.take().is_some());
}

#[test]
fn waited_keys_are_counted_once() {
    let (mut db, _) = keyspace();
    db.stream("s").create_group("g", Position::START).unwrap();
    let counts = |db: &Keyspace| (db.waited_keys().total, db.waited_keys().waking_on_removal);
    let _others = queue(&mut db, Read::new().stream("s", Start::New).stream("t", Start::New));
    let twice = |n| worker("g", n, GroupStart::New).stream("s", GroupStart::New);
    let [first, second] = [0, 1].map(|n| queue(&mut db, twice(n)));
    db.cancel(first);
    assert_eq!(counts(&db), (2, 1));
    db.cancel(second);
    assert_eq!(counts(&db), (2, 0));
}
