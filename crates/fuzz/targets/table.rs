//! The files that `redwork compare` reads.
#![no_main]

use lab::{Data, Events, Header, Ids, Items, Reading, Scores};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let headed = Reading::new().with_header(Header::Present);
    for reading in [Reading::new(), Reading::new().with_column("user"), headed] {
        let lens = [
            Ids::read(bytes, &reading).map(|data| data.len()),
            Items::read(bytes, &reading).map(|data| data.len()),
            Scores::read(bytes, &reading).map(|data| data.len()),
            Events::read(bytes, &reading).map(|data| data.len()),
        ];
        assert!(lens.iter().flatten().all(|len| (1..=bytes.len()).contains(len)));
    }
});
