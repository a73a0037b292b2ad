//! Playing one script on both sides.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Waker;
use std::time::{Duration, Instant};

use commands::table::{self, Flag};
use commands::{Batch, ClientId, Engine, Line, Reply, Status, Value};
use kv::Keyspace;

use super::FAMILIES;
use super::generator::Step;
use super::random::Word;
use super::redis::{Connection, Redis};
use super::rule::{Rule, items};

/// How many connections a script may use. All but one of them may be waiting.
const CLIENTS: usize = 4;
/// The databases that generators may name.
const DATABASES: [&str; 3] = ["0", "1", "2"];

#[derive(Clone, Copy)]
pub(crate) struct Setup {
    pub(crate) resp3: bool,
    pub(crate) small_encodings: bool,
}

impl Setup {
    pub(crate) fn commands(self) -> Vec<Vec<Word>> {
        let mut commands = Vec::new();
        if self.resp3 {
            commands.push(words(&["HELLO", "3"]));
        }
        let small = FAMILIES.iter().flat_map(|family| family.small_encodings);
        if self.small_encodings && small.clone().count() > 0 {
            let settings = small.flat_map(|&(name, value)| [name, value]);
            commands.push(["CONFIG", "SET"].into_iter().chain(settings).map(Word::from).collect());
        }
        commands
    }
}

pub(crate) struct Mismatch {
    pub(crate) steps_run: usize,
    command: Vec<Word>,
    /// `None` for a command that is waiting.
    ours: Option<Value>,
    theirs: Option<Value>,
}

type Outcome<T = ()> = Result<T, Mismatch>;

pub(crate) struct Comparison {
    redis: Redis,
    control: Connection,
    /// Redis's settings as it started.
    defaults: Vec<Word>,
}

impl Comparison {
    pub(crate) fn start() -> Self {
        let redis = Redis::start();
        let mut control = redis.connect();
        let settings =
            control.call(&["CONFIG", "GET", "*-max-*", "list-*", "maxmemory", "slowlog-*"]);
        let defaults = items(&settings).into_iter().map(bulk).collect();
        Self { redis, control, defaults }
    }

    pub(crate) fn run(&mut self, setup: Setup, steps: &[Step]) -> Outcome {
        self.control.call(&["CLIENT", "KILL", "TYPE", "normal"]);
        self.control.call(&["FLUSHALL"]);
        self.control.call(&["SCRIPT", "FLUSH"]);
        let restore = [words(&["CONFIG", "SET"]), self.defaults.clone()].concat();
        assert_eq!(self.control.call(&restore), Value::Simple("OK".into()));

        let (keyspace, engine) = (Keyspace::new().with_seed(0), Engine::default());
        let control = &mut self.control;
        let mut round = Round { keyspace, engine, control, clients: Vec::new(), steps_run: 0 };
        for client in 0..CLIENTS {
            round.connect(self.redis.connect());
            for command in setup.commands() {
                let reply = round.check(client, command, Rule::Type)?;
                assert!(!reply.has_error(), "{reply}");
            }
        }
        steps.iter().try_for_each(|step| round.step(step))?;
        (0..CLIENTS).try_for_each(|client| round.time_out(client))?;
        round.compare_state()
    }
}

struct Round<'a> {
    keyspace: Keyspace,
    engine: Engine,
    control: &'a mut Connection,
    clients: Vec<Client>,
    steps_run: usize,
}

/// The same client on both sides.
struct Client {
    ours: ClientId,
    theirs: Connection,
    their_id: String,
    /// The rules of the commands since MULTI.
    queued: Option<Vec<Rule>>,
    /// The command that it is waiting in, and since which step.
    waiting: Option<(Step, usize)>,
}

