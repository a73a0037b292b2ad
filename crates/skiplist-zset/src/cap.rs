//! What the capped set and the capped map share.

use alloc::vec::Vec;
use core::ops::Range;

/// Which end of the order a [`CappedSet`](crate::CappedSet) or a [`CappedMap`](crate::CappedMap) keeps.
///
/// ```
/// use skiplist_zset::{CappedMap, Keep};
///
/// let mut fastest = CappedMap::new(1, Keep::Lowest);
/// fastest.extend([("ann", 714), ("bob", 699), ("cid", 720)]);
/// assert!(fastest.into_iter().eq([("bob", 699)]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keep {
    /// The highest scores, as on a leaderboard.
    Highest,
    /// The lowest scores, as with lap times.
    Lowest,
}

impl Keep {
    /// The ranks to remove so that `len` members fit `cap`.
    pub(crate) fn surplus(self, len: usize, cap: usize) -> Range<usize> {
        match self {
            Self::Highest => 0..len.saturating_sub(cap),
            Self::Lowest => cap..len,
        }
    }
}

/// The result of inserting into a capped set or map, whose members are `M`.
///
/// ```
/// use skiplist_zset::{Admission, CappedMap, Keep};
///
/// let mut record = CappedMap::new(1, Keep::Highest);
/// assert_eq!(record.insert("ann", 310), Admission::Kept);
/// assert_eq!(record.insert("bob", 125), Admission::Rejected);
/// assert_eq!(record.insert("cid", 400), Admission::Evicted("ann", 310));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Admission<S = f64, M = Vec<u8>> {
    /// The member is in the set, and none was evicted.
    Kept,
    /// The member is in the set, and this other one, with this score, was evicted.
    Evicted(M, S),
    /// The set is unchanged: the member ranks outside the cap, or the condition did not hold.
    Rejected,
}
