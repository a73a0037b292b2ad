//! Strings and counters.

use kv::string::{Bounded, Condition, Digest, Match, OutOfBounds};
use kv::{Error, Expiry};

use crate::support::{keyspace, text};

#[test]
fn a_read_allocates_nothing() {
    let (mut db, _) = keyspace();
    db.string_set_many([("short", &[1; 10][..]), ("long", &[1; 9000])], Expiry::Never).unwrap();
    let counted = allocation_counter::measure(|| {
        assert_eq!(db.string("short").get().unwrap().unwrap().len(), 10);
        assert_eq!(db.string("long").range(8990..).unwrap().len(), 10);
        assert_eq!(db.string("missing").get(), Ok(None));
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn a_range_is_cut_to_the_string() {
    let (mut db, _) = keyspace();
    db.string("a").set("hello").unwrap();
    assert_eq!(*db.string("a").range(1..=usize::MAX).unwrap(), *b"ello");
    assert_eq!(*db.string("a").range(9..).unwrap(), *b"");
}

#[test]
fn a_write_past_the_end_fills_the_gap_with_zeros() {
    let (mut db, _) = keyspace();
    assert_eq!(db.string("a").write_at(5, ""), Ok(0));
    assert!(db.is_empty());
    assert_eq!(db.string("a").write_at(2, "x"), Ok(3));
    assert_eq!(db.string("a").append("y"), Ok(4));
    assert_eq!(text(&mut db, "a").unwrap(), "\0\0xy");
}

#[test]
fn a_string_over_the_limit_is_refused_and_changes_nothing() {
    let (mut db, _) = keyspace();
    db.config_mut().max_string_len = 4;
    db.string("a").set("1234").unwrap();
    let (before, too_long) = (db.snapshot(), Error::StringTooLong { limit: 4 });
    assert_eq!(db.string("a").append("5"), Err(too_long.clone()));
    assert_eq!(db.string("b").write_at(usize::MAX, "x"), Err(too_long.clone()));
    assert_eq!(db.string_set_many([("b", "1"), ("c", "12345")], Expiry::Never), Err(too_long));
    assert_eq!(db.snapshot(), before);
}

#[test]
fn conditions_test_the_current_value() {
    let (same, other) = (Digest::of("x"), Digest::of("y"));
    let expected = [
        (Condition::Missing, [true, false]),
        (Condition::Present, [false, true]),
        (Condition::Equals(b"x"), [false, true]),
        (Condition::Differs(b"x"), [true, false]),
        (Condition::DigestEquals(same), [false, true]),
        (Condition::DigestDiffers(other), [true, true]),
    ];
    for (condition, outcomes) in expected {
        let (mut db, _) = keyspace();
        db.string("present").set("x").unwrap();
        let actual = ["missing", "present"]
            .map(|key| db.string(key).set_if("new", condition, Expiry::Never));
        assert_eq!(actual, outcomes.map(Ok), "{condition:?}");
    }
}

#[test]
fn counters_refuse_text_and_overflow() {
    let (mut db, _) = keyspace();
    assert_eq!(db.string("n").increment(i64::MAX), Ok(i64::MAX));
    assert_eq!(db.string("n").increment(1), Err(Error::Overflow));
    db.string("n").set("007").unwrap();
    assert_eq!(db.string("n").increment(1), Err(Error::NotAnInteger));
    assert_eq!(db.string("n").increment_float(0.5), Ok(7.5));
}

#[test]
fn a_bounded_counter_refuses_or_saturates() {
    let (mut db, _) = keyspace();
    let mut counter = db.string("n");
    assert_eq!(
        counter.increment_within(5, 0..=3, OutOfBounds::Refuse),
        Ok(Bounded::Refused { value: 0 })
    );
    let saturated = counter.increment_within(5, 0..=3, OutOfBounds::Saturate);
    assert_eq!(saturated, Ok(Bounded::Applied { value: 3, change: 3 }));
    let saturated = counter.increment_float_within(-1.0, 2.9..=9.0, OutOfBounds::Saturate);
    assert_eq!(saturated, Ok(Bounded::Applied { value: 2.9, change: -0.1 }));
}

#[test]
fn a_counter_takes_any_range_as_its_bounds() {
    let (mut db, _) = keyspace();
    let (mut counter, policy) = (db.string("n"), OutOfBounds::Saturate);
    let applied = |value, change| Ok(Bounded::Applied { value, change });
    assert_eq!(counter.increment_within(9, ..5, policy), applied(4, 4));
    assert_eq!(counter.increment_within(1, ..i64::MIN, policy), Ok(Bounded::Refused { value: 4 }));
    assert_eq!(counter.increment_within(-9, 2.., policy), applied(2, -2));
    let outcome = counter.increment_float_within(9.0, ..4.0, policy);
    assert!(matches!(outcome, Ok(Bounded::Applied { value, .. }) if value == 4f64.next_down()));
    let outcome = db.string("m").increment_within(i64::MAX, .., policy);
    assert_eq!(outcome, applied(i64::MAX, i64::MAX));
}

#[test]
fn the_limit_on_strings_holds_for_a_whole_value_and_cannot_be_raised() {
    let (mut db, _) = keyspace();
    db.config_mut().max_string_len = 3;
    let mut put = |len| db.key("a").set(vec![1; len], kv::Expiry::Never);
    assert_eq!((put(3 + 8), put(3 + 9)), (Ok(()), Err(Error::StringTooLong { limit: 3 })));

    db.config_mut().max_string_len = usize::MAX;
    db.bitmap("b").set(u32::MAX.into(), true).unwrap();
    let refusal = Error::ComparisonTooLarge { limit: 128 << 20 };
    assert_eq!(db.longest_common_subsequence("b", "b"), Err(refusal));
}

#[test]
fn the_common_subsequence_comes_with_its_runs() {
    let (mut db, _) = keyspace();
    db.string_set_many([("a", "redwork"), ("b", "a red fork")], Expiry::Never).unwrap();
    let found = db.longest_common_subsequence("a", "b").unwrap();
    assert_eq!(found.bytes, b"redork");
    assert_eq!(
        found.matches,
        [Match { first: 4..7, second: 7..10 }, Match { first: 0..3, second: 2..5 }]
    );
}
