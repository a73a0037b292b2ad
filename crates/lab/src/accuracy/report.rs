//! The results of the accuracy study.

use std::fmt;

use hll::{Estimator, Precision};

use crate::Provenance;
use crate::output::format::{rounded, table, whole};
use crate::output::output_methods;
use crate::output::plot::{Figure, Marks, Panel, Point};
use crate::output::records::Record;
use crate::ranking::{Interval, name_leaders};

/// What an [`AccuracyStudy`](crate::AccuracyStudy) found. It displays as two tables: every figure at
/// the largest cardinality, and the error at each power of ten.
///
/// As JSON or CSV, a row has `encoding`, `trials`, and the fields of [`AccuracyRow`] and [`Provenance`].
///
/// ```
/// let study = lab::AccuracyStudy::new().with_precisions([lab::hll::Precision::MIN]);
/// let report = study.with_trials(5).with_max_cardinality(10).run()?;
/// assert!(report.advice().starts_with("Least memory for its error, at p4 and 10 values"));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct AccuracyReport {
    /// Never empty. By sketch, precision, estimator and cardinality.
    pub(super) rows: Vec<AccuracyRow>,
    pub(super) trials: usize,
    pub(super) provenance: Provenance,
}

/// One sketch and estimator at one cardinality. Errors are fractions of the cardinality.
///
/// ```
/// let study = lab::AccuracyStudy::new().with_precisions([lab::hll::Precision::MIN]);
/// let report = study.with_trials(5).with_max_cardinality(10).run()?;
/// let first = &report.rows()[0];
/// assert_eq!((&*first.encoding(), first.cardinality), ("HyperLogLog p4, ordinary", 1));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AccuracyRow {
    /// The kind of sketch.
    pub sketch: &'static str,
    /// Its precision.
    pub precision: Precision,
    /// The martingale estimator for a sketch that was never merged, or the ordinary one for a merged copy.
    pub estimator: Estimator,
    /// The true number of distinct values.
    pub cardinality: u64,
    /// The mean error.
    pub bias: f64,
    /// The root mean square error.
    pub rmse: f64,
    /// The lower end of its 95% confidence interval.
    pub rmse_low: f64,
    /// The upper end.
    pub rmse_high: f64,
    /// The theoretical standard error, for a large cardinality.
    pub standard_error: f64,
    /// The share of the trials in which the sketch's own 95% bounds contained the true count.
    pub coverage: f64,
    /// The mean size in memory.
    pub bytes: usize,
    /// The mean length of `to_compact_bytes`, in the first eight trials.
    pub saved_bytes: usize,
    /// The memory-variance product: bits in memory times the square of `rmse`. Less is better.
    pub memory_variance: f64,
    /// The same with the saved bits.
    pub saved_memory_variance: f64,
}

impl AccuracyRow {
    /// Such as `HyperLogLog p14, ordinary`.
    pub fn encoding(&self) -> String {
        format!("{} p{}, {}", self.sketch, self.precision, self.estimator_name())
    }

    fn estimator_name(&self) -> &'static str {
        if self.estimator == Estimator::Martingale { "martingale" } else { "ordinary" }
    }

    fn series(&self) -> String {
        format!("{}, {}", self.sketch, self.estimator_name())
    }

    fn percent(&self) -> Interval {
        Interval {
            low: 100.0 * self.rmse_low,
            middle: 100.0 * self.rmse,
            high: 100.0 * self.rmse_high,
        }
    }
}

impl AccuracyReport {
    /// The rows, by sketch, precision, estimator and cardinality.
    pub fn rows(&self) -> &[AccuracyRow] {
        &self.rows
    }

    output_methods!();

    /// One line: which sketch has the least memory-variance product at the highest precision and
    /// the largest cardinality, among those that reached it.
    pub fn advice(&self) -> String {
        let (precision, cardinality) = (self.highest_precision(), self.largest_cardinality());
        let best = |estimator| {
            let rows = self.rows.iter().filter(|row| {
                (row.precision, row.cardinality, row.estimator)
                    == (precision, cardinality, estimator)
            });
            let products = rows.map(|row| {
                let [low, middle, high] =
                    [row.rmse_low, row.rmse, row.rmse_high].map(|it| row.bytes as f64 * it * it);
                (row.sketch, Interval { low, middle, high })
            });
            name_leaders(&Vec::from_iter(products))
        };
        format!(
            "Least memory for its error, at p{precision} and {} values: after merging, {}; never merged, {}.",
            whole(cardinality),
            best(Estimator::Ordinary),
            best(Estimator::Martingale)
        )
    }

    fn highest_precision(&self) -> Precision {
        self.rows[self.rows.len() - 1].precision
    }

    fn largest_cardinality(&self) -> u64 {
        self.rows.iter().map(|row| row.cardinality).max().unwrap_or(0)
    }

    /// The rows of each encoding.
    fn curves(&self) -> impl Iterator<Item = &[AccuracyRow]> {
        self.rows.chunk_by(|a, b| a.cardinality < b.cardinality)
    }

