//! The chunks between the ends of a list, and the positions by which an index finds its chunk.

use alloc::collections::VecDeque;
use core::{mem, ops::Range};

use crate::End;
use crate::chunk::SharedChunk;
use crate::inspect::require;

/// The number of fractional bits in [`Interior::chunks_per_item`].
const FRACTION_BITS: u32 = 32;

#[derive(Clone)]
struct Node {
    /// The position of the chunk's first item. Only differences between positions mean anything,
    /// and all arithmetic on them wraps.
    first: usize,
    chunk: SharedChunk,
}

impl Node {
    #[inline(always)]
    fn next_first(&self) -> usize {
        self.first.wrapping_add(self.chunk.len())
    }
}

#[derive(Clone, Default)]
pub(super) struct Interior {
    nodes: VecDeque<Node>,
    /// The position of the first item.
    origin: usize,
    /// The number of items.
    len: usize,
    /// The average, in fixed point. It is only used to estimate where an item is.
    chunks_per_item: u64,
}

impl Interior {
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The number of chunks.
    #[inline(always)]
    pub(super) fn count(&self) -> usize {
        self.nodes.len()
    }

    /// The size of the table of chunks, without their buffers.
    pub(super) fn table_bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>()
    }

    #[inline]
    pub(super) fn chunk(&self, at: usize) -> &SharedChunk {
        &self.nodes[at].chunk
    }

    /// A change in the chunk's length needs [`renumber`](Self::renumber) afterwards.
    #[inline]
    pub(super) fn chunk_mut(&mut self, at: usize) -> &mut SharedChunk {
        &mut self.nodes[at].chunk
    }

    pub(super) fn outermost(&self, end: End) -> Option<&SharedChunk> {
        let node = if end == End::Front { self.nodes.front() } else { self.nodes.back() };
        node.map(|node| &node.chunk)
    }

    /// The number of the chunk that holds item `index`, that chunk, and the item's index in it.
    /// There has to be such an item.
    #[inline(always)]
    pub(super) fn locate(&self, index: usize) -> (usize, &SharedChunk, usize) {
        let position = self.origin.wrapping_add(index);
        let mut at = self.step(0, index.cast_signed());
        let mut node = &self.nodes[at];
        if position.wrapping_sub(node.first) >= node.chunk.len() {
            at = self.step(at, position.wrapping_sub(node.first).cast_signed());
            node = &self.nodes[at];
            if position.wrapping_sub(node.first) >= node.chunk.len() {
                at = self.search(index, at);
                node = &self.nodes[at];
            }
        }
        (at, &node.chunk, position.wrapping_sub(node.first))
    }

    /// Guesses the chunk that lies `items` on from the start of chunk `from`.
    #[inline(always)]
    fn step(&self, from: usize, items: isize) -> usize {
        let chunks =
            (items as i64).wrapping_mul(self.chunks_per_item.cast_signed()) >> FRACTION_BITS;
        from.wrapping_add_signed(chunks as isize).min(self.nodes.len() - 1)
    }

    /// Finds the chunk of item `index` after a guess of `near` has missed.
    #[inline(never)]
    fn search(&self, index: usize, near: usize) -> usize {
        let starts_by_index = |node: &Node| node.first.wrapping_sub(self.origin) <= index;
        let beside = if starts_by_index(&self.nodes[near]) { near + 1 } else { near - 1 };
        let node = &self.nodes[beside];
        if self.origin.wrapping_add(index).wrapping_sub(node.first) < node.chunk.len() {
            return beside;
        }
        self.nodes.partition_point(starts_by_index) - 1
    }

    pub(super) fn push(&mut self, end: End, chunk: SharedChunk) {
        match end {
            End::Front => {
                self.nodes.push_front(Node { first: self.origin.wrapping_sub(chunk.len()), chunk });
            }
            End::Back => {
                self.nodes.push_back(Node { first: self.origin.wrapping_add(self.len), chunk });
            }
        }
        self.resized();
    }

    pub(super) fn pop(&mut self, end: End) -> Option<SharedChunk> {
        let node = if end == End::Front { self.nodes.pop_front() } else { self.nodes.pop_back() }?;
        self.resized();
        Some(node.chunk)
    }

    /// Adds a chunk, which needs [`renumber`](Self::renumber) afterwards.
    pub(super) fn insert(&mut self, at: usize, chunk: SharedChunk) {
        self.nodes.insert(at, Node { first: 0, chunk });
    }

    /// Removes chunks, which needs [`renumber`](Self::renumber) afterwards.
    pub(super) fn remove(&mut self, chunks: Range<usize>) {
        self.nodes.drain(chunks);
    }

    /// Corrects the positions after the chunks in `changed` have gained or lost items, by shifting
    /// whichever side of them is shorter.
    pub(super) fn renumber(&mut self, changed: Range<usize>) {
        let count = self.nodes.len();
        if changed.end < count && changed.start < count - changed.end {
            let mut position = self.nodes[changed.end].first;
            for (at, node) in self.nodes.range_mut(..changed.end).enumerate().rev() {
                position = position.wrapping_sub(node.chunk.len());
                if mem::replace(&mut node.first, position) == position && at < changed.start {
                    break;
                }
            }
        } else {
            let before = changed.start.checked_sub(1);
            let mut position = before.map_or(0, |at| self.nodes[at].next_first());
            for (node, at) in self.nodes.range_mut(changed.start..).zip(changed.start..) {
                if mem::replace(&mut node.first, position) == position && at >= changed.end {
                    break;
                }
                position = node.next_first();
            }
        }
        self.resized();
    }

    /// Updates the totals after a change in the chunks, once their positions are correct.
    fn resized(&mut self) {
        let count = self.nodes.len();
        self.origin = self.nodes.front().map_or(0, |node| node.first);
        self.len = self.nodes.back().map_or(0, Node::next_first).wrapping_sub(self.origin);
        // Rounding up sends the first item of a chunk to that chunk, not to the one before.
        self.chunks_per_item = ((count as u64) << FRACTION_BITS).div_ceil(self.len.max(1) as u64);
        // The margin keeps a short queue from shrinking and growing the table over and over.
        if count + 4 < self.nodes.capacity() / 4 {
            self.nodes.shrink_to(2 * count);
        }
    }

    pub(super) fn table_capacity(&self) -> usize {
        self.nodes.capacity()
    }

    pub(super) fn set_table_capacity(&mut self, capacity: usize) {
        self.nodes.shrink_to(capacity);
        self.nodes.reserve_exact(capacity.saturating_sub(self.nodes.len()));
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
    }

    pub(super) fn check(&self) -> Result<(), &'static str> {
        let mut position = self.origin;
        for node in &self.nodes {
            require(node.first == position, "a chunk's position is wrong")?;
            position = node.next_first();
        }
        require(position.wrapping_sub(self.origin) == self.len, "the count of items is wrong")
    }
}
