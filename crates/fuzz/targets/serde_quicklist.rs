//! The serde form of a list.
#![no_main]

use quicklist::QuickList;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    redwork_fuzz::serde_form(bytes, QuickList::check_invariants, |list| {
        let (clone, len) = (list.clone(), list.len());
        list.insert(list.len() / 2, "a").unwrap();
        list.push_front("7").unwrap();
        list.retain(|item| item.len() != 2);
        assert_eq!(
            (clone.iter().fold(0, |count, _| count + 1), clone.check_invariants()),
            (len, Ok(()))
        );
    });
});
