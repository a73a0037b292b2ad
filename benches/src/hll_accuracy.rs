//! The accuracy study of `hll`: bias and error from 1 to 10^9 hashes, over many seeded trials.
//!
//! A trial inserts its first hashes one by one. After that nearly every hash would change nothing,
//! so it draws instead when each index first meets each rank, and inserts only those hashes, in the
//! order of their times. At each checkpoint it reads the martingale estimate, and the ordinary one
//! of a merged copy.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use clap::Parser;
use comfy_table::{Table, presets};
use hll::{
    Confidence, Config, DataSketchesHll, DenseForm, Estimator, ExaLogLog, HyperLogLog, Precision,
};
use plotters::prelude::*;
use rand::rngs::SmallRng;
use rand::{Rng, RngExt, SeedableRng};

const MOST_HASHES: u64 = 1_000_000_000;
/// The hashes that are inserted one by one, for each index. The error is level from there on.
const ONE_BY_ONE: u64 = 32;
const ESTIMATORS: [&str; 2] = ["ordinary", "martingale"];

/// Measures the bias and error of sketches from 1 to 10^9 hashes.
#[derive(Parser)]
struct Options {
    /// Draw the default precisions to this SVG file.
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// The seed of the random hashes.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// A sketch with the martingale estimator.
trait Subject: Clone {
    /// The bits of a hash's index, beyond the precision.
    const EXTRA_BITS: u8 = 0;
    const MOST_HASHES: u64 = MOST_HASHES;

    fn add(&mut self, random: u64);
    /// A hash with this index and rank, if it would change the sketch.
    fn news(&self, index: u64, rank: u8) -> Option<u64>;
    fn read(&self) -> (f64, RangeInclusive<u64>);
    fn merged(&self) -> Self;
    /// The standard error in theory, and the bytes in memory and saved.
    fn facts(&self) -> [f64; 3];
}

macro_rules! shared_methods {
    () => {
        fn read(&self) -> (f64, RangeInclusive<u64>) {
            (self.estimate(), self.count_bounds(Confidence::P95))
        }
        fn merged(&self) -> Self {
            self.fold(self.precision()).expect("the precision is its own")
        }
        fn facts(&self) -> [f64; 3] {
            let bytes = [size_of::<Self>() + self.heap_bytes(), self.to_compact_bytes().len()];
            [self.standard_error(), bytes[0] as f64, bytes[1] as f64]
        }
    };
}

impl Subject for HyperLogLog {
    shared_methods!();
    fn add(&mut self, random: u64) {
        self.insert_hash(random);
    }
    fn news(&self, index: u64, rank: u8) -> Option<u64> {
        let hash = index | 1 << (self.precision().bits() + rank - 1);
        self.would_change_hash(hash).then_some(hash)
    }
}

impl Subject for ExaLogLog {
    const EXTRA_BITS: u8 = 2;
    shared_methods!();
    fn add(&mut self, random: u64) {
        self.insert_hash(random);
    }
    fn news(&self, index: u64, rank: u8) -> Option<u64> {
        let hash = index | 1 << (64 - rank);
        self.would_change_hash(hash).then_some(hash)
    }
}

/// It takes no ready hashes, so every item is inserted.
impl Subject for DataSketchesHll {
    const MOST_HASHES: u64 = 100_000;
    shared_methods!();
    fn add(&mut self, random: u64) {
        self.insert_i64(random.cast_signed());
    }
    fn news(&self, _: u64, _: u8) -> Option<u64> {
        None
    }
}

/// Sums over the trials, for one estimator at one count. Errors are relative.
#[derive(Clone, Copy, Default)]
struct Errors {
    sum: f64,
    sum_of_squares: f64,
    within_bounds: f64,
}

impl Errors {
    fn record(&mut self, (estimate, bounds): (f64, RangeInclusive<u64>), truth: u64) {
        let error = estimate / truth as f64 - 1.0;
        self.sum += error;
        self.sum_of_squares += error * error;
        self.within_bounds += f64::from(bounds.contains(&truth));
    }
}

struct Study {
    name: &'static str,
    precision: Precision,
    trials: usize,
    /// The count from which the error is level.
    settled: u64,
    /// For each count, in rising order, the errors of each estimator.
    checkpoints: Vec<(u64, [Errors; 2])>,
    /// [`Subject::facts`] for each estimator, at the end of the last trial.
    facts: [[f64; 3]; 2],
}

impl Study {
    fn run<S: Subject>(
        name: &'static str,
        empty: impl Fn(Precision) -> S,
        (bits, trials): (u8, usize),
        rng: &mut SmallRng,
    ) -> anyhow::Result<Self> {
        eprintln!("{name}, precision {bits}");
        let (precision, index_bits) = (Precision::new(bits)?, bits + S::EXTRA_BITS);
        let counts = (0..=72).map(|step| 10f64.powf(f64::from(step) / 8.0).round() as u64);
        let mut counts: Vec<u64> = counts.filter(|&count| count <= S::MOST_HASHES).collect();
        counts.dedup();
        let settled = ONE_BY_ONE << index_bits;
        let one_by_one = if S::MOST_HASHES < MOST_HASHES { S::MOST_HASHES } else { settled };
        let mut checkpoints: Vec<_> =
            counts.iter().map(|&it| (it, [Errors::default(); 2])).collect();

        let mut sketch = empty(precision);
        for _ in 0..trials {
            sketch = empty(precision);
            let (mut inserted, mut arrivals) = (0, None);
            for (count, errors) in &mut checkpoints {
                (inserted..one_by_one.min(*count)).for_each(|_| sketch.add(rng.next_u64()));
                inserted = *count;
                if let Some(time) = count.checked_sub(one_by_one) {
                    let arrivals =
                        arrivals.get_or_insert_with(|| draw_arrivals(&sketch, index_bits, rng));
                    while let Some((_, hash)) = arrivals.pop_if(|(at, _)| *at < time) {
                        sketch.add(hash);
                    }
                }
                errors[0].record(sketch.merged().read(), *count);
                errors[1].record(sketch.read(), *count);
            }
        }
        let facts = [sketch.merged().facts(), sketch.facts()];
        Ok(Self { name, precision, trials, settled, checkpoints, facts })
    }

