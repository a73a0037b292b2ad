//! The compact bytes of each kind of sketch.
#![no_main]

use hll::{Confidence, DataSketchesHll, ExaLogLog, HyperLogLog, Precision, RedisSketch};

macro_rules! check {
    ($kind:ty, $bytes:expr) => {
        if let Ok(mut sketch) = <$kind>::from_compact_bytes($bytes) {
            sketch.check_invariants().unwrap();
            assert!(sketch.count_bounds(Confidence::P99).contains(&sketch.count()));
            let copy = <$kind>::from_compact_bytes(&sketch.to_compact_bytes()).unwrap();
            assert_eq!((copy.estimate(), &copy), (sketch.estimate(), &sketch));
            sketch.extend($bytes.chunks(3).take(20));
            sketch.check_invariants().unwrap();
            sketch.merge(&copy).unwrap();
            sketch.fold(Precision::MIN).unwrap().check_invariants().unwrap();
        }
    };
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A few bytes can stand for 2^18 dense registers, which would take most of the time.
    if matches!(bytes, [_, shape, flags, ..] if (11..=18).contains(&(shape % 32)) && flags & 1 != 0)
    {
        return;
    }
    // A fuzzer would never find the checksum.
    let sealed = [bytes, &(RedisSketch::hash_item(bytes) as u32).to_le_bytes()].concat();
    for bytes in [bytes, &sealed] {
        check!(HyperLogLog, bytes);
        check!(ExaLogLog, bytes);
        check!(DataSketchesHll, bytes);
    }
});
