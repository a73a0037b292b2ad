//! Files and payloads of servers that are later than Redis 8.8 and Valkey 9.1.

use super::mock::{self, Action};
use super::workspace::Workspace;
use crate::outcome;

/// A server that already has every key, and dumps each as `body` under the version `stamp`.
fn resumed(info: &'static str, body: &'static [u8], stamp: u8) -> String {
    let port = mock::start(move |_, words| match words[0] {
        b"INFO" => Action::bulk(info),
        b"RESTORE" => Action::line("-BUSYKEY Target key name already exists."),
        b"DUMP" => Action::bulk([body, &[stamp, 0], &[0; 8]].concat()),
        _ => Action::line(":-1"),
    });
    format!("migrate --to 127.0.0.1:{port}")
}

#[test]
fn a_resumed_run_recognises_its_keys() {
    let workspace = Workspace::with_strings(3);
    for (info, stamp) in
        [("redis_version:8.10.0", 15), ("redis_version:8.12.1", 17), ("valkey_version:9.2.0", 81)]
    {
        assert!(
            workspace
                .succeed(&resumed(info, b"\x00\x04ours", stamp))
                .ends_with(", 3 already there\n")
        );
        workspace.fail(&resumed(info, b"\x00\x06theirs", stamp), "3 keys not copied");
    }
}

#[test]
fn a_key_that_cannot_be_read_back_is_not_called_different() {
    let line = resumed("redis_version:8.10.0", b"\x1d\x00", 15);
    let printed = Workspace::with_strings(1).fail(&line, "1 key not copied").stdout;
    let expected =
        r#"not copied: key "key:0" exists and cannot be compared: type 29 (0x1d) of Redis's"#;
    assert!(printed.starts_with(expected.as_bytes()), "{}", printed.escape_ascii());
}

#[test]
fn a_later_file_is_imported_and_analyzed() {
    for (header, name) in
        [("REDIS0015", "Redis's RDB version 15"), ("VALKEY081", "Valkey's RDB version 81")]
    {
        let file = [header.as_bytes(), b"\x00\x05key:0\x04ours\xff", &[0; 8]].concat();
        let workspace = Workspace::new();
        workspace.write("in.rdb", &file);
        assert_eq!(
            workspace.succeed("import in.rdb"),
            format!("imported 1 key of {name} into data\n")
        );
        assert_eq!(workspace.snapshot(), Workspace::with_strings(1).snapshot());

        let (status, printed, _) = outcome(&["analyze", "-"], file);
        assert!(status == 0 && printed.contains(name) && printed.contains("key:0"), "{printed}");
    }
}

#[test]
fn restore_takes_a_later_payload_or_names_its_unknown_type() {
    let script = r#"
        RESTORE a 0 "\x00\x05hello\x0f\x00x\xf6\xbaz\xcb\x98\xdd\xf2"
        GET a
        RESTORE b 0 "\x28\x00\x11\x00\x00\x00\x00\x00\x00\x00\x00\x00"
        RESTORE c 0 "\x28\x00\x0b\x00\x00\x00\x00\x00\x00\x00\x00\x00"
    "#;
    assert_eq!(
        outcome(&[], script).1,
        "OK\n\"hello\"\n\
         (error) ERR type 40 (0x28) of Redis's RDB version 17, at byte 0, is unknown\n\
         (error) ERR Bad data format\n"
    );
}
