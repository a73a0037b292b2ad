//! Filling a real server with random data, through its commands.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rdb::{Feature, Version};
use redis::{Connection, FromRedisValue, ToRedisArgs, Value};

use super::server::Server;

/// In the year 2096, and the start of stream IDs whose tokens must not expire during a test.
const LATER: u64 = 4_000_000_000_000;

/// Writes some 200 keys of every type and encoding into `databases`, using only the features that
/// `version` holds.
pub(crate) fn fill(server: &Server, seed: u64, version: Version, databases: &[u8]) {
    let mut filler =
        Filler { server: server.connect(), rng: SmallRng::seed_from_u64(seed), version };
    for number in 0..200 {
        let database = filler.pick(databases);
        filler.run("SELECT", database);
        let key = &[format!("{number}:").into_bytes(), filler.item()].concat()[..];
        filler.value(key);
        if filler.rng.random_bool(0.3) {
            let deadline = filler.deadline();
            filler.run("PEXPIREAT", (key, deadline));
        }
    }
}

struct Filler {
    server: Connection,
    rng: SmallRng,
    version: Version,
}

impl Filler {
    fn ask<T: FromRedisValue>(&mut self, command: &str, args: impl ToRedisArgs) -> T {
        let reply = redis::cmd(command).arg(args).query(&mut self.server);
        reply.unwrap_or_else(|error| panic!("{command}: {error}"))
    }

    fn run(&mut self, command: &str, args: impl ToRedisArgs) {
        self.ask::<Value>(command, args);
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())].clone()
    }

    fn uses(&mut self, feature: Feature) -> bool {
        self.version.holds(feature) && self.rng.random()
    }

    fn deadline(&mut self) -> u64 {
        LATER + (self.rng.random::<u64>() >> self.rng.random_range(20..64))
    }

    fn integer(&mut self) -> Vec<u8> {
        (self.rng.random::<i64>() >> self.rng.random_range(0..64)).to_string().into()
    }

    fn item(&mut self) -> Vec<u8> {
        match self.rng.random_range(0..400) {
            // Around the lengths at which a listpack's element or a list's node changes form.
            // 16,378 has tests of its own, since no one file suits every server then.
            0 => vec![
                b'x';
                self.pick(&[4095, 8170, 8190, 16_375, 16_379]) + self.rng.random_range(0..3)
            ],
            1..6 => (0..self.rng.random_range(60..140)).map(|_| self.rng.random()).collect(),
            6..150 => self.integer(),
            _ => (0..self.rng.random_range(0..7)).map(|_| self.pick(b"-0017ab\0\xff")).collect(),
        }
    }

    /// Few enough for the packed encodings, or too many.
    fn several<T>(&mut self, make: fn(&mut Self) -> T) -> Vec<T> {
        let most = self.pick(&[2, 12, 12, 700]);
        (0..self.rng.random_range(1..most)).map(|_| make(self)).collect()
    }

    fn score(&mut self) -> String {
        match self.rng.random_range(0..5) {
            0 => self.pick(&["inf", "-inf", "0", "1e300", "5e-324", "9007199254740993"]).into(),
            1 => self.rng.random_range(-3..3).to_string(),
            _ => (self.rng.random::<f64>() * 1e6).to_string(),
        }
    }

    fn value(&mut self, key: &[u8]) {
        let items = self.several(Self::item);
        match self.rng.random_range(0..11) {
            0 => self.run("SET", (key, &items[0])),
            1 => self.run("SET", (key, items.concat())),
            2 => {
                for _ in 0..items.len().min(20) {
                    let offset = self.rng.random_range(0..1 << 20);
                    self.run("SETBIT", (key, offset, 1));
                }
            }
            3 => self.run("PFADD", (key, Vec::from_iter(0..items.len() * 10))),
            4 => self.run("RPUSH", (key, items)),
            5 => self.run("SADD", (key, items)),
            6 => {
                let integers = self.several(Self::integer);
                self.run("SADD", (key, integers));
            }
            7 => {
                let members = Vec::from_iter(items.iter().map(|item| (self.score(), item)));
                self.run("ZADD", (key, members));
            }
            8 => self.hash(key, &items),
            _ => self.stream(key, &items),
        }
    }

    fn hash(&mut self, key: &[u8], names: &[Vec<u8>]) {
        let fields = Vec::from_iter(names.iter().map(|name| (name, self.item())));
        self.run("HSET", (key, fields));
        if self.uses(Feature::FieldDeadlines) {
            for name in names.iter().step_by(2).take(20) {
                let deadline = self.deadline();
                self.run("HPEXPIREAT", (key, deadline, "FIELDS", 1, name));
            }
        }
    }

    fn stream(&mut self, key: &[u8], items: &[Vec<u8>]) {
        let mut ms = self.pick(&[1, LATER, u64::MAX - (1 << 50)]);
        let mut ids = Vec::new();
        for item in items {
            ms += 1 + (self.rng.random::<u64>() >> self.rng.random_range(24..64));
            ids.push(format!("{ms}-{}", self.rng.random::<u64>() >> self.pick(&[0, 60, 63])));
            let other = self.rng.random_bool(0.2).then(|| (self.item(), self.item()));
            self.run("XADD", (key, ids.last(), "name", item, other));
        }
        if (LATER..LATER * 100).contains(&ms) && self.uses(Feature::IdempotentProducers) {
            self.run("XCFGSET", (key, "IDMP-DURATION", 5000, "IDMP-MAXSIZE", 3));
            for _ in 0..9 {
                let (producer, token) = (self.pick(&["p", "q"]), self.rng.random_range(0..5));
                self.run("XADD", (key, "IDMP", producer, token, "*", "name", "once"));
            }
        }
        for group in 0..self.rng.random_range(0..3) {
            self.group(key, group, &ids);
        }
        // Pending entries outlive these.
        for _ in 0..self.rng.random_range(0..3) {
            let id = self.pick(&ids);
            self.run("XDEL", (key, id));
        }
        if self.rng.random_bool(0.3) {
            let len = self.pick(&[0, ids.len() / 2]);
            self.run("XTRIM", (key, "MAXLEN", len));
        }
    }

    fn group(&mut self, key: &[u8], group: u8, ids: &[String]) {
        let start = self.pick(&["0", "0", "$", &ids[0]]);
        self.run("XGROUP", ("CREATE", key, group, start));
        self.run("XGROUP", ("CREATECONSUMER", key, group, "idle"));
        for _ in 0..4 {
            let (consumer, count) = (self.pick(&["ann", "bob", "7"]), 1 + ids.len() / 5);
            self.run("XREADGROUP", ("GROUP", group, consumer, "COUNT", count, "STREAMS", key, ">"));
            let [acked, claimed, released] = [(); 3].map(|()| self.pick(ids));
            self.run("XACK", (key, group, acked));
            self.run("XCLAIM", (key, group, "cat", 0, claimed, "TIME", 1000, "RETRYCOUNT", 300));
            if self.uses(Feature::ReleasedEntries) {
                let mode = self.pick(&["SILENT", "FAIL", "FATAL"]);
                self.run("XNACK", (key, group, mode, "IDS", 1, released));
            }
        }
    }
}
