use kv::Keyspace;
use lab::{Analyzer, Replacement, Share};
use rdb::{Export, Version};

fn dump(fill: impl FnOnce(&mut Keyspace)) -> Vec<u8> {
    let (mut keyspace, mut file) = (Keyspace::new(), Vec::new());
    fill(&mut keyspace);
    Export::new(&mut keyspace, Version::COMMON).unwrap().write(&mut file).unwrap();
    file
}

fn keys(shares: &[Share]) -> Vec<(&str, u64)> {
    shares.iter().map(|share| (share.name.as_str(), share.keys)).collect()
}

#[test]
fn keys_are_grouped_and_the_biggest_come_first() {
    let file = dump(|keyspace| {
        for user in 0..30 {
            keyspace.string(format!("user:{user:02}")).set("ann").unwrap();
        }
        keyspace.string("motd").set("hi").unwrap();
        keyspace.string("a:b").set("").unwrap();
        for member in 0..500 {
            keyspace.zset("board:march").insert(format!("player {member}"), 1.0).unwrap();
        }
    });
    let analysis = Analyzer::new().with_top(2).run(&file[..]).unwrap();
    assert_eq!((analysis.keys, analysis.file_bytes), (33, file.len() as u64));
    assert_eq!(keys(&analysis.by_type), [("sorted set", 1), ("string", 32)]);
    assert_eq!(keys(&analysis.by_encoding), [("sorted set, skiplist", 1), ("string, string", 32)]);
    assert_eq!(keys(&analysis.by_prefix), [("board:", 1), ("user:", 30), ("(others)", 2)]);
    // A type byte, and a length byte before the key and before the value.
    assert_eq!(analysis.by_prefix[1].bytes, 30 * (3 + 7 + 3));
    assert_eq!(analysis.by_prefix.iter().map(|share| share.bytes).sum::<u64>(), analysis.bytes);
    let biggest = Vec::from_iter(analysis.biggest.iter().map(|key| (&key.key[..5], key.len)));
    assert_eq!(biggest, [("board", Some(500)), ("user:", Some(3))]);
}

#[test]
fn a_key_cannot_move_the_cursor() {
    let file = dump(|keyspace| keyspace.string(b"\x1b[2J\n\xff/\xc3\xa9").set("").unwrap());
    let analysis = Analyzer::new().with_delimiter("/").run(&file[..]).unwrap();
    assert_eq!(analysis.biggest[0].key, r"\u{1b}[2J\n\xff/é");
    assert_eq!(analysis.by_prefix[0].name, r"\u{1b}[2J\n\xff/");
}

#[test]
fn one_value_is_held_at_a_time() {
    let noise =
        Vec::from_iter((0..20_000_u32).flat_map(|n| n.wrapping_mul(0x9e37_79b9).to_le_bytes()));
    let file =
        dump(|keyspace| (0..50).for_each(|n| keyspace.string(n.to_string()).set(&noise).unwrap()));
    let allocated = allocation_counter::measure(|| {
        assert_eq!(Analyzer::new().run(&file[..]).unwrap().keys, 50)
    });
    assert!(allocated.bytes_max < file.len() as u64 / 8, "{allocated:?}");
}

#[test]
fn a_damaged_file_gives_no_analysis() {
    let mut file = dump(|keyspace| keyspace.string("greeting").set("hello").unwrap());
    let in_value = file.len() - 10;
    file[in_value] ^= 1;
    assert!(Analyzer::new().run(&file[..]).unwrap_err().to_string().contains("checksum"));
}

fn fill_with_structures(keyspace: &mut Keyspace) {
    let ids = dict::Set::from_iter((0..5000_i64).map(dict::Item::from));
    keyspace.key("ids").set(ids, kv::Expiry::Never).unwrap();
    let names = dict::Set::from_iter((0..5000).map(|n| format!("user:{n}")));
    let mut sketch = hll::RedisSketch::new();
    sketch.insert_many(names.iter().take(3));
    keyspace.key("names").set(names, kv::Expiry::Never).unwrap();
    keyspace.key("visitors").set(sketch, kv::Expiry::Never).unwrap();
    keyspace.string("word").set("HYLL").unwrap();
}

#[test]
fn a_dump_and_a_folder_in_use_show_their_sketches_and_savings() {
    let folder = tempfile::tempdir().unwrap();
    let store = store::open(&folder).unwrap();
    fill_with_structures(&mut store.lock());
    store.sync().unwrap();
    let file = dump(fill_with_structures);
    for analysis in [Analyzer::new().run(&file[..]), Analyzer::new().run_on_folder(&folder)] {
        let analysis = analysis.unwrap();
        assert_eq!(keys(&analysis.by_type), [("set", 2), ("sketch", 1), ("string", 1)]);
        assert_eq!(analysis.biggest[2].len, Some(3));
        // The bitmap is smaller than a sketch, so the integers get no estimate.
        let savings = Vec::from_iter(analysis.savings.iter().map(|it| (&*it.key, it.replacement)));
        assert_eq!(savings, [("names", Replacement::Sketch), ("ids", Replacement::Bitmap)]);
        assert!(analysis.savings[1].new_memory_bytes < 1000);
    }
}

#[test]
fn the_memory_of_the_keys_adds_up_to_that_of_their_keyspace() {
    let mut actual = 0.0;
    let file = dump(|keyspace| {
        (0..3000).for_each(|n| keyspace.string(format!("user:{n}")).set("ann").unwrap());
        actual = keyspace.heap_bytes() as f64;
    });
    let estimate = Analyzer::new().run(&file[..]).unwrap().memory_bytes as f64;
    assert!((estimate / actual - 1.0).abs() < 0.15, "{estimate} against {actual}");
}
