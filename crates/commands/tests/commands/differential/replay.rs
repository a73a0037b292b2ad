//! The same random scripts, run on a folder: reading it back later has to give the same keyspace.

use std::task::Waker;
use std::time::Duration;

use commands::{Engine, Reply};
use kv::{DatabaseId, ManualClock, Snapshot, Timestamp};
use store::{Options, SyncPolicy};

use super::families::{FAMILIES, Family};
use super::random::Random;
use super::{script, seeds};

#[test]
fn the_stored_effects_of_any_script_rebuild_its_keyspace() {
    for seed in seeds(6) {
        FAMILIES.chunks(1).chain([FAMILIES]).for_each(|focus| run_and_reload(focus, seed));
    }
}

fn run_and_reload(focus: &[&'static Family], seed: u64) {
    let (setup, steps) = script(focus, seed);
    let mut random = Random::new(seed);
    let (folder, clock) =
        (tempfile::tempdir().unwrap(), ManualClock::new(Timestamp::from_millis(1 << 40)));
    let store = Options::new().sync(SyncPolicy::Never).clock(clock.clone()).open(&folder).unwrap();
    let mut ks = store.lock();
    let mut engine = Engine::default();
    let client = engine.open(None, Waker::noop().clone()).unwrap();
    let save_at = random.below(2 * steps.len());

    let commands = setup.commands().into_iter().chain(steps.into_iter().map(|step| step.words));
    for (index, words) in commands.enumerate() {
        let argv: Vec<&[u8]> = words.iter().map(|word| &word[..]).collect();
        engine.batch(&mut ks, &client, &mut Reply::new(), |batch| {
            batch.execute(&argv);
            batch.time_out();
        });
        // Now and then far enough for the generators' deadlines to pass.
        clock.advance(if random.one_in(100) {
            Duration::from_secs(200_000)
        } else {
            Duration::from_millis(1)
        });
        if index == save_at {
            assert!(store.save_locked(&mut ks).unwrap());
        }
    }
    // Otherwise the background thread could expire a key after the snapshot.
    ks.maintain(usize::MAX);
    let expected = ks.snapshot();
    drop(ks);
    drop(store);

    // Loading reads the system's clock, which is years past the script's, and has default settings.
    let (reloaded, _) = store::load(&folder).unwrap();
    assert_same(&reloaded.snapshot(), &expected, seed);
}

fn assert_same(found: &Snapshot, expected: &Snapshot, seed: u64) {
    for database in DatabaseId::all() {
        let [found, expected] = [found, expected].map(|snapshot| {
            let mut records: Vec<_> = snapshot.records(database).collect();
            records.sort_by_key(|record| record.key);
            records
        });
        for (found, expected) in found.iter().zip(&expected) {
            assert_eq!(found, expected, "seed {seed}");
        }
        assert_eq!(found.len(), expected.len(), "seed {seed}");
    }
}
