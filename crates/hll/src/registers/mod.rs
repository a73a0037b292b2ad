//! The core of a sketch, with no hasher in it. This file picks the encoding.

pub(crate) mod dense;
mod floor;
pub(crate) mod sparse;
pub(crate) mod ultra;
mod union;

use alloc::boxed::Box;
use core::ops::Range;

use dense::Dense;
use sparse::Sparse;
pub(crate) use union::{common_config, estimate_union};

use crate::kernels::BLOCK;
use crate::{Config, Encoding, Precision};

/// A register and a rank: all that a sketch takes from a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub(crate) index: u32,
    pub(crate) rank: u8,
}

impl Slot {
    #[inline]
    pub(crate) fn new(index: usize, rank: u8) -> Self {
        Self { index: index as u32, rank }
    }

    #[inline]
    pub(crate) fn of_hash(hash: u64, precision: Precision) -> Self {
        let index = hash & (precision.registers() as u64 - 1);
        let rank = (hash ^ index).trailing_zeros() as u8 + 1 - precision.bits();
        Self { index: index as u32, rank }
    }

    /// A hash that has this slot at `precision`, and the slot of the original at any lower one.
    fn witness(self, precision: Precision) -> u64 {
        u64::from(self.index) | (1 << (self.rank - 1)) << precision.bits()
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.index as usize
    }
}

/// The indexes of the registers in each block.
fn blocks(precision: Precision) -> impl Iterator<Item = Range<usize>> {
    let len = precision.registers().min(BLOCK);
    (0..precision.registers()).step_by(len).map(move |start| start..start + len)
}

/// The dense form is boxed so that this takes two words: most sketches in a keyspace are small.
#[derive(Clone, Debug)]
pub(crate) enum Store {
    Sparse(Sparse),
    Dense(Box<Dense>),
}

#[derive(Clone, Debug)]
pub(crate) struct Registers {
    pub(crate) store: Store,
    pub(crate) config: Config,
}

impl Registers {
    pub(crate) fn new(config: Config) -> Self {
        let store = if config.sparse_limit() == 0 {
            Store::Dense(Box::new(Dense::new(config.dense_form, config.precision)))
        } else {
            Store::Sparse(Sparse::new(config.precision))
        };
        Self { store, config }
    }

    pub(crate) fn encoding(&self) -> Encoding {
        match self.store {
            Store::Sparse(_) => Encoding::Sparse,
            Store::Dense(_) => Encoding::Dense(self.config.dense_form),
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        match &self.store {
            Store::Sparse(sparse) => sparse.heap_bytes(),
            Store::Dense(dense) => size_of::<Dense>() + dense.heap_bytes(),
        }
    }

    #[inline]
    pub(crate) fn estimate(&self) -> f64 {
        match &self.store {
            Store::Sparse(sparse) => {
                sparse.tally(self.config.precision).estimate(self.config.precision)
            }
            Store::Dense(dense) => dense.estimate(),
        }
    }

    /// The highest rank that a register has met.
    pub(crate) fn rank(&self, index: usize) -> u8 {
        match &self.store {
            Store::Sparse(sparse) => sparse.find(index).rank,
            Store::Dense(dense) => dense.rank(index),
        }
    }

    #[inline]
    pub(crate) fn would_change(&self, hash: u64) -> bool {
        let slot = Slot::of_hash(hash, self.config.precision);
        match &self.store {
            Store::Sparse(sparse) => slot.rank > sparse.find(slot.index()).rank,
            Store::Dense(dense) => dense.would_change(slot),
        }
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, hash: u64) -> bool {
        match &mut self.store {
            Store::Dense(dense) => dense.insert_hash(hash),
            Store::Sparse(_) => self.insert_sparse(hash),
        }
    }

    /// Cold only so that the dense path, which is ten times shorter, runs straight through.
    #[cold]
    fn insert_sparse(&mut self, hash: u64) -> bool {
        let slot = Slot::of_hash(hash, self.config.precision);
        if let Store::Sparse(sparse) = &mut self.store {
            let place = sparse.find(slot.index());
            if slot.rank <= place.rank {
                return false;
            }
            let has_room = place.rank > 0 || sparse.len() < self.config.sparse_limit();
            if has_room && slot.rank <= Sparse::MAX_RANK {
                sparse.raise(place, slot);
                return true;
            }
        }
        self.make_dense().insert(slot)
    }

    #[inline]
    pub(crate) fn insert_many(&mut self, mut hashes: impl Iterator<Item = u64>) -> bool {
        let mut changed = false;
        loop {
            if let Store::Dense(dense) = &mut self.store {
                return dense.insert_hashes(hashes) | changed;
            }
            let Some(hash) = hashes.next() else { return changed };
            changed |= self.insert_sparse(hash);
        }
    }

    /// The dense registers, after promotion if they were sparse.
    pub(crate) fn make_dense(&mut self) -> &mut Dense {
        if let Store::Sparse(sparse) = &self.store {
            let mut dense = Box::new(Dense::new(self.config.dense_form, self.config.precision));
            sparse.slots().for_each(|slot| _ = dense.insert(slot));
            self.store = Store::Dense(dense);
        }
        match &mut self.store {
            Store::Dense(dense) => dense,
            Store::Sparse(_) => unreachable!("the registers were just made dense"),
        }
    }

    pub(crate) fn check_invariants(&self) -> Result<(), &'static str> {
        let Config { precision, dense_form, .. } = self.config;
        match &self.store {
            Store::Sparse(_) if self.config.sparse_limit() == 0 => {
                Err("a sketch that is pinned dense is sparse")
            }
            Store::Sparse(sparse) => sparse.check_invariants(precision),
            Store::Dense(dense) => dense.check_invariants(dense_form, precision),
        }
    }
}

impl PartialEq for Registers {
    fn eq(&self, other: &Self) -> bool {
        if !self.config.is_comparable(other.config) {
            return false;
        }
        match (&self.store, &other.store) {
            (Store::Sparse(a), Store::Sparse(b)) => a.slots().eq(b.slots()),
            (Store::Dense(a), Store::Dense(b)) if self.encoding() == other.encoding() => {
                a.as_bytes() == b.as_bytes()
            }
            _ => (0..self.config.precision.registers()).all(|at| self.rank(at) == other.rank(at)),
        }
    }
}
