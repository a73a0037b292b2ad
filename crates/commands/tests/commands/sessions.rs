//! What a script cannot show: several clients, settings, statistics and a clock under control.

use std::task::Waker;
use std::time::Duration;

use commands::{ClientId, Engine, Reply, Script, Status, Value};
use kv::{Keyspace, ManualClock, Timestamp};

const ANN: usize = 0;
const BOB: usize = 1;

struct Clients {
    clock: ManualClock,
    keyspace: Keyspace,
    engine: Engine,
    ids: Vec<ClientId>,
    status: Status,
}

impl Clients {
    /// Two clients, whose `CLIENT ID`s are 1 and 2.
    fn new() -> Self {
        let clock = ManualClock::new(Timestamp::from_millis(1_000_000));
        let (keyspace, engine) = (Keyspace::new().with_clock(clock.clone()), Engine::default());
        let mut clients = Self { clock, keyspace, engine, ids: Vec::new(), status: Status::Ready };
        clients.connect();
        clients.connect();
        clients
    }

    fn connect(&mut self) -> usize {
        self.ids.push(self.engine.open(None, Waker::noop().clone()).unwrap());
        self.ids.len() - 1
    }

    /// Runs commands that `;` separates as one batch, and returns the replies with spaces for CRLF.
    fn run(&mut self, client: usize, commands: &str) -> String {
        let (mut out, script) = (Reply::new(), commands.replace(';', "\n"));
        self.status = self.engine.batch(&mut self.keyspace, &self.ids[client], &mut out, |batch| {
            for line in Script::new(script.as_bytes()).map(Result::unwrap) {
                batch.execute(&line.words.iter().map(Vec::as_slice).collect::<Vec<_>>());
            }
        });
        String::from_utf8_lossy(out.as_bytes()).replace("\r\n", " ").trim_end().into()
    }

    fn info(&mut self, name: &str) -> String {
        let (info, prefix) = (self.run(ANN, "INFO everything"), format!("{name}:"));
        info.split(' ').find_map(|line| line.strip_prefix(&prefix)).unwrap_or("none").into()
    }
}

#[test]
fn each_client_has_its_own_database_and_protocol() {
    let mut clients = Clients::new();
    clients.run(ANN, "SELECT 15; SET k ann; HELLO 3");
    assert_eq!(clients.run(BOB, "GET k"), "$-1");
    assert_eq!(clients.run(ANN, "GET k; GET none"), "$3 ann _");
    assert_eq!(clients.run(ANN, "MULTI; RESET; GET k"), "+OK +RESET $-1");
}

#[test]
fn no_command_removes_more_than_a_few_of_what_expired_together() {
    let mut clients = Clients::new();
    for n in 0..5000 {
        clients.run(ANN, &format!("HSETEX h PX 10 FIELDS 1 {n} v; SET {n} v PX 10"));
    }
    let dump = clients.run(ANN, "HSET h lasting v; HSET small lasting v; DUMP small; DEL small");
    clients.clock.advance(Duration::from_millis(11));
    let mut run = |command: &str| {
        clients.keyspace.reset_stats();
        let (reply, stats) = (clients.run(ANN, command), clients.keyspace.stats());
        assert!(stats.expired_keys + stats.expired_fields < 500, "{command}: {stats:?}");
        assert!(!reply.starts_with('-'), "{command}: {reply}");
        reply
    };
    assert_eq!(format!(":1 :1 {} :1", run("DUMP h")), dump);
    assert_eq!(run("RANDOMKEY; KEYS *; HLEN h"), "$1 h *1 $1 h :1");
    assert_eq!(run("HGETALL h; HRANDFIELD h"), "*2 $7 lasting $1 v $7 lasting");
    let others = "HKEYS h; HVALS h; HRANDFIELD h -5; HSCAN h 0; HTTL h FIELDS 1 7; SCAN 0; DBSIZE;\
        TYPE h; EXISTS h; TOUCH h; OBJECT ENCODING h; MEMORY USAGE h; INFO keyspace; SADD s h;\
        SORT s BY *->7 GET *->7; COPY h copy; RENAME h g; MOVE g 1; EXPIRE copy 9; DEL copy";
    others.split(';').for_each(|command| _ = run(command));
}

