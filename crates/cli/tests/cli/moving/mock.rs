//! A stand-in server on loopback, for behaviour that no real one at hand has.

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

/// What the mock does about a command.
pub(crate) enum Action {
    Reply(Vec<u8>),
    /// Replies, then keeps the connection open and neither reads nor writes again.
    ReplyAndFreeze(&'static [u8]),
    /// Reads on without a reply.
    Ignore,
}

impl Action {
    /// A reply of one line, such as `+OK`.
    pub(crate) fn line(line: &str) -> Self {
        Self::Reply(format!("{line}\r\n").into())
    }

    pub(crate) fn bulk(bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        Self::Reply([format!("${}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat())
    }

    /// The reply to `CLUSTER SLOTS` when the node at `port` has them all.
    pub(crate) fn all_slots(port: u16) -> Self {
        Self::line(&format!("*1\r\n*3\r\n:0\r\n:16383\r\n*2\r\n$9\r\n127.0.0.1\r\n:{port}"))
    }
}

/// Starts a server that calls `answer` with its port and each command's words. Returns the port.
pub(crate) fn start(answer: impl Fn(u16, &[&[u8]]) -> Action + Send + Sync + 'static) -> u16 {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let (port, answer) = (listener.local_addr().unwrap().port(), Arc::new(answer));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            thread::spawn(move || serve(client, |words| answer(port, words)));
        }
    });
    port
}

fn serve(mut client: TcpStream, answer: impl Fn(&[&[u8]]) -> Action) {
    client.set_nodelay(true).unwrap();
    let mut parser = redis::Parser::new();
    while let Ok(command) = parser.parse_value(&client) {
        let words: Vec<Vec<u8>> = redis::from_redis_value(command).unwrap();
        match answer(&Vec::from_iter(words.iter().map(Vec::as_slice))) {
            Action::Reply(bytes) => drop(client.write_all(&bytes)),
            Action::ReplyAndFreeze(bytes) => {
                client.write_all(bytes).unwrap();
                loop {
                    thread::park();
                }
            }
            Action::Ignore => {}
        }
    }
}
