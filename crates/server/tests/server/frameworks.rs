//! Job queues, locks and caches that were written for Redis, unchanged and with worker processes.
//!
//! `PYTHON` names a Python that has `frameworks/requirements.txt`, if the one on the path does not.
//! `NODE_PATH` names a `node_modules` that has what `frameworks/package.json` lists.

use std::env;
use std::path::Path;
use std::process::Command;

use server::Server;

use crate::client::{Client, start};

/// Runs a program of the folder `frameworks` against `server`, to its successful end.
fn run(file: &str, server: &Server) {
    let python = env::var_os("PYTHON").unwrap_or("python3".into());
    let program = if file.ends_with(".js") { "node".into() } else { python };
    let output = Command::new(&program)
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/server/frameworks").join(file))
        .env("SERVER_URL", server.url())
        .env("PYTHONDONTWRITEBYTECODE", "1")
        // Celery would prefer these to the URL that it is given.
        .env_remove("CELERY_BROKER_URL")
        .env_remove("CELERY_RESULT_BACKEND")
        .output()
        .unwrap_or_else(|error| panic!("cannot run {program:?}: {error}"));
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && out.ends_with("done\n"), "{out}{err}");
}

/// Runs a program, which has to use scripts.
fn run_with_scripts(file: &str) {
    let server = start();
    run(file, &server);
    assert!(Client::new(&server).call("INFO commandstats").contains("cmdstat_eval"));
}

#[test]
#[ignore = "needs Python with Celery"]
fn celery_returns_results_and_retries() {
    run_with_scripts("celery_jobs.py");
}

#[test]
#[ignore = "needs Python with RQ"]
fn rq_runs_a_delayed_job() {
    run_with_scripts("rq_jobs.py");
}

#[test]
#[ignore = "needs Node.js with BullMQ"]
fn bullmq_runs_delayed_retried_and_dependent_jobs() {
    run_with_scripts("bullmq_jobs.js");
}

#[test]
#[ignore = "needs Python with redis-py"]
fn a_redis_py_lock_keeps_other_processes_out() {
    run_with_scripts("lock.py");
}

#[test]
#[ignore = "needs Python with Django"]
fn djangos_cache_keeps_its_hot_keys_under_allkeys_lru() {
    let server = start();
    let mut client = Client::new(&server);
    assert_eq!(client.call("CONFIG SET maxmemory 2mb maxmemory-policy allkeys-lru"), "OK");
    run("django_cache.py", &server);
    assert!(client.info("evicted_keys") > 3000);
}
