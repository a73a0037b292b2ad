//! Pub/Sub: the subscriptions, and how a message reaches its subscribers.
//!
//! ```text
//! PUBLISH ── encoded once ── Arc ─┬─ mailbox ── wake ── the subscriber's next batch ── Reply
//!                                 └─ mailbox ── ...
//! ```

mod mailbox;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use kv::Pattern;
pub use mailbox::OutputLimit;
pub(crate) use mailbox::{Mailbox, MessageKind};

use super::{Engine, Session};
use crate::context::Context;

/// What a subscription names. Each kind has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    Channel,
    Pattern,
    ShardChannel,
}

/// One `T` for each kind of [`Topic`].
#[derive(Debug, Default)]
pub(crate) struct ByTopic<T>([T; 3]);

/// The names that one client has subscribed to.
pub(crate) type Subscriptions = ByTopic<BTreeSet<Arc<[u8]>>>;

/// For each name that has subscribers, the slots of their sessions.
pub(crate) type Subscribers = ByTopic<BTreeMap<Arc<[u8]>, BTreeSet<usize>>>;

impl<T> Index<Topic> for ByTopic<T> {
    type Output = T;

    fn index(&self, topic: Topic) -> &T {
        &self.0[topic as usize]
    }
}

impl<T> IndexMut<Topic> for ByTopic<T> {
    fn index_mut(&mut self, topic: Topic) -> &mut T {
        &mut self.0[topic as usize]
    }
}

impl Subscriptions {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().all(BTreeSet::is_empty)
    }
}

impl Subscribers {
    pub(crate) fn add(&mut self, session: &mut Session, topic: Topic, name: &[u8]) {
        let known = self[topic].get_key_value(name).map(|(name, _)| name.clone());
        let name = known.unwrap_or_else(|| name.into());
        session.subscriptions[topic].insert(name.clone());
        self[topic].entry(name).or_default().insert(session.slot);
    }

    pub(crate) fn remove(&mut self, session: &mut Session, topic: Topic, name: &[u8]) {
        session.subscriptions[topic].remove(name);
        if let Some(slots) = self[topic].get_mut(name)
            && slots.remove(&session.slot)
            && slots.is_empty()
        {
            self[topic].remove(name);
        }
    }

    pub(crate) fn remove_all(&mut self, session: &mut Session) {
        for topic in [Topic::Channel, Topic::Pattern, Topic::ShardChannel] {
            for name in std::mem::take(&mut session.subscriptions[topic]) {
                self.remove(session, topic, &name);
            }
        }
    }
}

impl Context<'_> {
    /// Sends `message` to those who listen to `channel`, and returns how many subscriptions matched.
    pub(crate) fn publish(&mut self, topic: Topic, channel: &[u8], message: &[u8]) -> usize {
        let (now, own) = (self.ks.now(), &mut *self.session);
        let Engine { subscribers, sessions, settings, stats, .. } = &mut *self.engine;
        let (mut body, mut count) = (None, 0);
        let mut send = |kind: MessageKind, slots: &BTreeSet<usize>| {
            let body = body.get_or_insert_with(|| bulks(&[channel, message]));
            for &slot in slots {
                let session =
                    if slot == own.slot { Some(&mut *own) } else { sessions[slot].as_deref_mut() };
                if let Some(session) = session {
                    session.post(kind.clone(), body, settings.subscriber_limit, now, stats);
                }
            }
            count += slots.len();
        };
        if let Some(slots) = subscribers[topic].get(channel) {
            send(
                if topic == Topic::Channel {
                    MessageKind::Message
                } else {
                    MessageKind::ShardMessage
                },
                slots,
            );
        }
        if topic == Topic::Channel {
            for (pattern, slots) in &subscribers[Topic::Pattern] {
                if matches(pattern, channel) {
                    send(MessageKind::PatternMessage(pattern.clone()), slots);
                }
            }
        }
        count
    }
}

/// Whether `channel` matches `pattern`. As in Redis, not even `*` matches the empty name.
pub(crate) fn matches(pattern: &[u8], channel: &[u8]) -> bool {
    pattern.is_empty() == channel.is_empty() && Pattern::new(pattern).matches(channel)
}

/// Bulk strings, one after another.
fn bulks(strings: &[&[u8]]) -> Arc<[u8]> {
    let mut bytes = Vec::with_capacity(strings.iter().map(|string| string.len() + 16).sum());
    for string in strings {
        let mut digits = itoa::Buffer::new();
        for part in [b"$", digits.format(string.len()).as_bytes(), b"\r\n", string, b"\r\n"] {
            bytes.extend_from_slice(part);
        }
    }
    bytes.into()
}
