//! Set algebra over several keys, where a key that does not exist is an empty set.

use std::sync::LazyLock;

use dict::{Item, Set};

use super::SetView;
use crate::base::Result;
use crate::storage::Create;
use crate::write::{Formula, Reader};

/// A set operation.
///
/// ```
/// # let mut db = kv::Keyspace::new();
/// db.set("invited").insert_many(["ann", "bob"])?;
/// db.set("replied").insert("ann")?;
/// db.set("to-remind").combine(kv::set::Operation::Difference, &["invited", "replied"])?;
/// assert!(db.set("to-remind").iter()?.eq(["bob"]));
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// The members that are in any.
    Union,
    /// The members that are in all.
    Intersection,
    /// The members of the first that are in no other.
    Difference,
}

impl Reader {
    /// The result of `operation` on the sets at `keys`, where a missing key is empty. The iterator
    /// is lazy, so `count` gives the size without building the result. Costs are those of [`Set`]'s
    /// operations.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.set("ann").insert_many(["rust", "redis"])?;
    /// db.set("bob").insert_many(["rust", "simd"])?;
    /// assert_eq!(db.set_combine(kv::set::Operation::Union, &["ann", "bob"])?.count(), 3);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn set_combine<'a, K: AsRef<[u8]>>(
        &'a self,
        operation: Operation,
        keys: &[K],
    ) -> Result<impl Iterator<Item = Item<'a>> + use<'a, K>> {
        static EMPTY: LazyLock<Set> = LazyLock::new(Set::new);
        let mut sets = self.read_many(keys)?.into_iter().map(|set| set.unwrap_or(&*EMPTY));
        let members: Box<dyn Iterator<Item = Item<'a>>> = match operation {
            Operation::Union => Box::new(Set::union(sets)),
            Operation::Intersection => Box::new(Set::intersection(sets)),
            Operation::Difference => Box::new(sets.next().unwrap_or(&*EMPTY).difference(sets)),
        };
        Ok(members)
    }
}

impl SetView<'_> {
    /// Replaces the key's value, of any type, with the result of
    /// [`set_combine`](Reader::set_combine), and returns its size. The key may be one of `keys`,
    /// and loses its deadline.
    pub fn combine(&mut self, operation: Operation, keys: &[impl AsRef<[u8]>]) -> Result<usize> {
        self.at.keyspace.transaction_without_rollback(|keyspace| {
            let mut set = Set::empty(&keyspace.config);
            set.extend(keyspace.set_combine(operation, keys)?);
            let len = set.len();
            let formula = || match operation {
                Operation::Union => Formula::SetUnion,
                Operation::Intersection => Formula::SetIntersection,
                Operation::Difference => Formula::SetDifference,
            };
            keyspace.put_computed(self.at.key.get(), set.into(), None, formula, keys).map(|()| len)
        })
    }
}
