//! A deque of chunks: two ends that it owns, and between them chunks that clones share.
//!
//! Chunks are numbered from the head, 0, to the tail. When there is none between them, one of the
//! two may be empty.

use core::{mem, ops::Range};

use pack::Value;

use super::StoredChunk;
use super::interior::Interior;
use super::spares::Spares;
use crate::chunk::{Chunk, ChunkRef, Role, SharedChunk};
use crate::inspect::require;
use crate::{Config, End};

/// What a short deque may hold beyond four times its items before it is worth shrinking.
const TOLERATED_BYTES: usize = 256;

#[derive(Clone)]
pub(crate) struct ChunkDeque {
    head: Chunk,
    tail: Chunk,
    pub(super) interior: Interior,
    pub(super) spares: Spares,
    /// The sum of the chunks' capacities.
    pub(super) buffer_bytes: usize,
}

impl ChunkDeque {
    pub(super) fn new(head: Chunk) -> Self {
        Self {
            buffer_bytes: head.capacity(),
            spares: Spares::new(head.len(), head.is_steady()),
            head,
            tail: Chunk::default(),
            interior: Interior::default(),
        }
    }

    #[inline(always)]
    pub(super) fn end(&self, end: End) -> &Chunk {
        if end == End::Front { &self.head } else { &self.tail }
    }

    /// The chunk at `end`, for a change that keeps its capacity.
    #[inline(always)]
    pub(super) fn end_mut(&mut self, end: End) -> &mut Chunk {
        if end == End::Front { &mut self.head } else { &mut self.tail }
    }

    pub(super) fn end_role(&self) -> Role {
        Role::End { list_bytes: self.buffer_bytes, has_spare: !self.spares.is_empty() }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.head.len() + self.interior.len() + self.tail.len()
    }

    /// The number of chunks.
    #[inline(always)]
    pub(super) fn count(&self) -> usize {
        self.interior.count() + 2
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of::<Self>()
            + self.interior.table_bytes()
            + self.spares.heap_bytes()
            + self.buffer_bytes
    }

    /// The end at which chunk `at` lies, if it does.
    #[inline(always)]
    fn end_at(&self, at: usize) -> Option<End> {
        match at {
            0 => Some(End::Front),
            _ => (at == self.count() - 1).then_some(End::Back),
        }
    }

