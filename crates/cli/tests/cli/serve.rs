use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};

use tempfile::tempdir;

use crate::{outcome, redwork};

/// A `redwork serve` on a free port, which is killed if a test leaves it running.
pub(crate) struct Served {
    pub(crate) process: Child,
    pub(crate) address: String,
    /// What it said about its data.
    place: String,
}

impl Served {
    pub(crate) fn start(options: &[&str]) -> Self {
        Self::spawn(redwork(&["serve", "--port", "0"]).args(options))
    }

    fn spawn(command: &mut Command) -> Self {
        let mut process = command.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let [ready, place] = [(); 2].map(|()| lines.next().unwrap().unwrap());
        Self { process, address: ready.rsplit(' ').next().unwrap().into(), place }
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Stops it cleanly, and returns what it wrote to standard error.
    pub(crate) fn shut_down(mut self) -> String {
        self.converse("SHUTDOWN\n");
        assert!(self.process.wait().unwrap().success());
        io::read_to_string(self.process.stderr.take().unwrap()).unwrap()
    }

    /// All the replies to `commands`, which must end the connection.
    pub(crate) fn converse(&self, commands: &str) -> String {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.write_all(commands.as_bytes()).unwrap();
        io::read_to_string(socket).unwrap().replace("\r\n", " ")
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
#[cfg(unix)]
fn it_listens_on_loopback_through_sighup_until_sigterm() {
    let mut served = Served::start(&["--in-memory"]);
    assert!(served.address.starts_with("127.0.0.1:"));
    for _ in 0..5 {
        served.signal("HUP");
        assert_eq!(served.converse("PING\nQUIT\n"), "+PONG +OK ");
    }
    served.signal("TERM");
    assert!(served.process.wait().unwrap().success());
}

#[test]
fn the_data_is_kept_unless_it_is_to_be_in_memory() {
    let folder = tempdir().unwrap();
    let serve = |options: &[&str]| {
        Served::spawn(redwork(&["serve", "--port", "0"]).args(options).current_dir(&folder))
    };
    let served = serve(&["--in-memory"]);
    assert_eq!(served.converse("INCR n\nQUIT\n"), ":1 +OK ");
    assert_eq!(served.place, "The data is in memory only, and is lost on exit");
    served.shut_down();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);

    let data = folder.path().canonicalize().unwrap().join("redwork-data");
    for reply in [":1 +OK ", ":2 +OK "] {
        let served = serve(&[]);
        assert_eq!(served.place, format!("The data is kept in {}", data.display()));
        assert_eq!(served.converse("INCR n\nQUIT\n"), reply);
        served.shut_down();
    }
}

#[test]
fn a_server_that_cannot_start_makes_no_folder() {
    let (folder, taken) = (tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port().to_string();
    let output = redwork(&["serve", "--port", &port]).current_dir(&folder).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("cannot listen"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn settings_apply_to_the_data_that_is_loaded() {
    let folder = tempdir().unwrap();
    let dir = folder.path().to_str().unwrap();
    let options = ["--dir", dir, "--config", "hash-max-listpack-entries=1000"];
    let fields: String = (0..800).map(|n| format!(" field:{n} {n}")).collect();
    let inspect = "OBJECT ENCODING saved\nOBJECT ENCODING logged\nQUIT\n";

    let served = Served::start(&options);
    served.converse(&format!("HSET saved{fields}\nSAVE\nHSET logged{fields}\nQUIT\n"));
    served.converse("SETRANGE long 3000000 x\nSETBIT bits 30000000 1\nCOPY long copy\nQUIT\n");
    assert_eq!(served.converse(inspect), "$6 packed $6 packed +OK ");
    served.shut_down();
    // A lower limit is for new writes. What is stored still loads.
    let served = Served::start(&[&options[..], &["--config", "proto-max-bulk-len=1mb"]].concat());
    assert_eq!(served.converse(inspect), "$6 packed $6 packed +OK ");
    assert_eq!(served.converse("STRLEN copy\nBITCOUNT bits\nQUIT\n"), ":3000001 :1 +OK ");
}

#[test]
fn settings_of_the_log_are_taken_when_they_are_true() {
    let folder = tempdir().unwrap();
    let options = ["--dir", folder.path().to_str().unwrap(), "--appendfsync", "always", "--config"];
    for setting in ["appendonly=yes", "appendfsync=always"] {
        Served::start(&[&options[..], &[setting]].concat()).shut_down();
    }
    Served::start(&["--in-memory", "--config", "appendonly=no"]).shut_down();
    for (setting, advice) in [("appendonly=no", "--in-memory"), ("appendfsync=no", "--appendfsync")]
    {
        let arguments = [&["serve", "--port", "0"], &options[..], &[setting]].concat();
        assert!(matches!(outcome(&arguments, ""), (2, _, error) if error.contains(advice)));
    }
}

#[test]
fn options_take_effect_and_shutdown_ends_the_process() {
    let mut served =
        Served::start(&["--in-memory", "--requirepass", "secret", "--config", "maxmemory=1kb"]);
    let replies = served.converse("SHUTDOWN\nAUTH secret\nCONFIG GET maxmemory\nSHUTDOWN\n");
    assert_eq!(replies, "-NOAUTH Authentication required. +OK *2 $9 maxmemory $4 1024 ");
    assert!(served.process.wait().unwrap().success());
}

#[test]
fn a_bad_setting_is_named() {
    let complaint = "redwork: --config maxmemory: argument must be a memory value\n";
    let arguments = ["serve", "--port", "0", "--config", "maxmemory=lots"];
    assert_eq!(outcome(&arguments, ""), (2, "".into(), complaint.into()));
}

#[test]
fn settings_are_options_as_for_redis_server_and_the_last_holds() {
    let line = "--bind localhost --maxmemory 1kb --config maxmemory=2kb --maxmemory 1gb --maxclients 9 \
                --config maxclients=7 --client-output-buffer-limit pubsub 2mb 1mb 5 \
                --slowlog-log-slower-than -1 --appendonly no --in-memory --save ";
    let served = Served::start(&Vec::from_iter(line.split(' ')));
    assert!(served.address.starts_with("127.0.0.1:"));
    for (name, value) in [
        ("maxmemory", "1073741824"),
        ("maxclients", "7"),
        ("client-output-buffer-limit", "pubsub 2097152 1048576 5"),
        ("slowlog-log-slower-than", "-1"),
    ] {
        let replies = served.converse(&format!("CONFIG GET {name}\nQUIT\n"));
        assert!(replies.ends_with(&format!(" {value} +OK ")), "{replies}");
    }
}

#[test]
fn a_mistyped_option_names_the_nearest() {
    for (options, complaint) in [
        (["--maxmemroy", "1gb"], "'--maxmemory'"),
        (["--MAXMEMORY", "1gb"], "'--maxmemory'"),
        (["--unix-socket", "s"], "'--unixsocket'"),
        (["--config", "max-clients=1"], "the nearest is maxclients"),
        (["--maxmemory", "lots"], "--maxmemory: argument must be a memory value"),
    ] {
        let (status, _, error) = outcome(&[&["serve", "--port", "0"], &options[..]].concat(), "");
        assert!(status == 2 && error.contains(complaint), "{error}");
    }
}

#[test]
#[cfg(unix)]
fn a_unix_socket_with_port_0_is_the_only_way_in() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("socket");
    let mut served = Served::start(&["--in-memory", "--unixsocket", path.to_str().unwrap()]);
    assert_eq!(served.address, path.to_str().unwrap());
    let mut socket = std::os::unix::net::UnixStream::connect(&path).unwrap();
    socket.write_all(b"INFO server\nSHUTDOWN\n").unwrap();
    assert!(io::read_to_string(socket).unwrap().contains("tcp_port:0\r"));
    assert!(served.process.wait().unwrap().success() && !path.exists());
}

#[test]
fn the_log_tells_of_the_servers_life_at_the_level_asked_for() {
    let folder = tempdir().unwrap();
    let life = |level: &str| {
        let dir = folder.path().to_str().unwrap();
        let served = Served::start(&["--dir", dir, "--loglevel", level, "--maxclients", "1"]);
        let mut only = TcpStream::connect(&served.address).unwrap();
        assert!(served.converse("").contains("max number of clients"));
        only.write_all(b"SET k v\nSAVE\nCONFIG SET maxmemory 1\nSET k v\nQUIT\n").unwrap();
        assert!(io::read_to_string(only).unwrap().contains("-OOM"));
        served.shut_down()
    };
    assert_eq!(life("nothing"), "");
    let warnings = life("warning");
    assert!(warnings.lines().all(|line| line.contains("Z  WARN ")), "{warnings}");
    let notices = life("notice");
    let mut lines = notices.lines();
    for event in [
        "INFO Redwork ",
        "INFO loaded 1 keys",
        "INFO listening on 127.0.0.1:",
        "WARN connections are being refused",
        "INFO a snapshot has started",
        "INFO a snapshot of ",
        "WARN writes are being refused",
        "sent SHUTDOWN",
        "INFO stopped, with every write synced",
    ] {
        assert!(
            lines.any(|line| line.starts_with("20") && line.contains(event)),
            "{event}: {notices}"
        );
    }
    assert!(!notices.contains("accepted client") && life("verbose").contains("accepted client"));
}
