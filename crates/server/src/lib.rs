//! Serves a [`kv::Db`] to Redis clients, from a thread of its own.
//!
//! ```
//! use std::io::Write;
//!
//! let server = server::Server::start(kv::Db::new(), server::Config::default())?;
//! let mut client = std::net::TcpStream::connect(server.address())?;
//! client.write_all(b"INCR visits\r\nQUIT\r\n")?;
//! assert_eq!(std::io::read_to_string(client)?, ":1\r\n+OK\r\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! One thread runs this event loop. Each iteration, called a turn, takes the keyspace's lock once and
//! commits its log once, however many clients it serves. No reply is sent before the writes that it
//! acknowledges are committed. A long script is the exception to the single commit: the writes before
//! it are committed early, so that their clients need not wait for it.
//!
//! ```text
//!   ┌─► poll ─► lock ─► for each ready client: ─► commit, ─► write each ─┐
//!   │                   read, run a time slice    unlock     client's    │
//!   │                   of commands                          replies     │
//!   └────────────────────────────────────────────────────────────────────┘
//! ```
//!
//! All clients share one input and one output buffer. A connection holds bytes of its own only while
//! a request is incomplete or its socket is full. Long strings and published messages are not copied
//! into either: a connection sends them from where they are stored.

mod byte_queue;
mod connection;
mod durable;
mod event_loop;
mod output;
mod process;
mod signal;
mod socket;
#[cfg(unix)]
mod unix;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

pub use commands::Settings;
pub use durable::Durable;
use event_loop::EventLoop;
use kv::Db;
pub use signal::Stopper;
use socket::Listener;

/// How to start a [`Server`].
///
/// ```
/// let config = server::Config::default().with_address(([0, 0, 0, 0], 6379)).with_password("secret");
/// assert_eq!(config.address.port(), 6379);
/// assert_eq!(config.settings.max_clients, 10_000);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Where to listen. The default is a free port on 127.0.0.1.
    pub address: SocketAddr,
    /// A Unix socket to listen on as well.
    pub unix_socket: Option<UnixSocket>,
    /// The password and the limits.
    pub settings: Settings,
}

/// Where a Unix socket is, and who may use it.
///
/// ```
/// let mut socket = server::UnixSocket::new("/run/app/redwork.sock");
/// assert_eq!(socket.mode, 0o700);
/// (socket.mode, socket.replaces_tcp) = (0o770, true); // The group may connect too, and TCP is off.
///
/// let mut config = server::Config::default();
/// config.unix_socket = Some(socket);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnixSocket {
    /// The path of its file, which is removed when the server stops.
    pub path: PathBuf,
    /// The file's permissions.
    pub mode: u32,
    /// Whether the server listens only on this socket, and opens no TCP port.
    pub replaces_tcp: bool,
}

impl UnixSocket {
    /// A socket at `path` for its owner alone.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), mode: 0o700, replaces_tcp: false }
    }

    fn listen(&self) -> Result<Listener, Error> {
        #[cfg(unix)]
        let listener = unix::Listener::new(self).map(Listener::Unix);
        #[cfg(not(unix))]
        let listener = Err(io::ErrorKind::Unsupported.into());
        listener.map_err(|cause| Error::ListenUnix(self.path.clone(), cause))
    }
}

impl Config {
    /// Listens on `address`. Any but a loopback address needs a password.
    #[must_use]
    pub fn with_address(self, address: impl Into<SocketAddr>) -> Self {
        Self { address: address.into(), ..self }
    }

    /// Listens on a Unix socket too, which only the process's user may use.
    #[must_use]
    pub fn with_unix_socket(self, path: impl Into<PathBuf>) -> Self {
        Self { unix_socket: Some(UnixSocket::new(path)), ..self }
    }

    /// Makes clients log in with `password`.
    #[must_use]
    pub fn with_password(mut self, password: impl Into<Vec<u8>>) -> Self {
        self.settings.password = Some(password.into());
        self
    }

    /// Fails if a server could not start with this now. Call it before a long load of data.
    pub fn check(&self) -> Result<(), Error> {
        self.clone().checked_settings()?;
        if let Some(address) = self.tcp_address() {
            socket::bind(address).map_err(|cause| Error::Listen(address, cause))?;
        }
        self.unix_socket.iter().try_for_each(|socket| socket.listen().map(drop))
    }

    fn tcp_address(&self) -> Option<SocketAddr> {
        self.unix_socket.as_ref().is_none_or(|socket| !socket.replaces_tcp).then_some(self.address)
    }

