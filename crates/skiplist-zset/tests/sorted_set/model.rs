//! Random operations on the set and on the map, replayed against a sorted vector.

use std::ops::{Bound, RangeBounds};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};
use rand::RngExt;
use skiplist_zset::{Outcome, Score, SortedSet, When};

use crate::subject::{Bounds, Map, Number, Subject, walk};
use crate::{CONFIGS, name, rng};

#[derive(Clone, Debug)]
enum Op<S> {
    Insert(u16, S, When),
    Increment(u16, S, When),
    /// Inserts a run of members with one score.
    Fill(u16, u16, S),
    Remove(u16),
    /// Pops several, from the top or not.
    Pop(bool, usize),
    RemoveRanks(usize, usize),
    RemoveScores(Bounds<S>),
    Retain(usize),
    Drain(usize, usize),
    /// Splits at a rank, and appends the lower part to the upper.
    SplitAndAppend(usize),
    Shrink,
    Relayout(usize),
    /// Takes a clone, which later writes must not change.
    Snapshot,
    Ranks(u16),
    /// Walks a range; each step says from which end, and how many to skip.
    Walk(Option<Bounds<S>>, Vec<(bool, usize)>),
}

/// Members of several lengths: the empty one, a few too long to pack, one that needs a paged arena,
/// and some that differ only in how many zeros they end with.
fn member(id: u16) -> Vec<u8> {
    match id {
        0 => Vec::new(),
        5 => vec![b'5'; 9_000],
        _ if id.is_multiple_of(97) => format!("{id:0300}").into(),
        _ if id.is_multiple_of(7) => [&b"7"[..], &vec![0; usize::from(id / 7)]].concat(),
        _ if id.is_multiple_of(3) => name(id.into()).into(),
        _ => id.to_string().into(),
    }
}

fn bounds<T: Clone + std::fmt::Debug>(
    value: impl Strategy<Value = T> + Clone,
) -> impl Strategy<Value = Bounds<T>> {
    let bound = prop_oneof![
        4 => value.clone().prop_map(Bound::Included),
        4 => value.prop_map(Bound::Excluded),
        1 => Just(Bound::Unbounded),
    ];
    (bound.clone(), bound)
}

fn borrowed<T>((start, end): &Bounds<T>) -> Bounds<&T> {
    (start.as_ref(), end.as_ref())
}

fn op<S: Score>(score: BoxedStrategy<S>) -> impl Strategy<Value = Op<S>> {
    use When::*;
    let when = select(&[Always, Absent, Present, Greater, Less, PresentAndGreater, PresentAndLess]);
    let id = prop_oneof![0..24u16, 0..400u16];
    let write = (id.clone(), score.clone(), when);
    let steps =
        prop::collection::vec((any::<bool>(), prop_oneof![4 => Just(0), 1 => 0..20usize]), 0..30);
    prop_oneof![
        30 => write.clone().prop_map(|(id, score, when)| Op::Insert(id, score, when)),
        10 => write.prop_map(|(id, score, when)| Op::Increment(id, score, when)),
        4 => (0..400u16, 0..60u16, score.clone()).prop_map(|(id, n, score)| Op::Fill(id, n, score)),
        12 => id.clone().prop_map(Op::Remove),
        6 => (any::<bool>(), 1..9usize).prop_map(|(last, count)| Op::Pop(last, count)),
        3 => (0..150usize, 0..50usize).prop_map(|(start, len)| Op::RemoveRanks(start, len)),
        1 => bounds(score.clone()).prop_map(Op::RemoveScores),
        1 => (2..9usize).prop_map(Op::Retain),
        1 => (0..99usize, 0..50usize).prop_map(|(start, len)| Op::Drain(start, len)),
        1 => (0..150usize).prop_map(Op::SplitAndAppend),
        1 => Just(Op::Shrink),
        1 => (0..CONFIGS.len()).prop_map(Op::Relayout),
        3 => Just(Op::Snapshot),
        8 => id.prop_map(Op::Ranks),
        8 => (prop::option::weighted(0.7, bounds(score)), steps).prop_map(|(scores, steps)| Op::Walk(scores, steps)),
    ]
}

#[derive(Clone)]
struct Model<S>(Vec<(S, Vec<u8>)>);

impl<S: Score> Model<S> {
    fn rank(&self, member: &[u8]) -> Option<usize> {
        self.0.iter().position(|(_, own)| own == member)
    }

    fn write(&mut self, member: Vec<u8>, new: S, when: When) -> Outcome<S> {
        use When::*;
        let outcome = match self.rank(&member).map(|rank| self.0[rank].0) {
            None if matches!(when, Present | PresentAndGreater | PresentAndLess) => {
                Outcome::Refused
            }
            None => Outcome::Added(new),
            Some(old) => match when {
                Absent => Outcome::Refused,
                Greater | PresentAndGreater if new <= old => Outcome::Refused,
                Less | PresentAndLess if new >= old => Outcome::Refused,
                _ if new == old => Outcome::Unchanged(old),
                _ => Outcome::Changed { old, new },
            },
        };
        if outcome.is_change() {
            self.0.retain(|(_, own)| *own != member);
            let entry = (new, member);
            self.0.insert(self.0.partition_point(|own| *own < entry), entry);
        }
        outcome
    }

