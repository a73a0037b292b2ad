//! The owned bitmap, and the choice between its two forms.

mod collect;
mod combine;
mod convert;
mod fields;
mod operators;
mod read;
#[cfg(feature = "roaring")]
mod roaring;
#[cfg(feature = "serde")]
mod serde;
mod shift;
mod write;

use alloc::vec::Vec;
use core::hash::{Hash, Hasher};
use core::{fmt, mem};

pub use self::collect::CollectBitmap;
use crate::sparse::Sparse;
use crate::{BitmapRef, Config, Encoding, MAX_BYTES};

/// A dense bitmap of fewer bytes stays dense: there is too little to save.
const SPARSE_FROM: usize = 1024;

/// A bitmap of at most this many bytes is dense unless it is pinned, even if it has no ones.
const DENSE_UP_TO: usize = 64;

/// The most that writes can make of a bitmap: a 64-bit field at the last offset. Longer ones come
/// only from the caller's own bytes, and stay dense, so that a small sparse value can never expand
/// to more than this.
const MAX_SPARSE_BYTES: usize = MAX_BYTES + 8;

/// A growable string of bits, stored flat or sparse, whichever suits its contents.
///
/// Its length is a whole number of bytes. Reads past the end see zeros, and ranges are cut to the
/// length; a reversed range is empty. Writes past the end first grow it with zeros.
///
/// It converts `From` bytes, and is collected from offsets. There is no `From<[_; N]>`, since
/// `[1, 2]` could mean either.
///
/// In the costs below, *n* is the number of bytes that a call covers and *p* the number of pages
/// that a sparse bitmap stores. See the [crate documentation](crate) for the layout.
///
/// ```
/// use bitmap::Bitmap;
///
/// let mut seen = Bitmap::new();
/// seen.set(9, true)?;
/// assert_eq!((seen.get(9), seen.count_ones(), seen.len()), (true, 1, 16));
/// assert_eq!(seen, Bitmap::from(b"\x00\x40"));
/// assert_eq!(seen, Bitmap::from_iter([9]));
/// # Ok::<(), bitmap::Error>(())
/// ```
#[derive(Clone)]
pub struct Bitmap {
    repr: Repr,
}

/// The settings are in both variants, where they fit beside the tag and keep a bitmap at 32 bytes.
#[derive(Clone)]
enum Repr {
    Dense { bytes: Vec<u8>, config: Config },
    Sparse { sparse: Sparse, byte_len: u32, config: Config },
}

impl Bitmap {
    /// An empty bitmap. Does not allocate.
    pub const fn new() -> Self {
        Self { repr: Repr::Dense { bytes: Vec::new(), config: Config::new() } }
    }

    /// An empty bitmap with the given settings. O(1).
    pub fn with_config(config: Config) -> Self {
        let mut bitmap = Self::new();
        bitmap.set_config(config);
        bitmap
    }

    /// The settings. O(1).
    #[inline]
    pub fn config(&self) -> Config {
        let (Repr::Dense { config, .. } | Repr::Sparse { config, .. }) = self.repr;
        config
    }

    /// Changes the settings, and converts the bitmap if they call for the other form. O(*n*) if
    /// they do.
    pub fn set_config(&mut self, config: Config) {
        let (Repr::Dense { config: own, .. } | Repr::Sparse { config: own, .. }) = &mut self.repr;
        *own = config;
        self.update_encoding();
    }

