//! An index that answers rank and select without a scan.

mod flat;
mod paged;

use core::fmt;

use self::flat::FlatIndex;
use self::paged::PagedIndex;
use crate::BitmapRef;

/// Answers [`rank`](Self::rank) and [`select`](Self::select) on a borrowed bitmap in near constant
/// time. It takes under 5% of the memory that the bitmap does.
///
/// Made by [`Bitmap::rank_index`](crate::Bitmap::rank_index) and [`BitmapRef::rank_index`], in one
/// pass over the bitmap. While it lives the bitmap cannot change, so it is never stale.
///
/// ```
/// use bitmap::Bitmap;
///
/// let multiples: Bitmap = (0..1_000_000).step_by(3).collect();
/// let index = multiples.rank_index();
/// assert_eq!(index.rank(3000), 1000);
/// assert_eq!(index.select(1000), Some(3000));
/// assert!(index.heap_bytes() * 20 < multiples.heap_bytes());
/// ```
#[derive(Clone)]
pub struct RankIndex<'a> {
    bitmap: BitmapRef<'a>,
    ones: u64,
    tables: Tables<'a>,
}

#[derive(Clone)]
enum Tables<'a> {
    Flat(FlatIndex<'a>),
    Paged(PagedIndex<'a>),
    /// A short dense bitmap: a scan is fast, and any table would take over 5% of its size.
    None,
}

impl<'a> RankIndex<'a> {
    pub(crate) fn new(bitmap: BitmapRef<'a>) -> Self {
        let (tables, ones) = match bitmap.as_bytes() {
            Some(bytes) if bytes.len() < flat::MIN_BYTES => (Tables::None, bitmap.count_ones()),
            Some(bytes) => {
                let (index, ones) = FlatIndex::new(bytes);
                (Tables::Flat(index), ones)
            }
            None => (Tables::Paged(PagedIndex::new(bitmap.pages())), bitmap.count_ones()),
        };
        Self { bitmap, ones, tables }
    }

    /// The number of ones before `offset`. O(1) if dense, O(log *p*) if sparse.
    #[inline]
    pub fn rank(&self, offset: u64) -> u64 {
        match &self.tables {
            Tables::Flat(index) => index.rank(offset).unwrap_or(self.ones),
            Tables::Paged(index) => index.rank(offset).unwrap_or(self.ones),
            Tables::None => self.bitmap.rank(offset),
        }
    }

    /// The offset of the set bit that has `rank` ones before it. O(log *p*) if sparse. If dense it
    /// is O(1) where the ones are spread evenly, and O(log *n*) where they are far sparser than on
    /// average.
    #[inline]
    pub fn select(&self, rank: u64) -> Option<u64> {
        match &self.tables {
            _ if rank >= self.ones => None,
            Tables::Flat(index) => Some(index.select(rank)),
            Tables::Paged(index) => index.select(rank),
            Tables::None => self.bitmap.select(rank),
        }
    }

    /// The number of ones. O(1).
    #[inline]
    pub fn count_ones(&self) -> u64 {
        self.ones
    }

    /// The bitmap that this is an index of. O(1).
    #[inline]
    pub fn bitmap(&self) -> BitmapRef<'a> {
        self.bitmap
    }

    /// The bytes that the index has allocated. O(1).
    pub fn heap_bytes(&self) -> usize {
        match &self.tables {
            Tables::Flat(index) => index.heap_bytes(),
            Tables::Paged(index) => index.heap_bytes(),
            Tables::None => 0,
        }
    }
}

impl fmt::Debug for RankIndex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RankIndex").field("bitmap", &self.bitmap).finish_non_exhaustive()
    }
}
