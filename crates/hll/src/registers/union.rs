//! Unions of registers in any mix of encodings and precisions.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use super::dense::Dense;
use super::{CELLS_PER_SPARSE_INSERT, CELLS_PER_WRITE, Registers, blocks};
use crate::estimators::Summary;
use crate::kernel::{Backend, Scratch};
use crate::overlap::Overlap;
use crate::slot::Slot;
use crate::{Config, Error, Estimator};

impl Registers {
    /// Merges in all of `sources`, or none of them.
    pub(crate) fn merge(&mut self, sources: &[&Self]) -> Result<(), Error> {
        let config = self.config();
        for source in sources {
            let (found, needed) = (source.config().precision, config.precision);
            if found < needed {
                return Err(Error::PrecisionTooLow { found, needed });
            }
            if config.is_ultra() && !source.config().is_ultra() {
                return Err(Error::NotUltra);
            }
        }
        self.merge_compatible(sources);
        Ok(())
    }

    /// Merges in sources whose precision and form have been checked.
    pub(crate) fn merge_compatible(&mut self, sources: &[&Self]) {
        if sources.is_empty() {
            return;
        }
        self.drop_martingale();
        if sources.iter().any(|source| matches!(source, Self::Dense(_))) {
            self.make_dense();
        }
        let (precision, mut slots, mut dense_sources) = (self.config().precision, 0, Vec::new());
        for source in sources {
            match source {
                _ if source.config().precision != precision => self.insert_slots_of(source),
                Self::Sparse(sparse) => slots += sparse.len(),
                Self::Dense(dense) => dense_sources.push(&**dense),
            }
        }
        if slots > 0 {
            self.merge_sparse(sources, slots);
        }
        if !dense_sources.is_empty() {
            self.make_dense().merge(&dense_sources);
        }
    }

    /// Merges in those of `sources` that are sparse and of this precision, which have `slots` slots
    /// in all.
    fn merge_sparse(&mut self, sources: &[&Self], slots: usize) {
        let config = self.config();
        let sources = sources.iter().filter_map(|&source| match source {
            Self::Sparse(sparse) if source.config().precision == config.precision => {
                Some((source, sparse))
            }
            _ => None,
        });
        let (cells_per_slot, limit) = match self {
            Self::Sparse(sparse) => {
                (CELLS_PER_SPARSE_INSERT, config.sparse_limit().max(sparse.len()))
            }
            Self::Dense(_) => (CELLS_PER_WRITE, 0),
        };
        if slots < config.precision.registers() / cells_per_slot {
            return sources.for_each(|(source, sparse)| match self {
                Self::Sparse(_) => self.insert_slots_of(source),
                Self::Dense(dense) => dense.merge_sparse(sparse),
            });
        }
        let mut cells = self.to_cells();
        sources.for_each(|(_, sparse)| sparse.raise_cells(&mut cells, config));
        *self = Self::from_cells(cells, config, limit);
    }

    /// Merges in registers of at least this precision, exactly as if their items had been inserted.
    fn insert_slots_of(&mut self, source: &Self) {
        let precision = source.config().precision;
        let insert = |slot: Slot| _ = self.insert(slot.representative_hash(precision));
        match source {
            Self::Sparse(sparse) => sparse.for_each(insert),
            Self::Dense(dense) => dense.for_each_slot(insert),
        }
    }

    /// The ordinary estimate that these registers give when reduced to `config`.
    fn estimate_as(&self, config: Config) -> f64 {
        if self.config().is_comparable(config) {
            return self.ordinary_estimate();
        }
        let mut reduced = Self::new(config);
        reduced.merge_compatible(&[self]);
        reduced.estimate()
    }

    fn folded_for(&self, config: Config) -> Cow<'_, Self> {
        if self.config().precision == config.precision {
            return Cow::Borrowed(self);
        }
        let mut folded = Self::new(config.with_sparse_limit(0));
        folded.insert_slots_of(self);
        Cow::Owned(folded)
    }
}

/// The most accurate settings into which all of `sources` can be merged.
fn common_config(sources: &[&Registers]) -> Config {
    let configs = || sources.iter().map(|source| source.config());
    let base = configs().min_by_key(|config| config.is_ultra()).unwrap_or_default();
    let precision = configs().map(Config::precision).fold(base.precision, Ord::min);
    base.with_precision(precision).with_estimator(Estimator::Ordinary)
}

/// Estimates the union. Dense sources are merged a block at a time, so their union is never stored.
pub(crate) fn estimate_union(sources: &[&Registers]) -> f64 {
    let config @ Config { precision, dense_form, .. } = common_config(sources);
    let sources: Vec<_> = sources.iter().map(|source| source.folded_for(config)).collect();
    let (mut of_sparse, mut dense) = (Vec::new(), Vec::with_capacity(sources.len()));
    for source in &sources {
        match &**source {
            Registers::Sparse(source) => {
                of_sparse.resize(precision.registers(), 0);
                source.raise_cells(&mut of_sparse, config);
            }
            Registers::Dense(source) => dense.push(&**source),
        }
    }

    let (backend, mut scratch) = (Backend::best(), Scratch::new());
    let mut summary = Summary::of_unused(dense_form, 0, precision);
    for block in blocks(precision) {
        let cells = of_sparse.get_mut(block.clone()).unwrap_or_else(|| {
            let cells = &mut scratch.0[..block.len()];
            cells.fill(0);
            cells
        });
        Dense::merge_blocks_into(&dense, &block, cells, dense_form, backend);
        summary.add_block(cells, precision, backend);
    }
    summary.estimate(precision)
}

pub(crate) fn overlap(both: [&Registers; 2]) -> Overlap {
    let config = common_config(&both);
    let each = both.map(|registers| registers.estimate_as(config));
    Overlap::new(each, estimate_union(&both), config.standard_error())
}
