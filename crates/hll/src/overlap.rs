//! What two sketches have in common, by the inclusion-exclusion principle.

use core::ops::RangeInclusive;

use crate::Confidence;

/// An estimated intersection or Jaccard index, with its error, which may be larger than the value.
///
/// ```
/// use hll::{Confidence, HyperLogLog};
///
/// let monday: HyperLogLog = (0..10_000).map(|n| format!("user:{n}")).collect();
/// let tuesday: HyperLogLog = (5000..15_000).map(|n| format!("user:{n}")).collect();
/// let both = monday.intersection(&tuesday)?;
/// assert!(both.bounds(Confidence::P999).contains(&5000.0));
/// assert!((monday.jaccard(&tuesday)?.value() - 1.0 / 3.0).abs() < 0.03);
/// # Ok::<(), hll::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    value: f64,
    standard_error: f64,
    max: f64,
}

impl Estimate {
    /// The point estimate.
    pub fn value(self) -> f64 {
        self.value
    }

    /// An upper limit on the standard error, in the unit of the value.
    pub fn standard_error(self) -> f64 {
        self.standard_error
    }

    /// A range that contains the true value about as often as `confidence` says, or more often.
    /// If it starts at zero, the sketches do not show that the sets overlap at all.
    pub fn bounds(self, confidence: Confidence) -> RangeInclusive<f64> {
        let margin = confidence.standard_errors() * self.standard_error;
        (self.value - margin).max(0.0)..=(self.value + margin).min(self.max)
    }
}

pub(crate) struct Overlap {
    shared: f64,
    union: f64,
    relative_error: f64,
}

impl Overlap {
    /// The three errors largely cancel, but only if all three estimates are ordinary ones from the
    /// same kind of registers.
    pub(crate) fn new([left, right]: [f64; 2], union: f64, relative_error: f64) -> Self {
        // No sketch has seen more than 2^64 hashes, even if it is saturated.
        let [left, right, union] = [left, right, union].map(|count| count.min(u64::MAX as f64));
        let shared = (left + right - union).clamp(0.0, left.min(right).min(union));
        Self { shared, union, relative_error }
    }

    pub(crate) fn intersection(self) -> Estimate {
        let standard_error = self.relative_error * self.union;
        Estimate { value: self.shared, standard_error, max: f64::INFINITY }
    }

    pub(crate) fn jaccard(self) -> Estimate {
        let value = if self.union == 0.0 { 1.0 } else { self.shared / self.union };
        Estimate { value, standard_error: self.relative_error, max: 1.0 }
    }
}
