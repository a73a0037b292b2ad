//! The state of one client.

use std::net::SocketAddr;
use std::sync::Arc;
use std::task::Waker;

use kv::{DatabaseId, Keyspace, Timestamp, Watch};

use super::{Blocked, Mailbox, Status, Subscriptions};
use crate::resp::Protocol;
use crate::table::Entry;

/// How a client is connected.
///
/// ```
/// let peer = commands::Peer::Tcp { remote: "127.0.0.1:50000".parse()?, local: "127.0.0.1:6379".parse()? };
/// let mut engine = commands::Engine::default();
/// let client = engine.open(Some(peer), std::task::Waker::noop().clone()).unwrap();
/// assert_eq!(engine.label(&client), "id=1 addr=127.0.0.1:50000");
/// # Ok::<(), std::net::AddrParseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Peer {
    /// By TCP.
    Tcp {
        /// The client's end.
        remote: SocketAddr,
        /// The server's end.
        local: SocketAddr,
    },
    /// Through the Unix socket with this path.
    Unix(Arc<str>),
}

#[derive(Debug)]
pub(crate) struct Session {
    /// What `CLIENT ID` reports. Never reused.
    pub(crate) id: u64,
    /// Its place among the engine's sessions.
    pub(super) slot: usize,
    pub(crate) peer: Option<Peer>,
    /// The engine will never have another client.
    pub(crate) is_only_client: bool,
    /// Tells the event loop to run a batch for this client, though it has sent nothing.
    pub(crate) waker: Waker,
    pub(crate) protocol: Protocol,
    pub(crate) database: DatabaseId,
    pub(crate) authenticated: bool,
    pub(crate) replies: Replies,
    pub(crate) queue: Option<Queue>,
    pub(crate) watch: Watch,
    pub(crate) blocked: Option<Blocked>,
    pub(crate) subscriptions: Subscriptions,
    pub(crate) is_monitor: bool,
    pub(crate) mailbox: Mailbox,
    /// `CLIENT NO-EVICT`. It always holds, as no client is ever closed to free memory.
    pub(crate) no_evict: bool,
    /// `CLIENT NO-TOUCH`: its commands do not count as uses of keys.
    pub(crate) no_touch: bool,
    pub(crate) closing: bool,
    pub(crate) killed: bool,
    /// Shared with the slow log, since it may be long.
    pub(crate) name: Arc<str>,
    pub(crate) library_name: String,
    pub(crate) library_version: String,
    pub(crate) opened_at: Timestamp,
    pub(crate) active_at: Timestamp,
    pub(crate) last_command: Option<&'static Entry>,
    pub(crate) commands: u64,
    pub(crate) traffic: Traffic,
}

/// What has gone through a connection, and what is waiting in its buffers.
///
/// ```
/// # use commands::{Engine, Reply, Traffic};
/// # let (mut engine, mut keyspace, mut out) = (Engine::default(), kv::Keyspace::new(), Reply::new());
/// # let client = engine.open(None, std::task::Waker::noop().clone()).unwrap();
/// let mut traffic = Traffic::default();
/// traffic.received = 14;
/// engine.record_traffic(&client, traffic);
///
/// engine.batch(&mut keyspace, &client, &mut out, |batch| batch.execute(&[b"CLIENT", b"INFO"]));
/// assert!(String::from_utf8_lossy(out.as_bytes()).contains("tot-net-in=14"));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes read from the client.
    pub received: u64,
    /// Bytes written to it.
    pub sent: u64,
    /// Bytes read but not yet run.
    pub pending_input: usize,
    /// Bytes of replies not yet written.
    pub pending_output: usize,
}

/// The mode that `CLIENT REPLY` sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Replies {
    On,
    Off,
    /// The current command asked to skip the next one's reply.
    SkipNext,
    SkipThis,
}

/// The commands since `MULTI`.
#[derive(Debug, Default)]
pub(crate) struct Queue {
    pub(crate) commands: Vec<(&'static Entry, Vec<Box<[u8]>>)>,
    pub(crate) bytes: usize,
    /// A command was refused, so `EXEC` will run none.
    pub(crate) aborted: bool,
}

impl Session {
    pub(super) fn new(
        id: u64,
        slot: usize,
        peer: Option<Peer>,
        waker: Waker,
        now: Timestamp,
    ) -> Self {
        Self {
            id,
            slot,
            peer,
            is_only_client: false,
            waker,
            protocol: Protocol::Resp2,
            database: DatabaseId::default(),
            authenticated: false,
            replies: Replies::On,
            queue: None,
            watch: Watch::new(),
            blocked: None,
            subscriptions: Subscriptions::default(),
            is_monitor: false,
            mailbox: Mailbox::default(),
            no_evict: false,
            no_touch: false,
            closing: false,
            killed: false,
            name: Arc::default(),
            library_name: String::new(),
            library_version: String::new(),
            opened_at: now,
            active_at: now,
            last_command: None,
            commands: 0,
            traffic: Traffic::default(),
        }
    }

    #[inline]
    pub(super) fn status(&self) -> Status {
        match &self.blocked {
            _ if self.killed => Status::Killed,
            _ if self.closing => Status::Closing,
            Some(blocked) => Status::Blocked { deadline: blocked.deadline },
            None => Status::Ready,
        }
    }

    /// Whether it has subscriptions and speaks RESP2, where a reply could be taken for a message.
    #[inline]
    pub(crate) fn is_resp2_subscriber(&self) -> bool {
        !self.subscriptions.is_empty() && self.protocol == Protocol::Resp2
    }

    /// The client's end of the connection, as `CLIENT LIST` spells it.
    pub(crate) fn remote_address(&self) -> String {
        match &self.peer {
            Some(Peer::Tcp { remote, .. }) => remote.to_string(),
            _ => self.local_address(),
        }
    }

    /// The server's end.
    pub(crate) fn local_address(&self) -> String {
        match &self.peer {
            Some(Peer::Tcp { local, .. }) => local.to_string(),
            Some(Peer::Unix(path)) => format!("{path}:0"),
            None => String::new(),
        }
    }

    /// Its ID and address, for log messages.
    pub(crate) fn label(&self) -> String {
        format!("id={} addr={}", self.id, self.remote_address())
    }

    /// Forgets the queued commands and the watched keys.
    pub(crate) fn discard(&mut self, ks: &mut Keyspace) {
        self.queue = None;
        ks.unwatch(&mut self.watch);
    }

    /// Removes the client's watches and its blocked command from the keyspace.
    pub(super) fn release(&mut self, ks: &mut Keyspace) {
        self.discard(ks);
        if let Some(blocked) = self.blocked.take() {
            blocked.abandon(ks);
        }
    }
}

impl Queue {
    pub(super) fn push(&mut self, entry: &'static Entry, argv: &[&[u8]]) {
        if !self.aborted {
            self.bytes +=
                argv.iter().map(|word| size_of::<Box<[u8]>>() + word.len()).sum::<usize>();
            self.commands.push((entry, argv.iter().map(|&word| word.into()).collect()));
        }
    }

    pub(super) fn abort(&mut self) {
        *self = Self { aborted: true, ..Self::default() };
    }
}
