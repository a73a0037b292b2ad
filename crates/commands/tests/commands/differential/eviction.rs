//! What eviction goes by: which commands count as a use of their keys, and which need memory.

use commands::{Console, Value};

use super::redis::{Connection, Redis};

const KEYS: [&str; 13] = ["s", "s2", "ttl", "l", "l2", "h", "e", "e2", "z", "z2", "x", "p", "new"];

const DATA: &str = "SET s 1; SET s2 2; SET ttl 3 EX 9999; RPUSH l 1 2; RPUSH l2 3; HSET h f 1 g 2; \
    SADD e 1 2; SADD e2 2 3; ZADD z 1 a 2 b; ZADD z2 1 a; XADD x 1-1 f v; XGROUP CREATE x g 0; \
    PFADD p a";

const COMMANDS: &str = "\
    GET s; GET l; MGET s l; STRLEN s; GETRANGE s 0 1; GETEX s; GETEX s PERSIST; GETEX s EX 99; \
    SET s 5; SET l 5; SET s 5 NX; SET s 5 XX; SET s 5 GET; SET s 5 IFEQ 9; SET ttl 5 KEEPTTL; \
    SETNX s 5; SETNX new 5; SETEX s 99 5; GETSET s 5; MSET s 5 s2 6; MSETNX s 5 new 6; \
    APPEND s 1; SETRANGE s 0 7; INCR s; INCR l; INCRBYFLOAT s 1.5; DELEX s IFEQ 9; DIGEST s; LCS s s2; \
    INCREX s UBOUND 0; INCREX s BYFLOAT 1 UBOUND 0; INCREX s EX 99; MSETEX 2 s 5 s2 6 NX; PFADD p; \
    BITFIELD s OVERFLOW FAIL INCRBY u2 0 9; LMOVE l l2 RIGHT LEFT; XADD x NOMKSTREAM 1-1 f v; \
    GETBIT s 0; SETBIT s 0 0; SETBIT s 0 1; BITCOUNT s; BITPOS s 1; BITOP OR new s s2; BITOP OR s2 s; \
    BITFIELD s GET u8 0; BITFIELD s INCRBY u8 0 1; PFADD p a; PFADD p b; PFCOUNT p; PFMERGE new p; \
    EXISTS s; TYPE s; TOUCH s l; TTL ttl; EXPIRETIME ttl; DUMP s; OBJECT ENCODING s; MEMORY USAGE s; \
    KEYS *; SCAN 0 TYPE string; RANDOMKEY; WATCH s; EXPIRE s 99; EXPIRE s 99 XX; PERSIST s; PERSIST ttl; \
    RENAME s new; RENAME s s2; RENAME s s; RENAMENX s s2; RENAMENX s new; \
    COPY s new; COPY s s2; COPY s s2 REPLACE; COPY new s; MOVE s 1; \
    SORT l; SORT l STORE l2; SORT l BY nosort GET s*; \
    LLEN l; LRANGE l 0 1; LPUSH l 0; LPUSHX l 0; LPOP l; LPOP l 0; LSET l 0 9; LREM l 0 9; LTRIM l 0 9; \
    LINSERT l BEFORE 9 0; LMOVE l l2 LEFT LEFT; LMOVE new l LEFT LEFT; BLPOP l l2 1; LMPOP 2 l l2 LEFT; \
    HGET h f; HGETALL h; HSET h f 2; HSETNX h f 2; HDEL h f; HDEL h no; HINCRBY h f 1; HSCAN h 0; \
    HEXPIRE h 99 FIELDS 1 f; HTTL h FIELDS 1 f; HPERSIST h FIELDS 1 f; HGETEX h FIELDS 1 f; \
    HSETEX h FNX FIELDS 1 f 2; HRANDFIELD h; \
    SADD e 1; SADD e 9; SREM e 9; SISMEMBER e 1; SPOP e; SPOP e 0; SMOVE e e2 1; SMOVE e e2 9; \
    SINTER e e2; SUNIONSTORE e2 e; SDIFFSTORE new e e2; \
    ZADD z 1 a; ZADD z XX 3 c; ZADD z 3 c; ZSCORE z a; ZRANGE z 0 1; ZREM z c; ZPOPMIN z; ZPOPMIN z 0; \
    ZUNION 2 z e; ZINTERSTORE z2 1 z; ZRANGESTORE z2 z 0 1; ZREMRANGEBYSCORE z 8 9; \
    XADD x 2-1 f v; XLEN x; XRANGE x - +; XREAD STREAMS x 0; XREAD STREAMS x 9; XINFO STREAM x; \
    XREADGROUP GROUP g c STREAMS x >; XACK x g 1-1; XPENDING x g; XTRIM x MAXLEN 9; XDEL x 9-9";

/// Runs every command on both sides.
struct Pair {
    ours: Console,
    theirs: Connection,
}

impl Pair {
    fn run(&mut self, line: &str) -> [Value; 2] {
        let words: Vec<_> = line.split_whitespace().collect();
        [self.ours.run(&words), self.theirs.call(&words)]
    }

    /// Starts again from [`DATA`], whose keys are restored with `usage`, such as `FREQ 100`.
    fn reset(&mut self, usage: &str) {
        "UNWATCH; CONFIG SET maxmemory 0; FLUSHALL"
            .split(';')
            .chain(DATA.split(';'))
            .for_each(|line| _ = self.run(line));
        for key in KEYS {
            let Value::Bulk(payload) = self.theirs.call(&["DUMP", key]) else { continue };
            let ttl = if key == "ttl" { "9999000" } else { "0" };
            let mut words = vec![b"RESTORE", key.as_bytes(), ttl.as_bytes(), &payload, b"REPLACE"];
            words.extend(usage.split(' ').map(str::as_bytes));
            assert_eq!(self.ours.run(&words), self.theirs.call(&words));
        }
    }
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn commands_use_the_keys_that_they_use_in_redis() {
    let redis = Redis::start();
    let mut pair = Pair { ours: Console::new(), theirs: redis.connect() };
    let mut wrong = Vec::new();
    for (policy, usage, figure) in [
        ("allkeys-lru", "IDLETIME 100", "IDLETIME"),
        ("allkeys-lrm", "IDLETIME 100", "IDLETIME"),
        ("allkeys-lfu", "FREQ 100", "FREQ"),
    ] {
        pair.run(&format!("CONFIG SET maxmemory-policy {policy}"));
        for command in COMMANDS.split("; ") {
            pair.reset(usage);
            pair.run(command);
            for key in KEYS {
                let replies = pair.run(&format!("OBJECT {figure} {key}"));
                let is_high = |reply: &Value| matches!(reply, Value::Integer(50..));
                if is_high(&replies[0]) != is_high(&replies[1]) {
                    wrong.push(format!("{policy}, {command}: {key} has {replies:?}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn a_full_server_refuses_what_redis_refuses() {
    let redis = Redis::start();
    let mut pair = Pair { ours: Console::new(), theirs: redis.connect() };
    let full = "CONFIG SET maxmemory 1";
    let mut wrong = Vec::new();
    for command in COMMANDS.split("; ").filter(|it| !it.starts_with("WATCH")) {
        for script in [
            &[full, command][..],
            &[full, "MULTI", command, "EXEC"],
            &["MULTI", full, command, "EXEC"],
        ] {
            pair.reset("FREQ 5");
            for line in script {
                let errors = pair.run(line).map(|it| matches!(it, Value::Error(_)).then_some(it));
                if errors[0] != errors[1] {
                    wrong.push(format!("{script:?}: {line} gives {errors:?}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
