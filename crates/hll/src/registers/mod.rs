//! The core of a HyperLogLog or UltraLogLog sketch, with no hasher in it. This file picks the
//! encoding.
//!
//! A *cell* is a register in a byte of its own: a rank, or an UltraLogLog register.

pub(crate) mod dense;
mod min_rank;
mod sparse;
pub(crate) mod ultra;
mod union;

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};
use core::ops::Range;

use dense::{Dense, check_cells, set_bits};
pub(crate) use sparse::{Settings, Sparse};
pub(crate) use union::{estimate_union, overlap};

use crate::estimators::check_martingale;
use crate::kernel::{BLOCK, Backend};
use crate::slot::Slot;
use crate::sparse::{MAX_LEN, MAX_RANK};
use crate::{Config, Encoding, Error, Estimator, Precision};

/// How many cells a bulk pass handles in the time of one write to a dense register, and of one
/// insert into a sparse sketch.
const CELLS_PER_WRITE: usize = 16;
const CELLS_PER_SPARSE_INSERT: usize = 128;

/// The dense form is boxed so that this takes three words: most sketches in a keyspace are small.
#[derive(Clone, Debug)]
pub(crate) enum Registers {
    Sparse(Sparse),
    Dense(Box<Dense>),
}

impl Registers {
    #[inline]
    pub(crate) fn new(config: Config) -> Self {
        if config.sparse_limit() > 0 {
            return Self::Sparse(Sparse::new(Settings::new(config)));
        }
        let mut dense = Box::new(Dense::new(config));
        dense.set_martingale((config.estimator == Estimator::Martingale).then_some(0.0));
        Self::Dense(dense)
    }

    /// Validates the slots of a sparse sketch.
    pub(crate) fn from_slots(slots: &[Slot], settings: Settings) -> Result<Self, Error> {
        let config = settings.config;
        for (at, slot) in slots.iter().enumerate() {
            let follows =
                |last: &Slot| last < slot && (config.is_ultra() || last.index < slot.index);
            let possible = slots[..at].last().is_none_or(follows)
                && at < MAX_LEN
                && slot.index() < config.precision.registers()
                && (1..=MAX_RANK).contains(&slot.rank);
            if !possible {
                return Err(Error::ImpossibleRegister { index: slot.index(), value: slot.rank });
            }
        }
        let mut registers = Self::Sparse(Sparse::from_sorted(slots, settings));
        if config.sparse_limit() == 0 {
            registers.make_dense();
        }
        Ok(registers)
    }

    /// Validates a cell for each register. The result is sparse if it can be.
    pub(crate) fn from_supplied(
        cells: impl Iterator<Item = u8>,
        config: Config,
    ) -> Result<Self, Error> {
        let cells = collect_registers(cells, config.precision)?;
        blocks(config.precision)
            .try_for_each(|block| check_cells(&cells[block.clone()], block.start, config))?;
        Ok(Self::from_cells(cells, config, config.sparse_limit()))
    }

    /// Takes a valid cell for each register. The result is sparse if that takes no more slots than
    /// a `limit` above zero, and it uses the ordinary estimator.
    pub(crate) fn from_cells(cells: Vec<u8>, config: Config, limit: usize) -> Self {
        let unused = || cells.chunks(BLOCK).map(|cells| Backend::best().count(cells, 0) as usize);
        if limit > 0
            && let used = cells.len() - unused().sum::<usize>()
            && used <= limit
        {
            let mut slots = Vec::with_capacity(used);
            for_each_used(&cells, |index, cell| match config.is_ultra() {
                true => slots.extend(ultra::ranks(cell).map(|rank| Slot::new(index, rank))),
                false => slots.push(Slot::new(index, cell)),
            });
            if slots.len() <= limit && slots.iter().all(|slot| slot.rank <= MAX_RANK) {
                let settings = Settings { config, estimator: Estimator::Ordinary };
                return Self::Sparse(Sparse::from_sorted(&slots, settings));
            }
        }
        Self::Dense(Box::new(Dense::from_cells(cells, config)))
    }

    pub(crate) fn to_cells(&self) -> Vec<u8> {
        match self {
            Self::Sparse(sparse) => {
                let mut cells = vec![0; self.config().precision.registers()];
                sparse.raise_cells(&mut cells, self.config());
                cells
            }
            Self::Dense(dense) => dense.to_cells(),
        }
    }

