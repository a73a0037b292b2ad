//! A disk that fills up or fails, and then works again.

use std::task::Waker;
use std::thread;
use std::time::Duration;

use kv::list::{End, Pop};
use kv::{Error, Keyspace, Wait};

use super::memory::{Fault, Memory, Survives};
use super::{NEVER, open, step, steps};
use crate::folder::Folder;
use crate::{Store, SyncPolicy};

fn wait_until_writable(store: &Store) {
    while store.lock().check_writable().is_err() {
        thread::sleep(Duration::from_millis(5));
    }
}

fn open_on_disk_of(bytes: usize, policy: SyncPolicy) -> (Memory, Store) {
    let folder = Memory::default();
    folder.set_capacity(Some(bytes));
    let store = open(&folder, policy).unwrap();
    (folder, store)
}

fn reopened(folder: &Memory, survives: Survives) -> kv::Snapshot {
    open(&folder.after_crash(survives), NEVER).unwrap().lock().snapshot()
}

#[test]
fn writes_are_refused_before_the_disk_is_full_and_resume_by_themselves() {
    for policy in [SyncPolicy::Always, SyncPolicy::EverySecond, NEVER] {
        let (folder, store) = open_on_disk_of(10 << 10, policy);
        let acknowledged = (0..).take_while(|_| store.transaction(step).is_ok()).count();
        assert!(matches!(store.transaction(step), Err(Error::Log(_))));
        assert!(acknowledged > 10 && steps(&store) == acknowledged);
        assert!(store.status().log_failure.is_some() && store.sync().is_ok());

        folder.set_capacity(None);
        wait_until_writable(&store);
        assert_eq!(store.transaction(step), Ok(acknowledged + 1));
        assert!(reopened(&folder, Survives::Everything) == store.lock().snapshot());
    }
}

#[test]
fn a_write_that_outgrows_the_room_is_kept_and_stored_later() {
    let (folder, store) = open_on_disk_of(20 << 10, SyncPolicy::Always);
    let long = vec![1; 50 << 10];
    assert!(matches!(store.lock().string("long").set(&long), Err(Error::Unstored(_))));
    assert!(matches!(store.lock().key("long").remove(), Err(Error::Log(_))));
    assert!(matches!(store.lock().commit(), Err(Error::Unstored(_))));
    assert!(store.sync().is_err() && store.save().is_err());
    assert_eq!(store.lock().string("long").len(), Ok(long.len()));

    folder.set_capacity(None);
    store.sync().unwrap();
    assert_eq!(store.lock().commit(), Ok(()));
    assert!(reopened(&folder, Survives::Nothing) == store.lock().snapshot());
}

#[test]
fn a_waiter_gets_its_item_once_that_is_stored_or_else_gives_it_back() {
    let (folder, store) = open_on_disk_of(20 << 10, NEVER);
    let [mut patient, impatient] = [(); 2].map(|()| {
        let wait = store.lock().wait(Pop::new(["jobs"], End::Front), Waker::noop());
        let Ok(Wait::Queued(ticket)) = wait else { panic!() };
        ticket
    });
    let jobs = [vec![1; 50 << 10], vec![2; 10]];
    let pushed = store.lock().list("jobs").push_many(End::Back, &jobs);
    assert!(matches!(pushed, Err(Error::Unstored(_))) && patient.take().is_none());
    assert!(matches!(store.lock().abandon(impatient), Err(Error::Unstored(_))));

    folder.set_capacity(None);
    store.sync().unwrap();
    store.lock().commit().unwrap();
    assert!(matches!(patient.take(), Some(Ok(_))));
    assert_eq!(store.lock().list("jobs").len(), Ok(1));
    assert!(reopened(&folder, Survives::Nothing) == store.lock().snapshot());
}

#[test]
fn a_snapshot_that_does_not_fit_leaves_the_store_writable() {
    let (folder, store) = open_on_disk_of(200 << 10, NEVER);
    (0..120).for_each(|n| store.lock().string([n]).set([n; 1000]).unwrap());
    assert!(store.save().is_err());
    wait_until_writable(&store);
    store.transaction(step).unwrap();
    assert!(reopened(&folder, Survives::Everything) == store.lock().snapshot());
}

#[test]
fn a_snapshot_recovers_from_a_failed_sync() {
    let folder = Memory::default();
    let store = open(&folder, NEVER).unwrap();
    store.transaction(step).unwrap();
    // There is room for a new log, but not for the snapshot.
    store.lock().string("long").set([1; 5000]).unwrap();
    folder.set_capacity(Some((1 << 20) + (9 << 10)));
    folder.fail_at(0, Fault::Once);
    assert!(store.sync().is_err() && store.sync().is_err());
    assert!((0..5).all(|_| store.save().is_err()));
    assert!(folder.list().unwrap().iter().filter(|name| name.starts_with("log")).count() == 2);

    folder.set_capacity(None);
    wait_until_writable(&store);
    assert_eq!(store.transaction(step), Ok(2));
    store.sync().unwrap();
    assert!(reopened(&folder, Survives::Nothing) == store.lock().snapshot());
}

#[test]
fn a_commit_that_is_far_longer_than_the_data_is_stored_as_a_snapshot() {
    for writes in [10, 50] {
        let (folder, store) = open_on_disk_of(16 << 20, NEVER);
        store.lock().string("long").set(vec![1; 2 << 20]).unwrap();
        let written = store.transaction(|db| {
            (0..writes).try_for_each(|byte| db.string("other").set(vec![byte; 2 << 20]))
        });
        assert!(matches!(written, Err(Error::Unstored(_))));
        wait_until_writable(&store);
        assert!(reopened(&folder, Survives::Nothing) == store.lock().snapshot());
    }
}

#[test]
fn a_snapshot_can_use_the_space_that_the_log_had_preallocated() {
    let (_, store) = open_on_disk_of(800 << 10, NEVER);
    store.lock().string("key").set([1; 7000]).unwrap();
    while store.lock().string("key").set([2; 1000]).is_ok() {}
    store.save().unwrap();
    assert_eq!(store.transaction(step), Ok(1));
}

#[test]
fn what_a_pop_took_reaches_its_caller_though_the_log_fails() {
    type Take = fn(&mut Keyspace) -> kv::Result<Option<Vec<u8>>>;
    let pops: [Take; 6] = [
        |db| db.list("list").pop(End::Front),
        |db| Ok(db.list("list").pop_many(End::Back, 5)?.pop()),
        |db| db.transaction(|db| db.list("list").pop(End::Front)),
        |db| db.set("set").pop(),
        |db| Ok(db.zset("zset").pop(kv::zset::End::Lowest)?.map(|(member, _)| member)),
        |db| db.hash("hash").take("field"),
    ];
    for pop in pops {
        let folder = Memory::default();
        let store = open(&folder, NEVER).unwrap();
        let mut db = store.lock();
        db.list("list").push(End::Back, "item").unwrap();
        db.set("set").insert("item").unwrap();
        db.zset("zset").insert("item", 1.0).unwrap();
        db.hash("hash").insert("field", "item").unwrap();
        folder.fail_at(0, Fault::Forever);
        assert_eq!(pop(&mut db), Ok(Some("item".into())));
        assert!(matches!(db.commit(), Err(Error::Unstored(_))));
    }
}
