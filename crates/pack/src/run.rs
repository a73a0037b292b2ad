//! A sequence of values in one exactly sized allocation.

use alloc::boxed::Box;
use core::{fmt, mem, ops::Range};

use crate::{Reader, Value};

/// A sequence of values in one allocation of exactly their size.
///
/// It is two words wide and does not count its values: that is left to its owner. Positions in a run are byte
/// offsets, which come from [`Reader::offset`] and [`Reader::seek`].
///
/// ```
/// use pack::{Run, Value};
///
/// let mut run = Run::from([Value::new(b"age")]);
/// run.append(&[Value::Int(41)]);
/// assert_eq!(run.as_bytes(), b"\x03age\xA9");
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Run(Box<[u8]>);

impl Run {
    /// An empty run. Does not allocate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether there are no values. O(1).
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The size of the allocation, which is also the offset of the end. O(1).
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.0.len()
    }

    /// The encoded values. O(1).
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Iterates from the first value. O(1).
    #[inline]
    pub fn iter(&self) -> Reader<'_> {
        Reader::new(&self.0)
    }

    /// A run of `values`, which are iterated twice so that, unlike `collect`, it allocates once.
    /// O(their bytes).
    pub fn exactly<'a>(values: impl Iterator<Item = Value<'a>> + Clone) -> Self {
        let mut bytes = alloc::vec![0; values.clone().map(Value::encoded_len).sum()];
        write_all(&mut bytes, values);
        Self(bytes.into())
    }

    /// Appends `values`, with one reallocation. O(bytes in the run).
    pub fn append(&mut self, values: &[Value<'_>]) {
        self.splice(self.0.len()..self.0.len(), values);
    }

    /// Replaces the bytes in `range` with `values`: an empty range inserts, and no values removes.
    ///
    /// O(bytes in the run), with one reallocation; in place if the size stays the same.
    ///
    /// The range is clamped to the run. Its ends should be offsets of values: otherwise the run reads back as other
    /// values than were written.
    ///
    /// ```
    /// use pack::{Run, Value};
    ///
    /// let mut run = Run::from([1, 2, 3].map(Value::Int));
    /// let mut reader = run.iter();
    /// let start = reader.seek(Value::Int(2), 1).unwrap();
    /// run.splice(start..reader.offset(), &[Value::new(b"two")]);
    /// assert!(run.iter().map(Value::to_item).eq(["1", "two", "3"]));
    /// ```
    pub fn splice(&mut self, range: Range<usize>, values: &[Value<'_>]) {
        let old_len = self.0.len();
        let end = range.end.min(old_len);
        let range = range.start.min(end)..end;
        let removed = range.len();
        let added: usize = values.iter().map(|value| value.encoded_len()).sum();
        if added != removed {
            let new_len = old_len - removed + added;
            let mut bytes = mem::take(&mut self.0).into_vec();
            bytes.reserve_exact(new_len.saturating_sub(old_len));
            bytes.resize(new_len.max(old_len), 0);
            bytes.copy_within(range.end..old_len, range.start + added);
            bytes.truncate(new_len);
            self.0 = bytes.into_boxed_slice();
        }
        write_all(&mut self.0[range.start..], values.iter().copied());
    }
}

/// Encodes `values` one after another. The caller has made room for them.
#[inline(always)]
fn write_all<'a>(out: &mut [u8], values: impl Iterator<Item = Value<'a>>) {
    values.fold(0, |at, value| at + value.write(&mut out[at..]).unwrap_or(0));
}

impl<'a, const N: usize> From<[Value<'a>; N]> for Run {
    fn from(values: [Value<'a>; N]) -> Self {
        Self::exactly(values.into_iter())
    }
}

impl<'a> Extend<Value<'a>> for Run {
    fn extend<I: IntoIterator<Item = Value<'a>>>(&mut self, values: I) {
        let mut bytes = mem::take(&mut self.0).into_vec();
        values.into_iter().for_each(|value| value.push_to(&mut bytes));
        self.0 = bytes.into_boxed_slice();
    }
}

impl<'a> FromIterator<Value<'a>> for Run {
    fn from_iter<I: IntoIterator<Item = Value<'a>>>(values: I) -> Self {
        let mut run = Self::new();
        run.extend(values);
        run
    }
}

impl<'a> IntoIterator for &'a Run {
    type Item = Value<'a>;
    type IntoIter = Reader<'a>;

    fn into_iter(self) -> Reader<'a> {
        self.iter()
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(Value::to_item)).finish()
    }
}
