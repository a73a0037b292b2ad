//! The serde form, which is a promise: the golden files never change.

use rand::RngExt;
use skiplist_zset::{Config, Encoding, Float, LevelProbability, RankedMap, SortedSet};

use crate::{name, rng, sets};

const JSON: &str = include_str!("golden/set.json");
const POSTCARD: &[u8] = include_bytes!("golden/set.postcard");

const ENTRIES: [(&[u8], f64); 4] =
    [(b"low", f64::NEG_INFINITY), (b"", 0.0), (b"\xff\x00", 2.5), (b"high", f64::INFINITY)];

#[test]
fn a_default_set_writes_and_reads_the_golden_files() {
    let set = SortedSet::from(ENTRIES);
    assert_eq!(serde_json::to_string(&set).unwrap(), JSON.trim_end());
    assert_eq!(postcard::to_allocvec(&set).unwrap(), POSTCARD);
    let loaded: [SortedSet; 2] =
        [serde_json::from_str(JSON).unwrap(), postcard::from_bytes(POSTCARD).unwrap()];
    for loaded in loaded {
        assert_eq!((loaded.config(), &loaded), (Config::new(), &set));
    }
}

#[test]
fn a_set_with_settings_writes_and_reads_the_golden_files() {
    let config = Config::pinned(Encoding::Classic)
        .with_max_packed_member_bytes(5)
        .with_seed(7)
        .with_block_len(9)
        .with_level_probability(LevelProbability::Half);
    let mut set = SortedSet::with_config(config);
    set.insert("a", 2.5).unwrap();
    let json = include_str!("golden/set_with_config.json");
    let bytes = include_bytes!("golden/set_with_config.postcard");
    assert_eq!(serde_json::to_string(&set).unwrap(), json.trim_end());
    assert_eq!(postcard::to_allocvec(&set).unwrap(), bytes);
    let loaded: [SortedSet; 2] =
        [serde_json::from_str(json).unwrap(), postcard::from_bytes(bytes).unwrap()];
    for loaded in loaded {
        assert_eq!((loaded.config(), &loaded), (config, &set));
    }
    assert!((0..bytes.len()).all(|len| postcard::from_bytes::<SortedSet>(&bytes[..len]).is_err()));
    let error = serde_json::from_str::<SortedSet>(&json.replace(":9,", ":0,")).unwrap_err();
    assert!(error.to_string().starts_with("block_len is 0, but must be from 8 to 128"));
}

#[test]
fn settings_survive_in_every_format_beside_a_member_named_like_the_marker() {
    for len in [0, 1, 2, 3, 200] {
        let names = ["config".into()].into_iter().chain((0..).map(name));
        let entries: Vec<(String, i64)> = names.zip(0..len).collect();
        for set in sets(&entries).into_iter().chain([SortedSet::from_iter(entries)]) {
            let mut cbor = Vec::new();
            ciborium::into_writer(&set, &mut cbor).unwrap();
            let loaded: [SortedSet<i64>; 3] = [
                serde_json::from_str(&serde_json::to_string(&set).unwrap()).unwrap(),
                postcard::from_bytes(&postcard::to_allocvec(&set).unwrap()).unwrap(),
                ciborium::from_reader(&cbor[..]).unwrap(),
            ];
            for loaded in loaded {
                assert_eq!((loaded.config(), loaded.encoding()), (set.config(), set.encoding()));
                assert_eq!((loaded.check_invariants(), &loaded), (Ok(()), &set));
            }
        }
    }
}

#[test]
fn a_large_set_of_integer_scores_round_trips_exactly() {
    let set: SortedSet<u64> = (0..300).map(|id| (name(id), u64::MAX - id as u64)).collect();
    let (json, bytes) =
        (serde_json::to_string(&set).unwrap(), postcard::to_allocvec(&set).unwrap());
    assert_eq!(serde_json::from_str::<SortedSet<u64>>(&json).unwrap(), set);
    assert_eq!(postcard::from_bytes::<SortedSet<u64>>(&bytes).unwrap(), set);
}

