//! One client and its keyspace, with no socket between them.

use std::task::Waker;
use std::thread;
use std::time::{Duration, Instant};

use kv::{Db, DbGuard, Keyspace};

use crate::engine::{Batch, ClientId, Engine, Host, Interruption, Status};
use crate::resp::{Reply, Value};

/// How often a blocked command is retried, since one such as `XREADGROUP CLAIM` can succeed with time.
const POLL_PERIOD: Duration = Duration::from_millis(10);

/// Runs commands on a keyspace that no other client uses, as scripts and the prompt do.
///
/// A blocking command that finds no data waits out its timeout. One without a timeout fails, since
/// nobody could ever bring the data. So do `SUBSCRIBE` and `MONITOR`.
///
/// ```
/// let mut console = commands::Console::new();
/// console.run(&["RPUSH", "jobs", "resize", "upload"]);
/// assert_eq!(console.run(&["LPOP", "jobs"]).to_string(), r#""resize""#);
/// assert_eq!(console.keyspace().list("jobs").len()?, 1);
/// # Ok::<(), kv::Error>(())
/// ```
#[derive(Debug)]
pub struct Console {
    db: Db,
    engine: Engine,
    client: ClientId,
    out: Reply,
    status: Status,
}

impl Console {
    /// A console on an empty keyspace.
    pub fn new() -> Self {
        Keyspace::new().into()
    }

    /// A console on `db`, whose commands use `host` for I/O.
    pub fn with_host(db: Db, host: impl Host + 'static) -> Self {
        let mut engine = Engine::default().with_host(host);
        let client = engine.open(None, Waker::noop().clone()).expect("a new engine has room");
        engine.others_mut().for_each(|session| session.is_only_client = true);
        Self { db, engine, client, out: Reply::new(), status: Status::Ready }
    }

    /// Runs one command and returns its reply, which is null if there is none, and an array if there
    /// are several.
    pub fn run(&mut self, words: &[impl AsRef<[u8]>]) -> Value {
        let argv: Vec<&[u8]> = words.iter().map(AsRef::as_ref).collect();
        let writes = self.engine.writes();
        self.batch(|batch| batch.execute(&argv));
        while let Status::Blocked { deadline } = self.status {
            let Some(deadline) = deadline else {
                let error = "ERR this would wait forever, as no other client can bring the data";
                self.batch(|batch| batch.interrupt(Interruption::Error(error.into())));
                break;
            };
            thread::sleep(deadline.saturating_duration_since(Instant::now()).min(POLL_PERIOD));
            self.db.lock().maintain(usize::MAX);
            self.batch(|_| {});
        }
        let mut bytes = self.out.as_bytes();
        let mut reply = Value::read(&mut bytes).unwrap_or(Value::Null);
        if !bytes.is_empty() {
            let others = std::iter::from_fn(|| Value::read(&mut bytes).ok());
            reply = Value::Array([reply].into_iter().chain(others).collect());
        }
        self.out.clear();
        match (self.engine.writes() != writes).then(|| self.db.lock().unlock().wait()) {
            Some(Err(error)) => Value::Error(format!("UNSTORED {error}; the reply is {reply}")),
            _ => reply,
        }
    }

    /// Whether `QUIT` or `SHUTDOWN` has ended the session, so that no more commands will run.
    pub fn is_closed(&self) -> bool {
        self.status != Status::Ready
    }

    /// The keyspace, for typed access between commands.
    pub fn keyspace(&self) -> DbGuard<'_> {
        self.db.lock()
    }

    fn batch(&mut self, work: impl FnOnce(&mut Batch<'_>)) {
        // A commit that fails must not replace the reply, so it comes afterwards, and `run` reports it.
        let mut keyspace = self.db.lock();
        let _ = keyspace.batch(|ks| {
            self.status = self.engine.batch(ks, &self.client, &mut self.out, work);
        });
        drop(keyspace.unlock());
    }
}

impl Default for Console {
    fn default() -> Self {
        Self::new()
    }
}

impl From<Keyspace> for Console {
    fn from(keyspace: Keyspace) -> Self {
        Self::with_host(keyspace.into(), ())
    }
}
