//! IDs, entries, ranges and trimming.

use std::hash::{BuildHasher, RandomState};
use std::ops::Bound::Excluded;

use stream_log::{Config, Counters, Encoding, Error, Id, NewId, Position, Stream, Trim};

use crate::{id, numbered, times};

const FIELD: [(&str, &str); 1] = [("f", "v")];

#[test]
fn ids_keep_rising_when_the_clock_steps_back() {
    let mut stream = Stream::new();
    let ids = [50, 50, 20, 51].map(|now| stream.append(NewId::Auto(now), FIELD).unwrap());
    assert_eq!(ids, [Id::new(50, 0), Id::new(50, 1), Id::new(50, 2), Id::new(51, 0)]);
}

#[test]
fn a_full_millisecond_carries_over_only_for_automatic_ids() {
    let last = Id::new(5, u64::MAX);
    assert_eq!(NewId::Auto(5).after(last), Ok(id(6)));
    assert_eq!(NewId::NextIn(5).after(last), Err(Error::IdTooSmall));
    assert_eq!(NewId::NextIn(0).after(Id::MIN), Ok(Id::new(0, 1)));
}

#[test]
fn a_refused_append_changes_nothing() {
    let mut stream = numbered(3, Config::new());
    assert_eq!(stream.append(Id::MIN, FIELD), Err(Error::ZeroId));
    assert_eq!(stream.append(id(3), FIELD), Err(Error::IdTooSmall));
    assert_eq!(stream.append(NewId::NextIn(2), FIELD), Err(Error::IdTooSmall));
    assert_eq!(stream.append(id(9), [("", ""); 0]), Err(Error::NoFields));
    assert_eq!(stream, numbered(3, Config::new()));
    stream.append(Id::MAX, FIELD).unwrap();
    assert_eq!(stream.append(NewId::Auto(1), FIELD), Err(Error::IdsExhausted));
}

#[test]
fn ids_are_parsed_strictly() {
    assert_eq!("12-3".parse(), Ok(Id::new(12, 3)));
    assert_eq!("12".parse(), Ok(id(12)));
    assert_eq!(Id::MAX.to_string().parse(), Ok(Id::MAX));
    for text in ["", "-", "1-", "-1", "1-2-3", "a", "1-*", " 1", "18446744073709551616"] {
        assert_eq!(text.parse::<Id>(), Err(Error::MalformedId), "{text}");
    }
}

#[test]
fn values_come_back_as_they_were_given() {
    let values = ["", "0", "-0", "007", "-9223372036854775808", "9223372036854775808", "1.5"];
    let stream: Stream =
        values.map(|value| (1, [("a", value), ("a", "x"), ("z", value)])).into_iter().collect();
    for (entry, value) in stream.iter().zip(values) {
        assert_eq!(entry.get("a").unwrap(), value);
        assert_eq!(entry.get("z").unwrap(), value);
        assert_eq!((entry.fields().len(), entry.get("b")), (3, None));
    }
    assert_eq!(stream.len(), values.len());
}

#[test]
fn integers_are_packed_only_where_that_pays() {
    let bytes_each = |fields: &[(&str, &str)]| {
        let stream: Stream = (1..=1000).map(|ms| (ms, fields.iter().copied())).collect();
        for entry in &stream {
            let mut expected = fields.iter();
            entry.fields().for_each(|(_, value)| assert_eq!(value, expected.next().unwrap().1));
            assert_eq!(expected.len(), 0);
        }
        stream.entry_bytes() / stream.len()
    };
    let (number, word, text) = ("1700000000000", "x700000000000", "x".repeat(200));
    assert!(bytes_each(&[("at", number)]) + 5 <= bytes_each(&[("at", word)]));
    assert_eq!(
        bytes_each(&[("a", &text), ("at", number)]),
        bytes_each(&[("a", &text), ("at", word)])
    );
}

#[test]
fn ranges_without_ids_are_empty() {
    let stream = numbered(300, Config::new());
    assert_eq!(stream.range(id(200)..id(100)).next(), None);
    assert_eq!(stream.count(id(200)..=id(100)), 0);
    assert_eq!(stream.range(..Id::MIN).next_back(), None);
    assert_eq!(stream.count((Excluded(Id::MAX), Excluded(Id::MAX))), 0);
}

