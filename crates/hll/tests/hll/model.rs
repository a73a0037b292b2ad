//! One sketch against a plain model.

use hll::{
    Config, DenseForm, Encoding, Error, Estimator, HyperLogLog, KeyedHash, Precision, RedisSketch,
};
use proptest::prelude::*;

use crate::support::*;

#[derive(Clone, Debug)]
enum Step {
    Insert(u64),
    Merge(Vec<u64>),
    Clear,
}

fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        40 => any_hash().prop_map(Step::Insert),
        3 => any_hashes().prop_map(Step::Merge),
        1 => Just(Step::Clear),
    ]
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn random_steps_match_the_model(
        config in any_config(),
        steps in proptest::collection::vec(any_step(), 0..80),
    ) {
        let (mut sketch, mut model) = (HyperLogLog::with_config(config), Model::new(config));
        for step in steps {
            match step {
                Step::Insert(hash) => {
                    let changes = model.insert(hash);
                    prop_assert_eq!(sketch.would_change_hash(hash), changes);
                    prop_assert_eq!(sketch.insert_hash(hash), changes);
                }
                Step::Merge(hashes) => {
                    hashes.iter().for_each(|&hash| _ = model.insert(hash));
                    sketch.merge(&filled(config, hashes)).unwrap();
                }
                Step::Clear => {
                    model = Model::new(config);
                    sketch.clear();
                }
            }
            prop_assert_eq!(sketch.check_invariants(), Ok(()));
        }
        prop_assert_eq!(sketch.ranks().collect::<Vec<_>>(), model.ranks());
        prop_assert_eq!(sketch.is_empty(), model.ranks().iter().all(|&rank| rank == 0));
        let supplied = HyperLogLog::from_registers(config, sketch.registers()).unwrap();
        prop_assert_eq!(supplied.check_invariants(), Ok(()));
        sketch.drop_martingale();
        prop_assert_eq!((supplied.estimate(), &supplied), (sketch.estimate(), &sketch));
    }
}

#[test]
fn every_precision_matches_the_model_and_counts_alike_in_every_plain_encoding() {
    for bits in 4..=18 {
        let mut model = Model::new(config(bits, DenseForm::Bits6));
        hashes(1).take(3000).for_each(|hash| _ = model.insert(hash));
        let [sparse, six, eight] =
            [(DenseForm::Bits6, usize::MAX), (DenseForm::Bits6, 0), (DenseForm::Bits8, 0)].map(
                |(form, limit)| {
                    filled(config(bits, form).with_sparse_limit(limit), hashes(1).take(3000))
                },
            );
        assert_eq!(sparse.encoding(), Encoding::Sparse);
        for sketch in [&sparse, &six, &eight] {
            assert_eq!(sketch.check_invariants(), Ok(()));
            assert_eq!(sketch.estimate(), sparse.estimate());
        }
        assert!(sparse.ranks().rev().eq(model.ranks().into_iter().rev()));
        assert!(sparse == six && six == eight);
    }
}

#[test]
fn ultraloglog_counts_alike_while_sparse_and_dense() {
    for bits in [4, 8, 11, 14, 18] {
        let [sparse, dense] = [usize::MAX, 0].map(|limit| {
            filled(config(bits, DenseForm::Ultra).with_sparse_limit(limit), hashes(1).take(3000))
        });
        assert_eq!((sparse.check_invariants(), sparse.encoding()), (Ok(()), Encoding::Sparse));
        assert_eq!((sparse.estimate(), sparse), (dense.estimate(), dense));
    }
}

#[test]
fn a_sparse_list_is_searched_whole_however_its_indexes_cluster() {
    for bits in [9, 14] {
        let config = config(bits, DenseForm::Bits6).with_sparse_limit(usize::MAX);
        let (mut sketch, mut model) = (filled(config, []), Model::new(config));
        let top = config.precision().registers() as u64 - 1;
        for hash in hashes(1).take(900) {
            let index =
                [hash % 100, top - hash % 100, top / 2 + hash % 100][(hash >> 62) as usize % 3];
            let hash = hash & !top | index;
            assert_eq!(sketch.insert_hash(hash), model.insert(hash));
        }
        assert_eq!((sketch.check_invariants(), sketch.encoding()), (Ok(()), Encoding::Sparse));
        assert_eq!(Vec::from_iter(sketch.ranks()), model.ranks());
    }
}

#[test]
fn supplied_registers_are_validated() {
    let supply = |form, cells: &[u8]| HyperLogLog::from_registers(config(4, form), cells.to_vec());
    for len in [0, 15, 17] {
        assert_eq!(
            supply(DenseForm::Bits6, &vec![0; len]),
            Err(Error::RegisterCount { expected: 16 })
        );
    }
    for (form, value) in [(DenseForm::Bits6, 62), (DenseForm::Bits8, 255), (DenseForm::Ultra, 9)] {
        assert_eq!(supply(form, &[value; 16]), Err(Error::ImpossibleRegister { index: 0, value }));
    }
}