#[test]
fn exec_fails_after_a_watched_key_is_written_or_expires() {
    let mut clients = Clients::new();
    clients.run(ANN, "WATCH k");
    clients.run(BOB, "SET k 1 PX 10");
    assert_eq!(clients.run(ANN, "MULTI; INCR k; EXEC; WATCH k"), "+OK +QUEUED *-1 +OK");
    clients.clock.advance(Duration::from_millis(11));
    assert_eq!(clients.run(ANN, "MULTI; INCR k; EXEC"), "+OK +QUEUED *-1");
    assert_eq!(clients.run(ANN, "MULTI; INCR k; EXEC"), "+OK +QUEUED *1 :1");
}

#[test]
fn a_key_lives_up_to_its_deadline_and_no_longer() {
    let mut clients = Clients::new();
    clients.run(ANN, "SET k v PX 1500");
    assert_eq!(clients.run(ANN, "TTL k; PTTL k; PEXPIRETIME k"), ":2 :1500 :1001500");
    clients.clock.advance(Duration::from_millis(1500));
    assert_eq!(clients.run(ANN, "GET k"), "$1 v");
    clients.clock.advance(Duration::from_millis(1));
    assert_eq!(clients.run(ANN, "GET k; TTL k"), "$-1 :-2");
    clients.keyspace.maintain(usize::MAX);
    assert_eq!(clients.info("expired_keys"), "1");
}

#[test]
fn a_waiter_is_served_after_the_transaction_and_never_inside_one() {
    let mut clients = Clients::new();
    assert_eq!(clients.run(BOB, "BLPOP q 0"), "");
    assert_eq!(clients.info("blocked_clients"), "1");
    let replies = clients.run(ANN, "MULTI; BLPOP q 0; RPUSH q a b; LPOP q; EXEC; LLEN q");
    assert!(replies.ends_with("*3 *-1 :2 $1 a :0"), "{replies}");
    assert_eq!(clients.info("blocked_clients"), "0");
    assert_eq!(clients.run(BOB, "PING"), "*2 $1 q $1 b +PONG");
}

#[test]
fn an_item_taken_for_a_client_that_has_gone_is_put_back() {
    let mut clients = Clients::new();
    clients.run(BOB, "BLPOP q 0");
    clients.run(ANN, "RPUSH q a b");
    clients.engine.close(&mut clients.keyspace, clients.ids.remove(BOB));
    assert_eq!(clients.run(ANN, "LRANGE q 0 -1"), "*2 $1 a $1 b");
}

#[test]
fn unblock_ends_a_wait_as_a_timeout_or_an_error() {
    let mut clients = Clients::new();
    for (reason, reply) in
        [("", "*-1"), ("ERROR", "-UNBLOCKED client unblocked via CLIENT UNBLOCK")]
    {
        clients.run(BOB, "BLPOP q 0");
        assert_eq!(
            clients.run(ANN, &format!("CLIENT UNBLOCK 2 {reason}; CLIENT UNBLOCK 2")),
            ":1 :0"
        );
        assert_eq!(clients.run(BOB, ""), reply);
    }
}

#[test]
fn a_killed_client_is_served_nothing() {
    let mut clients = Clients::new();
    clients.run(BOB, "BLPOP q 0");
    assert_eq!(clients.run(ANN, "CLIENT KILL TYPE normal; RPUSH q a; LLEN q"), ":1 :1 :1");
    assert_eq!((clients.run(BOB, "PING").as_str(), clients.status), ("", Status::Killed));
    assert_eq!(clients.run(ANN, "CLIENT KILL ID 1 SKIPME no; PING"), ":1");
    assert_eq!(clients.status, Status::Closing);
}

#[test]
fn replies_can_be_turned_off_or_skipped() {
    let mut clients = Clients::new();
    assert_eq!(clients.run(ANN, "CLIENT REPLY SKIP; INCR n; INCR n"), ":2");
    assert_eq!(
        clients.run(ANN, "CLIENT REPLY OFF; INCR n; NOSUCH; CLIENT REPLY SKIP; INCR n; INCR n"),
        ""
    );
    assert_eq!(clients.run(ANN, "CLIENT REPLY ON; INCR n"), "+OK :6");
}

