//! The sizes in which allocators hand out memory.

/// What a request for `bytes` takes from jemalloc, and about what it takes from most other
/// allocators: a multiple of 8 up to 64, and then one of four sizes in each doubling. O(1).
///
/// A growing buffer may as well ask for this, since the room is spent either way.
#[inline]
pub const fn size_class(bytes: usize) -> usize {
    bytes.next_multiple_of(step(bytes))
}

/// The largest [`size_class`] that is at most `bytes`. O(1).
#[inline]
pub const fn size_class_below(bytes: usize) -> usize {
    bytes - bytes % step(bytes)
}

#[inline]
const fn step(bytes: usize) -> usize {
    1 << ((bytes | 32).ilog2() - 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_round_to_the_nearest_classes() {
        let sizes = [0, 1, 33, 64, 65, 129, 4096, 4097, 8191];
        assert_eq!(sizes.map(size_class), [0, 8, 40, 64, 80, 160, 4096, 5120, 8192]);
        assert_eq!(sizes.map(size_class_below), [0, 0, 32, 64, 64, 128, 4096, 4096, 7168]);
    }
}
