//! What to pick, and why.

use super::{Measured, Report, Row, common_operations, measured};
use crate::encoding::ContentsKind;
use crate::output::format::{bytes, rounded, whole};
use crate::ranking::{Interval, is_worth_estimating};

/// The most error to expect of an estimate that is advised.
const MAX_STANDARD_ERROR: f64 = 0.01;
/// An encoding may be this many times as slow as the fastest, if it is smaller.
const SLOW_ALLOWANCE: f64 = 1.5;

type Candidate<'a> = (&'a Row, &'a Measured);

impl Report {
    /// One line: what to pick, and why.
    ///
    /// For counting, that is the smallest exact encoding, unless an estimate within 1% takes less
    /// than a quarter of its room and saves 4 KiB. Otherwise it has the lowest product of size and
    /// time, among those within 1.5 times the time of the fastest. A time is the geometric mean of the
    /// operations that every encoding ran, and one inside the noise of the fastest counts as equal to it.
    pub fn advice(&self) -> String {
        let picks = Vec::from_iter(self.sizes().map(pick));
        let Some((last, why)) = picks.last() else { return String::new() };
        if picks.iter().all(|(row, _)| row.encoding == last.encoding) {
            let sizes = if picks.len() > 1 { " at every size" } else { "" };
            return format!("Pick {}{sizes}: {why}.", last.encoding);
        }
        let spans = picks.chunk_by(|a, b| a.0.encoding == b.0.encoding).map(|span| {
            let (from, to) = (span[0].0, span[span.len() - 1].0);
            let to =
                if span.len() > 1 { format!(" to {}", whole(to.values)) } else { String::new() };
            format!("{} for {}{to} values", from.encoding, whole(from.values))
        });
        format!("Pick {}. At the largest size, {why}.", Vec::from_iter(spans).join("; "))
    }
}

/// The best of the rows of one size, and the reason.
pub(super) fn pick(rows: &[Row]) -> (&Row, String) {
    let exact = measured(rows).filter(|(_, it)| it.contents.is_exact());
    let estimates = measured(rows).filter(|(_, it)| standard_error(it).is_some());
    let close = estimates.clone().filter(|(_, it)| standard_error(it) <= Some(MAX_STANDARD_ERROR));
    let close = smallest(close);
    match (smallest(exact.clone()), close.or(smallest(estimates))) {
        (Some((row, it)), Some(_)) if close.is_none() => {
            (row, format!("it is exact in {}, and no estimate is within 1%", bytes(it.bytes)))
        }
        (Some(exact), Some(estimate)) => exact_or_estimate(exact, estimate),
        (None, Some((row, it))) => {
            (row, format!("it takes {}, and nothing exact suits", bytes(it.bytes)))
        }
        (_, None) => {
            let common = common_operations(rows);
            small_and_fast(exact.clone(), &common)
                .or_else(|| small(exact))
                .expect("a report has an encoding that holds the data")
        }
    }
}

fn standard_error(measured: &Measured) -> Option<f64> {
    match measured.contents.kind {
        ContentsKind::Estimate { standard_error } => Some(standard_error),
        _ => None,
    }
}

fn smallest<'a>(candidates: impl Iterator<Item = Candidate<'a>>) -> Option<Candidate<'a>> {
    candidates.min_by_key(|(_, measured)| measured.bytes)
}

fn exact_or_estimate<'a>(exact: Candidate<'a>, estimate: Candidate<'a>) -> (&'a Row, String) {
    let [(exact_name, exact_size), (name, size)] =
        [exact, estimate].map(|(row, measured)| (&row.encoding, bytes(measured.bytes)));
    if !is_worth_estimating(exact.1.bytes, estimate.1.bytes) {
        return (
            exact.0,
            format!("it is exact in {exact_size}, and the estimate of {name} takes {size}"),
        );
    }
    let off = 100.0 * estimate.1.error().unwrap_or(0.0).abs();
    let why = format!(
        "it counts within {off:.2}% here in {size}; \
         for an exact count or for membership, {exact_name} takes {exact_size}"
    );
    (estimate.0, why)
}

/// The pick by size alone.
fn small<'a>(all: impl Iterator<Item = Candidate<'a>> + Clone) -> Option<(&'a Row, String)> {
    let (row, it) = smallest(all.clone())?;
    let untimed = if all.clone().any(|(_, it)| it.is_timed) {
        "no operation was timed on every encoding"
    } else {
        "no times were taken"
    };
    let equals = all.filter(|other| other.1.bytes == it.bytes).count();
    let rank = if equals > 1 { "ties for" } else { "is" };
    Some((row, format!("it {rank} the smallest, in {}; {untimed}", bytes(it.bytes))))
}

