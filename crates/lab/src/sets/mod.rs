//! A collection of integer sets, measured as in the Roaring papers.

mod collection;
mod encoding;
mod report;

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

pub use collection::IntegerSets;
pub use encoding::{SetEncoding, SetOp};
pub use report::{SetsMeasured, SetsReport, SetsRow};

use crate::encodings::{Bitmap, Roaring, SortedArray};
use crate::output::format;
use crate::settings::{Settings, setting_methods};
use crate::{Error, Provenance, Timing, Unsuitable, heap};

const LOOKUPS: usize = 1 << 16;
/// How often each encoding has its turn at being timed.
const LAPS: u32 = 5;

/// Encodings of integer sets, ready to be measured on a collection.
///
/// ```
/// let sets = lab::IntegerSets::from_iter([0..1000, 500..3000]);
/// let report = lab::SetsStudy::new().without_timing().run(&sets)?;
/// let array = report.rows().last().unwrap().result.as_ref().unwrap();
/// assert_eq!(array.saved_bits_per_value, 32.0);
/// # Ok::<(), lab::Error>(())
/// ```
pub struct SetsStudy {
    encodings: Vec<Box<dyn Measure>>,
    max_memory: u64,
    settings: Settings,
}

impl SetsStudy {
    /// Redwork's dense, sparse and automatic bitmaps, `roaring`, and a sorted array.
    pub fn new() -> Self {
        let ours = Self::empty().with(Bitmap::DENSE).with(Bitmap::SPARSE).with(Bitmap::AUTOMATIC);
        ours.with(Roaring).with(SortedArray)
    }

    /// No encodings yet.
    pub fn empty() -> Self {
        let settings = Settings::new(Some(Duration::from_millis(100)));
        Self { encodings: Vec::new(), max_memory: 1 << 30, settings }
    }

    /// Adds an encoding.
    #[must_use]
    pub fn with(mut self, encoding: impl SetEncoding + 'static) -> Self {
        self.encodings.push(Box::new(encoding));
        self
    }

    setting_methods!("values", timed);

    /// Sets how long each operation is timed for, if five passes take less. The default is 100 ms.
    #[must_use]
    pub fn with_time_per_operation(mut self, time: Duration) -> Self {
        self.settings.budget = Some(time);
        self
    }

    /// Leaves out an encoding that is sure to need more bytes than this, 1 GiB by default, or more
    /// than the machine has free.
    #[must_use]
    pub fn with_max_memory(self, max_memory: u64) -> Self {
        Self { max_memory, ..self }
    }

    /// Measures each encoding, holding one at a time.
    ///
    /// # Errors
    ///
    /// [`Error::Empty`], [`Error::NothingSuits`], or [`Error::Disagreement`] if an encoding holds
    /// other values, or gives other results, than a sorted array.
    pub fn run(&self, data: &IntegerSets) -> Result<SetsReport, Error> {
        if data.values() == 0 {
            return Err(Error::Empty);
        }
        let lookups = lookups(data, self.settings.seed);
        let work = Work { data, lookups: &lookups, settings: &self.settings };
        let expected = work.answers(&SortedArray, data.sets());
        let mut rows = Vec::new();
        for encoding in &self.encodings {
            let name = encoding.name();
            (self.settings.progress)(&name, data.values());
            let result = match self.check_room(encoding.least_bytes(data)) {
                Ok(()) => Ok(encoding
                    .measure(&work, &expected)
                    .ok_or_else(|| Error::Disagreement(name.clone(), "the input".to_owned()))?),
                Err(reason) => Err(reason),
            };
            rows.push(SetsRow { encoding: name, result });
        }
        if rows.iter().all(|row| row.result.is_err()) {
            return Err(Error::NothingSuits);
        }
        if let Some(budget) = self.settings.budget {
            self.time(&work, budget / LAPS, &mut rows);
        }
        Ok(SetsReport {
            rows,
            origin: data.origin.clone(),
            sets: data.sets().len(),
            values: data.values(),
            highest: data.highest(),
            results: expected.sizes,
            provenance: Provenance::new(self.settings.seed),
        })
    }

