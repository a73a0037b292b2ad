//! Starting a server, loading it, and reading what the kernel knows of it.

use std::ffi::OsString;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use redis::{Cmd, Connection, FromRedisValue};
use tempfile::TempDir;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Product {
    Redwork,
    Redis,
    Valkey,
}

impl Product {
    pub(super) const ALL: [Self; 3] = [Self::Redwork, Self::Redis, Self::Valkey];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Redwork => crate::OURS,
            Self::Redis => "Redis",
            Self::Valkey => "Valkey",
        }
    }
}

pub(super) struct Programs {
    redwork: PathBuf,
    redis: OsString,
    valkey: OsString,
    benchmark: OsString,
}

impl Programs {
    pub(super) fn find() -> Result<Self> {
        let named = |variable, default: &str| env::var_os(variable).unwrap_or(default.into());
        Ok(Self {
            redwork: env::var_os("REDWORK").map_or_else(build_redwork, |path| Ok(path.into()))?,
            redis: named("REDIS_SERVER", "redis-server"),
            valkey: named("VALKEY_SERVER", "valkey-server"),
            benchmark: named("REDIS_BENCHMARK", "redis-benchmark"),
        })
    }

    /// A server that stores nothing.
    pub(super) fn start(&self, product: Product) -> Result<Server> {
        Self::start_in_memory(product, self.command(product))
    }

    /// A Redwork whose allocator keeps no freed blocks at hand, which it would count as in use.
    pub(super) fn start_uncached(&self) -> Result<Server> {
        let mut command = self.command(Product::Redwork);
        command.env("_RJEM_MALLOC_CONF", "tcache:false");
        Self::start_in_memory(Product::Redwork, command)
    }

    fn start_in_memory(product: Product, mut command: Command) -> Result<Server> {
        let scratch = tempfile::tempdir()?;
        command.current_dir(&scratch);
        if product == Product::Redwork {
            command.arg("--in-memory");
        }
        Server::start(command, Some(scratch))
    }

    /// One of each product, in the order of [`Product::ALL`].
    pub(super) fn start_all(&self) -> Result<[Server; 3]> {
        let [ours, redis, valkey] = Product::ALL.map(|product| self.start(product));
        Ok([ours?, redis?, valkey?])
    }

    /// A server that logs its writes in `folder`.
    pub(super) fn start_durable(
        &self,
        product: Product,
        folder: &Path,
        sync: &str,
    ) -> Result<Server> {
        let mut command = self.command(product);
        command.arg("--dir").arg(folder).args(["--appendfsync", sync]);
        if product != Product::Redwork {
            command.args(["--appendonly", "yes"]);
        }
        Server::start(command, None)
    }

    fn command(&self, product: Product) -> Command {
        let (program, arguments) = match product {
            Product::Redwork => (self.redwork.as_os_str(), &["serve"][..]),
            Product::Redis => (self.redis.as_os_str(), &["--save", ""][..]),
            Product::Valkey => (self.valkey.as_os_str(), &["--save", ""][..]),
        };
        let mut command = Command::new(program);
        command.args(arguments);
        command
    }

    /// Sends `requests` commands from 50 clients. `__rand_int__` becomes a number below a million.
    pub(super) fn load(
        &self,
        server: &Server,
        command: &str,
        requests: usize,
        pipeline: usize,
    ) -> Result<()> {
        let clients = (requests / pipeline).clamp(1, 50);
        let options = format!(
            "-q -h 127.0.0.1 -p {} -n {requests} -c {clients} -P {pipeline} -r 1000000",
            server.port
        );
        let mut benchmark = Command::new(&self.benchmark);
        let output = benchmark.args(options.split(' ')).args(command.split(' ')).output();
        let output = output.with_context(|| format!("cannot run {}", self.benchmark.display()))?;
        ensure!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }
}

