//! What is particular to `RankedMap`. The model test covers what it shares with `SortedSet`.

use std::cell::Cell;
use std::cmp::{Ordering, Reverse};
use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rand::RngExt;
use skiplist_zset::map::Entry;
use skiplist_zset::{Admission, CappedMap, Error, Keep, RankedMap, When};

use crate::rng;

#[test]
fn a_tie_goes_to_whoever_got_there_first() {
    let mut board = RankedMap::<u64, (u32, Reverse<u64>)>::new();
    (0..1_000).for_each(|id| assert_eq!(board.insert(id, (id as u32 % 10, Reverse(id))), None));
    assert_eq!(board.insert(5, (9, Reverse(2_000))), Some((5, Reverse(5))));
    assert!(board.iter().rev().take(3).map(|(&id, _)| id).eq([9, 19, 29]));
    assert_eq!(board.rev_rank(&5), Some(100));
    assert!(board.range(899..=900).map(|(&id, _)| id).eq([5, 999]));
}

/// The model test's members are vectors, which take another path through ties than plain numbers.
#[test]
fn plain_members_keep_their_order_among_few_ties_and_many() {
    let mut rng = rng();
    for scores in [1, 20, 500, 2_000] {
        let (mut map, mut model) = (RankedMap::new(), Vec::new());
        for _ in 0..2_000 {
            let (member, score) = (rng.random_range(0..700_u64), rng.random_range(0..scores));
            let old = model.iter().position(|&(_, own)| own == member).map(|at| model.remove(at).0);
            assert_eq!(map.insert(member, score), old);
            let rank = model.partition_point(|&entry| entry < (score, member));
            model.insert(rank, (score, member));
            assert_eq!(map.rank(&member), Some(rank));
        }
        assert_eq!(map.check_invariants(), Ok(()));
        assert!(map.into_iter().eq(model.into_iter().map(|(score, member)| (member, score))));
    }
}

