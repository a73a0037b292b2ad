//! Fields, borrowed and owned, and the iterators over them.

use alloc::vec::Vec;
use core::fmt;
use core::iter::FusedIterator;

use pack::Item;

use super::{Repr, packed};
use crate::store::{self, Owned, Record};

/// One field of a [`Hash`](super::Hash).
///
/// ```
/// let mut session = dict::Hash::from([("user", "ann"), ("code", "4821")]);
/// session.set_deadline("code", Some(60));
/// let code = session.iter().find(|field| field.deadline.is_some()).unwrap();
/// assert_eq!(code.value, "4821");
/// assert_eq!((code.is_expired(59), code.is_expired(60)), (false, true));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field<'a> {
    /// Its name.
    pub name: Item<'a>,
    /// Its value.
    pub value: Item<'a>,
    /// The time at which it expires.
    pub deadline: Option<u64>,
}

impl<'a> Field<'a> {
    /// Whether the field has expired at `now`: its deadline is that time or earlier. O(1).
    #[inline]
    pub fn is_expired(&self, now: u64) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= now)
    }

    #[inline]
    pub(super) fn from_record(Record { key, value, deadline }: Record<'a>) -> Self {
        Self { name: key.into(), value: value.into(), deadline }
    }
}

/// A [`Field`] that owns its bytes.
///
/// ```
/// let mut session = dict::Hash::from([("user", "ann"), ("code", "4821")]);
/// session.set_deadline("code", Some(60));
/// let code = session.into_iter().find(|field| field.name == b"code").unwrap();
/// assert_eq!((code.value, code.deadline), (b"4821".to_vec(), Some(60)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FieldBuf {
    /// Its name.
    pub name: Vec<u8>,
    /// Its value.
    pub value: Vec<u8>,
    /// The time at which it expires.
    pub deadline: Option<u64>,
}

impl From<Field<'_>> for FieldBuf {
    fn from(Field { name, value, deadline }: Field<'_>) -> Self {
        Self { name: name.into(), value: value.into(), deadline }
    }
}

/// The fields of a [`Hash`](super::Hash): in order of insertion while it is packed, and then in no fixed order.
///
/// ```
/// let user = dict::Hash::from([("name", "ann"), ("city", "Oslo")]);
/// assert!(user.iter().map(|field| field.name).eq(["name", "city"]));
/// ```
#[derive(Clone)]
pub struct Iter<'a> {
    pub(super) source: Source<'a>,
    /// Fields that have expired at this time are left out.
    pub(super) now: Option<u64>,
    pub(super) remaining: usize,
}

#[derive(Clone)]
pub(super) enum Source<'a> {
    Packed(packed::Iter<'a>),
    Table(store::Iter<'a>),
    /// A table in which most fields have expired.
    Unexpired(store::Unexpired<'a>),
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
                Source::Unexpired(records) => Field::from_record(records.next()?),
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

/// The fields that were taken out of a [`Hash`](super::Hash), in the order of [`Iter`]. Each is allocated, so `Iter` is
/// faster where a borrow will do.
///
/// ```
/// let user = dict::Hash::from([("name", "ann"), ("password", "hunter2")]);
/// let public: dict::Hash = user.into_iter().filter(|field| field.name != b"password").collect();
/// assert_eq!(public, dict::Hash::from([("name", "ann")]));
/// ```
#[derive(Clone)]
pub struct IntoIter(Owned<FieldBuf>);

impl IntoIter {
    pub(super) fn new(repr: Repr) -> Self {
        Self(match repr {
            Repr::Packed(packed) => Owned::copied(packed.iter().map(FieldBuf::from)),
            Repr::Table(large) => Owned::records(large.store),
        })
    }
}

impl Iterator for IntoIter {
    type Item = FieldBuf;

    fn next(&mut self) -> Option<FieldBuf> {
        self.0.next(|record| Field::from_record(record).into())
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
