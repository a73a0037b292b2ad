//! How a [`SortedSet`](crate::SortedSet) lies in memory: packed, or as a table and an order over an
//! arena.

mod arena;
mod builder;
mod key;
mod large;
mod members;
mod order;
mod packed;

use alloc::boxed::Box;

pub(crate) use arena::Records;
pub(crate) use builder::{BulkBuilder, MAX_DIRECT_PACK_LEN, encode, encode_growing, try_pack};
pub(crate) use key::{Boundary, Key};
pub(crate) use large::Large;
pub(crate) use members::MemberHash;
pub(crate) use order::{FoundLeaf, Item, LOOKAHEAD, Resume};
pub(crate) use packed::{Packed, Position};

use crate::Score;

#[derive(Clone)]
pub(crate) enum Repr {
    /// Also an empty set of any encoding, so that one owns no memory.
    Packed(Packed),
    Large(Box<Large>),
}

impl Default for Repr {
    fn default() -> Self {
        Self::Packed(Packed::default())
    }
}

impl Repr {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Packed(packed) => packed.len(),
            Self::Large(large) => large.len(),
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::Packed(packed) => packed.heap_bytes(),
            Self::Large(large) => large.heap_bytes(),
        }
    }

    #[inline]
    pub(crate) fn key<S: Score>(&self, rank: usize) -> Key<'_> {
        match self {
            Self::Packed(packed) => packed.key::<S>(packed.position(rank)),
            Self::Large(large) => large.key(rank),
        }
    }

    pub(crate) fn count_before<S: Score>(&self, boundary: Boundary<'_>) -> usize {
        match self {
            Self::Packed(packed) => packed.count_before::<S>(boundary),
            Self::Large(large) => large.count_before(boundary),
        }
    }
}
