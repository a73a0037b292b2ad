//! The serialised form, which later versions must go on reading.

use quicklist::{ChunkSize, Config, Encoding, QuickList};

const JSON: &str = include_str!("golden/list.json");
const POSTCARD: &[u8] = include_bytes!("golden/list.postcard");

fn sample() -> QuickList {
    let config = Config::new().with_chunk_size(ChunkSize::Items(3)).with_compress_depth(1);
    let mut list = QuickList::with_config(config);
    list.extend([&b"job"[..], b"42", b"", b"\xff\0"]);
    list
}

#[track_caller]
fn assert_is_sample(list: QuickList) {
    assert_eq!((list.config(), list), (sample().config(), sample()));
}

#[test]
fn json_matches_the_golden_file() {
    assert_eq!(serde_json::to_string(&sample()).unwrap(), JSON.trim_end());
    assert_is_sample(serde_json::from_str(JSON).unwrap());
}

#[test]
fn postcard_matches_the_golden_file() {
    assert_eq!(postcard::to_allocvec(&sample()).unwrap(), POSTCARD);
    assert_is_sample(postcard::from_bytes(POSTCARD).unwrap());
}

#[test]
fn the_automatic_chunk_size_matches_its_golden_files() {
    let (json, postcard) =
        (include_str!("golden/auto.json"), include_bytes!("golden/auto.postcard"));
    let list = QuickList::from(["job", "42"]);
    assert_eq!(serde_json::to_string(&list).unwrap(), json.trim_end());
    assert_eq!(postcard::to_allocvec(&list).unwrap(), postcard);
    let loaded = [serde_json::from_str(json).ok(), postcard::from_bytes(postcard).ok()];
    for loaded in loaded.map(Option::<QuickList>::unwrap) {
        assert_eq!((loaded.config().chunk_size(), &loaded), (ChunkSize::Auto, &list));
    }
}

#[test]
fn a_pinned_encoding_matches_its_golden_files() {
    let (json, postcard) =
        (include_str!("golden/chunked.json"), include_bytes!("golden/chunked.postcard"));
    let mut list = QuickList::from(["job", "42"]);
    list.set_config(Config::pinned(Encoding::Chunked));
    assert_eq!(serde_json::to_string(&list).unwrap(), json.trim_end());
    assert_eq!(postcard::to_allocvec(&list).unwrap(), postcard);
    let loaded = [serde_json::from_str(json).ok(), postcard::from_bytes(postcard).ok()];
    for loaded in loaded.map(Option::<QuickList>::unwrap) {
        assert_eq!((loaded.encoding(), &loaded), (Encoding::Chunked, &list));
    }
}

#[test]
fn a_list_saved_with_chunks_of_8_kib_keeps_them() {
    let json = r#"{"config": {"chunk_size": {"Bytes": 8192}, "compress_depth": 0, "packing": "Smallest"},
        "items": ["job"]}"#;
    let list: QuickList = serde_json::from_str(json).unwrap();
    assert_eq!((list.config().chunk_size(), list), (ChunkSize::Bytes(8192), ["job"].into()));
}

#[test]
fn json_may_give_items_as_strings_and_leave_out_the_config() {
    let list: QuickList = serde_json::from_str(r#"{"items": ["job", "42"]}"#).unwrap();
    assert_eq!((list.config(), list), (Config::new(), QuickList::from(["job", "42"])));
}

#[test]
fn missing_repeated_and_unknown_fields_are_named() {
    let error = |json| serde_json::from_str::<QuickList>(json).unwrap_err().to_string();
    assert!(error("{}").starts_with("missing field `items`"));
    assert!(error(r#"{"items": [], "items": []}"#).starts_with("duplicate field `items`"));
    assert!(error(r#"{"itms": []}"#).starts_with("unknown field `itms`"));
}

#[test]
fn damaged_bytes_give_an_error_or_a_sound_list() {
    for at in 0..POSTCARD.len() {
        assert!(postcard::from_bytes::<QuickList>(&POSTCARD[..at]).is_err());
        for byte in 0..=u8::MAX {
            let mut damaged = POSTCARD.to_vec();
            damaged[at] = byte;
            if let Ok(list) = postcard::from_bytes::<QuickList>(&damaged) {
                assert_eq!(list.check_invariants(), Ok(()));
            }
        }
    }
}

#[test]
fn a_long_item_survives_a_format_that_reads_from_a_stream() {
    let (list, mut cbor) = (QuickList::from([vec![7; 20_000]]), Vec::new());
    ciborium::into_writer(&list, &mut cbor).unwrap();
    assert_eq!(ciborium::from_reader::<QuickList, _>(&cbor[..]).unwrap(), list);
}
