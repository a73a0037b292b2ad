//! Listening on a Unix socket.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use server::{Config, Error, Server};

fn start(path: &Path) -> Result<Server, Error> {
    Server::start(kv::Db::new(), Config::default().with_unix_socket(path))
}

fn converse(path: &Path, commands: &str) -> String {
    let mut socket = UnixStream::connect(path).unwrap();
    socket.write_all(commands.as_bytes()).unwrap();
    io::read_to_string(socket).unwrap()
}

#[test]
fn the_socket_is_its_owners_alone_and_goes_with_the_server() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    let server = start(&path).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o700);
    assert!(converse(&path, "CLIENT INFO\nQUIT\n").contains(" flags=U "));
    drop(server);
    assert!(!path.exists());
}

#[test]
fn only_an_abandoned_socket_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let [path, file] = ["socket", "notes"].map(|name| folder.path().join(name));
    drop(UnixListener::bind(&path).unwrap());
    let _server = start(&path).unwrap();
    fs::write(&file, "keep").unwrap();
    for taken in [&path, &file] {
        assert!(matches!(start(taken), Err(Error::ListenUnix(..))));
    }
    assert_eq!(converse(&path, "PING\nQUIT\n"), "+PONG\r\n+OK\r\n");
    assert_eq!(fs::read_to_string(file).unwrap(), "keep");
}
