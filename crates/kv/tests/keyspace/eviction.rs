//! The memory bound.

use std::task::Waker;
use std::time::Duration;

use kv::EvictionPolicy::{self, *};
use kv::list::{End, Pop, Side};
use kv::stream::{GroupStart, Position, ReadGroup};
use kv::string::Condition;
use kv::{Error, Expiry, IfExists, Keyspace, ManualClock, Wait};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::support::{OTHER, Replica, SECOND, keyspace};

const LIMIT: usize = 100_000;
const VALUE: [u8; 100] = [b'v'; 100];
const HOUR: Duration = Duration::from_secs(3600);

fn cache(policy: EvictionPolicy) -> (Keyspace, ManualClock) {
    let (db, clock) = keyspace();
    (db.with_max_memory(LIMIT, policy), clock)
}

fn fill(db: &mut Keyspace, prefix: &str, len: usize, expiry: impl Into<Expiry> + Copy) {
    for n in 0..len {
        db.string(format!("{prefix}:{n}")).set_expiring(VALUE, expiry).unwrap();
    }
}

fn read(db: &mut Keyspace, prefix: &str, len: usize) {
    (0..len).for_each(|n| _ = db.string(format!("{prefix}:{n}")).len());
}

fn survivors(db: &mut Keyspace, prefix: &str, len: usize) -> usize {
    (0..len).filter(|n| db.key(format!("{prefix}:{n}")).exists()).count()
}

fn evicting() -> impl Iterator<Item = EvictionPolicy> {
    EvictionPolicy::ALL.iter().copied().filter(|&policy| policy != NoEviction)
}

#[test]
fn every_policy_holds_the_limit_keeps_the_last_write_and_logs_its_evictions() {
    for policy in evicting() {
        let (mut db, _) = cache(policy);
        let replica = Replica::follow(&mut db);
        let mut rng = SmallRng::seed_from_u64(1);
        for n in 0..1500 {
            let (key, value) = (format!("key:{n}"), vec![1; 1 << rng.random_range(0..13)]);
            db.select(if n % 3 == 0 { OTHER } else { Default::default() });
            let write = db.transaction_without_rollback(|db| {
                match n % 4 {
                    0 => _ = db.list(&key).push(End::Back, value)?,
                    1 => _ = db.hash(&key).insert("field", value)?,
                    _ => db.string(&key).set(value)?,
                }
                db.key(&key).expire(HOUR)
            });
            assert_eq!(write, Ok(true));
            assert!(db.heap_bytes() <= LIMIT && db.key(&key).exists(), "{policy}: {n}");
        }
        assert!(db.heap_bytes() > LIMIT * 9 / 10, "{policy}");
        let left = db.in_database(OTHER, |db| db.len()) + db.len();
        assert_eq!(db.stats().evicted_keys, 1500 - left as u64, "{policy}");
        replica.assert_matches(&db);
    }
}

#[test]
fn without_eviction_only_writes_that_add_data_are_refused() {
    for policy in [NoEviction, VolatileLru, VolatileTtl] {
        let (mut db, _) = cache(policy);
        db.list("list").push_many(End::Back, ["a", "b"]).unwrap();
        db.string("big").set(vec![1; LIMIT]).unwrap();
        let (before, full) = (db.snapshot(), Error::OutOfMemory { limit: LIMIT });
        assert_eq!(db.check_memory(), Err(full.clone()));
        assert_eq!(db.string("new").set("1"), Err(full.clone()));
        assert_eq!(db.string("new").increment(1), Err(full.clone()));
        assert_eq!(db.list("list").push(End::Back, "c"), Err(full.clone()));
        assert_eq!(db.list("list").push_many_if_exists(End::Back, ["c"]), Err(full.clone()));
        assert_eq!(db.list("list").insert_beside(Side::After, "a", "c"), Err(full.clone()));
        assert_eq!(db.list("list").set(0, "longer"), Err(full.clone()));
        let pop_and_push = db.transaction(|db| {
            db.list("list").pop(End::Back)?;
            db.list("other").push(End::Back, "b")
        });
        assert_eq!(pop_and_push, Err(full));
        assert_eq!(db.snapshot(), before);

        assert_eq!(db.list("list").pop(End::Back), Ok(Some(b"b".to_vec())));
        assert_eq!(db.overcommit(|db| db.string("new").set("1")), Ok(()));
        assert_eq!(db.key("big").remove(), Ok(true));
        assert_eq!(db.string("new").set("2"), Ok(()));
        assert_eq!(db.stats().evicted_keys, 0);
    }
}

