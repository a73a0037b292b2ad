//! Folders that are not as they were left.

use std::fs;

use store::{Error, Options, SyncPolicy};
use tempfile::{TempDir, tempdir};

use crate::files;

const SNAPSHOT: &str = "snapshot-000002";
const LOG: &str = "log-000002";
const PAGE: usize = 4096;

/// A closed folder with one key in its snapshot and two in its log.
fn folder() -> TempDir {
    let folder = tempdir().unwrap();
    let store = store::open(&folder).unwrap();
    store.lock().string("a").set("in the snapshot").unwrap();
    store.save().unwrap();
    store.lock().string("b").set("in the log").unwrap();
    store.lock().string("c").set("last").unwrap();
    folder
}

/// Why the folder does not open. It has to be left as it is.
fn refusal(folder: &TempDir) -> Error {
    let before = files(folder);
    let error = store::open(folder).unwrap_err();
    assert_eq!(files(folder), before);
    error
}

#[test]
fn any_damaged_byte_of_data_is_refused_with_its_file_and_offset() {
    let folder = folder();
    for (name, intact) in files(&folder) {
        let file = folder.path().join(&name);
        for at in 0..intact.len() {
            let mut bytes = intact.clone();
            bytes[at] ^= 0x10;
            fs::write(&file, bytes).unwrap();
            match refusal(&folder) {
                Error::Damaged { path, offset, .. } => assert!(path == file && offset <= at as u64),
                Error::NewerFormat { path, .. } => assert!(path == file && (8..12).contains(&at)),
                other => panic!("{other}"),
            }
        }
        fs::write(&file, intact).unwrap();
    }
}

#[test]
fn a_torn_tail_is_cut_off_and_reported() {
    let folder = folder();
    let log = folder.path().join(LOG);
    let intact = fs::read(&log).unwrap();
    fs::write(&log, &intact[..intact.len() - 3]).unwrap();

    let (keyspace, recovery) = store::load(&folder).unwrap();
    let torn = recovery.torn_tail.unwrap();
    assert_eq!((keyspace.len(), &torn.path, torn.missing), (2, &log, 3));
    assert_eq!(torn.offset + torn.len, fs::metadata(&log).unwrap().len());

    assert_eq!(store::open(&folder).unwrap().recovery().torn_tail, Some(torn));
    assert_eq!(store::open(&folder).unwrap().recovery().torn_tail, None);
}

#[test]
fn a_lost_page_is_cut_off_after_the_last_sync_and_refused_before_it() {
    let (live, name) = (tempdir().unwrap(), "log-000001");
    let store = Options::new().sync(SyncPolicy::Never).open(&live).unwrap();
    let write = |n: u8| store.lock().string([n]).set([n; 1000]).unwrap();
    (0..20).for_each(write);
    store.sync().unwrap();
    let synced = files(&live)[name].len();
    (20..40).for_each(write);
    let intact = &files(&live)[name];

    for page in (PAGE..intact.len() - PAGE).step_by(PAGE) {
        let (crashed, mut bytes) = (tempdir().unwrap(), intact.clone());
        bytes[page..page + PAGE].fill(0);
        fs::write(crashed.path().join(name), bytes).unwrap();
        if page < synced {
            assert!(matches!(refusal(&crashed), Error::Damaged { .. }));
            continue;
        }
        let store = store::open(&crashed).unwrap();
        let torn = store.recovery().torn_tail.clone().unwrap();
        assert!((synced..=page).contains(&(torn.offset as usize)) && torn.missing == 0);
        assert_eq!(store.lock().len(), 20 + (page - synced) / ((intact.len() - synced) / 20));
    }
}

#[test]
fn a_damaged_log_opens_once_it_is_truncated_where_the_error_says() {
    let folder = folder();
    let mut bytes = files(&folder).remove(LOG).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(folder.path().join(LOG), &bytes).unwrap();
    let Error::Damaged { path, offset, .. } = refusal(&folder) else { panic!() };
    fs::write(path, &bytes[..offset as usize]).unwrap();

    let store = store::open(&folder).unwrap();
    let report = store.recovery().torn_tail.as_ref().unwrap().to_string();
    let expected = format!("bytes shorter than it was synced, and ends at offset {offset}");
    assert!(report.ends_with(&expected), "{report}");
    assert_eq!(store.lock().len(), 2);
}

#[test]
#[cfg(unix)]
fn writes_after_a_file_is_deleted_are_refused_until_a_snapshot_is_asked_for() {
    for name in [SNAPSHOT, LOG] {
        let folder = folder();
        let store = store::open(&folder).unwrap();
        fs::remove_file(folder.path().join(name)).unwrap();
        assert!(store.sync().unwrap_err().to_string().contains("was deleted"));
        assert!(matches!(store.lock().string("d").set("1"), Err(kv::Error::Log(_))));

        store.save().unwrap();
        store.lock().string("d").set("1").unwrap();
        drop(store);
        assert_eq!(store::load(&folder).unwrap().0.len(), 4);
    }
}

#[test]
fn no_snapshot_is_written_beside_the_later_files_of_another_store() {
    let (live, backup) = (tempdir().unwrap(), folder());
    let store = store::open(&live).unwrap();
    fs::copy(backup.path().join(SNAPSHOT), live.path().join(SNAPSHOT)).unwrap();
    let before = files(&live);
    assert!(store.save().unwrap_err().to_string().contains(SNAPSHOT));
    assert_eq!(files(&live), before);
}

#[test]
fn a_log_that_was_copied_in_part_is_refused() {
    let folder = folder();
    let intact = files(&folder).remove(LOG).unwrap();
    fs::write(folder.path().join(LOG), &intact[..intact.len() - 40]).unwrap();
    assert!(refusal(&folder).to_string().contains("ends before writes that were synced"));
}

#[test]
fn a_snapshot_cut_short_anywhere_is_refused() {
    let folder = folder();
    let intact = &files(&folder)[SNAPSHOT];
    for len in 0..intact.len() {
        fs::write(folder.path().join(SNAPSHOT), &intact[..len]).unwrap();
        assert!(matches!(refusal(&folder), Error::Damaged { .. }));
    }
}

#[test]
fn a_missing_file_is_named() {
    for name in [SNAPSHOT, LOG] {
        let folder = folder();
        fs::remove_file(folder.path().join(name)).unwrap();
        assert!(matches!(refusal(&folder), Error::Missing { path } if path.ends_with(name)));
    }
}

#[test]
fn a_redis_folder_is_not_taken_for_an_empty_one() {
    assert!(matches!(store::load(tempdir().unwrap()), Err(Error::NoData { .. })));
    for name in ["dump.rdb", "cache.rdb", "appendonly.aof", "appendonly.aof.1.incr.aof"] {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join(name), "REDIS0011").unwrap();
        assert!(refusal(&folder).to_string().contains("redwork import"));
    }
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("appendonlydir")).unwrap();
    assert!(store::open(&folder).unwrap_err().to_string().contains("run SAVE"));
}
