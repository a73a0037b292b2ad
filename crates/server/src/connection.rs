//! One client's socket: reading its requests, running a time slice of them, and writing its replies.

use std::io::{self, ErrorKind, Read, Write};
use std::ops::Range;
use std::time::{Duration, Instant};

use commands::{Batch, ClientId, Engine, Parser, Reply, Status, Traffic};
use kv::Keyspace;
use mio::event::Event;

use crate::byte_queue::ByteQueue;
use crate::output::Output;
use crate::socket::Stream;

/// A client's time slice ends at whichever of these it reaches first.
const SLICE_COMMANDS: usize = 1024;
const SLICE_OUTPUT: usize = 256 << 10;
const SLICE_TIME: Duration = Duration::from_millis(1);

/// A client's commands stop running while this much of its output is unread. Its input is still
/// read, since many clients send a whole pipeline before they read any reply.
const MAX_UNREAD_OUTPUT: usize = 16 << 20;
/// A client that has not logged in is closed when its queued input and output together pass this.
const MAX_UNAUTHENTICATED_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub(crate) struct Connection {
    socket: Stream,
    client: ClientId,
    parser: Parser,
    input: ByteQueue,
    output: Output,
    status: Status,
    reading: ReadState,
    /// The last write did not find the socket full, or there has been room since.
    writable: bool,
    /// Its output waits for the log, since it acknowledges a write that is not stored yet.
    held: bool,
    /// `input` may hold whole requests.
    has_requests: bool,
    received: u64,
    sent: u64,
    /// It is in the event loop's queue.
    pub(crate) scheduled: bool,
    /// It is blocked in the engine, even if `status` has since become `Killed`.
    is_blocked: bool,
}

/// What a read would find. Events are edge-triggered, so this has to be remembered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ReadState {
    Nothing,
    Data,
    /// Perhaps some data, and then the end.
    HungUp,
    /// The end has been read.
    Ended,
}

impl Connection {
    pub(crate) fn new(socket: Stream, client: ClientId) -> Self {
        Self {
            socket,
            client,
            parser: Parser::new(),
            input: ByteQueue::default(),
            output: Output::default(),
            status: Status::Ready,
            reading: ReadState::Nothing,
            writable: true,
            held: false,
            has_requests: false,
            received: 0,
            sent: 0,
            scheduled: false,
            is_blocked: false,
        }
    }

    pub(crate) fn record_event(&mut self, event: &Event) {
        self.writable |= event.is_writable() || event.is_write_closed() || event.is_error();
        self.reading = match self.reading {
            ReadState::Ended => ReadState::Ended,
            _ if event.is_read_closed() || event.is_error() => ReadState::HungUp,
            ReadState::Nothing if event.is_readable() => ReadState::Data,
            unchanged => unchanged,
        };
    }

    pub(crate) fn hung_up_while_blocked(&self) -> bool {
        matches!(
            (self.status, self.reading),
            (Status::Blocked { .. }, ReadState::HungUp | ReadState::Ended)
        )
    }

    /// Whether it can run, or be closed, in the middle of another client's script. Closing a blocked
    /// client may put back an item that was popped for it, which the script must not see.
    pub(crate) fn can_run_during_script(&self) -> bool {
        !(self.is_blocked && self.is_finished())
    }

