//! The iterators over a set.

use alloc::vec::Vec;
use core::fmt;
use core::iter::FusedIterator;

use pack::{Item, Reader, Value};

use super::{Repr, Set, integers};
use crate::store::{self, Owned};

/// The iterator of [`Set::iter`].
///
/// ```
/// assert!(dict::Set::from(["12", "-7"]).iter().eq(["-7", "12"]));
/// ```
#[derive(Clone)]
pub struct Iter<'a> {
    source: Source<'a>,
    remaining: usize,
}

#[derive(Clone)]
enum Source<'a> {
    Integers(integers::Iter<'a>),
    Packed(Reader<'a>),
    Table(store::Iter<'a>),
}

impl<S> Set<S> {
    /// Every member. O(1) a step.
    ///
    /// An integer set is in ascending order, a packed set in order of insertion, and a table in no fixed order.
    #[inline]
    pub fn iter(&self) -> Iter<'_> {
        let source = match &self.repr {
            Repr::Integers(_, integers) => Source::Integers(integers.iter()),
            Repr::Packed(_, packed) => Source::Packed(packed.iter()),
            Repr::Table(_, store) => Source::Table(store.iter()),
        };
        Iter { source, remaining: self.len() }
    }
}

impl<'a> Iterator for Iter<'a> {
    type Item = Item<'a>;

    #[inline]
    fn next(&mut self) -> Option<Item<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        match &mut self.source {
            Source::Integers(numbers) => numbers.next().map(Item::from_int),
            Source::Packed(values) => values.next().map(Value::to_item),
            Source::Table(records) => records.next().map(|record| record.key.into()),
        }
    }

    fn nth(&mut self, n: usize) -> Option<Item<'a>> {
        self.remaining = self.remaining.saturating_sub(n);
        self.remaining = self.remaining.checked_sub(1)?;
        match &mut self.source {
            Source::Integers(numbers) => numbers.nth(n).map(Item::from_int),
            Source::Packed(values) => values.nth(n).map(Value::to_item),
            Source::Table(records) => records.nth(n).map(|record| record.key.into()),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl Default for Iter<'_> {
    fn default() -> Self {
        Self { source: Source::Packed(Reader::default()), remaining: 0 }
    }
}

impl ExactSizeIterator for Iter<'_> {}

impl FusedIterator for Iter<'_> {}

impl fmt::Debug for Iter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// The members that were taken out of a [`Set`], in the order of [`Iter`]. Each is allocated, so `Iter` is faster where a
/// borrow will do.
///
/// ```
/// let tags: Vec<Vec<u8>> = dict::Set::from(["rust", "simd"]).into_iter().collect();
/// assert_eq!(tags, [b"rust", b"simd"]);
/// ```
#[derive(Clone)]
pub struct IntoIter(Owned<Vec<u8>>);

impl IntoIter {
    pub(super) fn new(repr: Repr) -> Self {
        Self(match repr {
            Repr::Table(_, store) => Owned::records(*store),
            repr => Owned::copied(Set { repr, hasher: () }.iter().map(Item::into_vec)),
        })
    }
}

impl Iterator for IntoIter {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        self.0.next(|record| record.key.to_vec())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for IntoIter {}

impl FusedIterator for IntoIter {}

impl fmt::Debug for IntoIter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
