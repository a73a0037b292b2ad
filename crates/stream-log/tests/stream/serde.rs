//! The serde form, which later versions must go on reading.

use serde_json::{Value, json};
use stream_log::{Config, Encoding, Position, Release, Stream};

use crate::{id, numbered};

const GOLDEN_JSON: &str = include_str!("golden/stream.json");
const GOLDEN_POSTCARD: &[u8] = include_bytes!("golden/stream.postcard");
const CONFIGURED_JSON: &str = include_str!("golden/configured.json");
const CONFIGURED_POSTCARD: &[u8] = include_bytes!("golden/configured.postcard");

fn sample() -> Stream {
    let mut stream = numbered(4, Config::new());
    stream.append_once("p", "t", 9, [("a", &b"\xff"[..]), ("b", b"")]).unwrap();
    let mut group = stream.create_group("g", Position::START).unwrap();
    group.read("z", 3, 100);
    group.read("y", 1, 200);
    group.create_consumer("x", 300);
    group.release(id(3), Release::Fatal);
    group.release(id(2), Release::Fail);
    stream.delete(id(1));
    stream
}

#[test]
fn the_forms_match_the_golden_files() {
    assert_eq!(serde_json::to_string(&sample()).unwrap(), GOLDEN_JSON.trim_end());
    assert_eq!(postcard::to_allocvec(&sample()).unwrap(), GOLDEN_POSTCARD);
    assert_eq!(serde_json::from_str::<Stream>(GOLDEN_JSON).unwrap(), sample());
    assert_eq!(postcard::from_bytes::<Stream>(GOLDEN_POSTCARD).unwrap(), sample());
}

#[test]
fn settings_match_their_golden_files() {
    let config = Config::new().with_max_block_entries(2).with_max_block_bytes(0);
    let mut stream = sample();
    stream.set_config(config);
    assert_eq!(serde_json::to_string(&stream).unwrap(), CONFIGURED_JSON.trim_end());
    assert_eq!(postcard::to_allocvec(&stream).unwrap(), CONFIGURED_POSTCARD);
    let from_json = serde_json::from_str::<Stream>(CONFIGURED_JSON).unwrap();
    for loaded in [from_json, postcard::from_bytes(CONFIGURED_POSTCARD).unwrap()] {
        assert!(matches!(loaded.encoding(), Encoding::Paged { blocks: 2, .. }));
        assert_eq!((loaded.config(), &loaded), (config, &stream));
    }
}

#[test]
fn settings_survive_in_every_format_at_every_short_length() {
    for config in [Config::new(), Config::new().with_max_block_bytes(64)] {
        for stream in (0..5).map(|len| numbered(len, config)) {
            let mut cbor = Vec::new();
            ciborium::into_writer(&stream, &mut cbor).unwrap();
            let loaded: [Stream; 3] = [
                ciborium::from_reader(&cbor[..]).unwrap(),
                serde_json::from_value(serde_json::to_value(&stream).unwrap()).unwrap(),
                postcard::from_bytes(&postcard::to_allocvec(&stream).unwrap()).unwrap(),
            ];
            assert!(loaded.iter().all(|loaded| loaded.config() == config && *loaded == stream));
        }
    }
}

#[test]
fn the_order_of_release_survives() {
    let stream: Stream = postcard::from_bytes(GOLDEN_POSTCARD).unwrap();
    let by_age: Vec<_> = stream.group("g").unwrap().pending_by_age().map(|it| it.id.ms).collect();
    assert_eq!(by_age, [3, 2, 1, 4]);
}

#[test]
fn a_contradiction_is_refused_by_name() {
    for (path, value, cause) in [
        ("/entries/1/0", json!("1-5"), "entry 1-5: the ID is not greater"),
        ("/entries/0/0", json!("0-0"), "entry 0-0: an entry's ID must be greater"),
        ("/entries/1/0", json!("soon"), "an ID is written"),
        ("/entries/0/1", json!([]), "at least one field"),
        ("/counters/last_id", json!("3-0"), "smaller than the newest entry's"),
        ("/groups/0/consumers/0/0", json!("y"), "a consumer twice"),
        ("/groups/0/pending/0/0", json!("2-0"), "a pending entry twice"),
        ("/groups/0/pending/0/1", json!(3), "not in its group"),
        ("/groups/0/pending/0/3", json!(u64::MAX), "out of range"),
        ("/token_seconds", json!(0), "between 1 and 86400"),
    ] {
        let mut form: Value = serde_json::from_str(GOLDEN_JSON).unwrap();
        *form.pointer_mut(path).unwrap() = value;
        let error = serde_json::from_value::<Stream>(form).unwrap_err().to_string();
        assert!(error.contains(cause), "{path}: {error}");
    }
}

#[test]
fn damaged_bytes_load_as_a_sound_stream_or_not_at_all() {
    let goldens = [GOLDEN_POSTCARD, CONFIGURED_POSTCARD].into_iter();
    for (golden, at) in goldens.flat_map(|golden| (0..golden.len()).map(move |at| (golden, at))) {
        assert!(postcard::from_bytes::<Stream>(&golden[..at]).is_err());
        for byte in [0, 1, 0x7f, 0xff] {
            let mut bytes = golden.to_vec();
            bytes[at] = byte;
            if let Ok(stream) = postcard::from_bytes::<Stream>(&bytes) {
                assert_eq!(stream.check_invariants(), Ok(()));
            }
        }
    }
}
