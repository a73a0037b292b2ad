use dict::hash::Expiry;
use dict::{Hash, Set};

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
    assert!(postcard::from_bytes::<Set>(b"\xFF\xFF\xFF\xFF\x0F\x01a").is_err());
}
