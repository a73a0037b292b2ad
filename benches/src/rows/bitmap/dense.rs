//! Dense bitmaps, beside flat bit sets and a static rank index.

use std::cell::LazyCell;

use anyhow::Result;
use bitmap::{Bitmap, BitmapRef, Op};
use fixedbitset::FixedBitSet;
use rand::{Rng, RngExt};
use simd_popcnt::popcnt;
use vers_vecs::{BitVec, RsVec};

use crate::data::{mix, seeded};
use crate::{Board, OURS, Race, Stopwatch, Target, Unit, heap_growth};

const FIXED: &str = "fixedbitset";
/// One bit for each of 100 million users.
const DAY_BYTES: usize = 12_500_000;

fn random_bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    seeded(seed).fill_bytes(&mut bytes);
    bytes
}

/// Bytes in which one bit in four is set.
fn thin_bytes(len: usize) -> Vec<u8> {
    random_bytes(1, len).iter().zip(random_bytes(2, len)).map(|(a, b)| a & b).collect()
}

/// The same ones at the same offsets, counted from the lowest bit of each word.
fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_be_bytes(word).reverse_bits())
}

fn fixed_bit_set(bytes: &[u8]) -> FixedBitSet {
    FixedBitSet::with_capacity_and_blocks(bytes.len() * 8, words(bytes).map(|word| word as usize))
}

fn random_below(bound: u64, count: usize) -> Vec<u32> {
    let mut rng = seeded(3);
    (0..count).map(|_| rng.random_range(0..bound as u32)).collect()
}

pub(super) fn single_bits(board: &mut Board, shape: &str, len: usize) -> Result<()> {
    let rows = ["iterate, 1 bit in 4", "get", "set"].map(|what| format!("{shape}: {what}"));
    if !rows.iter().any(|row| board.wants(row)) {
        return Ok(());
    }
    let [iterate, get, set] = rows;
    let bytes = thin_bytes(len);
    let (mut fixed, mut ours) = (fixed_bit_set(&bytes), Bitmap::from(bytes));
    let ones = ours.count_ones() as usize;
    let rounds = (2_000_000 / ones).max(1);
    Race::new(iterate, 3)
        .ours(|w| {
            w.time(ones * rounds, || (0..rounds).fold(0, |sum, _| ours.ones().fold(sum, mix)))
        })
        .peer(FIXED, |w| {
            let round = |sum, _| fixed.ones().map(|at| at as u64).fold(sum, mix);
            w.time(ones * rounds, || (0..rounds).fold(0, round))
        })
        .run(board)?;

    let probes = random_below(ours.len(), 2_000_000);
    Race::new(get, 7)
        .ours(|w| w.tally(&probes, |at| ours.get(at.into()).into()))
        .peer(FIXED, |w| w.tally(&probes, |at| fixed.contains(at as usize).into()))
        .run(board)?;
    Race::new(set, 7)
        .ours(|w| w.tally(&probes, |at| ours.set(at.into(), true).unwrap().into()))
        .peer(FIXED, |w| w.tally(&probes, |at| fixed.put(at as usize).into()))
        .run(board)
}

/// `vers-vecs` is a static index; CRoaring, like Redwork, can still be written to.
pub(super) fn rank_and_select(board: &mut Board) -> Result<()> {
    /// A contender that scans answers only the first queries, which are the ones that are checked.
    fn first(count: usize, queries: &[u32], w: &mut Stopwatch, ask: impl Fn(u32) -> u64) -> u64 {
        w.tally(&queries[200..count], &ask);
        w.tally(&queries[..200], &ask)
    }
    let (rank, select) = ("100M bits: rank", "100M bits: select");
    if !board.wants(rank) && !board.wants(select) {
        return Ok(());
    }
    let bytes = thin_bytes(DAY_BYTES);
    let c: croaring::Bitmap = fixed_bit_set(&bytes).ones().map(|at| at as u32).collect();
    let vers = RsVec::from_bit_vec(BitVec::from_vec(words(&bytes).collect()));
    let ours = Bitmap::from(bytes);
    let (index, index_bytes) = heap_growth(|| ours.rank_index());
    let limit = Some(Target::AtMost(DAY_BYTES as f64 / 20.0));
    board.record("100M bits: bytes of the index", Unit::Bytes, [(OURS, index_bytes)], limit);

    let at = random_below(ours.len() - 1, 200_000);
    Race::new(rank, 5)
        .ours(|w| first(at.len(), &at, w, |at| index.rank(u64::from(at) + 1)))
        .peer("croaring", |w| first(20_000, &at, w, |at| c.rank(at)))
        .peer("vers-vecs", |w| first(at.len(), &at, w, |at| vers.rank1(at as usize + 1) as u64))
        .run(board)?;
    let nth = random_below(ours.count_ones(), 200_000);
    Race::new(select, 5)
        .ours(|w| first(nth.len(), &nth, w, |n| index.select(n.into()).unwrap()))
        .peer("croaring", |w| first(20_000, &nth, w, |n| c.select(n).unwrap().into()))
        .peer("vers-vecs", |w| first(nth.len(), &nth, w, |n| vers.select1(n as usize) as u64))
        .run(board)
}

