//! Building a bitmap from offsets.

use alloc::vec;
use alloc::vec::Vec;

use super::Repr;
use crate::directory::Pages;
use crate::sparse::Sparse;
use crate::{Bitmap, Error, Op, dense};

/// Up to this many offsets are set one by one, since sorting them as a batch would be slower.
const FEW: usize = 32;

/// The smallest batch of offsets that is sorted together, except for the last.
const MIN_BATCH: usize = 1 << 16;

impl Bitmap {
    /// A bitmap with ones at `offsets`, such as some of another's [`ones`](Self::ones), and no spare
    /// room. The cost is that of [`collect`](Self::from_iter), and [`CollectBitmap`] is the same call
    /// at the end of a chain.
    ///
    /// ```
    /// # use bitmap::Bitmap;
    /// let all = Bitmap::from_iter([3, 4, 12]);
    /// let even = Bitmap::from_ones(all.ones().filter(|offset| offset % 2 == 0))?;
    /// assert!(even.ones().eq([4, 12]));
    /// assert!(Bitmap::from_ones([1 << 32]).is_err());
    /// # Ok::<(), bitmap::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OffsetTooLarge`] above [`MAX_OFFSET`](crate::MAX_OFFSET).
    pub fn from_ones(offsets: impl IntoIterator<Item = u64>) -> Result<Self, Error> {
        let narrow = |offset| u32::try_from(offset).map_err(|_| Error::OffsetTooLarge(offset));
        offsets.into_iter().map(narrow).collect()
    }

    /// Sets the bits at `batch`, and may reorder it.
    fn set_batch(&mut self, batch: &mut [u32]) {
        let end = batch.iter().max().map_or(0, |&highest| highest as usize / 8 + 1);
        if batch.len() <= FEW {
            return batch.iter().for_each(|&offset| _ = self.put(offset, true));
        }
        if let Repr::Dense { bytes, .. } = &mut self.repr
            && end <= bytes.len()
        {
            return set_bits(batch, bytes);
        }
        // Where flat bytes take little more room than the batch does, they need no sort.
        let new = if end <= 2 * size_of_val(batch) {
            let mut bytes = vec![0; end];
            set_bits(batch, &mut bytes);
            Sparse::pack(Pages::Dense(&bytes))
        } else {
            batch.sort_unstable();
            Sparse::from_ascending(&mut batch.iter().copied()).sparse
        };
        self.extend_to(end, new.heap_bytes());
        self.combine_in_place(Op::Or, [new.with_len(end)]);
    }
}

fn set_bits(offsets: &[u32], bytes: &mut [u8]) {
    for &offset in offsets {
        dense::replace(&mut bytes[offset as usize / 8], offset.into(), true);
    }
}

/// Sets the bits at the given offsets. They are `u32`s, so none can be past the limit. They are
/// sorted in batches, so *m* of them take O(*m* log *m*) in any order.
impl Extend<u32> for Bitmap {
    fn extend<I: IntoIterator<Item = u32>>(&mut self, offsets: I) {
        let mut offsets = offsets.into_iter();
        if offsets.size_hint().1.is_some_and(|len| len <= FEW) {
            return offsets.for_each(|offset| _ = self.put(offset, true));
        }
        let mut batch = Vec::new();
        loop {
            // Merging in a batch may copy a sparse bitmap, so batches grow with it to amortize the
            // copy.
            let sparse_bytes = if self.as_bytes().is_some() { 0 } else { self.heap_bytes() };
            let limit = MIN_BATCH.max(sparse_bytes / size_of::<u32>());
            batch.clear();
            batch.extend(offsets.by_ref().take(limit));
            self.set_batch(&mut batch);
            if batch.len() < limit {
                break;
            }
        }
    }
}

/// A bitmap with ones at the given offsets, in the smaller form and with no spare room. Ascending
/// offsets are appended, in O(1) each. Others are sorted in batches.
impl FromIterator<u32> for Bitmap {
    fn from_iter<I: IntoIterator<Item = u32>>(offsets: I) -> Self {
        let mut offsets = offsets.into_iter();
        let start = Sparse::from_ascending(&mut offsets);
        let mut bitmap = Self::from_sparse(start.sparse, start.byte_len);
        if let Some(out_of_order) = start.out_of_order {
            bitmap.extend([out_of_order].into_iter().chain(offsets));
            bitmap.shrink_to_fit();
        }
        bitmap
    }
}

/// Collects `u64` offsets, such as those of [`Bitmap::ones`], into a bitmap.
///
/// `collect` takes only `u32`s: a `u64` may be past the limit, and with two choices
/// `Bitmap::from_iter([1, 2])` would not know the type of its numbers.
///
/// ```
/// use bitmap::{Bitmap, CollectBitmap};
///
/// let all = Bitmap::from_iter([3, 4, 12]);
/// let even = all.ones().filter(|offset| offset % 2 == 0).collect_bitmap()?;
/// assert!(even.ones().eq([4, 12]));
/// # Ok::<(), bitmap::Error>(())
/// ```
pub trait CollectBitmap: Iterator<Item = u64> + Sized {
    /// See [`Bitmap::from_ones`].
    ///
    /// # Errors
    ///
    /// [`Error::OffsetTooLarge`] above [`MAX_OFFSET`](crate::MAX_OFFSET).
    fn collect_bitmap(self) -> Result<Bitmap, Error> {
        Bitmap::from_ones(self)
    }
}

impl<I: Iterator<Item = u64>> CollectBitmap for I {}
