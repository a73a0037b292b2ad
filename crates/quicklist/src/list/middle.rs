//! Changing the list at any index.

use alloc::vec::Vec;
use core::{mem, ops::RangeBounds};

use pack::{Configured, Value};

use super::check_len;
use crate::{End, Error, IntoIter, QuickList};

impl QuickList {
    /// Replaces the item at `index`. O(log n); a longer item may split a chunk, as in
    /// [`insert`](Self::insert).
    ///
    /// # Errors
    ///
    /// [`Error::IndexOutOfRange`] or [`Error::ItemTooLong`].
    pub fn set(&mut self, index: usize, item: impl AsRef<[u8]>) -> Result<(), Error> {
        let len = self.len();
        if index >= len {
            return Err(Error::IndexOutOfRange { index, len });
        }
        let (chain, config) = self.chain.parts_mut();
        chain.set(index, Value::new(check_len(item.as_ref())?), config);
        Ok(())
    }

    /// Adds an item so that it has `index`, which may be the length of the list. O(chunks to the
    /// nearer end).
    ///
    /// # Errors
    ///
    /// [`Error::IndexOutOfRange`] or [`Error::ItemTooLong`].
    pub fn insert(&mut self, index: usize, item: impl AsRef<[u8]>) -> Result<(), Error> {
        let len = self.len();
        if index > len {
            return Err(Error::IndexOutOfRange { index, len });
        }
        if index == 0 || index == len {
            return self.push(if index == len { End::Back } else { End::Front }, item);
        }
        let (chain, config) = self.chain.parts_mut();
        chain.insert(index, Value::new(check_len(item.as_ref())?), config);
        Ok(())
    }

    /// Removes and returns the item at `index`. O(chunks to the nearer end).
    pub fn remove(&mut self, index: usize) -> Option<Vec<u8>> {
        let item = self.get(index)?.into_vec();
        self.remove_range(index..=index);
        Some(item)
    }

    /// Removes the items in `range`. Returns how many.
    /// O(chunks removed + chunks to the nearer end).
    pub fn remove_range(&mut self, range: impl RangeBounds<usize>) -> usize {
        let range = self.within(range);
        let (chain, config) = self.chain.parts_mut();
        chain.remove(range.clone(), config);
        range.len()
    }

    /// Removes up to `limit` items that equal `item`, nearest to `from` first. Returns how many.
    /// O(items examined).
    ///
    /// ```
    /// use quicklist::{End, QuickList};
    ///
    /// let mut list = QuickList::from(["x", "a", "x", "b", "x"]);
    /// assert_eq!(list.remove_matches("x", End::Back, 2), 2);
    /// assert!(list.iter().eq(["x", "a", "b"]));
    /// ```
    pub fn remove_matches(&mut self, item: impl AsRef<[u8]>, from: End, limit: usize) -> usize {
        let (chain, config) = self.chain.parts_mut();
        chain.remove_matches(Value::new(item.as_ref()), from, limit, config)
    }

    /// Keeps only the items that `keep` accepts, which sees them from front to back. O(n).
    pub fn retain(&mut self, keep: impl FnMut(&[u8]) -> bool) {
        let (chain, config) = self.chain.parts_mut();
        chain.retain(keep, config);
    }

    /// Keeps only the items in `range`. Returns how many it removed. O(chunks removed).
    ///
    /// ```
    /// use quicklist::QuickList;
    ///
    /// let mut list = QuickList::from(["a", "b", "c", "d"]);
    /// assert_eq!(list.trim(1..3), 2);
    /// assert!(list.iter().eq(["b", "c"]));
    /// ```
    pub fn trim(&mut self, range: impl RangeBounds<usize>) -> usize {
        let range = self.within(range);
        self.discard(End::Back, self.len() - range.end) + self.discard(End::Front, range.start)
    }

    /// Removes the items in `range` at once, and iterates over them. The cost is that of
    /// [`remove_range`](Self::remove_range).
    pub fn drain(&mut self, range: impl RangeBounds<usize>) -> IntoIter {
        self.extract(range).into_iter()
    }

    /// Moves the items in `range` into a new list with the same settings. The cost is that of
    /// [`remove_range`](Self::remove_range).
    ///
    /// ```
    /// use quicklist::QuickList;
    ///
    /// let mut list = QuickList::from(["a", "b", "c", "d"]);
    /// assert!(list.extract(1..3).iter().eq(["b", "c"]));
    /// assert!(list.iter().eq(["a", "d"]));
    /// ```
    pub fn extract(&mut self, range: impl RangeBounds<usize>) -> Self {
        let range = self.within(range);
        let (chain, config) = self.chain.parts_mut();
        Self { chain: Configured::new(chain.extract(range, config), config) }
    }

    /// Moves the items from `index` on into a new list with the same settings. O(chunks moved).
    ///
    /// # Errors
    ///
    /// [`Error::IndexOutOfRange`] if `index` is greater than the length.
    pub fn split_off(&mut self, index: usize) -> Result<Self, Error> {
        let len = self.len();
        if index > len {
            return Err(Error::IndexOutOfRange { index, len });
        }
        Ok(self.extract(index..))
    }

    /// Moves all the items of `other` to the back of this list. O(chunks moved), or O(items moved)
    /// if the two have different settings.
    pub fn append(&mut self, other: &mut Self) {
        let mut moved = mem::replace(other, Self::with_config(other.config()));
        moved.set_config(self.config());
        let (chain, config) = self.chain.parts_mut();
        chain.append(moved.chain.into_inner(), config);
    }
}
