//! Stores on real folders.

mod backups;
mod damage;
mod eviction;
mod operations;
mod reopening;
mod transactions;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Every file of a folder.
fn files(folder: impl AsRef<Path>) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap()))
        .collect()
}
