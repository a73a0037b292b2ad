use std::collections::BTreeSet;
use std::hash::{BuildHasher, DefaultHasher};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dict::set::{Config, Encoding};
use dict::{Item, Set};
use proptest::{collection::vec, prelude::*};
use rand::{SeedableRng, rngs::SmallRng};

use crate::{assert_uniform, text};

type Model = BTreeSet<Vec<u8>>;

fn to_model<'a>(members: impl IntoIterator<Item = Item<'a>>) -> Model {
    let mut model = Model::new();
    members
        .into_iter()
        .for_each(|member| assert!(model.insert(member.to_vec()), "{member:?} came twice"));
    model
}

fn config(integers: usize, packed: usize) -> Config {
    Config::default().with_max_integers_len(integers).with_max_packed_len(packed)
}

fn ids() -> impl Strategy<Value = Range<u32>> {
    prop_oneof![6 => (0..90u32, 0..12u32), 2 => (90..130u32, 0..12u32), 1 => (0..300u32, 0..300u32)]
        .prop_map(|(from, len)| from..from + len)
}

#[derive(Clone, Debug)]
enum Op {
    Insert(Range<u32>),
    Remove(Range<u32>),
    Pop,
    PopMany(usize),
    Retain(usize),
    Shrink,
    Snapshot,
}

