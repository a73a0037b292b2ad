//! Exchange with Apache DataSketches: both ways with its Rust crate, and from its C++ library.

use datasketches::hash::value::raw_bytes;
use datasketches::hll::{HllSketch, HllType, HllUnion};
use hll::{DataSketchesForm, DataSketchesHll, Encoding, Error, Estimator, Field};

use crate::support::*;

const FORMS: [(DataSketchesForm, HllType); 3] = [
    (DataSketchesForm::Hll4, HllType::Hll4),
    (DataSketchesForm::Hll6, HllType::Hll6),
    (DataSketchesForm::Hll8, HllType::Hll8),
];

/// Has a rank of at least 17, which four bits cannot hold while other registers are low.
const RARE: &str = "rare:286";

/// Names of many lengths, to reach every branch of the hash.
fn names(range: std::ops::Range<usize>) -> impl Iterator<Item = String> {
    range.map(|n| if n == 3 { RARE.into() } else { format!("{n:0width$}", width = n % 41) })
}

fn both(bits: u8, kind: HllType, range: std::ops::Range<usize>) -> (DataSketchesHll, HllSketch) {
    let mut ours = DataSketchesHll::with_precision(precision(bits.min(18)));
    let mut theirs = HllSketch::new(bits, kind).unwrap();
    for name in names(range) {
        ours.insert(&name);
        theirs.update(raw_bytes::from_str(&name));
    }
    (ours, theirs)
}

#[track_caller]
fn assert_close(ours: f64, theirs: f64, tolerance: f64) {
    assert!((ours - theirs).abs() <= tolerance * theirs, "{ours} is not {theirs}");
}

#[test]
fn the_same_items_give_the_same_sketch_in_every_mode_and_form() {
    for (form, kind) in FORMS {
        for (bits, items) in [4, 8, 12]
            .into_iter()
            .flat_map(|bits| [0, 1, 7, 8, 24, 25, 384, 385, 3000].map(|items| (bits, items)))
        {
            let (ours, theirs) = both(bits, kind, 0..items);
            assert_close(ours.estimate(), theirs.estimate(), 1e-6);
            let [our_bytes, their_bytes] = [ours.to_datasketches_bytes(form), theirs.serialize()];
            assert_eq!((&our_bytes[..8], our_bytes.len()), (&their_bytes[..8], their_bytes.len()));

            let read = DataSketchesHll::from_datasketches_bytes(&their_bytes).unwrap();
            assert_eq!(read.check_invariants(), Ok(()));
            assert_eq!((&read, read.encoding()), (&ours, ours.encoding()));
            assert_close(read.estimate(), theirs.estimate(), 1e-6);

            // Each side knows every item of the other, and goes on counting from there.
            let (mut read, mut written) = (read, HllSketch::deserialize(&our_bytes).unwrap());
            assert_eq!(written.composite_estimate(), theirs.composite_estimate());
            for name in names(0..items + 50) {
                read.insert(&name);
                written.update(raw_bytes::from_str(&name));
            }
            assert_close(read.estimate(), written.estimate(), 1e-6);
            assert_eq!(DataSketchesHll::from_datasketches_bytes(&written.serialize()), Ok(read));
        }
    }
}

