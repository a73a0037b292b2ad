//! The maximum-likelihood estimator for UltraLogLog and ExaLogLog (Ertl, arXiv:2308.16862 and
//! arXiv:2402.13726).
//!
//! With `x` items a register, a register sees rank `k` with probability `1 - exp(-x ρ(k))`, where
//! `ρ(k)` is the share of hashes with that rank. A register records some ranks as seen and others
//! as missed, so the log-likelihood of a whole sketch is
//!
//! ```text
//! Σ seen[k] ln(1 - exp(-x ρ(k)))  -  x missed
//! ```
//!
//! An ExaLogLog register has four values of each rank, and so counts as four registers here.

use crate::Precision;
use crate::kernel::ValueCounts;
use crate::registers::ultra;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Likelihood {
    /// How many registers are known to have seen each rank. The highest possible rank is as likely
    /// as the one below, and is counted with it.
    seen: [i32; 64],
    /// The sum of `ρ` over the ranks known to have been missed, in units of `2^-rank_bits`.
    missed: i128,
}

impl Likelihood {
    /// The statistics of no registers at all.
    pub(crate) const NONE: Self = Self { seen: [0; 64], missed: 0 };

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

    /// Adds `count` UltraLogLog registers that hold `cell`.
    pub(crate) fn add(&mut self, cell: u8, count: i32, precision: Precision) {
        let bits = precision.rank_bits();
        let share = |rank: u8| (1u64 << bits) >> rank;
        let top = ultra::top_rank(cell);
        // All the ranks above the top one are together as likely as it is.
        let mut missed = share(top);
        for rank in top.saturating_sub(2).max(1)..top + 1 {
            let seen = ultra::has_seen(cell, rank);
            self.seen[usize::from(rank.min(bits))] += count * i32::from(seen);
            missed += share(rank) * u64::from(!seen);
        }
        self.missed += i128::from(count) * i128::from(missed);
    }

    /// Adds ExaLogLog registers whose slots have `index_bits`.
    pub(crate) fn add_value_counts(&mut self, value_counts: &ValueCounts, index_bits: u8) {
        let bits = usize::from(64 - index_bits);
        for (top, row) in value_counts.rows.iter().enumerate().filter(|(_, row)| **row != [0; 8]) {
            // Count every value that the history covers as missed, then subtract those that were
            // seen.
            let lowest = top.saturating_sub(5).max(1);
            self.missed += i128::from(row[ValueCounts::REGISTERS]) << (2 + bits + 1 - lowest);
            if top > 5 {
                self.missed -= i128::from(row[ValueCounts::FORGOTTEN]) << (bits - lowest);
            }
            for (rank, column) in (lowest..top + 1).rev().zip(ValueCounts::SEEN) {
                self.seen[rank.min(bits)] += i32::from(row[column]);
                self.missed -= i128::from(row[column]) << (bits - rank.min(bits));
            }
        }
    }

    /// The probability that a new item changes a register, times `2^64`. Certainty wraps to 0.
    #[inline]
    pub(crate) fn change_chance(&self) -> u64 {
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

    /// Solves `Σ seen[k] h(x ρ(k)) = x missed`, where `h(t) = t / (exp(t) - 1)`, for `x`.
    ///
    /// The difference of the two sides is convex and falls, so Newton's method climbs from zero
    /// to the root without passing it.
    fn items_per_index(&self, index_bits: u8) -> f64 {
        const TOLERANCE: f64 = 1e-4;

        let is_seen = |&count: &i32| count > 0;
        let (Some(lowest), Some(highest)) =
            (self.seen.iter().position(is_seen), self.seen.iter().rposition(is_seen))
        else {
            return 0.0;
        };
        if self.missed == 0 {
            return f64::INFINITY;
        }
        let missed = libm::scalbn(self.missed as f64, i32::from(index_bits) - 64);
        let rarest = libm::scalbn(1.0, -(highest as i32));
        let rarest_first = || self.seen[lowest..=highest].iter().rev().map(|&seen| f64::from(seen));

        // The first step, from zero, where `h` is 1 and its slope is -1/2.
        let (mut value, mut slope, mut share) = (0.0, missed, rarest);
        for seen in rarest_first() {
            (value, slope, share) = (value + seen, slope + seen * share / 2.0, share * 2.0);
        }
        let mut x = value / slope;

        loop {
            // Here `slope` is the fall for a relative change of `x`. From one rank to the next `t`
            // doubles, so one exponential serves them all.
            let (mut value, mut slope) = (-x * missed, x * missed);
            let mut t = x * rarest;
            let mut grown = libm::expm1(t);
            for seen in rarest_first() {
                let h = t / grown;
                value += seen * h;
                slope += seen * h * (t + h - 1.0);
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
