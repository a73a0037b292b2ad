//! Waiting for lists: who is served, and that no race loses or repeats an item.

use std::num::NonZeroUsize;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

use kv::list::{End, Move, Pop, PopMany};
use kv::{Db, Error, IfExists, Keyspace, Request, Ticket, Wait, Waiting};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::lists::items;
use crate::support::{Replica, SECOND, keyspace};

fn pop(key: &str) -> Pop {
    Pop::new([key], End::Front)
}

fn pop_many(key: &str, count: usize) -> PopMany {
    PopMany::new([key], End::Front, NonZeroUsize::new(count).unwrap())
}

fn relay(source: &str, destination: &str) -> Move {
    Move::new(source, End::Front, destination, End::Back)
}

fn push(db: &mut Keyspace, key: &str, items: &[&str]) -> usize {
    db.list(key).push_many(End::Back, items).unwrap()
}

#[track_caller]
fn queue<R: Request>(db: &mut Keyspace, request: R) -> Ticket<R> {
    match db.wait(request, Waker::noop()).unwrap() {
        Wait::Queued(ticket) => ticket,
        Wait::Ready(_) => panic!("the request did not have to wait"),
    }
}

fn served(ticket: &mut Ticket<Pop>) -> Option<String> {
    ticket.take().map(|popped| String::from_utf8(popped.unwrap().item).unwrap())
}

fn poll<R: Request>(future: &mut Waiting<R>, waker: &Waker) -> Poll<R::Output> {
    Pin::new(future).poll(&mut Context::from_waker(waker)).map(Result::unwrap)
}

#[test]
fn waiters_are_served_in_order_and_before_a_newcomer() {
    let (mut db, _) = keyspace();
    let mut tickets = [(); 3].map(|()| queue(&mut db, pop("l")));
    assert_eq!(push(&mut db, "l", &["a", "b"]), 2);
    assert_eq!(db.list("l").pop(End::Front), Ok(None));
    assert_eq!(tickets.each_mut().map(served), [Some("a".into()), Some("b".into()), None]);
    assert_eq!(db.waiting(), 1);
}

#[test]
fn a_waiter_on_several_keys_takes_one_item_from_the_first_that_has_one() {
    let (mut db, _) = keyspace();
    let mut ticket = queue(&mut db, Pop::new(["urgent", "routine", "urgent"], End::Front));
    db.transaction(|db| {
        Ok::<_, kv::Error>(push(db, "routine", &["r"]) + push(db, "urgent", &["u", "v"]))
    })
    .unwrap();
    assert_eq!(ticket.take().unwrap().unwrap().key, b"urgent");
    assert_eq!([items(&mut db, "urgent"), items(&mut db, "routine")], [["v"], ["r"]]);
}

#[test]
fn an_item_that_a_transaction_takes_back_serves_nobody() {
    let (mut db, _) = keyspace();
    let mut ticket = queue(&mut db, pop("l"));
    db.transaction(|db| db.list("l").push(End::Back, "a").and_then(|_| db.key("l").remove()))
        .unwrap();
    assert_eq!((served(&mut ticket), db.waiting()), (None, 1));
}

#[test]
fn a_waiter_ignores_other_types_and_is_served_by_a_rename() {
    let (mut db, _) = keyspace();
    let mut ticket = queue(&mut db, pop("l"));
    db.string("l").set("text").unwrap();
    assert_eq!(served(&mut ticket), None);
    push(&mut db, "staging", &["a"]);
    db.key("staging").rename("l", IfExists::Replace).unwrap();
    assert_eq!(served(&mut ticket).as_deref(), Some("a"));
}

#[test]
fn one_push_runs_through_a_long_chain_of_moves() {
    let (mut db, _) = keyspace();
    let hop = |n: usize| relay(&n.to_string(), &(n + 1).to_string());
    let mut tickets: Vec<_> = (0..5_000).map(|n| queue(&mut db, hop(n))).collect();
    push(&mut db, "0", &["a"]);
    assert!(tickets.iter_mut().all(|ticket| ticket.take() == Some(Ok(b"a".to_vec()))));
    assert_eq!((items(&mut db, "5000"), db.len()), (vec!["a".into()], 1));
}

#[test]
fn moves_in_a_circle_each_run_once() {
    let (mut db, _) = keyspace();
    let _tickets = [("a", "b"), ("b", "a"), ("a", "a")].map(|(a, b)| queue(&mut db, relay(a, b)));
    push(&mut db, "a", &["x"]);
    assert_eq!((items(&mut db, "a"), db.len(), db.waiting()), (vec!["x".into()], 1, 0));
}

