//! The rank index.

use bitmap::{Bitmap, BitmapRef, PortableRef};
use proptest::prelude::*;

use crate::naive::{noise, numbers};
use crate::shapes::{seeded, shape};

/// Checks about `probes` ones, the offsets round each, both ends, and the index's share of `size`.
fn check(bitmap: BitmapRef<'_>, size: usize, probes: usize) {
    let mut index = None;
    let memory = allocation_counter::measure(|| index = Some(bitmap.rank_index()));
    let (index, ones) = (index.unwrap(), bitmap.ones().collect::<Vec<_>>());
    assert_eq!(index.heap_bytes() as i64, memory.bytes_current);
    assert!(index.heap_bytes() * 20 <= size, "{} of {size}", index.heap_bytes());

    let count = ones.len() as u64;
    let spread = (0..ones.len()).step_by(ones.len() / probes + 1);
    for rank in spread.chain(ones.len().checked_sub(1)) {
        let one = ones[rank];
        assert_eq!(index.select(rank as u64), Some(one));
        for offset in [one.saturating_sub(700), one, one + 1, one + 77] {
            assert_eq!(index.rank(offset), ones.partition_point(|&one| one < offset) as u64);
        }
    }
    assert_eq!([bitmap.len(), u64::MAX].map(|end| index.rank(end)), [count; 2]);
    assert_eq!(
        (index.select(count), index.select(u64::MAX), index.count_ones()),
        (None, None, count)
    );
}

fn check_owned_and_portable(bitmap: &Bitmap, probes: usize) {
    check(bitmap.view(), bitmap.heap_bytes(), probes);
    let saved = bitmap.to_portable_bytes().unwrap();
    check(PortableRef::new(&saved).unwrap().view(), saved.len(), probes);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn it_answers_for_every_form_and_layout(shape in shape(), toggles in prop::collection::vec(0..200_000_u64, 0..4)) {
        let (mut bitmap, _) = shape.build();
        // Writes move pages out of order in the buffer.
        toggles.into_iter().for_each(|offset| _ = bitmap.toggle(offset));
        check_owned_and_portable(&bitmap, 150);
    }
}

#[test]
fn it_answers_at_every_alignment() {
    for buffer in [noise(1, 4300), vec![0xff; 4300]] {
        for start in 0..64 {
            let bytes = &buffer[start..start + 4095 + start % 3 * 33];
            check(bytes.into(), bytes.len(), 80);
        }
    }
}

#[test]
fn it_answers_where_the_ones_are_uneven() {
    let mut bytes = [vec![0; 70_000], vec![0xff; 20_000], vec![0; 300_000], noise(2, 999)].concat();
    [9, 30_000, 200_000, 389_000].into_iter().for_each(|index| bytes[index] = 0x11);
    check(BitmapRef::new(&bytes), bytes.len(), 3000);
    check(BitmapRef::new(&bytes[..70_000]), 70_000, 10);
    check(BitmapRef::new(&bytes[100_000..190_000]), 90_000, 10);
    let index = BitmapRef::new(&bytes).rank_index();
    assert_eq!(index.select(160_004), Some(200_000 * 8 + 3));
}

#[test]
fn it_answers_over_many_pages() {
    for (len, bound) in [(5000, 1 << 32), (20_000, 1 << 25)] {
        check_owned_and_portable(&numbers(3, len, bound).into_iter().collect(), 500);
    }
    let nearly_all = !Bitmap::from_iter([5, u32::MAX]);
    let index = nearly_all.rank_index();
    assert_eq!((index.rank(1 << 31), index.select(3 << 30)), ((1 << 31) - 1, Some((3 << 30) + 1)));
}
