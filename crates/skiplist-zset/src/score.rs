//! The types that a score can have.

use core::fmt::Debug;

use pack::varint::{unzigzag, zigzag};

use crate::Error;

const SIGN: u64 = 1 << 63;

/// A type of score: `f64` as in Redis, or `i64` or `u64` for integers that stay exact past 2^53.
///
/// An `f64` score may be infinite but not NaN, and `-0.0` is stored as `0.0`.
///
/// ```
/// let exact = skiplist_zset::SortedSet::<u64>::from([("b", 1 << 60), ("a", (1 << 60) + 1)]);
/// assert_eq!(exact.rank("a"), Some(1));
/// ```
pub trait Score: Copy + PartialOrd + Debug + Send + Sync + 'static + Sealed {}

impl Score for f64 {}
impl Score for i64 {}
impl Score for u64 {}

/// How a score is stored and computed with. It is not part of the API. Its items are visible through
/// a `Score` bound, so their names are chosen not to clash with those of other numeric traits.
#[allow(unreachable_pub)]
#[doc(hidden)]
pub trait Sealed: Copy {
    const ZERO_SCORE: Self;
    const UNIT_SCORE: Self;

    /// The score's order-preserving encoding as a `u64`, called its *word* throughout this crate. All
    /// score types then share one ordering, and a comparison is one instruction.
    fn to_word(self) -> Result<u64, Error>;
    fn from_word(word: u64) -> Self;

    /// The packed form's short code: small for small whole numbers, and `u64::MAX` for a fraction.
    fn to_short(self) -> u64;
    fn from_short(short: u64) -> Self;

    /// A number that sorts as the score of this code does, and is quicker to get than its word.
    #[inline]
    fn short_order(short: u64) -> i64 {
        unzigzag(short)
    }

    fn plus(self, other: Self) -> Result<Self, Error>;
    fn times(self, other: Self) -> Result<Self, Error>;

    fn to_float(self) -> Option<f64> {
        None
    }
}

#[inline]
fn number(value: f64) -> Result<f64, Error> {
    if value.is_nan() { Err(Error::NotANumber) } else { Ok(value) }
}

impl Sealed for f64 {
    const ZERO_SCORE: Self = 0.0;
    const UNIT_SCORE: Self = 1.0;

    #[inline]
    fn to_word(self) -> Result<u64, Error> {
        // Adding zero turns -0 into 0 and changes nothing else.
        let bits = (number(self)? + 0.0).to_bits();
        Ok(if bits & SIGN == 0 { bits | SIGN } else { !bits })
    }

    #[inline]
    fn from_word(word: u64) -> Self {
        Self::from_bits(if word & SIGN == 0 { !word } else { word ^ SIGN })
    }

    #[inline]
    fn to_short(self) -> u64 {
        let whole = self as i64;
        if whole as f64 == self { whole.to_short() } else { u64::MAX }
    }

    #[inline]
    fn from_short(short: u64) -> Self {
        i64::from_short(short) as f64
    }

    #[inline]
    fn plus(self, other: Self) -> Result<Self, Error> {
        number(self + other)
    }

    fn times(self, other: Self) -> Result<Self, Error> {
        number(self * other)
    }

    fn to_float(self) -> Option<f64> {
        Some(self)
    }
}

impl Sealed for i64 {
    const ZERO_SCORE: Self = 0;
    const UNIT_SCORE: Self = 1;

    #[inline]
    fn to_word(self) -> Result<u64, Error> {
        Ok(self.cast_unsigned() ^ SIGN)
    }

    #[inline]
    fn from_word(word: u64) -> Self {
        (word ^ SIGN).cast_signed()
    }

    #[inline]
    fn to_short(self) -> u64 {
        zigzag(self)
    }

    #[inline]
    fn from_short(short: u64) -> Self {
        unzigzag(short)
    }

    #[inline]
    fn plus(self, other: Self) -> Result<Self, Error> {
        self.checked_add(other).ok_or(Error::Overflow)
    }

    fn times(self, other: Self) -> Result<Self, Error> {
        self.checked_mul(other).ok_or(Error::Overflow)
    }
}

impl Sealed for u64 {
    const ZERO_SCORE: Self = 0;
    const UNIT_SCORE: Self = 1;

    #[inline]
    fn to_word(self) -> Result<u64, Error> {
        Ok(self)
    }

    #[inline]
    fn from_word(word: u64) -> Self {
        word
    }

    #[inline]
    fn to_short(self) -> u64 {
        self
    }

    #[inline]
    fn from_short(short: u64) -> Self {
        short
    }

    #[inline]
    fn short_order(short: u64) -> i64 {
        (short ^ SIGN).cast_signed()
    }

    #[inline]
    fn plus(self, other: Self) -> Result<Self, Error> {
        self.checked_add(other).ok_or(Error::Overflow)
    }

    fn times(self, other: Self) -> Result<Self, Error> {
        self.checked_mul(other).ok_or(Error::Overflow)
    }
}
