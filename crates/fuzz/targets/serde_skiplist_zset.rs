//! The serde forms of a sorted set and a ranked map.
#![no_main]

use skiplist_zset::{Float, RankedMap, SortedSet};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    redwork_fuzz::serde_form::<SortedSet>(bytes, SortedSet::check_invariants, |set| {
        set.pop_first();
        set.insert("a", 1.0).unwrap();
    });
    redwork_fuzz::serde_form::<SortedSet<i64>>(bytes, SortedSet::check_invariants, |set| {
        _ = set.pop_last()
    });
    redwork_fuzz::serde_form::<RankedMap<u16, Float>>(bytes, RankedMap::check_invariants, |map| {
        map.pop_first();
        map.insert(1, Float::from(1));
    });
});