#[test]
fn a_move_to_another_type_fails_and_leaves_the_item_to_the_next_waiter() {
    let (mut db, _) = keyspace();
    db.string("text").set("x").unwrap();
    let (mut mover, mut popper) = (queue(&mut db, relay("l", "text")), queue(&mut db, pop("l")));
    push(&mut db, "l", &["a"]);
    assert!(matches!(mover.take(), Some(Err(Error::WrongType { .. }))));
    assert_eq!(served(&mut popper).as_deref(), Some("a"));
}

#[test]
fn a_timeout_that_loses_the_race_yields_the_item() {
    let (mut db, _) = keyspace();
    let ticket = queue(&mut db, pop("l"));
    push(&mut db, "l", &["a"]);
    assert_eq!(db.cancel(ticket).unwrap().unwrap().item, b"a");
    assert!(db.is_empty());
}

#[test]
fn abandoned_items_return_in_order_with_their_deadline() {
    let (mut db, _) = keyspace();
    let ticket = queue(&mut db, pop_many("l", 5));
    db.transaction(|db| (push(db, "l", &["a", "b", "c"]), db.key("l").expire(SECOND)).1).unwrap();
    assert!(db.is_empty());
    db.abandon(ticket).unwrap();
    assert_eq!(items(&mut db, "l"), ["a", "b", "c"]);
    assert_eq!(db.key("l").time_to_live(), Some(SECOND));
}

#[test]
fn an_abandoned_move_is_undone_only_while_that_is_safe() {
    let after = |meanwhile: fn(&mut Keyspace)| {
        let (mut db, _) = keyspace();
        let ticket = queue(&mut db, relay("from", "to"));
        push(&mut db, "from", &["a"]);
        meanwhile(&mut db);
        let _ = db.abandon(ticket);
        ["from", "to"].map(|key| db.list(key).len().ok())
    };
    assert_eq!(after(|_| ()), [Some(1), Some(0)]);
    assert_eq!(after(|db| drop(db.list("to").pop(End::Back))), [Some(0), Some(0)]);
    assert_eq!(after(|db| db.string("from").set("text").unwrap()), [None, Some(1)]);
}

#[test]
fn a_dropped_future_passes_its_item_to_the_next_and_wakes_it_once() {
    #[derive(Default)]
    struct Wakes(AtomicUsize);

    impl Wake for Wakes {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, SeqCst);
        }
    }

    let (db, wakes) = (Db::new(), Arc::<Wakes>::default());
    let waker = Waker::from(wakes.clone());
    let (mut first, mut second) = (db.wait_async(pop("l")), db.wait_async(pop("l")));
    assert!(poll(&mut first, Waker::noop()).is_pending() && poll(&mut second, &waker).is_pending());

    push(&mut db.lock(), "l", &["a"]);
    assert_eq!(wakes.0.load(SeqCst), 0);
    drop(first);
    assert_eq!(wakes.0.load(SeqCst), 1);
    assert_eq!(poll(&mut second, &waker).map(|popped| popped.item), Poll::Ready(b"a".to_vec()));
    drop(second);
    assert!(db.lock().is_empty());
}

#[test]
fn a_thread_that_times_out_leaves_the_queue() {
    let db = Db::new();
    assert_eq!(db.wait_timeout(pop("l"), Duration::from_millis(1)), Ok(None));
    assert_eq!(db.lock().waiting(), 0);
    push(&mut db.lock(), "l", &["a"]);
    assert_eq!(db.wait_timeout(pop("l"), Duration::ZERO).unwrap().unwrap().item, b"a");
}

fn assert_each_once(mut received: Vec<Vec<u8>>, count: usize) {
    let mut sent: Vec<_> = (0..count).map(|n| n.to_string().into_bytes()).collect();
    sent.sort();
    received.sort();
    assert!(received == sent, "sent {count} items, and received {}", received.len());
}

