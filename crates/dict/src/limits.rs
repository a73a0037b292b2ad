//! What the configs of hashes and sets share.

/// The default limit on an item, which is Redis's.
pub(crate) const DEFAULT_ITEM_BYTES: u16 = 64;

/// A collection of up to this size stays packed however long its items. A table's fixed cost of about
/// 600 bytes would be a large part of it, and a write moves no more than a table's page holds.
const SMALL_BYTES: usize = 8192;

/// Whether an item of `item_bytes` may be packed under `limit`, in a collection that has
/// `total_bytes` with it. A limit below the default asks for tables, so it has no exception.
#[inline]
pub(crate) fn may_pack(limit: u16, item_bytes: usize, total_bytes: usize) -> bool {
    item_bytes <= limit.into() || (limit >= DEFAULT_ITEM_BYTES && total_bytes <= SMALL_BYTES)
}

/// A limit as a config stores it.
pub(crate) const fn saturate(limit: usize) -> u16 {
    if limit > u16::MAX as usize { u16::MAX } else { limit as u16 }
}
