//! Saving the chunks at one end of a deque, and putting them back.

use alloc::vec::Vec;
use core::mem;

use super::spares::Spares;
use super::{Chain, ChunkDeque};
use crate::chunk::{Chunk, SharedChunk};
use crate::{Config, End};

/// Only a chunk of one item is larger, and copying it would cost far more than a push.
const MAX_COPIED_BYTES: usize = 64 << 10;

pub(crate) struct SavedEnd {
    end: End,
    outermost: Chunk,
    /// The chunks after it, from the outside in.
    inner: Vec<SharedChunk>,
    /// The items in all of those.
    len: usize,
    /// How many items can be popped before another chunk changes.
    pub(crate) pops: usize,
    spares: Spares,
    table_capacity: usize,
}

impl Chain {
    pub(crate) fn save_end(&mut self, end: End, pops: usize, config: Config) -> Option<SavedEnd> {
        let Self::Many(deque) = self else { return None };
        // A pop that empties a chunk starts on the next, and decompresses those within the depth of
        // that.
        let (count, len) = deque.chunks_holding(end, pops.checked_add(1)?)?;
        let count = count + usize::from(config.compress_depth());
        if !deque.can_replace(count, config) || deque.end(end).capacity() > MAX_COPIED_BYTES {
            return None;
        }
        let inner =
            (1..count).map(|nth| deque.interior.chunk(deque.nth_from(end, nth) - 1).clone());
        let (outermost, inner) = (deque.end(end).clone(), inner.collect::<Vec<_>>());
        Some(SavedEnd {
            end,
            len: outermost.len() + inner.iter().map(SharedChunk::len).sum::<usize>(),
            outermost,
            inner,
            pops: len - 1,
            spares: mem::take(&mut deque.spares),
            table_capacity: deque.interior.table_capacity(),
        })
    }

    pub(crate) fn restore_end(&mut self, saved: SavedEnd, config: Config) {
        let (Self::Many(deque), end) = (self, saved.end) else { return };
        let Some((count, len)) = deque.chunks_holding(end, saved.len) else { return };
        if len != saved.len
            || !deque.can_replace(count, config)
            || config.compress_depth() > 0 && !deque.chunk(deque.nth_from(end, count)).is_cold()
        {
            return;
        }
        for chunk in (1..count).filter_map(|_| deque.interior.pop(end)) {
            deque.buffer_bytes -= chunk.capacity();
        }
        for chunk in saved.inner.into_iter().rev() {
            deque.buffer_bytes += chunk.capacity();
            deque.interior.push(end, chunk);
        }
        deque.change_end(end, |chunk| *chunk = saved.outermost);
        deque.spares = saved.spares;
        deque.interior.set_table_capacity(saved.table_capacity);
    }
}

impl ChunkDeque {
    /// The number of the chunk that has `nth` others between it and `end`.
    fn nth_from(&self, end: End, nth: usize) -> usize {
        if end == End::Front { nth } else { self.count() - 1 - nth }
    }

    /// How many chunks hold the `items` nearest to `end`, and how many items those have in all.
    fn chunks_holding(&self, end: End, items: usize) -> Option<(usize, usize)> {
        let mut len = 0;
        (0..self.count()).find_map(|nth| {
            len += self.chunk(self.nth_from(end, nth)).len();
            (len >= items).then_some((nth + 1, len))
        })
    }

    /// Whether `count` chunks at one end lie clear of the other end's uncompressed chunks.
    fn can_replace(&self, count: usize, config: Config) -> bool {
        count + usize::from(config.compress_depth()) + 2 <= self.count()
    }
}
