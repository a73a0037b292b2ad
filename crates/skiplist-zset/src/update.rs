//! Conditions on a write, and its outcome.

/// When a write applies: every valid combination of `ZADD`'s `NX`, `XX`, `GT` and `LT`.
///
/// ```
/// use skiplist_zset::{RankedMap, When};
///
/// let mut best = RankedMap::from([("ann", 310)]);
/// best.insert_if("ann", 250, When::Greater);
/// best.insert_if("bob", 125, When::Present);
/// assert!(best.into_iter().eq([("ann", 310)]));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum When {
    /// Add the member, or change its score.
    #[default]
    Always,
    /// Only add (`NX`).
    Absent,
    /// Only change (`XX`).
    Present,
    /// Add, or raise the score (`GT`).
    Greater,
    /// Add, or lower the score (`LT`).
    Less,
    /// Only raise the score (`XX GT`).
    PresentAndGreater,
    /// Only lower the score (`XX LT`).
    PresentAndLess,
}

impl When {
    /// Whether a member that is not in the set is added.
    pub const fn adds(self) -> bool {
        matches!(self, Self::Always | Self::Absent | Self::Greater | Self::Less)
    }

    #[inline]
    pub(crate) fn changes<S: PartialOrd>(self, old: &S, new: &S) -> bool {
        match self {
            Self::Always | Self::Present => true,
            Self::Absent => false,
            Self::Greater | Self::PresentAndGreater => new > old,
            Self::Less | Self::PresentAndLess => new < old,
        }
    }
}

/// What a conditional write did.
///
/// ```
/// use skiplist_zset::{Outcome, RankedMap, When};
///
/// let mut seen = RankedMap::new();
/// assert_eq!(seen.insert_if("ann", 1, When::Absent), Outcome::Added(1));
/// assert!(!seen.insert_if("ann", 2, When::Absent).is_change());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome<S = f64> {
    /// The member is new, and has this score.
    Added(S),
    /// The member has another score now.
    Changed {
        /// Its score before.
        old: S,
        /// Its score now.
        new: S,
    },
    /// The condition held, and the member already had this score.
    Unchanged(S),
    /// The condition did not hold.
    Refused,
}

impl<S> Outcome<S> {
    /// The member's score now, unless the write was refused.
    pub fn score(self) -> Option<S> {
        match self {
            Self::Added(new) | Self::Changed { new, .. } | Self::Unchanged(new) => Some(new),
            Self::Refused => None,
        }
    }

    /// Whether the set is different now.
    pub const fn is_change(&self) -> bool {
        matches!(self, Self::Added(_) | Self::Changed { .. })
    }
}
