use hll::Precision;
use lab::{AccuracyStudy, Error};

use crate::json_rows;

fn study(precisions: &[u8], trials: usize) -> AccuracyStudy {
    let precisions = precisions.iter().map(|&bits| Precision::new(bits).unwrap());
    AccuracyStudy::new().with_precisions(precisions).with_trials(trials)
}

/// Past 32 hashes a register the trials are simulated, and that must not change the error.
#[test]
fn the_error_is_that_of_the_theory() {
    let report = study(&[5], 150).with_max_cardinality(10_000).run().unwrap();
    let last = Vec::from_iter(report.rows().iter().filter(|row| row.cardinality == 10_000));
    assert_eq!(last.len(), 8);
    for row in last {
        assert!((row.rmse / row.standard_error - 1.0).abs() < 0.25, "{row:?}");
        assert!(row.bias.abs() < row.standard_error / 3.0, "{row:?}");
        assert!(row.rmse_low < row.rmse && row.rmse_high < 1.4 * row.rmse, "{row:?}");
        let product = 8.0 * row.bytes as f64 * row.rmse.powi(2);
        assert!((row.memory_variance / product - 1.0).abs() < 1e-9);
    }
}

#[test]
fn a_row_depends_on_the_seed_and_not_on_the_other_rows() {
    let rows = |precisions: &[u8], seed| {
        let report = study(precisions, 3).with_seed(seed).with_max_cardinality(300).run().unwrap();
        let mut rows = json_rows(|out| report.write_json(out));
        rows.retain(|row| row["precision"] == 6);
        Vec::from_iter(rows.iter().map(|row| row["rmse"].as_f64().unwrap()))
    };
    assert_eq!(rows(&[6], 1), rows(&[4, 6], 1));
    assert_ne!(rows(&[6], 1), rows(&[6], 2));
}

#[test]
fn a_setting_out_of_range_is_refused() {
    for study in [study(&[4], 1), study(&[], 9), study(&[4], 9).with_max_cardinality(0)] {
        assert!(matches!(study.run(), Err(Error::OutOfRange(_))));
    }
}
