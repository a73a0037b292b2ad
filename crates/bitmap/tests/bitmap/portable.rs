//! Portable bytes, whole and damaged.

use bitmap::{Bitmap, Error, Field, MAX_OFFSET, Overflow, PortableError, PortableRef};

fn halves(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// Keys 1 and 2, with the arrays [5, 9] and [7].
fn arrays() -> Vec<u8> {
    halves(&[12346, 0, 2, 0, 1, 1, 2, 0, 24, 0, 28, 0, 5, 9, 7])
}

/// Key 3, with a run container of so many `ones`.
fn runs(ones: u16, runs: &[u16]) -> Vec<u8> {
    [halves(&[12347, 0]), vec![1], halves(&[3, ones - 1, runs.len() as u16 / 2]), halves(runs)]
        .concat()
}

#[test]
fn the_bytes_are_those_of_the_specification() {
    let from_runs = (3 << 16) + 10..(3 << 16) + 20;
    for (bitmap, bytes) in [
        (Bitmap::new(), halves(&[12346, 0, 0, 0])),
        (Bitmap::from_iter([65_541, 65_545, 131_079]), arrays()),
        (from_runs.collect(), runs(10, &[10, 9])),
    ] {
        assert_eq!(bitmap.to_portable_bytes().as_ref(), Ok(&bytes));
        assert_eq!(Bitmap::from_portable_bytes(&bytes), Ok(bitmap));
    }
}

#[test]
fn runs_that_touch_are_read_and_joined() {
    let (touching, joined) = (runs(10, &[10, 3, 14, 5]), runs(10, &[10, 9]));
    let set = PortableRef::new(&touching).unwrap();
    assert_eq!(set.find(false, (3 << 16) + 10..), Some((3 << 16) + 20));
    for copy in
        [Bitmap::from(set), set & set, set | set, set | &Bitmap::new(), set - &Bitmap::new()]
    {
        assert_eq!(
            (copy.check_invariants(), copy.to_portable_bytes()),
            (Ok(()), Ok(joined.clone()))
        );
    }
}

#[test]
fn damage_is_refused_with_its_cause_and_allocates_nothing() {
    use PortableError::*;
    let changed = |at: usize, byte| {
        let mut bytes = arrays();
        bytes[at] = byte;
        bytes
    };
    let empty_bitset = [halves(&[12346, 0, 1, 0, 4, 4096, 16, 0]), vec![0; 8192]].concat();
    for (bytes, cause) in [
        (changed(2, 1), UnknownCookie(0x1_303a)),
        (changed(7, 0xff), TooManyContainers(0xff00_0002)),
        (halves(&[12346, 0, 0, 1]), Truncated),
        (halves(&[12347, u16::MAX]), Truncated),
        (changed(12, 1), KeyOutOfOrder(1)),
        (changed(20, 26), WrongOffset(2)),
        (changed(26, 5), ValuesOutOfOrder(1)),
        ([arrays(), vec![0; 3]].concat(), TrailingBytes(3)),
        (runs(10, &[10, 4, 14, 4]), ValuesOutOfOrder(3)),
        (runs(10, &[65_530, 9]), ValuesOutOfOrder(3)),
        (runs(11, &[10, 9]), WrongCardinality(3)),
        (runs(1, &[]), WrongCardinality(3)),
        (empty_bitset, WrongCardinality(4)),
    ] {
        let memory = allocation_counter::measure(|| {
            assert_eq!(Bitmap::from_portable_bytes(&bytes), Err(cause));
        });
        assert_eq!(memory.count_total, 0, "{cause}");
    }
}

#[test]
fn any_cut_is_refused_and_any_changed_byte_gives_an_error_or_a_sound_set() {
    let mixed = [1, 2, 70_000, 1 << 20].into_iter().chain(200_000..200_050).collect::<Bitmap>();
    for whole in [arrays(), runs(10, &[10, 3, 20, 5]), mixed.to_portable_bytes().unwrap()] {
        for index in 0..whole.len() {
            assert_eq!(PortableRef::new(&whole[..index]), Err(PortableError::Truncated));
            for byte in 0..=255 {
                let mut bytes = whole.clone();
                bytes[index] = byte;
                let Ok(set) = PortableRef::new(&bytes) else { continue };
                let copy = Bitmap::from(set);
                assert!(copy.check_invariants().is_ok() && copy.ones().eq(set));
            }
        }
    }
}

#[test]
fn bytes_are_read_where_they_lie_at_any_alignment() {
    let ones = || (0..60_000).step_by(7).chain([70_000, 70_002]).chain(200_000..210_000);
    let saved = ones().collect::<Bitmap>().to_portable_bytes().unwrap();
    for start in 0..9 {
        let buffer = [&vec![0xff; start][..], &saved].concat();
        let memory = allocation_counter::measure(|| {
            let set = PortableRef::new(&buffer[start..]).unwrap();
            assert!(set.ones().eq(ones().map(u64::from)));
            assert_eq!((set.get(70_002), set.rank(200_001)), (true, 8575));
            assert_eq!(Bitmap::combine_count(bitmap::Op::Or, [set, set]), 18_574);
        });
        assert_eq!(memory.count_total, 0);
    }
}

#[test]
fn a_one_that_the_format_cannot_hold_is_refused() {
    let mut bitmap = Bitmap::new();
    bitmap.set_field(Field::unsigned(2).unwrap(), MAX_OFFSET, 1, Overflow::Wrap).unwrap();
    assert_eq!(bitmap.to_portable_bytes(), Err(Error::OffsetTooLarge(1 << 32)));
}
