//! The maximum-likelihood estimator for UltraLogLog and ExaLogLog (Ertl, arXiv:2308.16862 and
//! arXiv:2402.13726).
//!
//! With `x` items a register, a register meets rank `k` with probability `1 - exp(-x ρ(k))`, where
//! `ρ(k)` is the share of hashes with that rank. A cell says of some ranks that they were met and
//! of others that they were not, so the log-likelihood of a whole sketch is
//!
//! ```text
//! Σ met[k] ln(1 - exp(-x ρ(k)))  -  x missed
//! ```
//!
//! An ExaLogLog register has four values of each rank, and so counts as four registers here.

use crate::Precision;
use crate::kernel::Census;
use crate::registers::ultra;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Evidence {
    /// How many registers are known to have met each rank. The highest possible rank is as likely
    /// as the one below, and is counted with it.
    met: [i32; 64],
    /// The sum of `ρ` over the ranks known to have been missed, in units of `2^-rank_bits`.
    missed: i128,
}

impl Evidence {
    /// The evidence of no registers at all.
    pub(crate) const NONE: Self = Self { met: [0; 64], missed: 0 };

    pub(crate) fn of_unused(count: usize, precision: Precision) -> Self {
        Self { missed: (count as i128) << precision.rank_bits(), ..Self::NONE }
    }

    pub(crate) fn replace(&mut self, old: u8, new: u8, precision: Precision) {
        self.add(old, -1, precision);
        self.add(new, 1, precision);
    }

    pub(crate) fn add_block(&mut self, cells: &[u8], precision: Precision) {
        // Neighbours are often equal, and with one table each would wait for the other's store.
        let mut histograms = [[0u16; 256]; 4];
        for cells in cells.as_chunks::<4>().0 {
            for (histogram, &cell) in histograms.iter_mut().zip(cells) {
                histogram[usize::from(cell)] += 1;
            }
        }
        for cell in 0..=u8::MAX {
            let count: u16 = histograms.iter().map(|histogram| histogram[usize::from(cell)]).sum();
            if count > 0 {
                self.add(cell, count.into(), precision);
            }
        }
    }

    /// Takes in `count` UltraLogLog registers that hold `cell`.
    pub(crate) fn add(&mut self, cell: u8, count: i32, precision: Precision) {
        let bits = precision.rank_bits();
        let share = |rank: u8| (1u64 << bits) >> rank;
        let top = ultra::top_rank(cell);
        // All the ranks above the top one are together as likely as it is.
        let mut missed = share(top);
        for rank in top.saturating_sub(2).max(1)..top + 1 {
            let met = ultra::has_met(cell, rank);
            self.met[usize::from(rank.min(bits))] += count * i32::from(met);
            missed += share(rank) * u64::from(!met);
        }
        self.missed += i128::from(count) * i128::from(missed);
    }

    /// Takes in ExaLogLog registers whose slots have `index_bits`.
    pub(crate) fn add_census(&mut self, census: &Census, index_bits: u8) {
        let bits = usize::from(64 - index_bits);
        for (top, row) in census.rows.iter().enumerate().filter(|(_, row)| **row != [0; 8]) {
            // Start from all values of the ranks that the history reaches, and take away.
            let lowest = top.saturating_sub(5).max(1);
            self.missed += i128::from(row[Census::REGISTERS]) << (2 + bits + 1 - lowest);
            if top > 5 {
                self.missed -= i128::from(row[Census::FORGOTTEN]) << (bits - lowest);
            }
            for (rank, column) in (lowest..top + 1).rev().zip(Census::MET) {
                self.met[rank.min(bits)] += i32::from(row[column]);
                self.missed -= i128::from(row[column]) << (bits - rank.min(bits));
            }
        }
    }

    /// How many of all hashes would change a register, modulo `2^64`.
    #[inline]
    pub(crate) fn unseen(&self) -> u64 {
        self.missed as u64
    }

    pub(crate) fn estimate_ultra(&self, precision: Precision) -> f64 {
        /// The estimator overshoots by this much divided by the number of registers.
        const BIAS: f64 = 0.4815;
        let registers = precision.registers() as f64;
        self.items_per_index(precision.bits()) * registers / (1.0 + BIAS / registers)
    }

    pub(crate) fn estimate_exa(&self, precision: Precision) -> f64 {
        /// The same for 20 values of history, at four values a rank.
        const BIAS: f64 = 0.1055;
        let registers = precision.registers() as f64;
        self.items_per_index(precision.bits() + 2) * 4.0 * registers / (1.0 + BIAS / registers)
    }

    /// Solves `Σ met[k] h(x ρ(k)) = x missed`, where `h(t) = t / (exp(t) - 1)`, for `x`.
    ///
    /// The difference of the two sides is convex and falls, so Newton's method climbs from zero
    /// to the root without passing it.
    fn items_per_index(&self, index_bits: u8) -> f64 {
        const TOLERANCE: f64 = 1e-4;

        let is_met = |&count: &i32| count > 0;
        let (Some(lowest), Some(highest)) =
            (self.met.iter().position(is_met), self.met.iter().rposition(is_met))
        else {
            return 0.0;
        };
        if self.missed == 0 {
            return f64::INFINITY;
        }
        let missed = libm::scalbn(self.missed as f64, i32::from(index_bits) - 64);
        let rarest = libm::scalbn(1.0, -(highest as i32));
        let rarest_first = || self.met[lowest..=highest].iter().rev().map(|&met| f64::from(met));

        // The first step, from zero, where `h` is 1 and its slope is -1/2.
        let (mut value, mut slope, mut share) = (0.0, missed, rarest);
        for met in rarest_first() {
            (value, slope, share) = (value + met, slope + met * share / 2.0, share * 2.0);
        }
        let mut x = value / slope;

        loop {
            // Here `slope` is the fall for a relative change of `x`. From one rank to the next `t`
            // doubles, so one exponential serves them all.
            let (mut value, mut slope) = (-x * missed, x * missed);
            let mut t = x * rarest;
            let mut grown = libm::expm1(t);
            for met in rarest_first() {
                let h = t / grown;
                value += met * h;
                slope += met * h * (t + h - 1.0);
                (t, grown) = (t * 2.0, grown * (grown + 2.0));
            }
            let step = value / slope;
            x += x * step;
            // Convergence is quadratic: what is left is about the square of the last step.
            if step < TOLERANCE {
                return x;
            }
        }
    }
}