#[test]
fn approximate_trimming_takes_whole_blocks_within_the_limit() {
    let mut stream = numbered(100, Config::new().with_max_block_entries(10));
    assert_eq!(stream.trim(Trim::max_len(95).approximate()), 0);
    assert_eq!(stream.trim(Trim::max_len(0).approximate().limit(25)), 20);
    assert_eq!(stream.trim(Trim::min_id(id(45)).approximate()), 20);
    assert_eq!(stream.trim(Trim::max_age(3, 100)), 56);
    assert_eq!(times(&stream), [97, 98, 99, 100]);
}

#[test]
fn deleted_entries_count_towards_filling_a_block_as_in_redis() {
    let mut stream = numbered(6, Config::new().with_max_block_entries(10));
    assert!(stream.delete(id(1)) && stream.delete(id(3)) && stream.delete(id(6)));
    stream.extend((7..=15).map(|ms| (ms, FIELD)));
    assert_eq!(stream.trim(Trim::max_len(3).approximate()), 7);
}

#[test]
fn a_byte_budget_keeps_as_many_entries_as_fit() {
    for budget in [0, 150, 1000, 5000] {
        let mut stream = numbered(1000, Config::new());
        let removed = stream.trim(Trim::max_bytes(budget));
        assert!(stream.entry_bytes() <= budget);
        let mut one_more = numbered(1000, Config::new());
        one_more.trim(Trim::max_len(1000 - removed + 1));
        assert!(one_more.entry_bytes() > budget);
    }
}

#[test]
fn a_config_without_limits_keeps_a_single_block() {
    let unlimited = Config::new().with_max_block_entries(0).with_max_block_bytes(0);
    assert_eq!(numbered(5000, unlimited).encoding(), Encoding::SingleBlock);
    let encoding = numbered(250, Config::new()).encoding();
    assert!(matches!(encoding, Encoding::Paged { blocks: 3, .. }));
    assert_eq!(numbered(5000, unlimited), numbered(5000, Config::new()));
}

#[test]
fn counters_may_not_contradict_the_entries() {
    let mut stream = numbered(3, Config::new());
    let good = Counters { last_id: id(9), entries_added: 7, max_deleted_id: id(8) };
    let mut set = |counters| stream.set_counters(counters);
    assert_eq!(set(Counters { last_id: id(7), ..good }), Err(Error::LastIdBelowDeleted));
    assert_eq!(set(Counters { entries_added: 2, ..good }), Err(Error::EntriesAddedBelowLen));
    assert_eq!(set(Counters::default()), Err(Error::LastIdBelowEntry));
    assert_eq!(set(good), Ok(()));
    assert_eq!(stream.append(NewId::Auto(0), FIELD), Ok(Id::new(9, 1)));
}

#[test]
fn copied_entries_keep_their_ids() {
    let source = numbered(3, Config::new());
    assert_eq!(source.iter().collect::<Stream>(), source);
    assert_eq!(Stream::try_from_iter(source.clone()), Ok(source));
}

#[test]
fn one_refused_entry_undoes_the_whole_extension() {
    let config = Config::new().with_max_block_entries(4);
    let (source, mut stream) = (numbered(30, config), numbered(6, config));
    let repeating = source.range(id(7)..).chain(source.last());
    assert_eq!(stream.try_extend(repeating), Err(Error::IdTooSmall));
    assert_eq!(stream.try_extend([(7, &FIELD[..]), (8, &[])].map(copied)), Err(Error::NoFields));
    assert_eq!((stream.check_invariants(), &stream), (Ok(()), &numbered(6, config)));

    stream.append(Id::new(u64::MAX, u64::MAX - 1), FIELD).unwrap();
    assert_eq!(stream.try_extend([(1, FIELD), (2, FIELD)]), Err(Error::IdsExhausted));
    assert_eq!(stream.len(), 7);

    fn copied<T: Copy>((now, fields): (u64, &[T])) -> (u64, impl Iterator<Item = T> + Clone) {
        (now, fields.iter().copied())
    }
}

#[test]
fn a_refused_extension_does_not_move_the_ends_of_blocks() {
    let source = numbered(400, Config::new());
    for (held, refused_at) in [(0, 5), (0, 250), (10, 81), (10, 250), (100, 1), (130, 0)] {
        let mut stream = numbered(held, Config::new());
        stream.delete(id(2));
        let mut untouched = stream.clone();
        let entries = source.range(id(held + 1)..).take(refused_at).chain(source.first());
        assert_eq!(stream.try_extend(entries), Err(Error::IdTooSmall));
        assert_eq!((stream.check_invariants(), &stream), (Ok(()), &untouched));
        let [ours, theirs] = [&mut stream, &mut untouched].map(|stream| {
            stream.extend(source.range(id(held + 1)..));
            stream.trim(Trim::max_len(150).approximate())
        });
        assert_eq!(ours, theirs);
    }
}

