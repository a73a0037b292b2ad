//! What a list allocates.

use allocation_counter::measure;
use quicklist::{ChunkSize, Config, End, QuickList};

const COUNT: usize = 100_000;

fn job(n: usize) -> String {
    format!("job:{n:012}")
}

/// A number that looks random, and is the same on every run.
fn scatter(n: usize) -> u64 {
    let mixed = (n as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mixed ^ (mixed >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9)
}

fn varied(n: usize) -> Vec<u8> {
    vec![b'v'; 8 + (scatter(n) >> 32) as usize % 17]
}

fn pushed(end: End, items: impl Iterator<Item: AsRef<[u8]>>) -> QuickList {
    let mut list = QuickList::new();
    items.for_each(|item| list.push(end, item).unwrap());
    list
}

fn bytes_per_item(list: &QuickList) -> f64 {
    list.heap_bytes() as f64 / list.len() as f64
}

#[test]
fn heap_bytes_is_what_the_allocator_handed_out() {
    for depth in [0, 1] {
        let mut list = QuickList::with_config(Config::new().with_compress_depth(depth));
        // Custom settings are on the heap from the start.
        let mut held = list.heap_bytes() as i64;
        let steps: [fn(&mut QuickList); 6] = [
            |list| list.extend((0..5_000).map(job)),
            |list| list.push_many(End::Front, (0..5_000).map(varied)).unwrap(),
            |list| list.insert(7_000, [b'x'; 20_000]).unwrap(),
            |list| list.retain(|item| item.len() != 12),
            |list| drop(list.drain(1_000..8_000)),
            |list| list.clear(),
        ];
        for step in steps {
            held += measure(|| step(&mut list)).bytes_current;
            assert_eq!(list.heap_bytes() as i64, held);
        }
    }
}

#[test]
fn a_list_of_three_items_is_one_small_allocation() {
    let mut list = QuickList::new();
    let usage = measure(|| list.extend(["milk", "42", "a loaf of bread"]));
    assert_eq!(usage.count_current, 1);
    assert!(usage.bytes_current <= 64, "{usage:?}");
}

#[test]
fn items_of_one_length_cost_little_more_than_their_bytes() {
    for end in [End::Front, End::Back] {
        let each = bytes_per_item(&pushed(end, (0..COUNT).map(job)));
        assert!(each < 16.3, "{end:?}: {each}");
    }
}

#[test]
fn items_of_mixed_lengths_cost_two_bytes_more() {
    for end in [End::Front, End::Back] {
        let each = bytes_per_item(&pushed(end, (0..COUNT).map(varied)));
        assert!(each < 18.4, "{end:?}: {each}");
    }
}

#[test]
fn numbers_take_no_more_room_than_in_a_listpack() {
    let listpack_bytes = |number: i64| match number {
        0..128 => 2,
        -4096..4096 => 3,
        -0x8000..0x8000 => 4,
        -0x80_0000..0x80_0000 => 5,
        -0x8000_0000..0x8000_0000 => 6,
        _ => 10,
    };
    let shapes: [fn(usize) -> i64; 6] = [
        |n| n as i64,
        |n| (scatter(n) >> 57) as i64,
        |n| (scatter(n) >> 34) as i64,
        |n| scatter(n) as i64,
        |n| scatter(n) as i64 >> (n % 64),
        |n| if n % 20 == 0 { 1_700_000_000_000 } else { n as i64 % 100 },
    ];
    for (shape, number) in shapes.into_iter().enumerate() {
        let list: QuickList = (0..COUNT).map(|n| number(n).to_string()).collect();
        let listpack: usize = (0..COUNT).map(number).map(listpack_bytes).sum();
        assert!(list.heap_bytes() <= listpack, "{shape}: {} > {listpack}", list.heap_bytes());
    }
}

#[test]
fn compression_shrinks_repetitive_items() {
    let mut list = QuickList::with_config(Config::new().with_compress_depth(1));
    list.extend((0..COUNT).map(job));
    assert!(bytes_per_item(&list) < 6.0, "{}", bytes_per_item(&list));
}

#[test]
fn memory_comes_back_as_a_list_drains() {
    for end in [End::Front, End::Back] {
        let mut list: QuickList = (0..COUNT).map(job).collect();
        while list.pop(end).is_some() {
            let allowed =
                if list.len() < 100 { 64 * list.len() + 128 } else { 17 * list.len() + 16_384 };
            assert!(list.heap_bytes() <= allowed, "{} for {}", list.heap_bytes(), list.len());
        }
        assert_eq!(list.heap_bytes(), 0);
    }
}

#[test]
fn memory_comes_back_as_a_list_thins() {
    let mut list: QuickList = (0..COUNT).map(job).collect();
    list.retain(|item| item.ends_with(b"0"));
    assert!(bytes_per_item(&list) < 17.0, "{}", bytes_per_item(&list));

    for n in 0..COUNT / 10 - 2_000 {
        list.remove(scatter(n) as usize % list.len());
    }
    assert!(bytes_per_item(&list) < 24.0, "{}", bytes_per_item(&list));
}

/// Items for a queue to cycle through: each shape leads to another layout or size of chunk.
fn payloads() -> [(&'static str, Vec<Vec<u8>>); 9] {
    let shape = |item: fn(usize) -> Vec<u8>| (0..499).map(item).collect();
    fn text(n: usize, lens: std::ops::Range<usize>) -> Vec<u8> {
        vec![b'{'; lens.start + (scatter(n) >> 32) as usize % lens.len()]
    }
    fn number(n: usize) -> Vec<u8> {
        (scatter(n) >> (33 + n % 16)).to_string().into()
    }
    [
        ("one length", shape(|n| job(n).into())),
        ("8 to 24 bytes", shape(varied)),
        ("about 200 bytes", shape(|n| text(n, 160..240))),
        ("about 2,000 bytes", shape(|n| text(n, 1_600..2_400))),
        ("200 to 2,000 bytes", shape(|n| text(n, 200..2_000))),
        ("10,000 bytes", shape(|n| text(n, 10_000..10_001))),
        ("numbers", shape(number)),
        ("one length, but for a few", shape(|n| if n == 9 { varied(n) } else { job(n).into() })),
        ("text and numbers", shape(|n| if n % 7 == 0 { number(n) } else { text(n, 100..900) })),
    ]
}

/// The allocations that `turn` makes on a list of `depth` items, after a warm-up.
fn steady_allocations(
    config: Config,
    (end, depth): (End, usize),
    items: &[Vec<u8>],
    turn: impl Fn(&mut QuickList, &[u8]),
) -> u64 {
    let varies = items.iter().any(|item| item.len() != items[0].len());
    let (mut list, mut items) = (QuickList::with_config(config), items.iter().cycle());
    items.by_ref().take(depth).for_each(|item| list.push(end, item).unwrap());
    let mut run = || items.by_ref().take(2 * depth + 4_000).for_each(|item| turn(&mut list, item));
    run();
    match measure(&mut run).count_total {
        // With mixed lengths, a buffer may meet its longest run of items late.
        1..=3 if varies => measure(run).count_total,
        count => count,
    }
}

#[test]
fn a_queue_at_a_steady_depth_allocates_nothing() {
    let mut allocating = Vec::new();
    for (shape, items) in payloads() {
        for depth in [1, 2, 4, 7, 20, 40, 100, 450, 530, 1_000, 3_000] {
            for end in [End::Front, End::Back] {
                let count =
                    steady_allocations(Config::new(), (end, depth), &items, |list, item| {
                        list.push(end, item).unwrap();
                        list.pop(end.opposite());
                    });
                allocating.extend((count > 0).then_some((shape, depth, end, count)));
            }
        }
    }
    assert_eq!(allocating, []);
}

#[test]
fn a_capped_list_and_a_stack_at_a_steady_depth_allocate_nothing() {
    let config = Config::new();
    for (len, depth) in (1..12).map(|depth| (2_000, depth)).chain([(2_000, 64), (10_000, 1)]) {
        let items = [vec![b'x'; len]];
        let capped = steady_allocations(config, (End::Front, depth), &items, |list, item| {
            list.push_bounded(End::Front, item, depth).unwrap();
        });
        let stack = steady_allocations(config, (End::Back, depth), &items, |list, item| {
            list.push_back(item).unwrap();
            list.pop_back();
        });
        assert_eq!((len, depth, capped, stack), (len, depth, 0, 0));
    }
}

#[test]
fn a_steady_queue_allocates_nothing_with_a_pinned_chunk_size() {
    let items: Vec<_> = (0..499).map(|n| job(n).into_bytes()).collect();
    for size in [ChunkSize::Items(50), ChunkSize::Bytes(4096)] {
        for depth in [10, 50, 240, 300, 2_000] {
            let config = Config::new().with_chunk_size(size);
            let count = steady_allocations(config, (End::Back, depth), &items, |list, item| {
                list.push_back(item).unwrap();
                list.pop_front();
            });
            assert_eq!((size, depth, count), (size, depth, 0));
        }
    }
}

#[test]
fn a_queue_that_has_turned_over_stays_small_and_gives_its_memory_back() {
    for (shape, items) in payloads() {
        let mut arriving = items.iter().cycle();
        let mut list: QuickList = arriving.by_ref().take(5_000).collect();
        let filled = list.heap_bytes();
        for item in arriving.take(12_000) {
            list.push_back(item).unwrap();
            list.pop_front();
        }
        assert!(
            list.heap_bytes() < filled + filled / 20 + 16_384,
            "{shape}: {}",
            list.heap_bytes()
        );

        let held = list.heap_bytes();
        let freed = -measure(|| list.shrink_to_fit()).bytes_current;
        assert!(freed > 0 && list.heap_bytes() == held - freed as usize, "{shape}");

        while list.len() > 5 {
            list.pop_front();
        }
        let bytes: usize = list.iter().map(|item| item.len() + 2).sum();
        assert!(list.heap_bytes() <= 4 * bytes + 1_024, "{shape}: {}", list.heap_bytes());
    }
}

#[test]
fn shrinking_frees_the_room_in_reused_chunks() {
    let item = |n: usize| vec![b'x'; if n.is_multiple_of(12) { 20_000 } else { 200 }];
    let mut list: QuickList = (0..3_000).map(item).collect();
    let fresh = list.heap_bytes();
    for n in 0..6_000 {
        list.push_back(item(n)).unwrap();
        list.pop_front();
    }
    list.shrink_to_fit();
    assert!(list.heap_bytes() < fresh + fresh / 100, "{} for {fresh}", list.heap_bytes());
    assert!(list.iter().eq((0..3_000).map(item)) && list.check_invariants().is_ok());
}

#[test]
fn cutting_out_most_of_a_queue_frees_its_spare_chunks() {
    let item = [b'x'; 2_000];
    let mut list: QuickList = std::iter::repeat_n(item, 10_000).collect();
    for burst in [1, 100, 300, 300] {
        list.extend(std::iter::repeat_n(item, burst));
        list.discard(End::Front, burst);
    }
    let spare = |list: &QuickList| {
        list.heap_bytes() - list.chunks().map(|chunk| chunk.heap_bytes).sum::<usize>()
    };
    assert!(spare(&list) > 200_000, "{}", spare(&list));
    list.remove_range(100..9_900);
    assert!(spare(&list) < 4_096, "{}", spare(&list));
}

#[test]
fn a_steady_queue_shrinks_when_its_items_do() {
    for depth in [3, 20] {
        let mut list: QuickList = vec![[b'x'; 2_000]; depth].into_iter().collect();
        for len in [2_000, 4] {
            for _ in 0..20_000 {
                list.push_back(&[b'x'; 2_000][..len]).unwrap();
                list.pop_front();
            }
        }
        assert!(list.heap_bytes() < 1_024, "{depth}: {}", list.heap_bytes());
    }
}

#[test]
fn long_items_cost_under_one_percent_more_than_their_bytes() {
    let items = || (0..10_000).map(|n| vec![b'{'; 1_600 + (scatter(n) >> 32) as usize % 800]);
    let bytes: usize = items().map(|item| item.len()).sum();
    for end in [End::Front, End::Back] {
        let list = pushed(end, items());
        assert!(list.heap_bytes() < bytes + bytes / 100, "{end:?}: {}", list.heap_bytes());
        assert!(list.len() / list.chunks().len() >= 30);
    }
}

#[test]
fn a_clone_shares_chunks_and_a_write_copies_only_those_it_touches() {
    let original: QuickList = (0..COUNT).map(job).collect();
    let (chunk, mut clone) = (8_192, QuickList::new());
    let cloned = measure(|| clone = original.clone()).bytes_total as usize;
    assert!(cloned < 2 * chunk + 100 * original.chunks().len(), "{cloned}");

    let writes: [fn(&mut QuickList); 6] = [
        |list| list.set(COUNT / 2, job(0)).unwrap(),
        |list| list.insert(COUNT / 3, job(0)).unwrap(),
        |list| _ = list.remove_range(10_000..30_000),
        |list| _ = list.discard(End::Front, 5_000),
        |list| _ = list.remove_matches(job(70_000), End::Back, 1),
        |list| {
            let mut back = list.split_off(20_000).unwrap();
            list.append(&mut back);
        },
    ];
    for (step, write) in writes.into_iter().enumerate() {
        let copied = measure(|| write(&mut clone)).bytes_total as usize;
        assert!(copied < 10 * chunk, "{step}: {copied}");
    }
    assert!(original.iter().eq((0..COUNT).map(job)));
}

#[test]
fn a_huge_item_is_popped_without_a_copy() {
    let mut list = QuickList::from([vec![b'x'; 100_000]]);
    assert_eq!(measure(|| drop(list.pop_owned(End::Back))).count_total, 0);
    assert_eq!(list.heap_bytes(), 0);
}
