//! Random operations on a list and its clones, each replayed on a `VecDeque`.

use std::collections::VecDeque;
use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};
use quicklist::{ChunkSize, Config, End, Error, Item, Packing, QuickList, Search};

type Bytes = Vec<u8>;
type Model = VecDeque<Bytes>;

/// An index as a fraction of the list's length, so that it applies to any list. A few lie
/// past the end.
#[derive(Clone, Copy, Debug)]
struct Place(u8);

impl Place {
    fn index(self, model: &Model) -> usize {
        usize::from(self.0) * (model.len() + 1) / 240
    }
}

#[derive(Clone, Debug)]
enum Op {
    Push(End, Vec<Bytes>),
    /// Pushes these items over and over, to fill large chunks.
    Flood(End, Vec<Bytes>),
    PushBounded(End, Bytes, Place),
    Pop(End, usize),
    /// Pushes each item at one end and pops at the other, several times round.
    Turn(End, Vec<Bytes>),
    PushInt(End, i64),
    PopInt(End),
    Discard(End, usize),
    ShrinkToFit,
    /// Appends a clone of the list, so that it shares chunks with itself.
    Double,
    Set(Place, Bytes),
    Insert(Place, Bytes),
    Remove(Place),
    RemoveRange(Place, usize),
    RemoveMatches(Place, End, usize),
    Retain(usize),
    Trim(usize, usize),
    Drain(Place, usize),
    /// Splits the list, and joins the parts the other way round.
    Rotate(Place),
    Walk(Place, Place, Vec<(End, usize)>),
    Search(Place, End, usize, usize, Place),
}

#[derive(Clone, Debug)]
enum Step {
    /// Applies to one of the lists.
    Apply(Index, Op),
    /// Adds a clone of one of the lists, and drops the oldest if there are many.
    Clone(Index),
}

fn steps(op: impl Strategy<Value = Op>, count: Range<usize>) -> impl Strategy<Value = Vec<Step>> {
    let apply = (any::<Index>(), op).prop_map(|(which, op)| Step::Apply(which, op));
    vec(prop_oneof![12 => apply, 1 => any::<Index>().prop_map(Step::Clone)], count)
}

fn end() -> impl Strategy<Value = End> {
    select(&[End::Front, End::Back][..])
}

fn number(bits: impl Strategy<Value = u32>) -> impl Strategy<Value = Bytes> {
    (any::<i64>(), bits).prop_map(|(n, bits)| (n >> (64 - bits)).to_string().into_bytes())
}

fn item() -> impl Strategy<Value = Bytes> {
    let awkward = ["", "0", "-0", "007", "+1", "16383", "16384", "-16384", "9223372036854775808"];
    prop_oneof![
        4 => vec(any::<u8>(), 0..20),
        3 => number(1..=64u32),
        2 => select(awkward.to_vec()).prop_map(Bytes::from),
        1 => (0..300usize).prop_map(|len| vec![b'x'; len]),
    ]
}

/// Runs of items that lead to each layout.
fn items() -> impl Strategy<Value = Vec<Bytes>> {
    prop_oneof![
        vec(item(), 1..20),
        (0..20usize).prop_flat_map(|len| vec(vec(b'a'..b'c', len), 1..30)),
        (1..=64u32).prop_flat_map(|bits| vec(number(Just(bits)), 1..30)),
    ]
}

