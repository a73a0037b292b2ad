//! Compact bytes, which every later release must read.

use hll::{
    DataSketchesHll, DenseForm, Error, Estimator, ExaLogLog, Field, HyperLogLog, KeyedHash,
    RedisSketch,
};
use proptest::prelude::*;

use crate::support::*;

const KEY: KeyedHash = KeyedHash::new([1; 16]);

fn apache(bits: u8, items: i64) -> DataSketchesHll {
    let mut sketch = DataSketchesHll::with_precision(precision(bits));
    (0..items).for_each(|item| _ = sketch.insert_i64(item));
    sketch
}

/// `bytes` after an edit, with the checksum made right again.
fn resealed(bytes: &[u8], edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = bytes[..bytes.len() - 4].to_vec();
    edit(&mut bytes);
    bytes.extend((RedisSketch::hash_item(&bytes) as u32).to_le_bytes());
    bytes
}

#[test]
fn the_golden_file_reads_and_is_what_is_written() {
    let mut lines = include_str!("golden/compact-1.txt").lines();
    macro_rules! check {
        ($name:expr, $sketch:expr, $read:expr) => {{
            let (sketch, (name, hex)) = ($sketch, lines.next().unwrap().split_once(": ").unwrap());
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
            let golden = Vec::from_iter((0..hex.len()).step_by(2).map(byte));
            assert_eq!((name, &golden), (&*$name, &sketch.to_compact_bytes()));
            let read = $read(&golden).unwrap();
            assert_eq!(
                (read.estimate(), read.estimator()),
                (sketch.estimate(), sketch.estimator())
            );
            assert_eq!(read, sketch);
        }};
    }
    for items in [0, 7, 3000] {
        for form in FORMS {
            let sketch = filled(config(6, form), hashes(1).take(items));
            check!(format!("{form:?} of {items}"), sketch, HyperLogLog::from_compact_bytes);
        }
        let settings = config(6, DenseForm::Bits6).with_estimator(Estimator::Martingale);
        let mut keyed = HyperLogLog::with_config_and_hasher(settings.with_sparse_limit(8), KEY);
        keyed.extend((0..items).map(|item| item.to_string()));
        let read = |bytes| HyperLogLog::from_compact_bytes_with_hasher(bytes, KEY);
        check!(format!("keyed martingale of {items}"), keyed, read);

        let sketch = exa(4, hashes(1).take(items));
        let merged = sketch.fold(precision(4)).unwrap();
        check!(format!("ExaLogLog of {items}"), sketch, ExaLogLog::from_compact_bytes);
        check!(format!("merged ExaLogLog of {items}"), merged, ExaLogLog::from_compact_bytes);
        let sketch = apache(6, items as i64);
        check!(format!("DataSketches of {items}"), sketch, DataSketchesHll::from_compact_bytes);
    }
    assert_eq!(lines.next(), None);
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_hyperloglog_comes_back_whole(config in any_config(), merged: bool, hashes in any_hashes()) {
        let mut sketch = filled(config, hashes);
        if merged {
            sketch.drop_martingale();
        }
        let copy = HyperLogLog::from_compact_bytes(&sketch.to_compact_bytes()).unwrap();
        prop_assert_eq!(copy.check_invariants(), Ok(()));
        let state = |it: &HyperLogLog| (it.config(), it.encoding(), it.estimator(), it.estimate());
        prop_assert_eq!((state(&copy), &copy), (state(&sketch), &sketch));
    }

    #[test]
    fn an_exaloglog_comes_back_whole(bits in 4u8..=8, merged: bool, hashes in any_exa_hashes()) {
        let mut sketch = exa(bits, hashes);
        if merged {
            sketch.drop_martingale();
        }
        let copy = ExaLogLog::from_compact_bytes(&sketch.to_compact_bytes()).unwrap();
        prop_assert_eq!(copy.check_invariants(), Ok(()));
        let state = |it: &ExaLogLog| (it.encoding(), it.estimator(), it.estimate());
        prop_assert_eq!((state(&copy), &copy), (state(&sketch), &sketch));
    }

    #[test]
    fn any_body_is_refused_or_sound(
        header in (0u8..5, 4u8..8, 0u8..32),
        body in proptest::collection::vec(any::<u8>(), 0..40),
    ) {
        let (kind, bits, flags) = header;
        let bytes = resealed(&[1, kind << 5 | bits, flags & !2, 0, 0, 0, 0], |it| it.extend(body));
        let checks = [
            HyperLogLog::from_compact_bytes(&bytes).map(|it| it.check_invariants()),
            ExaLogLog::from_compact_bytes(&bytes).map(|it| it.check_invariants()),
            DataSketchesHll::from_compact_bytes(&bytes).map(|it| it.check_invariants()),
        ];
        prop_assert!(checks.iter().flatten().all(Result::is_ok), "{:?}", checks);
    }
}

