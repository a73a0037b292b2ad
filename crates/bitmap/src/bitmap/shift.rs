//! Moving every bit by the same distance.

use super::Repr;
use crate::error::check_offset;
use crate::{Bitmap, Error, dense};

impl Bitmap {
    /// Lowers the offset of every set bit by `by`, and drops those that would fall below zero. Left
    /// is towards offset 0, as when the bytes are written out. The length stays. O(*n*) if dense,
    /// O(*p*) if sparse.
    ///
    /// ```
    /// # use bitmap::Bitmap;
    /// let mut days = Bitmap::from_iter([0, 3, 9]);
    /// days.shift_left(2);
    /// assert!(days.ones().eq([1, 7]));
    /// ```
    pub fn shift_left(&mut self, by: u64) {
        let len = self.len();
        match &mut self.repr {
            Repr::Dense { bytes, .. } => dense::shift_left(bytes, by),
            Repr::Sparse { sparse, .. } => *sparse = sparse.shifted(by.min(len)..len, 0),
        }
        self.update_encoding();
    }

    /// Raises the offset of every set bit by `by`, and grows the bitmap if the highest needs it.
    /// O(*n*) if dense, O(*p*) if sparse.
    ///
    /// ```
    /// # use bitmap::Bitmap;
    /// let mut ids = Bitmap::from_iter([0, 3]);
    /// ids.shift_right(4_000_000_000)?;
    /// assert!(ids.ones().eq([4_000_000_000, 4_000_000_003]));
    /// assert!(ids.shift_right(1_000_000_000).is_err());
    /// # Ok::<(), bitmap::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OffsetTooLarge`] if a set bit would move above [`MAX_OFFSET`](crate::MAX_OFFSET).
    pub fn shift_right(&mut self, by: u64) -> Result<(), Error> {
        let Some(highest) = self.rfind(true, ..).filter(|_| by > 0) else { return Ok(()) };
        check_offset(highest.saturating_add(by))?;
        self.extend_to(dense::byte_index(highest + by) + 1, 0);
        match &mut self.repr {
            Repr::Dense { bytes, .. } => dense::shift_right(bytes, by),
            Repr::Sparse { sparse, .. } => *sparse = sparse.shifted(0..highest + 1, by),
        }
        self.update_encoding();
        Ok(())
    }
}
