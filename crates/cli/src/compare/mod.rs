//! `redwork compare`: encodings, measured on the user's data.

mod layout;

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use lab::encodings::{ExaLogLog, HyperLogLog, Spec};
use lab::hll::{self, DenseForm, Precision};
use lab::{Comparison, Data, Reading};

use self::layout::{Layout, advise};
use crate::report::Output;
use crate::transfer::open;

/// Measure encodings on your data, and say which to pick
#[derive(clap::Args)]
pub(crate) struct Options {
    /// What the data is for, or which study to run
    #[arg(value_enum, ignore_case = true)]
    kind: Kind,
    /// A value a line, values separated by commas, or CSV or TSV; - for standard input. Without
    /// it, standard input is read, unless it is a terminal or --shape or --size asks for generated data
    #[arg(conflicts_with = "generation")]
    file: Option<PathBuf>,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    generation: Generation,
    /// Seeds generated data, hash tables, and the choice of values on which operations are timed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Measure the first 10 values, the first 100, and so on, to show where encodings cross over
    #[arg(long)]
    sweep: bool,
    /// Measure sizes alone
    #[arg(long)]
    no_timing: bool,
    /// Also try this encoding, as in hll:precision=18,form=ultra or list:chunk-bytes=4096; for types,
    /// use it. The names are set, hash, bitmap, hll, exaloglog, list, zset, stream and pel
    #[arg(long, value_name = "NAME:SETTING=VALUE,...")]
    encoding: Vec<Spec>,
    /// For accuracy, the precisions [default: 8,10,12,14]; for distinct, further ones
    #[arg(long, value_delimiter = ',', value_name = "P,...", value_parser = parse_precision)]
    precision: Vec<Precision>,
    /// For accuracy, the number of trials [default: 200]
    #[arg(long, value_name = "N")]
    trials: Option<usize>,
    /// For sets, leave out an encoding that needs more memory than this [default: 1024]
    #[arg(long, value_name = "MiB")]
    max_memory: Option<u64>,
    /// For types, the column of the records' keys [default: the first]
    #[arg(long, value_name = "COLUMN")]
    key: Option<String>,
    /// For types, the column of the sorted set's scores [default: "score", or else the row's position]
    #[arg(long, value_name = "COLUMN")]
    score: Option<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
#[group(id = "generation")]
struct Generation {
    /// How generated values are spread [default: uniform]
    #[arg(long, value_enum, ignore_case = true)]
    shape: Option<Shape>,
    /// How many values to generate [default: 100000, or 10000000 for a sweep]; for accuracy, the largest
    /// cardinality [default: 1000000000]
    #[arg(long, value_name = "N")]
    size: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    /// Counting IDs or strings: sets, bitmaps and HyperLogLog
    Distinct,
    /// An item a line: chunk sizes, compression and VecDeque
    List,
    /// Member and score columns: packed, classic and blocked skiplists
    Zset,
    /// CSV, an entry a row: block sizes, and the pending list
    Stream,
    /// A folder or ZIP with a set of integers in each file: bitmaps, roaring and a sorted array
    Sets,
    /// No input: the bias and error of each sketch and estimator, by cardinality
    Accuracy,
    /// A script or a MONITOR capture: each encoding of the types that it touches
    Replay,
    /// CSV, a record a row: the bytes of the records in each of Redis's types
    Types,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shape {
    Uniform,
    Zipf,
    Clustered,
    Rising,
}

fn parse_precision(text: &str) -> Result<Precision> {
    let precision = text.trim().parse().ok().and_then(|bits| Precision::new(bits).ok());
    precision
        .with_context(|| format!("expected a number from {} to {}", Precision::MIN, Precision::MAX))
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    options.check()?;
    lab::dict::seed::fix_hash_key(options.seed);
    match options.kind {
        Kind::Distinct => compare::<lab::Ids>(options),
        Kind::List => compare::<lab::Items>(options),
        Kind::Zset => compare::<lab::Scores>(options),
        Kind::Stream => compare::<lab::Events>(options),
        Kind::Sets => sets(options),
        Kind::Accuracy => accuracy(options),
        Kind::Replay => replay(options),
        Kind::Types => types(options),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn progress(unit: &'static str) -> impl Fn(&str, usize) {
    move |encoding, count| eprintln!("measuring {encoding} on {count} {unit}")
}

fn compare<D: Data>(options: &Options) -> Result<()> {
    let mut comparison =
        Comparison::<D>::new().with_seed(options.seed).with_progress(progress("values"));
    if options.no_timing {
        comparison = comparison.without_timing();
    }
    let sketches = options.precision.iter().flat_map(|&precision| {
        let config = hll::Config::new().with_precision(precision);
        let [plain, ultra] = [config, config.with_dense_form(DenseForm::Ultra)].map(HyperLogLog);
        [Spec::HyperLogLog(plain), Spec::HyperLogLog(ultra), Spec::ExaLogLog(ExaLogLog(precision))]
    });
    let comparison = sketches
        .chain(options.encoding.iter().copied())
        .try_fold(comparison, Comparison::with_spec)?;

    let data = if options.generates()? {
        let size =
            options.generation.size.unwrap_or(if options.sweep { 10_000_000 } else { 100_000 });
        D::generate(options.generation.shape(), size, options.seed)?
    } else {
        options.read("; for generated data, give --shape or --size", |file| {
            D::read(file, &options.layout.reading())
        })?
    };
    eprintln!("{} values: {}", data.len(), data.origin());
    options.output.write(&if options.sweep {
        comparison.sweep(&data)
    } else {
        comparison.run(&data)
    }?)
}

fn sets(options: &Options) -> Result<()> {
    let path = options.file.as_deref().filter(|path| *path != "-");
    let path = path.context("name a folder or a ZIP archive, with a file for each set")?;
    let sets = lab::IntegerSets::read(path, &options.layout.reading());
    let sets = sets.map_err(advise).with_context(|| path.display().to_string())?;
    let mut study = lab::SetsStudy::new().with_seed(options.seed).with_progress(progress("values"));
    if options.no_timing {
        study = study.without_timing();
    }
    if let Some(mebibytes) = options.max_memory {
        study = study.with_max_memory(mebibytes.saturating_mul(1 << 20));
    }
    options.output.write(&study.run(&sets)?)
}

fn accuracy(options: &Options) -> Result<()> {
    let mut study =
        lab::AccuracyStudy::new().with_seed(options.seed).with_progress(progress("trials"));
    if !options.precision.is_empty() {
        study = study.with_precisions(options.precision.iter().copied());
    }
    if let Some(trials) = options.trials {
        study = study.with_trials(trials);
    }
    if let Some(size) = options.generation.size {
        study = study.with_max_cardinality(size as u64);
    }
    options.output.write(&study.run()?)
}

fn replay(options: &Options) -> Result<()> {
    let mut replay = lab::Replay::new().with_seed(options.seed).with_progress(progress("commands"));
    if options.no_timing {
        replay = replay.without_timing();
    }
    let replay = options.encoding.iter().copied().try_fold(replay, lab::Replay::with_spec)?;
    let workload = options.read("", |file| lab::Workload::read(file))?;
    options.output.write(&replay.run(&workload).with_context(|| options.source_name())?)
}

fn types(options: &Options) -> Result<()> {
    let mut config = kv::Config::default();
    options.encoding.iter().try_for_each(|spec| spec.configure(&mut config))?;
    let (reading, key, score) =
        (options.layout.reading(), options.key.as_deref(), options.score.as_deref());
    let records = options.read("", |file| lab::Records::read(file, &reading, key, score))?;
    let study = lab::TypesStudy::new().with_config(config).with_seed(options.seed);
    options.output.write(&study.with_progress(progress("records")).run(&records))
}

impl Options {
    /// Refuses an option that the study would ignore.
    fn check(&self) -> Result<()> {
        use Kind::{Accuracy, Distinct, List, Replay, Sets, Stream, Types, Zset};
        const LAYOUT: &str = "--column, --separator, --header or --totals";
        let uses: [(&str, bool, &[Kind]); _] = [
            ("file", self.file.is_some(), &[Distinct, List, Zset, Stream, Sets, Replay, Types]),
            (LAYOUT, self.has_layout_options(), &[Distinct, List, Zset, Stream, Sets, Types]),
            ("--shape", self.generation.shape.is_some(), &[Distinct, List, Zset, Stream]),
            ("--size", self.generation.size.is_some(), &[Distinct, List, Zset, Stream, Accuracy]),
            ("--sweep", self.sweep, &[Distinct, List, Zset, Stream]),
            (
                "--encoding",
                !self.encoding.is_empty(),
                &[Distinct, List, Zset, Stream, Replay, Types],
            ),
            ("--precision", !self.precision.is_empty(), &[Distinct, Accuracy]),
            ("--trials", self.trials.is_some(), &[Accuracy]),
            ("--max-memory", self.max_memory.is_some(), &[Sets]),
            ("--key or --score", self.key.is_some() || self.score.is_some(), &[Types]),
        ];
        if let Some((option, ..)) =
            uses.iter().find(|(_, given, kinds)| *given && !kinds.contains(&self.kind))
        {
            let kind = self.kind.to_possible_value().unwrap_or_default();
            bail!("compare {} takes no {option}", kind.get_name());
        }
        self.output.check()
    }

    fn has_layout_options(&self) -> bool {
        self.layout.reading() != Reading::new()
    }

    /// Whether data is to be generated, and not read.
    fn generates(&self) -> Result<bool> {
        let is_asked = self.generation.shape.is_some() || self.generation.size.is_some();
        let generates = self.file.is_none() && (is_asked || io::stdin().is_terminal());
        ensure!(
            !generates || !self.has_layout_options(),
            "--column, --separator, --header and --totals need a file to read"
        );
        Ok(generates)
    }

    /// Reads the file, or else standard input, which it announces with `hint`.
    fn read<T>(
        &self,
        hint: &str,
        read: impl FnOnce(&mut dyn Read) -> Result<T, lab::Error>,
    ) -> Result<T> {
        if self.file.is_none() {
            ensure!(!io::stdin().is_terminal(), "name a file, or - for standard input");
            eprintln!("reading standard input{hint}");
        }
        let (file, bar) = open(self.file.as_deref().unwrap_or(Path::new("-")))?;
        read(&mut bar.wrap_read(file)).map_err(advise).with_context(|| self.source_name())
    }

    fn source_name(&self) -> String {
        let path = self.file.as_deref().filter(|path| *path != "-");
        path.map_or("standard input".to_owned(), |path| path.display().to_string())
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
