//! The saved form.

use bitmap::{Bitmap, Config, Encoding};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::shapes::{PAGE_BITS, seeded, shape};

const JSON: &str = include_str!("golden/bitmaps.json");
const POSTCARD: &[u8] = include_bytes!("golden/bitmaps.postcard");
const PACKED: &[u8] = include_bytes!("golden/packed.postcard");

#[test]
fn the_golden_files_load_and_are_written_again() {
    let mut sparse = Bitmap::from_iter([3, 7, 12, u32::MAX]);
    sparse.set_range(PAGE_BITS + 100..5 * PAGE_BITS).unwrap();
    sparse.set_config(Config::pinned(Encoding::Sparse));
    let bitmaps = vec![Bitmap::from(b"hi"), sparse];

    assert_eq!(serde_json::from_str::<Vec<Bitmap>>(JSON).unwrap(), bitmaps);
    assert_eq!(postcard::from_bytes::<Vec<Bitmap>>(POSTCARD).unwrap(), bitmaps);
    assert_eq!(json!(bitmaps), serde_json::from_str::<Value>(JSON).unwrap());
    assert_eq!(postcard::from_bytes::<Vec<Bitmap>>(PACKED).unwrap(), bitmaps);
    assert_eq!(postcard::to_allocvec(&bitmaps).unwrap(), PACKED);
}

#[test]
fn the_golden_settings_load_and_are_written_again() {
    let config = Config::new().with_pinned_encoding(Some(Encoding::Sparse));
    let (text, bytes) =
        (include_str!("golden/config.json"), include_bytes!("golden/config.postcard"));
    assert_eq!(serde_json::to_string(&config).unwrap(), text.trim_end());
    assert_eq!(postcard::to_allocvec(&config).unwrap(), bytes);
    assert_eq!(
        [serde_json::from_str::<Config>(text).unwrap(), postcard::from_bytes(bytes).unwrap()],
        [config; 2]
    );
}

#[test]
fn a_page_of_bytes_loads_from_both_binary_forms() {
    let expected = Bitmap::from(vec![0x55; 8192]);
    // The variant, pinned, a length of 8,192; then one page of bytes, at page 0.
    let listed = [&[1, 1, 0x80, 0x40, 1, 0, 2, 0x80, 0x40][..], &[0x55; 8192]].concat();
    let packed = [&[2, 1, 0x80, 0x40, 0x82, 0x40, 3, 0][..], &[0x55; 8192]].concat();
    for saved in [&listed, &packed] {
        let loaded: Bitmap = postcard::from_bytes(saved).unwrap();
        assert_eq!(loaded, expected);
        assert_eq!(&postcard::to_allocvec(&loaded).unwrap(), &packed);
    }
}

#[test]
fn the_binary_form_is_no_larger_than_roarings() {
    for stride in [1, 3, 40, 5000, 70_000, 400_000] {
        let bitmap: Bitmap = (0..10_000).map(|index| (1 << 20) + index * stride).collect();
        let saved = postcard::to_allocvec(&bitmap).unwrap();
        assert!(saved.len() <= bitmap.to_portable_bytes().unwrap().len(), "{stride}");
    }
}

#[test]
fn a_damaged_value_is_refused_with_the_cause() {
    for (byte_len, pages, cause) in [
        (1_u64 << 30, json!([]), "cannot grow past"),
        (9000, json!([[0, {"Ones": [2, 2]}]]), "ones are out of order"),
        (9000, json!([[0, {"Runs": [[5, 4]]}]]), "ends before it starts"),
        (9000, json!([[0, {"Runs": [[0, 4], [5, 6]]}]]), "runs touch"),
        (9000, json!([[0, {"Bytes": [1]}]]), "not 8,192 bytes"),
        (9000, json!([[1, {"Ones": [0]}], [0, {"Ones": [0]}]]), "pages overlap"),
        (9000, json!([[0, {"Full": 2}]]), "ones past the end"),
        (9000, json!([[u32::MAX, {"Full": u32::MAX}]]), "pages past the end"),
    ] {
        let saved = json!({"Sparse": {"pinned": false, "byte_len": byte_len, "pages": pages}});
        let error = serde_json::from_value::<Bitmap>(saved).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn any_changed_byte_gives_an_error_or_a_sound_bitmap() {
    for saved in [POSTCARD, PACKED] {
        for (index, byte) in (0..saved.len()).flat_map(|i| (0..=255).map(move |byte| (i, byte))) {
            let mut damaged = saved.to_vec();
            damaged[index] = byte;
            for bitmap in postcard::from_bytes::<Vec<Bitmap>>(&damaged).unwrap_or_default() {
                assert_eq!(bitmap.check_invariants(), Ok(()));
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn contents_form_and_settings_round_trip(shape in shape()) {
        let (bitmap, _) = shape.build();
        let from_postcard: Bitmap = postcard::from_bytes(&postcard::to_allocvec(&bitmap)?)?;
        let from_json: Bitmap = serde_json::from_str(&serde_json::to_string(&bitmap)?)?;
        for loaded in [from_postcard, from_json] {
            assert_eq!((loaded.encoding(), loaded.config()), (bitmap.encoding(), bitmap.config()));
            assert_eq!(loaded, bitmap);
        }
    }
}
