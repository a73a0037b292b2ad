//! When a packed hash or set may hold an item that is longer than its config's limit.

/// The default limit on an item, which is Redis's.
pub(crate) const DEFAULT_ITEM_BYTES: u16 = 64;

/// Up to this size, a table's fixed cost of about 600 bytes would show, and a write to a packed
/// collection moves no more than one to a table's page does.
const SMALL_BYTES: usize = 8192;

/// Whether an item of `item_bytes` may be packed under `limit`, in a collection that has
/// `total_bytes` with it. A limit below the default asks for tables, so it has no exception.
#[inline]
pub(crate) fn may_pack(limit: u16, item_bytes: usize, total_bytes: usize) -> bool {
    item_bytes <= limit.into() || (limit >= DEFAULT_ITEM_BYTES && total_bytes <= SMALL_BYTES)
}
