//! Pub/Sub and `MONITOR`, where one command may send anything to any client. After each command, all
//! that each client has been sent must agree.

use std::task::Waker;

use commands::{ClientId, Engine, Line, Reply, Value};
use kv::Keyspace;

use super::families::pubsub::FAMILY;
use super::random::{Random, Word};
use super::redis::{Connection, Redis};
use super::rule::{Rule, items};
use super::{STEPS, seeds};

const CLIENTS: usize = 4;

/// The same clients on both sides.
struct Listeners {
    keyspace: Keyspace,
    engine: Engine,
    clients: Vec<(ClientId, Connection)>,
    control: Connection,
    history: String,
}

impl Listeners {
    fn new(redis: &Redis) -> Self {
        let (mut engine, mut control) = (Engine::default(), redis.connect());
        control.call(&["FLUSHALL"]);
        let connect = |_| (engine.open(None, Waker::noop().clone()).unwrap(), redis.connect());
        let clients = (0..CLIENTS).map(connect).collect();
        Self { keyspace: Keyspace::new(), engine, clients, control, history: String::new() }
    }

    fn step(&mut self, sender: usize, words: Vec<Word>) {
        self.history += &format!("{sender}: {}\n", Line::from(words.clone()));
        self.clients[sender].1.send(&words);
        // A command may have no reply to wait for.
        self.control.wait_until_read(&self.clients[sender].1);
        let argv: Vec<&[u8]> = words.iter().map(Vec::as_slice).collect();
        self.compare(sender, &argv);
        (0..CLIENTS).for_each(|client| self.compare(client, &[]));
    }

    /// Reads as much from Redis as we send. Any more would spoil the next comparison.
    fn compare(&mut self, client: usize, argv: &[&[u8]]) {
        let ((id, connection), mut out) = (&mut self.clients[client], Reply::new());
        self.engine.batch(&mut self.keyspace, id, &mut out, |batch| batch.execute(argv));
        let mut bytes = out.as_bytes();
        let ours = Vec::from_iter(std::iter::from_fn(|| Value::read(&mut bytes).ok()).map(abridge));
        let theirs = Value::Array(ours.iter().map(|_| abridge(connection.receive())).collect());
        let ours = Value::Array(ours);
        assert!(
            bytes.is_empty()
                && Rule::Shape.agrees(&ours, &theirs)
                && leaves(&ours) == leaves(&theirs),
            "after\n\n{}\nwe send client {client}:\n{ours}\n\nRedis sends:\n{theirs}",
            self.history
        );
    }
}

/// Of the reply to `HELLO`, keeps only the protocol.
fn abridge(value: Value) -> Value {
    match items(&value)[..] {
        [Value::Bulk(first), _, _, _, _, protocol, ..] if first == b"server" => protocol.clone(),
        _ => value,
    }
}

/// What a reply holds, without what is free to differ: the order of channels and of patterns, and
/// the time and address in a line of `MONITOR`.
fn leaves(value: &Value) -> Vec<Value> {
    let mut found = match (value, items(value)) {
        (Value::Simple(line), _) if line.ends_with('"') => {
            let (source, words) = line.split_once("] ").unwrap();
            let database = source.split(' ').nth(1).unwrap();
            vec![Value::Simple(format!("{database} {} {words}", source.ends_with("lua")))]
        }
        (_, items) if items.is_empty() => vec![value.clone()],
        (_, items) => items.into_iter().flat_map(leaves).collect(),
    };
    found.sort();
    found
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn messages_match_redis() {
    let redis = Redis::start();
    let weighted = FAMILY.generators.iter().flat_map(|generator| vec![generator; generator.weight]);
    let generators = Vec::from_iter(weighted);
    for seed in seeds(12) {
        let (mut listeners, mut random) = (Listeners::new(&redis), Random::new(seed));
        listeners.history = format!("seed {seed}\n");
        let mut may_be_monitor = [false; CLIENTS];
        for _ in 0..STEPS {
            let sender = random.below(CLIENTS);
            for step in random.pick(&generators).steps(&FAMILY, &mut random) {
                let is = |name: &[u8]| step.words[0].eq_ignore_ascii_case(name);
                // Redis puts a monitor's own lines inside the reply to its EXEC, which garbles that.
                if is(b"MULTI") && std::mem::take(&mut may_be_monitor[sender]) {
                    listeners.step(sender, vec!["RESET".into()]);
                }
                may_be_monitor[sender] |= is(b"MONITOR");
                listeners.step(sender, step.words);
            }
        }
        (0..CLIENTS).for_each(|client| listeners.step(client, vec!["RESET".into()]));
    }
}