#[test]
fn sketches_take_little_more_than_their_entropy() {
    let size = |form, items| {
        let sketch = filled(config(14, form), hashes(1).take(items));
        let bytes = sketch.to_compact_bytes();
        assert_eq!(HyperLogLog::from_compact_bytes(&bytes), Ok(sketch));
        bytes.len()
    };
    assert!(size(DenseForm::Bits6, 1) <= 10 && size(DenseForm::Bits6, 1000) < 950);
    assert!(size(DenseForm::Bits6, 200_000) < 5900 && size(DenseForm::Ultra, 200_000) < 8300);

    let merged = exa(11, hashes(1).take(200_000)).fold(precision(11)).unwrap();
    let bytes = merged.to_compact_bytes();
    assert!(8.0 * bytes.len() as f64 * merged.standard_error().powi(2) < 2.3);
    assert_eq!(ExaLogLog::from_compact_bytes(&bytes), Ok(merged));
}

#[test]
fn the_longest_lists_come_back() {
    let hashes = (0..65_535).map(|index| index | 1 << (18 + index % 32));
    let sketch = filled(config(18, DenseForm::Bits6).with_sparse_limit(usize::MAX), hashes);
    assert_eq!(sketch.encoding(), hll::Encoding::Sparse);
    assert_eq!(HyperLogLog::from_compact_bytes(&sketch.to_compact_bytes()), Ok(sketch));
}

#[test]
fn every_flipped_bit_and_every_cut_is_an_error() {
    for bytes in [5, 500].map(|items| exa(4, hashes(1).take(items)).to_compact_bytes()) {
        for bit in 8..8 * bytes.len() {
            let mut damaged = bytes.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(ExaLogLog::from_compact_bytes(&damaged), Err(Error::ChecksumMismatch));
        }
        for len in 0..bytes.len() {
            let error = if len < 7 { Error::Truncated } else { Error::ChecksumMismatch };
            assert_eq!(ExaLogLog::from_compact_bytes(&bytes[..len]), Err(error));
        }
    }
}

#[test]
fn the_error_says_what_else_the_bytes_are() {
    let bytes = exa(4, hashes(1).take(500)).to_compact_bytes();
    assert_eq!(HyperLogLog::from_compact_bytes(&bytes), Err(Error::WrongKind));
    assert_eq!(DataSketchesHll::from_compact_bytes(&bytes), Err(Error::WrongKind));
    assert_eq!(
        HyperLogLog::from_compact_bytes(&apache(6, 3).to_compact_bytes()),
        Err(Error::WrongKind)
    );
    assert_eq!(ExaLogLog::from_compact_bytes_with_hasher(&bytes, KEY), Err(Error::HasherMismatch));
    let keyed = HyperLogLog::with_hasher(KEY).to_compact_bytes();
    assert_eq!(HyperLogLog::from_compact_bytes(&keyed), Err(Error::HasherMismatch));

    let error = |edit: fn(&mut Vec<u8>)| {
        ExaLogLog::from_compact_bytes(&resealed(&bytes, edit)).unwrap_err()
    };
    assert_eq!(error(|it| it[0] = 2), Error::UnknownVersion(2));
    assert_eq!(error(|it| it[1] += 15), Error::PrecisionOutOfRange(19));
    assert_eq!(error(|it| it[2] |= 32), Error::Invalid(Field::Settings));
    assert_eq!(error(|it| it[3..11].fill(0xff)), Error::Invalid(Field::Martingale));
    assert_eq!(error(|it| it.extend([1; 20])), Error::TrailingBytes);
}
