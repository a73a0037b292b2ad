//! Loading a folder that a store is writing to.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::{fs, thread};

use store::{Error, Options, SyncPolicy};
use tempfile::tempdir;

#[test]
fn a_load_has_every_earlier_commit_and_no_part_of_one_while_snapshots_come_and_go() {
    let folder = tempdir().unwrap();
    let store = Options::new().sync(SyncPolicy::Always).open(&folder).unwrap();
    let (committed, is_done) = (AtomicUsize::new(0), AtomicBool::new(false));
    let step = |db: &mut kv::Keyspace| {
        db.string("first").append("x")?;
        db.list("second").push(kv::list::End::Back, "y")
    };
    let loads = thread::scope(|threads| {
        threads.spawn(|| {
            while !is_done.load(SeqCst) {
                committed.store(store.transaction(step).unwrap(), SeqCst);
            }
        });
        let saver = threads.spawn(|| (0..40).for_each(|_| store.save().unwrap()));
        let mut loads = Vec::new();
        while loads.len() < 40 || !saver.is_finished() {
            let earlier = committed.load(SeqCst);
            let lens = store::load(&folder).map(|(mut db, recovery)| {
                ([db.string("first").len().unwrap(), db.list("second").len().unwrap()], recovery)
            });
            loads.push((earlier, lens));
        }
        is_done.store(true, SeqCst);
        loads
    });
    for (earlier, load) in loads {
        let ([first, second], recovery) = load.unwrap();
        assert!(first == second && first >= earlier, "{first} and {second} after {earlier}");
        assert!(recovery.in_use && recovery.torn_tail.is_none());
    }
}

#[test]
fn damage_is_found_in_a_folder_that_is_in_use() {
    let folder = tempdir().unwrap();
    let store = store::open(&folder).unwrap();
    store.lock().string("a").set("in the snapshot").unwrap();
    store.save().unwrap();
    let snapshot = folder.path().join("snapshot-000002");
    let mut bytes = fs::read(&snapshot).unwrap();
    bytes[50] ^= 1;
    fs::write(&snapshot, bytes).unwrap();
    assert!(matches!(store::load(&folder), Err(Error::Damaged { path, .. }) if path == snapshot));
}