#[test]
fn an_entry_reads_changes_and_removes() {
    let mut map = RankedMap::from([("a", 1), ("b", 5), ("a", 3)]);
    assert_eq!(map.entry("a").and_modify(|score| *score += 4).or_insert(0), 7);
    assert_eq!(map.entry("c").and_modify(|score| *score += 4).or_default(), 0);
    assert_eq!(format!("{map:?}"), r#"{"c": 0, "b": 5, "a": 7}"#);
    let Entry::Occupied(entry) = map.entry("b") else { panic!("b is there") };
    assert_eq!((entry.rank(), entry.remove_entry()), (1, ("b", 5)));
    assert_eq!(map.update("c", |score| *score = 9), Some(&9));
    assert!(map.into_iter().eq([("a", 7), ("c", 9)]));
}

#[test]
fn a_float_sum_that_is_nan_changes_nothing() {
    let mut map = RankedMap::new();
    assert_eq!(map.increment("a", f64::INFINITY).map(f64::from), Ok(f64::INFINITY));
    let before = map.clone();
    assert_eq!(map.increment("a", f64::NEG_INFINITY), Err(Error::NotANumber));
    assert_eq!(map.increment("b", f64::NAN), Err(Error::NotANumber));
    assert_eq!((map.check_invariants(), map), (Ok(()), before));
}

#[test]
fn a_removed_member_is_dropped_at_once() {
    let members: Vec<Arc<u32>> = (0..400).map(Arc::new).collect();
    let mut map = RankedMap::new();
    map.set_block_len(8);
    members.iter().for_each(|member| _ = map.insert(member.clone(), **member * 7 % 50));
    for member in &members {
        assert_eq!(map.remove(&**member), Some(**member * 7 % 50));
        assert_eq!(Arc::strong_count(member), 1);
    }
}

#[test]
fn a_sample_has_each_member_once() {
    let map: RankedMap<u32, u32> = (0..500).map(|id| (id, id)).collect();
    assert_eq!(map.sample(&mut rng(), usize::MAX).collect::<HashSet<_>>().len(), map.len());
    assert!(map.choices(rng()).take(600).all(|(id, score)| id == score));
    assert!(map.random(&mut rng()).is_some_and(|(id, score)| id == score));
}

#[test]
fn a_capped_map_holds_what_a_map_trimmed_after_each_write_holds() {
    let mut rng = rng();
    for (cap, keep) in [(0, Keep::Lowest), (5, Keep::Lowest), (150, Keep::Highest)] {
        let (mut capped, mut trimmed) = (CappedMap::new(cap, keep), RankedMap::new());
        for _ in 0..1_000 {
            let (member, score) = (rng.random_range(0..cap * 2 + 3), rng.random_range(-9..9));
            let refused = trimmed.insert_if(member, score, When::Less).score().is_none();
            let expected = match keep {
                _ if trimmed.len() <= cap => None,
                Keep::Highest => trimmed.pop_first(),
                Keep::Lowest => trimmed.pop_last(),
            };
            let expected = match expected {
                Some((gone, score)) if gone != member => Admission::Evicted(gone, score),
                None if !refused => Admission::Kept,
                _ => Admission::Rejected,
            };
            assert_eq!(
                (capped.insert_if(member, score, When::Less), &*capped),
                (expected, &trimmed)
            );
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Behaviour {
    Consistent,
    Inconsistent,
    Panicking,
}

thread_local! {
    static BEHAVIOUR: Cell<Behaviour> = const { Cell::new(Behaviour::Consistent) };
    static CALLS: Cell<u32> = const { Cell::new(0) };
}

/// A member whose `Ord` and `Hash` now and then misbehave. It owns memory, for sanitizers to watch.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Unreliable(Box<u32>);

impl Unreliable {
    fn value(&self) -> u32 {
        let calls = CALLS.replace(CALLS.get() + 1);
        match BEHAVIOUR.get() {
            Behaviour::Inconsistent if calls.is_multiple_of(5) => {
                calls.wrapping_mul(0x9E37_79B9) % 600
            }
            Behaviour::Panicking if calls.is_multiple_of(311) => {
                std::panic::resume_unwind(Box::new(()))
            }
            _ => *self.0,
        }
    }
}

impl Ord for Unreliable {
    fn cmp(&self, other: &Self) -> Ordering {
        self.value().cmp(&other.0)
    }
}

impl PartialOrd for Unreliable {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Unreliable {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value().hash(state);
    }
}

/// Returns the map and how many operations panicked.
fn churn(behaviour: Behaviour) -> (RankedMap<Unreliable, u32>, usize) {
    let (mut map, mut rng, mut panics) = (RankedMap::new(), rng(), 0);
    map.set_block_len(8);
    BEHAVIOUR.set(behaviour);
    for _ in 0..6_000 {
        let (member, score) =
            (Unreliable(Box::new(rng.random_range(0..600))), rng.random_range(0..4));
        let operation = AssertUnwindSafe(|| match rng.random_range(0..10) {
            0 => _ = map.remove(&member),
            1 => _ = map.pop_first(),
            2 => _ = map.rev_rank(&member),
            3 => _ = map.update(&member, |own| *own = score),
            _ => _ = map.insert(member, score),
        });
        panics += usize::from(catch_unwind(operation).is_err());
    }
    BEHAVIOUR.set(Behaviour::Consistent);
    (map, panics)
}

#[test]
fn an_inconsistent_order_and_hash_cause_no_panic() {
    let (mut map, panics) = churn(Behaviour::Inconsistent);
    assert_eq!((panics, map.iter().fold(0, |count, _| count + 1)), (0, map.len()));
    while map.pop_last().is_some() {}
    assert_eq!(map.remove(&Unreliable(Box::new(1))).and(map.first()), None);
}

#[test]
fn a_member_that_panics_leaks_nothing() {
    // The first panic and the hasher's key allocate memory that is never freed.
    churn(Behaviour::Panicking);
    let counted = allocation_counter::measure(|| assert!(churn(Behaviour::Panicking).1 > 50));
    assert_eq!(counted.bytes_current, 0);
}

#[test]
fn heap_bytes_is_what_the_allocator_counts() {
    for (added, removed) in
        [(0, 0), (10, 3), (20_000, 0), (20_000, 9_000), (20_000, 19_000), (500, 500)]
    {
        let mut map = RankedMap::new();
        let counted = allocation_counter::measure(|| {
            (0..added).for_each(|id: u64| _ = map.insert(id, id * 7_919 % 1_000));
            (0..removed).for_each(|id| _ = map.remove(&id));
        });
        assert_eq!(
            (map.heap_bytes() as i64, map.check_invariants()),
            (counted.bytes_current, Ok(()))
        );
        let mut shrunk = map.clone();
        shrunk.shrink_to_fit();
        assert_eq!((&shrunk, shrunk.check_invariants()), (&map, Ok(())));
        assert!((shrunk.heap_bytes()..=2 * shrunk.heap_bytes() + 256).contains(&map.heap_bytes()));
    }
}

/// Large enough to prefetch, which takes other paths through the code.
#[test]
fn a_large_map_is_cloned_and_written_to_without_being_copied() {
    let mut map: RankedMap<u64, u64> = (0..50_000).map(|id| (id, id)).collect();
    let mut copy = None;
    let counted = allocation_counter::measure(|| {
        copy = Some(map.clone());
        assert_eq!(map.insert(20_000, 40_000), Some(20_000));
        assert_eq!(map.pop_first(), Some((0, 0)));
    });
    assert!(counted.bytes_total < map.heap_bytes() as u64 / 20, "{counted:?}");
    assert_eq!((map.rank(&20_000), map.check_invariants()), (Some(39_998), Ok(())));
    assert!(copy.unwrap().iter().rev().map(|(&id, _)| id).eq((0..50_000).rev()));
}
