use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use dict::Table;
use proptest::{collection::vec, prelude::*};
use rand::{SeedableRng, rngs::SmallRng};

fn hash(key: &u64) -> u64 {
    key.wrapping_mul(0xD6E8_FEB8_6659_FD93).rotate_left(29).wrapping_mul(0xA076_1D64_78BD_642F)
}

fn fill(table: &mut Table<u64>, keys: impl IntoIterator<Item = u64>) {
    for key in keys {
        table.insert_unique(hash(&key), key, hash);
    }
}

fn remove(table: &mut Table<u64>, keys: impl IntoIterator<Item = u64>) {
    for key in keys {
        assert_eq!(table.remove(hash(&key), |&other| other == key, hash), Some(key));
    }
}

#[derive(Clone, Debug)]
enum Op {
    Insert(u64, u64),
    Remove(u64, u64),
    Retain(u64),
    Bump,
    Snapshot,
    Scan(usize),
}

fn op() -> impl Strategy<Value = Op> {
    prop_oneof![
        4 => (0..500u64, 1..150u64).prop_map(|(from, len)| Op::Insert(from, len)),
        3 => (0..500u64, 1..300u64).prop_map(|(from, len)| Op::Remove(from, len)),
        1 => (1..20u64).prop_map(Op::Retain),
        1 => Just(Op::Bump),
        1 => Just(Op::Snapshot),
        4 => (1..60usize).prop_map(Op::Scan),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(48))]

    #[test]
    fn a_table_its_snapshots_and_its_scans_match_a_map(
        ops in vec(op(), 1..60),
        segment_len in prop_oneof![Just(1), Just(40), Just(120)],
        distinct_hashes in prop_oneof![4 => Just(u64::MAX), 1 => 1..9u64],
    ) {
        let hash = |key: u64| hash(&(key % distinct_hashes));
        let hasher = |pair: &(u64, Box<u64>)| hash(pair.0);
        let (mut table, mut model) = (Table::with_segment_len(segment_len), BTreeMap::new());
        let mut snapshots = Vec::new();
        let (mut cursor, mut expected, mut seen) = (0, BTreeSet::new(), BTreeSet::new());
        for op in ops {
            match op {
                Op::Insert(from, len) => for key in from..from + len {
                    *table.entry(hash(key), |pair| pair.0 == key, hasher).or_insert_with(|| (key, Box::new(0))).1 += 1;
                    **model.entry(key).or_insert(Box::new(0)) += 1;
                },
                Op::Remove(from, len) => for key in from..from + len {
                    prop_assert_eq!(table.remove(hash(key), |pair| pair.0 == key, hasher), model.remove_entry(&key));
                },
                Op::Retain(step) => {
                    table.retain(|pair| pair.0 % step == 1, hasher);
                    model.retain(|key, _| key % step == 1);
                }
                Op::Bump => {
                    table.iter_mut().for_each(|pair| *pair.1 += 7);
                    model.values_mut().for_each(|value| **value += 7);
                }
                Op::Snapshot => snapshots.push((table.clone(), model.clone())),
                Op::Scan(count) => {
                    if cursor == 0 {
                        (expected, seen) = (model.keys().copied().collect(), BTreeSet::new());
                    }
                    cursor = table.scan(cursor, count, hasher, |pair| {
                        assert!(seen.insert(pair.0) || !expected.contains(&pair.0), "visited twice");
                    });
                    prop_assert!(cursor != 0 || expected.is_subset(&seen));
                }
            }
            expected.retain(|key| model.contains_key(key));
            prop_assert_eq!(table.check_invariants(hasher), Ok(()));
            prop_assert_eq!(table.len(), model.len());
        }
        snapshots.push((table, model));
        for (table, model) in snapshots {
            prop_assert!(model.iter().all(|(&key, value)| table.find(hash(key), |pair| pair.0 == key).unwrap().1 == *value));
            prop_assert_eq!(table.iter().nth(model.len() / 2), table.iter().collect::<Vec<_>>().get(model.len() / 2).copied());
            let mut drained = table.clone();
            let values = drained.drain();
            prop_assert_eq!((values.len(), drained.heap_bytes()), (model.len(), 0));
            prop_assert!(values.eq(table.iter().cloned()));
            prop_assert_eq!(table.into_iter().collect::<BTreeMap<_, _>>(), model);
        }
    }
}

#[test]
fn memory_is_steady_while_growing_and_comes_back() {
    let mut table = Table::new();
    let heap = allocation_counter::measure(|| {
        for thousands in 0..60 {
            fill(&mut table, thousands * 1000..(thousands + 1) * 1000);
            let each = table.heap_bytes() as f64 / table.len() as f64;
            assert!(thousands < 10 || each < 14.5, "{each} bytes each at {}", table.len());
        }
        remove(&mut table, 100..60_000);
    });
    assert_eq!(heap.bytes_current as usize, table.heap_bytes());
    assert!(table.heap_bytes() < 4000, "{}", table.heap_bytes());
    remove(&mut table, 0..100);
    assert_eq!(table.heap_bytes(), 0);
}

