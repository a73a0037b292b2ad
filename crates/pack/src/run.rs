//! A sequence of values in one exactly sized allocation.

use alloc::boxed::Box;
use core::{fmt, mem, ops::Range};

use crate::{Reader, Value};

/// A sequence of values in one allocation of exactly their size.
///
/// It is two words wide and does not count its values: its owner counts records, in as few bits as it likes. Places in
/// a run are byte offsets, which come from [`Reader::offset`] and [`Reader::seek`].
#[derive(Clone, Default, PartialEq, Eq)]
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

    /// Reads from the first value. O(1).
    #[inline]
    pub fn iter(&self) -> Reader<'_> {
        Reader::new(&self.0)
    }

    /// Reads from the value at byte `offset`. O(1).
    #[inline]
    pub fn iter_at(&self, offset: usize) -> Reader<'_> {
        Reader::at(&self.0, offset)
    }

    /// A run of `values`, which are passed over twice so that it takes one allocation. O(their bytes).
    pub fn exactly<'a>(values: impl Iterator<Item = Value<'a>> + Clone) -> Self {
        let mut bytes = alloc::vec![0; values.clone().map(Value::encoded_len).sum()];
        values.fold(0, |at, value| at + value.write(&mut bytes[at..]));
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
    /// # Panics
    ///
    /// If `range` is reversed or reaches past the end.
    #[doc(hidden)]
    pub fn splice(&mut self, range: Range<usize>, values: &[Value<'_>]) {
        let old_len = self.0.len();
        let removed = self.0[range.clone()].len();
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
        let mut at = range.start;
        for value in values {
            at += value.write(&mut self.0[at..]);
        }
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
