//! `redwork serve`.

use std::io::{self, Write};
use std::net::IpAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use kv::Keyspace;
use server::{Config, Durable, Server};
use store::Store;

use crate::storage::{self, Fsync};

/// Descriptors that the process needs beside its clients'.
const SPARE_FILES: usize = 32;

/// Serve a keyspace to Redis clients
///
/// Runs until SIGTERM, Ctrl-C or a client's SHUTDOWN.
#[derive(clap::Args)]
pub(crate) struct Options {
    /// The port to listen on; 0 picks a free one
    #[arg(long, default_value_t = 6379)]
    port: u16,
    /// The IP address to listen on; any but loopback needs a password
    #[arg(long, default_value = "127.0.0.1", value_name = "ADDRESS")]
    bind: IpAddr,
    /// The password that clients must send with AUTH
    #[arg(long, env = "REDWORK_PASSWORD", hide_env_values = true, value_name = "PASSWORD")]
    requirepass: Option<String>,
    /// A setting as for CONFIG SET, such as maxmemory=2gb; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    config: Vec<String>,
    /// The folder to keep the data in
    #[arg(long, default_value = "redwork-data")]
    dir: PathBuf,
    /// When to sync the log to disk
    #[arg(long, default_value = "everysec", ignore_case = true, value_name = "WHEN")]
    appendfsync: Fsync,
    /// Keep nothing on disk, and lose the data on exit
    #[arg(long, conflicts_with_all = ["dir", "appendfsync"])]
    in_memory: bool,
}

pub(crate) fn run(options: Options) -> Result<ExitCode> {
    #[cfg(unix)]
    block_fatal_signals().context("cannot block signals")?;
    let (encodings, config) = options.settings()?;

    let (server, store, place) = if options.in_memory {
        let db = kv::Db::from(Keyspace::new().with_config(encodings));
        // Freeing millions of keys one by one would only delay the exit.
        std::mem::forget(db.clone());
        (Server::start(db, config)?, None, "in memory only, and is lost on exit".into())
    } else {
        let store = options.open(encodings)?;
        let place = format!("kept in {}", std::path::absolute(&options.dir)?.display());
        (Server::start_durable(store.clone(), config)?, Some(store), place)
    };
    let stopper = server.stopper();
    ctrlc::set_handler(move || stopper.stop()).context("cannot handle signals")?;
    let greeting =
        format!("Ready to accept connections on {}\nThe data is {place}\n", server.address());
    // The server is of use even if nobody reads this.
    let _ = io::stdout().write_all(greeting.as_bytes());
    server.wait()?;
    store.map(|store| store.sync()).transpose()?;
    Ok(ExitCode::SUCCESS)
}

impl Options {
    /// The keyspace's settings and the server's, checked before any folder is made or loaded.
    fn settings(&self) -> Result<(kv::Config, Config)> {
        let mut encodings = kv::Config::default();
        let mut config = Config::default().with_address((self.bind, self.port));
        config.settings.password = self.requirepass.clone().map(String::into_bytes);
        config.settings.sync_policy =
            (!self.in_memory).then(|| Durable::appendfsync(self.appendfsync.into()));
        for pair in &self.config {
            let (name, value) = pair
                .split_once('=')
                .with_context(|| format!("--config {pair}: expected NAME=VALUE"))?;
            let advice = match name.to_ascii_lowercase().as_str() {
                "appendonly" => "; the log is on unless --in-memory is given",
                "appendfsync" => "; use --appendfsync",
                _ => "",
            };
            commands::configure(&mut encodings, &mut config.settings, name, value)
                .map_err(|error| anyhow!("--config {name}: {error}{advice}"))?;
        }
        make_room_for_clients(&mut config.settings.max_clients)?;
        match config.check() {
            Err(error @ server::Error::NeedsPassword(_)) => {
                bail!("{error}; set one with --requirepass or REDWORK_PASSWORD")
            }
            other => Ok(other.map(|()| (encodings, config))?),
        }
    }

    fn open(&self, encodings: kv::Config) -> Result<Store> {
        storage::open(&self.dir, self.appendfsync, encodings).map_err(|error| match error {
            store::Error::InUse { .. } | store::Error::Io { .. } => {
                anyhow!("{error}; --dir names another folder, and --in-memory uses none")
            }
            other => other.into(),
        })
    }
}

/// Keeps the server alive when its terminal closes, and when a file reaches `ulimit -f`, which is
/// then an error like a full disk. Threads inherit this, so it has to come before the first.
#[cfg(unix)]
fn block_fatal_signals() -> nix::Result<()> {
    use nix::sys::signal::{SigSet, Signal};

    SigSet::from_iter([Signal::SIGHUP, Signal::SIGXFSZ]).thread_block()
}

/// Raises the limit on open files as far as it may go, and lowers `max_clients` to fit it.
fn make_room_for_clients(max_clients: &mut usize) -> Result<()> {
    let files =
        rlimit::increase_nofile_limit(u64::MAX).context("cannot raise the limit on open files")?;
    let room = usize::try_from(files).unwrap_or(usize::MAX).saturating_sub(SPARE_FILES).max(1);
    if room < *max_clients {
        tracing::warn!("the limit of {files} open files lowers maxclients to {room}");
        *max_clients = room;
    }
    Ok(())
}
