//! The ExaLogLog sketch (Ertl, arXiv:2402.13726).

mod dense;
pub(crate) mod register;
pub(crate) mod store;

use core::hash::BuildHasher;
use core::iter::FusedIterator;

use store::ExaRegisters;

use crate::common::hashing_sketch;
use crate::estimators::round;
use crate::hash::{check_hashers, check_same};
use crate::registers::collect_registers;
use crate::{Error, Estimate, Precision, RedisHash};

/// As accurate as a HyperLogLog of precision 14.
const DEFAULT_PRECISION: Precision = Precision::known(11);

/// Estimates how many distinct items it was given, in 43% less memory than a [`HyperLogLog`] of
/// the same error, and 56% less until it is merged.
///
/// ```
/// use hll::{Confidence, Estimator, ExaLogLog};
///
/// let monday: ExaLogLog = (0..60_000).map(|n| format!("user:{n}")).collect();
/// let mut week: ExaLogLog = (40_000..100_000).map(|n| format!("user:{n}")).collect();
/// assert_eq!(week.estimator(), Estimator::Martingale);
///
/// week.merge(&monday)?;
/// assert_eq!(week.estimator(), Estimator::Ordinary);
/// assert!(week.count_bounds(Confidence::P99).contains(&100_000));
/// assert!(week.heap_bytes() < 7300 && week.to_compact_bytes().len() < 4500);
/// # Ok::<(), hll::Error>(())
/// ```
///
/// A register takes 28 bits: the highest value that it has seen, on a scale four times as fine as
/// HyperLogLog's, and which of the 20 values below that it has seen too. So a [`Precision`] of 11
/// here has the error of 14 there.
///
/// | precision | bytes | standard error | until it is merged |
/// |---|---|---|---|
/// | `p`, with `m = 2^p` | 3.5 `m` | 0.362 / √`m` | 0.318 / √`m` |
/// | 11 (default) | 7 KiB | 0.80% | 0.70% |
///
/// A sketch starts with the [martingale estimator](crate::Estimator::Martingale), and is sparse up
/// to about `m` items, or at most 4,096. `H` is as for [`HyperLogLog`]. Two sketches are equal if
/// they have the same hasher and the same registers, whatever the encoding and the estimator.
///
/// [`HyperLogLog`]: crate::HyperLogLog
#[derive(Clone)]
pub struct ExaLogLog<H = RedisHash> {
    pub(crate) registers: ExaRegisters,
    pub(crate) hasher: H,
}

impl ExaLogLog {
    /// An empty sketch of precision 11. O(1).
    #[inline]
    pub fn new() -> Self {
        Self::with_hasher(RedisHash)
    }

    /// An empty sketch of another size. O(1).
    #[inline]
    pub fn with_precision(precision: Precision) -> Self {
        Self::with_precision_and_hasher(precision, RedisHash)
    }

    /// The sketch that has these [`registers`](Self::registers), under the default hash. It is
    /// dense, and uses the ordinary estimator. O(`m`).
    ///
    /// # Errors
    ///
    /// - [`Error::RegisterCount`] unless there are as many as the precision says.
    /// - [`Error::ImpossibleExaRegister`] for one that no hashes could have produced.
    pub fn from_registers(
        precision: Precision,
        registers: impl IntoIterator<Item = u32>,
    ) -> Result<Self, Error> {
        Self::from_registers_and_hasher(precision, registers, RedisHash)
    }
}

impl<H> ExaLogLog<H> {
    /// An empty sketch of precision 11 with another hash. O(1).
    pub fn with_hasher(hasher: H) -> Self {
        Self::with_precision_and_hasher(DEFAULT_PRECISION, hasher)
    }

    /// An empty sketch. O(1).
    pub fn with_precision_and_hasher(precision: Precision, hasher: H) -> Self {
        Self { registers: ExaRegisters::new(precision), hasher }
    }

    /// [`from_registers`](ExaLogLog::from_registers) for registers that `hasher` filled. O(`m`).
    ///
    /// # Errors
    ///
    /// Those of [`from_registers`](ExaLogLog::from_registers).
    pub fn from_registers_and_hasher(
        precision: Precision,
        registers: impl IntoIterator<Item = u32>,
        hasher: H,
    ) -> Result<Self, Error> {
        let registers = collect_registers(registers.into_iter(), precision)?;
        Ok(Self { registers: ExaRegisters::from_registers(&registers, precision, None)?, hasher })
    }