#[test]
fn a_password_binds_new_and_reset_connections() {
    let mut clients = Clients::new();
    assert_eq!(clients.run(ANN, "CONFIG SET requirepass secret; PING"), "+OK +PONG");
    let late = clients.connect();
    for refused in
        ["GET k", "HELLO 3", "AUTH wrong", "AUTH ann secret", "HELLO 3 AUTH default wrong"]
    {
        let reply = clients.run(late, refused);
        assert!(reply.starts_with("-NOAUTH") || reply.starts_with("-WRONGPASS"), "{reply}");
    }
    assert!(clients.run(late, "HELLO 3 AUTH default secret").starts_with("%7"));
    let replies = clients.run(late, "RESET; PING; AUTH secret; PING");
    assert_eq!(replies, "+RESET -NOAUTH Authentication required. +OK +PONG");
}

#[test]
fn above_maxmemory_only_commands_that_grow_are_refused() {
    const OOM: &str = "OOM command not allowed when used memory > 'maxmemory'.";
    let mut clients = Clients::new();
    clients.run(BOB, "MULTI; SET b 1");
    assert_eq!(clients.run(ANN, "CONFIG SET maxmemory 10kb"), "+OK");
    clients.run(ANN, &format!("SET k {}", "x".repeat(20_000)));
    assert_eq!(clients.run(ANN, "SET a 1; STRLEN k"), format!("-{OOM} :20000"));
    assert_eq!(
        clients.run(BOB, "EXEC"),
        format!("-EXECABORT Transaction discarded because of: {OOM}")
    );
    assert!(clients.run(ANN, "MULTI; STRLEN k; DEL k; EXEC").starts_with("+OK +QUEUED +QUEUED "));
    assert_eq!(clients.run(ANN, "EXISTS k; SET a 1"), ":0 +OK");
}

#[test]
fn an_eviction_policy_makes_room_instead() {
    let mut clients = Clients::new();
    clients.run(BOB, "SET watched 1; WATCH watched");
    assert_eq!(clients.run(ANN, "CONFIG SET maxmemory 25kb maxmemory-policy ALLKEYS-LRU"), "+OK");
    for n in 0..10 {
        assert_eq!(clients.run(ANN, &format!("SET {n} {}", "x".repeat(10_000))), "+OK");
    }
    assert_eq!(clients.run(ANN, "DBSIZE; EXISTS 8 9"), ":2 :2");
    let info = clients.run(ANN, "INFO");
    assert!(info.contains("evicted_keys:9") && info.contains("maxmemory_policy:allkeys-lru"));
    assert_eq!(clients.run(BOB, "MULTI; PING; EXEC"), "+OK +QUEUED *-1");

    // No key has a deadline. A command that Redis does not flag may still add a little.
    clients.run(ANN, "SADD set a b; CONFIG SET maxmemory 1 maxmemory-policy volatile-lru");
    assert!(clients.run(ANN, "SET a 1").starts_with("-OOM"));
    assert_eq!(clients.run(ANN, "SMOVE set other a"), ":1");
}

#[test]
fn a_frequency_is_reported_and_restored_only_under_lfu() {
    let mut clients = Clients::new();
    let restore = r#"RESTORE k 0 "\x00\x01a\t\x00o\x0c\xbeW\xdb\xb0\x1e\x05" FREQ 100"#;
    assert!(clients.run(ANN, "SET a 1; OBJECT FREQ a").contains("policy is not selected"));
    clients.run(ANN, "CONFIG SET maxmemory-policy allkeys-lfu");
    assert_eq!(clients.run(ANN, "OBJECT FREQ a; STRLEN a; OBJECT FREQ a"), ":5 :1 :6");
    assert_eq!(clients.run(ANN, &format!("{restore}; OBJECT FREQ k")), "+OK :100");
    assert!(clients.run(ANN, "OBJECT IDLETIME a").contains("policy is selected"));
    assert!(clients.run(ANN, "CONFIG SET maxmemory-policy x").ends_with("allkeys-lrm, noeviction"));
}

#[test]
fn config_set_changes_all_of_its_settings_or_none() {
    let mut clients = Clients::new();
    assert!(
        clients.run(ANN, "CONFIG SET zset-max-ziplist-entries 1 maxmemory x").starts_with("-ERR")
    );
    assert_eq!(clients.run(ANN, "ZADD a 1 x 2 y; OBJECT ENCODING a"), ":2 $6 packed");
    clients.run(ANN, "CONFIG SET zset-max-ziplist-entries 1");
    assert_eq!(clients.run(ANN, "ZADD b 1 x 2 y; OBJECT ENCODING b"), ":2 $16 blocked-skiplist");
    assert!(clients.run(ANN, "CONFIG GET zset-max-listpack-e*").ends_with("-entries $1 1"));
}

