//! A snapshot: its header and frames, and the records inside a frame.
#![no_main]

use redwork_fuzz::{file_start, load_folder, snapshot_of};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let log = file_start(b'L', 2);
    load_folder(bytes, &log);
    load_folder(&snapshot_of(1, &[bytes]), &log);
    // The first byte says where a frame ends, which in format 2 may be inside a value.
    if let Some((&at, records)) = bytes.split_first() {
        let (first, second) = records.split_at(records.len().min(at.into()));
        load_folder(&snapshot_of(2, &[first, second]), &log);
    }
});
