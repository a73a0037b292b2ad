//! Sorting collections.

use kv::sort::{Lookup, Sort};
use kv::{Error, Keyspace};

use crate::support::keyspace;

fn sorted(db: &mut Keyspace, key: &str, sort: Sort<'_>) -> String {
    let cells = db.sort(key, &sort).unwrap().into_iter();
    cells
        .map(|cell| cell.map_or("-".into(), |cell| String::from_utf8(cell).unwrap()))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn elements_sort_as_numbers_or_as_bytes() {
    let (mut db, _) = keyspace();
    db.set("s").insert_many(["10", "9", "-1.5", "9.0"]).unwrap();
    assert_eq!(sorted(&mut db, "s", Sort::new()), "-1.5 9 9.0 10");
    assert_eq!(sorted(&mut db, "s", Sort::new().alphabetical().descending().limit(1, 2)), "9 10");
    db.set("s").insert("text").unwrap();
    assert_eq!(db.sort("s", &Sort::new()), Err(Error::NotAFloat));
}

#[test]
fn weights_and_columns_come_from_other_keys() {
    let (mut db, _) = keyspace();
    db.set("s").insert_many(["ann", "bob", "eve"]).unwrap();
    db.hash("user:ann").insert("age", "41").unwrap();
    db.hash("user:bob").insert("age", "-9").unwrap();
    let age = Lookup::Key { prefix: b"user:", suffix: b"", field: Some(b"age") };
    let sort = Sort::new().by(age).get(Lookup::Element).get(age);
    assert_eq!(sorted(&mut db, "s", sort.clone()), "bob -9 eve - ann 41");

    assert_eq!(db.list("s").store_sorted("s", &sort), Ok(6));
    let unsorted = Sort::new().by(Lookup::Nothing).descending();
    assert_eq!(sorted(&mut db, "s", unsorted), "41 ann  eve -9 bob");
}

#[test]
fn lookups_too_large_to_copy_are_refused() {
    let mut db = kv::Keyspace::new();
    db.config_mut().max_string_len = 1 << 20;
    for name in ["a", "b", "c"] {
        db.bitmap(name).set(8_000_000, true).unwrap();
        db.list("names").push_many(kv::list::End::Back, [name]).unwrap();
    }
    let named = Lookup::Key { prefix: b"", suffix: b"", field: None };
    for sort in [Sort::new().by(Lookup::Nothing).get(named), Sort::new().by(named).alphabetical()] {
        assert_eq!(db.sort("names", &sort), Err(kv::Error::SortTooLarge { limit: 2 << 20 }));
    }
}
