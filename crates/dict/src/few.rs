//! Packing a few strings in one step, which spares a reallocation and a search for each.

use alloc::vec::Vec;

/// The most strings that are gathered for it.
pub(crate) const FEW: usize = 32;

/// All of `items` if they are few, and otherwise one more than that.
pub(crate) fn gather<T>(items: &mut impl Iterator<Item = T>) -> Vec<T> {
    let mut head = Vec::with_capacity(items.size_hint().1.unwrap_or(FEW / 2).min(FEW + 1));
    head.extend(items.take(FEW + 1));
    head
}
