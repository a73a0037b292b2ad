//! The keyspace and its write path: the guard that every write passes, and all that it tells.

mod alarm;
mod commit;
mod computed;
pub(crate) mod effect;
mod eviction;
mod expiry;
mod guard;
mod journal;
mod keyspace;
mod locked;
mod lookup;
mod reader;
mod removal;
mod undo;
pub(crate) mod waiters;
mod watch;

pub(crate) use alarm::Alarm;
pub(crate) use commit::OwedSync;
pub use commit::{Commit, PendingSync, SyncState};
pub use effect::{Change, Effect, Formula, SortKey};
pub(crate) use eviction::{Evictor, Growth};
pub(crate) use expiry::NewDeadline;
pub use expiry::{ExpireIf, Expiry};
pub(crate) use guard::Edit;
pub(crate) use journal::Journal;
pub use journal::Log;
pub use keyspace::{Keyspace, Stats};
pub(crate) use locked::LockedAddress;
pub use reader::Reader;
pub(crate) use removal::{Delivery, Notices};
pub use removal::{Removal, RemovalCause};
pub(crate) use undo::{Inverses, UndoLog};
pub(crate) use waiters::Waiters;
pub use waiters::{Cohort, Request, WaitedKeys};
pub use watch::Watch;
pub(crate) use watch::Watchers;
