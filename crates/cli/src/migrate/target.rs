//! The server or cluster that keys go to.
//!
//! A cluster's commands are routed here, not by the `redis` crate's cluster client, because every node
//! has to be checked before it gets a key. That includes one that only a redirection names.

use std::collections::HashMap;
use std::time::Duration;
use std::{fmt, thread};

use anyhow::{Context, Result, bail, ensure};
use kv::DatabaseId;
use rdb::Dialect;
use redis::cluster_routing::Slot;
use redis::{Cmd, ConnectionAddr, ConnectionInfo, RedisError, Value};

use super::node::{Node, ServerInfo, parse};
use crate::transfer::count;

/// How often a command is sent before its redirection counts as its reply.
const MAX_ATTEMPTS: u32 = 16;
/// Lets a cluster's nodes agree on who has a slot. Each further attempt waits this much longer.
const RETRY_PAUSE: Duration = Duration::from_millis(50);

/// How the target is reached, and what is accepted of it.
pub(super) struct Settings {
    /// The server that the user named, with the credentials for every node.
    pub(super) seed: ConnectionInfo,
    pub(super) timeout: Duration,
    pub(super) allow_eviction: bool,
}

pub(super) struct Target {
    settings: Settings,
    /// Of the server that the user named.
    server_info: ServerInfo,
    /// What every node reads.
    dialect: Dialect,
    database: DatabaseId,
    /// The one server, or a cluster's primaries.
    nodes: Vec<Node>,
    /// Indexes into `nodes`. A slot that is not listed goes to the first, which redirects or refuses it.
    owners: HashMap<Slot, usize>,
}

/// A command on one key.
pub(super) struct Request<'a> {
    pub(super) key: &'a [u8],
    pub(super) command: Cmd,
}

/// Where a request is sent next.
struct Attempt {
    request: usize,
    node: usize,
    /// Whether the node is importing the slot, and so takes the command only after `ASKING`.
    asking: bool,
}

