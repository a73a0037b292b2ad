//! Chunks that pops have emptied, kept so that pushes can reuse their buffers.

use alloc::collections::VecDeque;

use crate::chunk::{Chunk, Format};

#[derive(Default)]
pub(super) struct Spares {
    /// First in, first out, so that every buffer soon reaches the size at which it stays.
    chunks: VecDeque<Chunk>,
    /// The sum of their capacities.
    bytes: usize,
    /// Half the length that the list had when a push last ran out of room. Below it, it is
    /// shrinking.
    low_len: usize,
    /// Whether pushes have followed the pops that emptied a chunk, and the list has not shrunk
    /// since.
    steady: bool,
}

/// A clone of a list has no use for copies of empty buffers.
impl Clone for Spares {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Spares {
    pub(super) fn new(len: usize, steady: bool) -> Self {
        Self { low_len: len / 2, steady, ..Self::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.chunks.capacity() * size_of::<Chunk>() + self.bytes
    }

    /// Whether a list of `len` items is a queue at a steady depth. Its length decides, since its
    /// bytes swing as long and short items pass through.
    #[inline(always)]
    pub(super) fn is_steady(&self, len: usize) -> bool {
        self.steady && len > self.low_len
    }

    /// Notes that a push has run out of room in a list of `len` items.
    pub(super) fn note_out_of_room(&mut self, len: usize) {
        self.low_len = len / 2;
        self.steady |= !self.is_empty();
    }

    /// Frees one spare, unless it is the last: a short queue would then never get to reuse one.
    pub(super) fn drop_one_of_several(&mut self) {
        if self.chunks.len() > 1 {
            self.take();
        }
    }

    pub(super) fn take(&mut self) -> Option<Chunk> {
        self.chunks.pop_front().inspect(|chunk| self.bytes -= chunk.capacity())
    }

    /// Keeps a chunk that has left a list of `len` items and `list_bytes`, or returns it.
    pub(super) fn offer(
        &mut self,
        chunk: Chunk,
        len: usize,
        list_bytes: usize,
    ) -> Result<&Chunk, Chunk> {
        if self.release_if_shrinking(len) {
            return Err(chunk);
        }
        // The number of chunks in a steady queue fluctuates, and by more in a longer one.
        let has_room = self.is_empty()
            || self.steady && (self.chunks.len() < 4 || self.bytes < list_bytes / 32);
        if !has_room || chunk.format() == Format::Whole || chunk.is_compressed() {
            return Err(chunk);
        }
        self.bytes += chunk.capacity();
        self.chunks.push_back(chunk);
        Ok(&self.chunks[self.chunks.len() - 1])
    }

    #[inline]
    pub(super) fn release_if_shrinking(&mut self, len: usize) -> bool {
        let is_shrinking = len < self.low_len;
        if is_shrinking {
            self.release();
        }
        is_shrinking
    }

    pub(super) fn release(&mut self) {
        *self = Self { low_len: self.low_len, ..Self::default() };
    }
}
