//! The size and form of a sketch.

use core::fmt;

use crate::Error;

/// How many bits of a hash pick the register: 4 to 18.
///
/// Two more bits take four times the memory and halve the error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How a sketch stores its registers once it stores all of them.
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
    /// two ranks below the highest were met. It needs 28% less space than `Bits6` for the same
    /// error. It has no sparse stage, and its counts are not Redis's.
    Ultra,
}

/// How a sketch stores its registers now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// Only the used registers, in two bytes each.
    Sparse,
    /// Every register.
    Dense(DenseForm),
}

/// The settings of a sketch. The default gives Redis's counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Config {
    pub(crate) precision: Precision,
    pub(crate) dense_form: DenseForm,
    /// `None` lets the limit follow the precision.
    pub(crate) sparse_limit: Option<u16>,
}

impl Config {
    /// Past this many entries, making room in the sorted array starts to dominate an insert.
    const DEFAULT_SPARSE_CAP: usize = 4096;

    /// Precision 14, sparse at first, then six bits a register.
    pub const fn new() -> Self {
        Self { precision: Precision::REDIS, dense_form: DenseForm::Bits6, sparse_limit: None }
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

    /// Sets how many registers a sparse sketch may use, up to 65,535; 0 pins it to its dense form.
    ///
    /// The default is an eighth of the registers, and at most 4,096. Whatever the limit, a sketch
    /// also turns dense when it takes in a dense one, or a rank above 32 (one item in 2³²).
    #[must_use]
    pub const fn with_sparse_limit(self, registers: usize) -> Self {
        let registers = if registers > u16::MAX as usize { u16::MAX } else { registers as u16 };
        Self { sparse_limit: Some(registers), ..self }
    }

    /// The number of registers, as a precision.
    pub const fn precision(self) -> Precision {
        self.precision
    }

    /// The form that the sketch takes when it is dense.
    pub const fn dense_form(self) -> DenseForm {
        self.dense_form
    }

    /// How many registers a sparse sketch may use.
    pub fn sparse_limit(self) -> usize {
        match self.sparse_limit {
            _ if self.is_ultra() => 0,
            Some(limit) => limit.into(),
            None => (self.precision.registers() / 8).min(Self::DEFAULT_SPARSE_CAP),
        }
    }

    /// The relative standard error of a large count: 0.0081 for the default. Counts below a few
    /// times the number of registers are up to a third more accurate still.
    pub fn standard_error(self) -> f64 {
        let factor = if self.is_ultra() { 0.761 } else { 1.04 };
        factor / libm::sqrt(self.precision.registers() as f64)
    }

    /// Whether the same items lead to the same registers under both settings.
    pub(crate) fn is_comparable(self, other: Self) -> bool {
        (self.precision, self.is_ultra()) == (other.precision, other.is_ultra())
    }

    pub(crate) fn is_ultra(self) -> bool {
        self.dense_form == DenseForm::Ultra
    }
}
