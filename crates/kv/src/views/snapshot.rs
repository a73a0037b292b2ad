//! The whole keyspace at one instant.

use std::fmt;

use dict::Table;

use crate::storage::{DatabaseId, Entry};
use crate::views::Record;
use crate::write::{Effect, Keyspace};

/// Everything that a keyspace held at one instant, readable on any thread while writes go on.
///
/// It shares memory with the keyspace. The first write to a shared table segment or value copies
/// that segment or value.
#[derive(Clone)]
pub struct Snapshot(Vec<Table<Entry>>);

impl Keyspace {
    /// Takes a snapshot of all databases, at the cost of a reference count for each thousand keys.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.databases.iter().map(|database| database.entries.clone()).collect())
    }
}

impl Snapshot {
    /// The keys of `database`, with those that had expired but were not yet removed, so that later
    /// effects apply to them.
    pub fn records(&self, database: DatabaseId) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.0[database.index()].iter().map(Record::of)
    }

    /// The effects that rebuild `database` from nothing, one for each of its records.
    pub fn effects(&self, database: DatabaseId) -> impl ExactSizeIterator<Item = Effect<'_>> {
        self.0[database.index()].iter().map(move |entry| {
            let change = entry.content().into_change(entry.deadline());
            Effect::Key { database, key: entry.key(), change }
        })
    }
}

/// Equal if the same keys have equal values and deadlines.
impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(ours, theirs)| {
            let in_theirs = |entry: &Entry| {
                let hash = dict::SipState::new().hash_bytes(entry.key());
                theirs.find(hash, |other| Record::of(other) == Record::of(entry)).is_some()
            };
            ours.len() == theirs.len() && ours.iter().all(in_theirs)
        })
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let records =
            DatabaseId::all().flat_map(|id| self.records(id).map(move |record| (id, record)));
        f.debug_list().entries(records).finish()
    }
}
