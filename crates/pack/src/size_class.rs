//! The sizes in which allocators hand out memory.

/// Rounds a request for `bytes` up to about what an allocator such as jemalloc sets aside for it: a
/// multiple of 8 up to 64, and then one of four sizes in each doubling. O(1).
///
/// A growing buffer may as well ask for this size, since the memory is used up either way.
///
/// ```
/// let sizes = [0, 1, 33, 64, 65, 129, 4096, 4097, 8191, usize::MAX];
/// let classes = [0, 8, 40, 64, 80, 160, 4096, 5120, 8192, usize::MAX];
/// assert_eq!(sizes.map(pack::size_class), classes);
/// ```
#[inline]
pub const fn size_class(bytes: usize) -> usize {
    let step = 1 << ((bytes | 32).ilog2() - 2);
    bytes.saturating_add(bytes.wrapping_neg() % step)
}