#[test]
fn long_scores_are_strings_in_json() {
    let scores = [-1e300, 5e-324, 1e-7, 0.1 + 0.2, 19.99, 1.7e15, 1e22];
    let set = SortedSet::from_iter(["a", "b", "c", "d", "e", "f", "g"].into_iter().zip(scores));
    let golden = include_str!("golden/long_scores.json");
    assert_eq!(serde_json::to_string(&set).unwrap(), golden.trim_end());
    assert_eq!(serde_json::from_str::<SortedSet>(golden).unwrap(), set);
}

/// Whether the digits and the power of ten of a JSON number are each exact as an `f64`. A round
/// trip alone would prove nothing if another crate turned on serde_json's `float_roundtrip`.
fn needs_one_rounding(number: &str) -> bool {
    let (digits, power) = number.trim_start_matches('-').split_once('e').unwrap_or((number, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let power = power.parse::<i32>().unwrap() - fraction.len() as i32;
    format!("{whole}{fraction}").parse::<i128>().unwrap().abs() <= 1 << 53 && power.abs() <= 22
}

#[test]
fn float_scores_round_trip_exactly_through_json() {
    let mut rng = rng();
    let scores = (0..6_000).map(|id| match id % 4 {
        0 => rng.random(),
        1 => f64::from_bits(rng.random()),
        2 => (rng.random::<i64>() >> rng.random_range(0..64)) as f64,
        _ => {
            let digits = rng.random::<i64>() >> rng.random_range(5..64);
            format!("{digits}e{}", rng.random_range(-30..10)).parse().unwrap()
        }
    });
    let set: SortedSet = (0..).map(name).zip(scores.filter(|score| !score.is_nan())).collect();
    let json = serde_json::to_string(&set).unwrap();
    assert_eq!(serde_json::from_str::<SortedSet>(&json).unwrap(), set);
    let scores = json.trim_end_matches(']').split("],").map(|pair| pair.split_once(',').unwrap().1);
    let numbers: Vec<_> = scores.filter(|score| !score.starts_with('"')).collect();
    assert!(numbers.len() > 1_000);
    numbers.iter().for_each(|number| assert!(needs_one_rounding(number), "{number}"));
}

#[test]
fn a_map_writes_and_reads_its_golden_files() {
    type Map = RankedMap<u16, Float>;
    let scores = [(300, f64::NEG_INFINITY), (7, 0.1 + 0.2), (1, 2.5), (2, 2.5)];
    let map = Map::from(scores.map(|(id, score)| (id, Float::new(score).unwrap())));
    let (json, bytes) = (include_str!("golden/map.json"), include_bytes!("golden/map.postcard"));
    assert_eq!(serde_json::to_string(&map).unwrap(), json.trim_end());
    assert_eq!(postcard::to_allocvec(&map).unwrap(), bytes);
    assert_eq!(serde_json::from_str::<Map>(json).unwrap(), map);
    assert_eq!(postcard::from_bytes::<Map>(bytes).unwrap(), map);

    let repeated = serde_json::from_str::<Map>("[[2, 1], [1, 0], [2, 3]]").unwrap_err();
    assert!(repeated.to_string().starts_with("entry 2 repeats a member"));
    assert!(postcard::from_bytes::<Float>(&f64::NAN.to_le_bytes()).is_err());
}

#[test]
fn pairs_load_in_any_order() {
    let set: SortedSet = serde_json::from_str(r#"[["b", 2], ["a", -1]]"#).unwrap();
    assert_eq!(set, SortedSet::from([("a", -1.0), ("b", 2.0)]));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let error = |json| serde_json::from_str::<SortedSet>(json).unwrap_err().to_string();
    assert!(error(r#"[["a", 1], ["a", 2]]"#).starts_with("entry 1 repeats a member"));
    assert!(error(r#"[["a", "nan"]]"#).contains("expected a score"));
    assert!(error(r#"[["a", "1e999"]]"#).contains("expected a score"));
    let nan = [&[1, 1, b'a'][..], &f64::NAN.to_le_bytes()].concat();
    let endless = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    let cut_short = (0..POSTCARD.len()).map(|len| &POSTCARD[..len]);
    for bytes in cut_short.chain([&nan[..], &endless]) {
        assert!(postcard::from_bytes::<SortedSet>(bytes).is_err());
    }
}
