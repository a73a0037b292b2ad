//! Prints the scoreboard, and writes it into `docs/performance`.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use redwork_benches::report::{self, Block};
use redwork_benches::{Board, Filter, NAMED_SUITES, Row, SUITES, Section};

const HEADLINES: &str = "headlines";

/// Measures Redwork beside its peers. A ratio is the best peer's cost over Redwork's, so higher is better.
#[derive(Parser)]
struct Options {
    /// Run only this suite; `headlines` measures nothing: it copies the pages' means to the overview and the README, and draws them
    #[arg(value_parser = PossibleValuesParser::new(SUITES.iter().chain(NAMED_SUITES).map(|suite| suite.0).chain([HEADLINES])))]
    suite: Option<String>,
    /// Run only the workloads whose names contain TEXT; may be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Race only the peers and variants whose names contain TEXT; may be repeated. `none` leaves Redwork alone, for a profile
    #[arg(long, value_name = "TEXT")]
    against: Vec<String>,
    /// A folder of zipped integer sets from real-roaring-datasets, for the rows on real data
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// How long the soak runs
    #[arg(long, default_value_t = 20)]
    minutes: u16,
    /// Print every contender's figures as JSON
    #[arg(long, conflicts_with = "markdown")]
    json: bool,
    /// Print the tables as the suite's page shows them
    #[arg(long)]
    markdown: bool,
    /// Draw speed against bytes to this SVG file
    #[arg(long, value_name = "FILE", requires = "suite")]
    plot: Option<PathBuf>,
    /// Replace the suite's tables and picture in docs/performance
    #[arg(long, requires = "suite", conflicts_with_all = ["only", "against"])]
    publish: bool,
    /// Measure nothing, and take the figures from a file that --json printed
    #[arg(long, value_name = "FILE", conflicts_with_all = ["only", "against", "data"])]
    load: Option<PathBuf>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let suite = options.suite.as_deref().unwrap_or_default();
    if suite == HEADLINES {
        return report::copy_headlines();
    }
    // Found first, so that a page without its markers does not waste a run.
    let block = options.publish.then(|| Block::of_suite(suite)).transpose()?;
    let sections: Vec<Section> = match &options.load {
        Some(path) => serde_json::from_slice(&fs::read(path)?).context("not a run's JSON")?,
        None => measure(&options)?,
    };
    ensure!(!sections.is_empty(), "no workload matches");

    if options.json {
        println!("{}", serde_json::to_string_pretty(&sections)?);
    } else if options.markdown || options.load.is_some() {
        print!("{}", report::markdown(&sections));
    } else {
        print!("\n{}", report::summary(&sections));
    }
    if let Some(path) = &options.plot {
        ensure!(report::plot(&sections, path)?, "a picture needs rows of both time and bytes");
    }
    if let Some(block) = block {
        block.replace(&report::markdown(&sections))?;
        report::plot(&sections, &report::picture_path(suite))?;
    }
    Ok(())
}

fn measure(options: &Options) -> Result<Vec<Section>> {
    let named = options.suite.as_deref();
    let complete = named != Some("bitmap") || options.data.is_some();
    ensure!(complete || !options.publish, "the bitmap page has rows on real sets: give --data");
    if lacks_native_flags() && !NAMED_SUITES.iter().any(|suite| Some(suite.0) == named) {
        let problem = "this build leaves some peers without SIMD; use benches/run";
        ensure!(!options.publish, problem);
        eprintln!("warning: {problem}");
    }

    let show: fn(&Row) = match options.json || options.markdown {
        true => |row| eprintln!("{}", report::line(row)),
        false => |row| println!("{}", report::line(row)),
    };
    let filter = Filter { workloads: options.only.clone(), peers: options.against.clone() };
    let mut board = Board::new(filter, options.data.clone(), show)
        .with_duration(Duration::from_mins(options.minutes.into()));
    for (name, run) in SUITES.iter().chain(if named.is_some() { NAMED_SUITES } else { &[] }) {
        if named.is_none_or(|wanted| wanted == *name) {
            run(&mut board)?;
        }
    }
    Ok(board.into_sections())
}

fn lacks_native_flags() -> bool {
    #[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
    if is_x86_feature_detected!("avx2") {
        return true;
    }
    false
}
