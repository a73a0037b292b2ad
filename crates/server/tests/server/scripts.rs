//! Scripts among other clients.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use kv::Db;
use server::{Config, Server};
use store::SyncPolicy;

use crate::client::{Client, start};

/// Starts a script that never ends, and returns its client and another that has been told `BUSY`.
fn keep_busy(server: &Server, first: &str) -> (Client, Client) {
    let (mut runner, mut other) = (Client::new(server), Client::new(server));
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

/// Sends each client's request so that the server finds them all, in order, in one turn.
fn send_in_one_turn(server: &Server, db: &Db, requests: &mut [(&mut Client, &str)]) {
    let mut decoy = Client::new(server);
    assert_eq!(decoy.call("CONFIG SET busy-reply-threshold 1"), "OK");
    let _lock = db.lock();
    // The loop wakes for this, and waits for the lock while the requests arrive.
    decoy.send("PING\r\n");
    thread::sleep(Duration::from_millis(100));
    requests.iter_mut().for_each(|(client, request)| client.send(format!("{request}\r\n")));
}

/// Clients that the server has accepted.
fn clients<const N: usize>(server: &Server) -> [Client; N] {
    [(); N].map(|()| {
        let mut client = Client::new(server);
        assert_eq!(client.call("SELECT 0"), "OK");
        client
    })
}

#[test]
fn clients_that_ran_just_before_a_script_are_answered_and_can_kill_it() {
    let db = Db::new();
    let server = Server::start(db.clone(), Config::default()).unwrap();
    let [mut waiter, mut reader, mut writer, mut runner] = clients(&server);
    let long = "x".repeat(50_000);
    writer.set("long", long.as_bytes());
    waiter.send("BLPOP jobs 0\r\n");
    writer.await_info("blocked_clients", |count| count == 1);
    let requests = &mut [
        (&mut reader, "GET long"),
        (&mut writer, "RPUSH jobs a"),
        (&mut runner, "EVAL 'while true do end' 0"),
    ];
    send_in_one_turn(&server, &db, requests);

    assert_eq!(reader.reply(), format!("\"{long}\""));
    assert_eq!(writer.reply(), "(integer) 1");
    assert_eq!(waiter.reply(), "1) \"jobs\"\n2) \"a\"");
    assert!(reader.call("GET long").starts_with("(error) BUSY"));
    assert_eq!(writer.call("SCRIPT KILL"), "OK");
    assert!(runner.reply().starts_with("(error) ERR Script killed"));
    assert_eq!(reader.call("LLEN jobs"), "(integer) 0");
}

/// The value of `k` and the number of keys that a crash would leave in `folder`.
fn after_crash(folder: &Path) -> (String, String) {
    let copy = tempfile::tempdir().unwrap();
    for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    let server = start_durable(copy.path());
    let mut client = Client::new(&server);
    (client.call("GET k"), client.call("DBSIZE"))
}

#[test]
fn a_write_just_before_a_script_is_stored_and_acknowledged_without_any_of_the_script() {
    let small = "redis.call('APPEND', 'k', '-script') redis.call('SET', 'half', 1)";
    let large = format!("{small} for i = 1, 50 do redis.call('RPUSH', 'long', ('x'):rep(1e5)) end");
    let eval = |writes| format!("EVAL \"{writes} while true do end\" 0");
    let in_multi = format!("MULTI\r\nSET queued 1\r\n{}\r\nEXEC", eval(small));
    for request in [eval(small), eval(&large), in_multi] {
        for policy in [SyncPolicy::Always, SyncPolicy::Never] {
            let folder = tempfile::tempdir().unwrap();
            let store = store::Options::new().sync(policy).open(folder.path()).unwrap();
            let db = Db::clone(&store);
            let server = Server::start_durable(store, Config::default()).unwrap();
            let [mut writer, mut runner] = clients(&server);
            send_in_one_turn(
                &server,
                &db,
                &mut [(&mut writer, "SET k v"), (&mut runner, &request)],
            );
            drop(db);

            let expected = ("\"v\"".to_owned(), "(integer) 1".to_owned());
            assert_eq!(writer.reply(), "OK");
            assert_eq!(after_crash(folder.path()), expected);
            assert!(writer.call("SCRIPT KILL").starts_with("(error) UNKILLABLE"));
            writer.send("SHUTDOWN NOSAVE\r\n");
            server.wait().unwrap();
            assert_eq!(after_crash(folder.path()), expected);
        }
    }
}

#[test]
fn a_script_that_ends_is_stored_whole_after_the_earlier_writes_were_committed() {
    for items in [1, 50] {
        let folder = tempfile::tempdir().unwrap();
        let store = store::open(folder.path()).unwrap();
        let db = Db::clone(&store);
        let server = Server::start_durable(store, Config::default()).unwrap();
        let [mut writer, mut runner] = clients(&server);
        let script = format!(
            "EVAL \"redis.call('APPEND', 'k', 1) \
             for i = 1, {items} do redis.call('RPUSH', 'long', ('x'):rep(1e5)) end \
             redis.call('APPEND', 'k', 2) \
             local start = os.clock() while os.clock() < start + 0.02 do end \
             return redis.call('APPEND', 'k', 3)\" 0"
        );
        send_in_one_turn(&server, &db, &mut [(&mut writer, "SET k v"), (&mut runner, &script)]);
        assert_eq!([writer.reply(), runner.reply()], ["OK", "(integer) 4"]);
        assert_eq!(after_crash(folder.path()), ("\"v123\"".into(), "(integer) 2".into()));
    }
}

#[test]
fn a_write_that_the_log_cannot_commit_early_is_acknowledged_only_after_the_script() {
    /// It cannot commit up to a mark.
    struct PlainLog;

    impl kv::Log for PlainLog {
        fn record(&mut self, _: &kv::Effect<'_>) {}

        fn commit(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let db = Db::new();
    db.lock().attach_log(PlainLog).unwrap();
    let server = Server::start(db.clone(), Config::default()).unwrap();
    let [mut writer, mut other, mut runner] = clients(&server);
    let requests = &mut [
        (&mut writer, "SET k v"),
        (&mut other, "PING"),
        (&mut runner, "EVAL 'while true do end' 0"),
    ];
    send_in_one_turn(&server, &db, requests);

    assert_eq!(other.reply(), "PONG");
    let socket = writer.0.get_ref();
    socket.set_nonblocking(true).unwrap();
    assert_eq!(socket.peek(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    socket.set_nonblocking(false).unwrap();
    assert_eq!(other.call("SCRIPT KILL"), "OK");
    assert_eq!(writer.reply(), "OK");
}

#[test]
fn the_server_stops_during_an_endless_script_though_it_never_replies_busy() {
    let db = Db::new();
    let server = Server::start(db.clone(), Config::default()).unwrap();
    let [mut writer, mut runner] = clients(&server);
    let script = "CONFIG SET busy-reply-threshold 0\r\nEVAL 'while true do end' 0";
    send_in_one_turn(&server, &db, &mut [(&mut writer, "SET k v"), (&mut runner, script)]);
    assert_eq!(writer.reply(), "OK");
    writer.send("GET k\r\n");
    thread::sleep(Duration::from_millis(50));
    server.stopper().stop();
    server.wait().unwrap();
    assert!(writer.is_closed());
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
