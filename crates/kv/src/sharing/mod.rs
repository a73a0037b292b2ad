//! Sharing a keyspace between threads and tasks, and waiting for data.

mod db;
mod held;
mod lock;
mod maintenance;
mod ticket;
mod wait;
mod waiting;

pub use db::{Db, DbGuard, DbReadGuard};
pub use ticket::Ticket;
pub use wait::Wait;
pub use waiting::Waiting;
