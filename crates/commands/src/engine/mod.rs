//! Clients, and the running of their commands.

mod admission;
mod batch;
mod blocked;
mod host;
mod monitor;
mod pubsub;
mod session;
mod settings;
mod stats;

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::task::Waker;
use std::time::Instant;

pub(crate) use admission::resolve;
pub use batch::Batch;
pub(crate) use blocked::{Blocked, Interruption, Outcome};
pub use host::{Host, LastSave, Storage};
use kv::{Clock, Keyspace, SystemClock};
pub use pubsub::OutputLimit;
pub(crate) use pubsub::{Mailbox, MessageKind, Subscribers, Subscriptions, Topic, matches};
pub use session::{Peer, Traffic};
pub(crate) use session::{Queue, Replies, Session};
pub use settings::Settings;
use slab::Slab;
pub(crate) use stats::{CommandStats, SlowLog, Stats};

use crate::resp::Reply;

/// The event loop's callback for a long script. See [`Engine::interruptible_batch`].
pub(crate) type OnLongScript<'a> = dyn FnMut(&mut Engine, &mut Keyspace, &mut Reply) + 'a;

/// What a server keeps beside its keyspace: sessions, subscriptions, settings and statistics.
///
/// It does no I/O and owns no data. An event loop [opens](Self::open) a client for each
/// connection, runs a [batch](Self::batch) whenever the client has sent something, has been woken
/// or has reached its deadline, and [closes](Self::close) it at the end.
///
/// ```
/// use commands::{Engine, Reply};
///
/// let (mut engine, mut keyspace, mut out) = (Engine::default(), kv::Keyspace::new(), Reply::new());
/// let client = engine.open(None, std::task::Waker::noop().clone()).unwrap();
/// engine.batch(&mut keyspace, &client, &mut out, |batch| batch.execute(&[b"PING"]));
/// assert_eq!(out.as_bytes(), b"+PONG\r\n");
/// engine.close(&mut keyspace, client);
/// ```
#[derive(Debug)]
pub struct Engine {
    pub(crate) settings: Settings,
    pub(crate) host: Box<dyn Host>,
    pub(crate) stats: Stats,
    /// The most bytes of data at the start of any batch or after any write command.
    pub(crate) peak_memory: usize,
    pub(crate) slow_log: SlowLog,
    pub(crate) started_at: Instant,
    /// Random, so that a client can tell that the server has restarted.
    pub(crate) run_id: String,
    pub(crate) tcp_port: u16,
    pub(crate) shutdown_requested: bool,
    /// A script has passed `busy-reply-threshold`, and has yielded to the event loop.
    pub(crate) busy: bool,
    #[cfg(feature = "script")]
    pub(crate) scripts: crate::families::Scripts,
    pub(crate) subscribers: Subscribers,
    /// The slots of the clients that have sent `MONITOR`.
    monitors: BTreeSet<usize>,
    /// When the log last said that memory is full.
    warned_of_memory_at: Option<Instant>,
    /// A session is out of its slot while a batch runs for it.
    sessions: Slab<Option<Box<Session>>>,
    last_id: u64,
    writes: u64,
}

/// An open client of an [`Engine`].
///
/// ```
/// let mut engine = commands::Engine::default();
/// let client: commands::ClientId = engine.open(None, std::task::Waker::noop().clone()).unwrap();
/// assert!(engine.label(&client).starts_with("id=1 "));
/// engine.close(&mut kv::Keyspace::new(), client); // This consumes it, so it cannot be used again.
/// ```
#[derive(Debug, PartialEq, Eq)]
pub struct ClientId(usize);

