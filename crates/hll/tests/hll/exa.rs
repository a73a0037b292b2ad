//! ExaLogLog against a plain model, and the laws of merging and folding.

use std::collections::BTreeSet;

use hll::{Error, Estimator, ExaEncoding, ExaLogLog, KeyedHash};
use proptest::prelude::*;

use crate::support::*;

/// The registers of these hashes, from the definition.
fn model(bits: u8, hashes: &[u64]) -> Vec<u32> {
    let mut values = vec![BTreeSet::new(); 1 << bits];
    for hash in hashes {
        let zeros = hash.leading_zeros().min(62 - u32::from(bits));
        values[(hash / 4 % (1 << bits)) as usize].insert(4 * zeros + (hash % 4) as u32 + 1);
    }
    let register = |values: &BTreeSet<u32>| {
        let top = values.last().copied().unwrap_or(0);
        values.range(top.saturating_sub(20)..top).fold(top << 20, |it, v| it | 1 << (v + 20 - top))
    };
    values.iter().map(register).collect()
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn inserts_match_the_model(bits in 4u8..=6, dense: bool, hashes in any_exa_hashes()) {
        let mut sketch = exa(bits, []);
        if dense {
            sketch.make_dense();
        }
        for &hash in hashes.iter().chain(&hashes) {
            let (before, would_change) = (sketch.clone(), sketch.would_change_hash(hash));
            prop_assert_eq!(sketch.insert_hash(hash), would_change);
            prop_assert_eq!(sketch.estimate() > before.estimate(), would_change);
            if before.encoding() == ExaEncoding::Dense {
                prop_assert_eq!(sketch != before, would_change);
            }
            prop_assert_eq!(sketch.check_invariants(), Ok(()));
        }
        prop_assert_eq!(Vec::from_iter(sketch.registers()), model(bits, &hashes));
        prop_assert_eq!(sketch.is_empty(), hashes.is_empty());
        prop_assert_eq!(ExaLogLog::from_registers(precision(bits), sketch.registers()), Ok(sketch));
    }

    #[test]
    fn merging_any_mix_equals_inserting_all_the_inputs(
        inputs in proptest::collection::vec((4u8..=8, any_exa_hashes()), 1..7),
    ) {
        let bits = inputs.iter().map(|(bits, _)| *bits).min().unwrap();
        let all = Vec::from_iter(inputs.iter().flat_map(|(_, hashes)| hashes).copied());
        let sketches = Vec::from_iter(inputs.iter().map(|(bits, hashes)| exa(*bits, hashes.clone())));
        let (mut together, mut singly) = (exa(bits, []), exa(bits, []));
        together.merge_many(&sketches).unwrap();
        for sketch in sketches.iter().rev() {
            singly.merge(&sketch.fold(precision(bits)).unwrap()).unwrap();
            prop_assert_eq!(singly.check_invariants(), Ok(()));
        }
        prop_assert_eq!(together.check_invariants(), Ok(()));
        prop_assert_eq!(Vec::from_iter(together.registers()), model(bits, &all));
        prop_assert_eq!((&singly, singly.estimate()), (&together, together.estimate()));
        prop_assert_eq!(ExaLogLog::union_len(&sketches), Ok(together.count()));
    }
}

#[test]
fn every_precision_matches_the_model_while_sparse_and_dense() {
    for (bits, items) in (4..=18).step_by(2).flat_map(|bits| [(bits, 900), (bits, 6000)]) {
        let hashes = Vec::from_iter(hashes(2).take(items));
        let sketch = exa(bits, hashes.clone());
        assert_eq!(sketch.encoding() == ExaEncoding::Sparse, items == 900 && bits >= 10);
        assert_eq!(sketch.check_invariants(), Ok(()));
        if bits <= 14 {
            assert_eq!(Vec::from_iter(sketch.registers()), model(bits, &hashes));
        }
        assert_eq!(sketch.fold(precision(4)).unwrap(), exa(4, hashes));
    }
}

#[test]
fn a_batch_equals_single_inserts_across_promotion() {
    let items = Vec::from_iter((0..6000).map(|n| format!("item {}", n / 2)));
    for bits in [4, 9, 11] {
        let (mut single, mut batch) = (exa(bits, []), exa(bits, []));
        items.iter().for_each(|item| assert_eq!(single.would_change(item), single.insert(item)));
        assert!(batch.insert_many(&items) && !batch.insert_many(&items));
        assert_eq!((batch.estimate(), batch), (single.estimate(), single));
    }
}

