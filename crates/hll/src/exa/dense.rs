//! Every ExaLogLog register, beside a running or a cached count.

use alloc::boxed::Box;
use alloc::vec;

use super::DEFAULT_PRECISION;
use super::register::{self, byte_len};
use crate::estimators::{Cache, Likelihood, check_martingale, martingale_step};
use crate::kernel::{Backend, ValueCounts};
use crate::slot::Slot;
use crate::{Estimator, Precision};

#[derive(Clone, Debug)]
pub(crate) struct Dense {
    bytes: Box<[u8]>,
    count: Count,
    pub(super) precision: Precision,
}

/// The inputs of the ordinary estimator are not kept current: they would add 4% to the default
/// sketch, and most of the cost to a merge.
#[derive(Clone, Debug)]
enum Count {
    Martingale {
        estimate: f64,
        /// The probability that a new item changes a register, times `2^64`. Certainty wraps to 0.
        change_chance: u64,
    },
    Ordinary(Cache),
}

impl Dense {
    pub(super) fn new(precision: Precision) -> Self {
        let bytes = vec![0; byte_len(precision.registers())].into();
        Self { bytes, count: Count::Ordinary(Cache::new()), precision }
    }

    /// Takes all the registers, each of them valid.
    pub(super) fn from_registers(registers: &[u32], precision: Precision) -> Self {
        let mut dense = Self::new(precision);
        register::pack(&mut dense.bytes, registers);
        dense
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    pub(super) fn register(&self, index: usize) -> u32 {
        register::read(&self.bytes, index)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bytes.iter().all(|&byte| byte == 0)
    }

    #[inline]
    pub(super) fn estimate(&self) -> f64 {
        match self.count {
            Count::Martingale { estimate, .. } => estimate,
            Count::Ordinary(ref cache) => {
                cache.get_or(|| self.likelihood().estimate_exa(self.precision))
            }
        }
    }

    fn likelihood(&self) -> Likelihood {
        let mut likelihood = Likelihood::NONE;
        for packed in self.bytes.chunks(byte_len(ValueCounts::CAPACITY)) {
            let mut value_counts = ValueCounts::new();
            Backend::best().count_exa_values(packed, &mut value_counts);
            likelihood.add_value_counts(&value_counts, register::index_bits(self.precision));
        }
        likelihood
    }

    pub(super) fn estimator(&self) -> Estimator {
        match self.count {
            Count::Martingale { .. } => Estimator::Martingale,
            Count::Ordinary(_) => Estimator::Ordinary,
        }
    }

    pub(super) fn start_martingale(&mut self, estimate: f64) {
        self.count =
            Count::Martingale { estimate, change_chance: self.likelihood().change_chance() };
    }

    /// Drops the martingale, and any cached count.
    #[inline]
    pub(super) fn forget_count(&mut self) {
        self.count = Count::Ordinary(Cache::new());
    }

    #[inline(always)]
    pub(super) fn would_change(&self, hash: u64) -> bool {
        let (index, value) = register::split(register::slot_of(hash, self.precision));
        register::would_change(self.register(index), value)
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, hash: u64) -> bool {
        // Only the default precision has this length, and knowing it makes the masks constants.
        if self.bytes.len() == byte_len(DEFAULT_PRECISION.registers()) {
            self.insert_at(hash, DEFAULT_PRECISION)
        } else {
            self.insert_at(hash, self.precision)
        }
    }

    #[inline(always)]
    fn insert_at(&mut self, hash: u64, precision: Precision) -> bool {
        let (index, value) = register::split(register::slot_of(hash, precision));
        let changes = register::would_change(self.register(index), value);
        if changes {
            self.write(index, value);
        }
        changes
    }

    /// Marked cold, so that the usual insert into a full sketch, which changes nothing, takes no
    /// jump.
    #[cold]
    fn write(&mut self, index: usize, value: u32) {
        let (old, precision) = (self.register(index), self.precision);
        match register::advance(old, value, precision) {
            Some((new, decrease)) => self.replace(index, new, decrease),
            None => self.write_and_recount(index, value),
        }
    }

    #[inline(never)]
    fn write_and_recount(&mut self, index: usize, value: u32) {
        let old = self.register(index);
        let new = register::observe(old, value);
        let [before, after] = [old, new].map(|it| register::change_chance(it, self.precision));
        self.replace(index, new, before - after);
    }

    /// Writes a register, which lowers the chance of a change by `decrease`.
    #[inline(always)]
    fn replace(&mut self, index: usize, new: u32, decrease: u64) {
        register::update(&mut self.bytes, index, |_| new);
        match &mut self.count {
            Count::Martingale { estimate, change_chance } => {
                *estimate += martingale_step(*change_chance);
                *change_chance = change_chance.wrapping_sub(decrease);
            }
            Count::Ordinary(cache) => *cache = Cache::new(),
        }
    }

    /// A function that inserts slots. With no count to keep current, that takes no branch.
    #[inline]
    pub(super) fn inserter(&mut self) -> impl FnMut(Slot) {
        self.forget_count();
        let bytes = &mut *self.bytes;
        move |slot| {
            let (index, value) = register::split(slot);
            register::update(bytes, index, |old| register::observe(old, value));
        }
    }

    /// Merges in the packed registers of sketches of the same precision.
    pub(super) fn merge(&mut self, sources: &[&[u8]]) {
        self.forget_count();
        Backend::best().join_exa(&mut self.bytes, sources);
    }

    pub(super) fn check_invariants(&self) -> Result<(), &'static str> {
        let registers = || (0..self.precision.registers()).map(|index| self.register(index));
        if !registers().all(|held| register::is_possible(held, self.precision)) {
            return Err("the dense registers are impossible");
        }
        let likelihood = self.likelihood();
        let each = registers().map(|held| register::change_chance(held, self.precision));
        if each.fold(0, u64::wrapping_add) != likelihood.change_chance() {
            return Err("the value counts do not match the registers");
        }
        let is_current = match self.count {
            Count::Martingale { estimate, change_chance } => {
                change_chance == likelihood.change_chance()
                    && check_martingale(estimate, self.is_empty()).is_ok()
            }
            Count::Ordinary(_) => self.estimate() == likelihood.estimate_exa(self.precision),
        };
        if is_current { Ok(()) } else { Err("the count does not match the registers") }
    }
}
