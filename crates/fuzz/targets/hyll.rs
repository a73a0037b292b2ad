//! Redis's `HYLL` bytes.
#![no_main]

use hll::{HyperLogLog, RedisSketch};

fn check(bytes: &[u8]) {
    let plain = HyperLogLog::from_redis_bytes(bytes);
    let Ok(mut sketch) = RedisSketch::from_redis_bytes(bytes) else {
        return assert!(plain.is_err());
    };
    assert_eq!(sketch.as_hyperloglog(), &plain.unwrap());
    assert_eq!(sketch.to_redis_bytes().len(), bytes.len());
    sketch.insert_many(bytes.chunks(3).take(20));
    sketch.merge_many([&sketch.clone()]);
    sketch.check_invariants().unwrap();
    assert_eq!(
        RedisSketch::from_redis_bytes(&sketch.to_redis_bytes()).unwrap().count(),
        sketch.count()
    );
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(bytes);
    // Only one length is right for dense registers.
    let registers = bytes.iter().copied().cycle().take(12_288);
    check(&Vec::from_iter(b"HYLL\0\0\0\0\0\0\0\0\0\0\0\x80".iter().copied().chain(registers)));
});
