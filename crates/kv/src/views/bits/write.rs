//! The writes of a bitmap.

use bitmap::{Bitmap, BitmapRef, FieldOp, MAX_OFFSET, Op};

use super::{BitmapView, Bits, edit};
use crate::base::Result;
use crate::views::string::check_len;
use crate::write::Formula;

impl BitmapView<'_> {
    /// Writes the bit at `offset`, growing the string if need be, and returns what it was.
    #[inline]
    pub fn set(&mut self, offset: u64, bit: bool) -> Result<bool> {
        self.check(offset)?;
        edit::set_bit(self.at.keyspace, self.at.key.get(), offset, bit)
    }

    /// Reads and writes integer fields in one step, as [`Bitmap::apply_fields`] does. If `ops` only
    /// read, no key is created.
    ///
    /// ```
    /// use kv::bitmap::{Field, FieldOp, Overflow};
    /// # let mut db = kv::Keyspace::new();
    /// let (field, overflow) = (Field::unsigned(8)?, Overflow::Wrap);
    /// let add = FieldOp::Increment { field, offset: 0, by: 200, overflow };
    /// assert_eq!(db.bitmap("counters").apply_fields(&[add, add])?, [Some(200), Some(144)]);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn apply_fields(&mut self, ops: &[FieldOp]) -> Result<Vec<Option<i64>>> {
        let Some(last) = ops.iter().filter(|op| op.is_write()).map(|op| op.offset()).max() else {
            let get = |bits: BitmapRef<'_>, op: &FieldOp| bits.get_field(op.field(), op.offset());
            return self.with(|bits| ops.iter().map(|op| Some(get(bits, op))).collect());
        };
        self.check(last)?;
        edit::apply_fields(self.at.keyspace, self.at.key.get(), ops)
    }

    /// Replaces what the key holds, of any type, by the result of `op` on the strings at `sources`,
    /// and returns its length in bytes. The key loses its deadline; an empty result removes it.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.bitmap("monday").set(3, true)?;
    /// db.bitmap("tuesday").set(9, true)?;
    /// db.bitmap("either").combine(kv::bitmap::Op::Or, &["monday", "tuesday"])?;
    /// assert_eq!(db.bitmap("either").count_ones()?, 2);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn combine(&mut self, op: Op, sources: &[impl AsRef<[u8]>]) -> Result<usize> {
        let key = self.at.key.get();
        self.at.keyspace.transaction_without_rollback(|keyspace| {
            let result = Bitmap::combine(op, keyspace.bitmaps(sources)?.iter().map(Bits::view));
            let byte_len = result.byte_len();
            if result.is_empty() {
                keyspace.remove(key)?;
            } else {
                keyspace.put_computed(key, result.into(), None, || Formula::Bits(op), sources)?;
            }
            Ok(byte_len)
        })
    }

    /// Checks that a write may start at `offset`.
    #[inline]
    fn check(&self, offset: u64) -> Result<()> {
        if offset > MAX_OFFSET {
            return Err(bitmap::Error::OffsetTooLarge(offset).into());
        }
        check_len(&self.at.keyspace.config, (offset / 8) as usize + 1)
    }
}
