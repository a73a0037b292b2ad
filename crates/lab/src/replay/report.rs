//! The results of a replay.

use std::collections::BTreeMap;
use std::fmt;

use crate::output::format::{bytes, table, time, whole};
use crate::output::output_methods;
use crate::output::plot::{Figure, Marks, Panel, Point};
use crate::output::records::Record;
use crate::ranking::{Interval, leaders};
use crate::{Provenance, Timing, Unsuitable};

/// What a [`Replay`](crate::Replay) found. It displays as a table of the encodings, and one of the
/// latencies by command.
///
/// As JSON or CSV there is a row for each encoding with the `command` `all`, and one for each command.
/// A row has `encoding`, `bytes`, `peak_bytes`, `throughput`, `mean_ns` with its quartiles, the fields
/// of [`Latency`], `replies_agreed`, `error_replies`, `unsuitable`, and the fields of the [`Provenance`].
///
/// ```
/// let workload = lab::Workload::read(&b"SET a 1\nGET a\nGET b\n"[..])?;
/// let report = lab::Replay::new().without_timing().run(&workload)?;
/// assert!(report.to_string().contains("3 replies agree under every encoding"));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ReplayReport {
    /// The default encodings come first.
    pub(super) rows: Vec<ReplayRow>,
    pub(super) commands: usize,
    pub(super) unsuitable: Vec<(String, Unsuitable)>,
    /// How many got the same reply under every encoding.
    pub(super) agreed: usize,
    pub(super) is_capture: bool,
    pub(super) skipped: BTreeMap<String, usize>,
    pub(super) errors: usize,
    /// Its line and its reply.
    pub(super) first_error: Option<(u64, String)>,
    pub(super) provenance: Provenance,
}

/// The workload under one encoding.
///
/// ```
/// let workload = lab::Workload::read(&b"SET a 1\nGET a\nGET b\n"[..])?;
/// let report = lab::Replay::new().run(&workload)?;
/// let default = &report.rows()[0];
/// assert!(default.bytes <= default.peak_bytes && default.throughput().is_some());
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReplayRow {
    /// `default`, or the type that differs from the default and its encoding.
    pub encoding: String,
    /// The keyspace's memory at the end.
    pub bytes: usize,
    /// Its memory after the command that left it largest.
    pub peak_bytes: usize,
    /// The mean time of a command, if times were taken.
    pub mean: Option<Timing>,
    /// The latencies of all commands together, and then of each.
    pub latencies: Vec<Latency>,
    pub(super) group: Option<&'static str>,
}

impl ReplayRow {
    /// Whether its encoding can matter to a command: not if they are of two different types.
    fn affects(&self, latency: &Latency) -> bool {
        let group = commands::table::find(latency.command.as_bytes()).map_or("", |it| it.group());
        self.group
            .is_none_or(|own| own == group || matches!(group, "generic" | "server" | "scripting"))
    }

    /// Commands a second.
    pub fn throughput(&self) -> Option<f64> {
        Some(1e9 / self.mean.as_ref()?.median.max(1.0))
    }
}

/// The times of a command's calls. Each call counts with the median of its five laps.
///
/// ```
/// let workload = lab::Workload::read(&b"SET a 1\nGET a\nGET b\n"[..])?;
/// let report = lab::Replay::new().run(&workload)?;
/// let calls = report.rows()[0].latencies.iter().map(|it| (&*it.command, it.calls));
/// assert!(calls.eq([("all", 3), ("GET", 2), ("SET", 1)]));
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Latency {
    /// The command in capitals, or `all`.
    pub command: String,
    /// How often the workload has it.
    pub calls: usize,
    /// The mean.
    pub mean_ns: f64,
    /// The median.
    pub p50_ns: f64,
    /// The 99th percentile.
    pub p99_ns: f64,
    /// The slowest.
    pub max_ns: f64,
}

impl Latency {
    pub(super) const ALL: &str = "all";

    /// Summarises at least one call, by nearest rank.
    pub(super) fn new(command: String, mut nanos: Vec<f32>) -> Self {
        nanos.sort_unstable_by(f32::total_cmp);
        let calls = nanos.len();
        let [p50_ns, p99_ns, max_ns] =
            [50, 99, 100].map(|rank| nanos[(calls * rank).div_ceil(100) - 1].into());
        let mean_ns = nanos.iter().copied().map(f64::from).sum::<f64>() / calls as f64;
        Self { command, calls, mean_ns, p50_ns, p99_ns, max_ns }
    }
}

impl ReplayReport {
    /// A row for each encoding, starting with the default ones.
    pub fn rows(&self) -> &[ReplayRow] {
        &self.rows
    }

    output_methods!();

    /// One line: the smallest encoding, and the fastest if it beats the default by more than the noise.
    pub fn advice(&self) -> String {
        let default = &self.rows[0];
        let smallest = self.rows.iter().min_by_key(|row| row.peak_bytes).unwrap_or(default);
        let (size, usual) = (bytes(smallest.peak_bytes), bytes(default.peak_bytes));
        let mut advice = match smallest.peak_bytes == default.peak_bytes {
            true => format!("Nothing is smaller than the default, in {usual} at the peak."),
            false => format!(
                "Smallest at the peak: {}, in {size} against the default's {usual}.",
                smallest.encoding
            ),
        };
        let times = self
            .rows
            .iter()
            .filter_map(|row| Some((&*row.encoding, row.mean.as_ref()?.interval())));
        match &leaders(&Vec::from_iter(times))[..] {
            [] => {}
            [first, ..] if *first == default.encoding => {
                advice += " Nothing beats the default's speed by more than the noise."
            }
            [only] => advice += &format!(" Fastest: {only}."),
            tied => advice += &format!(" Fastest: a tie of {}.", tied.join(" | ")),
        }
        advice
    }

