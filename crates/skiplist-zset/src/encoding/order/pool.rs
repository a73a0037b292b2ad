//! A vector in chunks, for the nodes of the classic skiplist.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use dict::cow::CowVec;

/// The id of no node.
pub(crate) const NIL: u32 = u32::MAX;

/// Nodes under dense `u32` ids. Growing copies one chunk at most, and shrinking frees memory.
#[derive(Clone)]
pub(crate) struct Pool<T> {
    /// No chunk is empty, and all but the last hold `CHUNK_LEN` nodes.
    chunks: Vec<CowVec<T>>,
}

impl<T: Clone> Pool<T> {
    const CHUNK_LEN: usize = (16 * 1024 / size_of::<T>()).next_power_of_two();

    pub(crate) const fn new() -> Self {
        Self { chunks: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.chunks.last().map_or(0, |last| (self.chunks.len() - 1) * Self::CHUNK_LEN + last.len())
    }

    /// The id that [`Self::swap_remove`] takes out of use.
    pub(crate) fn last_id(&self) -> u32 {
        (self.len() - 1) as u32
    }

    pub(crate) fn push(&mut self, node: T) -> u32 {
        let id = self.len();
        if id.is_multiple_of(Self::CHUNK_LEN) {
            self.chunks.push(CowVec::new());
        }
        let chunk = self.chunks[id / Self::CHUNK_LEN].to_mut();
        if chunk.len() == chunk.capacity() {
            chunk.reserve_exact(Self::growth(id).min(Self::CHUNK_LEN - chunk.len()));
        }
        chunk.push(node);
        id as u32
    }

    /// Removes a node. The last node takes its id, so the caller must redirect links to that one.
    pub(crate) fn swap_remove(&mut self, id: u32) -> T {
        let last_id = self.last_id();
        let growth = Self::growth(last_id as usize);
        let chunk = self.chunks[last_id as usize / Self::CHUNK_LEN].to_mut();
        let last = chunk.pop().expect("no chunk is empty");
        if chunk.is_empty() {
            self.chunks.pop();
            if self.chunks.len() < self.chunks.capacity() / 4 {
                self.chunks.shrink_to_fit();
            }
        } else if chunk.capacity() - chunk.len() > 2 * growth {
            chunk.shrink_to_fit();
        }
        if id == last_id { last } else { core::mem::replace(&mut self[id], last) }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let full = self.chunks.len().saturating_sub(1) * Self::CHUNK_LEN * size_of::<T>();
        let last = self.chunks.last().map_or(0, CowVec::heap_bytes);
        full + last + self.chunks.capacity() * size_of::<CowVec<T>>()
    }

    const fn growth(len: usize) -> usize {
        len / 8 + 1
    }
}

impl<T: Clone> Index<u32> for Pool<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: u32) -> &T {
        &self.chunks[id as usize / Self::CHUNK_LEN][id as usize % Self::CHUNK_LEN]
    }
}

impl<T: Clone> IndexMut<u32> for Pool<T> {
    #[inline]
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.chunks[id as usize / Self::CHUNK_LEN].to_mut()[id as usize % Self::CHUNK_LEN]
    }
}
