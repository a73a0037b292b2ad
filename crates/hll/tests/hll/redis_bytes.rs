//! Redis's strings. The expected bytes and counts were read from Redis 8.8.0.

use hll::{DenseForm, Encoding, Error, HyperLogLog, Precision, RedisSketch};
use proptest::prelude::*;

use crate::support::*;

const THREE_NAMES: &[u8] = b"HYLL\x01\0\0\0\0\0\0\0\0\0\0\x80\x5c\xa7\x88M\x5b\x80D\xb3\x8cQD";

fn numbers(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|n| n.to_string())
}

fn sparse(opcodes: &[u8]) -> Vec<u8> {
    [&THREE_NAMES[..16], opcodes].concat()
}

fn dense() -> Vec<u8> {
    RedisSketch::from_iter(numbers(3000)).to_redis_bytes()
}

#[test]
fn the_string_and_its_cached_count_are_redis_s() {
    let mut sketch = RedisSketch::from_iter(["ann", "bob", "cid"]);
    assert_eq!(sketch.to_redis_bytes(), THREE_NAMES);
    assert_eq!((sketch.cached_count(), sketch.refresh_count()), (None, 3));
    assert!(!sketch.insert("ann"));
    assert_eq!(sketch.to_redis_bytes()[8..16], 3u64.to_le_bytes());
    assert!(sketch.insert("dee"));
    assert_eq!(sketch.to_redis_bytes()[8..16], (3u64 | 1 << 63).to_le_bytes());
    assert_eq!(RedisSketch::new().to_redis_bytes(), sparse(b"\x7f\xff"));
}

#[test]
fn counts_and_lengths_are_redis_s() {
    for (items, count, len) in [
        (0, 0, 18),
        (1, 1, 21),
        (100, 100, 287),
        (1000, 1001, 1923),
        (1648, 1655, 3000),
        (1649, 1656, 12_304),
        (20_000, 19_891, 12_304),
        (200_000, 200_305, 12_304),
    ] {
        let sketch = RedisSketch::from_iter(numbers(items));
        assert_eq!((sketch.count(), sketch.byte_len()), (count, len), "{items} items");
        assert_eq!(sketch.check_invariants(), Ok(()));
        assert_eq!(sketch.as_hyperloglog(), &HyperLogLog::from_iter(numbers(items)));
    }
}

#[test]
fn the_order_of_inserts_decides_where_a_long_run_is_cut() {
    let opcodes_after = |indexes: [u64; 5]| {
        let mut sketch = RedisSketch::new();
        indexes.into_iter().for_each(|index| _ = sketch.insert_hash(index | 1 << 14));
        sketch.to_redis_bytes()[16..].to_vec()
    };
    assert_eq!(opcodes_after([0, 1, 2, 3, 4]), b"\x83\x80\x7f\xfa");
    assert_eq!(opcodes_after([4, 3, 2, 1, 0]), b"\x80\x83\x7f\xfa");
    assert_eq!(opcodes_after([0, 1, 3, 4, 2]), b"\x82\x81\x7f\xfa");
}

#[test]
fn unusual_opcodes_are_kept_until_a_register_changes() {
    for opcodes in [&b"\x00\x00\x80\x7f\xfc"[..], b"\x40\x01\x80\x7f\xfc"] {
        let mut sketch = RedisSketch::from_redis_bytes(&sparse(opcodes)).unwrap();
        assert!(!sketch.insert_hash(2 | 1 << 14));
        assert_eq!((sketch.to_redis_bytes(), sketch.byte_len()), (sparse(opcodes), 21));
        assert!(sketch.insert_hash(2 | 1 << 15));
        assert_eq!((sketch.to_redis_bytes(), sketch.byte_len()), (sparse(b"\x01\x84\x7f\xfc"), 20));
    }
}

#[test]
fn saturated_registers_count_as_in_redis() {
    let mut sketch = RedisSketch::new();
    for index in 0..16_384 {
        sketch.insert_hash(index | 1u64.unbounded_shl(61 + index as u32 % 4));
    }
    assert_eq!(sketch.count(), 7_271_791_730_555_049_984);
}

#[test]
fn the_limit_on_a_sparse_string_can_be_moved() {
    for (limit, items, is_sparse) in
        [(0, 0, true), (0, 1, false), (287, 100, true), (286, 100, false), (usize::MAX, 9000, true)]
    {
        let mut sketch = RedisSketch::new();
        sketch.set_sparse_max_bytes(limit);
        sketch.extend(numbers(items));
        assert_eq!(sketch.encoding() == Encoding::Sparse, is_sparse);
        assert_eq!(sketch.check_invariants(), Ok(()));
        sketch.make_dense();
        assert_eq!(sketch.byte_len(), 12_304);
        assert_eq!(sketch.as_hyperloglog(), &HyperLogLog::from_iter(numbers(items)));
    }
}

