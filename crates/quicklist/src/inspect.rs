//! Seeing how a list is stored.

use crate::QuickList;
use crate::chunk::Format;

/// The overall form of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// At most one chunk, within the [size](crate::ChunkSize) that is set, and so at most one
    /// allocation. Redis's counterpart is `listpack`.
    Packed,
    /// Any longer list, until it has shrunk to half a chunk. Redis's counterpart is `quicklist`.
    Chunked,
}

/// How one chunk holds its items. The [crate's front page](crate#layout) draws each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Byte strings of one length, side by side.
    Uniform,
    /// Integers of one width, side by side.
    Integers,
    /// Any items, with a slot of two bytes for each.
    Slotted,
    /// One item that is larger than a chunk.
    Whole,
}

/// A description of one chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChunkInfo {
    /// The number of items.
    pub len: usize,
    /// The size of the buffer, with its free space.
    pub heap_bytes: usize,
    /// How the items are laid out, before any compression.
    pub layout: Layout,
    /// Whether the buffer is compressed.
    pub compressed: bool,
}

impl QuickList {
    /// The bytes that the list has allocated. Chunks that it shares with a clone count in both. O(1).
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.chain.heap_bytes() + self.chain.boxed_bytes()
    }

    /// The overall form of the list. O(1).
    pub fn encoding(&self) -> Encoding {
        if self.chain.is_packed(self.config()) { Encoding::Packed } else { Encoding::Chunked }
    }

    /// Describes the chunks from front to back. O(1) for each.
    pub fn chunks(&self) -> impl DoubleEndedIterator<Item = ChunkInfo> + ExactSizeIterator {
        self.chain.occupied().map(|at| {
            let chunk = self.chain.chunk(at);
            ChunkInfo {
                len: chunk.len(),
                heap_bytes: chunk.capacity(),
                layout: match chunk.format() {
                    Format::Text(_) => Layout::Uniform,
                    Format::Ints(_) => Layout::Integers,
                    Format::Varied | Format::Mixed => Layout::Slotted,
                    Format::Whole => Layout::Whole,
                },
                compressed: chunk.is_compressed(),
            }
        })
    }

    /// Checks the internal structure, for tests. O(n).
    ///
    /// # Errors
    ///
    /// The first rule that is broken, which is a bug in this crate.
    pub fn check_invariants(&self) -> Result<(), &'static str> {
        self.chain.check(self.config())
    }
}

pub(crate) fn require(holds: bool, broken: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(broken) }
}
