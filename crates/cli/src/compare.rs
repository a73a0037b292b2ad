//! `redwork compare`: the encodings of one structure, measured on the user's data.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use lab::{Comparison, Data, Reading, Report};

use crate::transfer::open;

/// Measure each encoding of a structure on your data, and say which to pick
#[derive(clap::Args)]
pub(crate) struct Options {
    /// What the data is for
    #[arg(value_enum, ignore_case = true)]
    kind: Kind,
    /// A value a line, values separated by commas, or CSV or TSV; - for standard input. Without
    /// it, standard input is read, unless it is a terminal or --shape or --size asks for generated data
    #[arg(conflicts_with = "generation")]
    file: Option<PathBuf>,
    /// The column to read, by heading or by number from 1; for zset MEMBER,SCORE; for stream any number
    #[arg(long, value_delimiter = ',', value_name = "COLUMN", conflicts_with = "generation")]
    column: Vec<String>,
    /// What lies between the values of a line [default: worked out from the file]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "generation")]
    separator: Option<Separator>,
    /// Whether the file starts with headings [default: where the file shows it]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "generation")]
    header: Option<Header>,
    /// What to do with rows that start with a label such as Total [default: stop]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "generation")]
    totals: Option<Totals>,
    #[command(flatten)]
    generation: Generation,
    /// Seeds generated data, and the choice of values on which operations are timed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Measure the first 10 values, the first 100, and so on, to show where encodings cross over
    #[arg(long)]
    sweep: bool,
    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Table, ignore_case = true)]
    format: Format,
    /// Also draw the report
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

#[derive(clap::Args)]
#[group(id = "generation")]
struct Generation {
    /// How generated values are spread [default: uniform]
    #[arg(long, value_enum, ignore_case = true)]
    shape: Option<Shape>,
    /// How many values to generate [default: 100000, or 10000000 for a sweep]
    #[arg(long, value_name = "N")]
    size: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Counting IDs or strings: sets, bitmaps and HyperLogLog
    Distinct,
    /// An item a line: chunk sizes, compression and VecDeque
    List,
    /// Member and score columns: packed, classic and blocked skiplists
    Zset,
    /// CSV, an entry a row: block sizes, and the pending list
    Stream,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shape {
    Uniform,
    Zipf,
    Clustered,
    Rising,
}

#[derive(Clone, Copy, ValueEnum)]
enum Separator {
    #[value(alias = ",")]
    Comma,
    #[value(alias = ";")]
    Semicolon,
    #[value(aliases = ["\t", "\\t"])]
    Tab,
    #[value(alias = "|")]
    Pipe,
    #[value(alias = " ")]
    Space,
    Newline,
}

#[derive(Clone, Copy, ValueEnum)]
enum Header {
    Yes,
    No,
}

#[derive(Clone, Copy, ValueEnum)]
enum Totals {
    Skip,
    Keep,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
    Csv,
    Json,
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    options.plot.as_deref().map_or(Ok(()), check_plot)?;
    let report = match options.kind {
        Kind::Distinct => measure::<lab::Ids>(options),
        Kind::List => measure::<lab::Items>(options),
        Kind::Zset => measure::<lab::Scores>(options),
        Kind::Stream => measure::<lab::Events>(options),
    }?;
    if let Some(path) = &options.plot {
        let drawn = fs::File::create(path).and_then(|file| report.write_svg(file));
        drawn.with_context(|| format!("cannot write {}", path.display()))?;
    }
    let mut out = io::stdout().lock();
    match options.format {
        Format::Table => writeln!(out, "{report}"),
        Format::Csv => report.write_csv(out),
        Format::Json => report.write_json(out),
    }?;
    if options.format != Format::Table {
        eprintln!("{}", report.advice());
    }
    Ok(ExitCode::SUCCESS)
}

/// Refuses a bad path before the measuring, which can take minutes.
fn check_plot(path: &Path) -> Result<()> {
    let is_svg = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
    ensure!(is_svg, "a plot is SVG, and {} does not end in .svg", path.display());
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(".".as_ref());
    ensure!(folder.is_dir(), "cannot write {}: there is no such folder", path.display());
    Ok(())
}

fn measure<D: Data>(options: &Options) -> Result<Report> {
    let data: D = match options.source()? {
        Some(path) => {
            if options.file.is_none() {
                eprintln!("reading standard input; for generated data, give --shape or --size");
            }
            let (file, bar) = open(path)?;
            let name = if path == "-" { "standard input".as_ref() } else { path };
            let data = D::read(bar.wrap_read(file), &options.reading());
            data.map_err(advise).with_context(|| name.display().to_string())?
        }
        None => {
            let size =
                options.generation.size.unwrap_or(if options.sweep { 10_000_000 } else { 100_000 });
            D::generate(options.generation.shape(), size, options.seed)?
        }
    };
    eprintln!("{} values: {}", data.len(), data.origin());
    let comparison = Comparison::new()
        .with_seed(options.seed)
        .with_progress(|encoding, values| eprintln!("measuring {encoding} on {values} values"));
    Ok(if options.sweep { comparison.sweep(&data) } else { comparison.run(&data) }?)
}

impl Options {
    /// The file to read, or `None` if data is to be generated.
    fn source(&self) -> Result<Option<&Path>> {
        if self.file.is_some() || self.generation.shape.is_some() || self.generation.size.is_some()
        {
            return Ok(self.file.as_deref());
        }
        let is_piped = !io::stdin().is_terminal();
        let is_described = self.reading() != Reading::new();
        ensure!(
            is_piped || !is_described,
            "--column, --separator, --header and --totals need a file to read"
        );
        Ok(is_piped.then_some("-".as_ref()))
    }

