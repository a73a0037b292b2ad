//! The results for a collection of sets.

use std::fmt;

use crate::output::format::{rounded, table, whole};
use crate::output::output_methods;
use crate::output::plot::{Figure, Marks, Panel, Point};
use crate::output::records::Record;
use crate::ranking::{Interval, leaders, name_leaders};
use crate::{Provenance, Timing, Unsuitable};

/// What a [`SetsStudy`](crate::SetsStudy) found. It displays as a table with a column for each encoding.
///
/// As JSON or CSV, a row has `encoding`, `sets`, `values`, the fields of [`SetsMeasured`], `NAME_ns`,
/// `NAME_low_ns` and `NAME_high_ns` for each operation, `NAME_values` for the size of its results,
/// `unsuitable`, and the fields of the [`Provenance`].
///
/// ```
/// let sets = lab::IntegerSets::from_iter([0..1000, 500..3000]);
/// let report = lab::SetsStudy::empty().with(lab::encodings::Roaring).without_timing().run(&sets)?;
/// assert_eq!(report.advice(), "Smallest in memory: roaring. Smallest saved: roaring.");
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SetsReport {
    /// At least one was measured.
    pub(super) rows: Vec<SetsRow>,
    pub(super) origin: String,
    pub(super) sets: usize,
    pub(super) values: usize,
    pub(super) highest: u32,
    /// Each operation that gives sets, and how many values those have together.
    pub(super) results: Vec<(String, u64)>,
    pub(super) provenance: Provenance,
}

/// One encoding of the collection.
///
/// ```
/// let sets = lab::IntegerSets::from_iter([[u32::MAX]]);
/// let report = lab::SetsStudy::new().with_max_memory(1 << 20).without_timing().run(&sets)?;
/// let dense = &report.rows()[0];
/// assert!(dense.encoding == "dense bitmap" && dense.result.is_err());
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SetsRow {
    /// The encoding's name.
    pub encoding: String,
    /// Its figures, or why it was not tried.
    pub result: Result<SetsMeasured, Unsuitable>,
}

/// The figures of one encoding of the collection.
///
/// ```
/// let sets = lab::IntegerSets::from_iter([0..1000, 500..3000]);
/// let report = lab::SetsStudy::empty().with(lab::encodings::Roaring).without_timing().run(&sets)?;
/// assert!(report.rows()[0].result.as_ref().unwrap().saved_bits_per_value < 0.1);
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SetsMeasured {
    /// The memory of all the sets.
    pub bytes: usize,
    /// The length of their serialized forms.
    pub saved_bytes: usize,
    /// `bytes` as bits for each value.
    pub bits_per_value: f64,
    /// `saved_bytes` as bits for each value.
    pub saved_bits_per_value: f64,
    /// The time for each value of an operation's inputs, or for each lookup of `contains`.
    pub operations: Vec<Timing>,
}

impl SetsReport {
    /// A row for each encoding.
    pub fn rows(&self) -> &[SetsRow] {
        &self.rows
    }

    output_methods!();

    /// One line: which encoding is smallest, and which fastest by the geometric mean of the operations.
    pub fn advice(&self) -> String {
        let smallest = |size: fn(&SetsMeasured) -> usize| {
            let least = self.measured().map(|(_, it)| size(it)).min();
            let equals = self.measured().filter(|(_, it)| Some(size(it)) == least);
            Vec::from_iter(equals.map(|(name, _)| name)).join(" | ")
        };
        let (in_memory, saved) = (smallest(|it| it.bytes), smallest(|it| it.saved_bytes));
        let sizes = format!("Smallest in memory: {in_memory}. Smallest saved: {saved}.");
        let mean = |it: &SetsMeasured| Interval::mean(it.operations.iter().map(Timing::interval));
        let times =
            Vec::from_iter(self.measured().filter_map(|(name, it)| Some((name, mean(it)?))));
        if times.is_empty() {
            sizes
        } else {
            format!("{sizes} Fastest on the whole: {}.", name_leaders(&times))
        }
    }

    fn measured(&self) -> impl Iterator<Item = (&str, &SetsMeasured)> {
        self.rows.iter().filter_map(|row| Some((&*row.encoding, row.result.as_ref().ok()?)))
    }