#[test]
fn a_full_keyspace_lets_fields_be_taken_and_expired() {
    let (mut db, _) = cache(NoEviction);
    db.hash("hash").insert_many([("a", "1"), ("b", "2")]).unwrap();
    db.string("big").set(vec![1; LIMIT]).unwrap();
    assert_eq!(db.hash("hash").take("a"), Ok(Some(b"1".to_vec())));
    assert_eq!(db.hash("hash").expire("b", HOUR), Ok(kv::hash::Outcome::Changed));
    assert_eq!(db.hash("hash").persist("b"), Ok(true));
    assert_eq!(db.hash("hash").insert("c", "3"), Err(Error::OutOfMemory { limit: LIMIT }));
}

#[test]
fn a_full_keyspace_leases_its_due_jobs() {
    let (mut db, _) = cache(NoEviction);
    db.zset("jobs").insert("job", 0.0).unwrap();
    db.string("big").set(vec![1; LIMIT]).unwrap();
    let mut request = kv::zset::PopDue::new(["jobs"]).lease(HOUR);
    let popped = db.try_request(&mut request).unwrap().unwrap();
    assert_eq!(popped.entries, [(b"job".to_vec(), 0.0)]);
    assert!(db.try_request(&mut request).unwrap().is_none());
}

#[test]
fn no_write_of_a_transaction_is_refused_half_way() {
    let (mut db, _) = cache(NoEviction);
    db.set("from").insert("member").unwrap();
    db.string("big").set(vec![1; LIMIT]).unwrap();
    // The closure goes on after an error, so nothing is undone.
    let outcomes = db.transaction(|db| {
        let moved = db.set("from").move_to("member", "to");
        db.key("big").remove()?;
        let set = db.string_set_many([("a", vec![1; LIMIT]), ("b", vec![1])], Expiry::Never);
        Ok::<_, Error>((moved, set))
    });
    assert_eq!(outcomes, Ok((Ok(true), Ok(()))));
    assert_eq!(db.set("to").contains("member"), Ok(true));
    assert!(db.key("b").exists());
}

#[test]
fn a_full_keyspace_takes_back_what_a_waiter_abandons() {
    let (mut db, _) = cache(NoEviction);
    let Ok(Wait::Queued(ticket)) = db.wait(Pop::new(["jobs"], End::Front), Waker::noop()) else {
        panic!("there is no job yet")
    };
    db.list("jobs").push(End::Back, "job").unwrap();
    db.string("big").set(vec![1; LIMIT]).unwrap();
    db.abandon(ticket).unwrap();
    assert_eq!(db.list("jobs").len(), Ok(1));
}

#[test]
fn volatile_policies_never_evict_keys_without_a_deadline() {
    // Few keys with a deadline are sampled in another way than many.
    for (policy, kept) in
        evicting().filter(|it| it.is_volatile()).flat_map(|it| [(it, 50), (it, 550)])
    {
        let (mut db, _) = cache(policy);
        db.hash("fields").insert("field", "value").unwrap();
        db.hash("fields").expire("field", SECOND).unwrap();
        fill(&mut db, "kept", kept, Expiry::Never);
        fill(&mut db, "cached", 1500, HOUR);
        assert_eq!(survivors(&mut db, "kept", kept), kept, "{policy}");
        assert!(db.key("fields").exists() && db.heap_bytes() <= LIMIT, "{policy}");
    }
}