#[test]
fn users_counted_on_both_sides_are_counted_once() {
    for (scale, their_bits) in [(2, 12), (100, 12), (100, 14), (5000, 12), (5000, 14)] {
        let (mut ours, _) = both(12, HllType::Hll8, 0..2 * scale);
        let (_, theirs) = both(their_bits, HllType::Hll4, scale..3 * scale);
        let (all, _) = both(12, HllType::Hll8, 0..3 * scale);

        let mut union = HllUnion::new(12).unwrap();
        union.update(
            &HllSketch::deserialize(&ours.to_datasketches_bytes(DataSketchesForm::Hll6)).unwrap(),
        );
        union.update(&theirs);
        let their_union = union.to_sketch(HllType::Hll8);
        ours.merge(&DataSketchesHll::from_datasketches_bytes(&theirs.serialize()).unwrap())
            .unwrap();

        assert_eq!((ours.check_invariants(), ours.estimator()), (Ok(()), Estimator::Ordinary));
        assert_eq!(ours, all);
        assert_eq!(DataSketchesHll::from_datasketches_bytes(&their_union.serialize()), Ok(all));
        assert_close(ours.estimate(), their_union.estimate(), 0.002);
        let merged =
            HllSketch::deserialize(&ours.to_datasketches_bytes(DataSketchesForm::Hll4)).unwrap();
        assert_eq!(merged.estimate(), their_union.composite_estimate());
        assert_eq!(DataSketchesHll::from_compact_bytes(&ours.to_compact_bytes()), Ok(ours));
    }
}

#[test]
fn folds_match_and_the_highest_precisions_are_folded_on_reading() {
    for items in [30, 60_000] {
        let (ours, theirs) = both(19, HllType::Hll4, 0..items);
        assert_eq!(
            DataSketchesHll::from_datasketches_bytes(&theirs.serialize()).as_ref(),
            Ok(&ours)
        );
        assert_eq!(ours.fold(precision(5)), Ok(both(5, HllType::Hll4, 0..items).0));
    }
    let (found, needed) = (precision(12), precision(13));
    assert_eq!(DataSketchesHll::new().fold(needed), Err(Error::PrecisionTooLow { found, needed }));
}

#[test]
fn values_are_hashed_as_the_rust_crate_hashes_them() {
    let (mut ours, mut theirs) =
        (DataSketchesHll::new(), HllSketch::new(12, HllType::Hll8).unwrap());
    for (number, name) in names(0..100).enumerate() {
        ours.insert_value(&(number as u16, &name, number));
        theirs.update((number as u16, &name, number));
    }
    assert_eq!(DataSketchesHll::from_datasketches_bytes(&theirs.serialize()), Ok(ours));
}

#[test]
fn strings_can_be_hashed_as_utf16() {
    let (mut ours, mut theirs) =
        (DataSketchesHll::new(), HllSketch::new(12, HllType::Hll8).unwrap());
    for name in names(0..100).map(|name| name + "é🦀") {
        ours.insert_utf16(&name);
        theirs
            .update(raw_bytes::from_vec(name.encode_utf16().flat_map(u16::to_le_bytes).collect()));
    }
    assert!(!ours.insert_utf16(""));
    assert_eq!(DataSketchesHll::from_datasketches_bytes(&theirs.serialize()), Ok(ours));
}

#[test]
fn coupons_merge_from_any_precision_and_take_less_room_than_registers() {
    let (mut sketch, _) = both(12, HllType::Hll8, 0..380);
    sketch.merge(&sketch.clone()).unwrap();
    sketch.merge(&both(8, HllType::Hll8, 370..382).0).unwrap();
    sketch.extend(names(382..384));
    assert_eq!((sketch.count(), sketch.encoding()), (384, Encoding::Sparse));
    assert!(sketch.heap_bytes() < 4096);

    let (found, needed) = (precision(8), precision(12));
    let refused = sketch.merge(&both(8, HllType::Hll8, 0..100).0);
    assert_eq!(refused, Err(Error::PrecisionTooLow { found, needed }));
    assert_eq!(sketch.encoding(), Encoding::Sparse);
}

#[test]
fn both_zeros_are_one_item_and_so_are_all_nans() {
    let mut sketch = DataSketchesHll::new();
    let changes = [0.0, -0.0, f64::NAN, -f64::NAN].map(|float| sketch.insert_f64(float));
    assert_eq!(changes, [true, false, true, false]);
}

