//! A connection to one server, which never waits without a limit and counts what the server evicts.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use kv::DatabaseId;
use rdb::Dialect;
use redis::{
    Client, Cmd, Connection, ConnectionAddr, ConnectionInfo, FromRedisValue, InfoDict, RedisError,
    Value,
};

use crate::transfer::Software;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Node {
    address: ConnectionAddr,
    connection: Connection,
    timeout: Duration,
    database: DatabaseId,
    /// The server's `evicted_keys`, when it was last seen.
    eviction_counter: Option<u64>,
    evicted: u64,
}

/// What a server says about itself.
#[derive(Clone)]
pub(super) struct ServerInfo {
    /// As in `Valkey 9.1.0`.
    pub(super) release: String,
    pub(super) dialect: Dialect,
    pub(super) is_cluster: bool,
    /// Its `maxmemory-policy`, if it makes room by dropping keys instead of refusing writes.
    pub(super) eviction_policy: Option<String>,
}

impl Node {
    /// Connects, and asks the server what it is. `timeout` is how long it may stay silent.
    pub(super) fn connect(info: ConnectionInfo, timeout: Duration) -> Result<(Self, ServerInfo)> {
        let address = info.addr().clone();
        let connect = || {
            let connection = Client::open(info)
                .and_then(|client| client.get_connection_with_timeout(CONNECT_TIMEOUT.min(timeout)))
                .map_err(plain)?;
            connection.set_write_timeout(Some(timeout)).map_err(plain)?;
            let (address, database) = (address.clone(), DatabaseId::default());
            let mut node =
                Self { address, connection, timeout, database, eviction_counter: None, evicted: 0 };
            let info: InfoDict = node.call(&redis::cmd("INFO"))?;
            node.eviction_counter = info.get("evicted_keys");
            anyhow::Ok((node, ServerInfo::from_info(&info)?))
        };
        connect().with_context(|| format!("cannot use the server at {address}"))
    }

    pub(super) fn address(&self) -> &ConnectionAddr {
        &self.address
    }

    /// How many keys the server has evicted between the connection and the last [`receive`](Self::receive).
    pub(super) fn evicted(&self) -> u64 {
        self.evicted
    }

    pub(super) fn select(&mut self, database: DatabaseId) -> Result<()> {
        if database != self.database {
            self.call::<()>(redis::cmd("SELECT").arg(database.index()))?;
            self.database = database;
        }
        Ok(())
    }

    /// Runs one command, and fails if its reply is an error.
    pub(super) fn call<T: FromRedisValue>(&mut self, command: &Cmd) -> Result<T> {
        self.write(&command.get_packed_command())?;
        parse(self.read(1, self.timeout)?.remove(0))
    }

    /// Sends a pipeline, whose replies [`receive`](Self::receive) has to read next.
    pub(super) fn send<'a>(&mut self, commands: impl Iterator<Item = &'a Cmd>) -> Result<()> {
        let mut bytes = Vec::new();
        commands.for_each(|command| command.write_packed_command(&mut bytes));
        // A server evicts before it runs a command, so this also sees what the last write cost.
        redis::cmd("INFO").arg("stats").write_packed_command(&mut bytes);
        self.write(&bytes)
    }

    /// The replies to a pipeline of `len` commands, errors included. Each may take `extra_timeout` longer
    /// than the timeout.
    pub(super) fn receive(&mut self, len: usize, extra_timeout: Duration) -> Result<Vec<Value>> {
        let mut replies = self.read(len + 1, self.timeout.saturating_add(extra_timeout))?;
        let counter = parse::<InfoDict>(replies.remove(len))?.get::<u64>("evicted_keys");
        if let (Some(before), Some(now)) = (self.eviction_counter, counter) {
            // CONFIG RESETSTAT starts the counter again.
            self.evicted += now.checked_sub(before).unwrap_or(now);
        }
        self.eviction_counter = counter;
        Ok(replies)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = self.connection.send_packed_command(bytes);
        written.map_err(|error| self.explain(error, "read", self.timeout))
    }

    /// Stops at the first failure. The client's own pipelines go on, and wait again for each reply.
    fn read(&mut self, len: usize, timeout: Duration) -> Result<Vec<Value>> {
        self.connection.set_read_timeout(Some(timeout)).map_err(plain)?;
        let replies: Result<_, _> = (0..len).map(|_| self.connection.recv_response()).collect();
        replies.map_err(|error| self.explain(error, "answered", timeout))
    }

    fn explain(&self, error: RedisError, done: &str, timeout: Duration) -> anyhow::Error {
        if error.is_timeout() {
            anyhow!("{self} has {done} nothing for {} s; --timeout waits longer", timeout.as_secs())
        } else {
            plain(error).context(format!("the connection to {self} failed"))
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

impl ServerInfo {
    fn from_info(info: &InfoDict) -> Result<Self> {
        // Valkey also reports a `redis_version`, which stays at 7.2.
        let (software, number) = match info.get::<String>("valkey_version") {
            Some(number) => (Software::Valkey, number),
            None => (Software::Redis, info.get("redis_version").context("it reports no version")?),
        };
        let release = format!("{software:?} {number}");
        let Some(dialect) = software.dialect(&number) else {
            bail!("it is {release}, and at least 7.2 is needed");
        };
        // A hosted server may have a limit that it does not report.
        let has_limit = info.get::<u64>("maxmemory") != Some(0);
        let policy = info.get::<String>("maxmemory_policy");
        let eviction_policy = policy.filter(|policy| has_limit && policy != "noeviction");
        if eviction_policy.is_some() && info.get::<u64>("evicted_keys").is_none() {
            bail!(
                "it may evict keys and does not report how many; set its maxmemory-policy to noeviction"
            );
        }
        let is_cluster = info.get("cluster_enabled") == Some(true);
        Ok(Self { release, dialect, is_cluster, eviction_policy })
    }
}

/// A reply as a `T`, or the error that it is.
pub(super) fn parse<T: FromRedisValue>(reply: Value) -> Result<T> {
    Ok(redis::from_redis_value(reply.extract_error().map_err(plain)?)?)
}

/// The `redis` crate's error as one plain message. Its own repeats its source and quotes the code.
pub(super) fn plain(error: RedisError) -> anyhow::Error {
    match (error.code(), error.detail()) {
        (Some(code), Some(detail)) => anyhow!("{code} {detail}"),
        _ => anyhow!("{error}"),
    }
}
