//! One sketch, from its first hash to its last.
//!
//! A trial inserts its first hashes one by one. After that nearly every hash would change nothing,
//! so it draws instead when each index first meets each rank, and inserts only those hashes, in the
//! order of their times.

use std::ops::RangeInclusive;

use hll::{Confidence, DataSketchesHll, ExaLogLog, HyperLogLog};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt};

use crate::heap;

/// The hashes that are inserted one by one, for each index. The error is constant from there on.
const ONE_BY_ONE: u64 = 32;
/// Saving takes far longer than counting, and its size hardly varies.
const SAVED_TRIALS: usize = 8;

/// A sketch with the martingale estimator.
pub(super) trait Sketch: Clone {
    /// The bits of a hash's index, beyond the precision.
    const EXTRA_BITS: u8 = 0;
    /// For a sketch that cannot be given hashes directly, how many items it is given one by one.
    const MOST_ITEMS: Option<u64> = None;

    fn add(&mut self, random: u64);
    /// A hash with this index and rank, if it would change the sketch.
    fn changing_hash(&self, index: u64, rank: u8) -> Option<u64>;
    fn read(&self) -> (f64, RangeInclusive<u64>);
    /// A copy that has the ordinary estimator.
    fn merged(&self) -> Self;
    fn standard_error(&self) -> f64;
    fn claimed_bytes(&self) -> usize;
    fn saved_bytes(&self) -> usize;
}

macro_rules! shared_methods {
    () => {
        fn read(&self) -> (f64, RangeInclusive<u64>) {
            (self.estimate(), self.count_bounds(Confidence::P95))
        }
        fn merged(&self) -> Self {
            self.fold(self.precision()).expect("the precision is its own")
        }
        fn standard_error(&self) -> f64 {
            self.standard_error()
        }
        fn claimed_bytes(&self) -> usize {
            self.heap_bytes()
        }
        fn saved_bytes(&self) -> usize {
            self.to_compact_bytes().len()
        }
    };
}

impl Sketch for HyperLogLog {
    shared_methods!();
    fn add(&mut self, random: u64) {
        self.insert_hash(random);
    }
    fn changing_hash(&self, index: u64, rank: u8) -> Option<u64> {
        let hash = index | 1 << (self.precision().bits() + rank - 1);
        self.would_change_hash(hash).then_some(hash)
    }
}

impl Sketch for ExaLogLog {
    const EXTRA_BITS: u8 = 2;
    shared_methods!();
    fn add(&mut self, random: u64) {
        self.insert_hash(random);
    }
    fn changing_hash(&self, index: u64, rank: u8) -> Option<u64> {
        let hash = index | 1 << (64 - rank);
        self.would_change_hash(hash).then_some(hash)
    }
}

impl Sketch for DataSketchesHll {
    const MOST_ITEMS: Option<u64> = Some(100_000);
    shared_methods!();
    fn add(&mut self, random: u64) {
        self.insert_i64(random.cast_signed());
    }
    fn changing_hash(&self, _: u64, _: u8) -> Option<u64> {
        None
    }
}

/// Sums over the trials, for one estimator at one cardinality.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    /// Of the relative error, its square, and its fourth power.
    pub(super) moments: [f64; 3],
    pub(super) within_bounds: usize,
    pub(super) bytes: usize,
    pub(super) saved_bytes: usize,
    pub(super) saved_trials: usize,
    /// The standard error that the sketch claims.
    pub(super) standard_error: f64,
}

impl Sums {
    fn record(&mut self, sketch: &impl Sketch, truth: u64) {
        let (estimate, bounds) = sketch.read();
        let error = estimate / truth as f64 - 1.0;
        for (sum, power) in self.moments.iter_mut().zip([1, 2, 4]) {
            *sum += error.powi(power);
        }
        self.within_bounds += usize::from(bounds.contains(&truth));
        self.bytes += size_of_val(sketch);
        self.standard_error = sketch.standard_error();
        if self.saved_trials < SAVED_TRIALS {
            self.saved_bytes += sketch.saved_bytes();
            self.saved_trials += 1;
        }
    }
}

/// Runs one trial, and adds it to the sums of the ordinary and the martingale estimator at each of
/// the rising cardinalities.
pub(super) fn run<S: Sketch>(
    empty: &S,
    precision: u8,
    checkpoints: &mut [(u64, [Sums; 2])],
    rng: &mut Xoshiro256PlusPlus,
) {
    let index_bits = precision + S::EXTRA_BITS;
    let one_by_one = S::MOST_ITEMS.unwrap_or(ONE_BY_ONE << index_bits);
    let last = checkpoints.last().map_or(0, |checkpoint| checkpoint.0);
    let (mut sketch, mut allocated) = heap::growth(|| empty.clone());
    let (mut inserted, mut arrivals) = (0, None);
    for (count, [ordinary, martingale]) in checkpoints {
        let direct = std::mem::replace(&mut inserted, *count)..one_by_one.min(*count);
        allocated += heap::growth(|| direct.for_each(|_| sketch.add(rng.next_u64()))).1;
        if let Some(time @ 1..) = count.checked_sub(one_by_one) {
            let arrivals =
                arrivals.get_or_insert_with(|| draw_arrivals(&sketch, index_bits, last, rng));
            let due = std::iter::from_fn(|| arrivals.pop_if(|(at, _)| *at < time));
            allocated += heap::growth(|| due.for_each(|(_, hash)| sketch.add(hash))).1;
        }
        martingale.record(&sketch, *count);
        martingale.bytes +=
            if heap::is_metered() { allocated.unsigned_abs() } else { sketch.claimed_bytes() };
        let merged = sketch.merged();
        ordinary.record(&merged, *count);
        ordinary.bytes += heap::freed(merged.claimed_bytes(), || drop(merged));
    }
}

/// When, in hashes from now and before `horizon`, each hash that could change the sketch first
/// arrives: latest first.
fn draw_arrivals(
    sketch: &impl Sketch,
    index_bits: u8,
    horizon: u64,
    rng: &mut Xoshiro256PlusPlus,
) -> Vec<(u64, u64)> {
    let mut arrivals = Vec::new();
    // Among 10^9 hashes, a rarer rank would arrive in fewer than one trial in a thousand.
    for rank in 1..=40 {
        let chance = 0.5f64.powi(i32::from(index_bits + rank));
        let in_time = -(-chance * horizon as f64).exp_m1();
        for index in 0..1 << index_bits {
            let draw: f64 = rng.random();
            if draw < in_time
                && let Some(hash) = sketch.changing_hash(index, rank)
            {
                arrivals.push(((-(-draw).ln_1p() / chance) as u64, hash));
            }
        }
    }
    arrivals.sort_unstable_by_key(|&(time, _)| !time);
    arrivals
}