fn op() -> impl Strategy<Value = Op> {
    let place = || any::<u8>().prop_map(Place);
    let limit = || select(&[0, 1, 2, 5, usize::MAX][..]);
    let steps = vec((end(), prop_oneof![Just(0), 0..20usize]), 0..20);
    prop_oneof![
        10 => (end(), items()).prop_map(|(end, items)| Op::Push(end, items)),
        1 => (end(), item(), 200..=255u8).prop_map(|(e, item, n)| Op::PushBounded(e, item, Place(n))),
        4 => (end(), 1..20usize).prop_map(|(end, count)| Op::Pop(end, count)),
        2 => (end(), items()).prop_map(|(end, items)| Op::Turn(end, items)),
        1 => (end(), any::<i64>(), 0..64u32).prop_map(|(end, n, shift)| Op::PushInt(end, n >> shift)),
        1 => end().prop_map(Op::PopInt),
        1 => select(vec![Op::ShrinkToFit, Op::Double]),
        1 => (end(), 0..30usize).prop_map(|(end, count)| Op::Discard(end, count)),
        4 => (place(), item()).prop_map(|(place, item)| Op::Set(place, item)),
        5 => (place(), item()).prop_map(|(place, item)| Op::Insert(place, item)),
        3 => place().prop_map(Op::Remove),
        1 => (place(), 0..30usize).prop_map(|(place, count)| Op::RemoveRange(place, count)),
        2 => (place(), end(), limit()).prop_map(|(place, end, n)| Op::RemoveMatches(place, end, n)),
        1 => (1..5usize).prop_map(Op::Retain),
        1 => (0..20usize, 0..20usize).prop_map(|(front, back)| Op::Trim(front, back)),
        1 => (place(), 0..30usize).prop_map(|(place, count)| Op::Drain(place, count)),
        2 => place().prop_map(Op::Rotate),
        2 => (place(), place(), steps).prop_map(|(a, b, steps)| Op::Walk(a, b, steps)),
        2 => (place(), end(), 0..3usize, limit(), place())
            .prop_map(|(place, end, skip, count, scan)| Op::Search(place, end, skip, count, scan)),
    ]
}

fn push(model: &mut Model, end: End, item: &[u8]) {
    match end {
        End::Front => model.push_front(item.to_vec()),
        End::Back => model.push_back(item.to_vec()),
    }
}

fn pop(model: &mut Model, end: End) -> Option<Bytes> {
    match end {
        End::Front => model.pop_front(),
        End::Back => model.pop_back(),
    }
}

fn canonical_int(item: &[u8]) -> Option<i64> {
    let number: i64 = str::from_utf8(item).ok()?.parse().ok()?;
    (number.to_string().as_bytes() == item).then_some(number)
}

fn within(model: &Model, range: Range<usize>) -> Range<usize> {
    let end = range.end.min(model.len());
    range.start.min(end)..end
}

fn indexes_from(model: &Model, from: End) -> impl Iterator<Item = usize> {
    (0..model.len()).map(move |step| if from == End::Front { step } else { model.len() - 1 - step })
}