#[test]
fn the_nearest_deadlines_go_first_and_expired_keys_before_any() {
    let (mut db, _) = cache(VolatileTtl);
    fill(&mut db, "late", 300, 2 * HOUR);
    fill(&mut db, "soon", 1000, HOUR);
    assert_eq!(survivors(&mut db, "late", 300), 300);

    let (mut db, clock) = cache(AllKeysRandom);
    db.in_database(OTHER, |db| fill(db, "expired", 500, SECOND));
    clock.advance(2 * SECOND);
    db.now();
    fill(&mut db, "new", 500, Expiry::Never);
    assert!(db.stats().evicted_keys == 0 && db.stats().expired_keys > 0);
}

#[test]
fn keys_in_use_outlast_the_others_though_no_time_passes() {
    for (policy, kept) in [(AllKeysLru, 0), (VolatileLru, 400), (AllKeysLfu, 0), (VolatileLfu, 400)]
    {
        let (mut db, clock) = cache(policy);
        fill(&mut db, "kept", kept, Expiry::Never);
        fill(&mut db, "hot", 30, HOUR);
        for round in 0..100 {
            read(&mut db, "hot", 30);
            fill(&mut db, &format!("cold:{round}"), 20, HOUR + SECOND * round);
        }
        assert!(survivors(&mut db, "hot", 30) >= 28, "{policy}");
        clock.advance(7 * SECOND);
        assert_eq!(db.key("cold:99:19").idle_time(), Some(7 * SECOND));
    }
}

#[test]
fn a_scan_displaces_frequent_keys_under_lru_but_not_lfu() {
    for (policy, expected) in [(AllKeysLfu, 200), (AllKeysLru, 0)] {
        let (mut db, _) = cache(policy);
        fill(&mut db, "hot", 200, Expiry::Never);
        (0..3).for_each(|_| read(&mut db, "hot", 200));
        fill(&mut db, "scan", 3000, Expiry::Never);
        assert_eq!(survivors(&mut db, "hot", 200), expected, "{policy}");
    }
}

#[test]
fn an_idle_database_is_evicted_before_a_busy_one() {
    let (mut db, _) = cache(AllKeysLru);
    db.in_database(OTHER, |db| fill(db, "idle", 300, Expiry::Never));
    fill(&mut db, "busy", 1200, Expiry::Never);
    assert_eq!(db.in_database(OTHER, |db| db.len()), 0);
}

#[test]
fn a_lowered_limit_is_reached_in_bounded_steps() {
    let (mut db, _) = keyspace();
    fill(&mut db, "old", 5000, Expiry::Never);
    (db.config_mut().max_memory, db.config_mut().eviction) = (Some(LIMIT), AllKeysLru);
    let before = db.heap_bytes();
    db.string("new").set(VALUE).unwrap();
    assert!(db.heap_bytes() < before && db.stats().evicted_keys < 100);

    let before = (db.heap_bytes(), db.len());
    db.string("large").set(vec![1; 20_000]).unwrap();
    assert!(db.heap_bytes() <= before.0 && db.len() > before.1 - 300);

    let len = db.len();
    assert!(db.next_maintenance().is_some() && db.maintain(100));
    assert_eq!(db.len(), len - 100);
    assert!(!db.maintain(usize::MAX));
    assert!((LIMIT / 2..=LIMIT).contains(&db.heap_bytes()) && db.next_maintenance().is_none());
}

#[test]
fn a_value_larger_than_the_limit_evicts_only_itself() {
    let (mut db, _) = cache(AllKeysLfu);
    fill(&mut db, "small", 100, Expiry::Never);
    db.string("huge").set(vec![1; 2 * LIMIT]).unwrap();
    assert_eq!((db.key("huge").exists(), db.len()), (false, 100));

    db.config_mut().max_memory = Some(0);
    db.maintain(usize::MAX);
    (0..3).for_each(|_| db.string("any").set("value").unwrap());
    assert!(db.is_empty());
}

#[test]
fn a_transaction_evicts_as_it_ends_unless_it_fails() {
    let (mut db, _) = cache(AllKeysLru);
    fill(&mut db, "old", 500, Expiry::Never);
    let before = db.snapshot();
    let write = |db: &mut Keyspace, outcome: kv::Result<()>| {
        db.transaction(|db| {
            fill(db, "new", 1000, Expiry::Never);
            assert_eq!(db.len(), 1500);
            outcome
        })
    };
    assert_eq!(write(&mut db, Err(Error::NoSuchKey)), Err(Error::NoSuchKey));
    assert_eq!((db.snapshot(), db.stats().evicted_keys), (before, 0));
    assert_eq!(write(&mut db, Ok(())), Ok(()));
    assert!(db.heap_bytes() <= LIMIT);
}

