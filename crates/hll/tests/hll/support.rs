//! Generators, and a sketch too simple to be wrong.

use hll::{Config, DenseForm, Estimator, ExaLogLog, HyperLogLog, Precision};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub(crate) const FORMS: [DenseForm; 3] = [DenseForm::Bits6, DenseForm::Bits8, DenseForm::Ultra];

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(0x4859_4c4c);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

pub(crate) fn precision(bits: u8) -> Precision {
    Precision::new(bits).unwrap()
}

pub(crate) fn config(bits: u8, form: DenseForm) -> Config {
    Config::new().with_precision(precision(bits)).with_dense_form(form)
}

/// Settings on both sides of one block, with limits that a few dozen items cross or never reach.
pub(crate) fn any_config() -> impl Strategy<Value = Config> {
    let bits = prop_oneof![6 => 4u8..=8, 1 => 9u8..=12];
    let limit = prop_oneof![Just(None), (0usize..40).prop_map(Some), Just(Some(usize::MAX))];
    let estimator = prop_oneof![2 => Just(Estimator::Ordinary), 1 => Just(Estimator::Martingale)];
    let form = proptest::sample::select(&FORMS[..]);
    (bits, form, estimator, limit).prop_map(|(bits, form, estimator, limit)| {
        let config = config(bits, form).with_estimator(estimator);
        limit.into_iter().fold(config, Config::with_sparse_limit)
    })
}

/// Mostly ordinary hashes, and some with every rank up to the highest.
pub(crate) fn any_hash() -> impl Strategy<Value = u64> {
    let high_rank = (any::<u64>(), 0u32..=64, 0u64..16)
        .prop_map(|(hash, zeros, index)| hash.unbounded_shl(zeros) | index);
    prop_oneof![20 => any::<u64>(), 1 => high_rank]
}

pub(crate) fn any_hashes() -> impl Strategy<Value = Vec<u64>> {
    proptest::collection::vec(any_hash(), 0..60)
}

/// The same for ExaLogLog, which takes the rank from the other end, with many in one register.
pub(crate) fn any_exa_hashes() -> impl Strategy<Value = Vec<u64>> {
    let shifted =
        |most: u32| (any::<u64>(), 0..=most).prop_map(|(hash, zeros)| hash.unbounded_shr(zeros));
    let crowded = shifted(9).prop_map(|hash| hash & !0x3c);
    let hash = prop_oneof![30 => any::<u64>(), 15 => crowded, 1 => shifted(64)];
    proptest::collection::vec(hash, 0..60)
}

/// Endless well-mixed hashes (SplitMix64).
pub(crate) fn hashes(seed: u64) -> impl Iterator<Item = u64> {
    (1u64..).map(move |step| {
        let word = (seed << 32).wrapping_add(step).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    })
}

pub(crate) fn filled(config: Config, hashes: impl IntoIterator<Item = u64>) -> HyperLogLog {
    let mut sketch = HyperLogLog::with_config(config);
    for hash in hashes {
        sketch.insert_hash(hash);
    }
    sketch
}

pub(crate) fn exa(bits: u8, hashes: impl IntoIterator<Item = u64>) -> ExaLogLog {
    let mut sketch = ExaLogLog::with_precision(precision(bits));
    hashes.into_iter().for_each(|hash| _ = sketch.insert_hash(hash));
    sketch
}

/// For each register, every rank that it has seen, as bit `rank - 1`.
pub(crate) struct Model {
    config: Config,
    seen: Vec<u64>,
}

impl Model {
    pub(crate) fn new(config: Config) -> Self {
        Self { config, seen: vec![0; config.precision().registers()] }
    }

    /// Says whether the part that a sketch remembers changed.
    pub(crate) fn insert(&mut self, hash: u64) -> bool {
        let bits = u32::from(self.config.precision().bits());
        let remembered = if self.config.dense_form() == DenseForm::Ultra { 3 } else { 1 };
        let visible = |seen: u64| {
            let top = 64 - seen.leading_zeros();
            (top, seen >> top.saturating_sub(remembered))
        };
        let seen = &mut self.seen[(hash % (1 << bits)) as usize];
        let before = visible(*seen);
        *seen |= 1 << (hash >> bits).trailing_zeros().min(64 - bits);
        visible(*seen) != before
    }

    pub(crate) fn ranks(&self) -> Vec<u8> {
        self.seen.iter().map(|seen| 64 - seen.leading_zeros() as u8).collect()
    }
}
