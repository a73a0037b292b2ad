//! Small requests that name something large, or name it many times, under a cap on memory.

use std::task::Waker;

use commands::{ClientId, Engine, Reply, Value};
use kv::Keyspace;

const KIB: usize = 1 << 10;
const REPLY_LIMIT: usize = 256 * KIB;
/// The most that a request may allocate. Each here would take 8 MiB or more if it copied.
const CAP: u64 = 2 << 20;
const TOO_LARGE: &str = "ERR the reply would be larger than the limit of 262144 bytes";

struct Server {
    keyspace: Keyspace,
    engine: Engine,
    clients: [ClientId; 2],
}

impl Server {
    /// A key of each type that holds 32 KiB, and a sparse string of 8 MiB.
    fn new() -> Self {
        let mut engine = Engine::default();
        let clients = [(); 2].map(|()| engine.open(None, Waker::noop().clone()).unwrap());
        let mut server = Self { keyspace: Keyspace::new(), engine, clients };
        server.run(
            "SET string BIG; HSET hash f BIG; RPUSH list BIG; SADD set BIG; ZADD zset 1 BIG; \
             XADD stream 1 f BIG; XGROUP CREATE stream g 0; XREADGROUP GROUP g c STREAMS stream >; \
             SETBIT sparse 67108863 1; RPUSH names string*1000; RPUSH holes sparse*2; \
             CONFIG SET hll-sparse-max-bytes 0; PFADD sketch a b; CLIENT SETNAME BIG",
        );
        server
    }

    fn run(&mut self, commands: &str) -> Value {
        self.run_as(0, commands).expect(commands)
    }

    /// Runs commands that `;` separates under the cap, and returns the last reply. `BIG` stands for
    /// 32 KiB, `word*3` for three of the word, and `(a b)*3` for three of the command.
    fn run_as(&mut self, client: usize, commands: &str) -> Option<Value> {
        let big = "x".repeat(32 * KIB);
        let mut script = Vec::new();
        for command in commands.split_terminator(';').map(str::trim) {
            let (command, times) = command.strip_prefix('(').map_or((command, 1), repeated);
            let words = command.trim_end_matches(')').split(' ').map(repeated);
            let words = words.flat_map(|(word, times)| vec![word.replace("BIG", &big); times]);
            script.extend(vec![words.collect::<Vec<_>>(); times]);
        }
        let argvs: Vec<Vec<_>> =
            script.iter().map(|words| words.iter().map(String::as_bytes).collect()).collect();

        let mut out = Reply::with_limit(REPLY_LIMIT);
        let used = allocation_counter::measure(|| {
            self.engine.batch(&mut self.keyspace, &self.clients[client], &mut out, |batch| {
                argvs.iter().for_each(|argv| batch.execute(argv));
            });
        });
        assert!(used.bytes_max < CAP, "`{commands}` took {} bytes", used.bytes_max);
        let (mut replies, mut last) = (out.as_bytes(), None);
        while !replies.is_empty() {
            last = Some(Value::read(&mut replies).expect(commands));
        }
        last
    }
}

fn repeated(text: &str) -> (&str, usize) {
    let counted = text.rsplit_once('*').and_then(|(text, count)| Some((text, count.parse().ok()?)));
    counted.unwrap_or((text, 1))
}

fn error(text: &str) -> Value {
    Value::Error(text.into())
}

fn items(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        other => panic!("{other} is not an array"),
    }
}