    /// At each count, the mean over the trials of one of the sums.
    fn curve(&self, estimator: usize, sum: fn(&Errors) -> f64) -> impl Iterator<Item = (u64, f64)> {
        let mean = move |errors: &[Errors; 2]| sum(&errors[estimator]) / self.trials as f64;
        self.checkpoints.iter().map(move |(count, errors)| (*count, mean(errors)))
    }

    /// The mean of a curve over the counts where the error is level.
    fn level(&self, estimator: usize, sum: fn(&Errors) -> f64) -> f64 {
        let level = self.curve(estimator, sum).filter(|(count, _)| *count >= self.settled);
        let figures: Vec<f64> = level.map(|(_, figure)| figure).collect();
        figures.iter().sum::<f64>() / figures.len() as f64
    }

    fn add_rows(&self, table: &mut Table) {
        for (at, estimator) in ESTIMATORS.into_iter().enumerate() {
            let [theory, in_memory, saved] = self.facts[at];
            let variance = self.level(at, |it| it.sum_of_squares);
            let largest_bias =
                self.curve(at, |it| it.sum).fold(0.0, |most, it| it.1.abs().max(most));
            let least_within =
                self.curve(at, |it| it.within_bounds).fold(1.0, |least, it| it.1.min(least));
            // Over few trials, the worst of many counts shows only chance.
            let extreme = |figure| if self.trials >= 1000 { figure } else { String::new() };
            table.add_row([
                self.name.to_owned(),
                self.precision.to_string(),
                estimator.to_owned(),
                self.trials.to_string(),
                format!("{:.3}%", 100.0 * variance.sqrt()),
                format!("{:.3}%", 100.0 * theory),
                format!("{:.3}", self.level(at, |it| it.sum) / theory),
                extreme(format!("{:.3}", largest_bias / theory)),
                format!("{:.1}%", 100.0 * self.level(at, |it| it.within_bounds)),
                extreme(format!("{:.1}%", 100.0 * least_within)),
                format!("{:.2}", 8.0 * in_memory * variance),
                format!("{:.2}", 8.0 * saved * variance),
            ]);
        }
    }
}

/// When, in hashes from now, each hash that could change the sketch first arrives: latest first.
fn draw_arrivals(sketch: &impl Subject, index_bits: u8, rng: &mut SmallRng) -> Vec<(u64, u64)> {
    let mut arrivals = Vec::new();
    // A rarer rank would arrive in fewer than one trial in a thousand.
    for rank in 1..=40 {
        let chance = 0.5f64.powi(i32::from(index_bits + rank));
        let in_time = -(-chance * MOST_HASHES as f64).exp_m1();
        for index in 0..1 << index_bits {
            let draw: f64 = rng.random();
            if draw < in_time
                && let Some(hash) = sketch.news(index, rank)
            {
                arrivals.push(((-(-draw).ln_1p() / chance) as u64, hash));
            }
        }
    }
    arrivals.sort_unstable_by_key(|&(time, _)| !time);
    arrivals
}

fn plot(studies: &[&Study], path: &Path) -> anyhow::Result<()> {
    const COLOURS: [RGBColor; 3] =
        [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115)];
    let canvas = SVGBackend::new(path, (860, 480)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&canvas)
        .caption("Root mean square error, and bias (thin)", ("sans-serif", 22))
        .margin(20)
        .x_label_area_size(48)
        .y_label_area_size(64)
        .build_cartesian_2d((1.0..MOST_HASHES as f64).log_scale(), -0.1..0.9)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .label_style(("sans-serif", 16))
        .x_label_formatter(&|count| format!("{count:e}"))
        .y_label_formatter(&|percent| format!("{percent:.1}%"))
        .x_desc("distinct hashes")
        .y_desc("relative error")
        .draw()?;