impl Round<'_> {
    fn connect(&mut self, mut theirs: Connection) {
        let ours = self.engine.open(None, Waker::noop().clone()).unwrap();
        let Value::Integer(id) = theirs.call(&["CLIENT", "ID"]) else { panic!("no client ID") };
        self.clients.push(Client {
            ours,
            theirs,
            their_id: id.to_string(),
            queued: None,
            waiting: None,
        });
    }

    /// Runs a step on the first client that is not waiting, so a script can serve its own waits.
    /// A wait with a short timeout is ended at once, and so is the oldest when all clients wait.
    fn step(&mut self, step: &Step) -> Outcome {
        self.steps_run += 1;
        let by_age =
            |&client: &usize| self.clients[client].waiting.as_ref().map(|(_, since)| *since);
        let client = (0..CLIENTS).min_by_key(by_age).unwrap();
        self.time_out(client)?;
        self.end_waits_on_replaced_key(step)?;
        let generator = step.generator;
        if generator.mirror.is_some() && self.clients[client].queued.is_some() {
            return Ok(());
        }

        let (ours, status) = self.run_ours(client, &step.words);
        let mirrored = generator
            .mirror
            .zip(ours.as_ref())
            .and_then(|(mirror, ours)| mirror(&step.words, ours));
        self.clients[client].theirs.send(mirrored.as_ref().unwrap_or(&step.words));
        let may_wait = table::find(&step.words[0]).is_some_and(|entry| entry.has(Flag::Blocking));
        let waits = may_wait && self.redis_waits(client);
        match status {
            Status::Blocked { deadline } if waits => {
                self.clients[client].waiting = Some((step.clone(), self.steps_run));
                if deadline
                    .is_some_and(|deadline| deadline < Instant::now() + Duration::from_secs(60))
                {
                    self.time_out(client)?;
                }
            }
            // A very short timeout has passed in Redis already.
            Status::Blocked { deadline: Some(_) } => {
                self.clients[client].waiting = Some((step.clone(), self.steps_run));
                self.time_out(client)?;
            }
            _ => {
                let theirs = (!waits).then(|| self.clients[client].theirs.receive());
                self.judge(client, &step.words, generator.rule, ours, theirs)?;
            }
        }
        (0..CLIENTS).try_for_each(|client| self.collect(client))
    }

    /// When a `STORE` command replaces a key of another type, we serve those who wait on it and Redis
    /// may not. So their waits end before such a step.
    fn end_waits_on_replaced_key(&mut self, step: &Step) -> Outcome {
        let [name, key, ..] = &step.words[..] else { return Ok(()) };
        let exists = |database| self.keyspace.in_database(database, |ks| ks.key(key).exists());
        if !name.to_ascii_uppercase().ends_with(b"STORE") || !kv::DatabaseId::all().any(exists) {
            return Ok(());
        }
        (0..CLIENTS).try_for_each(|client| match &self.clients[client].waiting {
            Some((wait, _)) if wait.words.contains(key) => self.time_out(client),
            _ => Ok(()),
        })
    }

    /// Whether the command just sent to Redis has blocked.
    fn redis_waits(&mut self, client: usize) -> bool {
        let client = &mut self.clients[client];
        while !client.theirs.has_reply() {
            let line = self.control.call(&["CLIENT", "LIST", "ID", &client.their_id]);
            if line.to_string().contains(" flags=b") {
                return true;
            }
        }
        false
    }

    fn time_out(&mut self, client: usize) -> Outcome {
        let Some((step, _)) = self.clients[client].waiting.take() else { return Ok(()) };
        let (ours, _) = self.batch(client, |batch| batch.time_out());
        self.control.call(&["CLIENT", "UNBLOCK", &self.clients[client].their_id]);
        let theirs = self.clients[client].theirs.receive();
        self.judge(client, &step.words, step.generator.rule, ours, Some(theirs))
    }

    /// Compares the results of a wait that the last step ended on either side.
    fn collect(&mut self, client: usize) -> Outcome {
        let Some((step, _)) = self.clients[client].waiting.clone() else { return Ok(()) };
        let (ours, _) = self.batch(client, |_| {});
        let theirs = (!self.redis_waits(client)).then(|| self.clients[client].theirs.receive());
        if ours.is_some() {
            self.clients[client].waiting = None;
        }
        self.judge(client, &step.words, step.generator.rule, ours, theirs)
    }

    fn compare_state(&mut self) -> Outcome {
        self.check(0, words(&["RESET"]), Rule::Exact)?;
        for database in DATABASES {
            self.check(0, words(&["SELECT", database]), Rule::Exact)?;
            let keys = self.check(0, words(&["KEYS", "*"]), Rule::Unordered)?;
            for key in items(&keys).into_iter().map(bulk) {
                let about_key = |command: &str| {
                    let word = |word: &str| if word == "$key" { key.clone() } else { word.into() };
                    command.split(' ').map(word).collect()
                };
                let kind = self.check(0, about_key("TYPE $key"), Rule::Exact)?.to_string();
                self.check(0, about_key("PEXPIRETIME $key"), Rule::Near(10_000))?;
                for family in FAMILIES.iter().filter(|family| family.type_name == kind) {
                    for &(command, rule) in family.state {
                        self.check(0, about_key(command), rule)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Runs a command that cannot wait, and returns Redis's reply.
    fn check(&mut self, client: usize, command: Vec<Word>, rule: Rule) -> Outcome<Value> {
        let (ours, _) = self.run_ours(client, &command);
        let theirs = self.clients[client].theirs.call(&command);
        self.judge(client, &command, rule, ours, Some(theirs.clone())).map(|()| theirs)
    }

    fn judge(
        &mut self,
        client: usize,
        command: &[Word],
        rule: Rule,
        ours: Option<Value>,
        theirs: Option<Value>,
    ) -> Outcome {
        let queued = &mut self.clients[client].queued;
        let name = command[0].to_ascii_uppercase();
        let agrees = match (&name[..], &ours, &theirs) {
            (b"EXEC", Some(Value::Array(ours)), Some(Value::Array(theirs))) => {
                let mut replies = queued.iter().flatten().zip(ours.iter().zip(theirs));
                ours.len() == theirs.len() && replies.all(|(rule, (a, b))| rule.agrees(a, b))
            }
            (_, Some(ours), Some(theirs)) => rule.agrees(ours, theirs),
            _ => ours == theirs,
        };
        match (&name[..], &theirs) {
            (b"MULTI", Some(Value::Simple(_))) => *queued = Some(Vec::new()),
            (b"EXEC", _) | (b"DISCARD" | b"RESET", Some(Value::Simple(_))) => *queued = None,
            (_, Some(Value::Simple(text))) if text == "QUEUED" => {
                queued.get_or_insert_default().push(rule)
            }
            _ => {}
        }
        let mismatch =
            || Mismatch { steps_run: self.steps_run, command: command.to_vec(), ours, theirs };
        if agrees { Ok(()) } else { Err(mismatch()) }
    }

    fn run_ours(&mut self, client: usize, command: &[Word]) -> (Option<Value>, Status) {
        let argv: Vec<&[u8]> = command.iter().map(Vec::as_slice).collect();
        self.batch(client, |batch| batch.execute(&argv))
    }

    /// A panic or a malformed reply becomes an error reply, so that it is shrunk like any mismatch.
    fn batch(
        &mut self,
        client: usize,
        work: impl FnOnce(&mut Batch<'_>),
    ) -> (Option<Value>, Status) {
        let (mut out, id) = (Reply::new(), &self.clients[client].ours);
        let run = AssertUnwindSafe(|| self.engine.batch(&mut self.keyspace, id, &mut out, work));
        let Ok(status) = catch_unwind(run) else {
            return (Some(Value::Error("panicked".into())), Status::Killed);
        };
        let mut bytes = out.as_bytes();
        let reply = (!bytes.is_empty()).then(|| match Value::read(&mut bytes) {
            Ok(reply) if bytes.is_empty() => reply,
            _ => Value::Error(format!("not one reply: {out:?}")),
        });
        (reply, status)
    }
}

fn words(words: &[&str]) -> Vec<Word> {
    words.iter().map(|&word| word.into()).collect()
}

fn bulk(value: &Value) -> Word {
    let Value::Bulk(bytes) = value else { panic!("{value} is not a bulk string") };
    bytes.clone()
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [ours, theirs] = [&self.ours, &self.theirs].map(|reply| match reply {
            None => "(still waiting)".into(),
            Some(Value::NullArray) => "(nil array)".into(),
            Some(reply) => reply.to_string(),
        });
        let command = Line::from(self.command.clone());
        write!(f, "on {command}\n\nwe reply:\n{ours:.3000}\n\nRedis replies:\n{theirs:.3000}\n")?;
        if ours == theirs {
            write!(f, "\nwhich differ as {:?} and {:?}", self.ours, self.theirs)?;
        }
        Ok(())
    }
}