/// A running server, which is killed when this is dropped.
pub(super) struct Server {
    process: Process,
    port: u16,
    connection: Connection,
    _scratch: Option<TempDir>,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Server {
    /// Returns once the server has loaded its data.
    fn start(mut command: Command, scratch: Option<TempDir>) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        command
            .args(["--bind", "127.0.0.1", "--port", &port.to_string()])
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let spawned = command
            .spawn()
            .with_context(|| format!("cannot run {}", command.get_program().display()));
        let mut process = Process(spawned?);
        loop {
            if let Ok(mut connection) = connect(port)
                && redis::cmd("DBSIZE").exec(&mut connection).is_ok()
            {
                return Ok(Self { process, port, connection, _scratch: scratch });
            }
            if let Some(status) = process.0.try_wait()? {
                bail!("{command:?} ended with {status}");
            }
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// Another client.
    pub(super) fn connect(&self) -> Result<Connection> {
        connect(self.port)
    }

    /// Replaces the one connection, and waits until the server has dropped the old one.
    pub(super) fn reconnect(&mut self) -> Result<()> {
        self.connection = self.connect()?;
        while self.info::<usize>("clients", "connected_clients")? > 1 {}
        Ok(())
    }

    /// Runs a command whose words are separated by spaces.
    pub(super) fn query<T: FromRedisValue>(&mut self, line: &str) -> Result<T> {
        words(line).query(&mut self.connection).context(line.to_owned())
    }

    /// Runs commands in short pipelines, so that no buffer of the server's grows large.
    pub(super) fn send(&mut self, commands: impl IntoIterator<Item = Cmd>) -> Result<()> {
        Self::send_to_all(std::slice::from_mut(self), commands)
    }

    /// The same for several servers, which share the work of making the commands.
    pub(super) fn send_to_all(
        servers: &mut [Self],
        commands: impl IntoIterator<Item = Cmd>,
    ) -> Result<()> {
        let mut commands = commands.into_iter().peekable();
        while commands.peek().is_some() {
            let mut pipeline = redis::pipe();
            commands.by_ref().take(200).for_each(|command| _ = pipeline.add_command(command));
            servers.iter_mut().try_for_each(|server| pipeline.exec(&mut server.connection))?;
        }
        Ok(())
    }

    pub(super) fn port(&self) -> u16 {
        self.port
    }

    /// A field of `INFO`.
    pub(super) fn info<T: FromRedisValue>(&mut self, section: &str, field: &str) -> Result<T> {
        let info: redis::InfoDict = self.query(&format!("INFO {section}"))?;
        info.get(field).with_context(|| format!("INFO has no {field}"))
    }

    /// The time that all of the server's threads have run, in user and kernel mode.
    pub(super) fn cpu_time(&self) -> Result<Duration> {
        let mut nanos = 0;
        for task in fs::read_dir(format!("/proc/{}/task", self.process.0.id()))? {
            nanos += first_number(&fs::read_to_string(task?.path().join("schedstat"))?)?;
        }
        Ok(Duration::from_nanos(nanos))
    }

    pub(super) fn resident_bytes(&self) -> Result<u64> {
        let memory = fs::read_to_string(format!("/proc/{}/smaps_rollup", self.process.0.id()))?;
        Ok(first_number(memory.split_once("Rss:").context("no resident size")?.1)? * 1024)
    }

    /// The most since the start, or since [`reset_peak`](Self::reset_peak).
    pub(super) fn peak_resident_bytes(&self) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        Ok(first_number(status.split_once("VmHWM:").context("no peak size")?.1)? * 1024)
    }

    pub(super) fn reset_peak(&self) -> Result<()> {
        Ok(fs::write(format!("/proc/{}/clear_refs", self.process.0.id()), "5")?)
    }

    /// The clock of the thread on which Redwork runs commands.
    pub(super) fn command_clock(&self) -> Result<ThreadClock> {
        for task in fs::read_dir(format!("/proc/{}/task", self.process.0.id()))? {
            let task = task?.path();
            if fs::read_to_string(task.join("comm")).is_ok_and(|name| name.trim() == "server") {
                return Ok(ThreadClock(task.join("schedstat")));
            }
        }
        bail!("no thread is named server")
    }
}

/// The processor time of one thread. While the thread runs, it may lag by a tick of the scheduler.
pub(super) struct ThreadClock(PathBuf);

impl ThreadClock {
    pub(super) fn read(&self) -> Result<Duration> {
        Ok(Duration::from_nanos(first_number(&fs::read_to_string(&self.0)?)?))
    }
}

/// Builds the program beside this one, so that what is measured is never stale.
fn build_redwork() -> Result<PathBuf> {
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--release", "-p", "redwork-cli"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    ensure!(build.status()?.success(), "redwork does not build");
    Ok(env::current_exe()?.with_file_name("redwork"))
}

pub(super) fn words(line: &str) -> Cmd {
    let mut command = Cmd::new();
    line.split(' ').for_each(|word| _ = command.arg(word));
    command
}

fn connect(port: u16) -> Result<Connection> {
    Ok(redis::Client::open(("127.0.0.1", port))?.get_connection()?)
}

fn first_number(text: &str) -> Result<u64> {
    Ok(text.split_whitespace().next().unwrap_or_default().parse()?)
}