    /// Every encoding has the same operations, in the same order.
    fn operations(&self) -> impl Iterator<Item = (usize, &str)> {
        self.measured()
            .take(1)
            .flat_map(|(_, it)| &it.operations)
            .map(|it| &*it.operation)
            .enumerate()
    }

    fn title(&self) -> String {
        let [sets, values, highest] = [self.sets, self.values, self.highest as usize].map(whole);
        format!("{}, with {values} values up to {highest} in {sets} sets", self.origin)
    }

    fn records(&self) -> Vec<Record> {
        let record = |row: &SetsRow| {
            let it = row.result.as_ref().ok();
            let mut record = Record::new(&row.encoding)
                .with("sets", self.sets)
                .with("values", self.values)
                .with("bytes", it.map(|it| it.bytes))
                .with("saved_bytes", it.map(|it| it.saved_bytes))
                .with("bits_per_value", it.map(|it| it.bits_per_value))
                .with("saved_bits_per_value", it.map(|it| it.saved_bits_per_value));
            for (at, name) in self.operations() {
                record = record.with_timing(name, it.map(|it| &it.operations[at]));
            }
            for (name, size) in &self.results {
                record = record.with(&format!("{name}_values"), it.map(|_| size));
            }
            record.with("unsuitable", row.result.as_ref().err().map(ToString::to_string))
        };
        self.rows.iter().map(record).collect()
    }

    fn figure(&self) -> Figure {
        let panel = |(at, name): (usize, &str)| {
            let point = |(series, (_, it)): (usize, (&str, &SetsMeasured))| Point {
                series,
                x: it.bits_per_value,
                y: it.operations[at].interval(),
            };
            Panel {
                title: name.to_owned(),
                x_label: "bits per value",
                y_label: if name == "contains" { "ns per lookup" } else { "ns per value" },
                marks: Marks::Front,
                points: self.measured().enumerate().map(point).collect(),
            }
        };
        // The other counts follow from that of AND, and so look the same.
        let shown =
            self.operations().filter(|(_, name)| *name == "AND count" || !name.ends_with("count"));
        let panels = Vec::from_iter(shown.map(panel));
        if panels.is_empty() {
            let bars = self.measured().map(|(name, it)| (name.to_owned(), it.bits_per_value));
            return Figure::bars(self.title(), "bits per value", bars.collect());
        }
        Figure::panels(
            self.title(),
            self.measured().map(|(name, _)| name.to_owned()).collect(),
            panels,
        )
    }
}

impl fmt::Display for SetsReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Data: {}.\n{}", self.title(), self.provenance)?;
        let size = |label: &str, bits: fn(&SetsMeasured) -> f64| {
            let cells = self.measured().map(|(_, it)| rounded(bits(it)));
            Vec::from_iter([label.to_owned()].into_iter().chain(cells))
        };
        let mut rows = vec![
            size("bits in memory", |it| it.bits_per_value),
            size("bits saved", |it| it.saved_bits_per_value),
        ];
        for (at, name) in self.operations() {
            let times = Vec::from_iter(
                self.measured().map(|(name, it)| (name, it.operations[at].interval())),
            );
            let fastest = leaders(&times);
            let cells = self.measured().map(|(name, it)| {
                format!("{}{}", if fastest.contains(&name) { "* " } else { "" }, it.operations[at])
            });
            rows.push([name.to_owned()].into_iter().chain(cells).collect());
        }
        if !self.results.is_empty() {
            writeln!(
                f,
                "A time is a median, ± half the distance between the quartiles. * marks the fastest, and any tie."
            )?;
        }
        let header = ["per value"].into_iter().chain(self.measured().map(|(name, _)| name));
        writeln!(f, "\n{}\n", table(1, header, rows))?;
        for row in &self.rows {
            if let Err(reason) = &row.result {
                writeln!(f, "Unsuitable: {}; {reason}.", row.encoding)?;
            }
        }
        if !self.results.is_empty() {
            let sizes = self.results.iter().map(|(name, size)| format!("{name} {}", whole(*size)));
            writeln!(f, "Values in the results: {}.", Vec::from_iter(sizes).join("; "))?;
        }
        f.write_str(&self.advice())
    }
}
