//! What the allocator sees.

use bitmap::{Bitmap, BitmapRef, Op};
use proptest::prelude::*;

use crate::shapes::{offset, seeded, shape};

fn assert_reports_its_memory(build: impl FnOnce() -> Bitmap) {
    let mut bitmap = Bitmap::new();
    let memory = allocation_counter::measure(|| bitmap = build());
    assert_eq!(bitmap.heap_bytes() as i64, memory.bytes_current);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn heap_bytes_is_exact(shape in shape(), starts in prop::collection::vec(offset(), 8)) {
        let build = || {
            let (mut bitmap, _) = shape.build();
            for (&start, round) in starts.iter().zip(0..) {
                (0..100).for_each(|step| _ = bitmap.toggle(start + step * round));
                bitmap.clear_range(start / 2..start / 2 + round * 500);
            }
            bitmap
        };
        assert_reports_its_memory(build);
        let original = build();
        assert_reports_its_memory(|| original.clone());
        assert_reports_its_memory(|| !&original);
    }
}

#[test]
fn clearing_bits_gives_sparse_memory_back() {
    let offsets = || (0..20_000).map(|id| id * 1001);
    let mut bitmap: Bitmap = offsets().collect();
    offsets().skip(1).for_each(|offset| _ = bitmap.set(offset.into(), false));
    assert!(bitmap.heap_bytes() < 256, "{}", bitmap.heap_bytes());
}

#[test]
fn scattered_writes_keep_every_page_and_waste_little() {
    let offsets = crate::naive::numbers(5, 12_000, 1 << 24);
    let mut bitmap = Bitmap::new();
    for batch in offsets.chunks(1000) {
        batch.iter().for_each(|&offset| _ = bitmap.set(offset.into(), true));
        assert_eq!(bitmap.check_invariants(), Ok(()));
    }
    let packed: Bitmap = offsets.into_iter().collect();
    assert_eq!(bitmap, packed);
    assert!(bitmap.heap_bytes() < 2 * packed.heap_bytes(), "{}", bitmap.heap_bytes());
}

#[test]
fn reading_borrowed_bytes_allocates_nothing() {
    let days = [[0x3c; 5000]; 7];
    let memory = allocation_counter::measure(|| {
        assert_eq!(Bitmap::combine_count(Op::And, &days), 20_000);
        assert_eq!(BitmapRef::new(&days[0]).ones().nth(100), Some(202));
    });
    assert_eq!(memory.count_total, 0);
}

#[test]
fn a_bitmap_is_small_and_can_cross_threads() {
    fn size<T: Send + Sync>() -> usize {
        size_of::<T>()
    }
    assert!(size::<Bitmap>() <= 32 && size::<BitmapRef<'_>>() <= 32);
}
