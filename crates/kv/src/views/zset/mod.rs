//! Sorted sets: distinct members, in the order of their scores.

mod combine;
mod due;
mod pop;
mod replay;
mod write;

pub use crate::write::effect::SortedSetChange;
pub use combine::Operation;
pub use due::PopDue;
pub use pop::{End, Pop, Popped};
pub use skiplist_zset::{Aggregate, Config, Encoding, Error, Iter, Outcome, SortedSet, When};

use std::ops::RangeBounds;
use std::sync::LazyLock;

use crate::base::Result;
use crate::views::{Access, view};

/// What a key that does not exist reads as.
static EMPTY: LazyLock<SortedSet> = LazyLock::new(SortedSet::new);

/// What [`SortedSetView::insert_many`] did.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// let inserted = db.zset("board").insert_many([("ann", 1.0), ("ann", 2.0)], Default::default())?;
/// assert_eq!((inserted.added, inserted.changed), (1, 1));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inserted {
    /// How many members are new.
    pub added: usize,
    /// How many times an existing member's score changed.
    pub changed: usize,
}

view! {
    /// A key that holds a sorted set, or nothing yet. See
    /// [`Keyspace::zset`](crate::Keyspace::zset). Costs are those of [`SortedSet`].
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.zset("board").insert_many([("ann", 310.0), ("bob", 125.5)], Default::default())?;
    /// assert_eq!(db.zset("board").increment("bob", 200.0)?, 325.5);
    /// assert_eq!(db.zset("board").rev_rank("bob")?, Some(0));
    /// let leader = db.zset("board").range(..)?.next_back();
    /// assert_eq!(leader, Some((&b"bob"[..], 325.5)));
    /// # Ok::<(), kv::Error>(())
    /// ```
    struct SortedSetView;

    /// The sorted set at `key`.
    fn zset;
}

impl<'a, A: Access<'a>> SortedSetView<'a, A> {
    /// The set itself, for the reads that this view does not have.
    #[inline]
    pub fn read(self) -> Result<Option<&'a SortedSet>> {
        self.at.into_shared().read()
    }

    /// The set itself, or an empty one if the key does not exist.
    #[inline]
    pub fn read_or_empty(self) -> Result<&'a SortedSet> {
        Ok(self.read()?.unwrap_or_else(|| &EMPTY))
    }

    /// The number of members.
    pub fn len(&self) -> Result<usize> {
        Ok(self.as_shared().read_or_empty()?.len())
    }

    /// Whether there are no members, and so no key.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.as_shared().read_or_empty()?.is_empty())
    }

    /// A member's score.
    #[inline]
    pub fn score(&self, member: impl AsRef<[u8]>) -> Result<Option<f64>> {
        Ok(self.as_shared().read_or_empty()?.score(member))
    }

    /// How many members come before this one.
    pub fn rank(&self, member: impl AsRef<[u8]>) -> Result<Option<usize>> {
        Ok(self.as_shared().read_or_empty()?.rank(member))
    }

    /// How many members come after this one.
    pub fn rev_rank(&self, member: impl AsRef<[u8]>) -> Result<Option<usize>> {
        Ok(self.as_shared().read_or_empty()?.rev_rank(member))
    }

    /// The members in a range of ranks, lowest first.
    pub fn range(self, ranks: impl RangeBounds<usize>) -> Result<Iter<'a>> {
        Ok(self.read_or_empty()?.range(ranks))
    }

    /// The members in a range of scores, lowest first.
    pub fn range_by_score(self, scores: impl RangeBounds<f64>) -> Result<Iter<'a>> {
        Ok(self.read_or_empty()?.range_by_score(scores)?)
    }

    /// A member picked uniformly at random.
    pub fn random(self) -> Result<Option<(&'a [u8], f64)>> {
        Ok(self.choices()?.next())
    }

    /// `count` different members picked uniformly at random, or all if there are fewer.
    pub fn sample(self, count: usize) -> Result<Vec<(&'a [u8], f64)>> {
        let shared = self.at.into_shared();
        let found = shared.read::<SortedSet>()?;
        Ok(found
            .map(|set| set.sample(&mut shared.reader.rng(), count).collect())
            .unwrap_or_default())
    }

    /// An endless iterator of random members, which may repeat. It is empty if the key is missing.
    pub fn choices(self) -> Result<impl Iterator<Item = (&'a [u8], f64)>> {
        let shared = self.at.into_shared();
        let (found, mut rng) = (shared.read::<SortedSet>()?, shared.reader.rng());
        Ok(std::iter::from_fn(move || found?.random(&mut rng)))
    }
}
