use std::io::{BufRead, BufReader, Write};
use std::time::Duration;

use serde_json::Value;

use crate::{outcome, redwork};

fn first_row(json: &str) -> Value {
    serde_json::from_str::<Vec<Value>>(json).unwrap().remove(0)
}

#[test]
fn piped_values_are_compared_and_the_advice_leaves_json_clean() {
    for file in [&["-"][..], &[]] {
        let arguments =
            [&["compare", "distinct", "--column", "user", "--format", "json"], file].concat();
        let (status, json, progress) =
            outcome(&arguments, "page;User\r\n/;ann\r\n/;bo\r\n/a;ann\r\n");
        assert_eq!((status, &first_row(&json)["count"]), (0, &2.into()));
        assert!(progress.lines().last().unwrap().starts_with("Pick "), "{progress}");
    }
}

#[test]
fn without_a_file_data_is_generated_and_plotted() {
    let folder = tempfile::tempdir().unwrap();
    let plot = folder.path().join("plot.svg");
    let arguments =
        ["compare", "zset", "--size", "30", "--shape", "zipf", "--plot", plot.to_str().unwrap()];
    let (status, table, _) = outcome(&arguments, "");
    assert!(status == 0 && table.starts_with("Data: generated, Zipf, from seed 1.\n"), "{table}");
    assert!(table.lines().last().unwrap().starts_with("Pick "), "{table}");
    assert!(std::fs::read_to_string(plot).unwrap().contains("blocked, 128 a block"));
}

#[test]
fn a_slow_pipe_is_waited_for() {
    let mut child = redwork(&["compare", "distinct", "--format", "json"]).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.next().unwrap().unwrap().starts_with("reading standard input"));
    std::thread::sleep(Duration::from_millis(1200));
    child.stdin.take().unwrap().write_all(b"7\n8\n7\n").unwrap();
    let json = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(first_row(&json)["count"], 2);
}

#[test]
fn an_unclear_file_names_the_option_that_gives_its_count() {
    for (input, given, deciding, count) in [
        ("email\na@x\nb@x\n", &[][..], ["--header", "yes"], 2),
        ("ann,login\nbob,logout\n", &["--column", "1"], ["--header", "no"], 2),
        ("id,spent\n1,5\n2,6\nTotal,11\n", &["--column", "id"], ["--totals", "skip"], 2),
        ("price\n10,5\n11,5\n", &[], ["--separator", "newline"], 2),
    ] {
        let arguments = [&["compare", "distinct", "--format", "json"], given].concat();
        let (status, _, complaint) = outcome(&arguments, input);
        assert!(status == 2 && complaint.contains(deciding[0]), "{input:?}: {complaint}");
        let (_, json, _) = outcome(&[&arguments[..], &deciding].concat(), input);
        assert_eq!(first_row(&json)["count"], count, "{input:?}");
    }
}

#[test]
fn bad_input_names_its_cause_and_prints_no_report() {
    for (arguments, input, cause) in [
        (&["compare", "zset", "-"][..], "ann,1\nbo,x\ncid,2\n", "standard input: line 2, column 2"),
        (&["compare", "distinct", "-"], "a,b\n1,2\n3,4\n", "choose one with --column"),
        (&["compare", "list"], "", "for generated data, give --shape or --size"),
        (&["compare", "list", "no-such.txt"], "", "cannot open no-such.txt"),
        (&["compare", "list", "--plot", "plot.png"], "", "does not end in .svg"),
        (&["compare", "list", "--plot", "no-such/plot.svg"], "", "no such folder"),
        (&["compare", "list", "--size", "0"], "", "there are no values"),
        (&["compare", "sets", "no-such"], "", "no-such: "),
        (&["compare", "replay", "-"], "GET a\nGTE a\n", "standard input: line 2"),
        (&["compare", "accuracy", "--precision", "19"], "", "from 4 to 18"),
        (&["compare", "list", "--trials", "9"], "", "compare list takes no --trials"),
        (&["analyze", "-"], "user,page\nann,/\n", "cannot analyze"),
    ] {
        let (status, report, complaint) = outcome(arguments, input);
        assert!(status == 2 && report.is_empty() && complaint.contains(cause), "{complaint}");
    }
}

#[test]
fn a_dump_is_analyzed_as_tables_or_json() {
    let file = b"REDIS0004\xfe\x00\x00\x06user:1\x03ann\x00\x06user:2\x02bo\xff";
    let (status, tables, _) = outcome(&["analyze", "-"], file);
    assert!(status == 0 && tables.contains("| user:  |    2 |    23 | 100.0% |"), "{tables}");
    let (_, json, _) = outcome(&["analyze", "-", "--format", "json", "--top", "1"], file);
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["biggest"][0]["key"], "user:1");
}

#[test]
fn bytes_include_the_allocators_overhead_and_are_the_same_in_every_run() {
    let ids = String::from_iter((0..4000).map(|n| format!("{}\n", n * 7919)));
    let script = String::from_iter(ids.lines().map(|id| format!("SADD s{} {id}\n", id.len())));
    for (study, input) in [("distinct", &ids), ("types", &ids), ("replay", &script)] {
        let run = || outcome(&["compare", study, "-", "--no-timing", "--format", "json"], input).1;
        let json = run();
        assert!(json == run() && first_row(&json)["allocator_overhead"] == true, "{study}");
    }

    // No allocator hands out a single byte.
    let items = "a\n".repeat(1024);
    let arguments = ["compare", "list", "-", "--header", "no", "--no-timing", "--format", "json"];
    let rows: Vec<Value> = serde_json::from_str(&outcome(&arguments, items).1).unwrap();
    let deque = rows.iter().find(|row| row["encoding"] == "VecDeque").unwrap();
    assert!(deque["bytes"].as_u64().unwrap() >= 1024 * (size_of::<Box<[u8]>>() as u64 + 8));
}

#[test]
fn another_precision_needs_no_code() {
    for option in [["--precision", "18"], ["--encoding", "hll:precision=18"]] {
        let arguments = [&["compare", "distinct", "--size", "9", "--no-timing"][..], &option];
        assert!(outcome(&arguments.concat(), "").1.contains("| HLL p18, 6-bit "), "{option:?}");
    }
}
