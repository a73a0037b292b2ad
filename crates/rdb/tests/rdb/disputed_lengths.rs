//! Strings of the lengths whose listpack trailer servers disagree on.

use kv::stream_log::{Id, Stream};
use kv::{Config, Expiry, Value};
use rdb::{Dialect, Error, Export, Version};

use crate::support::*;

/// A stream whose second entry has one field.
fn stream_with(name: &str, value: &str) -> Value {
    let mut stream = Stream::new();
    stream.append(Id::new(1, 0), [("a", "1")]).unwrap();
    stream.append(Id::new(2, 0), [(name, value)]).unwrap();
    stream.into()
}

/// The version that the payload is stamped with.
fn stamp(value: &Value, server: impl Into<Dialect>) -> u8 {
    let payload = rdb::dump(value.get(), server).unwrap();
    assert!(rdb::restore(&payload, &Config::default()).unwrap() == *value);
    payload[payload.len() - 10]
}

#[test]
fn a_version_that_both_kinds_of_server_read_is_refused_with_the_entry() {
    for len in [16_378, 2_097_146] {
        let text = "x".repeat(len);
        for value in [stream_with("a", &text), stream_with(&text, "1")] {
            for version in
                [Version::COMMON, Version::Redis(12), Version::Redis(13), Version::VALKEY]
            {
                let error = rdb::dump_lossy(value.get(), version).unwrap_err().to_string();
                let expected =
                    format!("entry 2-0 has a field name or value of exactly {len} bytes");
                assert!(error.starts_with(&expected), "{error}");
            }
        }
    }
}

#[test]
fn an_export_names_the_key_even_if_it_may_lose_features() {
    let mut keyspace = keyspace();
    keyspace.key("s").set(stream_with("a", &"x".repeat(16_378)), Expiry::Never).unwrap();
    let error = Export::lossy(&mut keyspace, Version::COMMON).unwrap_err();
    assert!(matches!(error, Error::DisputedLength { key: Some(name), .. } if name.key == b"s"));

    let export = Export::new(&mut keyspace, Version::REDIS).unwrap();
    assert_eq!(export.version(), Version::REDIS);
    assert!(import(&bytes_of(&export)).snapshot() == keyspace.snapshot());
}

#[test]
fn the_newest_version_keeps_older_servers_out_and_a_named_release_needs_none() {
    let value = stream_with("a", &"x".repeat(16_378));
    assert_eq!(stamp(&value, Version::REDIS), 14);
    let [old, new] = [0, 1].map(|minor| Dialect::valkey(9, minor).unwrap());
    assert_eq!([stamp(&value, old), stamp(&value, new)], [11, 11]);
    assert_ne!(rdb::dump(value.get(), old).unwrap(), rdb::dump(value.get(), new).unwrap());
}

#[test]
fn other_lengths_and_types_are_the_same_for_every_server() {
    let text = &*"x".repeat(16_378);
    let values = [
        stream_with(&text[1..], &format!("{text}x")),
        list(&["a", text, "b"]),
        set(&[text]),
        sorted_set(&[(text, 1.0)]),
        hash(&[(text, text, None)]),
    ];
    for value in values {
        assert_eq!([stamp(&value, Version::COMMON), stamp(&value, Version::REDIS)], [11, 11]);
        let [old, new] =
            [6, 8].map(|minor| rdb::dump(value.get(), Dialect::redis(8, minor).unwrap()));
        assert!(old.unwrap() == new.unwrap());
    }
}
