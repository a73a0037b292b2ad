//! Strings as bitmaps.

use kv::bitmap::{self, Field, FieldOp, MAX_OFFSET, Op, Overflow};
use kv::{Config, Error, Keyspace};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Replica, SECOND, keyspace, text};

const BYTE: Field = match Field::unsigned(8) {
    Ok(field) => field,
    Err(_) => unreachable!(),
};

fn set_byte(offset: u64, value: i64) -> FieldOp {
    FieldOp::Set { field: BYTE, offset, value, overflow: Overflow::Fail }
}

#[test]
fn bits_and_strings_are_the_same_value() {
    let (mut db, _) = keyspace();
    db.string("k").set("a").unwrap();
    assert_eq!(db.bitmap("k").count_ones(), Ok(3));
    assert_eq!(db.bitmap("k").set(6, true), Ok(false));
    db.string("k").append("t").unwrap();
    assert_eq!(db.bitmap("k").apply_fields(&[set_byte(16, b's'.into())]), Ok(vec![Some(0)]));
    assert_eq!(text(&mut db, "k").unwrap(), "cts");
    assert_eq!(db.bitmap("k").get_field(BYTE, 8), Ok(b't'.into()));
}

#[test]
fn a_far_bit_costs_bytes_and_strings_do_not_show_it() {
    let (mut db, _) = keyspace();
    db.string("k").set("head").unwrap();
    let before = db.heap_bytes();
    db.bitmap("k").set(MAX_OFFSET, true).unwrap();
    db.string("k").write_at(300_000_000, "middle").unwrap();
    assert!(db.heap_bytes() < before + 1000);
    assert_eq!(db.string("k").len(), Ok(1 << 29));
    assert_eq!(db.string("k").range(299_999_999..300_000_002).unwrap(), &b"\0mi"[..]);
    assert_eq!(db.bitmap("k").find(true, 3_000_000_000..), Ok(Some(MAX_OFFSET)));
}

#[test]
fn refused_writes_and_plain_reads_create_no_key() {
    let mut config = Config::default();
    config.max_string_len = 10;
    let mut db = Keyspace::new().with_config(config);
    let too_far = bitmap::Error::OffsetTooLarge(MAX_OFFSET + 1).into();
    assert_eq!(db.bitmap("k").set(MAX_OFFSET + 1, true), Err(too_far));
    let too_long = Error::StringTooLong { limit: 10 };
    assert_eq!(db.bitmap("k").apply_fields(&[set_byte(0, 1), set_byte(80, 1)]), Err(too_long));
    let get = FieldOp::Get { field: BYTE, offset: 0 };
    assert_eq!(db.bitmap("k").apply_fields(&[get]), Ok(vec![Some(0)]));
    assert!(db.is_empty());
    assert_eq!(db.bitmap("k").set(79, true), Ok(false));
}

#[test]
fn a_write_that_changes_nothing_has_no_effect() {
    let (mut db, _) = keyspace();
    db.string("k").set([0x80]).unwrap();
    let before = db.changes();
    db.bitmap("k").set(0, true).unwrap();
    db.bitmap("k").apply_fields(&[set_byte(0, 0x80), set_byte(0, 256)]).unwrap();
    assert_eq!(db.changes(), before);
}

#[test]
fn a_result_may_replace_a_source_and_an_empty_one_removes_the_key() {
    let (mut db, clock) = keyspace();
    db.string("a").set_expiring("ab", SECOND).unwrap();
    db.string("b").set(" ").unwrap();
    assert_eq!(db.bitmap("a").combine(Op::Xor, &["a", "b", "missing"]), Ok(2));
    clock.advance(SECOND * 2);
    assert_eq!(text(&mut db, "a").unwrap(), "Ab");
    assert_eq!(db.bitmap("a").combine(Op::Not, &["missing"]), Ok(0));
    assert_eq!(text(&mut db, "a"), None);
}

#[test]
fn replaying_effects_rebuilds_the_bitmaps() {
    let (mut db, _) = keyspace();
    let replica = Replica::follow(&mut db);
    let mut rng = SmallRng::seed_from_u64(3);
    for _ in 0..3000 {
        let [key, a, b] = [(); 3].map(|()| [rng.random_range(b'a'..b'e')]);
        let base = [0, 0, 65_500, 4_000_000_000][rng.random_range(0..4)];
        let choice = rng.random_range(0..10);
        let mut field_op = || {
            let field = Field::signed(rng.random_range(1..=12)).unwrap();
            let (offset, value) = (base + rng.random_range(0..40), rng.random_range(-3..40));
            let overflow =
                [Overflow::Wrap, Overflow::Saturate, Overflow::Fail][rng.random_range(0..3)];
            match rng.random() {
                true => FieldOp::Set { field, offset, value, overflow },
                false => FieldOp::Increment { field, offset, by: value, overflow },
            }
        };
        match choice {
            0..4 => db.bitmap(key).apply_fields(&[field_op(), field_op(), field_op()]).map(drop),
            4..7 => db.bitmap(key).set(base + rng.random_range(0..70), rng.random()).map(drop),
            7 => db.bitmap(key).combine(Op::ALL[rng.random_range(0..8)], &[a, b]).map(drop),
            _ => db.key(key).remove().map(drop),
        }
        .unwrap();
        replica.assert_matches(&db);
    }
}