    fn entries(&self) -> impl DoubleEndedIterator<Item = (&[u8], S)> {
        self.0.iter().map(|(score, member)| (&member[..], *score))
    }
}

fn apply<S: Number, T: Subject<S>>(set: &mut T, model: &mut Model<S>, op: Op<S>) {
    let owned = |(score, member)| (member, score);
    let clamped =
        |start: usize, len: usize| start.min(model.0.len())..(start + len).min(model.0.len());
    match op {
        Op::Insert(id, score, when) => {
            assert_eq!(set.write(member(id), score, when), model.write(member(id), score, when));
        }
        Op::Increment(id, amount, when) => {
            let old = model.rank(&member(id)).filter(|_| when != When::Absent);
            let sum = old.map_or(Ok(amount), |rank| model.0[rank].0.sum(amount));
            let expected = sum.map(|sum| model.write(member(id), sum, when));
            assert_eq!(set.add_to(member(id), amount, when), expected);
        }
        Op::Fill(first, count, score) => {
            set.write_all((first..first + count).map(|id| (member(id), score)).collect());
            (first..first + count).for_each(|id| _ = model.write(member(id), score, When::Always));
        }
        Op::Remove(id) => {
            let expected = model.rank(&member(id)).map(|rank| model.0.remove(rank).0);
            assert_eq!(set.delete(&member(id)), expected);
        }
        Op::Pop(last, count) => {
            for _ in 0..count {
                let rank = model.0.len().checked_sub(1).map(|top| if last { top } else { 0 });
                assert_eq!(set.pop(last), rank.map(|rank| owned(model.0.remove(rank))));
            }
        }
        Op::RemoveRanks(start, len) => {
            let ranks = clamped(start, len);
            assert_eq!(set.delete_ranks(start..start + len), model.0.drain(ranks).count());
        }
        Op::RemoveScores(scores) => {
            let removed = model.0.extract_if(.., |(score, _)| scores.contains(score)).count();
            assert_eq!(set.delete_scores(scores), removed);
        }
        Op::Retain(len) => {
            set.keep(|member| member.len() != len);
            model.0.retain(|(_, member)| member.len() != len);
        }
        Op::Drain(start, len) => {
            let ranks = clamped(start, len);
            let mut expected = model.0.drain(ranks).map(owned);
            let mut drained = set.drain_ranks(start..start + len);
            assert_eq!(drained.next_back(), expected.next_back());
            assert!(drained.eq(expected));
        }
        Op::SplitAndAppend(rank) => {
            let mut upper = set.split(rank);
            assert_eq!((set.check(), upper.check()), (Ok(()), Ok(())));
            assert!(set.entries().eq(model.entries().take(rank)));
            assert!(upper.entries().eq(model.entries().skip(rank)));
            upper.join(set);
            assert!(
                std::mem::replace(set, upper).bytes()
                    <= size_of::<(skiplist_zset::SortedSet, skiplist_zset::Config)>()
            );
        }
        Op::Shrink => {
            let before = set.bytes();
            set.shrink();
            assert!(set.bytes() <= before, "{before} bytes grew to {}", set.bytes());
        }
        Op::Relayout(index) => set.relayout(index),
        Op::Snapshot => {}
        Op::Ranks(id) => {
            let (member, len) = (member(id), model.0.len());
            let rank = model.rank(&member);
            let score = rank.map(|rank| model.0[rank].0);
            let count = |test: fn(&S, &S) -> bool| {
                score.map(|score| model.0.iter().filter(|(own, _)| test(own, &score)).count())
            };
            let ranks = [rank, rank.map(|rank| len - 1 - rank), count(S::lt), count(S::gt)];
            assert_eq!(set.lookups(&member), (score, ranks));
            let picks = [0, id.into(), len.wrapping_sub(1)].map(|rank| model.entries().nth(rank));
            assert_eq!(set.picks(id.into()), picks);
        }
        Op::Walk(scores, steps) => {
            let within = |(_, score): &(_, S)| scores.is_none_or(|scores| scores.contains(score));
            let expected: Vec<_> = model.entries().filter(within).collect();
            assert_eq!(set.walk(scores, &steps), walk(expected.into_iter(), &steps, |it| it));
        }
    }
}

fn runner(cases: u32) -> TestRunner {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(6), None);
    TestRunner::new(ProptestConfig { cases, rng_seed, failure_persistence, ..Default::default() })
}

fn replay_on<S: Number, T: Subject<S>>(score: BoxedStrategy<S>) {
    let (layouts, ops) = (T::layouts(), prop::collection::vec(op(score), 0..200));
    let result = runner(6 * layouts.len() as u32).run(&(0..layouts.len(), ops), |(layout, ops)| {
        let (mut set, mut model) = (layouts[layout].clone(), Model(Vec::new()));
        let mut snapshots = Vec::new();
        for op in ops {
            if matches!(op, Op::Snapshot) {
                snapshots.push((set.clone(), model.clone()));
            }
            apply(&mut set, &mut model, op);
            assert_eq!(set.check(), Ok(()));
            assert!(set.entries().eq(model.entries()));
        }
        for (set, model) in snapshots.into_iter().chain([(set, model)]) {
            assert_eq!(set.check(), Ok(()));
            assert!(set.entries().rev().eq(model.entries().rev()));
        }
        Ok(())
    });
    result.unwrap();
}

