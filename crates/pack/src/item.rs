//! A byte string as a collection returns it.

use alloc::{boxed::Box, vec::Vec};
use core::{borrow::Borrow, cmp::Ordering, fmt, hash, ops::Deref};

use crate::digits::Digits;
use crate::parse_int;

/// A byte string read from a collection. It dereferences to `[u8]`, and compares, orders and hashes
/// as those bytes.
///
/// It normally borrows from the collection, or holds the digits of an integer inline. It owns its
/// bytes only where the collection cannot lend them, as when a list had them compressed.
///
/// ```
/// use pack::Item;
///
/// let (text, number) = (Item::new(b"41"), Item::from_int(41));
/// assert_eq!(text, number);
/// assert_eq!(number, "41");
/// assert_eq!(text.to_int(), Some(41));
/// assert_eq!(number.into_vec(), b"41");
/// ```
#[derive(Clone)]
pub struct Item<'a>(Repr<'a>);

#[derive(Clone)]
enum Repr<'a> {
    Borrowed(&'a [u8]),
    /// Where a caller asks only for the number, the compiler leaves out formatting the digits.
    Int(i64, Digits),
    Owned(Box<[u8]>),
}

impl<'a> Item<'a> {
    /// Borrows `bytes`. O(1).
    #[inline(always)]
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(Repr::Borrowed(bytes))
    }

    /// Formats `number` in decimal, without allocating. O(1).
    #[inline(always)]
    pub fn from_int(number: i64) -> Self {
        Self(Repr::Int(number, Digits::new(number)))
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

    /// The item as an integer, if it is one by the rules of [`parse_int`]. O(1).
    #[inline(always)]
    pub fn to_int(&self) -> Option<i64> {
        match &self.0 {
            Repr::Borrowed(bytes) => parse_int(bytes),
            Repr::Int(number, _) => Some(*number),
            Repr::Owned(bytes) => parse_int(bytes),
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

impl Default for Item<'_> {
    fn default() -> Self {
        Self::new(&[])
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

impl<'a> From<&'a [u8]> for Item<'a> {
    #[inline]
    fn from(bytes: &'a [u8]) -> Self {
        Self::new(bytes)
    }
}

impl<'a> From<&'a str> for Item<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self::new(text.as_bytes())
    }
}

impl From<i64> for Item<'_> {
    #[inline]
    fn from(number: i64) -> Self {
        Self::from_int(number)
    }
}

impl From<Box<[u8]>> for Item<'_> {
    #[inline(always)]
    fn from(bytes: Box<[u8]>) -> Self {
        Self(Repr::Owned(bytes))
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
        write!(f, "\"{}\"", self.escape_ascii())
    }
}
