//! Scripts among other clients.

use std::path::Path;

use server::{Config, Server};

use crate::client::{Client, start};

/// Starts a script that never ends, and returns its client and another that has been told `BUSY`.
fn keep_busy(server: &Server, first: &str) -> (Client, Client) {
    let (mut runner, mut other) = (Client::new(server), Client::new(server));
    // Otherwise its first command may run just before the script, whose end that reply would wait for.
    assert_eq!(other.call("PING"), "PONG");
    assert_eq!(runner.call("CONFIG SET busy-reply-threshold 1"), "OK");
    runner.send(format!("EVAL \"{first} while true do pcall(math.abs, 1) end\" 0\r\n"));
    let busy = loop {
        match other.call("GET half").as_str() {
            "(nil)" => {}
            reply => break reply.to_owned(),
        }
    };
    assert!(busy.starts_with("(error) BUSY Redis is busy running a script."), "{busy}");
    (runner, other)
}

#[test]
fn a_script_that_has_only_read_can_be_killed() {
    let server = start();
    let sha = Client::new(&server).call("SCRIPT LOAD 'return 7'");
    let (mut runner, mut other) = keep_busy(&server, "redis.call('GET', 'half')");
    for refused in ["EVAL 'return 1' 0", "SCRIPT FLUSH", "SHUTDOWN"] {
        assert!(Client::new(&server).call(refused).starts_with("(error) BUSY"));
    }
    assert_eq!(other.call("SCRIPT KILL"), "OK");
    assert!(runner.reply().starts_with("(error) ERR Script killed by user with SCRIPT KILL..."));
    assert_eq!(runner.call(&format!("EVALSHA {sha} 0")), "(integer) 7");
    assert!(other.call("SCRIPT KILL").starts_with("(error) NOTBUSY"));
}

fn start_durable(folder: &Path) -> Server {
    Server::start_durable(store::open(folder).unwrap(), Config::default()).unwrap()
}

#[test]
fn a_script_that_has_written_ends_only_with_the_server_and_none_of_it_is_stored() {
    for by_command in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let server = start_durable(folder.path());
        let whole = "EVAL \"redis.call('SET', 'a', 1) redis.call('SET', 'b', 2) error('late')\" 0";
        assert!(Client::new(&server).call(whole).contains("late"));
        // It writes more than one frame of the log holds.
        let writes = "redis.call('DEL', 'a') local s = ('x'):rep(1e5) \
                      for i = 1, 50 do redis.call('RPUSH', 'long', s) end redis.call('SET', 'half', 1)";
        let (_runner, mut other) = keep_busy(&server, writes);
        assert!(other.call("SCRIPT KILL").starts_with("(error) UNKILLABLE"));
        if by_command {
            other.send("SHUTDOWN NOSAVE\r\n");
        } else {
            server.stopper().stop();
        }
        server.wait().unwrap();

        let server = start_durable(folder.path());
        let mut client = Client::new(&server);
        assert_eq!(client.call("MGET a b"), "1) \"1\"\n2) \"2\"");
        assert_eq!(client.call("DBSIZE"), "(integer) 2");
    }
}

#[test]
fn waiters_are_served_after_the_script() {
    let server = start();
    let (mut waiter, mut client) = (Client::new(&server), Client::new(&server));
    waiter.send("BLPOP jobs 0\r\n");
    client.await_info("blocked_clients", |count| count == 1);
    let script = "redis.call('RPUSH', 'jobs', 'a', 'b') return redis.call('LPOP', 'jobs')";
    assert_eq!(client.call(&format!("EVAL \"{script}\" 0")), "\"a\"");
    assert_eq!(waiter.reply(), "1) \"jobs\"\n2) \"b\"");
}

#[test]
fn full_memory_refuses_a_script_before_its_first_write_or_not_at_all() {
    let server = start();
    let mut client = Client::new(&server);
    client.call("SET filler 1");
    client.call("CONFIG SET maxmemory 1");
    let set = "redis.call('SET', 'k', 1)";
    for (script, is_refused) in [
        (set.to_owned(), true),
        (format!("redis.call('DEL', 'k') {set}"), false),
        (r"#!lua\nreturn 1".into(), true),
        (r"#!lua flags=no-writes\nreturn 1".into(), false),
        (format!(r"#!lua flags=allow-oom\n{set}"), false),
    ] {
        let reply = client.call(&format!("EVAL \"{script}\" 0"));
        assert_eq!(reply.starts_with("(error) OOM"), is_refused, "{script}: {reply}");
        assert_eq!(reply.starts_with("(error)"), is_refused, "{script}: {reply}");
    }
}

#[test]
fn an_error_is_one_line_and_is_counted_once() {
    let server = start();
    let mut client = Client::new(&server);
    assert!(
        client
            .call(r#"EVAL "error({err = 'MINE a\\r\\nb'})" 0"#)
            .starts_with("(error) MINE a  b script:")
    );
    client.call("SET k text");
    client.call("EVAL \"redis.call('LPOP', 'k')\" 0");
    client.call("EVAL \"return redis.pcall('LPOP', 'k')\" 0");
    let counts = client.call("INFO errorstats");
    assert!(counts.contains("MINE:count=1") && counts.contains("WRONGTYPE:count=2"), "{counts}");
}