    fn title(&self) -> String {
        let source = if self.is_capture { "MONITOR capture" } else { "script" };
        format!("{} commands of a {source}", whole(self.commands))
    }

    fn records(&self) -> Vec<Record> {
        let record = |row: &ReplayRow, it: Option<&Latency>| {
            let command = it.map_or(Latency::ALL, |it| &it.command);
            let record = Record::new(&row.encoding)
                .with("command", command)
                .with("calls", it.map_or(self.commands, |it| it.calls))
                .with("bytes", row.bytes)
                .with("peak_bytes", row.peak_bytes)
                .with("throughput", row.throughput().map(f64::round));
            let record = match it {
                Some(it) if command != Latency::ALL => {
                    record.with_timing("mean", None).with("mean_ns", it.mean_ns.round())
                }
                _ => record.with_timing("mean", row.mean.as_ref()),
            };
            record
                .with("p50_ns", it.map(|it| it.p50_ns))
                .with("p99_ns", it.map(|it| it.p99_ns))
                .with("max_ns", it.map(|it| it.max_ns))
                .with("replies_agreed", self.agreed)
                .with("error_replies", self.errors)
                .with("unsuitable", ())
        };
        let records = self.rows.iter().flat_map(|row| {
            (0..row.latencies.len().max(1)).map(move |at| record(row, row.latencies.get(at)))
        });
        let mut records = Vec::from_iter(records);
        for (name, reason) in &self.unsuitable {
            records.push(records[0].blank(name).with("unsuitable", reason.to_string()));
        }
        records
    }

    fn figure(&self) -> Figure {
        const BYTES: &str = "bytes at the peak";
        let names = self.rows.iter().map(|row| row.encoding.clone());
        if self.rows[0].mean.is_none() {
            let bars = names.zip(self.rows.iter().map(|row| row.peak_bytes as f64));
            return Figure::bars(self.title(), BYTES, bars.collect());
        }
        let panel = |title: &str, time: fn(&ReplayRow) -> Option<Interval>| {
            let point = |(series, row): (usize, &ReplayRow)| {
                Some(Point { series, x: row.peak_bytes as f64, y: time(row)? })
            };
            let points = self.rows.iter().enumerate().filter_map(point).collect();
            Panel {
                title: title.to_owned(),
                x_label: BYTES,
                y_label: "ns per command",
                marks: Marks::Front,
                points,
            }
        };
        let panels = vec![
            panel("mean", |row| row.mean.as_ref().map(Timing::interval)),
            panel("p99", |row| row.latencies.first().map(|all| Interval::exact(all.p99_ns))),
        ];
        Figure::panels(self.title(), names.collect(), panels)
    }
}

impl fmt::Display for ReplayReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Data: {}.\n{}", self.title(), self.provenance)?;
        if !self.skipped.is_empty() {
            let counts =
                self.skipped.iter().map(|(name, &count)| format!("{} {name}", whole(count)));
            writeln!(f, "Left out: {}.", Vec::from_iter(counts).join(", "))?;
        }
        write!(f, "{} replies agree under every encoding", whole(self.agreed))?;
        match self.commands - self.agreed {
            0 => writeln!(f, ".")?,
            others => {
                writeln!(f, "; {} differ, where chance or the encoding may decide.", whole(others))?
            }
        }
        if let Some((line, reply)) = &self.first_error {
            writeln!(
                f,
                "Commands that failed: {}. The first, on line {line}: {reply}",
                whole(self.errors)
            )?;
        }

        let tail = |it: &Latency| [it.p50_ns, it.p99_ns, it.max_ns].map(time);
        let header =
            ["encoding", "bytes", "at the peak", "commands/s", "mean", "p50", "p99", "max"];
        let cells = |row: &ReplayRow| {
            let mut cells = vec![row.encoding.clone(), whole(row.bytes), whole(row.peak_bytes)];
            cells.extend(row.throughput().map(|rate| whole(rate as u64)));
            cells.extend(row.mean.iter().map(ToString::to_string));
            cells.extend(row.latencies.first().into_iter().flat_map(tail));
            cells
        };
        let columns = cells(&self.rows[0]).len();
        writeln!(f, "\n{}", table(1, &header[..columns], self.rows.iter().map(cells)))?;

        for (name, reason) in &self.unsuitable {
            writeln!(f, "\nUnsuitable: {name}; {reason}.")?;
        }

        let by_command = (1..self.rows[0].latencies.len()).flat_map(|at| {
            self.rows.iter().filter(move |row| row.affects(&row.latencies[at])).map(move |row| {
                let it = &row.latencies[at];
                [it.command.clone(), row.encoding.clone(), whole(it.calls)]
                    .into_iter()
                    .chain(tail(it))
                    .collect()
            })
        });
        if self.rows[0].mean.is_some() {
            writeln!(
                f,
                "\n{}",
                table(2, ["command", "encoding", "calls", "p50", "p99", "max"], by_command)
            )?;
        }
        write!(f, "\n{}", self.advice())
    }
}

#[cfg(test)]
mod tests {
    use super::Latency;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let it = Latency::new(String::new(), (1..=200_u8).rev().map(f32::from).collect());
        assert_eq!([it.p50_ns, it.p99_ns, it.max_ns, it.mean_ns], [100.0, 198.0, 200.0, 100.5]);
    }
}
