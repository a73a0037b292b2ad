//! Speed against bytes, with a panel for each shape of data and a dot for each contender.

use std::path::Path;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{distinct, mean};
use crate::{OURS, Row, Section, Unit};

const PANEL: (u32, u32) = (480, 340);
const FONT: (&str, u32) = ("sans-serif", 16);
const LINE_HEIGHT: i32 = 15;
const RED: RGBColor = RGBColor(213, 60, 0);
const BLUE: RGBColor = RGBColor(0, 94, 158);

struct Panel<'a> {
    shape: &'a str,
    /// The operation of the row that gives the bytes.
    size: &'a str,
    /// Each contender's name, bytes, and mean speed as a multiple of Redwork's; slowest first.
    dots: Vec<(&'a str, f64, f64)>,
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
    let (across, down) = (panels.len().min(2), panels.len().div_ceil(2));
    let size = (PANEL.0 * across as u32, PANEL.1 * down as u32);
    let canvas = SVGBackend::new(path, size).into_drawing_area();
    canvas.fill(&WHITE)?;
    for (panel, area) in panels.iter().zip(canvas.split_evenly((down, across))) {
        draw(panel, &area, &canvas)?;
    }
    canvas.present()?;
    Ok(true)
}

fn panel<'a>(shape: &'a str, rows: &[&'a Row]) -> Option<Panel<'a>> {
    let operation = |row: &'a Row| row.workload.strip_prefix(shape)?.strip_prefix(": ");
    let rows_in =
        |unit| rows.iter().filter(move |row| row.unit == unit && operation(row).is_some());
    let bytes = rows_in(Unit::Bytes).next()?;
    let speed = |name| {
        mean(rows_in(Unit::Nanos).filter_map(|row| Some(row.figure(OURS)? / row.figure(name)?)))
    };
    let dots = bytes.figures.iter().filter_map(|(name, size)| Some((&**name, *size, speed(name)?)));
    let mut dots: Vec<_> = dots.collect();
    dots.sort_by(|a, b| a.2.total_cmp(&b.2));
    (dots.len() > 1).then_some(Panel { shape, size: operation(bytes)?, dots })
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
    let largest = panel.dots.iter().map(|dot| dot.1).fold(0.0, f64::max);
    let fastest = panel.dots.iter().map(|dot| dot.2).fold(0.0, f64::max);
    // The names stand in a column of their own, to the right of the largest.
    let mut chart = ChartBuilder::on(area)
        .caption(panel.shape, (FONT.0, 20))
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
        .x_desc(panel.size)
        .y_desc("mean speed, Redwork = 1")
        .draw()?;

    let (column, mut below) = chart.backend_coord(&(largest * 1.12, 0.0));
    below += LINE_HEIGHT;
    for &(name, bytes, speed) in &panel.dots {
        let colour = if name.starts_with(OURS) { RED } else { BLUE };
        let dot = chart.backend_coord(&(bytes, speed));
        let label = (column + 14, dot.1.min(below - LINE_HEIGHT));
        below = label.1;
        let leader = [dot, (label.0 - 3, label.1)];
        canvas.draw(&PathElement::new(leader, colour.mix(0.3)))?;
        canvas.draw(&Circle::new(dot, 5, colour.filled()))?;
        let style = FONT.into_font().color(&colour).pos(Pos::new(HPos::Left, VPos::Center));
        canvas.draw(&Text::new(name, label, style))?;
    }
    Ok(())
}
