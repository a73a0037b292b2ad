//! A report as a picture.

use super::{Measured, Report, Row, common_operations, contenders, operations};
use crate::Timing;
use crate::output::format::whole;
use crate::output::plot::{Figure, Marks, Panel, Point};
use crate::ranking::Interval;

const BYTES: &str = "bytes per element";
const TIME: &str = "ns per operation";

impl Report {
    pub(super) fn figure(&self) -> Figure {
        let largest = self.sizes().last().unwrap_or_default();
        let (is_sweep, values) = (self.sizes().count() > 1, whole(largest[0].values));
        let title =
            format!("{}{values} values: {}", if is_sweep { "Up to " } else { "" }, self.origin);
        let panels = if is_sweep { self.sweep_panels() } else { operation_panels(largest) };
        if panels.is_empty() {
            let bar = |(row, it): (&Row, &Measured)| (row.encoding.clone(), it.bytes_per_element());
            return Figure::bars(title, BYTES, super::measured(largest).map(bar).collect());
        }
        Figure::panels(title, largest.iter().map(|row| row.encoding.clone()).collect(), panels)
    }

    /// Bytes and time by size, and one against the other at the largest size.
    fn sweep_panels(&self) -> Vec<Panel> {
        let common = common_operations(&self.rows);
        let lines = |title: &str, y_label, y: &dyn Fn(&Measured) -> Option<Interval>| {
            let at_size = |rows| points(rows, |row, it| Some((row.values as f64, y(it)?)));
            let mut points = Vec::from_iter(self.sizes().flat_map(at_size));
            points.sort_by_key(|point| point.series);
            Panel {
                title: title.to_owned(),
                x_label: "values",
                y_label,
                marks: Marks::Lines,
                points,
            }
        };
        let largest = self.sizes().last().unwrap_or_default();
        let mut panels = vec![
            lines("size", BYTES, &|it| Some(Interval::exact(it.bytes_per_element()))),
            lines("mean of the shared operations", TIME, &|it| it.mean_time(&common)),
            trade_off("at the largest size", Marks::Front, largest, |it| it.mean_time(&common)),
        ];
        panels.retain(|panel| !panel.points.is_empty());
        panels
    }
}

/// Size against time: for the mean of the operations, and then for each.
fn operation_panels(rows: &[Row]) -> Vec<Panel> {
    let common = common_operations(rows);
    let mean =
        trade_off("mean of the shared operations", Marks::Front, rows, |it| it.mean_time(&common));
    let each = operations(rows).into_iter().map(|name| {
        // Backlogs of different lengths do not compete, and so have no Pareto front.
        let is_contest = contenders(rows).any(|(_, it)| it.operation(name).is_some());
        let marks = if is_contest { Marks::Front } else { Marks::Points };
        trade_off(name, marks, rows, |it| it.operation(name).map(Timing::interval))
    });
    [mean].into_iter().chain(each).filter(|panel| !panel.points.is_empty()).collect()
}

fn trade_off(
    title: &str,
    marks: Marks,
    rows: &[Row],
    time: impl Fn(&Measured) -> Option<Interval>,
) -> Panel {
    let points = points(rows, |_, it| Some((it.bytes_per_element(), time(it)?)));
    Panel { title: title.to_owned(), x_label: BYTES, y_label: TIME, marks, points }
}

fn points(rows: &[Row], place: impl Fn(&Row, &Measured) -> Option<(f64, Interval)>) -> Vec<Point> {
    let point = |(series, row): (usize, &Row)| {
        let (x, y) = place(row, row.result.as_ref().ok()?)?;
        Some(Point { series, x, y })
    };
    rows.iter().enumerate().filter_map(point).collect()
}
