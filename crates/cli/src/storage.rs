//! `--dir` and `--appendfsync`, which the prompt, `run` and `serve` share.

use std::path::{Path, PathBuf};

use anyhow::Result;
use commands::Console;
use server::Durable;
use store::{Store, SyncPolicy};

/// The options of the prompt and of `run`.
#[derive(clap::Args)]
#[group(id = "storage")]
pub(crate) struct Options {
    /// The folder to keep the data in; without it, everything is in memory
    #[arg(long)]
    dir: Option<PathBuf>,
    /// When to sync the log to disk
    #[arg(
        long,
        default_value = "everysec",
        requires = "dir",
        ignore_case = true,
        value_name = "WHEN"
    )]
    appendfsync: Fsync,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Fsync {
    /// Before each reply
    Always,
    /// Once a second
    Everysec,
    /// When the system chooses
    No,
}

impl From<Fsync> for SyncPolicy {
    fn from(fsync: Fsync) -> Self {
        match fsync {
            Fsync::Always => Self::Always,
            Fsync::Everysec => Self::EverySecond,
            Fsync::No => Self::Never,
        }
    }
}

pub(crate) fn open(dir: &Path, fsync: Fsync, config: kv::Config) -> store::Result<Store> {
    store::Options::new().sync(fsync.into()).config(config).open(dir)
}

impl Options {
    /// Lends `work` a console, and fails if its writes have not all reached the disk afterwards.
    pub(crate) fn with_console<T>(
        &self,
        work: impl FnOnce(&mut Console) -> Result<T>,
    ) -> Result<T> {
        let Some(dir) = &self.dir else { return work(&mut Console::new()) };
        let store = open(dir, self.appendfsync, kv::Config::default())?;
        let result =
            work(&mut Console::with_host(kv::Db::clone(&store), Durable::from(store.clone())));
        store.sync()?;
        result
    }

    pub(crate) fn is_durable(&self) -> bool {
        self.dir.is_some()
    }
}
