//! How long callers of a `Db` wait: for a sync, for a timer, and for each other.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Waker;
use std::thread;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Result, bail, ensure};
use kv::stream::{GroupStart, Position, ReadGroup};
use kv::zset::PopDue;
use kv::{Db, Keyspace, Ticket, Timestamp, Wait};
use store::{Options, SyncPolicy};

use crate::{Board, OURS, Race, Stopwatch, Target, Unit};

const WRITERS: usize = 32;
const WRITES_EACH: usize = 200;
const TIMERS: u64 = 100;
const ACKS: usize = 5000;
const LAPS: usize = 5;

pub(super) fn run(board: &mut Board) -> Result<()> {
    board.section("Syncs, timers and waiters", []);
    let folder = tempfile::tempdir()?;
    let store = Options::new().sync(SyncPolicy::Always).open(&folder)?;
    let writing = |threads| {
        let db = &store;
        move |w: &mut Stopwatch| w.wall(threads * WRITES_EACH, || write(db, threads))
    };
    Race::new("Always: a write, from 32 threads", 3)
        .ours(writing(WRITERS))
        .peer("one thread", writing(1))
        .target(10.0)
        .run(board)?;
    percentile(board, "Always: a read beside one writer", None, || reads(&store, 1))?;
    percentile(board, "Always: a read beside 32 writers", None, || reads(&store, WRITERS))?;
    percentile(board, "timers: lateness of a due member", Some(5e6), due_members)?;
    percentile(board, "timers: lateness of a key's removal", Some(5e6), expiring_keys)?;

    let parking = "waiters: parking 2,000 workers";
    if board.wants(parking) {
        let laps = (0..LAPS).map(|_| Ok((OURS, time_parking(2000)?)));
        let laps = laps.collect::<Result<Vec<_>>>()?;
        board.record(parking, Unit::Nanos, laps, Some(Target::AtMost(16e6)));
    }
    for (workers, name) in [(500, "500"), (4000, "4,000")] {
        let workload = format!("waiters: an ack beside {name} parked workers");
        let mut laps = Vec::new();
        for _ in (0..LAPS).filter(|_| board.wants(&workload)) {
            laps.extend([(OURS, ack_beside(workers)?), ("no workers", ack_beside(0)?)]);
        }
        board.record(&workload, Unit::Nanos, laps, Some(Target::AtMost(43e3)));
    }
    Ok(())
}

fn percentile(
    board: &mut Board,
    what: &str,
    at_most: Option<f64>,
    measure: impl FnOnce() -> Result<Vec<Duration>>,
) -> Result<()> {
    let workload = format!("{what}, 99th percentile");
    if board.wants(&workload) {
        let mut times = measure()?;
        times.sort();
        let figure = nanos(times[(times.len() - 1) * 99 / 100]);
        board.record(&workload, Unit::Nanos, [(OURS, figure)], at_most.map(Target::AtMost));
    }
    Ok(())
}

/// Returns how many writes of each thread succeeded.
fn write(db: &Db, threads: usize) -> u64 {
    let writer = |thread| {
        let set = |n: &usize| db.lock().string(format!("key:{thread}:{n}")).set("value").is_ok();
        (0..WRITES_EACH).filter(set).count()
    };
    thread::scope(|scope| {
        let all = Vec::from_iter((0..threads).map(|thread| scope.spawn(move || writer(thread))));
        all.into_iter().map(|thread| thread.join().unwrap() as u64).min().unwrap_or(0)
    })
}

/// The reader pauses between reads, or nearly all of them would fall outside any wait.
fn reads(db: &Db, writers: usize) -> Result<Vec<Duration>> {
    db.lock().string("unrelated").set("value")?;
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            (0..5).for_each(|_| _ = write(db, writers));
            is_done.store(true, Relaxed);
        });
        let mut times = Vec::new();
        while times.is_empty() || !is_done.load(Relaxed) {
            thread::sleep(Duration::from_micros(200));
            let start = Instant::now();
            ensure!(db.read().string("unrelated").len()? == 5);
            times.push(start.elapsed());
        }
        Ok(times)
    })
}

fn due_members() -> Result<Vec<Duration>> {
    let db = Db::new();
    let lateness = |n| {
        let due = soon(&db, n);
        db.lock().zset("jobs").insert("job", due.as_millis() as f64)?;
        db.wait(PopDue::new(["jobs"]))?;
        since(due)
    };
    (0..TIMERS).map(lateness).collect()
}

/// A group's reader is told when its stream is removed.
fn expiring_keys() -> Result<Vec<Duration>> {
    let db = Db::new();
    let lateness = |n| {
        let deadline = soon(&db, n);
        db.lock().stream("jobs").create_group("workers", Position::START)?;
        db.lock().key("jobs").expire(deadline)?;
        ensure!(db.wait(worker(0)).is_err());
        since(deadline)
    };
    (0..TIMERS).map(lateness).collect()
}

fn soon(db: &Db, n: u64) -> Timestamp {
    db.lock().now().saturating_add(Duration::from_millis(3 + n % 17))
}

fn since(time: Timestamp) -> Result<Duration> {
    Ok(SystemTime::now().duration_since(UNIX_EPOCH + Duration::from_millis(time.as_millis()))?)
}

fn worker(n: usize) -> ReadGroup {
    ReadGroup::new("workers", format!("worker-{n}")).stream("jobs", GroupStart::New).limit(1)
}

fn park(keyspace: &mut Keyspace, workers: usize) -> Result<Vec<Ticket<ReadGroup>>> {
    keyspace.stream("jobs").group_or_create("workers", Position::START)?;
    let park = |n| match keyspace.wait(worker(n), Waker::noop())? {
        Wait::Queued(ticket) => Ok(ticket),
        Wait::Ready(_) => bail!("the stream has a new entry"),
    };
    (0..workers).map(park).collect()
}

fn time_parking(workers: usize) -> Result<f64> {
    let (mut keyspace, start) = (Keyspace::new(), Instant::now());
    park(&mut keyspace, workers).map(|_parked| nanos(start.elapsed()))
}

fn ack_beside(workers: usize) -> Result<f64> {
    let mut keyspace = Keyspace::new();
    let append = |_| keyspace.stream("jobs").append([("job", "resize")]);
    let ids = (0..ACKS).map(append).collect::<kv::Result<Vec<_>>>()?;
    keyspace.stream("jobs").group_or_create("workers", Position::START)?.read("busy", ACKS)?;
    let _parked = park(&mut keyspace, workers)?;
    let start = Instant::now();
    for id in ids {
        ensure!(keyspace.stream("jobs").group("workers").ack([id])? == 1);
    }
    Ok(nanos(start.elapsed()) / ACKS as f64)
}

fn nanos(time: Duration) -> f64 {
    time.as_nanos() as f64
}
