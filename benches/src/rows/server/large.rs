//! Writing to one large value while a snapshot of it is taken.

use anyhow::Result;
use rand::RngExt;

use super::data::{self, Commands, MILLION, batches, each};
use super::durability::{compact, is_compacting};
use super::pauses::slowest;
use super::process::{Product, Programs};
use super::record;
use crate::{Board, OURS, Target, Unit};

const LAPS: usize = 3;
const MEMBERS: usize = 5 * MILLION;

struct Large {
    name: &'static str,
    build: fn() -> Commands,
    /// Without end.
    writes: fn() -> Commands,
}

struct Figures {
    /// The slowest write in Redwork and the fork in Redis, in nanoseconds, in the best lap.
    pause: f64,
    resident_before: f64,
    resident_peak: f64,
}

pub(super) fn run(board: &mut Board, programs: &Programs) -> Result<()> {
    let values = [
        Large {
            name: "10M-item list",
            build: || batches("RPUSH list", 10 * MILLION, |n| format!(" job:{n:012}")),
            writes: || each(usize::MAX, |n, _| ["RPUSH list job", "LPOP list"][n % 2].into()),
        },
        Large {
            name: "5M-member sorted set",
            build: || {
                batches("ZADD zset", MEMBERS, |n| format!(" {} mem:{n:012}", n * 7919 % MEMBERS))
            },
            writes: || {
                each(usize::MAX, |_, rng| {
                    format!("ZINCRBY zset 1000 mem:{:012}", rng.random_range(0..MEMBERS))
                })
            },
        },
        Large {
            name: "5M-entry stream",
            build: || data::stream_of(5 * MILLION),
            writes: || each(usize::MAX, |n, _| format!("XADD stream * user u{n} action login")),
        },
    ];
    for value in values {
        let pause = format!("{}: slowest write during a snapshot; Redis's fork", value.name);
        let peak = format!("{}: peak resident memory meanwhile", value.name);
        if board.wants(&pause) || board.wants(&peak) {
            let ours = measure(programs, Product::Redwork, &value)?;
            if board.wants(&pause) {
                let pauses = [ours.pause, measure(programs, Product::Redis, &value)?.pause];
                record(board, &pause, Unit::Nanos, &pauses, Target::Ratio(1.0));
            }
            let sizes = [(OURS, ours.resident_peak), ("before", ours.resident_before)];
            board.record(&peak, Unit::Bytes, sizes, Some(Target::Ratio(1.0 / 1.2)));
        }
    }
    Ok(())
}

fn measure(programs: &Programs, product: Product, value: &Large) -> Result<Figures> {
    let folder = tempfile::tempdir()?;
    let mut server = programs.start_durable(product, folder.path(), "everysec")?;
    server.send((value.build)())?;
    compact(&mut server)?;
    // What a lap leaves behind would hide the growth in the next, so memory is from the first.
    let resident_before = server.resident_bytes()? as f64;
    server.reset_peak()?;
    let (mut writes, mut pause, mut first_peak) = ((value.writes)(), f64::MAX, None);
    for _ in 0..LAPS {
        let start = each(1, |_, _| "BGREWRITEAOF".into());
        let mut lap = slowest(&mut server, start.chain(&mut writes), 1, is_compacting)?;
        if product == Product::Redis {
            lap = server.info::<f64>("stats", "latest_fork_usec")? * 1e3;
        }
        pause = pause.min(lap);
        first_peak = first_peak.or(Some(server.peak_resident_bytes()? as f64));
    }
    Ok(Figures { pause, resident_before, resident_peak: first_peak.unwrap_or_default() })
}