/// Every order of arriving, being served, collecting, timing out and leaving, without threads.
#[test]
fn no_interleaving_of_waiters_loses_or_repeats_an_item() {
    enum Waiter {
        Pop(Ticket<PopMany>),
        Move(Ticket<Move>),
    }

    let (mut db, _) = keyspace();
    let replica = Replica::follow(&mut db);
    let mut rng = SmallRng::seed_from_u64(5);
    let (mut waiters, mut received, mut sent) = (Vec::new(), Vec::new(), 0);
    for _ in 0..20_000 {
        let [key, other] = [(); 2].map(|()| ["a", "b"][rng.random_range(0..2)]);
        match rng.random_range(0..10) {
            0..2 => {
                let batch = sent..sent + rng.random_range(1..3);
                sent = batch.end;
                db.list(key).push_many(End::Back, batch.map(|n| n.to_string())).unwrap();
            }
            2..5 => match db.wait(pop_many(key, 2), Waker::noop()).unwrap() {
                Wait::Ready(batch) => received.extend(batch.items),
                Wait::Queued(ticket) => waiters.push(Waiter::Pop(ticket)),
            },
            5 => match db.wait(relay(key, other), Waker::noop()).unwrap() {
                Wait::Ready(_) => {}
                Wait::Queued(ticket) => waiters.push(Waiter::Move(ticket)),
            },
            _ if waiters.is_empty() => {}
            step => match waiters.swap_remove(rng.random_range(0..waiters.len())) {
                Waiter::Pop(ticket) if step % 2 == 0 => db.abandon(ticket).unwrap(),
                Waiter::Move(ticket) if step % 2 == 0 => db.abandon(ticket).unwrap(),
                Waiter::Pop(ticket) => {
                    received.extend(db.cancel(ticket).into_iter().flat_map(|b| b.unwrap().items));
                }
                Waiter::Move(ticket) => drop(db.cancel(ticket)),
            },
        }
        replica.assert_matches(&db);
    }
    for waiter in waiters {
        match waiter {
            Waiter::Pop(ticket) => db.abandon(ticket).unwrap(),
            Waiter::Move(ticket) => db.abandon(ticket).unwrap(),
        }
    }
    for key in ["a", "b"] {
        received.extend(db.list(key).pop_many(End::Front, usize::MAX).unwrap());
    }
    assert_eq!(db.waiting(), 0);
    assert_each_once(received, sent);
}

/// Pushes items while four threads call `receive` over and over. Each push waits for someone to be
/// in the queue, so that it races with that waiter's leaving.
fn race(receive: impl Fn(&Db, &mut SmallRng) -> Vec<Vec<u8>> + Sync) {
    const COUNT: usize = 1_000;
    let (db, done) = (Db::new(), AtomicBool::new(false));
    let mut received = thread::scope(|threads| {
        let consume = |seed| {
            let (db, done, receive) = (&db, &done, &receive);
            threads.spawn(move || {
                let (mut rng, mut received) = (SmallRng::seed_from_u64(seed), Vec::new());
                while !done.load(SeqCst) {
                    received.extend(receive(db, &mut rng));
                }
                received
            })
        };
        let consumers = [1, 2, 3, 4].map(consume);
        for n in 0..COUNT {
            while db.lock().waiting() == 0 && db.lock().list("l").is_empty().unwrap() {
                thread::sleep(Duration::from_micros(1));
            }
            db.lock().list("l").push(End::Back, n.to_string()).unwrap();
            thread::sleep(Duration::from_micros(1));
        }
        done.store(true, SeqCst);
        consumers.map(|consumer| consumer.join().unwrap()).concat()
    });
    let mut db = db.lock();
    received.extend(db.list("l").pop_many(End::Front, usize::MAX).unwrap());
    assert_eq!((db.waiting(), db.len()), (0, 0));
    assert_each_once(received, COUNT);
}

fn moment(rng: &mut SmallRng) -> Duration {
    Duration::from_micros(rng.random_range(0..100))
}

/// Polls a future, and after a moment either polls it again or drops it unread.
fn fickle<R: Request>(db: &Db, request: R, rng: &mut SmallRng) -> Option<R::Output> {
    let mut future = db.wait_async(request);
    loop {
        if let Poll::Ready(output) = poll(&mut future, Waker::noop()) {
            return Some(output);
        }
        thread::sleep(moment(rng));
        if rng.random() {
            return None;
        }
    }
}

#[test]
fn timeouts_that_race_with_pushes_deliver_each_item_once() {
    race(|db, rng| {
        let popped = db.wait_timeout(pop("l"), moment(rng)).unwrap();
        popped.into_iter().map(|popped| popped.item).collect()
    });
}

#[test]
fn dropped_futures_that_race_with_pushes_deliver_each_item_once() {
    race(|db, rng| fickle(db, pop_many("l", 3), rng).map_or(Vec::new(), |batch| batch.items));
}

#[test]
fn dropped_moves_that_race_with_pushes_strand_no_item() {
    race(|db, rng| {
        let Some(item) = fickle(db, relay("l", "working"), rng) else { return Vec::new() };
        assert_eq!(db.lock().list("working").remove_matches(&item, End::Back, 1), Ok(1));
        vec![item]
    });
}
