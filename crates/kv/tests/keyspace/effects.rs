//! Effects, logs, transactions and snapshots.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};

use kv::quicklist::QuickList;
use kv::{Change, DatabaseId, Db, Effect, Error, Expiry, IfExists, Log, Timestamp};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::support::{FullDisk, OTHER, Replica, SECOND, keyspace, text};

#[test]
fn replaying_effects_later_rebuilds_the_keyspace() {
    let (mut db, clock) = keyspace();
    let replica = Replica::follow(&mut db);
    let mut rng = SmallRng::seed_from_u64(7);
    for _ in 0..5000 {
        let [key, other] = [(); 2].map(|()| [rng.random_range(b'a'..b'f')]);
        let [here, there] = [(); 2].map(|()| DatabaseId::new(rng.random_range(0..2)).unwrap());
        let value = vec![b'1'; [0, 1, 5, 2000][rng.random_range(0..4)]];
        let expiry = [Expiry::Never, Expiry::Keep, SECOND.into(), std::time::Duration::ZERO.into()]
            [rng.random_range(0..4)];
        db.select(here);
        // Refusals are part of the test: they must have no effect.
        let _ = match rng.random_range(0..50) {
            0..15 => db.string(key).set_expiring(value, expiry),
            15..20 => db.string(key).append(value).map(drop),
            20..24 => db.string(key).write_at(rng.random_range(0..9), value).map(drop),
            24..28 => db.string(key).increment(3).map(drop),
            28..34 => db.key(key).expire(expiry).map(drop),
            34..37 => db.key(key).move_to(there, other, IfExists::Replace).map(drop),
            37..40 => db.key(key).copy_to(there, other, IfExists::Keep).map(drop),
            40..42 => db.key(key).remove().map(drop),
            42 => db.swap(here, there),
            43 => db.clear(),
            _ => {
                clock.advance(SECOND / 2);
                db.maintain(1);
                Ok(())
            }
        };
        replica.assert_matches(&db);
    }
    assert!(db.stats().expired_keys > 50);
}

#[test]
fn a_transaction_is_committed_once() {
    struct Counter(usize, Sender<usize>);

    impl Log for Counter {
        fn record(&mut self, _: &Effect<'_>) {
            self.0 += 1;
        }

        fn commit(&mut self) -> io::Result<()> {
            self.1.send(std::mem::take(&mut self.0)).map_err(io::Error::other)
        }
    }

    let (mut db, _) = keyspace();
    let (sender, commits) = mpsc::channel();
    db.attach_log(Counter(0, sender)).unwrap();
    db.transaction(|db| {
        db.string("a").set("1")?;
        db.string_set_many([("b", "2"), ("c", "3")], Expiry::Never)
    })
    .unwrap();
    db.key("missing").remove().unwrap();
    db.string("a").increment(1).unwrap();
    assert_eq!(commits.try_iter().collect::<Vec<_>>(), [3, 1]);
}

#[test]
fn after_the_log_fails_writes_are_refused_and_reads_go_on() {
    let (mut db, _) = keyspace();
    db.string("a").set("1").unwrap();
    db.attach_log(FullDisk).unwrap();
    let Err(Error::Unstored(cause)) = db.string("b").set("2") else { panic!() };
    assert_eq!(cause.cause().kind(), io::ErrorKind::StorageFull);
    let failure = Error::Log(cause);
    assert_eq!(db.string("a").append("x"), Err(failure.clone()));
    assert_eq!(db.key("a").remove(), Err(failure.clone()));
    assert_eq!(db.clear(), Err(failure));
    assert_eq!(text(&mut db, "a").unwrap(), "1");
}

