//! Union, intersection and difference.

use std::hash::{BuildHasher, DefaultHasher};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rand::RngExt;
use skiplist_zset::{Aggregate, Combination, Error, OnNan, SortedSet};

use crate::{CONFIGS, name, rng};

#[test]
fn results_match_a_computation_member_by_member() {
    let mut rng = rng();
    for round in 0..60 {
        let inputs: Vec<(SortedSet<i64>, i64)> = (0..rng.random_range(1..5))
            .map(|_| {
                let mut set = SortedSet::with_config(CONFIGS[rng.random_range(0..CONFIGS.len())]);
                for _ in 0..[0, 10, 150, 150][rng.random_range(0..4)] {
                    set.insert(name(rng.random_range(0..120)), rng.random_range(-9..9)).unwrap();
                }
                (set, rng.random_range(-2..4))
            })
            .collect();
        let aggregate =
            [Aggregate::Sum, Aggregate::Min, Aggregate::Max, Aggregate::Count][round % 4];
        let expect = |least: usize| -> SortedSet<i64> {
            let entries = (0..120).map(name).filter_map(|member| {
                let found = inputs.iter().filter_map(|(set, w)| Some((set.score(&member)?, *w)));
                let weighted = found.clone().map(|(score, weight)| score * weight);
                let score = match aggregate {
                    Aggregate::Sum => weighted.sum(),
                    Aggregate::Min => weighted.min()?,
                    Aggregate::Max => weighted.max()?,
                    _ => found.clone().map(|(_, weight)| weight).sum(),
                };
                (found.count() >= least).then_some((member, score))
            });
            entries.collect()
        };
        let mut difference = inputs[0].0.clone();
        difference.retain(|member, _| !inputs[1..].iter().any(|(set, _)| set.contains(member)));
        let common = expect(inputs.len());

        let all = Combination::new().aggregate(aggregate).config(CONFIGS[round % CONFIGS.len()]);
        let all = inputs.iter().fold(all, |all, (set, weight)| all.weighted(set, *weight));
        for limit in [0, 3, usize::MAX] {
            assert_eq!(all.intersection_len(limit), common.len().min(limit));
        }
        for (result, expected) in
            [(all.union(), expect(1)), (all.intersection(), common), (all.difference(), difference)]
        {
            let result = result.unwrap();
            assert_eq!((result.check_invariants(), result), (Ok(()), expected));
        }
    }
}

#[test]
fn a_computed_nan_fails_or_becomes_zero_as_asked() {
    let high = SortedSet::from([("a", f64::INFINITY)]);
    let low = SortedSet::from([("a", f64::NEG_INFINITY)]);
    for both in
        [Combination::new().input(&high).input(&low), Combination::new().weighted(&low, 0.0)]
    {
        assert_eq!(both.union(), Err(Error::NotANumber));
        assert_eq!(both.intersection(), Err(Error::NotANumber));
        let both = both.on_nan(OnNan::Zero);
        assert_eq!(both.union(), Ok(SortedSet::from([("a", 0.0)])));
        assert_eq!(both.intersection(), both.union());
    }
    let given = Combination::new().weighted(&high, f64::NAN).on_nan(OnNan::Zero);
    assert_eq!(given.union(), Err(Error::NotANumber));
}

#[test]
fn overflow_counts_only_for_members_of_the_result() {
    let huge = SortedSet::from([("a", i64::MAX)]);
    let other = SortedSet::from([("b", 1), ("c", 1)]);
    let both = Combination::new().weighted(&huge, 2).input(&other);
    assert_eq!(both.union(), Err(Error::Overflow));
    assert_eq!(both.intersection(), Ok(SortedSet::new()));
}

#[test]
fn a_plain_set_has_scores_of_one() {
    let plain: dict::Set = ["7", "a"].into_iter().collect();
    let sorted = SortedSet::from([("7", 5.0), ("b", 2.0), ("c", 2.0)]);
    let both = Combination::new().weighted(&plain, 3.0).input(&sorted);
    assert_eq!(both.intersection(), Ok(SortedSet::from([("7", 8.0)])));
    assert_eq!(both.difference(), Ok(SortedSet::from([("a", 1.0)])));
}

#[test]
fn no_inputs_give_an_empty_set() {
    let none = Combination::<f64>::new();
    for result in [none.union(), none.intersection(), none.difference()] {
        assert_eq!(result, Ok(SortedSet::new()));
    }
}

#[test]
fn a_difference_with_itself_hashes_nothing() {
    static HASHES: AtomicUsize = AtomicUsize::new(0);
    #[derive(Default)]
    struct Counting;
    impl BuildHasher for Counting {
        type Hasher = DefaultHasher;
        fn build_hasher(&self) -> DefaultHasher {
            HASHES.fetch_add(1, Relaxed);
            DefaultHasher::new()
        }
    }
    let set: SortedSet<f64, Counting> = (0..500).map(|id| (name(id), 1.0)).collect();
    let (other, before) = (SortedSet::from([("a", 1.0)]), HASHES.load(Relaxed));
    let rest = Combination::new().input(&set).input(&other).input(&set).difference();
    assert_eq!(rest, Ok(SortedSet::new()));
    assert_eq!(HASHES.load(Relaxed), before);
}
