//! A store with a memory limit.

use std::sync::mpsc;
use std::time::Duration;

use kv::{EvictionPolicy, RemovalCause};
use store::Options;
use tempfile::tempdir;

const LIMIT: usize = 50_000;

fn limited(policy: EvictionPolicy) -> Options {
    let mut config = kv::Config::default();
    (config.max_memory, config.eviction) = (Some(LIMIT), policy);
    Options::new().config(config)
}

fn fill(db: &kv::Db) {
    (0..1000).for_each(|n| db.lock().string(format!("key:{n}")).set([n as u8; 100]).unwrap());
}

#[test]
fn evicted_keys_reach_the_listener_and_stay_gone() {
    let folder = tempdir().unwrap();
    let store = limited(EvictionPolicy::AllKeysLru).open(&folder).unwrap();
    let (sender, removals) = mpsc::channel();
    store.on_removal(move |removal| sender.send(removal).unwrap());
    fill(&store);
    let before = store.lock().snapshot();
    drop(store);

    // With no limit, a key whose eviction was not logged would come back.
    let store = store::open(&folder).unwrap();
    assert!(store.lock().snapshot() == before);
    let removals: Vec<_> = removals.try_iter().collect();
    assert!(removals.len() > 500 && removals.len() + store.read().len() == 1000);
    for removal in removals {
        let n: usize = str::from_utf8(&removal.key()[4..]).unwrap().parse().unwrap();
        assert_eq!(*removal.value().to_bytes().unwrap(), [n as u8; 100]);
        assert_eq!(removal.cause(), RemovalCause::Evicted);
        assert!(!store.read().key(removal.key()).exists());
    }
}

#[test]
fn a_folder_over_the_limit_opens_whole_and_only_then_evicts() {
    let folder = tempdir().unwrap();
    fill(&store::open(&folder).unwrap());

    let store = limited(EvictionPolicy::NoEviction).open(&folder).unwrap();
    assert_eq!(store.read().len(), 1000);
    assert_eq!(store.lock().string("new").set("1"), Err(kv::Error::OutOfMemory { limit: LIMIT }));
    drop(store);

    let store = limited(EvictionPolicy::AllKeysLfu).open(&folder).unwrap();
    while store.lock().heap_bytes() > LIMIT {
        std::thread::sleep(Duration::from_millis(5));
    }
    let before = store.lock().snapshot();
    drop(store);
    assert!(store::open(&folder).unwrap().lock().snapshot() == before);
}
