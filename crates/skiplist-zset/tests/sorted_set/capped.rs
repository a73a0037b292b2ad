//! The capped set.

use rand::RngExt;
use skiplist_zset::{Admission, CappedSet, Error, Keep, SortedSet, When};

use crate::{members, name, rng};

#[test]
fn it_holds_what_a_set_trimmed_after_each_write_holds() {
    let mut rng = rng();
    for (cap, keep) in
        [(0, Keep::Lowest), (5, Keep::Lowest), (5, Keep::Highest), (150, Keep::Highest)]
    {
        let (mut capped, mut trimmed) = (CappedSet::new(cap, keep), SortedSet::<i64>::new());
        for _ in 0..1_500 {
            let (member, score) = (name(rng.random_range(0..cap * 2 + 3)), rng.random_range(-9..9));
            let admission = if rng.random() {
                trimmed.insert(&member, score).unwrap();
                capped.insert(&member, score)
            } else {
                trimmed.increment(&member, score).unwrap();
                capped.increment(&member, score)
            };
            let expected = match keep {
                _ if trimmed.len() <= cap => None,
                Keep::Highest => trimmed.pop_first(),
                Keep::Lowest => trimmed.pop_last(),
            };
            let expected = match expected {
                None => Admission::Kept,
                Some((gone, _)) if gone == member.as_bytes() => Admission::Rejected,
                Some((gone, score)) => Admission::Evicted(gone, score),
            };
            assert_eq!((admission, &*capped), (Ok(expected), &trimmed));
        }
    }
}

#[test]
fn capping_a_set_drops_its_worst() {
    let set = SortedSet::from([("a", 1.0), ("b", 2.0), ("c", 3.0)]);
    assert_eq!(members(CappedSet::from_set(set.clone(), 2, Keep::Highest).iter()), ["b", "c"]);
    assert_eq!(members(CappedSet::from_set(set, 2, Keep::Lowest).iter()), ["a", "b"]);
}

#[test]
fn a_full_set_still_applies_conditions_and_refuses_nan() {
    let mut best = CappedSet::from_set(SortedSet::from([("a", 5.0)]), 1, Keep::Highest);
    assert_eq!(best.insert_if("a", 4.0, When::Greater), Ok(Admission::Rejected));
    assert_eq!(best.insert("b", f64::NAN), Err(Error::NotANumber));
    assert_eq!(best.first(), Some((&b"a"[..], 5.0)));
}

#[test]
fn it_is_extended_and_iterated_like_a_collection() {
    let mut best = CappedSet::new(2, Keep::Highest);
    best.extend([("a", 1.0), ("b", 3.0), ("d", 2.0)]);
    for good in [1, 100] {
        let entries = (0..good).map(|id| (name(id), 9.0)).chain([("c".into(), f64::NAN)]);
        assert_eq!(best.try_extend(entries), Err(Error::NotANumber));
    }
    assert_eq!(Vec::from_iter(&best), [(&b"d"[..], 2.0), (b"b", 3.0)]);
    best.retain(|member, _| member != b"b");
    assert_eq!(best.insert("e", 0.0), Ok(Admission::Kept));
    assert!(best.drain(..1).eq([(b"e".to_vec(), 0.0)]));
    assert!(best.into_iter().eq([(b"d".to_vec(), 2.0)]));
}

#[test]
#[should_panic = "score is not a number"]
fn extending_by_a_nan_panics() {
    CappedSet::new(2, Keep::Highest).extend([("a", f64::NAN)]);
}
