//! How far a count may be from the truth.

use core::ops::RangeInclusive;

/// How often an interval should contain the true value.
///
/// ```
/// use hll::{Confidence, HyperLogLog};
///
/// let sketch: HyperLogLog = (0..10_000).map(|n| format!("user:{n}")).collect();
/// let [narrow, wide] = [Confidence::P90, Confidence::P999].map(|it| sketch.count_bounds(it));
/// assert!(wide.contains(&10_000) && wide.start() < narrow.start());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Confidence {
    /// 90 times in 100.
    P90,
    /// 95 times in 100.
    P95,
    /// 99 times in 100.
    P99,
    /// 999 times in 1,000.
    P999,
}

impl Confidence {
    /// How many standard errors on either side cover this much of a normal distribution.
    pub(crate) fn standard_errors(self) -> f64 {
        match self {
            Self::P90 => 1.645,
            Self::P95 => 1.960,
            Self::P99 => 2.576,
            Self::P999 => 3.291,
        }
    }

    /// The range around an estimate that has this relative standard error.
    pub(crate) fn bounds(self, estimate: f64, standard_error: f64) -> RangeInclusive<u64> {
        // The error is a factor: with few registers, overshoots are visibly the longer tail.
        let factor = libm::exp(self.standard_errors() * standard_error);
        (estimate / factor) as u64..=libm::ceil(estimate * factor) as u64
    }
}
