//! Which connection runs when.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, ErrorKind, Write};
use std::net::SocketAddr;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use commands::{Engine, Peer, Reply};
use kv::{Db, Keyspace};
use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};
use slab::Slab;
use socket2::{Domain, SockRef, Socket, TcpKeepalive, Type};

use crate::connection::Connection;
use crate::signal::{Signals, Stopper};

/// Every other token is a connection's index.
const LISTENER: Token = Token(usize::MAX);
const SIGNALS: Token = Token(usize::MAX - 1);

/// The most that one read takes.
const READ_SIZE: usize = 128 << 10;
/// A turn takes no more clients once it has reached either of these.
const TURN_OUTPUT: usize = 512 << 10;
const TURN_TIME: Duration = Duration::from_millis(2);
const ACCEPTS_PER_TURN: usize = 256;
/// How long to leave the listener alone after the process has run out of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// How often to ask whether the log has stored the writes whose replies are held.
const HOLD_PAUSE: Duration = Duration::from_millis(20);
/// After this much silence, TCP checks that the client's machine is still there.
const KEEPALIVE: Duration = Duration::from_secs(300);

pub(crate) struct EventLoop {
    poll: Poll,
    listener: TcpListener,
    /// When to accept next, if there may be connections to accept.
    accept_at: Option<Instant>,
    signals: Arc<Signals>,
    engine: Engine,
    connections: Slab<Connection>,
    /// The connections that have something to do, first come first served.
    queue: VecDeque<usize>,
    deadlines: BTreeSet<(Instant, usize)>,
    scratch: Box<[u8]>,
    replies: Reply,
    ran: Vec<Ran>,
    /// When to look at the log again, if any connection's replies are held.
    release_at: Option<Instant>,
}

/// A connection that ran in this turn.
struct Ran {
    index: usize,
    /// Its part of the turn's replies.
    replies: Range<usize>,
    /// It ran a write command, or one that it had waited in was served.
    wrote: bool,
}

/// A socket on `address` that takes no connections yet.
pub(crate) fn bind(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    // On Windows this would let another process take the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    Ok(socket)
}

pub(crate) fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = bind(address)?;
    socket.listen(4096)?;
    Ok(TcpListener::from_std(socket.into()))
}

impl EventLoop {
    pub(crate) fn new(mut listener: TcpListener, engine: Engine) -> io::Result<Self> {
        let poll = Poll::new()?;
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
        Ok(Self {
            signals: Signals::new(mio::Waker::new(poll.registry(), SIGNALS)?),
            poll,
            listener,
            accept_at: None,
            engine,
            connections: Slab::new(),
            queue: VecDeque::new(),
            deadlines: BTreeSet::new(),
            scratch: vec![0; READ_SIZE].into(),
            replies: Reply::new(),
            ran: Vec::new(),
            release_at: None,
        })
    }

    pub(crate) fn stopper(&self) -> Stopper {
        Stopper(self.signals.clone())
    }

    pub(crate) fn run(mut self, db: &Db) -> io::Result<()> {
        let mut events = Events::with_capacity(1024);
        let mut result = Ok(());
        while result.is_ok() && !self.signals.is_stopped() && !self.engine.shutdown_requested() {
            result = self.wait(&mut events, db);
            if !self.queue.is_empty() {
                self.turn(db);
            }
        }
        let mut ks = db.lock();
        self.connections.drain().for_each(|connection| connection.close(&mut ks, &mut self.engine));
        result
    }

    /// Sleeps until there is something to do, and queues it.
    fn wait(&mut self, events: &mut Events, db: &Db) -> io::Result<()> {
        let alarm = self
            .deadlines
            .first()
            .map(|&(deadline, _)| deadline)
            .into_iter()
            .chain(self.accept_at)
            .chain(self.release_at)
            .min();
        let timeout = match self.queue.is_empty() {
            true => alarm.map(|alarm| alarm.saturating_duration_since(Instant::now())),
            false => Some(Duration::ZERO),
        };
        match self.poll.poll(events, timeout) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            other => other?,
        }

        for event in &*events {
            match event.token() {
                LISTENER => self.accept(),
                SIGNALS => {
                    self.signals.take_woken().into_iter().for_each(|index| self.schedule(index))
                }
                Token(index) => {
                    let Some(connection) = self.connections.get_mut(index) else { continue };
                    connection.note(event);
                    // At once, so that nothing in this turn is handed to a client that has gone.
                    if connection.has_deserted() {
                        self.close(index, db)
                    } else {
                        self.schedule(index)
                    }
                }
            }
        }

