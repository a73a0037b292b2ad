//! Versions, types and opcodes from after Redis 8.8 and Valkey 9.1, or from vendors.

use kv::{Config, Timestamp, Value};
use rdb::{Error, Import, Reader, Version};

use crate::support::*;

/// `file` under another header, without its checksum.
fn restamped(file: &[u8], header: &str) -> Vec<u8> {
    [header.as_bytes(), &file[9..file.len() - 8], &[0; 8]].concat()
}

fn restore_stamped(body: &[u8], number: u16) -> rdb::Result<Value> {
    rdb::restore(&[body, &number.to_le_bytes(), &[0; 8]].concat(), &Config::default())
}

#[test]
fn a_later_file_of_known_types_is_read_whole() {
    let cases = [
        (REDIS_FILE, "REDIS0015", Version::Redis(15)),
        (REDIS_FILE, "REDIS0017", Version::Redis(17)),
        (VALKEY_FILE, "VALKEY081", Version::Valkey(81)),
    ];
    for (file, header, version) in cases {
        let later = restamped(file, header);
        assert_eq!(Reader::new(&*later).unwrap().version(), version);
        assert_eq!(parts(&later).unwrap(), parts(file).unwrap());
    }
}

#[test]
fn a_later_payload_is_read_with_its_own_servers_types() {
    let timed = hash(&[("a", "1", Some(NOW))]);
    for (version, later) in [(Version::REDIS, 15), (Version::REDIS, 17), (Version::VALKEY, 81)] {
        let payload = rdb::dump(timed.get(), version).unwrap();
        assert_eq!(restore_stamped(&payload[..payload.len() - 10], later).unwrap(), timed);
    }
}

#[test]
fn a_later_payload_with_more_than_its_value_is_refused() {
    assert!(restore_stamped(b"\x00\x01a more", 14).is_ok());
    let error = restore_stamped(b"\x00\x01a more", 15).unwrap_err();
    assert!(error.to_string().ends_with("unknown data follows the value"), "{error}");
}

#[test]
fn the_first_unknown_type_or_opcode_is_named() {
    let cases: [(Version, &[u8], &str); 6] = [
        (
            Version::Redis(15),
            b"\xf2\x00\x01\x01f",
            "opcode 242 (0xf2) of Redis's RDB version 15, at byte 14, is a hash template, which cannot be read",
        ),
        (
            Version::Redis(18),
            b"\x28\x01k\x00",
            r#"type 40 (0x28) of Redis's RDB version 18, at byte 14 in key "k", is unknown"#,
        ),
        // To Redis, 23 is a hash and 28 an array.
        (
            Version::Valkey(81),
            b"\x17\x01k\x00",
            r#"type 23 (0x17) of Valkey's RDB version 81, at byte 14 in key "k", is a path hash, which cannot be read"#,
        ),
        (
            Version::Valkey(81),
            b"\x1c\x01k\x00\x00",
            r#"type 28 (0x1c) of Valkey's RDB version 81, at byte 14 in key "k", is unknown"#,
        ),
        // What follows these would be a key that is longer than the file.
        (
            Version::COMMON,
            b"\xc8\x7f\xff",
            "opcode 200 (0xc8) of RDB version 11, at byte 14, is unknown: it is a vendor's extension, or the data is damaged",
        ),
        (
            Version::Redis(15),
            b"\x3c\x7f\xff",
            "type 60 (0x3c) of Redis's RDB version 15, at byte 14, is unknown",
        ),
    ];
    for (version, body, expected) in cases {
        let error = parts(&file(version, &[b"\x00\x01a\x01b", body])).unwrap_err();
        assert_eq!(error.to_string(), expected);
    }
    for (body, number) in [(&b"\x1d\x00"[..], 15), (b"\xf3\x00\x00\x01a", 81), (b"\x08", 11)] {
        let error = restore_stamped(body, number).unwrap_err();
        assert!(matches!(error, Error::Unknown(it) if (it.byte, it.offset) == (body[0], 0)));
    }
}

#[test]
fn redis_enterprises_hints_are_named_once_and_cost_no_key_its_deadline() {
    let deadline = [&b"\xfc"[..], &(NOW + 1).to_le_bytes()].concat();
    let file = file(
        Version::Redis(12),
        &[&deadline, b"\x6b\x40\x43\x00\x01a\x01b", b"\x6b\x32\x00\x01c\x01d"],
    );
    let error = Import::new().run(&file[..], &mut keyspace()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "unsupported content: opcode 107 (0x6b), Redis Enterprise's hints for eviction"
    );

    let imported = Import::new().skip_unsupported(true).run(&file[..], &mut keyspace()).unwrap();
    assert_eq!((imported.keys, imported.skipped.len()), (2, 1));
    assert_eq!(entry(&file, 0, "a").deadline, Some(Timestamp::from_millis(NOW + 1)));
    assert_eq!(entry(&file, 0, "c").deadline, None);
}
