//! Strings of the lengths whose listpack trailer servers disagree on, to and from each server.

use std::slice;

use kv::dict::{Hash, Set};
use kv::quicklist::QuickList;
use kv::skiplist_zset::SortedSet;
use kv::stream_log::{Id, Stream};
use kv::{Expiry, Value};

use super::contents::Contents;
use super::server::Software::{self, Redis, Redis7, Valkey};
use super::server::{Server, form_cluster};
use super::workspace::Workspace;

const LENGTHS: [usize; 2] = [16_378, 2_097_146];
const SERVERS: [(Software, &str); 3] =
    [(Redis7, "redis-7.2"), (Redis, "redis-8.8"), (Valkey, "valkey-9.1")];

/// Makes a server keep long strings in listpacks, whatever their type.
const PACK_EVERYTHING: [&str; 8] = [
    "--hash-max-listpack-value",
    "9000000",
    "--set-max-listpack-value",
    "9000000",
    "--zset-max-listpack-value",
    "9000000",
    "--list-max-listpack-size",
    "-5",
];

/// The entries of the stream `s`: the long string is a name, and a value, in a block's head and after it.
fn entries(text: &str) -> [(&str, &str); 4] {
    [(text, "1"), ("a", "1"), ("a", text), ("b", "2")]
}

/// A folder with a string of `len` bytes in a value of each type.
fn folder(len: usize) -> Workspace {
    let text = &*"x".repeat(len);
    let mut stream = Stream::new();
    for (ms, field) in (1..).zip(entries(text)) {
        stream.append(Id::new(ms, 0), [field]).unwrap();
    }
    let values: [(&str, Value); 5] = [
        ("s", stream.into()),
        ("list", QuickList::from_iter(["a", text, "b"]).into()),
        ("set", Set::from_iter([text, "b"]).into()),
        ("zset", SortedSet::from_iter([(text, 1.0), ("b", 2.0)]).into()),
        ("hash", Hash::from_iter([(text, "1"), ("b", text)]).into()),
    ];
    Workspace::with(|it| {
        values
            .into_iter()
            .try_for_each(|(key, value)| it.key(key).set(value, Expiry::Never).map(drop))
    })
}

/// A server that has made the same values with its own commands.
fn native(software: Software, len: usize) -> Server {
    let (server, text) = (software.start_with(None, &PACK_EVERYTHING).unwrap(), "x".repeat(len));
    for (ms, (name, value)) in (1..).zip(entries(&text)) {
        server.run(&format!("XADD s {ms}-0 {name} {value}"));
    }
    server.run(&format!("RPUSH list a {text} b"));
    server.run(&format!("SADD set {text} b"));
    server.run(&format!("ZADD zset 1 {text} 2 b"));
    server.run(&format!("HSET hash {text} 1 b {text}"));
    assert_eq!(server.call::<String>("OBJECT ENCODING hash"), "listpack");
    server
}

/// Reads the stream in both directions, since a trailer is what a server steps back by.
fn read(server: &Server) -> (redis::Value, redis::Value) {
    (server.call("XRANGE s - +"), server.call("XREVRANGE s + -"))
}

#[test]
fn an_export_for_any_server_is_refused_with_the_key() {
    let workspace = folder(LENGTHS[0]);
    for options in ["", " --lossy", " --for valkey"] {
        let line = format!("export out.rdb{options}");
        workspace.fail(
            &line,
            r#"entry 1-0 of key "s" has a field name or value of exactly 16378 bytes"#,
        );
        workspace.fail(&line, "as in --for redis-7.2");
        assert!(!workspace.path("out.rdb").exists());
    }
}

#[test]
#[ignore = "needs redis-server 7.2 and 8.8, and valkey-server 9.1"]
fn each_servers_form_is_read_and_each_gets_its_own() {
    for len in LENGTHS {
        let workspace = folder(len);
        for (software, release) in SERVERS {
            let (source, back) = (native(software, len), Workspace::new());
            back.write("in.rdb", &source.save());
            back.succeed("import in.rdb");
            assert!(back.snapshot() == workspace.snapshot(), "{len} from {release}");

            workspace.succeed(&format!("export out.rdb --for {release}"));
            let loaded = software.load(&workspace.read("out.rdb")).unwrap();
            let migrated = software.start();
            workspace.succeed(&migrated.migrate());
            assert!(workspace.succeed(&migrated.migrate()).ends_with(", 5 already there\n"));
            for copy in [loaded, migrated] {
                assert!(read(&copy) == read(&source), "{len} to {release}");
                // Describing megabytes is slow in a debug build, and the other types never vary.
                if len == LENGTHS[0] {
                    let [copy, source] =
                        [&copy, &source].map(|it| Contents::portable(slice::from_ref(it)));
                    copy.assert_same_as(&source, release);
                }
            }
        }
    }
}

#[test]
#[ignore = "needs redis-server 7.2 and 8.8, and valkey-server 9.1"]
fn what_is_written_for_the_newest_redis_is_read_by_it_and_refused_by_the_others() {
    let workspace = folder(LENGTHS[0]);
    workspace.succeed("export out.rdb --for redis");
    let expected = read(&native(Redis, LENGTHS[0]));
    assert!(read(&Redis.load(&workspace.read("out.rdb")).unwrap()) == expected);
    assert!(Redis7.load(&workspace.read("out.rdb")).is_none());

    // This is the payload that DUMP returns.
    let mut keyspace = store::load(workspace.path("data")).unwrap().0;
    let payload = rdb::dump(keyspace.key("s").get().unwrap(), rdb::Version::REDIS).unwrap();
    let restore = |server: &Server| {
        redis::cmd("RESTORE").arg(("s", 0, &payload[..])).exec(&mut server.connect())
    };
    let newest = Redis.start();
    restore(&newest).unwrap();
    assert!(read(&newest) == expected);
    assert!(restore(&Redis7.start()).is_err());
    assert!(
        restore(&Valkey.start_with(None, &["--rdb-version-check", "relaxed"]).unwrap()).is_err()
    );
}

#[test]
#[ignore = "needs redis-server 7.2 and 8.8"]
fn a_cluster_of_both_kinds_gets_nothing() {
    let nodes = form_cluster([Redis, Redis7], ["0 8000", "8001 16383"], &[]);
    folder(LENGTHS[0])
        .fail(&nodes[0].migrate(), r#"entry 1-0 of key "s" has a field name or value"#);
    assert!(nodes.iter().all(|node| node.call::<usize>("DBSIZE") == 0));
}
