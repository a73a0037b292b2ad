//! Sets: distinct members, in no fixed order.

mod combine;
mod write;

pub use crate::write::effect::SetChange;
pub use combine::Operation;
pub use dict::set::{Config, Encoding, Iter};
pub use dict::{Item, Set};

use crate::base::Result;
use crate::views::{Access, Cursor, view};

view! {
    /// A key that holds a set, or nothing yet. See [`Keyspace::set`](crate::Keyspace::set). Costs
    /// are those of [`Set`].
    ///
    /// ```
    /// # use kv::set::Operation;
    /// # let mut db = kv::Keyspace::new();
    /// db.set("ann").insert_many(["rust", "redis"])?;
    /// db.set("bob").insert_many(["rust", "simd"])?;
    /// assert_eq!(db.set("both").combine(Operation::Intersection, &["ann", "bob"])?, 1);
    /// assert!(db.set("both").contains("rust")?);
    /// # Ok::<(), kv::Error>(())
    /// ```
    struct SetView;

    /// The set at `key`.
    fn set;
}

impl<'a, A: Access<'a>> SetView<'a, A> {
    /// The set itself, for the reads that this view does not have.
    #[inline]
    pub fn read(self) -> Result<Option<&'a Set>> {
        self.at.into_shared().read()
    }

    /// Every member.
    pub fn iter(self) -> Result<Iter<'a>> {
        Ok(self.read()?.map(Set::iter).unwrap_or_default())
    }

    /// The number of members.
    pub fn len(&self) -> Result<usize> {
        Ok(self.at.shared().read()?.map_or(0, Set::len))
    }

    /// Whether there are no members, and so no key.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Whether `member` is in the set.
    #[inline]
    pub fn contains(&self, member: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.at.shared().read::<Set>()?.is_some_and(|set| set.contains(member)))
    }

    /// Visits about `count` members from `cursor` on, and returns the next [`Cursor`].
    pub fn scan(self, cursor: Cursor, count: usize, visit: impl FnMut(Item<'a>)) -> Result<Cursor> {
        Ok(self.read()?.map_or(Cursor::START, |set| Cursor(set.scan(cursor.0, count, visit))))
    }

    /// A member picked uniformly at random.
    pub fn random(self) -> Result<Option<Item<'a>>> {
        let shared = self.at.into_shared();
        Ok(shared.read::<Set>()?.and_then(|set| set.random(&mut shared.reader.rng())))
    }

    /// `count` different members picked uniformly at random, or all if there are fewer.
    pub fn sample(self, count: usize) -> Result<Vec<Item<'a>>> {
        let shared = self.at.into_shared();
        let found = shared.read::<Set>()?;
        Ok(found.map(|set| set.sample(&mut shared.reader.rng(), count)).unwrap_or_default())
    }

    /// An endless iterator of random members, which may repeat. It is empty if the key is missing.
    pub fn choices(self) -> Result<impl Iterator<Item = Item<'a>>> {
        let shared = self.at.into_shared();
        let found = shared.read::<Set>()?;
        Ok(found.into_iter().flat_map(move |set| set.choices(shared.reader.rng())))
    }
}
