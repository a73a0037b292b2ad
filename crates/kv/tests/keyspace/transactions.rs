//! Who hears of a transaction, how transactions nest, and what one costs. The store's tests fail
//! random ones over every kind of write.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::task::Waker;

use kv::list::{End, Pop};
use kv::stream::{Position, Trim};
use kv::zset::When;
use kv::{
    Cursor, Db, Error, EvictionPolicy, IfExists, Keyspace, Kind, RemovalCause, Request, Result,
    Wait, Watch,
};

use crate::support::{FullDisk, Replica, SECOND, keyspace, text, undone};

#[test]
fn a_payment_that_fails_half_way_moves_no_money() -> Result<()> {
    let db = Db::new();
    db.lock().string("ann").set("100")?;
    db.lock().string("bob").set("closed")?;
    let paid = db.transaction(|db| {
        db.string("ann").increment(-30)?;
        db.string("bob").increment(30)
    });
    assert_eq!(paid, Err(Error::NotAnInteger));

    let crashed = catch_unwind(AssertUnwindSafe(|| {
        db.transaction(|db| -> Result<()> {
            db.string("ann").increment(-30)?;
            panic!("on purpose")
        })
    }));
    assert_eq!(crashed.unwrap_err().downcast_ref(), Some(&"on purpose"));
    assert_eq!(text(&mut db.lock(), "ann").unwrap(), "100");
    Ok(())
}

#[test]
fn an_inner_transaction_undoes_its_own_writes_and_falls_with_the_outer_one() -> Result<()> {
    let (mut db, _) = keyspace();
    let replica = Replica::follow(&mut db);
    let write = |db: &mut Keyspace| {
        db.string("trail").append("a")?;
        undone(db, |db| db.string("trail").append("b"));
        db.transaction(|db| db.string("trail").append("c"))?;
        db.transaction_without_rollback(|db| db.string("trail").append("d"))
    };
    db.transaction(write)?;
    undone(&mut db, write);
    assert_eq!(text(&mut db, "trail").unwrap(), "acd");
    replica.assert_matches(&db);

    let failed = db.transaction_without_rollback(|db| write(db).and(Err::<(), _>(Error::SameKey)));
    assert_eq!((failed, text(&mut db, "trail").unwrap()), (Err(Error::SameKey), "acdacd".into()));
    replica.assert_matches(&db);
    Ok(())
}

#[test]
fn a_log_hears_nothing_of_a_failed_transaction() -> Result<()> {
    let (mut db, _) = keyspace();
    db.attach_log(FullDisk)?;
    undone(&mut db, |db| db.string("a").set("1"));
    assert_eq!((db.changes(), db.commit()), (0, Ok(())));
    assert!(matches!(db.transaction(|db| db.string("a").set("1")), Err(Error::Unstored(_))));
    Ok(())
}

#[test]
fn a_watch_outlasts_a_failed_transaction() -> Result<()> {
    let (mut db, _) = keyspace();
    let [mut quiet, mut later, mut earlier, mut ended, mut begun] = [(); 5].map(|()| Watch::new());
    db.watch(&mut earlier, "b");
    db.string("b").set("1")?;
    db.string("c").set("1")?;
    for watch in [&mut quiet, &mut later, &mut earlier, &mut ended] {
        db.watch(watch, "a");
    }
    db.watch(&mut quiet, "c");
    undone(&mut db, |db| {
        db.string("a").set("1")?;
        assert!(db.unwatch(&mut ended));
        db.watch(&mut begun, "a");
        db.clear()
    });
    assert!(!db.unwatch(&mut quiet));
    assert!(db.unwatch(&mut earlier));
    assert!(db.unwatch(&mut begun), "what it saw is gone");

    db.transaction(|db| db.string("a").set("2"))?;
    assert!(db.unwatch(&mut later));
    assert!(!db.unwatch(&mut ended));
    Ok(())
}

#[test]
fn a_waiter_is_not_attempted_for_a_failed_transaction() -> Result<()> {
    struct Count(Arc<AtomicUsize>);

    impl Request for Count {
        type Output = ();

        const KIND: Kind = Kind::String;

        fn keys(&self) -> impl Iterator<Item = &[u8]> {
            [&b"a"[..]].into_iter()
        }

        fn attempt(&mut self, _: &mut Keyspace) -> Result<Option<()>> {
            self.0.fetch_add(1, Relaxed);
            Ok(None)
        }
    }

    let ((mut db, _), attempts) = (keyspace(), Arc::new(AtomicUsize::new(0)));
    db.string("a").set("1")?;
    let _ticket = db.wait(Count(attempts.clone()), Waker::noop())?;
    undone(&mut db, |db| db.string("a").set("2"));
    assert_eq!(attempts.load(Relaxed), 1);
    db.transaction(|db| db.string("a").set("2"))?;
    assert_eq!(attempts.load(Relaxed), 2);
    Ok(())
}

