//! The size and form of a sketch.

use core::fmt;

use crate::Error;

/// How many bits of a hash pick the register: 4 to 18.
///
/// Two more bits take four times the memory and halve the error.
///
/// ```
/// use hll::Precision;
///
/// assert_eq!(Precision::new(10)?.registers(), 1024);
/// assert!(Precision::new(19).is_err());
/// # Ok::<(), hll::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "u8", into = "u8"))]
pub struct Precision(u8);

impl Precision {
    /// 16 registers.
    pub const MIN: Self = Self(4);
    /// 16,384 registers: Redis's precision, and the default.
    pub const REDIS: Self = Self(14);
    /// 262,144 registers.
    pub const MAX: Self = Self(18);

    /// The precision of a sketch with `2^bits` registers.
    ///
    /// # Errors
    ///
    /// [`Error::PrecisionOutOfRange`] unless `bits` is in `4..=18`.
    pub const fn new(bits: u8) -> Result<Self, Error> {
        if Self::MIN.0 <= bits && bits <= Self::MAX.0 {
            Ok(Self(bits))
        } else {
            Err(Error::PrecisionOutOfRange(bits))
        }
    }

    /// A precision that is known to be in range.
    pub(crate) const fn known(bits: u8) -> Self {
        debug_assert!(Self::new(bits).is_ok());
        Self(bits)
    }

    /// The number of bits.
    #[inline]
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// The number of registers.
    #[inline]
    pub const fn registers(self) -> usize {
        1 << self.0
    }

    /// How many bits of a hash are left to decide the rank.
    #[inline]
    pub(crate) const fn rank_bits(self) -> u8 {
        64 - self.0
    }

    /// The rank of a hash whose rank bits are all zero.
    #[inline]
    pub(crate) const fn max_rank(self) -> u8 {
        self.rank_bits() + 1
    }
}

impl Default for Precision {
    fn default() -> Self {
        Self::REDIS
    }
}

impl TryFrom<u8> for Precision {
    type Error = Error;

    fn try_from(bits: u8) -> Result<Self, Error> {
        Self::new(bits)
    }
}

impl From<Precision> for u8 {
    fn from(precision: Precision) -> Self {
        precision.0
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How a sketch stores its registers once it stores all of them.
///
/// ```
/// use hll::{Config, DenseForm};
///
/// let ultra = Config::new().with_dense_form(DenseForm::Ultra);
/// assert!(ultra.standard_error() < Config::new().standard_error());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum DenseForm {
    /// Six bits a register, as in Redis.
    #[default]
    Bits6,
    /// A byte a register: the same counts as `Bits6`, and the fastest inserts and merges.
    Bits8,
    /// UltraLogLog (Ertl, arXiv:2308.16862): a byte a register, which also records whether the
    /// two ranks below the highest were seen. It needs 28% less space than `Bits6` for the same
    /// error. Its counts are not Redis's.
    Ultra,
}

/// How a sketch stores its registers now.
///
/// ```
/// use hll::{DenseForm, Encoding, HyperLogLog};
///
/// let mut sketch = HyperLogLog::from(["ann"]);
/// assert_eq!(sketch.encoding(), Encoding::Sparse);
/// sketch.extend((0..10_000).map(|n| format!("user:{n}")));
/// assert_eq!(sketch.encoding(), Encoding::Dense(DenseForm::Bits6));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// Only the used registers: up to four inside the sketch itself, up to eight in 32 bytes, and then two bytes each.
    Sparse,
    /// Every register.
    Dense(DenseForm),
}

impl Encoding {
    /// The name in lower case: `sparse` or `dense`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sparse => "sparse",
            Self::Dense(_) => "dense",
        }
    }
}

/// How an [`ExaLogLog`](crate::ExaLogLog) stores its registers now.
///
/// ```
/// use hll::{ExaEncoding, ExaLogLog};
///
/// let mut sketch = ExaLogLog::from(["ann"]);
/// assert_eq!(sketch.encoding(), ExaEncoding::Sparse);
/// sketch.make_dense();
/// assert_eq!(sketch.encoding().name(), "dense");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExaEncoding {
    /// Only the values that it has seen: up to four inside the sketch itself, and then two bytes
    /// each.
    Sparse,
    /// Every register, in 28 bits.
    Dense,
}

impl ExaEncoding {
    /// The name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sparse => "sparse",
            Self::Dense => "dense",
        }
    }
}

/// How a sketch arrives at its count.
///
/// ```
/// use hll::{Config, Estimator, HyperLogLog};
///
/// let mut sketch = HyperLogLog::with_config(Config::new().with_estimator(Estimator::Martingale));
/// sketch.extend((0..100_000).map(|n| format!("user:{n}")));
/// assert!(sketch.standard_error() < 0.0066);
///
/// sketch.merge(&HyperLogLog::from_iter(["ann"]))?;
/// assert_eq!(sketch.estimator(), Estimator::Ordinary);
/// assert!(sketch.standard_error() > 0.0081);
/// # Ok::<(), hll::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Estimator {
    /// From the registers alone, so that the same items give the same count in any order.
    #[default]
    Ordinary,
    /// The martingale estimator, also called HIP (historic inverse probability): each insert that
    /// changes a register adds the inverse of the chance that it would. It needs a quarter to a
    /// third less space for the same error, but depends on the order of the items. A merge or a
    /// fold has no such history, so the sketch then falls back on the ordinary estimator.
    Martingale,
}

