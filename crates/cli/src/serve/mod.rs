//! `redwork serve`.

mod settings;

use std::io::{self, Write};
use std::net::{IpAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use kv::{DatabaseId, Keyspace};
use server::{Config, Durable, Server, UnixSocket};
use settings::Settings;
use store::Store;

use crate::logging::Level;
use crate::storage::{self, Fsync};

/// Descriptors that the process needs beside its clients'.
const SPARE_FILES: usize = 32;

/// Serve a keyspace to Redis clients
///
/// Runs until SIGTERM, Ctrl-C or a client's SHUTDOWN.
#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct Options {
    /// The port to listen on; 0 picks a free one, or with --unixsocket none
    #[arg(long, default_value_t = 6379)]
    port: u16,
    /// The address or host name to listen on; any but loopback needs a password
    #[arg(long, default_value = "127.0.0.1", value_name = "ADDRESS", value_parser = resolve)]
    bind: IpAddr,
    /// A Unix socket to listen on as well
    #[arg(long, value_name = "PATH")]
    unixsocket: Option<PathBuf>,
    /// The socket's permissions, in octal
    #[arg(long, default_value = "700", requires = "unixsocket", value_name = "MODE", value_parser = parse_mode)]
    unixsocketperm: u32,
    /// The password that clients must send with AUTH
    #[arg(long, env = "REDWORK_PASSWORD", hide_env_values = true, value_name = "PASSWORD")]
    requirepass: Option<String>,
    /// The folder to keep the data in
    #[arg(long, default_value = "redwork-data")]
    dir: PathBuf,
    /// When to sync the log to disk
    #[arg(long, default_value = "everysec", ignore_case = true, value_name = "WHEN")]
    appendfsync: Fsync,
    /// Keep nothing on disk, and lose the data on exit
    #[arg(long, conflicts_with_all = ["dir", "appendfsync"])]
    in_memory: bool,
    /// How much to log on standard error
    #[arg(long, default_value = "notice", ignore_case = true, value_name = "LEVEL")]
    pub(crate) loglevel: Level,
    #[command(flatten)]
    settings: Settings,
}

/// Of a name's addresses, an IPv4 one comes first, as clients try 127.0.0.1 by default.
fn resolve(host: &str) -> io::Result<IpAddr> {
    let addresses = (host, 0).to_socket_addrs()?.map(|address| address.ip());
    addresses.min_by_key(IpAddr::is_ipv6).ok_or_else(|| io::Error::other("it has no address"))
}

fn parse_mode(text: &str) -> Result<u32, &'static str> {
    let mode = u32::from_str_radix(text, 8).ok().filter(|mode| *mode <= 0o777);
    mode.ok_or("expected three octal digits, such as 770")
}

pub(crate) fn run(options: Options) -> Result<ExitCode> {
    #[cfg(unix)]
    block_fatal_signals().context("cannot block signals")?;
    let (encodings, config) = options.settings()?;
    let socket = config.unix_socket.as_ref().map(|socket| socket.path.display().to_string());
    let version = env!("CARGO_PKG_VERSION");
    tracing::info!("Redwork {version} is starting as process {}", std::process::id());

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
    let stop = move || {
        tracing::info!("received a signal to stop");
        stopper.stop();
    };
    ctrlc::set_handler(stop).context("cannot handle signals")?;
    let tcp = Some(server.address()).filter(|tcp| tcp.port() != 0).map(|tcp| tcp.to_string());
    // The port comes last, where programs that start a server look for it.
    let addresses = Vec::from_iter(socket.into_iter().chain(tcp)).join(" and ");
    tracing::info!("listening on {addresses}");
    let greeting = format!("Ready to accept connections on {addresses}\nThe data is {place}\n");
    // The server is of use even if nobody reads this.
    let _ = io::stdout().write_all(greeting.as_bytes());
    server.wait()?;
    let synced = store.map(|store| store.sync()).transpose()?;
    tracing::info!("stopped{}", synced.map_or("", |()| ", with every write synced to disk"));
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
        config.unix_socket = self.unixsocket.as_ref().map(|path| {
            let mut socket = UnixSocket::new(path);
            // An open port would let every user of the machine bypass the socket's permissions.
            (socket.mode, socket.replaces_tcp) = (self.unixsocketperm, self.port == 0);
            socket
        });
        self.settings.apply(&mut encodings, &mut config.settings)?;
        make_room_for_clients(&mut config.settings.max_clients)?;
        match config.check() {
            Err(error @ server::Error::NeedsPassword(_)) => {
                bail!("{error}; set one with --requirepass or REDWORK_PASSWORD")
            }
            other => Ok(other.map(|()| (encodings, config))?),
        }
    }

    fn open(&self, encodings: kv::Config) -> Result<Store> {
        let start = Instant::now();
        let store =
            storage::open(&self.dir, self.appendfsync, encodings).map_err(|error| match error {
                store::Error::InUse { .. } | store::Error::Io { .. } => {
                    anyhow!("{error}; --dir names another folder, and --in-memory uses none")
                }
                other => other.into(),
            })?;
        let mut keyspace = store.lock();
        let keys: usize =
            DatabaseId::all().map(|database| keyspace.in_database(database, |ks| ks.len())).sum();
        tracing::info!(
            "loaded {keys} keys from {} in {:.2?}: {} bytes of snapshot and {} of log",
            self.dir.display(),
            start.elapsed(),
            store.recovery().snapshot_bytes,
            store.recovery().log_bytes,
        );
        if let Some(limit) = keyspace.config().max_memory.filter(|max| keyspace.heap_bytes() > *max)
        {
            tracing::warn!(
                "the data takes {} bytes, and maxmemory is {limit}",
                keyspace.heap_bytes()
            );
        }
        drop(keyspace);
        Ok(store)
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