/// Whether a client's next command can run.
///
/// ```
/// # use commands::{Engine, Reply, Status};
/// # let (mut engine, mut keyspace, mut out) = (Engine::default(), kv::Keyspace::new(), Reply::new());
/// # let client = engine.open(None, std::task::Waker::noop().clone()).unwrap();
/// let status = engine.batch(&mut keyspace, &client, &mut out, |batch| {
///     batch.execute(&[b"BLPOP", b"jobs", b"0"]);
/// });
/// assert_eq!(status, Status::Blocked { deadline: None });
///
/// keyspace.list("jobs").push_many(kv::list::End::Back, ["resize"])?; // This wakes the waker.
/// assert_eq!(engine.batch(&mut keyspace, &client, &mut out, |_| {}), Status::Ready);
/// assert_eq!(out.as_bytes(), b"*2\r\n$4\r\njobs\r\n$6\r\nresize\r\n");
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It can.
    Ready,
    /// The last one is waiting for data. Run a batch when the client's waker is woken, or at the
    /// deadline.
    Blocked {
        /// When the wait times out.
        deadline: Option<Instant>,
    },
    /// Send the replies written so far, then close the connection.
    Closing,
    /// Close the connection now.
    Killed,
}

impl Engine {
    /// An engine with no clients.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            host: Box::new(()),
            stats: Stats::default(),
            peak_memory: 0,
            slow_log: SlowLog::default(),
            started_at: Instant::now(),
            run_id: (0..5)
                .map(|_| format!("{:08x}", RandomState::new().hash_one(()) as u32))
                .collect(),
            tcp_port: 0,
            shutdown_requested: false,
            busy: false,
            #[cfg(feature = "script")]
            scripts: Default::default(),
            subscribers: Subscribers::default(),
            monitors: BTreeSet::new(),
            warned_of_memory_at: None,
            sessions: Slab::new(),
            last_id: 0,
            writes: 0,
        }
    }

    /// Lets commands use `host` for I/O.
    #[must_use]
    pub fn with_host(mut self, host: impl Host + 'static) -> Self {
        self.settings.sync_policy = host.storage().map(Storage::sync_policy);
        Self { host: Box::new(host), ..self }
    }

    /// Sets the port that `INFO` reports.
    #[must_use]
    pub fn with_tcp_port(self, tcp_port: u16) -> Self {
        Self { tcp_port, ..self }
    }

    /// The settings, as `CONFIG SET` has left them.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether a client has sent `SHUTDOWN`.
    pub fn shutdown_requested(&self) -> bool {
        self.shutdown_requested
    }

    /// Whether a script has run past [`Settings::busy_threshold`], so that other clients get `BUSY`.
    /// It is true only in the callback of an [interruptible batch](Self::interruptible_batch).
    pub fn is_busy(&self) -> bool {
        self.busy
    }

    /// Does what `SHUTDOWN` does, so that a script which is running gives up.
    pub fn request_shutdown(&mut self) {
        self.shutdown_requested = true;
    }

    /// How many write commands have run or been served after a wait. If a [batch](Self::batch) raises
    /// this, send its replies only once the keyspace has [committed](Keyspace::commit), even if
    /// they say that nothing had to change.
    pub fn writes(&self) -> u64 {
        self.writes
    }

    /// Adds a client, unless there are [too many](Settings::max_clients). `waker` is woken when
    /// something other than its own input calls for a batch.
    pub fn open(&mut self, peer: Option<Peer>, waker: Waker) -> Option<ClientId> {
        if self.sessions.len() >= self.settings.max_clients {
            self.stats.rejected_connections += 1;
            return None;
        }
        self.stats.connections += 1;
        self.last_id += 1;
        let mut session =
            Session::new(self.last_id, self.sessions.vacant_key(), peer, waker, SystemClock.now());
        session.authenticated = self.settings.password.is_none();
        tracing::debug!("accepted client {}", session.label());
        Some(ClientId(self.sessions.insert(Some(Box::new(session)))))
    }

    /// Removes a client, with its transaction, watches, wait and subscriptions.
    pub fn close(&mut self, ks: &mut Keyspace, client: ClientId) {
        if let Some(Some(mut session)) = self.sessions.try_remove(client.0) {
            tracing::debug!("closed client {}", session.label());
            session.release(ks);
            self.stop_listening(&mut session);
        }
    }

    /// Lets `work` run commands of `client` on one reading of the clock, and returns the client's
    /// status after them. Replies are added to `out`; first come the messages that have been
    /// sent to it, and the reply of a wait that has ended.
    pub fn batch(
        &mut self,
        ks: &mut Keyspace,
        client: &ClientId,
        out: &mut Reply,
        work: impl FnOnce(&mut Batch<'_>),
    ) -> Status {
        self.interruptible_batch(ks, client, out, |_, _, _| {}, work)
    }

    /// [`batch`](Self::batch), for an event loop. Once a script has run for
    /// [`Settings::busy_threshold`] or five seconds, whichever is less, it calls `on_long_script`
    /// about every millisecond. That gets `out`, and must not write to it or clear it.
    ///
    /// The callback should [commit](Keyspace::commit_earlier) and send the replies of earlier batches,
    /// and [pass on](Self::request_shutdown) a request to stop. If the engine [is busy](Self::is_busy),
    /// it should also run batches for other clients, so that they get `BUSY` and can stop the script.
    pub fn interruptible_batch(
        &mut self,
        ks: &mut Keyspace,
        client: &ClientId,
        out: &mut Reply,
        mut on_long_script: impl FnMut(&mut Self, &mut Keyspace, &mut Reply),
        work: impl FnOnce(&mut Batch<'_>),
    ) -> Status {
        let Some(mut session) = self.sessions.get_mut(client.0).and_then(Option::take) else {
            return Status::Killed;
        };
        let was_touching = ks.set_touching(!session.no_touch);
        ks.hold_time(|ks| {
            ks.in_database(session.database, |ks| {
                // As in Redis, a command is refused for memory by its flags, before it starts.
                ks.overcommit(|ks| {
                    let mut batch = Batch::start(self, ks, &mut session, out, &mut on_long_script);
                    work(&mut batch);
                    batch.finish();
                });
            });
        });
        ks.set_touching(was_touching);
        let status = session.status();
        self.sessions[client.0] = Some(session);
        status
    }

    /// Notes a client's traffic so far, for `INFO` and `CLIENT LIST`.
    pub fn record_traffic(&mut self, client: &ClientId, traffic: Traffic) {
        if let Some(Some(session)) = self.sessions.get_mut(client.0) {
            self.stats.received += traffic.received.saturating_sub(session.traffic.received);
            self.stats.sent += traffic.sent.saturating_sub(session.traffic.sent);
            session.traffic = traffic;
            session.mailbox.note_unsent(traffic.pending_output, self.settings.subscriber_limit);
        }
    }

    /// The ID and address of `client`, for log messages.
    pub fn label(&self, client: &ClientId) -> String {
        self.sessions
            .get(client.0)
            .and_then(Option::as_deref)
            .map(Session::label)
            .unwrap_or_default()
    }

    pub(crate) fn add_monitor(&mut self, session: &mut Session) {
        session.is_monitor = true;
        self.monitors.insert(session.slot);
    }

    /// Ends a client's subscriptions and its `MONITOR`.
    pub(crate) fn stop_listening(&mut self, session: &mut Session) {
        self.subscribers.remove_all(session);
        session.is_monitor = false;
        self.monitors.remove(&session.slot);
    }

    /// Closes the other clients for which `selected` is true, and counts them.
    pub(crate) fn kill(&mut self, ks: &mut Keyspace, selected: impl Fn(&Session) -> bool) -> usize {
        let slots = Vec::from_iter(self.others().filter(|s| selected(s)).map(|s| s.slot));
        for &slot in &slots {
            let Some(mut session) = self.sessions[slot].take() else { continue };
            session.killed = true;
            session.release(ks);
            self.stop_listening(&mut session);
            session.waker.wake_by_ref();
            self.sessions[slot] = Some(session);
        }
        slots.len()
    }

    /// Every session but the one that is running a batch.
    pub(crate) fn others(&self) -> impl Iterator<Item = &Session> {
        self.sessions.iter().filter_map(|(_, session)| session.as_deref()).filter(|s| !s.killed)
    }

    pub(crate) fn others_mut(&mut self) -> impl Iterator<Item = &mut Session> {
        self.sessions
            .iter_mut()
            .filter_map(|(_, session)| session.as_deref_mut())
            .filter(|s| !s.killed)
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new(Settings::default())
    }
}
