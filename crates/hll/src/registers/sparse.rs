//! Registers as sparse slots: one for each used register, or for UltraLogLog one for each rank
//! that changed a register.

use alloc::vec::Vec;

use super::ultra;
use crate::estimators::{HarmonicSum, Likelihood};
use crate::slot::Slot;
use crate::sparse::{self, MAX_RANK};
use crate::{Config, Estimator, Precision};

pub(crate) type Sparse = sparse::Sparse<Settings>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub(crate) config: Config,
    /// That of `config`, until a merge.
    pub(crate) estimator: Estimator,
}

impl Settings {
    #[inline]
    pub(crate) fn new(config: Config) -> Self {
        Self { config, estimator: config.estimator }
    }
}

impl sparse::Settings for Settings {
    #[inline(always)]
    fn index_bits(self) -> u8 {
        self.config.precision.bits()
    }
}

impl Sparse {
    /// Says whether a register changed, or is `None` if the sketch must turn dense first.
    ///
    /// Marked cold, so that the dense path, which is ten times shorter, takes no jump.
    #[cold]
    pub(super) fn insert_hash(&mut self, hash: u64) -> Option<bool> {
        let config = self.settings().config;
        if config != Config::new() {
            return self.insert_with_other_settings(hash);
        }
        let (precision, limit) = (Precision::REDIS, Config::new().sparse_limit());
        self.try_insert::<true>(Slot::of_hash(hash, precision), precision.bits(), limit)
    }

    #[inline(never)]
    fn insert_with_other_settings(&mut self, hash: u64) -> Option<bool> {
        let config @ Config { precision, .. } = self.settings().config;
        let (slot, limit) = (Slot::of_hash(hash, precision), config.sparse_limit());
        if !config.is_ultra() {
            self.try_insert::<true>(slot, precision.bits(), limit)
        } else if self.would_change(slot) {
            self.try_insert::<false>(slot, precision.bits(), limit)
        } else {
            Some(false)
        }
    }

    pub(super) fn would_change(&self, slot: Slot) -> bool {
        let cell = self.cell(slot.index());
        if self.settings().config.is_ultra() {
            ultra::would_change(cell, slot.rank)
        } else {
            slot.rank > cell
        }
    }

    pub(super) fn cell(&self, index: usize) -> u8 {
        let place = self.find(index);
        if place.rank == 0 || !self.settings().config.is_ultra() {
            return place.rank;
        }
        (place.position..)
            .map_while(|position| self.get(position).filter(|slot| slot.index() == index))
            .fold(0, |cell, slot| ultra::observe(cell, slot.rank))
    }

    /// The index and cell of each used register, in order.
    pub(super) fn used_cells(&self) -> Vec<(u32, u8)> {
        let is_ultra = self.settings().config.is_ultra();
        let mut cells = Vec::with_capacity(self.len());
        self.for_each(|Slot { index, rank }| match cells.last_mut() {
            Some((last, cell)) if *last == index => *cell = ultra::observe(*cell, rank),
            _ => cells.push((index, if is_ultra { ultra::observe(0, rank) } else { rank })),
        });
        cells
    }

    /// Merges these registers into the cells of a sketch of the same precision.
    pub(crate) fn raise_cells(&self, cells: &mut [u8], into: Config) {
        if into.is_ultra() {
            self.for_each(|slot| {
                cells[slot.index()] = ultra::observe(cells[slot.index()], slot.rank)
            });
        } else {
            self.for_each(|slot| cells[slot.index()] = cells[slot.index()].max(slot.rank));
        }
    }

    /// Exactly the ordinary estimate of the same registers in dense form.
    pub(super) fn estimate(&self) -> f64 {
        let config @ Config { precision, .. } = self.settings().config;
        if !config.is_ultra() {
            let weight = self.weight() << (precision.rank_bits() - MAX_RANK);
            return HarmonicSum::new(precision.registers() - self.len(), weight)
                .estimate(precision);
        }
        let (cells, mut counts) = (self.used_cells(), [0u16; 4 * (MAX_RANK as usize + 1)]);
        cells.iter().for_each(|&(_, cell)| counts[usize::from(cell)] += 1);
        let mut likelihood = Likelihood::of_unused(precision.registers() - cells.len(), precision);
        for (cell, count) in (0..).zip(counts).filter(|&(_, count)| count > 0) {
            likelihood.add(cell, count.into(), precision);
        }
        likelihood.estimate_ultra(precision)
    }
}
