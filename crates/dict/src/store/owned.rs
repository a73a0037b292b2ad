//! Iteration by value, for hashes and sets in any encoding.

use alloc::boxed::Box;
use alloc::vec::{self, Vec};

use super::arena::{Arena, Handle};
use super::{Record, Store};
use crate::table;

/// The elements that were taken out of a collection, each as a `T`.
#[derive(Clone)]
pub(crate) enum Owned<T> {
    /// The elements of a compact encoding, copied out at the start.
    Copied(vec::IntoIter<T>),
    /// The records of a store, copied out one at a time.
    Records(Box<Records>),
}

#[derive(Clone)]
pub(crate) struct Records {
    handles: table::IntoIter<Handle>,
    arena: Arena,
}

impl<T> Owned<T> {
    pub(crate) fn copied(elements: impl Iterator<Item = T>) -> Self {
        Self::Copied(Vec::from_iter(elements).into_iter())
    }

    pub(crate) fn records(store: Store) -> Self {
        Self::Records(Box::new(Records { handles: store.table.into_iter(), arena: store.arena }))
    }

    /// The next element. `copy` makes it if it is still a record.
    pub(crate) fn next(&mut self, copy: impl FnOnce(Record<'_>) -> T) -> Option<T> {
        match self {
            Self::Copied(elements) => elements.next(),
            Self::Records(records) => {
                records.handles.next().map(|handle| copy(records.arena.get(handle)))
            }
        }
    }

    pub(crate) fn size_hint(&self) -> (usize, Option<usize>) {
        match self {
            Self::Copied(elements) => elements.size_hint(),
            Self::Records(records) => records.handles.size_hint(),
        }
    }
}
