//! The lab, through its public API.

mod accuracy;
mod analysis;
mod comparing;
mod reading;
mod replay;
mod sets;
mod types;

use serde_json::Value;

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// The rows of a report's JSON, which all have the same keys, `encoding` first.
fn json_rows(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Vec<Value> {
    let rows: Vec<Value> = serde_json::from_str(&written(write)).unwrap();
    let keys = |row: &Value| Vec::from_iter(row.as_object().unwrap().keys().cloned());
    assert!(keys(&rows[0])[0] == "encoding" && rows.iter().all(|row| keys(row) == keys(&rows[0])));
    assert!(["version", "processor", "seed"].iter().all(|key| !rows[0][key].is_null()));
    rows
}
