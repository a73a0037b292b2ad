//! Roaring's portable format for 32-bit sets, as specified at
//! <https://github.com/RoaringBitmap/RoaringFormatSpec>.
//!
//! ```text
//! without runs | 12346 (4) | n (4)              | n × key, count-1 (4) | n × offset (4) | containers
//! with runs    | 12347, n-1 (4) | n run flags   | n × key, count-1 (4) | if n ≥ 4: same | containers
//!
//! array   count × offset (2)                    if not flagged, and count ≤ 4,096
//! bitset  8,192 bytes, the lowest bit first     if not flagged, and count > 4,096
//! runs    r (2), r × start, length-1 (4)        if flagged
//! ```
//!
//! Sizes are in bytes, and numbers are little-endian. A container is a page, and its key is the
//! page number.

mod check;
mod containers;
mod write;

use core::fmt;
use core::ops::Deref;

pub(crate) use self::containers::{Containers, Portable};
use crate::view::Form;
use crate::{BitmapRef, Offsets};

const COOKIE: u32 = 12346;
const COOKIE_WITH_RUNS: u16 = 12347;

/// With run flags, fewer containers than this have no table of offsets.
const OFFSETS_FROM: usize = 4;

/// The most ones that an array container holds.
const MAX_ARRAY: u32 = 4096;

/// A set in Roaring's portable format, read in place: in a mapped file, or a database row.
///
/// [`new`](Self::new) checks the bytes once. After that nothing is copied or allocated, and the
/// bytes may have any alignment. It dereferences to [`BitmapRef`], so it has every read at the cost
/// that a sparse bitmap has, and it can be an input of every operation. Its length ends with the
/// byte that holds its highest one.
///
/// ```
/// use bitmap::{Bitmap, Op, PortableRef};
///
/// let monday = Bitmap::from_iter([3, 7, 4_000_000_000]).to_portable_bytes()?;
/// let tuesday = Bitmap::from_iter([7, 12]).to_portable_bytes()?;
///
/// let days = [PortableRef::new(&monday)?, PortableRef::new(&tuesday)?];
/// assert_eq!((days[0].count_ones(), days[0].get(7), days[0].rank(8)), (3, true, 2));
/// assert_eq!(Bitmap::combine_count(Op::Or, days), 4);
/// assert!((days[0] & days[1]).ones().eq([7]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PortableRef<'a>(BitmapRef<'a>);

impl<'a> PortableRef<'a> {
    /// Checks that `bytes` are exactly one set. O(their length), and allocates nothing.
    ///
    /// # Errors
    ///
    /// The first fault in the bytes.
    pub fn new(bytes: &'a [u8]) -> Result<Self, PortableError> {
        match Self::from_prefix(bytes)? {
            (set, []) => Ok(set),
            (_, rest) => Err(PortableError::TrailingBytes(rest.len())),
        }
    }

    /// As [`new`](Self::new), for a set that other data follows. Returns that too.
    ///
    /// ```
    /// use bitmap::{Bitmap, PortableRef};
    ///
    /// let mut file = Bitmap::from_iter([1, 2]).to_portable_bytes()?;
    /// file.extend(b"footer");
    /// let (set, rest) = PortableRef::from_prefix(&file)?;
    /// assert_eq!((set.count_ones(), rest), (2, &b"footer"[..]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first fault in the set.
    pub fn from_prefix(bytes: &'a [u8]) -> Result<(Self, &'a [u8]), PortableError> {
        let (portable, rest) = check::check(bytes)?;
        Ok((Self(BitmapRef(Form::Portable(portable))), rest))
    }

    /// The same set as a [`BitmapRef`], to pass it along with other kinds of input. O(1).
    #[inline]
    pub fn view(self) -> BitmapRef<'a> {
        self.0
    }
}

impl<'a> Deref for PortableRef<'a> {
    type Target = BitmapRef<'a>;

    #[inline]
    fn deref(&self) -> &BitmapRef<'a> {
        &self.0
    }
}

impl<'a> From<PortableRef<'a>> for BitmapRef<'a> {
    #[inline]
    fn from(set: PortableRef<'a>) -> Self {
        set.0
    }
}

impl<'a> From<&PortableRef<'a>> for BitmapRef<'a> {
    #[inline]
    fn from(set: &PortableRef<'a>) -> Self {
        set.0
    }
}

/// Yields the offsets of the ones.
impl<'a> IntoIterator for PortableRef<'a> {
    type Item = u64;
    type IntoIter = Offsets<'a>;

    fn into_iter(self) -> Offsets<'a> {
        self.ones()
    }
}

impl fmt::Debug for PortableRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.debug("PortableRef", f)
    }
}

/// Why bytes are not a set in Roaring's portable format. A container is named by its key: the upper
/// 16 bits of its values.
///
/// ```
/// use bitmap::{PortableError, PortableRef};
///
/// assert_eq!(PortableRef::new(b"text"), Err(PortableError::UnknownCookie(0x7478_6574)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PortableError {
    /// The first four bytes are not those of the format. A 64-bit set, and CRoaring's native and
    /// frozen formats, start differently.
    #[error("the bytes start with {0:#010x}, and not as a 32-bit portable Roaring bitmap does")]
    UnknownCookie(u32),
    /// The bytes end before the set does.
    #[error("the Roaring bitmap is cut short")]
    Truncated,
    /// This many bytes follow the set. [`PortableRef::from_prefix`] allows them.
    #[error("{0} bytes follow the end of the Roaring bitmap")]
    TrailingBytes(usize),
    /// The header declares more containers than there are keys.
    #[error("the Roaring bitmap declares {0} containers, and can have at most 65536")]
    TooManyContainers(u32),
    /// This key is no higher than the one before it.
    #[error("the Roaring container with key {0} is repeated or out of order")]
    KeyOutOfOrder(u16),
    /// This container is not where the header says.
    #[error("the Roaring container with key {0} is not at the offset that the header gives")]
    WrongOffset(u16),
    /// This container's values or runs do not ascend, or a run passes its end.
    #[error("the Roaring container with key {0} has values that are out of order or out of range")]
    ValuesOutOfOrder(u16),
    /// This container does not hold as many values as the header says.
    #[error("the Roaring container with key {0} does not have the cardinality in the header")]
    WrongCardinality(u16),
}
