//! Replaying effects, as a store does when it opens.

use super::set::Operation as SetOperation;
use super::sort::Sort;
use super::zset::Operation;
use super::{sketch, string};
use crate::base::{Error, Result};
use crate::storage::{Content, Key};
use crate::write::{Change, Effect, Formula, Keyspace};

impl Keyspace {
    /// Replays an effect. Nothing expires meanwhile, since expiry is logged as effects of its own.
    ///
    /// Fails if the effect does not suit the key's present value.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.string("motd").set("hello")?;
    /// db.apply(kv::Effect::Clear { database: db.selected() })?;
    /// assert!(db.is_empty());
    /// # Ok::<(), kv::Error>(())
    /// ```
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
            Change::List(change) => change.apply(self, key),
            Change::Hash(change) => change.apply(self, key),
            Change::Members(change) => change.apply(self, key),
            Change::SortedSet(change) => change.apply(self, key),
            Change::Stream(change) => change.apply(self, key),
            Change::Bits(change) => change.apply(self, key),
            Change::Copy { database, key: from } => {
                let to = self.selected;
                self.in_database(database, |keyspace| {
                    keyspace.put_copy(keyspace.hashed(from), to, key)
                })
            }
            Change::Computed { formula, sources } => self.recompute(key, &formula, &sources),
        }
    }

    fn recompute(&mut self, key: Key<'_>, formula: &Formula, sources: &[Vec<u8>]) -> Result<()> {
        let (name, source) = (key.bytes, sources.first().ok_or(Error::NoSuchKey));
        let stored = match *formula {
            Formula::Bits(op) => self.bitmap(name).combine(op, sources),
            Formula::MergeSketches { sparse_max_bytes } => {
                return sketch::merge(self, key, sources, sparse_max_bytes);
            }
            Formula::SetUnion => self.set(name).combine(SetOperation::Union, sources),
            Formula::SetIntersection => self.set(name).combine(SetOperation::Intersection, sources),
            Formula::SetDifference => self.set(name).combine(SetOperation::Difference, sources),
            Formula::SortedUnion { ref weights, aggregate } => {
                self.zset(name).combine(Operation::Union { weights, aggregate }, sources)
            }
            Formula::SortedIntersection { ref weights, aggregate } => {
                self.zset(name).combine(Operation::Intersection { weights, aggregate }, sources)
            }
            Formula::SortedDifference => self.zset(name).combine(Operation::Difference, sources),
            Formula::SortedRanks { start, end } => {
                self.zset(name).store_selected(source?, |set| Ok(set.range(start..end)))
            }
            Formula::Sort { by, descending, skip, take } => self
                .list(name)
                .store_sorted(source?, &Sort::by_key(by, descending).limit(skip, take)),
        };
        stored.map(drop)
    }
}
