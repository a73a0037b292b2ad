//! The effects of writes to a stream.

use serde::{Deserialize, Serialize};
use stream_log::{Counters, EntryBuf, Id, Position, RefPolicy, TokenCounters, TokenWindow};

use super::Change;

/// What happened to a stream. Times are in milliseconds since the Unix epoch.
///
/// ```
/// use kv::stream::{RefPolicy, StreamChange};
///
/// # let mut db = kv::Keyspace::new();
/// let id = db.stream("events").append([("kind", "login")])?;
/// let change = StreamChange::Delete { id, refs: RefPolicy::KeepRefs }.into();
/// db.apply(kv::Effect::Key { database: db.selected(), key: b"events", change })?;
/// assert!(db.stream("events").is_empty()?);
/// # Ok::<(), kv::Error>(())
/// ```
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
/// to a log. The time that it was last seen is logged at a [checkpoint](crate::Keyspace::checkpoint).
///
/// ```
/// use kv::stream::{GroupChange, Position, StreamChange};
///
/// # let mut db = kv::Keyspace::new();
/// let id = db.stream("events").append([("kind", "login")])?;
/// db.stream("events").group_or_create("audit", Position::START)?.read("ann", 1)?;
///
/// let change = StreamChange::Group { name: b"audit", change: GroupChange::Ack(id) }.into();
/// db.apply(kv::Effect::Key { database: db.selected(), key: b"events", change })?;
/// assert_eq!(db.read().stream("events").group("audit")?.pending_len(), 0);
/// # Ok::<(), kv::Error>(())
/// ```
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
        /// When it last got an entry.
        active_at: Option<u64>,
    },
    /// The consumer of this name was removed, with its pending entries.
    RemoveConsumer(#[serde(with = "serde_bytes")] &'a [u8]),
}

impl From<TokenWindow> for StreamChange<'_> {
    fn from(window: TokenWindow) -> Self {
        Self::TokenWindow { seconds: window.seconds(), tokens: window.tokens() }
    }
}

impl<'a> From<StreamChange<'a>> for Change<'a> {
    fn from(change: StreamChange<'a>) -> Self {
        Self::Stream(change)
    }
}
