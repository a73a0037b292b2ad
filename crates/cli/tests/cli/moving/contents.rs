//! All that a server holds, as its own commands show it. No code under test takes part.

use std::collections::BTreeMap;

use redis::{Connection, FromRedisValue, ToRedisArgs, Value};

use super::server::Server;

/// Figures of `XINFO STREAM` that follow from how a stream is laid out.
const LAYOUT: [&str; 2] = ["radix-tree-keys", "radix-tree-nodes"];
/// Figures that only Redis has, and `lag`, which Valkey reckons otherwise from the same state.
const REDIS_ONLY: [&str; 8] = [
    "lag",
    "idmp-duration",
    "idmp-maxsize",
    "pids-tracked",
    "iids-tracked",
    "iids-added",
    "iids-duplicates",
    "nacked-count",
];

/// A description of each key, by database and name.
#[derive(Default)]
pub(crate) struct Contents(BTreeMap<(u8, Vec<u8>), String>);

impl Contents {
    pub(crate) fn of(server: &Server) -> Self {
        Self::read(std::slice::from_ref(server), &[])
    }

    /// The keys of all `servers` together, without the figures that only Redis has.
    pub(crate) fn portable(servers: &[Server]) -> Self {
        Self::read(servers, &REDIS_ONLY)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    #[track_caller]
    pub(crate) fn assert_same_as(&self, expected: &Self, what: &str) {
        for key in expected.0.keys().chain(self.0.keys()) {
            let [found, expected] =
                [self, expected].map(|it| it.0.get(key).map_or("nothing", |it| it));
            let same = found.bytes().zip(expected.bytes()).take_while(|(a, b)| a == b).count();
            let [near_found, near_expected] = [found, expected]
                .map(|text| &text[text.floor_char_boundary(same.saturating_sub(200))..]);
            assert!(
                found == expected,
                "{what}: key {} of database {} has\n{near_found:.400}\ninstead of\n{near_expected:.400}",
                key.1.escape_ascii(),
                key.0,
            );
        }
    }

    fn read(servers: &[Server], left_out: &[&str]) -> Self {
        let mut contents = Self::default();
        for server in servers {
            let mut connection = server.connect();
            let used: String = server.call("INFO keyspace");
            for database in (0..16).filter(|database| used.contains(&format!("db{database}:"))) {
                let () = ask(&mut connection, "SELECT", database);
                for key in ask::<Vec<Vec<u8>>>(&mut connection, "KEYS", "*") {
                    let deadline: i64 = ask(&mut connection, "PEXPIRETIME", &key);
                    let value = describe(&mut connection, &key, left_out);
                    contents.0.insert((database, key), format!("until {deadline}: {value}"));
                }
            }
        }
        contents
    }
}

fn ask<T: FromRedisValue>(server: &mut Connection, command: &str, args: impl ToRedisArgs) -> T {
    redis::cmd(command).arg(args).query(server).unwrap()
}

fn describe(server: &mut Connection, key: &[u8], left_out: &[&str]) -> String {
    let kind: String = ask(server, "TYPE", key);
    let value = match &*kind {
        "string" => show(&ask(server, "GET", key), &[]),
        "list" => show(&ask(server, "LRANGE", (key, 0, -1)), &[]),
        "set" => {
            let mut members: Vec<Vec<u8>> = ask(server, "SMEMBERS", key);
            members.sort();
            format!("{members:?}")
        }
        "zset" => {
            let members: Vec<(Vec<u8>, f64)> = ask(server, "ZRANGE", (key, 0, -1, "WITHSCORES"));
            format!("{members:?}")
        }
        "hash" => {
            let fields: BTreeMap<Vec<u8>, Vec<u8>> = ask(server, "HGETALL", key);
            let names = Vec::from_iter(fields.keys());
            // Redis 7.2 has no deadlines on fields.
            let command: Vec<Value> = ask(server, "COMMAND", ("INFO", "HPEXPIRETIME"));
            let deadlines: Vec<i64> = match command[0] {
                Value::Nil => vec![-1; names.len()],
                _ => ask(server, "HPEXPIRETIME", (key, "FIELDS", names.len(), names)),
            };
            format!("{fields:?} until {deadlines:?}")
        }
        "stream" => {
            let full = ask(server, "XINFO", ("STREAM", key, "FULL", "COUNT", 0));
            show(&full, &[left_out, &LAYOUT].concat())
        }
        other => panic!("no test should make a {other}"),
    };
    format!("{kind} {value}")
}

/// A reply as text, without the names in `left_out` and what follows each.
fn show(reply: &Value, left_out: &[&str]) -> String {
    match reply {
        Value::BulkString(bytes) => bytes.escape_ascii().to_string(),
        Value::Array(items) => {
            let mut items = items.iter().map(|item| show(item, left_out));
            let mut shown = Vec::new();
            while let Some(item) = items.next() {
                if left_out.contains(&&*item) {
                    items.next();
                } else {
                    shown.push(item);
                }
            }
            format!("[{}]", shown.join(", "))
        }
        other => format!("{other:?}"),
    }
}
