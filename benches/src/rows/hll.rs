//! The rows of `hll`.

mod contenders;

use std::cell::LazyCell;
use std::hint::black_box;

use anyhow::Result;
use contenders::{Apache, Estimator, Ours, Simple, Sketch};
use datasketches::cpc::CpcSketch;
use exaloglog::ExaLogLog;
use hll::{Config, DenseForm, HyperLogLog};
use hyperloglockless::HyperLogLogPlus;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::data::{Strings, name, seeded};
use crate::{Board, OURS, Race, Score, Stopwatch, Target, Unit, heap_growth};

const OUR_EXALOGLOG: &str = "Redwork, ExaLogLog";
const LOCKLESS: &str = "hyperloglockless";
/// The contenders hash in their own ways, so their estimates differ.
const TOLERANCE: f64 = 0.05;
const SKETCHES: usize = 200_000;

/// `$job::<S>` for each contender that starts small, and for any further ones given.
macro_rules! field {
    ($job:ident as $type:ty $(, $name:expr => $extra:ty)*) => {
        [
            (OURS, $job::<Ours<false>> as $type),
            (OUR_EXALOGLOG, $job::<hll::ExaLogLog>),
            ("datasketches (HLL4)", $job::<Apache<4>>),
            ("datasketches (HLL8)", $job::<Apache<8>>),
            ("datasketches (CPC)", $job::<CpcSketch>),
            ("exaloglog", $job::<ExaLogLog>),
            ("hyperloglockless (plus)", $job::<HyperLogLogPlus>),
            ("cardinality-estimator", $job::<Estimator>),
            $(($name, $job::<$extra>)),*
        ]
    };
}

pub(super) fn run(board: &mut Board) -> Result<()> {
    board.section("Inserts, unions and counts", [Score::mean(1.5).floor(0.8)]);
    dense(board)?;
    small(board)?;
    board.section("Size", []);
    sizes(board);
    board.section("ExaLogLog: bits times relative variance", []);
    products(board);
    board.section("ExaLogLog: compressing", []);
    compressing(board)
}

