//! Pub/Sub and `MONITOR` over sockets.

use commands::Value;

use crate::client::{Client, start};

fn publish(client: &mut Client, channel: &str, message: &[u8]) -> String {
    let head =
        format!("*3\r\n$7\r\nPUBLISH\r\n${}\r\n{channel}\r\n${}\r\n", channel.len(), message.len());
    client.send([head.as_bytes(), message, b"\r\n"].concat());
    client.reply()
}

fn bulks(words: &[&[u8]]) -> Vec<Value> {
    words.iter().map(|word| Value::Bulk(word.to_vec())).collect()
}

#[test]
fn messages_of_every_size_reach_late_readers_whole_and_in_order() {
    let server = start();
    let [mut publisher, mut old, mut new] = [(); 3].map(|()| Client::new(&server));
    old.call("SUBSCRIBE news");
    new.call("HELLO 3");
    new.call("PSUBSCRIBE n*");
    let sizes = [0, 100, 127, 128, 5000, 3, 200_000].into_iter().cycle().take(250);
    let messages = Vec::from_iter(sizes.zip(0..).map(|(len, byte)| vec![byte; len]));
    for message in &messages {
        assert_eq!(publish(&mut publisher, "news", message), "(integer) 2");
    }
    for message in &messages {
        assert!(old.value() == Value::Array(bulks(&[b"message", b"news", message])));
        assert!(new.value() == Value::Push(bulks(&[b"pmessage", b"n*", b"news", message])));
    }
    assert_eq!(new.call("PING"), "PONG");
}

#[test]
fn a_subscriber_that_does_not_read_is_closed_and_the_others_go_on() {
    let server = start();
    let [mut publisher, mut deaf, mut keen] = [(); 3].map(|()| Client::new(&server));
    publisher.call("CONFIG SET client-output-buffer-limit \"pubsub 4mb 0 0\"");
    deaf.call("SUBSCRIBE news");
    keen.call("SUBSCRIBE news");
    let message = vec![7; 1 << 20];
    let mut sent = 0;
    while publisher.info("client_output_buffer_limit_disconnections") == 0 {
        publish(&mut publisher, "news", &message);
        assert!(keen.value() == Value::Array(bulks(&[b"message", b"news", &message])));
        sent += 1;
        assert!(sent < 100, "the limit does not hold");
    }
    assert!(sent >= 4);
    publisher.await_info("connected_clients", |count| count == 2);
    assert_eq!(publish(&mut publisher, "news", b"more"), "(integer) 1");
    assert_eq!(publisher.info("mem_clients_normal"), 0);
}

#[test]
fn a_subscriber_that_hangs_up_is_forgotten() {
    let server = start();
    let [mut admin, mut subscriber] = [(); 2].map(|()| Client::new(&server));
    for command in ["SUBSCRIBE a", "PSUBSCRIBE a*", "SSUBSCRIBE a"] {
        subscriber.call(command);
    }
    let names = ["pubsub_channels", "pubsub_patterns", "pubsubshard_channels", "pubsub_clients"];
    assert_eq!(names.map(|name| admin.info(name)), [1; 4]);
    drop(subscriber);
    admin.await_info("connected_clients", |count| count == 1);
    assert_eq!(names.map(|name| admin.info(name)), [0; 4]);
}

#[test]
fn a_resp3_client_gets_messages_while_it_waits() {
    let server = start();
    let [mut publisher, mut worker] = [(); 2].map(|()| Client::new(&server));
    worker.call("HELLO 3");
    worker.call("SUBSCRIBE control");
    worker.send("BLPOP jobs 0\r\n");
    publisher.await_info("blocked_clients", |count| count == 1);
    publisher.call("PUBLISH control stop");
    assert_eq!(worker.value(), Value::Push(bulks(&[b"message", b"control", b"stop"])));
    publisher.call("RPUSH jobs one");
    assert_eq!(worker.value(), Value::Array(bulks(&[b"jobs", b"one"])));
}

#[test]
fn a_monitor_sees_who_ran_what_but_no_password() {
    let server = start();
    let [mut monitor, mut client] = [(); 2].map(|()| Client::new(&server));
    assert_eq!(monitor.call("MONITOR"), "OK");
    for command in ["CONFIG SET requirepass secret", "AUTH secret", "SELECT 2", r#"SET k "a\r\n""#]
    {
        assert_eq!(client.call(command), "OK");
    }
    let address = client.0.get_ref().local_addr().unwrap();
    for (database, words) in
        [(0, r#""AUTH" "(redacted)""#), (2, r#""SELECT" "2""#), (2, r#""SET" "k" "a\r\n""#)]
    {
        let line = monitor.reply();
        assert_eq!(line.split_once(' ').unwrap().1, format!("[{database} {address}] {words}"));
    }
}
