//! Sets.

use kv::set::{Config, Operation};
use kv::{Error, Kind};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Replica, SECOND, keyspace};

#[test]
fn a_move_to_another_type_changes_nothing() {
    let (mut db, _) = keyspace();
    db.set("from").insert("a").unwrap();
    db.string("to").set("text").unwrap();
    let wrong_type = Error::WrongType { expected: Kind::Set, found: Kind::String };
    assert_eq!(db.set("from").move_to("a", "to"), Err(wrong_type));
    assert_eq!(db.set("from").contains("a"), Ok(true));
}

#[test]
fn moving_the_last_member_onto_its_own_set_keeps_the_deadline() {
    let (mut db, _) = keyspace();
    db.set("s").insert("a").unwrap();
    db.key("s").expire(SECOND).unwrap();
    assert_eq!(db.set("s").move_to("a", "s"), Ok(true));
    assert_eq!(db.key("s").time_to_live(), Some(SECOND));
}

#[test]
fn a_stored_combination_may_replace_its_source_and_an_empty_one_removes_the_key() {
    let (mut db, _) = keyspace();
    db.set("a").insert_many(["1", "2", "3"]).unwrap();
    db.set("b").insert("2").unwrap();
    assert_eq!(db.set("a").combine(Operation::Difference, &["a", "missing", "b"]), Ok(2));
    assert!(db.set("a").iter().unwrap().eq(["1", "3"]));
    assert_eq!(db.set("a").combine(Operation::Intersection, &["a", "missing"]), Ok(0));
    assert!(!db.key("a").exists());
}

#[test]
fn replaying_effects_rebuilds_sets_whatever_was_popped() {
    let (mut db, _) = keyspace();
    db.config_mut().set = Config::default().with_max_integers_len(3).with_max_packed_len(5);
    let replica = Replica::follow(&mut db);
    let mut rng = SmallRng::seed_from_u64(7);
    for _ in 0..3000 {
        let keys = [(); 3].map(|()| [rng.random_range(b'a'..b'e')]);
        let members = [(); 3].map(|()| [rng.random_range(b'0'..b'=')]);
        let mut set = db.set(keys[0]);
        match rng.random_range(0..10) {
            0..4 => set.insert_many(members).map(drop),
            4 => set.remove_many(members).map(drop),
            5 => set.pop_many(rng.random_range(0..4)).map(drop),
            6 => set.move_to(members[0], keys[1]).map(drop),
            7 => set.combine(Operation::Union, &keys[1..]).map(drop),
            8 => set.combine(Operation::Difference, &keys[1..]).map(drop),
            _ => db.key(keys[0]).expire(SECOND).map(drop),
        }
        .unwrap();
        replica.assert_matches(&db);
    }
}
