//! Each structure at ten times its benchmark size, beside itself at that size.

use std::hint::black_box;
use std::time::Instant;

use bitmap::Bitmap;
use hll::HyperLogLog;
use kv::Keyspace;
use quicklist::{End, QuickList};
use rand::RngExt;
use skiplist_zset::SortedSet;
use stream_log::{Id, Position, Stream};

use crate::data::seeded;
use crate::{Board, OURS, Target, Unit, heap_growth};

const MILLION: usize = 1_000_000;
const QUERIES: usize = 200_000;
const LAPS: usize = 3;

/// Cache misses make a large structure slower, but a cost that grew with its size would be ten times.
const TIME: Target = Target::Ratio(0.25);
const MEMORY: Target = Target::Ratio(0.9);

type Figures = Vec<(&'static str, Unit, f64)>;

pub(super) fn run(board: &mut Board) -> anyhow::Result<()> {
    board.section("At ten times the size", []);
    let mut rows = |name: &str, len: usize, measure: fn(usize) -> anyhow::Result<Figures>| {
        if board.wants(name) {
            for ((what, unit, small), (.., large)) in
                measure(len)?.into_iter().zip(measure(10 * len)?)
            {
                let workload = format!("{name} of {}M, {what}", 10 * len / MILLION);
                let target = if unit == Unit::Bytes { MEMORY } else { TIME };
                board.record(&workload, unit, [(OURS, large), ("at a tenth", small)], Some(target));
            }
        }
        anyhow::Ok(())
    };
    rows("bitmap", 100 * MILLION, bits)?;
    rows("hll", 10 * MILLION, sketch)?;
    rows("quicklist", MILLION, list)?;
    rows("skiplist-zset", MILLION, sorted_set)?;
    rows("stream-log", MILLION, stream)?;
    rows("kv list", MILLION, transactions)
}

fn bits(len: usize) -> anyhow::Result<Figures> {
    let (bits, set, bytes) =
        build(len / 64, Bitmap::new(), |bits, n| bits.set(n as u64 * 64, true))?;
    Ok(vec![
        ("set a bit in each word", Unit::Nanos, set),
        ("count, per kilobit", Unit::Nanos, best(len / 1000, || _ = black_box(bits.count_ones()))),
        ("bytes per word", Unit::Bytes, bytes),
    ])
}

fn sketch(len: usize) -> anyhow::Result<Figures> {
    let (sketch, insert, _) = build(len, HyperLogLog::new(), |sketch, n| {
        Ok::<_, hll::Error>(sketch.insert((n as u128).to_le_bytes()))
    })?;
    anyhow::ensure!(sketch.count().abs_diff(len as u64) < len as u64 / 30, "the count is off");
    Ok(vec![("insert", Unit::Nanos, insert), ("bytes", Unit::Bytes, sketch.heap_bytes() as f64)])
}

fn list(len: usize) -> anyhow::Result<Figures> {
    let (list, push, bytes) = build(len, QuickList::new(), |list, n| list.push_back(name(n)))?;
    Ok(vec![
        ("push", Unit::Nanos, push),
        ("read at a random index", Unit::Nanos, query(len, |n| list.get(n).map(|item| item[0]))),
        ("bytes per item", Unit::Bytes, bytes),
    ])
}

fn sorted_set(len: usize) -> anyhow::Result<Figures> {
    let mut rng = seeded(1);
    let (set, insert, bytes) =
        build(len, SortedSet::<f64>::new(), |set, n| set.insert(name(n), rng.random()))?;
    Ok(vec![
        ("insert", Unit::Nanos, insert),
        ("rank", Unit::Nanos, query(len, |n| set.rank(name(n)))),
        ("bytes per member", Unit::Bytes, bytes),
    ])
}

fn stream(len: usize) -> anyhow::Result<Figures> {
    let id = |n| Id::new(n as u64 + 1, 0);
    let (mut stream, append, bytes) =
        build(len, Stream::new(), |stream, n| stream.append(id(n), [("job", name(n))]))?;
    let get = query(len, |n| stream.get(id(n)).map(|entry| entry.id()));
    let group = stream.create_group("workers", Position::START)?;
    let (mut group, deliver, pending) = build(len, group, |group, n| {
        Ok::<_, stream_log::Error>(group.read("worker", 1, n as u64).count())
    })?;
    // The stride is a prime, so every ID is met once, and far from the one before.
    let start = Instant::now();
    let acked = (0..len).filter(|n| group.ack(id(n * 611_953 % len))).count();
    anyhow::ensure!(acked == len, "{acked} of {len} entries were pending");
    Ok(vec![
        ("append", Unit::Nanos, append),
        ("find an entry", Unit::Nanos, get),
        ("deliver", Unit::Nanos, deliver),
        ("ack out of order", Unit::Nanos, nanos_each(start, len)),
        ("bytes per entry", Unit::Bytes, bytes),
        ("bytes per pending entry", Unit::Bytes, pending),
    ])
}

fn transactions(len: usize) -> anyhow::Result<Figures> {
    let mut db = Keyspace::new();
    db.list("list").push_many(End::Back, (0..len).map(name))?;
    let mut pushes = |outcome: kv::Result<()>| {
        best(QUERIES / 10, || {
            for n in 0..QUERIES / 10 {
                let push = |db: &mut Keyspace| db.list("list").push(End::Back, name(n));
                _ = black_box(db.transaction(|db| push(db).and(outcome.clone())));
            }
        })
    };
    let (undone, kept) = (pushes(Err(kv::Error::Overflow)), pushes(Ok(())));
    anyhow::ensure!(db.list("list").len()? == len + LAPS * QUERIES / 10, "the length is off");
    Ok(vec![
        ("a transaction of one push, kept", Unit::Nanos, kept),
        ("a transaction of one push, undone", Unit::Nanos, undone),
    ])
}

/// Sixteen bytes that are different for each `n`, and are not a number.
fn name(n: usize) -> [u8; 16] {
    (n as u128).to_le_bytes()
}

/// Adds `len` elements, and returns the structure with the nanoseconds and the bytes for each.
fn build<T, U, E>(
    len: usize,
    mut structure: T,
    mut add: impl FnMut(&mut T, usize) -> Result<U, E>,
) -> Result<(T, f64, f64), E> {
    let start = Instant::now();
    let (added, bytes) =
        heap_growth(|| (0..len).try_for_each(|n| add(&mut structure, n).map(drop)));
    added.map(|()| (structure, nanos_each(start, len), bytes / len as f64))
}

fn query<T>(len: usize, ask: impl Fn(usize) -> T) -> f64 {
    let mut rng = seeded(2);
    best(QUERIES, || (0..QUERIES).for_each(|_| _ = black_box(ask(rng.random_range(0..len)))))
}

fn best(operations: usize, mut lap: impl FnMut()) -> f64 {
    let laps = (0..LAPS).map(|_| {
        let start = Instant::now();
        lap();
        nanos_each(start, operations)
    });
    laps.fold(f64::MAX, f64::min)
}

fn nanos_each(start: Instant, operations: usize) -> f64 {
    start.elapsed().as_secs_f64() * 1e9 / operations as f64
}
