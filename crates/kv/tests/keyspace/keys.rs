//! What all keys have in common.

use std::collections::HashSet;

use kv::{Cursor, DatabaseId, Error, IfExists, Keyspace, Watch};

use crate::support::{OTHER, SECOND, keyspace, text};

#[test]
fn a_move_takes_the_deadline_along() {
    let (mut db, _) = keyspace();
    db.string("a").set_expiring("1", SECOND).unwrap();
    db.string("b").set("2").unwrap();
    assert_eq!(db.key("a").rename("b", IfExists::Keep), Ok(false));
    assert_eq!(db.key("a").rename("a", IfExists::Replace), Ok(true));
    assert_eq!(db.key("a").rename("b", IfExists::Replace), Ok(true));
    assert_eq!(db.key("a").rename("b", IfExists::Replace), Err(Error::NoSuchKey));
    assert_eq!(db.key("b").move_to(OTHER, "c", IfExists::Keep), Ok(true));
    assert!(db.is_empty());
    db.select(OTHER);
    assert_eq!(
        (text(&mut db, "c").unwrap().as_str(), db.key("c").time_to_live()),
        ("1", Some(SECOND))
    );
}

#[test]
fn a_copy_is_independent() {
    let (mut db, _) = keyspace();
    db.string("a").set([b'x'; 2000]).unwrap();
    let here = db.selected();
    assert_eq!(db.key("a").copy_to(here, "a", IfExists::Replace), Err(Error::SameKey));
    db.key("a").copy_to(here, "b", IfExists::Keep).unwrap();
    db.string("b").append("y").unwrap();
    assert_eq!([db.string("a").len(), db.string("b").len()], [Ok(2000), Ok(2001)]);
}

#[test]
fn a_scan_returns_every_key_that_stays_while_the_table_grows_and_shrinks() {
    let (mut db, _) = keyspace();
    (0..3000).for_each(|n| db.string(format!("stay{n}")).set("").unwrap());
    let (mut cursor, mut seen) = (Cursor::START, HashSet::new());
    for step in 0.. {
        cursor = db.scan(cursor, 200, |record| {
            seen.extend(record.key.strip_prefix(b"stay").map(Vec::from))
        });
        for key in (0..8000).map(|n| n.to_string()) {
            match step {
                2 => db.string(&key).set("").unwrap(),
                20 => assert_eq!(db.key(&key).remove(), Ok(true)),
                _ => break,
            }
        }
        if cursor == Cursor::START {
            break;
        }
    }
    assert_eq!((seen.len(), db.len()), (3000, 3000));
}

#[test]
fn a_random_key_is_never_an_expired_one() {
    let (mut db, clock) = keyspace();
    (0..100).for_each(|n| db.string(n.to_string()).set_expiring("", SECOND).unwrap());
    db.string("alive").set("").unwrap();
    clock.advance(2 * SECOND);
    assert_eq!(db.random_key().unwrap(), b"alive");
}

#[test]
fn heap_bytes_matches_the_allocator() {
    let (mut db, _) = keyspace();
    let counted = allocation_counter::measure(|| {
        for n in 0..3000 {
            db.string(n.to_string()).set(vec![1; n]).unwrap();
            db.string((n / 2).to_string()).append("more").unwrap();
            db.key((n / 3 * 2).to_string()).remove().unwrap();
        }
    });
    assert_eq!(db.heap_bytes() as i64, counted.bytes_current);
}

#[test]
fn idle_time_counts_from_the_last_use() {
    let (mut db, clock) = keyspace();
    db.string("a").set("1").unwrap();
    clock.advance(5 * SECOND);
    assert!(db.key("a").exists());
    assert_eq!(db.key("a").idle_time(), Some(5 * SECOND));
    db.hold_time(|db| text(db, "a"));
    assert_eq!(db.key("a").idle_time(), Some(std::time::Duration::ZERO));
}

#[test]
fn a_watch_sees_changes_and_nothing_else() {
    let changed = |action: fn(&mut Keyspace) -> kv::Result<()>, wait| {
        let (mut db, clock) = keyspace();
        db.string("a").set_expiring("x", SECOND).unwrap();
        let mut watch = Watch::new();
        db.watch(&mut watch, "a");
        db.watch(&mut watch, "missing");
        let _ = action(&mut db);
        clock.advance(wait * SECOND);
        db.unwatch(&mut watch)
    };
    assert!(changed(|db| db.string("a").set("x"), 0));
    assert!(changed(|db| db.string("missing").set("x"), 0));
    assert!(changed(|db| db.key("a").persist().map(drop), 0));
    assert!(changed(Keyspace::clear, 0));
    assert!(changed(|db| db.swap(OTHER, DatabaseId::default()), 0));
    assert!(changed(|_| Ok(()), 2));
    assert!(!changed(|db| db.string("a").increment(1).map(drop), 0));
    assert!(!changed(|db| db.key("missing").remove().map(drop), 0));
    assert!(!changed(|db| db.in_database(OTHER, |db| db.string("a").set("x")), 0));
}

#[test]
fn dropped_watches_are_forgotten_and_live_ones_are_not() {
    let (mut db, _) = keyspace();
    let mut live = Watch::new();
    db.watch(&mut live, "shared");
    let counted = allocation_counter::measure(|| {
        for n in 0..10_000 {
            let mut dropped = Watch::new();
            db.watch(&mut dropped, "shared");
            db.watch(&mut dropped, n.to_string());
        }
    });
    assert!(counted.bytes_max < 20_000, "{counted:?}");
    db.string("shared").set("x").unwrap();
    assert!(db.unwatch(&mut live));
}
