//! What `migrate` needs of the target's ACL, and how it gets its password.

use kv::DatabaseId;

use super::server::Software::{Redis, Redis7, Valkey};
use super::server::{Server, form_cluster, start_moving_b};
use super::workspace::Workspace;

const PASSWORD: &str = "REDWORK_TARGET_PASSWORD";

/// The `ACL SETUSER` line of the manual, for the user `mover` with the password `secret`.
fn documented_acl() -> String {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/moving.md"))
            .unwrap();
    manual
        .lines()
        .map(str::trim)
        .find(|line| line.starts_with("ACL SETUSER mover"))
        .unwrap()
        .to_owned()
}

/// Whether `line` succeeds with `password` in the environment, and all that it prints.
fn run_with(workspace: &Workspace, line: &str, password: &str) -> (bool, String) {
    let output = workspace.command(line).env(PASSWORD, password).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn as_mover(server: &Server) -> String {
    format!("migrate --to redis://mover@127.0.0.1:{}", server.port)
}

/// Copies `b` and a key of `database`, then finds them there, and is never denied anything.
fn check_suffices(nodes: &[Server], database: usize) {
    let workspace = Workspace::with(|keyspace| {
        keyspace.string("b").set("1")?;
        keyspace.select(DatabaseId::new(database).unwrap());
        keyspace.string("a").set("2")
    });
    nodes.iter().for_each(|node| node.run(&documented_acl()));
    for (options, expected) in
        [("", "copied 2 keys"), ("", "2 already there"), (" --replace", "copied 2 keys")]
    {
        let (succeeded, printed) = run_with(&workspace, &(as_mover(&nodes[0]) + options), "secret");
        assert!(succeeded && printed.contains(expected), "{printed}");
    }
    for node in nodes {
        assert_eq!(node.call::<Vec<redis::Value>>("ACL LOG"), []);
    }
}

#[test]
#[ignore = "needs redis-server 7.2 and 8.8, and valkey-server 9.1"]
fn the_documented_acl_suffices_for_a_server() {
    for software in [Redis7, Redis, Valkey] {
        check_suffices(&[software.start()], 3);
    }
}

#[test]
#[ignore = "needs redis-server 7.2 and 8.8, and valkey-server 9.1"]
fn the_documented_acl_suffices_for_a_cluster_that_is_moving_a_slot() {
    let several = &["--cluster-databases", "4"][..];
    for (software, options, database) in
        [(Redis7, &[][..], 0), (Redis, &[], 0), (Valkey, several, 3)]
    {
        let nodes = form_cluster([software; 2], ["0 8000", "8001 16383"], options);
        start_moving_b(&nodes[0], &nodes[1]);
        check_suffices(&nodes, database);
    }
}

#[test]
#[ignore = "needs valkey-server 9.1"]
fn each_documented_permission_is_needed_and_named_when_it_is_missing() {
    let nodes = form_cluster([Valkey; 2], ["0 8000", "8001 16383"], &["--cluster-databases", "2"]);
    start_moving_b(&nodes[0], &nodes[1]);
    let workspace = Workspace::with(|keyspace| {
        keyspace.select(DatabaseId::new(1).unwrap());
        keyspace.string("b").set("1")
    });
    workspace.succeed(&nodes[0].migrate());
    let acl = documented_acl();
    for command in acl.split(' ').filter_map(|rule| rule.strip_prefix('+')) {
        nodes.iter().for_each(|node| node.run(&format!("{acl} -{command}")));
        let (succeeded, printed) = run_with(&workspace, &as_mover(&nodes[0]), "secret");
        assert!(
            !succeeded && printed.contains(&format!("to run the '{command}' command")),
            "{printed}"
        );
    }
}

#[test]
#[ignore = "needs redis-server 8.8"]
fn a_password_comes_from_the_url_or_else_the_environment_and_is_never_printed() {
    const SECRET: &str = "p@ss:/w%41rd";
    let (workspace, target) = (Workspace::with_strings(1), Redis.start());
    target.run(&documented_acl());
    // A named user is never swapped for the default one, who needs no password here yet.
    workspace.fail(&as_mover(&target), "WRONGPASS");
    target.run(&format!("CONFIG SET requirepass {SECRET}"));

    let line = |credentials| format!("migrate --to redis://{credentials}127.0.0.1:{}", target.port);
    workspace.fail(&line(""), "Authentication required");
    let cases = [
        ("", SECRET, true),
        ("", "mistaken", false),
        ("mover:secret@", "mistaken", true),
        (":mistaken@", SECRET, false),
    ];
    for (credentials, variable, is_right) in cases {
        let (succeeded, printed) = run_with(&workspace, &line(credentials), variable);
        assert_eq!((succeeded, printed.contains("WRONGPASS")), (is_right, !is_right), "{printed}");
        assert!([SECRET, "secret", "mistaken"].iter().all(|it| !printed.contains(it)), "{printed}");
    }
}