#[test]
fn a_rank_above_32_turns_the_string_dense() {
    let mut sketch = RedisSketch::new();
    sketch.insert_hash(1 << 45);
    assert_eq!(sketch.to_redis_bytes(), sparse(b"\xfc\x7f\xfe"));
    sketch.insert_hash(1 << 46);
    assert_eq!((sketch.byte_len(), sketch.to_redis_bytes()[16]), (12_304, 33));
}

#[test]
fn a_merge_is_dense_if_any_input_is_or_if_it_outgrows_the_limit() {
    let of = |range: std::ops::Range<u32>| RedisSketch::from_iter(range.map(|n| n.to_string()));
    let nearly_empty =
        RedisSketch::from_redis_bytes(&[&dense()[..16], &[0; 12_288]].concat()).unwrap();
    let cases = [
        ([of(0..500), of(400..900)], 900, true),
        ([of(0..1500), of(1500..3000)], 3000, false),
        ([of(0..10), nearly_empty], 10, false),
    ];
    for (sources, items, stays_sparse) in cases {
        let mut union = RedisSketch::new();
        union.refresh_count();
        union.merge_many(&sources);
        assert_eq!(union.encoding() == Encoding::Sparse, stays_sparse);
        assert_eq!(union.as_hyperloglog(), of(0..items).as_hyperloglog());
        assert_eq!(RedisSketch::union_len(&sources), union.count());
        assert_eq!(union.check_invariants(), Ok(()));
    }
}

#[test]
fn every_form_from_precision_14_up_exports_the_sketch_that_redis_would_make() {
    for items in [0, 100, 5000] {
        let expected = HyperLogLog::from_iter(numbers(items));
        for (bits, form) in [(14, FORMS[0]), (14, FORMS[1]), (14, FORMS[2]), (16, FORMS[0])] {
            let mut sketch = HyperLogLog::with_config(config(bits, form));
            sketch.extend(numbers(items));
            let bytes = sketch.to_redis_bytes().unwrap();
            assert_eq!(HyperLogLog::from_redis_bytes(&bytes).as_ref(), Ok(&expected));
        }
    }
    let coarse = HyperLogLog::with_config(config(13, DenseForm::Bits6));
    let (found, needed) = (coarse.config().precision(), Precision::REDIS);
    assert_eq!(coarse.to_redis_bytes(), Err(Error::PrecisionTooLow { found, needed }));
}

#[test]
fn each_kind_of_damage_has_its_error() {
    let patched = |mut bytes: Vec<u8>, at: usize, byte: u8| {
        bytes[at] = byte;
        bytes
    };
    let cases = [
        (vec![], Error::MissingHeader),
        (THREE_NAMES[..15].to_vec(), Error::MissingHeader),
        (patched(dense(), 0, b'h'), Error::MissingHeader),
        (patched(dense(), 4, 2), Error::UnknownEncoding(2)),
        (dense()[..12_303].to_vec(), Error::DenseLength { expected: 12_288 }),
        ([dense(), vec![0]].concat(), Error::DenseLength { expected: 12_288 }),
        (patched(dense(), 12_303, 52 << 2), Error::ImpossibleRegister { index: 16_383, value: 52 }),
        (sparse(b""), Error::RunsDoNotAddUp),
        (sparse(b"\x7f\xfe"), Error::RunsDoNotAddUp),
        (sparse(b"\x7f\xfe\x81"), Error::RunsDoNotAddUp),
        (sparse(b"\x80\x7f"), Error::TruncatedOpcode),
    ];
    for (at, (bytes, error)) in cases.into_iter().enumerate() {
        assert_eq!(RedisSketch::from_redis_bytes(&bytes), Err(error));
        assert_eq!(error.is_corruption(), at >= 6);
    }
    assert!(RedisSketch::from_redis_bytes(&patched(dense(), 12_303, 51 << 2)).is_ok());
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn crowded_registers_keep_a_consistent_string(
        slots in proptest::collection::vec((0u64..24, 0u32..3), 0..80),
    ) {
        let mut sketch = RedisSketch::new();
        for (index, zeros) in slots {
            // Half of the registers are the first ones, and half the last.
            sketch.insert_hash(((index + 16_372) % 16_384) | 1 << (14 + zeros));
            prop_assert_eq!(sketch.check_invariants(), Ok(()));
        }
    }

    #[test]
    fn damaged_bytes_are_refused_or_make_a_working_sketch(
        items in prop_oneof![0usize..200, Just(2000)],
        damage in proptest::collection::vec(any::<(proptest::sample::Index, u8)>(), 1..3),
        cut in prop_oneof![3 => Just(0), 1 => 0usize..18],
    ) {
        let mut bytes = RedisSketch::from_iter(numbers(items)).to_redis_bytes();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(bytes.len() - cut);
        if let Ok(mut sketch) = RedisSketch::from_redis_bytes(&bytes) {
            prop_assert_eq!(sketch.to_redis_bytes(), bytes);
            sketch.extend(numbers(300));
            prop_assert_eq!(sketch.check_invariants(), Ok(()));
            prop_assert!(sketch.as_hyperloglog().count() > 280);
        }
    }
}
