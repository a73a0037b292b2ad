//! Model tests, and what they share. They are compiled with the crate, where every table and page
//! is tiny, so that a few hundred steps split and merge them all.

mod model;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Id;

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(0x5eed);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// IDs that are clustered, far apart, and at the extremes.
pub(crate) fn any_id() -> impl Strategy<Value = Id> {
    let extreme = || prop_oneof![0..3u64, u64::MAX - 2..=u64::MAX];
    prop_oneof![
        5 => (1_700_000_000_000..1_700_000_000_100u64, 0..4u64),
        1 => (Just(1_700_000_000_050), 0..5000u64),
        1 => (any::<u64>(), any::<u64>()),
        1 => (0..64u32, 0..64u32).prop_map(|(ms, seq)| (1 << ms, 1 << seq)),
        1 => (extreme(), extreme()),
    ]
    .prop_map(|(ms, seq)| Id::new(ms, seq))
}
