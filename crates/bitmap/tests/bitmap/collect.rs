//! Building from offsets, in any order.

use bitmap::Encoding::{Dense, Sparse};
use bitmap::{Bitmap, CollectBitmap, Config, Error};

use crate::naive::numbers;

fn assert_has(bitmap: &Bitmap, offsets: &[u32]) {
    let mut expected = offsets.to_vec();
    expected.sort_unstable();
    expected.dedup();
    assert_eq!(bitmap.check_invariants(), Ok(()));
    assert_eq!(bitmap.byte_len(), expected.last().map_or(0, |&last| last as usize / 8 + 1));
    assert!(bitmap.ones().eq(expected.into_iter().map(u64::from)));
}

#[test]
fn any_order_and_any_density_give_the_same_ones() {
    let sizes = [(0, 1), (1, 9), (31, 1 << 32), (40, 90), (3000, 1 << 32), (9000, 70_000)];
    for (len, bound) in sizes.into_iter().chain([(70_000, 1 << 20), (70_000, 1 << 27)]) {
        let mut offsets = numbers(len as u64, len, bound);
        assert_has(&offsets.iter().copied().collect(), &offsets);
        offsets[..len / 2].sort_unstable();
        assert_has(&offsets.iter().copied().collect(), &offsets);
        offsets.sort_unstable();
        assert_has(&offsets.iter().copied().collect(), &offsets);
    }
}

#[test]
fn ascending_offsets_reach_every_layout_and_both_ends() {
    let thick = (1 << 17..3 << 16).step_by(3);
    let offsets: Vec<_> =
        [0, 0].into_iter().chain(9..1 << 17).chain(thick).chain([u32::MAX; 2]).collect();
    let bitmap: Bitmap = offsets.iter().copied().collect();
    assert_has(&bitmap, &offsets);
    assert_eq!(bitmap.heap_bytes(), 32 + 4 * 16 + 8 + 8192 + 2);
}

#[test]
fn extending_keeps_the_old_ones_and_the_settings() {
    for config in [Config::new(), Config::pinned(Dense), Config::pinned(Sparse)] {
        let (mut bitmap, mut all) = (Bitmap::with_config(config), Vec::new());
        for (len, bound) in [(50, 400), (5, 900), (2000, 1 << 22), (40, 1000), (30_000, 1 << 18)] {
            let offsets = numbers(bound, len, bound);
            bitmap.extend(offsets.iter().copied());
            all.extend(offsets);
            assert_has(&bitmap, &all);
            assert_eq!(bitmap.config(), config);
        }
    }
}

#[test]
fn wide_offsets_are_collected_up_to_the_limit() {
    assert_has(&[7, u32::MAX.into(), 2].into_iter().collect_bitmap().unwrap(), &[2, 7, u32::MAX]);
    assert_eq!([7, 1 << 32].into_iter().collect_bitmap(), Err(Error::OffsetTooLarge(1 << 32)));
}
