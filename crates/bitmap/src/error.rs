//! What can go wrong.

use crate::{Field, MAX_BYTES, MAX_OFFSET};

/// Why a call was refused. A refused call allocates nothing and changes nothing.
///
/// ```
/// use bitmap::{Bitmap, Error};
///
/// assert_eq!(Bitmap::new().set(1 << 32, true), Err(Error::OffsetTooLarge(1 << 32)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A bit offset is above [`MAX_OFFSET`].
    #[error("bit offset {0} is above the limit of {MAX_OFFSET}")]
    OffsetTooLarge(u64),
    /// The bitmap would become longer than [`MAX_BYTES`].
    #[error("a bitmap cannot grow past {MAX_BYTES} bytes")]
    TooLong,
    /// No field has this width.
    #[error("a field has 1 to 64 bits if signed and 1 to 63 if unsigned, not {0}")]
    InvalidFieldWidth(u32),
    /// The value does not fit the field, and the rule is [`Overflow::Fail`](crate::Overflow::Fail).
    #[error("the value does not fit a field of type {0}")]
    FieldOverflow(Field),
}

#[inline]
pub(crate) fn check_offset(offset: u64) -> Result<(), Error> {
    if offset <= MAX_OFFSET { Ok(()) } else { Err(Error::OffsetTooLarge(offset)) }
}
