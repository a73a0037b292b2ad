//! Each stated limit from both sides, and fairness.

use std::io::Write;

use commands::Value;
use server::{Config, Server};

use crate::client::{Client, start};

const MIB: usize = 1 << 20;

#[test]
fn a_client_past_maxclients_is_told_so() {
    let server = start();
    let (mut first, mut second) = (Client::new(&server), Client::new(&server));
    second.call("CONFIG SET maxclients 2");
    assert_eq!(Client::new(&server).reply(), "(error) ERR max number of clients reached");
    drop(second);
    first.await_info("connected_clients", |count| count == 1);
    assert_eq!(Client::new(&server).call("PING"), "PONG");
    assert_eq!(first.info("rejected_connections"), 1);
}

#[test]
fn an_argument_past_the_limit_is_refused_from_its_header() {
    let server = start();
    let mut client = Client::new(&server);
    client.call("CONFIG SET proto-max-bulk-len 1mb");
    assert_eq!(client.set("k", &vec![0; MIB]), "OK");
    assert!(client.call("APPEND k x").contains("string exceeds maximum allowed size"));
    let reply = client.call(&format!("*1\r\n${}", MIB + 1));
    assert_eq!(reply, "(error) ERR Protocol error: invalid bulk length");
}

#[test]
fn a_client_is_closed_when_too_much_of_its_input_has_not_run() {
    let server = start();
    let (mut client, mut admin) = (Client::new(&server), Client::new(&server));
    admin.call("CONFIG SET client-query-buffer-limit 1mb");
    assert_eq!(client.set("k", &vec![0; MIB - 100]), "OK");
    client.send("*1\r\n$2000000\r\n");
    // The server may close the socket before all of this is written.
    drop(client.0.get_mut().write_all(&vec![0; MIB + 1]));
    assert!(client.is_closed());
    assert_eq!(admin.call("PING"), "PONG");
}

#[test]
fn a_client_may_send_little_before_it_logs_in() {
    let server = Server::start(kv::Db::new(), Config::default().with_password("secret")).unwrap();
    assert!(Client::new(&server).call("*11").ends_with("invalid multibulk length"));
    assert!(Client::new(&server).call("*1\r\n$16385").ends_with("invalid bulk length"));
    let mut client = Client::new(&server);
    assert_eq!(client.call("PING"), "(error) NOAUTH Authentication required.");
    assert_eq!(client.call("AUTH secret"), "OK");
    assert_eq!(client.set("k", &vec![0; MIB]), "OK");
}

#[test]
fn a_client_that_does_not_read_is_paused_and_holds_up_nobody() {
    let server = start();
    let (mut slow, mut other) = (Client::new(&server), Client::new(&server));
    other.set("k", &vec![1; MIB]);
    slow.send("GET k\r\n".repeat(100) + "SET done 1\r\n");
    other.await_info("mem_clients_normal", |bytes| bytes >= 16 * MIB);
    assert!(other.info("mem_clients_normal") < 18 * MIB);
    assert_eq!(other.call("EXISTS done"), "(integer) 0");
    (0..100)
        .for_each(|_| assert!(matches!(slow.value(), Value::Bulk(value) if value.len() == MIB)));
    assert_eq!(slow.reply(), "OK");
}

#[test]
fn a_long_pipeline_takes_turns_with_other_clients() {
    let db = kv::Db::new();
    let server = Server::start(db.clone(), Config::default()).unwrap();
    let (mut greedy, mut other) = (Client::new(&server), Client::new(&server));
    greedy.call("PING");
    other.call("PING");
    // With the keyspace locked, both requests are waiting when the server can next run.
    let lock = db.lock();
    greedy.send("INCR n\n".repeat(8000));
    other.send("INCR n\n");
    drop(lock);
    assert!(matches!(other.value(), Value::Integer(..4000)));
}

#[test]
#[cfg(unix)]
#[ignore = "needs a limit of more than 10,000 open files"]
fn five_thousand_clients_are_served_at_once() {
    use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};

    let (_, highest) = getrlimit(RLIMIT_NOFILE).unwrap();
    setrlimit(RLIMIT_NOFILE, highest.min(20_000), highest).unwrap();
    let server = start();
    let mut producer = Client::new(&server);
    let mut clients: Vec<_> = (0..5000).map(|_| Client::new(&server)).collect();
    clients.iter_mut().for_each(|client| client.send("BLPOP q 0\r\n"));
    producer.await_info("blocked_clients", |count| count == 5000);
    producer.call(&format!("RPUSH q {}", "x ".repeat(5000)));
    clients.iter_mut().for_each(|client| assert_eq!(client.reply(), "1) \"q\"\n2) \"x\""));
}

#[test]
fn a_slow_reader_gets_a_long_string_as_it_was_when_it_asked() {
    let server = start();
    let (mut slow, mut other) = (Client::new(&server), Client::new(&server));
    let value = Vec::from_iter((0..251).cycle().take(12 * MIB));
    other.set("k", &value);
    other.call(&format!("SETBIT sparse {} 1", 8 * MIB - 1));
    slow.send("MULTI\r\nMGET k none sparse\r\nGETRANGE k 1 -2\r\nEXEC\r\nPING\r\n");
    other.await_info("mem_clients_normal", |bytes| bytes > 0);
    other.call("SETRANGE k 12000000 changed");
    other.call("FLUSHALL");

    let sparse = [vec![0; MIB - 1], vec![1]].concat();
    let inner = Value::Bulk(value[1..value.len() - 1].into());
    let all = Value::Array(vec![Value::Bulk(value), Value::Null, Value::Bulk(sparse)]);
    assert_eq!([(); 3].map(|()| slow.reply()), ["OK", "QUEUED", "QUEUED"]);
    assert!(slow.value() == Value::Array(vec![all, inner]));
    assert_eq!(slow.reply(), "PONG");
}
