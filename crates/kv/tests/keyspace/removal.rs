//! Notices of removal.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use kv::RemovalCause::{self, Deleted, Evicted, Expired};
use kv::list::End;
use kv::{Db, Error, EvictionPolicy, Expiry, IfExists, Keyspace, Removal, ValueRef};

use crate::support::{OTHER, SECOND, keyspace};

fn listen(db: &mut Keyspace) -> Receiver<Removal> {
    let (sender, receiver) = mpsc::channel();
    db.on_removal(move |removal| sender.send(removal).unwrap());
    receiver
}

#[track_caller]
fn assert_heard(removals: &Receiver<Removal>, expected: &[(&str, RemovalCause)]) {
    let mut heard: Vec<_> = removals.try_iter().collect();
    heard.sort_by(|a, b| a.key().cmp(b.key()));
    let heard = heard.iter().map(|it| (str::from_utf8(it.key()).unwrap(), it.cause()));
    assert_eq!(heard.collect::<Vec<_>>(), expected);
}

#[test]
fn each_way_out_has_its_cause() {
    let (mut db, clock) = keyspace();
    let removals = listen(&mut db);
    db.string_set_many([("a", "1"), ("b", "2"), ("c", "3")], Expiry::Never).unwrap();
    db.string("a").set("overwritten").unwrap();
    db.key("b").rename("renamed", IfExists::Replace).unwrap();
    db.key("missing").remove().unwrap();
    assert_heard(&removals, &[]);

    db.key("a").remove().unwrap();
    db.list("list").push(End::Back, "item").unwrap();
    db.list("list").pop(End::Back).unwrap();
    assert_heard(&removals, &[("a", Deleted), ("list", Deleted)]);

    db.string_set_many([("swept", "1"), ("replaced", "2")], SECOND).unwrap();
    db.hash("hash").insert("field", "value").unwrap();
    db.hash("hash").expire("field", SECOND).unwrap();
    clock.advance(2 * SECOND);
    db.string("replaced").set("new").unwrap();
    db.maintain(usize::MAX);
    assert_heard(&removals, &[("hash", Expired), ("replaced", Expired), ("swept", Expired)]);

    db.key("c").expire(SECOND).unwrap();
    clock.advance(2 * SECOND);
    db.clear().unwrap();
    assert_heard(&removals, &[("c", Expired), ("renamed", Deleted), ("replaced", Deleted)]);
}

#[test]
fn a_notice_has_the_database_and_the_value() {
    let (mut db, _) = keyspace();
    let removals = listen(&mut db);
    db.select(OTHER);
    db.zset("board").insert("ann", 3.0).unwrap();
    let mut db = db.with_max_memory(0, EvictionPolicy::AllKeysLru);
    db.maintain(1);
    let removal = removals.try_recv().unwrap();
    assert_eq!((removal.database(), removal.cause()), (OTHER, Evicted));
    assert!(matches!(removal.value(), ValueRef::SortedSet(set) if set.len() == 1));

    let mut other = Keyspace::new();
    other.key("kept").set(removal.into_value(), Expiry::Never).unwrap();
    assert_eq!(other.zset("kept").score("ann"), Ok(Some(3.0)));
}

#[test]
fn a_transaction_is_heard_of_only_once_it_is_kept() {
    let (mut db, clock) = keyspace();
    let removals = listen(&mut db);
    db.string_set_many([("a", "1"), ("b", "2")], Expiry::Never).unwrap();
    db.string("due").set_expiring("3", SECOND).unwrap();
    clock.advance(2 * SECOND);
    let outer = db.transaction(|db| {
        let inner = db.transaction(|db| {
            db.key("b").remove()?;
            db.clear()?;
            Err::<(), _>(Error::NoSuchKey)
        });
        db.key("a").remove()?;
        assert_heard(&removals, &[]);
        Ok::<_, Error>(inner)
    });
    assert_eq!(outer, Ok(Err(Error::NoSuchKey)));
    db.maintain(usize::MAX);
    assert_heard(&removals, &[("a", Deleted), ("due", Expired)]);
}

#[test]
fn a_listener_may_lock_write_and_panic() {
    let (db, (sender, done)) = (Db::new(), mpsc::channel());
    let handle = db.clone();
    // Each notice causes the next, for longer than a stack could nest them.
    db.on_removal(move |removal| match str::from_utf8(removal.key()).unwrap().parse().unwrap() {
        0 => panic!("the listener fails"),
        20_000 => sender.send(()).unwrap(),
        n => {
            let (mut db, next) = (handle.lock(), (n + 1u32).to_string());
            db.string(&next).set("").unwrap();
            db.key(&next).remove().unwrap();
        }
    });
    let mut guard = db.lock();
    guard.string_set_many([("0", ""), ("1", "")], Expiry::Never).unwrap();
    ["0", "1"].iter().for_each(|key| _ = guard.key(key).remove());
    assert!(done.try_recv().is_err());
    drop(guard);
    assert_eq!(done.try_recv(), Ok(()));
    db.on_removal(drop);
}

#[test]
fn the_background_thread_expires_evicts_and_tells() {
    let db = Db::new();
    let removals = listen(&mut db.lock());
    let next = || removals.recv_timeout(60 * SECOND).unwrap().cause();
    db.lock().string("brief").set_expiring("1", Duration::from_millis(1)).unwrap();
    assert_eq!(next(), Expired);

    db.lock().string("lasting").set("2").unwrap();
    db.lock().config_mut().eviction = EvictionPolicy::AllKeysRandom;
    db.lock().config_mut().max_memory = Some(1);
    assert_eq!(next(), Evicted);
}

#[test]
fn a_keyspace_that_is_moved_into_or_out_of_a_db_calls_its_listener_when_it_should() -> kv::Result<()>
{
    let (db, (sender, removals)) = (Db::new(), std::sync::mpsc::channel());
    let set_and_remove = |keyspace: &mut kv::Keyspace| {
        keyspace.string("a").set("1")?;
        keyspace.key("a").remove()
    };
    let mut outsider = kv::Keyspace::new();
    outsider.on_removal(move |removal| sender.send(removal).unwrap());
    set_and_remove(&mut outsider)?;
    assert_eq!(removals.try_iter().count(), 1);

    let mut guard = db.lock();
    let inside = &mut *guard;
    *inside = outsider;
    set_and_remove(inside)?;
    assert_eq!(removals.try_iter().count(), 0, "it ran under the lock");
    drop(guard);
    assert_eq!(removals.try_iter().count(), 1);

    let mut outsider = std::mem::take(&mut *db.lock());
    set_and_remove(&mut outsider)?;
    assert_eq!(removals.try_iter().count(), 1);
    Ok(())
}
