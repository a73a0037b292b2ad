//! A field as readers see it, and the iterator over all of them.

use core::fmt;
use core::iter::FusedIterator;

use pack::Item;

use super::packed;
use crate::store::{self, Record};

/// One field of a [`Hash`](super::Hash).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field<'a> {
    /// Its name.
    pub name: Item<'a>,
    /// Its value.
    pub value: Item<'a>,
    /// The last time at which it is alive.
    pub deadline: Option<u64>,
}

impl<'a> Field<'a> {
    /// Whether the field has expired at `now`: its deadline is before it. O(1).
    #[inline]
    pub fn is_expired(&self, now: u64) -> bool {
        self.deadline.is_some_and(|deadline| deadline < now)
    }

    #[inline]
    pub(super) fn from_record(Record { key, value, deadline }: Record<'a>) -> Self {
        Self { name: key.into(), value: value.into(), deadline }
    }
}

/// The fields of a [`Hash`](super::Hash): in order of insertion while it is packed, and then in no fixed order.
#[derive(Clone)]
pub struct Iter<'a> {
    pub(super) source: Source<'a>,
    /// Fields that are due at this time are left out.
    pub(super) now: Option<u64>,
    pub(super) remaining: usize,
}

#[derive(Clone)]
pub(super) enum Source<'a> {
    Packed(packed::Iter<'a>),
    Table(store::Iter<'a>),
    /// A table in which most fields have expired.
    Survivors(store::Survivors<'a>),
}

impl<'a> Iterator for Iter<'a> {
    type Item = Field<'a>;

    #[inline]
    fn next(&mut self) -> Option<Field<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        loop {
            let field = match &mut self.source {
                Source::Packed(fields) => fields.next()?,
                Source::Table(records) => Field::from_record(records.next()?),
                Source::Survivors(records) => Field::from_record(records.next()?),
            };
            if !self.now.is_some_and(|now| field.is_expired(now)) {
                return Some(field);
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl Default for Iter<'_> {
    fn default() -> Self {
        Self { source: Source::Packed(packed::Iter::default()), now: None, remaining: 0 }
    }
}

impl ExactSizeIterator for Iter<'_> {}

impl FusedIterator for Iter<'_> {}

impl fmt::Debug for Iter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
