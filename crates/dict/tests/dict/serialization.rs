use dict::hash::Expiry;
use dict::{Hash, Set, hash, set};
use serde::{Serialize, de::DeserializeOwned};

use crate::text;

#[test]
fn the_golden_forms_are_written_and_read() {
    let mut hash = Hash::from_iter([("a", "1")]);
    hash.insert_with_expiry("b", [255, 0], Expiry::At(1_700_000_000_000));
    let golden = include_str!("golden/hash.json").trim();
    assert_eq!(serde_json::to_string(&hash).unwrap(), golden);
    assert_eq!(serde_json::from_str::<Hash>(golden).unwrap(), hash);
    let golden = include_bytes!("golden/hash.postcard");
    assert_eq!(postcard::to_allocvec(&hash).unwrap(), golden);
    assert_eq!(postcard::from_bytes::<Hash>(golden).unwrap(), hash);

    let set = Set::from_iter(["7", "ab", ""]);
    let golden = include_str!("golden/set.json").trim();
    assert_eq!(serde_json::to_string(&set).unwrap(), golden);
    assert_eq!(serde_json::from_str::<Set>(golden).unwrap(), set);
    let golden = include_bytes!("golden/set.postcard");
    assert_eq!(postcard::to_allocvec(&set).unwrap(), golden);
    assert_eq!(postcard::from_bytes::<Set>(golden).unwrap(), set);
}

#[test]
fn large_collections_round_trip() {
    let mut hash: Hash = (0..600).map(|id| (text(id), text(id + 1))).collect();
    hash.set_deadline(text(5), Some(u64::MAX));
    let both = (hash, (0..600).map(text).collect::<Set>());
    assert_eq!(
        postcard::from_bytes::<(Hash, Set)>(&postcard::to_allocvec(&both).unwrap()).unwrap(),
        both
    );
}

#[test]
fn repeats_and_false_lengths_are_refused() {
    let error = serde_json::from_str::<Set>(r#"["a", "a"]"#).unwrap_err();
    assert!(error.to_string().starts_with("a member is repeated"));
    let error = serde_json::from_str::<Hash>(r#"[["a", "1", null], ["a", "2", 5]]"#).unwrap_err();
    assert!(error.to_string().starts_with(r#"field "a" is repeated"#));
    let error = serde_json::from_str::<Set>(r#"["config", "config"]"#).unwrap_err();
    assert!(error.to_string().starts_with(r#""config" is repeated, but no settings follow"#));
    // A repeat that comes after a table has been built.
    let members = Vec::from_iter((0..600).chain([0]).map(|id| id.to_string()));
    assert!(serde_json::from_value::<Set>(serde_json::json!(members)).is_err());
    let fields = Vec::from_iter(members.iter().map(|name| (name, "", ())));
    assert!(serde_json::from_value::<Hash>(serde_json::json!(fields)).is_err());
    assert!(postcard::from_bytes::<Set>(b"\xFF\xFF\xFF\xFF\x0F\x01a").is_err());
}

/// Checks that `value` is written as the golden files, and returns what they load as.
fn load_golden<T: Serialize + DeserializeOwned>(value: &T, json: &str, bytes: &[u8]) -> [T; 2] {
    assert_eq!(serde_json::to_string(value).unwrap(), json.trim());
    assert_eq!(postcard::to_allocvec(value).unwrap(), bytes);
    assert!((0..bytes.len()).all(|len| postcard::from_bytes::<T>(&bytes[..len]).is_err()));
    [serde_json::from_str(json).unwrap(), postcard::from_bytes(bytes).unwrap()]
}

#[test]
fn the_golden_forms_with_a_config_are_written_and_read() {
    let config = hash::Config::new().with_max_packed_len(2).with_max_packed_item_bytes(300);
    let mut hash = Hash::with_config(config);
    hash.insert_with_expiry("a", "1", Expiry::At(9));
    let json = include_str!("golden/hash_with_config.json");
    for loaded in load_golden(&hash, json, include_bytes!("golden/hash_with_config.postcard")) {
        assert_eq!((loaded.config(), &loaded), (config, &hash));
    }

    let config = set::Config::new()
        .with_max_integers_len(1)
        .with_max_packed_len(2)
        .with_max_packed_item_bytes(300);
    let mut set = Set::with_config(config);
    set.insert("ab");
    let json = include_str!("golden/set_with_config.json");
    for loaded in load_golden(&set, json, include_bytes!("golden/set_with_config.postcard")) {
        assert_eq!((loaded.config(), &loaded), (config, &set));
    }
}

fn round_trips<T: Serialize + DeserializeOwned>(value: &T) -> [T; 3] {
    let mut cbor = Vec::new();
    ciborium::into_writer(value, &mut cbor).unwrap();
    [
        serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_allocvec(value).unwrap()).unwrap(),
        ciborium::from_reader(&cbor[..]).unwrap(),
    ]
}

#[test]
fn configs_survive_in_every_format_beside_an_element_named_like_the_marker() {
    for len in [0, 1, 2, 3, 40, 600] {
        let names = ["config".into()].into_iter().chain((0..).map(text)).take(len);
        let pinned = [hash::Encoding::Packed, hash::Encoding::Table].map(hash::Config::pinned);
        for config in pinned.into_iter().chain([hash::Config::new()]) {
            let mut hash = Hash::with_config(config);
            hash.extend(names.clone().map(|name| (name, "")));
            hash.set_deadline(text(1), Some(5));
            for loaded in round_trips(&hash) {
                assert_eq!((loaded.config(), loaded.encoding()), (config, hash.encoding()));
                assert_eq!((loaded.check_invariants(), &loaded), (Ok(()), &hash));
            }
        }
        let pinned = [set::Encoding::Integers, set::Encoding::Packed, set::Encoding::Table]
            .map(set::Config::pinned);
        for config in pinned.into_iter().chain([set::Config::new()]) {
            for skipped in [0, 1] {
                let mut set = Set::with_config(config);
                set.extend(names.clone().skip(skipped));
                for loaded in round_trips(&set) {
                    assert_eq!((loaded.config(), loaded.encoding()), (config, set.encoding()));
                    assert_eq!((loaded.check_invariants(), &loaded), (Ok(()), &set));
                }
            }
        }
    }
}

#[test]
fn a_large_packed_collection_is_loaded_without_being_copied_for_each_element() {
    let mut hash: Hash = (0..5000).map(|id| (format!("f{id}"), "")).collect();
    let mut set: Set = hash.iter().map(|field| field.name).collect();
    hash.set_config(hash::Config::pinned(hash::Encoding::Packed));
    set.set_config(set::Config::pinned(set::Encoding::Packed));
    let bytes = postcard::to_allocvec(&(&hash, &set)).unwrap();
    let heap = allocation_counter::measure(|| {
        let loaded: (Hash, Set) = postcard::from_bytes(&bytes).unwrap();
        assert!(loaded.0.iter().eq(&hash) && loaded.1.iter().eq(&set));
    });
    assert!(heap.bytes_total < 200 * bytes.len() as u64, "{heap:?}");
}
