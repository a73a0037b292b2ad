//! Changes away from the ends. Indexes and ranges are within the list.

use alloc::vec::Vec;
use core::{iter, ops::Range};

use pack::Value;

use super::Chain;
use crate::chunk::{Chunk, ChunkRef, SharedChunk};
use crate::{Config, End};

impl Chain {
    fn address(&self, index: usize) -> (usize, usize) {
        let (at, _, offset) = self.locate(index).expect("the list has checked the index");
        (at, offset)
    }

    pub(crate) fn insert(&mut self, index: usize, value: Value<'_>, config: Config) {
        let (at, offset) = self.address(index);
        self.place(at, offset, value, config);
    }

    pub(crate) fn set(&mut self, index: usize, value: Value<'_>, config: Config) {
        let (at, offset) = self.address(index);
        let role = self.role(at);
        let overwrite = |chunk: &mut Chunk| {
            let done = chunk.try_overwrite(offset, value);
            chunk.shrink(role);
            done
        };
        if self.edit(at, overwrite) {
            self.update_compression(at..at + 1, config);
        } else {
            self.edit(at, |chunk| chunk.remove(offset..offset + 1));
            self.place(at, offset, value, config);
        }
    }

    /// Puts `value` before item `offset` of chunk `at`, and splits the chunk there if it is full.
    fn place(&mut self, at: usize, offset: usize, value: Value<'_>, config: Config) {
        let role = self.role(at);
        let insert = |chunk: &mut Chunk| chunk.try_insert(offset, value, role, config);
        if self.edit(at, insert) {
            return self.repair(at..at + 1, config);
        }
        let rest = self.edit(at, |chunk| chunk.extract(offset..chunk.len()));
        self.deque().insert(at + 1, rest.into_shared());
        if self.edit(at, insert) {
            return self.repair(at..at + 2, config);
        }
        self.deque().insert(at + 1, Chunk::new(value, config).into_shared());
        self.repair(at..at + 3, config);
    }

    /// Removes the items in `range`. A chunk that lies wholly inside goes to `whole` as it is,
    /// compressed or shared. For one at an edge of the range, `part` has to remove the items at the
    /// indexes that it is given.
    fn cut<T>(
        &mut self,
        range: Range<usize>,
        config: Config,
        removed: &mut T,
        whole: impl Fn(&mut T, SharedChunk),
        part: impl Fn(&mut T, &mut Chunk, Range<usize>),
    ) {
        if range.is_empty() {
            return;
        }
        let (first, mut offset) = self.address(range.start);
        let (mut at, mut left) = (first, range.len());
        while left > 0 {
            let len = self.chunk(at).len();
            let items = offset..len.min(offset + left);
            (left, offset) = (left - items.len(), 0);
            if items.len() == len {
                whole(removed, self.take(at));
            } else {
                self.edit(at, |chunk| part(removed, chunk, items));
            }
            at += 1;
        }
        self.repair(first..at, config);
    }

    pub(crate) fn remove(&mut self, range: Range<usize>, config: Config) {
        self.cut(range, config, &mut (), |(), _| {}, |(), chunk, items| chunk.remove(items));
    }

    pub(crate) fn extract(&mut self, range: Range<usize>, config: Config) -> Self {
        let mut extracted = Self::default();
        self.cut(range, config, &mut extracted, Self::attach, |extracted, chunk, items| {
            extracted.attach(chunk.extract(items).into_shared());
        });
        extracted.repair(extracted.occupied(), config);
        extracted
    }

    /// Adds a chunk at the back, to be repaired later.
    fn attach(&mut self, chunk: SharedChunk) {
        if matches!(self, Self::One(only) if only.is_empty()) {
            return *self = Self::One(chunk.into_owned());
        }
        // It goes before an empty tail, since becoming the tail would copy it if it is shared.
        let deque = self.deque();
        if !deque.end(End::Back).is_empty() {
            deque.insert(deque.count(), SharedChunk::default());
        }
        deque.insert(deque.count() - 1, chunk);
    }

    pub(crate) fn append(&mut self, mut other: Self, config: Config) {
        let boundary = self.occupied().end;
        for at in other.occupied() {
            self.attach(other.take(at));
        }
        // What was near an end of either list may now need compressing.
        let from = boundary.saturating_sub(usize::from(config.compress_depth()) + 1);
        self.repair(from..self.occupied().end, config);
    }

    /// Removes up to `limit` items that equal `value`, nearest to `from` first. Returns how many.
    pub(crate) fn remove_matches(
        &mut self,
        value: Value<'_>,
        from: End,
        limit: usize,
        config: Config,
    ) -> usize {
        let chunks = self.occupied();
        let mut pass = RemovalPass::new(self, config);
        for step in 0..chunks.len() {
            let wanted = limit - pass.removed;
            if wanted == 0 {
                break;
            }
            let at = if from == End::Front { chunks.start + step } else { chunks.end - 1 - step };
            pass.visit(at, |chunk, to_remove| {
                let mut unread = 0..chunk.len();
                let matches = iter::from_fn(|| chunk.next_match(value, &mut unread, from));
                to_remove.extend(matches.take(wanted));
                if from == End::Back {
                    to_remove.reverse();
                }
            });
        }
        pass.removed
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(&[u8]) -> bool, config: Config) {
        let chunks = self.occupied();
        let mut pass = RemovalPass::new(self, config);
        for at in chunks {
            pass.visit(at, |chunk, to_remove| {
                to_remove
                    .extend((0..chunk.len()).filter(|&index| !keep(&chunk.get(index).to_item())));
            });
        }
    }
}

/// Removes items chunk by chunk. It repairs the chain when dropped, so that the list is sound even
/// if a caller's predicate panics.
struct RemovalPass<'a> {
    chain: &'a mut Chain,
    config: Config,
    changed: Option<Range<usize>>,
    to_remove: Vec<usize>,
    removed: usize,
}

impl<'a> RemovalPass<'a> {
    fn new(chain: &'a mut Chain, config: Config) -> Self {
        Self { chain, config, changed: None, to_remove: Vec::new(), removed: 0 }
    }

    /// Removes the items of chunk `at` whose indexes `choose` lists, in ascending order.
    fn visit(&mut self, at: usize, choose: impl FnOnce(ChunkRef<'_>, &mut Vec<usize>)) {
        self.to_remove.clear();
        choose(self.chain.chunk(at).decompressed().view(), &mut self.to_remove);
        if self.to_remove.is_empty() {
            return;
        }
        self.chain.change(at, |chunk| {
            let was_cold = chunk.is_cold();
            chunk.decompress();
            chunk.remove_each(&self.to_remove);
            // Waiting for the repair would hold the whole list decompressed.
            if was_cold && !chunk.is_empty() {
                chunk.compress();
            }
        });
        self.removed += self.to_remove.len();
        let changed = self.changed.get_or_insert(at..at);
        *changed = changed.start.min(at)..changed.end.max(at + 1);
    }
}

impl Drop for RemovalPass<'_> {
    fn drop(&mut self) {
        if let Some(changed) = self.changed.take() {
            self.chain.repair(changed, self.config);
        }
    }
}