#[test]
fn a_reply_past_the_limit_is_refused_without_being_built() {
    let mut server = Server::new();
    for request in [
        "MGET string*1000",
        "HMGET hash f*1000",
        "HGETEX hash PERSIST FIELDS 1000 f*1000",
        "HRANDFIELD hash -1000 WITHVALUES",
        "SRANDMEMBER set -1000",
        "SRANDMEMBER set -2000000000",
        "ZRANDMEMBER zset -1000",
        "SORT names BY nosort GET *",
        "SORT_RO names ALPHA GET * GET *",
        "SORT holes ALPHA GET *",
        "XREAD STREAMS stream*1000 0*1000",
        "XREAD BLOCK 0 STREAMS stream*1000 +*1000",
        "XREADGROUP GROUP g c STREAMS stream*1000 0*1000",
        "XREADGROUP GROUP g c BLOCK 0 NOACK CLAIM 0 STREAMS stream*1000 >*1000",
        "XCLAIM stream g c 0 1*1000",
        "GET sparse",
        "GETEX sparse PX 1",
        "GETDEL sparse",
        "GETSET sparse v",
        "SET sparse v GET",
        "GETRANGE sparse 1 -1",
        "CLIENT LIST ID 1*1000",
        "COMMAND DOCS client*1000",
    ] {
        assert_eq!(server.run(request), error(TOO_LARGE), "{request}");
    }
    assert_eq!(server.run("STRLEN sparse"), Value::Integer(8 << 20));
    assert_eq!(server.run("TTL sparse"), Value::Integer(-1));
}

#[test]
fn a_short_reply_takes_little_memory_whatever_it_is_about() {
    let mut server = Server::new();
    for (request, len) in [
        ("XCLAIM stream g c 0 1*1000 JUSTID", 1000),
        ("SORT names BY * ALPHA", 1000),
        ("SUNION set*256", 1),
        ("SINTER set*256", 1),
        ("SDIFF set*256", 0),
        ("ZUNION 256 zset*128 set*128", 1),
        ("ZINTER 256 zset*256", 1),
        ("ZDIFF 256 zset*256", 0),
        ("CONFIG GET maxclients*1000", 2),
    ] {
        assert_eq!(items(server.run(request)).len(), len, "{request}");
    }
    for (request, number) in [
        ("BITOP OR out sketch*1000", 12_304),
        ("BITOP OR out string*256", 32 << 10),
        ("BITOP ONE out sparse*1000", 8 << 20),
        ("PFCOUNT sketch*256", 2),
        ("SINTERCARD 256 set*256", 1),
        ("LCS missing sparse LEN", 0),
        ("DELEX sparse IFDEQ 0000000000000000", 0),
        ("SETRANGE far 500000000 x", 500_000_001),
        ("APPEND far x", 500_000_002),
        ("COPY far further", 1),
    ] {
        assert_eq!(server.run(request), Value::Integer(number), "{request}");
    }
    for (request, cause) in [
        ("SORT holes BY *", "can't be converted"),
        ("INCRBYFLOAT sparse 1", "not a valid float"),
        ("PFADD sparse a", "not a valid HyperLogLog"),
        ("LCS string string", "transient memory"),
        ("CONFIG SET proto-max-bulk-len 1mb; SORT names ALPHA GET * STORE out", "the limit of"),
    ] {
        assert!(server.run(request).to_string().contains(cause), "{request}");
    }
}

#[test]
fn claiming_ids_copies_no_entries() {
    let mut server = Server::new();
    for _ in 0..256 {
        server.run("XADD stream * f BIG; XREADGROUP GROUP g c STREAMS stream >");
    }
    let mut reply = items(server.run("XAUTOCLAIM stream g other 0 0 COUNT 1000 JUSTID"));
    assert_eq!(items(reply.remove(1)).len(), 257);
    assert_eq!(server.run("XAUTOCLAIM stream g c 0 0 COUNT 1000"), error(TOO_LARGE));
}