    /// The encodings take turns, so that the machine's drift shows as spread and not as a difference.
    fn time(&self, work: &Work<'_>, budget: Duration, rows: &mut [SetsRow]) {
        let mut laps = vec![Vec::new(); rows.len()];
        for lap in 1..=LAPS {
            (self.settings.progress)(&format!("lap {lap} of {LAPS}"), work.data.values());
            for at in (0..rows.len()).filter(|&at| rows[at].result.is_ok()) {
                laps[at].push(self.encodings[at].lap(work, budget));
            }
        }
        for (row, laps) in rows.iter_mut().zip(laps) {
            let Ok(measured) = &mut row.result else { continue };
            let samples = |at: usize| laps.iter().map(|lap| lap[at].1).collect();
            let operations = laps[0].iter().enumerate();
            measured.operations =
                operations.map(|(at, (name, _))| Timing::new(name, samples(at))).collect();
        }
    }

    fn check_room(&self, needed: u64) -> Result<(), Unsuitable> {
        let system = System::new_with_specifics(
            RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
        );
        // A control group counts the page cache as used, so only its total says anything.
        let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
        let free = Some(system.available_memory().min(limit)).filter(|&bytes| bytes > 0);
        let size = |bytes| format::bytes(usize::try_from(bytes).unwrap_or(usize::MAX));
        let reason = match free {
            _ if needed > self.max_memory => format!("the limit is {}", size(self.max_memory)),
            // Results need room too.
            Some(free) if needed > free / 3 * 2 => format!("{} are free", size(free)),
            _ => return Ok(()),
        };
        Err(Unsuitable::new(format!("it would take {} of memory, and {reason}", size(needed))))
    }
}

impl Default for SetsStudy {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for SetsStudy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.encodings.iter().map(|encoding| encoding.name())).finish()
    }
}

/// Which set to ask for which value. Half of the values are members, and half fall anywhere.
fn lookups(data: &IntegerSets, seed: u64) -> Vec<(usize, u32)> {
    let (mut rng, highest) = (Xoshiro256PlusPlus::seed_from_u64(seed), data.highest());
    let lookup = |_| {
        let set = rng.random_range(0..data.sets().len());
        let member = data.sets()[set].choose(&mut rng).copied().filter(|_| rng.random());
        (set, member.unwrap_or_else(|| rng.random_range(0..=highest)))
    };
    (0..LOOKUPS).map(lookup).collect()
}

/// What every encoding is given to do.
struct Work<'a> {
    data: &'a IntegerSets,
    lookups: &'a [(usize, u32)],
    settings: &'a Settings,
}

/// What that work gives. Without timing, only the sets themselves are checked.
#[derive(Default, PartialEq)]
struct Answers {
    /// Of each set, and then of each result.
    digests: Vec<u64>,
    hits: usize,
    /// Each operation that gives sets, and how many values those have together.
    sizes: Vec<(String, u64)>,
}

const UNION: &str = "union of all";

