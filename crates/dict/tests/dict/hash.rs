use std::collections::BTreeMap;
use std::ops::Range;

use dict::hash::{Config, Encoding, Expiry, Field, FieldBuf};
use dict::{Error, Hash};
use proptest::{collection::vec, option, prelude::*};
use rand::{SeedableRng, rngs::SmallRng};

use crate::{assert_uniform, text};

type Model = BTreeMap<Vec<u8>, (Vec<u8>, Option<u64>)>;

fn to_model<'a>(fields: impl IntoIterator<Item = Field<'a>>) -> Model {
    let mut model = Model::new();
    for field in fields {
        assert_eq!(model.insert(field.name.into(), (field.value.into(), field.deadline)), None);
    }
    model
}

fn as_table() -> Hash {
    Hash::with_config(Config::pinned(Encoding::Table))
}

#[derive(Clone, Debug)]
enum Op {
    Insert(Range<u32>, u32, Expiry),
    Remove(Range<u32>),
    SetDeadline(Range<u32>, Option<u64>),
    Expire(u64, usize),
    ExpireFields(Range<u32>, u64),
    Retain(usize),
    Shrink,
    Snapshot,
}

fn op(names: u32) -> impl Strategy<Value = Op> {
    let ids = move || (0..names, 1..names / 2).prop_map(|(from, len)| from..from + len);
    let expiry =
        prop_oneof![Just(Expiry::Never), Just(Expiry::Keep), (0..40u64).prop_map(Expiry::At)];
    prop_oneof![
        5 => (ids(), 0..300u32, expiry).prop_map(|(ids, value, expiry)| Op::Insert(ids, value, expiry)),
        2 => ids().prop_map(Op::Remove),
        3 => (ids(), option::of(0..40u64)).prop_map(|(ids, deadline)| Op::SetDeadline(ids, deadline)),
        1 => (0..40u64, 0..names as usize).prop_map(|(now, limit)| Op::Expire(now, limit)),
        1 => (ids(), 0..40u64).prop_map(|(ids, now)| Op::ExpireFields(ids, now)),
        1 => (1..5usize).prop_map(Op::Retain),
        1 => Just(Op::Shrink),
        1 => Just(Op::Snapshot),
    ]
}

fn apply(op: Op, hash: &mut Hash, model: &mut Model) {
    let is_expired = |model: &Model, name: &[u8], now| {
        model.get(name).is_some_and(|old| old.1.is_some_and(|at| at <= now))
    };
    match op {
        Op::Insert(ids, shift, expiry) => {
            for (name, value) in ids.map(|id| (text(id), text(id + shift))) {
                let deadline = match expiry {
                    Expiry::Keep => model.get(&name).and_then(|old| old.1),
                    Expiry::At(deadline) => Some(deadline),
                    _ => None,
                };
                assert_eq!(
                    hash.insert_with_expiry(&name, &value, expiry),
                    model.insert(name, (value, deadline)).is_none()
                );
            }
        }
        Op::Remove(ids) => ids
            .map(text)
            .for_each(|name| assert_eq!(hash.remove(&name), model.remove(&name).is_some())),
        Op::SetDeadline(ids, deadline) => {
            for id in ids {
                let deadline = deadline.map(|deadline| deadline.wrapping_sub(u64::from(id % 7)));
                let found = model.get_mut(&text(id)).map(|old| old.1 = deadline).is_some();
                assert_eq!(hash.set_deadline(text(id), deadline), found);
            }
        }
        Op::Expire(now, limit) => {
            let due = model.keys().filter(|name| is_expired(model, name, now)).count();
            let removed = hash.expire_with(now, limit, |field| {
                let name = &field.name[..];
                assert!(is_expired(model, name, now) && model.remove(name).is_some())
            });
            assert_eq!(removed, due.min(limit));
        }
        Op::ExpireFields(ids, now) => {
            for name in ids.map(text) {
                assert_eq!(
                    hash.expire_field(&name, now),
                    is_expired(model, &name, now) && model.remove(&name).is_some()
                );
            }
        }
        Op::Retain(step) => {
            hash.retain(|field| field.value.len() % step != 1);
            model.retain(|_, (value, _)| value.len() % step != 1);
        }
        Op::Shrink => {
            let before = hash.heap_bytes();
            hash.shrink_to_fit();
            assert!(hash.heap_bytes() <= before);
        }
        Op::Snapshot => {}
    }
}