#[test]
fn updatable_sketches_from_the_cpp_library_are_read() {
    macro_rules! golden {
        ($name:literal) => {
            &include_bytes!(concat!("golden/datasketches/", $name, ".bin"))[..]
        };
    }
    for (bytes, bits, items, last, estimate) in [
        (golden!("empty"), 12, 0, "", 0.0),
        (golden!("list"), 12, 5, "", 5.0),
        (golden!("set"), 12, 40, "", 40.0),
        (golden!("hll4"), 8, 2000, "", 1957.96196),
        (golden!("hll6"), 8, 2000, "", 1957.96196),
        (golden!("hll8"), 8, 2000, "", 1957.96196),
        (golden!("hll4-exception"), 8, 2000, RARE, 1969.22825),
    ] {
        let mut ours = DataSketchesHll::with_precision(precision(bits));
        for item in 0..items {
            match item % 3 {
                0 => ours.insert(format!("user:{item}")),
                1 => ours.insert_i64(-item),
                _ => ours.insert_f64(item as f64 + 0.5),
            };
        }
        ours.insert(last);
        let read = DataSketchesHll::from_datasketches_bytes(bytes).unwrap();
        assert_eq!(read, ours);
        assert_close(read.estimate(), estimate, 1e-6);
        assert_close(ours.estimate(), estimate, 1e-6);
    }
}

#[test]
fn registers_can_be_read_and_supplied() {
    let (sketch, _) = both(6, HllType::Hll8, 0..500);
    let supplied = DataSketchesHll::from_registers(precision(6), sketch.registers()).unwrap();
    assert_eq!((&supplied, supplied.estimator()), (&sketch, Estimator::Ordinary));
    let impossible = DataSketchesHll::from_registers(precision(4), [64; 16]);
    assert_eq!(impossible, Err(Error::ImpossibleRegister { index: 0, value: 64 }));
}

#[test]
fn damaged_bytes_name_the_cause() {
    let bytes =
        |items| both(8, HllType::Hll4, 0..items).0.to_datasketches_bytes(DataSketchesForm::Hll4);
    let [list, set, registers] = [5, 20, 500].map(bytes);
    assert_eq!(
        DataSketchesHll::from_datasketches_bytes(&set).unwrap().encoding(),
        Encoding::Sparse
    );
    for bytes in [&list, &set, &registers] {
        for len in 0..bytes.len() {
            assert_eq!(
                DataSketchesHll::from_datasketches_bytes(&bytes[..len]),
                Err(Error::Truncated)
            );
        }
        let longer = [bytes, &[0][..]].concat();
        assert_eq!(DataSketchesHll::from_datasketches_bytes(&longer), Err(Error::TrailingBytes));
    }
    let last = registers.len() - 1;
    for (bytes, at, byte, error) in [
        (&list, 0, 3, Error::Invalid(Field::Settings)),
        (&list, 1, 2, Error::UnknownVersion(2)),
        (&list, 2, 3, Error::WrongKind),
        (&list, 3, 3, Error::PrecisionOutOfRange(3)),
        (&list, 3, 22, Error::Invalid(Field::Settings)),
        (&list, 5, 12, Error::Invalid(Field::Settings)),
        (&list, 7, 12, Error::Invalid(Field::Settings)),
        (&list, 11, 0, Error::Invalid(Field::Entries)),
        (&set, 11, 0xff, Error::Invalid(Field::Entries)),
        (&registers, 15, 0xff, Error::Invalid(Field::Martingale)),
        (&registers, 15, 0x41, Error::Invalid(Field::Martingale)),
        (&registers, 41, 0, Error::ChecksumMismatch),
        (&registers, 40, 0xff, Error::Invalid(Field::Exceptions)),
        (&registers, last, 4, Error::Invalid(Field::Exceptions)),
    ] {
        let mut damaged = bytes.clone();
        damaged[at] = byte;
        assert_eq!(DataSketchesHll::from_datasketches_bytes(&damaged), Err(error), "byte {at}");
    }
}
