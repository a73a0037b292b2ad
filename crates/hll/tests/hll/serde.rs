//! The serde forms, which every later release must read.

use hll::{DataSketchesHll, DenseForm, Estimator, ExaLogLog, HyperLogLog, KeyedHash, RedisSketch};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

type Samples = (Vec<HyperLogLog>, RedisSketch);

fn samples() -> Samples {
    let names = ["ann", "bob", "cid"];
    let mut sketches = vec![HyperLogLog::from_iter(names)];
    sketches.extend(FORMS.map(|form| filled(config(4, form), hashes(1).take(100))));
    (sketches, RedisSketch::from_iter(names))
}

#[test]
fn the_golden_files_read_and_are_what_is_written() {
    let golden = include_str!("golden/sketches.json").trim_end();
    assert_eq!(serde_json::to_string(&samples()).unwrap(), golden);
    assert_eq!(serde_json::from_str::<Samples>(golden).unwrap(), samples());
    let golden = include_bytes!("golden/sketches.postcard");
    assert_eq!(postcard::to_allocvec(&samples()).unwrap(), golden);
    assert_eq!(postcard::from_bytes::<Samples>(golden).unwrap(), samples());
}

#[test]
fn the_golden_settings_read_and_are_what_is_written() {
    let config =
        config(12, DenseForm::Ultra).with_estimator(Estimator::Martingale).with_sparse_limit(100);
    let (text, bytes) =
        (include_str!("golden/config.json"), include_bytes!("golden/config.postcard"));
    assert_eq!(serde_json::to_string(&config).unwrap(), text.trim_end());
    assert_eq!(postcard::to_allocvec(&config).unwrap(), bytes);
    assert_eq!(
        [serde_json::from_str::<hll::Config>(text).unwrap(), postcard::from_bytes(bytes).unwrap()],
        [config; 2]
    );
    assert_eq!(serde_json::from_str::<hll::Config>("{}").unwrap(), hll::Config::new());
    assert!(serde_json::from_str::<hll::Config>(r#"{"precision":19}"#).is_err());
}

type MoreSamples = ([HyperLogLog; 3], [ExaLogLog; 2], DataSketchesHll);

#[test]
fn the_golden_file_of_the_other_kinds_reads_and_is_what_is_written() {
    let martingale = config(4, DenseForm::Bits6).with_estimator(Estimator::Martingale);
    let sketches = [(config(14, DenseForm::Ultra), 3), (martingale, 1), (martingale, 100)];
    let samples: MoreSamples = (
        sketches.map(|(config, items)| filled(config, hashes(1).take(items))),
        [3, 100].map(|items| exa(4, hashes(1).take(items))),
        DataSketchesHll::from_iter(["ann", "bob"]),
    );
    let golden = include_bytes!("golden/more-sketches.postcard");
    assert_eq!(postcard::to_allocvec(&samples).unwrap(), golden);
    let read: MoreSamples = postcard::from_bytes(golden).unwrap();
    assert_eq!((read.0[2].estimate(), &read), (samples.0[2].estimate(), &samples));
    let json = serde_json::to_string(&samples).unwrap();
    assert_eq!(serde_json::from_str::<MoreSamples>(&json).unwrap(), samples);
}

#[test]
fn a_keyed_sketch_loads_only_under_its_key() {
    let mut sketch = HyperLogLog::with_hasher(KeyedHash::new([1; 16]));
    sketch.insert("ann");
    let saved = serde_json::to_value(&sketch).unwrap();
    let load = |key| HyperLogLog::deserialize_with_hasher(&saved, KeyedHash::new([key; 16]));
    assert_eq!(load(1).unwrap(), sketch);
    assert_eq!(load(2).unwrap_err().to_string(), "the sketches use different hashers or keys");
    assert!(serde_json::from_value::<HyperLogLog>(saved).is_err());

    let sketch = ExaLogLog::with_hasher(KeyedHash::new([1; 16]));
    let saved = serde_json::to_value(&sketch).unwrap();
    let load = |key| ExaLogLog::deserialize_with_hasher(&saved, KeyedHash::new([key; 16]));
    assert_eq!((load(1).unwrap(), load(2).is_err()), (sketch, true));
}

#[test]
fn impossible_contents_are_refused() {
    let error_with = |form, field: &str, value: Value| {
        let mut saved = serde_json::to_value(filled(config(4, form), [])).unwrap();
        saved[field] = value;
        serde_json::from_value::<HyperLogLog>(saved).unwrap_err().to_string()
    };
    let (plain, ultra) = (DenseForm::Bits8, DenseForm::Ultra);
    assert_eq!(error_with(plain, "precision", json!(19)), "precision 19 is outside 4..=18");
    for (form, registers, message) in [
        (plain, json!({"Sparse": [[16, 1]]}), "register 16 cannot hold 1"),
        (plain, json!({"Sparse": [[3, 0]]}), "register 3 cannot hold 0"),
        (plain, json!({"Sparse": [[3, 33]]}), "register 3 cannot hold 33"),
        (plain, json!({"Sparse": [[3, 1], [3, 2]]}), "register 3 cannot hold 2"),
        (plain, json!({"Dense": [0]}), "dense registers must take exactly 16 bytes"),
        (plain, json!({"Dense": vec![62; 16]}), "register 0 cannot hold 62"),
        (ultra, json!({"Dense": vec![9; 16]}), "register 0 cannot hold 9"),
    ] {
        assert_eq!(error_with(form, "registers", registers), message);
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn sketches_survive_json_and_postcard(config in any_config(), hashes in any_hashes()) {
        let sketch = filled(config, hashes);
        let copies: [HyperLogLog; 2] = [
            serde_json::from_str(&serde_json::to_string(&sketch).unwrap()).unwrap(),
            postcard::from_bytes(&postcard::to_allocvec(&sketch).unwrap()).unwrap(),
        ];
        for copy in copies {
            prop_assert_eq!((copy.config(), copy.encoding()), (config, sketch.encoding()));
            prop_assert_eq!(copy.estimate(), sketch.estimate());
            prop_assert_eq!(copy.check_invariants(), Ok(()));
            prop_assert_eq!(&copy, &sketch);
        }
    }
}

#[test]
fn dense_sketches_survive_a_format_that_reads_from_a_stream() {
    let items = (0..20_000_u32).map(u32::to_le_bytes);
    let (sketches, mut cbor): (Samples, _) =
        ((vec![items.clone().collect()], items.collect()), Vec::new());
    ciborium::into_writer(&sketches, &mut cbor).unwrap();
    assert_eq!(ciborium::from_reader::<Samples, _>(&cbor[..]).unwrap(), sketches);
}
