//! `redwork analyze`: what takes the room in an RDB file or a data folder.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;

use crate::report::Output;
use crate::transfer::open;

/// Report the bytes and memory of an RDB file's or a data folder's keys, and what would save some
#[derive(clap::Args)]
pub(crate) struct Options {
    /// An RDB file of Redis or Valkey, a data folder, or - for standard input
    #[arg(required_unless_present = "dir")]
    file: Option<PathBuf>,
    /// A data folder
    #[arg(long, conflicts_with = "file")]
    dir: Option<PathBuf>,
    /// How many of the biggest keys, prefixes and savings to list
    #[arg(long, default_value_t = 10, value_name = "N")]
    top: usize,
    /// The text that ends a key's prefix
    #[arg(long, default_value = ":", value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    delimiter: String,
    #[command(flatten)]
    output: Output,
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    options.output.check()?;
    lab::dict::seed::fix_hash_key(1);
    let path = options.file.as_ref().or(options.dir.as_ref()).context("name a file or a folder")?;
    let analyzer = lab::Analyzer::new().with_top(options.top).with_delimiter(&options.delimiter);
    let analysis = if options.dir.is_some() || path.is_dir() {
        eprintln!("reading the data folder {}", path.display());
        analyzer.run_on_folder(path)
    } else {
        let (file, bar) = open(path)?;
        analyzer.run(bar.wrap_read(file))
    };
    let analysis = analysis.with_context(|| format!("cannot analyze {}", path.display()))?;
    if let Some(torn_tail) = &analysis.torn_tail {
        eprintln!("warning: {torn_tail}");
    }
    options.output.write(&analysis)?;
    Ok(ExitCode::SUCCESS)
}
