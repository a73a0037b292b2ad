//! Streams whose counters contradict their entries.

use kv::stream_log::{Counters, Id};
use rdb::{Import, Repair, Version};

use crate::support::*;

/// The entry 5-0, then the given counters. Each ID is given by its milliseconds.
fn one_entry(len: u8, last_id: u8, max_deleted_id: u8, entries_added: u8) -> Vec<u8> {
    let base = string(&(5_u128 << 64).to_be_bytes());
    let block = listpack(&["1", "0", "1", "a", "0", "2", "0", "0", "b", "4"]);
    let counters = [len, last_id, 0, 5, 0, max_deleted_id, 0, entries_added];
    [&[1][..], &base, &block, &counters, &[0]].concat()
}

fn id(ms: u64) -> Id {
    Id::new(ms, 0)
}

#[test]
fn each_wrong_counter_is_corrected_and_reported() {
    let cases = [
        (one_entry(1, 7, 6, 3), 7, 3, None),
        (one_entry(3, 7, 6, 3), 7, 3, Some(Repair::Length { stored: 3, corrected: 1 })),
        (one_entry(0, 7, 6, 3), 7, 3, Some(Repair::Length { stored: 0, corrected: 1 })),
        (one_entry(1, 5, 6, 3), 6, 3, Some(Repair::LastId { stored: id(5), corrected: id(6) })),
        (one_entry(1, 4, 2, 3), 5, 3, Some(Repair::LastId { stored: id(4), corrected: id(5) })),
        (one_entry(1, 7, 6, 0), 7, 1, Some(Repair::EntriesAdded { stored: 0, corrected: 1 })),
    ];
    for (body, last_id, entries_added, repair) in cases {
        let file = file(Version::COMMON, &[b"\x15\x01s", &body, b"\x00\x04next\x00"]);
        let found = entry(&file, 0, "s");
        check_invariants(found.value.get()).unwrap();
        let Counters { last_id: last, entries_added: added, .. } = stream(&found.value).counters();
        assert_eq!((stream(&found.value).len(), last, added), (1, id(last_id), entries_added));

        let imported = Import::new().run(&file[..], &mut keyspace()).unwrap();
        let reported = imported.repaired.iter().map(|(name, repair)| (&*name.key, *repair));
        assert_eq!(Vec::from_iter(reported), Vec::from_iter(repair.map(|it| (&b"s"[..], it))));
    }
}

#[test]
fn a_stream_from_before_entries_were_counted_starts_from_its_true_length() {
    let file = file(Version::Redis(9), &[b"\x0f\x01s\x00\x02\x07\x00\x00"]);
    let found = entry(&file, 0, "s");
    assert_eq!(found.repairs, [Repair::Length { stored: 2, corrected: 0 }]);
    assert_eq!(stream(&found.value).counters().entries_added, 0);
}

#[test]
fn a_payload_is_refused_only_where_redis_refuses_it() {
    let value = restore(&[b"\x15", &one_entry(1, 4, 6, 0)]).unwrap();
    let expected = Counters { last_id: id(6), entries_added: 1, max_deleted_id: id(6) };
    assert_eq!(stream(&value).counters(), expected);
    assert!(restore(&[b"\x15", &one_entry(2, 7, 6, 3)]).is_err());
}
