//! The sketches under test, each with its default hasher and sized for an error near 0.8%.

use std::hash::{BuildHasher, Hash};

use cardinality_estimator::CardinalityEstimator;
use datasketches::cpc::{CpcSketch, CpcUnion};
use datasketches::hll::{HllSketch, HllType, HllUnion};
use exaloglog::ExaLogLog;
use hll::{Config, DenseForm, HyperLogLog};
use hyperloglockless::HyperLogLogPlus;

pub(super) trait Sketch: Sized {
    /// The trials that a variance comes from: 200 leave about 10% of noise.
    const TRIALS: usize = 200;

    fn empty() -> Self;
    fn add<T: Hash + ?Sized>(&mut self, item: &T);
    #[inline(always)]
    fn add_bytes(&mut self, item: &[u8]) {
        self.add(item);
    }
    fn distinct(&mut self) -> f64;
    fn union(parts: &[Self]) -> Self;
    /// The length of its smallest saved form.
    fn saved(&self) -> usize;
}

fn postcard_len(value: &impl serde::Serialize) -> usize {
    postcard::to_allocvec(value).unwrap().len()
}

fn merged<S: Sketch>(parts: &[S], merge: impl Fn(&mut S, &S)) -> S {
    let mut union = S::empty();
    parts.iter().for_each(|part| merge(&mut union, part));
    union
}

/// Redis's registers, or UltraLogLog's.
pub(super) struct Ours<const ULTRA: bool>(HyperLogLog);

impl<const ULTRA: bool> Sketch for Ours<ULTRA> {
    fn empty() -> Self {
        let ultra = Config::new().with_dense_form(DenseForm::Ultra);
        Self(HyperLogLog::with_config(if ULTRA { ultra } else { Config::new() }))
    }
    #[inline(always)]
    fn add<T: Hash + ?Sized>(&mut self, item: &T) {
        self.0.insert_value(item);
    }
    #[inline(always)]
    fn add_bytes(&mut self, item: &[u8]) {
        self.0.insert(item);
    }
    fn distinct(&mut self) -> f64 {
        self.0.estimate()
    }
    fn union(parts: &[Self]) -> Self {
        let mut union = Self::empty();
        union.0.merge_many(parts.iter().map(|part| &part.0)).unwrap();
        union
    }
    fn saved(&self) -> usize {
        self.0.to_compact_bytes().len()
    }
}

impl Sketch for hll::ExaLogLog {
    /// Its variance has targets to meet, so it gets enough for 3%.
    const TRIALS: usize = 2000;

    fn empty() -> Self {
        Self::new()
    }
    #[inline(always)]
    fn add<T: Hash + ?Sized>(&mut self, item: &T) {
        self.insert_value(item);
    }
    #[inline(always)]
    fn add_bytes(&mut self, item: &[u8]) {
        self.insert(item);
    }
    fn distinct(&mut self) -> f64 {
        self.estimate()
    }
    fn union(parts: &[Self]) -> Self {
        let mut union = Self::new();
        union.merge_many(parts).unwrap();
        union
    }
    fn saved(&self) -> usize {
        self.to_compact_bytes().len()
    }
}

/// DataSketches' HLL, with so many bits a register.
pub(super) struct Apache<const BITS: u8>(HllSketch);

impl<const BITS: u8> Sketch for Apache<BITS> {
    fn empty() -> Self {
        Self(HllSketch::new(14, if BITS == 4 { HllType::Hll4 } else { HllType::Hll8 }).unwrap())
    }
    #[inline(always)]
    fn add<T: Hash + ?Sized>(&mut self, item: &T) {
        self.0.update(item);
    }
    fn distinct(&mut self) -> f64 {
        self.0.estimate()
    }
    fn union(parts: &[Self]) -> Self {
        let mut union = HllUnion::new(14).unwrap();
        parts.iter().for_each(|part| union.update(&part.0));
        Self(union.to_sketch(parts[0].0.target_type()))
    }
    fn saved(&self) -> usize {
        self.0.serialize().len()
    }
}

impl Sketch for CpcSketch {
    fn empty() -> Self {
        Self::new(13).unwrap()
    }
    #[inline(always)]
    fn add<T: Hash + ?Sized>(&mut self, item: &T) {
        self.update(item);
    }
    fn distinct(&mut self) -> f64 {
        self.estimate()
    }
    fn union(parts: &[Self]) -> Self {
        let mut union = CpcUnion::new(13).unwrap();
        parts.iter().for_each(|part| union.update(part).unwrap());
        union.to_sketch()
    }
    fn saved(&self) -> usize {
        self.serialize().len()
    }
}

impl Sketch for ExaLogLog {
    fn empty() -> Self {
        Self::new(11)
    }
    #[inline(always)]
    fn add<T: Hash + ?Sized>(&mut self, item: &T) {
        self.add(item);
    }
    fn distinct(&mut self) -> f64 {
        self.estimate()
    }
    fn union(parts: &[Self]) -> Self {
        merged(parts, |union, part| union.merge(part).unwrap())
    }
    fn saved(&self) -> usize {
        self.to_bytes().len()
    }
}

/// `hyperloglockless` has a dense type, and one that starts sparse.
macro_rules! lockless {
    ($type:ty) => {
        impl Sketch for $type {
            fn empty() -> Self {
                Self::seeded(14, 1)
            }
            #[inline(always)]
            fn add<T: Hash + ?Sized>(&mut self, item: &T) {
                self.insert(item);
            }
            fn distinct(&mut self) -> f64 {
                self.raw_count()
            }
            fn union(parts: &[Self]) -> Self {
                merged(parts, |union, part| union.union(part).unwrap())
            }
            fn saved(&self) -> usize {
                postcard_len(self)
            }
        }
    };
}
lockless!(hyperloglockless::HyperLogLog);
lockless!(HyperLogLogPlus);

pub(super) type Estimator = CardinalityEstimator<(), wyhash::WyHash, 14, 6>;

impl Sketch for Estimator {
    fn empty() -> Self {
        Self::new()
    }
    /// What its own `insert` does, for an item of any type.
    #[inline(always)]
    fn add<T: Hash + ?Sized>(&mut self, item: &T) {
        self.insert_hash(std::hash::BuildHasherDefault::<wyhash::WyHash>::new().hash_one(item));
    }
    fn distinct(&mut self) -> f64 {
        self.estimate() as f64
    }
    fn union(parts: &[Self]) -> Self {
        merged(parts, Self::merge)
    }
    fn saved(&self) -> usize {
        postcard_len(self)
    }
}

pub(super) type Simple = simple_hll::HyperLogLog<14>;

impl Sketch for Simple {
    fn empty() -> Self {
        Self::new()
    }
    fn add<T: Hash + ?Sized>(&mut self, item: &T) {
        self.add_object(item);
    }
    fn distinct(&mut self) -> f64 {
        self.count() as f64
    }
    fn union(parts: &[Self]) -> Self {
        merged(parts, Self::merge)
    }
    fn saved(&self) -> usize {
        self.get_registers().len()
    }
}
