//! Sorted sets.

use std::task::Waker;

use kv::zset::{self, Aggregate, End, Operation, Pop, SortedSet, When};
use kv::{Error, Keyspace, Kind, Ticket, Wait};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{Replica, keyspace};

fn content(keyspace: &mut Keyspace, key: &str) -> Option<SortedSet> {
    keyspace.zset(key).read().unwrap().cloned()
}

fn queue(keyspace: &mut Keyspace, pop: Pop) -> Ticket<Pop> {
    match keyspace.wait(pop, Waker::noop()).unwrap() {
        Wait::Queued(ticket) => ticket,
        Wait::Ready(popped) => panic!("took {popped:?} at once"),
    }
}

#[test]
fn effects_rebuild_the_same_sets() {
    let (mut keyspace, _) = keyspace();
    let replica = Replica::follow(&mut keyspace);
    let mut rng = SmallRng::seed_from_u64(1);
    for _ in 0..1_500 {
        let [key, other] = [(); 2].map(|()| *["a", "b", "c"].choose(&mut rng).unwrap());
        let (id, score) = (rng.random_range(0..300), f64::from(rng.random_range(-20..20)));
        let when = *[When::Always, When::Absent, When::PresentAndLess].choose(&mut rng).unwrap();
        let (mut set, member) = (keyspace.zset(key), id.to_string());
        match rng.random_range(0..10) {
            0 => set.insert_if(member, score, when).map(drop),
            1 => set.increment_if(member, score, when).map(drop),
            2 | 3 => {
                set.insert_many((id..id + 60).map(|id| (id.to_string(), score)), when).map(drop)
            }
            4 => set.remove(member).map(drop),
            5 => set.remove_range_by_score(score..score + 3.0).map(drop),
            6 => set.pop_many(End::Highest, id / 10).map(drop),
            7 => set.pop(End::Lowest).map(drop),
            8 => set.combine(Operation::INTERSECTION, &[other, "a"]).map(drop),
            _ => set.store_selected(other, |set| set.range_by_score(score..)).map(drop),
        }
        .unwrap();
        replica.assert_matches(&keyspace);
    }
}

#[test]
fn a_random_member_comes_with_its_score() {
    let mut db = kv::Keyspace::new();
    assert_eq!(db.zset("z").random(), Ok(None));
    db.zset("z").insert("a", 2.0).unwrap();
    assert_eq!(db.zset("z").random(), Ok(Some((&b"a"[..], 2.0))));
}

#[test]
fn one_nan_refuses_the_whole_batch() {
    let (mut keyspace, _) = keyspace();
    let result = keyspace.zset("z").insert_many([("a", 1.0), ("b", f64::NAN)], When::Always);
    assert_eq!(result, Err(Error::SortedSet(zset::Error::NotANumber)));
    assert!(keyspace.is_empty());
}

#[test]
fn a_write_that_changes_nothing_has_no_effect_and_an_emptied_key_goes() {
    let (mut keyspace, _) = keyspace();
    keyspace.zset("z").insert("a", 1.0).unwrap();
    let changes = keyspace.changes();
    keyspace.zset("z").insert("a", 1.0).unwrap();
    keyspace.zset("z").remove_range(1..).unwrap();
    keyspace.zset("new").insert_if("a", 1.0, When::Present).unwrap();
    assert_eq!((keyspace.changes(), keyspace.len()), (changes, 1));
    assert_eq!(keyspace.zset("z").pop(End::Highest), Ok(Some((b"a".to_vec(), 1.0))));
    assert!(keyspace.is_empty());
}

#[test]
fn plain_sets_and_missing_keys_are_inputs_and_other_types_are_not() {
    let (mut keyspace, _) = keyspace();
    keyspace.zset("z").insert_many([("7", 5.0), ("a", 2.0)], When::Always).unwrap();
    keyspace.set("s").insert_many(["7", "8"]).unwrap();
    keyspace.string("text").set("x").unwrap();
    let union = Operation::Union { weights: &[10.0], aggregate: Aggregate::Sum };
    assert_eq!(keyspace.zset("text").combine(union, &["s", "z", "missing"]), Ok(3));
    let expected = SortedSet::from([("a", 2.0), ("8", 10.0), ("7", 15.0)]);
    assert_eq!(content(&mut keyspace, "text"), Some(expected));

    keyspace.string("text").set("x").unwrap();
    let wrong = Error::WrongType { expected: Kind::SortedSet, found: Kind::String };
    assert_eq!(keyspace.zset_intersection_len(&["missing", "text"], 1), Err(wrong));
}

#[test]
fn waiters_are_served_in_turn_from_their_own_ends() {
    let (mut keyspace, _) = keyspace();
    let first =
        queue(&mut keyspace, Pop::new(["other", "z"], End::Highest).count(2.try_into().unwrap()));
    let second = queue(&mut keyspace, Pop::new(["z"], End::Lowest).count(2.try_into().unwrap()));
    keyspace.zset("z").insert_many([("a", 1.0), ("b", 2.0), ("c", 3.0)], When::Always).unwrap();
    let [first, second] = [first, second].map(|it| keyspace.cancel(it).unwrap().unwrap());
    assert_eq!(first.key, b"z");
    assert_eq!(first.entries, [(b"c".to_vec(), 3.0), (b"b".to_vec(), 2.0)]);
    assert_eq!(second.entries, [(b"a".to_vec(), 1.0)]);
    assert!(keyspace.is_empty());
}

#[test]
fn an_abandoned_pop_gives_members_back_without_undoing_later_writes() {
    let (mut keyspace, _) = keyspace();
    let ticket = queue(&mut keyspace, Pop::new(["z"], End::Lowest).count(2.try_into().unwrap()));
    keyspace.zset("z").insert_many([("a", 1.0), ("b", 2.0)], When::Always).unwrap();
    keyspace.zset("z").insert("b", 9.0).unwrap();
    keyspace.abandon(ticket).unwrap();
    assert_eq!(content(&mut keyspace, "z"), Some(SortedSet::from([("a", 1.0), ("b", 9.0)])));
}

#[test]
fn a_member_that_is_given_back_brings_its_keys_deadline_back() {
    use kv::Request;

    let (mut db, _) = crate::support::keyspace();
    db.zset("due").insert("ann", 1.0).unwrap();
    db.key("due").expire(crate::support::SECOND).unwrap();
    let mut pop = kv::zset::Pop::new(["due"], kv::zset::End::Lowest);
    let popped = pop.attempt(&mut db).unwrap().unwrap();
    pop.give_back(popped, &mut db).unwrap();
    assert_eq!(db.key("due").time_to_live(), Some(crate::support::SECOND));
}
