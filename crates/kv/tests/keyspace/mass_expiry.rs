//! When many keys or fields expire together, no call shows them or removes more than a few.

use std::collections::BTreeSet;

use kv::hash::Condition;
use kv::sort::{Lookup, Sort};
use kv::{Cursor, Expiry, IfExists, Keyspace, ValueRef};

use crate::support::{OTHER, Replica, SECOND, keyspace};

const EXPIRED: usize = 20_000;

fn names(len: usize) -> impl Iterator<Item = (String, &'static str)> + Clone {
    (0..len).map(|n| (n.to_string(), "1"))
}

/// A keyspace whose hash `h` has two fields that are alive among many that have expired.
fn mostly_expired_hash() -> Keyspace {
    let (mut db, clock) = keyspace();
    db.hash("h").insert_many_if(names(EXPIRED), Condition::Always, SECOND).unwrap();
    db.hash("h").insert_many([("lasting", "1"), ("later", "1")]).unwrap();
    db.hash("h").expire("later", 9 * SECOND).unwrap();
    clock.advance(2 * SECOND);
    db
}

#[track_caller]
fn fields(value: Option<ValueRef<'_>>) -> usize {
    let Some(ValueRef::Hash(hash)) = value else { panic!("not a hash") };
    assert_eq!(hash.len(), hash.iter().count());
    hash.len()
}

#[test]
fn reads_of_a_hash_skip_its_expired_fields_and_remove_none() -> kv::Result<()> {
    let mut db = mostly_expired_hash();
    assert_eq!(db.hash("h").read()?.unwrap().len(), 2);
    assert_eq!((db.hash("h").iter()?.count(), db.hash("h").sample(9)?.len()), (2, 2));
    assert!(db.hash("h").random()?.unwrap().name.starts_with(b"la"));
    assert!(db.hash("h").choices()?.take(9).all(|field| field.name.starts_with(b"la")));
    assert_eq!((fields(db.key("h").get()), fields(db.key("h").peek())), (2, 2));
    assert_eq!(fields(db.key("h").get_with_owner().map(|(value, _)| value)), 2);
    assert_eq!(fields(db.key("h").to_value().as_ref().map(kv::Value::get)), 2);
    assert_eq!(fields(db.snapshot().key("h").get()), 2);
    assert_eq!(fields(db.records().next().map(|record| record.value)), 2);
    db.scan(Cursor::START, 10, |record| assert_eq!(fields(Some(record.value)), 2));
    assert_eq!(db.random_key(), Some(&b"h"[..]));
    assert_eq!(db.stats().expired_fields, 0);
    Ok(())
}

#[test]
fn a_hash_that_expires_after_its_lookup_is_missing_and_not_empty() {
    let (mut db, clock) = keyspace();
    db.hash("h").insert_many_if(names(3), Condition::Always, SECOND).unwrap();
    let key = db.read().key("h");
    assert_eq!(fields(key.get()), 3);
    clock.advance(2 * SECOND);
    assert_eq!((key.get(), key.peek(), key.to_value()), (None, None, None));
    assert!(key.get_with_owner().is_none());
}

#[test]
fn a_sort_sees_no_expired_field() -> kv::Result<()> {
    let mut db = mostly_expired_hash();
    db.set("s").insert("h")?;
    let column = |field| Lookup::Key { prefix: b"", suffix: b"", field: Some(field) };
    let sort = Sort::new().by(column(b"7")).get(column(b"7")).get(column(b"later"));
    assert_eq!(db.sort("s", &sort)?, [None, Some(b"1".to_vec())]);
    Ok(())
}

#[test]
fn each_write_to_the_key_removes_few_fields() {
    let writes: [fn(&mut Keyspace) -> kv::Result<bool>; 7] = [
        |db| db.key("h").copy_to(OTHER, "h", IfExists::Replace),
        |db| db.key("h").expire(9 * SECOND),
        |db| db.key("h").persist(),
        |db| Ok(db.key("h").touch()),
        |db| db.transaction(|db| db.hash("h").insert("new", "1")),
        |db| db.key("h").rename("g", IfExists::Replace),
        |db| db.key("g").move_to(OTHER, "g", IfExists::Replace),
    ];
    let mut db = mostly_expired_hash();
    for write in writes {
        db.reset_stats();
        assert_eq!(write(&mut db), Ok(true));
        assert!((1..500).contains(&db.stats().expired_fields), "{:?}", db.stats());
    }
    db.select(OTHER);
    assert_eq!((db.hash("h").len(), db.hash("g").len()), (Ok(2), Ok(3)));
}

#[test]
fn a_random_key_is_any_of_the_few_that_are_alive() {
    let later = Expiry::After(9 * SECOND);
    for alive in [&[][..], &[later, later], &[later, Expiry::Never]] {
        let (mut db, clock) = keyspace();
        db.string_set_many(names(EXPIRED), SECOND).unwrap();
        for (key, &expiry) in ["a", "b"].into_iter().zip(alive) {
            db.string(key).set_expiring("", expiry).unwrap();
        }
        clock.advance(2 * SECOND);
        let picked = BTreeSet::from_iter((0..16).filter_map(|_| db.random_key()));
        assert!(picked.into_iter().eq([b"a", b"b"].into_iter().take(alive.len())));
        assert_eq!((db.records().count(), db.stats().expired_keys), (alive.len(), 0));
    }
}

#[test]
fn a_write_removes_at_most_one_other_expired_key() {
    let (mut db, clock) = keyspace();
    let replica = Replica::follow(&mut db);
    db.string_set_many(names(500), SECOND).unwrap();
    clock.advance(2 * SECOND);
    db.string("7").set("2").unwrap();
    assert_eq!(db.stats().expired_keys, 2);
    replica.assert_matches(&db);
}
