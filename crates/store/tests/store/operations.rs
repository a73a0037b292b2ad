//! Writes that are logged as an operation on other keys.

use std::thread;
use std::time::{Duration, Instant};

use kv::set::Operation;
use kv::{DatabaseId, IfExists};
use store::{Options, Store};
use tempfile::tempdir;

fn fill(store: &Store) {
    let items = Vec::from_iter((0..10_000).map(|n| format!("item:{n}")));
    let mut db = store.lock();
    db.list("list").push_many(kv::list::End::Back, &items).unwrap();
    db.set("set").insert_many(&items).unwrap();
    db.hll("sketch").insert_many(&items).unwrap();
}

#[test]
fn a_copy_or_a_combination_of_long_values_logs_a_few_bytes_and_is_read_back() {
    let folder = tempdir().unwrap();
    let store = store::open(&folder).unwrap();
    fill(&store);
    let before = store.status().log_bytes;
    let mut db = store.lock();
    db.key("list").copy_to(DatabaseId::new(1).unwrap(), "copy", IfExists::Keep).unwrap();
    db.set("union").combine(Operation::Union, &["set", "missing"]).unwrap();
    db.hll("sketch").merge(&["sketch"]).unwrap();
    assert!(store.status().log_bytes - before < 3 * 50);

    db.key("list").remove().unwrap();
    db.set("set").remove("item:7").unwrap();
    let expected = db.snapshot();
    drop(db);
    drop(store);
    assert!(store::open(&folder).unwrap().lock().snapshot() == expected);
}

#[test]
fn a_short_log_that_would_take_long_to_replay_is_compacted() {
    let folder = tempdir().unwrap();
    let store = Options::new().compact_after(1 << 20).open(&folder).unwrap();
    fill(&store);
    while store.lock().recomputation_bytes() < 1 << 20 {
        let mut db = store.lock();
        db.set("ten").insert_many((0..10).map(|n| format!("item:{n}"))).unwrap();
        db.set("common").combine(Operation::Intersection, &["set", "ten"]).unwrap();
    }
    let deadline = Instant::now() + Duration::from_secs(30);
    while store.status().saves == 0 {
        assert!(Instant::now() < deadline && store.status().log_bytes < 1 << 19);
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_copy_counts_towards_the_next_snapshot_also_after_reopening() {
    let (folder, len) = (tempdir().unwrap(), 1_u64 << 20);
    let store = store::open(&folder).unwrap();
    let mut db = store.lock();
    db.string("long").set(vec![b'x'; len as usize]).unwrap();
    db.key("long").copy_to(DatabaseId::new(1).unwrap(), "copy", IfExists::Keep).unwrap();
    assert!(db.recomputation_bytes() >= len / 128);
    drop(db);
    drop(store);
    assert!(store::open(&folder).unwrap().lock().recomputation_bytes() >= len / 128);
}
