//! Rows and means as text. A figure in bold misses its target.

use super::{digits, distinct, mean};
use crate::{OURS, Row, Score, Section, Target, Unit};

/// The columns of a summary, by which the headlines are found on a page.
pub(super) const SUMMARY: [&str; 7] =
    ["rows", "peers", "mean speed", "target", "worst row", "target", "mean size"];

/// The columns of the table that compares with one peer at a time.
pub(super) const EACH_PEER: [&str; 3] =
    ["beside one peer, on the rows that it runs", "mean speed", "mean size"];

/// One row for a terminal: its ratio, and every contender's figure.
pub fn line(row: &Row) -> String {
    let ours = row.figure(OURS).map(|figure| quantity(row, figure)).unwrap_or_default();
    let ratio = row.ratio(None).map(ratio).unwrap_or_default();
    let others = row.figures.iter().filter(|(name, _)| name != OURS);
    let others: String = others
        .map(|(name, figure)| format!(" | {name} {}", digits(figure / scale(row).0)))
        .collect();
    format!("{:<60} {ratio:>7} {ours:>13}{others}", row.workload)
}

/// The summary, and then a table for each section.
pub fn markdown(sections: &[Section]) -> String {
    let tables = sections.iter().map(|section| {
        format!("## {}\n\n{}{}", section.title, rows(section), each_peer_alone(section))
    });
    let parts = [summary(sections)].into_iter().chain(tables);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// A line for each [`Score`], or nothing if there are none.
pub fn summary(sections: &[Section]) -> String {
    let scores = sections.iter().flat_map(|it| it.scores.iter().map(move |score| (it, score)));
    let lines: Vec<_> = scores.map(|(section, score)| summary_line(section, score)).collect();
    if lines.is_empty() { String::new() } else { table(&SUMMARY, 2, &lines) }
}

fn summary_line(section: &Section, score: &Score) -> Vec<String> {
    let ratios = |unit| ratios(section, unit, score.peer.as_deref());
    // `datasketches (CPC)` and `datasketches (HLL4)` are one crate.
    let crates = peers(section).into_iter().filter_map(|name| name.split(" (").next());
    let judged = |figure: Option<f64>, target: Option<f64>| {
        let figure = figure.map(|figure| judge(figure, target));
        [figure.unwrap_or_default(), target.map(|it| it.to_string()).unwrap_or_default()]
    };
    let mut line = vec![section.title.clone()];
    line.push(score.peer.clone().unwrap_or_else(|| distinct(crates).join(", ")));
    line.extend(judged(mean(ratios(Unit::Nanos)), score.mean));
    line.extend(judged(ratios(Unit::Nanos).reduce(f64::min), score.floor));
    line.push(mean(ratios(Unit::Bytes)).map(ratio).unwrap_or_default());
    line
}

fn ratios(section: &Section, unit: Unit, peer: Option<&str>) -> impl Iterator<Item = f64> {
    section.rows.iter().filter(move |row| row.unit == unit).filter_map(move |row| row.ratio(peer))
}

fn peers(section: &Section) -> Vec<&str> {
    let mut names = distinct(section.rows.iter().flat_map(Row::peers).map(|(name, _)| name));
    names.sort_by_key(|name| name.to_lowercase());
    names
}

/// No user gets the best peer of every row at once.
fn each_peer_alone(section: &Section) -> String {
    let alone = |peer: &str| {
        let mean_of = |unit| mean(ratios(section, unit, Some(peer))).map(ratio);
        Some(vec![peer.to_owned(), mean_of(Unit::Nanos)?, mean_of(Unit::Bytes).unwrap_or_default()])
    };
    let lines: Vec<_> = peers(section).into_iter().filter_map(alone).collect();
    if lines.len() < 2 || section.scores.is_empty() {
        return String::new();
    }
    format!("\n{}", table(&EACH_PEER, 1, &lines))
}

fn rows(section: &Section) -> String {
    let floor = section.scores.iter().find(|score| score.peer.is_none()).and_then(|it| it.floor);
    let names = section.rows.iter().flat_map(|row| &row.figures).map(|(name, _)| name.as_str());
    let variants = distinct(names.filter(|name| name.starts_with(OURS) && *name != OURS));
    let line = |row: &Row| {
        let (ours, best) = (row.figure(OURS), row.peers().next());
        let (least, target) = match row.target {
            Some(Target::Ratio(least)) => (Some(least), ratio(least)),
            Some(Target::AtMost(most)) => {
                (best.map(|(_, theirs)| theirs / most), format!("≤ {}", quantity(row, most)))
            }
            None => (floor.filter(|_| row.unit == Unit::Nanos), String::new()),
        };
        let cells = [
            Some(row.workload.clone()),
            best.map(|(name, _)| name.to_owned()),
            best.map(|(_, theirs)| quantity(row, theirs)),
            ours.map(|ours| quantity(row, ours)),
            row.ratio(None).map(|figure| judge(figure, least)),
            Some(target),
        ];
        let variants = variants.iter().map(|name| Some(quantity(row, row.figure(name)?)));
        cells.into_iter().chain(variants).map(Option::unwrap_or_default).collect()
    };
    let mut header = vec!["workload", "best peer", "peer's", OURS, "ratio", "target"];
    header.extend(&variants);
    let mut lines: Vec<Vec<_>> = section.rows.iter().map(line).collect();
    let mut remove = |column| {
        header.remove(column);
        lines.iter_mut().for_each(|line| _ = line.remove(column));
    };
    if section.rows.iter().all(|row| row.target.is_none()) {
        remove(5);
    }
    if let [only] = peers(section)[..] {
        remove(1);
        header[1] = only;
        return table(&header, 1, &lines);
    }
    table(&header, 2, &lines)
}

/// A Markdown table whose first columns are `text`, and the rest figures.
pub(super) fn table(header: &[&str], text: usize, lines: &[Vec<String>]) -> String {
    let rule = "|---".repeat(text) + &"|--:".repeat(header.len() - text);
    // Markdown would take the `<u64>` of `VecDeque<u64>` for a tag.
    let line = |cells: String| format!("| {} |\n", cells.replace('<', "&lt;"));
    let body: String = lines.iter().map(|cells| line(cells.join(" | "))).collect();
    format!("{}{rule}|\n{body}", line(header.join(" | ")))
}

/// The divisor and the unit that suit the row's lowest figure.
fn scale(row: &Row) -> (f64, &'static str) {
    match (row.unit, row.figures.first().map_or(0.0, |(_, lowest)| *lowest)) {
        (Unit::Nanos, 1e7..) => (1e6, " ms"),
        (Unit::Nanos, 1e4..) => (1e3, " µs"),
        (Unit::Nanos, _) => (1.0, " ns"),
        (Unit::Bytes, 1e5..) => (1e3, " kB"),
        (Unit::Bytes, _) => (1.0, " B"),
        (Unit::BitsTimesVariance, _) => (1.0, ""),
        (Unit::Percent, _) => (1.0, "%"),
    }
}

fn quantity(row: &Row, figure: f64) -> String {
    let (divisor, unit) = scale(row);
    digits(figure / divisor) + unit
}

fn ratio(figure: f64) -> String {
    if figure < 0.01 { format!("{figure:.4}") } else { digits(figure) }
}

/// In bold if it is below `least` even when both are rounded.
fn judge(figure: f64, least: Option<f64>) -> String {
    let missed = least.is_some_and(|least| figure < least && ratio(figure) != ratio(least));
    if missed { format!("**{}**", ratio(figure)) } else { ratio(figure) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Board, Filter};

    #[test]
    fn each_row_is_beside_its_best_peer_and_the_mean_is_of_the_timed_rows() {
        let mut board = Board::new(Filter::default(), None, |_| ());
        board.section("Sets", [Score::mean(1.2).floor(0.6), Score::mean(2.0).beside("b")]);
        let get = [(OURS, 10.0), ("a", 40.0), ("b", 90.0), ("b", 80.0), ("Redwork, safe", 1.0)];
        board.record("get", Unit::Nanos, get, None);
        board.record("put", Unit::Nanos, [(OURS, 4e7), ("a", 2e9), ("b", 2e7)], None);
        board.record("size", Unit::Bytes, [(OURS, 8.0), ("a", 24.0)], Some(Target::AtMost(6.0)));
        let expected = "\
| rows | peers | mean speed | target | worst row | target | mean size |
|---|---|--:|--:|--:|--:|--:|
| Sets | a, b | 1.41 | 1.2 | **0.50** | 0.6 | 3.00 |
| Sets | b | 2.00 | 2 | 0.50 |  |  |

## Sets

| workload | best peer | peer's | Redwork | ratio | target | Redwork, safe |
|---|---|--:|--:|--:|--:|--:|
| get | a | 40.0 ns | 10.0 ns | 4.00 |  | 1.00 ns |
| put | b | 20.0 ms | 40.0 ms | **0.50** |  |  |
| size | a | 24.0 B | 8.00 B | **3.00** | ≤ 6.00 B |  |

| beside one peer, on the rows that it runs | mean speed | mean size |
|---|--:|--:|
| a | 14.1 | 3.00 |
| b | 2.00 |  |
";
        assert_eq!(markdown(&board.into_sections()), expected);
        assert_eq!([999.6, 12_345.0, 1_234_567.0].map(digits), ["1,000", "12,345", "1,234,567"]);
    }
}
