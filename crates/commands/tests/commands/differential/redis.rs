//! A Redis of the test's own.

use std::io::{BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use commands::Value;
use tempfile::TempDir;

pub(crate) struct Redis {
    process: Child,
    port: u16,
    _folder: TempDir,
}

pub(crate) struct Connection {
    stream: BufReader<TcpStream>,
    bytes_sent: usize,
}

impl Redis {
    /// Starts `$REDIS_SERVER`, or the `redis-server` on the path, on a free loopback port.
    pub(crate) fn start() -> Self {
        let program = env::var_os("REDIS_SERVER").unwrap_or("redis-server".into());
        let folder = tempfile::tempdir().unwrap();
        let port =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let process = Command::new(&program)
            .args(["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string(), "--dir"])
            .arg(folder.path())
            // SORT ALPHA follows the locale in Redis, and the bytes here.
            .env("LC_ALL", "C")
            .stdout(Stdio::null())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {program:?} (set REDIS_SERVER): {error}"));
        let redis = Self { process, port, _folder: folder };
        let info = redis.connect().call(&["INFO", "server"]).to_string();
        assert!(
            info.contains(&format!(r"process_id:{}\r", redis.process.id())),
            "the port is taken"
        );
        assert!(info.contains("redis_version:8.8."), "{program:?} is not Redis 8.8");
        redis
    }

    pub(crate) fn connect(&self) -> Connection {
        for _ in 0..1000 {
            if let Ok(stream) = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)) {
                stream.set_nodelay(true).unwrap();
                stream.set_read_timeout(Some(Duration::from_secs(4))).unwrap();
                return Connection { stream: BufReader::new(stream), bytes_sent: 0 };
            }
            thread::sleep(Duration::from_millis(10));
        }
        panic!("Redis does not listen on port {}", self.port);
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Connection {
    pub(crate) fn send(&mut self, words: &[impl AsRef<[u8]>]) {
        let mut request = format!("*{}\r\n", words.len()).into_bytes();
        for word in words.iter().map(AsRef::as_ref) {
            request.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
        }
        self.stream.get_mut().write_all(&request).unwrap();
        self.bytes_sent += request.len();
    }

    pub(crate) fn receive(&mut self) -> Value {
        Value::read(&mut self.stream)
            .unwrap_or_else(|error| Value::Error(format!("no reply: {error}")))
    }

    pub(crate) fn call(&mut self, words: &[impl AsRef<[u8]>]) -> Value {
        self.send(words);
        self.receive()
    }

    /// Waits until Redis has read, and so has run, all that `other` has sent.
    pub(crate) fn wait_until_read(&mut self, other: &Self) {
        let address = format!(" addr={} ", other.stream.get_ref().local_addr().unwrap());
        let progress = format!(" tot-net-in={} ", other.bytes_sent);
        loop {
            let list = self.call(&["CLIENT", "LIST"]).to_string();
            let line = list.split(r"\n").find(|line| line.contains(&address));
            if line.expect("Redis has closed a client").contains(&progress) {
                return;
            }
        }
    }

    /// Whether a reply has begun to arrive.
    pub(crate) fn has_reply(&mut self) -> bool {
        let stream = self.stream.get_ref();
        stream.set_nonblocking(true).unwrap();
        let arrived = !self.stream.buffer().is_empty() || stream.peek(&mut [0]).is_ok();
        stream.set_nonblocking(false).unwrap();
        arrived
    }
}
