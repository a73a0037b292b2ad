//! The settings of a list.

use crate::Encoding;

/// The default size of a chunk in bytes, and the limit of one whose size is set as a count.
const DEFAULT_BYTES: u16 = 8192;
/// Room for any integer in any layout.
const MIN_BYTES: u16 = 16;

/// How large a chunk may grow: Redis's `list-max-listpack-size`.
///
/// Larger chunks save a little memory and compress better. Smaller ones make changes in the middle
/// and reads of compressed items cheaper.
///
/// ```
/// use quicklist::{ChunkSize, Config, QuickList};
///
/// let mut list = QuickList::with_config(Config::new().with_chunk_size(ChunkSize::Items(2)));
/// list.extend(["a", "b", "c"]);
/// assert!(list.chunks().map(|chunk| chunk.len).eq([2, 1]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum ChunkSize {
    /// At most this many items, and at most 8 KiB. The count is kept within 1 to 65,534.
    Items(usize),
    /// At most this many bytes, kept within 16 to 65,535. A larger item gets a chunk to itself.
    /// [Slotted](crate::Layout::Slotted) chunks with integers in them stop at 16 KiB.
    Bytes(usize),
    /// The default: 8 KiB for short items, and up to 64 KiB for items of 64 bytes to 16 KiB, as the
    /// list grows. A list is [`Packed`](Encoding::Packed) up to 8 KiB, as under Redis's default.
    ///
    /// With compression it is the same as `Bytes(8192)`, since a read decompresses a whole chunk.
    ///
    /// ```
    /// use quicklist::{ChunkSize, Config, QuickList};
    ///
    /// let most_in_a_chunk = |size| {
    ///     let mut list = QuickList::with_config(Config::new().with_chunk_size(size));
    ///     list.extend(vec![[b'x'; 2_000]; 1_000]);
    ///     list.chunks().map(|chunk| chunk.len).max()
    /// };
    /// assert_eq!(most_in_a_chunk(ChunkSize::Auto), Some(32));
    /// assert_eq!(most_in_a_chunk(ChunkSize::Bytes(8192)), Some(4));
    /// ```
    Auto,
    /// The sizes of `Auto`, but even a list of one item is [`Chunked`](Encoding::Chunked). A short
    /// list then takes more memory, and does not change its encoding as it grows and shrinks.
    AlwaysChunked,
}

/// Whether chunks have the size that [`Config`] holds, or else which automatic size they have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Sizing {
    Fixed,
    Auto,
    AlwaysChunked,
}

/// Which [layouts](crate::Layout) chunks may take.
///
/// ```
/// use quicklist::{Config, Layout, Packing, QuickList};
///
/// let mut list = QuickList::with_config(Config::new().with_packing(Packing::Slotted));
/// list.extend(["ab", "cd"]);
/// assert_eq!(list.chunks().next().unwrap().layout, Layout::Slotted);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Packing {
    /// Whichever is smallest for the items in the chunk.
    #[default]
    Smallest,
    /// A slot for every item, even where a uniform layout would be smaller.
    Slotted,
}

/// The settings of a [`QuickList`](crate::QuickList). They change its speed and size, never its
/// content.
///
/// The default is [`ChunkSize::Auto`], the smallest layouts and no compression.
///
/// ```
/// use quicklist::{Config, QuickList};
///
/// let mut list: QuickList = (0..10_000).map(|n| format!("page-view:{n:08}")).collect();
/// let uncompressed = list.heap_bytes();
/// list.set_config(Config::new().with_compress_depth(1));
/// assert!(list.heap_bytes() < uncompressed / 2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(from = "crate::serde::ConfigForm", into = "crate::serde::ConfigForm")
)]
pub struct Config {
    max_items: u16,
    max_bytes: u16,
    compress_depth: u16,
    packing: Packing,
    sizing: Sizing,
}

impl Config {
    /// The default settings.
    pub const fn new() -> Self {
        Self {
            max_items: u16::MAX,
            max_bytes: DEFAULT_BYTES,
            compress_depth: 0,
            packing: Packing::Smallest,
            sizing: Sizing::Auto,
        }
    }

