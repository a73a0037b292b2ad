//! A report as a picture: a grid of panels that share a legend.

use std::io::{self, Write};
use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Provenance;
use crate::output::format::rounded;
use crate::ranking::{Interval, pareto_front};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;

const WIDTH: u32 = 1240;
const HEADING_HEIGHT: u32 = 62;
const LEGEND_WIDTH: u32 = 290;
const ROW_HEIGHT: u32 = 26;
const FONT: (&str, u32) = ("sans-serif", 16);
const FRONT: RGBColor = RGBColor(110, 110, 110);

/// Tableau's ten colours.
const COLOURS: [u32; 10] = [
    0x1f77b4, 0xff7f0e, 0x2ca02c, 0xd62728, 0x9467bd, 0x8c564b, 0xe377c2, 0x7f7f7f, 0xbcbd22,
    0x17becf,
];

pub(crate) struct Figure {
    title: String,
    content: Content,
}

enum Content {
    /// What the lengths are, and each name with its length.
    Bars(String, Vec<(String, f64)>),
    /// The names of the series, and the panels.
    Panels(Vec<String>, Vec<Panel>),
}

/// A chart with two logarithmic axes. It leaves out points that are not above zero.
pub(crate) struct Panel {
    pub(crate) title: String,
    pub(crate) x_label: &'static str,
    pub(crate) y_label: &'static str,
    pub(crate) marks: Marks,
    pub(crate) points: Vec<Point>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Marks {
    /// Points alone.
    Points,
    /// A line through each series.
    Lines,
    /// Points, with their Pareto front.
    Front,
}

#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub(crate) series: usize,
    pub(crate) x: f64,
    pub(crate) y: Interval,
}

impl Figure {
    pub(crate) fn bars(title: String, label: &str, bars: Vec<(String, f64)>) -> Self {
        Self { title, content: Content::Bars(label.to_owned(), bars) }
    }

    pub(crate) fn panels(title: String, series: Vec<String>, mut panels: Vec<Panel>) -> Self {
        for panel in &mut panels {
            panel.points.retain(|point| point.x > 0.0 && point.y.middle > 0.0);
        }
        Self { title, content: Content::Panels(series, panels) }
    }

    pub(crate) fn write_svg(&self, provenance: &Provenance, mut out: impl Write) -> io::Result<()> {
        let mut svg = String::new();
        self.draw(provenance, &mut svg).map_err(io::Error::other)?;
        out.write_all(svg.as_bytes())
    }

    fn draw(&self, provenance: &Provenance, svg: &mut String) -> Drawn {
        let height = match &self.content {
            Content::Bars(_, bars) => ROW_HEIGHT * bars.len() as u32 + 90,
            Content::Panels(series, panels) => {
                let (rows, columns) = grid(panels.len());
                let each = if columns < 3 { 400 } else { 310 };
                (each * rows as u32).max(ROW_HEIGHT * (series.len() as u32 + 3))
            }
        };
        let canvas =
            SVGBackend::with_string(svg, (WIDTH, HEADING_HEIGHT + height)).into_drawing_area();
        canvas.fill(&WHITE)?;
        let (heading, body) = canvas.split_vertically(HEADING_HEIGHT);
        heading.draw(&Text::new(shorten(&self.title, 130), (16, 12), ("sans-serif", 20)))?;
        heading.draw(&Text::new(provenance.to_string(), (16, 38), ("sans-serif", 15)))?;
        match &self.content {
            Content::Bars(label, bars) => draw_bars(&body, label, bars)?,
            Content::Panels(series, panels) => {
                let (charts, legend) = body.split_horizontally(WIDTH - LEGEND_WIDTH);
                for (area, panel) in charts.split_evenly(grid(panels.len())).iter().zip(panels) {
                    panel.draw(area)?;
                }
                draw_legend(&legend, series, panels)?;
            }
        }
        canvas.present()
    }
}

/// Rows and columns.
fn grid(panels: usize) -> (usize, usize) {
    let columns = if panels == 4 { 2 } else { panels.clamp(1, 3) };
    (panels.div_ceil(columns).max(1), columns)
}

impl Panel {
    fn draw(&self, area: &Area<'_>) -> Drawn {
        let x = span(self.points.iter().map(|point| point.x));
        let y = span(self.points.iter().map(|point| point.y.middle));
        let mut chart = ChartBuilder::on(area)
            .caption(&self.title, ("sans-serif", 18))
            .margin(10)
            .x_label_area_size(44)
            .y_label_area_size(62)
            .build_cartesian_2d(
                x.clone().log_scale().with_key_points(ticks(&x)),
                y.clone().log_scale().with_key_points(ticks(&y)),
            )?;
        chart
            .configure_mesh()
            .bold_line_style(BLACK.mix(0.1))
            .label_style(FONT)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .x_desc(format!("{} (log scale)", self.x_label))
            .y_desc(format!("{} (log scale)", self.y_label))
            .draw()?;

        let place = |point: &Point| (point.x, point.y.middle);
        if self.marks == Marks::Front {
            let pairs = Vec::from_iter(self.points.iter().map(|point| (point.x, point.y)));
            let front =
                Vec::from_iter(pareto_front(&pairs).iter().map(|&at| place(&self.points[at])));
            let mut corners = front.clone();
            corners.dedup_by_key(|corner| corner.0);
            let steps = corners.windows(2).flat_map(|two| [two[0], (two[1].0, two[0].1), two[1]]);
            chart.draw_series([PathElement::new(Vec::from_iter(steps), FRONT)])?;
            chart.draw_series(front.iter().map(|&at| Circle::new(at, 9, FRONT)))?;
        }
        for own in self.points.chunk_by(|a, b| a.series == b.series) {
            let series = own[0].series;
            if self.marks == Marks::Lines {
                let line = Vec::from_iter(own.iter().map(place));
                chart.draw_series([PathElement::new(line, colour(series).stroke_width(2))])?;
            }
            for point in own {
                if self.marks != Marks::Lines {
                    let ends =
                        [point.y.low, point.y.high].map(|end| (point.x, end.clamp(y.start, y.end)));
                    chart.draw_series([PathElement::new(ends, colour(series).stroke_width(2))])?;
                }
                let (at, base) = (chart.backend_coord(&place(point)), area.get_base_pixel());
                let size = if self.marks == Marks::Lines { 3 } else { 5 };
                draw_marker(area, series, (at.0 - base.0, at.1 - base.1), size)?;
            }
        }
        Ok(())
    }
}

