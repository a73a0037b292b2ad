//! The writes of a list.

use std::ops::{Bound, RangeBounds};

use super::{End, Item, ListChange, ListView, QuickList, Side};
use crate::base::{Error, Result};
use crate::storage::Stored;
use crate::views::Exclusive;
use crate::write::{Edit, Growth};

impl ListView<'_> {
    /// Adds an item at `end`, and returns the new length. O(1).
    #[inline]
    pub fn push(&mut self, end: End, item: impl AsRef<[u8]>) -> Result<usize> {
        self.push_many(end, [item.as_ref()])
    }

    /// Pushes each of `items` at `end` in turn, and returns the new length. O(items).
    #[inline]
    pub fn push_many<I>(&mut self, end: End, items: I) -> Result<usize>
    where
        I: IntoIterator<Item: AsRef<[u8]>, IntoIter: Clone>,
    {
        self.at
            .keyspace
            .write(self.at.key.get(), |list, edit| push_many(list, edit, end, items.into_iter()))
    }

    /// Like [`push_many`](Self::push_many), but returns `None` and does nothing if the key is
    /// missing.
    pub fn push_many_if_exists<I>(&mut self, end: End, items: I) -> Result<Option<usize>>
    where
        I: IntoIterator<Item: AsRef<[u8]>, IntoIter: Clone>,
    {
        self.grow(|list, edit| push_many(list, edit, end, items.into_iter()))
    }

    /// Adds an item at `end`, and keeps only the `max_len` items nearest to it. Returns how many
    /// it removed. O(1).
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// for page in ["a", "b", "c"] {
    ///     db.list("recent").push_bounded(kv::list::End::Front, page, 2)?;
    /// }
    /// assert!(db.list("recent").range(..)?.eq(["c", "b"]));
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn push_bounded(
        &mut self,
        end: End,
        item: impl AsRef<[u8]>,
        max_len: usize,
    ) -> Result<usize> {
        let item = item.as_ref();
        self.at.keyspace.write(self.at.key.get(), |list: &mut QuickList, edit| {
            let kept = list.len().min(max_len.saturating_sub(1));
            edit.undo.save_end(list, end.opposite(), list.len() - kept);
            edit.undo.save_len(list, end, kept);
            let count = list.push_bounded(end, item, max_len)?;
            edit.record(|| ListChange::Push { end, item });
            if count > 0 {
                edit.record(|| ListChange::Pop { end: end.opposite(), count });
            }
            Ok(count)
        })
    }

    /// Removes and returns the item at `end`. O(1).
    pub fn pop(&mut self, end: End) -> Result<Option<Vec<u8>>> {
        self.pop_with(end, <[u8]>::to_vec)
    }

    /// Like [`pop`](Self::pop), but passes the item to `read` instead of copying it. O(1).
    ///
    /// ```
    /// use kv::list::End;
    /// # let mut db = kv::Keyspace::new();
    /// db.list("uploads").push(End::Back, [0; 4096])?;
    /// assert_eq!(db.list("uploads").pop_with(End::Front, |upload| upload.len())?, Some(4096));
    /// # Ok::<(), kv::Error>(())
    /// ```
    #[inline]
    pub fn pop_with<T>(&mut self, end: End, read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        let popped = self.edit(|list, edit| {
            let result = list.peek(end).map(|item| read(&item));
            edit.undo.save_end(list, end, 1);
            list.pop(end);
            edit.mark_returns_data();
            edit.record(|| ListChange::Pop { end, count: 1 });
            Ok(result)
        });
        Ok(popped?.flatten())
    }

    /// Removes and returns up to `count` items from `end`, from that end inwards. O(count).
    pub fn pop_many(&mut self, end: End, count: usize) -> Result<Vec<Vec<u8>>> {
        let mut popped = Vec::new();
        self.pop_many_with(end, count, |item| popped.push(item.to_vec()))?;
        Ok(popped)
    }

    /// Like [`pop_many`](Self::pop_many), but passes each item to `visit` instead of copying it.
    /// Returns how many there were. O(count).
    ///
    /// ```
    /// use kv::list::End;
    /// # let mut db = kv::Keyspace::new();
    /// db.list("lines").push_many(End::Back, ["one", "three", "five"])?;
    /// let mut bytes = 0;
    /// assert_eq!(db.list("lines").pop_many_with(End::Front, 2, |line| bytes += line.len())?, 2);
    /// assert_eq!(bytes, 8);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn pop_many_with(
        &mut self,
        end: End,
        count: usize,
        mut visit: impl FnMut(&[u8]),
    ) -> Result<usize> {
        let popped = self.edit(|list, edit| {
            let visit = |item: Item<'_>| visit(&item);
            match end {
                End::Front => list.range(..count).for_each(visit),
                End::Back => list.range(list.len().saturating_sub(count)..).rev().for_each(visit),
            }
            Ok(discard(list, edit, end, count))
        });
        Ok(popped?.unwrap_or(0))
    }

    /// Pops up to `count` items without reading them.
    pub(super) fn discard(&mut self, end: End, count: usize) -> Result<()> {
        self.edit(|list, edit| Ok(discard(list, edit, end, count))).map(drop)
    }

    /// Moves the item at `from` to the `to` end of the list `destination`, which may be this one,
    /// and returns it. O(1).
    ///
    /// ```
    /// use kv::list::End;
    /// # let mut db = kv::Keyspace::new();
    /// db.list("turns").push_many(End::Back, ["ann", "bob"])?;
    /// db.list("turns").move_to(End::Front, "turns", End::Back)?;
    /// assert!(db.list("turns").range(..)?.eq(["bob", "ann"]));
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn move_to(
        &mut self,
        from: End,
        destination: impl AsRef<[u8]>,
        to: End,
    ) -> Result<Option<Vec<u8>>> {
        let key = self.at.key.get();
        self.at.keyspace.transaction_without_rollback(|keyspace| {
            let source = keyspace.peek(key).map(|entry| QuickList::expect(entry.get()));
            let item = source.transpose()?.and_then(|list| list.peek(from));
            let Some(item) = item.map(Item::into_vec) else { return Ok(None) };
            // Pushing first loses nothing if the destination refuses, and a list that moves its
            // only item to itself keeps its key and deadline.
            keyspace.list(&destination).push(to, &item)?;
            ListView::new(Exclusive::hashed(keyspace, key)).pop_with(from, |_| item)
        })
    }

    /// Replaces the item at `index`. O(log n).
    ///
    /// Fails with [`NoSuchKey`](crate::Error::NoSuchKey) or
    /// [`IndexOutOfRange`](super::Error::IndexOutOfRange).
    pub fn set(&mut self, index: usize, item: impl AsRef<[u8]>) -> Result<()> {
        let item = item.as_ref();
        let done = self.grow(|list, edit| {
            edit.undo.save_item(list, index);
            list.set(index, item)?;
            edit.record(|| ListChange::Set { index, item });
            Ok(())
        });
        done?.ok_or(Error::NoSuchKey)
    }

    /// Inserts an item at `index`, and returns the new length. Costs as
    /// [`QuickList::insert`].
    pub fn insert(&mut self, index: usize, item: impl AsRef<[u8]>) -> Result<usize> {
        self.at
            .keyspace
            .write(self.at.key.get(), |list, edit| insert(list, edit, index, item.as_ref()))
    }

    /// Adds an item beside the first that equals `pivot`. Returns the new length, or `None` if no
    /// item does. O(items examined).
    ///
    /// Fails with [`NoSuchKey`](crate::Error::NoSuchKey).
    pub fn insert_beside(
        &mut self,
        side: Side,
        pivot: impl AsRef<[u8]>,
        item: impl AsRef<[u8]>,
    ) -> Result<Option<usize>> {
        let len = self.grow(|list, edit| {
            let index = list.position(pivot).map(|at| at + usize::from(side == Side::After));
            index.map(|index| insert(list, edit, index, item.as_ref())).transpose()
        });
        len?.ok_or(Error::NoSuchKey)
    }

    /// Removes up to `limit` items that equal `item`, nearest to `from` first. Returns how many.
    /// O(items examined).
    pub fn remove_matches(
        &mut self,
        item: impl AsRef<[u8]>,
        from: End,
        limit: usize,
    ) -> Result<usize> {
        let item = item.as_ref();
        let count = self.edit(|list, edit| {
            edit.undo.save_matches(list, item, from, limit);
            let count = list.remove_matches(item, from, limit);
            if count > 0 {
                edit.record(|| ListChange::RemoveMatches { item, from, count });
            }
            Ok(count)
        });
        Ok(count?.unwrap_or(0))
    }

    /// Keeps only the items in `range`. Returns how many it removed. O(chunks removed).
    pub fn trim(&mut self, range: impl RangeBounds<usize>) -> Result<usize> {
        let count = self.edit(|list, edit| {
            let start = match range.start_bound() {
                Bound::Included(&start) => start,
                Bound::Excluded(&before) => before.saturating_add(1),
                Bound::Unbounded => 0,
            };
            let range = (range.start_bound().cloned(), range.end_bound().cloned());
            edit.undo.save_outside(list, range);
            let count = list.trim(range);
            // As in Redis, a trim that removes nothing still counts as a write to a watched key.
            edit.record(|| ListChange::Trim { start, len: list.len() });
            Ok(count)
        });
        Ok(count?.unwrap_or(0))
    }

    fn grow<T>(
        &mut self,
        edit: impl FnOnce(&mut QuickList, &mut Edit<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.at.keyspace.write_existing_with_growth(self.at.key.get(), Growth::Possible, edit)
    }

    #[inline]
    fn edit<T>(
        &mut self,
        edit: impl FnOnce(&mut QuickList, &mut Edit<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.at.keyspace.write_existing(self.at.key.get(), edit)
    }
}

#[inline]
fn push_many(
    list: &mut QuickList,
    edit: &mut Edit<'_>,
    end: End,
    items: impl Iterator<Item: AsRef<[u8]>> + Clone,
) -> Result<usize> {
    edit.undo.save_len(list, end, list.len());
    list.push_many(end, items.clone())?;
    items.for_each(|item| edit.record(|| ListChange::Push { end, item: item.as_ref() }));
    Ok(list.len())
}

fn discard(list: &mut QuickList, edit: &mut Edit<'_>, end: End, count: usize) -> usize {
    edit.undo.save_end(list, end, count);
    let count = list.discard(end, count);
    if count > 0 {
        edit.mark_returns_data();
        edit.record(|| ListChange::Pop { end, count });
    }
    count
}

fn insert(list: &mut QuickList, edit: &mut Edit<'_>, index: usize, item: &[u8]) -> Result<usize> {
    edit.undo.save_gap(index);
    list.insert(index, item)?;
    edit.record(|| ListChange::Insert { index, item });
    Ok(list.len())
}
