//! The byte layouts that files and payloads are made of. Nothing here knows of keys or values.

pub(crate) mod checksum;
pub(crate) mod input;
pub(crate) mod intset;
pub(crate) mod listpack;
mod lzf;
pub(crate) mod output;
pub(crate) mod ziplist;
pub(crate) mod zipmap;

use kv::dict::Item;

use crate::error::{ParseError, Parsed, ensure};

/// Bytes that take the place of a value's type, and start a record that is not a key.
pub(crate) mod opcode {
    /// Redis Enterprise's record of when the next key was last used in RAM.
    pub(crate) const RAM_LRU: u8 = 107;
    /// What modules have attached to the next key. Valkey gave the number to [`SLOT_IMPORT`].
    pub(crate) const KEY_METADATA: u8 = 243;
    pub(crate) const SLOT_IMPORT: u8 = 243;
    pub(crate) const SLOT_SIZES: u8 = 244;
    pub(crate) const FUNCTIONS: u8 = 245;
    pub(crate) const MODULE_STATE: u8 = 247;
    pub(crate) const IDLE_TIME: u8 = 248;
    pub(crate) const FREQUENCY: u8 = 249;
    pub(crate) const PROPERTY: u8 = 250;
    pub(crate) const TABLE_SIZES: u8 = 251;
    pub(crate) const DEADLINE_MILLIS: u8 = 252;
    pub(crate) const DEADLINE_SECONDS: u8 = 253;
    pub(crate) const SELECT: u8 = 254;
    pub(crate) const END: u8 = 255;
}

/// First bytes of a length that does not fit in 14 bits, and of a string in a special form.
mod prefix {
    pub(super) const LENGTH_32: u8 = 0x80;
    pub(super) const LENGTH_64: u8 = 0x81;
    pub(super) const INT_8: u8 = 0xc0;
    pub(super) const INT_16: u8 = 0xc1;
    pub(super) const INT_32: u8 = 0xc2;
    pub(super) const LZF: u8 = 0xc3;
}

/// How a node of a quicklist holds its items.
pub(crate) mod node {
    /// One item, as it is.
    pub(crate) const PLAIN: u64 = 1;
    /// A listpack.
    pub(crate) const PACKED: u64 = 2;
}

/// The flags of an entry in a stream's listpack.
pub(crate) mod entry_flag {
    pub(crate) const DELETED: i64 = 1;
    /// The entry has the field names that head its block, so only its values follow.
    pub(crate) const SHARES_NAMES: i64 = 2;
}

/// The byte that closes a ziplist, a zipmap or a listpack.
const CLOSE: u8 = 0xff;

/// What a ziplist or a listpack gives as its count when that does not fit in 16 bits.
const UNCOUNTED: u16 = u16::MAX;

/// One element of a packed container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element<'a> {
    Int(i64),
    Bytes(&'a [u8]),
}

impl<'a> Element<'a> {
    #[inline]
    pub(crate) fn item(self) -> Item<'a> {
        match self {
            Self::Int(number) => number.into(),
            Self::Bytes(bytes) => bytes.into(),
        }
    }

    #[inline]
    pub(crate) fn int(self) -> Parsed<i64> {
        match self {
            Self::Int(number) => Ok(number),
            Self::Bytes(bytes) => Item::new(bytes)
                .to_int()
                .ok_or(ParseError::Damaged("text stands where a number belongs")),
        }
    }
}

/// A packed container, read from front to back.
pub(crate) trait Elements<'a> {
    /// The next element, or `None` at an end that agrees with the container's header.
    fn next(&mut self) -> Parsed<Option<Element<'a>>>;

    /// An element that has to follow.
    #[inline]
    fn require(&mut self) -> Parsed<Element<'a>> {
        self.next()?.ok_or(ParseError::Damaged("a packed value has too few elements"))
    }
}

/// The unread part of a packed container.
struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    const OVERRUN: ParseError =
        ParseError::Damaged("an element runs past the end of its packed value");

    #[inline]
    fn take(&mut self, len: usize) -> Parsed<&'a [u8]> {
        self.0.split_off(..len).ok_or(Self::OVERRUN)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(Self::OVERRUN)?;
        self.0 = rest;
        Ok(*bytes)
    }

    #[inline]
    fn byte(&mut self) -> Parsed<u8> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline]
    fn size(&mut self) -> Parsed<usize> {
        Ok(u32::from_le_bytes(self.array()?) as usize)
    }

    /// A little-endian integer of one to eight bytes.
    #[inline]
    fn int(&mut self, width: usize) -> Parsed<Element<'a>> {
        let mut word = [0; 8];
        word[8 - width..].copy_from_slice(self.take(width)?);
        Ok(Element::Int(i64::from_le_bytes(word) >> (64 - 8 * width)))
    }

    /// Checks what has to hold after the closing byte.
    fn close(&self, declared: u16, found: usize) -> Parsed<Option<Element<'a>>> {
        ensure(self.0.is_empty(), "a packed value closes before its end")?;
        let agrees = declared == UNCOUNTED || usize::from(declared) == found;
        ensure(agrees, "a packed value miscounts its elements")?;
        Ok(None)
    }
}

#[cfg(test)]
fn collect<'a>(elements: Parsed<impl Elements<'a>>) -> Option<Vec<Element<'a>>> {
    let mut elements = elements.ok()?;
    std::iter::from_fn(|| elements.next().transpose()).collect::<Parsed<_>>().ok()
}