#[test]
#[should_panic(expected = "the ID is not greater than the stream's last ID")]
fn collecting_panics_rather_than_renumber_an_entry() {
    let source = numbered(3, Config::new());
    _ = source.iter().rev().collect::<Stream>();
}

#[test]
#[should_panic(expected = "an entry needs at least one field")]
fn extending_panics_rather_than_drop_an_entry() {
    Stream::new().extend([(1, [("", ""); 0])]);
}

#[test]
fn a_consumed_stream_gives_up_its_entries_from_both_ends() {
    let stream = numbered(50, Config::new().with_max_block_entries(4));
    assert_eq!(stream.clone().into_iter().collect::<Stream>(), stream);
    let (mut owned, mut lent) = (stream.clone().into_iter(), stream.iter());
    for left in (0..=50).rev() {
        assert_eq!(owned.len(), left);
        match left % 3 {
            0 => assert_eq!(owned.next(), lent.next().map(Into::into)),
            _ => assert_eq!(owned.next_back(), lent.next_back().map(Into::into)),
        }
    }
}

#[test]
fn equal_streams_hash_alike_whatever_their_blocks() {
    let (hasher, stream) = (RandomState::new(), numbered(300, Config::new()));
    let mut other = numbered(300, Config::new().with_max_block_entries(7));
    assert_eq!(hasher.hash_one(&stream), hasher.hash_one(&other));
    other.trim(Trim::max_len(299));
    assert_ne!(hasher.hash_one(&stream), hasher.hash_one(&other));
}

#[test]
fn retain_and_drain_delete_across_blocks() {
    let mut stream = numbered(300, Config::new().with_max_block_entries(7));
    stream.retain(|entry| entry.id().ms % 3 == 0);
    assert!(stream.drain(id(10)..id(295)).map(|entry| entry.id().ms).eq((12..295).step_by(3)));
    assert_eq!(times(&stream), [3, 6, 9, 297, 300]);
    assert_eq!((stream.counters().max_deleted_id, stream.check_invariants()), (id(299), Ok(())));
}

#[test]
fn a_recording_undoes_only_the_latest_writes_of_its_own_stream() {
    let record = |stream: &mut Stream, ms| {
        stream.start_recording();
        stream.delete(id(ms));
        *stream.stop_recording().unwrap()
    };
    let original = numbered(300, Config::new());
    let (mut stream, mut other) = (original.clone(), original.clone());
    let (first, _second) = (record(&mut stream, 5), record(&mut stream, 150));
    assert_eq!(stream.undo(first), Err(Error::StaleUndo));
    assert_eq!(stream.undo(record(&mut other, 7)), Err(Error::StaleUndo));
    let third = record(&mut stream, 9);
    stream.create_group("g", Position::START).unwrap();
    assert_eq!(stream.undo(third), Err(Error::StaleUndo));
    assert_eq!((stream.len(), stream.check_invariants()), (297, Ok(())));

    let mut stream = original.clone();
    let undo = record(&mut stream, 5);
    let mut clone = stream.clone();
    clone.extend((400..700).map(|now| (now, FIELD)));
    assert_eq!(clone.undo(undo), Ok(()));
    assert_eq!((clone.check_invariants(), clone), (Ok(()), original));
}

#[test]
fn a_stream_can_cross_threads() {
    let stream = numbered(3, Config::new());
    assert_eq!(std::thread::scope(|scope| scope.spawn(|| stream.len()).join().unwrap()), 3);
    assert_eq!(std::thread::spawn(move || stream.len()).join().unwrap(), 3);
}

#[test]
fn a_panic_in_the_callers_fields_leaves_the_stream_as_it_was() {
    let mut stream = Stream::new();
    for ms in 1..200 {
        stream.append(id(ms), [("a", "x"), ("b", "y")]).unwrap();
        let fields = [("a", Some("x")), ("b", None)];
        let fields = fields.iter().map(|&(name, value)| {
            (name, value.unwrap_or_else(|| std::panic::resume_unwind(Box::new(()))))
        });
        let append = std::panic::AssertUnwindSafe(|| stream.append(id(ms + 1), fields));
        assert!(std::panic::catch_unwind(append).is_err());
        assert_eq!((stream.len() as u64, stream.check_invariants()), (ms, Ok(())));
    }
    assert!(stream.iter().all(|entry| entry.get("a").unwrap() == "x"));
}
