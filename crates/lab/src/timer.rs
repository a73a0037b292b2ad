//! Timing one operation.

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::output::format::time;
use crate::ranking::Interval;

/// The time of an operation, over several samples.
///
/// ```
/// let comparison = lab::Comparison::new().with_time_per_operation(std::time::Duration::ZERO);
/// let report = comparison.run(&lab::Items::from_iter(["a", "b"]))?;
/// let index = report.rows()[0].result.as_ref().unwrap().operation("index").unwrap();
/// assert!(index.low <= index.median && index.median <= index.high);
/// # Ok::<(), lab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Timing {
    /// What was done.
    pub operation: String,
    /// The lower quartile, in nanoseconds.
    pub low: f64,
    /// The median, in nanoseconds.
    pub median: f64,
    /// The upper quartile, in nanoseconds.
    pub high: f64,
    /// The number of samples. One alone has no spread.
    pub samples: usize,
}

impl Timing {
    /// Summarises at least one sample.
    pub(crate) fn new(operation: &str, mut samples: Vec<f64>) -> Self {
        samples.sort_by(f64::total_cmp);
        let last = samples.len() - 1;
        let [low, median, high] = [last / 4, last / 2, last - last / 4].map(|at| samples[at]);
        Self { operation: operation.to_owned(), low, median, high, samples: samples.len() }
    }

    pub(crate) fn interval(&self) -> Interval {
        Interval { low: self.low, middle: self.median, high: self.high }
    }

    /// The time for each of `units` units of work.
    pub(crate) fn per(self, units: usize) -> Self {
        let [low, median, high] =
            [self.low, self.median, self.high].map(|it| it / units.max(1) as f64);
        Self { low, median, high, ..self }
    }
}

/// The median, ± half the distance between the quartiles.
impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&time(self.median))?;
        if self.samples > 1 {
            write!(f, " ±{:.0}%", 50.0 * (self.high - self.low) / self.median.max(1e-6))?;
        }
        Ok(())
    }
}

/// Times the operations of one encoding. A comparison passes one to
/// [`Encoding::operate`](crate::Encoding::operate); that trait has a whole example.
///
/// ```
/// fn operate(sorted: &[u64], data: &[u64], timer: &mut lab::Timer) {
///     timer.time("contains", |at| sorted.binary_search(&data[at]).is_ok());
/// }
/// ```
#[derive(Debug)]
pub struct Timer {
    budget: Duration,
    seed: u64,
    len: usize,
    pub(crate) timings: Vec<Timing>,
}

impl Timer {
    const MIN_SAMPLES: usize = 3;
    const SAMPLES: u32 = 20;

    /// A timer for data of `len` values, which is not zero.
    pub(crate) fn new(budget: Duration, seed: u64, len: usize) -> Self {
        Self { budget, seed, len, timings: Vec::new() }
    }

    /// Runs `operation` many times, and records how long it takes.
    ///
    /// Its argument is the position of a random value of the data. Every encoding gets the same
    /// positions in the same order.
    pub fn time<T>(&mut self, name: &str, mut operation: impl FnMut(usize) -> T) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let mut sample = |calls: u64| {
            let start = Instant::now();
            for _ in 0..calls {
                black_box(black_box(&mut operation)(rng.random_range(0..self.len)));
            }
            start.elapsed()
        };

        // Finding how many calls make a sample also warms the caches.
        let mut calls = 1;
        while sample(calls) < self.budget / Self::SAMPLES / 2 {
            calls *= 2;
        }
        let (mut samples, mut spent) = (Vec::new(), Duration::ZERO);
        while samples.len() < Self::MIN_SAMPLES || spent < self.budget {
            let elapsed = sample(calls);
            samples.push(elapsed.as_secs_f64() * 1e9 / calls as f64);
            spent += elapsed;
        }
        self.timings.push(Timing::new(name, samples));
    }
}

#[cfg(test)]
mod tests {
    use super::Timing;

    #[test]
    fn a_timing_has_the_quartiles_of_its_samples() {
        let quartiles = |samples: &[f64]| {
            let Timing { low, median, high, .. } = Timing::new("", samples.to_vec());
            [low, median, high]
        };
        assert_eq!(quartiles(&[7.0]), [7.0; 3]);
        assert_eq!(quartiles(&[9.0, 1.0, 2.0]), [1.0, 2.0, 9.0]);
        assert_eq!(quartiles(&[5.0, 900.0, 3.0, 1.0, 4.0]), [3.0, 4.0, 5.0]);
    }
}
