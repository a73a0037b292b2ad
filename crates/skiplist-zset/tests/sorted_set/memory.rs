//! What a set allocates, and what it gives back.

use rand::RngExt;
use rand::seq::SliceRandom;
use skiplist_zset::{RankedMap, SortedSet};

use crate::{CONFIGS, name, rng};

fn assert_at_most_twice_fresh(set: &SortedSet) {
    let mut fresh = SortedSet::with_config(set.config());
    fresh.load_sorted(set).unwrap();
    let (used, fresh) = (set.heap_bytes(), fresh.heap_bytes());
    assert!(used <= 2 * fresh, "{used} bytes against {fresh} for {} members", set.len());
}

#[test]
fn heap_bytes_is_what_the_allocator_counts() {
    for config in CONFIGS {
        for (added, removed) in [(0, 0), (10, 3), (1_500, 0), (1_500, 1_200), (3_000, 2_000)] {
            let mut set = SortedSet::new();
            let counted = allocation_counter::measure(|| {
                set = SortedSet::with_config(config);
                if added > 2_000 {
                    set.insert([7; 9_000], 0.0).unwrap();
                }
                (0..added)
                    .for_each(|id| _ = set.insert((id * 7_919).to_string(), f64::from(id % 50)));
                (0..removed).for_each(|id| _ = set.remove((id * 7_919).to_string()));
            });
            assert_eq!(set.heap_bytes() as i64, counted.bytes_current, "{config:?}");
        }
    }
}

#[test]
fn fifty_members_with_whole_scores_take_four_bytes_each_besides_their_own() {
    let set: SortedSet = (0..50).map(|id| (name(id), id as f64 * 100.0)).collect();
    assert_eq!(set.heap_bytes(), 50 * (16 + 4));
}

/// Large enough to prefetch, which takes other paths through the code.
#[test]
fn a_large_set_is_cloned_and_written_to_without_being_copied() {
    let entries = || (0..40_000).map(|id| (name(id), id as f64));
    let mut set = SortedSet::from_sorted(entries()).unwrap();
    let mut copy = None;
    let counted = allocation_counter::measure(|| {
        copy = Some(set.clone());
        assert_eq!(set.insert(name(20_000), 30_000.5), Ok(Some(20_000.0)));
        assert_eq!(set.pop_first_with(|_, score| score), Some(0.0));
    });
    assert!(counted.bytes_total < set.heap_bytes() as u64 / 15, "{counted:?}");
    assert_eq!(set.remove_range(..15_000), 15_000);
    assert_eq!((set.rank(name(20_000)), set.check_invariants()), (Some(14_999), Ok(())));
    let copy = copy.unwrap();
    assert!(copy.iter().rev().map(|(_, score)| score).eq(entries().rev().map(|(_, score)| score)));
}

#[test]
fn shrinking_frees_the_room_that_unpacking_set_aside() {
    let bytes = [129, 130].map(|len| {
        let mut set = SortedSet::new();
        (0..len).for_each(|id| _ = set.insert(name(id), id as f64));
        set.shrink_to_fit();
        set.heap_bytes()
    });
    assert!(bytes.is_sorted(), "{bytes:?}");
}

#[test]
fn appending_to_an_empty_collection_allocates_nothing() {
    let mut sets = [SortedSet::new(), (0..500).map(|id| (name(id), 1.0)).collect()];
    let mut maps = [RankedMap::new(), (0..500).map(|id| (id, 1)).collect()];
    let ([set, full_set], [map, full_map]) = (&mut sets, &mut maps);
    let counted = allocation_counter::measure(|| {
        set.append(full_set).unwrap();
        map.append(full_map);
    });
    assert_eq!(counted.count_total, 0);
    assert_eq!((sets.map(|it| it.len()), maps.map(|it| it.len())), ([500, 0], [500, 0]));
}

#[test]
fn shrinking_frees_what_removals_left() {
    for config in CONFIGS {
        let mut set = SortedSet::with_config(config);
        (0..1_000).for_each(|id| _ = set.insert(name(id), id as f64));
        (0..1_000).step_by(4).for_each(|id| _ = set.remove(name(id)));
        let before = set.clone();
        set.shrink_to_fit();
        assert!(set.heap_bytes() < before.heap_bytes() && set == before, "{config:?}");
    }
}

#[test]
fn updates_and_turnover_do_not_leak() {
    let mut rng = rng();
    for config in &CONFIGS[1..3] {
        let mut set = SortedSet::with_config(*config);
        for _ in 0..30_000 {
            set.insert(name(rng.random_range(0..3_000)), rng.random()).unwrap();
        }
        assert_at_most_twice_fresh(&set);
        // A sliding window whose members keep changing length, so that no hole is ever reused.
        for id in 0..30_000 {
            set.insert(format!("{id:0width$}", width = 40 - id / 1_000), id as f64).unwrap();
            set.remove_range(..1);
        }
        assert_at_most_twice_fresh(&set);
    }
}

#[test]
fn removing_nine_in_ten_gives_memory_back() {
    let mut rng = rng();
    for len in [200, 1_000, 1_200, 1_500, 10_000, 25_000] {
        let mut ids: Vec<usize> = (0..len).collect();
        let mut set: SortedSet = ids.iter().map(|&id| (name(id), rng.random())).collect();
        ids.shuffle(&mut rng);
        ids[len / 10..].iter().for_each(|&id| _ = set.remove(name(id)));
        assert_at_most_twice_fresh(&set);
    }
}

#[test]
fn a_lower_level_probability_makes_fewer_links() {
    use skiplist_zset::LevelProbability::{Eighth, Half, Quarter};
    use skiplist_zset::{Config, Encoding};
    const MEMBERS: usize = 20_000;
    let [half, quarter, eighth] = [Half, Quarter, Eighth].map(|probability| {
        let config = Config::pinned(Encoding::Classic).with_level_probability(probability);
        let mut set = SortedSet::with_config(config);
        // With the same seed the three hash tables have the same size, so only the links differ.
        let entries = (0..MEMBERS).map(|n| (name(n), n as f64));
        dict::seed::with_table_seeds(1, || set.load(entries)).unwrap();
        set.check_invariants().unwrap();
        set.heap_bytes() as f64 / MEMBERS as f64
    });
    // A node has p / (1 - p) upper links of eight bytes.
    assert!((half - quarter - 8.0 * (1.0 - 1.0 / 3.0)).abs() < 0.5, "{half} {quarter}");
    assert!((quarter - eighth - 8.0 * (1.0 / 3.0 - 1.0 / 7.0)).abs() < 0.5, "{quarter} {eighth}");
}
