//! `--dir` beside Redis's append-only file, on a million keys of mixed types.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rand::RngExt;
use redis::Value;
use tempfile::TempDir;

use super::data::{self, MILLION};
use super::pauses::slowest;
use super::process::{Product, Programs, Server};
use super::record;
use crate::{Board, Target, Unit};

const LAPS: usize = 3;
const PRODUCTS: [Product; 2] = [Product::Redwork, Product::Redis];

pub(super) fn run(board: &mut Board, programs: &Programs) -> Result<()> {
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
    for (product, folder) in PRODUCTS.into_iter().zip(&folders) {
        let mut server = programs.start_durable(product, folder.path(), "everysec")?;
        server.send(data::mixed_keys())?;
        compact(&mut server)?;
    }

    let mut race = |workload: &str, target, lap: &dyn Fn(Product, &TempDir) -> Result<f64>| {
        if board.wants(workload) {
            let mut best = [f64::MAX; 2];
            for index in [0, 1].repeat(LAPS) {
                best[index] = best[index].min(lap(PRODUCTS[index], &folders[index])?);
            }
            record(board, workload, Unit::Nanos, &best, Target::Ratio(target));
        }
        anyhow::Ok(())
    };

    race("restart from a snapshot", 2.0, &|product, folder| {
        let start = Instant::now();
        let mut server = programs.start_durable(product, folder.path(), "everysec")?;
        let took = start.elapsed();
        ensure!(server.query::<usize>("DBSIZE")? == MILLION, "{} lost keys", product.name());
        Ok(took.as_nanos() as f64)
    })?;

    race("slowest SET during a snapshot; Redis's fork", 1.0, &|product, folder| {
        let mut server = programs.start_durable(product, folder.path(), "everysec")?;
        let writes = data::each(usize::MAX, |_, rng| {
            format!("SET key:{:012} value", rng.random_range(0..MILLION / 20) * 20 + 19)
        });
        let compact = data::each(1, |_, _| "BGREWRITEAOF".into());
        let slowest = slowest(&mut server, compact.chain(writes), 1, is_compacting)?;
        let fork = |server: &mut Server| Ok(server.info::<f64>("stats", "latest_fork_usec")? * 1e3);
        if product == Product::Redis { fork(&mut server) } else { Ok(slowest) }
    })?;

    for (sync, pipeline, requests) in [
        ("everysec", 1, 100_000),
        ("everysec", 32, 960_000),
        ("always", 1, 40_000),
        ("always", 32, 480_000),
    ] {
        let workload = format!("SET under {sync}, pipelines of {pipeline}");
        race(&workload, 1.0, &|product, folder| {
            let mut server = programs.start_durable(product, folder.path(), sync)?;
            let start = Instant::now();
            programs.load(&server, "SET new:__rand_int__ val:__rand_int__", requests, pipeline)?;
            let took = start.elapsed();
            compact(&mut server)?;
            Ok(took.as_nanos() as f64 / requests as f64)
        })?;
    }
    Ok(())
}

/// Replaces the log with a snapshot, after any that is under way.
pub(super) fn compact(server: &mut Server) -> Result<()> {
    let wait = |server: &mut Server| {
        while is_compacting(server)? {
            std::thread::sleep(Duration::from_millis(20));
        }
        anyhow::Ok(())
    };
    wait(server)?;
    server.query::<Value>("BGREWRITEAOF")?;
    wait(server)
}

pub(super) fn is_compacting(server: &mut Server) -> Result<bool> {
    Ok(server.info::<u8>("persistence", "aof_rewrite_in_progress")? == 1)
}
