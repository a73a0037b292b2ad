//! Behaviour that the model test does not reach, or that deserves a test of its own.

use std::hash::{BuildHasher, RandomState};
use std::ops::Bound;
use std::panic::{AssertUnwindSafe, catch_unwind};

use quicklist::{
    ChunkSize, Config, Encoding, End, Error, Layout, MAX_ITEM_LEN, Packing, QuickList,
};

fn list_of(config: Config, items: impl IntoIterator<Item: AsRef<[u8]>>) -> QuickList {
    let mut list = QuickList::with_config(config);
    list.extend(items);
    list
}

fn jobs(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|n| format!("job:{n:012}"))
}

fn layouts(list: &QuickList) -> Vec<Layout> {
    list.chunks().map(|chunk| chunk.layout).collect()
}

#[test]
fn text_that_only_resembles_a_number_reads_back_unchanged() {
    let items = ["007", "-0", "+7", " 7", "7 ", "1e3", "9223372036854775808", "-", "", "7"];
    let list = QuickList::from(items);
    assert!(list.iter().eq(items));
    assert_eq!(list.position("7"), Some(9));
}

#[test]
fn integers_at_the_edge_of_every_width_read_back_unchanged() {
    let edges = (0..64).flat_map(|bits| [i64::MAX >> bits, i64::MIN >> bits]);
    for number in edges.flat_map(|edge| [edge.saturating_sub(1), edge, edge.saturating_add(1)]) {
        for packing in [Packing::Smallest, Packing::Slotted] {
            let list = list_of(Config::new().with_packing(packing), [number.to_string()]);
            assert_eq!(list.front().unwrap().to_int(), Some(number));
        }
    }
}

#[test]
fn each_chunk_takes_the_smallest_layout_unless_pinned() {
    assert_eq!(layouts(&QuickList::from(["ab", "cd"])), [Layout::Uniform]);
    assert_eq!(layouts(&QuickList::from(["1", "-300"])), [Layout::Integers]);
    assert_eq!(layouts(&QuickList::from(["ab", "1"])), [Layout::Slotted]);
    assert_eq!(layouts(&QuickList::from([[b'x'; 8193]])), [Layout::Whole]);
    let pinned = Config::new().with_packing(Packing::Slotted);
    assert_eq!(layouts(&list_of(pinned, ["ab", "cd"])), [Layout::Slotted]);
}

#[test]
fn chunks_are_limited_by_count_or_by_size() {
    let lens = |size| {
        let list = list_of(Config::new().with_chunk_size(size), jobs(10));
        list.chunks().map(|chunk| chunk.len).collect::<Vec<_>>()
    };
    assert_eq!(lens(ChunkSize::Items(4)), [4, 4, 2]);
    assert_eq!(lens(ChunkSize::Bytes(48)), [3, 3, 3, 1]);
}

#[test]
fn a_chunk_size_out_of_range_becomes_the_nearest_in_range() {
    let kept = |size| Config::new().with_chunk_size(size).chunk_size();
    assert_eq!(kept(ChunkSize::Items(0)), ChunkSize::Items(1));
    assert_eq!(kept(ChunkSize::Items(usize::MAX)), ChunkSize::Items(65_534));
    assert_eq!(kept(ChunkSize::Bytes(0)), ChunkSize::Bytes(16));
    assert_eq!(kept(ChunkSize::Bytes(usize::MAX)), ChunkSize::Bytes(65_535));
}

#[test]
fn more_empty_items_than_a_chunk_can_count_are_kept() {
    let mut list: QuickList = std::iter::repeat_n("", 140_000).collect();
    list.insert(70_000, "x").unwrap();
    assert_eq!((list.len(), list.position("x")), (140_001, Some(70_000)));
    assert_eq!(list.check_invariants(), Ok(()));
}

#[test]
fn a_list_that_shrinks_to_one_chunk_is_packed_again() {
    let mut list: QuickList = jobs(2_000).collect();
    assert_eq!(list.encoding(), Encoding::Chunked);
    list.trim(..10);
    assert_eq!(list.encoding(), Encoding::Packed);
}

/// Each step is what Redis 8.8 answers to `OBJECT ENCODING`.
#[test]
fn the_encoding_changes_at_the_chunk_size_and_back_at_half_of_it() {
    let packed_while = |config, item: &[u8]| {
        let mut list = QuickList::with_config(config);
        while list.encoding() == Encoding::Packed {
            list.push_back(item).unwrap();
        }
        let most = list.len() - 1;
        while list.encoding() == Encoding::Chunked {
            list.pop_back();
        }
        (most, list.len())
    };
    let size = |size| Config::new().with_chunk_size(size);
    assert_eq!(packed_while(size(ChunkSize::Items(8)), b"job"), (8, 4));
    assert_eq!(packed_while(size(ChunkSize::Bytes(4096)), &[b'x'; 1_000]), (4, 2));
    assert_eq!(packed_while(Config::new(), &[b'x'; 1_000]), (8, 4));
    assert_eq!(packed_while(Config::new(), &[b'x'; 9_000]), (0, 0));
}

#[test]
fn a_pinned_encoding_holds_as_a_list_grows_and_shrinks() {
    for encoding in [Encoding::Packed, Encoding::Chunked] {
        let mut list = QuickList::with_config(Config::pinned(encoding));
        for job in jobs(4_000) {
            list.push_back(job).unwrap();
            assert_eq!(list.encoding(), encoding);
        }
        assert_eq!(list.extract(5..7).encoding(), encoding);
        while list.len() > 1 {
            list.pop_front();
            assert_eq!(list.encoding(), encoding);
        }
        list.pop_back();
        assert_eq!((list.is_empty(), list.check_invariants()), (true, Ok(())));
    }
}

