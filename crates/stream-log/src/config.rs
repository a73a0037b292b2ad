//! Settings, and the encoding that follows from them.

/// When a block of entries is full. The default is Redis's: 100 entries or 4 KiB.
///
/// Larger blocks save a little memory. Smaller ones make deleting from the middle cheaper, and
/// approximate trimming more precise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    max_block_entries: u32,
    max_block_bytes: u32,
}

impl Config {
    /// The default settings.
    pub const fn new() -> Self {
        Self { max_block_entries: 100, max_block_bytes: 4096 }
    }

    /// Sets the most entries in a block, like `stream-node-max-entries`. Zero lifts the limit.
    #[must_use]
    pub const fn with_max_block_entries(self, entries: usize) -> Self {
        Self { max_block_entries: limit(entries), ..self }
    }

    /// Sets the most bytes in a block, like `stream-node-max-bytes`: its fields, and 8 for each
    /// entry. Zero lifts the limit. An entry that is larger by itself gets a block of its own.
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

/// How a stream's entries are laid out. A [`Config`] without limits pins the first form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// All entries are in the block that takes appends.
    SingleBlock,
    /// Full blocks stand in order on pages, up to 64 on each.
    #[non_exhaustive]
    Paged {
        /// The number of blocks, counting the one that takes appends.
        blocks: usize,
        /// The number of pages.
        pages: usize,
    },
}
