//! An item as its reader sees it.

use alloc::{boxed::Box, vec::Vec};
use core::{borrow::Borrow, cmp::Ordering, fmt, hash, ops::Deref};

use pack::{Digits, Value};

/// An item read from a list. It dereferences to `[u8]`, and compares and hashes as those bytes.
///
/// It normally borrows from the list, or holds the digits of an integer inline. It owns its bytes
/// only when the list has none to lend: they were compressed, or a pop freed their buffer.
#[derive(Clone)]
pub struct Item<'a>(Repr<'a>);

#[derive(Clone)]
enum Repr<'a> {
    Borrowed(&'a [u8]),
    /// Where a caller asks only for the number, the compiler leaves out the spelling.
    Int(i64, Digits),
    Owned(Box<[u8]>),
}

impl<'a> Item<'a> {
    #[inline(always)]
    pub(crate) fn lend(value: Value<'a>) -> Self {
        Self(match value {
            Value::Bytes(bytes) => Repr::Borrowed(bytes),
            Value::Int(number) => Repr::Int(number, Digits::new(number)),
        })
    }

    /// Slow paths return a box, which travels in registers. If they returned an item, the fast paths
    /// beside them would have to build theirs in memory too.
    #[inline(always)]
    pub(crate) fn own(bytes: Box<[u8]>) -> Self {
        Self(Repr::Owned(bytes))
    }

    /// The bytes of the item. O(1).
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Repr::Borrowed(bytes) => bytes,
            Repr::Int(_, digits) => digits.as_bytes(),
            Repr::Owned(bytes) => bytes,
        }
    }

    /// The integer that the item spells, if it is an `i64` in its shortest decimal form. O(1).
    #[inline(always)]
    pub fn to_int(&self) -> Option<i64> {
        match &self.0 {
            // A list stores as an integer all text that spells one.
            Repr::Borrowed(_) => None,
            Repr::Int(number, _) => Some(*number),
            Repr::Owned(bytes) => pack::parse_int(bytes),
        }
    }

    /// The bytes as a vector. O(their length), or O(1) if the item owns them.
    #[inline]
    pub fn into_vec(self) -> Vec<u8> {
        match self.0 {
            Repr::Borrowed(bytes) => bytes.to_vec(),
            Repr::Int(_, digits) => digits.as_bytes().to_vec(),
            Repr::Owned(bytes) => bytes.into(),
        }
    }
}

impl Deref for Item<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Item<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Item<'_> {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl From<Item<'_>> for Vec<u8> {
    #[inline]
    fn from(item: Item<'_>) -> Self {
        item.into_vec()
    }
}

impl From<Item<'_>> for Box<[u8]> {
    #[inline]
    fn from(item: Item<'_>) -> Self {
        item.into_vec().into()
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for Item<'_> {
    #[inline]
    fn eq(&self, other: &T) -> bool {
        self.as_bytes() == other.as_ref()
    }
}

impl Eq for Item<'_> {}

impl<T: AsRef<[u8]> + ?Sized> PartialOrd<T> for Item<'_> {
    #[inline]
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        Some(self.as_bytes().cmp(other.as_ref()))
    }
}

impl Ord for Item<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

impl hash::Hash for Item<'_> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl fmt::Debug for Item<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        pack::Item::new(self).fmt(f)
    }
}
