//! Reads through shared references.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use kv::list::End;
use kv::stream::Position;
use kv::{DatabaseId, Db, Error, Expiry, Hasher, Keyspace, ManualClock, Reader, Timestamp};

const SECOND: Duration = Duration::from_secs(1);

fn with_clock() -> (Keyspace, ManualClock) {
    let clock = ManualClock::new(Timestamp::from_millis(1_000_000));
    (Keyspace::new().with_clock(clock.clone()), clock)
}

fn fill(db: &mut Keyspace) -> kv::Result<()> {
    db.string(format!("user:{}", 7)).set("ann")?;
    db.string(7_u64.to_be_bytes()).set("seven")?;
    db.bitmap(b"bits".to_vec()).set(9, true)?;
    db.hll("sketch").insert_many(["a", "b"])?;
    let plain = db.string("sketch").get()?.unwrap().into_owned();
    db.string("plain sketch").set(plain)?;
    db.list("list").push_many(End::Back, ["a", "b"])?;
    db.zset("zset").insert("a", 2.0)?;
    db.hash("hash").insert("field", "value")?;
    db.set("set").insert("a")?;
    db.stream("stream").append([("name", "value")])?;
    db.stream("stream").create_group("group", Position::START)
}

fn check(reader: &Reader) -> kv::Result<()> {
    let name = reader.string(format!("user:{}", 7)).get()?;
    let number = reader.string(7_u64.to_be_bytes()).get()?;
    assert_eq!([name.unwrap(), number.unwrap()], [&b"ann"[..], b"seven"]);
    assert_eq!(reader.bitmap("bits").find(true, ..)?, Some(9));
    assert_eq!([reader.hll("sketch").count()?, reader.hll("plain sketch").count()?], [2, 2]);
    assert_eq!(reader.hll_union_len(&["plain sketch", "sketch", "plain sketch"])?, 2);
    let list = reader.list("list");
    assert_eq!(list.get(1)?.unwrap(), "b");
    assert!(list.range(..)?.eq(["a", "b"]) && list.len()? == 2);
    assert_eq!(reader.zset("zset").sample(3)?, [(&b"a"[..], 2.0)]);
    assert_eq!(reader.hash("hash").get("field")?.unwrap(), "value");
    assert!(reader.set("set").choices()?.take(3).eq(["a"; 3]));
    assert_eq!(reader.stream("stream").len()?, 1);
    assert!(reader.stream("stream").group("group").is_ok());
    assert!(matches!(reader.list("set").len(), Err(Error::WrongType { .. })));
    assert_eq!((reader.len(), reader.records().count()), (10, 10));
    Ok(())
}

#[test]
fn a_keyspace_a_snapshot_and_a_db_read_alike_under_either_hasher() -> kv::Result<()> {
    for hasher in [Hasher::SipHash, Hasher::Foldhash] {
        let mut keyspace = Keyspace::with_hasher(hasher);
        fill(&mut keyspace)?;
        let (changes, snapshot) = (keyspace.changes(), keyspace.snapshot());
        check(keyspace.read())?;
        let db = Db::from(keyspace);
        check(&db.read())?;
        assert_eq!(db.lock().changes(), changes);
        db.lock().clear()?;
        check(&snapshot)?;
    }
    Ok(())
}

#[test]
fn snapshots_are_equal_whatever_their_hashers() -> kv::Result<()> {
    let [mut first, mut second] = [Hasher::SipHash, Hasher::Foldhash].map(Keyspace::with_hasher);
    for number in 0..3000_u32 {
        first.string(number.to_be_bytes()).set("1")?;
        second.string(number.to_be_bytes()).set("1")?;
    }
    assert_eq!(first.snapshot(), second.snapshot());
    second.string(5_u32.to_be_bytes()).set("2")?;
    assert_ne!(first.snapshot(), second.snapshot());
    Ok(())
}

#[test]
fn a_view_that_writes_stays_usable_after_a_read_through_as_shared() -> kv::Result<()> {
    let mut db = Keyspace::new();
    let mut list = db.list(String::from("list"));
    list.push(End::Back, "a")?;
    assert_eq!(list.as_shared().get(0)?.unwrap(), "a");
    assert_eq!(list.push(End::Back, "b")?, 2);
    Ok(())
}

