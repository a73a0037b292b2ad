//! Records in order of deadline.
//!
//! A sorted array cut into blocks, rather than a `BTreeSet`, so that clones share it and its size is known.

use alloc::{sync::Arc, vec::Vec};
use core::slice;

use super::arena::Handle;
use super::{ARC_HEADER, Violation};

const MAX_BLOCK: usize = 256;

type Key = (u64, Handle);

#[derive(Clone)]
struct Block {
    /// The greatest key, kept here so that a search reads one block only.
    last: Key,
    /// The number of keys, kept here so that counting reads no block.
    len: usize,
    keys: Arc<Vec<Key>>,
}

impl Block {
    fn heap_bytes(&self) -> usize {
        ARC_HEADER + size_of::<Vec<Key>>() + self.keys.capacity() * size_of::<Key>()
    }
}

#[derive(Clone, Default)]
pub(super) struct Deadlines {
    /// No block is empty.
    blocks: Vec<Block>,
    len: usize,
    block_bytes: usize,
}

impl Deadlines {
    pub(super) fn heap_bytes(&self) -> usize {
        self.block_bytes + self.blocks.capacity() * size_of::<Block>()
    }

    #[inline]
    pub(super) fn first(&self) -> Option<Key> {
        self.blocks.first()?.keys.first().copied()
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn last(&self) -> Option<Key> {
        self.blocks.last().map(|block| block.last)
    }

    /// How many deadlines are at or before `now`.
    pub(super) fn count_expired(&self, now: u64) -> usize {
        let Upcoming { keys, blocks } = self.upcoming(now);
        let count = |blocks: &[Block]| blocks.iter().map(|block| block.len).sum::<usize>();
        // Counts from the nearer end.
        match self.blocks.split_at(self.blocks.len() - blocks.len()) {
            (front, back) if front.len() < back.len() => count(front) - keys.len(),
            (_, back) => self.len - count(back) - keys.len(),
        }
    }

    /// The records whose deadlines are after `now`.
    pub(super) fn upcoming(&self, now: u64) -> Upcoming<'_> {
        let mut blocks =
            self.blocks[self.blocks.partition_point(|block| block.last.0 <= now)..].iter();
        let keys = blocks.next().map_or(&[][..], |block| &block.keys);
        Upcoming { keys: keys[keys.partition_point(|key| key.0 <= now)..].iter(), blocks }
    }

    /// Updates the index for a record whose deadline or handle has changed.
    #[inline]
    pub(super) fn replace(&mut self, old: Option<Key>, new: Option<Key>) {
        if old != new {
            old.into_iter().for_each(|key| self.remove(key));
            new.into_iter().for_each(|key| self.insert(key));
        }
    }

    fn block_for(&self, key: Key) -> usize {
        self.blocks.partition_point(|block| block.last < key)
    }

    fn insert(&mut self, key: Key) {
        let index = self.block_for(key);
        let is_full = |block: &Block| block.keys.len() == MAX_BLOCK;
        if index == self.blocks.len() && self.blocks.last().is_none_or(is_full) {
            // Deadlines mostly arrive in order, and then a split would leave every block half empty.
            return self.add_block(index, alloc::vec![key]);
        }
        let index = index.min(self.blocks.len() - 1);
        if is_full(&self.blocks[index]) {
            let upper = self.edit(index, |keys| keys.split_off(MAX_BLOCK / 2));
            self.add_block(index + 1, upper);
            return self.insert(key);
        }
        self.edit(index, |keys| keys.insert(keys.partition_point(|other| *other < key), key));
    }

    fn remove(&mut self, key: Key) {
        let index = self.block_for(key);
        let len = self.edit(index, |keys| {
            keys.remove(keys.partition_point(|other| *other < key));
            if keys.len() * 4 < keys.capacity() {
                keys.shrink_to(keys.len() * 2);
            }
            keys.len()
        });
        if len == 0 {
            self.remove_block(index);
        } else if self
            .blocks
            .get(index + 1)
            .is_some_and(|next| len + next.keys.len() <= MAX_BLOCK / 2)
        {
            let next = self.remove_block(index + 1);
            self.edit(index, |keys| keys.extend_from_slice(&next.keys));
        }
    }

    fn edit<R>(&mut self, index: usize, change: impl FnOnce(&mut Vec<Key>) -> R) -> R {
        let block = &mut self.blocks[index];
        self.block_bytes -= block.heap_bytes();
        let result = change(Arc::make_mut(&mut block.keys));
        self.len = self.len - block.len + block.keys.len();
        block.len = block.keys.len();
        block.last = block.keys.last().copied().unwrap_or(block.last);
        self.block_bytes += block.heap_bytes();
        result
    }

    fn add_block(&mut self, index: usize, keys: Vec<Key>) {
        let block = Block { last: keys[keys.len() - 1], len: keys.len(), keys: Arc::new(keys) };
        self.len += block.len;
        self.block_bytes += block.heap_bytes();
        self.blocks.insert(index, block);
    }

    fn remove_block(&mut self, index: usize) -> Block {
        let block = self.blocks.remove(index);
        self.len -= block.len;
        self.block_bytes -= block.heap_bytes();
        if self.blocks.len() * 4 < self.blocks.capacity() {
            self.blocks.shrink_to(self.blocks.len() * 2);
        }
        block
    }

    pub(super) fn check_invariants(
        &self,
        expected: impl Iterator<Item = Key>,
    ) -> Result<(), Violation> {
        let mut expected: Vec<Key> = expected.collect();
        expected.sort_unstable();
        if !self.blocks.iter().flat_map(|block| block.keys.iter()).eq(&expected) {
            return Err("the deadline index disagrees with the records");
        }
        if self
            .blocks
            .iter()
            .any(|block| block.keys.last() != Some(&block.last) || block.keys.len() > MAX_BLOCK)
        {
            return Err("a block of deadlines is malformed");
        }
        if self.len != expected.len()
            || self.blocks.iter().any(|block| block.len != block.keys.len())
        {
            return Err("the deadlines are miscounted");
        }
        if self.blocks.iter().map(Block::heap_bytes).sum::<usize>() != self.block_bytes {
            return Err("the deadlines' bytes are miscounted");
        }
        Ok(())
    }
}

/// The iterator of [`Deadlines::upcoming`].
#[derive(Clone)]
pub(super) struct Upcoming<'a> {
    keys: slice::Iter<'a, Key>,
    blocks: slice::Iter<'a, Block>,
}

impl Iterator for Upcoming<'_> {
    type Item = Handle;

    fn next(&mut self) -> Option<Handle> {
        loop {
            if let Some(&(_, handle)) = self.keys.next() {
                return Some(handle);
            }
            self.keys = self.blocks.next()?.keys.iter();
        }
    }
}
