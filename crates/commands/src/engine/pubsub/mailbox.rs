//! What a client is sent without asking, and the limit on how much of it may go unread.

use std::sync::Arc;
use std::time::Duration;

use kv::Timestamp;

use crate::engine::{Session, Stats};
use crate::resp::{Protocol, Reply};

/// About the length of a [`Head`] on the wire, without its pattern.
const HEAD_LEN: usize = 17;
/// How many messages an emptied mailbox keeps room for.
const RETAINED: usize = 64;

/// How much output a subscriber or a monitor may leave unread. Past it, the client is closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputLimit {
    /// The bytes that it may never pass, or 0 for no limit.
    pub hard: usize,
    /// The bytes that it may pass for a while, or 0 for no limit.
    pub soft: usize,
    /// How long that while is.
    pub grace: Duration,
}

impl Default for OutputLimit {
    fn default() -> Self {
        Self { hard: 32 << 20, soft: 8 << 20, grace: Duration::from_secs(60) }
    }
}

/// The start of a message. It depends on the client's protocol, so it is not part of the shared body.
#[derive(Clone, Debug)]
pub(crate) enum Head {
    Message,
    PatternMessage(Arc<[u8]>),
    ShardMessage,
    /// The three items that confirm a change of subscriptions.
    Confirmation,
    /// A line of `MONITOR`.
    Status,
}

/// The messages that wait for a client's next batch, or for the end of its current reply.
#[derive(Debug, Default)]
pub(crate) struct Mailbox {
    messages: Vec<(Head, Arc<[u8]>)>,
    bytes: usize,
    over_soft_limit_since: Option<Timestamp>,
}

impl Mailbox {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.messages.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Moves every message to `out`.
    pub(crate) fn deliver(&mut self, out: &mut Reply, protocol: Protocol) {
        out.open_unlimited(protocol);
        for (head, body) in self.messages.drain(..) {
            match &head {
                Head::Status => {}
                Head::PatternMessage(_) => out.push(4),
                _ => out.push(3),
            }
            match head {
                Head::Message => out.message(b"$7\r\nmessage\r\n", body),
                Head::ShardMessage => out.message(b"$8\r\nsmessage\r\n", body),
                Head::PatternMessage(pattern) => {
                    out.bulk("pmessage");
                    out.bulk(pattern);
                    out.message(b"", body);
                }
                Head::Confirmation => out.message(b"", body),
                Head::Status => out.message(b"+", body),
            }
        }
        self.messages.shrink_to(RETAINED);
        self.bytes = 0;
    }

    /// Gives a client that has caught up its whole grace again.
    #[inline]
    pub(crate) fn note_unsent(&mut self, unsent: usize, limit: OutputLimit) {
        if self.bytes + unsent <= limit.soft {
            self.over_soft_limit_since = None;
        }
    }

    /// Whether `unread` bytes are too many, given for how long there have been so many.
    #[inline]
    fn exceeds(&mut self, limit: OutputLimit, unread: usize, now: Timestamp) -> bool {
        let is_over = |limit: usize| limit > 0 && unread > limit;
        if !is_over(limit.soft) {
            self.over_soft_limit_since = None;
            return is_over(limit.hard);
        }
        let since = *self.over_soft_limit_since.get_or_insert(now);
        is_over(limit.hard) || now.saturating_duration_since(since) > limit.grace
    }
}

impl Session {
    /// Queues a message and wakes the client, or closes a client that has too much unread.
    #[inline]
    pub(crate) fn post(
        &mut self,
        head: Head,
        body: &Arc<[u8]>,
        limit: OutputLimit,
        now: Timestamp,
        stats: &mut Stats,
    ) {
        if self.killed || self.closing {
            return;
        }
        if self.mailbox.is_empty() {
            self.waker.wake_by_ref();
        }
        let pattern_len = if let Head::PatternMessage(pattern) = &head { pattern.len() } else { 0 };
        self.mailbox.bytes += HEAD_LEN + pattern_len + body.len();
        self.mailbox.messages.push((head, body.clone()));
        let unread = self.mailbox.bytes + self.traffic.pending_output;
        if self.mailbox.exceeds(limit, unread, now) {
            self.close_for_not_reading(unread, stats);
        }
    }

    #[cold]
    fn close_for_not_reading(&mut self, unread: usize, stats: &mut Stats) {
        tracing::warn!(
            "closing client {}, which has left {unread} bytes of messages unread \
             (client-output-buffer-limit)",
            self.label()
        );
        stats.output_limit_disconnections += 1;
        (self.killed, self.mailbox) = (true, Mailbox::default());
    }
}
