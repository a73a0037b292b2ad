//! What is allocated, and when it is given back.

use std::hint::black_box;

use stream_log::{Claim, Config, Id, NewId, Position, Stream, Trim};

use crate::{id, numbered};

fn events(len: u64) -> Stream {
    let fields = [("sensor", "hall-04"), ("temp", "19.25"), ("state", "charging")];
    (0..len).map(|at| (1_700_000_000_000 + at / 4, fields)).collect()
}

/// Returns what `build` made, and the bytes that it left allocated.
fn allocated<T>(build: impl FnOnce() -> T) -> (T, usize) {
    let mut built = None;
    let info = allocation_counter::measure(|| built = Some(build()));
    (built.unwrap(), info.bytes_current as usize)
}

#[test]
fn heap_bytes_is_what_the_allocator_counts() {
    assert_eq!(allocated(Stream::new).1, 0);
    let (stream, bytes) = allocated(|| {
        let mut stream = numbered(20_000, Config::new());
        for ms in (1..20_000).filter(|ms| ms % 7 != 0 && ms % 1000 < 500) {
            stream.delete(id(ms));
        }
        stream.trim(Trim::min_id(id(4321)));
        let mut group = stream.create_group("g", Position::START).unwrap();
        for turn in 0..800 {
            group.read([turn as u8 % 5], 10, turn);
        }
        group.auto_claim("late", Id::MIN, 1000, Claim::default(), 5000);
        (5000..9000).step_by(2).for_each(|ms| _ = group.ack(id(ms)));
        stream.append_once("p", "a", 1, [("f", "v")]).unwrap();
        stream
    });
    assert_eq!(stream.heap_bytes(), bytes);
}

#[test]
fn shrinking_frees_what_it_reports() {
    let mut stream = numbered(530, Config::new());
    stream.trim(Trim::max_len(450));
    stream.create_group("g", Position::START).unwrap().read("a", 70, 0);
    stream.append_once("p", "a", 1, [("f", "v")]).unwrap();
    let before = stream.heap_bytes();
    let freed = -allocation_counter::measure(|| stream.shrink_to_fit()).bytes_current as usize;
    assert!(freed > 3000, "{freed}");
    assert_eq!((stream.heap_bytes(), stream.check_invariants()), (before - freed, Ok(())));
}

#[test]
fn a_clone_shares_its_blocks_and_a_write_copies_few() {
    let mut stream = events(100_000);
    stream.create_group("g", Position::START).unwrap().read("a", 50_000, 0);
    let (mut copy, bytes) = allocated(|| stream.clone());
    assert!(bytes < stream.heap_bytes() / 25, "{bytes}");

    let ids: Vec<_> = stream.iter().map(|entry| entry.id()).collect();
    let ((), bytes) = allocated(|| {
        copy.append(NewId::Auto(0), [("f", "v")]).unwrap();
        copy.trim(Trim::max_len(99_850));
        copy.delete(ids[60_000]);
        copy.group_mut("g").unwrap().claim("b", [ids[30_000]], Claim::default(), 5);
    });
    assert!(bytes < 25_000, "{bytes}");
    assert!(stream.iter().eq(&events(100_000)));
    assert_eq!(stream.group("g").unwrap().consumer("a").unwrap().pending_len(), 50_000);
}

#[test]
fn an_exact_cap_allocates_no_more_than_appending_does() {
    let allocations = |cap| {
        let mut stream = events(10_000);
        let info = allocation_counter::measure(|| {
            for _ in 0..2000 {
                stream.append(NewId::Auto(0), [("f", "v")]).unwrap();
                stream.trim(Trim::max_len(cap));
            }
        });
        info.count_total
    };
    assert!(allocations(10_000) <= allocations(usize::MAX));
}

#[test]
fn removing_consumers_gives_the_space_back() {
    let mut stream = numbered(5000, Config::new());
    let entries = stream.heap_bytes();
    let mut group = stream.create_group("g", Position::START).unwrap();
    (0..5000).for_each(|n| _ = group.read(format!("worker-{n}"), 1, n));
    let before = stream.heap_bytes() - entries;
    let mut group = stream.group_mut("g").unwrap();
    for n in (0..5000).filter(|n| n % 100 != 0) {
        assert_eq!(group.remove_consumer(format!("worker-{n}")), Some(1));
    }
    let owners = group.as_group().pending(..).map(|it| it.consumer.unwrap().to_vec());
    assert!(owners.eq((0..5000).step_by(100).map(|n| format!("worker-{n}").into_bytes())));
    assert!(stream.heap_bytes() - entries < before / 30, "{}", stream.heap_bytes() - entries);
    assert_eq!(stream.check_invariants(), Ok(()));
}