fn replay<S: Number>(score: BoxedStrategy<S>) {
    replay_on::<S, SortedSet<S>>(score.clone());
    replay_on::<S, Map<S>>(score);
}

#[test]
fn float_scores_behave_as_the_model() {
    let edges = &[f64::NEG_INFINITY, f64::MIN, -0.0, 5e-324, 9.3e18, f64::MAX, f64::INFINITY];
    let score = prop_oneof![4 => (-9..300).prop_map(f64::from), 3 => -2.0..2.0, 1 => select(edges)];
    replay(score.boxed());
}

#[test]
fn signed_scores_behave_as_the_model() {
    let edges = &[i64::MIN, i64::MIN + 1, 1 << 55, i64::MAX - 1, i64::MAX];
    let score = prop_oneof![4 => -9..9i64, 3 => -99_999..99_999i64, 1 => select(edges)];
    replay(score.boxed());
}

#[test]
fn unsigned_scores_behave_as_the_model() {
    let score = prop_oneof![0..9u64, any::<u64>(), u64::MAX - 3..=u64::MAX];
    replay(score.boxed());
}

#[test]
fn ranges_by_member_behave_as_the_model_when_scores_are_equal() {
    let ids = prop::collection::btree_set(0..400u16, 0..300);
    let ranges = prop::collection::vec(bounds((0..400u16).prop_map(member)), 1..12);
    let result = runner(40).run(&(select(&CONFIGS), ids, ranges), |(config, ids, ranges)| {
        let mut model: Vec<_> = ids.into_iter().map(member).collect();
        let mut set = SortedSet::with_config(config);
        model.iter().for_each(|member| _ = set.insert(member, 7.0));
        model.sort();
        for range in &ranges {
            let within = model.iter().filter(|member| range.contains(*member));
            let expected: Vec<_> = within.map(|member| (&member[..], 7.0)).collect();
            assert_eq!(set.count_by_member(borrowed(range)), expected.len());
            let steps = [(true, 1), (false, 2)];
            let walked = walk(set.range_by_member(borrowed(range)), &steps, |it| it);
            assert_eq!(walked, walk(expected.into_iter(), &steps, |it| it));
        }
        let removed = model.extract_if(.., |member| ranges[0].contains(member)).count();
        assert_eq!(set.remove_range_by_member(borrowed(&ranges[0])), removed);
        assert!(set.iter().map(|(member, _)| member).eq(&model));
        assert_eq!(set.check_invariants(), Ok(()));
        Ok(())
    });
    result.unwrap();
}

/// Deep enough for lanes to split and merge, which the short histories above rarely reach.
fn insert_then_remove<T: Subject<i64>>(empty: &T) {
    const LEN: usize = 4_000;
    let mut rng = rng();
    for shape in ["rising", "falling", "random", "tied"] {
        let (mut set, mut model) = (empty.clone(), Vec::new());
        // The long member moves a set to a paged arena half way.
        let name = |id| if id == LEN / 2 { member(5) } else { name(id).into_bytes() };
        for id in 0..LEN {
            let score = match shape {
                // Ever wider steps keep leaving the scale of a leaf's hints.
                "rising" => (id as i64).pow(5),
                "falling" => -(id as i64),
                "random" => rng.random::<i64>() >> rng.random_range(0..60),
                _ => rng.random_range(0..3),
            };
            set.write(name(id), score, When::Always);
            model.push((score, name(id)));
        }
        model.sort();
        let (snapshot, expected) = (set.clone(), model.clone());
        while !model.is_empty() {
            if model.len() % 1_000 == 0 || model.len() < 40 {
                assert_eq!(set.check(), Ok(()), "{shape}");
                assert!(set.entries().eq(model.iter().map(|(s, m)| (&m[..], *s))));
            }
            let rank = match shape {
                "rising" => 0,
                "falling" => model.len() - 1,
                _ => rng.random_range(0..model.len()),
            };
            let (score, member) = model.remove(rank);
            assert_eq!(set.lookups(&member).1[0], Some(rank));
            assert_eq!(set.delete(&member), Some(score));
        }
        assert!(set.bytes() <= size_of::<(skiplist_zset::SortedSet, skiplist_zset::Config)>());
        assert_eq!(snapshot.check(), Ok(()));
        assert!(snapshot.entries().eq(expected.iter().map(|(s, m)| (&m[..], *s))));
    }
}

#[test]
fn thousands_of_members_are_inserted_and_removed_in_every_order() {
    SortedSet::layouts()[1..4].iter().for_each(insert_then_remove);
    insert_then_remove(&<Map<i64> as Subject<i64>>::layouts()[0]);
}
