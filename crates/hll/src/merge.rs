//! Merging sketches, and changing their precision or form.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use crate::estimators::round;
use crate::hash::fingerprint;
use crate::registers::{Registers, estimate_union};
use crate::{Config, Error, HyperLogLog, Precision};

impl<H: BuildHasher> HyperLogLog<H> {
    /// Takes in `other`, exactly as if its items had been inserted here. O(`m`), or O(`s`) if
    /// `other` is sparse.
    ///
    /// The encodings may differ, and `other` may have a higher precision.
    ///
    /// # Errors
    ///
    /// - [`Error::HasherMismatch`] if the hashers or their keys differ.
    /// - [`Error::PrecisionTooLow`] if `other` has fewer registers: [`fold`](Self::fold) first.
    /// - [`Error::NotUltra`] if this is an UltraLogLog sketch and `other` is not.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.check_hasher(other)?;
        self.registers.merge(&[&other.registers])
    }

    /// Takes in all of `others`, or on an error none. O(`m`) for each, and faster than merging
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
        let sources = registers_of(others, Some(fingerprint(&self.hasher)))?;
        self.registers.merge(&sources)
    }

    /// The estimated number of distinct items in all of `sketches` together, as `PFCOUNT` gives
    /// for several keys. O(`m`) for each.
    ///
    /// Any mix of encodings and precisions will do. The result is as accurate as the lowest
    /// precision allows, and has UltraLogLog's accuracy only if every sketch is one.
    ///
    /// # Errors
    ///
    /// [`Error::HasherMismatch`] if the hashers or their keys differ.
    pub fn count_union<'a>(sketches: impl IntoIterator<Item = &'a Self>) -> Result<u64, Error>
    where
        H: 'a,
    {
        Ok(round(estimate_union(&registers_of(sketches, None)?)))
    }

    pub(crate) fn check_hasher(&self, other: &Self) -> Result<(), Error> {
        let same = fingerprint(&self.hasher) == fingerprint(&other.hasher);
        if same { Ok(()) } else { Err(Error::HasherMismatch) }
    }
}

impl<H: Clone> HyperLogLog<H> {
    /// The sketch that the same items would have made at a lower precision. O(`m`).
    ///
    /// # Errors
    ///
    /// [`Error::PrecisionTooLow`] if `precision` is above the sketch's own.
    pub fn fold(&self, precision: Precision) -> Result<Self, Error> {
        self.convert(self.config().with_precision(precision))
    }

    /// The sketch that the same items would have made under other settings, except that a dense
    /// sketch stays dense. O(`m`).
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

/// The registers of sketches that all have the `expected` fingerprint, or else that of the first.
fn registers_of<'a, H: BuildHasher + 'a>(
    sketches: impl IntoIterator<Item = &'a HyperLogLog<H>>,
    mut expected: Option<u64>,
) -> Result<Vec<&'a Registers>, Error> {
    let check = |sketch: &'a HyperLogLog<H>| {
        let found = fingerprint(&sketch.hasher);
        let same = found == *expected.get_or_insert(found);
        same.then_some(&sketch.registers).ok_or(Error::HasherMismatch)
    };
    sketches.into_iter().map(check).collect()
}
