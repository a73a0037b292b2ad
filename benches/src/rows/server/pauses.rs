//! The longest that a client waits while the server does something big.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use redis::Cmd;

use super::data;
use super::process::{Product, Programs, Server};
use super::record;
use crate::{Board, Target, Unit};

pub(super) fn run(board: &mut Board, programs: &Programs) -> Result<()> {
    let workload = "slowest pipeline of 200 SETs, growing to 10M keys";
    if board.wants(workload) {
        let [ours, redis] = [Product::Redwork, Product::Redis].map(|product| {
            slowest(&mut programs.start(product)?, data::strings(10 * data::MILLION), 200, |_| {
                Ok(true)
            })
        });
        record(board, workload, Unit::Nanos, &[ours?, redis?], Target::AtMost(5e6));
    }
    let workload = "slowest HSET and HGET while 1M fields expire together";
    if board.wants(workload) {
        let [ours, redis] = [Product::Redwork, Product::Redis]
            .map(|product| mass_expiry(&mut programs.start(product)?));
        record(board, workload, Unit::Nanos, &[ours?, redis?], Target::AtMost(1e7));
    }
    Ok(())
}

fn mass_expiry(server: &mut Server) -> Result<f64> {
    let deadline = (SystemTime::now() + Duration::from_secs(3)).duration_since(UNIX_EPOCH)?;
    let set = format!("HSETEX hash PXAT {} FIELDS 100", deadline.as_millis());
    server.send(data::batches(set, data::MILLION, |n| format!(" field:{n} value")))?;
    ensure!(server.query::<usize>("HLEN hash")? == data::MILLION, "fields expired too soon");
    let commands = data::each(usize::MAX, |n, _| ["HSET hash a b", "HGET hash a"][n % 2].into());
    slowest(server, commands, 2, |server| {
        Ok(server.info::<usize>("stats", "expired_subkeys")? < data::MILLION)
    })
}

/// Sends `commands` in pipelines of `len` for as long as `go_on` says, and returns the nanoseconds
/// that the slowest took.
pub(super) fn slowest(
    server: &mut Server,
    commands: impl Iterator<Item = Cmd>,
    len: usize,
    mut go_on: impl FnMut(&mut Server) -> Result<bool>,
) -> Result<f64> {
    let (mut commands, mut slowest) = (commands.peekable(), Duration::ZERO);
    while commands.peek().is_some() {
        let pipeline: Vec<Cmd> = commands.by_ref().take(len).collect();
        let start = Instant::now();
        server.send(pipeline)?;
        let more = go_on(server)?;
        slowest = slowest.max(start.elapsed());
        if !more {
            break;
        }
    }
    Ok(slowest.as_nanos() as f64)
}
