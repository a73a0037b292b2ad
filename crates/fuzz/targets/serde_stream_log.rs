//! The serde form of a stream.
#![no_main]

use stream_log::{NewId, RefPolicy, Stream, Trim};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    redwork_fuzz::serde_form(bytes, Stream::check_invariants, |stream| {
        let shared = stream.clone();
        _ = stream.append(NewId::Auto(5), [("a", "1")]);
        for name in Vec::from_iter(stream.groups().map(|(name, _)| name.to_vec())) {
            let mut group = stream.group_mut(name).unwrap();
            group.read("ann", 2, 1000);
            group.reclaim("bo", 10, 2, 2000);
            group.take_dead_letters(1, 2);
            std::hint::black_box(group.as_group().lag());
            let first = group.as_group().consumers().next().map(|it| it.name().to_vec());
            group.remove_consumer(first.unwrap_or_default());
        }
        for entry in shared.iter().rev().step_by(2) {
            stream.delete_with_policy(entry.id(), RefPolicy::DeleteRefs);
        }
        stream.trim(Trim::max_len(1));
        assert_eq!(shared.check_invariants(), Ok(()));
    });
});
