//! Streams: logs of entries under increasing IDs, with consumer groups.

mod group;
mod read;
mod replay;
mod write;

pub use crate::write::effect::{GroupChange, StreamChange};
pub use group::{AutoClaims, Delivery, GroupView, Origin};
pub use read::{Deliveries, GroupStart, Read, ReadGroup, Start};
pub use stream_log::{
    Appended, Batch, Claim, Claimed, Claims, Config, Counters, Deletion, Entry, EntryBuf, Group,
    Id, NewId, Pending, PendingFilter, Position, RefPolicy, Release, Stream, Token, TokenWindow,
    Trim, content_token,
};

use crate::base::{Error, Result};
use crate::views::{Access, Shared, view};

view! {
    /// A key that holds a stream, or nothing yet. See
    /// [`Keyspace::stream`](crate::Keyspace::stream). Costs are those of [`Stream`].
    ///
    /// The key stays when the last entry is deleted. As in Redis, a [`Watch`](crate::Watch) notices
    /// changes to the entries, but not changes to consumer groups.
    ///
    /// ```
    /// # use kv::stream::Position;
    /// # let mut db = kv::Keyspace::new();
    /// let id = db.stream("orders").append([("kind", "refund"), ("amount", "30")])?;
    /// db.stream("orders").create_group("billing", Position::START)?;
    ///
    /// let mut billing = db.stream("orders").group("billing");
    /// let entries = billing.read("worker-1", 10)?;
    /// assert_eq!(entries[0].get("amount").unwrap(), "30");
    /// assert_eq!(billing.ack([id])?, 1);
    /// # Ok::<(), kv::Error>(())
    /// ```
    struct StreamView;

    /// The stream at `key`.
    fn stream;
}

impl<'a, A: Access<'a>> StreamView<'a, A> {
    /// The stream itself, for the reads that this view does not have.
    #[inline]
    pub fn read(self) -> Result<Option<&'a Stream>> {
        self.at.into_shared().read()
    }

    /// The number of entries.
    pub fn len(&self) -> Result<usize> {
        Ok(self.at.shared().read()?.map_or(0, Stream::len))
    }

    /// Whether there are no entries. The key may still exist.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// The entries in a range of IDs.
    pub fn range(self, ids: impl std::ops::RangeBounds<Id>) -> Result<stream_log::Range<'a>> {
        static EMPTY: Stream = Stream::new();
        Ok(self.read()?.unwrap_or(&EMPTY).range(ids))
    }
}

impl<'a> StreamView<'a, Shared<'a>> {
    /// The consumer group of this name. Fails with [`Error::NoSuchKey`] or
    /// [`stream_log::Error::NoSuchGroup`].
    pub fn group(self, name: impl AsRef<[u8]>) -> Result<Group<'a>> {
        Ok(self.read()?.ok_or(Error::NoSuchKey)?.group(name)?)
    }
}
