//! The entries of a stream: full blocks in a radix tree, and an open block that takes appends.

mod block;
mod entry;
mod into_iter;
mod range;

pub(crate) use block::Block;
pub(crate) use entry::NewFields;
use entry::Shape;
pub use entry::{Entry, EntryBuf, Fields};
pub use into_iter::IntoIter;
pub use range::{Batch, Range};

use crate::error::ensure;
use crate::radix::RadixTree;
use crate::{Config, Encoding, Error, Id};

#[derive(Debug)]
pub(crate) struct Log {
    /// Blocks that are not empty, each under the ID of its last entry. So the first key at or
    /// above an ID leads to the first entry at or above it, and trimming changes no key.
    sealed: RadixTree<Block>,
    /// What the sealed blocks add up to.
    totals: Totals,
    tail: Block,
    pub(crate) config: Config,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Totals {
    entries: usize,
    heap_bytes: usize,
    packed_bytes: usize,
}

impl Totals {
    const ZERO: Self = Self { entries: 0, heap_bytes: 0, packed_bytes: 0 };

    fn add(&mut self, block: &Block) {
        self.entries += block.len();
        self.heap_bytes += block.heap_bytes();
        self.packed_bytes += block.packed_bytes(0);
    }

    fn subtract(&mut self, block: &Block) {
        self.entries -= block.len();
        self.heap_bytes -= block.heap_bytes();
        self.packed_bytes -= block.packed_bytes(0);
    }

    fn of(sealed: &RadixTree<Block>) -> Self {
        let mut totals = Self::ZERO;
        sealed.iter().for_each(|(_, block)| totals.add(block));
        totals
    }
}

impl Log {
    pub(crate) const fn new(config: Config) -> Self {
        Self { sealed: RadixTree::new(), totals: Totals::ZERO, tail: Block::new(), config }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.totals.entries + self.tail.len()
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.totals.heap_bytes + self.sealed.heap_bytes() + self.tail.heap_bytes()
    }

    pub(crate) fn packed_bytes(&self) -> usize {
        self.totals.packed_bytes + self.tail.packed_bytes(0)
    }

    pub(crate) fn encoding(&self) -> Encoding {
        match self.sealed.len() {
            0 => Encoding::SingleBlock,
            sealed => Encoding::RadixTree {
                blocks: sealed + usize::from(self.tail.len() > 0),
                branches: self.sealed.branches(),
            },
        }
    }

    /// Appends an entry whose ID is above all others.
    #[inline]
    pub(crate) fn push(&mut self, id: Id, fields: impl NewFields) -> Result<(), Error> {
        let has_room =
            self.config.allows(self.tail.len() + 1, self.tail.buffer_len() + block::SMALL_ENTRY);
        if has_room && self.tail.push_small(id, fields.clone()) {
            Ok(())
        } else {
            self.push_any(id, fields)
        }
    }

    #[inline(never)]
    fn push_any(&mut self, id: Id, fields: impl NewFields) -> Result<(), Error> {
        let shape = Shape::of(fields.clone(), self.tail.names());
        if shape.fields == 0 {
            return Err(Error::NoFields);
        }
        if !self.config.allows(self.tail.len() + 1, self.tail.buffer_len() + shape.bytes) {
            self.seal_tail();
        }
        self.tail.push(id, fields, shape);
        Ok(())
    }

    #[inline(never)]
    fn seal_tail(&mut self) {
        if self.tail.len() > 0 {
            let block = self.tail.seal();
            self.attach(block);
        }
    }

    fn attach(&mut self, block: Block) {
        if let Some(key) = block.index().last_id() {
            self.totals.add(&block);
            self.sealed.insert(key, block);
        }
    }

    fn detach(&mut self, key: Id) -> Block {
        let block = self.sealed.remove(key).unwrap_or(Block::new());
        self.totals.subtract(&block);
        block
    }

    /// Changes a sealed block in a way that spares its last entry.
    fn edit(&mut self, key: Id, change: impl FnOnce(&mut Block)) {
        self.sealed.update(key, |block| {
            self.totals.subtract(block);
            change(block);
            self.totals.add(block);
        });
    }

    /// The block with the oldest entry; an empty one if there is none.
    #[inline]
    pub(crate) fn first_block(&self) -> &Block {
        self.sealed.first().map_or(&self.tail, |(_, block)| block)
    }

