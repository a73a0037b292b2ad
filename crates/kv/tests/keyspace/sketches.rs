//! Strings as HyperLogLog sketches.

use kv::sketch::RedisSketch;
use kv::{Error, Keyspace};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{FullDisk, Replica, SECOND, keyspace};

const NO_ITEMS: [&str; 0] = [];

fn numbers(range: std::ops::Range<u32>) -> impl Iterator<Item = String> {
    range.map(|n| n.to_string())
}

fn bytes(keyspace: &mut Keyspace, key: &str) -> Vec<u8> {
    keyspace.string(key).get().unwrap().unwrap().into_owned()
}

#[test]
fn a_copy_of_the_string_is_a_working_sketch() {
    for items in [3, 500, 5000] {
        let (mut db, _) = keyspace();
        db.hll("original").insert_many(numbers(0..items)).unwrap();
        let string = bytes(&mut db, "original");
        assert_eq!(db.string("original").len(), Ok(string.len()));
        db.string("copy").set(&string).unwrap();

        let count = RedisSketch::from_iter(numbers(0..items)).count();
        assert_eq!(db.hll_union_len(&["copy", "missing", "original"]), Ok(count));
        assert_eq!(bytes(&mut db, "copy"), string);
        assert_eq!(db.hll("copy").insert("1"), Ok(false));
        assert_eq!(db.hll("copy").count(), Ok(count));
        assert_eq!(db.hll("copy").read().unwrap().unwrap().count(), count);
    }
}

#[test]
fn adding_no_items_creates_the_key_once() {
    let (mut db, _) = keyspace();
    assert_eq!((db.hll("h").count(), db.len()), (Ok(0), 0));
    assert_eq!(db.hll("h").insert_many(NO_ITEMS), Ok(true));
    assert_eq!(db.hll("h").insert_many(NO_ITEMS), Ok(false));
    assert_eq!(bytes(&mut db, "h"), RedisSketch::new().to_redis_bytes());
}

#[test]
fn a_merge_keeps_the_items_and_the_deadline_of_its_destination() {
    let (mut db, clock) = keyspace();
    db.string("week")
        .set_expiring(RedisSketch::from_iter(["ann"]).to_redis_bytes(), SECOND)
        .unwrap();
    db.hll("day").insert("bob").unwrap();
    db.hll("week").merge(&["day", "week", "missing"]).unwrap();
    assert_eq!(db.hll("week").count(), Ok(2));
    clock.advance(2 * SECOND);
    assert_eq!(db.hll("week").count(), Ok(0));
}

#[test]
fn a_string_that_is_not_a_sketch_is_refused_and_nothing_changes() {
    let (mut db, _) = keyspace();
    let mut long = RedisSketch::new().to_redis_bytes();
    long.resize(100_000, 0);
    let cases = [(&b"hello"[..], hll::Error::MissingHeader), (&long, hll::Error::RunsDoNotAddUp)];
    for (string, error) in cases {
        db.string("bad").set(string).unwrap();
        let (before, error) = (db.snapshot(), Some(Error::Sketch(error)));
        assert_eq!(db.hll("bad").insert("ann").err(), error);
        assert_eq!(db.hll("bad").insert_many(NO_ITEMS).err(), error);
        assert_eq!(db.hll("bad").count().err(), error);
        assert_eq!(db.hll("new").merge(&["bad"]).err(), error);
        assert_eq!(db.hll_union_len(&["new", "bad"]).err(), error);
        assert_eq!(db.snapshot(), before);
    }
}

#[test]
fn only_the_first_count_after_a_change_is_a_write() {
    let (mut db, _) = keyspace();
    db.hll("h").insert("ann").unwrap();
    let changes = db.changes();
    assert_eq!((db.hll("h").count(), db.hll("h").count()), (Ok(1), Ok(1)));
    assert_eq!(db.hll("h").insert("ann"), Ok(false));
    assert_eq!(db.changes(), changes + 1);
}

#[test]
fn counting_still_works_after_the_log_has_failed() {
    let (mut db, _) = keyspace();
    db.attach_log(FullDisk).unwrap();
    assert!(matches!(db.hll("h").insert("ann"), Err(Error::Unstored(_))));
    assert_eq!(db.hll("h").count(), Ok(1));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn effects_rebuild_the_same_strings(
        steps in proptest::collection::vec((0..7, "[abc]", "[abc]", 0u32..5000), 0..30),
        limit in prop_oneof![Just(20), Just(3000), Just(5000)],
    ) {
        let (mut db, _) = keyspace();
        let replica = Replica::follow(&mut db);
        let mut config = db.config().clone();
        config.hll_sparse_max_bytes = limit;
        let mut db = db.with_config(config);
        for (step, key, other, n) in steps {
            let _ = match step {
                0 => db.hll(&key).insert_many(numbers(n..n + n % 3)).map(drop),
                1 => db.hll(&key).insert_many(numbers(n..n + 1000)).map(drop),
                2 => db.hll(&key).count().map(drop),
                3 => db.hll(&key).merge(&[other]),
                4 => db.hll_union_len(&[key, other]).map(drop),
                5 => db.string(&key).write_at(5 + n as usize % 14, [n as u8]).map(drop),
                _ => {
                    let string = db.string(&other).get().unwrap().map(Vec::from);
                    string.map_or(Ok(()), |string| db.string(&key).set(string))
                }
            };
            replica.assert_matches(&db);
        }
    }
}
