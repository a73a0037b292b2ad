//! Merging and comparing HyperLogLog sketches, and changing their precision or form.

use core::hash::BuildHasher;

use crate::estimators::round;
use crate::hash::{check_hashers, check_same};
use crate::registers::{estimate_union, overlap};
use crate::{Config, Error, Estimate, HyperLogLog, Precision};

impl<H: BuildHasher> HyperLogLog<H> {
    /// Merges in `other`, exactly as if its items had been inserted here. O(`m`), or O(`s`) if
    /// `other` is sparse.
    ///
    /// The encodings may differ, and `other` may have a higher precision. From then on the sketch
    /// uses the ordinary estimator.
    ///
    /// # Errors
    ///
    /// - [`Error::HasherMismatch`] if the hashers or their keys differ.
    /// - [`Error::PrecisionTooLow`] if `other` has fewer registers: [`fold`](Self::fold) first.
    /// - [`Error::NotUltra`] if this is an UltraLogLog sketch and `other` is not.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        check_same(&self.hasher, &other.hasher)?;
        self.registers.merge(&[&other.registers])
    }

    /// Merges in all of `others`, or on an error none. O(`m`) for each, and faster than merging
    /// them one by one, since the result is written and summed once.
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

    /// The estimated number of distinct items in all of `sketches` together, as `PFCOUNT` gives
    /// for several keys. O(`m`) for each.
    ///
    /// Any mix of encodings and precisions will do. The result is as accurate as the lowest
    /// precision allows, and has UltraLogLog's accuracy only if every sketch is one.
    ///
    /// ```
    /// use hll::HyperLogLog;
    ///
    /// let days = [HyperLogLog::from(["ann", "bob"]), HyperLogLog::from(["bob", "cid"])];
    /// assert_eq!(HyperLogLog::union_len(&days)?, 3);
    /// # Ok::<(), hll::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::HasherMismatch`] if the hashers or their keys differ.
    pub fn union_len<'a>(sketches: impl IntoIterator<Item = &'a Self>) -> Result<u64, Error>
    where
        H: 'a,
    {
        let sketches = sketches.into_iter().map(|sketch| (&sketch.hasher, &sketch.registers));
        Ok(round(estimate_union(&check_hashers(None, sketches)?)))
    }

    /// The number of items that are in both sketches. O(`m`).
    ///
    /// The error is up to that of the *union's* count, however small the intersection is. At
    /// precision 14, two sets of a million can seem to share 10,000 items when they share none.
    ///
    /// # Errors
    ///
    /// [`Error::HasherMismatch`] if the hashers or their keys differ.
    pub fn intersection(&self, other: &Self) -> Result<Estimate, Error> {
        check_same(&self.hasher, &other.hasher)?;
        Ok(overlap([&self.registers, &other.registers]).intersection())
    }

    /// The Jaccard index: the size of the intersection over that of the union, or 1 if both
    /// sketches are empty. O(`m`).
    ///
    /// The error is absolute, up to 0.008 at precision 14, so an index below 0.02 or so cannot be
    /// told from zero.
    ///
    /// # Errors
    ///
    /// [`Error::HasherMismatch`] if the hashers or their keys differ.
    pub fn jaccard(&self, other: &Self) -> Result<Estimate, Error> {
        check_same(&self.hasher, &other.hasher)?;
        Ok(overlap([&self.registers, &other.registers]).jaccard())
    }
}

impl<H: Clone> HyperLogLog<H> {
    /// The sketch that the same items would have made at a lower precision. O(`m`).
    ///
    /// ```
    /// use hll::{HyperLogLog, Precision};
    ///
    /// let sketch: HyperLogLog = (0..10_000).map(|n| format!("user:{n}")).collect();
    /// let small = sketch.fold(Precision::new(10)?)?;
    /// assert!(small.heap_bytes() * 10 < sketch.heap_bytes());
    /// assert!(small.fold(Precision::REDIS).is_err());
    /// # Ok::<(), hll::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::PrecisionTooLow`] if `precision` is above the sketch's own.
    pub fn fold(&self, precision: Precision) -> Result<Self, Error> {
        self.convert(self.config().with_precision(precision))
    }

    /// The sketch that the same items would have made under other settings, except that a dense
    /// sketch stays dense, and that it uses the ordinary estimator. O(`m`).
    ///
    /// ```
    /// use hll::{Config, DenseForm, HyperLogLog};
    ///
    /// let sketch: HyperLogLog = (0..10_000).map(|n| format!("user:{n}")).collect();
    /// let bytes = sketch.convert(Config::new().with_dense_form(DenseForm::Bits8))?;
    /// assert_eq!(bytes.count(), sketch.count());
    /// # Ok::<(), hll::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Error::PrecisionTooLow`] if `config` has a higher precision.
    /// - [`Error::NotUltra`] if `config` asks for UltraLogLog and this sketch is not one.
    pub fn convert(&self, config: Config) -> Result<Self, Error> {
        let mut converted = Self::with_config_and_hasher(config, self.hasher.clone());
        converted.registers.merge(&[&self.registers])?;
        Ok(converted)
    }
}
