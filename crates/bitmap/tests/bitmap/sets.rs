//! Bitmaps as sets: comparisons, and operations on many pages.

use std::collections::BTreeSet;

use bitmap::{Bitmap, Config, Encoding, Error, MAX_OFFSET, Op, PortableRef};
use proptest::prelude::*;

use crate::naive::{self, numbers};
use crate::shapes::{PAGE_BITS, seeded, shape};

/// A sparse bitmap of 64 pages. A page is full where `full` has a bit, and else has two ones where
/// `spotted` has one.
fn patterned(full: u64, spotted: u64, spot: u64) -> Bitmap {
    let mut bitmap = Bitmap::with_config(Config::pinned(Encoding::Sparse));
    for page in 0..64 {
        let base = page * PAGE_BITS;
        if full >> page & 1 == 1 {
            bitmap.set_range(base..base + PAGE_BITS).unwrap();
        } else if spotted >> page & 1 == 1 {
            [0, spot].into_iter().for_each(|at| _ = bitmap.set(base + at, true));
        }
    }
    bitmap.grow(64 * 8192).unwrap();
    bitmap
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn comparisons_match_plain_bytes(a in shape(), b in shape()) {
        let (a, b) = (a.build().0, b.build().0);
        let saved = a.to_portable_bytes()?;
        let (both, either, rest) = (&a & &b, &a | &b, &b - &a);
        for a in [a.view(), PortableRef::new(&saved)?.view()] {
            for b in [&b, &both, &either, &rest] {
                let (x, y) = (a.bytes(..), b.bytes(..));
                let is_zero = |op| Bitmap::combine_count(op, [&*x, &*y]) == 0;
                assert_eq!(a.is_subset(b), is_zero(Op::Diff));
                assert_eq!(a.is_superset(b), is_zero(Op::Diff1));
                assert_eq!(a.is_disjoint(b), is_zero(Op::And));
                assert_eq!((a.same_ones(b), b.same_ones(a)), (is_zero(Op::Xor), is_zero(Op::Xor)));
            }
        }
    }

    #[test]
    fn stretches_of_full_pages_combine_however_they_overlap(
        patterns in prop::collection::vec(any::<[u64; 3]>(), 2..7),
        is_pair: bool,
    ) {
        let patterns = &patterns[..if is_pair { 2 } else { patterns.len() }];
        let build = |&[a, b, c]: &[u64; 3]| patterned(if is_pair { a | b } else { a & b }, c, c % 3 + 2);
        let inputs: Vec<_> = patterns.iter().map(build).collect();
        // The first byte of a page, and any other, say all about it.
        let digest = |bitmap: &Bitmap| -> Vec<u8> {
            (0..64).flat_map(|page| bitmap.bytes(page * 8192..page * 8192 + 2).into_owned()).collect()
        };
        let digests: Vec<_> = inputs.iter().map(digest).collect();
        for &op in Op::ALL {
            let expected = naive::combine(op, &digests.iter().map(Vec::as_slice).collect::<Vec<_>>());
            let ones = expected.chunks(2).map(|page| naive::count(&page[..1]) + naive::count(&page[1..]) * 8191).sum();
            let result = Bitmap::combine(op, &inputs);
            assert_eq!((result.check_invariants(), digest(&result)), (Ok(()), expected), "{op:?}");
            assert_eq!((result.count_ones(), Bitmap::combine_count(op, &inputs)), (ones, ones));
            assert_eq!(result.is_subset(&inputs[0]), (&result - &inputs[0]).count_ones() == 0);
        }
    }
}

#[test]
fn sets_of_very_different_sizes_combine_over_many_pages() {
    let sizes = [(1, 1 << 32), (40, 1 << 24), (900, 1 << 32), (3000, 1 << 17), (6000, 1 << 24)];
    let sets = sizes.map(|(len, bound)| BTreeSet::from_iter(numbers(bound, len, bound)));
    let bitmaps = sets.each_ref().map(|set| set.iter().copied().collect::<Bitmap>());
    let assert_is = |bitmap: Bitmap, set: BTreeSet<u32>| {
        assert_eq!(bitmap.check_invariants(), Ok(()));
        assert!(bitmap.ones().eq(set.into_iter().map(u64::from)));
    };
    for (x, a) in sets.iter().zip(&bitmaps) {
        for (y, b) in sets.iter().zip(&bitmaps) {
            for (op, set) in
                [(Op::And, x & y), (Op::Or, x | y), (Op::Xor, x ^ y), (Op::Diff, x - y)]
            {
                assert_eq!(Bitmap::combine_count(op, [a, b]), set.len() as u64);
                let mut in_place = a.clone();
                in_place.combine_in_place(op, [b]);
                assert_is(in_place, set.clone());
                assert_is(Bitmap::combine(op, [a, b]), set);
            }
        }
    }
    assert_is(Bitmap::combine(Op::Or, &bitmaps), sets.iter().flatten().copied().collect());
}

#[test]
fn a_wide_union_is_sound_where_its_page_changes_from_runs_to_bytes() {
    for holes in [1022, 1023, 1024, 1025] {
        let page = (0..1 << 16).filter(|one| one % 2 == 0 || one / 2 >= holes);
        let input: Bitmap = page.chain([1 << 24]).collect();
        let union = Bitmap::combine(Op::Or, [&input; 5]);
        assert_eq!((union.check_invariants(), &union), (Ok(()), &input));
    }
}

#[test]
fn a_shift_keeps_a_huge_range_small_and_respects_the_limit() {
    let mut bitmap = Bitmap::new();
    bitmap.set_range(5..4_000_000_000).unwrap();
    bitmap.shift_right(77).unwrap();
    bitmap.shift_left(3);
    assert_eq!((bitmap.find(true, ..), bitmap.count_ones()), (Some(79), 3_999_999_995));
    assert!(bitmap.heap_bytes() < 256);

    let (before, room) = (bitmap.clone(), MAX_OFFSET - 4_000_000_073);
    assert_eq!(bitmap.shift_right(room + 1), Err(Error::OffsetTooLarge(MAX_OFFSET + 1)));
    assert_eq!(bitmap.shift_right(u64::MAX), Err(Error::OffsetTooLarge(u64::MAX)));
    assert_eq!(bitmap, before);
    bitmap.shift_right(room).unwrap();
    assert_eq!(bitmap.rfind(true, ..), Some(MAX_OFFSET));
    for mut bitmap in [bitmap, Bitmap::from(b"text")] {
        bitmap.shift_left(u64::MAX);
        assert_eq!((bitmap.shift_right(u64::MAX), bitmap.count_ones()), (Ok(()), 0));
    }
}
