//! When a bitmap is dense and when it is sparse.

use bitmap::Encoding::{Dense, Sparse};
use bitmap::{Bitmap, Config, MAX_BYTES, MAX_OFFSET, Op};

#[test]
fn a_bit_at_the_last_offset_costs_bytes() {
    let mut bitmap = Bitmap::from(b"a");
    let memory = allocation_counter::measure(|| _ = bitmap.set(MAX_OFFSET, true));
    assert!(memory.bytes_max < 512, "{memory:?}");
    assert!(bitmap.ones().eq([1, 2, 7, MAX_OFFSET]));
}

#[test]
fn operations_on_sparse_bitmaps_never_expand_them() {
    let far = Bitmap::from_iter([5, 1 << 20, u32::MAX]);
    let half = !Bitmap::from_iter([6, 1 << 31]);
    let text = Bitmap::from(b"some text");
    let memory = allocation_counter::measure(|| {
        assert_eq!((!&far).count_ones(), (1 << 32) - 3);
        assert_eq!(!!&far, far);
        assert_eq!((&far | &half).find(false, 7..), Some(1 << 31));
        for &op in Op::ALL {
            let result = Bitmap::combine(op, [&far, &half, &text]);
            assert_eq!(result.byte_len(), MAX_BYTES);
            assert!(result.heap_bytes() < 1024, "{op:?}");
        }
    });
    assert!(memory.bytes_max < 64 * 1024, "{memory:?}");
}

#[test]
fn a_huge_range_costs_bytes() {
    let mut bitmap = Bitmap::new();
    bitmap.set_range(3..=MAX_OFFSET).unwrap();
    bitmap.clear_range(1_000_000..3_000_000_000);
    bitmap.set(3_500_000_000, false).unwrap();
    assert_eq!(bitmap.select(999_997), Some(3_000_000_000));
    assert!(bitmap.heap_bytes() < 1024);
}

#[test]
fn text_stays_dense_however_it_grows() {
    let mut text = Bitmap::new();
    for _ in 0..5000 {
        text.append_bytes(b"        ").unwrap();
        assert_eq!(text.encoding(), Dense);
    }
    assert!(text.heap_bytes() <= text.byte_len() * 5 / 4);
    text.shrink_to_fit();
    assert_eq!((text.encoding(), text.heap_bytes()), (Dense, 40_000));
}

#[test]
fn distant_ascending_offsets_become_sparse() {
    let mut bitmap = Bitmap::new();
    bitmap.extend((0..10_000).map(|id| id * 500));
    assert_eq!(bitmap.encoding(), Sparse);
    assert!(bitmap.heap_bytes() < bitmap.byte_len() / 16);
}

#[test]
fn long_runs_become_sparse() {
    let bitmap: Bitmap = (0..200_000).filter(|id| id % 5000 != 0).collect();
    assert!(bitmap.heap_bytes() < 512, "{}", bitmap.heap_bytes());
}

#[test]
fn a_bitmap_that_fills_up_turns_dense_once() {
    let mut bitmap = Bitmap::from_iter([199_999]);
    let mut forms = vec![bitmap.encoding()];
    for bit in [true, false, true] {
        for step in 0..14_000 {
            bitmap.set(step * 7919 % 100_000 * 2, bit).unwrap();
            forms.push(bitmap.encoding());
        }
    }
    forms.dedup();
    assert_eq!(forms, [Sparse, Dense]);
}

#[test]
fn shrinking_compresses_bytes_that_are_mostly_zero() {
    let mut bitmap = Bitmap::zeroed(1 << 20).unwrap();
    bitmap.set(77, true).unwrap();
    assert_eq!(bitmap.encoding(), Dense);
    bitmap.shrink_to_fit();
    assert_eq!((bitmap.encoding(), bitmap.len(), bitmap.select(0)), (Sparse, 1 << 20, Some(77)));
}

#[test]
fn a_pinned_form_survives_growth_and_clearing() {
    for encoding in [Dense, Sparse] {
        let mut bitmap = Bitmap::with_config(Config::pinned(encoding));
        bitmap.append_bytes(b"text").unwrap();
        assert_eq!(bitmap.encoding(), encoding);
        bitmap.set(1 << 20, true).unwrap();
        bitmap.shrink_to_fit();
        assert_eq!(bitmap.encoding(), encoding);
        bitmap.clear();
        assert_eq!((bitmap.encoding(), bitmap.len()), (encoding, 0));
    }
}

#[test]
fn truncating_keeps_the_bytes_before_the_cut_in_either_form() {
    for gap in [3, 5000] {
        let mut bitmap = Bitmap::new();
        (0..300).for_each(|n| _ = bitmap.set(n * gap, true).unwrap());
        let bytes = bitmap.bytes(..).into_owned();
        for len in [usize::MAX, bytes.len() - 1, bytes.len() / 2, 1, 0] {
            bitmap.truncate(len);
            assert_eq!(bitmap.check_invariants(), Ok(()));
            assert_eq!(bitmap, Bitmap::from(&bytes[..len.min(bytes.len())]));
        }
        assert_eq!(bitmap.heap_bytes(), 0);
    }
}
