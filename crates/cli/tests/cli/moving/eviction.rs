//! `migrate` to a target that makes room by dropping keys.

use redis::InfoDict;

use super::server::Software::{Redis, Redis7, Valkey};
use super::server::{Server, form_cluster, start_cluster, start_moving_b};
use super::workspace::Workspace;

fn figure(server: &Server, name: &str) -> usize {
    server.call::<InfoDict>("INFO").get(name).unwrap()
}

/// Lets `server` grow by `room` bytes before it evicts.
fn evict_after(server: &Server, room: usize) {
    let limit = figure(server, "used_memory") + room;
    server.run(&format!("CONFIG SET maxmemory {limit} maxmemory-policy allkeys-random"));
}

fn refusal(server: &Server) -> String {
    format!("127.0.0.1:{} evicts keys when it is full", server.port)
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn a_target_that_may_evict_is_refused_unless_that_is_allowed() {
    let (workspace, target) = (Workspace::with_strings(1), Redis.start());
    for policy in ["allkeys-lru", "volatile-ttl"] {
        target.run(&format!("CONFIG SET maxmemory 1gb maxmemory-policy {policy}"));
        workspace.fail(&target.migrate(), &refusal(&target));
        assert_eq!(target.call::<usize>("DBSIZE"), 0);
    }
    workspace.succeed(&(target.migrate() + " --allow-eviction"));
    // Without a limit, the policy never applies.
    target.run("CONFIG SET maxmemory 0");
    workspace.succeed(&target.migrate());
}

#[test]
#[ignore = "needs redis-server 7.2 and 8.8, and valkey-server 9.1"]
fn the_first_eviction_stops_the_run_and_earlier_ones_do_not_count() {
    let workspace = Workspace::with_strings(30_000);
    for target in [Redis7, Redis, Valkey].map(|software| software.start()) {
        let line = target.migrate() + " --allow-eviction";
        evict_after(&target, 400_000);
        workspace.fail(&line, &format!("127.0.0.1:{} has evicted ", target.port));
        assert!(target.call::<usize>("DBSIZE") + figure(&target, "evicted_keys") < 15_000);

        evict_after(&target, 100 << 20);
        workspace.succeed(&line);
        assert_eq!(target.call::<usize>("DBSIZE"), 30_000);
    }
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn an_eviction_that_the_last_key_causes_is_noticed() {
    let (workspace, target) =
        (Workspace::with(|it| it.string("a").set(vec![b'x'; 2 << 20])), Redis.start());
    evict_after(&target, 1 << 20);
    workspace.fail(&(target.migrate() + " --allow-eviction"), "has evicted 1 key,");
}

#[test]
#[ignore = "needs valkey-server 9.1"]
fn every_primary_is_checked_and_watched() {
    let (workspace, nodes) = (Workspace::with_strings(40_000), start_cluster(&[]));
    evict_after(&nodes[2], 300_000);
    workspace.fail(&nodes[0].migrate(), &refusal(&nodes[2]));
    assert!(nodes.iter().all(|node| node.call::<usize>("DBSIZE") == 0));
    let message = format!("127.0.0.1:{} has evicted ", nodes[2].port);
    workspace.fail(&(nodes[0].migrate() + " --allow-eviction"), &message);
}

#[test]
#[ignore = "needs valkey-server 9.1"]
fn a_primary_that_is_getting_its_first_slot_is_checked_too() {
    let [old, new] = form_cluster([Valkey; 2], ["0 16383", ""], &[]);
    start_moving_b(&old, &new);
    evict_after(&new, 100 << 20);
    Workspace::with(|it| it.string("b").set("1")).fail(&old.migrate(), &refusal(&new));
    assert_eq!(new.call::<usize>("DBSIZE"), 0);
}
