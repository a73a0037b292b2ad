//! TCP and Unix sockets, behind one type of listener and one of stream.

use std::io::{self, IoSlice, Read, Write};
use std::net::SocketAddr;
use std::time::Duration;

use commands::Peer;
use mio::event::Source;
use mio::net::{TcpListener, TcpStream};
use socket2::{Domain, SockRef, Socket, TcpKeepalive, Type};

/// How many connections may wait to be accepted.
pub(crate) const BACKLOG: i32 = 4096;
/// After this much silence, TCP checks that the client's machine is still there.
const KEEPALIVE: Duration = Duration::from_secs(300);

/// A socket on `address` that takes no connections yet.
pub(crate) fn bind(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    // On Windows this would let another process take the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    Ok(socket)
}

pub(crate) fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = bind(address)?;
    socket.listen(BACKLOG)?;
    Ok(TcpListener::from_std(socket.into()))
}

#[derive(Debug)]
pub(crate) enum Listener {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(crate::unix::Listener),
}

impl Listener {
    pub(crate) fn source(&mut self) -> &mut dyn Source {
        match self {
            Self::Tcp(listener) => listener,
            #[cfg(unix)]
            Self::Unix(listener) => &mut listener.socket,
        }
    }

    /// The next connection, or `None` in place of one that has been reset already.
    pub(crate) fn accept(&self) -> io::Result<Option<(Stream, Peer)>> {
        match self {
            Self::Tcp(listener) => {
                let (socket, remote) = listener.accept()?;
                let peer = configure(&socket).map(|local| Peer::Tcp { remote, local });
                Ok(peer.ok().map(|peer| (Stream::Tcp(socket), peer)))
            }
            #[cfg(unix)]
            Self::Unix(listener) => {
                Ok(Some((Stream::Unix(listener.socket.accept()?.0), listener.peer.clone())))
            }
        }
    }
}

/// Sets a new connection's options, and returns the server's end of it.
fn configure(socket: &TcpStream) -> io::Result<SocketAddr> {
    socket.set_nodelay(true)?;
    SockRef::from(socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
    socket.local_addr()
}

#[derive(Debug)]
pub(crate) enum Stream {
    Tcp(TcpStream),
    #[cfg(unix)]
    Unix(mio::net::UnixStream),
}

macro_rules! either {
    ($stream:expr, $socket:ident => $work:expr) => {
        match $stream {
            Stream::Tcp($socket) => $work,
            #[cfg(unix)]
            Stream::Unix($socket) => $work,
        }
    };
}

impl Stream {
    pub(crate) fn source(&mut self) -> &mut dyn Source {
        either!(self, socket => socket)
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        either!(self, socket => socket.read(buffer))
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        either!(self, socket => socket.write(bytes))
    }

    fn write_vectored(&mut self, slices: &[IoSlice<'_>]) -> io::Result<usize> {
        either!(self, socket => socket.write_vectored(slices))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
