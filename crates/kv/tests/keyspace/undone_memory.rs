//! What a failed transaction leaves of `heap_bytes`, when values and tables have many blocks.

use kv::list::End;
use kv::stream::Position;
use kv::zset::When;
use kv::{IfExists, Keyspace, Result};

use crate::support::{OTHER, SECOND, keyspace, undone};

fn item(n: usize) -> String {
    format!("{n:<0$}", 60 + n % 40)
}

/// Undoes `work`, which must leave the same number of bytes.
#[track_caller]
fn leaves_no_trace<T>(db: &mut Keyspace, work: impl FnOnce(&mut Keyspace) -> Result<T>) {
    let bytes = db.heap_bytes();
    undone(db, work);
    assert_eq!(db.heap_bytes(), bytes);
}

#[test]
fn tables_and_schedules_come_back_to_the_byte() -> Result<()> {
    let add = |db: &mut Keyspace, n| db.string(item(n)).set_expiring("1", SECOND);
    for reserved in [0, 10_000] {
        let (mut db, _) = keyspace();
        db.reserve(reserved);
        leaves_no_trace(&mut db, |db| add(db, 0));
        for n in 0..3000 {
            add(&mut db, n)?;
            if reserved == 0 {
                leaves_no_trace(&mut db, |db| add(db, n + 1));
            }
        }
        leaves_no_trace(&mut db, |db| (3000..9000).try_for_each(|n| add(db, n)));
        leaves_no_trace(&mut db, |db| {
            (0..3000).try_for_each(|n| db.key(item(n)).remove().map(drop))
        });
        leaves_no_trace(&mut db, |db| {
            (0..2900)
                .try_for_each(|n| db.key(item(n)).move_to(OTHER, item(n), IfExists::Keep).map(drop))
        });
    }
    Ok(())
}

#[test]
fn the_ends_of_a_long_list_come_back_to_the_byte() -> Result<()> {
    let (mut db, _) = keyspace();
    db.list("list").push_many(End::Back, (0..40_000).map(item))?;
    for (round, end) in [End::Front, End::Back].into_iter().cycle().take(300).enumerate() {
        let count = [1, 1, 1, 30, 90, 2000, 1][round % 7];
        leaves_no_trace(&mut db, |db| db.list("list").push_many(end, (0..count).map(item)));
        leaves_no_trace(&mut db, |db| db.list("list").pop_many(end, count));
        leaves_no_trace(&mut db, |db| {
            (0..count.min(150))
                .try_for_each(|_| db.list("list").move_to(end, "list", end.opposite()).map(drop))
        });
        leaves_no_trace(&mut db, |db| db.list("list").trim(count..39_990));
        // The next round starts at another place in the chunks.
        db.list("list").push_bounded(End::Back, item(round), 40_000)?;
    }
    Ok(())
}

#[test]
fn a_long_string_comes_back_to_the_byte() -> Result<()> {
    let (mut db, _) = keyspace();
    let mut mostly_zeros = vec![0; 200_000];
    mostly_zeros.iter_mut().step_by(6).for_each(|byte| *byte = 0b1001);
    for text in [vec![b'x'; 200_000], mostly_zeros] {
        db.string("text").set(text)?;
        for _ in 0..2 {
            leaves_no_trace(&mut db, |db| db.string("text").append("more"));
            leaves_no_trace(&mut db, |db| db.string("text").append([1; 500_000]));
            leaves_no_trace(&mut db, |db| db.bitmap("text").set(1 << 30, true));
            leaves_no_trace(&mut db, |db| {
                db.key("text").expire(SECOND)?;
                db.key("text").rename("other", IfExists::Replace)?;
                db.string("other").append("more")
            });
            // This gives it spare capacity.
            db.string("text").append("kept")?;
        }
    }
    Ok(())
}

type Write = fn(&mut Keyspace, usize) -> Result<()>;

/// For each type whose large values are undone by inverse steps, a write that adds an element.
const ADDITIONS: [Write; 5] = [
    |db, n| db.hash("key").insert(item(n), "value").map(drop),
    |db, n| db.set("key").insert(item(n)).map(drop),
    |db, n| db.zset("key").insert_many([(item(n), (n % 977) as f64)], When::Always).map(drop),
    |db, n| {
        let len = db.list("key").len()?;
        db.list("key").insert(if n < 20_000 { len } else { n * 7919 % len }, item(n)).map(drop)
    },
    |db, n| {
        db.stream("key").append([("item", item(n))])?;
        db.stream("key").group_or_create("workers", Position::START)?.read("ann", 1).map(drop)
    },
];

#[test]
fn a_value_that_is_cheap_to_copy_comes_back_to_the_byte() -> Result<()> {
    for (add, len) in ADDITIONS.into_iter().zip([3000, 3000, 350, 5000, 350]) {
        let (mut db, _) = keyspace();
        (0..len).try_for_each(|n| add(&mut db, n))?;
        for count in [1, 10, 1000] {
            leaves_no_trace(&mut db, |db| (20_000..20_000 + count).try_for_each(|n| add(db, n)));
        }
    }
    Ok(())
}

#[test]
fn the_spare_capacity_left_in_a_large_value_is_small_and_does_not_add_up() -> Result<()> {
    // An insert in the middle of a list may split its chunk, once.
    for (add, percent) in ADDITIONS.into_iter().zip([1, 1, 1, 6, 1]) {
        let (mut db, _) = keyspace();
        (0..20_000).try_for_each(|n| add(&mut db, n))?;
        let bytes = db.heap_bytes();
        undone(&mut db, |db| (20_000..25_000).try_for_each(|n| add(db, n)));
        assert!(db.heap_bytes().abs_diff(bytes) <= bytes / 100);
        for n in 20_000..25_000 {
            undone(&mut db, |db| add(db, n));
            assert!(db.heap_bytes().abs_diff(bytes) <= bytes / 100 * percent);
        }
    }
    Ok(())
}
