//! The core of an ExaLogLog sketch, with no hasher in it. This file picks the encoding.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use super::dense::Dense;
use super::{DEFAULT_PRECISION, register};
use crate::estimators::{check_martingale, estimate_from_slots};
use crate::overlap::Overlap;
use crate::slot::Slot;
use crate::sparse::{self, MAX_RANK, Sparse};
use crate::{Error, Estimator, ExaEncoding, Field, Precision};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub(crate) precision: Precision,
    pub(crate) estimator: Estimator,
}

impl sparse::Settings for Settings {
    #[inline(always)]
    fn index_bits(self) -> u8 {
        register::index_bits(self.precision)
    }
}

/// A sparse sketch keeps every slot that it sees, so their number is all that a count needs.
#[derive(Clone, Debug)]
pub(crate) enum ExaRegisters {
    Sparse(Sparse<Settings>),
    Dense(Box<Dense>),
}

/// The most slots of a sparse sketch. Past 4,096, shifting the sorted list dominates an insert.
/// Saved sketches may have this many, so it must never fall.
#[inline]
fn sparse_limit(precision: Precision) -> usize {
    precision.registers().min(4096)
}

/// Says whether the sketch changed, or is `None` if it must turn dense first.
#[inline(always)]
fn try_insert(sparse: &mut Sparse<Settings>, hash: u64, precision: Precision) -> Option<bool> {
    let slot = register::slot_of(hash, precision);
    sparse.try_insert::<false>(slot, register::index_bits(precision), sparse_limit(precision))
}

impl ExaRegisters {
    #[inline]
    pub(super) fn new(precision: Precision) -> Self {
        Self::Sparse(Sparse::new(Settings { precision, estimator: Estimator::Martingale }))
    }

    /// Validates the slots of a sparse sketch.
    pub(crate) fn from_slots(slots: &[Slot], settings: Settings) -> Result<Self, Error> {
        let index_bits = register::index_bits(settings.precision);
        let fits =
            |slot: &Slot| slot.index >> index_bits == 0 && (1..=MAX_RANK).contains(&slot.rank);
        let is_valid = slots.len() <= sparse_limit(settings.precision)
            && slots.iter().all(fits)
            && slots.is_sorted_by(|a, b| a < b);
        if !is_valid {
            return Err(Error::Invalid(Field::Entries));
        }
        Ok(Self::Sparse(Sparse::from_sorted(slots, settings)))
    }

    /// Validates all the registers of a sketch, and its martingale estimate if it has one.
    pub(crate) fn from_registers(
        registers: &[u32],
        precision: Precision,
        martingale: Option<f64>,
    ) -> Result<Self, Error> {
        if let Some(index) = registers.iter().position(|&it| !register::is_possible(it, precision))
        {
            return Err(Error::ImpossibleExaRegister { index, value: registers[index] });
        }
        let mut dense = Box::new(Dense::from_registers(registers, precision));
        if let Some(estimate) = martingale {
            dense.start_martingale(check_martingale(estimate, dense.is_empty())?);
        }
        Ok(Self::Dense(dense))
    }

    #[inline]
    pub(super) fn precision(&self) -> Precision {
        match self {
            Self::Sparse(sparse) => sparse.settings().precision,
            Self::Dense(dense) => dense.precision,
        }
    }

