//! Why a write is refused.

use crate::MAX_ITEM_LEN;

/// Why a write was refused. The list is as it was before.
///
/// ```
/// use quicklist::{Error, QuickList};
///
/// let mut list = QuickList::from(["a"]);
/// assert_eq!(list.set(1, "b"), Err(Error::IndexOutOfRange { index: 1, len: 1 }));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The item is longer than [`MAX_ITEM_LEN`].
    #[error("an item of {len} bytes is over the limit of {MAX_ITEM_LEN}")]
    ItemTooLong {
        /// The length of the item.
        len: usize,
    },
    /// The index lies past the end of the list.
    #[error("index {index} is out of range for a list of {len} items")]
    IndexOutOfRange {
        /// The index that was asked for.
        index: usize,
        /// The length of the list.
        len: usize,
    },
    /// The item is not an `i64` in its shortest decimal form.
    #[error("the item is not an integer")]
    NotAnInteger,
}
