//! Sparse bitmaps beside CRoaring and `roaring`, on real sets and on random ones.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::read_to_string;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bitmap::{Bitmap, Op};
use croaring::{Bitmap as CRoaring, Native, Portable};
use rand::RngExt;
use rand::seq::IndexedRandom;
use roaring::{MultiOps, RoaringBitmap};
use zip::ZipArchive;

use crate::data::{mix, seeded};
use crate::{Board, OURS, Race, Stopwatch, Target, Unit, heap_growth};

const C: &str = "croaring";
const RUST: &str = "roaring";

pub(super) fn real_sets(board: &mut Board) -> Result<()> {
    let Some(folder) = board.data() else {
        eprintln!("no --data, so no rows on real sets");
        return Ok(());
    };
    let entries = fs::read_dir(folder).with_context(|| format!("reading {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "zip"));
    ensure!(!paths.is_empty(), "{} has no .zip files", folder.display());
    paths.sort();
    for path in paths {
        let sets = read_sets(&path).with_context(|| format!("reading {}", path.display()))?;
        compare(board, &path.file_stem().unwrap_or_default().to_string_lossy(), &sets)?;
    }
    Ok(())
}

pub(super) fn random_sets(board: &mut Board) -> Result<()> {
    let mut rng = seeded(1);
    let set = |_| sorted((0..100_000).map(|_| rng.random_range(0..10_000_000)).collect());
    compare(board, "1% of 10M", &(0..8).map(set).collect::<Vec<_>>())
}

fn sorted(mut values: Vec<u32>) -> Vec<u32> {
    values.sort_unstable();
    values.dedup();
    values
}

/// Each file in the archive is one set: integers between commas or white space.
fn read_sets(path: &Path) -> Result<Vec<Vec<u32>>> {
    let mut archive = ZipArchive::new(File::open(path)?)?;
    let count = archive.len();
    let read = |index| {
        let text = read_to_string(archive.by_index(index)?)?;
        let words =
            text.trim_start_matches('\u{feff}').split(|c: char| c == ',' || c.is_whitespace());
        let parse = |word: &str| word.parse().with_context(|| format!("{word:?} is not a u32"));
        words.filter(|word| !word.is_empty()).map(parse).collect::<Result<_>>().map(sorted)
    };
    let mut sets = (0..count).map(read).collect::<Result<Vec<_>>>()?;
    sets.retain(|set| !set.is_empty());
    ensure!(sets.len() >= 2, "the archive needs at least two sets");
    Ok(sets)
}

// Each finishes a set as its crate advises: runs compressed, and no spare room.
fn build_ours(values: &[u32]) -> Bitmap {
    values.iter().copied().collect()
}

fn build_c(values: &[u32]) -> CRoaring {
    let mut set = CRoaring::of(values);
    set.run_optimize();
    set.shrink_to_fit();
    set
}

fn build_rust(values: &[u32]) -> RoaringBitmap {
    let mut set = RoaringBitmap::from_sorted_iter(values.iter().copied()).expect("sorted");
    set.optimize();
    set
}

fn all<T>(sets: &[Vec<u32>], build: impl Fn(&[u32]) -> T) -> Vec<T> {
    sets.iter().map(|values| build(values)).collect()
}

/// Each set with the next five. Counting the results checks them, and is not timed.
fn pairs<T, R>(w: &mut Stopwatch, sets: &[T], op: impl Fn(&T, &T) -> R, len: fn(&R) -> u64) -> u64 {
    let n = sets.len();
    let pairs: Vec<_> = (0..n * 5).map(|k| (&sets[k % n], &sets[(k + k / n + 1) % n])).collect();
    let answer = pairs.iter().map(|(a, b)| len(&op(a, b))).fold(0, mix);
    w.time(pairs.len(), || pairs.iter().for_each(|(a, b)| drop(black_box(op(a, b)))));
    answer
}

fn iterate_c(mut sum: u64, set: &CRoaring) -> u64 {
    let (mut values, mut batch) = (set.iter(), [0; 256]);
    while let len @ 1.. = values.next_many(&mut batch) {
        sum = batch[..len].iter().fold(sum, |sum, &value| mix(sum, value.into()));
    }
    sum
}

fn compare(board: &mut Board, shape: &str, sets: &[Vec<u32>]) -> Result<()> {
    let (values, no_larger) = (sets.iter().map(Vec::len).sum(), Some(Target::Ratio(1.0)));
    let (ours, our_bytes) = heap_growth(|| all(sets, build_ours));
    let (c, c_bytes) = heap_growth(|| all(sets, build_c));
    // A clone has no spare room, which is `roaring` at its smallest.
    let (rust, rust_bytes) = heap_growth(|| all(sets, |values| build_rust(values).clone()));
    let bytes = [(OURS, our_bytes), (C, c_bytes), (RUST, rust_bytes)];
    board.record(&format!("{shape}: bytes in memory"), Unit::Bytes, bytes, no_larger);
    let saved: [(_, usize); _] = [
        (OURS, ours.iter().map(|set| postcard::to_allocvec(set).unwrap().len()).sum()),
        (C, c.iter().map(|set| set.get_serialized_size_in_bytes::<Portable>()).sum()),
        (C, c.iter().map(|set| set.get_serialized_size_in_bytes::<Native>()).sum()),
        (RUST, rust.iter().map(RoaringBitmap::serialized_size).sum()),
    ];
    let saved = saved.map(|(name, len)| (name, len as f64));
    board.record(&format!("{shape}: bytes saved"), Unit::Bytes, saved, no_larger);

    for (ours, c) in ours.iter().zip(&c) {
        let saved = c.serialize::<Portable>();
        ensure!(
            ours.to_portable_bytes()? == saved,
            "{shape}: portable bytes differ from CRoaring's"
        );
        ensure!(Bitmap::from_portable_bytes(&saved)? == *ours, "{shape}: a set loads wrongly");
    }

    macro_rules! race {
        ($what:expr) => {
            Race::new(format!("{shape}: {}", $what), 7)
        };
    }
    race!("build from sorted, per value")
        .ours(|w| w.time(values, || all(sets, build_ours)).iter().map(Bitmap::count_ones).sum())
        .peer(C, |w| w.time(values, || all(sets, build_c)).iter().map(CRoaring::cardinality).sum())
        .peer(RUST, |w| w.time(values, || all(sets, build_rust)).iter().map(|it| it.len()).sum())
        .run(board)?;

    // Half the probes are members; the rest fall anywhere.
    let (mut rng, top) = (seeded(1), sets.iter().flatten().copied().max().unwrap_or(0));
    let probe = |n: usize| {
        let set = rng.random_range(0..sets.len());
        let member = *sets[set].choose(&mut rng).expect("not empty");
        (set, if n.is_multiple_of(2) { member } else { rng.random_range(0..=top) })
    };
    let probes: Vec<_> = (0..200_000).map(probe).collect();
    race!("contains")
        .ours(|w| w.tally(&probes, |(set, at)| ours[set].get(at.into()).into()))
        .peer(C, |w| w.tally(&probes, |(set, at)| c[set].contains(at).into()))
        .peer(RUST, |w| w.tally(&probes, |(set, at)| rust[set].contains(at).into()))
        .run(board)?;
    let iterate_rust = |sum, set: &RoaringBitmap| set.iter().map(u64::from).fold(sum, mix);
    race!("iterate, per value")
        .ours(|w| w.time(values, || ours.iter().fold(0, |sum, set| set.ones().fold(sum, mix))))
        .peer(C, |w| w.time(values, || c.iter().fold(0, iterate_c)))
        .peer(RUST, |w| w.time(values, || rust.iter().fold(0, iterate_rust)))
        .run(board)?;

    macro_rules! pairwise {
        ($name:literal, $sign:tt, $op:expr, $c_len:ident, $rust_len:ident) => {
            race!(concat!($name, " of a pair"))
                .ours(|w| pairs(w, &ours, |a, b| a $sign b, Bitmap::count_ones))
                .peer(C, |w| pairs(w, &c, |a, b| a $sign b, CRoaring::cardinality))
                .peer(RUST, |w| pairs(w, &rust, |a, b| a $sign b, RoaringBitmap::len))
                .run(board)?;
            race!(concat!("count of ", $name))
                .ours(|w| pairs(w, &ours, |a, b| Bitmap::combine_count($op, [a, b]), |n| *n))
                .peer(C, |w| pairs(w, &c, CRoaring::$c_len, |n| *n))
                .peer(RUST, |w| pairs(w, &rust, RoaringBitmap::$rust_len, |n| *n))
                .run(board)?;
        };
    }
    pairwise!("AND", &, Op::And, and_cardinality, intersection_len);
    pairwise!("OR", |, Op::Or, or_cardinality, union_len);
    pairwise!("XOR", ^, Op::Xor, xor_cardinality, symmetric_difference_len);

    let refs: Vec<_> = c.iter().collect();
    Race::new(format!("{shape}: union of all {}", sets.len()), 15)
        .ours(|w| w.time(1, || Bitmap::combine(Op::Or, &ours)).count_ones())
        .peer(C, |w| w.time(1, || CRoaring::fast_or(&refs)).cardinality())
        .peer(RUST, |w| w.time(1, || rust.iter().union()).len())
        .run(board)
}