    /// The engine's settings, if they are safe for the address.
    fn checked_settings(self) -> Result<Settings, Error> {
        let Self { address, mut settings, .. } = self;
        settings.password.take_if(|password| password.is_empty());
        settings.password_required |= !address.ip().to_canonical().is_loopback();
        if settings.password_required && settings.password.is_none() {
            return Err(Error::NeedsPassword(address));
        }
        Ok(settings)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            unix_socket: None,
            settings: Settings::default(),
        }
    }
}

/// Why a server did not start, or did not stop cleanly.
///
/// ```
/// use server::{Config, Error, Server};
///
/// let first = Server::start(kv::Db::new(), Config::default())?;
/// let second = Server::start(kv::Db::new(), Config::default().with_address(first.address()));
/// assert!(matches!(second, Err(Error::Listen(address, _)) if address == first.address()));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address can be reached from other machines, and there is no password.
    #[error("listening on {0} needs a password, since other machines can reach it")]
    NeedsPassword(SocketAddr),
    /// The address is taken, or is not this machine's.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// The Unix socket's path is taken, or cannot be made.
    #[error("cannot listen on {}: {}", .0.display(), .1)]
    ListenUnix(PathBuf, io::Error),
    /// A system call of the event loop failed.
    #[error("the event loop failed: {0}")]
    Io(#[from] io::Error),
}

/// A running server. Dropping it stops it and closes its connections; the data stays in the [`Db`].
///
/// ```
/// let db = kv::Db::new();
/// let server = server::Server::start(db.clone(), server::Config::default())?;
///
/// let mut client = redis::Client::open(server.url())?.get_connection()?;
/// redis::cmd("RPUSH").arg("jobs").arg("resize").exec(&mut client)?;
/// drop(server);
/// assert_eq!(db.read().list("jobs").len()?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "the server stops when this is dropped"]
pub struct Server {
    address: SocketAddr,
    stopper: Stopper,
    thread: Option<JoinHandle<io::Result<()>>>,
}

impl Server {
    /// Starts to serve `db`. Clients can connect as soon as this returns.
    pub fn start(db: Db, config: Config) -> Result<Self, Error> {
        Self::start_with_host(db, process::Process, config)
    }

    /// Starts to serve the keyspace of `store`, with `SAVE` and its relatives.
    pub fn start_durable(store: store::Store, config: Config) -> Result<Self, Error> {
        Self::start_with_host(Db::clone(&store), Durable::from(store), config)
    }

    fn start_with_host(
        db: Db,
        host: impl commands::Host + 'static,
        config: Config,
    ) -> Result<Self, Error> {
        let engine = commands::Engine::new(config.clone().checked_settings()?).with_host(host);
        let (mut address, mut listeners) = (SocketAddr::new(config.address.ip(), 0), Vec::new());
        if let Some(wanted) = config.tcp_address() {
            let tcp = socket::listen(wanted).map_err(|cause| Error::Listen(wanted, cause))?;
            address = tcp.local_addr()?;
            listeners.push(Listener::Tcp(tcp));
        }
        listeners.extend(config.unix_socket.map(|socket| socket.listen()).transpose()?);
        let event_loop = EventLoop::new(listeners)?;
        let mut engine = engine.with_tcp_port(address.port());
        let stopper = event_loop.stopper();
        let thread = thread::Builder::new()
            .name("server".into())
            .spawn(move || event_loop.run(&db, &mut engine))?;
        Ok(Self { address, stopper, thread: Some(thread) })
    }

    /// Where it listens, with the port that was picked. The port is 0 if a Unix socket
    /// [replaces TCP](UnixSocket::replaces_tcp).
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Its TCP address in the form that client libraries take: `redis://127.0.0.1:6379`.
    pub fn url(&self) -> String {
        format!("redis://{}", self.address)
    }

    /// A way to stop it from another thread.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Blocks until a [`Stopper`] or a client's `SHUTDOWN` has stopped it.
    pub fn wait(mut self) -> Result<(), Error> {
        match self.thread.take().map(JoinHandle::join) {
            Some(Ok(result)) => Ok(result?),
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            None => Ok(()),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopper.stop();
        // The result is ignored here; `wait` returns it.
        drop(self.thread.take().map(JoinHandle::join));
    }
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_goes_without_a_password() {
        let config =
            |address: &str| Config::default().with_address(address.parse::<SocketAddr>().unwrap());
        for address in ["127.0.0.2:1", "[::1]:1", "[::ffff:127.0.0.1]:1"] {
            assert!(!config(address).checked_settings().unwrap().password_required);
        }
        for address in ["0.0.0.0:1", "[::]:1", "192.0.2.1:1"] {
            assert!(matches!(config(address).checked_settings(), Err(Error::NeedsPassword(_))));
            assert!(config(address).with_password("").checked_settings().is_err());
            assert!(
                config(address).with_password("x").checked_settings().unwrap().password_required
            );
        }
    }
}