#[test]
fn a_read_hides_what_has_expired_and_leaves_it_to_writers() -> kv::Result<()> {
    let (mut db, clock) = with_clock();
    db.string("key").set_expiring("value", SECOND)?;
    db.hash("some").insert_many([("goes", "1"), ("stays", "2")])?;
    db.hash("some").expire("goes", SECOND)?;
    db.hash("all").insert("goes", "1")?;
    db.hash("all").expire("goes", SECOND)?;
    let (snapshot, changes) = (db.snapshot(), db.changes());

    clock.advance(SECOND);
    assert!(db.read().key("key").exists() && db.read().hash("all").contains("goes")?);
    clock.advance(Duration::from_millis(1));
    let reader = db.read();
    assert_eq!(reader.string("key").get()?, None);
    assert_eq!((reader.hash("some").len()?, reader.hash("some").get("goes")?), (1, None));
    assert_eq!((reader.key("all").kind(), reader.list("all").len()?), (None, 0));
    assert_eq!(reader.records().map(|record| record.key).collect::<Vec<_>>(), [b"some"]);
    assert_eq!((db.len(), db.changes()), (3, changes));
    assert_eq!(snapshot.key("key").time_to_live(), Some(SECOND));
    Ok(())
}

#[test]
fn a_read_marks_its_key_as_used_except_in_a_snapshot() -> kv::Result<()> {
    let (mut db, clock) = with_clock();
    db.string("key").set("value")?;
    clock.advance(60 * SECOND);
    db.now();
    db.snapshot().string("key").get()?;
    assert_eq!(db.key("key").idle_time(), Some(60 * SECOND));
    db.read().string("key").get()?;
    assert_eq!(db.key("key").idle_time(), Some(Duration::ZERO));
    Ok(())
}

#[test]
fn threads_read_different_databases_at_once_and_are_all_counted() -> kv::Result<()> {
    let (db, all_inside) = (Db::new(), Barrier::new(4));
    let handles: Vec<_> = DatabaseId::all().take(4).map(|id| (id, db.database(id))).collect();
    for (id, db) in &handles {
        db.lock().string("id").set(id.to_string())?;
    }
    thread::scope(|scope| {
        for (id, db) in &handles {
            scope.spawn(|| {
                let reader = db.read();
                all_inside.wait();
                assert_eq!(reader.string("id").get().unwrap().unwrap(), id.to_string().as_bytes());
                assert_eq!(reader.string("missing").get(), Ok(None));
            });
        }
    });
    let stats = db.lock().stats();
    assert_eq!((stats.hits, stats.misses), (4, 4));
    Ok(())
}

#[test]
fn a_reader_never_sees_half_a_transaction() -> kv::Result<()> {
    let db = Db::new();
    db.lock().string_set_many([("a", "0"), ("b", "0")], Expiry::Never)?;
    let raise = |db: &mut Keyspace| db.string("a").increment(1).and(db.string("b").increment(1));
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for _ in 0..500 {
                    db.transaction(raise).unwrap();
                    let reader = db.read();
                    assert_eq!(reader.string("a").get(), reader.string("b").get());
                }
            });
        }
    });
    assert_eq!(db.read().string("a").get()?.unwrap(), &b"1500"[..]);
    Ok(())
}

#[test]
fn locking_twice_on_one_thread_panics_and_leaves_the_db_usable() {
    let (db, other) = (Db::new(), Db::new());
    let twice: [fn(&Db, &Db); 6] = [
        |db, _| drop((db.lock(), db.lock())),
        |db, _| drop((db.lock(), db.read())),
        |db, _| drop((db.read(), db.clone().lock())),
        |db, _| drop((db.read(), db.read())),
        |db, other| drop((db.lock(), other.lock(), db.lock())),
        |db, other| {
            let (first, _second) = (other.lock(), db.lock());
            drop(first);
            drop((other.read(), db.read()));
        },
    ];
    for lock_twice in twice {
        let panic = std::panic::catch_unwind(|| lock_twice(&db, &other)).unwrap_err();
        assert!(panic.downcast_ref::<&str>().unwrap().contains("already locked this `Db`"));
        assert!(db.lock().is_empty() && other.read().is_empty());
    }
}
