//! Writing bits, ranges and bytes.

use core::ops::{Range, RangeBounds};

use super::Repr;
use crate::error::check_offset;
use crate::range::{bytes_of, clamp, resolve};
use crate::sparse::Sparse;
use crate::{Bitmap, Error, IntoIter, MAX_BYTES, dense};

impl Bitmap {
    /// Writes the bit at `offset`, and returns what it was. As in Redis, writing a zero past the
    /// end also grows the bitmap. O(1) if dense; O(log *p*) if sparse, or O(*p*) when a page is
    /// added or dropped.
    ///
    /// # Errors
    ///
    /// [`Error::OffsetTooLarge`] above [`MAX_OFFSET`](crate::MAX_OFFSET).
    #[inline]
    pub fn set(&mut self, offset: u64, bit: bool) -> Result<bool, Error> {
        check_offset(offset)?;
        Ok(self.put(offset as u32, bit))
    }

    /// Inverts the bit at `offset`, and returns what it was, at the cost of [`set`](Self::set).
    ///
    /// # Errors
    ///
    /// [`Error::OffsetTooLarge`] above [`MAX_OFFSET`](crate::MAX_OFFSET).
    #[inline]
    pub fn toggle(&mut self, offset: u64) -> Result<bool, Error> {
        self.set(offset, !self.get(offset))
    }

    #[inline]
    pub(super) fn put(&mut self, offset: u32, bit: bool) -> bool {
        if let Repr::Dense { bytes, .. } = &mut self.repr
            && let Some(byte) = bytes.get_mut(offset as usize / 8)
        {
            return dense::replace(byte, offset.into(), bit);
        }
        self.put_growing(offset, bit)
    }

    #[cold]
    fn put_growing(&mut self, offset: u32, bit: bool) -> bool {
        let index = offset as usize / 8;
        if index >= self.byte_len() {
            self.extend_to(index + 1, Sparse::estimate_page(1));
        }
        let was = match &mut self.repr {
            Repr::Dense { bytes, .. } => dense::replace(&mut bytes[index], offset.into(), bit),
            Repr::Sparse { sparse, .. } => sparse.set(offset.into(), bit),
        };
        self.update_encoding();
        was
    }

    /// Sets every bit in a range, and grows the bitmap to hold it. An open end is the current
    /// end. O(*n*) if dense, O(*p*) if sparse.
    ///
    /// ```
    /// let mut bits = bitmap::Bitmap::new();
    /// bits.set_range(4..12)?;
    /// bits.clear_range(7..9);
    /// assert_eq!(bits.into_bytes(), [0x0e, 0x70]);
    /// # Ok::<(), bitmap::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OffsetTooLarge`] if the range reaches above [`MAX_OFFSET`](crate::MAX_OFFSET).
    pub fn set_range(&mut self, bits: impl RangeBounds<u64>) -> Result<(), Error> {
        // No half-open range holds the very last offset.
        if bits.end_bound() == core::ops::Bound::Included(&u64::MAX) && bits.contains(&u64::MAX) {
            check_offset(u64::MAX)?;
        }
        let bits = resolve(bits, self.len());
        if !bits.is_empty() {
            check_offset(bits.end - 1)?;
            // At most a run, full pages, and another run.
            self.extend_to(bytes_of(&bits).end, 3 * Sparse::estimate_page(1));
            self.fill(bits, true);
        }
        Ok(())
    }

    /// Clears every bit in a range. The length stays. O(*n*) if dense, O(*p*) if sparse.
    pub fn clear_range(&mut self, bits: impl RangeBounds<u64>) {
        self.fill(clamp(bits, self.len()), false);
    }

    /// Keeps only the ones that `keep` accepts. It is given their offsets in ascending order. The
    /// length stays. O(*n* + ones) if dense, O(ones) if sparse.
    ///
    /// ```
    /// let mut ids = bitmap::Bitmap::from_iter([3, 4, 700]);
    /// ids.retain(|id| id % 2 == 0);
    /// assert!(ids.iter().eq([4, 700]));
    /// ```
    pub fn retain(&mut self, keep: impl FnMut(u64) -> bool) {
        match &mut self.repr {
            Repr::Dense { bytes, .. } => dense::retain(bytes, keep),
            Repr::Sparse { sparse, byte_len, .. } => {
                *sparse = sparse.filtered(*byte_len as usize, keep)
            }
        }
        self.update_encoding();
    }

    /// Empties the bitmap as [`clear`](Self::clear) does, and iterates over the offsets of the ones
    /// that it had. O(1), and then the cost of [`ones`](Self::ones).
    pub fn drain(&mut self) -> IntoIter {
        core::mem::replace(self, Self::with_config(self.config())).into_iter()
    }