    #[inline]
    pub(crate) fn first_id(&self) -> Option<Id> {
        (self.len() > 0).then(|| self.first_block().index().id(0))
    }

    #[inline]
    fn tail_starts_by(&self, id: Id) -> bool {
        self.tail.len() > 0 && self.tail.index().id(0) <= id
    }

    /// The block with the first entry at or above `id`, if there is such an entry.
    #[inline]
    fn block_from(&self, id: Id) -> &Block {
        if self.tail_starts_by(id) {
            return &self.tail;
        }
        self.sealed.ceiling(id).map_or(&self.tail, |(_, block)| block)
    }

    /// The block with the last entry at or below `id`.
    fn block_through(&self, id: Id) -> Option<&Block> {
        let block = self.block_from(id);
        if block.len() > 0 && block.index().id(0) <= id {
            return Some(block);
        }
        self.sealed.floor(id).map(|(_, block)| block)
    }

    pub(crate) fn get(&self, id: Id) -> Option<Entry<'_>> {
        let block = self.block_from(id);
        block.index().find(id).map(|(at, _)| block.entry(at))
    }

    /// The number of entries whose IDs are below `id`.
    fn count_below(&self, id: Id) -> usize {
        self.sealed.weight_below(id) + self.block_from(id).index().count_below(id)
    }

    /// The number of entries from `first` through `last`.
    pub(crate) fn count(&self, first: Id, last: Id) -> usize {
        last.successor().map_or(self.len(), |next| self.count_below(next)) - self.count_below(first)
    }

    /// Removes the first `count` entries of the first block.
    pub(crate) fn remove_front(&mut self, count: usize) {
        match self.sealed.first() {
            Some((key, block)) if count == block.len() => drop(self.detach(key)),
            Some((key, _)) => self.edit(key, |block| block.remove_front(count)),
            None => self.tail.remove_front(count),
        }
    }

    pub(crate) fn remove(&mut self, id: Id) -> bool {
        let Some((key, block)) = self.sealed.ceiling(id) else {
            return self.tail.index().find(id).map(|(at, _)| self.tail.remove(at)).is_some();
        };
        let Some((at, _)) = block.index().find(id) else { return false };
        let is_thin = self.config.allows(4 * block.len(), 4 * block.live_bytes(0));
        if id == key {
            let mut block = self.detach(key);
            block.remove(at);
            self.attach(block);
        } else {
            self.edit(key, |block| block.remove(at));
        }
        if is_thin {
            self.merge_around(id);
        }
        true
    }

    /// Joins the block near `id` to a neighbour if the two would fill at most half of one, so that
    /// scattered survivors do not each keep a block alive.
    fn merge_around(&mut self, id: Id) {
        let Some(middle) = self.sealed.ceiling(id).or(self.sealed.floor(id)) else { return };
        let before = middle.0.predecessor().and_then(|key| self.sealed.floor(key));
        let after = middle.0.successor().and_then(|key| self.sealed.ceiling(key));
        let pairs = [before.map(|left| (left, middle)), after.map(|right| (middle, right))];
        let fitting = pairs.into_iter().flatten().find(|((_, left), (_, right))| {
            let bytes = left.live_bytes(0) + right.live_bytes(0);
            self.config.allows(2 * (left.len() + right.len()), 2 * bytes)
                && left.names() == right.names()
        });
        if let Some(((left, _), (right, _))) = fitting {
            let blocks = [self.detach(left), self.detach(right)];
            self.attach(Block::joining(&blocks).seal());
        }
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        self.sealed.check_invariants()?;
        ensure(self.totals == Totals::of(&self.sealed), "the blocks' totals are miscounted")?;
        let mut previous = Id::MIN;
        for (key, block) in self.sealed.iter() {
            block.check_invariants()?;
            ensure(block.index().last_id() == Some(key), "a block is not under its last ID")?;
            ensure(block.index().id(0) > previous, "blocks overlap")?;
            previous = key;
        }
        ensure(!self.tail_starts_by(previous), "the open block overlaps a sealed one")?;
        self.tail.check_invariants()
    }
}

impl Clone for Log {
    fn clone(&self) -> Self {
        let sealed = self.sealed.clone();
        Self { totals: Totals::of(&sealed), sealed, tail: self.tail.clone(), config: self.config }
    }
}
