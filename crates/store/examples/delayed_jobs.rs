//! A tokio service with delayed jobs that outlast a restart.
//!
//! A job is a member of a sorted set whose score is when it falls due. A worker does not remove the
//! job that it takes, but leases it: unless the worker finishes it first, it falls due again. So each
//! job runs at least once. No task blocks its thread for the disk or for a job's time.
//!
//! ```sh
//! cargo run -p redwork-store --example delayed_jobs
//! ```

use std::error::Error;
use std::time::Duration;

use store::kv::zset::PopDue;
use store::kv::{self, Db};
use store::{Options, SyncPolicy};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::JoinSet;

const JOBS: u32 = 12;
const WORKERS: usize = 3;
const WORK: Duration = Duration::from_millis(30);
const LEASE: Duration = Duration::from_millis(300);

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let open = || Options::new().sync(SyncPolicy::Always).open(&folder);

    let store = open()?;
    let mut requests = JoinSet::new();
    for n in 1..=JOBS {
        let delay = n * Duration::from_millis(20);
        requests.spawn(schedule(Db::clone(&store), format!("reminder-{n}"), delay));
    }
    requests.join_all().await.into_iter().collect::<kv::Result<()>>()?;
    println!("{JOBS} jobs are on disk");

    serve(&store, JOBS as usize / 2).await?;
    drop(store);
    println!("the service has stopped, in the middle of some jobs");

    let store = open()?;
    serve(&store, JOBS as usize).await?;
    assert!(store.read().zset("jobs").is_empty()?);
    println!("all {JOBS} jobs are done");
    Ok(())
}

/// Returns once no power cut can lose the job. Calls that overlap share a sync.
async fn schedule(db: Db, job: String, delay: Duration) -> kv::Result<()> {
    db.transaction_async(|db| {
        let due = db.now().saturating_add(delay);
        db.zset("jobs").insert(&job, due.as_millis() as f64).map(drop)
    })
    .await
}

/// Runs workers until `goal` jobs have been done in all, and then stops them wherever they are.
async fn serve(db: &Db, goal: usize) -> Result<(), Box<dyn Error>> {
    let (report, mut reports) = mpsc::unbounded_channel();
    let mut workers = JoinSet::new();
    for _ in 0..WORKERS {
        workers.spawn(work(db.clone(), report.clone()));
    }
    while db.read().set("done").len()? < goal {
        tokio::select! {
            Some(job) = reports.recv() => println!("sent {job}"),
            Some(failed) = workers.join_next() => failed??,
        }
    }
    workers.shutdown().await;
    Ok(())
}

async fn work(db: Db, report: UnboundedSender<String>) -> kv::Result<()> {
    loop {
        let due = db.wait_async(PopDue::new(["jobs"]).lease(LEASE)).await?;
        for (job, _) in due.entries {
            tokio::time::sleep(WORK).await;
            db.transaction_async(|db| {
                db.zset("jobs").remove(&job)?;
                db.set("done").insert(&job)
            })
            .await?;
            // Nobody listens any more if the service is stopping.
            let _ = report.send(job.escape_ascii().to_string());
        }
    }
}
