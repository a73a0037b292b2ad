//! The results of a run: rows, in sections that each have a mean and a floor.
//!
//! Every figure is a cost, so a ratio is the peer's figure over ours, and higher is better.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The contender that a row judges. A name that only starts with this, such as `Redwork, SipHash`,
/// is a variant: it gets a column of its own, and counts neither as a peer nor in a mean.
pub const OURS: &str = "Redwork";

/// What a figure measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// Nanoseconds for one operation.
    Nanos,
    /// Memory, or the length of a saved form.
    Bytes,
    /// A sketch's size in bits, times its relative variance.
    BitsTimesVariance,
    /// A share of a hundred, such as the requests that miss a cache.
    Percent,
}

/// What one row has to reach, apart from its section's [`Score`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Target {
    /// At least this many times as good as the best peer.
    Ratio(f64),
    /// Our own figure is at most this, whatever the peers'.
    AtMost(f64),
}

/// Every contender's figure for one workload.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    /// What was done, as `shape: operation`. A picture has a panel for each shape.
    pub workload: String,
    /// The unit of the figures.
    pub unit: Unit,
    /// Names and figures, lowest first.
    pub figures: Vec<(String, f64)>,
    /// The row's own target, if it has one.
    pub target: Option<Target>,
}

impl Row {
    /// One contender's figure, unless it sat the row out.
    pub fn figure(&self, name: &str) -> Option<f64> {
        self.figures.iter().find(|(other, _)| other == name).map(|(_, figure)| *figure)
    }

    /// The peers and their figures, best first.
    pub fn peers(&self) -> impl Iterator<Item = (&str, f64)> {
        let all = self.figures.iter().map(|(name, figure)| (name.as_str(), *figure));
        all.filter(|(name, _)| !name.starts_with(OURS))
    }

    /// How many times as good Redwork is as `peer`, or else as the best peer.
    pub fn ratio(&self, peer: Option<&str>) -> Option<f64> {
        let theirs = self.peers().find(|(name, _)| peer.is_none_or(|peer| peer == *name))?.1;
        Some(theirs / self.figure(OURS)?)
    }
}

/// A line of a suite's summary: the geometric mean and the lowest of a section's timed ratios.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Score {
    /// The one peer to compare with, or `None` for each row's best.
    pub peer: Option<String>,
    /// The target for the mean.
    pub mean: Option<f64>,
    /// The target for the worst row.
    pub floor: Option<f64>,
}

impl Score {
    /// Beside each row's best peer, with a target for the mean.
    pub fn mean(target: f64) -> Self {
        Self { mean: Some(target), ..Self::default() }
    }

    /// Adds a target for the worst row.
    pub fn floor(self, target: f64) -> Self {
        Self { floor: Some(target), ..self }
    }

    /// Compares with this peer alone.
    pub fn beside(self, peer: &str) -> Self {
        Self { peer: Some(peer.to_owned()), ..self }
    }
}

/// Rows that share a table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Section {
    /// The table's heading.
    pub title: String,
    /// The section's lines in the summary.
    pub scores: Vec<Score>,
    /// The rows, in the order they were run.
    pub rows: Vec<Row>,
}

/// The part of a suite to run. A name passes if it contains one of the texts, or there are none.
#[derive(Debug, Default)]
pub struct Filter {
    /// Texts to look for in workloads.
    pub workloads: Vec<String>,
    /// Texts to look for in the names of peers and variants.
    pub peers: Vec<String>,
}

fn passes(name: &str, texts: &[String]) -> bool {
    texts.is_empty() || texts.iter().any(|text| name.contains(text))
}

/// Collects the rows of one run.
#[derive(Debug)]
pub struct Board {
    filter: Filter,
    data: Option<PathBuf>,
    duration: Duration,
    show: fn(&Row),
    finished: Vec<Section>,
    current: Section,
}

impl Board {
    /// A board with an optional folder of real data sets, which calls `show` on each new row.
    pub fn new(filter: Filter, data: Option<PathBuf>, show: fn(&Row)) -> Self {
        let (finished, current) = Default::default();
        Self { filter, data, duration: Duration::ZERO, show, finished, current }
    }

    /// Sets how long a suite runs that has no end of its own.
    pub fn with_duration(self, duration: Duration) -> Self {
        Self { duration, ..self }
    }

    /// How long a suite runs that has no end of its own.
    pub fn duration(&self) -> Duration {
        self.duration
    }

    /// Whether `workload` is part of this run. Ask before building its data, or build it lazily.
    pub fn wants(&self, workload: &str) -> bool {
        passes(workload, &self.filter.workloads)
    }

    /// Whether the contender `name` is part of this run.
    pub fn admits(&self, name: &str) -> bool {
        name == OURS || passes(name, &self.filter.peers)
    }

    /// The folder of real data sets, if the run has one.
    pub fn data(&self) -> Option<&Path> {
        self.data.as_deref()
    }

    /// Starts a section, which takes the rows that follow.
    pub fn section(&mut self, title: &str, scores: impl Into<Vec<Score>>) {
        let next = Section { title: title.to_owned(), scores: scores.into(), rows: Vec::new() };
        self.finished.push(std::mem::replace(&mut self.current, next));
    }

    /// Adds a row, if the run wants it; only then is `figures` read. Of several figures under one
    /// name the lowest counts.
    pub fn record<'a>(
        &mut self,
        workload: &str,
        unit: Unit,
        figures: impl IntoIterator<Item = (&'a str, f64)>,
        target: Option<Target>,
    ) {
        if !self.wants(workload) {
            return;
        }
        let mut all: Vec<_> = figures.into_iter().collect();
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut row = Row { workload: workload.to_owned(), unit, figures: Vec::new(), target };
        for (name, figure) in all {
            if self.admits(name) && row.figure(name).is_none() {
                row.figures.push((name.to_owned(), figure));
            }
        }
        (self.show)(&row);
        self.current.rows.push(row);
    }

    /// The sections that have rows.
    pub fn into_sections(self) -> Vec<Section> {
        let all = self.finished.into_iter().chain([self.current]);
        all.filter(|section| !section.rows.is_empty()).collect()
    }
}