pub(super) fn scans(board: &mut Board) -> Result<()> {
    let count_ones = |bytes: &[u8]| BitmapRef::new(bytes).count_ones();
    for (size, len, times) in [("64 bytes", 64, 200_000), ("128 KiB", 128 << 10, 500)] {
        let bytes = &random_bytes(1, len)[..];
        let set = fixed_bit_set(bytes);
        Race::new(format!("popcount of {size}"), 20)
            .ours(|w| w.repeat(times, bytes, count_ones))
            .peer("simd-popcnt", |w| w.repeat(times, bytes, popcnt))
            .peer(FIXED, |w| w.repeat(times, &set, |set| set.count_ones(..) as u64))
            .target(1.0)
            .run(board)?;
    }

    // Searching for a byte that is absent reads memory with wide vectors, and does nothing else.
    let (day, unmatched) = (&random_bytes(2, DAY_BYTES)[..], &vec![1_u8; DAY_BYTES][..]);
    let ones = popcnt(day);
    Race::new("popcount of 12.5 MB", 15)
        .ours(|w| w.repeat(8, day, count_ones))
        .peer("simd-popcnt", |w| w.repeat(8, day, popcnt))
        .peer("a plain read", |w| {
            w.repeat(8, unmatched, |bytes| memchr::memchr(0, bytes).map_or(ones, |_| 0))
        })
        .target(0.9)
        .run(board)?;

    let mut bytes = vec![0; 128 << 10];
    *bytes.last_mut().expect("not empty") = 1;
    let set = fixed_bit_set(&bytes);
    Race::new("find a one in 128 KiB", 10)
        .ours(|w| w.repeat(500, BitmapRef::new(&bytes), |bits| bits.find(true, ..).unwrap_or(0)))
        .peer(FIXED, |w| w.repeat(500, &set, |set| set.minimum().unwrap_or(0) as u64))
        .target(1.0)
        .run(board)
}

/// Who came on all seven days? The peer works in a buffer that is already in memory.
pub(super) fn week(board: &mut Board) -> Result<()> {
    let days = LazyCell::new(|| (0..7).map(|day| random_bytes(day, DAY_BYTES)).collect::<Vec<_>>());
    let sets = LazyCell::new(|| days.iter().map(|day| fixed_bit_set(day)).collect::<Vec<_>>());
    let mut scratch = FixedBitSet::new();
    let mut intersect = |sets: &[FixedBitSet], count: &dyn Fn(&FixedBitSet) -> usize| {
        scratch.clone_from(&sets[0]);
        sets[1..].iter().for_each(|set| scratch.intersect_with(set));
        count(&scratch) as u64
    };
    Race::new("count of a 7-way AND, 12.5 MB each", 12)
        .ours(|w| w.repeat(1, &*days, |days| Bitmap::combine_count(Op::And, days)))
        .peer(FIXED, |w| {
            let (last, rest) = sets.split_last().expect("seven days");
            w.time(1, || intersect(rest, &|all| all.intersection_count(last)))
        })
        .target(1.8)
        .run(board)?;
    Race::new("7-way AND, stored and counted", 12)
        .ours(|w| {
            let store = |days| Bitmap::combine(Op::And, days).count_ones();
            // The first result's pages stay with the allocator, so the second is in memory too.
            store(&*days);
            w.repeat(1, &*days, store)
        })
        .peer(FIXED, |w| {
            let sets = &*sets;
            w.time(1, || intersect(sets, &|all| all.count_ones(..)))
        })
        .target(1.5)
        .run(board)
}
