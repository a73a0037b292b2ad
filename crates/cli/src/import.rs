//! `redwork import`: an RDB file into a data folder.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use rdb::Imported;

use crate::transfer::{count, open};

/// Add the keys of a Redis or Valkey RDB file to a data folder, all or nothing
#[derive(clap::Args)]
pub(crate) struct Options {
    /// The RDB file, or - for standard input
    file: PathBuf,
    /// The data folder, which is made if need be
    #[arg(long)]
    dir: PathBuf,
    /// Overwrite keys that the folder already has, instead of stopping
    #[arg(long)]
    replace: bool,
    /// Leave out module data, functions and arrays, and list them, instead of stopping
    #[arg(long)]
    skip_unsupported: bool,
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    let (file, bar) = open(&options.file)?;
    let import =
        rdb::Import::new().replace(options.replace).skip_unsupported(options.skip_unsupported);
    let imported = store::rewrite(&options.dir, |keyspace| {
        let imported = import.run(bar.wrap_read(file), keyspace).map_err(advise)?;
        bar.set_message("saving");
        anyhow::Ok(imported)
    });
    bar.finish_and_clear();
    let file = options.file.display();
    report(&imported.with_context(|| format!("nothing was imported from {file}"))?, &options.dir)?;
    Ok(ExitCode::SUCCESS)
}

fn report(imported: &Imported, dir: &Path) -> Result<()> {
    let mut out = io::stdout().lock();
    for content in &imported.skipped {
        writeln!(out, "skipped {content}")?;
    }
    for (key, repair) in &imported.repaired {
        writeln!(out, "repaired the stream at {key}: {repair}")?;
    }
    let (keys, dir) = (count(imported.keys, "key"), dir.display());
    write!(out, "imported {keys} of {} into {dir}", imported.version)?;
    let notes = [
        (imported.replaced, "replaced"),
        (imported.expired, "expired"),
        (imported.skipped.len() as u64, "skipped"),
        (imported.repaired.chunk_by(|a, b| a.0 == b.0).count() as u64, "repaired"),
    ];
    for (number, what) in notes.into_iter().filter(|&(number, _)| number > 0) {
        write!(out, ", {number} {what}")?;
    }
    Ok(writeln!(out)?)
}

fn advise(error: rdb::Error) -> anyhow::Error {
    match error {
        rdb::Error::Unsupported(_) => anyhow!("{error}; --skip-unsupported imports the rest"),
        rdb::Error::Taken(_) => anyhow!("{error}; --replace overwrites such keys"),
        _ => error.into(),
    }
}
