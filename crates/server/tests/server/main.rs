//! The server, through its sockets.

mod client;
mod frameworks;
mod limits;
mod protocol;
mod scripts;
mod stock_clients;
mod waiting;