fn replay(ops: Vec<Op>, config: Config, now: u64) {
    let (mut hash, mut model, mut snapshots) =
        (Hash::with_config(config), Model::new(), Vec::new());
    for op in ops {
        if let Op::Snapshot = op {
            snapshots.push((hash.clone(), model.clone()));
        }
        apply(op, &mut hash, &mut model);
        assert_eq!(hash.check_invariants(), Ok(()));
        assert_eq!(hash.next_deadline(), model.values().filter_map(|field| field.1).min());
    }
    snapshots.push((hash, model));
    for (hash, mut model) in snapshots {
        assert_eq!((hash.len(), &to_model(&hash)), (model.len(), &model));
        let mut drained = hash.clone();
        let fields = drained.drain();
        assert_eq!((fields.len(), drained.heap_bytes(), drained.config()), (hash.len(), 0, config));
        assert!(fields.eq(hash.iter().map(FieldBuf::from)));
        assert_eq!(Hash::from_iter(hash.clone()), hash);
        let live = hash.as_of(now);
        model.retain(|name, (value, deadline)| {
            let is_live = deadline.is_none_or(|deadline| now < deadline);
            assert_eq!(
                live.get_with_deadline(name),
                is_live.then_some((value[..].into(), *deadline))
            );
            is_live
        });
        let mut scanned = Vec::new();
        let mut cursor = live.scan(0, 7, |field| scanned.push(field));
        while cursor != 0 {
            cursor = live.scan(cursor, 7, |field| scanned.push(field));
        }
        assert_eq!(
            (live.len(), &to_model(live), &to_model(scanned)),
            (model.len(), &model, &model)
        );
        assert_eq!(live.is_empty(), model.is_empty());
        assert_eq!(live.next_deadline(), model.values().filter_map(|(_, at)| *at).min());
        assert_eq!(to_model(&live.to_hash()), model);
    }
}

proptest! {
    #![proptest_config(crate::seeded(32))]

    #[test]
    fn a_small_hash_matches_a_map_across_its_change_of_encoding(ops in vec(op(30), 1..40), limit in 0..60usize, now in 0..40u64) {
        replay(ops, Config::default().with_max_packed_len(limit).with_max_packed_item_bytes(limit * 50), now);
    }

    #[test]
    fn a_large_hash_matches_a_map(ops in vec(op(900), 1..25), now in 0..40u64) {
        replay(ops, Config::default().with_max_packed_len(0), now);
    }
}

