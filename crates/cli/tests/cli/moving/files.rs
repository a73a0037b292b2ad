//! `import` and `export` without a server.

use std::fs::{self, File};
use std::time::Duration;

use kv::Keyspace;

use super::workspace::{DATA, Workspace};

/// The keys `a` and `b`, in a version that has no checksum.
const TWO_KEYS: &[u8] = b"REDIS0004\xfe\x00\x00\x01a\x03one\x00\x01b\x03two\xff";
/// The key `a`, an array `ar`, and a key that expired in 1970.
const WITH_ARRAY: &[u8] =
    b"REDIS0014\x00\x01a\x03one\x1c\x02ar\x01\x00\x00\x03\x01x\xfc\x01\0\0\0\0\0\0\0\x00\x03old\x00\xff\0\0\0\0\0\0\0\0";

fn with_field_deadline(keyspace: &mut Keyspace) -> kv::Result<()> {
    keyspace.hash("user").insert("code", "4821")?;
    keyspace.hash("user").expire("code", Duration::from_secs(100_000)).map(drop)
}

#[test]
fn an_import_makes_the_folder_and_says_what_it_did() {
    let workspace = Workspace::new();
    workspace.write("in.rdb", TWO_KEYS);
    assert_eq!(workspace.succeed("import in.rdb"), "imported 2 keys of RDB version 4 into data\n");
    let expected =
        Workspace::with(|it| it.string_set_many([("a", "one"), ("b", "two")], kv::Expiry::Never));
    assert_eq!(workspace.snapshot(), expected.snapshot());
}

#[test]
fn a_folder_that_holds_only_a_dump_can_import_it() {
    let workspace = Workspace::new();
    fs::create_dir(workspace.path(DATA)).unwrap();
    workspace.write("data/dump.rdb", TWO_KEYS);
    workspace.fail("export out.rdb", "import");
    workspace.succeed("import data/dump.rdb");
    assert!(workspace.succeed("export out.rdb").starts_with("exported 2 keys"));
}

