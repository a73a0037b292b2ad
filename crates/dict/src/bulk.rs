//! Packing a short input in one step, which spares a reallocation and a search for each element.

use alloc::vec::Vec;

/// The longest input that is packed in one step. Its check for repeats is quadratic.
pub(crate) const MAX_HEAD_LEN: usize = 32;

/// All of `items` if there are at most [`MAX_HEAD_LEN`], and otherwise one more than that.
pub(crate) fn take_head<T>(items: &mut impl Iterator<Item = T>) -> Vec<T> {
    let expected = items.size_hint().1.unwrap_or(MAX_HEAD_LEN / 2);
    let mut head = Vec::with_capacity(expected.min(MAX_HEAD_LEN + 1));
    head.extend(items.take(MAX_HEAD_LEN + 1));
    head
}
