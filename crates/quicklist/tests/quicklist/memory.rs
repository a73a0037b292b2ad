//! What a list allocates.

use allocation_counter::measure;
use quicklist::{Config, End, QuickList};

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
        let mut held = 0;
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

#[test]
fn a_short_queue_in_a_steady_state_allocates_nothing() {
    let mut list: QuickList = (0..20).map(job).collect();
    let cycle = |list: &mut QuickList| {
        for _ in 0..1_000 {
            list.push_back("job:000000000000").unwrap();
            list.pop_front();
        }
    };
    cycle(&mut list);
    assert_eq!(measure(|| cycle(&mut list)).count_total, 0);
}

#[test]
fn a_huge_item_is_popped_without_a_copy() {
    let mut list = QuickList::from([vec![b'x'; 100_000]]);
    assert_eq!(measure(|| drop(list.pop_owned(End::Back))).count_total, 0);
    assert_eq!(list.heap_bytes(), 0);
}
