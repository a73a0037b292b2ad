//! Clients that were written for Redis. `PYTHON` and `REDIS_CLI` name the programs, if the ones on
//! the path will not do.

use std::collections::HashMap;
use std::env;
use std::io::Write;
use std::process::{Command, Stdio};

use redis::Commands;
use server::{Config, Server};

use crate::client::{Client, start};

/// Runs a program to its successful end, and returns what it printed.
fn output(variable: &str, default: &str, arguments: &[&str], input: &[u8]) -> String {
    let program = env::var_os(variable).unwrap_or(default.into());
    let mut child = Command::new(&program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run {program:?} (set {variable}): {error}"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_redis_crate_logs_in_selects_and_runs_transactions() -> redis::RedisResult<()> {
    for protocol in ["resp2", "resp3"] {
        let server =
            Server::start(kv::Db::new(), Config::default().with_password("secret")).unwrap();
        let url = format!("redis://:secret@{}/3?protocol={protocol}", server.address());
        let mut connection = redis::Client::open(url)?.get_connection()?;

        let mut transaction = redis::pipe();
        transaction
            .atomic()
            .zadd("board", "ann", 1.5)
            .ignore()
            .zincr("board", "ann", 1)
            .rpush("q", "job");
        assert_eq!(transaction.query::<(f64, usize)>(&mut connection)?, (2.5, 1));
        assert_eq!(connection.blpop::<_, [String; 2]>("q", 0.0)?, ["q", "job"]);
        connection.hset::<_, _, _, ()>("user", "age", 41)?;
        assert_eq!(
            connection.hgetall::<_, HashMap<String, u8>>("user")?,
            [("age".into(), 41)].into()
        );
        assert_eq!(connection.scan::<String>()?.count(), 2);
        assert_eq!(connection.get::<_, String>("user").unwrap_err().code(), Some("WRONGTYPE"));
    }
    Ok(())
}

#[test]
#[ignore = "needs Python with redis-py"]
fn redis_py_workers_share_jobs_and_recover_entries() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/server/workers.py");
    for protocol in ["2", "3"] {
        let server = start();
        output("PYTHON", "python3", &[script, &server.url(), protocol], b"");
        assert_eq!(Client::new(&server).call("XLEN orders"), "(integer) 10");
    }
}

#[test]
#[ignore = "needs Python with redis-py"]
fn redis_py_subscribes_monitors_and_reads_the_servers_reports() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/server/operator_tools.py");
    for protocol in ["2", "3"] {
        let server = start();
        assert_eq!(
            output("PYTHON", "python3", &[script, &server.url(), protocol], b"").trim(),
            "done"
        );
    }
}

#[test]
#[ignore = "needs redis-cli"]
fn redis_cli_loads_scans_and_sizes_up_keys() {
    let server = start();
    let cli = |arguments: &[&str], input: &str| {
        let port = server.address().port().to_string();
        let arguments = [&["-h", "127.0.0.1", "-p", &port], arguments].concat();
        output("REDIS_CLI", "redis-cli", &arguments, input.as_bytes())
    };
    let load: String = (0..5000).map(|n| format!("SET key:{n} {n}\r\nRPUSH big {n}\r\n")).collect();
    assert!(cli(&["--pipe"], &load).contains("errors: 0, replies: 10000"));
    assert_eq!(cli(&["--scan", "--pattern", "key:1*"], "").lines().count(), 1111);
    assert!(cli(&["--bigkeys"], "").contains("found \"big\" has 5000 items"));
    let bytes = cli(&["MEMORY", "USAGE", "big"], "");
    assert!(cli(&["--memkeys"], "").contains(&format!("found \"big\" has {} bytes", bytes.trim())));
    assert!(cli(&[], "HELP lpos\n").contains("key "));
}
