//! Hashes: fields with values, each of which may have a deadline.

mod edit;
mod expiry;
mod write;

pub use crate::write::effect::HashChange;
pub use dict::hash::{Config, Encoding, Field, Iter, Live};
pub use dict::{Hash, Item};
pub use expiry::Outcome;

use std::time::Duration;

use crate::base::{Result, Timestamp};
use crate::storage::live_fields;
use crate::views::{Access, Cursor, Shared, view};

/// Which of the fields have to exist for [`HashView::insert_many_if`] to write them.
///
/// ```
/// use kv::{Expiry, hash::Condition};
/// # let mut db = kv::Keyspace::new();
/// let mut seats = db.hash("seats");
/// assert!(seats.insert_many_if([("1A", "ann")], Condition::AllMissing, Expiry::Never)?);
/// let pair = [("1A", "bob"), ("1B", "bob")];
/// assert!(!seats.insert_many_if(pair, Condition::AllMissing, Expiry::Never)?);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Condition {
    /// It does not matter.
    #[default]
    Always,
    /// None of them.
    AllMissing,
    /// All of them.
    AllPresent,
}

view! {
    /// A key that holds a hash, or nothing yet. See [`Keyspace::hash`](crate::Keyspace::hash).
    ///
    /// Reads skip expired fields, and a write removes only a few of them. Costs are those of
    /// [`Hash`](struct@Hash), whose deadlines are the milliseconds of a
    /// [`Timestamp`](crate::Timestamp). A field, like a key, expires when that millisecond ends.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.hash("user:7").insert_many([("name", "ann"), ("code", "4821")])?;
    /// db.hash("user:7").expire("code", std::time::Duration::from_secs(60))?;
    /// assert_eq!(db.hash("user:7").increment("logins", 1)?, 1);
    /// assert_eq!(db.hash("user:7").get("name")?.unwrap(), "ann");
    /// # Ok::<(), kv::Error>(())
    /// ```
    struct HashView;

    /// The hash at `key`.
    fn hash;
}

impl<'a, A: Access<'a>> HashView<'a, A> {
    /// The hash without its expired fields, for the reads that this view does not have.
    #[inline]
    pub fn read(self) -> Result<Option<Live<'a>>> {
        live(self.at.into_shared())
    }

    /// The value of a field.
    #[inline]
    pub fn get(self, name: impl AsRef<[u8]>) -> Result<Option<Item<'a>>> {
        Ok(live(self.at.into_shared())?.and_then(|hash| hash.get(name)))
    }

    /// Every field.
    pub fn iter(self) -> Result<Iter<'a>> {
        Ok(live(self.at.into_shared())?.map(Live::iter).unwrap_or_default())
    }

    /// The number of fields.
    pub fn len(&self) -> Result<usize> {
        Ok(live(self.at.shared())?.map_or(0, Live::len))
    }

    /// Whether there are no fields, and so no key.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(live(self.at.shared())?.is_none_or(Live::is_empty))
    }

    /// Whether there is such a field.
    pub fn contains(&self, name: impl AsRef<[u8]>) -> Result<bool> {
        Ok(live(self.at.shared())?.is_some_and(|hash| hash.contains(name)))
    }

    /// The deadline of a field, if it exists and has one.
    pub fn deadline(&self, name: impl AsRef<[u8]>) -> Result<Option<Timestamp>> {
        let hash = live(self.at.shared())?;
        Ok(hash.and_then(|hash| hash.get_with_deadline(name)?.1).map(Timestamp::from_millis))
    }

    /// The time left to a field, if it exists and has a deadline.
    pub fn time_to_live(&self, name: impl AsRef<[u8]>) -> Result<Option<Duration>> {
        let view = self.as_shared();
        let left = |deadline: Timestamp| deadline.saturating_duration_since(view.at.reader.now());
        Ok(view.deadline(name)?.map(left))
    }

    /// Visits about `count` fields from `cursor` on, and returns the next [`Cursor`].
    pub fn scan(
        self,
        cursor: Cursor,
        count: usize,
        visit: impl FnMut(Field<'a>),
    ) -> Result<Cursor> {
        Ok(live(self.at.into_shared())?
            .map_or(Cursor::START, |hash| Cursor(hash.scan(cursor.0, count, visit))))
    }

    /// A field picked uniformly at random.
    pub fn random(self) -> Result<Option<Field<'a>>> {
        let shared = self.at.into_shared();
        Ok(live(shared)?.and_then(|hash| hash.random(&mut shared.reader.rng())))
    }

    /// `count` different fields picked uniformly at random, or all if there are fewer.
    pub fn sample(self, count: usize) -> Result<Vec<Field<'a>>> {
        let shared = self.at.into_shared();
        let found = live(shared)?;
        Ok(found.map(|hash| hash.sample(&mut shared.reader.rng(), count)).unwrap_or_default())
    }

    /// An endless iterator of random fields, which may repeat. It is empty if the key is missing.
    pub fn choices(self) -> Result<impl Iterator<Item = Field<'a>>> {
        let shared = self.at.into_shared();
        let found = live(shared)?;
        Ok(found.into_iter().flat_map(move |hash| hash.choices(shared.reader.rng())))
    }
}

/// Reads the clock only if the hash has deadlines.
#[inline]
fn live(shared: Shared<'_>) -> Result<Option<Live<'_>>> {
    let now = |_| shared.reader.expiry_time();
    let live = |hash| live_fields(hash, hash.next_deadline().map(now).unwrap_or_default());
    Ok(shared.read::<Hash>()?.map(live))
}
