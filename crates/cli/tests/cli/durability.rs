//! `--dir`, `check`, and crashes of a real process.

use std::fs;
use std::path::Path;
use std::thread;
use std::time::Duration;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use redis::{Connection, RedisResult};
use tempfile::tempdir;

use crate::outcome;
use crate::serve::Served;

fn text(path: &impl AsRef<Path>) -> &str {
    path.as_ref().to_str().unwrap()
}

fn connect(served: &Served) -> Connection {
    redis::Client::open(format!("redis://{}", served.address)).unwrap().get_connection().unwrap()
}

#[test]
fn a_script_goes_on_where_the_last_one_stopped() {
    let folder = tempdir().unwrap();
    let run = |script| outcome(&["run", "-", "--dir", text(&folder)], script).1;
    assert_eq!(run("INCR n\nSAVE\nINCR n"), "(integer) 1\nOK\n(integer) 2\n");
    assert_eq!(run("INCR n"), "(integer) 3\n");
    assert_eq!(outcome(&["--dir", text(&folder)], "GET n").1, "\"3\"\n");
    assert!(outcome(&["run", "-"], "SAVE").1.contains("start with --dir"));
}

#[test]
fn check_tells_a_torn_tail_from_damage() {
    let folder = tempdir().unwrap();
    outcome(&["run", "-", "--dir", text(&folder)], "SET a 1\nSET b 2");
    let check = || outcome(&["check", "--dir", text(&folder)], "");
    assert!(matches!(check(), (0, report, _) if report.contains("Keys: 2;")));

    let log = folder.path().join("log-000001");
    let mut bytes = fs::read(&log).unwrap();
    fs::write(&log, &bytes[..bytes.len() - 2]).unwrap();
    assert!(
        matches!(check(), (0, report, _) if report.contains("Keys: 1;") && report.contains("torn tail"))
    );

    bytes[74] ^= 1;
    fs::write(&log, bytes).unwrap();
    assert!(
        matches!(check(), (2, _, error) if error.contains("log-000001 is damaged at offset 56"))
    );
}

#[test]
fn a_served_folder_is_refused_to_a_second_process() {
    let folder = tempdir().unwrap();
    let served = Served::start(&["--dir", text(&folder), "--appendfsync", "always"]);
    let (status, _, error) = outcome(&["serve", "--port", "0", "--dir", text(&folder)], "");
    assert!(status == 2 && error.contains("in use by another process"), "{error}");
    assert_eq!(
        served.converse("CONFIG GET appendfsync\nQUIT\n"),
        "*2 $11 appendfsync $6 always +OK "
    );
}

/// Runs transactions, and some snapshots, until the server dies. Returns the last count that it
/// acknowledged.
fn write_until_killed(mut connection: Connection, name: &str, mut count: u64) -> u64 {
    loop {
        let mut transaction = redis::pipe();
        transaction.atomic().incr(name, 1).rpush(format!("{name}:list"), count).ignore();
        transaction.cmd("XADD").arg(format!("{name}:stream")).arg("*").arg("n").arg(count).ignore();
        let acknowledged: RedisResult<(u64,)> = transaction.query(&mut connection);
        match acknowledged {
            Ok((new,)) => count = new,
            Err(error) if error.is_io_error() => return count,
            Err(error) => panic!("{error}"),
        }
        if count.is_multiple_of(10) {
            // The server may be gone, which the next transaction finds out.
            let _ = redis::cmd("BGSAVE").arg("SCHEDULE").exec(&mut connection);
        }
    }
}

#[test]
fn fifty_kills_lose_no_acknowledged_write_and_tear_no_transaction() {
    let folder = tempdir().unwrap();
    let filler: String = (0..3000).map(|n| format!(" filler:{n} {n}")).collect();
    outcome(&["run", "-", "--dir", text(&folder)], format!("MSET{filler}"));
    let mut rng = SmallRng::seed_from_u64(9);
    let mut clients = [("ann", 0), ("bob", 0), ("eve", 0)];
    let mut killed_while_saving = 0;

    for _ in 0..50 {
        let mut served = Served::start(&["--dir", text(&folder), "--appendfsync", "always"]);
        let connections = clients.map(|_| connect(&served));
        thread::scope(|threads| {
            for ((name, count), mut connection) in clients.iter_mut().zip(connections) {
                let mut read = redis::pipe();
                read.incr(*name, 0)
                    .llen(format!("{name}:list"))
                    .cmd("XLEN")
                    .arg(format!("{name}:stream"));
                let [stored, items, entries]: [u64; 3] = read.query(&mut connection).unwrap();
                assert!((*count..=*count + 1).contains(&stored), "{stored} after {count}");
                assert_eq!([items, entries], [stored; 2]);
                threads.spawn(move || *count = write_until_killed(connection, name, stored));
            }
            thread::sleep(Duration::from_millis(rng.random_range(10..80)));
            served.process.kill().unwrap();
            served.process.wait().unwrap();
        });
        killed_while_saving += usize::from(fs::read_dir(&folder).unwrap().count() > 2);
    }
    assert!(killed_while_saving > 0 && clients.iter().all(|&(_, count)| count > 0));
}

