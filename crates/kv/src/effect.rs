//! Effects: the outcomes of writes, for a log to store and a keyspace to replay.

use serde::{Deserialize, Serialize};

use crate::database::Key;
use crate::entry::Content;
use crate::{DatabaseId, Keyspace, Result, Timestamp, Value, string};

/// The outcome of a write.
///
/// An effect holds what happened (the absolute deadline, the member that was picked), never what
/// was asked, so [applying](Keyspace::apply) the same effects at any later time, in order,
/// rebuilds the same keyspace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect<'a> {
    /// One key changed.
    Key {
        /// Where the key is.
        database: DatabaseId,
        /// The key.
        key: &'a [u8],
        /// What happened to it.
        change: Change<'a>,
    },
    /// A database lost all of its keys.
    Clear {
        /// The database.
        database: DatabaseId,
    },
    /// Two databases exchanged their contents.
    Swap {
        /// One of them.
        first: DatabaseId,
        /// The other.
        second: DatabaseId,
    },
}

/// What happened to one key. A collection that a change empties is removed with it.
///
/// Stored logs hold its serde form, in which a variant is known by its position. So in this enum
/// and those inside it, new variants go last and none is ever changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Change<'a> {
    /// The key now holds this string.
    Set {
        /// The string.
        #[serde(with = "serde_bytes")]
        text: &'a [u8],
        /// The key's deadline.
        deadline: Option<Timestamp>,
    },
    /// The key now holds this value.
    Put {
        /// The value.
        value: Value,
        /// The key's deadline.
        deadline: Option<Timestamp>,
    },
    /// The key was removed, or expired.
    Remove,
    /// The key has this deadline now.
    Deadline(Option<Timestamp>),
    /// The key's value and deadline went to another key, replacing what that held.
    Move {
        /// The other key's database.
        database: DatabaseId,
        /// The other key.
        #[serde(with = "serde_bytes")]
        key: &'a [u8],
    },
    /// A HyperLogLog sketch changed.
    Sketch(crate::sketch::SketchChange),
    /// Part of a string was written.
    Splice {
        /// Where the bytes start. A gap before them holds zeros.
        offset: usize,
        /// The bytes.
        #[serde(with = "serde_bytes")]
        bytes: &'a [u8],
    },
    /// A field of a hash changed.
    Hash(#[serde(borrow)] crate::hash::HashChange<'a>),
    /// A set gained or lost a member.
    Members(#[serde(borrow)] crate::set::SetChange<'a>),
    /// A sorted set changed.
    SortedSet(#[serde(borrow)] crate::zset::SortedSetChange<'a>),
    /// A list changed.
    List(#[serde(borrow)] crate::list::ListChange<'a>),
    /// Bits of a string were written.
    Bits(crate::bits::BitsChange),
    /// A stream changed.
    Stream(#[serde(borrow)] crate::stream::StreamChange<'a>),
}

impl<'a> Content<'a> {
    /// The change that gives a key this content.
    pub(crate) fn into_change(self, deadline: Option<Timestamp>) -> Change<'a> {
        match self {
            Self::Text(text) => Change::Set { text, deadline },
            Self::Value(value) => Change::Put { value, deadline },
        }
    }
}

impl Keyspace {
    /// Repeats an effect. Nothing expires meanwhile, since expiry has effects of its own.
    ///
    /// Fails if the effect does not suit the value that it meets.
    pub fn apply(&mut self, effect: Effect<'_>) -> Result<()> {
        let mut keyspace = self.scope(|mode| mode.replaying = true);
        match effect {
            Effect::Key { database, key, change } => keyspace.in_database(database, |keyspace| {
                keyspace.apply_change(keyspace.hashed(key), change)
            }),
            Effect::Clear { database } => keyspace.in_database(database, Self::clear),
            Effect::Swap { first, second } => keyspace.swap(first, second),
        }
    }

    fn apply_change(&mut self, key: Key<'_>, change: Change<'_>) -> Result<()> {
        match change {
            Change::Set { text, deadline } => self.put(key, Content::Text(text), deadline),
            Change::Put { value, deadline } => {
                self.put(key, Content::Value(value.configured(&self.config)?), deadline)
            }
            Change::Remove => self.remove(key).map(drop),
            Change::Deadline(deadline) => self.set_deadline(key, deadline),
            Change::Move { database, key: to } => self.relocate(key, database, self.hashed(to)),
            Change::Splice { offset, bytes } => string::splice(self, key, offset, bytes).map(drop),
            Change::Sketch(change) => crate::sketch::apply(self, key, change),
            Change::List(change) => crate::list::apply(self, key, change),
            Change::Hash(change) => change.apply(self, key),
            Change::Members(change) => change.apply(self, key),
            Change::SortedSet(change) => change.apply(self, key),
            Change::Stream(change) => change.apply(self, key),
            Change::Bits(change) => change.apply(self, key),
        }
    }
}
