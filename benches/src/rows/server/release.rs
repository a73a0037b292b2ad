//! Whether memory comes back when data goes, and is used again when the data changes.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::data::{self, MILLION, each};
use super::durability::compact;
use super::process::{Product, Programs, Server};
use super::record;
use crate::{Board, Target, Unit};

const IDLE: Duration = Duration::from_secs(15);
const TOLERANCE: f64 = (10 << 20) as f64;

/// These take about 170 MiB.
const KEYS: usize = 600_000;
const VALUE_BYTES: usize = 220;

/// Gives resident bytes.
type Workload = fn(&Programs, Product) -> Result<u64>;

pub(super) fn run(board: &mut Board, programs: &Programs) -> Result<()> {
    let near: fn(f64) -> Target = |best| Target::AtMost(best + TOLERANCE);
    let within_a_fifth: fn(f64) -> Target = |_| Target::Ratio(1.0 / 1.2);
    let rows: [(&str, Workload, _); 5] = [
        ("resident: 15 s after FLUSHALL of 170 MiB", flush, near),
        ("resident: 15 s after 170 MiB expire", expire, near),
        ("resident: 15 s after a queue of 170 MiB drains", drain, near),
        ("resident: 15 s after loaded keys are replaced", replace, near),
        ("resident: maxmemory 100mb, refilled with other sizes", refill, within_a_fifth),
    ];
    // Nothing here is timed, so the rows wait side by side.
    thread::scope(|scope| {
        let wanted = rows.into_iter().filter(|(name, ..)| board.wants(name));
        let started: Vec<_> = wanted
            .map(|(name, workload, target)| {
                let start = |product| scope.spawn(move || workload(programs, product));
                (name, Product::ALL.map(start), target)
            })
            .collect();
        for (name, runs, target) in started {
            let [ours, redis, valkey] = runs.map(|run| run.join().expect("a workload panicked"));
            let figures = [ours?, redis?, valkey?].map(|bytes| bytes as f64);
            record(board, name, Unit::Bytes, &figures, target(figures[1].min(figures[2])));
        }
        Ok(())
    })
}

fn after_idling(server: &Server) -> Result<u64> {
    thread::sleep(IDLE);
    server.resident_bytes()
}

fn flush(programs: &Programs, product: Product) -> Result<u64> {
    let mut server = programs.start(product)?;
    server.send(data::sized_strings("key", KEYS, VALUE_BYTES))?;
    server.query::<()>("FLUSHALL")?;
    after_idling(&server)
}

fn expire(programs: &Programs, product: Product) -> Result<u64> {
    let mut server = programs.start(product)?;
    server.send(data::sized_strings("key", KEYS, VALUE_BYTES))?;
    server.send(each(KEYS, |n, _| format!("EXPIRE key:{n:012} 1")))?;
    while server.query::<usize>("DBSIZE")? > 0 {
        thread::sleep(Duration::from_millis(100));
    }
    after_idling(&server)
}

fn drain(programs: &Programs, product: Product) -> Result<u64> {
    const JOBS: usize = 178_000;
    let mut server = programs.start(product)?;
    let job = "j".repeat(1000);
    server.send(each(JOBS, move |_, _| format!("RPUSH queue {job}")))?;
    server.send(each(JOBS, |_, _| "LPOP queue".into()))?;
    after_idling(&server)
}

/// A server may load keys on other threads than the one that later replaces them.
fn replace(programs: &Programs, product: Product) -> Result<u64> {
    let folder = tempfile::tempdir()?;
    let mut server = programs.start_durable(product, folder.path(), "everysec")?;
    server.send(data::sized_strings("key", KEYS, VALUE_BYTES))?;
    compact(&mut server)?;
    drop(server);
    let mut server = programs.start_durable(product, folder.path(), "everysec")?;
    server.send(data::sized_strings("key", KEYS, VALUE_BYTES - 20))?;
    after_idling(&server)
}

/// The most after any filling.
fn refill(programs: &Programs, product: Product) -> Result<u64> {
    let mut server = programs.start(product)?;
    server.query::<()>("CONFIG SET maxmemory 100mb maxmemory-policy allkeys-lru")?;
    let mut most = 0;
    for (prefix, keys, size) in [("a", MILLION, 80), ("b", 100_000, 2000), ("c", 600_000, 300)] {
        let mut sets = data::sized_strings(prefix, keys, size).peekable();
        while sets.peek().is_some() {
            let pipeline: Vec<_> = sets.by_ref().take(200).collect();
            // Redis now and then refuses a write for want of memory, though it has keys to evict.
            let retries = if product == Product::Redwork { 0 } else { 1000 };
            let mut send = || server.send(pipeline.iter().cloned());
            (0..retries).fold(send(), |sent, _| sent.or_else(|_| send()))?;
        }
        most = most.max(server.resident_bytes()?);
    }
    Ok(most)
}
