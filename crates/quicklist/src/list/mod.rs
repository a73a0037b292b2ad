//! The list, and reading from it.

mod checkpoint;
mod ends;
mod middle;
mod traits;

use core::ops::{Bound, Range, RangeBounds};

pub use checkpoint::Checkpoint;
use pack::{Configured, Value};

use crate::chain::{Chain, StoredChunk};
use crate::{Config, Error, Item, Iter, MAX_ITEM_LEN, Matches, Search};

/// One end of a list. Redis calls the front left and the back right.
///
/// ```
/// use quicklist::{End, QuickList};
///
/// let mut list = QuickList::from(["a", "b", "c", "d"]);
/// let first = list.pop_owned(End::Front).unwrap();
/// list.push(End::Front.opposite(), first)?;
/// assert!(list.iter().eq(["b", "c", "d", "a"]));
/// # Ok::<(), quicklist::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum End {
    /// The end with index 0.
    Front,
    /// The end with the highest index.
    Back,
}

impl End {
    /// The other end.
    #[must_use]
    pub const fn opposite(self) -> Self {
        match self {
            Self::Front => Self::Back,
            Self::Back => Self::Front,
        }
    }
}

/// A deque of byte strings in packed chunks. The [crate's front page](crate) has its layout and
/// costs.
///
/// Ranges are clamped to the list, and a reversed range is empty.
///
/// A clone shares all chunks but the two at the ends. They are copy-on-write: a change to either
/// list copies only the chunks that it touches.
///
/// ```
/// use quicklist::QuickList;
///
/// let mut list = QuickList::from(["a", "b", "c", "d"]);
/// let snapshot = list.clone();
/// list.set(0, "A")?;
/// list.insert(2, "42")?;
/// assert!(list.range(..3).eq(["A", "b", "42"]));
/// assert_eq!(snapshot.front().unwrap(), "a");
/// # Ok::<(), quicklist::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct QuickList {
    pub(crate) chain: Configured<Chain, Config>,
}

impl QuickList {
    /// An empty list, which has allocated nothing. O(1).
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty list with these settings. Any but the default take a small allocation. O(1).
    pub fn with_config(config: Config) -> Self {
        Self { chain: Configured::new(Chain::default(), config) }
    }

    /// The list's settings. O(1).
    pub fn config(&self) -> Config {
        self.chain.config()
    }

    /// Changes the settings, and packs the items again if they differ. O(n).
    pub fn set_config(&mut self, config: Config) {
        if config != self.config() {
            let mut repacked = Self::with_config(config);
            while let Some(item) = self.pop_front() {
                repacked.extend([item]);
            }
            *self = repacked;
        }
    }

    /// The number of items. O(1).
    #[inline]
    pub fn len(&self) -> usize {
        self.chain.len()
    }

    /// Whether there are no items. O(1).
    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(&*self.chain, Chain::One(chunk) if chunk.is_empty())
    }

    /// Removes every item and frees all memory. O(chunks).
    pub fn clear(&mut self) {
        *self.chain = Chain::default();
    }

    /// Frees the room that is kept for pushes: spare buffers, and the free space at both ends.
    /// O(chunks).
    ///
    /// A list does this by itself as it shrinks. Call it on one that will stay as it is.
    pub fn shrink_to_fit(&mut self) {
        self.chain.shrink_to_fit();
    }

    /// The item at `index`. O(log n).
    // Out of line, the item would return through memory, and copying it would wait for the last
    // read's cache miss.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Item<'_>> {
        // Each kind of chunk is read where it lies. Merging them into one view first would copy its
        // fields, and with more instructions to a read, fewer cache misses overlap.
        let (_, chunk, offset) = self.chain.locate_stored(index)?;
        Some(match chunk {
            StoredChunk::End(chunk) => Item::from(chunk.get(offset)),
            StoredChunk::Inner(chunk) if chunk.is_compressed() => {
                Item::from(chunk.view().copy_compressed(offset))
            }
            StoredChunk::Inner(chunk) => Item::from(chunk.get(offset)),
        })
    }

    /// The items from front to back. O(1), and O(1) for each item.
    pub fn iter(&self) -> Iter<'_> {
        self.range(..)
    }

    /// The items at the indexes in `range`, from either end. O(log n), and O(1) for each item.
    #[inline]
    pub fn range(&self, range: impl RangeBounds<usize>) -> Iter<'_> {
        Iter::new(&self.chain, self.within(range))
    }

    /// The index of the first item that equals `item`. O(items examined).
    pub fn position(&self, item: impl AsRef<[u8]>) -> Option<usize> {
        self.search(&item, Search::new(End::Front)).next()
    }

    /// Whether some item equals `item`. O(items examined).
    pub fn contains(&self, item: impl AsRef<[u8]>) -> bool {
        self.position(item).is_some()
    }

    /// The indexes of the items that equal `item`, in the order that `search` meets them.
    /// O(items examined).
    ///
    /// ```
    /// use quicklist::{End, QuickList, Search};
    ///
    /// let list = QuickList::from(["a", "b", "a", "c", "a"]);
    /// assert!(list.search("a", Search::new(End::Back).skip(1)).eq([2, 0]));
    /// assert!(list.search("a", Search::new(End::Front).scan_limit(4)).eq([0, 2]));
    /// ```
    pub fn search<'a, T>(&'a self, item: &'a T, search: Search) -> Matches<'a>
    where
        T: AsRef<[u8]> + ?Sized,
    {
        Matches::new(&self.chain, Value::new(item.as_ref()), search)
    }

    #[inline]
    fn within(&self, range: impl RangeBounds<usize>) -> Range<usize> {
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => usize::MAX,
        };
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = end.min(self.len());
        start.min(end)..end
    }
}

#[inline(always)]
fn check_len(item: &[u8]) -> Result<&[u8], Error> {
    if item.len() > MAX_ITEM_LEN { Err(Error::ItemTooLong { len: item.len() }) } else { Ok(item) }
}
