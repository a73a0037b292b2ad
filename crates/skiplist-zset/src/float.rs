//! A float that can be a score of a [`RankedMap`](crate::RankedMap).

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};

use crate::Error;

/// An `f64` that is not NaN, and so has a total order. `-0.0` becomes `0.0`.
///
/// ```
/// use skiplist_zset::{Error, Float, RankedMap};
///
/// let mut laps = RankedMap::new();
/// laps.insert("ann", Float::new(71.4)?);
/// laps.insert("bob", Float::new(69.9)?);
/// assert_eq!(laps.first().map(|(&driver, time)| (driver, time.get())), Some(("bob", 69.9)));
/// assert_eq!(Float::new(f64::NAN), Err(Error::NotANumber));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Default)]
pub struct Float(f64);

impl Float {
    /// Wraps `value`. O(1).
    ///
    /// # Errors
    ///
    /// [`Error::NotANumber`] if it is NaN.
    #[inline]
    pub fn new(value: f64) -> Result<Self, Error> {
        // Adding zero turns -0 into 0 and changes nothing else.
        if value.is_nan() { Err(Error::NotANumber) } else { Ok(Self(value + 0.0)) }
    }

    /// The value. O(1).
    #[inline]
    pub const fn get(self) -> f64 {
        self.0
    }
}

impl PartialEq for Float {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Float {}

impl Hash for Float {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl Ord for Float {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0 > other.0).cmp(&(self.0 < other.0))
    }
}

/// Searches use `<` and `<=`, which are one instruction each this way.
impl PartialOrd for Float {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    #[inline]
    fn lt(&self, other: &Self) -> bool {
        self.0 < other.0
    }

    #[inline]
    fn le(&self, other: &Self) -> bool {
        self.0 <= other.0
    }
}

impl From<i32> for Float {
    #[inline]
    fn from(value: i32) -> Self {
        Self(value.into())
    }
}

impl TryFrom<f64> for Float {
    type Error = Error;

    #[inline]
    fn try_from(value: f64) -> Result<Self, Error> {
        Self::new(value)
    }
}

impl From<Float> for f64 {
    #[inline]
    fn from(value: Float) -> Self {
        value.get()
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.get(), f)
    }
}

impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.get(), f)
    }
}
