//! Growth of a fresh server's resident memory, for each element stored.

use std::thread;
use std::time::Duration;

use anyhow::Result;
use rand::RngExt;

use super::data::{self, Commands, DAY_BYTES, MILLION, each};
use super::process::{Programs, Server};
use super::record;
use crate::{Board, Target, Unit};

/// Time for each server's background work, such as finishing a rehash.
const SETTLING: Duration = Duration::from_millis(300);

/// How many small records are stored: a load at which no server's table of keys has just doubled.
const RECORDS: usize = 200_000;

struct Data {
    workload: &'static str,
    elements: usize,
    /// The most that Redwork may take, as a fraction of the smaller of the others.
    at_most: f64,
    /// What is there before the measurement.
    base: fn() -> Commands,
    build: fn() -> Commands,
}

fn data(workload: &'static str, elements: usize, at_most: f64, build: fn() -> Commands) -> Data {
    Data { workload, elements, at_most, base: || Box::new(std::iter::empty()), build }
}

pub(super) fn run(board: &mut Board, programs: &Programs) -> Result<()> {
    let sets = [
        data("memory: byte of a bitmap grown by SETRANGE", DAY_BYTES, 1.0, || {
            data::bitmap("day".into(), DAY_BYTES, 1)
        }),
        data("memory: bit of 10,000 spread over 2^32", 10_000, 0.01, || {
            each(10_000, |_, rng| format!("SETBIT bits {} 1", rng.random::<u32>()))
        }),
        data("memory: HLL key of 50 items", 50_000, 1.0, || data::sketches(50_000, 50)),
        data("memory: dense HLL key, of 1,000", 1000, 0.9, || data::sketches(1000, 3000)),
        data("memory: dense HLL key, of 10,000", 10_000, 0.9, || data::sketches(10_000, 3000)),
        data("memory: 16-byte list item", MILLION, 1.03, data::list),
        data("memory: field of hashes of 10", MILLION, 1.0, || {
            each(MILLION, |n, _| format!("HSET key:{:012} field{} val:{n:06}", n / 10, n % 10))
        }),
        data("memory: member of a sorted set of 1M", MILLION, 0.7, data::sorted_set),
        data("memory: member of sorted sets of 50", MILLION, 1.0, || {
            each(MILLION, |n, rng| {
                format!("ZADD key:{:012} {} mem:{n:012}", n / 50, rng.random_range(0..MILLION))
            })
        }),
        data("memory: stream entry", MILLION, 0.8, data::stream),
        Data {
            base: data::stream,
            ..data("memory: pending entry", MILLION, 0.25, || {
                each(MILLION / 10 + 1, |n, _| match n {
                    0 => "XGROUP CREATE stream workers 0".into(),
                    _ => format!(
                        "XREADGROUP GROUP workers worker{} COUNT 10 STREAMS stream >",
                        n % 8
                    ),
                })
            })
        },
        data("memory: 16-byte key and value", MILLION, 0.9, || data::strings(MILLION)),
        data("memory: member of a set of 1M", MILLION, 0.8, || {
            each(MILLION, |n, _| format!("SADD set mem:{n:012}"))
        }),
        data("memory: hash with one 70-byte value", RECORDS, 1.0, || {
            each(RECORDS, |n, _| format!("HSET key:{n:012} name user{n} about v{n:069}"))
        }),
        data("memory: set with one 70-byte member", RECORDS, 1.0, || {
            each(RECORDS, |n, _| format!("SADD key:{n:012} m{n:069}"))
        }),
        data("memory: list of one item", RECORDS, 1.0, || {
            each(RECORDS, |n, _| format!("RPUSH key:{n:012} job:{n:012}"))
        }),
        data("memory: sorted set of one member", RECORDS, 1.0, || {
            each(RECORDS, |n, _| format!("ZADD key:{n:012} {n} mem:{n:012}"))
        }),
        data("memory: bitmap of one bit", RECORDS, 1.0, || {
            each(RECORDS, |n, _| format!("SETBIT key:{n:012} 7 1"))
        }),
    ];
    for set in sets {
        if board.wants(set.workload) {
            let figures = bytes_each(programs, &set)?;
            let target = Target::Ratio(set.at_most.recip());
            record(board, set.workload, Unit::Bytes, &figures, target);
        }
    }
    Ok(())
}

fn bytes_each(programs: &Programs, data: &Data) -> Result<[f64; 3]> {
    let mut servers = programs.start_all()?;
    let mut resident_after = |commands: fn() -> Commands| {
        Server::send_to_all(&mut servers, commands())?;
        thread::sleep(SETTLING);
        servers.iter().map(|server| server.resident_bytes()).collect::<Result<Vec<_>>>()
    };
    let (before, after) = (resident_after(data.base)?, resident_after(data.build)?);
    Ok([0, 1, 2]
        .map(|index| after[index].saturating_sub(before[index]) as f64 / data.elements as f64))
}
