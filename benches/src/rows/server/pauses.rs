//! The longest that a client waits while the server does something big.

use std::time::{Duration, Instant};

use anyhow::Result;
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
    Ok(())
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