/// Unaligned, so that the settings fit beside the tag of an enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C, packed)]
struct Limit(u16);

/// The settings of a sketch. The default gives Redis's counts.
///
/// ```
/// use hll::{Config, HyperLogLog, Precision};
///
/// let mut small = HyperLogLog::with_config(Config::new().with_precision(Precision::new(10)?));
/// small.extend((0..10_000).map(|n| format!("user:{n}")));
/// assert!(small.heap_bytes() < 1024 && small.count().abs_diff(10_000) < 1000);
/// # Ok::<(), hll::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
pub struct Config {
    pub(crate) precision: Precision,
    pub(crate) dense_form: DenseForm,
    pub(crate) estimator: Estimator,
    /// `None` lets the limit follow the precision.
    sparse_limit: Option<Limit>,
}

impl Config {
    /// Past this many entries, shifting the sorted list starts to dominate an insert.
    const DEFAULT_SPARSE_CAP: usize = 4096;

    /// Precision 14, sparse at first, then six bits a register.
    pub const fn new() -> Self {
        Self {
            precision: Precision::REDIS,
            dense_form: DenseForm::Bits6,
            estimator: Estimator::Ordinary,
            sparse_limit: None,
        }
    }

    /// The default settings, with the sketch kept in `encoding`.
    ///
    /// A dense sketch is dense from the start. A sparse one has the highest
    /// [limit](Self::with_sparse_limit), and turns dense only where the sparse encoding cannot hold
    /// it or a dense sketch is merged in.
    ///
    /// ```
    /// use hll::{Config, DenseForm, Encoding, HyperLogLog};
    ///
    /// let bytes = Encoding::Dense(DenseForm::Bits8);
    /// assert_eq!(HyperLogLog::with_config(Config::pinned(bytes)).encoding(), bytes);
    /// ```
    pub const fn pinned(encoding: Encoding) -> Self {
        match encoding {
            Encoding::Sparse => Self::new().with_sparse_limit(usize::MAX),
            Encoding::Dense(form) => Self::new().with_dense_form(form).with_sparse_limit(0),
        }
    }

    /// Sets the number of registers.
    #[must_use]
    pub const fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Sets the form that the sketch takes when it is dense.
    #[must_use]
    pub const fn with_dense_form(self, dense_form: DenseForm) -> Self {
        Self { dense_form, ..self }
    }

    /// Sets the estimator that the sketch starts with. Only the ordinary one gives Redis's counts.
    #[must_use]
    pub const fn with_estimator(self, estimator: Estimator) -> Self {
        Self { estimator, ..self }
    }

    /// Sets how many registers a sparse sketch may use, up to 65,535; 0 pins it to its dense form.
    ///
    /// The default is an eighth of the registers, and at most 4,096. Whatever the limit, a sketch
    /// also turns dense when it merges in a dense one, or a rank above 32 (one item in 2³²).
    /// UltraLogLog counts a register once for each rank that it holds. The martingale estimator
    /// runs on dense registers, so with it the default is also the most.
    #[must_use]
    pub const fn with_sparse_limit(self, registers: usize) -> Self {
        let registers = if registers > u16::MAX as usize { u16::MAX } else { registers as u16 };
        Self { sparse_limit: Some(Limit(registers)), ..self }
    }

    /// The number of registers, as a precision.
    pub const fn precision(self) -> Precision {
        self.precision
    }

    /// The form that the sketch takes when it is dense.
    pub const fn dense_form(self) -> DenseForm {
        self.dense_form
    }

    /// The estimator that the sketch starts with.
    pub const fn estimator(self) -> Estimator {
        self.estimator
    }

    /// How many registers a sparse sketch may use.
    #[inline]
    pub fn sparse_limit(self) -> usize {
        let default = (self.precision.registers() / 8).min(Self::DEFAULT_SPARSE_CAP);
        match (self.chosen_sparse_limit(), self.estimator) {
            (None, _) => default,
            (Some(limit), Estimator::Ordinary) => limit.into(),
            (Some(limit), Estimator::Martingale) => default.min(limit.into()),
        }
    }

    /// The relative standard error of a large count: 0.0081 for the default. Counts below a few
    /// times the number of registers are up to a third more accurate still.
    pub fn standard_error(self) -> f64 {
        let factor = match (self.is_ultra(), self.estimator) {
            (false, Estimator::Ordinary) => 1.04,
            (false, Estimator::Martingale) => 0.833,
            (true, Estimator::Ordinary) => 0.761,
            (true, Estimator::Martingale) => 0.658,
        };
        factor / libm::sqrt(self.precision.registers() as f64)
    }

    #[inline]
    pub(crate) fn chosen_sparse_limit(self) -> Option<u16> {
        self.sparse_limit.map(|limit| limit.0)
    }

    pub(crate) fn with_chosen_sparse_limit(self, limit: Option<u16>) -> Self {
        Self { sparse_limit: limit.map(Limit), ..self }
    }

    /// Whether the same items lead to the same registers under both settings.
    pub(crate) fn is_comparable(self, other: Self) -> bool {
        (self.precision, self.is_ultra()) == (other.precision, other.is_ultra())
    }

    #[inline]
    pub(crate) fn is_ultra(self) -> bool {
        self.dense_form == DenseForm::Ultra
    }
}
