//! The results of a comparison.

mod advice;
mod plot;
mod records;
mod text;

use crate::encoding::ContentsKind;
use crate::output::output_methods;
use crate::ranking::Interval;
use crate::{Contents, Machine, Provenance, Timing, Unsuitable};

/// What a comparison found. It displays as a table that ends with the [advice](Self::advice).
///
/// As JSON or CSV, a row has `encoding`, `values`, `elements`, `bytes`, `bytes_per_element`; for
/// distinct values `count` and `error`; `NAME_ns`, `NAME_low_ns` and `NAME_high_ns` for `build` and
/// each operation; `picked`, `unsuitable`, and the fields of the [`Provenance`].
///
/// ```
/// let ids = lab::Ids::from_iter(["1", "2", "1"]);
/// let report = lab::Comparison::new().without_timing().run(&ids)?;
/// let mut csv = Vec::new();
/// report.write_csv(&mut csv)?;
/// assert!(csv.starts_with(b"encoding,values,") && report.advice().starts_with("Pick "));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Report {
    /// For each size, the same encodings in the same order, of which at least one holds the data.
    rows: Vec<Row>,
    origin: String,
    provenance: Provenance,
}

/// One encoding at one size of the data.
///
/// ```
/// let report = lab::Comparison::new().without_timing().run(&lab::Ids::from_iter(["ann"]))?;
/// let bitmap = report.rows().iter().find(|row| row.encoding == "dense bitmap").unwrap();
/// assert!(bitmap.values == 1 && bitmap.result.is_err());
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The encoding's name.
    pub encoding: String,
    /// The number of values that it was given.
    pub values: usize,
    /// Its figures, or why it was not tried.
    pub result: Result<Measured, Unsuitable>,
}

/// The figures of one encoding.
///
/// ```
/// let ids = lab::Ids::from_iter(["1", "2", "1"]);
/// let report = lab::Comparison::new().without_timing().run(&ids)?;
/// let set = report.rows()[0].result.as_ref().unwrap();
/// assert_eq!((set.elements, set.error()), (2, Some(0.0)));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measured {
    /// The true number of elements: distinct values, items, members or entries.
    pub elements: usize,
    /// The size of the structure and all that it has allocated. See [`Meter`](crate::Meter).
    pub bytes: usize,
    /// The number of distinct values that it reports, if it counts them.
    pub count: Option<usize>,
    /// The time to build it from all the values. Without timing, this is of one build and is not shown.
    pub build: Timing,
    /// The times of its typical operations.
    pub operations: Vec<Timing>,
    pub(crate) contents: Contents,
    pub(crate) is_timed: bool,
}

impl Measured {
    /// The bytes for each element.
    pub fn bytes_per_element(&self) -> f64 {
        self.bytes as f64 / self.elements.max(1) as f64
    }

    /// By what fraction its count is above the exact one, if it counts.
    pub fn error(&self) -> Option<f64> {
        Some(self.count? as f64 / self.elements.max(1) as f64 - 1.0)
    }

    /// The time of the operation with this name.
    pub fn operation(&self, name: &str) -> Option<&Timing> {
        self.operations.iter().find(|timing| timing.operation == name)
    }

    fn shown_build(&self) -> Option<&Timing> {
        self.is_timed.then_some(&self.build)
    }

    /// The geometric mean of these operations' times, if there are some and it ran them all.
    fn mean_time(&self, names: &[&str]) -> Option<Interval> {
        let times = names.iter().map(|name| self.operation(name).map(Timing::interval));
        Interval::mean(times.collect::<Option<Vec<_>>>()?)
    }
}

impl Report {
    pub(crate) fn new(rows: Vec<Row>, origin: &str, seed: u64) -> Self {
        Self { rows, origin: origin.to_owned(), provenance: Provenance::new(seed) }
    }

    output_methods!();

    /// A row for each encoding, and in a sweep for each size, smallest first.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// What the figures were measured on.
    pub fn machine(&self) -> &Machine {
        &self.provenance.machine
    }

    /// The seed that chose the values on which operations were timed.
    pub fn seed(&self) -> u64 {
        self.provenance.seed
    }

    /// The rows of each size.
    fn sizes(&self) -> impl Iterator<Item = &[Row]> + Clone {
        self.rows.chunk_by(|a, b| a.values == b.values)
    }

    fn has_counts(&self) -> bool {
        measured(&self.rows).any(|(_, figures)| figures.count.is_some())
    }
}

fn measured(rows: &[Row]) -> impl Iterator<Item = (&Row, &Measured)> + Clone {
    rows.iter().filter_map(|row| Some((row, row.result.as_ref().ok()?)))
}

/// The names of the operations that any of `rows` has, in the order in which they first appear.
fn operations(rows: &[Row]) -> Vec<&str> {
    let mut names = Vec::new();
    for timing in measured(rows).flat_map(|(_, figures)| &figures.operations) {
        if !names.contains(&timing.operation.as_str()) {
            names.push(timing.operation.as_str());
        }
    }
    names
}

/// The encodings that hold the data, and so compete.
fn contenders(rows: &[Row]) -> impl Iterator<Item = (&Row, &Measured)> + Clone {
    measured(rows).filter(|(_, figures)| figures.contents.kind != ContentsKind::Bookkeeping)
}

/// The operations that every competing encoding ran.
fn common_operations(rows: &[Row]) -> Vec<&str> {
    let mut names = operations(rows);
    names.retain(|name| contenders(rows).all(|(_, figures)| figures.operation(name).is_some()));
    names
}
