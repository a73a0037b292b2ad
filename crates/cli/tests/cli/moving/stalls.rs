//! `migrate` to a target that stops reading, stops answering, or redirects.

use std::sync::atomic::{AtomicBool, Ordering};

use kv::DatabaseId;

use super::mock::{self, Action};
use super::workspace::{DATA, Workspace};

/// A server, or a cluster's only node, that introduces itself and leaves the rest to `answer`.
fn node(is_cluster: bool, answer: impl Fn(&[&[u8]]) -> Action + Send + Sync + 'static) -> u16 {
    mock::start(move |port, words| match words {
        [b"INFO"] => {
            Action::bulk(format!("redis_version:8.8.0\r\ncluster_enabled:{}", u8::from(is_cluster)))
        }
        [b"CLUSTER", b"SLOTS"] => Action::all_slots(port),
        _ => answer(words),
    })
}

fn migrate(port: u16) -> String {
    format!("migrate --to 127.0.0.1:{port} --timeout 1")
}

/// Its one key is more than a socket's buffers hold, and follows a `SELECT`.
fn check_stops_reading(is_cluster: bool) {
    let workspace = Workspace::with(|keyspace| {
        keyspace.select(DatabaseId::new(1).unwrap());
        keyspace.string(vec![0; 12 << 20]).set("1")
    });
    let port = node(is_cluster, |_| Action::ReplyAndFreeze(b"+OK\r\n"));
    workspace.fail(&migrate(port), &format!("127.0.0.1:{port} has read nothing for 1 s"));
}

#[test]
fn a_server_that_stops_reading_is_given_up_on() {
    check_stops_reading(false);
}

#[test]
fn a_node_that_stops_reading_is_given_up_on() {
    check_stops_reading(true);
}

#[test]
fn a_target_that_stops_answering_is_waited_for_once_and_not_for_each_key() {
    let workspace = Workspace::with_strings(2000);
    for is_cluster in [false, true] {
        let port = node(is_cluster, |_| Action::Ignore);
        let message =
            format!("run the same command to go on: 127.0.0.1:{port} has answered nothing for 1 s");
        workspace.fail(&migrate(port), &message);
    }
}

#[test]
fn a_target_that_never_speaks_is_given_up_on() {
    let port = mock::start(|_, _| Action::Ignore);
    Workspace::with_strings(1).fail(&migrate(port), "has answered nothing for 1 s");
}

#[test]
fn a_slot_that_has_moved_is_followed_and_a_busy_one_is_tried_again() {
    let was_busy = AtomicBool::new(false);
    let heir = node(true, move |words| match words {
        [b"INFO", _] => Action::bulk(""),
        _ if was_busy.swap(true, Ordering::Relaxed) => Action::line("+OK"),
        _ => Action::line("-TRYAGAIN the slot is busy"),
    });
    let port = node(true, move |words| match words {
        [b"INFO", _] => Action::bulk(""),
        _ => Action::line(&format!("-MOVED 3300 :{heir}")),
    });
    let workspace = Workspace::with(|keyspace| keyspace.string("b").set("1"));
    assert!(
        workspace.succeed(&format!("migrate --to 127.0.0.1:{port}")).starts_with("copied 1 key")
    );
}

#[test]
fn redirections_without_end_stop_the_run() {
    let port = mock::start(|port, words| match words {
        [b"INFO", ..] => Action::bulk("redis_version:8.8.0\r\ncluster_enabled:1"),
        [b"CLUSTER", b"SLOTS"] => Action::all_slots(port),
        _ => Action::line(&format!("-MOVED 3300 127.0.0.1:{port}")),
    });
    let workspace = Workspace::with(|keyspace| keyspace.string("b").set("1"));
    workspace.fail(
        &format!("migrate --to 127.0.0.1:{port}"),
        r#"the server refused key "b": MOVED 3300"#,
    );
}

#[test]
fn a_folder_that_is_being_served_is_not_migrated() {
    let workspace = Workspace::with_strings(1);
    let _served = store::open(workspace.path(DATA)).unwrap();
    workspace.fail(&migrate(node(false, |_| Action::Ignore)), "is in use");
}
