//! Requests, replies, and the beginning and end of connections.

use std::net::{Shutdown, TcpStream};

use commands::Value;
use server::{Config, Error, Server};

use crate::client::{Client, start};

#[test]
fn a_request_may_arrive_a_byte_at_a_time() {
    let server = start();
    let (mut slow, mut other) = (Client::new(&server), Client::new(&server));
    for byte in *b"*2\r\n$4\r\nECHO\r\n$3\r\na\r\n\r\nECHO 'b c'\n" {
        slow.send([byte]);
        assert_eq!(other.call("PING"), "PONG");
    }
    assert_eq!([slow.reply(), slow.reply()], [r#""a\r\n""#, r#""b c""#]);
}

#[test]
fn a_value_larger_than_every_buffer_comes_back_whole() {
    let server = start();
    let mut client = Client::new(&server);
    let value = (0..=250).collect::<Vec<u8>>().repeat(100_000);
    assert_eq!(client.set("k", &value), "OK");
    client.send("GET k\r\nPING\r\n");
    assert!(client.value() == Value::Bulk(value));
    assert_eq!(client.reply(), "PONG");
}

#[test]
fn a_pipeline_is_answered_in_order_even_after_the_client_stops_sending() {
    let server = start();
    let mut client = Client::new(&server);
    client.send("*2\r\n$4\r\nINCR\r\n$1\r\nn\r\n".repeat(20_000));
    client.0.get_ref().shutdown(Shutdown::Write).unwrap();
    (1..=20_000).for_each(|count| assert_eq!(client.value(), Value::Integer(count)));
    assert!(client.is_closed());
}

/// Above 16,384 keys the server reads ahead in a pipeline, to fetch its keys early.
#[test]
fn a_pipeline_on_many_keys_sees_its_own_writes() {
    let server = start();
    let mut client = Client::new(&server);
    let pairs: String = (0..20_000).map(|n| format!(" k{n} {n}")).collect();
    let request = |line: &str| {
        let words = line.split(' ').map(|word| format!("${}\r\n{word}\r\n", word.len()));
        format!("*{}\r\n{}", line.split(' ').count(), words.collect::<String>())
    };
    client.send(request(&format!("MSET{pairs}")));
    assert_eq!(client.reply(), "OK");

    let long_key = "k".repeat(300);
    let steps = (0..100).flat_map(|n| {
        [
            (request(&format!("INCR k{n}")), format!("(integer) {}", n + 1)),
            (request(&format!("DEL k{n}")), "(integer) 1".into()),
            (request("PING"), "PONG".into()),
            (request(&format!("RPUSH k{n} a")), "(integer) 1".into()),
            (request(&format!("INCR {long_key}")), format!("(integer) {}", n + 1)),
            (request("SELECT 1"), "OK".into()),
            (request(&format!("GET k{n}")), "(nil)".into()),
            ("SELECT 0\r\n".into(), "OK".into()),
        ]
    });
    let (requests, replies): (String, Vec<String>) = steps.collect();
    client.send(requests);
    replies.iter().for_each(|reply| assert_eq!(client.reply(), *reply));
}

#[test]
fn a_protocol_error_closes_that_connection_alone() {
    let server = start();
    let (mut wrong, mut other) = (Client::new(&server), Client::new(&server));
    wrong.send("INCR n\r\n*1\r\n:1\r\nINCR n\r\n");
    assert_eq!(wrong.reply(), "(integer) 1");
    assert_eq!(wrong.reply(), "(error) ERR Protocol error: expected '$', got ':'");
    assert!(wrong.is_closed());
    assert_eq!(other.call("GET n"), r#""1""#);
}

#[test]
fn the_body_of_an_http_request_is_not_run() {
    let server = start();
    let mut browser = Client::new(&server);
    browser.send("POST / HTTP/1.1\r\nHost: localhost\r\n\r\nSET k v\r\n");
    assert!(browser.is_closed());
    assert_eq!(Client::new(&server).call("EXISTS k"), "(integer) 0");
}

#[test]
fn nothing_runs_after_quit() {
    let server = start();
    let mut client = Client::new(&server);
    assert_eq!(client.call("QUIT\r\nSET k v"), "OK");
    assert!(client.is_closed());
    assert_eq!(Client::new(&server).call("EXISTS k"), "(integer) 0");
}

#[test]
fn a_client_can_be_listed_and_killed_by_its_address() {
    let server = start();
    let (mut victim, mut admin) = (Client::new(&server), Client::new(&server));
    victim.call("CLIENT SETNAME victim");
    let address = victim.0.get_ref().local_addr().unwrap();
    let listed = format!("addr={address} laddr={} name=victim ", server.address());
    assert!(admin.call("CLIENT LIST").contains(&listed));
    assert_eq!(admin.call(&format!("CLIENT KILL {address}")), "OK");
    assert!(victim.is_closed());
    assert_eq!(admin.info("connected_clients"), 1);
}

#[test]
fn keys_expire_though_nobody_asks_for_them() {
    let server = start();
    let mut client = Client::new(&server);
    client.call("SET k v PX 1");
    client.await_info("expired_keys", |count| count == 1);
}

#[test]
fn shutdown_stops_the_server_and_keeps_the_data() {
    let db = kv::Db::new();
    let server = Server::start(db.clone(), Config::default()).unwrap();
    let (mut client, mut idle) = (Client::new(&server), Client::new(&server));
    idle.call("PING");
    assert_eq!(client.call("SET k v\r\nSHUTDOWN NOSAVE"), "OK");
    server.wait().unwrap();
    assert!(client.is_closed() && idle.is_closed());
    assert!(db.lock().key("k").exists());
}

#[test]
fn a_port_is_refused_while_taken_and_free_once_the_server_is_dropped() {
    let server = start();
    let config = Config::default().with_address(server.address());
    let _open = TcpStream::connect(server.address()).unwrap();
    assert!(matches!(Server::start(kv::Db::new(), config.clone()), Err(Error::Listen(..))));
    drop(server);
    let again = Server::start(kv::Db::new(), config).unwrap();
    assert_eq!(Client::new(&again).call("PING"), "PONG");
}