#[test]
fn a_failed_import_leaves_the_folder_as_it_was() {
    let workspace = Workspace::with(|keyspace| keyspace.string("b").set("mine"));
    let before = workspace.data_files();
    let cases = [
        (WITH_ARRAY, r#"key "ar" (an array); --skip-unsupported imports the rest"#),
        (TWO_KEYS, r#"key "b" already exists; --replace overwrites"#),
        (&TWO_KEYS[..23], r#"cut short at byte 23, in key "b""#),
        (b"REDIS0011\x00\x01a\x00\xff12345678", "its checksum does not match"),
        (
            b"REDIS0017\x00\x01a\x00\x28\x01z",
            r#"type 40 (0x28) of Redis's RDB version 17, at byte 13 in key "z", is unknown"#,
        ),
        (b"\x1f\x8b\x08", "it is compressed with gzip"),
    ];
    for (file, message) in cases {
        workspace.write("in.rdb", file);
        workspace.fail("import in.rdb", message);
        assert_eq!(workspace.data_files(), before, "{message}");
    }
}

#[test]
fn a_failed_import_makes_no_folder() {
    let workspace = Workspace::new();
    workspace.fail("import in.rdb", "cannot open in.rdb");
    workspace.write("in.rdb", WITH_ARRAY);
    workspace.fail("import in.rdb", "nothing was imported from in.rdb");
    assert!(!workspace.path(DATA).exists());
}

#[test]
fn an_import_lists_what_it_skips_and_counts_what_it_replaces() {
    let workspace =
        Workspace::with(|it| it.string_set_many([("a", "old"), ("z", "kept")], kv::Expiry::Never));
    workspace.write("in.rdb", WITH_ARRAY);
    assert_eq!(
        workspace.succeed("import in.rdb --skip-unsupported --replace"),
        "skipped key \"ar\" (an array)\n\
         imported 1 key of Redis's RDB version 14 into data, 1 replaced, 1 expired, 1 skipped\n"
    );
    let expected =
        Workspace::with(|it| it.string_set_many([("a", "one"), ("z", "kept")], kv::Expiry::Never));
    assert_eq!(workspace.snapshot(), expected.snapshot());
}

#[test]
fn an_import_says_which_counters_it_repaired() {
    let workspace = Workspace::new();
    // An empty stream of length 2, whose last ID is 1-0 although 6-0 was deleted from it.
    workspace
        .write("in.rdb", b"REDIS0010\x13\x01s\0\x02\x01\0\0\0\x06\0\x02\0\xff\0\0\0\0\0\0\0\0");
    assert_eq!(
        workspace.succeed("import in.rdb"),
        "repaired the stream at key \"s\": its length was 2 and is now 0, the number of its entries\n\
         repaired the stream at key \"s\": its last ID was 1-0 and is now 6-0, the greatest that it has held\n\
         imported 1 key of RDB version 10 into data, 1 repaired\n"
    );
}

#[test]
fn an_export_is_version_11_whenever_that_will_do() {
    let workspace = Workspace::with(|keyspace| keyspace.string("a").set("1"));
    let before = workspace.data_files();
    for line in ["export out.rdb", "export out.rdb --for redis", "export out.rdb --for Valkey"] {
        assert_eq!(workspace.succeed(line), "exported 1 key to out.rdb as RDB version 11\n");
        assert!(workspace.read("out.rdb").starts_with(b"REDIS0011"));
    }
    assert_eq!(workspace.data_files(), before);
}

#[test]
fn data_beyond_version_11_needs_a_choice() {
    let workspace = Workspace::with(with_field_deadline);
    workspace.write("out.rdb", b"an older export");
    let loss = r#"key "user" has field deadlines, which RDB version 11 cannot hold"#;
    workspace.fail("export out.rdb", &format!("{loss}; --for redis or --for valkey keeps them"));
    assert_eq!(workspace.read("out.rdb"), b"an older export");

    workspace.fail("export out.rdb --for valkey-8.1", loss);
    workspace.fail("export out.rdb --for redis-6.2", "a release from 7.2 on");
    let servers = [("redis", b"REDIS0012"), ("valkey", b"VALKEY080"), ("Redis7.4.2", b"REDIS0012")];
    for (server, header) in servers {
        workspace.succeed(&format!("export out.rdb --for {server}"));
        assert!(workspace.read("out.rdb").starts_with(header));
    }
    let listed = format!("{loss}; the key is written without that state\n");
    assert!(workspace.succeed("export out.rdb --lossy").starts_with(&listed));
}

#[test]
fn a_dash_stands_for_standard_input_and_output() {
    let (from, to) = (Workspace::with(with_field_deadline), Workspace::new());
    to.write("piped", &from.run("export - --for valkey").stdout);
    let output =
        to.command("import -").stdin(File::open(to.path("piped")).unwrap()).output().unwrap();
    assert!(output.status.success());
    assert_eq!(to.snapshot(), from.snapshot());
}

#[test]
fn an_export_that_cannot_be_made_names_the_cause_and_leaves_nothing() {
    let empty = Workspace::new();
    empty.fail("export out.rdb", DATA);
    assert_eq!(fs::read_dir(empty.path("")).unwrap().count(), 0);

    let workspace = Workspace::with(|keyspace| keyspace.string("a").set("1"));
    workspace.fail("export missing/out.rdb", "cannot write missing/out.rdb");
    workspace.fail("export data", "cannot write data");
    assert_eq!(fs::read_dir(workspace.path("")).unwrap().count(), 1);
}

#[test]
fn a_folder_that_is_in_use_can_be_exported_but_not_imported_into() {
    let workspace = Workspace::with(|keyspace| keyspace.string("a").set("1"));
    workspace.write("in.rdb", TWO_KEYS);
    let _open = store::open(workspace.path(DATA)).unwrap();
    workspace.fail("import in.rdb --replace", "in use");
    assert!(workspace.succeed("export out.rdb").contains("exported 1 key "));
}
