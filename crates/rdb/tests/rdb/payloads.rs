//! `dump` and `restore`.

use kv::{Config, Value};
use rdb::{Error, Version};

use crate::support::*;

fn hello() -> Value {
    b"hello".to_vec().into()
}

fn stamp(payload: &[u8]) -> u8 {
    payload[payload.len() - 10]
}

#[test]
fn a_payload_is_what_redis_7_2_would_write() {
    let payload = rdb::dump(hello().get(), Version::REDIS).unwrap();
    assert_eq!(payload, b"\x00\x05hello\x0b\x00\x0a\xadb\x05\x98\xab\xc9\x83");
}

#[test]
fn a_payload_has_the_oldest_version_that_holds_its_value() {
    for (key, redis, valkey) in
        [("hash", 11, 11), ("timed", 12, 80), ("once", 13, 11), ("stream", 14, 11)]
    {
        let value = entry(REDIS_FILE, 0, key).value;
        assert_eq!(stamp(&rdb::dump(value.get(), Version::REDIS).unwrap()), redis, "{key}");
        assert_eq!(stamp(&rdb::dump_lossy(value.get(), Version::VALKEY).unwrap()), valkey, "{key}");
    }
}

#[test]
fn a_value_that_does_not_fit_is_refused() {
    let value = entry(REDIS_FILE, 0, "timed").value;
    let error = rdb::dump(value.get(), Version::COMMON).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the value has field deadlines, which RDB version 11 cannot hold"
    );
    assert!(matches!(rdb::dump(hello().get(), Version::Redis(10)), Err(Error::Unwritable(_))));
}

#[test]
fn older_payloads_are_restored_and_their_checksums_checked() {
    let restore = |payload: &[u8]| rdb::restore(payload, &Config::default());
    assert_eq!(restore(b"\x00\x05hello\x06\x00\xf5\x9f\xb7\xf6\x90a\x1c\x99").unwrap(), hello());
    assert!(matches!(
        restore(b"\x00\x05jello\x06\x00\xf5\x9f\xb7\xf6\x90a\x1c\x99"),
        Err(Error::Checksum)
    ));
    assert!(matches!(restore(b"short"), Err(Error::Checksum)));
}

#[test]
fn a_value_is_built_with_the_given_settings() {
    let mut config = Config::default();
    config.hash = config.hash.with_max_packed_len(0);
    let payload = rdb::dump(hash(&[("a", "1", None)]).get(), Version::COMMON).unwrap();
    let value = rdb::restore(&payload, &config).unwrap();
    assert!(
        matches!(value.get(), kv::ValueRef::Hash(hash) if hash.as_hash().config() == config.hash)
    );
}

#[test]
fn a_sparse_bitmap_is_small_on_its_way_and_after_it() {
    let mut bitmap = kv::bitmap::Bitmap::new();
    bitmap.set(8_000_000, true).unwrap();
    let value = Value::from(bitmap);
    let payload = rdb::dump(value.get(), Version::COMMON).unwrap();
    assert!(payload.len() < 12_000);
    let restored = rdb::restore(&payload, &Config::default()).unwrap();
    assert!(matches!(restored.get(), kv::ValueRef::Bitmap(bitmap) if bitmap.heap_bytes() < 1000));
    assert_eq!(restored, value);
}

#[test]
fn a_sparse_bitmap_is_dumped_without_building_its_zeros() {
    let mut bitmap = kv::bitmap::Bitmap::new();
    for offset in [0, 524_287, 524_288, 80_000_000] {
        bitmap.set(offset, true).unwrap();
    }
    let (value, mut payload) = (Value::from(bitmap), Vec::new());
    let usage =
        allocation_counter::measure(|| payload = rdb::dump(value.get(), Version::COMMON).unwrap());
    assert!(usage.bytes_max < 1 << 20, "{} bytes for a string of 10 MB", usage.bytes_max);
    assert_eq!(rdb::restore(&payload, &Config::default()).unwrap(), value);
}
