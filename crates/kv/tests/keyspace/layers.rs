//! The source keeps to its layers.

use std::fs;
use std::path::Path;

const LAYERS: [&str; 5] = ["base", "storage", "write", "views", "sharing"];

fn check(path: &Path, allowed: &[&str]) {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().for_each(|file| check(&file.unwrap().path(), allowed));
    }
    let source = fs::read_to_string(path).unwrap();
    let is_prose =
        |line: &str| ["//", "#[doc"].iter().any(|start| line.trim_start().starts_with(start));
    for line in source.lines().filter(|line| !is_prose(line)) {
        for import in line.split("crate::").skip(1) {
            let is_allowed = allowed.iter().any(|layer| import.starts_with(layer));
            assert!(is_allowed, "{} may name only {allowed:?}: {line}", path.display());
        }
    }
}

#[test]
fn a_layer_imports_only_from_itself_and_those_below() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (index, layer) in LAYERS.iter().enumerate() {
        check(&source.join(layer), &LAYERS[..=index]);
    }
}
