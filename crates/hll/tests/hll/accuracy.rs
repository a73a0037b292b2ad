//! A quick, seeded version of the accuracy study.

use hll::{Confidence, DenseForm, Estimator, HyperLogLog};

use crate::support::*;

/// A sketch of about `items` hashes, drawn without making them: each register sees each rank
/// independently. The number of items is then Poisson, which for millions is exact enough.
fn drawn(bits: u8, form: DenseForm, items: f64, seed: u64) -> HyperLogLog {
    let config = config(bits, form).with_sparse_limit(0);
    let mut sketch = HyperLogLog::with_config(config);
    let mut random = hashes(seed).map(|word| word as f64 / u64::MAX as f64);
    let each = items / config.precision().registers() as f64;
    // Ranks far below this are seen for certain and forgotten, and those far above never.
    let typical = each.log2() as u8;
    for rank in typical - 6..(typical + 18).min(65 - bits) {
        let chance = -(-each / 2f64.powi(rank.into())).exp_m1();
        for index in 0..1 << bits {
            if random.next().unwrap() < chance {
                sketch.insert_hash(index | 1 << (bits + rank - 1));
            }
        }
    }
    sketch
}

/// The mean and the root mean square.
fn moments(errors: impl Iterator<Item = f64>) -> (f64, f64) {
    let errors: Vec<f64> = errors.collect();
    let mean = |of: fn(&f64) -> f64| errors.iter().map(of).sum::<f64>() / errors.len() as f64;
    (mean(|error| *error), mean(|error| error * error).sqrt())
}

#[test]
fn counts_from_one_up_have_no_bias_and_at_most_the_standard_error() {
    const TRIALS: u64 = 600;
    for (bits, form) in [(4, DenseForm::Bits8), (4, DenseForm::Ultra), (7, DenseForm::Bits6)] {
        let config = config(bits, form);
        for items in [1, 5, 30, 200, 1000] {
            let estimate = |seed| filled(config, hashes(seed).take(items)).estimate();
            let (bias, error) =
                moments((0..TRIALS).map(|seed| estimate(seed) / items as f64 - 1.0));
            let case = format!("{items} items, {config:?}: bias {bias}, error {error}");
            assert!(bias.abs() < 3.0 * config.standard_error() / (TRIALS as f64).sqrt(), "{case}");
            assert!(error < 1.15 * config.standard_error(), "{case}");
        }
    }
}

#[test]
fn a_billion_items_have_the_standard_error_and_ultraloglog_saves_a_fifth_of_the_space() {
    const TRIALS: u64 = 1500;
    let ultras: Vec<_> = (0..TRIALS).map(|seed| drawn(7, DenseForm::Ultra, 1e9, seed)).collect();
    let [plain, ultra] = [DenseForm::Bits6, DenseForm::Ultra].map(|form| {
        let sketches: Vec<_> =
            ultras.iter().map(|it| it.convert(config(7, form)).unwrap()).collect();
        let (bias, error) = moments(sketches.iter().map(|it| it.estimate() / 1e9 - 1.0));
        assert!(bias.abs() < 3.0 * error / (TRIALS as f64).sqrt(), "{form:?}: bias {bias}");
        let ratio = error / config(7, form).standard_error();
        assert!((0.94..1.06).contains(&ratio), "{form:?}: {ratio} of the standard error");

        let holds = |it: &&HyperLogLog| it.count_bounds(Confidence::P95).contains(&1_000_000_000);
        let coverage = sketches.iter().filter(holds).count() as f64 / TRIALS as f64;
        assert!((0.93..0.97).contains(&coverage), "{form:?}: coverage {coverage}");
        error
    });
    let space_for_equal_error = (8.0 * ultra * ultra) / (6.0 * plain * plain);
    assert!(space_for_equal_error < 0.8, "{space_for_equal_error}");
}

#[test]
fn martingales_and_exaloglog_have_no_bias_and_their_standard_error() {
    const TRIALS: u64 = 400;
    type Run = fn(Vec<u64>) -> (f64, f64);
    fn martingale(form: DenseForm, hashes: Vec<u64>) -> (f64, f64) {
        let sketch = filled(config(5, form).with_estimator(Estimator::Martingale), hashes);
        (sketch.estimate(), sketch.standard_error())
    }
    fn exaloglog(merged: bool, hashes: Vec<u64>) -> (f64, f64) {
        let mut sketch = exa(4, hashes);
        if merged {
            sketch.drop_martingale();
        }
        (sketch.estimate(), sketch.standard_error())
    }
    let runs: [Run; 4] = [
        |hashes| martingale(DenseForm::Bits8, hashes),
        |hashes| martingale(DenseForm::Ultra, hashes),
        |hashes| exaloglog(false, hashes),
        |hashes| exaloglog(true, hashes),
    ];
    for (number, run) in runs.into_iter().enumerate() {
        for items in [3, 20, 2000] {
            let (bias, error) = moments((0..TRIALS).map(|seed| {
                let (estimate, standard_error) = run(hashes(seed).take(items).collect());
                (estimate / items as f64 - 1.0) / standard_error
            }));
            let case = format!("run {number}, {items} items: bias {bias}, error {error}");
            assert!(bias.abs() < 3.0 / (TRIALS as f64).sqrt(), "{case}");
            assert!(error < 1.12 && (items < 2000 || error > 0.85), "{case}");
        }
    }
}

#[test]
fn small_counts_are_exact() {
    for form in FORMS {
        for items in 0..40 {
            let sketch = filled(config(14, form), hashes(3).take(items));
            assert_eq!(sketch.len(), items);
            assert!(sketch.count_bounds(Confidence::P90).contains(&(items as u64)));
        }
    }
}

#[test]
fn intersections_and_jaccard_indexes_stay_within_their_stated_error() {
    const TRIALS: u64 = 100;
    let forms = [(DenseForm::Bits8, DenseForm::Ultra), (DenseForm::Ultra, DenseForm::Ultra)];
    for (only_left, shared, only_right) in
        [(500, 0, 500), (300, 400, 300), (0, 50, 950), (9, 991, 0)]
    {
        for (left_form, right_form) in forms {
            let errors: Vec<_> = (0..TRIALS)
                .map(|seed| {
                    let left = filled(config(6, left_form), hashes(seed).take(only_left + shared));
                    let right = hashes(seed).skip(only_left).take(shared + only_right);
                    let right = filled(config(7, right_form), right);
                    let estimates = [left.intersection(&right), left.jaccard(&right)];
                    let truths = [shared as f64, shared as f64 / 1000.0];
                    [0, 1].map(|at| {
                        let estimate = estimates[at].unwrap();
                        let holds = estimate.bounds(Confidence::P95).contains(&truths[at]);
                        ((estimate.value() - truths[at]) / estimate.standard_error(), holds)
                    })
                })
                .collect();
            for at in [0, 1] {
                let (_, spread) = moments(errors.iter().map(|pair| pair[at].0));
                assert!(spread < 1.15, "{shared} shared: {spread} of the stated error");
                assert!(errors.iter().filter(|pair| pair[at].1).count() >= 90);
            }
        }
    }
}

#[test]
fn empty_sketches_are_alike_and_share_nothing() {
    let (empty, other) = (HyperLogLog::new(), HyperLogLog::from_iter(["a"]));
    assert_eq!(empty.jaccard(&empty).unwrap().value(), 1.0);
    assert_eq!(empty.jaccard(&other).unwrap().value(), 0.0);
    assert_eq!(empty.intersection(&other).unwrap().value(), 0.0);
    assert_eq!(empty.count_bounds(Confidence::P999), 0..=0);
}
