//! A long run with changing value sizes, expiry, eviction and automatic snapshots.
//!
//! The run has four rounds, and each goes through the same sizes. The first warms up, and memory is
//! level if the last takes no more than the second.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use redis::{Cmd, cmd};

use super::process::{Product, Programs, Server};
use crate::{Board, OURS, Target, Unit};

const ROUNDS: usize = 4;
const VALUE_BYTES: [usize; 5] = [32, 2000, 200, 8000, 600];
/// The processor time of a pipeline is a bound on that of each of its commands.
const PIPELINE: usize = 20;
/// The pace, which a slow machine need not keep.
const COMMANDS_A_SECOND: f64 = 50_000.0;
const BYTES_A_SECOND: f64 = 20e6;
const SAMPLING: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Default)]
struct Worst {
    resident_bytes: u64,
    processor_time: Duration,
    wait: Duration,
}

pub(super) fn run(board: &mut Board, programs: &Programs) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut server = programs.start_durable(Product::Redwork, folder.path(), "everysec")?;
    server.query::<()>("CONFIG SET maxmemory 100mb maxmemory-policy allkeys-lru")?;

    let phase = board.duration() / (ROUNDS * VALUE_BYTES.len()) as u32;
    let (mut rng, mut rounds) = (SmallRng::seed_from_u64(1), [Worst::default(); ROUNDS]);
    for (round, worst) in (1..).zip(&mut rounds) {
        for size in VALUE_BYTES {
            load(&mut server, &mut rng, size, phase, worst)?;
        }
        let Worst { resident_bytes, processor_time, wait } = worst;
        let mib = *resident_bytes >> 20;
        eprintln!(
            "round {round}: {mib} MiB, {processor_time:.1?} of processor time, a wait of {wait:.1?}"
        );
    }
    let counts = [
        ("stats", "evicted_keys"),
        ("stats", "expired_keys"),
        ("stats", "expired_subkeys"),
        ("persistence", "rdb_saves"),
    ];
    for (section, field) in counts {
        let count: u64 = server.info(section, field)?;
        eprintln!("{field}: {count}");
        ensure!(count > 0, "the soak was too short: {field} is 0");
    }

    let minutes = board.duration().as_secs_f64() / 60.0;
    let [second, last] = [1, ROUNDS - 1].map(|round| rounds[round].resident_bytes as f64);
    board.record(
        &format!("soak of {minutes} min: peak resident memory in the last round"),
        Unit::Bytes,
        [(OURS, last), ("second round", second)],
        Some(Target::Ratio(1.0)),
    );
    let slowest = rounds.iter().map(|round| round.processor_time).max().unwrap_or_default();
    board.record(
        &format!("soak of {minutes} min: most processor time for a pipeline of {PIPELINE}"),
        Unit::Nanos,
        [(OURS, slowest.as_nanos() as f64)],
        Some(Target::AtMost(1e7)),
    );
    Ok(())
}

/// Sends commands with values of about `size` bytes for `duration`.
fn load(
    server: &mut Server,
    rng: &mut SmallRng,
    size: usize,
    duration: Duration,
    worst: &mut Worst,
) -> Result<()> {
    let (clock, text) = (server.command_clock()?, vec![b'v'; size * 3 / 2]);
    let interval = PIPELINE as f64 / COMMANDS_A_SECOND.min(BYTES_A_SECOND / size as f64);
    let (start, mut sampled) = (Instant::now(), Instant::now());
    let (mut due, mut used) = (start, clock.read()?);
    while start.elapsed() < duration {
        let pipeline: Vec<Cmd> = (0..PIPELINE)
            .map(|_| {
                let value = &text[..rng.random_range(size / 2..=text.len())];
                command(rng, value)
            })
            .collect();
        let sent = Instant::now();
        server.send(pipeline)?;
        worst.wait = worst.wait.max(sent.elapsed());
        let used_before = std::mem::replace(&mut used, clock.read()?);
        worst.processor_time = worst.processor_time.max(used - used_before);
        if sampled.elapsed() > SAMPLING {
            worst.resident_bytes = worst.resident_bytes.max(server.peak_resident_bytes()?);
            server.reset_peak()?;
            sampled = Instant::now();
        }
        due += Duration::from_secs_f64(interval);
        thread::sleep(due.saturating_duration_since(Instant::now()));
    }
    Ok(())
}

/// A cache of strings and small records, beside a queue, a leaderboard and a stream.
fn command(rng: &mut SmallRng, value: &[u8]) -> Cmd {
    let key = format!("key:{}", rng.random_range(0..5_000_000));
    let (record, field) = (rng.random_range(0..50_000), rng.random_range(0..20));
    let ttl = rng.random_range(500..5000);
    match rng.random_range(0..20) {
        0..8 => cmd("SET").arg(key).arg(value).take(),
        8..10 => cmd("SET").arg(key).arg(value).arg("PX").arg(ttl).take(),
        10..12 => cmd("GET").arg(key).take(),
        12 => cmd("HSET").arg(format!("user:{record}")).arg(field).arg(value).take(),
        13 => {
            let mut set = cmd("HSETEX");
            set.arg("sessions").arg("PX").arg(ttl).arg("FIELDS").arg(1).arg(key).arg(&value[..16]);
            set
        }
        14 => cmd("SADD").arg(format!("tags:{record}")).arg(field).take(),
        15 => cmd("ZADD").arg("scores").arg(ttl).arg(record).take(),
        16 | 17 => cmd("RPUSH").arg("queue").arg(value).take(),
        18 => cmd("LTRIM").arg("queue").arg(-500).arg(-1).take(),
        _ => cmd("XADD").arg(&["events", "MAXLEN", "~", "500", "*", "body"]).arg(value).take(),
    }
}
