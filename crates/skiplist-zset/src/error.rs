//! What can go wrong.

/// Why an operation was refused. The set is then as it was before.
///
/// ```
/// use skiplist_zset::{Error, SortedSet};
///
/// let mut set = SortedSet::from([("ann", u64::MAX)]);
/// assert_eq!(set.increment("ann", 1), Err(Error::Overflow));
/// assert_eq!(set.score("ann"), Some(u64::MAX));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A score, bound or weight is NaN, or arithmetic would give NaN, as `inf + -inf` does.
    #[error("score is not a number (NaN)")]
    NotANumber,
    /// Arithmetic would take an integer score out of its type's range.
    #[error("score would overflow")]
    Overflow,
    /// A member is 4 GiB or longer.
    #[error("member is 4 GiB or longer")]
    MemberTooLong,
    /// The set has no room for another member; see [Limits](crate#limits).
    #[error("sorted set is full")]
    Full,
    /// Input that has to be sorted is not.
    #[error("entry {index} sorts before the entry that precedes it")]
    NotSorted {
        /// The position of the offending entry in the input.
        index: usize,
    },
    /// Input that has to name each member once repeats one.
    #[error("entry {index} repeats a member")]
    DuplicateMember {
        /// The position of the offending entry in the input.
        index: usize,
    },
}

/// Returns `broken` from an invariant checker unless `holds`.
pub(crate) fn ensure(holds: bool, broken: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(broken) }
}