    pub(super) fn encoding(&self) -> ExaEncoding {
        match self {
            Self::Sparse(_) => ExaEncoding::Sparse,
            Self::Dense(_) => ExaEncoding::Dense,
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Sparse(sparse) => sparse.heap_bytes(),
            Self::Dense(dense) => size_of::<Dense>() + dense.as_bytes().len(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Sparse(sparse) => sparse.len() == 0,
            Self::Dense(dense) => dense.estimate() == 0.0,
        }
    }

    #[inline]
    pub(super) fn estimate(&self) -> f64 {
        match self {
            Self::Sparse(sparse) => {
                estimate_from_slots(sparse.len(), register::index_bits(self.precision()))
            }
            Self::Dense(dense) => dense.estimate(),
        }
    }

    pub(super) fn estimator(&self) -> Estimator {
        match self {
            Self::Sparse(sparse) => sparse.settings().estimator,
            Self::Dense(dense) => dense.estimator(),
        }
    }

    pub(super) fn standard_error(&self) -> f64 {
        let factor = match self.estimator() {
            Estimator::Ordinary => 0.3622,
            Estimator::Martingale => 0.3178,
        };
        factor / libm::sqrt(self.precision().registers() as f64)
    }

    pub(super) fn drop_martingale(&mut self) {
        match self {
            Self::Sparse(sparse) => sparse.settings_mut().estimator = Estimator::Ordinary,
            Self::Dense(dense) => dense.forget_count(),
        }
    }

    pub(super) fn register(&self, index: usize) -> u32 {
        match self {
            Self::Sparse(sparse) => (sparse.find(4 * index).position..)
                .map_while(|at| sparse.get(at).map(register::split).filter(|it| it.0 == index))
                .fold(0, |held, (_, value)| register::observe(held, value)),
            Self::Dense(dense) => dense.register(index),
        }
    }

    #[inline]
    pub(super) fn would_change(&self, hash: u64) -> bool {
        match self {
            Self::Sparse(sparse) => {
                let slot = register::slot_of(hash, self.precision());
                slot.rank > MAX_RANK || sparse.seek(slot).rank != slot.rank
            }
            Self::Dense(dense) => dense.would_change(hash),
        }
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, hash: u64) -> bool {
        match self {
            Self::Dense(dense) => dense.insert(hash),
            Self::Sparse(_) => self.insert_sparse(hash),
        }
    }

    #[inline]
    pub(super) fn insert_many(&mut self, hashes: impl Iterator<Item = u64>) -> bool {
        hashes.fold(false, |changed, hash| self.insert(hash) | changed)
    }

    /// Marked cold, so that the dense path, which is ten times shorter, takes no jump.
    #[cold]
    fn insert_sparse(&mut self, hash: u64) -> bool {
        let precision = self.precision();
        let changed = match self {
            Self::Sparse(sparse) if precision == DEFAULT_PRECISION => {
                try_insert(sparse, hash, DEFAULT_PRECISION)
            }
            Self::Sparse(sparse) => try_insert(sparse, hash, precision),
            Self::Dense(dense) => Some(dense.insert(hash)),
        };
        changed.unwrap_or_else(|| {
            self.promote(Some(register::slot_of(hash, precision)));
            true
        })
    }

    /// Turns a sparse sketch dense, with one more slot if given. A martingale starts from the
    /// sparse estimate, which is as good.
    #[inline(never)]
    fn promote(&mut self, new: Option<Slot>) {
        let Self::Sparse(sparse) = self else { return };
        let Settings { precision, estimator } = sparse.settings();
        let mut dense = Box::new(Dense::new(precision));
        sparse.for_each(dense.inserter());
        new.into_iter().for_each(dense.inserter());
        if estimator == Estimator::Martingale {
            let len = sparse.len() + usize::from(new.is_some());
            dense.start_martingale(estimate_from_slots(len, register::index_bits(precision)));
        }
        *self = Self::Dense(dense);
    }

    pub(super) fn make_dense(&mut self) -> &mut Dense {
        self.promote(None);
        match self {
            Self::Dense(dense) => dense,
            Self::Sparse(_) => unreachable!("the registers were just made dense"),
        }
    }

    /// These registers in dense form, with the ordinary estimator if they had to be converted.
    fn as_dense(&self) -> Cow<'_, Dense> {
        match self {
            Self::Dense(dense) => Cow::Borrowed(dense),
            Self::Sparse(sparse) => {
                let mut dense = Dense::new(self.precision());
                sparse.for_each(dense.inserter());
                Cow::Owned(dense)
            }
        }
    }

