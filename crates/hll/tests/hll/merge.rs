//! The laws of merging and folding.

use std::hash::RandomState;

use hll::{Config, DenseForm, Encoding, Error, Estimator, HyperLogLog, KeyedHash, Precision};
use proptest::prelude::*;

use crate::support::*;

fn merged(left: &HyperLogLog, right: &HyperLogLog) -> HyperLogLog {
    let mut union = left.clone();
    union.merge(right).unwrap();
    assert_eq!(union.check_invariants(), Ok(()));
    union
}

/// Three settings that can be merged either way, in whatever encodings.
fn any_three_alike() -> impl Strategy<Value = [Config; 3]> {
    [any_config(), any_config(), any_config()].prop_map(|configs| {
        let is_ultra = |config: Config| config.dense_form() == DenseForm::Ultra;
        let first = configs[0];
        configs.map(|config| {
            let alike = is_ultra(config) == is_ultra(first);
            if alike { config.with_precision(first.precision()) } else { first }
        })
    })
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn merge_is_commutative_associative_and_idempotent(
        configs in any_three_alike(),
        inputs in [any_hashes(), any_hashes(), any_hashes()],
    ) {
        let [a, b, c] = [0, 1, 2].map(|at| filled(configs[at], inputs[at].clone()));
        prop_assert_eq!(merged(&a, &b), merged(&b, &a));
        prop_assert_eq!(merged(&merged(&a, &b), &c), merged(&a, &merged(&b, &c)));
        prop_assert_eq!(merged(&a, &a), a);
    }

    #[test]
    fn merging_any_mix_equals_inserting_all_the_inputs(
        inputs in proptest::collection::vec((any_config(), any_hashes()), 1..5),
    ) {
        let configs = || inputs.iter().map(|(config, _)| *config);
        let common = configs()
            .find(|config| config.dense_form() != DenseForm::Ultra)
            .unwrap_or(inputs[0].0)
            .with_estimator(Estimator::Ordinary)
            .with_precision(configs().map(Config::precision).min().unwrap());
        let expected = filled(common, inputs.iter().flat_map(|(_, hashes)| hashes).copied());

        let sketches: Vec<_> =
            inputs.iter().map(|(config, hashes)| filled(*config, hashes.clone())).collect();
        let mut union = HyperLogLog::with_config(common);
        union.merge_many(&sketches).unwrap();
        prop_assert_eq!(union.check_invariants(), Ok(()));
        prop_assert_eq!(&union, &expected);
        prop_assert_eq!(HyperLogLog::union_len(&sketches), Ok(expected.count()));
    }

    #[test]
    fn folding_equals_inserting_at_the_lower_precision(
        config in any_config(),
        hashes in any_hashes(),
        lower in 4u8..=12,
    ) {
        let lower = Precision::new(lower).unwrap().min(config.precision());
        let folded = filled(config, hashes.clone()).fold(lower).unwrap();
        prop_assert_eq!(folded.check_invariants(), Ok(()));
        prop_assert_eq!(folded, filled(config.with_precision(lower), hashes));
    }
}

#[test]
fn full_sized_sketches_merge_to_the_sketch_of_all_their_items() {
    for form in FORMS {
        let config = config(14, form);
        let days = [(1, 40_000), (2, 900), (3, 1500), (4, 9000)];
        let items = |(seed, len): (u64, usize)| hashes(seed).take(len);
        let expected = filled(config, days.into_iter().flat_map(items));
        let days = days.map(|day| filled(config, items(day)));
        let one_by_one = days.iter().rev().fold(filled(config, []), |sum, day| merged(&sum, day));
        assert_eq!(one_by_one, expected);
        assert_eq!(one_by_one.count(), expected.count());
        assert_eq!(HyperLogLog::union_len(&days), Ok(expected.count()));
    }
}

#[test]
fn many_small_sketches_merge_to_a_sparse_one_if_they_share_their_items() {
    for form in FORMS {
        let config = config(14, form);
        for (step, encoding) in [(1, Encoding::Sparse), (50, Encoding::Dense(form))] {
            let all = Vec::from_iter(hashes(1).take(50 + 99 * step));
            let parts =
                Vec::from_iter(all.windows(50).step_by(step).map(|it| filled(config, it.to_vec())));
            let mut union = filled(config, []);
            union.merge_many(&parts).unwrap();
            assert_eq!((union.check_invariants(), union.encoding()), (Ok(()), encoding));
            assert_eq!(union, filled(config, all));
            assert_eq!(
                parts.iter().fold(filled(config, []), |sum, part| merged(&sum, part)),
                union
            );
        }
    }
}

#[test]
fn a_merge_ends_the_martingale_and_clearing_restarts_it() {
    for (form, items) in FORMS.into_iter().flat_map(|form| [(form, 3), (form, 1000)]) {
        let plain = config(8, form);
        let mut sketch = filled(plain.with_estimator(Estimator::Martingale), hashes(1).take(items));
        assert_eq!(sketch.estimator(), Estimator::Martingale);
        assert!(sketch.standard_error() < 0.9 * plain.standard_error());
        sketch.merge(&filled(plain, [])).unwrap();
        hashes(1).take(2000).for_each(|hash| _ = sketch.insert_hash(hash));
        assert_eq!(sketch.estimate(), filled(plain, hashes(1).take(2000)).estimate());
        assert_eq!(sketch.standard_error(), plain.standard_error());
        sketch.clear();
        assert_eq!(sketch.estimator(), Estimator::Martingale);
    }
}

#[test]
fn the_union_of_nothing_is_empty() {
    assert_eq!(HyperLogLog::union_len(&[] as &[HyperLogLog]), Ok(0));
}

#[test]
fn different_keys_never_combine() {
    let [mut a, b, twin] = [1, 2, 1].map(|key| {
        let mut sketch = HyperLogLog::with_hasher(KeyedHash::new([key; 16]));
        sketch.insert([key]);
        sketch
    });
    assert_eq!(a.merge(&b), Err(Error::HasherMismatch));
    assert_eq!(a.merge_many([&twin, &b]), Err(Error::HasherMismatch));
    assert_eq!(HyperLogLog::union_len([&a, &b]), Err(Error::HasherMismatch));
    assert_eq!(a.intersection(&b), Err(Error::HasherMismatch));
    assert_eq!(a.jaccard(&b), Err(Error::HasherMismatch));
    assert_eq!((a.merge(&twin), a.count()), (Ok(()), 1));

    let [mut a, b] = [(); 2].map(|()| HyperLogLog::<RandomState>::default());
    assert_ne!(a, b);
    assert_eq!(a.merge(&b), Err(Error::HasherMismatch));
    assert_eq!(a.merge(&a.clone()), Ok(()));
}

#[test]
fn a_source_that_knows_too_little_is_refused_and_nothing_changes() {
    let sketch = |bits, form| filled(config(bits, form), hashes(bits.into()).take(100));
    let mut ultra = sketch(10, DenseForm::Ultra);
    let (good, coarse) = (sketch(11, DenseForm::Ultra), sketch(9, DenseForm::Ultra));
    let (found, needed) = (coarse.config().precision(), ultra.config().precision());

    assert_eq!(ultra.merge_many([&good, &coarse]), Err(Error::PrecisionTooLow { found, needed }));
    assert_eq!(ultra.merge_many([&good, &sketch(10, DenseForm::Bits8)]), Err(Error::NotUltra));
    assert_eq!(coarse.fold(needed), Err(Error::PrecisionTooLow { found, needed }));
    assert_eq!(ultra, sketch(10, DenseForm::Ultra));
}
