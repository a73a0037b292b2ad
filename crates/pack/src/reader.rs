//! Iterating over encoded values.

use core::iter::FusedIterator;

use crate::Value;

/// An iterator over the encoded values in a buffer, which knows its byte offset.
///
/// It ends at the end of the buffer or at a value that is truncated; [`is_at_end`](Self::is_at_end) tells which.
///
/// ```
/// use pack::{Reader, Value};
///
/// let mut reader = Reader::new(b"\x02id\x87\x05tru");
/// assert!(reader.by_ref().eq([Value::Bytes(b"id"), Value::Int(7)]));
/// assert_eq!((reader.offset(), reader.is_at_end()), (4, false));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Reader<'a> {
    rest: &'a [u8],
    total: usize,
}

impl<'a> Reader<'a> {
    /// Starts at the front of `bytes`. O(1).
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::at(bytes, 0)
    }

    /// Starts at byte `offset` of `bytes`, or at the end if that is past it. O(1).
    #[inline]
    pub fn at(bytes: &'a [u8], offset: usize) -> Self {
        Self { rest: bytes.get(offset..).unwrap_or_default(), total: bytes.len() }
    }

    /// The byte offset of the next value. O(1).
    #[inline]
    pub fn offset(&self) -> usize {
        self.total - self.rest.len()
    }

    /// Whether every byte has been read. O(1).
    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// Steps over `count` values, or returns `None` if there are fewer. O(`count`).
    #[inline]
    pub fn advance(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| Value::skip(&mut self.rest))
    }

    /// Among records of `width` values each, finds the next one that starts with `key`. O(values passed).
    ///
    /// Returns the byte offset of the key, and leaves the reader just after it.
    ///
    /// ```
    /// use pack::{Run, Value};
    ///
    /// let pairs = Run::from(["boss", "age", "age", "41"].map(|text| Value::new(text.as_bytes())));
    /// let mut reader = pairs.iter();
    /// assert_eq!(reader.seek(Value::new(b"age"), 2), Some(9));
    /// assert_eq!(reader.next(), Some(Value::Int(41)));
    /// ```
    #[inline]
    pub fn seek(&mut self, key: Value<'_>, width: usize) -> Option<usize> {
        loop {
            let offset = self.offset();
            let found = match (self.next()?, key) {
                // Keys tend to share a prefix, so the last byte settles most comparisons without a call.
                (Value::Bytes(a), Value::Bytes(b)) => {
                    a.len() == b.len() && a.last() == b.last() && a == b
                }
                (Value::Int(a), Value::Int(b)) => a == b,
                _ => false,
            };
            if found {
                return Some(offset);
            }
            self.advance(width.saturating_sub(1))?;
        }
    }
}

impl<'a> Iterator for Reader<'a> {
    type Item = Value<'a>;

    #[inline]
    fn next(&mut self) -> Option<Value<'a>> {
        Value::read(&mut self.rest)
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Value<'a>> {
        self.advance(n)?;
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.rest.len()))
    }
}

impl FusedIterator for Reader<'_> {}
