//! The event loop, which decides which connection runs when.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use commands::{Engine, Peer, Reply};
use kv::{Db, Keyspace};
use mio::event::Event;
use mio::{Events, Interest, Poll, Token};
use slab::Slab;

use crate::connection::Connection;
use crate::signal::{Signals, Stopper};
use crate::socket::{Listener, Stream};

/// Every other token is a connection's index.
const LISTENERS: Token = Token(usize::MAX);
const SIGNALS: Token = Token(usize::MAX - 1);

/// The most that one read takes.
const READ_SIZE: usize = 128 << 10;
/// A turn takes no more clients once it has reached either of these.
const TURN_OUTPUT: usize = 512 << 10;
const TURN_TIME: Duration = Duration::from_millis(2);
const ACCEPTS_PER_TURN: usize = 256;
/// How long to stop accepting after the process has run out of descriptors.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(50);
/// How often to ask whether the log has stored the writes whose replies are held.
const COMMIT_RETRY_INTERVAL: Duration = Duration::from_millis(20);
/// The least time between two warnings about refused connections.
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct EventLoop {
    poll: Poll,
    listeners: Vec<Listener>,
    /// When to accept next, if there may be connections to accept.
    accept_at: Option<Instant>,
    signals: Arc<Signals>,
    warned_at: Option<Instant>,
    /// A connection is out of its slot while it runs.
    connections: Slab<Option<Box<Connection>>>,
    /// Events for a connection that came while it was running a script.
    deferred: Vec<Event>,
    /// The connections that have something to do, first come first served.
    queue: VecDeque<usize>,
    deadlines: BTreeSet<(Instant, usize)>,
    /// The replies that are still in the shared buffer, in order.
    unsent: VecDeque<UnsentReplies>,
    /// When to look at the log again, if any connection's replies are held.
    release_at: Option<Instant>,
}

/// The replies of a connection that ran in this turn.
struct UnsentReplies {
    index: usize,
    /// Its part of the turn's replies.
    replies: Range<usize>,
    /// They acknowledge a write: a write command ran, or a blocked one was served.
    wrote: bool,
}

/// The buffers that all connections share.
struct Buffers {
    input: Box<[u8]>,
    replies: Reply,
}

impl Buffers {
    fn new() -> Self {
        Self { input: vec![0; READ_SIZE].into(), replies: Reply::new().sharing() }
    }
}

impl EventLoop {
    pub(crate) fn new(mut listeners: Vec<Listener>) -> io::Result<Self> {
        let poll = Poll::new()?;
        for listener in &mut listeners {
            poll.registry().register(listener.source(), LISTENERS, Interest::READABLE)?;
        }
        Ok(Self {
            signals: Signals::new(mio::Waker::new(poll.registry(), SIGNALS)?),
            poll,
            listeners,
            accept_at: None,
            warned_at: None,
            connections: Slab::new(),
            deferred: Vec::new(),
            queue: VecDeque::new(),
            deadlines: BTreeSet::new(),
            unsent: VecDeque::new(),
            release_at: None,
        })
    }

    pub(crate) fn stopper(&self) -> Stopper {
        Stopper(self.signals.clone())
    }

    pub(crate) fn run(mut self, db: &Db, engine: &mut Engine) -> io::Result<()> {
        let (mut events, mut buffers) = (Events::with_capacity(1024), Buffers::new());
        let mut result = Ok(());
        while result.is_ok() && !self.signals.is_stopped() && !engine.shutdown_requested() {
            result = self.wait(&mut events, db, engine);
            if !self.queue.is_empty() {
                self.turn(db, engine, &mut buffers);
            }
        }
        let mut ks = db.lock();
        self.connections.drain().flatten().for_each(|connection| connection.close(&mut ks, engine));
        drop(ks.unlock());
        result
    }

    /// Sleeps until there is something to do, and queues it.
    fn wait(&mut self, events: &mut Events, db: &Db, engine: &mut Engine) -> io::Result<()> {
        let wake_at = self
            .deadlines
            .first()
            .map(|&(deadline, _)| deadline)
            .into_iter()
            .chain(self.accept_at)
            .chain(self.release_at)
            .min();
        let timeout = match self.queue.is_empty() && self.deferred.is_empty() {
            true => wake_at.map(|wake_at| wake_at.saturating_duration_since(Instant::now())),
            false => Some(Duration::ZERO),
        };
        match self.poll.poll(events, timeout) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            other => other?,
        }

        // The listeners come last, so that no index is reused while it may still have an event.
        let (mut has_new_connections, mut has_signals) = (false, false);
        for event in std::mem::take(&mut self.deferred).iter().chain(&*events) {
            match event.token() {
                LISTENERS => has_new_connections = true,
                SIGNALS => has_signals = true,
                Token(index) => {
                    let Some(connection) = self.connection(index) else { continue };
                    connection.record_event(event);
                    // At once, so that nothing in this turn is handed to a client that has gone.
                    if connection.hung_up_while_blocked() {
                        self.lock_and_close(index, db, engine)
                    } else {
                        self.schedule(index)
                    }
                }
            }
        }

