//! The sequence of chunks behind a list.
//!
//! Between public operations no chunk between the ends is empty, positions are correct, and chunks
//! are compressed as the depth requires. `ends` keeps that true as it goes. `middle` breaks it for
//! a run of chunks and then has `repair` restore it.

mod deque;
mod ends;
mod interior;
mod middle;
mod repair;
mod saved_end;
mod spares;

use alloc::boxed::Box;
use core::{mem, ops::Range};

use deque::ChunkDeque;
pub(crate) use ends::Popped;
pub(crate) use saved_end::SavedEnd;

use crate::chunk::{Chunk, ChunkRef, Role, SharedChunk};
use crate::inspect::require;
use crate::{Config, End};

#[derive(Clone)]
pub(crate) enum Chain {
    /// A short or empty list, which needs no allocation but its buffer.
    One(Chunk),
    /// A list that has outgrown one chunk, and has not shrunk to half of one since.
    Many(Box<ChunkDeque>),
}

impl Default for Chain {
    fn default() -> Self {
        Self::One(Chunk::default())
    }
}

/// A reference to a chunk, which is owned at an end and shared in the interior.
pub(crate) enum StoredChunk<'a> {
    End(&'a Chunk),
    Inner(&'a SharedChunk),
}

impl Chain {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::One(chunk) => chunk.len(),
            Self::Many(deque) => deque.len(),
        }
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::One(chunk) => chunk.capacity(),
            Self::Many(deque) => deque.heap_bytes(),
        }
    }

    /// Whether the list is one chunk of no more than the size in `config`.
    pub(crate) fn is_packed(&self, config: Config) -> bool {
        matches!(self, Self::One(chunk) if chunk.fits(1, config))
    }

    /// The numbers of the chunks that have items.
    pub(crate) fn occupied(&self) -> Range<usize> {
        match self {
            Self::One(chunk) => 0..usize::from(!chunk.is_empty()),
            Self::Many(deque) => {
                let is_empty = |end| usize::from(deque.end(end).is_empty());
                is_empty(End::Front)..deque.count() - is_empty(End::Back)
            }
        }
    }

    #[inline]
    pub(crate) fn chunk(&self, at: usize) -> ChunkRef<'_> {
        match self {
            Self::One(chunk) => chunk.view(),
            Self::Many(deque) => deque.chunk(at),
        }
    }

    /// The chunk with the item at `end`. It is never compressed.
    #[inline(always)]
    pub(crate) fn outermost(&self, end: End) -> &Chunk {
        match self {
            Self::One(chunk) => chunk,
            Self::Many(deque) if deque.end(end).is_empty() => deque.end(end.opposite()),
            Self::Many(deque) => deque.end(end),
        }
    }

    /// The number of the chunk that holds item `index`, that chunk, and the item's index in it.
    #[inline(always)]
    pub(crate) fn locate(&self, index: usize) -> Option<(usize, ChunkRef<'_>, usize)> {
        Some(match self.locate_stored(index)? {
            (at, StoredChunk::End(chunk), offset) => (at, chunk.view(), offset),
            (at, StoredChunk::Inner(chunk), offset) => (at, chunk.view(), offset),
        })
    }

    #[inline(always)]
    pub(crate) fn locate_stored(&self, index: usize) -> Option<(usize, StoredChunk<'_>, usize)> {
        match self {
            Self::One(chunk) => {
                (index < chunk.len()).then_some((0, StoredChunk::End(chunk), index))
            }
            Self::Many(deque) => deque.locate_stored(index),
        }
    }

    /// Prefetches what a reader who began at `from` needs next, with `items` still to read beyond
    /// chunk `at`. Finding the items of a chunk takes its slots, so those are prefetched one chunk
    /// further ahead.
    #[inline]
    pub(crate) fn prefetch_beyond(&self, at: usize, from: End, items: usize) {
        let ahead = |steps| self.chunk(if from == End::Front { at + steps } else { at - steps });
        if items > 0 {
            let next = ahead(1);
            if items > next.len() {
                ahead(2).prefetch(from);
                next.prefetch_long_items(from);
            } else {
                next.prefetch(from);
            }
        }
    }

    fn role(&self, at: usize) -> Role {
        match self {
            Self::One(_) => Role::Only,
            Self::Many(deque) if at == 0 || at == deque.count() - 1 => deque.end_role(),
            Self::Many(_) => Role::Interior,
        }
    }

    /// Changes a chunk as it is, compressed or not. A shared one is copied first.
    fn change<T>(&mut self, at: usize, change: impl FnOnce(&mut Chunk) -> T) -> T {
        match self {
            Self::One(chunk) => change(chunk),
            Self::Many(deque) => deque.change(at, change),
        }
    }

    /// Changes the items of a chunk, which is left uncompressed.
    fn edit<T>(&mut self, at: usize, edit: impl FnOnce(&mut Chunk) -> T) -> T {
        self.change(at, |chunk| {
            chunk.decompress();
            edit(chunk)
        })
    }

    /// Takes a chunk without copying it, and leaves an empty one.
    fn take(&mut self, at: usize) -> SharedChunk {
        match self {
            Self::One(chunk) => mem::take(chunk).into_shared(),
            Self::Many(deque) => deque.replace(at, SharedChunk::default()),
        }
    }

    /// The deque, made from the single chunk if need be.
    fn deque(&mut self) -> &mut ChunkDeque {
        if let Self::One(chunk) = self {
            *self = Self::Many(Box::new(ChunkDeque::new(mem::take(chunk))));
        }
        match self {
            Self::Many(deque) => deque,
            Self::One(_) => unreachable!("the chain has just become a deque"),
        }
    }

    pub(crate) fn check(&self, config: Config) -> Result<(), &'static str> {
        let deque = match self {
            Self::One(chunk) => {
                require(!chunk.is_cold(), "the only chunk is compressed")?;
                require(!config.forbids_packed(chunk.len()), "the pinned encoding is ignored")?;
                return chunk.view().check(config);
            }
            Self::Many(deque) => deque,
        };
        let (count, depth) = (deque.count(), usize::from(config.compress_depth()));
        for at in 0..count {
            let (chunk, from_end) = (deque.chunk(at), at.min(count - 1 - at));
            require(count == 2 || !chunk.is_empty(), "a long deque has an empty chunk")?;
            if depth == 0 || from_end < depth {
                require(!chunk.is_cold(), "a chunk near an end is compressed")?;
            } else if from_end > depth {
                require(chunk.is_cold(), "a chunk far from the ends is not compressed")?;
            }
            chunk.check(config)?;
        }
        deque.check()
    }
}
