//! Roaring's portable format.
#![no_main]

use bitmap::{Bitmap, Op, PortableRef};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok((set, rest)) = PortableRef::from_prefix(bytes) else {
        return assert!(Bitmap::from_portable_bytes(bytes).is_err());
    };
    let copy = Bitmap::from_portable_bytes(&bytes[..bytes.len() - rest.len()]).unwrap();
    copy.check_invariants().unwrap();
    assert_eq!(copy.view(), set.view());
    assert_eq!(Bitmap::from_portable_bytes(&set.to_portable_bytes().unwrap()).unwrap(), copy);

    // A few bytes can stand for millions of ones, so only the first are looked at.
    let index = set.rank_index();
    for (rank, one) in (0..300).zip(set.ones()) {
        assert!(set.get(one) && index.rank(one) == rank && index.select(rank) == Some(one));
    }

    // What follows the set is the other input: a second set, or else the first one moved.
    let mut moved = copy.clone();
    moved.shift_left(rest.len() as u64 * 1021 + 1);
    moved.check_invariants().unwrap();
    let other = PortableRef::from_prefix(rest).map_or(moved.view(), |(other, _)| other.view());
    for op in [Op::And, Op::Or, Op::Xor, Op::Diff] {
        let result = Bitmap::combine(op, [set.view(), other]);
        result.check_invariants().unwrap();
        assert_eq!(result.count_ones(), Bitmap::combine_count(op, [copy.view(), other]));
    }
});