#[test]
fn a_count_allocates_only_for_what_there_is() {
    let mut server = Server::new();
    for request in [
        "SCAN 0 COUNT",
        "HSCAN hash 0 COUNT",
        "SSCAN set 0 COUNT",
        "ZSCAN zset 0 COUNT",
        "HRANDFIELD hash",
        "SRANDMEMBER set",
        "ZRANDMEMBER zset",
        "LPOS list x COUNT",
        "LRANGE list 0",
        "SORT list ALPHA LIMIT 0",
        "ZRANGE zset 0",
        "XRANGE stream - + COUNT",
        "XPENDING stream g - +",
        "XINFO STREAM stream FULL COUNT",
        "XAUTOCLAIM stream g c 0 0 COUNT",
        "SLOWLOG RESET; SLOWLOG GET",
        "LPOP list",
        "SPOP set",
        "ZMPOP 1 zset MIN COUNT",
    ] {
        let reply = server.run(&format!("{request} 2000000000"));
        assert!(matches!(reply, Value::Array(_)), "{request}: {reply}");
    }
}

#[test]
fn a_wait_that_ends_with_too_much_gets_the_error() {
    for request in [
        "XREAD BLOCK 0 STREAMS stream*1000 $*1000",
        "XREADGROUP GROUP g c BLOCK 0 CLAIM 0 STREAMS stream*1000 >*1000",
    ] {
        let mut server = Server::new();
        server.run("XACK stream g 1");
        assert_eq!(server.run_as(1, request), None);
        server.run("XADD stream * f BIG");
        assert_eq!(server.run_as(1, ""), Some(error(TOO_LARGE)));
    }
}

#[test]
fn a_transaction_loses_only_the_replies_that_do_not_fit() {
    let replies = items(Server::new().run("MULTI; (GET string)*1000; INCR n; EXEC"));
    let (fitting, rest) = replies.split_at(7);
    assert!(fitting.iter().all(|reply| *reply == Value::Bulk(vec![b'x'; 32 * KIB])));
    assert!(rest[..993].iter().all(|reply| *reply == error(TOO_LARGE)));
    assert_eq!(rest[993], Value::Integer(1));
}

#[test]
fn what_a_command_removes_is_never_lost_to_the_limit() {
    for (fill, take) in [
        ("RPUSH k BIG", "LPOP k 9"),
        ("RPUSH k BIG", "LMPOP 1 k LEFT COUNT 9"),
        ("RPUSH k BIG", "BLMPOP 0 1 k LEFT COUNT 9"),
        ("HSET k # BIG", "HGETDEL k FIELDS 9 0 1 2 3 4 5 6 7 8"),
        ("HSET k # BIG", "HGETEX k PXAT 1 FIELDS 9 0 1 2 3 4 5 6 7 8"),
        ("SADD k BIG#", "SPOP k 9"),
        ("ZADD k 0 BIG#", "ZPOPMIN k 9"),
        ("ZADD k 0 BIG#", "ZMPOP 1 k MAX COUNT 9"),
        ("XADD k * f BIG", "XGROUP CREATE k g 0; XREADGROUP GROUP g c NOACK BLOCK 0 STREAMS k >"),
    ] {
        let mut server = Server::new();
        for n in 0..9 {
            server.run(&fill.replace('#', &n.to_string()));
        }
        assert!(server.run(take).to_string().len() > 9 * 32 * KIB, "{take}");
    }

    let mut server = Server::new();
    server.run("RPUSH k BIG*10");
    let replies = items(server.run("MULTI; LPOP k 9; LPOP k; EXEC"));
    assert_eq!(replies[1], error(TOO_LARGE));
    assert_eq!(server.run("LLEN k"), Value::Integer(1));
}

#[test]
fn a_digest_is_the_same_in_every_encoding() {
    let mut server = Server::new();
    let digest = kv::string::Digest::of([&vec![0; (8 << 20) - 1][..], &[1]].concat());
    assert_eq!(server.run("DIGEST sparse"), Value::Bulk(format!("{:016x}", digest.0).into()));
}

#[test]
fn the_slow_log_does_not_copy_a_long_client_name() {
    let script =
        "CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 300; (PING)*300; SLOWLOG LEN";
    assert_eq!(Server::new().run(script), Value::Integer(300));
}
