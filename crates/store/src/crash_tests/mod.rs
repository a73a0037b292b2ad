//! Every write and sync is failed in turn, and the folder is reopened after every kind of crash.

mod full_disk;
mod memory;
mod shared_syncs;

use std::sync::Arc;

use kv::Keyspace;
use memory::{Fault, Memory, Survives};

use crate::folder::{Access, Folder};
use crate::frame::{self, Frame, Part, Reader};
use crate::layout::{Generation, Layout, Name};
use crate::log::{Segment, Tail, Writer};
use crate::offline::rewrite_folder;
use crate::{Error, Options, Store, SyncPolicy};

const NEVER: SyncPolicy = SyncPolicy::Never;

const CRASHES: [Survives; 7] = [
    Survives::Nothing,
    Survives::Half,
    Survives::Zeros,
    Survives::SomePages(1),
    Survives::SomePages(2),
    Survives::SomePages(3),
    Survives::Everything,
];

fn open(folder: &Memory, policy: SyncPolicy) -> crate::Result<Store> {
    Store::open(Box::new(folder.clone()), Options::new().sync(policy))
}

/// One transaction of two writes that are not idempotent, so a repeat shows as well as a loss.
fn step(db: &mut Keyspace) -> kv::Result<usize> {
    db.string("first").append("x")?;
    db.string("second").append("y")
}

/// How many steps the keyspace holds.
fn steps(store: &Store) -> usize {
    let mut db = store.lock();
    let (first, second) = (db.string("first").len().unwrap(), db.string("second").len().unwrap());
    assert_eq!(first, second, "a transaction is torn");
    first
}

#[derive(Debug, Default)]
struct Promised {
    /// Steps that no crash may lose.
    durable: usize,
    /// Steps that the death of the process alone may not lose.
    acknowledged: usize,
    /// Steps that were not refused.
    made: usize,
}

/// Writes, syncs, takes snapshots and reopens, going on after failures as a server would.
fn work(folder: &Memory, policy: SyncPolicy) -> Promised {
    let mut promised = Promised::default();
    for round in ["wwSwswSSw", "wSwwswww"] {
        // Only a restart of the machine shows what a failed sync has dropped.
        if folder.has_dropped_bytes() {
            break;
        }
        let Ok(store) = open(folder, policy) else { continue };
        for action in round.chars() {
            let before = steps(&store);
            let safe = match action {
                'w' => {
                    let result = store.transaction(step);
                    let is_refused = matches!(result, Err(kv::Error::Log(_)));
                    assert_eq!(steps(&store), before + usize::from(!is_refused), "{result:?}");
                    promised.made = steps(&store);
                    promised.acknowledged = result.clone().unwrap_or(promised.acknowledged);
                    result.is_ok() && policy == SyncPolicy::Always
                }
                's' => store.sync().is_ok(),
                _ => store.save().is_ok(),
            };
            if safe {
                promised.durable = steps(&store);
            }
        }
    }
    promised
}

/// Runs `run` on a copy of `start` for each operation that can fail in it, and each way to fail.
fn with_each_fault(start: &Memory, mut run: impl FnMut(&Memory)) {
    for fault in [Fault::Once, Fault::Forever] {
        for operation in 0.. {
            let folder = start.after_crash(Survives::Everything);
            folder.fail_at(operation, fault);
            run(&folder);
            if !folder.has_failed() {
                assert!(operation > 3);
                break;
            }
        }
    }
}

#[test]
fn no_fault_loses_a_promised_write_or_tears_a_transaction() {
    for policy in [SyncPolicy::Always, NEVER] {
        with_each_fault(&Memory::default(), |folder| {
            let promised = work(folder, policy);
            for survives in CRASHES {
                let folder = folder.after_crash(survives);
                let store = open(&folder, SyncPolicy::Always).unwrap();
                let found = steps(&store);
                let least = match survives {
                    Survives::Everything => promised.acknowledged.max(promised.durable),
                    _ => promised.durable,
                };
                assert!(
                    (least..=promised.made).contains(&found),
                    "{found} of {promised:?}, {survives:?}"
                );

                store.transaction(step).unwrap();
                let again = open(&folder.after_crash(Survives::Nothing), policy).unwrap();
                assert_eq!(steps(&again), found + 1);
            }
        });
    }
}

