//! Speed against bytes, with a panel for each shape of data and a dot for each contender.

use std::path::Path;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{distinct, mean};
use crate::{OURS, Row, Section, Unit};

const PANEL: (u32, u32) = (480, 340);
const SMALL_PANEL: (u32, u32) = (400, 250);
const FONT: (&str, u32) = ("sans-serif", 16);
const LINE_HEIGHT: i32 = 15;
const RED: RGBColor = RGBColor(213, 60, 0);
const BLUE: RGBColor = RGBColor(0, 94, 158);

/// One contender in a panel.
pub(super) struct Dot {
    pub(super) name: String,
    pub(super) bytes: f64,
    /// The mean speed, as a multiple of Redwork's.
    pub(super) speed: f64,
}

struct Panel<'a> {
    title: &'a str,
    /// What the bytes count.
    x_label: &'a str,
    dots: Vec<Dot>,
}

/// Draws an SVG file with a panel for each shape that has timed rows and a row of bytes, of which
/// the first counts. Returns `false`, and writes nothing, if there is no such shape.
pub fn plot(sections: &[Section], path: &Path) -> Result<bool> {
    let rows: Vec<&Row> = sections.iter().flat_map(|section| &section.rows).collect();
    let shapes = distinct(rows.iter().filter_map(|row| Some(row.workload.split_once(": ")?.0)));
    let panels: Vec<_> = shapes.into_iter().filter_map(|shape| panel(shape, &rows)).collect();
    if panels.is_empty() {
        return Ok(false);
    }
    draw_grid(&panels, 2, PANEL, path)?;
    Ok(true)
}

/// Draws an SVG file with a small panel for each crate. The peers' bytes are multiples of Redwork's.
pub(super) fn overview(crates: Vec<(&str, Vec<Dot>)>, path: &Path) -> Result<()> {
    let panel = |(title, mut dots): (_, Vec<_>)| {
        dots.push(Dot { name: OURS.into(), bytes: 1.0, speed: 1.0 });
        Panel { title, x_label: "mean bytes, Redwork = 1", dots }
    };
    draw_grid(&crates.into_iter().map(panel).collect::<Vec<_>>(), 3, SMALL_PANEL, path)
}

fn draw_grid(panels: &[Panel<'_>], columns: usize, each: (u32, u32), path: &Path) -> Result<()> {
    let (across, down) = (panels.len().min(columns), panels.len().div_ceil(columns));
    let size = (each.0 * across as u32, each.1 * down as u32);
    let canvas = SVGBackend::new(path, size).into_drawing_area();
    canvas.fill(&WHITE)?;
    for (panel, area) in panels.iter().zip(canvas.split_evenly((down, across))) {
        draw(panel, &area, &canvas)?;
    }
    Ok(canvas.present()?)
}

fn panel<'a>(shape: &'a str, rows: &[&'a Row]) -> Option<Panel<'a>> {
    let operation = |row: &'a Row| row.workload.strip_prefix(shape)?.strip_prefix(": ");
    let rows_in =
        |unit| rows.iter().filter(move |row| row.unit == unit && operation(row).is_some());
    let bytes = rows_in(Unit::Bytes).next()?;
    let dot = |(name, bytes): &(String, f64)| {
        let speeds =
            rows_in(Unit::Nanos).filter_map(|row| Some(row.figure(OURS)? / row.figure(name)?));
        Some(Dot { name: name.clone(), bytes: *bytes, speed: mean(speeds)? })
    };
    let dots: Vec<_> = bytes.figures.iter().filter_map(dot).collect();
    (dots.len() > 1).then_some(Panel { title: shape, x_label: operation(bytes)?, dots })
}

fn tick(bytes: f64) -> String {
    match bytes {
        1e6.. => format!("{}M", bytes / 1e6),
        1e3.. => format!("{}k", bytes / 1e3),
        _ => bytes.to_string(),
    }
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

fn draw(panel: &Panel<'_>, area: &Area<'_>, canvas: &Area<'_>) -> Result<()> {
    let largest = panel.dots.iter().map(|dot| dot.bytes).fold(0.0, f64::max);
    let fastest = panel.dots.iter().map(|dot| dot.speed).fold(0.0, f64::max);
    // The names stand in a column of their own, to the right of the largest.
    let mut chart = ChartBuilder::on(area)
        .caption(panel.title, (FONT.0, 20))
        .margin(12)
        .margin_right(180)
        .x_label_area_size(42)
        .y_label_area_size(52)
        .build_cartesian_2d(0.0..largest * 1.08, 0.0..fastest * 1.12)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .label_style(FONT)
        .x_labels(5)
        .y_labels(6)
        .x_label_formatter(&|bytes| tick(*bytes))
        .x_desc(panel.x_label)
        .y_desc("mean speed, Redwork = 1")
        .draw()?;

    let (column, mut below) = chart.backend_coord(&(largest * 1.12, 0.0));
    below += LINE_HEIGHT;
    let mut slowest_first: Vec<_> = panel.dots.iter().collect();
    slowest_first.sort_by(|a, b| a.speed.total_cmp(&b.speed));
    for &Dot { ref name, bytes, speed } in slowest_first {
        let colour = if name.starts_with(OURS) { RED } else { BLUE };
        let dot = chart.backend_coord(&(bytes, speed));
        let label = (column + 14, dot.1.min(below - LINE_HEIGHT));
        below = label.1;
        let leader = [dot, (label.0 - 3, label.1)];
        canvas.draw(&PathElement::new(leader, colour.mix(0.3)))?;
        canvas.draw(&Circle::new(dot, 5, colour.filled()))?;
        let style = FONT.into_font().color(&colour).pos(Pos::new(HPos::Left, VPos::Center));
        canvas.draw(&Text::new(name.as_str(), label, style))?;
    }
    Ok(())
}
