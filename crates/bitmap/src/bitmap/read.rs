//! Reads. Each is implemented by [`BitmapRef`].

use alloc::borrow::Cow;
use core::ops::RangeBounds;

use super::Repr;
use crate::{Bitmap, BitmapRef, Offsets, RankIndex};

impl Bitmap {
    /// The length in bits, which is a multiple of 8. O(1).
    #[inline]
    pub fn len(&self) -> u64 {
        self.view().len()
    }

    /// The length in bytes. O(1).
    #[inline]
    pub fn byte_len(&self) -> usize {
        self.view().byte_len()
    }

    /// Whether the length is zero. A bitmap full of zeros is not empty. O(1).
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.view().is_empty()
    }

    /// The bit at `offset`; `false` past the end. O(1) if dense, O(log *p*) if sparse.
    #[inline]
    pub fn get(&self, offset: u64) -> bool {
        match &self.repr {
            Repr::Dense { bytes, .. } => BitmapRef::new(bytes).get(offset),
            Repr::Sparse { sparse, .. } => sparse.get(offset),
        }
    }

    /// The number of ones. O(*n*) if dense, O(1) if sparse.
    #[inline]
    pub fn count_ones(&self) -> u64 {
        self.view().count_ones()
    }

    /// The number of zeros before the end. O(*n*) if dense, O(1) if sparse.
    #[inline]
    pub fn count_zeros(&self) -> u64 {
        self.view().count_zeros()
    }

    /// The number of ones in a range of bits. O(*n*) if dense, O(*p*) if sparse.
    ///
    /// ```
    /// let bits = bitmap::Bitmap::from(b"\xff\x0f");
    /// assert_eq!((bits.count_ones_in(6..13), bits.count_ones_in_bytes(1..)), (3, 4));
    /// ```
    #[inline]
    pub fn count_ones_in(&self, bits: impl RangeBounds<u64>) -> u64 {
        self.view().count_ones_in(bits)
    }

    /// The number of ones in a range of bytes. O(*n*) if dense, O(*p*) if sparse.
    #[inline]
    pub fn count_ones_in_bytes(&self, bytes: impl RangeBounds<usize>) -> u64 {
        self.view().count_ones_in_bytes(bytes)
    }

    /// The first offset in a range of bits, and before the end, whose bit equals `bit`.
    /// O(distance to it) if dense, O(log *p*) if sparse.
    ///
    /// ```
    /// let bits = bitmap::Bitmap::from(b"\xf0\xff");
    /// assert_eq!((bits.find(false, ..), bits.find(true, 4..)), (Some(4), Some(8)));
    /// assert_eq!((bits.find(false, 8..), bits.rfind(false, ..)), (None, Some(7)));
    /// ```
    #[inline]
    pub fn find(&self, bit: bool, bits: impl RangeBounds<u64>) -> Option<u64> {
        self.view().find(bit, bits)
    }

    /// As [`find`](Self::find), in a range of bytes. The answer is still an offset in bits from
    /// the start of the bitmap.
    #[inline]
    pub fn find_in_bytes(&self, bit: bool, bytes: impl RangeBounds<usize>) -> Option<u64> {
        self.view().find_in_bytes(bit, bytes)
    }

    /// As [`find`](Self::find), for the last such offset.
    #[inline]
    pub fn rfind(&self, bit: bool, bits: impl RangeBounds<u64>) -> Option<u64> {
        self.view().rfind(bit, bits)
    }

    /// The number of ones before `offset`. O(*n*) if dense, O(*p*) if sparse. For many queries, use
    /// [`rank_index`](Self::rank_index).
    #[inline]
    pub fn rank(&self, offset: u64) -> u64 {
        self.view().rank(offset)
    }

    /// The offset of the set bit that has `rank` ones before it. O(*n*) if dense, O(*p*) if sparse.
    /// For many queries, use [`rank_index`](Self::rank_index).
    ///
    /// ```
    /// let bits = bitmap::Bitmap::from_iter([10, 20, 30]);
    /// assert_eq!((bits.select(1), bits.rank(20), bits.select(3)), (Some(20), 1, None));
    /// ```
    #[inline]
    pub fn select(&self, rank: u64) -> Option<u64> {
        self.view().select(rank)
    }

    /// An index that answers `rank` and `select` in near constant time, for as long as the bitmap is
    /// borrowed. O(*n*) if dense, O(*p*) if sparse. See [`RankIndex`].
    pub fn rank_index(&self) -> RankIndex<'_> {
        self.view().rank_index()
    }

    /// Whether every bit that is set here is also set in `other`. Lengths are ignored. O(*n*) if
    /// dense, O(*p*) if sparse, up to the first page that decides it.
    ///
    /// ```
    /// # use bitmap::Bitmap;
    /// let (few, more) = (Bitmap::from_iter([3]), Bitmap::from_iter([3, 700]));
    /// assert!(few.is_subset(&more) && more.is_superset(&few));
    /// assert!(few.is_disjoint(&(&more - &few)));
    /// ```
    pub fn is_subset<'a>(&self, other: impl Into<BitmapRef<'a>>) -> bool {
        self.view().is_subset(other)
    }

    /// Whether every bit that is set in `other` is also set here, at the cost of
    /// [`is_subset`](Self::is_subset).
    pub fn is_superset<'a>(&self, other: impl Into<BitmapRef<'a>>) -> bool {
        self.view().is_superset(other)
    }

    /// Whether no bit is set in both bitmaps, at the cost of [`is_subset`](Self::is_subset).
    pub fn is_disjoint<'a>(&self, other: impl Into<BitmapRef<'a>>) -> bool {
        self.view().is_disjoint(other)
    }

    /// Whether the two are equal as sets: unlike `==`, this ignores zero bytes at the end. O(*n*) if
    /// dense, O(*p*) if sparse.
    ///
    /// ```
    /// # use bitmap::Bitmap;
    /// let both = &Bitmap::from_iter([3, 700]) & &Bitmap::from_iter([3]);
    /// assert!(both.same_ones(&Bitmap::from_iter([3])));
    /// assert_ne!(both, Bitmap::from_iter([3]));
    /// ```
    pub fn same_ones<'a>(&self, other: impl Into<BitmapRef<'a>>) -> bool {
        self.view().same_ones(other)
    }

    /// The offsets of the ones. A whole pass is O(*n* + ones) if dense, O(ones) if sparse.
    #[inline]
    pub fn ones(&self) -> Offsets<'_> {
        self.view().ones()
    }

    /// The bitmap as a set: its [`ones`](Self::ones), which a `for` loop over it yields too.
    #[inline]
    pub fn iter(&self) -> Offsets<'_> {
        self.ones()
    }

    /// The offsets of the zeros before the end. A whole pass is O(*n* + zeros) if dense, O(zeros)
    /// if sparse.
    #[inline]
    pub fn zeros(&self) -> Offsets<'_> {
        self.view().zeros()
    }

    /// The offsets in a range of bits whose bit equals `bit`, at the cost of [`ones`](Self::ones).
    #[inline]
    pub fn offsets(&self, bit: bool, bits: impl RangeBounds<u64>) -> Offsets<'_> {
        self.view().offsets(bit, bits)
    }

    /// All the bytes, if the bitmap is dense. O(1).
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        self.view().as_bytes()
    }

    /// A range of the bytes, as Redis's `GETRANGE` gives them. Borrowed in O(1) if dense, built in
    /// O(log *p* + *n*) if sparse.
    ///
    /// ```
    /// let sparse = bitmap::Bitmap::from_iter([8_000_000]);
    /// assert_eq!(sparse.as_bytes(), None);
    /// assert_eq!(*sparse.bytes(999_999..), [0x00, 0x80]);
    /// ```
    #[inline]
    pub fn bytes(&self, range: impl RangeBounds<usize>) -> Cow<'_, [u8]> {
        self.view().bytes(range)
    }
}
