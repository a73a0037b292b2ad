//! The bytes of Apache DataSketches' HLL.
#![no_main]

use hll::{Confidence, DataSketchesForm, DataSketchesHll, Precision};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(mut sketch) = DataSketchesHll::from_datasketches_bytes(bytes) else { return };
    sketch.check_invariants().unwrap();
    assert!(sketch.count_bounds(Confidence::P99).contains(&sketch.count()));
    for form in [DataSketchesForm::Hll4, DataSketchesForm::Hll6, DataSketchesForm::Hll8] {
        let copy =
            DataSketchesHll::from_datasketches_bytes(&sketch.to_datasketches_bytes(form)).unwrap();
        assert_eq!((copy.estimate(), &copy), (sketch.estimate(), &sketch));
    }
    let before = sketch.clone();
    sketch.extend(bytes.chunks(3).take(20));
    sketch.check_invariants().unwrap();
    sketch.merge(&before).unwrap();
    sketch.fold(Precision::MIN).unwrap().check_invariants().unwrap();
});
