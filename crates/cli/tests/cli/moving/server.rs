//! Servers of the test's own.

use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, fs, thread};

use redis::{Connection, FromRedisValue, InfoDict};
use tempfile::TempDir;

/// A cluster's node also listens this far above its port, so the system cannot pick one.
const BUS_OFFSET: u16 = 10_000;
const PORTS: std::ops::Range<u16> = 7260..7300;

/// Held from finding a free port until a server listens on it.
static STARTING: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Software {
    /// 8.8.
    Redis,
    /// 7.2, the oldest that is supported.
    Redis7,
    /// 9.1.
    Valkey,
}

pub(crate) struct Server {
    process: Child,
    pub(crate) port: u16,
    folder: TempDir,
}

impl Software {
    pub(crate) fn start(self) -> Server {
        self.start_with(None, &[]).unwrap()
    }

    /// A server that has loaded `file`, or `None` if it refuses to.
    pub(crate) fn load(self, file: &[u8]) -> Option<Server> {
        self.start_with(Some(file), &[])
    }

    pub(crate) fn start_with(self, file: Option<&[u8]>, options: &[&str]) -> Option<Server> {
        let (variable, default) = match self {
            Self::Redis => ("REDIS_SERVER", "redis-server"),
            Self::Redis7 => ("REDIS_7_SERVER", "redis-server-7.2"),
            Self::Valkey => ("VALKEY_SERVER", "valkey-server"),
        };
        let program = env::var_os(variable).unwrap_or(default.into());
        let folder = tempfile::tempdir().unwrap();
        if let Some(file) = file {
            fs::write(folder.path().join("dump.rdb"), file).unwrap();
        }

        let _starting = STARTING.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let is_free = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
        let port =
            PORTS.into_iter().find(|&port| is_free(port) && is_free(port + BUS_OFFSET)).unwrap();
        let process = Command::new(&program)
            .args(["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()])
            // The strictest checks that a server has, on all that we write.
            .args(["--sanitize-dump-payload", "yes"])
            .args(options)
            .current_dir(&folder)
            .stdout(Stdio::null())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {program:?} (set {variable}): {error}"));

        let mut server = Server { process, port, folder };
        wait_until("the server starts", || server.has_exited() || server.is_ready());
        (!server.has_exited()).then_some(server)
    }
}

impl Server {
    pub(crate) fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// The command line that migrates to it.
    pub(crate) fn migrate(&self) -> String {
        format!("migrate --to {}", self.url())
    }

    pub(crate) fn connect(&self) -> Connection {
        redis::Client::open(self.url()).unwrap().get_connection().unwrap()
    }

    /// Runs the words of `line` in database 0.
    #[track_caller]
    pub(crate) fn call<T: FromRedisValue>(&self, line: &str) -> T {
        let words = Vec::from_iter(line.split(' '));
        redis::cmd(words[0]).arg(&words[1..]).query(&mut self.connect()).unwrap()
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str) {
        self.call::<redis::Value>(line);
    }

    /// The file that it saves.
    pub(crate) fn save(&self) -> Vec<u8> {
        self.run("SAVE");
        fs::read(self.folder.path().join("dump.rdb")).unwrap()
    }

    pub(crate) fn is_cluster_up(&self) -> bool {
        self.call::<String>("CLUSTER INFO").contains("cluster_state:ok")
    }

    fn has_exited(&mut self) -> bool {
        self.process.try_wait().unwrap().is_some()
    }

    /// Tests write to the server, so it must be the process that was started here.
    fn is_ready(&self) -> bool {
        let connection = redis::Client::open(self.url()).unwrap().get_connection();
        let info = connection.and_then(|mut it| redis::cmd("INFO").query::<InfoDict>(&mut it));
        info.is_ok_and(|info| {
            info.get("process_id") == Some(self.process.id()) && info.get("loading") == Some(false)
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Three Valkey primaries that share the slots.
pub(crate) fn start_cluster(options: &[&str]) -> [Server; 3] {
    form_cluster([Software::Valkey; 3], ["0 5460", "5461 10922", "10923 16383"], options)
}

/// Primaries that have the given ranges of slots. An empty range is none.
pub(crate) fn form_cluster<const N: usize>(
    software: [Software; N],
    slots: [&str; N],
    options: &[&str],
) -> [Server; N] {
    let options = [&["--cluster-enabled", "yes"], options].concat();
    let nodes: [Server; N] = std::array::from_fn(|place| {
        let node = software[place].start_with(None, &options).unwrap();
        node.run(&format!("CLUSTER SET-CONFIG-EPOCH {}", place + 1));
        if !slots[place].is_empty() {
            node.run(&format!("CLUSTER ADDSLOTSRANGE {}", slots[place]));
        }
        node
    });
    for (place, node) in nodes.iter().enumerate() {
        for other in &nodes[..place] {
            node.run(&format!("CLUSTER MEET 127.0.0.1 {}", other.port));
        }
    }
    wait_until("the cluster forms", || nodes.iter().all(Server::is_cluster_up));
    nodes
}

/// Starts to move the slot of the key `b`, which is 3300, and leaves it on its way.
pub(crate) fn start_moving_b(from: &Server, to: &Server) {
    let [from_id, to_id] = [from, to].map(|node| node.call::<String>("CLUSTER MYID"));
    wait_until("the nodes have met", || from.call::<String>("CLUSTER NODES").contains(&to_id));
    to.run(&format!("CLUSTER SETSLOT 3300 IMPORTING {from_id}"));
    from.run(&format!("CLUSTER SETSLOT 3300 MIGRATING {to_id}"));
}

pub(crate) fn wait_until(event: &str, mut has_happened: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if has_happened() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("waited a minute until {event}");
}
