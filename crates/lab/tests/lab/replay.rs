use lab::{Replay, ReplayReport, Workload};

use crate::json_rows;

fn replay(replay: Replay, text: &str) -> Result<ReplayReport, String> {
    Workload::read(text.as_bytes()).and_then(|it| replay.run(&it)).map_err(|it| it.to_string())
}

fn sizes(text: &str) -> ReplayReport {
    replay(Replay::new().without_timing(), text).unwrap()
}

#[test]
fn only_the_types_that_are_touched_change_their_encoding() {
    let report =
        replay(Replay::new(), "hset user name ann\nHGET user name\nHGET user age\n").unwrap();
    let rows = json_rows(|out| report.write_json(out));
    let table = rows.iter().filter(|row| row["encoding"] == "hash: table");
    let calls = table.map(|row| (row["command"].as_str().unwrap(), row["calls"].as_u64().unwrap()));
    assert!(calls.eq([("all", 3), ("HGET", 2), ("HSET", 1)]));
    assert!(rows.iter().all(|row| row["replies_agreed"] == 3 && row["p99_ns"].is_number()));
    assert!(report.rows()[1..].iter().all(|row| row.encoding.starts_with("hash: ")));
    assert!(report.rows()[1].bytes > report.rows()[0].bytes);
}

#[test]
fn a_capture_runs_in_its_databases_at_its_times_and_never_waits() {
    let capture = r#"OK
1700000000.000000 [0 127.0.0.1:5000] "SET" "a" "\x00 \"b\"" "EX" "10"
1700000000.100000 [3 [::1]:5001] "RPUSH" "a" "x"
1700000000.200000 [3 unix:/tmp/my socket] "BLPOP" "a" "0"
1700000000.300000 [3 lua] "BLPOP" "a" "0"
1700000001.000000 [0 127.0.0.1:5000] "PING"
1700000001.000000 [0 127.0.0.1:5000] "LLEN" "a"
1700000011.000000 [0 127.0.0.1:5000] "LLEN" "a"
"#;
    let report = sizes(&capture.replace('\n', "\r\n"));
    let text = report.to_string();
    assert!(
        text.starts_with("Data: 6 commands of a MONITOR capture.")
            && text.contains("Left out: 1 PING.")
    );
    assert!(
        text.contains("Commands that failed: 1. The first, on line 7: (error) WRONGTYPE"),
        "{text}"
    );
}

#[test]
fn the_peak_outlasts_the_data() {
    let report = sizes(&format!("RPUSH q {}\nDEL q\n", "job ".repeat(1000)));
    assert!(report.rows().iter().all(|row| row.peak_bytes > row.bytes + 200), "{report}");
}

#[test]
fn a_reply_may_differ_only_by_order_chance_or_what_shows_the_encoding() {
    let members = "9 8 7 6 5 4 3 2 1";
    let script = format!("SADD s {members}\nSMEMBERS s\nOBJECT ENCODING s\n");
    assert!(sizes(&script).to_string().contains("2 replies agree under every encoding; 1 differ"));
    sizes(&format!("SADD s {members}\nSPOP s 4\nSUNIONSTORE t s\nSORT t\nPFADD h a\nSTRLEN h\n"));

    sizes(&format!("SADD s {members}\nEVAL \"redis.call('SPOP', 's', 4)\" 0\nSMEMBERS s\n"));

    let mut config = kv::Config::default();
    config.max_string_len = 2;
    assert_eq!(
        replay(Replay::new().with("short", config), "SET a 1\n\nAPPEND a 23\n").unwrap_err(),
        "line 3: the reply under short is not the one under the default encodings"
    );
}

#[test]
fn bitmaps_are_pinned_to_each_form_that_fits() {
    let report = sizes("SELECT 2\nSETBIT a 800000 1\nBITOP OR b a a\nBITCOUNT b\n");
    let bytes =
        Vec::from_iter(report.rows().iter().map(|row| (&*row.encoding, row.bytes / 100_000)));
    assert_eq!(bytes, [("default", 0), ("bitmap: dense", 2), ("bitmap: sparse", 0)]);

    let report = sizes(&["a", "b", "c"].map(|key| format!("SETBIT {key} 4294967295 1\n")).concat());
    let rows = json_rows(|out| report.write_json(out));
    assert_eq!(
        [&rows[2]["encoding"], &rows[2]["unsuitable"]],
        ["bitmap: dense", "it could take 1.50 GiB"]
    );
}

#[test]
fn a_bad_line_is_named() {
    for (text, cause) in [
        ("SET a 1\nSTE a 2\n", r#"line 2: "STE" is not a command that Redwork has"#),
        ("\nGET\n", r#"line 2: "GET" has the wrong number of arguments"#),
        ("SET a \"1\n", "line 1: a quote is not closed"),
        ("SELECT 99\nGET a\n", r#"line 1: "99" is not a database that Redwork has"#),
        ("MULTI\nGET a\n", r#"line 1: "MULTI" has no EXEC"#),
        ("1.5 [0 lua] \"GET\" \"a\"\nGET a\n", r#"line 2: "GET" does not start a line of MONITOR"#),
        ("PING\nMULTI\nGET a\nDISCARD\n", "there are no values"),
    ] {
        let error = replay(Replay::new(), text).unwrap_err();
        assert!(error.starts_with(cause), "{error}");
    }
}
