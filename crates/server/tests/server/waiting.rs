//! Blocked clients.

use server::{Config, Server};

use crate::client::{Client, start};

/// A client that is waiting in `command`.
fn waiter(server: &Server, observer: &mut Client, command: &str) -> Client {
    let (mut client, before) = (Client::new(server), observer.info("blocked_clients"));
    client.send(format!("{command}\r\n"));
    observer.await_info("blocked_clients", |count| count == before + 1);
    client
}

#[test]
fn waiters_are_served_in_the_order_they_came() {
    let server = start();
    let mut producer = Client::new(&server);
    let mut waiters = [(); 3].map(|()| waiter(&server, &mut producer, "BLPOP q 0"));
    assert_eq!(producer.call("RPUSH q 0 1 2\r\nLPOP q"), "(integer) 3");
    assert_eq!(producer.reply(), "(nil)");
    for (item, waiter) in waiters.iter_mut().enumerate() {
        assert_eq!(waiter.reply(), format!("1) \"q\"\n2) \"{item}\""));
    }
}

#[test]
fn a_waiter_that_disconnects_is_forgotten() {
    let server = start();
    let mut producer = Client::new(&server);
    drop(waiter(&server, &mut producer, "BLPOP q 0"));
    producer.await_info("blocked_clients", |count| count == 0);
    producer.call("RPUSH q a");
    assert_eq!(producer.call("LLEN q"), "(integer) 1");
}

#[test]
fn commands_behind_a_wait_run_when_it_times_out() {
    let server = start();
    let mut client = Client::new(&server);
    client.send("BLPOP q 0.01\r\nBLPOP q 0.01\r\nPING\r\n");
    assert_eq!([client.reply(), client.reply(), client.reply()], ["(nil)", "(nil)", "PONG"]);
}

#[test]
fn another_client_can_end_a_wait() {
    let server = start();
    let mut admin = Client::new(&server);
    let mut client = waiter(&server, &mut admin, "CLIENT ID\r\nBLPOP q 1000");
    let id = client.reply().replace("(integer) ", "");
    assert_eq!(admin.call(&format!("CLIENT UNBLOCK {id}")), "(integer) 1");
    assert_eq!(client.reply(), "(nil)");
}

#[test]
fn a_write_by_the_program_itself_serves_a_client() {
    let db = kv::Db::new();
    let server = Server::start(db.clone(), Config::default()).unwrap();
    let mut client = waiter(&server, &mut Client::new(&server), "BLPOP q 0");
    db.lock().list("q").push_many(kv::list::End::Back, ["job"]).unwrap();
    assert_eq!(client.reply(), "1) \"q\"\n2) \"job\"");
}

#[test]
fn a_server_that_stops_leaves_no_waiter_behind() {
    let db = kv::Db::new();
    let server = Server::start(db.clone(), Config::default()).unwrap();
    let mut client = waiter(&server, &mut Client::new(&server), "BLPOP q 0");
    drop(server);
    assert!(client.is_closed());
    assert_eq!(db.lock().waiting(), 0);
}