    /// When its wait times out.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        if let Status::Blocked { deadline } = self.status { deadline } else { None }
    }

    /// Whether it could go on without another event.
    pub(crate) fn has_work(&self) -> bool {
        self.can_run() || matches!(self.reading, ReadState::Data | ReadState::HungUp)
    }

    pub(crate) fn is_finished(&self) -> bool {
        match self.status {
            Status::Ready => {
                self.reading == ReadState::Ended && !self.has_requests && self.output.is_empty()
            }
            Status::Closing => self.output.is_empty(),
            Status::Killed => true,
            _ => self.hung_up_while_blocked(),
        }
    }

    fn can_run(&self) -> bool {
        self.has_requests && self.status == Status::Ready && self.output.len() < MAX_UNREAD_OUTPUT
    }

    /// Reads once into `scratch`, runs a time slice of commands with their replies going to
    /// `out`, and returns about how long they took.
    pub(crate) fn run(
        &mut self,
        ks: &mut Keyspace,
        engine: &mut Engine,
        scratch: &mut [u8],
        out: &mut Reply,
        on_long_script: impl FnMut(&mut Engine, &mut Keyspace, &mut Reply),
    ) -> Duration {
        let mut len = self.input.drain_into(scratch);
        // A client with requests still to run is held back by TCP, not buffered.
        if !self.can_run() {
            len += self.read(&mut scratch[len..]);
        }
        let mut fresh = &scratch[..len];
        if self.status == Status::Killed || self.hung_up_while_blocked() {
            return Duration::ZERO;
        }
        if !self.input.is_empty() && self.input.push(std::mem::take(&mut fresh)).is_err() {
            self.kill_because(engine, "there is no memory for its input");
            return Duration::ZERO;
        }

        let (mut took, mut authenticated, mut kept) = (Duration::ZERO, true, Ok(()));
        let Self { client, parser, input, output, has_requests, .. } = self;
        let status = engine.interruptible_batch(ks, client, out, on_long_script, |batch| {
            let bytes = if input.is_empty() { fresh } else { input.as_slice() };
            let mut rest = bytes;
            if output.len() < MAX_UNREAD_OUTPUT {
                *has_requests = run_time_slice(batch, parser, &mut rest);
            }
            let used = bytes.len() - rest.len();
            if input.is_empty() {
                kept = input.push(&fresh[used..]);
            } else {
                input.consume(used);
            }
            (took, authenticated) = (batch.elapsed(), batch.is_authenticated());
        });

        (self.status, self.is_blocked) = (status, matches!(status, Status::Blocked { .. }));
        if self.status == Status::Closing {
            self.input = ByteQueue::default();
        }
        if kept.is_err() {
            self.kill_because(engine, "there is no memory for its input");
        } else if self.input.len() > engine.settings().max_pending_input {
            self.kill_because(engine, "its input has passed client-query-buffer-limit");
        } else if !authenticated && self.input.len() + self.output.len() > MAX_UNAUTHENTICATED_BYTES
        {
            self.kill_because(engine, "it has sent too much without logging in");
        }
        took
    }

    fn read(&mut self, scratch: &mut [u8]) -> usize {
        if matches!(self.reading, ReadState::Nothing | ReadState::Ended) {
            return 0;
        }
        match self.socket.read(scratch) {
            Ok(0) => self.reading = ReadState::Ended,
            Ok(len) => {
                // With epoll and kqueue a short read has emptied the socket, which saves the read
                // that would say so.
                if cfg!(unix) && len < scratch.len() && self.reading == ReadState::Data {
                    self.reading = ReadState::Nothing;
                }
                self.received += len as u64;
                self.has_requests = true;
                return len;
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                self.reading = ReadState::Nothing
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(_) => self.status = Status::Killed,
        }
        0
    }

    /// Writes the queued output and then its `range` of `replies`, and keeps what the socket has no room for.
    pub(crate) fn send(&mut self, engine: &mut Engine, replies: &mut Reply, range: Range<usize>) {
        self.output.take_chunks(replies, range.clone());
        let mut bytes = &replies.as_bytes()[range];
        while self.output.is_empty() && !bytes.is_empty() && self.can_write() {
            let result = self.socket.write(bytes);
            bytes = &bytes[self.record_write(result)..];
        }
        if self.output.push(bytes).is_err() {
            self.kill_because(engine, "there is no memory for its replies");
        }
        while !self.output.is_empty() && self.can_write() {
            let result = self.output.write_to(&mut self.socket);
            self.record_write(result);
        }
        let mut traffic = Traffic::default();
        (traffic.received, traffic.sent) = (self.received, self.sent);
        (traffic.pending_input, traffic.pending_output) = (self.input.len(), self.output.len());
        engine.record_traffic(&self.client, traffic);
    }

    fn can_write(&self) -> bool {
        self.writable && !self.held
    }

    /// Returns how many bytes the write took.
    fn record_write(&mut self, result: io::Result<usize>) -> usize {
        match result {
            Ok(len @ 1..) => {
                self.sent += len as u64;
                return len;
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => self.writable = false,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => (self.writable, self.status) = (false, Status::Killed),
        }
        0
    }

    /// Sends nothing until it is [released](Self::release).
    pub(crate) fn hold(&mut self) {
        self.held = true;
    }

    pub(crate) fn is_held(&self) -> bool {
        self.held
    }

    pub(crate) fn release(&mut self) {
        self.held = false;
    }

    /// Marks it to be closed, with no further reply.
    pub(crate) fn kill(&mut self) {
        self.status = Status::Killed;
    }

    #[cold]
    fn kill_because(&mut self, engine: &Engine, reason: &str) {
        tracing::warn!("closing client {}: {reason}", engine.label(&self.client));
        self.kill();
    }

    pub(crate) fn close(self, ks: &mut Keyspace, engine: &mut Engine) {
        engine.close(ks, self.client);
    }
}

/// Runs requests from the front of `input`, and says whether more may be left.
fn run_time_slice(batch: &mut Batch<'_>, parser: &mut Parser, input: &mut &[u8]) -> bool {
    let output_end = batch.output_len() + SLICE_OUTPUT;
    let mut prefetched = 0;
    for count in 0..SLICE_COMMANDS {
        if input.is_empty()
            || batch.status() != Status::Ready
            || batch.output_len() > output_end
            || batch.elapsed() > SLICE_TIME
        {
            break;
        }
        if count == prefetched {
            prefetched += batch.prefetch(input);
        }
        match parser.parse(input, batch.limits(), |argv| batch.execute(argv)) {
            Ok(Some((len, ()))) => *input = &input[len..],
            Ok(None) => return false,
            Err(error) => batch.reject(error),
        }
    }
    !input.is_empty()
}