    fn fill(&mut self, bits: Range<u64>, bit: bool) {
        match &mut self.repr {
            Repr::Dense { bytes, .. } => dense::fill(bytes, bits, bit),
            Repr::Sparse { sparse, .. } => sparse.fill(bits, bit),
        }
        self.update_encoding();
    }

    /// Pads the bitmap with zeros until it is at least `byte_len` bytes long. O(*n*) if dense,
    /// O(1) if sparse.
    ///
    /// # Errors
    ///
    /// [`Error::TooLong`] past [`MAX_BYTES`].
    pub fn grow(&mut self, byte_len: usize) -> Result<(), Error> {
        if byte_len > MAX_BYTES {
            return Err(Error::TooLong);
        }
        self.extend_to(byte_len, 0);
        self.update_encoding();
        Ok(())
    }

    /// Cuts the bitmap to `byte_len` bytes, if it is longer. It frees the spare room if that is
    /// then over half of the length. O(*n*) in the bytes cut, or O(*p*) if sparse.
    ///
    /// ```
    /// let mut bits = bitmap::Bitmap::new();
    /// bits.set(3, true)?;
    /// bits.set(1_000_000, true)?;
    /// bits.truncate(1);
    /// assert_eq!((bits.byte_len(), bits.count_ones()), (1, 1));
    /// # Ok::<(), bitmap::Error>(())
    /// ```
    pub fn truncate(&mut self, byte_len: usize) {
        if byte_len >= self.byte_len() {
            return;
        }
        let cut = byte_len as u64 * 8..self.len();
        match &mut self.repr {
            Repr::Dense { bytes, .. } => {
                bytes.truncate(byte_len);
                if bytes.capacity() - byte_len > byte_len / 2 {
                    bytes.shrink_to_fit();
                }
            }
            Repr::Sparse { sparse, byte_len: own, .. } => {
                sparse.fill(cut, false);
                *own = byte_len as u32;
            }
        }
        self.update_encoding();
    }

    /// Gives a dense bitmap room for exactly `bytes`, or for its length if that is more. It does
    /// nothing to a sparse one. O(1), or O(*n*) if the allocator has to move it.
    ///
    /// ```
    /// let mut bits = bitmap::Bitmap::from(b"text".to_vec());
    /// bits.set_capacity(100);
    /// bits.append_bytes(b" and more")?;
    /// assert_eq!(bits.heap_bytes(), 100);
    /// # Ok::<(), bitmap::Error>(())
    /// ```
    pub fn set_capacity(&mut self, bytes: usize) {
        if let Repr::Dense { bytes: buffer, .. } = &mut self.repr {
            buffer.shrink_to(bytes);
            buffer.reserve_exact(bytes.min(MAX_BYTES).saturating_sub(buffer.len()));
        }
    }

    /// Overwrites the bytes from `index`, as Redis's `SETRANGE` does: a gap after the old end is
    /// filled with zeros, and writing no bytes changes nothing. O(*n*), and O(*p*) more if sparse.
    ///
    /// ```
    /// let mut bits = bitmap::Bitmap::from(b"a");
    /// bits.write_bytes(2, b"cd")?;
    /// assert_eq!(bits.into_bytes(), b"a\0cd");
    /// # Ok::<(), bitmap::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::TooLong`] if the bytes would end past [`MAX_BYTES`].
    pub fn write_bytes(&mut self, index: usize, new: &[u8]) -> Result<(), Error> {
        if new.is_empty() {
            return Ok(());
        }
        let end = index.checked_add(new.len()).filter(|&end| end <= MAX_BYTES);
        self.reserve_for_write(end.ok_or(Error::TooLong)?, || Sparse::estimate(new));
        match &mut self.repr {
            Repr::Dense { bytes, .. } => {
                bytes.resize(bytes.len().max(index), 0);
                let (inside, beyond) = new.split_at(new.len().min(bytes.len() - index));
                bytes[index..][..inside.len()].copy_from_slice(inside);
                bytes.extend_from_slice(beyond);
            }
            Repr::Sparse { sparse, .. } => sparse.write(index, new),
        }
        self.update_encoding();
        Ok(())
    }

    /// Adds bytes at the end, at the cost of [`write_bytes`](Self::write_bytes).
    ///
    /// # Errors
    ///
    /// [`Error::TooLong`] if the bytes would end past [`MAX_BYTES`].
    pub fn append_bytes(&mut self, new: &[u8]) -> Result<(), Error> {
        self.write_bytes(self.byte_len(), new)
    }
}