#[derive(Clone, Copy)]
enum Work<'a> {
    Ids(&'a [u64]),
    Names(&'a LazyCell<Strings>),
    /// So many sketches of so many items.
    Union(usize, usize),
    Count,
    /// For each item, the sketch that gets it.
    Spread(&'a LazyCell<Vec<u32>>),
}

type Lap = fn(Work<'_>, &mut Stopwatch) -> u64;

fn lap<S: Sketch>(work: Work<'_>, w: &mut Stopwatch) -> u64 {
    let mut sketch = S::empty();
    match work {
        Work::Ids(ids) => w.time(ids.len(), || ids.iter().for_each(|id| sketch.add(id))),
        Work::Names(names) => {
            let names = names.iter();
            w.time(names.len(), || names.for_each(|name| sketch.add_bytes(name)));
        }
        Work::Union(count, len) => {
            let parts: Vec<S> = (0..count).map(|number| filled(number, len)).collect();
            let times = if count > 100 { 1 } else { 10 };
            return w.repeat(times, &parts, |parts| S::union(parts).distinct() as u64);
        }
        Work::Count => {
            sketch = filled(0, 200_000);
            let step = |id: u64| {
                sketch.add(&id);
                black_box(&mut sketch).distinct()
            };
            return w.time(2000, || (0..2000).map(step).sum::<f64>()) as u64;
        }
        Work::Spread(owners) => {
            let mut all = w.time(owners.len(), || spread::<S>(owners));
            return all.iter_mut().map(S::distinct).sum::<f64>() as u64;
        }
    }
    sketch.distinct() as u64
}

/// The `number`th sketch of `len` items; no two share an item.
fn filled<S: Sketch>(number: usize, len: usize) -> S {
    let (mut sketch, mut rng) = (S::empty(), seeded(number as u64));
    (0..len).for_each(|_| sketch.add(&rng.next_u64()));
    sketch
}

fn spread<S: Sketch>(owners: &[u32]) -> Vec<S> {
    let mut all: Vec<S> = (0..SKETCHES).map(|_| S::empty()).collect();
    let mut rng = seeded(9);
    owners.iter().for_each(|&owner| all[owner as usize].add(&rng.next_u64()));
    all
}

fn race(
    board: &mut Board,
    row: &str,
    laps: usize,
    work: Work,
    field: &mut [(&str, Lap)],
) -> Result<()> {
    Race::new(row, laps).field(field, |lap, w| lap(work, w)).tolerance(TOLERANCE).run(board)
}

fn dense(board: &mut Board) -> Result<()> {
    let ids: Vec<u64> = seeded(1).random_iter().take(1_000_000).collect();
    let names: LazyCell<Strings> = LazyCell::new(|| {
        let mut rng = seeded(1);
        (0..1_000_000).map(|id| name(&mut rng, id)).collect()
    });
    let field = &mut field!(lap as Lap, LOCKLESS => hyperloglockless::HyperLogLog);
    race(board, "dense: insert 1M u64", 9, Work::Ids(&ids), field)?;
    race(board, "dense: insert 20k u64", 25, Work::Ids(&ids[..20_000]), field)?;
    race(board, "dense: insert 1M strings of 5 to 30 bytes", 9, Work::Names(&names), field)?;
    race(board, "dense: count after an insert", 9, Work::Count, field)?;
    // With a byte for each register, `simple_hll` has nothing to unpack when it merges.
    let field = &mut [&field[..], &[("simple_hll", lap::<Simple>)]].concat();
    race(board, "dense: merge 2 of 100k, then count", 15, Work::Union(2, 100_000), field)?;
    race(board, "dense: merge 30 of 100k, then count", 3, Work::Union(30, 100_000), field)?;
    let bytes = field!(size as Size, LOCKLESS => hyperloglockless::HyperLogLog);
    let bytes = bytes.into_iter().map(|(name, size)| (name, size(1_000_000)[0]));
    board.record("dense: bytes at 1M items", Unit::Bytes, bytes, None);

    // Both sides as fast as they can be made.
    let hasher = foldhash::quality::FixedState::with_seed(1);
    let config = Config::new().with_dense_form(DenseForm::Bits8).with_sparse_limit(0);
    Race::new("foldhash and 8-bit registers: insert 1M u64", 15)
        .ours(|w| {
            let mut sketch = HyperLogLog::with_config_and_hasher(config, hasher.clone());
            w.time(ids.len(), || ids.iter().for_each(|id| _ = sketch.insert_value(id)));
            sketch.count()
        })
        .peer(LOCKLESS, |w| {
            let mut sketch = hyperloglockless::HyperLogLog::with_hasher(14, hasher.clone());
            w.time(ids.len(), || ids.iter().for_each(|id| sketch.insert(id)));
            sketch.count() as u64
        })
        .tolerance(TOLERANCE)
        .run(board)
}

fn small(board: &mut Board) -> Result<()> {
    fn bytes_each<S: Sketch>(owners: &[u32]) -> f64 {
        heap_growth(|| spread::<S>(owners)).1 / SKETCHES as f64
    }
    // The sketch of rank r gets 300,000 / r items, in a shuffled stream.
    let owners: LazyCell<Vec<u32>> = LazyCell::new(|| {
        let share = |rank| std::iter::repeat_n(rank as u32 - 1, 300_000 / rank);
        let mut owners: Vec<u32> = (1..=SKETCHES).flat_map(share).collect();
        owners.shuffle(&mut seeded(1));
        owners
    });
    let field = &mut field!(lap as Lap, LOCKLESS => hyperloglockless::HyperLogLog);
    race(board, "small: merge 1,000 of 50, then count", 5, Work::Union(1000, 50), field)?;
    // Sketches that are always dense would take gigabytes here.
    let field = &mut field!(lap as Lap);
    race(board, "small: insert into 200k of Zipf sizes", 3, Work::Spread(&owners), field)?;
    let bytes = field!(bytes_each as fn(&[u32]) -> f64).into_iter();
    let bytes = bytes.map(|(name, bytes_each)| (name, bytes_each(&owners)));
    board.record("small: bytes each, 200k of Zipf sizes", Unit::Bytes, bytes, None);
    Ok(())
}

type Size = fn(usize) -> [f64; 2];

/// Bytes in memory, the value itself included, and saved.
fn size<S: Sketch>(len: usize) -> [f64; 2] {
    let copies = (100_000 / len).clamp(1, 100);
    let (all, bytes) = heap_growth(|| (0..copies).map(|n| filled(n, len)).collect::<Vec<S>>());
    [bytes, all.iter().map(S::saved).sum::<usize>() as f64].map(|sum| sum / copies as f64)
}

fn sizes(board: &mut Board) {
    for (label, len) in [("1", 1), ("10", 10), ("1,000", 1000), ("1M", 1_000_000)] {
        let sizes = LazyCell::new(|| field!(size as Size).map(|(name, size)| (name, size(len))));
        for (at, place) in ["in memory", "saved"].into_iter().enumerate() {
            let workload = format!("a sketch of {label}, {place}");
            if board.wants(&workload) {
                board.record(&workload, Unit::Bytes, sizes.map(|(name, it)| (name, it[at])), None);
            }
        }
    }
}

/// Bits times relative variance, in memory and saved: of one stream, then of a union of two, where
/// an estimator that follows the inserts (HIP) no longer helps.
fn product<S: Sketch>() -> [f64; 4] {
    const LEN: usize = 200_000;
    let (mut single, mut union) = (0.0, 0.0);
    for trial in 0..S::TRIALS {
        let mut parts: [S; 2] = [filled(2 * trial, LEN), filled(2 * trial + 1, LEN)];
        single += (parts[0].distinct() / LEN as f64 - 1.0).powi(2);
        union += (S::union(&parts).distinct() / (2 * LEN) as f64 - 1.0).powi(2);
    }
    let [memory, saved] = size::<S>(LEN).map(|bytes| bytes * 8.0 / S::TRIALS as f64);
    [memory * single, saved * single, memory * union, saved * union]
}

fn products(board: &mut Board) {
    let rows = [
        ("never merged, in memory", Some(2.9)),
        ("never merged, saved", None),
        ("after merging, in memory", Some(3.9)),
        ("after merging, saved", Some(2.4)),
    ];
    if !rows.iter().any(|(workload, _)| board.wants(workload)) {
        return;
    }
    let field = field!(product as fn() -> [f64; 4], "Redwork, Ultra" => Ours<true>).into_iter();
    // These rows judge the sketch that one picks for its size.
    let field = field.map(|(name, product)| match name {
        OURS => ("Redwork, HyperLogLog", product),
        OUR_EXALOGLOG => (OURS, product),
        _ => (name, product),
    });
    let field = field.filter(|(name, _)| board.admits(name));
    let products: Vec<_> = field.map(|(name, product)| (name, product())).collect();
    for (at, (workload, most)) in rows.into_iter().enumerate() {
        let figures = products.iter().map(|(name, product)| (*name, product[at]));
        board.record(workload, Unit::BitsTimesVariance, figures, most.map(Target::AtMost));
    }
}

/// Beside the one peer that also entropy-codes its saved form.
fn compressing(board: &mut Board) -> Result<()> {
    const CPC: &str = "datasketches (CPC)";
    let (ours, theirs): (hll::ExaLogLog, CpcSketch) = (filled(0, 100_000), filled(0, 100_000));
    Race::new("save a sketch of 100k", 9)
        .ours(|w| w.repeat(5, &ours, |it| u64::from(!it.to_compact_bytes().is_empty())))
        .peer(CPC, |w| w.repeat(5, &theirs, |it| u64::from(!it.serialize().is_empty())))
        .run(board)?;
    let (ours, theirs) = (ours.to_compact_bytes(), theirs.serialize());
    Race::new("load a sketch of 100k", 9)
        .ours(|w| w.repeat(5, &ours, |it| hll::ExaLogLog::from_compact_bytes(it).unwrap().count()))
        .peer(CPC, |w| {
            w.repeat(5, &theirs, |it| CpcSketch::deserialize(it).unwrap().estimate() as u64)
        })
        .tolerance(TOLERANCE)
        .run(board)
}
