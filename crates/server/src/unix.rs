//! A Unix socket, and its file.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use commands::Peer;
use mio::net::UnixListener;
use socket2::{Domain, SockAddr, Socket, Type};

use crate::UnixSocket;
use crate::socket::BACKLOG;

/// Dropping it removes its file.
#[derive(Debug)]
pub(crate) struct Listener {
    pub(crate) socket: UnixListener,
    pub(crate) peer: Peer,
    _file: SocketFile,
}

#[derive(Debug)]
struct SocketFile(PathBuf);

impl Listener {
    pub(crate) fn new(UnixSocket { path, mode, .. }: &UnixSocket) -> io::Result<Self> {
        let (address, file) = (SockAddr::unix(path)?, std::path::absolute(path)?);
        remove_if_abandoned(path)?;
        let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
        socket.set_nonblocking(true)?;
        socket.bind(&address)?;
        let file = SocketFile(file);
        // Before it listens, so that nobody gets in under wider permissions.
        fs::set_permissions(path, Permissions::from_mode(*mode))?;
        socket.listen(BACKLOG)?;
        let peer = Peer::Unix(path.to_string_lossy().into());
        Ok(Self { socket: OwnedFd::from(socket).into(), peer, _file: file })
    }
}

/// Removes the socket that a crashed server left behind, but never a live one or another kind of file.
fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(file) if !file.file_type().is_socket() => {
            Err(io::Error::new(ErrorKind::AlreadyExists, "it exists, and is not a socket"))
        }
        Ok(_)
            if UnixStream::connect(path)
                .is_err_and(|e| e.kind() == ErrorKind::ConnectionRefused) =>
        {
            fs::remove_file(path)
        }
        _ => Ok(()),
    }
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        // A file that stays is removed by the next start.
        let _ = fs::remove_file(&self.0);
    }
}