#[test]
fn a_consumer_that_waits_on_a_stream_is_told_of_its_eviction() {
    let (mut db, _) = cache(AllKeysLru);
    db.stream("jobs").create_group("workers", Position::START).unwrap();
    let read = ReadGroup::new("workers", "ann").stream("jobs", GroupStart::New);
    let Ok(Wait::Queued(mut ticket)) = db.wait(read, Waker::noop()) else {
        panic!("there is no job yet")
    };
    let mut pages = 0..;
    while db.key("jobs").exists() {
        db.string(format!("page:{:?}", pages.next())).set(VALUE).unwrap();
    }
    assert!(matches!(ticket.take(), Some(Err(_))));
}

#[test]
fn a_frequency_grows_sublinearly_and_decays() {
    let (mut db, clock) = cache(AllKeysLfu);
    fill(&mut db, "key", 1, Expiry::Never);
    let mut after = |reads| {
        (0..reads).for_each(|_| read(&mut db, "key", 1));
        db.key("key:0").frequency().unwrap()
    };
    assert_eq!([after(0), after(1), after(3)], [5, 6, 9]);
    let frequency = after(10_000);
    assert!((35..65).contains(&frequency), "{frequency}");
    clock.advance(640 * SECOND);
    assert_eq!(db.key("key:0").idle_time(), Some(640 * SECOND));
    assert_eq!(db.key("key:0").frequency(), Some(frequency - 10));
}

#[test]
fn a_write_whose_condition_fails_still_marks_its_keys_as_used() {
    let writes: [fn(&mut Keyspace) -> kv::Result<bool>; 7] = [
        |db| db.string("key").set_if("new", Condition::Missing, Expiry::Never),
        |db| db.string("key").remove_if(Condition::Equals(b"other")),
        |db| db.string("key").write_at(0, "").map(|len| len == 0),
        |db| db.key("key").persist(),
        |db| db.key("key").rename("key", IfExists::Keep),
        |db| db.key("key").copy_to(OTHER, "copy", IfExists::Keep).map(|copied| !copied),
        |db| db.key("other").copy_to(Default::default(), "key", IfExists::Keep),
    ];
    for (index, write) in writes.into_iter().enumerate() {
        for (policy, touching, idle) in
            [(NoEviction, true, 0), (NoEviction, false, 9), (AllKeysLrm, true, 9)]
        {
            let (mut db, clock) = cache(policy);
            db.string_set_many([("key", "value"), ("other", "value")], Expiry::Never).unwrap();
            clock.advance(9 * SECOND);
            db.set_touching(touching);
            assert_eq!(db.hold_time(write), Ok(false), "{index}");
            assert_eq!(db.key("key").idle_time(), Some(idle * SECOND), "{index}");
        }
    }
}

#[test]
fn under_lrm_only_a_change_marks_a_key_as_used() {
    let (mut db, clock) = cache(AllKeysLrm);
    db.set("set").insert("a").unwrap();
    clock.advance(9 * SECOND);
    db.now();
    assert_eq!((db.set("set").len(), db.set("set").insert("a")), (Ok(1), Ok(false)));
    assert_eq!(db.key("set").idle_time(), Some(9 * SECOND));
    db.set("set").insert("b").unwrap();
    assert_eq!(db.key("set").idle_time(), Some(Duration::ZERO));
}

#[test]
fn the_expiry_of_a_field_does_not_mark_its_hash_as_used() {
    let (mut db, clock) = cache(AllKeysLru);
    db.hash("hash").insert_many([("brief", "1"), ("lasting", "2")]).unwrap();
    db.hash("hash").expire("brief", SECOND).unwrap();
    clock.advance(9 * SECOND);
    db.maintain(usize::MAX);
    assert_eq!((db.stats().expired_fields, db.key("hash").idle_time()), (1, Some(9 * SECOND)));
}
