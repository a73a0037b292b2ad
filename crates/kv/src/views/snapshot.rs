//! The whole keyspace at one instant.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::storage::{DatabaseId, Entry};
use crate::views::Record;
use crate::write::{Effect, Keyspace, Reader};

/// Everything that a keyspace held at one instant, readable on any thread while writes go on.
///
/// It is copy-on-write: it shares memory with the keyspace, and a later write copies the table
/// segment and the blocks of the value that it changes.
///
/// It has the views and other reads of a [`Reader`]. Its clock is stopped, so nothing in it expires.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.string("visits").set("1")?;
/// let snapshot = db.snapshot();
/// db.string("visits").increment(1)?;
/// assert_eq!(snapshot.string("visits").get()?.unwrap(), &b"1"[..]);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone)]
pub struct Snapshot(Arc<Keyspace>);

impl Keyspace {
    /// Takes a snapshot of all databases, at the cost of a reference count for each thousand keys.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(Arc::new(self.freeze()))
    }
}

impl Snapshot {
    /// The database that was selected when the snapshot was taken. [`Reader::database`] gives
    /// another.
    #[inline]
    pub fn read(&self) -> &Reader {
        self.0.read()
    }

    /// The keys of `database`. Unlike [`Reader::records`], this includes the keys and fields that had
    /// expired but were not yet removed, since later [effects](Effect) may refer to them.
    pub fn records(&self, database: DatabaseId) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.0.databases[database.index()].entries.iter().map(Record::of)
    }

    /// The effects that rebuild `database` from nothing, one for each of its records.
    pub fn effects(&self, database: DatabaseId) -> impl ExactSizeIterator<Item = Effect<'_>> {
        self.0.databases[database.index()].entries.iter().map(move |entry| {
            let change = entry.content().into_change(entry.deadline());
            Effect::Key { database, key: entry.key(), change }
        })
    }
}

impl Deref for Snapshot {
    type Target = Reader;

    #[inline]
    fn deref(&self) -> &Reader {
        self.read()
    }
}

/// Equal if the same keys have equal values and deadlines.
impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.0.databases.iter().zip(other.0.databases.iter()).all(|(ours, theirs)| {
            let in_theirs = |entry: &Entry| {
                theirs.find(other.0.hashed(entry.key())).map(Record::of) == Some(Record::of(entry))
            };
            ours.entries.len() == theirs.entries.len() && ours.entries.iter().all(in_theirs)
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