    for (study, colour) in studies.iter().zip(COLOURS) {
        for (at, colour) in [colour.mix(1.0), colour.mix(0.4)].into_iter().enumerate() {
            let point = |(count, figure): (u64, f64)| (count as f64, 100.0 * figure);
            let error =
                study.curve(at, |it| it.sum_of_squares).map(|(count, it)| (count, it.sqrt()));
            let (style, kib) = (colour.stroke_width(3), study.facts[at][1] / 1024.0);
            chart.draw_series(LineSeries::new(study.curve(at, |it| it.sum).map(point), colour))?;
            chart
                .draw_series(LineSeries::new(error.map(point), style))?
                .label(format!("{}, {kib:.0} KiB, {}", study.name, ESTIMATORS[at]))
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 22, y)], style));
        }
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::Coordinate(440, 175))
        .label_font(("sans-serif", 16))
        .background_style(WHITE)
        .draw()?;
    Ok(canvas.present()?)
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let rng = &mut SmallRng::seed_from_u64(options.seed);
    let mut studies = Vec::new();
    // Precisions, with more trials where they are cheaper.
    for (name, form) in [("HyperLogLog", DenseForm::Bits6), ("UltraLogLog", DenseForm::Ultra)] {
        let config = Config::new().with_dense_form(form).with_estimator(Estimator::Martingale);
        let empty = |precision| HyperLogLog::with_config(config.with_precision(precision));
        for plan in [(4, 30_000), (10, 4000), (14, 1500), (18, 40)] {
            studies.push(Study::run(name, empty, plan, rng)?);
        }
    }
    for plan in [(4, 20_000), (11, 3000), (15, 80)] {
        studies.push(Study::run("ExaLogLog", ExaLogLog::with_precision, plan, rng)?);
    }
    studies.push(Study::run("DataSketchesHll", DataSketchesHll::with_precision, (8, 3000), rng)?);

    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN);
    table.set_header([
        "sketch",
        "precision",
        "estimator",
        "trials",
        "error",
        "in theory",
        "bias",
        "largest",
        "in 95% bounds",
        "least",
        "in memory",
        "saved",
    ]);
    studies.iter().for_each(|study| study.add_rows(&mut table));
    println!("{table}");
    let defaults = studies.iter().filter(|study| matches!(study.precision.bits(), 11 | 14));
    options.plot.map_or(Ok(()), |path| plot(&Vec::from_iter(defaults), &path))
}
