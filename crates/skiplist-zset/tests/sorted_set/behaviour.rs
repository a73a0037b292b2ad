//! Documented behaviour that the model test does not cover.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher, RandomState};

use skiplist_zset::{Config, Encoding, Error, Outcome, RankedMap, SortedSet, When};

use crate::{members, name, rng, sets};

fn numbered(len: usize) -> impl Iterator<Item = (String, f64)> {
    (0..len).map(|id| (name(id), id as f64))
}

#[test]
fn nan_is_an_error_that_changes_nothing() {
    for mut set in sets(&[("a", f64::INFINITY), ("b", 1.0)]) {
        let before = set.clone();
        assert_eq!(set.insert("b", f64::NAN), Err(Error::NotANumber));
        assert_eq!(set.insert_if("c", f64::NAN, When::Present), Err(Error::NotANumber));
        assert_eq!(set.increment("c", f64::NAN), Err(Error::NotANumber));
        assert_eq!(set.increment("a", f64::NEG_INFINITY), Err(Error::NotANumber));
        assert_eq!(set.count_by_score(f64::NAN..), Err(Error::NotANumber));
        assert_eq!(set.remove_range_by_score(..f64::NAN), Err(Error::NotANumber));
        assert_eq!(set.load([("c", 1.0), ("d", f64::NAN)]), Err(Error::NotANumber));
        for good in [0, 5, 500] {
            let entries = || numbered(good).chain([("c".into(), f64::NAN)]);
            assert_eq!(set.try_extend(entries()), Err(Error::NotANumber));
            assert_eq!(SortedSet::try_from_iter(entries()), Err(Error::NotANumber));
        }
        assert_eq!((set.check_invariants(), set), (Ok(()), before));
    }
}

#[test]
#[should_panic = "score is not a number"]
fn collecting_a_nan_panics() {
    _ = SortedSet::from([("a", 1.0), ("b", f64::NAN)]);
}

#[test]
#[should_panic = "score is not a number"]
fn extending_by_a_nan_panics() {
    SortedSet::from([("a", 1.0)]).extend([("b", f64::NAN)]);
}

#[test]
fn negative_zero_is_zero() {
    for mut set in sets(&[("b", -0.0_f64), ("a", 0.0), ("c", 0.0), ("half", 0.5)]) {
        assert_eq!(members(set.range_by_score(0.0..=-0.0).unwrap()), ["a", "b", "c"]);
        assert!(set.score("b").unwrap().is_sign_positive());
        assert_eq!(set.insert_if("a", -0.0, When::Always), Ok(Outcome::Unchanged(0.0)));
    }
}

#[test]
fn integer_scores_stay_exact_and_do_not_wrap() {
    for mut set in sets(&[("a", u64::MAX), ("b", u64::MAX - 1)]) {
        assert_eq!(members(set.iter()), ["b", "a"]);
        assert_eq!(set.increment("a", 1), Err(Error::Overflow));
        assert_eq!(set.increment("b", 1), Ok(u64::MAX));
        assert_eq!(set.count_by_score(u64::MAX..=u64::MAX), Ok(2));
    }
}

#[test]
fn tied_scores_share_a_rank() {
    for set in sets(&[("a", 1.0), ("b", 2.0), ("c", 2.0), ("d", 3.0)]) {
        assert_eq!(["a", "b", "c", "d"].map(|it| set.shared_rank(it).unwrap()), [0, 1, 1, 3]);
        assert_eq!(["a", "b", "c", "d"].map(|it| set.shared_rev_rank(it).unwrap()), [3, 1, 1, 0]);
    }
}

#[test]
#[allow(clippy::reversed_empty_ranges)]
fn reversed_and_distant_ranges_are_empty() {
    for mut set in sets(&[("a", 1.0), ("b", 1.0), ("c", 1.0)]) {
        assert_eq!(set.range(2..1).len() + set.range(usize::MAX..=usize::MAX).len(), 0);
        assert_eq!(members(set.range(1..=usize::MAX)), ["b", "c"]);
        assert_eq!(set.remove_range_by_score(2.0..0.0), Ok(0));
        assert_eq!(set.remove_range_by_member("c".."a"), 0);
        assert_eq!((set.iter().nth(usize::MAX), set.iter().nth_back(usize::MAX)), (None, None));
        assert_eq!(set.get(3), None);
    }
}

#[test]
fn the_encoding_follows_both_limits_both_ways() {
    let mut set: SortedSet = numbered(128).collect();
    assert_eq!(set.encoding(), Encoding::Packed);
    set.insert("one more", 0.0).unwrap();
    assert_eq!(set.encoding(), Encoding::Blocked);
    set.remove_range(113..);
    assert_eq!(set.encoding(), Encoding::Blocked);
    set.pop_last();
    assert_eq!(set.encoding(), Encoding::Packed);

    set.insert([0; 64], 0.0).unwrap();
    assert_eq!(set.encoding(), Encoding::Packed);
    set.pop_last();
    set.insert([0; 65], 0.0).unwrap();
    assert_eq!(set.encoding(), Encoding::Blocked);
    set.remove([0; 65]);
    set.remove_range(98..);
    assert_eq!(set.encoding(), Encoding::Packed);
}

#[test]
fn a_pinned_encoding_holds_at_every_size() {
    for encoding in [Encoding::Packed, Encoding::Blocked, Encoding::Classic] {
        let mut set = SortedSet::with_config(Config::pinned(encoding));
        assert_eq!(set.encoding(), encoding);
        for (member, score) in numbered(200).chain([("x".repeat(100_000), 1.5)]) {
            set.insert(member, score).unwrap();
            assert_eq!(set.encoding(), encoding);
        }
        assert_eq!(set.get(2), Some((&[b'x'; 100_000][..], 1.5)));
        while set.pop_first().is_some() {
            assert_eq!(set.encoding(), encoding);
        }
    }
}

