//! A snapshot: its header and frames, and the records inside a frame.
#![no_main]

use redwork_fuzz::{file_start, load_folder, snapshot_of};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    load_folder(bytes, &file_start(b'L', 2));
    load_folder(&snapshot_of(bytes), &file_start(b'L', 2));
});
