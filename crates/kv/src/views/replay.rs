//! Repeating effects, as a log does when it is read.

use super::{list, sketch, string};
use crate::base::Result;
use crate::storage::{Content, Key};
use crate::write::{Change, Effect, Keyspace};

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
            Change::Sketch(change) => sketch::apply(self, key, change),
            Change::List(change) => list::apply(self, key, change),
            Change::Hash(change) => change.apply(self, key),
            Change::Members(change) => change.apply(self, key),
            Change::SortedSet(change) => change.apply(self, key),
            Change::Stream(change) => change.apply(self, key),
            Change::Bits(change) => change.apply(self, key),
        }
    }
}
