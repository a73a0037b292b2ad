//! Integers of any width at any bit offset.

use core::fmt;

use crate::Error;

/// The type of an integer stored in a bitmap, most significant bit first. Every value of every
/// type fits an `i64`.
///
/// ```
/// use bitmap::{BitmapRef, Field};
///
/// let bits = BitmapRef::new(&[0b0111_1000]);
/// assert_eq!(bits.get_field(Field::unsigned(4)?, 1), 15);
/// assert_eq!(bits.get_field(Field::signed(4)?, 1), -1);
/// # Ok::<(), bitmap::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    width: u8,
    signed: bool,
}

impl Field {
    /// A two's complement integer of `width` bits.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidFieldWidth`] unless `width` is 1 to 64.
    pub const fn signed(width: u32) -> Result<Self, Error> {
        match width {
            1..=64 => Ok(Self { width: width as u8, signed: true }),
            _ => Err(Error::InvalidFieldWidth(width)),
        }
    }

    /// An unsigned integer of `width` bits.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidFieldWidth`] unless `width` is 1 to 63.
    pub const fn unsigned(width: u32) -> Result<Self, Error> {
        match width {
            1..=63 => Ok(Self { width: width as u8, signed: false }),
            _ => Err(Error::InvalidFieldWidth(width)),
        }
    }

    /// The number of bits.
    pub const fn width(self) -> u32 {
        self.width as u32
    }

    /// Whether values may be negative.
    pub const fn is_signed(self) -> bool {
        self.signed
    }

    /// The lowest value.
    pub const fn min(self) -> i64 {
        if self.signed { i64::MIN >> self.padding() } else { 0 }
    }

    /// The highest value.
    pub const fn max(self) -> i64 {
        if self.signed { i64::MAX >> self.padding() } else { (u64::MAX >> self.padding()) as i64 }
    }

    const fn padding(self) -> u32 {
        64 - self.width()
    }

    /// The value in the leading bits of `word`.
    #[inline]
    pub(crate) fn decode(self, word: u64) -> i64 {
        if self.signed { word as i64 >> self.padding() } else { (word >> self.padding()) as i64 }
    }

    /// A word with the low bits of `value` as its leading bits.
    #[inline]
    pub(crate) fn encode(self, value: i64) -> u64 {
        (value as u64) << self.padding()
    }

    /// What the field holds when it is given `value`.
    #[inline]
    pub(crate) fn fit(self, value: i128, overflow: Overflow) -> Result<i64, Error> {
        let nearest = value.clamp(self.min().into(), self.max().into());
        match overflow {
            Overflow::Wrap => Ok(self.decode(self.encode(value as i64))),
            Overflow::Fail if nearest != value => Err(Error::FieldOverflow(self)),
            Overflow::Saturate | Overflow::Fail => Ok(nearest as i64),
        }
    }
}

/// Writes the type as Redis and Rust spell it: `i5`, `u8`.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.width)
    }
}

/// What happens to a value that does not fit its [`Field`].
///
/// ```
/// use bitmap::{Bitmap, Field, Overflow};
///
/// let byte = Field::unsigned(8)?;
/// let add_300 = |overflow| Bitmap::new().increment_field(byte, 0, 300, overflow).ok();
/// assert_eq!(add_300(Overflow::Wrap), Some(44));
/// assert_eq!(add_300(Overflow::Saturate), Some(255));
/// assert_eq!(add_300(Overflow::Fail), None);
/// # Ok::<(), bitmap::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Overflow {
    /// Its low bits are stored.
    #[default]
    Wrap,
    /// The nearest value that fits is stored.
    Saturate,
    /// Nothing is stored.
    Fail,
}

/// One step of [`Bitmap::apply_fields`](crate::Bitmap::apply_fields).
///
/// ```
/// use bitmap::{Bitmap, Field, FieldOp, Overflow};
///
/// let (field, overflow) = (Field::unsigned(8)?, Overflow::Fail);
/// let results = Bitmap::new().apply_fields(&[
///     FieldOp::Set { field, offset: 0, value: 200, overflow },
///     FieldOp::Increment { field, offset: 0, by: 100, overflow },
///     FieldOp::Get { field, offset: 0 },
/// ])?;
/// assert_eq!(results, [Some(0), None, Some(200)]);
/// # Ok::<(), bitmap::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FieldOp {
    /// Yields the value of a field.
    Get {
        /// Its type.
        field: Field,
        /// The offset of its first bit.
        offset: u64,
    },
    /// Stores a value, and yields the one it replaces.
    Set {
        /// The field's type.
        field: Field,
        /// The offset of its first bit.
        offset: u64,
        /// The value to store.
        value: i64,
        /// What to do if that does not fit.
        overflow: Overflow,
    },
    /// Adds to a field, and yields its new value.
    Increment {
        /// The field's type.
        field: Field,
        /// The offset of its first bit.
        offset: u64,
        /// The amount to add, which may be negative.
        by: i64,
        /// What to do if the sum does not fit.
        overflow: Overflow,
    },
}

impl FieldOp {
    /// The type of the field.
    pub const fn field(self) -> Field {
        let (Self::Get { field, .. } | Self::Set { field, .. } | Self::Increment { field, .. }) =
            self;
        field
    }

    /// The offset of the field's first bit.
    pub const fn offset(self) -> u64 {
        let (Self::Get { offset, .. } | Self::Set { offset, .. } | Self::Increment { offset, .. }) =
            self;
        offset
    }

    /// Whether this step may change the bitmap.
    pub const fn is_write(self) -> bool {
        !matches!(self, Self::Get { .. })
    }
}
