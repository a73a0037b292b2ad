//! Set algebra over several keys, where a key that does not exist is an empty set.

use std::sync::LazyLock;

use dict::{Item, Set};

use super::SetView;
use crate::base::Result;
use crate::storage::Create;
use crate::write::{Formula, Reader};

/// A way to make one set of several.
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
    /// The members of a combination of the sets at `keys`, found as they are asked for: `take` and
    /// `count` size up an intersection without building it.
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
    /// Replaces what the key holds, of any type, with a combination of the sets at `keys`, and
    /// returns its size. The key may be one of them, and loses its deadline.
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