fn colour(series: usize) -> RGBColor {
    let [_, red, green, blue] = COLOURS[series % COLOURS.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

/// Shapes tell the series apart where points coincide, and once the colours run out.
fn draw_marker(area: &Area<'_>, series: usize, (x, y): (i32, i32), size: i32) -> Drawn {
    let style = colour(series).mix(0.85).filled();
    match series % 3 {
        0 => area.draw(&Circle::new((x, y), size, style)),
        1 => area.draw(&TriangleMarker::new((x, y), size + 2, style)),
        _ => area.draw(&Rectangle::new([(x - size, y - size), (x + size, y + size)], style)),
    }
}

fn text(side: HPos) -> TextStyle<'static> {
    TextStyle::from(FONT).pos(Pos::new(side, VPos::Center))
}

fn draw_legend(area: &Area<'_>, series: &[String], panels: &[Panel]) -> Drawn {
    let is_drawn = |at| panels.iter().flat_map(|it| &it.points).any(|point| point.series == at);
    let mut y = 40;
    for (at, name) in series.iter().enumerate().filter(|&(at, _)| is_drawn(at)) {
        draw_marker(area, at, (14, y), 5)?;
        area.draw(&Text::new(shorten(name, 35), (30, y), text(HPos::Left)))?;
        y += ROW_HEIGHT as i32;
    }
    if panels.iter().any(|panel| panel.marks == Marks::Front) {
        area.draw(&Circle::new((14, y + 8), 9, FRONT))?;
        area.draw(&Text::new("on the Pareto front", (30, y + 8), text(HPos::Left)))?;
    }
    Ok(())
}

/// Bars start from zero on a linear scale, and each has its figure, since some are too short to see.
fn draw_bars(area: &Area<'_>, label: &str, bars: &[(String, f64)]) -> Drawn {
    const LEFT: i32 = 300;
    const LONGEST: f64 = 800.0;
    let most = bars.iter().map(|bar| bar.1).fold(f64::MIN_POSITIVE, f64::max);
    area.draw(&Text::new(label, (LEFT, 20), text(HPos::Left)))?;
    for ((name, length), y) in bars.iter().zip((52..).step_by(ROW_HEIGHT as usize)) {
        let right = LEFT + (length / most * LONGEST) as i32 + 1;
        area.draw(&Text::new(shorten(name, 40), (LEFT - 10, y), text(HPos::Right)))?;
        area.draw(&Rectangle::new([(LEFT, y - 9), (right, y + 9)], colour(0).filled()))?;
        area.draw(&Text::new(rounded(*length), (right + 8, y), text(HPos::Left)))?;
    }
    Ok(())
}

/// Also takes out control characters, which XML cannot hold.
fn shorten(text: &str, letters: usize) -> String {
    let shown = text.chars().take(letters).map(|it| if it.is_control() { '?' } else { it });
    shown.chain(text.chars().nth(letters).map(|_| '…')).collect()
}

/// The range around some figures, with a margin. It spans a factor of two at least, so that noise
/// looks small.
fn span(figures: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let low = figures.clone().reduce(f64::min).unwrap_or(1.0);
    let high = figures.fold(low, f64::max);
    let margin = (high / low).powf(0.08).max((2.0 * low / high).sqrt());
    low / margin..high * margin
}

/// Round numbers in a range: as many as there is room to label.
fn ticks(range: &Range<f64>) -> Vec<f64> {
    const MOST: usize = 6;
    let powers = range.start.log10().floor() as i32..=range.end.log10().ceil() as i32;
    let with = |steps: &[f64]| {
        let all =
            powers.clone().flat_map(|power| steps.iter().map(move |it| it * 10_f64.powi(power)));
        Vec::from_iter(all.filter(|tick| range.contains(tick)))
    };
    let finer = [&[1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0][..], &[1.0, 2.0, 5.0], &[1.0, 3.0]];
    finer.into_iter().map(with).find(|ticks| ticks.len() <= MOST).unwrap_or_else(|| {
        let decades = with(&[1.0]);
        decades.iter().copied().step_by(decades.len().div_ceil(MOST).max(1)).collect()
    })
}

/// `0.01`, `100`, `10k`, `1M`.
fn tick(&figure: &f64) -> String {
    let power = (figure.max(1.0) * 1.001).log(1000.0).min(3.0) as usize;
    let scaled = (figure / 1000_f64.powi(power as i32)) as f32;
    format!("{scaled}{}", ["", "k", "M", "G"][power])
}
