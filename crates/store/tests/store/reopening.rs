//! What is written comes back.

use std::thread;
use std::time::Duration;

use kv::stream::{Claim, GroupView, Id, Position};
use kv::{DatabaseId, Keyspace, ManualClock, Timestamp};
use store::{Error, Options};
use tempfile::tempdir;

use crate::files;

#[test]
fn writes_from_several_threads_survive_snapshots_taken_meanwhile() {
    let folder = tempdir().unwrap();
    let store = store::open(&folder).unwrap();
    thread::scope(|threads| {
        for index in 0..2 {
            let db = store.database(DatabaseId::new(index).unwrap());
            threads.spawn(move || {
                for n in 0..5000 {
                    db.lock().string((n % 1500).to_string()).append("x").unwrap();
                }
            });
        }
        (0..5).for_each(|_| store.save().unwrap());
    });
    let before = store.lock().snapshot();
    drop(store);
    assert!(store::open(&folder).unwrap().lock().snapshot() == before);
    assert_eq!(Vec::from_iter(files(&folder).into_keys()), ["log-000006", "snapshot-000006"]);
}

#[test]
fn a_key_that_was_written_before_its_deadline_keeps_its_later_one() {
    let (folder, clock) = (tempdir().unwrap(), ManualClock::new(Timestamp::from_millis(1000)));
    let open = || Options::new().clock(clock.clone()).open(&folder).unwrap();
    let store = open();
    for key in ["extended", "expired"] {
        store.lock().string(key).set_expiring("1", Duration::from_secs(1)).unwrap();
    }
    store.save().unwrap();
    store.lock().key("extended").expire(Duration::from_secs(60)).unwrap();
    drop(store);

    clock.advance(Duration::from_secs(10));
    let store = open();
    assert_eq!(store.lock().key("extended").time_to_live(), Some(Duration::from_secs(50)));
    assert!(!store.lock().key("expired").exists());
}

#[test]
fn collections_take_the_settings_that_the_folder_is_opened_with() {
    let mut config = kv::Config::default();
    config.sorted_set = kv::zset::Config::pinned(kv::zset::Encoding::Classic);
    config.hash = config.hash.with_max_packed_len(0);
    config.set = config.set.with_max_packed_len(1000);
    config.stream = config.stream.with_max_block_entries(7);
    let folder = tempdir().unwrap();
    let open = || Options::new().config(config.clone()).open(&folder).unwrap();
    let keys = ["zset", "hash", "set", "stream"];

    let store = open();
    let mut db = store.lock();
    db.zset("zset").insert("a", 1.0).unwrap();
    db.hash("hash").insert("a", "1").unwrap();
    db.set("set").insert_many((0..500).map(|n| format!("m{n}"))).unwrap();
    db.key("stream")
        .set(kv::stream::Stream::with_config(config.stream), kv::Expiry::Never)
        .unwrap();
    drop(db);
    store.save().unwrap();
    for key in keys {
        let (database, logged) = (DatabaseId::default(), format!("logged {key}"));
        store.lock().key(key).copy_to(database, logged, kv::IfExists::Keep).unwrap();
    }
    drop(store);

    let store = open();
    let mut db = store.lock();
    for prefix in ["", "logged "] {
        let [zset, hash, set, stream] = keys.map(|key| format!("{prefix}{key}"));
        let encodings = [zset, hash, set].map(|key| db.key(&key).get().unwrap().encoding_name());
        assert_eq!(encodings, ["skiplist", "hashtable", "packed"]);
        assert_eq!(db.stream(&stream).read().unwrap().unwrap().config(), config.stream);
    }
}

#[test]
fn a_growing_log_is_compacted() {
    let folder = tempdir().unwrap();
    let store = Options::new().compact_after(10_000).open(&folder).unwrap();
    for _ in 0..1000 {
        store.lock().string("n").increment(1).unwrap();
    }
    while store.status().log_bytes > 10_000 || store.status().saving {
        thread::sleep(Duration::from_millis(10));
    }
    drop(store);
    assert!(files(&folder).values().map(Vec::len).sum::<usize>() < 10_500);
    assert_eq!(store::open(&folder).unwrap().lock().string("n").increment(0), Ok(1000));
}

#[test]
fn a_snapshot_that_was_asked_for_is_finished_before_closing() {
    let folder = tempdir().unwrap();
    store::open(&folder).unwrap().save_in_background();
    assert!(files(&folder).contains_key("snapshot-000002"));
}

#[test]
fn a_snapshot_in_the_middle_of_a_batch_has_each_write_once() {
    let folder = tempdir().unwrap();
    let store = store::open(&folder).unwrap();
    let work = |db: &mut kv::Keyspace| {
        db.string("log").append("before ").unwrap();
        assert!(store.save_locked(db).unwrap());
        assert!(db.transaction(|db| Ok::<_, kv::Error>(store.save_locked(db).is_err())).unwrap());
        db.string("log").append("after").unwrap();
    };
    store.lock().batch(work).unwrap();
    assert!(matches!(store.save_locked(&mut kv::Keyspace::new()), Err(Error::OtherKeyspace)));
    drop(store);
    assert_eq!(
        *store::load(&folder).unwrap().0.string("log").get().unwrap().unwrap(),
        *b"before after"
    );
}

