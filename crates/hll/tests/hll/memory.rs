//! `heap_bytes` against the allocator.

use hll::{DataSketchesHll, ExaLogLog, HyperLogLog, RedisSketch};

use crate::support::*;

fn with_allocated<T>(build: impl FnOnce() -> T) -> (T, usize) {
    let mut built = None;
    let bytes = allocation_counter::measure(|| built = Some(build())).bytes_current;
    (built.unwrap(), bytes as usize)
}

#[test]
fn heap_bytes_is_what_is_allocated() {
    for items in [0, 1, 50, 1500, 10_000] {
        for form in FORMS {
            let (sketch, bytes) =
                with_allocated(|| filled(config(14, form), hashes(1).take(items)));
            assert_eq!(sketch.heap_bytes(), bytes);
        }
        let (sketch, bytes) = with_allocated(|| exa(11, hashes(1).take(items)));
        assert_eq!(sketch.heap_bytes(), bytes);
        let (sketch, bytes) = with_allocated(|| {
            DataSketchesHll::from_iter(hashes(1).take(items).map(u64::to_le_bytes))
        });
        assert_eq!(sketch.heap_bytes(), bytes);
        let (sketch, bytes) = with_allocated(|| {
            let mut sketch = RedisSketch::new();
            let neighbours = (0..9).map(|index| index | 1 << 14);
            neighbours.chain(hashes(1)).take(items).for_each(|hash| _ = sketch.insert_hash(hash));
            sketch
        });
        assert_eq!(sketch.heap_bytes(), bytes);
    }
}

#[test]
fn a_small_sketch_is_smaller_than_its_redis_string() {
    let sketch: RedisSketch = (0..50u8).map(|n| [n]).collect();
    assert!(sketch.heap_bytes() <= 128 && 128 < sketch.byte_len());
    assert!(size_of::<RedisSketch>() <= 40 && size_of::<HyperLogLog>() <= 24);
    assert_eq!((0..8u8).map(|n| [n]).collect::<RedisSketch>().heap_bytes(), 32);
}

#[test]
fn a_rare_header_is_kept_on_the_heap_through_inserts_and_turning_dense() {
    let mut bytes = RedisSketch::new().to_redis_bytes();
    let count = u64::MAX / 3;
    bytes[5..16].copy_from_slice(&[&[1, 2, 3][..], &count.to_le_bytes()].concat());
    let mut sketch = RedisSketch::from_redis_bytes(&bytes).unwrap();
    assert_eq!(sketch.cached_count(), Some(count));
    sketch.insert("a");
    sketch.make_dense();
    bytes[15] |= 0x80;
    assert_eq!(sketch.to_redis_bytes()[5..16], bytes[5..16]);
    assert_eq!((sketch.refresh_count(), sketch.cached_count()), (1, Some(1)));
    assert_eq!(sketch.to_redis_bytes()[5..10], [1, 2, 3, 1, 0]);
}

#[test]
fn four_items_take_no_allocation() {
    let used = allocation_counter::measure(|| {
        for bits in [8, 14, 18] {
            FORMS.iter().for_each(|&form| {
                assert!(!filled(config(bits, form), hashes(1).take(4)).is_empty())
            });
            assert_eq!(exa(bits, hashes(1).take(4)).count(), 4);
        }
        assert_eq!(RedisSketch::from_iter(["a", "b", "c", "d"]).count(), 4);
    });
    assert_eq!(used.count_total, 0);
    assert!(size_of::<HyperLogLog>() <= 24 && size_of::<ExaLogLog>() <= 24);
}

#[test]
fn exaloglog_takes_under_four_bits_times_its_variance_and_under_three_until_merged() {
    let mut sketch = exa(11, hashes(1).take(10_000));
    let product = |it: &ExaLogLog| {
        8.0 * (size_of_val(it) + it.heap_bytes()) as f64 * it.standard_error().powi(2)
    };
    assert!(product(&sketch) < 2.9);
    sketch.drop_martingale();
    assert!(product(&sketch) < 3.9);
}

#[test]
fn an_overlong_string_is_refused_without_being_stored() {
    let mut bytes = RedisSketch::new().to_redis_bytes()[..16].to_vec();
    bytes.resize(10 << 20, 0x83);
    let used =
        allocation_counter::measure(|| assert!(RedisSketch::from_redis_bytes(&bytes).is_err()));
    assert!(used.bytes_max < 300_000, "{used:?}");
}