#[test]
fn no_write_rehashes_more_than_a_segment() {
    let mut table = Table::new();
    for key in 0..30_000 {
        let calls = std::cell::Cell::new(0);
        table.insert_unique(hash(&key), key, |key| {
            calls.set(calls.get() + 1);
            hash(key)
        });
        assert!(calls.get() < 1000);
    }
}

#[test]
fn copying_in_iteration_order_spreads_evenly() {
    let (mut source, mut copy) = (Table::new(), Table::new());
    fill(&mut source, 0..40_000);
    fill(&mut copy, source.iter().copied().take(2000));
    let mut most = 0;
    let mut cursor = 0;
    loop {
        let mut visited = 0;
        cursor = copy.scan(cursor, 1, hash, |_| visited += 1);
        most = most.max(visited);
        if cursor == 0 {
            break;
        }
    }
    assert!(most < 50, "{most} values share a home");
}

#[test]
fn random_picks_are_uniform_in_dense_and_sparse_tables() {
    let mut rng = SmallRng::seed_from_u64(1);
    for mut table in [Table::with_segment_len(30), Table::with_capacity(10_000)] {
        assert_eq!(table.random(&mut rng), None);
        fill(&mut table, 0..100);
        crate::assert_uniform((0..10_000).map(|_| table.random(&mut rng)), 100);
    }
}

#[test]
fn a_panicking_hasher_loses_nothing() {
    let mut table = Table::with_segment_len(30);
    for key in 0..300 {
        let insert = || {
            _ = table.insert_unique(hash(&key), key, |_| std::panic::resume_unwind(Box::new(())))
        };
        if catch_unwind(AssertUnwindSafe(insert)).is_err() {
            fill(&mut table, [key]);
        }
    }
    assert_eq!((table.len(), table.check_invariants(hash)), (300, Ok(())));
}

#[test]
fn clones_on_other_threads_drop_each_value_once() {
    let (token, mut table) = (Arc::new(()), Table::with_segment_len(30));
    let hasher = |pair: &(u64, Arc<()>)| hash(&pair.0);
    (0..500).for_each(|key| _ = table.insert_unique(hash(&key), (key, token.clone()), hasher));
    std::thread::scope(|scope| {
        for step in 2..6 {
            let table = &table;
            scope.spawn(move || table.clone().retain(|pair| pair.0 % step == 0, hasher));
        }
    });
    assert_eq!(Arc::strong_count(&token), 501);
    assert_eq!(table.into_iter().take(200).count(), 200);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn values_of_any_size_and_alignment_fit() {
    #[derive(Clone, PartialEq)]
    #[repr(align(128))]
    struct Aligned(u64);

    fn check<T: Clone + PartialEq>(make: fn(u64) -> T, hasher: fn(&T) -> u64) {
        let mut table = Table::with_segment_len(30);
        (0..200).map(make).for_each(|value| _ = table.insert_unique(hasher(&value), value, hasher));
        assert!(table.iter().all(|value| std::ptr::from_ref(value).is_aligned()));
        assert!(
            (0..200).map(make).all(|value| table
                .remove(hasher(&value), |other| *other == value, hasher)
                .is_some())
        );
    }
    check(|_| (), |()| 0);
    check(|key| key as u8, |&key| key.into());
    check(|key| key as u32, |&key| key.into());
    check(Aligned, |key| key.0);
}

#[test]
fn shrinking_fits_every_segment_to_its_values() {
    let (mut table, hasher) = (Table::with_capacity(20_000), |value: &u64| *value);
    (0..3_000).for_each(|value| _ = table.insert_unique(value, value, hasher));
    let before = table.clone();
    table.shrink_to_fit(hasher);
    assert!(table.heap_bytes() < before.heap_bytes() / 4);
    for table in [table, before] {
        assert_eq!(table.check_invariants(hasher), Ok(()));
        assert!((0..3_000).all(|value| table.find(value, |&own| own == value).is_some()));
    }
}

#[test]
fn a_round_of_sweeps_visits_each_value_once() {
    let hash = |value: &u64| dict::SipState::new().hash_bytes(&value.to_le_bytes());
    for len in [0, 1, 20, 5000] {
        let mut table = Table::with_segment_len(100);
        (0..len).for_each(|value| _ = table.insert_unique(hash(&value), value, hash));
        let mut seen = Vec::new();
        let mut cursor = table.sweep(0, |&value| seen.push(value));
        while cursor != 0 {
            cursor = table.sweep(cursor, |&value| seen.push(value));
        }
        seen.sort_unstable();
        assert!(seen.into_iter().eq(0..len));
    }
}
