//! Hashes, and the deadlines of their fields.

use std::time::Duration;

use kv::hash::{Condition, Config, Outcome};
use kv::{Error, ExpireIf, Expiry};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Replica, SECOND, START, keyspace};

#[test]
fn a_field_lives_through_its_deadline_and_the_key_goes_with_the_last() {
    let (mut db, clock) = keyspace();
    db.hash("h").insert_many_if([("a", "1"), ("b", "2")], Condition::Always, SECOND).unwrap();
    assert_eq!(db.hash("h").expire("b", 2 * SECOND), Ok(Outcome::Changed));
    clock.advance(SECOND);
    assert_eq!(db.hash("h").time_to_live("a"), Ok(Some(Duration::ZERO)));
    clock.advance(Duration::from_millis(1));
    assert_eq!((db.hash("h").len(), db.hash("h").contains("a")), (Ok(1), Ok(false)));
    clock.advance(SECOND);
    assert!(!db.key("h").exists());
    db.maintain(usize::MAX);
    assert_eq!(db.stats().expired_fields, 2);
}

#[test]
fn a_field_and_a_key_expire_in_the_same_millisecond_for_reads_writes_and_upkeep() {
    for (len, late) in [(1, 0), (1, 1), (1000, 0), (1000, 1)] {
        let expired = || {
            let (mut db, clock) = keyspace();
            let fields = (0..len).map(|n| (n.to_string(), "5"));
            db.hash("h").insert_many_if(fields, Condition::Always, SECOND).unwrap();
            db.hash("h").insert("lasting", "").unwrap();
            // One that goes sooner makes upkeep and writes look at the rest.
            db.hash("h").insert_many_if([("early", "")], Condition::Always, SECOND / 2).unwrap();
            db.string("key").set_expiring("5", SECOND).unwrap();
            clock.advance(SECOND + Duration::from_millis(late));
            db
        };
        let (is_alive, last) = (late == 0, (len - 1).to_string());
        let left = 1 + usize::from(is_alive) * len;

        let mut db = expired();
        assert_eq!((db.key("key").exists(), db.hash("h").len()), (is_alive, Ok(left)));
        assert!(matches!(db.key("h").get(), Some(kv::ValueRef::Hash(hash)) if hash.len() == left));
        let sum = if is_alive { 6 } else { 1 };
        assert_eq!(db.hash("h").increment(&last, 1), Ok(sum));
        assert_eq!(db.string("key").increment(1), Ok(sum));

        let mut db = expired();
        assert!(!db.maintain(usize::MAX));
        let stats = db.stats();
        assert_eq!((stats.expired_keys, stats.expired_fields), (late, 1 + late * len as u64));
    }
}

#[test]
fn maintenance_removes_fields_in_bounded_steps() {
    let (mut db, clock) = keyspace();
    let fields = (0..1000).map(|n| (n.to_string(), ""));
    db.hash("h").insert_many_if(fields, Condition::Always, SECOND).unwrap();
    db.hash("h").insert("lasting", "").unwrap();
    clock.advance(2 * SECOND);
    assert!(db.maintain(300));
    assert_eq!((db.stats().expired_fields, db.len()), (300, 1));
    assert!(!db.maintain(700));
    assert_eq!((db.hash("h").len(), db.next_maintenance()), (Ok(1), None));
}

#[test]
fn a_write_removes_few_expired_fields_and_treats_the_rest_as_missing() {
    let (mut db, clock) = keyspace();
    let replica = Replica::follow(&mut db);
    let backlog = (0..5000).map(|n| (n.to_string(), ""));
    let named = ["a", "b", "c", "d", "e", "f", "g", "h"].map(|name| (name, "7"));
    db.hash("h").insert_many_if(backlog, Condition::Always, SECOND).unwrap();
    db.hash("h").insert_many_if(named, Condition::Always, 2 * SECOND).unwrap();
    db.hash("h").insert("lasting", "").unwrap();
    clock.advance(3 * SECOND);

    let mut hash = db.hash("h");
    assert_eq!(hash.insert("a", "1"), Ok(true));
    assert_eq!(hash.increment("b", 1), Ok(1));
    assert_eq!(hash.increment_float("c", 0.5), Ok(0.5));
    assert_eq!(hash.insert_many_if([("d", "1")], Condition::AllMissing, Expiry::Keep), Ok(true));
    assert_eq!(hash.insert_many_if([("e", "1")], Condition::AllPresent, Expiry::Keep), Ok(false));
    assert_eq!(hash.expire("f", Expiry::Never), Ok(Outcome::Missing));
    assert_eq!((hash.remove("g"), hash.take("h")), (Ok(false), Ok(None)));
    assert_eq!(hash.len(), Ok(5));
    assert!((8..1000).contains(&db.stats().expired_fields));
    replica.assert_matches(&db);
}