#[test]
fn a_wait_that_began_in_a_failed_transaction_gets_what_came_back() -> Result<()> {
    let ((mut db, _), mut wait) = (keyspace(), None);
    db.list("jobs").push(End::Back, "a")?;
    undone(&mut db, |db| {
        db.list("jobs").pop(End::Front)?;
        db.wait(Pop::new(["jobs"], End::Front), Waker::noop()).map(|it| wait = Some(it))
    });
    let Some(Wait::Queued(mut ticket)) = wait else { panic!("the list was empty") };
    assert_eq!(ticket.take().unwrap()?.item, b"a");
    Ok(())
}

#[test]
fn a_failed_transaction_removes_and_evicts_nothing() -> Result<()> {
    let ((db, clock), (sender, removals)) = (keyspace(), mpsc::channel());
    let mut db = db.with_max_memory(8 << 10, EvictionPolicy::AllKeysLru);
    db.on_removal(move |removal| sender.send((removal.key().to_vec(), removal.cause())).unwrap());
    db.string("kept").set("1")?;
    db.string("brief").set_expiring("1", SECOND)?;
    clock.advance(2 * SECOND);
    let (contents, bytes) = (db.snapshot(), db.heap_bytes());
    undone(&mut db, |db| {
        db.key("kept").remove()?;
        db.clear()?;
        (0..100).try_for_each(|n| db.string([n]).set([0; 500]))
    });
    assert_eq!((db.snapshot(), db.heap_bytes()), (contents, bytes));
    assert!(removals.try_recv().is_err());

    db.maintain(10);
    assert_eq!(Vec::from_iter(removals.try_iter()), [(b"brief".to_vec(), RemovalCause::Expired)]);
    assert_eq!((db.stats().expired_keys, db.stats().evicted_keys), (1, 0));
    Ok(())
}

#[test]
fn a_scan_misses_no_key_for_a_transaction_that_removed_them_all() -> Result<()> {
    let (mut db, _) = keyspace();
    let keys: Vec<_> = (0..300).map(|n| n.to_string()).collect();
    keys.iter().try_for_each(|key| db.string(key).set("1"))?;
    let (mut seen, mut cursor) = (BTreeSet::new(), Some(Cursor::START));
    while let Some(from) = cursor {
        let next = db.scan(from, 30, |record| _ = seen.insert(record.key.to_vec()));
        cursor = (next != Cursor::START).then_some(next);
        undone(&mut db, |db| keys.iter().try_for_each(|key| db.key(key).remove().map(drop)));
    }
    assert_eq!(seen.len(), keys.len());
    Ok(())
}

#[test]
fn small_writes_to_large_values_copy_none_of_them() -> Result<()> {
    let (mut db, _) = keyspace();
    let items: Vec<_> = (0..20_000).map(|n| format!("item:{n:<40}")).collect();
    db.string("string").set(items.concat())?;
    db.list("list").push_many(End::Back, &items)?;
    db.zset("zset").insert_many(items.iter().map(|it| (it, 1.0)), When::Always)?;
    db.hash("hash").insert_many(items.iter().zip(&items))?;
    db.set("set").insert_many(&items)?;
    items.iter().try_for_each(|item| db.stream("stream").append([("a", item)]).map(drop))?;
    db.stream("stream").group_or_create("workers", Position::START)?.read("ann", 10_000)?;

    let write = |db: &mut Keyspace| {
        db.key("string").rename("renamed", IfExists::Replace)?;
        db.key("renamed").expire(SECOND)?;
        db.string("renamed").write_at(9, "new")?;
        db.key("renamed").rename("string", IfExists::Replace)?;
        db.list("list").push_bounded(End::Back, "new", items.len())?;
        db.zset("zset").increment(&items[7], 1.0)?;
        db.hash("hash").insert(&items[7], "other")?;
        db.set("set").pop()?;
        db.stream("stream").append([("a", "new")])?;
        db.stream("stream").trim(Trim::max_len(2 * items.len()))?;
        db.stream("stream").group("workers").read("ann", 1)
    };
    // Buffers grow in the first round.
    undone(&mut db, write);
    let failed = allocation_counter::measure(|| undone(&mut db, write));
    let kept = allocation_counter::measure(|| _ = db.transaction(write).unwrap());
    assert!(failed.bytes_total.max(kept.bytes_total) < 64 << 10, "{failed:?}, {kept:?}");
    Ok(())
}

#[test]
fn many_writes_to_a_small_value_copy_it_once() -> Result<()> {
    let (mut db, _) = keyspace();
    db.hash("counts").insert_many((0..100).map(|n| (n.to_string(), "1000")))?;
    let counted = allocation_counter::measure(|| {
        undone(&mut db, |db| {
            (0..1000).try_for_each(|_| db.hash("counts").increment("7", 1).map(drop))
        })
    });
    assert!(counted.bytes_max < 8 << 10, "{counted:?}");
    Ok(())
}
