//! What the capped set and the capped map share.

use alloc::vec::Vec;
use core::ops::Range;

/// Which end of the order a [`CappedSet`](crate::CappedSet) or a [`CappedMap`](crate::CappedMap) keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keep {
    /// The highest scores, as on a leaderboard.
    Highest,
    /// The lowest scores, as with lap times.
    Lowest,
}

impl Keep {
    /// The ranks that have to go for `len` members to fit `cap`.
    pub(crate) fn surplus(self, len: usize, cap: usize) -> Range<usize> {
        match self {
            Self::Highest => 0..len.saturating_sub(cap),
            Self::Lowest => cap..len,
        }
    }
}

/// What became of a member that was offered to a capped set or map, whose members are `M`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Admission<S = f64, M = Vec<u8>> {
    /// The member is in the set, and none had to leave.
    Kept,
    /// The member is in the set, and this one left with this score.
    Evicted(M, S),
    /// The set is as it was: the member is not good enough, or the condition did not hold.
    Rejected,
}
