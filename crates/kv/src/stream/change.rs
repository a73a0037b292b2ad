//! The effects of writes to a stream, and their replay.

use serde::{Deserialize, Serialize};
use stream_log::{GroupMut, TokenCounters};

use super::{
    Counters, EntryBuf, Id, Pending, Position, RefPolicy, Stream, Token, TokenWindow, Trim,
};
use crate::database::Key;
use crate::{Change, DatabaseId, Keyspace, Result, ValueRef};

/// What happened to a stream. Times are in milliseconds since the Unix epoch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum StreamChange<'a> {
    /// This entry was appended.
    Append(EntryBuf),
    /// An entry, or what was still pending of it, was deleted.
    Delete {
        /// The entry.
        id: Id,
        /// What that did to the groups.
        refs: RefPolicy,
    },
    /// The oldest entries were removed.
    Trim {
        /// How many entries were left.
        len: usize,
        /// What that did to the groups, and which entries it spared.
        refs: RefPolicy,
    },
    /// The stream has these counters now.
    Counters(Counters),
    /// A group was added.
    CreateGroup {
        /// Its name.
        #[serde(with = "serde_bytes")]
        name: &'a [u8],
        /// Where it starts.
        position: Position,
    },
    /// The group of this name was removed.
    RemoveGroup(#[serde(with = "serde_bytes")] &'a [u8]),
    /// A group changed.
    Group {
        /// Its name.
        #[serde(with = "serde_bytes")]
        name: &'a [u8],
        /// What happened to it.
        #[serde(borrow)]
        change: GroupChange<'a>,
    },
    /// A producer's token was remembered.
    Token {
        /// The producer.
        #[serde(with = "serde_bytes")]
        producer: &'a [u8],
        /// The token.
        #[serde(with = "serde_bytes")]
        token: &'a [u8],
        /// The entry that it stands for.
        id: Id,
    },
    /// The tokens that had expired by this time were freed.
    ExpireTokens(u64),
    /// The stream has this [`TokenWindow`] now.
    TokenWindow {
        /// How long a token is remembered.
        seconds: u64,
        /// How many of a producer's are.
        tokens: u64,
    },
    /// The stream has these counts of tokens now.
    TokenCounters(TokenCounters),
}

/// What happened to a consumer group.
///
/// A read or claim that finds nothing has no effect, so an idle consumer's polling writes nothing
/// to a log. The time that it was last seen is logged at a [checkpoint](Keyspace::checkpoint).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum GroupChange<'a> {
    /// The group was moved here.
    Position(Position),
    /// The group's next entries were delivered.
    Read {
        /// To whom.
        #[serde(with = "serde_bytes")]
        consumer: &'a [u8],
        /// How many.
        count: usize,
        /// When.
        at: u64,
        /// Whether they did not become pending.
        no_ack: bool,
    },
    /// An entry is now pending like this.
    Pending {
        /// The entry.
        id: Id,
        /// Who holds it, unless it is released.
        #[serde(borrow, with = "serde_bytes")]
        consumer: Option<&'a [u8]>,
        /// When it was last delivered.
        delivered_at: u64,
        /// How often it has been delivered.
        deliveries: u64,
    },
    /// This entry is no longer pending.
    Ack(Id),
    /// A consumer was added, or has these times now.
    Consumer {
        /// Its name.
        #[serde(with = "serde_bytes")]
        name: &'a [u8],
        /// When it last read or claimed.
        seen_at: u64,
        /// When it last took on an entry.
        active_at: Option<u64>,
    },
    /// The consumer of this name was removed, with its pending entries.
    RemoveConsumer(#[serde(with = "serde_bytes")] &'a [u8]),
}

impl<'a> From<StreamChange<'a>> for Change<'a> {
    fn from(change: StreamChange<'a>) -> Self {
        Self::Stream(change)
    }
}

impl From<TokenWindow> for StreamChange<'_> {
    fn from(window: TokenWindow) -> Self {
        Self::TokenWindow { seconds: window.seconds(), tokens: window.tokens() }
    }
}

/// Logs the times of each consumer that has been seen since it last took on an entry.
pub(crate) fn record_polls(keyspace: &mut Keyspace) {
    for database in DatabaseId::all() {
        for entry in keyspace.databases[database.index()].entries.iter() {
            let ValueRef::Stream(stream) = entry.get() else { continue };
            for (group_name, group) in stream.groups() {
                for consumer in group.consumers().filter(|it| it.active_at() != Some(it.seen_at()))
                {
                    let (name, seen_at) = (consumer.name(), consumer.seen_at());
                    let change =
                        GroupChange::Consumer { name, seen_at, active_at: consumer.active_at() };
                    keyspace.journal.record_change(database, entry.key(), || {
                        StreamChange::Group { name: group_name, change }.into()
                    });
                }
            }
        }
    }
}

impl StreamChange<'_> {
    pub(crate) fn apply(self, keyspace: &mut Keyspace, key: Key<'_>) -> Result<()> {
        keyspace.write(key, |stream: &mut Stream, edit| {
            self.apply_to(stream)?;
            edit.record(|| self);
            Ok(())
        })
    }

    fn apply_to(&self, stream: &mut Stream) -> Result<(), stream_log::Error> {
        match *self {
            Self::Append(ref entry) => _ = stream.append(entry.id(), entry.fields())?,
            Self::Delete { id, refs } => _ = stream.delete_with(id, refs),
            Self::Trim { len, refs } => _ = stream.trim(Trim::max_len(len).refs(refs)),
            Self::Counters(counters) => stream.set_counters(counters)?,
            Self::CreateGroup { name, position } => _ = stream.create_group(name, position)?,
            Self::RemoveGroup(name) => _ = stream.remove_group(name),
            Self::Group { name, change } => change.apply_to(stream.group_mut(name)?),
            Self::Token { producer, token, id } => {
                stream.restore_token(Token { producer, token, id })
            }
            Self::ExpireTokens(now) => stream.expire_tokens(now),
            Self::TokenWindow { seconds, tokens } => {
                let window = TokenWindow::default().with_seconds(seconds)?.with_tokens(tokens)?;
                stream.set_token_window(window);
            }
            Self::TokenCounters(counters) => stream.set_token_counters(counters),
        }
        Ok(())
    }
}

impl GroupChange<'_> {
    fn apply_to(self, mut group: GroupMut<'_>) {
        match self {
            Self::Position(position) => group.set_position(position),
            Self::Read { consumer, count, at, no_ack: false } => {
                _ = group.read(consumer, count, at)
            }
            Self::Read { consumer, count, at, .. } => _ = group.read_no_ack(consumer, count, at),
            Self::Pending { id, consumer, delivered_at, deliveries } => {
                group.restore_pending(Pending { id, consumer, delivered_at, deliveries });
            }
            Self::Ack(id) => _ = group.ack(id),
            Self::Consumer { name, seen_at, active_at } => {
                group.restore_consumer(name, seen_at, active_at);
            }
            Self::RemoveConsumer(name) => _ = group.remove_consumer(name),
        }
    }
}
