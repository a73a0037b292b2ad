//! Lists in a keyspace.

use kv::list::{ChunkSize, Config, End, Side};
use kv::{Error, Keyspace, Kind};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Replica, SECOND, keyspace};

pub(crate) fn items(db: &mut Keyspace, key: &str) -> Vec<String> {
    db.list(key).range(..).unwrap().map(|item| String::from_utf8_lossy(&item).into()).collect()
}

#[test]
fn a_list_lives_from_its_first_item_to_its_last() {
    let (mut db, _) = keyspace();
    assert_eq!(db.list("l").push_many(End::Back, [""; 0]), Ok(0));
    assert_eq!(db.list("l").push_many_if_exists(End::Back, ["a"]), Ok(None));
    assert_eq!(db.list("l").push_bounded(End::Back, "a", 0), Ok(1));
    assert!(!db.key("l").exists());

    let emptiers: [fn(&mut Keyspace) -> kv::Result<()>; 5] = [
        |db| db.list("l").pop(End::Back).map(drop),
        |db| db.list("l").pop_many(End::Front, usize::MAX).map(drop),
        |db| db.list("l").remove_matches("a", End::Front, 1).map(drop),
        |db| db.list("l").trim(1..).map(drop),
        |db| db.list("l").move_to(End::Front, "other", End::Back).map(drop),
    ];
    for empty in emptiers {
        assert_eq!(db.list("l").push(End::Back, "a"), Ok(1));
        assert_eq!(db.key("l").kind(), Some(Kind::List));
        empty(&mut db).unwrap();
        assert!(!db.key("l").exists());
    }
}

#[test]
fn several_items_are_pushed_and_popped_one_after_another() {
    let (mut db, _) = keyspace();
    db.list("l").push_many(End::Front, ["a", "b", "c"]).unwrap();
    assert_eq!(items(&mut db, "l"), ["c", "b", "a"]);
    assert_eq!(db.list("l").pop_many(End::Back, 2).unwrap(), [b"a", b"b"]);
}

#[test]
fn an_insertion_needs_its_key_and_its_pivot() {
    let (mut db, _) = keyspace();
    assert_eq!(db.list("l").insert_beside(Side::After, "a", "x"), Err(Error::NoSuchKey));
    db.list("l").push_many(End::Back, ["a", "b", "a"]).unwrap();
    assert_eq!(db.list("l").insert_beside(Side::After, "z", "x"), Ok(None));
    assert_eq!(db.list("l").insert_beside(Side::After, "a", "x"), Ok(Some(4)));
    assert_eq!(db.list("l").insert_beside(Side::Before, "a", "y"), Ok(Some(5)));
    assert_eq!(items(&mut db, "l"), ["y", "a", "x", "b", "a"]);
}

#[test]
fn a_refused_write_changes_nothing() {
    let (mut db, _) = keyspace();
    db.list("l").push(End::Back, "a").unwrap();
    db.string("s").set("text").unwrap();
    let (before, changes) = (db.snapshot(), db.changes());

    let wrong_type = Error::WrongType { expected: Kind::List, found: Kind::String };
    assert_eq!(db.list("l").move_to(End::Front, "s", End::Back), Err(wrong_type.clone()));
    assert_eq!(db.list("s").move_to(End::Front, "l", End::Back), Err(wrong_type));
    let out_of_range = kv::list::Error::IndexOutOfRange { index: 1, len: 1 };
    assert_eq!(db.list("l").set(1, "x"), Err(out_of_range.into()));
    assert_eq!(db.list("missing").set(0, "x"), Err(Error::NoSuchKey));
    assert!(db.list("missing").insert(1, "x").is_err());
    let huge = vec![0; quicklist::MAX_ITEM_LEN + 1];
    assert!(db.list("l").push_many(End::Back, [&b"fits"[..], &huge]).is_err());

    assert_eq!((db.snapshot(), db.changes()), (before, changes));
}

#[test]
fn moving_the_only_item_to_its_own_list_keeps_the_deadline() {
    let (mut db, _) = keyspace();
    db.list("l").push(End::Back, "a").unwrap();
    db.key("l").expire(SECOND).unwrap();
    assert_eq!(db.list("l").move_to(End::Front, "l", End::Back), Ok(Some(b"a".to_vec())));
    assert_eq!(db.key("l").time_to_live(), Some(SECOND));
}

#[test]
fn new_lists_take_the_configured_settings() {
    let (mut db, _) = keyspace();
    db.config_mut().list = Config::new().with_chunk_size(ChunkSize::Items(2));
    db.list("l").push_many(End::Back, ["a"; 5]).unwrap();
    assert_eq!(db.list("l").read().unwrap().unwrap().chunks().len(), 3);
}

#[test]
fn replaying_effects_rebuilds_lists_under_other_settings() {
    let (mut db, clock) = keyspace();
    let replica = Replica::follow(&mut db);
    db.config_mut().list = Config::new().with_chunk_size(ChunkSize::Items(3));
    let mut rng = SmallRng::seed_from_u64(5);
    let mut longest = 0;
    for _ in 0..5000 {
        let [key, other] = [(); 2].map(|()| ["a", "b", "c"][rng.random_range(0..3)]);
        let [item, pivot] = [(); 2].map(|()| ["", "x", "7", "007"][rng.random_range(0..4)]);
        let [end, to] = [(); 2].map(|()| if rng.random() { End::Front } else { End::Back });
        let [few, many] = [rng.random_range(0..4), rng.random_range(0..40)];
        let mut list = db.list(key);
        // Refusals are part of the test: they must have no effect.
        let _ = match rng.random_range(0..20) {
            0..7 => list.push_many(end, vec![item; few]).map(drop),
            7 => list.push_many_if_exists(end, [item, pivot]).map(drop),
            8 => list.push_bounded(end, item, many).map(drop),
            9 => list.pop(end).map(drop),
            10 => list.pop_many(end, few).map(drop),
            11 | 12 => list.move_to(end, other, to).map(drop),
            13 => list.set(many, item),
            14 => list.insert(few, item).map(drop),
            15 => list.insert_beside(Side::After, pivot, item).map(drop),
            16 => list.remove_matches(item, end, few).map(drop),
            17 => list.trim(few..=many).map(drop),
            18 => db.key(key).expire(SECOND).map(drop),
            _ => {
                clock.advance(SECOND / 4);
                Ok(())
            }
        };
        longest = longest.max(db.list(key).len().unwrap());
        replica.assert_matches(&db);
    }
    assert!(longest > 20);
}
