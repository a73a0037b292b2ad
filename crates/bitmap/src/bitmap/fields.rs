//! Reading and writing integer fields.

use alloc::vec::Vec;

use super::Repr;
use crate::error::check_offset;
use crate::sparse::Sparse;
use crate::{Bitmap, Error, Field, FieldOp, Overflow, dense};

impl Bitmap {
    /// The integer whose first bit is at `offset`. Bits past the end are zeros. O(1) if dense,
    /// O(log *p*) if sparse.
    #[inline]
    pub fn get_field(&self, field: Field, offset: u64) -> i64 {
        self.view().get_field(field, offset)
    }

    /// Stores `value` from `offset`, and returns the value it replaces. O(1) if dense; if sparse,
    /// the cost of [`set`](Self::set) for each bit that changes.
    ///
    /// ```
    /// use bitmap::{Bitmap, Field, Overflow};
    ///
    /// let mut bits = Bitmap::new();
    /// assert_eq!(bits.set_field(Field::unsigned(8)?, 4, 0xab, Overflow::Fail)?, 0);
    /// assert_eq!(bits.into_bytes(), [0x0a, 0xb0]);
    /// # Ok::<(), bitmap::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OffsetTooLarge`] above [`MAX_OFFSET`](crate::MAX_OFFSET), and
    /// [`Error::FieldOverflow`] under [`Overflow::Fail`].
    #[inline]
    pub fn set_field(
        &mut self,
        field: Field,
        offset: u64,
        value: i64,
        overflow: Overflow,
    ) -> Result<i64, Error> {
        check_offset(offset)?;
        let old = self.get_field(field, offset);
        self.change_field(field, offset, old ^ field.fit(value.into(), overflow)?);
        Ok(old)
    }

    /// Adds `by` to the integer at `offset`, and returns its new value, at the cost of
    /// [`set_field`](Self::set_field).
    ///
    /// ```
    /// use bitmap::{Bitmap, Field, Overflow};
    ///
    /// let (mut counters, nibble) = (Bitmap::new(), Field::unsigned(4)?);
    /// assert_eq!(counters.increment_field(nibble, 4, 20, Overflow::Saturate)?, 15);
    /// assert_eq!(counters.increment_field(nibble, 4, 3, Overflow::Wrap)?, 2);
    /// assert!(counters.increment_field(nibble, 4, -3, Overflow::Fail).is_err());
    /// # Ok::<(), bitmap::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`set_field`](Self::set_field).
    #[inline]
    pub fn increment_field(
        &mut self,
        field: Field,
        offset: u64,
        by: i64,
        overflow: Overflow,
    ) -> Result<i64, Error> {
        check_offset(offset)?;
        let old = self.get_field(field, offset);
        let new = field.fit(i128::from(old) + i128::from(by), overflow)?;
        self.change_field(field, offset, old ^ new);
        Ok(new)
    }

    /// Runs `ops` in order, as Redis's `BITFIELD` does, and returns what each yields: `None` for a
    /// write that [`Overflow::Fail`] refuses. The bitmap grows to hold even those. The cost is that
    /// of the single calls.
    ///
    /// # Errors
    ///
    /// [`Error::OffsetTooLarge`] if any write is above [`MAX_OFFSET`](crate::MAX_OFFSET). No step
    /// has run then.
    pub fn apply_fields(&mut self, ops: &[FieldOp]) -> Result<Vec<Option<i64>>, Error> {
        let writes = ops.iter().filter(|op| op.is_write());
        writes.clone().try_for_each(|op| check_offset(op.offset()))?;
        writes.for_each(|op| self.change_field(op.field(), op.offset(), 0));
        let results = ops.iter().map(|&op| match op {
            FieldOp::Get { field, offset } => Some(self.get_field(field, offset)),
            FieldOp::Set { field, offset, value, overflow } => {
                self.set_field(field, offset, value, overflow).ok()
            }
            FieldOp::Increment { field, offset, by, overflow } => {
                self.increment_field(field, offset, by, overflow).ok()
            }
        });
        Ok(results.collect())
    }

    /// Grows to hold the field, and inverts the bits of it that are set in `changes`.
    #[inline]
    fn change_field(&mut self, field: Field, offset: u64, changes: i64) {
        let end = (offset + u64::from(field.width())).div_ceil(8) as usize;
        if end > self.byte_len() {
            self.extend_to(end, Sparse::estimate_page(field.width()));
        }
        let mut changes = field.encode(changes);
        match &mut self.repr {
            Repr::Dense { bytes, .. } => dense::toggle_word(bytes, offset, changes),
            Repr::Sparse { sparse, .. } => {
                while changes != 0 {
                    let at = offset + 63 - u64::from(changes.trailing_zeros());
                    sparse.set(at, !sparse.get(at));
                    changes &= changes - 1;
                }
                self.update_encoding();
            }
        }
    }
}
