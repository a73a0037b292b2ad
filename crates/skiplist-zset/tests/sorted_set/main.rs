//! One suite, run on the map and on every encoding of the set.

mod behaviour;
mod capped;
mod combine;
mod map;
mod memory;
mod model;
#[cfg(feature = "serde")]
mod serde;
mod subject;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use skiplist_zset::{Config, Encoding, LevelProbability, Score, SortedSet};

/// Each encoding pinned; blocks so small that a few hundred members make four levels; and limits
/// so low that a set keeps crossing them.
const CONFIGS: [Config; 5] = [
    Config::pinned(Encoding::Packed),
    Config::pinned(Encoding::Classic).with_level_probability(LevelProbability::Half),
    Config::pinned(Encoding::Blocked),
    Config::pinned(Encoding::Blocked).with_block_len(8),
    Config::new().with_max_packed_len(16).with_max_packed_member_bytes(20).with_block_len(8),
];

fn rng() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(6)
}

fn name(number: usize) -> String {
    format!("member:{number:09}")
}

/// The same entries under each of [`CONFIGS`].
fn sets<S: Score>(entries: &[(impl AsRef<[u8]>, S)]) -> [SortedSet<S>; CONFIGS.len()] {
    CONFIGS.map(|config| {
        let mut set = SortedSet::with_config(config);
        for (member, score) in entries {
            set.insert(member, *score).unwrap();
        }
        set
    })
}

fn members<'a, S>(entries: impl Iterator<Item = (&'a [u8], S)>) -> Vec<&'a str> {
    entries.map(|(member, _)| str::from_utf8(member).unwrap()).collect()
}
