//! Files from real servers, through a data folder, and back into real servers.

use std::path::Path;
use std::{env, fs};

use rdb::Version;

use super::contents::Contents;
use super::random::fill;
use super::server::Server;
use super::server::Software::{self, Redis, Redis7, Valkey};
use super::workspace::Workspace;

/// Imports `file`, exports it with `options`, and starts `software` on the result.
fn pass_through(file: &[u8], options: &str, software: Software) -> Server {
    let workspace = Workspace::new();
    workspace.write("in.rdb", file);
    workspace.succeed("import in.rdb");
    workspace.succeed(&format!("export out.rdb{options}"));
    software.load(&workspace.read("out.rdb")).expect("the server loads the export")
}

/// Fills `from` with what `version` holds, and moves that to each of `to`.
fn check(from: Software, version: Version, options: &str, to: &[Software]) {
    for seed in 0..3 {
        let source = from.start();
        fill(&source, seed, version, &[0, 0, 1, 15]);
        let file = source.save();
        for &software in to {
            let copy = pass_through(&file, options, software);
            let read = |server| match (from, software) {
                (Redis, Redis) => Contents::of(server),
                _ => Contents::portable(std::slice::from_ref(server)),
            };
            let expected = read(&source);
            assert_eq!(expected.len(), 200);
            read(&copy)
                .assert_same_as(&expected, &format!("seed {seed}, {from:?} to {software:?}"));
        }
    }
}

#[test]
#[ignore = "needs redis-server 7.2 and 8.8, and valkey-server 9.1"]
fn random_keyspaces_go_from_redis_to_every_server_unchanged() {
    check(Redis, Version::COMMON, "", &[Redis, Redis7, Valkey]);
}

#[test]
#[ignore = "needs redis-server 7.2 and 8.8"]
fn random_keyspaces_go_from_redis_7_to_redis_8_unchanged() {
    check(Redis7, Version::COMMON, "", &[Redis]);
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn all_that_redis_has_added_goes_back_to_it() {
    check(Redis, Version::REDIS, " --for redis", &[Redis]);
}

#[test]
#[ignore = "needs redis-server 8.8 and valkey-server 9.1"]
fn field_deadlines_cross_between_redis_and_valkey() {
    check(Redis, Version::VALKEY, " --for valkey", &[Valkey]);
    check(Valkey, Version::VALKEY, " --for redis", &[Redis]);
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn redis_goes_on_where_a_stream_left_off() {
    let source = Redis.start();
    for ms in 1..=3 {
        source.run(&format!("XADD s 400000000000{ms}-0 a 1"));
    }
    let first: String = source.call("XADD s IDMP producer token * a 1");
    source.run("XGROUP CREATE s g 0");
    source.run("XREADGROUP GROUP g ann STREAMS s >");
    for ms in [3, 1, 2] {
        source.run(&format!("XNACK s g FAIL IDS 1 400000000000{ms}-0"));
    }

    let copy = pass_through(&source.save(), " --for redis", Redis);
    assert_eq!(copy.call::<String>("XADD s IDMP producer token * a 1"), first);
    let redeliver = |server: &Server| {
        let reply: redis::Value =
            server.call("XREADGROUP GROUP g bob COUNT 2 CLAIM 600000 STREAMS s >");
        let reply = format!("{reply:?}");
        ["3-0", "1-0", "2-0"].map(|id| reply.find(id))
    };
    assert!(matches!(redeliver(&copy), [Some(third), Some(first), None] if third < first));
}

#[test]
#[ignore = "needs redis-server 8.8 and valkey-server 9.1"]
fn a_lossy_export_loads_with_every_key_and_pending_entry() {
    let source = Redis.start();
    fill(&source, 0, Version::REDIS, &[0]);
    source.run("XADD s 1-0 a 1");
    source.run("XGROUP CREATE s g 0");
    source.run("XNACK s g FAIL IDS 1 1-0 FORCE");

    let copy = pass_through(&source.save(), " --lossy", Valkey);
    assert_eq!(copy.call::<usize>("DBSIZE"), 201);
    assert_eq!(copy.call::<Vec<String>>("XCLAIM s g ann 600000 1-0 JUSTID"), ["1-0"]);
}

#[test]
#[ignore = "needs redis-server 8.8, and a folder of RDB files in REDWORK_RDB_SAMPLES"]
fn sample_files_load_to_what_redis_loads_or_are_refused_for_module_data() {
    let folder = env::var_os("REDWORK_RDB_SAMPLES").expect("REDWORK_RDB_SAMPLES names a folder");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = Vec::from_iter(paths.filter(|path| path.extension() == Some("rdb".as_ref())));
    assert!(!paths.is_empty(), "the folder has no .rdb files");
    for path in paths {
        let (file, name) = (fs::read(&path).unwrap(), path.display().to_string());
        if let Some(original) = Redis.load(&file) {
            let copy = pass_through(&file, " --for redis", Redis);
            Contents::of(&copy).assert_same_as(&Contents::of(&original), &name);
        } else {
            let workspace = Workspace::new();
            workspace.write("in.rdb", &file);
            workspace.fail("import in.rdb", "of the module type");
            assert!(
                workspace.succeed("import in.rdb --skip-unsupported").contains("1 skipped"),
                "{name}"
            );
        }
    }
}

#[test]
#[ignore = "needs redis-server 7.2 and 8.8, and the odd files in REDWORK_RDB_ODD_SAMPLES"]
fn odd_files_are_imported_and_their_oddity_is_named() {
    let folder =
        env::var_os("REDWORK_RDB_ODD_SAMPLES").expect("REDWORK_RDB_ODD_SAMPLES names a folder");
    let import = |name: &str, options: &str, message: &str| {
        let (file, workspace) =
            (fs::read(Path::new(&folder).join(name)).unwrap(), Workspace::new());
        workspace.write("in.rdb", &file);
        if !options.is_empty() {
            workspace.fail("import in.rdb", message);
        }
        let printed = workspace.succeed(&format!("import in.rdb{options}"));
        assert!(printed.contains(message), "{printed}");
        workspace.succeed("export out.rdb");
        (file, Redis.load(&workspace.read("out.rdb")).expect("the server loads the export"))
    };

    let (file, copy) =
        import("stream-length-too-high.rdb", "", r#""trim": its length was 130 and is now 128"#);
    let original = Redis7.load(&file).unwrap();
    assert_eq!(copy.call::<usize>("XLEN trim"), 128);
    for key in original.call::<Vec<String>>("KEYS *") {
        let entries = |server: &Server| server.call::<redis::Value>(&format!("XRANGE {key} - +"));
        assert_eq!(entries(&copy), entries(&original), "{key}");
    }

    let (_, copy) =
        import("last-id-below-deleted.rdb", "", r#""s": its last ID was 1-0 and is now 6-0"#);
    assert_eq!(copy.call::<String>("XADD s 6-* a 1"), "6-1");
    assert_eq!(copy.call::<String>("GET other"), "kept");

    let (_, copy) =
        import("redis-enterprise-opcode.rdb", " --skip-unsupported", "opcode 107 (0x6b)");
    assert_eq!(copy.call::<Vec<String>>("MGET a c e"), ["b", "d", "f"]);
}
