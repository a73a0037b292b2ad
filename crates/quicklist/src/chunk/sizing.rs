//! How large a chunk may be, and how much free space it is given.

use pack::size_class;

use super::Format;
use crate::Config;

/// Allocators round sizes up to this anyway.
pub(super) const ALLOCATION_STEP: usize = 16;
/// A buffer this small is not worth shrinking.
pub(super) const SMALL: usize = 128;
/// The smallest buffer that a new end chunk starts with.
const FIRST_END_BYTES: usize = 512;
/// How many items [`ChunkSize::Auto`](crate::ChunkSize::Auto) aims to have in a chunk, so that
/// moving from one chunk to the next adds little to each.
const ITEMS_WANTED: usize = 128;
/// How many it aims for even in a short list.
const ITEMS_AT_LEAST: usize = 4;
/// Chunks do not grow for items longer than this, which are stored whole.
const MAX_PACKED_ITEM_BYTES: usize = 16 << 10;

/// Where a chunk lies, which decides how much room to give it beyond what it needs now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// The whole list.
    Only,
    /// An end of a list that holds `list_bytes`. While the list `has_spare`, an emptied buffer that
    /// the next chunk can use, it is a queue at a steady depth, and buffers keep their sizes.
    End {
        list_bytes: usize,
        has_spare: bool,
    },
    Interior,
}

impl Role {
    /// The size at which a chunk is full, if its items take `item_bytes` on average.
    pub(super) fn limit(self, format: Format, item_bytes: usize, config: Config) -> usize {
        let for_items = match self {
            _ if !config.grows_with_items() => 0,
            Self::Only => 0,
            // With fewer than four items in a chunk, too much of a reused buffer would stay empty.
            _ if item_bytes > MAX_PACKED_ITEM_BYTES => 0,
            // A queue holds about two chunks of free space, which must not outweigh a short one.
            Self::End { list_bytes, .. } => {
                (list_bytes / 8).clamp(item_bytes * ITEMS_AT_LEAST, item_bytes * ITEMS_WANTED)
            }
            Self::Interior => item_bytes * ITEMS_WANTED,
        };
        size_class(for_items).max(config.max_bytes()).min(format.max_capacity())
    }

    /// The buffer to give a chunk that needs `needed` bytes for `len` items.
    pub(super) fn capacity(self, needed: usize, len: usize, config: Config) -> usize {
        let item_bytes = needed.div_ceil(len);
        let slack = match self {
            Self::Only => (needed / 4).max((2 * item_bytes).min(SMALL / 2)),
            Self::End { list_bytes, .. } => (list_bytes / 16).max(FIRST_END_BYTES),
            Self::Interior => needed / 32,
        };
        let usable = (2 * item_bytes).saturating_mul(config.max_items() - len);
        // Free space that is too small for one more item would stay unused.
        let wanted = needed + if slack < item_bytes { 0 } else { slack.min(usable) };
        match self {
            Self::Only | Self::End { .. } => size_class(wanted),
            Self::Interior => wanted.next_multiple_of(ALLOCATION_STEP),
        }
    }

    /// Whether a chunk that has run out of room keeps its buffer, since growing would gain little.
    pub(super) fn keeps(self, capacity: usize, limit: usize) -> bool {
        match self {
            Self::End { has_spare: true, .. } => capacity >= limit / 2,
            Self::End { has_spare: false, .. } => capacity >= limit - limit / 8,
            Self::Only | Self::Interior => false,
        }
    }

    /// The free space that makes it worth sliding the items of a buffer that cannot grow.
    pub(super) fn min_free_to_slide(self, capacity: usize) -> usize {
        match self {
            // Pops at the other end keep freeing a little, so a queue would slide again and again.
            Self::Only => capacity / 8,
            Self::End { .. } => capacity / 32,
            Self::Interior => 0,
        }
    }
}