/// The pick by size and by the time of the `common` operations, if there are any.
fn small_and_fast<'a>(
    all: impl Iterator<Item = Candidate<'a>>,
    common: &[&str],
) -> Option<(&'a Row, String)> {
    let timed = all.map(|(row, it)| Some((row, it.bytes, it.mean_time(common)?)));
    let all = timed.collect::<Option<Vec<_>>>()?;
    let fastest = all.iter().min_by(|a, b| a.2.middle.total_cmp(&b.2.middle))?;
    let slowdown =
        |time: Interval| if fastest.2.beats(time) { time.middle / fastest.2.middle } else { 1.0 };
    let nearly_fastest = all.iter().filter(|it| slowdown(it.2) <= SLOW_ALLOWANCE);
    let cost = |it: &(_, usize, Interval)| it.1 as f64 * slowdown(it.2);
    let &(best, size, time) = nearly_fastest.min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
    let smallest = all.iter().min_by_key(|it| it.1)?;

    let mut why = match all.iter().filter(|it| !fastest.2.beats(it.2)).count() {
        _ if fastest.2.beats(time) => format!(
            "it takes {} against {} for the fastest ({}), and {} times the time",
            bytes(size),
            bytes(fastest.1),
            fastest.0.encoding,
            rounded(slowdown(time))
        ),
        1 => format!("it is the fastest, in {}", bytes(size)),
        tied => {
            format!("it is the smallest of {tied} that tie for the fastest, in {}", bytes(size))
        }
    };
    if smallest.1 < size {
        let slower = rounded(smallest.2.middle / time.middle);
        let (name, size) = (&smallest.0.encoding, bytes(smallest.1));
        why += &format!("; the smallest ({name}) takes {size} and is {slower} times as slow");
    } else {
        why += "; nothing is smaller";
    }
    Some((best, why))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Contents, Timing};

    fn row(name: &str, values: usize, bytes: usize, nanos: f64, contents: Contents) -> Row {
        let timing = Timing::new("read", vec![nanos]);
        let (build, operations, count) = (timing.clone(), vec![timing], Some(contents.len));
        let result = Ok(Measured {
            elements: 1000,
            bytes,
            count,
            build,
            operations,
            contents,
            is_timed: true,
        });
        Row { encoding: name.to_owned(), values, result }
    }

    fn advice(rows: &[Row]) -> String {
        Report::new(rows.to_vec(), "", 0).advice()
    }

    #[test]
    fn a_slower_encoding_is_picked_only_if_it_saves_more_room_than_it_costs_time() {
        let list = Contents::list(["a"]);
        let rows =
            [("fast", 900, 10.0), ("lean", 500, 14.0), ("leaner", 490, 15.0), ("tiny", 100, 70.0)];
        assert_eq!(
            advice(&rows.map(|(name, bytes, nanos)| row(name, 1, bytes, nanos, list))),
            "Pick lean: it takes 500 bytes against 900 bytes for the fastest (fast), and 1.40 times the time; \
             the smallest (tiny) takes 100 bytes and is 5.00 times as slow."
        );
    }

    #[test]
    fn a_tie_in_time_goes_to_the_smaller() {
        let list = Contents::list(["a"]);
        assert_eq!(
            advice(&[
                row("a", 1, 900, 10.0, list),
                row("b", 1, 890, 10.8, list),
                row("c", 1, 950, 20.0, list)
            ]),
            "Pick b: it is the smallest of 2 that tie for the fastest, in 890 bytes; nothing is smaller."
        );
    }

    #[test]
    fn only_operations_that_all_ran_are_compared() {
        let list = Contents::list(["a"]);
        let mut rows = [row("whole", 1, 500, 10.0, list), row("partial", 1, 500, 20.0, list)];
        rows[0].result.as_mut().unwrap().operations.push(Timing::new("sort", vec![1e6]));
        assert!(advice(&rows).starts_with("Pick whole: it is the fastest"));

        let idle = rows[1].result.as_mut().unwrap();
        (idle.bytes, idle.operations) = (600, Vec::new());
        assert_eq!(
            advice(&rows),
            "Pick whole: it is the smallest, in 500 bytes; no operation was timed on every encoding."
        );
    }

    #[test]
    fn a_rough_estimate_is_not_picked_over_an_exact_answer() {
        let rows = [
            row("set", 1, 1 << 20, 1.0, Contents::set(["a"])),
            row("rough", 1, 12, 1.0, Contents::estimate(1200, 0.26)),
        ];
        assert_eq!(
            advice(&rows),
            "Pick set: it is exact in 1.00 MiB, and no estimate is within 1%."
        );
    }

    #[test]
    fn an_estimate_is_not_picked_to_save_a_few_bytes() {
        let rows = [
            row("set", 1, 900, 1.0, Contents::set(["a"])),
            row("fine", 1, 50, 1.0, Contents::estimate(995, 0.008)),
        ];
        assert!(advice(&rows).starts_with("Pick set: it is exact"));
    }

    #[test]
    fn an_estimate_within_one_percent_is_picked_once_it_saves_three_quarters() {
        let size = |values, exact_bytes| {
            [
                row("set", values, exact_bytes, 1.0, Contents::set(["a"])),
                row("rough", values, 10, 1.0, Contents::estimate(1030, 0.03)),
                row("fine", values, 2048, 1.0, Contents::estimate(995, 0.008)),
            ]
        };
        assert_eq!(
            advice(&[size(10, 200), size(100, 8192), size(1000, 8193)].concat()),
            "Pick set for 10 to 100 values; fine for 1,000 values. At the largest size, it counts within \
             0.50% here in 2.00 KiB; for an exact count or for membership, set takes 8.00 KiB."
        );
    }
}
