//! Tests of the public API.

mod collect;
mod exchange;
mod fields;
mod forms;
mod kernels;
mod limits;
mod memory;
mod model;
mod naive;
mod portable;
mod rank;
#[cfg(feature = "roaring")]
mod roaring;
#[cfg(feature = "serde")]
mod serde;
mod sets;
mod shapes;
mod vocabulary;

#[test]
fn a_range_of_the_very_last_offset_is_refused() {
    let refused = Err(bitmap::Error::OffsetTooLarge(u64::MAX));
    assert_eq!(bitmap::Bitmap::new().set_range(u64::MAX..=u64::MAX), refused);
}
