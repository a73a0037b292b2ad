//! `migrate`, into servers that each test starts.

use std::net::{Ipv4Addr, TcpListener};
use std::process::Stdio;
use std::slice;
use std::time::Duration;

use kv::stream_log::{Id, Stream, Token};
use kv::{DatabaseId, Expiry, Keyspace, Timestamp};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rdb::Version;

use super::contents::Contents;
use super::random::fill;
use super::server::Software::{Redis, Redis7, Valkey};
use super::server::{Server, start_cluster, start_moving_b, wait_until};
use super::workspace::Workspace;

/// A random keyspace, both in a Redis and in a data folder.
fn source(version: Version, databases: &[u8]) -> (Server, Workspace) {
    let (source, workspace) = (Redis.start(), Workspace::new());
    fill(&source, 7, version, databases);
    workspace.write("in.rdb", &source.save());
    workspace.succeed("import in.rdb");
    (source, workspace)
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn everything_arrives_in_redis_and_a_second_run_finds_it_there() {
    let ((source, workspace), target) = (source(Version::REDIS, &[0, 9]), Redis.start());
    let before = workspace.data_files();
    assert!(workspace.succeed(&target.migrate()).starts_with("copied 200 keys to Redis 8.8."));
    Contents::of(&target).assert_same_as(&Contents::of(&source), "migrate");
    assert!(workspace.succeed(&target.migrate()).ends_with(", 200 already there\n"));
    assert_eq!(workspace.data_files(), before);
}

#[test]
#[ignore = "needs redis-server 7.2 and 8.8"]
fn everything_arrives_in_redis_7_and_a_second_run_finds_it_there() {
    let ((source, workspace), target) = (source(Version::COMMON, &[0, 9]), Redis7.start());
    assert!(workspace.succeed(&target.migrate()).starts_with("copied 200 keys to Redis 7.2."));
    Contents::portable(slice::from_ref(&target))
        .assert_same_as(&Contents::portable(slice::from_ref(&source)), "migrate");
    assert!(workspace.succeed(&target.migrate()).ends_with(", 200 already there\n"));
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn a_stream_that_took_the_targets_defaults_is_still_ours() {
    let mut stream = Stream::new();
    stream.append(Id::new(1, 0), [("a", "1")]).unwrap();
    let workspace = Workspace::with(|it| it.key("s").set(stream, Expiry::Never).map(drop));
    let target = Redis.start_with(None, &["--stream-idmp-duration", "7"]).unwrap();
    workspace.succeed(&target.migrate());
    assert!(workspace.succeed(&target.migrate()).ends_with(", 1 already there\n"));
    target.run("XADD s 2-0 a 1");
    workspace.fail(&target.migrate(), "1 key not copied");
}

#[test]
#[ignore = "needs redis-server 8.8 and valkey-server 9.1"]
fn everything_arrives_in_a_three_node_valkey_cluster() {
    let (source, workspace) = source(Version::VALKEY, &[0, 0, 2]);
    let nodes = start_cluster(&["--cluster-databases", "4"]);
    assert!(workspace.succeed(&nodes[1].migrate()).contains(" Cluster at 127.0.0.1:"));
    Contents::portable(&nodes)
        .assert_same_as(&Contents::portable(slice::from_ref(&source)), "migrate");
    assert!(nodes.iter().all(|node| node.call::<usize>("DBSIZE") > 20));
    assert!(workspace.succeed(&nodes[2].migrate()).ends_with(", 200 already there\n"));

    let back = Workspace::new();
    for node in &nodes {
        back.write("node.rdb", &node.save());
        back.succeed("import node.rdb");
    }
    assert!(back.snapshot() == workspace.snapshot(), "the nodes' files add up to the keyspace");
}

#[test]
#[ignore = "needs valkey-server 9.1"]
fn a_cluster_is_followed_while_it_moves_a_slot_and_must_have_the_databases() {
    let nodes = start_cluster(&[]);
    let two_databases = Workspace::with(|keyspace| {
        keyspace.string("a").set("0")?;
        keyspace.select(DatabaseId::new(1).unwrap());
        keyspace.string("a").set("1")
    });
    two_databases.fail(&nodes[0].migrate(), "cannot use database 1 of Valkey");
    assert_eq!(Contents::portable(&nodes).len(), 0);

    start_moving_b(&nodes[0], &nodes[1]);
    let workspace = Workspace::with(|keyspace| keyspace.string("b").set("moving"));
    workspace.succeed(&nodes[0].migrate());
    assert_eq!(nodes[1].call::<usize>("CLUSTER COUNTKEYSINSLOT 3300"), 1);
    assert!(workspace.succeed(&nodes[0].migrate()).ends_with(", 1 already there\n"));
}

#[test]
#[ignore = "needs valkey-server 9.1"]
fn the_targets_own_keys_are_overwritten_only_with_replace() {
    let (workspace, target) = (Workspace::with_strings(4), Valkey.start());
    target.run("SET key:1 theirs");
    target.run("SET key:2 ours EX 100000");
    target.run("SET key:3 ours");

    let output = workspace.fail(&target.migrate(), "2 keys not copied; --replace overwrites");
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.contains(r#"not copied: key "key:1" exists with other content"#), "{printed}");
    assert!(printed.contains(r#"not copied: key "key:2""#) && printed.contains("1 already there"));
    assert_eq!(target.call::<Vec<String>>("MGET key:0 key:1"), ["ours", "theirs"]);

    assert!(workspace.succeed(&(target.migrate() + " --replace")).starts_with("copied 4 keys"));
    assert_eq!(target.call::<String>("GET key:1"), "ours");
    assert_eq!(target.call::<i64>("TTL key:2"), -1);
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn a_run_that_the_target_stops_can_be_repeated() {
    let (workspace, target) = (Workspace::with_strings(20_000), Redis.start());
    let used: usize = target.call::<redis::InfoDict>("INFO memory").get("used_memory").unwrap();
    target.run(&format!("CONFIG SET maxmemory {}", used + 400_000));
    workspace.fail(&target.migrate(), "OOM command not allowed");
    let copied: usize = target.call("DBSIZE");
    assert!((1..20_000).contains(&copied));

    target.run("CONFIG SET maxmemory 0");
    assert!(workspace.succeed(&target.migrate()).ends_with(&format!(", {copied} already there\n")));
    assert_eq!(target.call::<usize>("DBSIZE"), 20_000);
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn a_value_over_the_targets_limit_is_named() {
    let mut rng = SmallRng::seed_from_u64(1);
    let noise = Vec::from_iter((0..1_100_000).map(|_| rng.random::<u8>()));
    let (workspace, target) = (Workspace::with(|it| it.string("big").set(&noise)), Redis.start());
    target.run("CONFIG SET proto-max-bulk-len 1mb");
    workspace.fail(&target.migrate(), r#"key "big""#);
    target.run("CONFIG SET proto-max-bulk-len 2mb");
    workspace.succeed(&target.migrate());
    assert!(target.call::<Vec<u8>>("GET big") == noise);
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn keys_go_into_a_redis_cluster_and_its_file_is_read() {
    let (workspace, back) = (Workspace::with_strings(100), Workspace::new());
    let node = Redis.start_with(None, &["--cluster-enabled", "yes"]).unwrap();
    node.run("CLUSTER ADDSLOTSRANGE 0 16383");
    wait_until("the cluster is up", || node.is_cluster_up());
    workspace.succeed(&node.migrate());
    back.write("node.rdb", &node.save());
    back.succeed("import node.rdb");
    assert_eq!(back.snapshot(), workspace.snapshot());
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn a_run_that_is_killed_can_be_repeated() {
    let (workspace, target) = (Workspace::with_strings(60_000), Redis.start());
    let mut run = workspace.command(&target.migrate()).stdout(Stdio::null()).spawn().unwrap();
    wait_until("the first keys arrive", || target.call::<usize>("DBSIZE") > 0);
    run.kill().unwrap();
    run.wait().unwrap();

    assert!(workspace.succeed(&target.migrate()).ends_with(" already there\n"));
    assert_eq!(target.call::<usize>("DBSIZE"), 60_000);
}

#[test]
#[ignore = "needs redis-server 8.8 and valkey-server 9.1"]
fn state_that_the_target_lacks_stops_the_run_unless_it_may_be_lost() {
    let workspace = Workspace::with(|keyspace| {
        let mut stream = Stream::new();
        let id = stream.append(Id::new(1, 0), [("a", "1")]).unwrap();
        stream.restore_token(Token { producer: b"p", token: b"long expired", id });
        keyspace.key("jobs").set(stream, Expiry::Never)?;
        keyspace.string("plain").set("text")
    });
    let valkey = Valkey.start();
    workspace
        .fail(&valkey.migrate(), r#"key "jobs" has idempotent producers (IDMP), which Valkey's"#);
    assert_eq!(valkey.call::<usize>("DBSIZE"), 0);
    assert!(workspace.succeed(&(valkey.migrate() + " --lossy")).starts_with(r#"key "jobs" has"#));
    assert_eq!(valkey.call::<usize>("XLEN jobs"), 1);

    // Redis drops the expired token, which does not make the key another one.
    let redis = Redis.start();
    workspace.succeed(&redis.migrate());
    assert!(workspace.succeed(&redis.migrate()).ends_with(", 2 already there\n"));
}

#[test]
#[ignore = "needs redis-server 8.8 and valkey-server 9.1"]
fn deadlines_beyond_the_formats_end_arrive_as_its_last() {
    let never = Timestamp::from_millis(u64::MAX);
    let workspace = Workspace::with(|keyspace: &mut Keyspace| {
        let mut hash = kv::dict::Hash::new();
        hash.insert_with_expiry("field", "1", Some(u64::MAX - 1).into());
        keyspace.key("hash").set(hash, never)
    });
    for (target, last) in [(Redis.start(), (1 << 48) - 1), (Valkey.start(), i64::MAX)] {
        workspace.succeed(&target.migrate());
        assert_eq!(target.call::<i64>("PEXPIRETIME hash"), i64::MAX);
        assert_eq!(target.call::<Vec<i64>>("HPEXPIRETIME hash FIELDS 1 field"), [last]);
    }
}

#[test]
fn a_target_that_cannot_be_used_is_named() {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = listener.local_addr().unwrap();
    // It hangs up on each caller.
    std::thread::spawn(move || listener.incoming().for_each(drop));

    let workspace = Workspace::with(|it| it.string("a").set_expiring("1", Duration::from_secs(60)));
    workspace
        .fail(&format!("migrate --to {address}"), &format!("cannot use the server at {address}"));
    workspace.fail(&format!("migrate --to http://{address}"), "--to is not a usable Redis URL");
    workspace.fail(&format!("migrate --to redis://{address}/3"), "--to must not name a database");
}
