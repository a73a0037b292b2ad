//! Every read, on a borrowed bitmap of either form.

use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::RangeBounds;

use crate::combine::pair;
use crate::dense::{self, BitOrder};
use crate::directory::Pages;
use crate::portable::Portable;
use crate::range::{bits_of, clamp, clamp_bytes};
use crate::sparse::Sparse;
use crate::{Bitmap, Encoding, Field, Offsets, RankIndex};

/// A borrowed bitmap: any bytes, a [`Bitmap`] in either form, or a
/// [`PortableRef`](crate::PortableRef).
///
/// It has every read that `Bitmap` has, at the same cost, and can be an input of
/// [`Bitmap::combine`]. So a reply from Redis or a mapped file needs no copy.
///
/// ```
/// use bitmap::BitmapRef;
///
/// let bits = BitmapRef::new(b"\x00\xff\xf0");
/// assert_eq!(bits.count_ones(), 12);
/// assert_eq!(bits.find(false, 8..), Some(20));
/// ```
#[derive(Clone, Copy)]
pub struct BitmapRef<'a>(pub(crate) Form<'a>);

#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Dense(&'a [u8]),
    Sparse { sparse: &'a Sparse, byte_len: usize },
    Portable(Portable<'a>),
}

impl<'a> BitmapRef<'a> {
    /// Reads `bytes` as bits, the most significant bit of each byte first. O(1).
    #[inline]
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(Form::Dense(bytes))
    }

    /// The length in bits, which is a multiple of 8. O(1).
    #[inline]
    pub fn len(self) -> u64 {
        self.byte_len() as u64 * 8
    }

    /// The length in bytes. O(1).
    #[inline]
    pub fn byte_len(self) -> usize {
        match self.0 {
            Form::Dense(bytes) => bytes.len(),
            Form::Sparse { byte_len, .. } => byte_len,
            Form::Portable(portable) => portable.byte_len as usize,
        }
    }

    /// Whether the length is zero. A bitmap full of zeros is not empty. O(1).
    #[inline]
    pub fn is_empty(self) -> bool {
        self.byte_len() == 0
    }

    /// How the bits are stored. Portable bytes count as sparse. O(1).
    #[inline]
    pub fn encoding(self) -> Encoding {
        match self.0 {
            Form::Dense(_) => Encoding::Dense,
            _ => Encoding::Sparse,
        }
    }

    /// See [`Bitmap::get`].
    #[inline]
    pub fn get(self, offset: u64) -> bool {
        match self.0 {
            Form::Dense(bytes) => dense::get(bytes, BitOrder::Redis, offset),
            Form::Sparse { sparse, .. } => sparse.get(offset),
            Form::Portable(portable) => portable.get(offset),
        }
    }

    /// See [`Bitmap::get_field`].
    #[inline]
    pub fn get_field(self, field: Field, offset: u64) -> i64 {
        let index = dense::byte_index(offset);
        let window = match self.0 {
            Form::Dense(bytes) => dense::window(bytes, index),
            _ => {
                let mut window = [0; 16];
                self.pages()
                    .read_into(index, &mut window[..field.width().div_ceil(8) as usize + 1]);
                window
            }
        };
        field.decode((u128::from_be_bytes(window) >> (64 - offset % 8)) as u64)
    }

    /// See [`Bitmap::count_ones`].
    #[inline]
    pub fn count_ones(self) -> u64 {
        match self.0 {
            Form::Dense(bytes) => dense::count_all(bytes),
            Form::Sparse { sparse, .. } => sparse.count_all(),
            Form::Portable(portable) => portable.ones,
        }
    }

    /// See [`Bitmap::count_zeros`].
    #[inline]
    pub fn count_zeros(self) -> u64 {
        self.len() - self.count_ones()
    }

    /// See [`Bitmap::count_ones_in`].
    #[inline]
    pub fn count_ones_in(self, bits: impl RangeBounds<u64>) -> u64 {
        let bits = clamp(bits, self.len());
        match self.0 {
            Form::Dense(bytes) => dense::count(bytes, BitOrder::Redis, bits),
            _ if bits == (0..self.len()) => self.count_ones(),
            _ => self.pages().count(bits),
        }
    }

    /// See [`Bitmap::count_ones_in_bytes`].
    #[inline]
    pub fn count_ones_in_bytes(self, bytes: impl RangeBounds<usize>) -> u64 {
        self.count_ones_in(bits_of(clamp_bytes(bytes, self.byte_len())))
    }

    /// See [`Bitmap::find`].
    pub fn find(self, bit: bool, bits: impl RangeBounds<u64>) -> Option<u64> {
        let bits = clamp(bits, self.len());
        match self.0 {
            Form::Dense(bytes) => dense::find(bytes, BitOrder::Redis, bit, bits),
            _ => self.pages().find(bit, bits),
        }
    }

    /// See [`Bitmap::find_in_bytes`].
    pub fn find_in_bytes(self, bit: bool, bytes: impl RangeBounds<usize>) -> Option<u64> {
        self.find(bit, bits_of(clamp_bytes(bytes, self.byte_len())))
    }

    /// See [`Bitmap::rfind`].
    pub fn rfind(self, bit: bool, bits: impl RangeBounds<u64>) -> Option<u64> {
        let bits = clamp(bits, self.len());
        match self.0 {
            Form::Dense(bytes) => dense::rfind(bytes, BitOrder::Redis, bit, bits),
            _ => self.pages().rfind(bit, bits),
        }
    }

    /// See [`Bitmap::rank`].
    #[inline]
    pub fn rank(self, offset: u64) -> u64 {
        self.count_ones_in(..offset)
    }

    /// See [`Bitmap::select`].
    pub fn select(self, rank: u64) -> Option<u64> {
        match self.0 {
            Form::Dense(bytes) => dense::select(bytes, BitOrder::Redis, rank),
            _ => self.pages().select(rank),
        }
    }

    /// See [`Bitmap::rank_index`].
    pub fn rank_index(self) -> RankIndex<'a> {
        RankIndex::new(self)
    }

    /// See [`Bitmap::is_subset`].
    pub fn is_subset<'b>(self, other: impl Into<BitmapRef<'b>>) -> bool {
        pair::is_subset(self, other.into())
    }

    /// See [`Bitmap::is_superset`].
    pub fn is_superset<'b>(self, other: impl Into<BitmapRef<'b>>) -> bool {
        pair::is_subset(other.into(), self)
    }

    /// See [`Bitmap::is_disjoint`].
    pub fn is_disjoint<'b>(self, other: impl Into<BitmapRef<'b>>) -> bool {
        pair::is_disjoint(self, other.into())
    }

    /// See [`Bitmap::same_ones`].
    pub fn same_ones<'b>(self, other: impl Into<BitmapRef<'b>>) -> bool {
        let other = other.into();
        let Some((ours, theirs)) = self.as_bytes().zip(other.as_bytes()) else {
            return self.count_ones() == other.count_ones() && self.is_subset(other);
        };
        let shared = ours.len().min(theirs.len());
        let is_zero_after = |view: BitmapRef<'_>| view.find_in_bytes(true, shared..).is_none();
        ours[..shared] == theirs[..shared] && is_zero_after(self) && is_zero_after(other)
    }

    /// See [`Bitmap::ones`].
    #[inline]
    pub fn ones(self) -> Offsets<'a> {
        self.offsets(true, ..)
    }

    /// See [`Bitmap::iter`].
    #[inline]
    pub fn iter(self) -> Offsets<'a> {
        self.ones()
    }

    /// See [`Bitmap::zeros`].
    #[inline]
    pub fn zeros(self) -> Offsets<'a> {
        self.offsets(false, ..)
    }

    /// See [`Bitmap::offsets`].
    #[inline]
    pub fn offsets(self, bit: bool, bits: impl RangeBounds<u64>) -> Offsets<'a> {
        Offsets::new(self, bit, clamp(bits, self.len()))
    }

    /// See [`Bitmap::as_bytes`].
    #[inline]
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        match self.0 {
            Form::Dense(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// See [`Bitmap::bytes`].
    #[inline]
    pub fn bytes(self, range: impl RangeBounds<usize>) -> Cow<'a, [u8]> {
        let range = clamp_bytes(range, self.byte_len());
        match self.0 {
            Form::Dense(bytes) => Cow::Borrowed(&bytes[range]),
            _ => {
                let mut bytes = vec![0; range.len()];
                self.pages().read_into(range.start, &mut bytes);
                Cow::Owned(bytes)
            }
        }
    }

    #[inline]
    pub(crate) fn pages(self) -> Pages<'a> {
        match self.0 {
            Form::Dense(bytes) => Pages::Dense(bytes),
            Form::Sparse { sparse, .. } => sparse.pages(),
            Form::Portable(portable) => Pages::Portable(portable.containers()),
        }
    }

    pub(crate) fn debug(self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name).field("len", &self.len()).field("ones", &self.ones()).finish()
    }
}

