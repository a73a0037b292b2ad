//! A server that runs out of room. A limit on the size of its files stands in for the disk.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use rlimit::{INFINITY, Resource};
use tempfile::{TempDir, tempdir};

use crate::serve::Served;

fn serve(folder: &TempDir) -> Served {
    Served::start(&["--dir", folder.path().to_str().unwrap()])
}

fn limit(served: &Served, resource: Resource, bytes: u64) {
    rlimit::prlimit(served.process.id() as i32, resource, Some((bytes, INFINITY)), None).unwrap();
}

/// Repeats `command` until its reply starts with `reply`.
fn await_reply(served: &Served, command: &str, reply: &str) {
    while !served.converse(&format!("{command}\nQUIT\n")).starts_with(reply) {
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_refused_write_changes_nothing_and_writes_resume_when_there_is_room() {
    let folder = tempdir().unwrap();
    let served = serve(&folder);
    limit(&served, Resource::FSIZE, 2 << 20);
    let value = "v".repeat(50_000);
    let set = |n| served.converse(&format!("SET key:{n} {value}\nQUIT\n"));
    let stored = (0..).take_while(|&n| set(n) == "+OK +OK ").count();

    let refusal =
        "-MISCONF Errors writing to the AOF file: log-000001: File too large (os error 27)";
    assert_eq!(set(stored), format!("{refusal} +OK "));
    let script = format!("PING\nEXISTS key:{stored}\nDBSIZE\nMULTI\nDEL key:0\nDISCARD\nQUIT\n");
    assert_eq!(served.converse(&script), format!("{refusal} :0 :{stored} +OK {refusal} +OK +OK "));

    limit(&served, Resource::FSIZE, INFINITY);
    await_reply(&served, "PING", "+PONG");
    assert_eq!(set(stored), "+OK +OK ");
    let report = served.shut_down();
    assert!(report.contains("writes are refused") && report.contains("writes have resumed"));
    assert_eq!(serve(&folder).converse("DBSIZE\nQUIT\n"), format!(":{} +OK ", stored + 1));
}

#[test]
fn a_write_that_was_made_is_answered_only_once_it_is_stored() {
    let folder = tempdir().unwrap();
    let served = serve(&folder);
    let send = |command: &str| {
        let mut socket = TcpStream::connect(&served.address).unwrap();
        socket.write_all(command.as_bytes()).unwrap();
        socket
    };
    let worker = send("BLMOVE jobs taken LEFT LEFT 0\n");
    while !served.converse("INFO clients\nQUIT\n").contains("blocked_clients:1") {}
    // The room that the log has set aside is of no use under this limit.
    limit(&served, Resource::FSIZE, 60);
    let producer = send("RPUSH jobs first second\n");
    await_reply(&served, "PING", "-MISCONF");
    assert_eq!(served.converse("LLEN jobs\nLLEN taken\nQUIT\n"), ":1 :1 +OK ");
    assert_eq!(served.converse("XREAD BLOCK 1 STREAMS quiet $\nQUIT\n"), "*-1 +OK ");
    for socket in [&producer, &worker] {
        socket.set_nonblocking(true).unwrap();
        assert!(socket.peek(&mut [0]).is_err(), "a reply came before the write was stored");
        socket.set_nonblocking(false).unwrap();
    }

    limit(&served, Resource::FSIZE, INFINITY);
    let first_line = |socket| BufReader::new(socket).lines().next().unwrap().unwrap();
    assert_eq!([producer, worker].map(first_line), [":2", "$5"]);
    drop(served);
    assert_eq!(serve(&folder).converse("LLEN jobs\nLLEN taken\nQUIT\n"), ":1 :1 +OK ");
}

#[test]
fn a_write_that_finds_its_work_done_waits_for_the_write_that_did_it() {
    let folder = tempdir().unwrap();
    let served = serve(&folder);
    let mut sockets = [(); 2].map(|()| TcpStream::connect(&served.address).unwrap());
    while !served.converse("INFO clients\nQUIT\n").contains("connected_clients:3") {}
    limit(&served, Resource::FSIZE, 60);
    // Both requests then run in one turn, unless the server stops late and refuses the second.
    served.signal("STOP");
    sockets.iter_mut().for_each(|socket| socket.write_all(b"SADD set member\n").unwrap());
    served.signal("CONT");
    await_reply(&served, "PING", "-MISCONF");
    for socket in sockets {
        socket.set_nonblocking(true).unwrap();
        let mut reply = [0];
        assert!(socket.peek(&mut reply).is_err() || reply == *b"-");
    }
}
