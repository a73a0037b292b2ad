//! Writes whose effect names other keys instead of holding their value.

use std::io;
use std::sync::mpsc::{self, Receiver, Sender};

use kv::bitmap::Op;
use kv::list::End;
use kv::set::Operation as SetOperation;
use kv::sort::{Lookup, Sort};
use kv::zset::{Aggregate, Operation};
use kv::{Change, DatabaseId, Effect, EvictionPolicy, IfExists, Keyspace, Log};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{OTHER, Replica, SECOND, keyspace};

fn numbers(rng: &mut SmallRng) -> Vec<String> {
    (0..rng.random_range(1..40)).map(|_| rng.random_range(0..60).to_string()).collect()
}

/// One write at random. The keys of each type mostly hold that type, and often expire.
fn write_something(db: &mut Keyspace, rng: &mut SmallRng) -> kv::Result<()> {
    let kind = *b"bhlpsz".choose(rng).unwrap();
    let [key, first, second, third] = [(); 4].map(|()| [kind, rng.random_range(b'0'..b'4')]);
    let sources = &[first, second, third][..rng.random_range(1..4)];
    let (items, weights) = (numbers(rng), &[0.1, 1e16, -1e16][..rng.random_range(0..4)]);
    let aggregate = *[Aggregate::Sum, Aggregate::Min, Aggregate::Count].choose(rng).unwrap();
    let done = match (kind, rng.random_range(0..8)) {
        (_, 0) => return db.key(key).expire(SECOND).map(drop),
        (_, 1) => {
            let database = *[DatabaseId::default(), OTHER].choose(rng).unwrap();
            return db.key(first).copy_to(database, key, IfExists::Replace).map(drop);
        }
        (b'b', 2..5) => return db.string(key).set(items.concat()),
        (b'b', _) => db.bitmap(key).combine(*Op::ALL.choose(rng).unwrap(), sources),
        (b'h', _) => {
            db.hash(key).insert_many(items.iter().zip(&items))?;
            return db.hash(key).expire_many_with(
                &items[1..],
                SECOND,
                kv::ExpireIf::Unset,
                |_, _| (),
            );
        }
        (b'l', 2..4) => db.list(key).push_many(End::Back, &items),
        (b'l', _) => {
            let by = [Lookup::Element, Lookup::Nothing].choose(rng).unwrap();
            let sort = Sort::new().by(*by).limit(rng.random_range(0..3), 30);
            let sort = if rng.random() { sort.descending() } else { sort };
            let sort = if rng.random() { sort.alphabetical() } else { sort };
            db.list(key).store_sorted([*b"lsz".choose(rng).unwrap(), first[1]], &sort)
        }
        (b'p', 2..5) => return db.hll(key).insert_many(&items).map(drop),
        (b'p', _) => {
            db.config_mut().hll_sparse_max_bytes = *[60, 3000, 3000].choose(rng).unwrap();
            return db.hll(key).merge(sources);
        }
        (b's', 2..5) => db.set(key).insert_many(&items),
        (b's', 5) => db.set(key).combine(SetOperation::Union, sources),
        (b's', 6) => db.set(key).combine(SetOperation::Intersection, sources),
        (b's', _) => db.set(key).combine(SetOperation::Difference, sources),
        (_, 2..4) => {
            return items.iter().try_for_each(|it| db.zset(key).insert(it, rng.random()).map(drop));
        }
        (_, 4) => db.zset(key).combine(Operation::Union { weights, aggregate }, sources),
        (_, 5) => db.zset(key).combine(Operation::Intersection { weights, aggregate }, sources),
        (_, 6) => db.zset(key).combine(Operation::Difference, sources),
        (_, _) => db.zset(key).store_selected(first, |set| set.range_by_score(0.2..0.9)),
    };
    done.map(drop)
}

#[test]
fn replay_computes_the_same_values_though_sources_expire_or_are_evicted() {
    for max_memory in [usize::MAX, 24 << 10] {
        let (db, clock) = keyspace();
        let mut db = db.with_max_memory(max_memory, EvictionPolicy::AllKeysRandom);
        let (replica, mut rng) = (Replica::follow(&mut db), SmallRng::seed_from_u64(3));
        for step in 0..1500 {
            // Refusals are part of the test: they must have no effect.
            let _ = write_something(&mut db, &mut rng);
            if step % 20 == 0 {
                clock.advance(SECOND / 2);
            }
            replica.assert_matches(&db);
        }
        assert!(db.stats().expired_keys > 20 && db.recomputation_bytes() > 0);
        assert_eq!(db.stats().evicted_keys > 0, max_memory < usize::MAX);
    }
}

/// Records the name of each change's variant.
struct Variants(Sender<String>);

impl Log for Variants {
    fn record(&mut self, effect: &Effect<'_>) {
        let name = match effect {
            Effect::Key { change: Change::Copy { .. }, .. } => "copy",
            Effect::Key { change: Change::Computed { .. }, .. } => "formula",
            Effect::Key { change: Change::Set { .. } | Change::Put { .. }, .. } => "value",
            _ => "other",
        };
        self.0.send(name.into()).unwrap();
    }

    fn commit(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn variants(db: &mut Keyspace) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    db.attach_log(Variants(sender)).unwrap();
    receiver
}

#[test]
fn the_effect_is_the_operation_if_that_is_exact_and_shorter_than_the_value() -> kv::Result<()> {
    let (mut db, _) = keyspace();
    let items = Vec::from_iter((100..200).map(|n| n.to_string()));
    db.string("text").set(items.concat())?;
    db.string("letter").set("a")?;
    db.set("many").insert_many(&items)?;
    db.set("one").insert("100")?;
    db.hll("sketch").insert_many(&items)?;
    let (logged, here) = (variants(&mut db), DatabaseId::default());

    db.key("many").copy_to(OTHER, "to", IfExists::Replace)?;
    db.bitmap("to").combine(Op::Not, &["text"])?;
    db.hll("sketch").merge(&["sketch"])?;
    db.set("to").combine(SetOperation::Union, &["many", "one"])?;
    db.zset("ranked").combine(Operation::UNION, &["many", "one"])?;
    db.zset("to").store_selected("ranked", |set| Ok(set.range(10..)))?;
    db.list("to").store_sorted("many", &Sort::new())?;
    assert_eq!(Vec::from_iter(logged.try_iter()), [&["copy"][..], &["formula"; 6]].concat());

    db.key("letter").copy_to(here, "to", IfExists::Replace)?;
    db.set("to").combine(SetOperation::Intersection, &["many", "one"])?;
    let by_pattern = Sort::new().by(Lookup::Key { prefix: b"weight:", suffix: b"", field: None });
    db.list("to").store_sorted("many", &by_pattern)?;
    assert_eq!(Vec::from_iter(logged.try_iter()), ["value"; 3]);
    Ok(())
}