#[test]
fn a_cached_count_follows_every_change() {
    let mut sketch = exa(5, hashes(1).take(500));
    sketch.drop_martingale();
    for (step, hash) in hashes(2).take(200).enumerate() {
        match step % 10 {
            0 => sketch.merge(&exa(5, hashes(hash).take(step))).unwrap(),
            _ => _ = sketch.insert_hash(hash),
        }
        let fresh = ExaLogLog::from_registers(precision(5), sketch.registers()).unwrap();
        assert_eq!([sketch.estimate(), sketch.estimate()], [fresh.estimate(); 2]);
    }
    let count = std::thread::scope(|scope| scope.spawn(|| sketch.count()).join().unwrap());
    assert_eq!(count, sketch.count());
}

#[test]
fn a_merge_ends_the_martingale_and_clearing_restarts_it() {
    for items in [0, 10, 1000] {
        let mut sketch = exa(6, hashes(1).take(items));
        sketch.merge_many([]).unwrap();
        assert_eq!(sketch.estimator(), Estimator::Martingale);
        sketch.merge(&exa(6, [])).unwrap();
        hashes(1).take(2000).for_each(|hash| _ = sketch.insert_hash(hash));
        assert_eq!(sketch.estimator(), Estimator::Ordinary);
        assert_eq!(ExaLogLog::union_len([&exa(6, hashes(1).take(2000))]), Ok(sketch.count()));
        sketch.clear();
        assert_eq!((sketch.estimator(), sketch.count()), (Estimator::Martingale, 0));
    }
}

#[test]
fn small_counts_are_exact_and_a_saturated_one_is_the_most_there_is() {
    for items in 0..40 {
        assert_eq!(exa(11, hashes(3).take(items)).len(), items);
    }
    let mut full = exa(4, (0..64 << 6).rev());
    full.drop_martingale();
    assert_eq!(full.check_invariants(), Ok(()));
    assert_eq!((full.count(), full.jaccard(&full).unwrap().value()), (u64::MAX, 1.0));
}

#[test]
fn overlaps_are_within_their_bounds() {
    for scale in [10, 10_000] {
        let left = exa(9, hashes(1).take(3 * scale));
        let right = exa(10, hashes(1).skip(2 * scale).take(2 * scale));
        let [shared, jaccard] = [left.intersection(&right), left.jaccard(&right)]
            .map(|estimate| estimate.unwrap().bounds(hll::Confidence::P99));
        assert!(shared.contains(&(scale as f64)) && jaccard.contains(&0.25), "{shared:?}");
        assert!(*jaccard.start() > 0.15);
    }
}

#[test]
fn what_cannot_be_merged_or_supplied_is_refused() {
    let [mut a, b] = [1, 2].map(|key| ExaLogLog::with_hasher(KeyedHash::new([key; 16])));
    assert_eq!(a.merge(&b), Err(Error::HasherMismatch));
    assert_eq!(a.merge_many([&b]), Err(Error::HasherMismatch));
    assert_eq!(ExaLogLog::union_len([&a, &b]), Err(Error::HasherMismatch));
    assert_eq!(a.intersection(&b), Err(Error::HasherMismatch));

    let (mut sketch, found, needed) = (exa(6, [1]), precision(5), precision(6));
    let refused = sketch.merge_many([&exa(7, [2]), &exa(5, [3])]);
    assert_eq!(refused, Err(Error::PrecisionTooLow { found, needed }));
    assert_eq!((sketch.count(), sketch.estimator()), (1, Estimator::Martingale));

    let supply = |value| ExaLogLog::from_registers(precision(4), [value; 16]);
    for value in [1, 1 << 20 | 1 << 19, 20 << 20 | 1, 237 << 20, u32::MAX] {
        assert_eq!(supply(value), Err(Error::ImpossibleExaRegister { index: 0, value }));
    }
    let endless = ExaLogLog::from_registers(precision(4), std::iter::repeat(0));
    assert_eq!(endless, Err(Error::RegisterCount { expected: 16 }));
}
