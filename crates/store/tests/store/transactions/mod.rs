//! Random transactions that fail at a random step leave nothing, in memory or in the folder.

mod writes;

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use kv::rand::rngs::SmallRng;
use kv::rand::{RngExt, SeedableRng};
use kv::{DatabaseId, Keyspace, ManualClock, Timestamp, ValueRef};
use store::{Options, SyncPolicy};

use writes::Writes;

/// Up to this size a value comes back with the very room and encoding that it had.
const SMALL_BYTES: usize = 3500;

#[derive(Debug, PartialEq)]
enum Failure {
    Chosen,
    Keyspace(kv::Error),
}

impl From<kv::Error> for Failure {
    fn from(error: kv::Error) -> Self {
        Self::Keyspace(error)
    }
}

/// The bytes of a value's structure, which must be sound.
fn checked_bytes(value: ValueRef<'_>) -> usize {
    let (bytes, soundness) = match value {
        ValueRef::Bitmap(it) => (it.heap_bytes(), it.check_invariants()),
        ValueRef::Sketch(it) => (it.heap_bytes(), it.check_invariants()),
        ValueRef::List(it) => (it.heap_bytes(), it.check_invariants()),
        ValueRef::SortedSet(it) => (it.heap_bytes(), it.check_invariants()),
        ValueRef::Hash(it) => (it.as_hash().heap_bytes(), it.as_hash().check_invariants()),
        ValueRef::Set(it) => (it.heap_bytes(), it.check_invariants()),
        ValueRef::Stream(it) => (it.heap_bytes(), it.check_invariants()),
        ValueRef::Bytes(_) => (0, Ok(())),
    };
    soundness.unwrap();
    bytes
}

/// The size and encoding of each value.
fn shapes(db: &Keyspace) -> BTreeMap<(DatabaseId, Vec<u8>), (usize, &'static str)> {
    let snapshot = db.snapshot();
    let records = DatabaseId::all().flat_map(|id| snapshot.records(id).map(move |it| (id, it)));
    records
        .map(|(id, it)| {
            ((id, it.key.to_vec()), (checked_bytes(it.value), it.value.encoding_name()))
        })
        .collect()
}

fn counts(db: &Keyspace) -> impl PartialEq + std::fmt::Debug + use<> {
    let expired = (db.stats().expired_keys, db.stats().expired_fields);
    (db.changes(), db.selected(), db.next_maintenance(), db.expiring_len(), expired)
}

/// Runs a transaction of random writes and inner transactions, and checks it if it fails.
fn transact(db: &mut Keyspace, writes: &mut Writes, depth: usize) {
    let (contents, old_counts, old_shapes, old_bytes) =
        (db.snapshot(), counts(db), shapes(db), db.heap_bytes());
    let (steps, ending) = (writes.rng.random_range(1..25), writes.rng.random_range(0..5));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        db.transaction(|db| {
            for _ in 0..steps {
                match writes.rng.random_range(0..30) {
                    0 if depth < 2 => transact(db, writes, depth + 1),
                    // A refusal is part of the test: the transaction goes on after it.
                    _ => _ = writes.any(db),
                }
            }
            match ending {
                0 => Err(Failure::Chosen),
                1 => writes::crash(),
                2 => writes.crash_in_a_write(db),
                _ => Ok(()),
            }
        })
    }));
    match outcome {
        Ok(Ok(())) => return,
        Ok(Err(failure)) => assert_eq!(failure, Failure::Chosen),
        Err(panic) if panic.is::<writes::Crash>() => {}
        Err(panic) => panic::resume_unwind(panic),
    }

    assert!(db.snapshot() == contents, "the contents have changed");
    assert_eq!(counts(db), old_counts);
    // The books differ only by the spare room in large values.
    let mut expected_bytes = old_bytes;
    for ((key, old), (_, new)) in old_shapes.into_iter().zip(shapes(db)) {
        assert!(old.0 > SMALL_BYTES || old == new, "{key:?} was {old:?}, and is {new:?}");
        expected_bytes = expected_bytes + new.0 - old.0;
    }
    assert_eq!(db.heap_bytes(), expected_bytes);
}

#[test]
fn a_failed_transaction_leaves_the_keyspace_its_books_and_its_folder_unchanged() {
    let seeds = std::env::var("SEEDS").map_or(12, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let folder = tempfile::tempdir().unwrap();
        let clock = ManualClock::new(Timestamp::from_millis(1_700_000_000_000));
        let open = || Options::new().sync(SyncPolicy::Never).clock(clock.clone()).open(&folder);
        let mut writes = Writes { rng: SmallRng::seed_from_u64(seed), is_large: seed % 4 != 0 };

        let store = open().unwrap();
        let mut db = store.lock();
        for round in 0..60 {
            if round % 10 == 0 {
                writes.fill(&mut db).unwrap();
            }
            clock.advance(Duration::from_millis(writes.rng.random_range(0..400)));
            transact(&mut db, &mut writes, 0);
        }
        db.maintain(usize::MAX);
        let contents = db.snapshot();
        drop(db);
        drop(store);
        assert!(open().unwrap().lock().snapshot() == contents, "the folder holds something else");
    }
}
