//! The bitwise operations.

use smallvec::SmallVec;

/// The inputs of one operation. Up to eight need no allocation.
pub(crate) type Inputs<T> = SmallVec<[T; 8]>;

/// A bitwise operation on any number of inputs: the operations of Redis's `BITOP`.
///
/// The result is as long as the longest input, and shorter inputs count as padded with zeros.
///
/// ```
/// use bitmap::{Bitmap, Op};
///
/// let days = [[1, 2], [2, 3], [2, 4]].map(Bitmap::from_iter);
/// assert!(Bitmap::combine(Op::And, &days).ones().eq([2]));
/// assert!(Bitmap::combine(Op::Diff1, &days).ones().eq([3, 4]));
/// assert!(Bitmap::combine(Op::One, &days).ones().eq([1, 3, 4]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Op {
    /// The bits set in every input.
    And,
    /// The bits set in any input.
    Or,
    /// The bits set in an odd number of inputs.
    Xor,
    /// The bits set in no input: with one input, its complement.
    Not,
    /// The bits set in the first input and in none of the others.
    Diff,
    /// The bits set in any of the others but not in the first input.
    Diff1,
    /// The bits set in the first input and in any of the others.
    AndOr,
    /// The bits set in exactly one input.
    One,
}

impl Op {
    /// Every operation.
    pub const ALL: &[Self] = &[
        Self::And,
        Self::Or,
        Self::Xor,
        Self::Not,
        Self::Diff,
        Self::Diff1,
        Self::AndOr,
        Self::One,
    ];

    /// The result for one bit that is `first` in the first input, and is set in `set` of the
    /// `others`.
    #[inline]
    pub(crate) fn eval_bit(self, first: bool, set: usize, others: usize) -> bool {
        match self {
            Self::And => first && set == others,
            Self::Or => first || set > 0,
            Self::Xor => first != (set % 2 == 1),
            Self::Not => !first && set == 0,
            Self::Diff => first && set == 0,
            Self::Diff1 => !first && set > 0,
            Self::AndOr => first && set > 0,
            Self::One => usize::from(first) + set == 1,
        }
    }

    /// Whether the result is zero wherever input `index` is.
    #[inline]
    pub(crate) fn requires(self, index: usize) -> bool {
        self == Self::And || index == 0 && matches!(self, Self::Diff | Self::AndOr)
    }

    /// Drops the inputs that are all zeros, and returns the operation that gives the same result
    /// on those left; `None` if there is nothing left to compute.
    #[inline]
    pub(crate) fn prune<T>(
        self,
        inputs: &mut Inputs<T>,
        is_zero: impl Fn(&T) -> bool,
    ) -> Option<Self> {
        let (before, first_is_zero) = (inputs.len(), is_zero(inputs.first()?));
        inputs.retain(|input| !is_zero(input));
        match self {
            _ if inputs.is_empty() => None,
            Self::And if inputs.len() < before => None,
            Self::Diff | Self::AndOr if first_is_zero => None,
            Self::Diff1 if first_is_zero => Some(Self::Or),
            Self::Diff1 | Self::AndOr if inputs.len() == 1 => None,
            _ => Some(self),
        }
    }
}