fn apply(op: Op, list: &mut QuickList, model: &mut Model) {
    let item_at = |place: Place| model.get(place.index(model)).cloned().unwrap_or_default();
    match op {
        Op::Push(end, items) => {
            list.push_many(end, &items).unwrap();
            items.iter().for_each(|item| push(model, end, item));
        }
        Op::Flood(end, items) => {
            apply(Op::Push(end, items.into_iter().cycle().take(3000).collect()), list, model);
        }
        Op::Turn(end, items) => {
            for item in items.iter().cycle().take(4 * items.len()) {
                list.push(end, item).unwrap();
                push(model, end, item);
                assert_eq!(list.pop_owned(end.opposite()), pop(model, end.opposite()));
            }
        }
        Op::PushInt(end, number) => {
            list.push_int(end, number);
            push(model, end, number.to_string().as_bytes());
        }
        Op::PopInt(end) => {
            let item = if end == End::Front { model.front() } else { model.back() };
            let expected =
                item.map(|item| canonical_int(item).ok_or(Error::NotAnInteger)).transpose();
            assert_eq!(list.pop_int(end), expected);
            if expected.is_ok() {
                pop(model, end);
            }
        }
        Op::ShrinkToFit => list.shrink_to_fit(),
        Op::Double if model.len() > 500 => {}
        Op::Double => {
            list.append(&mut list.clone());
            model.extend(model.clone());
        }
        Op::PushBounded(end, item, place) => {
            let max_len = place.index(model);
            push(model, end, &item);
            let excess = model.len().saturating_sub(max_len);
            (0..excess).for_each(|_| drop(pop(model, end.opposite())));
            assert_eq!(list.push_bounded(end, item, max_len), Ok(excess));
        }
        Op::Pop(end, count) => {
            for _ in 0..count {
                let expected = pop(model, end);
                assert_eq!(list.peek(end).map(Item::into_vec), expected);
                assert_eq!(list.pop_owned(end), expected);
            }
        }
        Op::Discard(end, count) => {
            assert_eq!(
                list.discard(end, count),
                (0..count).filter_map(|_| pop(model, end)).count()
            );
        }
        Op::Set(place, item) => {
            let index = place.index(model);
            assert_eq!(list.set(index, &item).is_ok(), index < model.len());
            if let Some(old) = model.get_mut(index) {
                *old = item;
            }
        }
        Op::Insert(place, item) => {
            let index = place.index(model);
            assert_eq!(list.insert(index, &item).is_ok(), index <= model.len());
            if index <= model.len() {
                model.insert(index, item);
            }
        }
        Op::Remove(place) => {
            let index = place.index(model);
            assert_eq!(list.remove(index), model.remove(index));
        }
        Op::RemoveRange(place, count) => {
            let range = place.index(model)..place.index(model) + count;
            assert_eq!(list.remove_range(range.clone()), model.drain(within(model, range)).len());
        }
        Op::RemoveMatches(place, from, limit) => {
            let item = item_at(place);
            let matches = indexes_from(model, from).filter(|&index| model[index] == item);
            let mut to_remove: Vec<_> = matches.take(limit).collect();
            to_remove.sort_unstable();
            assert_eq!(list.remove_matches(item, from, limit), to_remove.len());
            to_remove.into_iter().rev().for_each(|index| drop(model.remove(index)));
        }
        Op::Retain(modulus) => {
            let keep = |item: &[u8]| usize::from(*item.last().unwrap_or(&0)) % (modulus + 1) != 0;
            list.retain(keep);
            model.retain(|item| keep(item));
        }
        Op::Trim(front, back) => {
            let (len, range) = (model.len(), front..model.len().saturating_sub(back));
            *model = model.drain(within(model, range.clone())).collect();
            assert_eq!(list.trim(range), len - model.len());
        }
        Op::Drain(place, count) => {
            let range = place.index(model)..place.index(model) + count;
            assert!(list.drain(range.clone()).rev().eq(model.drain(within(model, range)).rev()));
        }
        Op::Rotate(place) => {
            let index = place.index(model);
            let Ok(mut back) = list.split_off(index) else { return assert!(index > model.len()) };
            assert_eq!((list.check_invariants(), back.check_invariants()), (Ok(()), Ok(())));
            back.append(list);
            assert!(list.is_empty());
            *list = back;
            model.rotate_left(index);
        }
        Op::Walk(from, to, steps) => {
            let range = from.index(model)..to.index(model);
            let (mut ours, mut theirs) =
                (list.range(range.clone()), model.range(within(model, range)));
            for (end, n) in steps {
                let (item, expected) = match end {
                    End::Front => (ours.nth(n), theirs.nth(n)),
                    End::Back => (ours.nth_back(n), theirs.nth_back(n)),
                };
                assert_eq!(item.map(Item::into_vec).as_ref(), expected);
                assert_eq!(ours.len(), theirs.len());
            }
            let gather = |mut all: Vec<Bytes>, item: Item| {
                assert_eq!(item.to_int(), canonical_int(&item));
                all.push(item.into_vec());
                all
            };
            assert!(ours.clone().fold(Vec::new(), gather).iter().eq(theirs.clone()));
            assert!(ours.clone().rfold(Vec::new(), gather).iter().eq(theirs.clone().rev()));
            assert!(ours.rev().eq(theirs.rev()));
        }
        Op::Search(place, from, skip, count, scan) => {
            let (item, scan) = (item_at(place), scan.index(model));
            let matches = indexes_from(model, from).take(scan).filter(|&at| model[at] == item);
            let search = Search::new(from).skip(skip).count(count).scan_limit(scan);
            assert!(list.search(&item, search).eq(matches.skip(skip).take(count)));
        }
    }
}