#[test]
fn a_hash_is_packed_in_order_up_to_its_limits() {
    let mut hash =
        Hash::with_config(Config::default().with_max_packed_len(2).with_max_packed_item_bytes(3));
    hash.extend([("b", "1"), ("a", "2"), ("b", "333")]);
    assert_eq!(
        (hash.encoding(), format!("{hash:?}").as_str()),
        (Encoding::Packed, r#"{"b": "333", "a": "2"}"#)
    );
    for field in [("c", "1"), ("a", "4444")] {
        let mut grown = hash.clone();
        grown.extend([field]);
        assert_eq!(grown.encoding(), Encoding::Table);
    }
    assert_eq!(size_of::<Hash>(), 2 * size_of::<usize>() + 8);
}

#[test]
fn long_values_stay_packed_while_the_hash_is_small() {
    let mut hash = Hash::from_iter([("name", vec![b'n'; 3]), ("about", vec![b'a'; 70])]);
    assert_eq!((hash.encoding(), hash.heap_bytes()), (Encoding::Packed, 86));
    for _ in 0..2 {
        hash.insert("photo", [b'p'; 8000]);
        assert_eq!(hash.encoding(), Encoding::Packed);
    }
    hash.insert("notes", [b'n'; 200]);
    assert_eq!(
        (hash.encoding(), hash.len(), hash.check_invariants()),
        (Encoding::Table, 4, Ok(()))
    );
}

#[test]
fn a_table_of_long_values_has_little_free_space() {
    for (len, size) in [(9, 1000), (20, 500), (50, 250), (129, 500), (300, 1000)] {
        let mut hash = Hash::new();
        for id in 0..len {
            hash.insert(id.to_string(), vec![b'v'; size]);
            hash.set_deadline(id.to_string(), Some(9));
        }
        let (bytes, most) = (hash.heap_bytes(), len * (size + 50) * 11 / 10 + 600);
        assert!(bytes <= most, "{len} of {size} take {bytes}");
    }
}

#[test]
fn equality_ignores_encoding_but_not_deadlines() {
    let (packed, mut table) = (Hash::from_iter([("a", "1"), ("b", "")]), as_table());
    table.extend([("b", ""), ("a", "1")]);
    assert_eq!(packed, table);
    table.set_deadline("a", Some(5));
    assert_ne!(packed, table);
}

#[test]
fn an_increment_keeps_the_deadline_and_a_failed_one_changes_nothing() {
    let mut hash = Hash::from_iter([("padded", "01")]);
    hash.insert_with_expiry("n", "-1", Expiry::At(9));
    assert_eq!(hash.increment("n", i64::MIN), Err(Error::Overflow));
    assert_eq!(hash.increment("padded", 1), Err(Error::NotAnInteger));
    assert_eq!(hash.increment("n", 3), Ok(2));
    assert_eq!(hash.get_with_deadline("n"), Some(("2".into(), Some(9))));
}

#[test]
fn random_picks_are_uniform_among_the_live_fields() {
    let rng = &mut SmallRng::seed_from_u64(1);
    for (mut hash, expired) in [(Hash::new(), 20), (as_table(), 20), (as_table(), 1500)] {
        for id in 0..40 + expired {
            hash.insert_with_expiry(id.to_string(), "", Expiry::At(if id < 40 { 2 } else { 1 }));
        }
        let live = hash.as_of(1);
        assert_uniform((0..2000).map(|_| live.random(rng).unwrap().name), 40);
        assert_uniform(live.choices(&mut *rng).take(2000).map(|field| field.name), 40);
        assert_uniform((0..300).flat_map(|_| to_model(live.sample(rng, 8)).into_keys()), 40);
        assert_eq!(
            (hash.as_of(2).random(rng), hash.as_of(2).choices(&mut *rng).next()),
            (None, None)
        );
    }
}

#[test]
fn heap_bytes_are_exact_and_churn_does_not_leak() {
    let mut hash = Hash::new();
    let mut first_round = 0;
    let heap = allocation_counter::measure(|| {
        for round in 0..8 {
            for id in 0..3000 {
                hash.insert_with_expiry(
                    text(id),
                    text(id * 7 % 3000 + round),
                    Expiry::At(u64::from(id * 31 % 1000 + round)),
                );
            }
            first_round = if round == 0 { hash.heap_bytes() } else { first_round };
        }
    });
    assert_eq!(heap.bytes_current as usize, hash.heap_bytes());
    assert!(hash.heap_bytes() < first_round * 3 / 2);
    while hash.expire(990, 100) > 0 {}
    assert!(hash.heap_bytes() < first_round / 8, "{} of {first_round}", hash.heap_bytes());
}

#[test]
fn a_scan_goes_on_after_most_fields_expire_at_once() {
    let mut hash = as_table();
    for id in 0..3000 {
        hash.insert_with_expiry(text(id), "", Expiry::At(if id % 10 == 0 { 2 } else { 1 }));
    }
    let mut lasting = Vec::new();
    let mut note =
        |field: Field<'_>| lasting.extend((!field.is_expired(1)).then(|| field.name.to_vec()));
    let cursor = hash.scan(0, 1000, &mut note);
    assert_eq!(hash.expire(1, usize::MAX), 2700);
    assert_eq!(hash.scan(cursor, usize::MAX, note), 0);
    lasting.sort();
    assert!(lasting.iter().eq(to_model(&hash).keys()));
    assert_eq!((hash.len(), hash.check_invariants()), (300, Ok(())));
}

#[test]
fn a_field_expires_at_its_deadline_however_many_others_have_expired() {
    let mut hash = as_table();
    for id in 0..2000 {
        hash.insert_with_expiry(id.to_string(), "", Expiry::At(id));
    }
    for untimed in [0, 1] {
        for now in [0, 1, 254, 255, 256, 1000, 1500, 1998, 1999] {
            let (live, len) = (hash.as_of(now), 1999 - now as usize + untimed);
            assert_eq!((live.len(), to_model(live).len(), live.is_empty()), (len, len, len == 0));
            assert!(live.iter().all(|field| field.deadline.is_none_or(|at| at > now)));
        }
        hash.insert("lasting", "");
    }
}

#[test]
fn the_first_and_the_last_time_are_deadlines_like_any_other() {
    for mut hash in [Hash::new(), as_table()] {
        hash.insert_with_expiry("first", "", Expiry::At(0));
        hash.insert_with_expiry("last", "", Expiry::At(u64::MAX));
        hash.insert("lasting", "");
        assert_eq!([0, u64::MAX - 1, u64::MAX].map(|now| hash.as_of(now).len()), [2, 2, 1]);
        assert_eq!(dict::hash::Live::from(&hash).to_hash(), hash);
        assert_eq!([0, u64::MAX - 1, u64::MAX].map(|now| hash.expire(now, 9)), [1, 0, 1]);
    }
}

#[test]
fn fields_without_deadlines_are_found_among_expired_and_overwritten_ones() {
    let mut hash = as_table();
    hash.extend((0..3000).map(|id| (id.to_string(), [0; 200])));
    for id in 0..3000 {
        match id % 100 {
            0 => hash.insert(id.to_string(), "a newer value"),
            1 => hash.remove(id.to_string()),
            _ => hash.set_deadline(id.to_string(), Some(1)),
        };
    }
    let fields = to_model(hash.as_of(1));
    assert_eq!((fields.len(), hash.check_invariants()), (30, Ok(())));
    assert!(fields.values().all(|(value, _)| value == b"a newer value"));
}

#[test]
fn debug_shows_the_deadlines_that_equality_compares() {
    let mut hash = Hash::from_iter([("a", "1"), ("b", "2")]);
    hash.set_deadline("b", Some(99));
    assert_eq!(format!("{hash:?}"), r#"{"a": "1", "b": "2" until 99}"#);
}

#[test]
fn collecting_equals_inserting_one_by_one() {
    for (len, repeat, value_len) in
        [(0, 9, 1), (10, 99, 64), (10, 7, 1), (10, 99, 65), (32, 99, 1), (33, 99, 1), (40, 35, 1)]
    {
        let fields = (0..len).map(|id| (format!("f{}", id % repeat), format!("{id:value_len$}")));
        let (collected, mut inserted) = (Hash::from_iter(fields.clone()), Hash::new());
        fields.for_each(|(name, value)| _ = inserted.insert(name, value));
        assert_eq!(collected.check_invariants(), Ok(()));
        assert_eq!((collected.encoding(), &collected), (inserted.encoding(), &inserted));
    }
}

#[test]
fn a_new_config_lays_the_fields_out_again_with_their_deadlines() {
    let mut hash = Hash::from_iter([("a", "1"), ("b", "2")]);
    hash.set_deadline("b", Some(5));
    let before = hash.clone();
    for (limit, encoding) in [(0, Encoding::Table), (1, Encoding::Table), (2, Encoding::Packed)] {
        let config = Config::new().with_max_packed_len(limit);
        hash.set_config(config);
        assert_eq!(
            (hash.encoding(), hash.config(), hash.next_deadline()),
            (encoding, config, Some(5))
        );
        assert_eq!((&hash, hash.check_invariants()), (&before, Ok(())));
    }
}

#[test]
fn a_pinned_encoding_holds_at_every_size() {
    for encoding in [Encoding::Packed, Encoding::Table] {
        let mut hash = Hash::with_config(Config::pinned(encoding));
        for id in 0..600 {
            assert_eq!(hash.encoding(), encoding);
            hash.insert(text(id), "");
        }
    }
}

#[test]
fn a_scan_goes_on_across_a_new_config_and_shrinking() {
    let mut hash: Hash = (0..400).map(|id| (id.to_string(), [b'v'; 100])).collect();
    (300..400).for_each(|id| assert!(hash.remove(id.to_string())));
    let (before, mut names) = (hash.heap_bytes(), Vec::new());
    let cursor = hash.scan(0, 150, |field| names.push(field.name.to_vec()));
    hash.set_config(Config::new().with_max_packed_len(400));
    hash.shrink_to_fit();
    assert!(hash.heap_bytes() < before);
    assert_eq!(hash.scan(cursor, usize::MAX, |field| names.push(field.name.to_vec())), 0);
    names.sort();
    assert!(names.iter().eq(to_model(&hash).keys()));
}
