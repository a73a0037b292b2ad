//! Deadlines.

use std::time::Duration;

use kv::{ExpireIf, Expiry};

use crate::support::{SECOND, START, keyspace, text};

const MILLISECOND: Duration = Duration::from_millis(1);

#[test]
fn a_key_lives_through_its_deadline_and_no_longer() {
    let (mut db, clock) = keyspace();
    db.string("a").set_expiring("1", SECOND).unwrap();
    clock.advance(SECOND);
    assert_eq!(db.key("a").time_to_live(), Some(Duration::ZERO));
    clock.advance(MILLISECOND);
    assert_eq!(db.records().count(), 0);
    assert_eq!(text(&mut db, "a"), None);
    assert_eq!(db.key("a").remove(), Ok(false));
    assert_eq!((db.len(), db.expiring_len(), db.stats().expired_keys), (0, 0, 1));
}

#[test]
fn a_deadline_that_is_not_in_the_future_removes_the_key() {
    let (mut db, _) = keyspace();
    db.string_set_many([("a", "1"), ("b", "1")], Expiry::Never).unwrap();
    assert_eq!(db.key("a").expire(START), Ok(true));
    db.string("b").set_expiring("2", Duration::ZERO).unwrap();
    assert!(db.is_empty());
}

#[test]
fn conditions_count_no_deadline_as_the_latest() {
    use ExpireIf::{Always, Later, Set, SetAndSooner, Sooner, Unset};
    let expected = [
        (Always, [true, true, true]),
        (Unset, [true, false, false]),
        (Set, [false, true, true]),
        (Later, [false, true, false]),
        (Sooner, [true, false, true]),
        (SetAndSooner, [false, false, true]),
    ];
    let (mut db, _) = keyspace();
    for (condition, outcomes) in expected {
        let actual = [Expiry::Never, SECOND.into(), (3 * SECOND).into()].map(|old| {
            db.string("a").set_expiring("1", old).unwrap();
            db.key("a").expire_if(2 * SECOND, condition).unwrap()
        });
        assert_eq!(actual, outcomes, "{condition:?}");
    }
}

#[test]
fn edits_keep_the_deadline_and_a_plain_set_drops_it() {
    let (mut db, _) = keyspace();
    db.string("a").set_expiring("1", SECOND).unwrap();
    db.string("a").increment(10).unwrap();
    db.string("a").append("0").unwrap();
    db.string("a").set_expiring("2", Expiry::Keep).unwrap();
    assert_eq!(db.key("a").time_to_live(), Some(SECOND));
    db.string("a").set("3").unwrap();
    assert_eq!(db.key("a").persist(), Ok(false));
}

#[test]
fn maintenance_removes_expired_keys_in_bounded_steps() {
    let (mut db, clock) = keyspace();
    (0..250).for_each(|n| db.string(n.to_string()).set_expiring("", SECOND).unwrap());
    db.string("later").set_expiring("", 9 * SECOND).unwrap();
    assert_eq!(db.next_maintenance(), Some(START.saturating_add(SECOND + MILLISECOND)));
    clock.advance(2 * SECOND);
    let steps = [(); 3].map(|()| (db.maintain(100), db.len()));
    assert_eq!(steps, [(true, 151), (true, 51), (false, 1)]);
    assert_eq!(db.mean_time_to_live(), Some(7 * SECOND));
}

#[test]
fn expired_keys_do_not_pile_up_without_maintenance() {
    let (mut db, clock) = keyspace();
    for n in 0..1000 {
        db.string(n.to_string()).set_expiring("", 10 * SECOND).unwrap();
        clock.advance(SECOND);
    }
    assert!(db.len() <= 11);
}

#[test]
fn time_stands_still_in_a_transaction() {
    let (mut db, clock) = keyspace();
    db.string("a").set_expiring("1", SECOND).unwrap();
    let seen = db.transaction(|db| {
        clock.advance(2 * SECOND);
        Ok::<_, kv::Error>(db.key("a").exists())
    });
    assert_eq!((seen, db.key("a").exists()), (Ok(true), false));
}