        if alarm.is_some() {
            let now = Instant::now();
            while let Some(&(_, index)) =
                self.deadlines.first().filter(|(deadline, _)| *deadline <= now)
            {
                self.deadlines.pop_first();
                self.schedule(index);
            }
            if self.accept_at.is_some_and(|at| at <= now) {
                self.accept();
            }
            if self.release_at.is_some_and(|at| at <= now) {
                self.release(db);
            }
        }
        Ok(())
    }

    /// Runs queued connections under one lock and one commit, and then sends their replies.
    ///
    /// A write that the log has kept but not stored is neither done nor refused, so its reply is held.
    fn turn(&mut self, db: &Db) {
        let mut ks = db.lock();
        // The commit that follows says more: a wait may have been served in an earlier turn.
        let _ = ks.batch(|ks| self.run_queued(ks));
        let is_stored = ks.commit().is_ok();
        drop(ks);
        let mut ran = std::mem::take(&mut self.ran);
        for Ran { index, replies, wrote } in ran.drain(..) {
            let connection = &mut self.connections[index];
            if wrote && !is_stored {
                connection.hold();
                self.release_at.get_or_insert_with(Instant::now);
            }
            connection.send(&mut self.engine, &self.replies.as_bytes()[replies]);
            self.deadlines.extend(connection.deadline().map(|deadline| (deadline, index)));
            if connection.is_finished() {
                self.close(index, db);
            } else if connection.has_work() {
                self.schedule(index);
            }
        }
        self.ran = ran;
        self.replies.clear();
    }

    fn run_queued(&mut self, ks: &mut Keyspace) {
        let mut took = Duration::ZERO;
        while took < TURN_TIME
            && self.replies.len() < TURN_OUTPUT
            && !self.engine.shutdown_requested()
        {
            let Some(index) = self.queue.pop_front() else { break };
            let connection = &mut self.connections[index];
            connection.scheduled = false;
            if let Some(deadline) = connection.deadline() {
                self.deadlines.remove(&(deadline, index));
            }
            let (start, writes) = (self.replies.len(), self.engine.writes());
            took += connection.run(ks, &mut self.engine, &mut self.scratch, &mut self.replies);
            let (replies, wrote) = (start..self.replies.len(), self.engine.writes() != writes);
            self.ran.push(Ran { index, replies, wrote });
        }
    }

    /// Sends the held replies if the log has caught up, and drops their clients if it never will.
    fn release(&mut self, db: &Db) {
        let end_hold = match db.lock().commit() {
            Err(kv::Error::Unstored(_)) => {
                self.release_at = Some(Instant::now() + HOLD_PAUSE);
                return;
            }
            Err(_) => Connection::kill,
            Ok(()) => Connection::release,
        };
        self.release_at = None;
        let held = self.connections.iter().filter(|(_, connection)| connection.is_held());
        for index in Vec::from_iter(held.map(|(index, _)| index)) {
            end_hold(&mut self.connections[index]);
            self.schedule(index);
        }
    }

    fn schedule(&mut self, index: usize) {
        if let Some(connection) = self.connections.get_mut(index).filter(|c| !c.scheduled) {
            connection.scheduled = true;
            self.queue.push_back(index);
        }
    }

    fn close(&mut self, index: usize, db: &Db) {
        let connection = self.connections.remove(index);
        if connection.scheduled {
            self.queue.retain(|&queued| queued != index);
        }
        if let Some(deadline) = connection.deadline() {
            self.deadlines.remove(&(deadline, index));
        }
        connection.close(&mut db.lock(), &mut self.engine);
    }

    fn accept(&mut self) {
        self.accept_at = Some(Instant::now());
        for _ in 0..ACCEPTS_PER_TURN {
            match self.listener.accept() {
                // A socket that fails this early has been reset, and is simply dropped.
                Ok((socket, remote)) => drop(self.admit(socket, remote)),
                Err(error) => {
                    let is_drained = error.kind() == ErrorKind::WouldBlock;
                    self.accept_at = (!is_drained).then(|| Instant::now() + ACCEPT_PAUSE);
                    return;
                }
            }
        }
    }

    fn admit(&mut self, mut socket: TcpStream, remote: SocketAddr) -> io::Result<()> {
        let (slot, local) = (self.connections.vacant_entry(), socket.local_addr()?);
        socket.set_nodelay(true)?;
        SockRef::from(&socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
        self.poll.registry().register(
            &mut socket,
            Token(slot.key()),
            Interest::READABLE | Interest::WRITABLE,
        )?;
        match self.engine.open(Some(Peer::new(remote, local)), self.signals.waker(slot.key())) {
            Some(client) => {
                slot.insert(Connection::new(socket, client));
                Ok(())
            }
            None => socket.write_all(b"-ERR max number of clients reached\r\n"),
        }
    }
}
