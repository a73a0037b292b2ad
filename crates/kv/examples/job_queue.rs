//! A job queue that loses nothing when a worker dies.
//!
//! A worker does not pop a job. It moves it, in one step, to a list of its own, and removes it from
//! there once the work is done. Whatever a dead worker was holding is therefore still in the
//! keyspace, and its supervisor puts it back on the queue.
//!
//! ```sh
//! cargo run -p redwork-kv --example job_queue
//! ```

use std::thread;
use std::time::Duration;

use kv::Db;
use kv::list::{End, Move, Pop};

const WORKERS: usize = 3;
const JOBS: usize = 12;
/// The first worker to take this job dies with it.
const FATAL_JOB: &str = "image-5";
/// Tells the worker that takes it to exit.
const STOP: &str = "stop";

fn main() -> kv::Result<()> {
    let db = Db::new();
    thread::scope(|threads| {
        let db = &db;
        let supervisors: Vec<_> =
            (1..=WORKERS).map(|worker| threads.spawn(move || supervise(db, worker))).collect();

        let mut outstanding: Vec<_> = (1..=JOBS).map(|n| format!("image-{n}")).collect();
        db.lock().list("queue").push_many(End::Back, &outstanding)?;
        for _ in 0..JOBS {
            let done = db.wait(Pop::new(["done"], End::Front))?;
            outstanding.retain(|job| job.as_bytes() != done.item);
        }
        assert!(outstanding.is_empty(), "never finished: {outstanding:?}");
        println!("all {JOBS} jobs were done, each once");

        db.lock().list("queue").push_many(End::Back, [STOP; WORKERS])?;
        supervisors.into_iter().try_for_each(|thread| thread.join().expect("only workers panic"))
    })
}

/// Runs a worker on a thread of its own, and returns its jobs to the queue if it dies.
fn supervise(db: &Db, worker: usize) -> kv::Result<()> {
    let holding = format!("holding:{worker}");
    match thread::scope(|threads| threads.spawn(|| work(db, worker, &holding)).join()) {
        Ok(result) => result,
        Err(_panic) => {
            // To the front, since these jobs have waited longest.
            while let Some(job) =
                db.lock().list(&holding).move_to(End::Back, "queue", End::Front)?
            {
                println!("worker {worker} died; {} is back on the queue", job.escape_ascii());
            }
            Ok(())
        }
    }
}

fn work(db: &Db, worker: usize, holding: &str) -> kv::Result<()> {
    loop {
        // Sleeps until there is a job. Workers get jobs in the order in which they began to wait.
        let job = db.wait(Move::new("queue", End::Front, holding, End::Back))?;
        if job == STOP.as_bytes() {
            return db.lock().key(holding).remove().map(drop);
        }
        if job == FATAL_JOB.as_bytes() && db.lock().string("crashes").increment(1)? == 1 {
            // Panics without printing a message.
            std::panic::resume_unwind(Box::new("the image is damaged"));
        }
        thread::sleep(Duration::from_millis(10));
        println!("worker {worker} resized {}", job.escape_ascii());

        // One step, so that a job is never both held and done.
        db.lock().list(holding).move_to(End::Back, "done", End::Back)?;
    }
}
