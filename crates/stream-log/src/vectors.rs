//! Growing and shrinking vectors that are mostly short.

use alloc::vec::Vec;

/// Makes room for an item by doubling from one, not from four.
pub(crate) fn reserve_one<T>(items: &mut Vec<T>) {
    if items.len() == items.capacity() {
        items.reserve_exact(items.len().max(1));
    }
}

pub(crate) fn shrink_if_sparse<T>(items: &mut Vec<T>) {
    if items.len() <= items.capacity() / 4 {
        items.shrink_to(2 * items.len());
    }
}
