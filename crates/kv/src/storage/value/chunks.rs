//! Reading a string piece by piece, since a sparse bitmap of a few bytes can expand to 512 MiB.

use std::borrow::Cow;
use std::ops::{Range, RangeBounds};

use bitmap::BitmapRef;

use crate::base::Result;
use crate::storage::ValueRef;

const CHUNK_LEN: usize = 64 << 10;

impl<'a> ValueRef<'a> {
    /// The bytes of a string that lie in `range`, in chunks of at most 64 KiB.
    ///
    /// ```
    /// # let mut db = kv::Keyspace::new();
    /// db.bitmap("sparse").set(8_000_000, true)?;
    /// let value = db.key("sparse").get().unwrap();
    /// let lengths = value.chunks(0..usize::MAX)?.map(|chunk| chunk.len());
    /// assert_eq!(lengths.sum::<usize>(), 1_000_001);
    /// # Ok::<(), kv::Error>(())
    /// ```
    pub fn chunks(self, range: Range<usize>) -> Result<impl Iterator<Item = Cow<'a, [u8]>>> {
        let end = range.end.min(self.byte_len()?);
        let chunk = move |start: usize| self.slice(start..end.min(start + CHUNK_LEN)).ok();
        Ok((range.start..end).step_by(CHUNK_LEN).map_while(chunk))
    }

    pub(crate) fn slice(self, range: impl RangeBounds<usize>) -> Result<Cow<'a, [u8]>> {
        Ok(match self {
            Self::Bytes(bytes) => BitmapRef::from(bytes).bytes(range),
            Self::Bitmap(bitmap) => bitmap.bytes(range),
            other => BitmapRef::from(&*other.to_bytes()?).bytes(range).into_owned().into(),
        })
    }
}