    /// Merges in all of `sources`, or none of them.
    pub(super) fn merge(&mut self, sources: &[&Self]) -> Result<(), Error> {
        let needed = self.precision();
        match sources.iter().map(|source| source.precision()).min() {
            Some(found) if found < needed => return Err(Error::PrecisionTooLow { found, needed }),
            Some(_) => self.merge_compatible(sources),
            None => {}
        }
        Ok(())
    }

    /// Merges in sources of at least this precision.
    fn merge_compatible(&mut self, sources: &[&Self]) {
        self.drop_martingale();
        if sources.iter().any(|source| matches!(source, Self::Dense(_))) {
            self.make_dense();
        }
        let mut dense_sources = Vec::new();
        for source in sources {
            match source {
                _ if source.precision() != self.precision() => self.insert_slots_of(source),
                Self::Sparse(sparse) => self.merge_sparse(sparse),
                Self::Dense(dense) => dense_sources.push(dense.as_bytes()),
            }
        }
        if !dense_sources.is_empty() {
            self.make_dense().merge(&dense_sources);
        }
    }

    fn merge_sparse(&mut self, source: &Sparse<Settings>) {
        /// Rebuilding a list costs as much as one insert for this many of its slots.
        const SLOTS_PER_INSERT: usize = 6;

        let precision = self.precision();
        match self {
            Self::Dense(dense) => source.for_each(dense.inserter()),
            Self::Sparse(sparse) if source.len() < 8 + sparse.len() / SLOTS_PER_INSERT => {
                source.for_each(|slot| {
                    _ = self.insert(register::representative_hash(slot, precision))
                });
            }
            Self::Sparse(sparse) => {
                let slots = sparse.union(source);
                if slots.len() <= sparse_limit(precision) {
                    *sparse = Sparse::from_sorted(&slots, sparse.settings());
                } else {
                    source.for_each(self.make_dense().inserter());
                }
            }
        }
    }

    /// Merges in registers of a higher precision, exactly as if their items had been inserted here.
    fn insert_slots_of(&mut self, source: &Self) {
        let precision = source.precision();
        let mut insert = |slot| _ = self.insert(register::representative_hash(slot, precision));
        match source {
            Self::Sparse(sparse) => sparse.for_each(insert),
            Self::Dense(dense) => (0..precision.registers()).for_each(|index| {
                let values = register::values(dense.register(index));
                values.for_each(|value| insert(register::unsplit(index, value)));
            }),
        }
    }

    /// The union at the lowest precision among the sources.
    pub(super) fn union(sources: &[&Self]) -> Self {
        let precision = sources.iter().map(|source| source.precision()).min();
        let mut union = Self::new(precision.unwrap_or(Precision::MIN));
        union.merge_compatible(sources);
        union
    }

    pub(super) fn overlap(both: [&Self; 2]) -> Overlap {
        let union = Self::union(&both);
        let each = both.map(|source| {
            let mut alike = Self::new(union.precision());
            alike.merge_compatible(&[source]);
            if union.encoding() == ExaEncoding::Dense {
                alike.make_dense();
            }
            alike.estimate()
        });
        Overlap::new(each, union.estimate(), union.standard_error())
    }

    pub(super) fn check_invariants(&self) -> Result<(), &'static str> {
        match self {
            Self::Sparse(sparse) if sparse.len() > sparse_limit(self.precision()) => {
                Err("a sparse sketch is past its limit")
            }
            Self::Sparse(sparse) => sparse.check_invariants(),
            Self::Dense(dense) => dense.check_invariants(),
        }
    }
}

impl PartialEq for ExaRegisters {
    fn eq(&self, other: &Self) -> bool {
        self.precision() == other.precision()
            && self.as_dense().as_bytes() == other.as_dense().as_bytes()
    }
}

impl Hash for ExaRegisters {
    fn hash<S: Hasher>(&self, state: &mut S) {
        self.as_dense().as_bytes().hash(state);
    }
}