        // Subscribers run after this turn's publishers, so that one write takes their messages too.
        if has_signals {
            self.schedule_woken();
        }
        if has_new_connections {
            self.accept(engine);
        }
        if wake_at.is_some() {
            let now = Instant::now();
            while let Some(&(_, index)) =
                self.deadlines.first().filter(|(deadline, _)| *deadline <= now)
            {
                self.deadlines.pop_first();
                self.schedule(index);
            }
            if self.accept_at.is_some_and(|at| at <= now) {
                self.accept(engine);
            }
            if self.release_at.is_some_and(|at| at <= now) {
                self.release(db);
            }
        }
        Ok(())
    }

    /// Runs queued connections under one lock and one commit, waits for its sync without the lock,
    /// and then sends their replies.
    ///
    /// If the log cannot store a write yet, as on a full disk, its reply is held until it has.
    fn turn(&mut self, db: &Db, engine: &mut Engine, buffers: &mut Buffers) {
        let mut ks = db.lock();
        // The result of `unlock` is used instead. It also covers a blocked command that was served
        // in an earlier turn, and is acknowledged in this one.
        let _ = ks.batch(|ks| self.run_queued(ks, engine, buffers));
        let is_stored = ks.unlock().wait().is_ok();
        while let Some(unsent) = self.unsent.pop_front() {
            if let Some(finished) = self.send(unsent, is_stored, engine, &mut buffers.replies) {
                self.lock_and_close(finished, db, engine);
            }
        }
        buffers.replies.clear();
    }

    fn run_queued(&mut self, ks: &mut Keyspace, engine: &mut Engine, buffers: &mut Buffers) {
        let mut took = Duration::ZERO;
        while took < TURN_TIME
            && buffers.replies.len() < TURN_OUTPUT
            && !engine.shutdown_requested()
        {
            let Some(index) = self.queue.pop_front() else { break };
            took += self.run_connection(index, ks, engine, buffers);
        }
    }

    /// Runs a time slice of a connection's commands, and returns about how long they took.
    fn run_connection(
        &mut self,
        index: usize,
        ks: &mut Keyspace,
        engine: &mut Engine,
        buffers: &mut Buffers,
    ) -> Duration {
        let Buffers { input, replies } = buffers;
        let Some(mut connection) = self.connections[index].take() else { return Duration::ZERO };
        connection.scheduled = false;
        if let Some(deadline) = connection.deadline() {
            self.deadlines.remove(&(deadline, index));
        }
        let (start, writes) = (replies.len(), engine.writes());
        let took = connection.run(ks, engine, input, replies, |engine, ks, replies| {
            self.turn_during_script(ks, engine, replies);
        });
        self.connections[index] = Some(connection);
        let wrote = engine.writes() != writes;
        self.unsent.push_back(UnsentReplies { index, replies: start..replies.len(), wrote });
        took
    }

    /// Sends a connection's replies, or holds them if they acknowledge a write that is not stored.
    /// Returns its index if it is now to be closed.
    fn send(
        &mut self,
        unsent: UnsentReplies,
        is_stored: bool,
        engine: &mut Engine,
        replies: &mut Reply,
    ) -> Option<usize> {
        let index = unsent.index;
        let connection = self.connections[index].as_deref_mut()?;
        if unsent.wrote && !is_stored {
            connection.hold();
            self.release_at.get_or_insert_with(Instant::now);
        }
        connection.send(engine, replies, unsent.replies);
        self.deadlines.extend(connection.deadline().map(|deadline| (deadline, index)));
        if connection.is_finished() {
            return Some(index);
        }
        if connection.has_work() {
            self.schedule(index);
        }
        None
    }

    /// A turn in the middle of a long script. It commits the writes that came before the script, and
    /// sends the `earlier` replies of the script's turn. If the engine is busy, it then serves the
    /// other clients, without sleeping; the engine refuses whatever would touch the data.
    #[cold]
    fn turn_during_script(&mut self, ks: &mut Keyspace, engine: &mut Engine, earlier: &mut Reply) {
        let is_stored = ks.commit_earlier().is_ok();
        self.send_during_script(is_stored, ks, engine, earlier);
        if self.signals.is_stopped() {
            engine.request_shutdown();
        }
        if !engine.is_busy() {
            return;
        }
        self.poll_during_script(engine);
        let mut buffers = None;
        for index in std::mem::take(&mut self.queue) {
            if !self.connection(index).is_some_and(|c| c.can_run_during_script()) {
                self.queue.push_back(index);
                continue;
            }
            let buffers = buffers.get_or_insert_with(Buffers::new);
            self.run_connection(index, ks, engine, buffers);
            self.send_during_script(is_stored, ks, engine, &mut buffers.replies);
            buffers.replies.clear();
        }
    }

    fn poll_during_script(&mut self, engine: &mut Engine) {
        let mut events = Events::with_capacity(256);
        // If this keeps failing, the loop's own next poll ends the server.
        let _ = self.poll.poll(&mut events, Some(Duration::ZERO));
        for event in &events {
            match (event.token(), self.connection(event.token().0)) {
                (LISTENERS, _) => self.accept(engine),
                (SIGNALS, _) => self.schedule_woken(),
                (Token(index), Some(connection)) => {
                    connection.record_event(event);
                    self.schedule(index);
                }
                (_, None) => self.deferred.push(event.clone()),
            }
        }
    }

    fn send_during_script(
        &mut self,
        is_stored: bool,
        ks: &mut Keyspace,
        engine: &mut Engine,
        replies: &mut Reply,
    ) {
        while let Some(unsent) = self.unsent.pop_front() {
            let Some(finished) = self.send(unsent, is_stored, engine, replies) else { continue };
            if self.connection(finished).is_some_and(|c| c.can_run_during_script()) {
                self.close(finished, ks, engine);
            } else {
                self.schedule(finished);
            }
        }
    }

    /// Sends the held replies if the log has caught up, and drops their clients if it never will.
    fn release(&mut self, db: &Db) {
        let end_hold = match db.lock().unlock().wait() {
            Err(kv::Error::Unstored(_)) => {
                self.release_at = Some(Instant::now() + COMMIT_RETRY_INTERVAL);
                return;
            }
            Err(_) => Connection::kill,
            Ok(()) => Connection::release,
        };
        self.release_at = None;
        for index in Vec::from_iter(self.connections.iter().map(|(index, _)| index)) {
            if let Some(connection) = self.connection(index).filter(|c| c.is_held()) {
                end_hold(connection);
                self.schedule(index);
            }
        }
    }

    fn connection(&mut self, index: usize) -> Option<&mut Connection> {
        self.connections.get_mut(index)?.as_deref_mut()
    }

    fn schedule(&mut self, index: usize) {
        if let Some(connection) = self.connection(index).filter(|c| !c.scheduled) {
            connection.scheduled = true;
            self.queue.push_back(index);
        }
    }

    fn schedule_woken(&mut self) {
        self.signals.take_woken().into_iter().for_each(|index| self.schedule(index));
    }

    /// Closing may put back an item that was popped for the client. No reply depends on that write, so
    /// this does not wait for a sync.
    fn lock_and_close(&mut self, index: usize, db: &Db, engine: &mut Engine) {
        let mut ks = db.lock();
        self.close(index, &mut ks, engine);
        drop(ks.unlock());
    }

    fn close(&mut self, index: usize, ks: &mut Keyspace, engine: &mut Engine) {
        let Some(connection) = self.connections.remove(index) else { return };
        if connection.scheduled {
            self.queue.retain(|&queued| queued != index);
        }
        if let Some(deadline) = connection.deadline() {
            self.deadlines.remove(&(deadline, index));
        }
        // A new connection may have reused the index by the time these events are handled.
        self.deferred.retain(|event| event.token() != Token(index));
        connection.close(ks, engine);
    }

    fn accept(&mut self, engine: &mut Engine) {
        let listeners = 0..self.listeners.len();
        self.accept_at = listeners.filter_map(|listener| self.accept_from(listener, engine)).min();
    }

    /// Takes some of a listener's connections, and says when to come back if more may be waiting.
    fn accept_from(&mut self, listener: usize, engine: &mut Engine) -> Option<Instant> {
        for _ in 0..ACCEPTS_PER_TURN {
            match self.listeners[listener].accept() {
                // A socket that fails this early has been reset, and is simply dropped.
                Ok(Some((socket, peer))) => drop(self.admit(socket, peer, engine)),
                Ok(None) => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return None,
                Err(error) => {
                    self.warn(format_args!("cannot accept connections: {error}"));
                    return Some(Instant::now() + ACCEPT_BACKOFF);
                }
            }
        }
        Some(Instant::now())
    }

    fn admit(&mut self, mut socket: Stream, peer: Peer, engine: &mut Engine) -> io::Result<()> {
        let index = self.connections.vacant_key();
        let interest = Interest::READABLE | Interest::WRITABLE;
        self.poll.registry().register(socket.source(), Token(index), interest)?;
        let Some(client) = engine.open(Some(peer), self.signals.waker(index)) else {
            let max = engine.settings().max_clients;
            self.warn(format_args!("connections are being refused: maxclients is {max}"));
            return socket.write_all(b"-ERR max number of clients reached\r\n");
        };
        self.connections.insert(Some(Box::new(Connection::new(socket, client))));
        Ok(())
    }

    fn warn(&mut self, message: std::fmt::Arguments<'_>) {
        if self.warned_at.is_none_or(|at| at.elapsed() > WARNING_INTERVAL) {
            self.warned_at = Some(Instant::now());
            tracing::warn!("{message}");
        }
    }
}
