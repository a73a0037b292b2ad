use crate::outcome;

#[test]
fn a_script_pasted_on_windows_runs_from_a_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}# Demo\r\n  mset a 1 \\\r\n b Zoé # two\r\n\r\nMGET a b")
        .unwrap();
    let printed = "OK\n1) \"1\"\n2) \"Zo\\xc3\\xa9\"\n";
    assert_eq!(
        outcome(&["run", file.path().to_str().unwrap()], ""),
        (0, printed.into(), "".into())
    );
}

#[test]
fn an_error_reply_is_printed_and_the_script_goes_on() {
    let printed = "(error) ERR wrong number of arguments for 'get' command\nPONG\n";
    assert_eq!(outcome(&["run", "-"], "GET\nPING\n"), (1, printed.into(), "".into()));
    assert_eq!(outcome(&["run", "-"], "SET k v\nMULTI\nINCR k\nEXEC\n").0, 1);
}

#[test]
fn an_unclosed_quote_names_its_line() {
    let complaint = "redwork: standard input: line 2: a quote is not closed\n";
    assert_eq!(
        outcome(&[], "PING\nECHO \"a\nPING\n"),
        (1, "PONG\nPONG\n".into(), complaint.into())
    );
}

#[test]
fn a_script_that_cannot_be_read_is_named() {
    let (status, _, complaint) = outcome(&["run", "no-such.redis"], "");
    assert!(
        status == 2 && complaint.starts_with("redwork: cannot open no-such.redis: "),
        "{complaint}"
    );
    let (status, _, complaint) = outcome(&["run", "-"], b"\xff\xfeP\0I\0N\0G\0");
    assert!(status == 2 && complaint.contains("UTF-16"), "{complaint}");
}

#[test]
fn a_wait_that_nobody_could_end_is_an_error() {
    let (status, printed, _) = outcome(&["run", "-"], "BLPOP q 0.01\nBLPOP q 0\nPING\n");
    assert_eq!(status, 1);
    assert!(
        printed.starts_with("(nil)\n(error) ERR this would wait forever")
            && printed.ends_with("PONG\n")
    );
}

#[test]
fn info_is_printed_as_text_and_quit_ends_the_script() {
    let (status, printed, _) = outcome(&["run", "-"], "INFO cluster\nQUIT\nPING\n");
    assert_eq!((status, printed.as_str()), (0, "# Cluster\r\ncluster_enabled:0\r\nOK\n"));
}

#[test]
fn a_transcript_runs_without_its_replies() {
    let transcript = "$ redis-cli\r\n127.0.0.1:6379> MULTI\r\nOK\r\n127.0.0.1:6379(TX)> RPUSH l \"it's\"\r\n\
                      QUEUED\r\n127.0.0.1:6379(TX)> EXEC\r\n1) (integer) 1\r\n\r\nThat's all.\r\n\
                      127.0.0.1:6379> ";
    let printed = "OK\nQUEUED\n1) (integer) 1\n";
    assert_eq!(outcome(&["run", "-"], transcript), (0, printed.into(), "".into()));
}
