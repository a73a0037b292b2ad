//! `redwork check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use kv::DatabaseId;

/// Verify a data folder, without altering it
///
/// Checks every checksum and replays every record. The exit status is 0 if the folder would open.
/// A server may be using the folder.
#[derive(clap::Args)]
pub(crate) struct Options {
    /// The folder
    #[arg(long)]
    dir: PathBuf,
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    let (mut keyspace, recovery) = store::load(&options.dir)?;
    let keys: usize =
        DatabaseId::all().map(|id| keyspace.in_database(id, |ks| ks.records().count())).sum();
    let store::Recovery { snapshot_bytes, log_bytes, torn_tail, in_use, .. } = recovery;
    let dir = options.dir.display();
    let is_short = torn_tail.as_ref().is_some_and(|tail| tail.missing > 0);
    let verdict = if is_short { "would open, but has lost writes" } else { "is sound" };
    println!(
        "{dir} {verdict}. Keys: {keys}; snapshot: {snapshot_bytes} bytes; log: {log_bytes} bytes."
    );
    if in_use {
        println!("The folder is in use, so writes that came after the check began were not read.");
    }
    if let Some(torn_tail) = torn_tail {
        println!("{torn_tail}.");
    }
    Ok(ExitCode::SUCCESS)
}
