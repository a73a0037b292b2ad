//! The state of one client.

use std::net::SocketAddr;
use std::sync::Arc;
use std::task::Waker;

use kv::{DatabaseId, Keyspace, Timestamp, Watch};

use super::{Blocked, Status};
use crate::resp::Protocol;
use crate::table::Entry;

/// The two ends of a client's connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Peer {
    /// The client's end.
    pub remote: SocketAddr,
    /// The server's end.
    pub local: SocketAddr,
}

impl Peer {
    /// A connection from `remote` to `local`.
    pub const fn new(remote: SocketAddr, local: SocketAddr) -> Self {
        Self { remote, local }
    }
}

#[derive(Debug)]
pub(crate) struct Session {
    /// What `CLIENT ID` reports. Never reused.
    pub(crate) id: u64,
    pub(crate) peer: Option<Peer>,
    /// Tells the event loop to run a batch for this client, though it has sent nothing.
    pub(crate) waker: Waker,
    pub(crate) protocol: Protocol,
    pub(crate) database: DatabaseId,
    pub(crate) authenticated: bool,
    pub(crate) replies: Replies,
    pub(crate) queue: Option<Queue>,
    pub(crate) watch: Watch,
    pub(crate) blocked: Option<Blocked>,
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
    pub(crate) spoiled: bool,
}

impl Session {
    pub(super) fn new(id: u64, peer: Option<Peer>, waker: Waker, now: Timestamp) -> Self {
        Self {
            id,
            peer,
            waker,
            protocol: Protocol::Resp2,
            database: DatabaseId::default(),
            authenticated: false,
            replies: Replies::On,
            queue: None,
            watch: Watch::new(),
            blocked: None,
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

    /// Forgets the queued commands and the watched keys.
    pub(crate) fn discard(&mut self, ks: &mut Keyspace) {
        self.queue = None;
        ks.unwatch(&mut self.watch);
    }

    /// Lets go of all that the client has in the keyspace.
    pub(crate) fn release(&mut self, ks: &mut Keyspace) {
        self.discard(ks);
        if let Some(blocked) = self.blocked.take() {
            blocked.abandon(ks);
        }
    }
}

impl Queue {
    pub(super) fn push(&mut self, entry: &'static Entry, argv: &[&[u8]]) {
        if !self.spoiled {
            self.bytes +=
                argv.iter().map(|word| size_of::<Box<[u8]>>() + word.len()).sum::<usize>();
            self.commands.push((entry, argv.iter().map(|&word| word.into()).collect()));
        }
    }

    pub(super) fn spoil(&mut self) {
        *self = Self { spoiled: true, ..Self::default() };
    }
}
