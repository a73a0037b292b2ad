//! Combining several keys. A plain set counts as a sorted one whose scores are all 1, and a key
//! that does not exist as an empty one.

use std::ops::Range;

use skiplist_zset::{Combination, Error, Iter, OnNan, Source};

use super::{Aggregate, EMPTY, SortedSet, SortedSetView};
use crate::base::{Kind, Result};
use crate::storage::{Create, ValueRef};
use crate::write::{Formula, Reader};

/// A way to make one sorted set of several. As in Redis, arithmetic that would give NaN gives 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Operation<'a> {
    /// The members that are in any.
    Union {
        /// What the scores of each key are multiplied by, in order; 1 for keys past its end.
        weights: &'a [f64],
        /// How a member's scores become one.
        aggregate: Aggregate,
    },
    /// The members that are in all.
    Intersection {
        /// What the scores of each key are multiplied by, in order; 1 for keys past its end.
        weights: &'a [f64],
        /// How a member's scores become one.
        aggregate: Aggregate,
    },
    /// The members of the first that are in no other, with their scores.
    Difference,
}

impl Operation<'_> {
    /// The union, with scores summed.
    pub const UNION: Self = Self::Union { weights: &[], aggregate: Aggregate::Sum };
    /// The intersection, with scores summed.
    pub const INTERSECTION: Self = Self::Intersection { weights: &[], aggregate: Aggregate::Sum };

    fn formula(self) -> Formula {
        match self {
            Self::Union { weights, aggregate } => {
                Formula::SortedUnion { weights: weights.into(), aggregate }
            }
            Self::Intersection { weights, aggregate } => {
                Formula::SortedIntersection { weights: weights.into(), aggregate }
            }
            Self::Difference => Formula::SortedDifference,
        }
    }
}

impl Reader {
    /// A combination of the sorted or plain sets at `keys`.
    pub fn zset_combine(
        &self,
        operation: Operation<'_>,
        keys: &[impl AsRef<[u8]>],
    ) -> Result<SortedSet> {
        Ok(match operation {
            Operation::Union { weights, aggregate } => {
                self.combination(keys, weights)?.aggregate(aggregate).union()?
            }
            Operation::Intersection { weights, aggregate } => {
                self.combination(keys, weights)?.aggregate(aggregate).intersection()?
            }
            Operation::Difference => self.combination(keys, &[])?.difference()?,
        })
    }

    /// How many members are in all the sorted or plain sets at `keys`, counting up to `limit`.
    pub fn zset_intersection_len(&self, keys: &[impl AsRef<[u8]>], limit: usize) -> Result<usize> {
        Ok(self.combination(keys, &[])?.intersection_len(limit))
    }

    fn combination(&self, keys: &[impl AsRef<[u8]>], weights: &[f64]) -> Result<Combination<'_>> {
        let none = Combination::new().on_nan(OnNan::Zero).config(self.keyspace.config.sorted_set);
        let weights = weights.iter().chain(std::iter::repeat(&1.0));
        self.lookup_many(keys).into_iter().zip(weights).try_fold(none, |all, (value, &weight)| {
            let source: &dyn Source<f64> = match value {
                None => &*EMPTY,
                Some(ValueRef::SortedSet(set)) => set,
                Some(ValueRef::Set(set)) => set,
                Some(other) => return Err(other.wrong_type(Kind::SortedSet)),
            };
            Ok(all.weighted(source, weight))
        })
    }
}

impl SortedSetView<'_> {
    /// Replaces what the key holds, of any type, with a combination of the sorted or plain sets at
    /// `keys`, and returns its size. The key may be one of them, and loses its deadline.
    pub fn combine(
        &mut self,
        operation: Operation<'_>,
        keys: &[impl AsRef<[u8]>],
    ) -> Result<usize> {
        self.at.keyspace.transaction_without_rollback(|keyspace| {
            let set = keyspace.zset_combine(operation, keys)?;
            let (len, formula) = (set.len(), || operation.formula());
            keyspace.put_computed(self.at.key.get(), set.into(), None, formula, keys).map(|()| len)
        })
    }

    /// Replaces what the key holds, of any type, with whatever range `select` takes of the sorted
    /// set at `source`, and returns its size. The key may be the source, and loses its deadline.
    pub fn store_selected(
        &mut self,
        source: impl AsRef<[u8]>,
        select: impl FnOnce(&SortedSet) -> Result<Iter<'_>, Error>,
    ) -> Result<usize> {
        self.at.keyspace.transaction_without_rollback(|keyspace| {
            let mut copy = SortedSet::empty(&keyspace.config);
            let set = keyspace.zset(&source).read_or_empty()?;
            let Range { start, end } = select(set)?.ranks();
            copy.load_sorted(set.range(start..end))?;
            let (len, formula) = (copy.len(), || Formula::SortedRanks { start, end });
            keyspace.put_computed(self.at.key.get(), copy.into(), None, formula, &[&source])?;
            Ok(len)
        })
    }
}