impl Target {
    /// Connects to the server, or to every primary of its cluster, and checks each.
    pub(super) fn connect(settings: Settings) -> Result<Self> {
        let (mut seed, server_info) = Node::connect(settings.seed.clone(), settings.timeout)?;
        let (dialect, database) = (server_info.dialect, DatabaseId::default());
        let (nodes, owners) = Default::default();
        let mut target =
            Self { settings, server_info: server_info.clone(), dialect, database, nodes, owners };
        if server_info.is_cluster {
            target.find_primaries(&mut seed).with_context(|| format!("cannot use {target}"))?;
        } else {
            target.admit(seed, &server_info)?;
        }
        Ok(target)
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Makes `database` that of the requests that follow.
    pub(super) fn select(&mut self, database: DatabaseId) -> Result<()> {
        self.database = database;
        let selected = self.nodes.iter_mut().try_for_each(|node| node.select(database));
        selected.with_context(|| format!("cannot use database {database} of {self}"))
    }

    /// The reply to each request, errors included, with one pipeline to each node. A reply may take
    /// `extra_timeout` longer than the timeout.
    pub(super) fn run(
        &mut self,
        requests: &[Request<'_>],
        extra_timeout: Duration,
    ) -> Result<Vec<Value>> {
        let mut replies = vec![Value::Nil; requests.len()];
        let first = |request: usize| Attempt {
            request,
            node: self.owner(requests[request].key),
            asking: false,
        };
        let mut attempts = Vec::from_iter((0..requests.len()).map(first));
        for round in 0..MAX_ATTEMPTS {
            if attempts.is_empty() {
                break;
            }
            thread::sleep(RETRY_PAUSE * round.saturating_sub(1));
            self.exchange(&mut attempts, requests, &mut replies, extra_timeout)?;
            let next = attempts.into_iter().filter_map(|attempt| {
                let reply = &replies[attempt.request];
                self.follow(attempt, reply).transpose()
            });
            attempts = next.collect::<Result<_>>()?;
        }
        Ok(replies)
    }

    /// Fails if any node has evicted a key since it was connected to.
    pub(super) fn check_evictions(&self) -> Result<()> {
        match self.nodes.iter().find(|node| node.evicted() > 0) {
            Some(node) => bail!(
                "{node} has evicted {}, which may include its own, and needs more memory first",
                count(node.evicted(), "key")
            ),
            None => Ok(()),
        }
    }

    fn owner(&self, key: &[u8]) -> usize {
        match self.nodes.len() {
            1 => 0,
            _ => self.owners.get(&Slot::for_key(key)).copied().unwrap_or(0),
        }
    }

    /// Sends every node its share before reading any reply, so that the nodes work at once.
    fn exchange(
        &mut self,
        attempts: &mut [Attempt],
        requests: &[Request<'_>],
        replies: &mut [Value],
        extra_timeout: Duration,
    ) -> Result<()> {
        attempts.sort_by_key(|attempt| attempt.node);
        let shares = attempts.chunk_by(|a, b| a.node == b.node);
        let asking = redis::cmd("ASKING");
        for share in shares.clone() {
            let commands = share.iter().flat_map(|attempt| {
                attempt
                    .asking
                    .then_some(&asking)
                    .into_iter()
                    .chain([&requests[attempt.request].command])
            });
            self.nodes[share[0].node].send(commands)?;
        }
        for share in shares {
            let len = share.iter().map(|attempt| 1 + usize::from(attempt.asking)).sum();
            let mut received = self.nodes[share[0].node].receive(len, extra_timeout)?.into_iter();
            for attempt in share {
                let asking_reply = attempt.asking.then(|| received.next()).flatten();
                let refusal = asking_reply.filter(|reply| matches!(reply, Value::ServerError(_)));
                replies[attempt.request] =
                    refusal.or(received.next()).context("a reply is missing")?;
            }
        }
        Ok(())
    }

    /// The attempt that `reply` calls for, if it is a cluster's redirection.
    fn follow(&mut self, attempt: Attempt, reply: &Value) -> Result<Option<Attempt>> {
        let (Value::ServerError(error), true) = (reply, self.server_info.is_cluster) else {
            return Ok(None);
        };
        if error.code() == "TRYAGAIN" {
            return Ok(Some(attempt));
        }
        let (asking, error) = (error.code() == "ASK", RedisError::from(error.clone()));
        let Some((place, slot)) = error.redirect_node() else { return Ok(None) };
        let (host, port) = place.rsplit_once(':').context("a redirection names no port")?;
        let address = node_address(self.nodes[attempt.node].address(), host, port.parse()?);

        let dialect = self.dialect;
        let node = self.join(address)?;
        ensure!(
            self.dialect == dialect,
            "{} runs another release than the other nodes",
            self.nodes[node]
        );
        if !asking {
            self.owners.extend(Slot::new(slot).map(|slot| (slot, node)));
        }
        Ok(Some(Attempt { node, asking, ..attempt }))
    }

    fn find_primaries(&mut self, seed: &mut Node) -> Result<()> {
        let first_of =
            |fields: Vec<Value>, len| Value::Array(fields.into_iter().take(len).collect());
        // Each range goes on with its replicas, and each node with its ID and more.
        for range in seed.call::<Vec<Vec<Value>>>(redis::cmd("CLUSTER").arg("SLOTS"))? {
            let (first, last, primary): (u16, u16, Vec<Value>) = parse(first_of(range, 3))?;
            let (host, port): (Option<String>, u16) = parse(first_of(primary, 2))?;
            let node = self.join(node_address(seed.address(), &host.unwrap_or_default(), port))?;
            self.owners.extend((first..=last).filter_map(Slot::new).map(|slot| (slot, node)));
        }
        ensure!(!self.nodes.is_empty(), "none of its slots is assigned");
        Ok(())
    }

    /// The index of the node at `address`, which is connected to and checked if it is new.
    fn join(&mut self, address: ConnectionAddr) -> Result<usize> {
        if let Some(place) = self.nodes.iter().position(|node| *node.address() == address) {
            return Ok(place);
        }
        let info = self.settings.seed.clone().set_addr(address);
        let (node, server_info) = Node::connect(info, self.settings.timeout)?;
        self.admit(node, &server_info)?;
        Ok(self.nodes.len() - 1)
    }

    fn admit(&mut self, mut node: Node, server_info: &ServerInfo) -> Result<()> {
        if let (Some(policy), false) = (&server_info.eviction_policy, self.settings.allow_eviction)
        {
            bail!(
                "{node} evicts keys when it is full, its own among them (maxmemory-policy {policy}); \
                 set its policy to noeviction, or pass --allow-eviction if it has room"
            );
        }
        node.select(self.database)?;
        self.dialect = self.dialect.intersection(server_info.dialect);
        self.nodes.push(node);
        Ok(())
    }
}

/// The address of a node that `source` has named. A node that does not know its own host, or is told
/// to hide it, names none and means the one that it was reached at.
fn node_address(source: &ConnectionAddr, host: &str, port: u16) -> ConnectionAddr {
    let named =
        Some(host.trim_matches(['[', ']'])).filter(|host| !["", "0.0.0.0", "::"].contains(host));
    let mut address = source.clone();
    match &mut address {
        ConnectionAddr::Tcp(its_host, its_port)
        | ConnectionAddr::TcpTls { host: its_host, port: its_port, .. } => {
            (*its_host, *its_port) = (named.unwrap_or(its_host).to_owned(), port);
            address
        }
        _ => ConnectionAddr::Tcp(named.unwrap_or("localhost").to_owned(), port),
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.server_info.is_cluster { " Cluster" } else { "" };
        write!(f, "{}{kind} at {}", self.server_info.release, self.settings.seed.addr())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_without_a_host_is_where_the_one_that_named_it_is() {
        let tcp = |host: &str, port| ConnectionAddr::Tcp(host.to_owned(), port);
        let source = tcp("seed", 1);
        for (named, meant) in
            [("", "seed"), ("0.0.0.0", "seed"), ("other", "other"), ("[::1]", "::1")]
        {
            assert_eq!(node_address(&source, named, 2), tcp(meant, 2));
        }
    }
}