fn assert_same(list: &QuickList, model: &Model) {
    assert_eq!(list.check_invariants(), Ok(()));
    assert_eq!((list.len(), list.is_empty()), (model.len(), model.is_empty()));
    assert_eq!(list.chunks().map(|chunk| chunk.len).sum::<usize>(), model.len());
    assert!(list.iter().eq(model));
    for index in (0..=model.len()).rev().step_by(1 + model.len() / 16) {
        assert_eq!(list.get(index).map(Item::into_vec).as_ref(), model.get(index));
    }
}

fn check(
    cases: u32,
    config: impl Strategy<Value = Config>,
    steps: impl Strategy<Value = Vec<Step>>,
) {
    let mut runner = TestRunner::new(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let outcome = runner.run(&(config, steps), |(config, steps)| {
        let mut lists = vec![(QuickList::with_config(config), Model::new())];
        for step in steps {
            match step {
                Step::Apply(which, op) => {
                    let (list, model) = which.get_mut(&mut lists);
                    // A write that leaked into a clone shows at that clone's next step, or below.
                    assert!(list.iter().eq(&*model));
                    apply(op, list, model);
                    assert_same(list, model);
                }
                Step::Clone(which) => {
                    lists.push(which.get(&lists).clone());
                    if lists.len() > 3 {
                        let (list, model) = lists.remove(0);
                        assert_same(&list, &model);
                    }
                }
            }
        }
        lists.iter().for_each(|(list, model)| assert_same(list, model));
        Ok(())
    });
    outcome.unwrap();
}

fn configs(
    size: impl Strategy<Value = ChunkSize>,
    depth: Range<u16>,
) -> impl Strategy<Value = Config> {
    let packing = prop_oneof![4 => Just(Packing::Smallest), 1 => Just(Packing::Slotted)];
    (size, depth, packing).prop_map(|(size, depth, packing)| {
        Config::new().with_chunk_size(size).with_compress_depth(depth).with_packing(packing)
    })
}

fn tiny() -> impl Strategy<Value = ChunkSize> {
    prop_oneof![(0..9usize).prop_map(ChunkSize::Items), (0..200usize).prop_map(ChunkSize::Bytes)]
}

#[test]
fn tiny_chunks_behave_like_a_vecdeque() {
    check(150, configs(tiny(), 0..1), steps(op(), 1..100));
}

#[test]
fn tiny_compressed_chunks_behave_like_a_vecdeque() {
    check(150, configs(tiny(), 1..4), steps(op(), 1..100));
}

#[test]
fn a_list_that_is_always_chunked_behaves_like_a_vecdeque() {
    check(60, configs(Just(ChunkSize::AlwaysChunked), 0..2), steps(op(), 1..60));
}

#[test]
fn large_chunks_behave_like_a_vecdeque() {
    let size = select(&[4096, 8192, 16384, 65536][..]).prop_map(ChunkSize::Bytes);
    let flood = (end(), items()).prop_map(|(end, items)| Op::Flood(end, items));
    check(8, configs(size, 0..2), steps(prop_oneof![10 => op(), 1 => flood], 1..30));
}

#[test]
fn chunks_sized_by_their_items_behave_like_a_vecdeque() {
    let long = || {
        let len = prop_oneof![8 => 100..3_000usize, 1 => 3_000..70_000usize];
        (len, any::<u8>()).prop_map(|(len, byte)| vec![byte; len])
    };
    let run = || prop_oneof![vec(long(), 1..60), long().prop_map(|item| vec![item; 20])];
    let op = prop_oneof![
        12 => op(),
        4 => (end(), run()).prop_map(|(end, items)| Op::Push(end, items)),
        2 => (end(), run()).prop_map(|(end, items)| Op::Turn(end, items)),
        2 => (any::<u8>(), long()).prop_map(|(place, item)| Op::Set(Place(place), item)),
        2 => (any::<u8>(), long()).prop_map(|(place, item)| Op::Insert(Place(place), item)),
    ];
    check(60, configs(Just(ChunkSize::Auto), 0..1), steps(op, 1..80));
}
