//! The server's processor time for each command, under `redis-benchmark`.

use anyhow::{Result, ensure};
use redis::Value;

use super::data::{self, Commands, DAY_BYTES};
use super::process::{Programs, Server};
use super::record;
use crate::{Board, Target, Unit};

const LAPS: usize = 3;

/// A rate limiter's count for one window.
const SCRIPT: &str = "local n = redis.call('INCR', KEYS[1]) if n == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end return n";
const SCRIPT_SHA: &str = "2ff4a3e24772cc6d522d80ca1ef9ca17a73cb574";

struct Load {
    workload: &'static str,
    command: String,
    requests: usize,
    pipeline: usize,
    target: f64,
}

fn load(workload: &'static str, command: impl Into<String>, requests: usize, target: f64) -> Load {
    Load { workload, command: command.into(), requests, pipeline: 32, target }
}

pub(super) fn run(board: &mut Board, programs: &Programs) -> Result<()> {
    let mut group =
        |data: fn() -> Commands, loads: &[Load]| run_group(board, programs, data, loads);

    let days: Vec<String> = (0..7).map(|day| format!("day{day}")).collect();
    let bitmaps = || -> Commands {
        let days = (0..7).flat_map(|day| data::bitmap(format!("day{day}"), DAY_BYTES, day));
        Box::new(days.chain(data::bitmap("small".into(), 128 << 10, 7)))
    };
    group(
        bitmaps,
        &[
            load("BITCOUNT 128 KiB", "BITCOUNT small", 32_000, 1.2),
            load("BITCOUNT 12.5 MB", "BITCOUNT day0", 320, 1.0),
            load("BITOP AND 7 x 12.5 MB", format!("BITOP AND week {}", days.join(" ")), 32, 1.3),
        ],
    )?;

    let month = (0..30).map(|day| format!("hll:{day:012}")).collect::<Vec<_>>().join(" ");
    group(
        || data::sketches(30, 20_000),
        &[
            load("PFCOUNT of 30 dense", format!("PFCOUNT {month}"), 3200, 1.5),
            load("PFMERGE of 30 dense", format!("PFMERGE month {month}"), 3200, 1.5),
            load("PFADD", "PFADD visitors usr:__rand_int__", 480_000, 1.3),
        ],
    )?;

    group(
        data::list,
        &[
            load("LRANGE, 100", "LRANGE list 0 99", 32_000, 1.5),
            load("LINDEX, middle of 1M", "LINDEX list 500000", 64_000, 10.0),
            load("RPUSH", "RPUSH list job:__rand_int__", 480_000, 1.3),
            load("LPOP", "LPOP list", 320_000, 1.3),
        ],
    )?;

    group(
        data::sorted_set,
        &[
            load("ZSCORE", "ZSCORE zset mem:__rand_int__", 320_000, 1.2),
            load("ZRANK", "ZRANK zset mem:__rand_int__", 160_000, 2.0),
            load(
                "ZRANGE BYSCORE, 100",
                "ZRANGE zset __rand_int__ +inf BYSCORE LIMIT 0 100",
                16_000,
                3.0,
            ),
            load("ZADD, 1M members", "ZADD zset __rand_int__ mem:__rand_int__", 160_000, 2.0),
        ],
    )?;

    let stream = || -> Commands {
        Box::new(
            data::stream().chain(data::each(1, |_, _| "XGROUP CREATE stream workers 0".into())),
        )
    };
    group(
        stream,
        &[
            load("XRANGE, 100", "XRANGE stream __rand_int__ + COUNT 100", 4800, 2.0),
            load(
                "XREADGROUP, 10",
                "XREADGROUP GROUP workers ann COUNT 10 STREAMS stream >",
                24_000,
                2.0,
            ),
            load(
                "XADD",
                "XADD stream * user u__rand_int__ action checkout price 12.34",
                240_000,
                2.0,
            ),
        ],
    )?;

    let evalsha = format!("EVALSHA {SCRIPT_SHA} 1 rate:__rand_int__ 3600");
    group(
        || Box::new([redis::cmd("SCRIPT").arg("LOAD").arg(SCRIPT).take()].into_iter()),
        &[load("EVALSHA, a rate limiter", evalsha, 160_000, 0.8)],
    )?;

    let (get, set) = ("GET key:__rand_int__", "SET key:__rand_int__ val:__rand_int__");
    group(
        || data::strings(data::MILLION),
        &[
            load("GET, 1M keys", get, 480_000, 1.2),
            Load { pipeline: 1, ..load("GET, unpipelined", get, 40_000, 0.95) },
            load("SET, 1M keys", set, 480_000, 1.2),
            Load { pipeline: 1, ..load("SET, unpipelined", set, 40_000, 0.95) },
        ],
    )
}

fn run_group(
    board: &mut Board,
    programs: &Programs,
    data: fn() -> Commands,
    loads: &[Load],
) -> Result<()> {
    let loads: Vec<&Load> = loads.iter().filter(|load| board.wants(load.workload)).collect();
    if loads.is_empty() {
        return Ok(());
    }
    let mut servers = programs.start_all()?;
    Server::send_to_all(&mut servers, data())?;
    for load in loads {
        check_answers(&mut servers, load)?;
        let mut best = [f64::MAX; 3];
        for _ in 0..LAPS {
            for (server, best) in servers.iter_mut().zip(&mut best) {
                *best = best.min(nanos_each(programs, server, load)?);
            }
        }
        record(board, load.workload, Unit::Nanos, &best, Target::Ratio(load.target));
    }
    Ok(())
}

fn check_answers(servers: &mut [Server; 3], load: &Load) -> Result<()> {
    // An ID from the clock is the one answer that may differ.
    let command =
        load.command.replace("__rand_int__", "000000123456").replace(" * ", " 2000000-1 ");
    let [ours, redis, valkey] = servers.each_mut().map(|server| server.query::<Value>(&command));
    let (ours, redis, valkey) = (ours?, redis?, valkey?);
    ensure!(ours == redis && ours == valkey, "{command}: {ours:?}, but {redis:?} and {valkey:?}");
    Ok(())
}

fn nanos_each(programs: &Programs, server: &mut Server, load: &Load) -> Result<f64> {
    // `redis-benchmark` may send a few pipelines more than it was asked to, so the server counts.
    server.query::<Value>("CONFIG RESETSTAT")?;
    let before = server.cpu_time()?;
    programs.load(server, &load.command, load.requests, load.pipeline)?;
    let spent = server.cpu_time()?.saturating_sub(before);
    let name = load.command.split(' ').next().unwrap_or_default().to_lowercase();
    let stats: String = server.info("commandstats", &format!("cmdstat_{name}"))?;
    let calls: f64 = stats.split(['=', ',']).nth(1).unwrap_or_default().parse()?;
    Ok(spent.as_secs_f64() * 1e9 / calls)
}
