//! Conversions from and to bytes.

use alloc::vec;
use alloc::vec::Vec;

use super::Repr;
use crate::sparse::Sparse;
use crate::view::{BitmapRef, Form};
use crate::{Bitmap, Config, Error, IntoIter, MAX_BYTES, Offsets, PortableError, PortableRef};

impl Bitmap {
    /// A dense bitmap of at least `bits` zeros. When the size is known and many bits will be set,
    /// this is the fastest start: an empty bitmap would pass through the sparse form. O(*n*).
    ///
    /// # Errors
    ///
    /// [`Error::TooLong`] past [`MAX_BYTES`].
    pub fn zeroed(bits: u64) -> Result<Self, Error> {
        match usize::try_from(bits.div_ceil(8)) {
            Ok(len @ ..=MAX_BYTES) => Ok(vec![0; len].into()),
            _ => Err(Error::TooLong),
        }
    }

    /// All the bytes, as Redis's `GET` gives them. O(1) if dense, O(*n*) if sparse.
    pub fn into_bytes(self) -> Vec<u8> {
        match self.repr {
            Repr::Dense { bytes, .. } => bytes,
            Repr::Sparse { sparse, byte_len, .. } => sparse.into_bytes(byte_len as usize),
        }
    }

    /// The offsets of the ones in Roaring's portable format, which CRoaring, pyroaring, ClickHouse,
    /// Spark, Druid and Postgres read. Each container is of the smallest kind. The format has no
    /// length, so zero bytes at the end are lost. O(*n*) if dense, O(pages with ones) if sparse.
    ///
    /// ```
    /// # use bitmap::Bitmap;
    /// let ids = Bitmap::from_iter([3, 7, 4_000_000_000]);
    /// let bytes = ids.to_portable_bytes()?;
    /// assert_eq!(bytes.len(), 30);
    /// assert_eq!(Bitmap::from_portable_bytes(&bytes)?, ids);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OffsetTooLarge`] if a set bit is above [`MAX_OFFSET`](crate::MAX_OFFSET), which the
    /// format cannot hold. Only a field at the very end, or longer bytes of your own, have one.
    pub fn to_portable_bytes(&self) -> Result<Vec<u8>, Error> {
        self.view().to_portable_bytes()
    }

    /// Copies a set in Roaring's portable format. The result ends with the byte that holds the
    /// highest value. O(length of `bytes`), in time and in memory. [`PortableRef`] reads such bytes
    /// without a copy.
    ///
    /// # Errors
    ///
    /// The first fault in the bytes. Nothing has been allocated then.
    pub fn from_portable_bytes(bytes: &[u8]) -> Result<Self, PortableError> {
        PortableRef::new(bytes).map(Self::from)
    }
}

/// Takes the bytes as they are, in O(1). [`Bitmap::shrink_to_fit`] compresses them.
impl From<Vec<u8>> for Bitmap {
    fn from(bytes: Vec<u8>) -> Self {
        Self { repr: Repr::Dense { bytes, config: Config::new() } }
    }
}

impl From<&[u8]> for Bitmap {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

impl<const N: usize> From<&[u8; N]> for Bitmap {
    fn from(bytes: &[u8; N]) -> Self {
        bytes.to_vec().into()
    }
}

impl From<BitmapRef<'_>> for Bitmap {
    fn from(view: BitmapRef<'_>) -> Self {
        match view.0 {
            Form::Dense(bytes) => bytes.into(),
            Form::Sparse { sparse, byte_len } => Self::from_sparse(sparse.clone(), byte_len),
            Form::Portable(_) => Self::from_sparse(Sparse::pack(view.pages()), view.byte_len()),
        }
    }
}

impl From<PortableRef<'_>> for Bitmap {
    fn from(set: PortableRef<'_>) -> Self {
        set.view().into()
    }
}

impl From<Bitmap> for Vec<u8> {
    fn from(bitmap: Bitmap) -> Self {
        bitmap.into_bytes()
    }
}

/// Yields the offsets of the ones.
impl<'a> IntoIterator for &'a Bitmap {
    type Item = u64;
    type IntoIter = Offsets<'a>;

    fn into_iter(self) -> Offsets<'a> {
        self.ones()
    }
}

/// Yields the offsets of the ones.
impl IntoIterator for Bitmap {
    type Item = u64;
    type IntoIter = IntoIter;

    fn into_iter(self) -> IntoIter {
        IntoIter::new(self)
    }
}
