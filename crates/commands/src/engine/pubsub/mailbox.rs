//! Push messages for a client, and the limit on how many bytes of them it may leave unread.

use std::sync::Arc;
use std::time::Duration;

use kv::Timestamp;

use crate::engine::{Session, Stats};
use crate::resp::{Protocol, Reply};

/// About the length of a message's header on the wire, without its pattern.
const HEADER_LEN: usize = 17;
/// How many messages an emptied mailbox keeps room for.
const RETAINED: usize = 64;

/// How much output a subscriber or a monitor may leave unread. Past it, the client is closed.
///
/// ```
/// let (mut config, mut settings) = (kv::Config::default(), commands::Settings::default());
/// commands::configure(&mut config, &mut settings, "client-output-buffer-limit", "pubsub 2mb 1mb 5")?;
///
/// let grace = std::time::Duration::from_secs(5);
/// assert_eq!(settings.subscriber_limit, commands::OutputLimit { hard: 2 << 20, soft: 1 << 20, grace });
/// # Ok::<(), commands::SettingError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputLimit {
    /// It is closed at once above this many bytes. 0 means no limit.
    pub hard: usize,
    /// It is closed after staying above this many bytes for `grace`. 0 means no limit.
    pub soft: usize,
    /// How long it may stay above the soft limit.
    pub grace: Duration,
}

impl Default for OutputLimit {
    fn default() -> Self {
        Self { hard: 32 << 20, soft: 8 << 20, grace: Duration::from_secs(60) }
    }
}

/// Decides a message's header, which depends on the client's protocol and so is not in the shared body.
#[derive(Clone, Debug)]
pub(crate) enum MessageKind {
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
    messages: Vec<(MessageKind, Arc<[u8]>)>,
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
        for (kind, body) in self.messages.drain(..) {
            match &kind {
                MessageKind::Status => {}
                MessageKind::PatternMessage(_) => out.push(4),
                _ => out.push(3),
            }
            match kind {
                MessageKind::Message => out.message(b"$7\r\nmessage\r\n", body),
                MessageKind::ShardMessage => out.message(b"$8\r\nsmessage\r\n", body),
                MessageKind::PatternMessage(pattern) => {
                    out.bulk("pmessage");
                    out.bulk(pattern);
                    out.message(b"", body);
                }
                MessageKind::Confirmation => out.message(b"", body),
                MessageKind::Status => out.message(b"+", body),
            }
        }
        self.messages.shrink_to(RETAINED);
        self.bytes = 0;
    }

    /// Resets the soft limit's timer if the client is back under that limit.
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
        kind: MessageKind,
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
        let pattern_len =
            if let MessageKind::PatternMessage(pattern) = &kind { pattern.len() } else { 0 };
        self.mailbox.bytes += HEADER_LEN + pattern_len + body.len();
        self.mailbox.messages.push((kind, body.clone()));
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
