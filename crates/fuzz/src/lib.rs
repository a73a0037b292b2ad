//! What the fuzz targets share. Whatever a parser accepts must be sound, and must survive being
//! written and read again.

use std::fmt::Debug;
use std::fs;

use crc_fast::crc32_iscsi as checksum;
use kv::{DatabaseId, Keyspace, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Loads `bytes` as postcard and as JSON, and lets `exercise` use each value that results.
pub fn serde_form<T: Serialize + DeserializeOwned + PartialEq + Debug>(
    bytes: &[u8],
    check: fn(&T) -> Result<(), &'static str>,
    exercise: fn(&mut T),
) {
    let loaded = [postcard::from_bytes::<T>(bytes).ok(), serde_json::from_slice(bytes).ok()];
    for mut value in loaded.into_iter().flatten() {
        check(&value).unwrap();
        assert_eq!(value, postcard::from_bytes(&postcard::to_allocvec(&value).unwrap()).unwrap());
        assert_eq!(value, serde_json::from_slice(&serde_json::to_vec(&value).unwrap()).unwrap());
        exercise(&mut value);
        check(&value).unwrap();
    }
}

/// Runs the invariant checker of a value's structure.
pub fn check_value(value: ValueRef<'_>) {
    let checked = match value {
        ValueRef::Bitmap(bitmap) => bitmap.check_invariants(),
        ValueRef::Sketch(sketch) => sketch.check_invariants(),
        ValueRef::List(list) => list.check_invariants(),
        ValueRef::SortedSet(set) => set.check_invariants(),
        ValueRef::Hash(hash) => hash.as_hash().check_invariants(),
        ValueRef::Set(set) => set.check_invariants(),
        ValueRef::Stream(stream) => stream.check_invariants(),
        ValueRef::Bytes(_) => Ok(()),
    };
    checked.unwrap();
}

/// Checks every value of every database.
pub fn check_keyspace(keyspace: &mut Keyspace) {
    for database in DatabaseId::all() {
        keyspace
            .in_database(database, |db| db.records().for_each(|record| check_value(record.value)));
    }
}

/// The start of a log (`b'L'`) or a snapshot (`b'S'`) of generation 2, up to its first records.
pub fn file_start(kind: u8, format: u32) -> Vec<u8> {
    let mut file = [&b"REDWORK"[..], &[kind], &format.to_le_bytes(), &2_u64.to_le_bytes()].concat();
    file.extend(checksum(&file).to_le_bytes());
    if kind == b'L' && format > 1 {
        // The sync mark names a commit a little past its own end.
        push_frame(&mut file, 0, [80_u64, 100].map(u64::to_le_bytes).as_flattened());
    }
    file
}

/// Appends a frame with `flags` in its length. A fuzzer would never find its checksums.
pub fn push_frame(file: &mut Vec<u8>, flags: u64, payload: &[u8]) {
    let len = payload.len() as u64 | flags;
    let fields = [&len.to_le_bytes()[..], &checksum(payload).to_le_bytes()].concat();
    let covered = [&fields[..], &(file.len() as u64).to_le_bytes()].concat();
    file.extend([&fields[..], &checksum(&covered).to_le_bytes(), payload].concat());
}

/// A sealed snapshot with a frame for each of `payloads`.
pub fn snapshot_of(format: u32, payloads: &[&[u8]]) -> Vec<u8> {
    let mut file = file_start(b'S', format);
    payloads.iter().for_each(|payload| push_frame(&mut file, 0, payload));
    push_frame(&mut file, 0, &[]);
    file
}

/// Loads a folder of these two files.
pub fn load_folder(snapshot: &[u8], log: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("snapshot-000002"), snapshot).unwrap();
    fs::write(folder.path().join("log-000002"), log).unwrap();
    if let Ok((mut keyspace, _)) = store::load(&folder) {
        check_keyspace(&mut keyspace);
    }
}
