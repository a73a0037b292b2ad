//! Ertl's estimator for HyperLogLog (arXiv:1702.01284), which Redis also uses.
//!
//! The paper works from a histogram of ranks, but only three numbers matter: the harmonic sum, and
//! the counts of unused and of saturated registers. They are integers, so they never drift and do
//! not depend on the order of inserts.

use core::f64::consts::LN_2;

use crate::Precision;
use crate::kernel::{Backend, WINDOW};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HarmonicSum {
    /// Registers at zero.
    unused: u32,
    /// Registers at the highest possible rank.
    saturated: u32,
    /// The sum of `2^(rank_bits - rank)` over all others: at most `2^63`.
    weight: u64,
}

impl HarmonicSum {
    #[inline]
    pub(crate) const fn new(unused: usize, weight: u64) -> Self {
        Self { unused: unused as u32, saturated: 0, weight }
    }

    /// Notes that a register rose from `old` to `new`.
    #[inline]
    pub(crate) fn replace(&mut self, old: u8, new: u8, precision: Precision) {
        self.replace_unsaturated(old, new, precision);
        self.saturated += u32::from(new == precision.max_rank());
    }

    /// Notes that a used register stayed as it was, or that one rose short of the highest rank.
    #[inline(always)]
    pub(crate) fn replace_unsaturated(&mut self, old: u8, new: u8, precision: Precision) {
        // The shift leaves nothing of a saturated register, and the mask nothing of an unused one.
        let whole = 1u64 << precision.rank_bits();
        self.weight = self.weight - ((whole >> old) & (whole - 1)) + (whole >> new);
        self.unused -= u32::from(old == 0);
    }

    /// The probability that a new item changes a register, times `2^64`. Certainty wraps to 0.
    #[inline]
    pub(crate) fn change_chance(&self, precision: Precision) -> u64 {
        self.weight.wrapping_add(u64::from(self.unused) << precision.rank_bits())
    }

    /// Adds a further block of registers, none of them above the highest possible rank.
    pub(crate) fn add_block(&mut self, cells: &[u8], precision: Precision, backend: Backend) {
        let (lowest, highest) = backend.min_max(cells);
        let count = |rank, present| if present { backend.count(cells, rank) } else { 0 };
        let saturated = count(precision.max_rank(), highest == precision.max_rank());
        self.unused += count(0, lowest == 0);
        self.saturated += saturated;

        // Ranks cluster, so one window nearly always covers a block. Sums have `WINDOW` bits
        // after the point here, since a window may reach past the highest rank.
        let mut weight = 0u128;
        for base in (lowest.max(1)..highest + 1).step_by(WINDOW.into()) {
            weight += u128::from(backend.sum_weights(cells, base)) << (precision.max_rank() - base);
        }
        weight -= u128::from(saturated) << (WINDOW - 1);
        self.weight += (weight >> WINDOW) as u64;
    }

    /// At Redis's precision this rounds wherever Redis rounds, to reach the same integer.
    #[inline]
    pub(crate) fn estimate(&self, precision: Precision) -> f64 {
        let bits = i32::from(precision.bits());
        let registers = power_of_two(bits);
        let share = |count: u32| f64::from(count) * power_of_two(-bits);

        let mut sum = self.weight as f64;
        if self.saturated > 0 {
            sum += registers * tau(1.0 - share(self.saturated));
        }
        sum *= power_of_two(bits - 64);
        if self.unused > 0 {
            sum += registers * sigma(share(self.unused));
        }
        if precision < Precision::REDIS {
            // The constant below is the limit for many registers. With `m` of them it overshoots
            // by 0.5 / m while most are unused, and by 1.079 / m once none is: 7% for 16.
            sum *= 1.0 + (1.079 - 0.579 * share(self.unused)) * power_of_two(-bits);
        }
        0.5 / LN_2 * registers * registers / sum
    }
}

#[inline]
pub(super) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// `x + Σ 2^(k-1) x^(2^k)`: what the unused registers would add to the sum if ranks could go below
/// zero.
#[inline]
fn sigma(x: f64) -> f64 {
    if x == 1.0 {
        return f64::INFINITY;
    }
    let (mut sum, mut power, mut factor) = (x, x, 1.0);
    loop {
        power *= power;
        let next = sum + power * factor;
        if next == sum {
            return sum;
        }
        (sum, factor) = (next, factor + factor);
    }
}

/// `(1 - x - Σ 2^-k (1 - x^(2^-k))²) / 3`: what the saturated registers would add to the sum if
/// ranks had no upper limit.
#[cold]
fn tau(x: f64) -> f64 {
    if x == 0.0 {
        return 0.0;
    }
    let (mut sum, mut root, mut factor) = (1.0 - x, x, 0.5);
    loop {
        root = libm::sqrt(root);
        let next = sum - (1.0 - root) * (1.0 - root) * factor;
        if next == sum {
            return sum / 3.0;
        }
        (sum, factor) = (next, factor * 0.5);
    }
}