fn op() -> impl Strategy<Value = Op> {
    prop_oneof![
        6 => ids().prop_map(Op::Insert),
        3 => ids().prop_map(Op::Remove),
        1 => Just(Op::Pop),
        1 => (0..20usize).prop_map(Op::PopMany),
        1 => (1..5usize).prop_map(Op::Retain),
        1 => Just(Op::Shrink),
        1 => Just(Op::Snapshot),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn a_set_matches_the_standard_one_in_every_encoding(ops in vec(op(), 1..40), integers in 0..60usize, packed in 0..200usize) {
        let rng = &mut SmallRng::seed_from_u64(1);
        let (mut set, mut model, mut snapshots) = (Set::with_config(config(integers, packed)), Model::new(), Vec::new());
        for op in ops {
            match op {
                Op::Insert(ids) => ids.map(text).for_each(|member| assert_eq!(set.insert(&member), model.insert(member))),
                Op::Remove(ids) => ids.map(text).for_each(|member| assert_eq!(set.remove(&member), model.remove(&member))),
                Op::Pop => prop_assert!(set.pop(rng).map_or(model.is_empty(), |member| model.remove(&member))),
                Op::PopMany(count) => {
                    let left = model.len().saturating_sub(count);
                    set.pop_many_with(rng, count, |member| assert!(model.remove(member)));
                    prop_assert_eq!(model.len(), left);
                }
                Op::Retain(step) => {
                    set.retain(|member| member.len() % step != 1);
                    model.retain(|member| member.len() % step != 1);
                }
                Op::Shrink => {
                    let before = set.heap_bytes();
                    set.shrink_to_fit();
                    prop_assert!(set.heap_bytes() <= before);
                }
                Op::Snapshot => snapshots.push((set.clone(), model.clone())),
            }
            prop_assert_eq!((set.len(), set.check_invariants()), (model.len(), Ok(())));
        }
        snapshots.push((set, model));
        for (set, model) in snapshots {
            prop_assert!((0..200).map(text).all(|member| set.contains(&member) == model.contains(&member)));
            prop_assert_eq!(&set, &model.iter().collect::<Set>());
            let mut drained = set.clone();
            let members = drained.drain();
            prop_assert_eq!((members.len(), drained.heap_bytes(), drained.config()), (set.len(), 0, set.config()));
            prop_assert!(set.iter().eq(members));
            let mut scanned = Vec::new();
            let mut cursor = set.scan(0, 3, |member| scanned.push(member));
            while cursor != 0 {
                cursor = set.scan(cursor, 3, |member| scanned.push(member));
            }
            prop_assert_eq!(to_model(scanned), model);
        }
    }

    #[test]
    fn set_algebra_matches_the_standard_one(inputs in vec(vec(ids(), 0..8), 4), picks in vec(0..4usize, 1..6)) {
        let sets: Vec<Set> = inputs.into_iter().map(|ranges| ranges.into_iter().flatten().map(text).collect()).collect();
        let sets: Vec<&Set> = picks.iter().map(|&pick| &sets[pick]).collect();
        let fold = |op: fn(&Model, &Model) -> Model| sets.iter().map(|&set| to_model(set)).reduce(|a, b| op(&a, &b)).unwrap();
        prop_assert_eq!(to_model(Set::union(sets.clone())), fold(|a, b| a | b));
        prop_assert_eq!(to_model(Set::intersection(sets.clone())), fold(|a, b| a & b));
        prop_assert_eq!(Set::intersection_len(sets.clone(), 3), fold(|a, b| a & b).len().min(3));
        prop_assert_eq!(to_model(sets[0].difference(sets[1..].to_vec())), fold(|a, b| a - b));
    }
}

#[test]
fn the_encoding_changes_just_past_each_limit() {
    let encoding = |members: &[&str]| {
        let mut set = Set::with_config(config(3, 2).with_max_packed_item_bytes(3));
        set.extend(members);
        set.encoding()
    };
    assert_eq!(encoding(&["1", "2", "-30000", "2"]), Encoding::Integers);
    assert_eq!(encoding(&["1", "2", "3", "4"]), Encoding::Table);
    assert_eq!(encoding(&["1", "007", "007"]), Encoding::Packed);
    assert_eq!(encoding(&["1", "2", "a"]), Encoding::Table);
    assert_eq!(encoding(&["1000", "a"]), Encoding::Table);
    assert_eq!(encoding(&["a", "long"]), Encoding::Table);
    assert_eq!(size_of::<Set>(), 2 * size_of::<usize>() + 8);
}

#[test]
fn integers_widen_at_either_end_and_stay_sorted() {
    let numbers = [127, -128, 128, -32_769, i64::MAX, i64::MIN];
    let mut set = Set::new();
    for (number, bytes) in numbers.into_iter().zip([2, 3, 7, 17, 41, 49]) {
        set.insert(number.to_string());
        assert_eq!(set.heap_bytes(), bytes);
    }
    assert!(set.iter().eq([i64::MIN, -32_769, -128, 127, 128, i64::MAX].map(Item::from_int)));
}

#[test]
fn picks_and_pops_are_uniform_in_every_encoding() {
    let rng = &mut SmallRng::seed_from_u64(1);
    for config in [config(50, 0), config(0, 50), config(0, 0)] {
        let mut set = Set::with_config(config);
        assert_eq!(
            (set.random(rng), set.sample(rng, 1).len(), set.choices(&mut *rng).next()),
            (None, 0, None)
        );
        set.extend((0..40).map(Item::from_int));
        assert_uniform(set.choices(&mut *rng).take(2000), 40);
        assert_uniform((0..2000).map(|_| set.clone().pop(rng)), 40);
        for count in [5, 30, usize::MAX] {
            assert_eq!(to_model(set.sample(rng, count)).len(), count.min(40));
            assert_uniform((0..300).flat_map(|_| set.sample(rng, count)), 40);
            let mut popped = Vec::new();
            for _ in 0..300 {
                let len =
                    set.clone().pop_many_with(rng, count, |member| popped.push(member.to_vec()));
                assert_eq!(len, count.min(40));
            }
            assert_uniform(popped, 40);
        }
    }
}

#[test]
fn a_large_set_is_compact_and_gives_memory_back() {
    let member = |id: u32| format!("member:{id:09}");
    let mut set = Set::new();
    let heap = allocation_counter::measure(|| set.extend((0..30_000).map(member)));
    assert_eq!(heap.bytes_current as usize, set.heap_bytes());
    assert!(set.heap_bytes() < 32 * set.len(), "{}", set.heap_bytes());
    (0..30_000).filter(|id| id % 20 != 0).for_each(|id| assert!(set.remove(member(id))));
    assert!(set.heap_bytes() < 80 * set.len(), "{}", set.heap_bytes());
}

#[test]
fn reads_do_not_allocate() {
    let rng = &mut SmallRng::seed_from_u64(1);
    for set in
        [Set::from_iter(["1", "2"]), Set::from_iter(["1", "a"]), (50..400).map(text).collect()]
    {
        let heap = allocation_counter::measure(|| {
            assert!(set.iter().chain(set.random(rng)).all(|member| set.contains(member)));
        });
        assert_eq!(heap.count_total, 0);
    }
}

#[test]
fn collecting_equals_inserting_one_by_one() {
    for prefix in ["", "m", &"m".repeat(64)] {
        for (len, repeat) in [(0, 9), (10, 99), (10, 7), (32, 99), (33, 99), (40, 35)] {
            let members = (0..len).map(|id| format!("{prefix}{}", id % repeat));
            let (collected, mut inserted) = (Set::from_iter(members.clone()), Set::new());
            members.for_each(|member| _ = inserted.insert(member));
            assert_eq!(collected.check_invariants(), Ok(()));
            assert_eq!((collected.encoding(), &collected), (inserted.encoding(), &inserted));
        }
    }
}

#[test]
fn a_new_config_lays_the_members_out_again() {
    let mut set = Set::from_iter(["1", "2", "3"]);
    let before = set.clone();
    for (integers, packed, encoding) in [
        (0, 0, Encoding::Table),
        (2, 2, Encoding::Table),
        (2, 3, Encoding::Packed),
        (3, 0, Encoding::Integers),
    ] {
        let config = Config::new().with_max_integers_len(integers).with_max_packed_len(packed);
        set.set_config(config);
        assert_eq!((set.encoding(), set.config()), (encoding, config));
        assert_eq!((&set, set.check_invariants()), (&before, Ok(())));
    }
}

#[test]
fn a_difference_with_itself_hashes_nothing() {
    static HASHES: AtomicUsize = AtomicUsize::new(0);
    #[derive(Default)]
    struct Counting;
    impl BuildHasher for Counting {
        type Hasher = DefaultHasher;
        fn build_hasher(&self) -> DefaultHasher {
            HASHES.fetch_add(1, Relaxed);
            DefaultHasher::new()
        }
    }
    let (mut set, other) = (Set::<Counting>::default(), Set::default());
    set.extend((0..500).map(text));
    let before = HASHES.load(Relaxed);
    assert_eq!(set.difference([&other, &set]).count(), 0);
    assert_eq!(HASHES.load(Relaxed), before);
}

#[test]
fn long_members_stay_packed_while_the_set_is_small() {
    for mut set in [Set::new(), Set::from_iter(["7"]), Set::from_iter(["seven"])] {
        set.insert([b'a'; 8000]);
        assert_eq!(set.encoding(), Encoding::Packed);
        set.insert([b'b'; 200]);
        assert_eq!((set.encoding(), set.check_invariants()), (Encoding::Table, Ok(())));
    }
}

#[test]
fn skipping_in_a_table_lands_where_stepping_does() {
    let set: Set = (0..5000).map(|id| format!("m{id}")).collect();
    let all: Vec<_> = set.iter().collect();
    for skip in [0, 1, 1500, 4990, 5000, 6000] {
        assert!(set.iter().skip(skip).eq(all.iter().skip(skip).cloned()));
    }
}

#[test]
fn a_pinned_encoding_holds_at_every_size() {
    for encoding in [Encoding::Integers, Encoding::Packed, Encoding::Table] {
        let mut set = Set::with_config(Config::pinned(encoding));
        for id in 0..600 {
            assert_eq!(set.encoding(), encoding);
            set.insert(id.to_string());
        }
    }
}

#[test]
fn a_scan_goes_on_across_a_new_config_and_shrinking() {
    let member = |id| format!("user:{id}");
    let mut set: Set = (0..400).map(member).collect();
    (300..400).for_each(|id| assert!(set.remove(member(id))));
    let (before, mut members) = (set.heap_bytes(), Vec::new());
    let cursor = set.scan(0, 150, |member| members.push(member.to_vec()));
    set.set_config(Config::new().with_max_packed_len(100));
    set.shrink_to_fit();
    assert!(set.heap_bytes() < before);
    assert_eq!(set.scan(cursor, usize::MAX, |member| members.push(member.to_vec())), 0);
    members.sort();
    assert!(members.iter().eq(&to_model(&set)));
}
