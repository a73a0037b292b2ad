//! The trait that puts a kind of set into the study.

use std::fmt;

/// An operation on two sets.
///
/// ```
/// use lab::encodings::SortedArray;
/// use lab::{SetEncoding, SetOp};
///
/// assert_eq!(SortedArray.combine(SetOp::Xor, &vec![1, 2], &vec![2, 3]), [1, 3]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SetOp {
    /// The values in both.
    And,
    /// The values in either.
    Or,
    /// The values in just one.
    Xor,
    /// The values in the first and not in the second.
    Diff,
}

impl SetOp {
    /// Every operation.
    pub const ALL: [Self; 4] = [Self::And, Self::Or, Self::Xor, Self::Diff];
}

impl fmt::Display for SetOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["AND", "OR", "XOR", "DIFF"][*self as usize])
    }
}

/// One way to hold a set of 32-bit integers, for a [`SetsStudy`](crate::SetsStudy).
/// [`SortedArray`](crate::encodings::SortedArray) is a short implementation.
///
/// ```
/// use lab::SetEncoding;
///
/// let encoding = lab::encodings::Roaring;
/// let set = encoding.build(&[3, 7]);
/// assert!(encoding.contains(&set, 7) && encoding.saved_bytes(&set) == 20);
/// ```
pub trait SetEncoding {
    /// The structure that holds one set.
    type Set;

    /// The name of its row, with any settings.
    fn name(&self) -> String;

    /// The bytes that it is sure to need for these ascending values, where that can be very many.
    /// It is asked before anything is built.
    fn least_bytes(&self, values: &[u32]) -> u64 {
        let _ = values;
        0
    }

    /// Builds a set from ascending values without repeats.
    fn build(&self, values: &[u32]) -> Self::Set;

    /// Frees any spare room that `build` left. This is not timed.
    fn shrink(&self, set: &mut Self::Set) {
        let _ = set;
    }

    /// The bytes that the set has allocated. Under a [`Meter`](crate::Meter) they are counted instead.
    fn heap_bytes(&self, set: &Self::Set) -> usize;

    /// The length of the set's serialized form.
    fn saved_bytes(&self, set: &Self::Set) -> usize;

    /// Whether the set has `value`.
    fn contains(&self, set: &Self::Set, value: u32) -> bool;

    /// The values, in ascending order.
    fn values(&self, set: &Self::Set) -> impl Iterator<Item = u32>;

    /// The result of `op`, as a new set.
    fn combine(&self, op: SetOp, a: &Self::Set, b: &Self::Set) -> Self::Set;

    /// The size of that result, without building it.
    fn combine_count(&self, op: SetOp, a: &Self::Set, b: &Self::Set) -> u64;

    /// The union of one set or more.
    fn union(&self, sets: &[Self::Set]) -> Self::Set;
}