    /// The estimated number of distinct items. O(1), except that a dense sketch with the ordinary
    /// estimator takes O(`m`) for the first count after a change.
    #[inline]
    pub fn estimate(&self) -> f64 {
        self.registers.estimate()
    }

    /// Makes the sketch as new: empty, sparse, and with the martingale estimator. O(1).
    pub fn clear(&mut self) {
        self.registers = ExaRegisters::new(self.precision());
    }

    /// Each register: `2^20` times its highest value `v`, plus `2^(20 - k)` for each value `v - k`
    /// that it has seen. O(1) a step, or at most O(log `s`) while sparse.
    ///
    /// The two lowest bits of a hash, plus one, plus four for each leading zero, are its value. The
    /// next `p` bits pick its register.
    pub fn registers(
        &self,
    ) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + FusedIterator + Clone {
        (0..self.precision().registers()).map(|index| self.registers.register(index))
    }

    /// The number of registers, as a precision. O(1).
    pub fn precision(&self) -> Precision {
        self.registers.precision()
    }
}

hashing_sketch!(ExaLogLog, crate::ExaEncoding);

impl<H: BuildHasher> ExaLogLog<H> {
    /// Merges in `other`, which may have a higher precision, exactly as if its items had been
    /// inserted here. From then on the sketch uses the ordinary estimator. O(`m`), or O(`s`) if
    /// `other` is sparse.
    ///
    /// # Errors
    ///
    /// - [`Error::HasherMismatch`] if the hashers or their keys differ.
    /// - [`Error::PrecisionTooLow`] if `other` has fewer registers: [`fold`](Self::fold) first.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        check_same(&self.hasher, &other.hasher)?;
        self.registers.merge(&[&other.registers])
    }

    /// Merges in all of `others`, or on an error none. O(`m`) for each, and faster than merging
    /// them one by one.
    ///
    /// # Errors
    ///
    /// Those of [`merge`](Self::merge).
    pub fn merge_many<'a>(
        &mut self,
        others: impl IntoIterator<Item = &'a Self>,
    ) -> Result<(), Error>
    where
        H: 'a,
    {
        let others = others.into_iter().map(|other| (&other.hasher, &other.registers));
        self.registers.merge(&check_hashers(Some(&self.hasher), others)?)
    }

    /// The estimated number of distinct items in all of `sketches` together, as accurate as the
    /// lowest precision among them allows. O(`m`) for each.
    ///
    /// # Errors
    ///
    /// [`Error::HasherMismatch`] if the hashers or their keys differ.
    pub fn union_len<'a>(sketches: impl IntoIterator<Item = &'a Self>) -> Result<u64, Error>
    where
        H: 'a,
    {
        let sketches = sketches.into_iter().map(|sketch| (&sketch.hasher, &sketch.registers));
        Ok(round(ExaRegisters::union(&check_hashers(None, sketches)?).estimate()))
    }

    /// The number of items that are in both sketches. The error is up to that of the *union's*
    /// count, however small the intersection is. O(`m`).
    ///
    /// # Errors
    ///
    /// [`Error::HasherMismatch`] if the hashers or their keys differ.
    pub fn intersection(&self, other: &Self) -> Result<Estimate, Error> {
        check_same(&self.hasher, &other.hasher)?;
        Ok(ExaRegisters::overlap([&self.registers, &other.registers]).intersection())
    }

    /// The Jaccard index: the size of the intersection over that of the union, or 1 if both
    /// sketches are empty. The error is absolute, up to 0.008 at precision 11. O(`m`).
    ///
    /// # Errors
    ///
    /// [`Error::HasherMismatch`] if the hashers or their keys differ.
    pub fn jaccard(&self, other: &Self) -> Result<Estimate, Error> {
        check_same(&self.hasher, &other.hasher)?;
        Ok(ExaRegisters::overlap([&self.registers, &other.registers]).jaccard())
    }
}

impl<H: Clone> ExaLogLog<H> {
    /// The sketch that the same items would have made at a lower precision, with the ordinary
    /// estimator. O(`m`).
    ///
    /// # Errors
    ///
    /// [`Error::PrecisionTooLow`] if `precision` is above the sketch's own.
    pub fn fold(&self, precision: Precision) -> Result<Self, Error> {
        let mut folded = Self::with_precision_and_hasher(precision, self.hasher.clone());
        folded.registers.merge(&[&self.registers])?;
        Ok(folded)
    }
}
