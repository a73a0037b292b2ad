//! The rows of `quicklist`.

mod contenders;

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::hint::black_box;

use anyhow::Result;
use contenders::{Queue, Ring};
use quicklist::{Config, QuickList};
use rand::RngExt;

use crate::data::{Strings, digest, json, mix, seeded, word};
use crate::{Board, OURS, Race, Score, Stopwatch, Target, Unit, heap_growth};

const BOXES: &str = "VecDeque<Box<[u8]>>";
const DEEP: usize = 100_000;

type Boxes = VecDeque<Box<[u8]>>;

pub(super) fn run(board: &mut Board) -> Result<()> {
    let mut rng = seeded(1);
    board.section("Queues", [Score::mean(0.85).floor(0.4), Score::mean(1.25).beside(BOXES)]);
    // Each with its laps, and the most bytes that an item may take.
    let shapes: [(_, Strings, _, _); _] = [
        ("8 bytes", (0..20_000).map(|_| word(&mut rng, 8, 8)).collect(), 9, 8.3),
        ("JSON of 200 bytes", (0..2000).map(|_| json(&mut rng, 200)).collect(), 9, 208.0),
        ("JSON of 2,000 bytes", (0..200).map(|_| json(&mut rng, 2000)).collect(), 3, 2060.0),
    ];
    for (shape, items, laps, most) in &shapes {
        let field = &mut [
            (OURS, entrant::<_, QuickList>()),
            (BOXES, entrant::<_, Boxes>()),
            ("byte ring", entrant::<_, Ring>()),
        ];
        let items: Vec<_> = items.iter().collect();
        rows(board, shape, *laps, &items, field, Some(Target::AtMost(*most)))?;
    }

    board.section("Integers", []);
    let ids: Vec<u64> = (0..20_000).map(|_| rng.random_range(0..2_000_000_000)).collect();
    let field =
        &mut [(OURS, entrant::<_, QuickList>()), ("VecDeque<u64>", entrant::<_, VecDeque<u64>>())];
    rows(board, "integers below 2 billion", 9, &ids, field, None)?;

    board.section("The middle of a list, and compression", []);
    middle(board)?;
    compressed(board);
    Ok(())
}

#[derive(Clone, Copy)]
enum Work {
    /// A push at the back and a pop at the front, on a list of this length.
    Steady(usize),
    Fill,
    Walk,
}

fn fill<T: Copy, Q: Queue<T>>(items: &[T], len: usize) -> Q {
    let mut queue = Q::default();
    items.iter().cycle().take(len).for_each(|&item| queue.push(item));
    queue
}

fn lap<T: Copy, Q: Queue<T>>(work: Work, items: &[T], w: &mut Stopwatch) -> u64 {
    match work {
        Work::Steady(depth) => {
            let mut queue: Q = fill(items, depth);
            let mut turn = |steps| {
                let step = |&item| {
                    queue.push(item);
                    queue.pop()
                };
                items.iter().cycle().take(steps).map(step).fold(0, mix)
            };
            turn(2 * depth);
            w.time(3 * DEEP, || turn(3 * DEEP))
        }
        Work::Fill => w.time(DEEP, || fill::<T, Q>(items, DEEP)).walk(),
        Work::Walk => {
            let queue: Q = fill(items, DEEP);
            w.time(5 * DEEP, || (0..5).map(|_| black_box(&queue).walk()).fold(0, mix))
        }
    }
}

/// The mean over five lengths up to twice the depth, so that no doubling is lucky.
fn bytes<T: Copy, Q: Queue<T>>(items: &[T]) -> f64 {
    let each = |len| heap_growth(|| fill::<T, Q>(items, len)).1 / len as f64;
    (5..10).map(|fifths| each(DEEP * fifths / 5)).sum::<f64>() / 5.0
}

type Entrant<T> = (fn(Work, &[T], &mut Stopwatch) -> u64, fn(&[T]) -> f64);

fn entrant<T: Copy, Q: Queue<T>>() -> Entrant<T> {
    (lap::<T, Q>, bytes::<T, Q>)
}

fn rows<T>(
    board: &mut Board,
    shape: &str,
    laps: usize,
    items: &[T],
    field: &mut [(&str, Entrant<T>)],
    size: Option<Target>,
) -> Result<()> {
    for (what, work) in [
        ("push and pop at depth 100", Work::Steady(100)),
        ("push and pop at depth 100k", Work::Steady(DEEP)),
        ("fill to 100k", Work::Fill),
        ("iterate 100k", Work::Walk),
    ] {
        let race = Race::new(format!("{shape}: {what}"), laps);
        race.field(field, |(lap, _), w| lap(work, items, w)).run(board)?;
    }
    let sizes = field.iter().map(|(name, (_, bytes))| (*name, bytes(items)));
    board.record(&format!("{shape}: bytes an item"), Unit::Bytes, sizes, size);
    Ok(())
}

fn middle(board: &mut Board) -> Result<()> {
    const LEN: usize = 1_000_000;
    let mut rng = seeded(2);
    let items: Strings = (0..20_000).map(|_| word(&mut rng, 8, 24)).collect();
    let items: Vec<_> = items.iter().collect();
    let picks: Vec<_> = items.iter().map(|&item| (rng.random_range(0..LEN), item)).collect();
    let mut ours = LazyCell::new(|| fill::<_, QuickList>(&items, LEN));
    let mut theirs = LazyCell::new(|| fill::<_, Boxes>(&items, LEN));
    let row = |what| format!("1M items of 8 to 24 bytes: {what}");
    Race::new(row("get"), 5)
        .ours(|w| each(w, &mut *ours, &picks, |list, at, _| digest(&list.get(at).unwrap())))
        .peer(BOXES, |w| each(w, &mut *theirs, &picks, |list, at, _| digest(&list[at])))
        .run(board)?;
    Race::new(row("set"), 5)
        .ours(|w| each(w, &mut *ours, &picks, |list, at, item| list.set(at, item).is_ok()))
        .peer(BOXES, |w| each(w, &mut *theirs, &picks, |list, at, item| list[at] = item.into()))
        .run(board)?;
    let few = &picks[..200];
    Race::new(row("insert"), 5)
        .ours(|w| each(w, &mut *ours, few, |list, at, item| list.insert(at, item).is_ok()))
        .peer(BOXES, |w| each(w, &mut *theirs, few, |list, at, item| list.insert(at, item.into())))
        .run(board)
}

/// Times `act` on each index and item, and returns a checksum of the list afterwards.
fn each<'a, Q: Queue<&'a [u8]>, T>(
    w: &mut Stopwatch,
    list: &mut Q,
    picks: &[(usize, &[u8])],
    act: impl Fn(&mut Q, usize, &[u8]) -> T,
) -> u64 {
    w.time(picks.len(), || picks.iter().for_each(|&(at, item)| _ = black_box(act(list, at, item))));
    list.walk()
}

fn compressed(board: &mut Board) {
    let workload = "compressed JSON of 200 bytes: bytes an item";
    if board.wants(workload) {
        let mut rng = seeded(3);
        let events: Strings = (0..DEEP).map(|_| json(&mut rng, 200)).collect();
        let (_, ours) = heap_growth(|| {
            let mut list = QuickList::with_config(Config::new().with_compress_depth(1));
            list.extend(events.iter());
            list
        });
        let boxes = bytes::<_, Boxes>(&events.iter().collect::<Vec<_>>());
        board.record(workload, Unit::Bytes, [(OURS, ours / DEEP as f64), (BOXES, boxes)], None);
    }
}