#[test]
fn a_long_transaction_commits_the_writes_before_it_and_none_of_its_own() {
    // The longer value fills a frame, which is written before the transaction ends.
    for value in [vec![7; 10], vec![7; 1200 << 10]] {
        with_each_fault(&Memory::default(), |folder| {
            let Ok(store) = open(folder, SyncPolicy::Always) else { return };
            let (mut db, mut halfway) = (store.lock(), None);
            let _ = db.batch(|db| {
                db.transaction(step)?;
                db.long_transaction(|db| {
                    step(db)?;
                    db.string("value").set(&value)?;
                    let is_stored = db.commit_earlier().is_ok();
                    halfway = Some((is_stored, CRASHES.map(|it| folder.after_crash(it))));
                    step(db)
                })
            });
            let is_all_stored = db.unlock().wait().is_ok();
            assert!(is_all_stored || folder.has_failed());
            let Some((is_earlier_stored, crashed)) = halfway else { return };
            assert!(is_earlier_stored || folder.has_failed());
            for (halfway, survives) in crashed.iter().zip(CRASHES) {
                let found = steps(&open(halfway, NEVER).unwrap());
                assert!(found == 1 || (found == 0 && !is_earlier_stored), "{found}, {survives:?}");

                let reopened = open(&folder.after_crash(survives), NEVER).unwrap();
                let found = steps(&reopened);
                let least = if is_all_stored { 3 } else { usize::from(is_earlier_stored) };
                assert!(found >= least && found != 2, "{found} of {least}, {survives:?}");
                let len = reopened.lock().string("value").len();
                assert_eq!(len, Ok(if found == 3 { value.len() } else { 0 }));
            }
        });
    }
}

#[test]
fn a_crash_while_a_torn_tail_is_repaired_loses_nothing_more() {
    let folder = Memory::default();
    let store = open(&folder, SyncPolicy::Always).unwrap();
    store.transaction(step).unwrap();
    folder.fail_at(1, Fault::Forever);
    store.transaction(step).unwrap_err();

    with_each_fault(&folder, |folder| {
        drop(open(folder, SyncPolicy::Always));
        for survives in CRASHES {
            assert_eq!(steps(&open(&folder.after_crash(survives), NEVER).unwrap()), 1);
        }
    });
}

/// Two logs, neither synced, as while a snapshot is being written. Each has 10 steps.
fn two_unsynced_logs() -> Memory {
    let folder = Memory::default();
    let tail =
        Arc::new(Tail::new(None, Segment::create(&folder, Generation::FIRST).unwrap(), NEVER));
    let mut keyspace = Keyspace::new();
    keyspace.attach_log(Writer::new(tail.clone())).unwrap();
    (0..10).for_each(|_| _ = keyspace.transaction(step).unwrap());
    tail.rotate(Some(Segment::create(&folder, Generation::FIRST.next()).unwrap()));
    (0..10).for_each(|_| _ = keyspace.transaction(step).unwrap());
    folder
}

#[test]
fn writes_reach_the_system_while_the_previous_log_is_not_synced() {
    let folder = two_unsynced_logs().after_crash(Survives::Everything);
    assert_eq!(steps(&open(&folder, NEVER).unwrap()), 20);
}

#[test]
fn pages_that_persist_out_of_order_end_the_log_at_the_first_gap() {
    let folder = two_unsynced_logs();
    for seed in 0..12 {
        let crashed = folder.after_crash(Survives::SomePages(seed));
        let store = open(&crashed.after_crash(Survives::Everything), NEVER).unwrap();
        // Each step holds its offset in the strings, so one after a gap would leave zeros there.
        let first = store.lock().string("first").get().unwrap().unwrap_or_default().into_owned();
        assert_eq!(first, vec![b'x'; steps(&store)]);
        assert!(first.len() < 20 && store.recovery().torn_tail.is_some());

        with_each_fault(&crashed, |folder| {
            drop(open(folder, NEVER));
            for survives in [Survives::Nothing, Survives::SomePages(seed), Survives::Everything] {
                assert_eq!(
                    steps(&open(&folder.after_crash(survives), NEVER).unwrap()),
                    first.len()
                );
            }
        });
    }
}

