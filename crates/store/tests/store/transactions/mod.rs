//! Random transactions that fail at a random step leave nothing, in memory or in the folder.

mod writes;

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use kv::rand::rngs::SmallRng;
use kv::rand::{RngExt, SeedableRng};
use kv::{DatabaseId, Keyspace, Kind, ManualClock, Record, Timestamp, Value, ValueRef};
use store::{Options, SyncPolicy};

use writes::{Size, Writes};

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

/// What the test notes of one key.
#[derive(Debug)]
struct Noted {
    /// A clone of the structure. A snapshot would make the transaction copy every value it edits.
    value: Value,
    deadline: Option<Timestamp>,
    encoding: &'static str,
    bytes: usize,
}

impl Noted {
    fn new(record: Record<'_>) -> Self {
        macro_rules! checked {
            ($structure:expr) => {{
                $structure.check_invariants().unwrap();
                (Value::from($structure.clone()), $structure.heap_bytes())
            }};
        }

        let (value, bytes) = match record.value {
            ValueRef::Bytes(it) => (it.to_vec().into(), 0),
            ValueRef::Bitmap(it) => checked!(it),
            ValueRef::Sketch(it) => checked!(it),
            ValueRef::List(it) => checked!(it),
            ValueRef::SortedSet(it) => checked!(it),
            ValueRef::Hash(it) => checked!(it.as_hash()),
            ValueRef::Set(it) => checked!(it),
            ValueRef::Stream(it) => checked!(it),
        };
        Self { value, deadline: record.deadline, encoding: record.value.encoding_name(), bytes }
    }

    /// Whether any write to it is undone to the byte, as `Keyspace::transaction` promises.
    fn is_restored_exactly(&self) -> bool {
        match self.value.get().kind() {
            Kind::String if self.encoding != "sparse-bitmap" => true,
            Kind::List | Kind::Hash | Kind::Set => self.bytes <= 512 << 10,
            _ => self.bytes <= 64 << 10,
        }
    }
}

fn note_keys(db: &Keyspace) -> BTreeMap<(DatabaseId, Vec<u8>), Noted> {
    let snapshot = db.snapshot();
    let records = DatabaseId::all().flat_map(|id| snapshot.records(id).map(move |it| (id, it)));
    records.map(|(id, it)| ((id, it.key.to_vec()), Noted::new(it))).collect()
}

fn counts(db: &Keyspace) -> impl PartialEq + std::fmt::Debug + use<> {
    let expired = (db.stats().expired_keys, db.stats().expired_fields);
    (db.changes(), db.selected(), db.next_maintenance(), db.expiring_len(), expired)
}

/// Runs a transaction of random writes and inner transactions, and checks it if it fails.
fn transact(db: &mut Keyspace, writes: &mut Writes, depth: usize) {
    let (old_keys, old_counts, old_bytes) = (note_keys(db), counts(db), db.heap_bytes());
    let snapshot = writes.rng.random_bool(0.2).then(|| db.snapshot());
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

    let new_keys = note_keys(db);
    assert!(new_keys.keys().eq(old_keys.keys()), "the keys have changed");
    assert_eq!(counts(db), old_counts);
    let mut expected_bytes = old_bytes;
    for (((_, key), old), new) in old_keys.iter().zip(new_keys.values()) {
        let key = key.escape_ascii();
        assert!(old.value == new.value && old.deadline == new.deadline, "{key} has changed");
        if old.is_restored_exactly() || snapshot.is_some() {
            assert_eq!((new.bytes, new.encoding), (old.bytes, old.encoding), "{key}");
        }
        let allowed = old.bytes / 8 + (16 << 10);
        assert!(old.bytes.abs_diff(new.bytes) <= allowed, "{key}: {} to {}", old.bytes, new.bytes);
        expected_bytes = expected_bytes + new.bytes - old.bytes;
    }
    // The tables and schedules are as they were, and any spare capacity is counted.
    assert_eq!(db.heap_bytes(), expected_bytes);
}

#[test]
fn a_failed_transaction_leaves_the_keyspace_its_heap_bytes_and_its_folder_unchanged() {
    let seeds = std::env::var("SEEDS").map_or(12, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let folder = tempfile::tempdir().unwrap();
        let clock = ManualClock::new(Timestamp::from_millis(1_700_000_000_000));
        let open = || Options::new().sync(SyncPolicy::Never).clock(clock.clone()).open(&folder);
        let size = [Size::Packed, Size::Copied, Size::ManyBlocks][seed as usize % 3];
        let mut writes = Writes { rng: SmallRng::seed_from_u64(seed), size };

        let store = open().unwrap();
        let mut db = store.lock();
        for round in 0..if size == Size::ManyBlocks { 20 } else { 60 } {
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