    /// Settings that keep a list in one encoding.
    ///
    /// An empty list is always `Packed`. No chunk can exceed 64 KiB (16 KiB if it mixes text and
    /// integers) or 65,535 items, so a list that is pinned to `Packed` becomes `Chunked` beyond
    /// that.
    ///
    /// ```
    /// use quicklist::{Config, Encoding, QuickList};
    ///
    /// for (encoding, len) in [(Encoding::Packed, 5_000), (Encoding::Chunked, 1)] {
    ///     let mut list = QuickList::with_config(Config::pinned(encoding));
    ///     list.extend(vec!["ten bytes."; len]);
    ///     assert_eq!(list.encoding(), encoding);
    /// }
    /// ```
    pub const fn pinned(encoding: Encoding) -> Self {
        match encoding {
            Encoding::Packed => Self { max_bytes: u16::MAX, sizing: Sizing::Fixed, ..Self::new() },
            Encoding::Chunked => Self { sizing: Sizing::AlwaysChunked, ..Self::new() },
        }
    }

    /// Sets how large a chunk may grow.
    #[must_use]
    pub fn with_chunk_size(self, size: ChunkSize) -> Self {
        let within = |n: usize, min: u16, max: u16| n.clamp(min.into(), max.into()) as u16;
        let (max_items, max_bytes, sizing) = match size {
            ChunkSize::Items(count) => {
                (within(count, 1, u16::MAX - 1), DEFAULT_BYTES, Sizing::Fixed)
            }
            ChunkSize::Bytes(bytes) => {
                (u16::MAX, within(bytes, MIN_BYTES, u16::MAX), Sizing::Fixed)
            }
            ChunkSize::Auto => (u16::MAX, DEFAULT_BYTES, Sizing::Auto),
            ChunkSize::AlwaysChunked => (u16::MAX, DEFAULT_BYTES, Sizing::AlwaysChunked),
        };
        Self { max_items, max_bytes, sizing, ..self }
    }

    /// Compresses all but the `depth` chunks at each end: Redis's `list-compress-depth`. Zero
    /// compresses nothing. A push or pop that adds or removes a chunk also takes O(`depth`).
    ///
    /// The ends stay as fast as before, except for compressing or decompressing each chunk that
    /// passes the boundary. Reading an item further in decompresses a copy of its chunk.
    #[must_use]
    pub const fn with_compress_depth(self, depth: u16) -> Self {
        Self { compress_depth: depth, ..self }
    }

    /// Sets which layouts chunks may take.
    #[must_use]
    pub const fn with_packing(self, packing: Packing) -> Self {
        Self { packing, ..self }
    }

    /// How large a chunk may grow.
    pub const fn chunk_size(self) -> ChunkSize {
        match (self.sizing, self.max_items) {
            (Sizing::Auto, _) => ChunkSize::Auto,
            (Sizing::AlwaysChunked, _) => ChunkSize::AlwaysChunked,
            (Sizing::Fixed, u16::MAX) => ChunkSize::Bytes(self.max_bytes()),
            (Sizing::Fixed, count) => ChunkSize::Items(count as usize),
        }
    }

    /// How many chunks at each end stay uncompressed; zero if all do.
    pub const fn compress_depth(self) -> u16 {
        self.compress_depth
    }

    /// Which layouts chunks may take.
    pub const fn packing(self) -> Packing {
        self.packing
    }

    #[inline]
    pub(crate) const fn max_items(self) -> usize {
        self.max_items as usize
    }

    pub(crate) const fn max_bytes(self) -> usize {
        self.max_bytes as usize
    }

    /// Whether a buffer may be larger than `max_bytes`.
    pub(crate) const fn grows_with_items(self) -> bool {
        !matches!(self.sizing, Sizing::Fixed) && self.compress_depth == 0
    }

    /// Whether a list of `len` items has to be chunked, however few bytes they take.
    pub(crate) fn forbids_packed(self, len: usize) -> bool {
        self.sizing == Sizing::AlwaysChunked && len > 0
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}