#[test]
fn a_commit_of_several_frames_is_there_whole_or_not_at_all() {
    let folder = Memory::default();
    let store = open(&folder, NEVER).unwrap();
    let value = vec![7; 600 << 10];
    store.transaction(|db| (0..5).try_for_each(|n| db.string([n]).set(&value))).unwrap();
    let keys = |survives| open(&folder.after_crash(survives), NEVER).unwrap().lock().len();
    assert_eq!([keys(Survives::Half), keys(Survives::Everything)], [0, 5]);
}

/// A folder of format 1 with one step in its snapshot, one in its log, and a torn tail.
fn folder_of_format_1() -> Memory {
    // Each key gets a dense bitmap that is not pinned, with no deadline, and then a splice.
    let snapshot = b"\0\0\x05first\x01\0\0\0\x01x\0\0\0\x06second\x01\0\0\0\x01y\0";
    let log = b"\0\0\x05first\x06\x01\x01x\0\0\x06second\x06\x01\x01y";
    let (folder, generation) = (Memory::default(), Generation::FIRST.next());
    for (name, records) in
        [(Name::Snapshot(generation), &snapshot[..]), (Name::Log(generation), log)]
    {
        let (mut bytes, mut frame) = (frame::file_header(name, 1), Frame::new());
        frame.0.extend(records);
        bytes.extend(frame.finish(bytes.len() as u64, Part::Last));
        match name {
            Name::Snapshot(_) => bytes.extend(frame::seal(bytes.len() as u64)),
            Name::Log(_) => bytes.extend(b"torn"),
        }
        name.open(&folder, Access::Create).unwrap().write_all_at(0, &bytes).unwrap();
    }
    folder.after_crash(Survives::Everything)
}

#[test]
fn a_folder_of_format_1_survives_a_crash_at_any_step_of_becoming_format_2() {
    with_each_fault(&folder_of_format_1(), |folder| {
        let mut is_stored = false;
        if let Ok(store) = open(folder, SyncPolicy::Always) {
            is_stored = store.transaction(step).is_ok();
            let _ = store.save();
        }
        for survives in CRASHES {
            let folder = folder.after_crash(survives);
            let store = open(&folder, NEVER).unwrap();
            let found = steps(&store);
            assert!(found == 3 || (found == 2 && !is_stored), "{found}, {survives:?}");

            store.save().unwrap();
            let layout = Layout::read(&folder).unwrap();
            let version = |&name| Reader::open(&folder, name).unwrap().version();
            assert!(layout.snapshot.iter().chain(&layout.logs).map(version).eq([2, 2]));
            assert_eq!(folder.list().unwrap().len(), 2);
            assert_eq!(steps(&open(&folder.after_crash(survives), NEVER).unwrap()), found);
        }
    });
}

#[test]
fn a_value_of_several_frames_is_there_whole_or_not_at_all() {
    let folder = Memory::default();
    let store = open(&folder, NEVER).unwrap();
    let list = kv::quicklist::QuickList::from_iter(vec![[7; 1000]; 3000]);
    store.lock().key("list").set(list, kv::Expiry::Never).unwrap();
    let len = |survives| {
        open(&folder.after_crash(survives), NEVER).unwrap().lock().list("list").len().unwrap()
    };
    assert_eq!([len(Survives::Half), len(Survives::Everything)], [0, 3000]);
    store.save().unwrap();
    assert_eq!(len(Survives::Nothing), 3000);
}

#[test]
fn a_rewrite_happens_whole_or_not_at_all() {
    let folder = Memory::default();
    open(&folder, NEVER).unwrap().transaction(step).unwrap();

    with_each_fault(&folder, |folder| {
        let done = rewrite_folder(folder, |db| step(db).and(step(db)).map_err(Error::from)).is_ok();
        for survives in CRASHES {
            let found = steps(&open(&folder.after_crash(survives), NEVER).unwrap());
            assert!(found == 3 || (found == 1 && !done));
        }
    });
}
