//! The two ways to keep a large set's handles sorted and ranked.

mod blocked;
mod classic;
mod pool;

use core::ops::Range;

use blocked::Blocked;
use classic::Classic;

use super::arena::{Arena, Handle};
use super::{Boundary, Key};
use crate::skiplist::Place;
use crate::walk::Run;
use crate::{Config, Encoding};

/// How many records ahead a walk prefetches. More would be wasted on a walk that is cut short.
pub(crate) const LOOKAHEAD: usize = 12;

/// A member in an order.
#[derive(Clone, Copy)]
pub(crate) struct Item {
    /// A stand-in for the score, which only the blocked skiplist uses.
    hint: u32,
    pub(crate) handle: Handle,
}

impl Item {
    #[inline]
    const fn new(handle: Handle) -> Self {
        Self { hint: 0, handle }
    }
}

/// What an iterator keeps between runs: in the classic skiplist the next node, and in the blocked
/// one whether to prefetch. Zero means that it has not searched yet. Such an iterator reads the
/// first or the last leaf, whose records are likely in cache.
#[derive(Clone, Copy, Default)]
pub(crate) struct Resume(u32);

impl Resume {
    #[inline(always)]
    pub(crate) fn prefetches(self) -> bool {
        self.0 != 0
    }
}

/// The leaf where a key belongs, if it was found ahead of the write in order to prefetch it. Any
/// change to the order invalidates it.
pub(crate) struct FoundLeaf(Option<Place>);

impl FoundLeaf {
    pub(crate) const NONE: Self = Self(None);
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub(crate) enum Order {
    Blocked(Blocked),
    Classic(Classic),
}

macro_rules! either {
    ($order:expr, $list:ident => $call:expr) => {
        match $order {
            Order::Blocked($list) => $call,
            Order::Classic($list) => $call,
        }
    };
}

impl Order {
    /// Orders `sorted` in O(n).
    pub(super) fn build(arena: &Arena, sorted: &[Handle], config: Config) -> Self {
        match config.large_encoding {
            Encoding::Classic => Self::Classic(Classic::build(arena, sorted, config)),
            _ => Self::Blocked(Blocked::build(arena, sorted, config.block_len.into())),
        }
    }

    pub(crate) fn encoding(&self) -> Encoding {
        match self {
            Self::Blocked(_) => Encoding::Blocked,
            Self::Classic(_) => Encoding::Classic,
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        either!(self, list => list.heap_bytes())
    }

    /// Searches for the place of `key` as far as cached memory goes, and starts loading the rest.
    #[inline]
    pub(super) fn prefetch_leaf(&self, arena: &Arena, key: Key<'_>) -> FoundLeaf {
        match self {
            Self::Blocked(list) => FoundLeaf(Some(list.prefetch_leaf(arena, key))),
            Self::Classic(_) => FoundLeaf::NONE,
        }
    }

    /// Adds the record of `key`, which is new in the arena.
    #[inline]
    pub(super) fn insert(
        &mut self,
        arena: &Arena,
        handle: Handle,
        key: Key<'_>,
        found: &FoundLeaf,
    ) {
        match self {
            Self::Blocked(list) => list.insert(arena, handle, key, found),
            Self::Classic(list) => list.insert(arena, handle, key),
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, arena: &Arena, handle: Handle) {
        either!(self, list => list.remove(arena, handle));
    }

    #[inline]
    pub(super) fn remove_at(&mut self, arena: &Arena, rank: usize) -> Handle {
        either!(self, list => list.remove_at(arena, rank))
    }

    /// Gives a record another word, and moves it to its new place.
    #[inline]
    pub(super) fn rescore(
        &mut self,
        arena: &mut Arena,
        handle: Handle,
        word: u64,
        found: &FoundLeaf,
    ) {
        match self {
            Self::Blocked(list) => list.rescore(arena, handle, word, found),
            Self::Classic(list) => list.rescore(arena, handle, word),
        }
    }

    /// Replaces `old` by `new`, a copy of the same record.
    pub(super) fn replace(&mut self, arena: &Arena, old: Handle, new: Handle) {
        either!(self, list => list.replace(arena, old, new));
    }

    #[inline]
    pub(super) fn rank(&self, arena: &Arena, handle: Handle) -> usize {
        either!(self, list => list.rank(arena, handle))
    }

    /// How many entries lie before `boundary`.
    #[inline]
    pub(super) fn count_before(&self, arena: &Arena, boundary: Boundary<'_>) -> usize {
        either!(self, list => list.count_before(arena, boundary))
    }

    #[inline]
    pub(super) fn get(&self, rank: usize) -> Handle {
        either!(self, list => list.get(rank))
    }

    /// The handle of `rank`, unless finding it would cost more than prefetching it saves.
    #[inline]
    pub(super) fn peek(&self, rank: usize) -> Option<Handle> {
        match self {
            Self::Blocked(list) => Some(list.get(rank)),
            Self::Classic(_) => None,
        }
    }

    /// The first and the last items, as far as they can be read without a search.
    #[inline]
    pub(crate) fn ends(&self) -> [&[Item]; 2] {
        match self {
            Self::Blocked(list) => list.ends(),
            Self::Classic(_) => [&[], &[]],
        }
    }

    /// A run that starts `ranks`, and may go past them.
    pub(super) fn run_from(
        &self,
        arena: &Arena,
        ranks: Range<usize>,
        resume: Resume,
    ) -> Run<'_, Item, Resume> {
        let run = match self {
            Self::Blocked(list) => list.run_from(ranks.start, ranks.len()),
            Self::Classic(list) => return list.run_from(ranks.start, resume),
        };
        (run, start_prefetching(arena, run.iter().take(ranks.len())))
    }

    /// A run that ends `ranks`, and may start before them.
    pub(super) fn run_to(
        &self,
        arena: &Arena,
        ranks: Range<usize>,
        resume: Resume,
    ) -> Run<'_, Item, Resume> {
        let run = match self {
            Self::Blocked(list) => list.run_to(ranks.end - 1, ranks.len()),
            Self::Classic(list) => return list.run_to(ranks.end - 1, resume),
        };
        (run, start_prefetching(arena, run.iter().rev().take(ranks.len())))
    }

    /// Checks links, spans and copied words. That the entries ascend is for the caller to check.
    pub(super) fn check(&self, arena: &Arena, len: usize) -> Result<(), &'static str> {
        either!(self, list => list.check(arena, len))
    }
}

#[inline]
fn start_prefetching<'a>(arena: &Arena, coming: impl Iterator<Item = &'a Item>) -> Resume {
    if arena.outgrows_cache() {
        coming.take(LOOKAHEAD).for_each(|item| arena.prefetch(item.handle));
    }
    Resume(arena.outgrows_cache().into())
}