impl Work<'_> {
    fn hits<E: SetEncoding>(&self, encoding: &E, sets: &[E::Set]) -> usize {
        self.lookups.iter().filter(|&&(set, value)| encoding.contains(&sets[set], value)).count()
    }

    fn answers<E: SetEncoding>(&self, encoding: &E, sets: &[E::Set]) -> Answers {
        let digest = |set: &E::Set| {
            let mix = |sum: u64, value| {
                (sum ^ u64::from(value)).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            };
            encoding.values(set).fold(0, mix)
        };
        let mut answers =
            Answers { digests: sets.iter().map(digest).collect(), ..Answers::default() };
        if self.settings.budget.is_none() {
            return answers;
        }
        answers.hits = self.hits(encoding, sets);
        for op in SetOp::ALL.into_iter().filter(|_| sets.len() > 1) {
            answers.digests.extend(pairs(sets).map(|(a, b)| digest(&encoding.combine(op, a, b))));
            let size = pairs(sets).map(|(a, b)| encoding.combine_count(op, a, b)).sum();
            answers.sizes.push((op.to_string(), size));
        }
        let union = encoding.union(sets);
        answers.digests.push(digest(&union));
        answers.sizes.push((UNION.to_owned(), encoding.values(&union).count() as u64));
        answers
    }

    fn build<E: SetEncoding>(&self, encoding: &E) -> Vec<E::Set> {
        let mut sets = Vec::from_iter(self.data.sets().iter().map(|values| encoding.build(values)));
        sets.iter_mut().for_each(|set| encoding.shrink(set));
        sets
    }

    /// Each operation with its nanoseconds for each value.
    fn lap<E: SetEncoding>(&self, encoding: &E, budget: Duration) -> Vec<(String, f64)> {
        let (values, mut timings) = (self.data.values(), Vec::new());
        let mut time = |name: &str, units: usize, pass: &dyn Fn()| {
            let (start, mut passes) = (Instant::now(), 0_u32);
            while passes == 0 || start.elapsed() < budget {
                // The batches grow, so that reading the clock does not count for a short pass.
                let batch = passes / 4 + 1;
                (0..batch).for_each(|_| black_box(pass)());
                passes += batch;
            }
            let nanos = start.elapsed().as_secs_f64() * 1e9;
            timings.push((name.to_owned(), nanos / f64::from(passes) / units as f64));
        };
        let input = self.data.sets();
        time("build", values, &|| {
            input.iter().for_each(|set| drop(black_box(encoding.build(set))))
        });

        let sets = &self.build(encoding)[..];
        time("contains", self.lookups.len(), &|| _ = black_box(self.hits(encoding, sets)));
        time("iterate", values, &|| {
            sets.iter()
                .for_each(|set| _ = black_box(encoding.values(set).fold(0, u32::wrapping_add)));
        });
        if sets.len() > 1 {
            let paired = pairs(input).map(|(a, b)| a.len() + b.len()).sum();
            for op in SetOp::ALL {
                time(&op.to_string(), paired, &|| {
                    pairs(sets).for_each(|(a, b)| drop(black_box(encoding.combine(op, a, b))));
                });
            }
            for op in SetOp::ALL {
                time(&format!("{op} count"), paired, &|| {
                    pairs(sets).for_each(|(a, b)| _ = black_box(encoding.combine_count(op, a, b)));
                });
            }
        }
        time(UNION, values, &|| drop(black_box(encoding.union(sets))));
        timings
    }
}

/// Each set with the next.
fn pairs<T>(sets: &[T]) -> impl Iterator<Item = (&T, &T)> {
    sets.iter().zip(sets.iter().skip(1))
}

/// A [`SetEncoding`] without the type of its sets.
trait Measure {
    fn name(&self) -> String;
    fn least_bytes(&self, data: &IntegerSets) -> u64;
    /// `None` if it gives other answers than those expected.
    fn measure(&self, work: &Work<'_>, expected: &Answers) -> Option<SetsMeasured>;
    fn lap(&self, work: &Work<'_>, budget: Duration) -> Vec<(String, f64)>;
}

impl<E: SetEncoding> Measure for E {
    fn name(&self) -> String {
        SetEncoding::name(self)
    }

    fn least_bytes(&self, data: &IntegerSets) -> u64 {
        data.sets()
            .iter()
            .map(|set| SetEncoding::least_bytes(self, set))
            .fold(0, u64::saturating_add)
    }

    fn measure(&self, work: &Work<'_>, expected: &Answers) -> Option<SetsMeasured> {
        let mut sets = work.settings.seeded(|| work.build(self));
        if work.answers(self, &sets) != *expected {
            return None;
        }
        let saved_bytes = sets.iter().map(|set| self.saved_bytes(set)).sum();
        let claimed = sets.iter().map(|set| self.heap_bytes(set)).sum();
        let bytes = size_of_val(&sets[..]) + heap::freed(claimed, || sets.clear());
        let per_value = |bytes: usize| 8.0 * bytes as f64 / work.data.values() as f64;
        Some(SetsMeasured {
            bytes,
            saved_bytes,
            bits_per_value: per_value(bytes),
            saved_bits_per_value: per_value(saved_bytes),
            operations: Vec::new(),
        })
    }

    fn lap(&self, work: &Work<'_>, budget: Duration) -> Vec<(String, f64)> {
        work.lap(self, budget)
    }
}