#[test]
fn sorted_input_builds_the_same_set_as_inserting() {
    for len in [0, 1, 7, 8, 50, 57, 400] {
        for inserted in sets(&numbered(len).collect::<Vec<_>>()) {
            let mut built = SortedSet::with_config(inserted.config());
            built.load_sorted(numbered(len)).unwrap();
            assert_eq!(built.check_invariants(), Ok(()));
            assert_eq!((&built, built.encoding()), (&inserted, inserted.encoding()));
        }
    }
}

#[test]
fn bulk_input_that_is_unsorted_or_repeats_names_the_entry() {
    let unsorted = SortedSet::from_sorted([("a", 1.0), ("c", 2.0), ("b", 2.0)]);
    assert_eq!(unsorted, Err(Error::NotSorted { index: 2 }));
    let repeated = SortedSet::from_sorted([("a", 1.0), ("b", 2.0), ("a", 3.0)]);
    assert_eq!(repeated, Err(Error::DuplicateMember { index: 2 }));
}

#[test]
fn collecting_keeps_the_last_score_of_a_member() {
    let set = SortedSet::from([("b", 1.0), ("a", 2.0), ("b", 3.0), ("c\n", 2.0)]);
    assert_eq!(format!("{set:?}"), r#"{"a": 2.0, "c\n": 2.0, "b": 3.0}"#);
    assert_eq!(set.into_iter().next_back(), Some((b"b".to_vec(), 3.0)));
}

#[test]
fn random_members_are_uniform() {
    let mut rng = rng();
    for set in sets(&numbered(100).collect::<Vec<_>>()) {
        let mut hits = [0.0_f64; 100];
        (0..5_000).for_each(|_| hits[set.random(&mut rng).unwrap().1 as usize] += 1.0);
        for _ in 0..500 {
            set.sample(&mut rng, 10).for_each(|(_, score)| hits[score as usize] += 1.0);
        }
        let chi_squared: f64 = hits.iter().map(|hits| (hits - 100.0).powi(2) / 100.0).sum();
        // The 99.99th percentile with 99 degrees of freedom.
        assert!(chi_squared < 160.0, "{chi_squared}");
        let all = members(set.sample(&mut rng, usize::MAX));
        assert_eq!((all.len(), all.iter().collect::<HashSet<_>>().len()), (100, 100));
    }
    assert_eq!(SortedSet::<f64>::new().random(&mut rng), None);
    assert_eq!(SortedSet::<f64>::new().choices(&mut rng).next(), None);
}

#[test]
fn a_scan_sees_every_lasting_member_across_growth_and_rebuilds() {
    let mut set: SortedSet = numbered(1_000).collect();
    let (mut cursor, mut seen) = (0, HashSet::new());
    for step in 0.. {
        cursor = set.scan(cursor, 20, |member, _| _ = seen.insert(member.to_vec()));
        if cursor == 0 {
            assert!(step > 20);
            break;
        }
        if step == 20 {
            set.remove_range(100..);
            assert_eq!(set.encoding(), Encoding::Packed);
            set.extend(numbered(1_000));
        }
        set.extend((0..5).map(|new| (format!("{step}:{new}"), 1e6)));
    }
    assert!(numbered(100).all(|(member, _)| seen.contains(member.as_bytes())));
}

#[test]
fn a_scan_sees_each_lasting_member_once_while_the_arena_is_compacted() {
    let mut set: SortedSet = numbered(1_000).collect();
    let (mut cursor, mut seen) = (0, Vec::new());
    loop {
        cursor =
            set.scan(cursor, 50, |_, score| seen.extend((score < 1e6).then_some(score as u32)));
        if cursor == 0 {
            break;
        }
        set.extend((0..300).map(|new| (format!("{cursor}:{new}"), 1e6)));
        set.remove_range(1_000..);
    }
    seen.sort_unstable();
    assert!(seen.into_iter().eq(0..1_000));
}

#[test]
fn members_whose_hashes_collide_stay_apart() {
    #[derive(Default)]
    struct Constant;
    impl Hasher for Constant {
        fn write(&mut self, _: &[u8]) {}
        fn finish(&self) -> u64 {
            1
        }
    }
    let mut set: SortedSet<f64, BuildHasherDefault<Constant>> = numbered(300).collect();
    (0..300).step_by(2).for_each(|id| assert_eq!(set.remove(name(id)), Some(id as f64)));
    assert_eq!((set.rank(name(7)), set.check_invariants()), (Some(3), Ok(())));
}

#[test]
fn a_set_is_small_and_can_cross_threads() {
    fn size<T: Send + Sync>() -> usize {
        size_of::<T>()
    }
    assert!(size::<SortedSet>() <= 24);
}

#[test]
fn equal_collections_hash_alike_in_every_layout() {
    let hasher = RandomState::new();
    let expected = hasher.hash_one(SortedSet::from([("a", 0.0), ("bc", 0.0)]));
    for set in sets(&[("bc", -0.0), ("a", 0.0)]) {
        assert_eq!(hasher.hash_one(set), expected);
    }
    for other in [[("ab", 0.0), ("c", 0.0)], [("a", 0.0), ("bc", 1.0)]] {
        assert_ne!(hasher.hash_one(SortedSet::from(other)), expected);
    }

    let map: RankedMap<u32, u32> = (0..300).map(|id| (id, id % 7)).collect();
    let mut other = map.clone();
    other.set_block_len(8);
    assert_eq!(hasher.hash_one(&other), hasher.hash_one(&map));
    other.insert(0, 1);
    assert_ne!(hasher.hash_one(&other), hasher.hash_one(&map));
}