#[test]
fn info_counts_calls_refusals_and_failures() {
    let mut clients = Clients::new();
    clients.run(ANN, "SET k v; GET k; GET none; GET; LPUSH k x; MULTI; GET k; EXEC");
    let get = clients.info("cmdstat_get");
    assert!(
        get.starts_with("calls=3,") && get.ends_with("rejected_calls=1,failed_calls=0"),
        "{get}"
    );
    assert!(clients.info("cmdstat_lpush").ends_with("rejected_calls=0,failed_calls=1"));
    for (name, value) in [
        ("errorstat_WRONGTYPE", "count=1"),
        ("total_error_replies", "2"),
        ("keyspace_misses", "1"),
        ("rdb_changes_since_last_save", "1"),
        ("db0", "keys=1,expires=0,avg_ttl=0"),
    ] {
        assert_eq!(clients.info(name), value, "{name}");
    }
    assert_eq!(clients.info("used_memory"), clients.keyspace.heap_bytes().to_string());
    clients.run(ANN, "CONFIG RESETSTAT");
    assert_eq!(clients.info("cmdstat_get"), "none");
}

#[test]
fn info_keeps_the_peak_and_counts_the_last_second() {
    let mut clients = Clients::new();
    clients.keyspace.string("loaded").set([1; 50_000]).unwrap();
    let peak = clients.keyspace.heap_bytes().to_string();
    clients.run(ANN, "FLUSHALL; CONFIG RESETSTAT; PING");
    clients.clock.advance(Duration::from_millis(500));
    assert_eq!(clients.info("instantaneous_ops_per_sec"), "3");
    assert_eq!(clients.info("used_memory_peak"), peak);
    clients.clock.advance(Duration::from_secs(2));
    assert_eq!(clients.info("instantaneous_ops_per_sec"), "0");
    assert_ne!(clients.info("run_id"), Clients::new().info("run_id"));
}

#[test]
fn info_counts_the_keys_that_clients_wait_for() {
    let mut clients = Clients::new();
    let reader = clients.connect();
    clients.run(BOB, "BLPOP a b 0");
    clients.run(reader, "XGROUP CREATE s g $ MKSTREAM; XREADGROUP GROUP g c BLOCK 0 STREAMS s >");
    let names = ["total_blocking_keys", "total_blocking_keys_on_nokey"];
    assert_eq!(names.map(|name| clients.info(name)), ["3", "1"]);
    clients.run(ANN, "DEL s; RPUSH a x");
    assert_eq!(names.map(|name| clients.info(name)), ["0", "0"]);
}

#[test]
fn no_touch_keeps_keys_idle_until_touch_or_reset() {
    let mut clients = Clients::new();
    clients.run(ANN, "MSET a 1 b 1 c 1 d 1");
    clients.clock.advance(Duration::from_secs(100));
    clients.run(ANN, "CLIENT NO-TOUCH on; GET a; TOUCH b; GET a");
    clients.run(BOB, "GET c");
    clients.run(ANN, "GET a; RESET; GET d");
    let idle = ["a", "b", "c", "d"].map(|key| clients.run(BOB, &format!("OBJECT IDLETIME {key}")));
    assert_eq!(idle, [":100", ":0", ":0", ":0"]);
}

#[test]
fn a_subscriber_may_pass_the_soft_limit_only_for_a_while() {
    let mut clients = Clients::new();
    clients.run(BOB, "SUBSCRIBE news");
    clients.run(ANN, "CONFIG SET client-output-buffer-limit 'pubsub 0 100 60'");
    let publish = format!("PUBLISH news {}", "x".repeat(200));
    for (seconds, closed) in [(0, "0"), (61, "0"), (60, "0"), (1, "1")] {
        if seconds == 61 {
            clients.run(BOB, "");
            clients.engine.record_traffic(&clients.ids[BOB], Default::default());
        }
        clients.clock.advance(Duration::from_secs(seconds));
        clients.run(ANN, &publish);
        assert_eq!(clients.info("client_output_buffer_limit_disconnections"), closed);
    }
    assert_eq!((clients.run(BOB, "").as_str(), clients.status), ("", Status::Killed));
}