#[test]
fn a_sketch_turns_dense_just_past_its_limit() {
    let mut sketch = filled(Config::new(), (0..2048).map(|index| index | 1 << 14));
    assert!(sketch.insert_hash(5 | 1 << 45), "rank 32 in a used register");
    assert_eq!(sketch.encoding(), Encoding::Sparse);
    assert!(sketch.insert_hash(2048 | 1 << 14));
    assert_eq!(sketch.encoding(), Encoding::Dense(DenseForm::Bits6));
    sketch.clear();
    assert_eq!((sketch.encoding(), sketch.count()), (Encoding::Sparse, 0));
}

#[test]
fn a_batch_equals_single_inserts_across_promotion() {
    let items: Vec<String> = (0..5000).map(|n| format!("item {n}")).collect();
    let martingale = |form| config(14, form).with_estimator(Estimator::Martingale);
    for config in FORMS.into_iter().flat_map(|it| [config(6, it), config(14, it), martingale(it)]) {
        let (mut single, mut batch) = (filled(config, []), filled(config, []));
        for item in &items {
            assert_eq!(single.would_change(item), single.insert(item));
        }
        assert!(batch.insert_many(&items));
        assert!(!batch.insert_many(&items));
        assert_eq!(batch.check_invariants(), Ok(()));
        assert_eq!((batch.estimate(), batch), (single.estimate(), single));
    }
}

#[test]
fn a_full_sketch_ignores_no_hash_that_would_change_it() {
    for config in FORMS.into_iter().flat_map(|form| [config(4, form), config(14, form)]) {
        let (bits, registers) = (config.precision().bits(), config.precision().registers());
        let (mut sketch, mut model) = (filled(config, []), Model::new(config));
        // Every register sees each rank, the first register last, so that the minimum rank is as
        // high as it can be.
        for rank in [3, 6, 5, 4, 7, 9, 8, 20, 18, 19, 21] {
            for index in (0..registers as u64).rev() {
                let hash = index | 1 << (bits + rank - 1);
                assert_eq!(sketch.insert_hash(hash), model.insert(hash));
            }
            assert_eq!(sketch.check_invariants(), Ok(()));
        }
    }
}

#[test]
fn the_outermost_registers_take_every_rank_in_the_default_layout() {
    let config = Config::new().with_sparse_limit(0);
    let (mut sketch, mut model) = (filled(config, []), Model::new(config));
    for index in [0, 1, 2, 3, 16_380, 16_381, 16_382, 16_383] {
        for hash in (14..=64).chain([64, 14]).map(|bit| index | 1u64.unbounded_shl(bit)) {
            assert_eq!(sketch.insert_hash(hash), model.insert(hash));
        }
        assert_eq!(sketch.check_invariants(), Ok(()));
    }
    assert_eq!(sketch.ranks().collect::<Vec<_>>(), model.ranks());
}

#[test]
fn any_hashable_value_is_counted_once() {
    let mut plain = HyperLogLog::new();
    let mut keyed = HyperLogLog::with_hasher(KeyedHash::new([9; 16]));
    for n in (0..20_000u32).chain(0..20_000) {
        let value = (n % 100, n / 100, "page");
        assert_eq!(plain.would_change_value(&value), plain.insert_value(&value));
        keyed.insert_value(&value);
    }
    assert!(plain.count().abs_diff(20_000) < 400, "{plain:?}");
    assert!(keyed.len().abs_diff(20_000) < 400, "{keyed:?}");
    assert!(plain.ranks().ne(keyed.ranks()));
}

#[test]
fn a_saturated_sketch_counts_the_most_there_is() {
    for form in FORMS {
        let top_ranks = (0..16).flat_map(|index| [index, index | 1 << 63, index | 1 << 62]);
        let sketch = filled(config(4, form), top_ranks);
        assert_eq!(sketch.count(), u64::MAX);
        assert_eq!(sketch.jaccard(&sketch).unwrap().value(), 1.0);
    }
}

#[test]
fn precision_is_from_4_to_18() {
    assert_eq!((Precision::new(4), Precision::new(18)), (Ok(Precision::MIN), Ok(Precision::MAX)));
    for bits in [0, 3, 19, 255] {
        assert_eq!(Precision::try_from(bits), Err(Error::PrecisionOutOfRange(bits)));
    }
}

#[test]
fn sketches_cross_threads() {
    let sketches = (<HyperLogLog>::from_iter(["a"]), RedisSketch::from_iter(["a", "b"]));
    let counts = std::thread::scope(|scope| {
        scope.spawn(|| (sketches.0.count(), sketches.1.count())).join().unwrap()
    });
    assert_eq!(std::thread::spawn(move || sketches.0.count()).join().unwrap(), 1);
    assert_eq!(counts, (1, 2));
}
