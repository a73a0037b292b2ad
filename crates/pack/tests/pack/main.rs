//! The encodings against plain vectors and the standard library's parser.

use pack::{Item, Reader, Run, Value, parse_int, varint};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

fn any_magnitude() -> impl Strategy<Value = i64> {
    (any::<i64>(), 0..64).prop_map(|(number, shift)| number >> shift)
}

fn text() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        any_magnitude().prop_map(|number| number.to_string().into_bytes()),
        (any_magnitude(), 0..20usize, any::<u8>()).prop_map(|(number, at, byte)| {
            let mut digits = number.to_string().into_bytes();
            digits.insert(at.min(digits.len()), byte);
            digits
        }),
        vec(any::<u8>(), 0..200),
    ]
}

fn run_of(texts: &[Vec<u8>]) -> Run {
    texts.iter().map(|text| Value::new(text)).collect()
}

#[test]
fn only_canonical_decimals_are_integers() {
    for text in [
        "",
        "-",
        "007",
        "-0",
        "+1",
        " 1",
        "1 ",
        "1.0",
        "9223372036854775808",
        "-9223372036854775809",
    ] {
        assert_eq!(parse_int(text.as_bytes()), None, "{text:?}");
    }
    for number in [0, -1, 99_999_999, 100_000_000, i64::MAX, i64::MIN] {
        assert_eq!(parse_int(&Item::from_int(number)), Some(number));
    }
}

#[test]
fn integers_and_short_strings_are_compact() {
    let sizes = [
        (0, 1),
        (127, 1),
        (128, 2),
        (-4096, 2),
        (4095, 2),
        (4096, 3),
        (-32768, 3),
        (32768, 4),
        (i64::MIN, 9),
    ];
    for (number, len) in sizes {
        assert_eq!(Value::Int(number).encoded_len(), len, "{number}");
    }
    assert_eq!(Value::new(&[b'x'; 86]).encoded_len(), 87);
    assert_eq!(Value::new(&[b'x'; 87]).encoded_len(), 89);
    assert_eq!((size_of::<Item>(), size_of::<Run>()), (40, 2 * size_of::<usize>()));
}

#[test]
fn a_varint_past_64_bits_is_refused() {
    let mut bytes = [0xFF; 10];
    bytes[9] = 2;
    assert_eq!(varint::read(&mut &bytes[..]), None);
    bytes[9] = 1;
    assert_eq!(varint::read(&mut &bytes[..]), Some(u64::MAX));
}

#[test]
fn a_run_holds_exactly_the_bytes_it_reports() {
    let mut run = Run::new();
    let heap = allocation_counter::measure(|| {
        run.append(&[Value::new(b"field"), Value::Int(70_000), Value::new(b"other")]);
        run.splice(0..6, &[]);
    });
    assert_eq!((heap.bytes_current, run.heap_bytes()), (10, 10));
}

#[test]
fn a_splice_is_clamped_to_the_run() {
    let mut run = Run::from([Value::Int(1), Value::Int(2)]);
    run.splice(1..99, &[Value::Int(3)]);
    run.splice(std::ops::Range { start: 99, end: 0 }, &[Value::Int(0)]);
    assert_eq!(run, Run::from([0, 1, 3].map(Value::Int)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn parsing_agrees_with_printing(text in text()) {
        let parsed = str::from_utf8(&text).ok().and_then(|text| text.parse::<i64>().ok());
        prop_assert_eq!(parse_int(&text), parsed.filter(|number| number.to_string().as_bytes() == text));
    }

    #[test]
    fn a_value_is_written_only_where_it_fits(text in text(), room in 0..210usize) {
        let (value, mut out) = (Value::new(&text), vec![0; room]);
        let written = value.write(&mut out);
        prop_assert_eq!(written, Some(value.encoded_len()).filter(|&len| len <= room));
        prop_assert!(written.is_none_or(|len| Value::read(&mut &out[..len]) == Some(value)));
    }

    #[test]
    fn varints_round_trip(number in any_magnitude()) {
        let (mut pushed, mut written) = (Vec::new(), [0; varint::MAX_LEN]);
        varint::push(&mut pushed, varint::zigzag(number));
        let len = varint::write(&mut written, varint::zigzag(number)).unwrap();
        prop_assert_eq!(varint::write(&mut vec![0; len - 1], varint::zigzag(number)), None);
        prop_assert_eq!(&pushed, &written[..len]);
        prop_assert_eq!(len, varint::len(varint::zigzag(number)));
        prop_assert_eq!(varint::read(&mut &pushed[..]).map(varint::unzigzag), Some(number));
        prop_assert_eq!(varint::read(&mut &pushed[..len - 1]), None);
    }

    #[test]
    fn splicing_matches_a_vector(mut model in vec(text(), 0..12), new in vec(text(), 0..3), a in 0..12usize, b in 0..3usize) {
        let mut run = run_of(&model);
        let range = a.min(model.len())..(a + b).min(model.len());
        let offset = |index| run_of(&model[..index]).heap_bytes();
        run.splice(offset(range.start)..offset(range.end), &new.iter().map(|text| Value::new(text)).collect::<Vec<_>>());
        model.splice(range, new);
        prop_assert_eq!(run.iter().map(Value::to_item).collect::<Vec<_>>(), model.clone());
        prop_assert_eq!(run, run_of(&model));
    }

    #[test]
    fn records_are_found_by_their_first_value(records in vec([text(), text()], 1..12)) {
        let run = run_of(records.as_flattened());
        for key in records.as_flattened() {
            let mut reader = run.iter();
            let found = reader.seek(Value::new(key), 2).and_then(|_| reader.next());
            prop_assert_eq!(found, records.iter().find(|[k, _]| k == key).map(|[_, value]| Value::new(value)));
        }
    }

    #[test]
    fn skipping_and_reading_agree_on_damaged_bytes(bytes in vec(any::<u8>(), 0..100)) {
        let (mut reading, mut skipping) = (Reader::new(&bytes), Reader::new(&bytes));
        while reading.next().is_some() {
            prop_assert!(skipping.advance(1).is_some());
            prop_assert_eq!(reading.offset(), skipping.offset());
        }
        prop_assert!(skipping.advance(1).is_none());
    }
}
