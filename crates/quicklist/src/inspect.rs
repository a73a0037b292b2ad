//! Inspecting how a list is stored.

use crate::QuickList;
use crate::chunk::Format;

/// Whether a list is one chunk or several. How each chunk holds its items is its [`Layout`].
///
/// ```
/// use quicklist::{Encoding, QuickList};
///
/// let mut list = QuickList::from(["job"]);
/// assert_eq!(list.encoding(), Encoding::Packed);
/// list.extend(vec!["job"; 5_000]);
/// assert_eq!(list.encoding().name(), "chunked");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// At most one chunk, within the [size](crate::ChunkSize) that is set, and so at most one
    /// allocation. Redis's counterpart is `listpack`.
    Packed,
    /// Any longer list, until it has shrunk to half a chunk. Redis's counterpart is `quicklist`.
    Chunked,
}

impl Encoding {
    /// `"packed"` or `"chunked"`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Packed => "packed",
            Self::Chunked => "chunked",
        }
    }
}

/// How one chunk holds its items. The [crate's front page](crate#layout) draws each.
///
/// ```
/// use quicklist::{Layout, QuickList};
///
/// let layout = |items| QuickList::from(items).chunks().next().unwrap().layout;
/// assert_eq!(layout(["ab", "cd"]), Layout::Uniform);
/// assert_eq!(layout(["1", "300"]), Layout::Integers);
/// assert_eq!(layout(["ab", "cde"]), Layout::Slotted);
/// ```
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
///
/// ```
/// use quicklist::QuickList;
///
/// let mut list = QuickList::from(["ab", "cd", "ef"]);
/// list.shrink_to_fit();
/// let chunk = list.chunks().next().unwrap();
/// assert_eq!((chunk.len, chunk.heap_bytes, chunk.compressed), (3, 6, false));
/// ```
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
    /// The bytes that the list has allocated. Chunks that it shares with a clone count in both.
    /// O(1).
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.chain.heap_bytes() + self.chain.boxed_bytes()
    }

    /// Whether the list is one chunk or several. O(1).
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