impl Default for BitmapRef<'_> {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl fmt::Debug for BitmapRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.debug("BitmapRef", f)
    }
}

/// Bitmaps are equal if their bytes are, whatever their forms.
impl PartialEq for BitmapRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self.as_bytes(), other.as_bytes()) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.len() == other.len() && self.same_ones(*other),
        }
    }
}

impl Eq for BitmapRef<'_> {}

/// Equal bitmaps hash alike, whatever their forms. O(*n*) if dense, O(pages with ones) if sparse.
impl Hash for BitmapRef<'_> {
    fn hash<S: Hasher>(&self, state: &mut S) {
        // A page's smallest layout depends only on its bits, so it serves as a canonical form.
        let mut canonical = Vec::new();
        for (pages, page) in self.pages().entries() {
            let plan = page.plan();
            if plan.ones > 0 {
                canonical.clear();
                page.write(plan, &mut canonical);
                pages.for_each(|number| (number, plan.ones, &canonical).hash(state));
            }
        }
        // No page has this number, so one bitmap's input is never a prefix of another's.
        (u32::MAX, self.byte_len()).hash(state);
    }
}

impl<'a> From<&'a Bitmap> for BitmapRef<'a> {
    #[inline]
    fn from(bitmap: &'a Bitmap) -> Self {
        bitmap.view()
    }
}

impl<'a> From<&'a [u8]> for BitmapRef<'a> {
    #[inline]
    fn from(bytes: &'a [u8]) -> Self {
        Self::new(bytes)
    }
}

impl<'a, const N: usize> From<&'a [u8; N]> for BitmapRef<'a> {
    #[inline]
    fn from(bytes: &'a [u8; N]) -> Self {
        Self::new(bytes)
    }
}

impl<'a> From<&'a Vec<u8>> for BitmapRef<'a> {
    #[inline]
    fn from(bytes: &'a Vec<u8>) -> Self {
        Self::new(bytes)
    }
}

/// Yields the offsets of the ones.
impl<'a> IntoIterator for BitmapRef<'a> {
    type Item = u64;
    type IntoIter = Offsets<'a>;

    fn into_iter(self) -> Offsets<'a> {
        self.ones()
    }
}
