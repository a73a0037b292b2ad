//! The standard traits of a collection.

use core::fmt;
use core::hash::BuildHasher;

use super::{Field, FieldBuf, Hash, IntoIter, Iter};
use crate::bulk::take_head;

impl<S: Default> Default for Hash<S> {
    fn default() -> Self {
        Self::with_hasher(S::default())
    }
}

impl<S> fmt::Debug for Hash<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.whole().fmt(f)
    }
}

/// Hashes are equal if they have the same names, values and deadlines, whatever their order and encoding.
impl<S: BuildHasher> PartialEq for Hash<S> {
    fn eq(&self, other: &Self) -> bool {
        self.whole() == other.whole()
    }
}

impl<S: BuildHasher> Eq for Hash<S> {}

impl<N: AsRef<[u8]>, V: AsRef<[u8]>, S: BuildHasher> Extend<(N, V)> for Hash<S> {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, fields: I) {
        let mut fields = fields.into_iter().fuse();
        let head = take_head(&mut fields);
        if !self.try_pack(head.iter().map(|(name, value)| [name.as_ref(), value.as_ref()])) {
            for (name, value) in head.into_iter().chain(fields) {
                self.insert(name, value);
            }
        }
    }
}

/// Collects with the default hasher, so that `Hash::from_iter` needs no annotation. With another, use `extend`.
impl<N: AsRef<[u8]>, V: AsRef<[u8]>> FromIterator<(N, V)> for Hash {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(fields: I) -> Self {
        let mut hash = Self::new();
        hash.extend(fields);
        hash
    }
}

impl<N: AsRef<[u8]>, V: AsRef<[u8]>, const LEN: usize> From<[(N, V); LEN]> for Hash {
    fn from(fields: [(N, V); LEN]) -> Self {
        Self::from_iter(fields)
    }
}

/// Sets each field with its deadline.
impl<S: BuildHasher> Extend<FieldBuf> for Hash<S> {
    fn extend<I: IntoIterator<Item = FieldBuf>>(&mut self, fields: I) {
        for FieldBuf { name, value, deadline } in fields {
            self.insert_with_expiry(name, value, deadline.into());
        }
    }
}

/// Keeps each field's deadline.
impl FromIterator<FieldBuf> for Hash {
    fn from_iter<I: IntoIterator<Item = FieldBuf>>(fields: I) -> Self {
        let mut hash = Self::new();
        hash.extend(fields);
        hash
    }
}

impl<S> IntoIterator for Hash<S> {
    type Item = FieldBuf;
    type IntoIter = IntoIter;

    fn into_iter(self) -> IntoIter {
        IntoIter::new(self.repr)
    }
}

impl<'a, S> IntoIterator for &'a Hash<S> {
    type Item = Field<'a>;
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}
