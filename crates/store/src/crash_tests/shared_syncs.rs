//! Under `Always`, with a disk whose syncs wait until the test lets them go.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

use kv::list::{End, Pop};
use kv::{Error, Keyspace, Wait};

use super::memory::{Fault, Memory, Survives};
use super::{NEVER, open, step, steps};
use crate::layout::Generation;
use crate::log::{Segment, Tail, Writer};
use crate::{Store, SyncPolicy};

fn always() -> (Memory, Store) {
    let folder = Memory::default();
    let store = open(&folder, SyncPolicy::Always).unwrap();
    (folder, store)
}

fn after_power_cut(folder: &Memory) -> Store {
    open(&folder.after_crash(Survives::Nothing), NEVER).unwrap()
}

fn until(condition: impl Fn() -> bool) {
    while !condition() {
        thread::sleep(Duration::from_millis(1));
    }
}

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

#[test]
fn writers_share_a_sync_and_readers_do_not_wait_for_it() {
    let (folder, store) = always();
    let (syncs, held) = (folder.syncs(), folder.hold_syncs());
    thread::scope(|threads| {
        let writers = Vec::from_iter((0..8).map(|n| {
            let store = &store;
            threads.spawn(move || match n % 2 {
                0 => store.transaction(step).map(drop),
                _ => store.lock().transaction(step).map(drop),
            })
        }));
        until(|| store.read().string("second").len() == Ok(8));
        assert!(!writers.iter().any(|writer| writer.is_finished()));
        drop(held);
        writers.into_iter().for_each(|writer| writer.join().unwrap().unwrap());
    });
    assert!(folder.syncs() - syncs <= 2);
    assert_eq!(steps(&after_power_cut(&folder)), 8);
}

#[test]
fn whatever_has_returned_is_on_disk_while_snapshots_are_taken() {
    let (folder, store) = always();
    thread::scope(|threads| {
        threads.spawn(|| (0..5).for_each(|_| store.save().unwrap()));
        for _ in 0..4 {
            threads.spawn(|| {
                for _ in 0..10 {
                    let made = store.lock().transaction(step).unwrap();
                    assert!(steps(&after_power_cut(&folder)) >= made);
                }
            });
        }
    });
}

#[test]
fn futures_are_woken_by_the_sync_and_do_not_block() {
    let (folder, store) = always();
    let (held, flag) = (folder.hold_syncs(), Arc::new(Flag::default()));
    let waker = Waker::from(flag.clone());
    let context = &mut Context::from_waker(&waker);
    let mut push = pin!(store.transaction_async(|db| db.list("jobs").push(End::Back, "job")));
    let mut look = pin!(store.transaction_async(|db| db.list("jobs").len()));
    let mut pop = pin!(store.wait_async(Pop::new(["jobs"], End::Front)));
    assert!(push.as_mut().poll(context).is_pending());
    assert!(look.as_mut().poll(context).is_pending());
    assert!(pop.as_mut().poll(context).is_pending());
    drop(held);
    until(|| flag.0.load(SeqCst));
    assert_eq!([push.poll(context), look.poll(context)], [Poll::Ready(Ok(1)), Poll::Ready(Ok(1))]);
    store.sync().unwrap();
    assert!(matches!(pop.poll(context), Poll::Ready(Ok(popped)) if popped.item == b"job"));
}

#[test]
fn a_write_that_changes_nothing_waits_for_the_sync_of_earlier_ones() {
    let (folder, store) = always();
    let context = &mut Context::from_waker(Waker::noop());
    let held = folder.hold_syncs();
    let mut first = pin!(store.transaction_async(|db| db.set("paid").insert("ann")));
    let mut repeated = pin!(store.transaction_async(|db| db.set("paid").insert("ann")));
    let mut refused = pin!(store.transaction_async(|db| db.list("paid").len()));
    assert!(first.as_mut().poll(context).is_pending());
    assert!(repeated.as_mut().poll(context).is_pending());
    assert!(refused.as_mut().poll(context).is_pending());

    folder.fail_at(0, Fault::Forever);
    drop(held);
    assert!(store.sync().is_err());
    assert!(matches!(first.poll(context), Poll::Ready(Err(Error::Unstored(_)))));
    assert!(matches!(repeated.poll(context), Poll::Ready(Err(Error::Unstored(_)))));
    assert!(matches!(refused.poll(context), Poll::Ready(Err(Error::WrongType { .. }))));
}

#[test]
fn a_keyspace_with_one_owner_waits_for_the_sync_in_the_write() {
    let folder = Memory::default();
    let segment = Segment::create(&folder, Generation::FIRST).unwrap();
    let mut keyspace = Keyspace::new();
    keyspace
        .attach_log(Writer::new(Arc::new(Tail::new(None, segment, SyncPolicy::Always))))
        .unwrap();
    keyspace.transaction(step).unwrap();
    assert_eq!(steps(&after_power_cut(&folder)), 1);
}

#[test]
fn a_waiter_gets_its_result_only_after_the_sync() {
    let (folder, store) = always();
    let flag = Arc::new(Flag::default());
    let wait = store.lock().wait(Pop::new(["jobs"], End::Front), &flag.clone().into());
    let Ok(Wait::Queued(mut ticket)) = wait else { panic!() };
    let held = folder.hold_syncs();
    let mut db = store.lock();
    db.list("jobs").push_many(End::Back, ["first", "second"]).unwrap();
    drop(db.unlock());
    assert!(ticket.take().is_none() && !flag.0.load(SeqCst));
    drop(held);
    until(|| flag.0.load(SeqCst));
    assert_eq!(ticket.take().unwrap().unwrap().item, b"first");
    assert_eq!(after_power_cut(&folder).lock().list("jobs").len(), Ok(1));
}

#[test]
fn a_failed_sync_is_returned_where_it_can_be_and_else_waited_out() {
    let (folder, store) = always();
    let held = folder.hold_syncs();
    let (returned, returns) = mpsc::channel();
    thread::scope(|threads| {
        threads.spawn(|| {
            let made = store.lock().transaction(step);
            returned.send(made).unwrap();
        });
        until(|| steps(&store) == 1);
        let transaction = threads.spawn(|| store.transaction(step));
        until(|| steps(&store) == 2);
        let mut db = store.lock();
        step(&mut db).unwrap();
        let commit = db.unlock();

        folder.fail_at(0, Fault::Forever);
        drop(held);
        assert!(matches!(commit.wait(), Err(Error::Unstored(_))));
        assert!(matches!(transaction.join().unwrap(), Err(Error::Unstored(_))));
        assert!(matches!(store.lock().transaction(step), Err(Error::Log(_))));
        assert!(returns.try_recv().is_err());

        // The only fault is now one that never comes.
        folder.fail_at(1 << 30, Fault::Once);
        store.sync().unwrap();
        assert_eq!(returns.recv(), Ok(Ok(1)));
        assert_eq!(steps(&after_power_cut(&folder)), 3);
    });
}
