//! The estimators. Each works from a few sums over the registers, which are cheap to keep current.

mod cache;
mod harmonic;
mod likelihood;

use alloc::boxed::Box;

pub(crate) use cache::Cache;
pub(crate) use harmonic::HarmonicSum;
pub(crate) use likelihood::Likelihood;

use crate::kernel::Backend;
use crate::{DenseForm, Error, Field, Precision};

/// What the estimator of a dense form needs to know about its registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Summary {
    Plain(HarmonicSum),
    Ultra(Box<Likelihood>),
}

impl Summary {
    /// The summary of `count` unused registers.
    pub(crate) fn of_unused(form: DenseForm, count: usize, precision: Precision) -> Self {
        match form {
            DenseForm::Bits6 | DenseForm::Bits8 => Self::Plain(HarmonicSum::new(count, 0)),
            DenseForm::Ultra => Self::Ultra(Box::new(Likelihood::of_unused(count, precision))),
        }
    }

    /// Adds a further block of registers.
    pub(crate) fn add_block(&mut self, cells: &[u8], precision: Precision, backend: Backend) {
        match self {
            Self::Plain(harmonic) => harmonic.add_block(cells, precision, backend),
            Self::Ultra(likelihood) => likelihood.add_block(cells, precision),
        }
    }

    /// Notes that a register grew from `old` to `new`.
    #[inline]
    pub(crate) fn replace(&mut self, old: u8, new: u8, precision: Precision) {
        match self {
            Self::Plain(harmonic) => harmonic.replace(old, new, precision),
            Self::Ultra(likelihood) => likelihood.replace(old, new, precision),
        }
    }

    #[inline]
    pub(crate) fn estimate(&self, precision: Precision) -> f64 {
        match self {
            Self::Plain(harmonic) => harmonic.estimate(precision),
            Self::Ultra(likelihood) => likelihood.estimate_ultra(precision),
        }
    }

    /// The probability that a new item changes a register, times `2^64`. Certainty wraps to 0.
    #[inline]
    pub(crate) fn change_chance(&self, precision: Precision) -> u64 {
        match self {
            Self::Plain(harmonic) => harmonic.change_chance(precision),
            Self::Ultra(likelihood) => likelihood.change_chance(),
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::Plain(_) => 0,
            Self::Ultra(_) => size_of::<Likelihood>(),
        }
    }
}

/// What the martingale estimator adds for a change: the inverse of its probability, which is
/// `change_chance / 2^64`, or 1 if that is zero.
#[inline]
pub(crate) fn martingale_step(change_chance: u64) -> f64 {
    const ALL_HASHES: f64 = 2.0 * (1u64 << 63) as f64;
    ALL_HASHES / (change_chance.wrapping_sub(1) as f64 + 1.0)
}

/// Accepts a saved martingale estimate if inserts could have led to it.
pub(crate) fn check_martingale(estimate: f64, is_empty: bool) -> Result<f64, Error> {
    match is_empty {
        true if estimate == 0.0 => Ok(0.0),
        false if estimate.is_finite() && estimate >= 0.5 => Ok(estimate),
        _ => Err(Error::Invalid(Field::Martingale)),
    }
}

/// The number of items that on average give `len` different slots, which must be few beside
/// `2^index_bits`.
///
/// With `x` items an index, there are `Σ (1 - exp(-x 2^-rank)) = x - x²/6 + x³/42 - ...` slots an
/// index. This is the inverse series, made exact for one item.
#[inline]
pub(crate) fn estimate_from_slots(len: usize, index_bits: u8) -> f64 {
    let others = len.saturating_sub(1) as f64 * harmonic::power_of_two(-i32::from(index_bits));
    len as f64 * (1.0 + others * (1.0 / 6.0 + others * (2.0 / 63.0 + others * (23.0 / 3780.0))))
}

/// The nearest count, with halves rounded up as Redis rounds them. Saturates.
#[inline]
pub(crate) fn round(estimate: f64) -> u64 {
    // From here on every float is whole, and adding a half could round to the next one.
    const WHOLE: f64 = (1u64 << 52) as f64;
    if estimate < WHOLE { (estimate + 0.5) as i64 as u64 } else { estimate as u64 }
}
