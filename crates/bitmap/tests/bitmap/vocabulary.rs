//! The methods and traits that a bitmap shares with std's collections.

use std::hash::{BuildHasher, RandomState};

use bitmap::{Bitmap, Config, Encoding, Field, MAX_OFFSET, Overflow, PortableRef};
use proptest::prelude::*;

use crate::naive;
use crate::shapes::{offset, seeded, shape};

#[test]
fn ones_past_the_last_offset_are_retained_and_drained() {
    let mut bitmap = Bitmap::new();
    bitmap.set_field(Field::unsigned(3).unwrap(), MAX_OFFSET, 7, Overflow::Fail).unwrap();
    bitmap.retain(|offset| offset != MAX_OFFSET + 1);
    assert!(bitmap.drain().eq([MAX_OFFSET, MAX_OFFSET + 2]));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn equal_bitmaps_hash_alike_in_any_form(shape in shape(), offset in offset()) {
        let ((mut bitmap, bytes), hasher) = (shape.build(), RandomState::new());
        let expected = hasher.hash_one(Bitmap::from(bytes));
        prop_assert_eq!(hasher.hash_one(&bitmap), expected);

        let file = bitmap.to_portable_bytes().unwrap();
        let mapped = PortableRef::new(&file).unwrap();
        prop_assert_eq!(hasher.hash_one(mapped), hasher.hash_one(Bitmap::from(&*mapped.bytes(..))));

        // Writes may leave a page in a larger layout than its smallest.
        bitmap.set_config(Config::pinned(Encoding::Sparse));
        bitmap.toggle(offset).unwrap();
        prop_assert_ne!(hasher.hash_one(&bitmap), expected);
        prop_assert_eq!(hasher.hash_one(&bitmap), hasher.hash_one(Bitmap::from(&*bitmap.bytes(..))));
    }

    #[test]
    fn retain_sees_each_one_in_order(shape in shape(), every in 1..4_u64, from in offset()) {
        let (mut bitmap, mut bytes) = shape.build();
        let (ones, mut seen) = (Vec::from_iter(&bitmap), Vec::new());
        let keep = |offset: u64| offset >= from && offset.is_multiple_of(every);
        bitmap.retain(|offset| {
            seen.push(offset);
            keep(offset)
        });
        ones.iter().for_each(|&offset| naive::set(&mut bytes, offset, keep(offset)));
        prop_assert_eq!(bitmap.check_invariants(), Ok(()));
        prop_assert!(seen == ones && bitmap.into_bytes() == bytes);
    }

    #[test]
    fn drain_yields_the_ones_from_either_end(shape in shape(), front in 0..400_usize, back in 0..400_usize) {
        let (mut bitmap, _) = shape.build();
        let (mut expected, config) = (Vec::from_iter(bitmap.iter()).into_iter(), bitmap.config());
        let mut drained = bitmap.drain();
        prop_assert!(bitmap.is_empty() && bitmap.config() == config);
        prop_assert_eq!(drained.nth(front), expected.nth(front));
        prop_assert_eq!(drained.nth_back(back), expected.nth_back(back));
        prop_assert_eq!(drained.clone().sum::<u64>(), expected.clone().sum::<u64>());
        prop_assert!(Vec::from_iter(drained) == expected.as_slice());
    }
}