#[test]
fn a_hash_whose_fields_have_all_expired_goes_in_one_step_with_its_deadline() {
    let (mut db, clock) = keyspace();
    let replica = Replica::follow(&mut db);
    let fields = (0..5000).map(|n| (n.to_string(), ""));
    db.hash("h").insert_many_if(fields, Condition::Always, SECOND).unwrap();
    db.hash("h").insert("lasting", "").unwrap();
    db.key("h").expire(9 * SECOND).unwrap();
    clock.advance(2 * SECOND);

    assert_eq!(db.hash("h").remove("lasting"), Ok(true));
    assert!(!db.key("h").exists());
    assert_eq!(db.hash("h").insert("new", ""), Ok(true));
    assert_eq!((db.key("h").deadline(), db.stats().expired_fields), (None, 5000));
    replica.assert_matches(&db);
}

#[test]
fn setting_clears_a_deadline_and_incrementing_keeps_it() {
    let (mut db, _) = keyspace();
    let mut hash = db.hash("h");
    hash.insert_many_if([("n", "1")], Condition::AllMissing, SECOND).unwrap();
    assert_eq!((hash.increment("n", 1), hash.increment_float("n", 0.5)), (Ok(2), Ok(2.5)));
    assert_eq!(hash.increment("n", 1), Err(Error::NotAnInteger));
    assert_eq!(hash.deadline("n"), Ok(Some(START.saturating_add(SECOND))));
    assert_eq!((hash.insert("n", "x"), hash.deadline("n")), (Ok(false), Ok(None)));
}

#[test]
fn a_write_that_is_refused_or_skipped_creates_no_key() {
    let (mut db, _) = keyspace();
    let mut hash = db.hash("h");
    assert_eq!(hash.insert_many_if([("a", "1")], Condition::AllPresent, Expiry::Never), Ok(false));
    assert_eq!(hash.insert_many_if([("a", "1")], Condition::Always, START), Ok(true));
    assert_eq!(hash.increment_float("a", f64::INFINITY), Err(Error::NotFinite));
    assert_eq!((hash.expire("a", SECOND), hash.take("a")), (Ok(Outcome::Missing), Ok(None)));
    assert_eq!((db.len(), db.changes()), (0, 0));
}

#[test]
fn replaying_effects_rebuilds_hashes_and_their_deadlines() {
    let (mut db, clock) = keyspace();
    db.config_mut().hash = Config::default().with_max_packed_len(4);
    let replica = Replica::follow(&mut db);
    let mut rng = SmallRng::seed_from_u64(7);
    for _ in 0..3000 {
        let key = [rng.random_range(b'a'..b'd')];
        let names = [(); 2].map(|()| [rng.random_range(b'0'..b'7')]);
        let expiry =
            [Expiry::Never, Expiry::Keep, SECOND.into(), (SECOND * 3).into(), START.into()]
                [rng.random_range(0..5)];
        let mut hash = db.hash(key);
        match rng.random_range(0..12) {
            0 | 1 => hash.insert_many(names.map(|name| (name, name))).map(drop),
            2..5 => hash
                .insert_many_if(names.map(|name| (name, "1")), Condition::Always, expiry)
                .map(drop),
            5 => hash.increment(names[0], 7).map(drop),
            6 => hash.remove(names[0]).map(drop),
            7 => hash.take_many_with(names, |_| ()),
            8 => hash.expire_many_with(names, expiry, ExpireIf::Sooner, |_, _| ()),
            9 => db.key(key).expire(SECOND * 9).map(drop),
            _ => {
                clock.advance(SECOND / 2);
                db.maintain(1);
                Ok(())
            }
        }
        .unwrap();
        replica.assert_matches(&db);
    }
    assert!(db.stats().expired_fields > 100);
}
