use dict::{Hash, Set};
use hll::RedisSketch;
use quicklist::QuickList;
use skiplist_zset::SortedSet;

use super::*;

#[test]
fn every_shape_gives_back_its_parts_and_frees_its_memory() {
    let bytes: Vec<u8> = (0..=255).cycle().take(2 * MAX_INLINE_LEN).collect();
    for key_len in [0, 1, 7, 8, 300] {
        for text_len in [0, 1, 9, MAX_INLINE_LEN, MAX_INLINE_LEN + 1] {
            for deadline in [None, Some(Timestamp::from_millis(u64::MAX - 1))] {
                let (key, text) = (&bytes[..key_len], &bytes[3..3 + text_len]);
                let counted = allocation_counter::measure(|| {
                    let entry = Entry::new(key, Content::Text(text), deadline).clone();
                    assert_eq!(entry.key(), key);
                    assert_eq!(entry.get().to_bytes().unwrap(), text);
                    assert_eq!(entry.deadline(), deadline);
                    assert_eq!(entry.value().is_some(), text_len > MAX_INLINE_LEN);
                });
                assert_eq!(counted.bytes_current, 0);
            }
        }
    }
}

#[test]
fn every_structure_keeps_its_value_and_size_in_a_clone_and_frees_its_memory() {
    let deadline = Some(Timestamp::from_millis(7));
    for len in [1, 5, 40, 3000] {
        let items = || (0..len).map(|n| format!("item {n}"));
        let counted = allocation_counter::measure(|| {
            let mut sketch = RedisSketch::new();
            items().for_each(|item| _ = sketch.insert(item));
            let values: [Value; 7] = [
                Bitmap::from(vec![7; len]).into(),
                sketch.into(),
                items().collect::<QuickList>().into(),
                SortedSet::try_from_iter(items().map(|it| (it, 1.0))).unwrap().into(),
                items().map(|it| (it, "")).collect::<Hash>().into(),
                items().collect::<Set>().into(),
                stream_log::Stream::new().into(),
            ];
            for value in values {
                let entry = Entry::new(b"key", Content::Value(value.clone()), deadline);
                let is_small = len < 3000 && !matches!(value.get(), ValueRef::Stream(_));
                assert_eq!(entry.value().is_none(), is_small, "{value:?}");
                for copy in [entry.clone(), entry.clone(), entry.with(entry.content(), deadline)] {
                    assert_eq!((copy.key(), copy.get()), (&b"key"[..], value.get()));
                    assert_eq!(
                        (copy.deadline(), copy.heap_bytes()),
                        (deadline, entry.heap_bytes())
                    );
                }
            }
        });
        assert_eq!(counted.bytes_current, 0);
    }
}

#[test]
fn an_edited_structure_is_shared_once_it_is_large_and_inlined_if_it_is_a_short_string() {
    let mut entry = Entry::new(b"key", Content::Value(QuickList::new().into()), None);
    assert!(entry.structure_mut::<Set>().is_none());
    for is_shared in [false, true] {
        entry.structure_mut::<QuickList>().unwrap().push_back([0; 600]).unwrap();
        entry.refit();
        assert_eq!(entry.value().is_some(), is_shared);
    }
    assert_eq!(entry.get(), ValueRef::List(&[[0; 600]; 2].into()));

    let mut entry = Entry::new(b"key", Content::Value(Bitmap::new().into()), None);
    entry.structure_mut::<Bitmap>().unwrap().set(7, true).unwrap();
    entry.refit();
    assert!(matches!(entry.get(), ValueRef::Bytes([1])));
}

#[test]
fn only_parts_of_the_same_size_overwrite() {
    let [soon, late] = [1, 2].map(|millis| Some(Timestamp::from_millis(millis)));
    let mut entry = Entry::new(b"key", Content::Text(b"old"), soon);
    assert!(!entry.overwrite(b"longer", soon));
    assert!(!entry.overwrite(b"new", None));
    assert!(entry.overwrite(b"new", late));
    assert_eq!((entry.key(), entry.text(), entry.deadline()), (&b"key"[..], &b"new"[..], late));
}

#[test]
fn a_clone_takes_no_memory_and_does_not_see_later_writes() {
    let counted = allocation_counter::measure(|| {
        let mut text = Entry::new(b"key", Content::Text(b"old"), None);
        let mut list = Entry::new(b"key", Content::Value(QuickList::from(["a"]).into()), None);
        let mut clones = None;
        let cloning = allocation_counter::measure(|| clones = Some((text.clone(), list.clone())));
        assert_eq!(cloning.count_total, 0);
        let (old_text, old_list) = clones.unwrap();

        assert!(!text.overwrite(b"new", None));
        assert_eq!((old_text.key(), old_text.text()), (&b"key"[..], &b"old"[..]));
        drop(old_text);
        assert!(text.overwrite(b"new", None));

        list.structure_mut::<QuickList>().unwrap().push_back("b").unwrap();
        assert_eq!(list.get(), ValueRef::List(&["a", "b"].into()));
        assert_eq!(old_list.get(), ValueRef::List(&["a"].into()));
    });
    assert_eq!(counted.bytes_current, 0);
}

#[test]
fn owners_on_two_threads_free_each_entry_once() {
    let entries =
        || (0..2000_u32).map(|n| Entry::new(&n.to_le_bytes(), Content::Text(b"text"), None));
    let ours: Vec<_> = entries().collect();
    let (theirs, start) = (ours.clone(), std::sync::Barrier::new(2));
    let live_blocks = |owned: Vec<Entry>| {
        start.wait();
        let check_and_drop =
            || owned.into_iter().for_each(|entry| assert_eq!(entry.clone().text(), b"text"));
        allocation_counter::measure(check_and_drop).count_current
    };
    let change = std::thread::scope(|scope| {
        let other = scope.spawn(|| live_blocks(theirs));
        live_blocks(ours) + other.join().unwrap()
    });
    // The entries, and the two vectors.
    assert_eq!(change, -2002);
}
