//! What the subcommands that read or write whole files share.

use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rdb::{Dialect, Export};

/// Which server software a file or a migration is for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Software {
    Redis,
    Valkey,
}

impl Software {
    /// What the release `number`, such as `7.4` or `7.4.2`, reads. `None` before 7.2.
    pub(crate) fn dialect(self, number: &str) -> Option<Dialect> {
        let mut parts = number.split('.').map(|part| part.parse().ok());
        let (major, minor) = (parts.next()??, parts.next()??);
        match self {
            Self::Redis => Dialect::redis(major, minor),
            Self::Valkey => Dialect::valkey(major, minor),
        }
    }
}

pub(crate) enum Unit {
    Bytes,
    Keys,
}

/// A bar on standard error, if that is a terminal. Without a length it only counts.
pub(crate) fn progress_bar(doing: &'static str, len: Option<u64>, unit: Unit) -> ProgressBar {
    let template = match (len, unit) {
        (Some(_), Unit::Bytes) => "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left",
        (Some(_), Unit::Keys) => "{msg} {wide_bar} {human_pos}/{human_len} keys, {eta} left",
        (None, Unit::Bytes) => "{msg} {spinner} {bytes}",
        (None, Unit::Keys) => "{msg} {spinner} {human_pos} keys",
    };
    len.map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(ProgressStyle::with_template(template).expect("the templates are valid"))
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear)
}

/// Opens a file, or standard input for `-`, with a bar for reading it.
pub(crate) fn open(path: &Path) -> Result<(Box<dyn Read>, ProgressBar)> {
    if path == "-" {
        return Ok((Box::new(io::stdin().lock()), progress_bar("reading", None, Unit::Bytes)));
    }
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    // A pipe has no length.
    let len = Some(file.metadata()?.len()).filter(|&len| len > 0);
    Ok((Box::new(file), progress_bar("reading", len, Unit::Bytes)))
}

/// What to do with a folder that is being served.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfInUse {
    /// Read it as it is at one moment.
    Read,
    /// Fail, since later writes would be left behind.
    Refuse,
}

/// Reads a data folder, without altering it, for a server that reads `dialect`.
///
/// The keys are never freed, which would only delay the end of the process.
pub(crate) fn load(
    dir: &Path,
    dialect: Dialect,
    if_in_use: IfInUse,
) -> Result<ManuallyDrop<Export>> {
    let (mut keyspace, recovery) = store::load(dir)?;
    if recovery.in_use && if_in_use == IfInUse::Refuse {
        return Err(store::Error::InUse { path: dir.into() }.into());
    }
    if let Some(torn_tail) = recovery.torn_tail {
        eprintln!("warning: {torn_tail}");
    }
    Ok(ManuallyDrop::new(Export::lossy(&mut keyspace, dialect)?))
}

/// Lists what an export leaves out.
pub(crate) fn list_losses(export: &Export, out: &mut impl Write) -> io::Result<()> {
    let mut losses = export.losses().iter();
    losses.try_for_each(|loss| writeln!(out, "{loss}; the key is written without that state"))
}

/// `1 key`, `2 keys`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
