//! The server, through its sockets.

mod client;
mod frameworks;
mod limits;
mod messages;
mod protocol;
mod scripts;
mod stock_clients;
#[cfg(unix)]
mod unix_socket;
mod waiting;