    #[inline]
    pub(crate) fn config(&self) -> Config {
        match self {
            Self::Sparse(sparse) => sparse.settings().config,
            Self::Dense(dense) => dense.config,
        }
    }

    pub(crate) fn encoding(&self) -> Encoding {
        match self {
            Self::Sparse(_) => Encoding::Sparse,
            Self::Dense(dense) => Encoding::Dense(dense.config.dense_form),
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::Sparse(sparse) => sparse.heap_bytes(),
            Self::Dense(dense) => size_of::<Dense>() + dense.heap_bytes(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        match self {
            Self::Sparse(sparse) => sparse.len() == 0,
            Self::Dense(dense) => dense.is_empty(),
        }
    }

    #[inline]
    pub(crate) fn estimate(&self) -> f64 {
        match self {
            Self::Sparse(sparse) => sparse.estimate(),
            Self::Dense(dense) => dense.estimate(),
        }
    }

    pub(crate) fn ordinary_estimate(&self) -> f64 {
        match self {
            Self::Sparse(sparse) => sparse.estimate(),
            Self::Dense(dense) => dense.ordinary_estimate(),
        }
    }

    pub(crate) fn estimator(&self) -> Estimator {
        match self {
            Self::Sparse(sparse) => sparse.settings().estimator,
            Self::Dense(dense) => {
                dense.martingale().map_or(Estimator::Ordinary, |_| Estimator::Martingale)
            }
        }
    }

    pub(crate) fn standard_error(&self) -> f64 {
        self.config().with_estimator(self.estimator()).standard_error()
    }

    pub(crate) fn drop_martingale(&mut self) {
        match self {
            Self::Sparse(sparse) => sparse.settings_mut().estimator = Estimator::Ordinary,
            Self::Dense(dense) => dense.set_martingale(None),
        }
    }

    /// Validates a martingale estimate that was made elsewhere, and goes on from it.
    pub(crate) fn resume_martingale(&mut self, estimate: f64) -> Result<(), Error> {
        let estimate = check_martingale(estimate, self.is_empty())?;
        self.make_dense().set_martingale(Some(estimate));
        Ok(())
    }

    pub(crate) fn cell(&self, index: usize) -> u8 {
        match self {
            Self::Sparse(sparse) => sparse.cell(index),
            Self::Dense(dense) => dense.cell(index),
        }
    }

    #[inline]
    pub(crate) fn would_change(&self, hash: u64) -> bool {
        let slot = Slot::of_hash(hash, self.config().precision);
        match self {
            Self::Sparse(sparse) => sparse.would_change(slot),
            Self::Dense(dense) => dense.would_change(slot),
        }
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, hash: u64) -> bool {
        match self {
            Self::Dense(dense) => dense.insert_hash(hash),
            Self::Sparse(sparse) => match sparse.insert_hash(hash) {
                Some(changed) => changed,
                None => self.promote(hash),
            },
        }
    }

    /// Inserts a hash that a sparse sketch has no room for.
    #[cold]
    fn promote(&mut self, hash: u64) -> bool {
        let dense = self.make_dense();
        dense.insert(Slot::of_hash(hash, dense.config.precision));
        // This insert is known to be a change, so counting it as a martingale step would add bias.
        dense.set_martingale(dense.martingale().map(|_| dense.ordinary_estimate()));
        true
    }

    #[inline]
    pub(crate) fn insert_many(&mut self, mut hashes: impl Iterator<Item = u64>) -> bool {
        let mut changed = false;
        loop {
            if let Self::Dense(dense) = self {
                return dense.insert_hashes(hashes) | changed;
            }
            let Some(hash) = hashes.next() else { return changed };
            changed |= self.insert(hash);
        }
    }

    /// The dense registers, after promotion if they were sparse. A martingale starts from the
    /// ordinary estimate, which is as good while few registers are used.
    pub(crate) fn make_dense(&mut self) -> &mut Dense {
        if let Self::Sparse(sparse) = &*self {
            let config = self.config();
            let mut dense;
            // UltraLogLog's summary is slow to keep current, so for many slots it is made afresh.
            if config.is_ultra() && sparse.len() >= config.precision.registers() / CELLS_PER_WRITE {
                dense = Box::new(Dense::from_cells(self.to_cells(), config));
            } else {
                dense = Box::new(Dense::new(config));
                dense.merge_sparse(sparse);
            }
            if self.estimator() == Estimator::Martingale {
                dense.set_martingale(Some(dense.ordinary_estimate()));
            }
            *self = Self::Dense(dense);
        }
        match self {
            Self::Dense(dense) => dense,
            Self::Sparse(_) => unreachable!("the registers were just made dense"),
        }
    }

    pub(crate) fn set_config(&mut self, config: Config) -> Result<(), Error> {
        if config != self.config() {
            let mut converted = Self::new(config);
            converted.merge(&[self])?;
            *self = match converted.is_empty() {
                true => Self::new(config),
                false => Self::from_cells(converted.to_cells(), config, config.sparse_limit()),
            };
        }
        Ok(())
    }

    /// A sparse list has no spare room beyond its allocation's size class, so only a dense sketch
    /// can shrink.
    pub(crate) fn shrink_to_fit(&mut self) {
        if matches!(self, Self::Dense(_)) && self.estimator() == Estimator::Ordinary {
            let config = self.config();
            let rebuilt = Self::from_cells(self.to_cells(), config, config.sparse_limit());
            if rebuilt.heap_bytes() < self.heap_bytes() {
                *self = rebuilt;
            }
        }
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        if self.estimator() == Estimator::Martingale {
            if self.config().estimator != Estimator::Martingale {
                return Err("a martingale runs though the settings ask for none");
            }
            check_martingale(self.estimate(), self.is_empty())
                .map_err(|_| "the martingale contradicts the registers")?;
        }
        match self {
            Self::Sparse(_) if self.config().sparse_limit() == 0 => {
                Err("a sketch that is pinned dense is sparse")
            }
            Self::Sparse(sparse) => {
                sparse.check_invariants()?;
                let loaded = Self::from_slots(&sparse.to_vec(), sparse.settings());
                loaded.map(drop).map_err(|_| "a register has two slots")
            }
            Self::Dense(dense) => dense.check_invariants(),
        }
    }
}

impl PartialEq for Registers {
    fn eq(&self, other: &Self) -> bool {
        if !self.config().is_comparable(other.config()) {
            return false;
        }
        match (self, other) {
            (Self::Sparse(a), Self::Sparse(b)) => a.used_cells() == b.used_cells(),
            (Self::Dense(a), Self::Dense(b)) if self.encoding() == other.encoding() => {
                a.as_bytes() == b.as_bytes()
            }
            _ => self.to_cells() == other.to_cells(),
        }
    }
}

impl Hash for Registers {
    fn hash<S: Hasher>(&self, state: &mut S) {
        let config = self.config();
        (config.precision, config.is_ultra(), self.to_cells()).hash(state);
    }
}

/// The indexes of the registers in each block.
fn blocks(precision: Precision) -> impl Iterator<Item = Range<usize>> {
    let len = precision.registers().min(BLOCK);
    (0..precision.registers()).step_by(len).map(move |start| start..start + len)
}

/// Exactly the registers of a precision, from an iterator that may be endless.
pub(crate) fn collect_registers<T>(
    registers: impl Iterator<Item = T>,
    precision: Precision,
) -> Result<Vec<T>, Error> {
    let expected = precision.registers();
    let registers: Vec<T> = registers.take(expected + 1).collect();
    if registers.len() == expected { Ok(registers) } else { Err(Error::RegisterCount { expected }) }
}

/// Calls `visit` with the index and value of each cell that is not zero, in order.
#[inline]
pub(crate) fn for_each_used(cells: &[u8], mut visit: impl FnMut(usize, u8)) {
    const LOW: u64 = u64::from_ne_bytes([0x7f; 8]);
    for (group, cells) in cells.chunks(u64::BITS as usize).enumerate() {
        let used = cells.as_chunks().0.iter().rev().fold(0, |used, &word| {
            let word = u64::from_le_bytes(word);
            // The product gathers the top bit of each byte.
            let tops = (((word & LOW) + LOW) | word) & !LOW;
            used << 8 | tops.wrapping_mul(0x0002_0408_1020_4081) >> 56
        });
        set_bits(used).for_each(|at| visit(group * u64::BITS as usize + at, cells[at]));
    }
}
