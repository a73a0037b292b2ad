//! Combining several keys. A plain set counts as a sorted one whose scores are all 1, and a key
//! that does not exist as an empty one.

use std::ops::Range;

use skiplist_zset::{Combination, Error, Iter, OnNan, Source};

use super::{Aggregate, EMPTY, SortedSet, SortedSetView};
use crate::base::{Kind, Result};
use crate::storage::{Create, ValueRef};
use crate::write::{Formula, Reader};

/// A set operation on sorted sets. As in Redis, arithmetic that would give NaN gives 0.
///
/// ```
/// use kv::zset::{Aggregate, Operation};
/// # let mut db = kv::Keyspace::new();
/// db.zset("today").insert("ann", 10.0)?;
/// db.zset("yesterday").insert("ann", 8.0)?;
/// let decayed = Operation::Union { weights: &[1.0, 0.5], aggregate: Aggregate::Sum };
/// db.zset("trending").combine(decayed, &["today", "yesterday"])?;
/// assert_eq!(db.zset("trending").score("ann")?, Some(14.0));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Operation<'a> {
    /// The members that are in any.
    Union {
        /// A factor for the scores of each key, in order. Keys without one get 1.
        weights: &'a [f64],
        /// How a member's scores are combined.
        aggregate: Aggregate,
    },
    /// The members that are in all.
    Intersection {
        /// A factor for the scores of each key, in order. Keys without one get 1.
        weights: &'a [f64],
        /// How a member's scores are combined.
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
    /// The result of `operation` on the sorted or plain sets at `keys`, which is not stored. A
    /// plain set's scores are all 1, and a missing key is empty. Costs are those of
    /// [`Combination`].
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.zset("board").insert_many([("ann", 3.0), ("bob", 2.0)], Default::default())?;
    /// db.set("banned").insert("bob")?;
    /// let allowed = db.zset_combine(kv::zset::Operation::Difference, &["board", "banned"])?;
    /// assert_eq!((allowed.len(), allowed.score("ann")), (1, Some(3.0)));
    /// # Ok::<(), kv::Error>(())
    /// ```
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
    /// Replaces the key's value, of any type, with the result of
    /// [`zset_combine`](Reader::zset_combine), and returns its size. The key may be one of `keys`,
    /// and loses its deadline.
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

    /// Replaces the key's value, of any type, with the range that `select` picks from the sorted
    /// set at `source`, and returns its size. The key may be the source, and loses its deadline.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.zset("board").insert_many([("ann", 310.0), ("bob", 20.0)], Default::default())?;
    /// assert_eq!(db.zset("best").store_selected("board", |set| set.range_by_score(100.0..))?, 1);
    /// # Ok::<(), kv::Error>(())
    /// ```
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