#[test]
fn a_bulk_load_equals_applying_each_effect() {
    let ((mut loaded, clock), (mut applied, _)) = (keyspace(), keyspace());
    let (replica, now) = (Replica::follow(&mut loaded), loaded.now());
    let keys: Vec<_> = (0..3000u32).map(u32::to_le_bytes).collect();
    let mut rng = SmallRng::seed_from_u64(8);
    // Keys repeat, with the same deadline and with others. The last run of keys is longer than the loader buffers.
    let effects = Vec::from_iter((0..80_000).map(|step| {
        let deadline = [None, Some(1), Some(2)][rng.random_range(0..3)]
            .map(|later| Timestamp::from_millis(now.as_millis() + later));
        let change = match rng.random_range(0..if step < 10_000 { 100 } else { 97 }) {
            0..90 => Change::Set { text: &b"some text"[..step % 9], deadline },
            90..97 => Change::Put { value: QuickList::from(["item"]).into(), deadline },
            97 => Change::Put { value: QuickList::new().into(), deadline },
            _ => Change::Remove,
        };
        let database = if (500..5000).contains(&step) { OTHER } else { DatabaseId::default() };
        Effect::Key { database, key: &keys[rng.random_range(0..keys.len())], change }
    }));
    let fill =
        |loader: &mut kv::Loader<'_>| effects.iter().try_for_each(|it| loader.apply(it.clone()));
    loaded.load(fill).unwrap().unwrap();
    effects.into_iter().for_each(|effect| applied.apply(effect).unwrap());
    assert!(loaded.snapshot() == applied.snapshot());
    assert_eq!(loaded.expiring_len(), applied.expiring_len());
    replica.assert_matches(&loaded);

    let lasting = applied.len() - applied.expiring_len();
    clock.advance(SECOND);
    assert!(!loaded.maintain(usize::MAX));
    assert_eq!(loaded.len(), lasting);
}

#[test]
fn a_snapshot_does_not_see_later_writes() {
    let fill = || {
        let (mut db, _) = keyspace();
        (0..5000).for_each(|n| db.string(n.to_string()).set("old").unwrap());
        db.string("long").set([1; 5000]).unwrap();
        db
    };
    let mut db = fill();
    let snapshot = db.snapshot();
    (0..9000).for_each(|n| db.string(n.to_string()).set("new").unwrap());
    db.string("long").write_at(0, "x").unwrap();
    db.key("1").remove().unwrap();
    db.swap(DatabaseId::default(), OTHER).unwrap();
    assert!(snapshot == fill().snapshot());
    assert!(snapshot != db.snapshot());
}

#[test]
fn a_panic_in_a_transaction_leaves_the_clock_running() {
    let (db, clock) = keyspace();
    let db = Db::from(db);
    db.lock().string("a").set_expiring("1", SECOND).unwrap();
    assert!(
        catch_unwind(AssertUnwindSafe(
            || db.transaction(|_| -> kv::Result<()> { panic!("on purpose") })
        ))
        .is_err()
    );
    clock.advance(2 * SECOND);
    assert!(!db.lock().key("a").exists());
}

#[test]
fn a_second_log_is_refused() {
    let (mut db, _) = keyspace();
    let replica = Replica::follow(&mut db);
    assert_eq!(db.attach_log(FullDisk), Err(kv::Error::LogAttached));
    db.string("a").set("1").unwrap();
    replica.assert_matches(&db);
}

#[test]
fn a_panic_in_the_callers_code_leaves_the_log_consistent_with_the_keys() {
    fn stop<T>() -> T {
        std::panic::resume_unwind(Box::new(()))
    }
    let writes: [fn(&mut kv::Keyspace); 4] = [
        |db| _ = db.set("set").pop_many_with(2, |_| stop()),
        |db| _ = db.hash("hash").take_many_with(["a", "b"], |value| _ = value.unwrap_or_else(stop)),
        |db| {
            _ = db
                .set("new")
                .insert_many([Some("a"), None].into_iter().map(|it| it.unwrap_or_else(stop)))
        },
        |db| db.in_database(OTHER, |_| stop()),
    ];
    let (mut db, _) = keyspace();
    let replica = Replica::follow(&mut db);
    db.set("set").insert_many(["a", "b"]).unwrap();
    db.hash("hash").insert("a", "1").unwrap();
    for write in writes {
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| write(&mut db))).is_err());
        replica.assert_matches(&db);
    }
    assert_eq!((db.key("hash").exists(), db.selected()), (false, kv::DatabaseId::default()));
}