#[test]
fn the_estimate_for_many_names_is_close() {
    let (stream, bytes) = allocated(|| {
        let mut stream = Stream::new();
        let mut group = stream.create_group("g", Position::START).unwrap();
        (0..1000).for_each(|n| _ = group.create_consumer(format!("worker-{n}"), 0));
        stream
    });
    assert!(stream.heap_bytes().abs_diff(bytes) < bytes / 20);
}

#[test]
fn entries_and_pending_entries_are_small() {
    let mut stream = events(50_000);
    let entries = stream.heap_bytes();
    assert!(entries < 28 * 50_000, "{entries}");
    let mut group = stream.create_group("g", Position::START).unwrap();
    for turn in 0..50_000 {
        group.read([turn as u8 % 50], 1, turn);
    }
    assert!(stream.heap_bytes() - entries < 15 * 50_000, "{}", stream.heap_bytes() - entries);
}

#[test]
fn deleting_gives_the_space_back() {
    for keep_one_in in [2, 10, 200] {
        let mut stream = events(20_000);
        let ids: Vec<_> = stream.iter().map(|entry| entry.id()).collect();
        for (at, id) in ids.into_iter().enumerate() {
            assert!(at % keep_one_in == 0 || stream.delete(id));
        }
        assert!(stream.heap_bytes() < 45 * stream.len() + 8192, "1 in {keep_one_in}");
    }
}

#[test]
fn acknowledging_gives_the_space_back() {
    let mut stream = numbered(50_000, Config::new());
    let entries = stream.heap_bytes();
    let mut group = stream.create_group("g", Position::START).unwrap();
    group.read("a", usize::MAX, 0);
    (1..=50_000).filter(|ms| ms % 100 != 0).for_each(|ms| _ = group.ack(id(ms)));
    assert!(stream.heap_bytes() - entries < 30 * 500 + 10_000, "{}", stream.heap_bytes() - entries);
}

#[test]
fn a_group_and_its_consumers_give_back_the_room_of_a_batch() {
    let mut stream = numbered(15_000, Config::new());
    let entries = stream.heap_bytes();
    let mut group = stream.create_group("g", Position::START).unwrap();
    group.read("a", 100, 0).for_each(|entry| assert!(group.ack(entry.id())));
    assert!(stream.heap_bytes() - entries < 3000, "{}", stream.heap_bytes() - entries);

    let mut group = stream.group_mut("g").unwrap();
    (0..149).for_each(|name| _ = group.read([name, 0], 100, 0));
    (101..=15_000).filter(|ms| ms % 100 != 0).for_each(|ms| assert!(group.ack(id(ms))));
    assert!(stream.heap_bytes() - entries < 400 * 150, "{}", stream.heap_bytes() - entries);
}

#[test]
fn removing_idle_consumers_leaves_a_backlog_alone() {
    let mut stream = numbered(10_000, Config::new());
    let mut group = stream.create_group("g", Position::START).unwrap();
    assert!(group.create_consumer("a", 0) && group.create_consumer("b", 0));
    group.read("c", usize::MAX, 0);
    let info = allocation_counter::measure(|| {
        assert_eq!(["a", "b"].map(|name| group.remove_consumer(name)), [Some(0); 2]);
    });
    assert!(info.bytes_total < 100, "{}", info.bytes_total);
}

#[test]
fn a_capped_stream_does_not_grow_even_without_block_limits() {
    let mut stream =
        Stream::with_config(Config::new().with_max_block_entries(0).with_max_block_bytes(0));
    for now in 0..20_000 {
        stream.append(NewId::Auto(now), [("f", "some value")]).unwrap();
        stream.trim(Trim::max_len(10));
        assert!(stream.heap_bytes() < 25_000);
    }
}

#[test]
fn a_huge_entry_leaves_no_huge_buffer_behind() {
    let mut stream = Stream::new();
    stream.append(id(1), [("f", vec![7; 1 << 20].as_slice())]).unwrap();
    stream.append(id(2), [("f", "v")]).unwrap();
    assert!(stream.heap_bytes() < (1 << 20) + 1000);
    stream.delete(id(1));
    assert!(stream.heap_bytes() < 1000);
}

#[test]
fn reading_allocates_nothing() {
    let stream = numbered(1000, Config::new());
    let info = allocation_counter::measure(|| {
        let both_ways = stream.range(id(10)..).chain(stream.iter().newest(500));
        black_box(
            both_ways.flat_map(|entry| entry.fields()).fold(0, |sum, (_, value)| sum + value.len()),
        );
    });
    assert_eq!(info.count_total, 0);
}
