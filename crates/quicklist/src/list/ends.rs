//! The list as a deque.

use alloc::vec::Vec;

use pack::Value;

use super::check_len;
use crate::chain::Popped;
use crate::{End, Error, Item, QuickList};

impl QuickList {
    /// Adds an item at `end`. Amortised O(1).
    ///
    /// # Errors
    ///
    /// [`Error::ItemTooLong`], as for every method that adds an item.
    #[inline(always)]
    pub fn push(&mut self, end: End, item: impl AsRef<[u8]>) -> Result<(), Error> {
        let (chain, config) = self.chain.parts_mut();
        chain.push(end, Value::new(check_len(item.as_ref())?), config);
        Ok(())
    }

    /// Adds an item at the front. Amortised O(1).
    #[inline]
    pub fn push_front(&mut self, item: impl AsRef<[u8]>) -> Result<(), Error> {
        self.push(End::Front, item)
    }

    /// Adds an item at the back. Amortised O(1).
    #[inline]
    pub fn push_back(&mut self, item: impl AsRef<[u8]>) -> Result<(), Error> {
        self.push(End::Back, item)
    }

    /// Adds an integer at `end` without formatting it as text. It reads back as its decimal digits,
    /// just as if those had been pushed. Amortised O(1).
    ///
    /// ```
    /// use quicklist::{End, QuickList};
    ///
    /// let mut ids = QuickList::new();
    /// ids.push_int(End::Back, 1_700_000_000);
    /// ids.push_back("42")?;
    /// assert_eq!(ids.front().unwrap(), "1700000000");
    /// assert_eq!(ids.pop_int(End::Back), Ok(Some(42)));
    /// # Ok::<(), quicklist::Error>(())
    /// ```
    #[inline(always)]
    pub fn push_int(&mut self, end: End, number: i64) {
        let (chain, config) = self.chain.parts_mut();
        chain.push(end, Value::Int(number), config);
    }

    /// Pushes each of `items` at `end` in turn, or none if one is too long. O(items).
    ///
    /// ```
    /// use quicklist::{End, QuickList};
    ///
    /// let mut list = QuickList::from(["c"]);
    /// list.push_many(End::Front, ["b", "a"])?;
    /// assert!(list.iter().eq(["a", "b", "c"]));
    /// # Ok::<(), quicklist::Error>(())
    /// ```
    #[inline]
    pub fn push_many<I>(&mut self, end: End, items: I) -> Result<(), Error>
    where
        I: IntoIterator<Item: AsRef<[u8]>, IntoIter: Clone>,
    {
        let mut items = items.into_iter();
        items.clone().try_for_each(|item| check_len(item.as_ref()).map(drop))?;
        items.try_for_each(|item| self.push(end, item))
    }

    /// Adds an item at `end`, then removes items from the other end until at most `max_len` are
    /// left. Returns how many it removed. Amortised O(1).
    ///
    /// ```
    /// use quicklist::{End, QuickList};
    ///
    /// let mut list = QuickList::from(["a", "b", "c", "d"]);
    /// assert_eq!(list.push_bounded(End::Back, "e", 3)?, 2);
    /// assert!(list.iter().eq(["c", "d", "e"]));
    /// # Ok::<(), quicklist::Error>(())
    /// ```
    pub fn push_bounded(
        &mut self,
        end: End,
        item: impl AsRef<[u8]>,
        max_len: usize,
    ) -> Result<usize, Error> {
        self.push(end, item)?;
        Ok(self.discard(end.opposite(), self.len().saturating_sub(max_len)))
    }

    /// Removes the item at `end` and lends it, which saves an allocation. Amortised O(1).
    ///
    /// ```
    /// use quicklist::{End, QuickList};
    ///
    /// let mut list = QuickList::from(["a", "b", "c", "d"]);
    /// assert_eq!(list.pop(End::Back).unwrap(), "d");
    ///
    /// // The item borrows the list. To keep it past the next call, copy it or use `pop_owned`.
    /// let kept = list.pop(End::Front).unwrap().into_vec();
    /// assert_eq!((kept, list.len()), (b"a".to_vec(), 2));
    /// ```
    #[inline(always)]
    pub fn pop(&mut self, end: End) -> Option<Item<'_>> {
        let (chain, config) = self.chain.parts_mut();
        Some(match chain.pop(end, config)? {
            Popped::Lent(value) => Item::from(value),
            Popped::Owned(bytes) => Item::from(bytes),
        })
    }

    /// Removes the first item and lends it. Amortised O(1).
    #[inline]
    pub fn pop_front(&mut self) -> Option<Item<'_>> {
        self.pop(End::Front)
    }

    /// Removes the last item and lends it. Amortised O(1).
    #[inline]
    pub fn pop_back(&mut self) -> Option<Item<'_>> {
        self.pop(End::Back)
    }

    /// Removes the item at `end` and returns it as a vector. Amortised O(1), and an allocation.
    #[inline]
    pub fn pop_owned(&mut self, end: End) -> Option<Vec<u8>> {
        self.pop(end).map(Item::into_vec)
    }

    /// Removes the integer at `end` without formatting it as text. Amortised O(1).
    ///
    /// # Errors
    ///
    /// [`Error::NotAnInteger`] if [`Item::to_int`] finds none in that item, which stays in the
    /// list.
    #[inline(always)]
    pub fn pop_int(&mut self, end: End) -> Result<Option<i64>, Error> {
        if let Some(number) = self.chain.try_pop_int(end) {
            return Ok(Some(number));
        }
        let Some(item) = self.peek(end) else { return Ok(None) };
        let number = item.to_int().ok_or(Error::NotAnInteger)?;
        self.discard(end, 1);
        Ok(Some(number))
    }

    /// Removes up to `count` items from `end` without reading them. Returns how many.
    /// O(chunks removed).
    pub fn discard(&mut self, end: End, count: usize) -> usize {
        let len = self.len();
        if count >= len {
            self.clear();
        } else {
            let (chain, config) = self.chain.parts_mut();
            chain.discard(end, count, config);
        }
        count.min(len)
    }

    /// The item at `end`. O(1).
    #[inline]
    pub fn peek(&self, end: End) -> Option<Item<'_>> {
        let chunk = self.chain.outermost(end);
        let last = chunk.len().checked_sub(1)?;
        Some(Item::from(chunk.get(if end == End::Front { 0 } else { last })))
    }

    /// The first item. O(1).
    #[inline]
    pub fn front(&self) -> Option<Item<'_>> {
        self.peek(End::Front)
    }

    /// The last item. O(1).
    #[inline]
    pub fn back(&self) -> Option<Item<'_>> {
        self.peek(End::Back)
    }
}