    fn last_rows(&self) -> impl Iterator<Item = &AccuracyRow> {
        self.curves().filter_map(<[_]>::last)
    }

    fn records(&self) -> Vec<Record> {
        let record = |row: &AccuracyRow| {
            Record::new(row.encoding())
                .with("sketch", row.sketch)
                .with("precision", row.precision.bits())
                .with("estimator", row.estimator_name())
                .with("cardinality", row.cardinality)
                .with("trials", self.trials)
                .with("bias", row.bias)
                .with("rmse", row.rmse)
                .with("rmse_low", row.rmse_low)
                .with("rmse_high", row.rmse_high)
                .with("standard_error", row.standard_error)
                .with("coverage", row.coverage)
                .with("bytes", row.bytes)
                .with("saved_bytes", row.saved_bytes)
                .with("memory_variance", row.memory_variance)
                .with("saved_memory_variance", row.saved_memory_variance)
        };
        self.rows.iter().map(record).collect()
    }

    fn figure(&self) -> Figure {
        let highest = self.highest_precision();
        let names = Vec::from_iter(
            self.last_rows().filter(|row| row.precision == highest).map(AccuracyRow::series),
        );
        let point = |row: &AccuracyRow, x: f64| {
            let series = names.iter().position(|name| *name == row.series()).unwrap_or(0);
            Point { series, x, y: row.percent() }
        };
        // A sketch whose trials stopped early may not have reached its asymptotic error, and would
        // seem better than it is.
        let settled = || {
            self.last_rows().filter(|row| {
                row.cardinality == self.largest_cardinality()
                    || row.cardinality >= 16 << row.precision.bits()
            })
        };
        let against = |title: &str, size: fn(&AccuracyRow) -> usize| Panel {
            title: title.to_owned(),
            x_label: "bytes",
            y_label: "RMSE in %",
            marks: Marks::Front,
            points: settled().map(|row| point(row, size(row) as f64)).collect(),
        };
        let by_cardinality = |estimator, title| {
            // Small counts are all but exact, which a logarithmic axis cannot show.
            let rows = self.rows.iter().filter(|row| {
                (row.precision, row.estimator) == (highest, estimator)
                    && row.rmse > row.standard_error / 20.0
            });
            Panel {
                title: format!("p{highest}, {title}"),
                x_label: "distinct values",
                y_label: "RMSE in %",
                marks: Marks::Lines,
                points: rows.map(|row| point(row, row.cardinality as f64)).collect(),
            }
        };
        let panels = vec![
            against("in memory", |row| row.bytes),
            against("saved", |row| row.saved_bytes),
            by_cardinality(Estimator::Ordinary, "after merging"),
            by_cardinality(Estimator::Martingale, "never merged"),
        ];
        let (trials, largest) = (whole(self.trials), whole(self.largest_cardinality()));
        Figure::panels(
            format!("Error against bytes: {trials} trials, up to {largest} distinct values"),
            names,
            panels,
        )
    }
}

impl fmt::Display for AccuracyReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Data: {} trials of random hashes.\n{}", whole(self.trials), self.provenance)?;
        writeln!(
            f,
            "Errors are in percent. MVP is the memory-variance product: bits times the square of the RMSE."
        )?;
        let percent = |error: f64| format!("{:.3}", 100.0 * error);
        let header = [
            "encoding",
            "values",
            "bias",
            "RMSE",
            "95% interval",
            "in theory",
            "in bounds",
            "bytes",
            "MVP",
            "saved",
            "MVP",
        ];
        let cells = |row: &AccuracyRow| {
            vec![
                row.encoding(),
                short(row.cardinality),
                format!("{:+.3}", 100.0 * row.bias),
                percent(row.rmse),
                format!("{} to {}", percent(row.rmse_low), percent(row.rmse_high)),
                percent(row.standard_error),
                format!("{:.1}%", 100.0 * row.coverage),
                whole(row.bytes),
                rounded(row.memory_variance),
                whole(row.saved_bytes),
                rounded(row.saved_memory_variance),
            ]
        };
        writeln!(f, "\n{}", table(1, header, self.last_rows().map(cells)))?;

        let powers = (0..).map(|power| 10_u64.pow(power));
        let powers = Vec::from_iter(powers.take_while(|&it| it <= self.largest_cardinality()));
        let cells = |curve: &[AccuracyRow]| {
            let at = |count: &u64| curve.iter().find(|row| row.cardinality == *count);
            let errors =
                powers.iter().map(|count| at(count).map_or(String::new(), |row| percent(row.rmse)));
            [curve[0].encoding()].into_iter().chain(errors).collect()
        };
        let header = ["RMSE at".to_owned()].into_iter().chain(powers.iter().copied().map(short));
        write!(f, "\n{}\n\n{}", table(1, header, self.curves().map(cells)), self.advice())
    }
}

/// `500`, `1e9`.
fn short(count: u64) -> String {
    if count >= 1000 && 10_u64.pow(count.ilog10()) == count {
        format!("{count:e}")
    } else {
        whole(count)
    }
}
