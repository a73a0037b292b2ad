//! Criterion benchmarks of `hll`: every operation in every dense form.

use std::hint::black_box;
use std::ops::Range;

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use hll::{Config, DataSketchesHll, DenseForm, HyperLogLog, KeyedHash, Precision, RedisSketch};

const FORMS: [(&str, DenseForm); 3] =
    [("6-bit", DenseForm::Bits6), ("8-bit", DenseForm::Bits8), ("ultra", DenseForm::Ultra)];

fn items(numbers: Range<u64>) -> impl Iterator<Item = [u8; 16]> {
    numbers.map(|number| u128::from(number).to_le_bytes())
}

fn filled(form: DenseForm, numbers: Range<u64>) -> HyperLogLog {
    let mut sketch = HyperLogLog::with_config(Config::new().with_dense_form(form));
    sketch.extend(items(numbers));
    sketch
}

fn insert(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("insert");
    for count in [1600, 1_000_000] {
        group.throughput(Throughput::Elements(count));
        for (name, form) in FORMS {
            group.bench_function(BenchmarkId::new(name, count), |b| {
                b.iter(|| filled(form, 0..black_box(count)));
            });
        }
        group.bench_function(BenchmarkId::new("Redis string", count), |b| {
            b.iter(|| RedisSketch::from_iter(items(0..black_box(count))));
        });
        group.bench_function(BenchmarkId::new("DataSketches", count), |b| {
            b.iter(|| DataSketchesHll::from_iter(items(0..black_box(count))));
        });
        group.bench_function(BenchmarkId::new("keyed", count), |b| {
            let empty = || HyperLogLog::with_hasher(KeyedHash::new([7; 16]));
            b.iter(|| empty().insert_many(items(0..black_box(count))));
        });
    }
}

fn count(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("count");
    for (name, form) in FORMS {
        for count in [50, 1_000_000] {
            let sketch = filled(form, 0..count);
            group.bench_function(BenchmarkId::new(name, count), |b| {
                b.iter(|| black_box(&sketch).count());
            });
        }
    }
}

fn merge(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("merge");
    for (name, form) in FORMS {
        for count in [500, 100_000] {
            let day = |day: u64| filled(form, day * count..(day + 1) * count);
            let days: Vec<_> = (0..30).map(day).collect();
            for (label, sources) in [("two", &days[1..2]), ("thirty", &days[1..])] {
                group.bench_function(BenchmarkId::new(format!("{label} {name}"), count), |b| {
                    let merge = |sum: &mut HyperLogLog| sum.merge_many(sources);
                    b.iter_batched_ref(|| days[0].clone(), merge, BatchSize::NumIterations(16));
                });
            }
            group.bench_function(BenchmarkId::new(format!("count thirty {name}"), count), |b| {
                b.iter(|| HyperLogLog::union_len(black_box(&days)));
            });
        }
    }
}

fn convert(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("convert");
    for count in [1000, 100_000] {
        let sketch = filled(DenseForm::Bits6, 0..count);
        let bytes = sketch.to_redis_bytes().unwrap();
        group.bench_function(BenchmarkId::new("to Redis", count), |b| {
            b.iter(|| black_box(&sketch).to_redis_bytes());
        });
        group.bench_function(BenchmarkId::new("from Redis", count), |b| {
            b.iter(|| HyperLogLog::from_redis_bytes(black_box(&bytes)));
        });
        let bytes = sketch.to_compact_bytes();
        group.bench_function(BenchmarkId::new("to compact bytes", count), |b| {
            b.iter(|| black_box(&sketch).to_compact_bytes());
        });
        group.bench_function(BenchmarkId::new("from compact bytes", count), |b| {
            b.iter(|| HyperLogLog::from_compact_bytes(black_box(&bytes)));
        });
        group.bench_function(BenchmarkId::new("fold to 12", count), |b| {
            b.iter(|| black_box(&sketch).fold(Precision::new(12)?));
        });
    }
}

criterion_group!(benches, insert, count, merge, convert);
criterion_main!(benches);