#[test]
fn pop_int_leaves_an_item_that_is_not_an_integer() {
    let mut list = QuickList::from(["007"]);
    list.push_int(End::Back, i64::MIN);
    assert_eq!(list.pop_int(End::Front), Err(Error::NotAnInteger));
    assert!(list.iter().eq(["007", "-9223372036854775808"]));
    assert_eq!(list.pop_int(End::Back), Ok(Some(i64::MIN)));
    assert_eq!(QuickList::new().pop_int(End::Back), Ok(None));
}

#[test]
fn only_chunks_beyond_the_depth_are_compressed() {
    let config = Config::new().with_chunk_size(ChunkSize::Items(100)).with_compress_depth(2);
    let compressed: Vec<_> = list_of(config, jobs(600)).chunks().map(|c| c.compressed).collect();
    assert_eq!(compressed, [false, false, true, true, false, false]);
}

#[test]
fn an_item_at_the_limit_is_kept_and_one_over_it_changes_nothing() {
    let huge = vec![0; MAX_ITEM_LEN + 1];
    let refused = Err(Error::ItemTooLong { len: MAX_ITEM_LEN + 1 });
    let mut list = QuickList::from(["a", "b"]);
    assert_eq!(list.push_front(&huge), refused);
    assert_eq!(list.push_many(End::Back, [&b"fits"[..], &huge]), refused);
    assert_eq!(list.push_bounded(End::Back, &huge, 1).map(drop), refused);
    assert_eq!(list.insert(1, &huge), refused);
    assert_eq!(list.set(1, &huge), refused);
    assert_eq!(list, QuickList::from(["a", "b"]));

    list.insert(1, &huge[1..]).unwrap();
    assert_eq!(list.iter().map(|item| item.len()).collect::<Vec<_>>(), [1, MAX_ITEM_LEN, 1]);

    // `extend` has no way to refuse an item, so it keeps it.
    list.clear();
    list.extend([&huge[..], b"b"]);
    assert!(list.iter().map(|item| item.len()).eq([MAX_ITEM_LEN + 1, 1]));
}

#[test]
fn an_index_out_of_range_is_none_or_an_error() {
    for len in [0, 3, 3_000] {
        let mut list: QuickList = jobs(len).collect();
        for index in [len + 1, usize::MAX / 2, usize::MAX / 2 + 1, usize::MAX] {
            let refused = Err(Error::IndexOutOfRange { index, len });
            assert_eq!(list.get(index), None);
            assert_eq!(list.remove(index), None);
            assert_eq!(list.set(index, "x"), refused);
            assert_eq!(list.insert(index, "x"), refused);
            assert_eq!(list.split_off(index).map(drop), refused);
        }
        assert!(list.iter().eq(jobs(len)));
    }
}

#[test]
fn ranges_are_cut_to_the_list_and_reversed_ones_are_empty() {
    let mut list = QuickList::from(["a", "b", "c"]);
    assert!(list.range(1..=usize::MAX).eq(["b", "c"]));
    assert_eq!(list.range((Bound::Excluded(usize::MAX), Bound::Unbounded)).len(), 0);
    assert_eq!(list.remove_range((Bound::Included(2), Bound::Excluded(1))), 0);
    assert_eq!(list.iter().nth(usize::MAX), None);
    assert_eq!(list.trim(7..), 3);
}

#[test]
fn every_index_is_found_when_chunks_differ_widely_in_length() {
    let item =
        |n: usize| if (2_000..2_200).contains(&n) { format!("{n:9000}") } else { n.to_string() };
    let list: QuickList = (0..30_000).map(item).collect();
    assert!((0..30_000).all(|n| list.get(n).unwrap() == item(n)));
}

#[test]
fn a_panic_in_retain_leaves_a_sound_list() {
    let mut list: QuickList = jobs(2_000).collect();
    let mut seen = 0;
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        list.retain(|_| {
            seen += 1;
            assert!(seen < 1_500);
            seen % 2 == 0
        });
    }));
    assert!(outcome.is_err());
    assert_eq!(list.check_invariants(), Ok(()));
    assert!(list.len() < 2_000 && list.contains("job:000000001999"));
}

#[test]
fn settings_do_not_affect_equality_or_hashing() {
    let plain: QuickList = jobs(500).collect();
    let mut other = plain.clone();
    other.set_config(Config::new().with_chunk_size(ChunkSize::Items(20)).with_compress_depth(1));
    assert_eq!((other.chunks().len(), other.check_invariants()), (25, Ok(())));
    let hasher = RandomState::new();
    assert!(plain == other && hasher.hash_one(&plain) == hasher.hash_one(&other));
    other.pop_back();
    assert!(other < plain);
}

#[test]
fn appended_items_take_the_settings_of_their_new_list() {
    let small = Config::new().with_chunk_size(ChunkSize::Items(3));
    let (mut list, mut other) = (QuickList::with_config(small), jobs(9).collect::<QuickList>());
    list.append(&mut other);
    assert_eq!((list.chunks().len(), list.check_invariants()), (3, Ok(())));
    assert_eq!((other.len(), other.config()), (0, Config::new()));
}

#[test]
fn debug_shows_the_items() {
    assert_eq!(format!("{:?}", QuickList::from([&b"a\xff"[..], b"12"])), r#"["a\xff", "12"]"#);
}

#[test]
fn a_list_is_small_and_can_be_shared_between_threads() {
    fn size_of_shareable<T: Send + Sync>() -> usize {
        size_of::<T>()
    }
    assert!(size_of_shareable::<QuickList>() <= 32);
}
