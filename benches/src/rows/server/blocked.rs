//! A command's cost while thousands of clients wait on its key.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::data::each;
use super::process::{Product, Programs, words};
use super::record;
use crate::{Board, Target, Unit};

const WORKERS: usize = 4000;
const LAPS: usize = 3;
const ACKS: usize = 1000;

pub(super) fn run(board: &mut Board, programs: &Programs) -> Result<()> {
    let workload = "XACK beside 4,000 blocked workers, unpipelined";
    if board.wants(workload) {
        let [ours, redis, valkey] = Product::ALL.map(|product| ack_nanos(programs, product));
        record(board, workload, Unit::Nanos, &[ours?, redis?, valkey?], Target::Ratio(1.0));
    }
    Ok(())
}

fn ack_nanos(programs: &Programs, product: Product) -> Result<f64> {
    let mut server = programs.start(product)?;
    server.send(each(LAPS * ACKS, |n, _| format!("XADD jobs {}-1 job {n}", n)))?;
    let setup = ["XGROUP CREATE jobs workers 0", "XREADGROUP GROUP workers busy STREAMS jobs >"];
    server.send(setup.map(words))?;
    let mut workers = Vec::new();
    for n in 0..WORKERS {
        let read = words(&format!("XREADGROUP GROUP workers idle{n} BLOCK 0 STREAMS jobs >"));
        let mut worker = server.connect()?;
        worker.send_packed_command(&read.get_packed_command())?;
        workers.push(worker);
    }
    while server.info::<usize>("clients", "blocked_clients")? < WORKERS {
        thread::sleep(Duration::from_millis(10));
    }

    let mut best = Duration::MAX;
    for lap in 0..LAPS {
        let start = Instant::now();
        for n in lap * ACKS..(lap + 1) * ACKS {
            let acked: usize = server.query(&format!("XACK jobs workers {n}-1"))?;
            ensure!(acked == 1, "{} lost a pending entry", product.name());
        }
        best = best.min(start.elapsed());
    }
    Ok(best.as_nanos() as f64 / ACKS as f64)
}