/// Kills a server at the start of a snapshot, 200 times, while a client counts.
fn kill_at_the_start_of_snapshots(policy: &str) {
    let folder = tempdir().unwrap();
    let mut rng = SmallRng::seed_from_u64(16);
    let (mut count, mut killed_while_saving) = (0_u64, 0);
    for _ in 0..200 {
        let mut served = Served::start(&["--dir", text(&folder), "--appendfsync", policy]);
        let (mut counter, mut admin) = (connect(&served), connect(&served));
        let stored: u64 = redis::cmd("INCRBY").arg("n").arg(0).query(&mut counter).unwrap();
        assert!((count..=count + 1).contains(&stored), "{stored} after {count}");
        count = stored;
        // This gives the old log something to sync.
        redis::cmd("SET").arg("filler").arg(vec![1_u8; 200_000]).exec(&mut admin).unwrap();
        thread::scope(|threads| {
            threads.spawn(|| {
                while let Ok(new) = redis::cmd("INCR").arg("n").query(&mut counter) {
                    count = new;
                }
            });
            redis::cmd("BGREWRITEAOF").exec(&mut admin).unwrap();
            let latest = [3_000, 30_000][rng.random_range(0..2)];
            thread::sleep(Duration::from_micros(rng.random_range(0..latest)));
            served.process.kill().unwrap();
            served.process.wait().unwrap();
        });
        killed_while_saving += usize::from(fs::read_dir(&folder).unwrap().count() > 2);
    }
    assert!(killed_while_saving > 0 && count > 0);
}

#[test]
fn kills_at_the_start_of_a_snapshot_lose_nothing_under_any_policy() {
    thread::scope(|threads| {
        for policy in ["always", "everysec", "no"] {
            threads.spawn(move || kill_at_the_start_of_snapshots(policy));
        }
    });
}

/// Each folder was written once, by a program of its format, and must never be written again. The
/// scripts are `format-1.redis`, `every-change.redis` twice, and `every-formula.redis`. What is expected
/// is what that program read back, and for the last what Redis 8.8 gives.
#[test]
fn a_folder_of_each_format_opens_whole_and_takes_more_writes() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden");
    for (format, script, expected) in [
        ("format-1", "read-back.redis", "read-back.expected"),
        ("format-1-every-change", "every-change-read-back.redis", "every-change-1.expected"),
        ("format-2", "every-change-read-back.redis", "every-change-2.expected"),
        ("format-2-every-formula", "every-formula-read-back.redis", "every-formula.expected"),
    ] {
        let (script, expected) = (golden.join(script), golden.join(expected));
        let expected = (0, fs::read_to_string(expected).unwrap(), String::new());
        // With a snapshot, all the data is read back from the newest format.
        for last in ["PING", "SAVE"] {
            let folder = tempdir().unwrap();
            for file in fs::read_dir(golden.join(format)).unwrap().map(Result::unwrap) {
                fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
            }
            let run = |file, input| outcome(&["run", file, "--dir", text(&folder)], input);
            assert_eq!(run("-", "SELECT 9\nINCR n").1, "OK\n(integer) 1\n");
            assert_eq!(run("-", "SELECT 9\nGETDEL n").1, "OK\n\"1\"\n");
            assert_eq!(run("-", last).0, 0);
            assert_eq!(run(text(&script), ""), expected, "{format}, {last}");
        }
    }
}

#[test]
fn a_served_folder_is_checked_and_backed_up_and_the_backup_is_restored() {
    let (folder, elsewhere) = (tempdir().unwrap(), tempdir().unwrap());
    let [backup, restored] = ["backup.rdb", "restored"].map(|name| elsewhere.path().join(name));
    let served = Served::start(&["--dir", text(&folder)]);
    assert_eq!(served.converse("SET a 1\nSAVE\nINCR a\nQUIT\n"), "+OK +OK :2 +OK ");

    let (status, report, _) = outcome(&["check", "--dir", text(&folder)], "");
    assert!(status == 0 && report.contains("is sound. Keys: 1;") && report.contains("in use"));
    assert_eq!(
        outcome(&["export", text(&backup), "--dir", text(&folder), "--for", "redis"], "").0,
        0
    );
    assert_eq!(served.converse("INCR a\nQUIT\n"), ":3 +OK ");

    assert_eq!(outcome(&["import", text(&backup), "--dir", text(&restored)], "").0, 0);
    assert_eq!(outcome(&["run", "-", "--dir", text(&restored)], "GET a").1, "\"2\"\n");
}