    /// How the bits are stored now. O(1).
    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.view().encoding()
    }

    /// Borrows the bitmap, to pass it along with borrowed bytes. O(1).
    #[inline]
    pub fn view(&self) -> BitmapRef<'_> {
        match &self.repr {
            Repr::Dense { bytes, .. } => BitmapRef::new(bytes),
            Repr::Sparse { sparse, byte_len, .. } => sparse.with_len(*byte_len as usize),
        }
    }

    /// The bytes allocated, including spare room. O(1).
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match &self.repr {
            Repr::Dense { bytes, .. } => bytes.capacity(),
            Repr::Sparse { sparse, .. } => sparse.heap_bytes(),
        }
    }

    /// Makes the length zero and frees the memory. The settings stay. O(1).
    pub fn clear(&mut self) {
        *self = Self::with_config(self.config());
    }

    /// Frees spare room and, unless the form is pinned, takes the sparse one if that saves an eighth
    /// of the memory. This is how a bitmap that was loaded as bytes, or has lost its ones, becomes
    /// sparse. O(*n*).
    ///
    /// ```
    /// let mut bits = bitmap::Bitmap::from(vec![0; 100_000]);
    /// bits.set(7, true)?;
    /// bits.shrink_to_fit();
    /// assert!(bits.heap_bytes() < 100 && bits.byte_len() == 100_000);
    /// # Ok::<(), bitmap::Error>(())
    /// ```
    pub fn shrink_to_fit(&mut self) {
        match &mut self.repr {
            Repr::Sparse { sparse, .. } => *sparse = Sparse::pack(sparse.pages()),
            Repr::Dense { bytes, config } => {
                if config.pinned_encoding().is_none()
                    && fits_sparse(bytes, bytes.len(), bytes.len() - bytes.len() / 8)
                {
                    self.make_sparse();
                } else {
                    bytes.shrink_to_fit();
                }
            }
        }
        self.update_encoding();
    }

    /// Checks the internal structure, for tests. O(*p*).
    ///
    /// # Errors
    ///
    /// Describes the first fault found, which is a bug in this crate.
    pub fn check_invariants(&self) -> Result<(), &'static str> {
        if self.required_encoding() != self.encoding() {
            return Err("the bitmap is in the wrong form");
        }
        match &self.repr {
            Repr::Dense { .. } => Ok(()),
            Repr::Sparse { sparse, .. } => sparse.check_invariants(self.byte_len()),
        }
    }

    /// The form that the bitmap has to be in.
    #[inline]
    fn required_encoding(&self) -> Encoding {
        match self.config().pinned_encoding() {
            _ if self.byte_len() > MAX_SPARSE_BYTES => Encoding::Dense,
            Some(pinned) => pinned,
            None if self.byte_len() <= self.heap_bytes().max(DENSE_UP_TO) => Encoding::Dense,
            None => self.encoding(),
        }
    }

    /// Converts the bitmap after a change, if it has to be in the other form.
    #[inline]
    fn update_encoding(&mut self) {
        match (self.encoding(), self.required_encoding()) {
            (Encoding::Sparse, Encoding::Dense) => self.make_dense(),
            (Encoding::Dense, Encoding::Sparse) => self.make_sparse(),
            _ => {}
        }
    }

    #[cold]
    fn make_dense(&mut self) {
        let config = self.config();
        self.repr = Repr::Dense { bytes: mem::take(self).into_bytes(), config };
    }

    #[cold]
    fn make_sparse(&mut self) {
        let (sparse, byte_len) = (Sparse::pack(self.view().pages()), self.byte_len() as u32);
        self.repr = Repr::Sparse { sparse, byte_len, config: self.config() };
    }

    /// Gets ready for a write that ends at byte `end`, and would add at most `incoming()` bytes to
    /// the sparse form. A sparse bitmap then has its new length; a dense one has room for it.
    fn reserve_for_write(&mut self, end: usize, incoming: impl FnOnce() -> usize) {
        if let Repr::Dense { bytes, config } = &mut self.repr {
            // Checking only when the length passes a power of two amortizes the check, and bounds
            // how often the form can change.
            if end.leading_zeros() < bytes.len().leading_zeros()
                && end >= SPARSE_FROM
                && config.pinned_encoding().is_none()
                && fits_sparse(bytes, end, (end / 4).saturating_sub(incoming()))
            {
                self.make_sparse();
            } else if end > bytes.capacity() {
                // Spare capacity adds up over millions of bitmaps, so do not double. Allocators
                // round up to one of four sizes in each doubling anyway, so take the next of those.
                let step = 1 << (bytes.len() | 4).ilog2() >> 2;
                let roomy = (bytes.len() + 1).next_multiple_of(step).min(MAX_BYTES);
                bytes.reserve_exact(end.max(roomy) - bytes.len());
            }
        }
        if let Repr::Sparse { byte_len, .. } = &mut self.repr {
            *byte_len = (*byte_len).max(end as u32);
        }
    }

    /// As [`reserve_for_write`](Self::reserve_for_write), and gives a dense bitmap its new length too.
    fn extend_to(&mut self, end: usize, incoming: usize) {
        self.reserve_for_write(end, || incoming);
        if let Repr::Dense { bytes, .. } = &mut self.repr
            && bytes.len() < end
        {
            bytes.resize(end, 0);
        }
    }

    #[inline]
    fn from_sparse(sparse: Sparse, byte_len: usize) -> Self {
        Self::from_sparse_with(sparse, byte_len, Config::new())
    }

    /// `byte_len` is at most [`MAX_SPARSE_BYTES`].
    #[inline]
    fn from_sparse_with(sparse: Sparse, byte_len: usize, config: Config) -> Self {
        let mut bitmap = Self { repr: Repr::Sparse { sparse, byte_len: byte_len as u32, config } };
        bitmap.update_encoding();
        bitmap
    }

    fn from_dense_with(bytes: Vec<u8>, config: Config) -> Self {
        let mut bitmap = Self { repr: Repr::Dense { bytes, config } };
        bitmap.update_encoding();
        bitmap
    }
}

/// Whether a bitmap of `len` bytes that starts with `bytes` may be sparse, and would then need at
/// most `budget` bytes.
fn fits_sparse(bytes: &[u8], len: usize, budget: usize) -> bool {
    (SPARSE_FROM..=MAX_SPARSE_BYTES).contains(&len) && Sparse::estimate(bytes) <= budget
}

impl Default for Bitmap {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Bitmap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().debug("Bitmap", f)
    }
}

/// Bitmaps are equal if their bytes are, whatever their forms and settings. So the lengths must
/// agree as well as the ones; [`same_ones`](Bitmap::same_ones) compares only those.
impl PartialEq for Bitmap {
    fn eq(&self, other: &Self) -> bool {
        self.view() == other.view()
    }
}

impl Eq for Bitmap {}

/// Equal bitmaps hash alike, whatever their forms and settings.
impl Hash for Bitmap {
    fn hash<S: Hasher>(&self, state: &mut S) {
        self.view().hash(state);
    }
}
