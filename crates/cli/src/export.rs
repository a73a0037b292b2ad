//! `redwork export`: a data folder as an RDB file.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use rdb::{Dialect, Loss, Version};

use crate::transfer::{IfInUse, Software, Unit, count, list_losses, load, progress_bar};

/// Write a data folder as an RDB file that Redis and Valkey load
#[derive(clap::Args)]
pub(crate) struct Options {
    /// The RDB file, which is replaced once the new one is whole, or - for standard output
    file: PathBuf,
    /// The data folder, which a server may be using
    #[arg(long)]
    dir: PathBuf,
    /// Write for one server, if the data needs it: redis, valkey, or a release such as redis-7.4
    #[arg(long = "for", value_name = "SERVER", value_parser = parse_server)]
    server: Option<Dialect>,
    /// Leave out the state that the format cannot hold, and list it, instead of stopping
    #[arg(long)]
    lossy: bool,
}

fn parse_server(text: &str) -> Result<Dialect> {
    let text = text.to_ascii_lowercase();
    let (name, number) =
        text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len()));
    let dialect = match (name.trim_end_matches(['-', ' ']), number) {
        ("redis", "") => Some(Version::REDIS.into()),
        ("valkey", "") => Some(Version::VALKEY.into()),
        ("redis", _) => Software::Redis.dialect(number),
        ("valkey", _) => Software::Valkey.dialect(number),
        _ => None,
    };
    dialect.context(
        "expected redis, valkey, or a release from 7.2 on, such as redis-7.4 or valkey-9.1",
    )
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    let to_stdout = options.file == Path::new("-");
    if to_stdout && io::stdout().is_terminal() {
        bail!("an RDB file is binary; redirect standard output, or name a file");
    }
    let export =
        load(&options.dir, options.server.unwrap_or(Version::COMMON.into()), IfInUse::Read)
            .map_err(advise)?;
    if !options.lossy {
        refuse(export.losses())?;
    }

    let bar = progress_bar("writing", None, Unit::Bytes);
    let write = |out: &mut dyn Write| export.write(bar.wrap_write(out));
    let written = if to_stdout {
        write(&mut io::stdout().lock())
    } else {
        replace(&options.file, write, File::sync_all)
    };
    bar.finish_and_clear();
    written.with_context(|| format!("cannot write {}", options.file.display()))?;

    let mut out: Box<dyn Write> =
        if to_stdout { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
    list_losses(&export, &mut out)?;
    let (keys, file) = (count(export.len() as u64, "key"), options.file.display());
    writeln!(out, "exported {keys} to {file} as {}", export.version())?;
    Ok(ExitCode::SUCCESS)
}

fn advise(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(rdb::Error::DisputedLength { .. }) => {
            anyhow!(
                "{error}; name the release that will load the file, as in --for redis-7.2 or --for valkey-9.1"
            )
        }
        _ => error,
    }
}

/// Fails if there are losses, with the options that would keep all of them.
fn refuse(losses: &[Loss]) -> Result<()> {
    let needs_redis = losses.iter().find(|loss| !Version::VALKEY.holds(loss.feature));
    match (needs_redis, losses.first()) {
        (Some(loss), _) => bail!("{loss}; --for redis keeps them, and --lossy leaves them out"),
        (_, Some(loss)) => {
            bail!("{loss}; --for redis or --for valkey keeps them, and --lossy leaves them out")
        }
        _ => Ok(()),
    }
}

/// Gives `path` what `write` writes, or leaves it as it was. A pipe or a device is written to.
fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    mut sync: impl FnMut(&File) -> io::Result<()>,
) -> io::Result<()> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return write(&mut File::create(path)?);
    }
    // A link stays a link.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    // Opened first, so that a failure leaves the old file. Only Unix syncs a folder as it does a file.
    let folder_handle = cfg!(unix).then(|| File::open(folder)).transpose()?;
    // An ordinary file, unlike a temporary one, can be read by the user that the server runs as.
    let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    write(temporary.as_file_mut())?;
    sync(temporary.as_file())?;
    temporary.persist(&path)?;
    // The rename is a change to the folder, which a power cut undoes until that is synced.
    match folder_handle.as_ref().map(sync) {
        // Some network file systems cannot sync a folder, and say so with EINVAL.
        Some(Err(error)) if error.kind() != io::ErrorKind::InvalidInput => Err(error),
        _ => Ok(()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn the_file_is_synced_before_its_rename_and_its_folder_after() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("dump.rdb");
        fs::write(&path, "old").unwrap();
        let mut syncs = Vec::new();
        let record = |file: &File| {
            syncs.push((file.metadata()?.ino(), fs::read_to_string(&path)?));
            Ok(())
        };
        replace(&path, |out| out.write_all(b"new"), record).unwrap();
        let inode = |path: &Path| path.metadata().unwrap().ino();
        assert_eq!(syncs, [(inode(&path), "old".into()), (inode(folder.path()), "new".into())]);
    }

    #[test]
    fn a_folder_that_fails_to_sync_fails_the_export() {
        let folder = tempfile::tempdir().unwrap();
        let sync = |file: &File| {
            if file.metadata()?.is_dir() { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
        };
        assert!(replace(&folder.path().join("dump.rdb"), |_| Ok(()), sync).is_err());
    }
}