    fn reading(&self) -> Reading {
        let reading = self.column.iter().fold(Reading::new(), Reading::with_column);
        let reading = match self.header {
            None => reading,
            Some(Header::Yes) => reading.with_header(lab::Header::Present),
            Some(Header::No) => reading.with_header(lab::Header::Absent),
        };
        let reading = match self.totals {
            None => reading,
            Some(Totals::Skip) => reading.with_totals(lab::Totals::Skip),
            Some(Totals::Keep) => reading.with_totals(lab::Totals::Keep),
        };
        let Some(separator) = self.separator else { return reading };
        reading.with_separator(match separator {
            Separator::Comma => lab::Separator::Comma,
            Separator::Semicolon => lab::Separator::Semicolon,
            Separator::Tab => lab::Separator::Tab,
            Separator::Pipe => lab::Separator::Pipe,
            Separator::Space => lab::Separator::Space,
            Separator::Newline => lab::Separator::Newline,
        })
    }
}

impl Generation {
    fn shape(&self) -> lab::Shape {
        match self.shape {
            None | Some(Shape::Uniform) => lab::Shape::Uniform,
            Some(Shape::Zipf) => lab::Shape::Zipf,
            Some(Shape::Clustered) => lab::Shape::Clustered,
            Some(Shape::Rising) => lab::Shape::Rising,
        }
    }
}

/// Adds the option that settles what is unclear.
fn advise(error: lab::Error) -> anyhow::Error {
    let advice = match error {
        lab::Error::UnclearHeader { .. } => {
            "say --header yes or --header no, or name a heading with --column"
        }
        lab::Error::UnclearTotals { .. } => "say --totals skip or --totals keep",
        lab::Error::ColumnsNeeded { wanted: "values", .. } => {
            "choose one with --column, take every cell by naming the --separator, \
             or take every line with --separator newline"
        }
        lab::Error::ColumnsNeeded { .. } => "say --column MEMBER,SCORE",
        lab::Error::LongRow { .. } => {
            "quote a value that holds the separator, or name the right --separator \
             (newline takes each line whole)"
        }
        lab::Error::UnclosedQuote(_) => {
            "close it or take it out; if it does close, on a later line, name the --separator"
        }
        _ => return error.into(),
    };
    anyhow!("{error}; {advice}")
}
