//! Writes to bits, and their effects.

use bitmap::{Bitmap, Field, FieldOp, Overflow};

use crate::base::Result;
use crate::storage::Key;
use crate::write::Keyspace;
use crate::write::effect::BitsChange;

impl BitsChange {
    pub(crate) fn apply(self, keyspace: &mut Keyspace, key: Key<'_>) -> Result<()> {
        match self {
            Self::Bit { offset, bit } => set_bit(keyspace, key, offset, bit).map(drop),
            Self::Field { offset, width, value } => {
                let (field, overflow) = (Field::signed(width)?, Overflow::Wrap);
                apply_fields(keyspace, key, &[FieldOp::Set { field, offset, value, overflow }])
                    .map(drop)
            }
        }
    }
}

#[inline]
pub(super) fn set_bit(
    keyspace: &mut Keyspace,
    key: Key<'_>,
    offset: u64,
    bit: bool,
) -> Result<bool> {
    keyspace.write(key, |bitmap: &mut Bitmap, edit| {
        let grows = offset >= bitmap.len();
        edit.undo.save_bits(bitmap, offset, 1);
        let was = bitmap.set(offset, bit)?;
        if grows || was != bit {
            edit.record(|| BitsChange::Bit { offset, bit });
        }
        Ok(was)
    })
}

pub(super) fn apply_fields(
    keyspace: &mut Keyspace,
    key: Key<'_>,
    ops: &[FieldOp],
) -> Result<Vec<Option<i64>>> {
    keyspace.write(key, |bitmap: &mut Bitmap, edit| {
        let len = bitmap.len();
        for op in ops.iter().filter(|op| op.is_write()) {
            edit.undo.save_bits(bitmap, op.offset(), op.field().width());
        }
        let results = bitmap.apply_fields(ops)?;
        for (op, &result) in ops.iter().zip(&results).filter(|(op, _)| op.is_write()) {
            let (offset, width) = (op.offset(), op.field().width());
            // Each record holds the final bits, so it does not matter if fields overlap.
            let value = bitmap.get_field(op.field(), offset);
            let is_changed = match *op {
                FieldOp::Increment { by, .. } => by != 0 && result.is_some(),
                _ => result.is_some_and(|replaced| replaced != value),
            };
            if is_changed || offset + u64::from(width) > len {
                edit.record(|| BitsChange::Field { offset, width, value });
            }
        }
        Ok(results)
    })
}
