//! Input that is cut, altered, or not an RDB file at all.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rdb::{Error, Part, Reader, Version};

use crate::support::*;

fn refusal(file: &[u8]) -> String {
    parts(file).unwrap_err().to_string()
}

/// Whatever a damaged file yields before its error must be sound, and must be writable again.
fn read_all(file: &[u8]) {
    for part in Reader::new(file).into_iter().flatten().flatten() {
        if let Part::Key(entry) = part {
            check_invariants(entry.value.get()).unwrap();
            let payload = rdb::dump(entry.value.get(), Version::REDIS).unwrap();
            rdb::restore(&payload, &kv::Config::default()).unwrap();
        }
    }
}

#[test]
fn every_truncation_is_refused_with_its_length() {
    for file in [REDIS_FILE, VALKEY_FILE] {
        for len in 6..file.len() {
            let error = parts(&file[..len]).unwrap_err();
            assert!(
                matches!(error, Error::Truncated { offset, .. } if offset == len as u64),
                "{error}"
            );
        }
    }
}

#[test]
fn every_flipped_bit_is_noticed() {
    let mut damaged = REDIS_FILE.to_vec();
    // A flip in the header could name a version that has no checksum.
    for at in 9..damaged.len() {
        damaged[at] ^= 1 << (at % 8);
        assert!(parts(&damaged).is_err(), "byte {at}");
        damaged[at] = REDIS_FILE[at];
    }
}

#[test]
fn altered_values_never_cause_a_panic_or_a_broken_structure() {
    let hash = ziplist(&["a", "1", "b", "2"]);
    let old = [&b"\x0d\x01a"[..], &hash, b"\x0c\x01b", &hash, b"\x0e\x01c\x01", &hash];
    let old = file(Version::Redis(7), &[&old.concat(), b"\x09\x01d\x07\x01\x01a\x01\x00b\xff"]);
    let mut rng = SmallRng::seed_from_u64(9);
    for file in [REDIS_FILE, VALKEY_FILE, &old] {
        for _ in 0..1500 {
            let mut damaged = file.to_vec();
            for _ in 0..rng.random_range(1..4) {
                let byte = &mut damaged[rng.random_range(5..file.len())];
                let choices = [0, 1, 0x7f, 0x80, 0x81, 0xff, *byte ^ 1, *byte ^ 2, rng.random()];
                *byte = choices[rng.random_range(0..choices.len())];
            }
            read_all(&damaged);
        }
    }
}

#[test]
fn a_declared_length_allocates_nothing() {
    let huge = b"\x81\x00\x00\x00\x10\x00\x00\x00\x00";
    let mut bodies: Vec<Vec<u8>> =
        (0..=28).map(|kind| [&[kind][..], huge, b"\x01a"].concat()).collect();
    bodies.push([&b"\x00\xc3\x02"[..], huge, b"\x00a"].concat());
    bodies.push([&b"\x00\xc3"[..], huge, huge].concat());
    bodies.push([&b"\x15\0\0\0\0\0\0\0\0\0\x01\x01g\0\0\0"[..], huge].concat());
    for body in bodies {
        let usage = allocation_counter::measure(|| assert!(restore(&[&body]).is_err(), "{body:?}"));
        assert!(usage.bytes_max < 4096, "{body:?} took {} bytes", usage.bytes_max);
    }
}

#[test]
fn a_long_name_cannot_be_multiplied_without_limit() {
    // A block whose `len` entries share a name of 10,000 bytes.
    let stream_of = |len: u16| {
        let number = |n: u16| [&[0xf1][..], &n.to_le_bytes(), &[3]].concat();
        let name = [&b"\xf0\x10\x27\0\0"[..], &[b'n'; 10_000], b"\x4e\x95"].concat();
        let entries = (0..len).flat_map(|seq| [2, 0, seq, 7, 4]).flat_map(number).collect();
        let body = [[len, 0, 1].map(number).concat(), name, number(0), entries].concat();
        let size = body.len() as u32 + 7;
        let head =
            [&b"\x0f\x01\x10"[..], &[1; 16], b"\x80", &size.to_be_bytes(), &size.to_le_bytes()];
        let counters = [&(0x4000 | len).to_be_bytes()[..], b"\x81", &[2; 8], b"\0\0"];
        restore(&[&head.concat(), b"\xff\xff", &body, b"\xff", &counters.concat()])
    };
    assert_eq!(stream(&stream_of(256).unwrap()).len(), 256);
    let error = stream_of(2000).unwrap_err().to_string();
    assert!(error.ends_with("repeats very long field names for too many entries"), "{error}");
}

#[test]
fn values_that_contradict_themselves_are_refused() {
    let id = [1; 16];
    let group =
        |rest: &[&[u8]]| [&b"\x15\0\0\0\0\0\0\0\0\0\x01\x01g\0\0\0"[..], &rest.concat()].concat();
    let pending = [&[1][..], &id, &[0; 9]].concat();
    let consumer = |name: &[u8]| [&string(name)[..], &[0; 16], &[1], &id].concat();
    let cases: [(&[&[u8]], &str); 10] = [
        (&[b"\x02\x02\x01a\x01a"], "a set repeats a member"),
        (&[b"\x04\x02\x01a\x01x\x01a\x01y"], "a hash repeats a field"),
        (&[b"\x11", &listpack(&["a", "1", "a", "2"])], "a sorted set repeats a member"),
        (&[b"\x11", &listpack(&["a", "nan"])], "a score is not a number"),
        (&[b"\x10", &listpack(&["a"])], "a packed value has too few elements"),
        (&[b"\x02\x00"], "a collection is empty"),
        (&[b"\x15\x00\x01\0\0\0\0\0\0\0\0"], "a stream miscounts its entries"),
        (&[&group(&[&pending, b"\0"])], "a pending entry has no consumer"),
        (&[&group(&[b"\0\x01", &consumer(b"a")])], "a consumer holds an entry that is not pending"),
        (
            &[&group(&[&pending, b"\x02", &consumer(b"a"), &consumer(b"b")])],
            "a pending entry is held twice",
        ),
    ];
    for (body, expected) in cases {
        let error = restore(body).unwrap_err();
        assert!(matches!(error, Error::Damaged { reason, .. } if reason == expected), "{error}");
    }
}

#[test]
fn an_error_names_its_offset_and_its_key() {
    let file = file(Version::COMMON, &[b"\xfe\x02\x02\x05caf\xc3\xa9\x02\x01a\x01a"]);
    let expected = r#"the data is damaged before byte 23, in key "café" of database 2: a set repeats a member"#;
    assert_eq!(refusal(&file), expected);
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let reason = |file| refusal(file).strip_prefix("this is not an RDB file: ").unwrap().to_owned();
    assert_eq!(reason(b""), "it is empty");
    assert_eq!(reason(b"\x1f\x8b\x08\0\0\0\0\0\0\x03"), "it is compressed with gzip");
    assert_eq!(reason(b"*2\r\n$6\r\nSELECT\r\n"), "it is an append-only file of commands");
    assert_eq!(reason(b"SET a 1"), "it does not start with REDIS or VALKEY and a version");
}
