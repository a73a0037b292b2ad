//! Settings, and the encoding that follows from them.

/// When a block of entries is full. The default is Redis's: 100 entries or 4 KiB.
///
/// Larger blocks save a little memory. Smaller ones make deleting from the middle cheaper, and
/// approximate trimming more precise.
///
/// There is no `pinned`, as the other structures have: every block has the same format, and the
/// [`Encoding`] only tells whether there are several. A stream without limits keeps to one.
///
/// ```
/// use stream_log::{Config, Stream};
///
/// let mut stream = Stream::with_config(Config::new().with_max_block_entries(0));
/// assert_eq!(stream.config().max_block_entries(), None);
/// stream.extend((1..=200).map(|now| (now, [("f", "v")])));
/// assert_eq!(stream.encoding().name(), "single");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(from = "crate::serde::ConfigForm", into = "crate::serde::ConfigForm")
)]
pub struct Config {
    max_block_entries: u32,
    max_block_bytes: u32,
}

impl Config {
    /// The default settings.
    pub const fn new() -> Self {
        Self { max_block_entries: 100, max_block_bytes: 4096 }
    }

    /// Sets the most entries in a block, like `stream-node-max-entries`. Zero means no limit.
    #[must_use]
    pub const fn with_max_block_entries(self, entries: usize) -> Self {
        Self { max_block_entries: limit(entries), ..self }
    }

    /// Sets the most bytes in a block, like `stream-node-max-bytes`: its fields, and 8 for each
    /// entry. Zero means no limit. An entry that is larger by itself gets a block of its own.
    #[must_use]
    pub const fn with_max_block_bytes(self, bytes: usize) -> Self {
        Self { max_block_bytes: limit(bytes), ..self }
    }

    /// The most entries in a block, if there is a limit.
    pub fn max_block_entries(self) -> Option<usize> {
        (self.max_block_entries < u32::MAX).then_some(self.max_block_entries as usize)
    }

    /// The most bytes in a block, if there is a limit.
    pub fn max_block_bytes(self) -> Option<usize> {
        (self.max_block_bytes < u32::MAX).then_some(self.max_block_bytes as usize)
    }

    #[inline]
    pub(crate) fn allows(self, entries: usize, bytes: usize) -> bool {
        entries <= self.max_block_entries as usize && bytes <= self.max_block_bytes as usize
    }

    /// The bytes that one more entry may take in a block of this size.
    #[inline(always)]
    pub(crate) fn spare_bytes(self, entries: usize, bytes: usize) -> usize {
        let has_room = entries < self.max_block_entries as usize;
        if has_room { (self.max_block_bytes as usize).saturating_sub(bytes) } else { 0 }
    }
}

const fn limit(asked: usize) -> u32 {
    if asked == 0 || asked >= u32::MAX as usize { u32::MAX } else { asked as u32 }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}

/// How a stream's entries are laid out. It follows from their number and the [`Config`].
///
/// ```
/// use stream_log::{Encoding, Stream};
///
/// let stream: Stream = (1..=250).map(|now| (now, [("f", "v")])).collect();
/// assert!(matches!(stream.encoding(), Encoding::Paged { blocks: 3, pages: 1, .. }));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// All entries are in the block that takes appends.
    SingleBlock,
    /// There are full blocks, listed in order in pages of up to 64.
    #[non_exhaustive]
    Paged {
        /// The number of blocks, counting the one that takes appends.
        blocks: usize,
        /// The number of pages.
        pages: usize,
    },
}

impl Encoding {
    /// `"single"` or `"paged"`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::SingleBlock => "single",
            Self::Paged { .. } => "paged",
        }
    }
}
