//! The bytes of one key, for every type and a grid of shapes. A row shows a type's worst cell.
//!
//! Resident memory is too coarse for so many cells, so this asks each server what its allocator has
//! handed out, which is exact. Both allocators are jemalloc.

use anyhow::{Result, ensure};
use redis::{Cmd, cmd};

use super::process::{Product, Programs, Server};
use super::record;
use crate::{Board, Target, Unit};

const LENS: &[usize] = &[1, 2, 3, 5, 10, 30, 100, 129, 300, 513, 1000];
const SIZES: &[usize] = &[1, 8, 16, 32, 65, 100, 250, 500, 1000];

/// About how many elements are stored for a cell, in up to [`MOST_KEYS`] keys.
const ELEMENTS: usize = 4000;
/// Fills Redis's table of keys to seven eighths, which is in its favour.
const MOST_KEYS: usize = 1792;

struct Type {
    name: &'static str,
    lens: &'static [usize],
    sizes: &'static [usize],
    /// Whether the elements have to differ, as only 128 of one byte do.
    is_distinct: bool,
    /// The command that adds to a key the element with this index and these bytes.
    add: fn(&str, usize, &[u8]) -> Cmd,
}

fn of(name: &'static str, add: fn(&str, usize, &[u8]) -> Cmd) -> Type {
    Type { name, lens: LENS, sizes: SIZES, is_distinct: false, add }
}

pub(super) fn run(board: &mut Board, programs: &Programs) -> Result<()> {
    let types = [
        Type { lens: &[1], ..of("string", |key, _, text| cmd("SET").arg(key).arg(text).take()) },
        Type {
            lens: &[1],
            ..of("string with a TTL", |key, _, text| {
                cmd("SETEX").arg(key).arg(86400).arg(text).take()
            })
        },
        of("list", |key, _, item| cmd("RPUSH").arg(key).arg(item).take()),
        of("hash", |key, n, value| cmd("HSET").arg(key).arg(format!("f{n}")).arg(value).take()),
        of("hash with TTLs", |key, n, value| {
            let options = ["EX", "86400", "FIELDS", "1"];
            cmd("HSETEX").arg(key).arg(&options).arg(format!("f{n}")).arg(value).take()
        }),
        Type {
            is_distinct: true,
            ..of("set", |key, _, member| cmd("SADD").arg(key).arg(member).take())
        },
        Type {
            sizes: &[4],
            ..of("set of integers", |key, n, _| cmd("SADD").arg(key).arg(1 << 20 | n).take())
        },
        Type {
            is_distinct: true,
            ..of("sorted set", |key, n, member| cmd("ZADD").arg(key).arg(n).arg(member).take())
        },
        of("stream", |key, n, value| {
            let id = format!("{}-0", 1_700_000_000_000 + n);
            cmd("XADD").arg(key).arg(id).arg("f").arg(value).take()
        }),
        // One bit is set in every so many bytes.
        of("bitmap", |key, n, bytes| cmd("SETBIT").arg(key).arg(n * bytes.len() * 8).arg(1).take()),
        Type {
            sizes: &[16],
            ..of("sketch", |key, n, _| cmd("PFADD").arg(key).arg(format!("{key}{n}")).take())
        },
    ];
    for kind in types {
        let name = format!("{}: worst cell", kind.name);
        if board.wants(&name) {
            let mut cells = Vec::new();
            for &len in kind.lens {
                cells.extend(measure(programs, &kind, len)?);
            }
            let over = cells.iter().filter(|cell| cell.excess() > 1.1).count();
            let worst = cells.iter().max_by(|a, b| a.excess().total_cmp(&b.excess()));
            let Cell { len, size, bytes } = worst.expect("every type has a cell");
            let count = cells.len();
            let workload = format!("{name}, {len} x {size} B; {over} of {count} over by a tenth");
            record(board, &workload, Unit::Bytes, bytes, Target::Ratio(1.0));
        }
    }
    Ok(())
}

struct Cell {
    len: usize,
    size: usize,
    /// For one key, in Redwork and in Redis.
    bytes: [f64; 2],
}

impl Cell {
    fn excess(&self) -> f64 {
        self.bytes[0] / self.bytes[1]
    }
}

/// The cells for keys of `len` elements. Each has a database of its own, so nothing is freed.
fn measure(programs: &Programs, kind: &Type, len: usize) -> Result<Vec<Cell>> {
    let mut servers = [programs.start_uncached()?, programs.start(Product::Redis)?];
    let mut fill = |database: usize, keys: usize, size: usize| {
        let setup = [
            cmd("CONFIG").arg(&["SET", "slowlog-log-slower-than", "-1"]).take(),
            cmd("SELECT").arg(database).take(),
        ];
        let adds = (0..keys * len)
            .map(|n| (kind.add)(&format!("key:{:012}", n / len), n % len, &element(n % len, size)));
        Server::send_to_all(&mut servers, setup.into_iter().chain(adds))?;
        let [ours, redis] = &mut servers;
        anyhow::Ok([allocated(ours, "allocator_allocated")?, allocated(redis, "used_memory")?])
    };

    // The first uses of a command, `INFO` too, allocate what later ones do not.
    fill(15, 400_usize.div_ceil(len), 1000)?;
    let mut before = fill(14, 1, 8)?;
    let mut cells = Vec::new();
    for (database, &size) in kind.sizes.iter().enumerate() {
        if kind.is_distinct && size == 1 && len > 128 {
            continue;
        }
        let keys = (ELEMENTS / len).min(MOST_KEYS);
        let after = fill(database, keys, size)?;
        let bytes = [0, 1].map(|index| (after[index] - before[index]) / keys as f64);
        ensure!(bytes.iter().all(|&bytes| bytes > 0.0), "{}: a server's memory fell", kind.name);
        cells.push(Cell { len, size, bytes });
        before = after;
    }
    Ok(cells)
}

/// Asks on a new connection, so that the buffers of the old one do not count.
fn allocated(server: &mut Server, field: &str) -> Result<f64> {
    server.reconnect()?;
    server.info("memory", field)
}

/// Bytes that are no number, and differ for each `index` as far as their `size` allows.
fn element(index: usize, size: usize) -> Vec<u8> {
    let head = [128 + (index % 128) as u8, b'a' + (index / 128) as u8];
    head.into_iter().chain(std::iter::repeat(b'x')).take(size).collect()
}
