//! Lists: sequences of items that grow and shrink at both ends.
//!
//! [`Pop`], [`PopMany`] and [`Move`] are the requests that wait for a list to have an item.

mod blocking;
mod replay;
mod write;

pub use crate::write::effect::ListChange;
pub use blocking::{Batch, Move, Pop, PopMany, Popped};
pub use quicklist::{ChunkSize, Config, Encoding, End, Error, Item, Iter, QuickList, Search};

use std::ops::RangeBounds;

use crate::base::Result;
use crate::views::{Access, view};

/// On which side of an existing item a new one is inserted.
///
/// ```
/// use kv::list::{End, Side};
/// # let mut db = kv::Keyspace::new();
/// db.list("steps").push_many(End::Back, ["build", "ship"])?;
/// db.list("steps").insert_beside(Side::Before, "ship", "test")?;
/// assert!(db.list("steps").range(..)?.eq(["build", "test", "ship"]));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Towards the front.
    Before,
    /// Towards the back.
    After,
}

view! {
    /// A key that holds a list, or nothing yet. See [`Keyspace::list`](crate::Keyspace::list).
    ///
    /// A missing key reads as an empty list, and removing the last item removes the key.
    ///
    /// ```
    /// use kv::list::End;
    ///
    /// # let mut db = kv::Keyspace::new();
    /// db.list("jobs").push_many(End::Back, ["resize", "email"])?;
    /// assert_eq!(db.list("jobs").pop(End::Front)?, Some(b"resize".to_vec()));
    /// assert!(db.list("jobs").range(..)?.eq(["email"]));
    /// # Ok::<(), kv::Error>(())
    /// ```
    struct ListView;

    /// The list at `key`.
    fn list;
}

impl<'a, A: Access<'a>> ListView<'a, A> {
    /// The list itself, for the reads that this view does not have.
    #[inline]
    pub fn read(self) -> Result<Option<&'a QuickList>> {
        self.at.into_shared().read()
    }

    /// The number of items. O(1).
    #[inline]
    pub fn len(&self) -> Result<usize> {
        Ok(self.at.shared().read()?.map_or(0, QuickList::len))
    }

    /// Whether there are no items, and so no key. O(1).
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// The item at `index`. O(log n).
    pub fn get(self, index: usize) -> Result<Option<Item<'a>>> {
        Ok(self.read()?.and_then(|list| list.get(index)))
    }

    /// The items at the indexes in `range`. O(log n), and O(1) for each item.
    pub fn range(self, range: impl RangeBounds<usize>) -> Result<Iter<'a>> {
        Ok(self.read()?.map(|list| list.range(range)).unwrap_or_default())
    }
}
