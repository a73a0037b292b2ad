//! This changes the working directory, so it has a process to itself.

use std::{env, fs};

use tempfile::tempdir;

#[test]
fn a_store_stays_with_its_folder_when_the_working_directory_changes() {
    let (first, second) = (tempdir().unwrap(), tempdir().unwrap());
    fs::create_dir(second.path().join("data")).unwrap();
    env::set_current_dir(&first).unwrap();
    let store = store::open("data").unwrap();
    env::set_current_dir(&second).unwrap();
    store.lock().string("a").set("1").unwrap();
    store.save().unwrap();
    drop(store);

    assert_eq!(fs::read_dir(second.path().join("data")).unwrap().count(), 0);
    assert_eq!(store::load(first.path().join("data")).unwrap().0.len(), 1);
}
