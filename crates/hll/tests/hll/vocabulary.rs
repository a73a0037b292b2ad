//! The methods and traits that the sketches share with each other, and with std's collections.

use std::hash::{BuildHasher, Hash, RandomState};

use hll::{
    Config, DataSketchesHll, Encoding, Error, Estimator, ExaLogLog, HyperLogLog, RedisSketch,
};
use proptest::prelude::*;

use crate::support::*;

fn hash_alike<T: Hash>(a: &T, b: &T) -> bool {
    let hasher = RandomState::new();
    hasher.hash_one(a) == hasher.hash_one(b)
}

#[test]
fn equal_sketches_hash_alike_in_any_encoding() {
    macro_rules! check {
        ($($sketch:ty),+) => {$(
            let sparse = <$sketch>::from(["ann", "bob"]);
            let mut dense = <$sketch>::from(["bob", "ann"]);
            assert!(hash_alike(&sparse, &dense));
            dense.make_dense();
            assert_eq!(hash_alike(&sparse, &dense), sparse == dense);
            assert!(!hash_alike(&sparse, &<$sketch>::from(["ann"])));
            assert_eq!((dense.len(), dense.encoding().name()), (2, "dense"));
            dense.check_invariants().unwrap();
            dense.clear();
            assert!(dense.is_empty() && dense == <$sketch>::new());
        )+};
    }
    check!(HyperLogLog, ExaLogLog, DataSketchesHll, RedisSketch);
}

#[test]
fn a_pinned_sketch_keeps_its_encoding() {
    for encoding in FORMS.map(Encoding::Dense).into_iter().chain([Encoding::Sparse]) {
        for items in [0, 5000] {
            assert_eq!(
                filled(Config::pinned(encoding), hashes(1).take(items)).encoding(),
                encoding
            );
        }
    }
}

#[test]
fn an_empty_sketch_can_be_given_the_martingale_estimator() {
    let mut sketch = HyperLogLog::new();
    sketch.set_config(Config::new().with_estimator(Estimator::Martingale)).unwrap();
    assert_eq!(sketch.estimator(), Estimator::Martingale);
}

#[test]
fn datasketches_merge_many_or_none() {
    let sketch = |bits, items: std::ops::Range<i64>| {
        let mut sketch = DataSketchesHll::with_precision(precision(bits));
        items.for_each(|item| _ = sketch.insert_i64(item));
        sketch
    };
    let parts = [sketch(10, 0..20), sketch(8, 10..1000)];
    let mut all = sketch(8, 0..1000);
    all.drop_martingale();
    assert_eq!(DataSketchesHll::union_len(&parts), all.count());

    let (mut coarse, mut fine) = (sketch(8, 0..0), sketch(10, 0..0));
    coarse.merge_many(&parts).unwrap();
    assert_eq!(coarse, all);
    assert!(matches!(fine.merge_many(&parts), Err(Error::PrecisionTooLow { .. })));
    assert!(fine.is_empty());
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn new_settings_give_the_sketch_of_the_same_items_or_change_nothing(
        old in any_config(), new in any_config(), items in any_hashes(),
    ) {
        let before = filled(old, items.clone());
        let mut sketch = before.clone();
        let config = if sketch.set_config(new).is_ok() { new } else { old };
        prop_assert_eq!(config == new, before.convert(new).is_ok());
        prop_assert_eq!((sketch.config(), &sketch), (config, &filled(config, items)));
        prop_assert_eq!(sketch.check_invariants(), Ok(()));
    }

    #[test]
    fn shrinking_changes_no_register_and_no_count(config in any_config(), items in any_hashes()) {
        let mut dense = filled(config, items);
        dense.make_dense();
        let mut shrunk = dense.clone();
        shrunk.shrink_to_fit();
        prop_assert!(shrunk.heap_bytes() <= dense.heap_bytes() && hash_alike(&shrunk, &dense));
        prop_assert_eq!((&shrunk, shrunk.estimate()), (&dense, dense.estimate()));
        prop_assert_eq!(shrunk.check_invariants(), Ok(()));
    }
}
