//! The bias and error of sketches, over many seeded trials.

mod report;
mod trial;

use hll::{Config, DataSketchesHll, DenseForm, Estimator, ExaLogLog, HyperLogLog, Precision};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

pub use report::{AccuracyReport, AccuracyRow};
use trial::{Sketch, Sums};

use crate::settings::{Settings, setting_methods};
use crate::{Error, Provenance};

const MAX_CARDINALITY: u64 = 1_000_000_000;
const MAX_TRIALS: usize = 1_000_000;
/// How many standard errors on either side cover 95% of a normal distribution.
const Z_95: f64 = 1.96;

/// Measures HyperLogLog, UltraLogLog, ExaLogLog and DataSketches' HLL on random hashes, each with the
/// ordinary and the martingale estimator.
///
/// ```
/// use lab::hll::Precision;
///
/// let study = lab::AccuracyStudy::new().with_precisions([Precision::MIN]).with_trials(20);
/// let report = study.with_max_cardinality(1000).run()?;
/// let last = report.rows().last().unwrap();
/// assert!(last.cardinality == 1000 && last.rmse_low < last.rmse && last.rmse < last.rmse_high);
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Debug)]
pub struct AccuracyStudy {
    precisions: Vec<Precision>,
    trials: usize,
    max_cardinality: u64,
    settings: Settings,
}

impl AccuracyStudy {
    /// 200 trials at precisions 8, 10, 12 and 14, from 1 to 10^9 distinct values.
    pub fn new() -> Self {
        let precisions = [8, 10, 12, 14].into_iter().flat_map(Precision::new).collect();
        Self {
            precisions,
            trials: 200,
            max_cardinality: MAX_CARDINALITY,
            settings: Settings::new(None),
        }
    }

    /// Sets the precisions. A row's figures do not depend on which others are measured.
    #[must_use]
    pub fn with_precisions(self, precisions: impl IntoIterator<Item = Precision>) -> Self {
        let mut precisions = Vec::from_iter(precisions);
        precisions.sort_by_key(|precision| precision.bits());
        precisions.dedup();
        Self { precisions, ..self }
    }

    /// Sets the number of trials, from 2 to a million. Four times as many halve a confidence interval.
    #[must_use]
    pub fn with_trials(self, trials: usize) -> Self {
        Self { trials, ..self }
    }

    /// Sets where a trial ends, from 1 to 10^9. It is read at 1, 2, 5, 10, 20 and so on, and there.
    #[must_use]
    pub fn with_max_cardinality(self, max_cardinality: u64) -> Self {
        Self { max_cardinality, ..self }
    }

    setting_methods!("trials");

    /// Runs the trials.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfRange`] names the setting.
    pub fn run(&self) -> Result<AccuracyReport, Error> {
        if !(2..=MAX_TRIALS).contains(&self.trials) {
            return Err(Error::OutOfRange("the number of trials must be from 2 to 1,000,000"));
        }
        if !(1..=MAX_CARDINALITY).contains(&self.max_cardinality) {
            return Err(Error::OutOfRange(
                "the largest cardinality must be from 1 to 1,000,000,000",
            ));
        }
        if self.precisions.is_empty() {
            return Err(Error::OutOfRange("there must be a precision"));
        }
        let hyperloglog = |form| {
            let config = Config::new().with_dense_form(form).with_estimator(Estimator::Martingale);
            move |precision| HyperLogLog::with_config(config.with_precision(precision))
        };
        let rows = [
            self.rows("HyperLogLog", hyperloglog(DenseForm::Bits6)),
            self.rows("UltraLogLog", hyperloglog(DenseForm::Ultra)),
            self.rows("ExaLogLog", ExaLogLog::with_precision),
            self.rows("DataSketches HLL", DataSketchesHll::with_precision),
        ];
        Ok(AccuracyReport {
            rows: rows.concat(),
            trials: self.trials,
            provenance: Provenance::new(self.settings.seed),
        })
    }

    fn rows<S: Sketch>(
        &self,
        sketch: &'static str,
        empty: impl Fn(Precision) -> S,
    ) -> Vec<AccuracyRow> {
        let last = self.max_cardinality.min(S::MOST_ITEMS.unwrap_or(u64::MAX));
        let steps = (0..).flat_map(|power| [1, 2, 5].map(|step| step * 10_u64.pow(power)));
        let counts = Vec::from_iter(steps.take_while(|&count| count < last).chain([last]));
        let mut rows = Vec::new();
        for &precision in &self.precisions {
            (self.settings.progress)(&format!("{sketch} p{precision}"), self.trials);
            let own_seed =
                hll::RedisSketch::hash_item(format!("{sketch} {precision} {}", self.settings.seed));
            let (mut rng, empty) = (Xoshiro256PlusPlus::seed_from_u64(own_seed), empty(precision));
            let mut checkpoints =
                Vec::from_iter(counts.iter().map(|&count| (count, [Sums::default(); 2])));
            (0..self.trials)
                .for_each(|_| trial::run(&empty, precision.bits(), &mut checkpoints, &mut rng));
            for (at, estimator) in
                [Estimator::Ordinary, Estimator::Martingale].into_iter().enumerate()
            {
                let row = |(count, sums): &(u64, [Sums; 2])| {
                    self.row((sketch, precision, estimator), *count, sums[at])
                };
                rows.extend(checkpoints.iter().map(row));
            }
        }
        rows
    }

    fn row(
        &self,
        (sketch, precision, estimator): (&'static str, Precision, Estimator),
        cardinality: u64,
        sums: Sums,
    ) -> AccuracyRow {
        let trials = self.trials as f64;
        let [bias, square, fourth] = sums.moments.map(|sum| sum / trials);
        // The mean of the squared errors is about normal, and its variance follows from the fourth moment.
        let margin = Z_95 * ((fourth - square * square).max(0.0) / (trials - 1.0)).sqrt();
        let bytes = sums.bytes.div_ceil(self.trials);
        let saved_bytes = sums.saved_bytes.div_ceil(sums.saved_trials);
        AccuracyRow {
            sketch,
            precision,
            estimator,
            cardinality,
            bias,
            rmse: square.sqrt(),
            rmse_low: (square - margin).max(0.0).sqrt(),
            rmse_high: (square + margin).sqrt(),
            standard_error: sums.standard_error,
            coverage: sums.within_bounds as f64 / trials,
            bytes,
            saved_bytes,
            memory_variance: 8.0 * bytes as f64 * square,
            saved_memory_variance: 8.0 * saved_bytes as f64 * square,
        }
    }
}

impl Default for AccuracyStudy {
    fn default() -> Self {
        Self::new()
    }
}
