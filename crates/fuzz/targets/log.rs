//! A log: its frames, and the records inside a frame.
#![no_main]

use redwork_fuzz::{file_start, load_folder, push_frame, snapshot_of};

/// The flag of a frame whose commit continues.
const CONTINUES: u64 = 1 << 63;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let snapshot = snapshot_of(2, &[]);
    for format in [1, 2] {
        load_folder(&snapshot, &[&file_start(b'L', format), bytes].concat());
    }
    let mut log = file_start(b'L', 2);
    [CONTINUES, 0].into_iter().for_each(|flags| push_frame(&mut log, flags, bytes));
    load_folder(&snapshot, &log);
});
