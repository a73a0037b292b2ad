//! `DUMP` payloads, with the checksum of zero that is always accepted.
#![no_main]

use kv::{Config, Value};
use rdb::Dialect;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for dialect in [Dialect::redis(8, 8), Dialect::valkey(9, 0)].map(Option::unwrap) {
        let version = dialect.newest();
        let payload = [bytes, &version.number().to_le_bytes(), &[0; 8]].concat();
        let Ok(value) = rdb::restore(&payload, &Config::default()) else { continue };
        redwork_fuzz::check_value(value.get());
        let again = |value: &Value| {
            rdb::restore(&rdb::dump_lossy(value.get(), dialect).unwrap(), &Config::default())
                .unwrap()
        };
        // The first pass may change what the version cannot hold, such as a deadline past the year 10889.
        let settled = again(&value);
        assert_eq!(again(&settled), settled);
    }
});