    #[inline]
    pub(super) fn chunk(&self, at: usize) -> ChunkRef<'_> {
        self.end_at(at)
            .map_or_else(|| self.interior.chunk(at - 1).view(), |end| self.end(end).view())
    }

    #[inline(always)]
    pub(super) fn locate_stored(&self, index: usize) -> Option<(usize, StoredChunk<'_>, usize)> {
        let Some(past_head) = index.checked_sub(self.head.len()) else {
            return Some((0, StoredChunk::End(&self.head), index));
        };
        if let Some(offset) = past_head.checked_sub(self.interior.len()) {
            return (offset < self.tail.len())
                .then(|| (self.count() - 1, StoredChunk::End(&self.tail), offset));
        }
        let (at, chunk, offset) = self.interior.locate(past_head);
        Some((at + 1, StoredChunk::Inner(chunk), offset))
    }

    #[inline]
    pub(super) fn change_end<T>(&mut self, end: End, change: impl FnOnce(&mut Chunk) -> T) -> T {
        self.buffer_bytes -= self.end(end).capacity();
        let result = change(self.end_mut(end));
        self.buffer_bytes += self.end(end).capacity();
        result
    }

    /// Changes a chunk as it is, compressed or not. A shared one is copied first. The caller has to
    /// correct the positions.
    pub(super) fn change<T>(&mut self, at: usize, change: impl FnOnce(&mut Chunk) -> T) -> T {
        if let Some(end) = self.end_at(at) {
            return self.change_end(end, change);
        }
        let place = self.interior.chunk_mut(at - 1);
        let mut chunk = mem::take(place).into_owned();
        self.buffer_bytes -= chunk.capacity();
        let result = change(&mut chunk);
        self.buffer_bytes += chunk.capacity();
        *place = chunk.into_shared();
        result
    }

    /// Swaps a chunk for another. The caller has to correct the positions.
    #[inline]
    pub(super) fn replace(&mut self, at: usize, chunk: SharedChunk) -> SharedChunk {
        self.buffer_bytes += chunk.capacity();
        let old = match self.end_at(at) {
            Some(end) => mem::replace(self.end_mut(end), chunk.into_owned()).into_shared(),
            None => mem::replace(self.interior.chunk_mut(at - 1), chunk),
        };
        self.buffer_bytes -= old.capacity();
        old
    }

    /// Adds a chunk anywhere after the head. The caller has to correct the positions.
    pub(super) fn insert(&mut self, at: usize, chunk: SharedChunk) {
        let last = self.count() - 1;
        let inner = if at > last { self.replace(last, chunk) } else { chunk };
        self.buffer_bytes += inner.capacity();
        self.interior.insert(at.min(last) - 1, inner);
    }

    /// Removes the empty chunks between `changed` and chunk `to`, and corrects the positions.
    pub(super) fn close_gap(&mut self, changed: Range<usize>, to: usize) {
        let inner = |at: usize| at.saturating_sub(1).min(self.interior.count());
        let (changed, to) = (inner(changed.start)..inner(changed.end), inner(to));
        self.interior.remove(changed.end..to);
        self.interior.renumber(changed);
        self.refill(End::Front);
        self.refill(End::Back);
    }

    /// Makes room for `value` in the chunk at `end`. Returns false if that is full.
    pub(super) fn make_room(&mut self, end: End, value: Value<'_>, config: Config) -> bool {
        self.spares.note_out_of_room(self.len());
        let (role, before) = (self.end_role(), self.buffer_bytes);
        let has_room = self.change_end(end, |chunk| chunk.make_room(end, value, role, config));
        // A queue whose buffers have grown needs fewer spares.
        if self.buffer_bytes > before {
            self.spares.drop_one_of_several();
        }
        has_room
    }

    /// Makes `chunk` the one at `end`, and moves the one that was there inwards.
    pub(super) fn push_chunk(&mut self, end: End, chunk: Chunk) {
        self.buffer_bytes += chunk.capacity();
        let inner = mem::replace(self.end_mut(end), chunk);
        if self.end(end.opposite()).is_empty() {
            *self.end_mut(end.opposite()) = inner;
        } else if !inner.is_empty() {
            self.interior.push(end, inner.into_shared());
        }
    }

    /// Swaps the head and the tail if the one at `end` is empty, so that it has the items.
    #[inline]
    pub(super) fn ensure_items_at(&mut self, end: End) {
        if self.end(end).is_empty() {
            mem::swap(&mut self.head, &mut self.tail);
        }
    }

    /// Gives an empty end the next interior chunk, which may be compressed.
    pub(super) fn refill(&mut self, end: End) {
        if self.end(end).is_empty()
            && let Some(chunk) = self.interior.pop(end)
        {
            *self.end_mut(end) = chunk.into_owned();
            if let Some(next) = self.interior.outermost(end) {
                next.prefetch(end);
            }
        }
    }

    /// Removes the outermost interior chunk if it has at most `max_len` items, and returns
    /// how many it had.
    pub(super) fn discard_inner(&mut self, end: End, max_len: usize) -> Option<usize> {
        self.interior.outermost(end).filter(|chunk| chunk.len() <= max_len)?;
        let chunk = self.interior.pop(end)?;
        let len = chunk.len();
        self.buffer_bytes -= chunk.capacity();
        if !chunk.is_shared() {
            _ = self.recycle(chunk.into_owned());
        }
        Some(len)
    }

    /// Keeps a chunk that has left the list as a spare, or returns it.
    pub(super) fn recycle(&mut self, chunk: Chunk) -> Result<&Chunk, Chunk> {
        self.spares.offer(chunk, self.len(), self.buffer_bytes)
    }

    /// Whether the next pop could leave the list with memory to free.
    #[inline(always)]
    pub(super) fn is_draining(&self) -> bool {
        self.count() == 2 && !self.spares.is_steady(self.head.len() + self.tail.len())
    }

    /// Whether there would be memory to free with `near` as the chunk at `end`.
    pub(super) fn has_excess(&self, near: ChunkRef<'_>, end: End, config: Config) -> bool {
        if self.count() > 2 {
            return false;
        }
        let far = self.end(end.opposite()).view();
        let (len, used) = (near.len() + far.len(), near.used() + far.used());
        let held = self.heap_bytes() - size_of::<Self>();
        // If its items have become far shorter, even a steady queue holds too much memory.
        let is_steady = self.spares.is_steady(len) && held / 256 <= used + len;
        let is_one_short_chunk =
            near.is_empty() && far.fits(2, config) || far.is_empty() && near.fits(2, config);
        let could_be_packed = is_one_short_chunk && !config.forbids_packed(len);
        !is_steady && (could_be_packed || held.saturating_sub(TOLERATED_BYTES) / 4 > used)
    }

    /// Frees the spare buffers, and the free part of the table of chunks.
    pub(super) fn release_spares(&mut self) {
        self.spares.release();
        self.interior.shrink_to_fit();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.release_spares();
        self.change_end(End::Front, Chunk::shrink_to_fit);
        self.change_end(End::Back, Chunk::shrink_to_fit);
        for at in 1..self.count() - 1 {
            // Shrinking a shared chunk would copy it, and so take more memory.
            let chunk = self.interior.chunk(at - 1);
            if chunk.capacity() > chunk.used() && !chunk.is_shared() {
                self.change(at, Chunk::shrink_to_fit);
            }
        }
    }

    pub(super) fn check(&self) -> Result<(), &'static str> {
        require(self.len() > 0, "a deque is empty")?;
        let buffer_bytes: usize = (0..self.count()).map(|at| self.chunk(at).capacity()).sum();
        require(buffer_bytes == self.buffer_bytes, "the count of bytes is wrong")?;
        self.interior.check()
    }
}