#[test]
fn a_folder_is_open_in_one_place_at_a_time() {
    let folder = tempdir().unwrap();
    let store = store::open(&folder).unwrap();
    assert!(matches!(store::open(&folder), Err(Error::InUse { .. })));

    let db = kv::Db::clone(&store);
    drop(store);
    let refusal = db.lock().string("a").set("1").unwrap_err();
    assert!(refusal.to_string().ends_with("the store is closed"));
    assert!(db.lock().is_empty());
    assert!(store::open(&folder).unwrap().lock().is_empty());
}

#[test]
#[cfg(unix)]
fn a_store_stays_with_its_folder_when_another_takes_its_name() {
    let parent = tempdir().unwrap();
    let [data, old, backup] = ["data", "old", "backup"].map(|name| parent.path().join(name));
    store::open(&backup).unwrap().lock().string("backed up").set("1").unwrap();
    let before = files(&backup);

    let store = store::open(&data).unwrap();
    std::fs::rename(&data, &old).unwrap();
    std::fs::rename(&backup, &data).unwrap();
    store.lock().string("live").set("1").unwrap();
    store.save().unwrap();
    drop(store);
    assert_eq!(files(&data), before);
    assert!(store::load(&old).unwrap().0.key("live").exists());
}

#[test]
fn a_consumer_whose_poll_found_nothing_keeps_the_time_that_it_was_seen() {
    let (folder, clock) = (tempdir().unwrap(), ManualClock::new(Timestamp::from_millis(1000)));
    let store = Options::new().clock(clock.clone()).open(&folder).unwrap();
    let db = store.database(DatabaseId::new(3).unwrap());
    let poll = || db.lock().stream("jobs").group("workers").read("ann", 1).unwrap().len();
    db.lock().stream("jobs").append([("job", "1")]).unwrap();
    db.lock().stream("jobs").create_group("workers", Position::START).unwrap();
    assert_eq!(poll(), 1);
    let log_bytes = store.status().log_bytes;
    clock.advance(Duration::from_secs(60));
    assert_eq!((poll(), store.status().log_bytes), (0, log_bytes));
    drop(store);

    let (mut db, _) = store::load(&folder).unwrap();
    db.select(DatabaseId::new(3).unwrap());
    let ann = db.stream("jobs").group("workers").get().unwrap().consumer("ann").unwrap();
    assert_eq!((ann.seen_at(), ann.active_at()), (61_000, Some(1000)));
}

#[test]
fn a_poll_that_changes_pending_entries_logs_the_consumers_times() {
    type Poll = fn(&mut GroupView<'_>) -> kv::Result<()>;
    const KEPT: Id = Id::new(1000, 0);
    const DELETED: Id = Id::new(1000, 1);
    let polls: [Poll; 5] = [
        |group| group.read_history("ann", .., 9).map(drop),
        |group| group.claim("ann", [KEPT], Claim::default()).map(drop),
        |group| group.claim("ann", [DELETED], Claim::default()).map(drop),
        |group| group.auto_claim("ann", DELETED, 9, Claim::default()).map(drop),
        |group| group.reclaim("ann", Duration::ZERO, 9).map(drop),
    ];
    let times = |db: &mut Keyspace| {
        let ann = db.stream("jobs").group("workers").get().unwrap().consumer("ann").unwrap();
        (ann.seen_at(), ann.active_at())
    };
    for (index, poll) in polls.into_iter().enumerate() {
        let (folder, clock) = (tempdir().unwrap(), ManualClock::new(Timestamp::from_millis(1000)));
        let store = Options::new().clock(clock.clone()).open(&folder).unwrap();
        let before = store.transaction(|db| {
            db.stream("jobs").append([("job", "1")])?;
            db.stream("jobs").append([("job", "2")])?;
            db.stream("jobs").create_group("workers", Position::START)?;
            db.stream("jobs").group("workers").read("ann", 2)?;
            db.stream("jobs").delete(DELETED)
        });
        assert_eq!(before, Ok(true));
        clock.advance(Duration::from_secs(60));
        poll(&mut store.lock().stream("jobs").group("workers")).unwrap();

        // The store is still open, so this reads what a crash would leave.
        let logged = times(&mut store::load(&folder).unwrap().0);
        assert_eq!((logged.0, logged), (61_000, times(&mut store.lock())), "poll {index}");
    }
}

#[test]
fn a_failed_rewrite_leaves_no_trace() {
    let parent = tempdir().unwrap();
    let fail = |db: &mut kv::Keyspace| -> Result<(), Error> {
        db.string("a").set("text")?;
        Ok(db.string("a").increment(1).map(drop)?)
    };
    assert!(store::rewrite(parent.path().join("new"), fail).is_err());
    assert!(files(&parent).is_empty());

    store::open(&parent).unwrap().lock().string("b").set("1").unwrap();
    let before = files(&parent);
    assert!(store::rewrite(&parent, fail).is_err());
    assert_eq!(files(&parent), before);
}

#[test]
fn no_snapshot_stores_the_writes_of_an_abandoned_log() {
    let folder = tempdir().unwrap();
    let store = store::open(&folder).unwrap();
    store.lock().string("kept").set("1").unwrap();
    let abandoned = store.lock().transaction_without_rollback(|keyspace| {
        keyspace.string("half").set("1")?;
        keyspace.abandon_log(std::io::Error::other("stopped"));
        keyspace.string("more").set("1")
    });
    assert!(matches!(abandoned, Err(kv::Error::Log(_))));
    assert!(matches!(store.save(), Err(Error::Keyspace(kv::Error::Log(_)))));
    drop(store);
    let store = store::open(&folder).unwrap();
    let exists = ["kept", "half", "more"].map(|key| store.lock().key(key).exists());
    assert_eq!(exists, [true, false, false]);
}
