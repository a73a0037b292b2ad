//! Sharing a keyspace between threads and tasks, and waiting for data.

mod db;
mod ticket;
mod upkeep;
mod wait;
mod waiting;

pub use db::{Db, DbGuard};
pub use ticket::Ticket;
pub use wait::Wait;
pub use waiting::Waiting;
