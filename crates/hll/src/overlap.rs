//! What two sketches have in common, by inclusion and exclusion.

use core::ops::RangeInclusive;

use crate::Confidence;

/// A figure that may be small beside its error, and so comes with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    value: f64,
    standard_error: f64,
    ceiling: f64,
}

impl Estimate {
    /// The best guess.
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
        (self.value - margin).max(0.0)..=(self.value + margin).min(self.ceiling)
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
        // No sketch has met more than 2^64 hashes, even if it is saturated.
        let [left, right, union] = [left, right, union].map(|count| count.min(u64::MAX as f64));
        let shared = (left + right - union).clamp(0.0, left.min(right).min(union));
        Self { shared, union, relative_error }
    }

    pub(crate) fn intersection(self) -> Estimate {
        let standard_error = self.relative_error * self.union;
        Estimate { value: self.shared, standard_error, ceiling: f64::INFINITY }
    }

    pub(crate) fn jaccard(self) -> Estimate {
        let value = if self.union == 0.0 { 1.0 } else { self.shared / self.union };
        Estimate { value, standard_error: self.relative_error, ceiling: 1.0 }
    }
}