#[test]
fn a_message_and_a_long_string_are_stored_once_for_all_readers() {
    let mut clients = Clients::new();
    let long = vec![b'x'; 1 << 20];
    clients.keyspace.string("k").set(&long).unwrap();
    let readers = Vec::from_iter((0..20).map(|_| clients.connect()));
    readers.iter().for_each(|&reader| drop(clients.run(reader, "HELLO 3; SUBSCRIBE news")));
    let Clients { keyspace, engine, ids, .. } = &mut clients;
    let mut out = Reply::new().sharing();
    let mut run = |client: usize, argv: &[&[u8]]| {
        engine.batch(keyspace, &ids[client], &mut out, |batch| batch.execute(argv));
    };
    let counted = allocation_counter::measure(|| {
        run(ANN, &[b"PUBLISH", b"news", &long]);
        for &reader in &readers {
            run(reader, &[b"GET", b"k"]);
            run(reader, &[b"MGET", b"k", b"k"]);
            run(reader, &[b"GETRANGE", b"k", b"1", b"-2"]);
        }
    });
    assert!(counted.bytes_current < 1_100_000, "{counted:?}");
    assert_eq!(std::iter::from_fn(|| out.pop_chunk(usize::MAX)).count(), 100);
}

#[test]
fn the_slow_log_is_bounded_and_holds_no_password() {
    let mut clients = Clients::new();
    clients.run(ANN, "CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 4");
    clients.run(
        ANN,
        "AUTH default secret; HELLO 2 AUTH default secret; CONFIG SET requirepass secret",
    );
    clients.run(ANN, &format!("DEL {} {}", "k".repeat(130), "k ".repeat(40)));
    let log = clients.run(ANN, "SLOWLOG GET -1");
    assert!(log.starts_with("*4 ") && !log.contains("secret"), "{log}");
    assert!(
        log.contains("k... (2 more bytes)") && log.contains("... (11 more arguments)"),
        "{log}"
    );
}

#[test]
fn a_full_scan_returns_every_key() {
    let mut console = commands::Console::new();
    (0..3000).for_each(|key| drop(console.run(&["SET", &key.to_string(), ""])));
    let (mut cursor, mut seen) = (b"0".to_vec(), std::collections::BTreeSet::new());
    loop {
        let Value::Array(reply) = console.run(&[b"SCAN", &cursor[..]]) else { panic!() };
        let [Value::Bulk(next), Value::Array(keys)] = &reply[..] else { panic!() };
        seen.extend(keys.iter().cloned());
        cursor.clone_from(next);
        if cursor == b"0" {
            break;
        }
    }
    assert_eq!(seen.len(), 3000);
}

#[test]
fn more_random_picks_than_a_reply_can_hold_are_refused_before_any_is_made() {
    let mut clients = Clients::new();
    clients.run(ANN, "SADD s a; HSET h a 1; ZADD z 1 a");
    for command in ["SRANDMEMBER s", "HRANDFIELD h", "ZRANDMEMBER z"] {
        let counted = allocation_counter::measure(|| {
            let reply = clients.run(ANN, &format!("{command} -1000000000000"));
            assert_eq!(reply, "-ERR the reply would be larger than the limit of 1073741824 bytes");
        });
        assert!(counted.bytes_max < 100_000, "{command}: {counted:?}");
    }
}

#[test]
fn common_commands_allocate_nothing_once_warm() {
    let mut clients = Clients::new();
    clients.run(ANN, "SET k value; RPUSH l a b c; ZADD z 1.5 a; HSET h f v; SADD e a");
    let commands =
        ["GET k", "EXISTS k", "LRANGE l 0 -1", "ZSCORE z a", "HGET h f", "SISMEMBER e a"];
    let mut out = Reply::new();
    for command in commands {
        let argv: Vec<&[u8]> = command.split(' ').map(str::as_bytes).collect();
        let mut run = || {
            out.clear();
            clients.engine.batch(&mut clients.keyspace, &clients.ids[ANN], &mut out, |batch| {
                batch.execute(&argv)
            });
        };
        run();
        assert_eq!(allocation_counter::measure(run).count_total, 0, "{command}");
    }
}
